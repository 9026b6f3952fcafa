//! A collection's folders, its harvests, and the lock that keeps a second crawl out.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use messor_bucket::{RECEIPTS, Receipts, Uploads};

use crate::disk::Disk;
use crate::error::{Context, Error, Result};
use crate::inspect::SUMMARY;
use crate::job::Settings;

pub(crate) const SEEDS: &str = "seeds.txt";
pub(crate) const JOB: &str = "job.toml";
pub(crate) const MANIFEST: &str = "manifest-sha256.txt";
/// Names the database of a cluster's harvest.
pub(crate) const CLUSTER: &str = "cluster";
/// In a `--state-dir`: the collection that it serves.
const OWNER: &str = "belongs-to";
const STAMP: &str = "%Y%m%d%H%M%S";

#[derive(Clone, Debug)]
pub(crate) struct Collection {
    pub(crate) root: PathBuf,
    pub(crate) state: PathBuf,
    pub(crate) uploads: Arc<Uploads>,
}

/// One harvest's places in a collection.
#[derive(Clone, Debug)]
pub(crate) struct Harvest {
    /// Its start time in 14 digits.
    pub(crate) name: String,
    pub(crate) folder: PathBuf,
    pub(crate) database: PathBuf,
    pub(crate) tag: String,
    /// The database that has its state instead.
    pub(crate) cluster: Option<String>,
}

/// The names in a folder, sorted; none if it does not exist.
pub(crate) fn names_in(folder: &Path) -> Result<Vec<String>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let names =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect());
    let names: Vec<OsString> = names.cannot("list", folder)?;
    let mut names: Vec<String> = names.iter().map(|name| name.to_string_lossy().into_owned()).collect();
    names.sort();
    Ok(names)
}

/// The WARC's name and its SHA-256 in a line of the manifest.
pub(crate) fn manifest_entry(line: &str) -> Option<(&str, String)> {
    let (hash, path) = line.split_once(' ')?;
    Some((path.trim_start_matches([' ', '*']).strip_prefix("archive/")?, hash.to_ascii_lowercase()))
}

impl Collection {
    /// A collection as it stands, which need not exist.
    pub(crate) fn at(root: &Path) -> Self {
        let moved = fs::read(root.join("state/moved-to")).ok().map(OsString::from_vec);
        let state = moved.map_or_else(|| root.join("state"), PathBuf::from);
        Self { root: root.to_owned(), state, uploads: Arc::new(Uploads::of(root)) }
    }

    /// Makes the folders and takes the lock, which holds until the file is dropped or the process dies.
    /// `held` is that lock, if the caller has it already.
    pub(crate) fn claim(
        root: &Path,
        state_dir: Option<&Path>,
        disk: &Disk,
        held: Option<File>,
    ) -> Result<(Self, File)> {
        for folder in ["archive", "indexes", "harvests", "state"].map(|name| root.join(name)) {
            fs::create_dir_all(&folder).cannot("create", &folder)?;
        }
        let path = root.join("state/lock");
        let open = || File::options().append(true).create(true).open(&path).cannot("open", &path);
        let lock = held.map_or_else(open, Ok)?;
        // `status` holds the lock for an instant.
        let mut tries =
            (0..10).map(|wait| (std::thread::sleep(Duration::from_millis(wait * 5)), lock.try_lock()).1);
        match tries.find(|result| !matches!(result, Err(TryLockError::WouldBlock))) {
            Some(result) => result.map_err(io::Error::from).cannot("lock", &path)?,
            None => {
                return Err(Error::Failed(format!(
                    "another crawl is already running in {}; harvests that run at the same time need separate collections",
                    root.display()
                )));
            }
        }
        disk.sync_folder_of(&root.join("archive"))?;
        let collection = Self::at(root);
        let Some(state) = state_dir else {
            fs::create_dir_all(&collection.state).cannot("create", &collection.state)?;
            return Ok((collection, lock));
        };
        fs::create_dir_all(state).cannot("create", state)?;
        let moved = Self { state: state.canonicalize().cannot("open", state)?, ..collection.clone() };
        if let Some(harvest) = collection.current()?
            && harvest.database.exists()
            && !moved.harvest(&harvest.name).database.exists()
        {
            let (from, to) = (collection.state.display(), state.display());
            return Err(Error::Usage(format!(
                "the state is in {from}; move its files to {to} first, or leave out --state-dir"
            )));
        }
        if moved.state != root.join("state").canonicalize().cannot("open", root)? {
            if moved.state != collection.state {
                moved.adopt_state(disk)?;
            }
            disk.replace(&root.join("state/moved-to"), |file| {
                file.write_all(moved.state.as_os_str().as_bytes())
            })?;
        } else {
            disk.remove(&root.join("state/moved-to"))?;
        }
        Ok((moved, lock))
    }

    /// Another collection's history would make revisits here of captures that only it holds.
    fn adopt_state(&self, disk: &Disk) -> Result<()> {
        let (mark, own) = (self.state.join(OWNER), self.root.canonicalize().cannot("open", &self.root)?);
        match File::create_new(&mark) {
            Ok(mut file) => {
                file.write_all(own.as_os_str().as_bytes())
                    .and_then(|()| file.sync_all())
                    .cannot("write", &mark)?;
                disk.sync_folder_of(&mark)
            }
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                let owner = PathBuf::from(OsString::from_vec(fs::read(&mark).cannot("read", &mark)?));
                if owner == own && self.newest()?.is_some() {
                    return Ok(());
                }
                let (state, owner) = (self.state.display(), owner.display());
                Err(Error::Usage(format!(
                    "{state} holds the state of another collection, made at {owner}; choose another --state-dir, \
                     or empty this one if that collection is gone"
                )))
            }
            Err(error) => Err(error).cannot("create", &mark),
        }
    }

    pub(crate) fn is_being_crawled(&self) -> bool {
        let lock = File::open(self.root.join("state/lock"));
        lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub(crate) fn archive(&self) -> PathBuf {
        self.root.join("archive")
    }

    pub(crate) fn receipts(&self) -> Result<Arc<Receipts>> {
        self.uploads.receipts().cannot("read", &self.root.join(RECEIPTS))
    }

    /// The names in `archive/`, and those of the WARCs that were uploaded from there.
    pub(crate) fn warcs(&self) -> Result<BTreeSet<String>> {
        Ok(names_in(&self.archive())?.into_iter().chain(self.receipts()?.keys().cloned()).collect())
    }

    /// A WARC from `offset` on: open, finished, or only in object storage. It passes through those
    /// states in that order, so it is found also while it does.
    pub(crate) fn read_warc(&self, name: &str, offset: u64) -> io::Result<Box<dyn Read>> {
        let path = self.archive().join(name);
        match File::open(path.with_added_extension("open")).or_else(|_| File::open(&path)) {
            Ok(mut file) => file.seek(SeekFrom::Start(offset)).map(|_| Box::new(file) as _),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Ok(Box::new(self.uploads.read(name, offset..u64::MAX)?.ok_or(error)?))
            }
            Err(error) => Err(error),
        }
    }

    pub(crate) fn indexes(&self) -> PathBuf {
        self.root.join("indexes")
    }

    pub(crate) fn history(&self) -> PathBuf {
        self.state.join("history")
    }

    /// Where the index lines of a WARC wait until it is finished.
    pub(crate) fn unsorted_index(&self, warc: &str) -> PathBuf {
        self.state.join(format!("{warc}.unsorted"))
    }

    /// Where a new harvest's folder is filled, before it gets its name.
    fn incoming(&self) -> PathBuf {
        self.root.join("state/incoming")
    }

    pub(crate) fn make_incoming(&self) -> Result<PathBuf> {
        let incoming = self.incoming();
        if incoming.exists() {
            fs::remove_dir_all(&incoming).cannot("remove", &incoming)?;
        }
        fs::create_dir(&incoming).cannot("create", &incoming).map(|()| incoming)
    }

    pub(crate) fn harvest(&self, name: &str) -> Harvest {
        let folder = self.root.join("harvests").join(name);
        // The tag keeps the files apart of workers and collections that started in the same second.
        let tag = fs::read_to_string(folder.join("tag")).unwrap_or_default();
        Harvest {
            name: name.to_owned(),
            database: self.state.join(format!("{name}-{}.sqlite", tag.trim())),
            tag: tag.trim().to_owned(),
            cluster: fs::read_to_string(folder.join(CLUSTER)).ok().map(|url| url.trim().to_owned()),
            folder,
        }
    }

    /// Oldest first.
    pub(crate) fn harvests(&self) -> Result<Vec<Harvest>> {
        let names = names_in(&self.root.join("harvests"))?;
        let is_stamp = |name: &&String| name.len() == 14 && name.bytes().all(|byte| byte.is_ascii_digit());
        Ok(names.iter().filter(is_stamp).map(|name| self.harvest(name)).collect())
    }

    pub(crate) fn newest(&self) -> Result<Option<Harvest>> {
        Ok(self.harvests()?.pop())
    }

    /// The harvest that commands mean: the newest, but no finished patch of an earlier one.
    pub(crate) fn current(&self) -> Result<Option<Harvest>> {
        let mut harvests = self.harvests()?;
        let is_spent = |harvest: &Harvest| harvest.is_patch() && harvest.has_summary();
        while harvests.len() > 1 && harvests.pop_if(|last| is_spent(last)).is_some() {}
        Ok(harvests.pop())
    }

    /// Turns the incoming folder into a harvest, named so that it sorts last whatever the clock says.
    pub(crate) fn begin_harvest(&self, disk: &Disk) -> Result<Harvest> {
        let after = self.newest()?.and_then(|last| last.started());
        let start = Timestamp::now().max(after.map_or(Timestamp::MIN, |last| last + Duration::from_secs(1)));
        self.name_incoming(&start.strftime(STAMP).to_string(), None, disk)
    }

    /// Without a `tag`, the harvest gets a new one.
    pub(crate) fn name_incoming(&self, name: &str, tag: Option<&str>, disk: &Disk) -> Result<Harvest> {
        let tag = tag.map_or_else(|| format!("{:08x}", fastrand::u32(..)), str::to_owned);
        disk.replace(&self.incoming().join("tag"), |file| writeln!(file, "{tag}"))?;
        disk.rename(&self.incoming(), &self.harvest(name).folder)?;
        Ok(self.harvest(name))
    }
}

impl Harvest {
    pub(crate) fn started(&self) -> Option<Timestamp> {
        jiff::tz::Offset::UTC.to_timestamp(jiff::civil::DateTime::strptime(STAMP, &self.name).ok()?).ok()
    }

    pub(crate) fn has_state(&self) -> bool {
        self.cluster.is_some() || self.database.exists()
    }

    /// Whether it has finished, at least once.
    pub(crate) fn has_summary(&self) -> bool {
        self.reports().join(SUMMARY).exists()
    }

    pub(crate) fn is_only_new(&self) -> bool {
        Settings::read(&self.folder.join(JOB)).is_ok_and(|job| job.only_new == Some(true))
    }

    pub(crate) fn is_patch(&self) -> bool {
        Settings::read(&self.folder.join(JOB)).is_ok_and(|job| job.patch == Some(true))
    }

    /// Whether it was never meant to take whole sites.
    pub(crate) fn is_partial(&self) -> bool {
        self.is_only_new() || self.is_patch()
    }

    /// What the names of all its WARC files start with.
    pub(crate) fn warc_prefix(&self) -> String {
        format!("messor-{}-", self.database.file_stem().unwrap_or_default().to_string_lossy())
    }

    pub(crate) fn log(&self) -> PathBuf {
        self.folder.join("crawl.log")
    }

    pub(crate) fn reports(&self) -> PathBuf {
        self.folder.join("reports")
    }
}
