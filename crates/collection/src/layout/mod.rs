//! A collection's folders and its harvests.

mod claim;
mod home;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use messor_bucket::{RECEIPTS, Receipts, Uploads};
use messor_job::{Settings, USUAL_PREFIX};

use crate::disk::Disk;
use crate::error::{Context, Error, Result};
use crate::journal::Journal;

pub use home::{DEFAULTS, HOME_SETTINGS, Home, collections_in};

const OWNER_REQUESTS: &str = "owner-requests.jsonl";
const EXPORTS: &str = "exports.jsonl";
pub const SEEDS: &str = "seeds.txt";
pub const JOB: &str = "job.toml";
pub const ACTIONS: &str = "actions.jsonl";
/// Its presence marks a harvest that has finished.
pub const SUMMARY: &str = "summary.txt";
/// The file that makes a folder a BagIt bag.
pub const BAG_MARK: &str = "bagit.txt";
pub const MANIFEST: &str = "manifest-sha256.txt";
/// Names the database of a cluster's harvest.
pub const CLUSTER: &str = "cluster";
/// Holds a harvest's `--warc-prefix`, which never changes.
pub const WARC_PREFIX: &str = "warc-prefix";
const STAMP: &str = "%Y%m%d%H%M%S";

#[derive(Clone, Debug)]
pub struct Collection {
    pub root: PathBuf,
    pub state: PathBuf,
    pub uploads: Arc<Uploads>,
}

/// One harvest's places in a collection.
#[derive(Clone, Debug)]
pub struct Harvest {
    /// Its start time in 14 digits.
    pub name: String,
    pub folder: PathBuf,
    pub database: PathBuf,
    pub tag: String,
    pub prefix: String,
    /// The database that has its state instead.
    pub cluster: Option<String>,
}

/// The names in a folder, sorted; none if it does not exist.
pub fn names_in(folder: &Path) -> Result<Vec<String>> {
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
pub fn manifest_entry(line: &str) -> Option<(&str, String)> {
    let (hash, path) = line.split_once(' ')?;
    Some((path.trim_start_matches([' ', '*']).strip_prefix("archive/")?, hash.to_ascii_lowercase()))
}

/// The name and the tag of the harvest that wrote a WARC, by the WARC's name.
pub fn writer_of(warc: &str) -> Option<(&str, &str)> {
    parts_of(warc).map(|[_, name, tag]| (name, tag))
}

/// The prefix, the harvest and the tag in `PREFIX-HARVEST-TAG-SERIAL.warc.gz`, or in the name of that WARC's index.
fn parts_of(warc: &str) -> Option<[&str; 3]> {
    let mut parts = warc.rsplitn(4, '-').skip(1);
    let (tag, name, prefix) = (parts.next()?, parts.next()?, parts.next()?);
    is_harvest_name(name).then_some([prefix, name, tag])
}

fn is_harvest_name(name: &str) -> bool {
    name.len() == 14 && name.bytes().all(|byte| byte.is_ascii_digit())
}

/// A collection's harvests, newest first; at least one.
pub fn harvests_of(root: &Path) -> Result<(Collection, Vec<Harvest>)> {
    let collection = Collection::at(root);
    let mut harvests = collection.harvests()?;
    if harvests.is_empty() && Home::at(root).is_some() {
        return Err(Error::IsHome(root.to_owned()));
    } else if harvests.is_empty() {
        return Err(Error::NoHarvest(root.to_owned()));
    }
    harvests.reverse();
    Ok((collection, harvests))
}

/// A collection, and the harvest that commands mean.
pub fn current_of(root: &Path) -> Result<(Collection, Harvest)> {
    let (collection, mut harvests) = harvests_of(root)?;
    let current = collection.current()?.unwrap_or_else(|| harvests.swap_remove(0));
    Ok((collection, current))
}

impl Collection {
    /// A collection as it stands, which need not exist.
    pub fn at(root: &Path) -> Self {
        let state = claim::state_of(root);
        Self { root: root.to_owned(), state, uploads: Arc::new(Uploads::of(root)) }
    }

    pub fn archive(&self) -> PathBuf {
        self.root.join("archive")
    }

    pub fn receipts(&self) -> Result<Arc<Receipts>> {
        self.uploads.receipts().cannot("read", &self.root.join(RECEIPTS))
    }

    /// The names in `archive/`, and those of the WARCs that were uploaded from there.
    pub fn warcs(&self) -> Result<BTreeSet<String>> {
        Ok(names_in(&self.archive())?.into_iter().chain(self.receipts()?.keys().cloned()).collect())
    }

    /// The names of the WARCs in the manifest, which are all that were ever finished, wherever they are now.
    pub fn manifested(&self) -> Result<BTreeSet<String>> {
        Ok(self.hashes()?.into_keys().collect())
    }

    /// The manifest's SHA-256 of each.
    pub fn hashes(&self) -> Result<BTreeMap<String, String>> {
        let path = self.root.join(MANIFEST);
        let bytes = if path.exists() { fs::read(&path).cannot("read", &path)? } else { Vec::new() };
        let text = String::from_utf8_lossy(&bytes);
        Ok(text.lines().filter_map(manifest_entry).map(|(name, hash)| (name.into(), hash)).collect())
    }

    /// The packages that were made of it, which an erasure cannot reach.
    pub fn exports(&self) -> Result<BTreeSet<String>> {
        Ok(BTreeSet::from_iter(Journal::at(self.root.join(EXPORTS)).read_on()?))
    }

    pub fn note_export(&self, target: &Path) -> Result<()> {
        let path = std::path::absolute(target).cannot("find", target)?.to_string_lossy().into_owned();
        match self.is_live() && !self.exports()?.contains(&path) {
            true => Journal::at(self.root.join(EXPORTS)).append(&path),
            false => Ok(()),
        }
    }

    /// Whether it is harvested into, and no bag or other copy that must stay as it is.
    pub fn is_live(&self) -> bool {
        self.root.join("state").is_dir()
    }

    /// The names of a harvest's WARCs, open ones with their `.open`, of which the collection has any trace.
    pub fn warcs_of(&self, harvest: &Harvest) -> Result<BTreeSet<String>> {
        Ok(self
            .warcs()?
            .into_iter()
            .chain(self.manifested()?)
            .filter(|name| writer_of(name) == Some((&harvest.name, &harvest.tag)))
            .collect())
    }

    /// The size of a WARC on this disk, open or finished.
    pub fn size_on_disk(&self, warc: &str) -> Option<u64> {
        let path = self.archive().join(warc);
        path.with_added_extension("open").metadata().or_else(|_| path.metadata()).ok().map(|file| file.len())
    }

    /// A WARC from `offset` on: open, finished, or only in object storage. It passes through those
    /// states in that order, so it is found also while it does.
    pub fn read_warc(&self, name: &str, offset: u64) -> io::Result<Box<dyn Read>> {
        let path = self.archive().join(name);
        match File::open(path.with_added_extension("open")).or_else(|_| File::open(&path)) {
            Ok(mut file) => file.seek(SeekFrom::Start(offset)).map(|_| Box::new(file) as _),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Ok(Box::new(self.uploads.read(name, offset..u64::MAX)?.ok_or(error)?))
            }
            Err(error) => Err(error),
        }
    }

    /// Its own, and then all in its home.
    pub fn owner_requests(&self) -> Result<Vec<Journal>> {
        let shared =
            Home::of(&self.root).map(|home| home.all_owner_requests()).transpose()?.unwrap_or_default();
        Ok([Journal::at(self.root.join(OWNER_REQUESTS))].into_iter().chain(shared).collect())
    }

    pub fn indexes(&self) -> PathBuf {
        self.root.join("indexes")
    }

    pub fn history(&self) -> PathBuf {
        self.state.join("history")
    }

    /// Where the index lines of a WARC wait until it is finished.
    pub fn unsorted_index(&self, warc: &str) -> PathBuf {
        self.state.join(format!("{warc}.unsorted"))
    }

    /// Where a new harvest's folder is filled, before it gets its name.
    fn incoming(&self) -> PathBuf {
        self.root.join("state/incoming")
    }

    pub fn make_incoming(&self) -> Result<PathBuf> {
        let incoming = self.incoming();
        if incoming.exists() {
            fs::remove_dir_all(&incoming).cannot("remove", &incoming)?;
        }
        fs::create_dir(&incoming).cannot("create", &incoming).map(|()| incoming)
    }

    pub fn harvest(&self, name: &str) -> Harvest {
        let folder = self.root.join("harvests").join(name);
        // The tag keeps the files apart of workers and collections that started in the same second.
        let tag = fs::read_to_string(folder.join("tag")).ok().filter(|tag| !tag.trim().is_empty());
        let tag = tag.or_else(|| self.tag_in_file_names(name)).unwrap_or_default();
        let prefix = fs::read_to_string(folder.join(WARC_PREFIX)).map(|prefix| prefix.trim().to_owned());
        Harvest {
            prefix: prefix.unwrap_or_else(|_| USUAL_PREFIX.into()),
            name: name.to_owned(),
            database: self.state.join(format!("{name}-{}.sqlite", tag.trim())),
            tag: tag.trim().to_owned(),
            cluster: fs::read_to_string(folder.join(CLUSTER)).ok().map(|url| url.trim().to_owned()),
            folder,
        }
    }

    fn tag_in_file_names(&self, harvest: &str) -> Option<String> {
        let of_state = |file: String| {
            Some(file.strip_prefix(harvest)?.strip_prefix('-')?.strip_suffix(".sqlite")?.to_owned())
        };
        let of_warc = |file: String| {
            writer_of(&file).filter(|(name, _)| *name == harvest).map(|(_, tag)| tag.to_owned())
        };
        let in_state = names_in(&self.state).unwrap_or_default().into_iter().filter_map(of_state).max();
        in_state.or_else(|| self.warcs().ok()?.into_iter().chain(self.manifested().ok()?).find_map(of_warc))
    }

    /// Oldest first.
    pub fn harvests(&self) -> Result<Vec<Harvest>> {
        Ok(self.harvest_names()?.iter().map(|name| self.harvest(name)).collect())
    }

    fn harvest_names(&self) -> Result<Vec<String>> {
        let mut names = names_in(&self.root.join("harvests"))?;
        names.retain(|name| is_harvest_name(name));
        Ok(names)
    }

    pub fn newest(&self) -> Result<Option<Harvest>> {
        Ok(self.harvest_names()?.pop().map(|name| self.harvest(&name)))
    }

    /// The harvest that commands mean: the newest, but no finished patch of an earlier one.
    pub fn current(&self) -> Result<Option<Harvest>> {
        let mut harvests =
            self.harvest_names()?.into_iter().enumerate().rev().map(|(at, name)| (at, self.harvest(&name)));
        let is_spent = |harvest: &Harvest| harvest.is_patch() && harvest.has_summary();
        Ok(harvests.find(|(at, harvest)| *at == 0 || !is_spent(harvest)).map(|(_, harvest)| harvest))
    }

    /// Turns the incoming folder into a harvest, named so that it sorts last whatever the clock says.
    pub fn begin_harvest(&self, disk: &Disk) -> Result<Harvest> {
        let after = self.newest()?.and_then(|last| last.started());
        let start = Timestamp::now().max(after.map_or(Timestamp::MIN, |last| last + Duration::from_secs(1)));
        self.name_incoming(&start.strftime(STAMP).to_string(), None, disk)
    }

    /// Without a `tag`, the harvest gets a new one.
    pub fn name_incoming(&self, name: &str, tag: Option<&str>, disk: &Disk) -> Result<Harvest> {
        let tag = tag.map_or_else(|| format!("{:08x}", fastrand::u32(..)), str::to_owned);
        disk.replace(&self.incoming().join("tag"), |file| writeln!(file, "{tag}"))?;
        disk.rename(&self.incoming(), &self.root.join("harvests").join(name))?;
        Ok(self.harvest(name))
    }
}

impl Harvest {
    pub fn started(&self) -> Option<Timestamp> {
        jiff::tz::Offset::UTC.to_timestamp(jiff::civil::DateTime::strptime(STAMP, &self.name).ok()?).ok()
    }

    pub fn has_state(&self) -> bool {
        self.cluster.is_some() || self.database.metadata().is_ok_and(|file| file.len() > 0)
    }

    /// Whether it has finished, at least once.
    pub fn has_summary(&self) -> bool {
        self.reports().join(SUMMARY).exists()
    }

    pub fn is_only_new(&self) -> bool {
        Settings::read(&self.folder.join(JOB)).is_ok_and(|job| job.only_new == Some(true))
    }

    pub fn is_patch(&self) -> bool {
        Settings::read(&self.folder.join(JOB)).is_ok_and(|job| job.patch == Some(true))
    }

    /// Whether it was never meant to take whole sites.
    pub fn is_partial(&self) -> bool {
        self.is_only_new() || self.is_patch()
    }

    /// What the names of all its WARC files start with.
    pub fn warc_prefix(&self) -> String {
        format!("{}-{}-", self.prefix, self.database.file_stem().unwrap_or_default().to_string_lossy())
    }

    pub fn warc_name(&self, serial: u32) -> String {
        format!("{}{serial:05}.warc.gz", self.warc_prefix())
    }

    pub fn actions(&self) -> Journal {
        Journal::at(self.folder.join(ACTIONS))
    }

    pub fn log(&self) -> PathBuf {
        self.folder.join("crawl.log")
    }

    pub fn reports(&self) -> PathBuf {
        self.folder.join("reports")
    }
}
