//! Checks a collection: each WARC in itself, and all of them against the manifest and the indexes.

mod fixity;
mod mend;
mod originals;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use hashbrown::HashSet;
use messor_collection::{
    BAG_MARK, Collection, Context, Package, damaged_warcs, is_own_index, is_wacz, is_warc_name,
    manifest_entry, names_in, note_damaged_warcs, sha256_of, warc_in_line, writer_of,
};
use messor_warc::{IndexEntry, Reader, index_records, verify_from};
use xxhash_rust::xxh3::xxh3_64;

use self::originals::Revisits;
use crate::error::{Error, Result};

/// Index faults that are named for one WARC or one index file.
const NAMED: usize = 10;

/// Something wrong with a file.
#[derive(Debug)]
pub struct Finding {
    pub file: PathBuf,
    pub problem: String,
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", format!("{}: {}", self.file.display(), self.problem).replace(char::is_control, "?"))
    }
}

/// The result of `verify`.
#[derive(Debug, Default)]
pub struct Verification {
    pub files: u64,
    pub records: u64,
    pub findings: Vec<Finding>,
    /// Files that an unfinished harvest is still to complete, and that were not checked.
    pub unfinished: Vec<PathBuf>,
    /// Revisits whose original is with another worker, or in an archive that the collection was primed with.
    pub originals_elsewhere: u64,
    /// The WARCs that were left for another run.
    pub not_due: u64,
    /// The WARCs that were read where they were uploaded to, since they are not here.
    pub away: u64,
    pub mended: Vec<String>,
}

/// What is done in a collection.
#[derive(Debug, Default)]
pub struct Upkeep {
    /// Only the least recently checked WARCs, with this percentage of all bytes.
    pub share: Option<f64>,
    /// Mend from the uploaded copies, and from those in these folders.
    pub mend_from: Option<Vec<PathBuf>>,
}

/// An order-blind fingerprint of a WARC's index lines, so that any collection is compared in little memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Lines {
    count: u64,
    sum: u64,
}

impl Lines {
    fn add(&mut self, line: &[u8]) {
        (self.count, self.sum) = (self.count + 1, self.sum.wrapping_add(xxh3_64(line)));
    }
}

fn line_of(entry: &IndexEntry, name: &str) -> Vec<u8> {
    let mut line = Vec::new();
    entry.write_line(name, &mut line);
    line.pop();
    line
}

/// Checks a collection, a folder of WARC, ARC and WACZ files, or one such file.
pub fn verify(path: &Path, upkeep: &Upkeep, result: &mut Verification) -> Result<()> {
    let collection = Collection::at(path);
    let is_folder = fs::metadata(path).cannot("read", path)?.is_dir();
    if !collection.is_harvested() && (upkeep.share.is_some() || upkeep.mend_from.is_some()) {
        return Err(Error::Usage(format!(
            "--share and --mend need a collection, and {} is none",
            path.display()
        )));
    } else if path.join(BAG_MARK).exists() {
        result.check_bag(path)?;
        return verify(&path.join("data"), &Upkeep::default(), result);
    } else if !is_folder && is_wacz(path) {
        result.check_package(path);
    } else if !is_folder {
        result.check_file(path, File::open(path), |_| {});
    } else if collection.is_harvested() {
        let due = upkeep.share.map(|share| fixity::due(&collection, share)).transpose()?;
        if let Some(folders) = &upkeep.mend_from {
            result.mend(path, |name| due.as_ref().is_none_or(|due| due.contains(name)), folders)?;
        }
        result.check_collection(&collection, due.as_ref())?;
    } else {
        let folder = if collection.archive().is_dir() { collection.archive() } else { path.to_owned() };
        let (packages, mut names): (Vec<String>, Vec<String>) =
            names_in(&folder)?.into_iter().partition(|name| is_wacz(name.as_ref()));
        names.retain(|name| is_warc_name(name));
        packages.iter().for_each(|name| result.check_package(&folder.join(name)));
        if names.is_empty() && packages.is_empty() {
            return Err(Error::Failed(format!(
                "{} is no collection, and holds no WARC or ARC files",
                path.display()
            )));
        }
        let mut revisits = Revisits::default();
        for path in names.iter().map(|name| folder.join(name)) {
            result.check_file(&path, File::open(&path), |entry| revisits.note(&path, &entry));
        }
        revisits.check(&collection, result)?;
    }
    Ok(())
}

impl Verification {
    fn find(&mut self, file: &Path, problem: impl Display) {
        self.findings.push(Finding { file: file.to_owned(), problem: problem.to_string() });
    }

    /// Gives the file's SHA-256, and whether it is sound.
    fn check_file(
        &mut self,
        path: &Path,
        bytes: io::Result<impl Read>,
        each: impl FnMut(IndexEntry),
    ) -> Option<(String, bool)> {
        self.files += 1;
        let verified = bytes.and_then(|bytes| verify_from(bytes, each));
        let verified = verified.inspect_err(|error| self.find(path, error)).ok()?;
        self.records += verified.records;
        verified.damage.iter().for_each(|damage| self.find(path, damage));
        Some((verified.sha256, verified.damage.is_empty()))
    }

    fn check_bag(&mut self, bag: &Path) -> Result<()> {
        let manifest = Collection::at(bag).manifest();
        for line in fs::read_to_string(&manifest).cannot("read", &manifest)?.lines() {
            let (listed, name) = line.split_once(char::is_whitespace).unwrap_or_default();
            let path =
                bag.join(name.trim_start().replace("%0A", "\n").replace("%0D", "\r").replace("%25", "%"));
            match File::open(&path).and_then(sha256_of) {
                Ok(found) if found.eq_ignore_ascii_case(listed) => {}
                Ok(_) => self.find(&path, "its SHA-256 differs from the bag's manifest"),
                Err(error) => self.find(&path, error),
            }
        }
        Ok(())
    }

    fn check_package(&mut self, path: &Path) {
        let checked = Package::open(path).and_then(|packages| {
            for package in packages {
                for (name, member) in &package.warcs {
                    self.check_file(&package.path.join(name), member.read(), |_| {});
                }
                package.faults()?.iter().for_each(|(file, fault)| self.find(file, fault));
            }
            Ok(())
        });
        checked.unwrap_or_else(|error| self.find(path, error));
    }

    /// A harvest may run meanwhile. It finishes one WARC after another, and each in the order manifest, index,
    /// unsorted index. So all that was finished at the first look at the manifest is whole in every later one.
    fn check_collection(&mut self, collection: &Collection, due: Option<&BTreeSet<String>>) -> Result<()> {
        let mut manifest = self.read_manifest(collection)?;
        let unsorted: HashSet<String> = collection.unfinished_warcs()?.into_iter().collect();
        let mut indexed = self.read_indexes(collection)?;
        let mut names = collection.warcs()?;
        names.extend(manifest.keys().filter(|name| collection.size_on_disk(name).is_some()).cloned());
        let harvests = collection.harvests()?;
        let writers: HashSet<(&str, &str)> =
            harvests.iter().map(|harvest| (&*harvest.name, &*harvest.tag)).collect();
        let is_newer = |name: &str| {
            Ok::<_, Error>(
                collection.unsorted_index(name).exists() || collection.manifested()?.contains(name),
            )
        };
        let (mut revisits, mut damaged) = (Revisits::default(), BTreeSet::new());
        let damaged_before = damaged_warcs(collection)?;
        let record = |name: &str, result, hash| match due {
            Some(_) => fixity::note(collection, format!("archive/{name}"), result, hash),
            // Only --share depends on the record, so a collection may be read-only.
            None if collection.is_live() => {
                fixity::note(collection, format!("archive/{name}"), result, hash).or(Ok(()))
            }
            None => Ok(()),
        };
        for name in names {
            let path = collection.archive().join(&name);
            let (listed, in_index) = (manifest.remove(&name), indexed.remove(&name).unwrap_or_default());
            let is_ours = writer_of(&name).is_some_and(|writer| writers.contains(&writer));
            if is_ours
                && (name.ends_with(".open")
                    || unsorted.contains(&*name)
                    || listed.is_none() && is_newer(&name)?)
            {
                self.unfinished.push(path);
                continue;
            }
            if listed.is_none() && !is_warc_name(name.trim_end_matches(".open")) {
                continue;
            }
            if listed.is_some() && due.is_some_and(|due| !due.contains(&name)) {
                self.not_due += 1;
                if damaged_before.contains(&name) {
                    self.find(&path, "an earlier run found it damaged");
                    damaged.insert(name);
                }
                continue;
            }
            let mut lines = Lines::default();
            let note = |entry: IndexEntry| {
                lines.add(&line_of(&entry, &name));
                revisits.note(&path, &entry);
            };
            let Some((hash, is_sound)) = self.check_file(&path, collection.read_warc(&name, 0), note) else {
                record(&name, "unreadable", None)?;
                continue;
            };
            self.away += u64::from(!path.exists());
            let is_intact = is_sound && listed.as_ref() == Some(&hash);
            record(&name, if is_intact { "sound" } else { "damaged" }, Some(hash.clone()))?;
            if !is_sound {
                damaged.insert(name.clone());
            }
            match listed {
                _ if !is_ours => self.find(&path, "no harvest of this collection wrote it"),
                None => self
                    .find(&path, "it is not in the manifest, so no harvest of this collection finished it"),
                Some(listed) if listed != hash => self.find(&path, "its SHA-256 differs from the manifest's"),
                Some(_) if is_sound && lines != in_index => self.compare_index(collection, &name)?,
                Some(_) => {}
            }
        }
        if let Err(error) = note_damaged_warcs(collection, &damaged) {
            self.find(&collection.root, format!("later harvests will not know what is damaged: {error}"));
        }
        revisits.check(collection, self)?;
        for name in manifest.keys() {
            self.find(&collection.archive().join(name), "it is in the manifest, but missing");
            record(name, "missing", None)?;
        }
        for (name, lines) in indexed.iter().filter(|(name, _)| !manifest.contains_key(*name)) {
            if !is_newer(name)? {
                let problem = format!("{} index lines point to it, but it is missing", lines.count);
                self.find(&collection.archive().join(name), problem);
            }
        }
        Ok(())
    }

    /// The lines for each WARC. While a harvest merges its indexes, they are in the WARC's own and in the merged one.
    fn read_indexes(&mut self, collection: &Collection) -> Result<BTreeMap<String, Lines>> {
        loop {
            let (files, mut found) = (collection.index_files()?, BTreeMap::<String, [Lines; 2]>::new());
            let faults = each_index_line(collection, &files, |file, warc, line| {
                let is_own = is_own_index(file, warc);
                found.entry(warc.to_owned()).or_default()[usize::from(is_own)].add(line);
            });
            let now = collection.index_files()?;
            if files.iter().any(|file| now.binary_search(file).is_err()) {
                continue;
            }
            self.findings.extend(faults?);
            let together = |[merged, own]: [Lines; 2]| match merged == own {
                true => own,
                false => Lines { count: merged.count + own.count, sum: merged.sum.wrapping_add(own.sum) },
            };
            return Ok(found.into_iter().map(|(warc, lines)| (warc, together(lines))).collect());
        }
    }

    /// The hashes by file name.
    fn read_manifest(&mut self, collection: &Collection) -> Result<BTreeMap<String, String>> {
        let path = collection.manifest();
        let bytes = if path.exists() { fs::read(&path).cannot("read", &path)? } else { Vec::new() };
        let mut hashes = BTreeMap::new();
        for (line, number) in String::from_utf8_lossy(&bytes).lines().zip(1..) {
            match manifest_entry(line) {
                Some((name, hash)) => drop(hashes.insert(name.to_owned(), hash)),
                None => self.find(&path, format!("line {number} is not a hash and a file in archive/")),
            }
        }
        Ok(hashes)
    }

    /// Names the records and the index lines of one WARC that have no counterpart.
    fn compare_index(&mut self, collection: &Collection, name: &str) -> Result<()> {
        let path = collection.archive().join(name);
        let mut in_index = HashSet::new();
        let note = |_: &str, of: &str, line: &[u8]| in_index.extend((of == name).then(|| xxh3_64(line)));
        each_index_line(collection, &collection.index_files()?, note)?;
        let mut unindexed = Vec::new();
        let records = index_records(Reader::new(collection.read_warc(name, 0).cannot("read", &path)?));
        let indexed = records.filter_map(|record| record.transpose()).try_for_each(|entry| {
            let entry = entry?;
            if !in_index.remove(&xxh3_64(&line_of(&entry, name))) && unindexed.len() < NAMED {
                unindexed.push(format!(
                    "offset {}: the index lacks, or misstates, this record of {}",
                    entry.offset, entry.url
                ));
            }
            Ok::<_, messor_warc::Damage>(())
        });
        indexed.err().into_iter().for_each(|damage| self.find(&path, damage));
        unindexed.iter().for_each(|problem| self.find(&path, problem));
        if !in_index.is_empty() {
            self.find(&path, format!("{} index lines for it match none of its records", in_index.len()));
        }
        Ok(())
    }
}

/// Visits every index line with the names of its file and its WARC, and gives the faults of the files themselves.
fn each_index_line(
    collection: &Collection,
    files: &[String],
    mut each: impl FnMut(&str, &str, &[u8]),
) -> Result<Vec<Finding>> {
    let mut faults = Vec::new();
    for name in files {
        let (path, limit) = (collection.indexes().join(name), faults.len() + NAMED);
        let mut previous = Vec::new();
        for (line, number) in
            BufReader::new(File::open(&path).cannot("read", &path)?).split(b'\n').zip(1_u64..)
        {
            let line = line.cannot("read", &path)?;
            let warc = warc_in_line(&line);
            warc.inspect(|warc| each(name, warc, &line));
            let fault = if warc.is_none() {
                Some("names no file")
            } else {
                (line < previous).then_some("is out of order")
            };
            if let Some(fault) = fault.filter(|_| faults.len() < limit) {
                faults.push(Finding { file: path.clone(), problem: format!("line {number} {fault}") });
            }
            previous = line;
        }
    }
    Ok(faults)
}
