//! A folder's WARC and ARC files, by the names that indexes use. All archive bytes are read here.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::{Bound, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use messor_bucket::{RECEIPTS, Uploads};
use walkdir::{DirEntry, WalkDir};

use super::Warn;
use super::changes::Changes;
use crate::access::Folders;
use crate::inventory::is_warc_name;
use crate::io_context::IoContext;
use crate::layout::{Home, names_in, writer_of};
use crate::version::Version;
use crate::wacz::{Member, Package, is_wacz};

/// A collection's folders that hold no part of its archive.
const OTHER_FOLDERS: [&str; 5] = ["checks", "harvests", "indexes", "search", "state"];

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
    /// Where it lies, if that is inside a WACZ.
    pub(super) packed: Option<(Arc<Package>, Member)>,
    /// In a home: the real paths of its collection and of itself.
    places: Option<[PathBuf; 2]>,
    /// Those of its collection.
    uploads: Option<Arc<Uploads>>,
}

impl Warc {
    fn all_in(package: &Arc<Package>, version: Version) -> impl Iterator<Item = Self> {
        package.warcs.iter().map(move |(name, member)| Self {
            path: package.path.join(name),
            size: member.size(),
            version: Some(version),
            is_open: false,
            packed: Some((package.clone(), member.clone())),
            places: None,
            uploads: None,
        })
    }

    /// The real paths of what it lies in, and of itself.
    pub(super) fn places(&self) -> Option<[PathBuf; 2]> {
        let real = || self.path.ancestors().find_map(|path| path.canonicalize().ok());
        let linked = || self.path.ancestors().skip(2).find_map(|path| path.canonicalize().ok());
        self.places.clone().or_else(|| real().map(|real| [linked().unwrap_or_else(|| real.clone()), real]))
    }

    pub(super) fn base_name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Where it was when it was listed.
    pub(super) fn listed_path(&self) -> PathBuf {
        if self.is_open { self.path.with_added_extension("open") } else { self.path.clone() }
    }
}

#[derive(Default)]
pub struct Warcs {
    by_name: BTreeMap<String, Warc>,
    /// By collection.
    uploads: HashMap<PathBuf, Arc<Uploads>>,
    /// What each WACZ file held when it was read.
    packages: HashMap<(PathBuf, Version), Vec<Arc<Package>>>,
}

impl Warcs {
    /// A file goes by its base name, or by its whole path if another has that name already. `folders` gets
    /// those that the files lie in.
    pub(super) fn list(
        root: &Path,
        known: &Self,
        changes: &mut Changes,
        folders: &mut Folders,
        warn: Warn,
    ) -> io::Result<Self> {
        let Some(home) = Home::at(root) else { return Self::list_one(root, known, changes, folders, warn) };
        let mut all = Self::default();
        changes.watch(&home.shelf(), Version::at(&home.shelf()));
        for name in names_in(&home.shelf()).map_err(io::Error::other)? {
            let root = home.shelf().join(&name);
            let Some(real) = root.canonicalize().ok().filter(|real| real.is_dir()) else { continue };
            folders.collections.insert(real.clone());
            folders.add_around(&root);
            let one = Self::list_one(&root, known, changes, folders, warn)?;
            for (own_name, mut warc) in one.by_name {
                warc.places = Some([real.clone(), warc.listed_path().canonicalize().unwrap_or_default()]);
                // A copy of a collection has the same names.
                let is_taken = all.by_name.contains_key(&own_name);
                all.by_name.insert(if is_taken { format!("./{name}/{own_name}") } else { own_name }, warc);
            }
            all.uploads.extend(one.uploads);
            all.packages.extend(one.packages);
        }
        Ok(all)
    }

    fn list_one(
        root: &Path,
        known: &Self,
        changes: &mut Changes,
        folders: &mut Folders,
        warn: Warn,
    ) -> io::Result<Self> {
        let uploads =
            known.uploads.get(root).cloned().or_else(|| root.is_dir().then(|| Arc::new(Uploads::of(root))));
        let is_collection = root.join("archive").is_dir();
        let is_other = |entry: &DirEntry| {
            is_collection && entry.depth() == 1 && OTHER_FOLDERS.iter().any(|name| entry.file_name() == *name)
        };
        let (mut loose, mut packed, mut packages) = (Vec::new(), Vec::new(), HashMap::new());
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        // A running harvest renames files, so one that has gone is passed over.
        for entry in walk.filter_entry(|entry| !is_other(entry)).flatten() {
            // A WACZ in a collection is its own export.
            let is_package = is_wacz(entry.path()) && !is_collection;
            if entry.file_type().is_dir() || is_package {
                changes.watch(entry.path(), Version::at(entry.path()));
            }
            let written = entry.file_name().to_string_lossy();
            let base = written.strip_suffix(".open").unwrap_or(&written);
            let file = (is_warc_name(base) || is_package).then(|| entry.metadata().ok()).flatten();
            let Some(file) = file.filter(|file| file.is_file()) else { continue };
            let own_folder = entry.path().parent().filter(|_| !entry.path_is_symlink());
            folders.add_around(own_folder.unwrap_or(entry.path()));
            let (is_open, version) = (base != written, Version::of(&file));
            if is_package {
                let source = (entry.path().to_owned(), version);
                let found = match known.packages_in(&source) {
                    Err(error) if entry.depth() == 0 => return Err(error),
                    found => found.inspect_err(|error| warn(&error.to_string())).unwrap_or_default(),
                };
                packed.extend(found.iter().flat_map(|package| Warc::all_in(package, version)));
                packages.insert(source, found);
            } else {
                let path = if is_open { entry.path().with_extension("") } else { entry.path().to_owned() };
                loose.push(Warc {
                    path,
                    size: file.len(),
                    version: Some(version),
                    is_open,
                    packed: None,
                    places: None,
                    uploads: uploads.clone(),
                });
            }
        }
        root.metadata().cannot("read", root.display())?;
        let mut by_name = known.named(root, loose, packed);
        changes.watch(&root.join(RECEIPTS), Version::at(&root.join(RECEIPTS)));
        if let Some(uploads) = &uploads {
            for (name, receipt) in &*uploads.receipts().cannot("read", root.join(RECEIPTS).display())? {
                let (path, size) = (root.join(receipt.path()), receipt.size);
                let remote = Warc {
                    path,
                    size,
                    version: None,
                    is_open: false,
                    packed: None,
                    places: None,
                    uploads: Some(uploads.clone()),
                };
                by_name.entry(name.clone()).or_insert(remote);
            }
        }
        Ok(Self {
            by_name,
            uploads: uploads.map(|uploads| (root.to_owned(), uploads)).into_iter().collect(),
            packages,
        })
    }

    fn packages_in(&self, source: &(PathBuf, Version)) -> io::Result<Vec<Arc<Package>>> {
        match self.packages.get(source) {
            Some(known) => Ok(known.clone()),
            None => Ok(Package::open(&source.0)?.into_iter().map(Arc::new).collect()),
        }
    }

    /// Files keep the names that they have here. A package's copy of a loose file is left out.
    fn named(&self, root: &Path, loose: Vec<Warc>, mut packed: Vec<Warc>) -> BTreeMap<String, Warc> {
        let names: HashMap<&Path, &str> = self.iter().map(|(name, warc)| (&*warc.path, name)).collect();
        let originals: HashSet<_> = loose.iter().map(|warc| (warc.base_name(), warc.size)).collect();
        packed.retain(|copy| {
            names.contains_key(&*copy.path) || !originals.contains(&(copy.base_name(), copy.size))
        });
        let mut warcs = BTreeMap::new();
        for warc in loose.into_iter().chain(packed) {
            let base = warc.base_name();
            let is_taken = |other: &Warc| other.packed.is_some() || other.path.exists();
            let name = match names.get(warc.path.as_path()) {
                Some(&name) => name.to_owned(),
                None if warcs.contains_key(&base) || self.get(&base).is_some_and(is_taken) => {
                    let inside = warc.path.strip_prefix(root).unwrap_or(&warc.path);
                    Path::new(".").join(inside).to_string_lossy().into_owned()
                }
                None => base,
            };
            warcs.insert(name, warc);
        }
        warcs
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Warc)> {
        self.by_name.iter().map(|(name, warc)| (name.as_str(), warc))
    }

    /// Those that the harvest of this name wrote, with any of its workers.
    pub fn of_harvest<'a>(&'a self, harvest: &str) -> impl Iterator<Item = (&'a str, &'a Warc)> + use<'a> {
        let harvest = harvest.to_owned();
        self.iter().filter(move |(name, _)| writer_of(name).is_some_and(|(writer, _)| writer == harvest))
    }

    /// The names that sort after this one.
    pub(super) fn after(&self, name: &str) -> impl Iterator<Item = &str> {
        self.by_name.range::<str, _>((Bound::Excluded(name), Bound::Unbounded)).map(|(name, _)| name.as_str())
    }

    pub fn get(&self, name: &str) -> Option<&Warc> {
        self.by_name.get(name)
    }

    /// A name from an index is only ever looked up, and never taken for a path.
    pub fn read(&self, name: &str, range: Range<u64>) -> io::Result<Bytes> {
        let warc = self.get(name).ok_or("there is no such file in the collection").cannot("read", name)?;
        if let Some((_, member)) = &warc.packed {
            return member.read().and_then(|bytes| part_of(bytes, range)).cannot("read", name);
        }
        let open = warc.is_open.then(|| File::open(warc.listed_path()).ok()).flatten();
        let file = open.map_or_else(|| File::open(&warc.path), Ok);
        if file.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound)
            && let Some(uploads) = &warc.uploads
            && let Some(bytes) = uploads.read(&warc.base_name(), range.clone()).cannot("read", name)?
        {
            return Ok(Box::new(bytes));
        }
        file.and_then(|file| part_of(file, range)).cannot("read", name)
    }
}

fn part_of(mut file: impl Read + Seek + Send + 'static, range: Range<u64>) -> io::Result<Bytes> {
    file.seek(SeekFrom::Start(range.start))?;
    Ok(Box::new(file.take(range.end.saturating_sub(range.start))))
}
