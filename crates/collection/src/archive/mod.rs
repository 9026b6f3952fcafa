//! A folder of WARC files as it stands, also while a harvest writes to it.
//!
//! Every record is found: through the files in `indexes/` if they list its WARC, and otherwise through
//! an index made on the spot. Nothing is written into the folder.

mod changes;
mod indexes;
mod orphans;
mod pages;
mod revisit;
mod scratch;
mod segments;
mod stored;
mod warcs;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use messor_warc::{Reader, StoredRecord, index_records};
use parking_lot::RwLock;

use crate::access::{Access, Folders};
use crate::error::Error;
use crate::index::{Capture, Index, SortedFile};
use crate::io_context::IoContext;
use crate::layout::{Collection, names_in, writer_of};
use crate::stamp::Stamp;
use crate::version::Version;
use crate::wacz::is_wacz;
use changes::Changes;
use indexes::Indexes;
pub use orphans::Orphan;
pub use pages::on_large_stack;
pub use revisit::Resolved;
use scratch::ScratchIndex;
pub use stored::Stored;
pub use warcs::{Bytes, Warc, Warcs};

/// How many of a WARC's first records are looked for in the index files.
const PROBES: usize = 5;
/// Another tool may still be writing the newest WARCs that have no index. This many are watched.
const WATCHED: usize = 64;
const FEW_HARVESTS: usize = 32;

/// Tells the operator of something that does not stop the work.
pub type Warn = fn(&str);

/// The captures at one moment. It is cheap to copy.
#[derive(Clone, Default)]
pub struct Catalog {
    pub index: Index,
    pub warcs: Arc<Warcs>,
}

impl Catalog {
    pub fn record(&self, capture: &Capture) -> io::Result<StoredRecord<Bytes>> {
        let (name, offset) = (capture.filename(), capture.offset);
        let bytes = self.warcs.read(name, offset..offset.saturating_add(capture.length))?;
        let mut record = StoredRecord::read(bytes, offset).cannot("read", name)?;
        // A stale index must not show one URL's content under another's name.
        if record.target != capture.url()
            && messor_warc::surt(&record.target) != messor_warc::surt(capture.url())
        {
            return Err(format!("offset {offset}: the index is out of date")).cannot("read", name);
        }
        segments::join(&self.warcs, capture, &mut record)?;
        Ok(record)
    }
}

/// An archive's captures as they were last taken in, for any thread.
pub struct View {
    all: RwLock<Catalog>,
    pub access: Access,
}

impl View {
    /// The captures that the access rules allow. An error while the rules are unknown.
    pub fn catalog(&self) -> io::Result<Catalog> {
        self.catalog_for(None)
    }

    /// The same for a reader at this address, who may be in a reading room.
    pub fn catalog_for(&self, reader: Option<IpAddr>) -> io::Result<Catalog> {
        // In this order, the rules are at least as new as the WARCs.
        let Catalog { index, warcs } = self.all.read().clone();
        let rules = self.access.rules().ok_or_else(|| io::Error::other("the access rules cannot be read"))?;
        let owners = warcs.clone();
        let places_of = move |name: &str| owners.get(name)?.places();
        Ok(Catalog {
            index: index.under(Arc::new(rules.for_reader(reader)), Some(Arc::new(places_of))),
            warcs,
        })
    }
}

/// How far a WARC has been taken in.
#[derive(Clone, Copy, Default)]
struct Progress {
    size: u64,
    offset: u64,
}

/// A home, a collection, any folder of WARC, ARC and WACZ files, or one WACZ file.
pub struct Archive {
    pub root: PathBuf,
    pub warn: Warn,
    view: Arc<View>,
    warcs: Arc<Warcs>,
    indexes: Indexes,
    changes: Changes,
    /// `None` for a file that the index files list.
    closed: HashMap<String, Option<Progress>>,
    unlisted: ScratchIndex,
    /// Each has an index of its own, which is dropped when the file is finished.
    open: HashMap<String, (Progress, ScratchIndex)>,
}

impl Archive {
    /// Reads through whatever WARCs have no index.
    pub fn open(root: &Path, access: Access, warn: Warn) -> Result<Self, Error> {
        if !(root.is_dir() || is_wacz(root)) {
            return Err(Error::NoFolder(root.to_owned()));
        }
        let mut archive = Self {
            root: root.to_owned(),
            warn,
            view: Arc::new(View { all: RwLock::default(), access }),
            warcs: Arc::default(),
            indexes: Indexes::default(),
            changes: Changes::default(),
            closed: HashMap::new(),
            unlisted: ScratchIndex::default(),
            open: HashMap::new(),
        };
        archive.refresh()?;
        Ok(archive)
    }

    /// Whether it has no WARC or ARC file.
    pub fn is_empty(&self) -> bool {
        self.warcs.iter().next().is_none()
    }

    /// The names in `harvests/`, oldest first.
    pub fn harvest_names(&self) -> Result<Vec<String>, Error> {
        Ok(Collection::at(&self.root).harvests()?.into_iter().map(|harvest| harvest.name).collect())
    }

    /// Where the report of a replay check that began at `time` belongs.
    pub fn check_folder(&self, time: Stamp) -> PathBuf {
        let folder =
            if self.root.is_file() { self.root.with_extension("checks") } else { self.root.join("checks") };
        folder.join(time.to_string())
    }

    /// An index with at least the captures in these WARCs. For those of a few harvests it is far less than all.
    pub fn index_with<'a>(&self, warcs: impl Iterator<Item = &'a str>) -> Result<Index, Error> {
        let (all, mut harvests) = (self.view.all.read().clone(), HashSet::new());
        for name in warcs {
            let folder =
                all.warcs.get(name).and_then(|warc| Some(warc.path.parent()?.with_file_name("indexes")));
            match folder.zip(writer_of(name)).filter(|_| matches!(self.closed.get(name), Some(None))) {
                Some((folder, (harvest, _))) if harvests.len() < FEW_HARVESTS => {
                    harvests.extend([(folder, harvest)])
                }
                _ => return Ok(all.index),
            }
        }
        let mut files = Vec::new();
        for (folder, harvest) in harvests {
            let own = names_in(&folder)?
                .into_iter()
                .filter(|name| name.ends_with(".cdxj") && name.contains(harvest));
            let opened: io::Result<Vec<_>> =
                own.map(|name| SortedFile::new(File::open(folder.join(name))?)).collect();
            match opened {
                Ok(opened) if !opened.is_empty() => files.extend(opened),
                // Its harvest may be merging them.
                _ => return Ok(all.index),
            }
        }
        Ok(Index::new(files))
    }

    pub fn view(&self) -> &Arc<View> {
        &self.view
    }

    /// Takes in what has been written since. While no file comes or goes, this costs the same for any collection.
    pub fn refresh(&mut self) -> Result<(), Error> {
        let warcs = if self.changes.are_likely() { self.list()? } else { self.warcs.clone() };
        for name in self.open.keys().cloned().collect_vec() {
            let Some(file) = warcs.get(&name).and_then(|warc| Version::at(&warc.listed_path())) else {
                continue;
            };
            self.take_open(&warcs, &name, file.size).unwrap_or_else(|error| (self.warn)(&error.to_string()));
        }
        let mut files = self.indexes.files().collect_vec();
        for scratch in self.open.values_mut().map(|(_, scratch)| scratch).chain([&mut self.unlisted]) {
            scratch.publish().cannot("write", "a temporary index")?;
            files.extend(scratch.parts.iter().cloned());
        }
        *self.view.all.write() = Catalog { index: Index::new(files), warcs };
        Ok(())
    }

    /// Finds all files, and takes in those that are closed.
    fn list(&mut self) -> Result<Arc<Warcs>, Error> {
        let (mut changes, mut folders) = (Changes::from_now(), Folders::default());
        let warcs = Arc::new(Warcs::list(&self.root, &self.warcs, &mut changes, &mut folders, self.warn)?);
        self.view.access.cover(folders)?;
        self.indexes.refresh(&self.root, &mut changes)?;
        let listed = Index::new(self.indexes.files());
        self.open.retain(|name, _| warcs.get(name).is_some_and(|warc| warc.is_open));
        self.take_packages(&warcs);
        for (name, warc) in warcs.iter() {
            if warc.is_open {
                self.open.entry(name.to_owned()).or_default();
            } else if let Err(error) = self.take_closed(&warcs, name, warc.size, &listed) {
                (self.warn)(&error.to_string());
            }
        }
        let unlisted = warcs.iter().filter(|(name, _)| matches!(self.closed.get(*name), Some(Some(_))));
        let loose = unlisted.filter(|(_, warc)| warc.packed.is_none());
        let on_disk = loose.filter_map(|(_, warc)| Some((warc, warc.version?)));
        for (warc, version) in on_disk.k_smallest_by_key(WATCHED, |(_, version)| Reverse(version.modified)) {
            changes.watch(&warc.listed_path(), Some(version));
        }
        (self.changes, self.warcs) = (changes, warcs.clone());
        Ok(warcs)
    }

    /// A package's own index spares reading the WARCs that it lists.
    fn take_packages(&mut self, warcs: &Warcs) {
        let new = warcs.iter().filter(|(name, _)| !self.closed.contains_key(*name));
        let packed =
            new.filter_map(|(name, warc)| Some((&warc.packed.as_ref()?.0, (warc.base_name(), name))));
        for members in packed.into_group_map_by(|(package, _)| Arc::as_ptr(package)).into_values() {
            let package = members[0].0;
            match self.unlisted.copy(package, &members.into_iter().map(|(_, names)| names).collect()) {
                Ok(listed) => self.closed.extend(listed.into_iter().map(|name| (name.to_owned(), None))),
                Err(error) => (self.warn)(&format!("{error}; the package's WARCs are read instead")),
            }
        }
    }

    /// Its last record may be half written, which is no damage.
    fn take_open(&mut self, warcs: &Warcs, name: &str, size: u64) -> io::Result<()> {
        let (progress, scratch) = self.open.entry(name.to_owned()).or_default();
        // A resumed harvest cuts off what it had not committed.
        if size < progress.size {
            (*progress, *scratch) = Default::default();
        }
        if std::mem::replace(&mut progress.size, size) != size {
            progress.offset = scratch.scan(warcs, name, progress.offset)?.0;
        }
        Ok(())
    }

    fn take_closed(&mut self, warcs: &Warcs, name: &str, size: u64, listed: &Index) -> io::Result<()> {
        let is_new = !self.closed.contains_key(name);
        let state = self.closed.entry(name.to_owned()).or_insert(Some(Progress::default()));
        let remote = warcs.get(name).filter(|warc| warc.version.is_none());
        if is_new
            && (remote
                .and_then(|warc| warc.path.ancestors().nth(2))
                .is_some_and(|root| has_own_index(root, name))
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
}

/// Whether the index that a harvest wrote for this WARC is there, which spares a request to the store.
fn has_own_index(root: &Path, name: &str) -> bool {
    let (own, harvest) = (name.strip_suffix(".warc.gz"), writer_of(name).map(|(harvest, _)| harvest));
    own.into_iter().chain(harvest).any(|stem| root.join(format!("indexes/{stem}.cdxj")).exists())
}

/// Indexers differ in what they list, so any of the first records will do.
fn is_listed(warcs: &Warcs, name: &str, index: &Index) -> io::Result<bool> {
    let mut reader = Reader::new(warcs.read(name, 0..u64::MAX)?);
    if reader.next_record().is_ok()
        && matches!(reader.next_record(), Ok(Some(second)) if second.is_harvest_file())
    {
        // A harvest's last WARC may hold nothing but its files, which no index lists.
        return Ok(true);
    }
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
