//! A folder of WARC files as it stands, also while a harvest writes to it.
//!
//! Every record is found: through the files in `indexes/` if they list its WARC, and otherwise through
//! an index made on the spot. Nothing is written into the folder.

mod pages;
mod scratch;
mod warcs;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use messor_warc::{Reader, StoredRecord, index_records};

use crate::error::Context;
use crate::index::{Capture, Index, SortedFile};
use crate::{Error, Warn};
pub(crate) use pages::on_large_stack;
use scratch::ScratchIndex;
pub(crate) use warcs::{Bytes, Warcs};

/// How many of a WARC's first records are looked for in the index files.
const PROBES: usize = 5;

/// The captures at one moment. It is cheap to copy.
#[derive(Clone, Default)]
pub(crate) struct Catalog {
    pub(crate) index: Index,
    pub(crate) warcs: Arc<Warcs>,
}

impl Catalog {
    pub(crate) fn record(&self, capture: &Capture) -> io::Result<StoredRecord<Bytes>> {
        let (name, offset) = (capture.filename(), capture.offset);
        let bytes = self.warcs.read(name, offset..offset.saturating_add(capture.length))?;
        let record = StoredRecord::read(bytes, offset).cannot("read", name)?;
        // A stale index must not show one URL's content under another's name.
        if record.target != capture.url()
            && messor_warc::surt(&record.target) != messor_warc::surt(capture.url())
        {
            return Err(format!("offset {offset}: the index is out of date")).cannot("read", name);
        }
        Ok(record)
    }
}

/// How far a WARC has been taken in.
#[derive(Clone, Copy, Default)]
struct Progress {
    size: u64,
    offset: u64,
}

/// A collection, or any folder of WARC and ARC files.
pub struct Archive {
    pub(crate) root: PathBuf,
    pub(crate) warn: Warn,
    catalog: Catalog,
    /// `None` for a file that the index files list.
    closed: HashMap<String, Option<Progress>>,
    unlisted: ScratchIndex,
    /// Each has an index of its own, which is dropped when the file is finished.
    open: HashMap<String, (Progress, ScratchIndex)>,
}

impl Archive {
    /// Reads through whatever WARCs have no index.
    pub fn open(root: &Path, warn: Warn) -> Result<Self, Error> {
        if !root.is_dir() {
            let root = root.display();
            return Err(Error::Usage(format!(
                "{root} is not a folder; name a collection or a folder of WARC files"
            )));
        }
        let mut archive = Self {
            root: root.to_owned(),
            warn,
            catalog: Catalog::default(),
            closed: HashMap::new(),
            unlisted: ScratchIndex::default(),
            open: HashMap::new(),
        };
        archive.refresh()?;
        Ok(archive)
    }

    /// Whether it has no WARC or ARC file.
    pub fn is_empty(&self) -> bool {
        self.catalog.warcs.iter().next().is_none()
    }

    pub(crate) fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// Takes in what has been written since.
    pub fn refresh(&mut self) -> Result<(), Error> {
        let warcs = Warcs::list(&self.root, &self.catalog.warcs)?;
        let files = self.index_files()?;
        let listed = Index::new(files.clone());
        self.open.retain(|name, (seen, _)| {
            warcs.get(name).is_some_and(|warc| warc.is_open && warc.size >= seen.size)
        });
        for (name, warc) in warcs.iter() {
            let taken = match warc.is_open {
                true => self.take_open(&warcs, name, warc.size),
                false => self.take_closed(&warcs, name, warc.size, &listed),
            };
            taken.unwrap_or_else(|error| (self.warn)(&error.to_string()));
        }
        let mut files = files;
        for scratch in self.open.values_mut().map(|(_, scratch)| scratch).chain([&mut self.unlisted]) {
            scratch.publish().cannot("write", "a temporary index")?;
            files.extend(scratch.parts.iter().cloned());
        }
        self.catalog = Catalog { index: Index::new(files), warcs: Arc::new(warcs) };
        Ok(())
    }

    /// Its last record may be half written, which is no damage.
    fn take_open(&mut self, warcs: &Warcs, name: &str, size: u64) -> io::Result<()> {
        let (progress, scratch) = self.open.entry(name.to_owned()).or_default();
        if std::mem::replace(&mut progress.size, size) != size {
            progress.offset = scratch.scan(warcs, name, progress.offset)?.0;
        }
        Ok(())
    }

    fn take_closed(&mut self, warcs: &Warcs, name: &str, size: u64, listed: &Index) -> io::Result<()> {
        let is_new = !self.closed.contains_key(name);
        let state = self.closed.entry(name.to_owned()).or_insert(Some(Progress::default()));
        let is_remote = warcs.get(name).is_some_and(|warc| warc.is_remote);
        if is_new
            && (is_remote && has_own_index(&self.root, name)
                || is_listed(warcs, name, listed).unwrap_or(false))
        {
            *state = None;
        }
        let Some(progress) = state.as_mut().filter(|progress| progress.size != size) else { return Ok(()) };
        progress.size = size;
        let (offset, damage) = self.unlisted.scan(warcs, name, progress.offset)?;
        progress.offset = offset;
        damage
            .iter()
            .for_each(|damage| (self.warn)(&format!("{name}: {damage}; its sound records are used")));
        Ok(())
    }

    fn index_files(&self) -> io::Result<Vec<SortedFile>> {
        let folder = self.root.join("indexes");
        if !folder.is_dir() {
            return Ok(Vec::new());
        }
        let mut files = Vec::new();
        for entry in fs::read_dir(&folder).cannot("list", folder.display())? {
            let path = entry.cannot("list", folder.display())?.path();
            if path.extension().is_some_and(|extension| extension == "cdxj") {
                match File::open(&path).and_then(SortedFile::new) {
                    // A harvest has just merged it into another.
                    Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => {
                        return self.index_files();
                    }
                    file => files.push(file.cannot("read", path.display())?),
                }
            }
        }
        Ok(files)
    }
}

/// Whether the index that a harvest wrote for this WARC is there, which spares a request to the store.
fn has_own_index(root: &Path, name: &str) -> bool {
    let (own, harvest) = (name.strip_suffix(".warc.gz"), name.split('-').nth(1));
    own.into_iter().chain(harvest).any(|stem| root.join(format!("indexes/{stem}.cdxj")).exists())
}

/// Indexers differ in what they list, so any of the first records will do.
fn is_listed(warcs: &Warcs, name: &str, index: &Index) -> io::Result<bool> {
    for entry in index_records(Reader::new(warcs.read(name, 0..u64::MAX)?)).flatten().flatten().take(PROBES) {
        let mut line = Vec::new();
        entry.write_line(name, &mut line);
        let Some(own) = Capture::parse(&line) else { continue };
        let same_second =
            index.forward(crate::index::starting_with(&format!("{} {}", own.key, own.stamp)))?;
        if same_second.process_results(|mut listed| listed.any(|other| other.is_same_record(&own)))? {
            return Ok(true);
        }
    }
    Ok(false)
}
