//! A folder's WARC and ARC files, by the names that indexes use. All archive bytes are read here.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::{Bound, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use messor_bucket::{RECEIPTS, Uploads};
use walkdir::{DirEntry, WalkDir};

use super::changes::Changes;
use crate::access::Folders;
use crate::inventory::is_warc_name;
use crate::io_context::IoContext;
use crate::version::Version;

/// A collection's folders that hold no part of its archive.
const OTHER_FOLDERS: [&str; 4] = ["checks", "harvests", "indexes", "state"];

pub type Bytes = Box<dyn Read + Send>;

#[derive(Clone)]
pub struct Warc {
    /// Without `.open`.
    pub path: PathBuf,
    pub size: u64,
    /// `None` if its only copy is in object storage.
    pub(super) version: Option<Version>,
    /// Whether it is still being written.
    pub is_open: bool,
}

impl Warc {
    /// Where it was when it was listed.
    pub(super) fn listed_path(&self) -> PathBuf {
        if self.is_open { self.path.with_added_extension("open") } else { self.path.clone() }
    }
}

#[derive(Default)]
pub struct Warcs(BTreeMap<String, Warc>, Option<Arc<Uploads>>);

impl Warcs {
    /// A file goes by its base name, or by its whole path if another has that name already. `folders` gets
    /// those that the files lie in.
    pub(super) fn list(
        root: &Path,
        known: &Self,
        changes: &mut Changes,
        folders: &mut Folders,
    ) -> io::Result<Self> {
        let is_collection = root.join("archive").is_dir();
        let is_other = |entry: &DirEntry| {
            is_collection && entry.depth() == 1 && OTHER_FOLDERS.iter().any(|name| entry.file_name() == *name)
        };
        let names: HashMap<&Path, &str> = known.iter().map(|(name, warc)| (&*warc.path, name)).collect();
        let mut warcs = BTreeMap::new();
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        // A running harvest renames files, so one that has gone is passed over.
        for entry in walk.filter_entry(|entry| !is_other(entry)).flatten() {
            if entry.file_type().is_dir() {
                changes.watch(entry.path(), Version::at(entry.path()));
            }
            let written = entry.file_name().to_string_lossy();
            let base = written.strip_suffix(".open").unwrap_or(&written);
            let file = is_warc_name(base).then(|| entry.metadata().ok()).flatten();
            let Some(file) = file.filter(|file| file.is_file()) else { continue };
            let own_folder = entry.path().parent().filter(|_| !entry.path_is_symlink());
            folders.add_around(own_folder.unwrap_or(entry.path()));
            let is_open = base != written;
            let path = if is_open { entry.path().with_extension("") } else { entry.path().to_owned() };
            let name = match names.get(path.as_path()) {
                Some(&name) => name.to_owned(),
                None if warcs.contains_key(base)
                    || known.get(base).is_some_and(|other| other.path.exists()) =>
                {
                    Path::new(".")
                        .join(path.strip_prefix(root).unwrap_or(&path))
                        .to_string_lossy()
                        .into_owned()
                }
                None => base.to_owned(),
            };
            warcs.insert(name, Warc { path, size: file.len(), version: Some(Version::of(&file)), is_open });
        }
        root.metadata().cannot("read", root.display())?;
        changes.watch(&root.join(RECEIPTS), Version::at(&root.join(RECEIPTS)));
        let uploads = known.1.clone().unwrap_or_else(|| Arc::new(Uploads::of(root)));
        for (name, receipt) in &*uploads.receipts().cannot("read", root.join(RECEIPTS).display())? {
            let (path, size) = (root.join(receipt.path()), receipt.size);
            warcs.entry(name.clone()).or_insert(Warc { path, size, version: None, is_open: false });
        }
        Ok(Self(warcs, Some(uploads)))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Warc)> {
        self.0.iter().map(|(name, warc)| (name.as_str(), warc))
    }

    /// Those that the harvest of this name wrote, with any of its workers.
    pub fn of_harvest<'a>(&'a self, harvest: &str) -> impl Iterator<Item = (&'a str, &'a Warc)> + use<'a> {
        let start = format!("messor-{harvest}-");
        self.iter().filter(move |(name, _)| name.starts_with(&start))
    }

    /// The names that sort after this one.
    pub(super) fn after(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.range::<str, _>((Bound::Excluded(name), Bound::Unbounded)).map(|(name, _)| name.as_str())
    }

    pub fn get(&self, name: &str) -> Option<&Warc> {
        self.0.get(name)
    }

    /// A name from an index is only ever looked up, and never taken for a path.
    pub fn read(&self, name: &str, range: Range<u64>) -> io::Result<Bytes> {
        let warc = self.get(name).ok_or("there is no such file in the collection").cannot("read", name)?;
        let open = warc.is_open.then(|| File::open(warc.listed_path()).ok()).flatten();
        let file = open.map_or_else(|| File::open(&warc.path), Ok);
        if file.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound)
            && let Some(uploads) = &self.1
            && let Some(bytes) = uploads.read(name, range.clone()).cannot("read", name)?
        {
            return Ok(Box::new(bytes));
        }
        let mut file = file.cannot("read", name)?;
        file.seek(SeekFrom::Start(range.start)).cannot("read", name)?;
        Ok(Box::new(file.take(range.end.saturating_sub(range.start))))
    }
}
