//! Finishes a WARC: its name, its line in the manifest, its sorted index. Each step may be done twice,
//! and the unsorted index goes last, so a file that still has one is not finished.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use messor_warc::{LineSorter, merge_sorted};
use sha2::{Digest, Sha256};

use crate::disk::Disk;
use crate::error::{Context, Error, Result};
use crate::hashing::Hashing;
use crate::inventory::own_index_name;
use crate::layout::{Collection, Harvest, MANIFEST, names_in};

pub fn open_path(collection: &Collection, name: &str) -> PathBuf {
    collection.archive().join(format!("{name}.open"))
}

pub fn hash_of(path: &Path) -> Result<Sha256> {
    Ok(File::open(path).and_then(|file| Hashing::new(file).pour_into(io::sink())).cannot("read", path)?.hash)
}

pub fn finish(disk: &Disk, collection: &Collection, name: &str, hash: Option<Sha256>) -> Result<()> {
    let (open, closed) = (open_path(collection, name), collection.archive().join(name));
    let unsorted = collection.unsorted_index(name);
    if open.exists() {
        if closed.exists() {
            return Err(Error::WarcExists(closed));
        }
        disk.rename(&open, &closed)?;
    }
    if !unsorted.exists() {
        return Ok(());
    }
    let manifest = collection.root.join(MANIFEST);
    let listed = if manifest.exists() {
        fs::read_to_string(&manifest).cannot("read", &manifest)?
    } else {
        String::new()
    };
    if !listed.lines().any(|line| line.ends_with(name)) {
        let hash = hash.map_or_else(|| hash_of(&closed), Ok)?;
        let hex = data_encoding::HEXLOWER.encode(&hash.finalize());
        disk.replace(&manifest, |file| {
            listed.lines().try_for_each(|line| writeln!(file, "{line}"))?;
            writeln!(file, "{hex}  archive/{name}")
        })?;
    }
    let index = collection.indexes().join(own_index_name(name));
    disk.replace(&index, |file| sort(&unsorted, &collection.state, file))?;
    disk.remove(&unsorted)?;
    disk.sync_folder_of(&unsorted)
}

fn sort(unsorted: &Path, scratch: &Path, out: impl Write) -> io::Result<()> {
    let mut sorter = LineSorter::new(scratch);
    let mut lines = BufReader::new(File::open(unsorted)?);
    let mut line = Vec::new();
    while lines.read_until(b'\n', &mut line)? > 0 {
        sorter.push(&line)?;
        line.clear();
    }
    sorter.finish(out)
}

/// Replay tools search every index file for every URL, so a harvest should leave one and not thousands.
pub fn merge_indexes(disk: &Disk, collection: &Collection, harvest: &Harvest) -> Result<()> {
    let folder = collection.indexes();
    // The files of a cluster's workers are brought together for replay.
    let worker = harvest.cluster.as_ref().map(|_| format!("-{}", harvest.tag)).unwrap_or_default();
    let merged = folder.join(format!("{}{worker}.cdxj", harvest.name));
    let is_part = |name: &String| name.starts_with(&harvest.warc_prefix()) && name.ends_with(".cdxj");
    let parts: Vec<PathBuf> =
        names_in(&folder)?.into_iter().filter(is_part).map(|name| folder.join(name)).collect();
    match parts.as_slice() {
        [] => Ok(()),
        [only] if !merged.exists() => disk.rename(only, &merged),
        _ => {
            let inputs: Vec<PathBuf> =
                parts.iter().chain(merged.exists().then_some(&merged)).cloned().collect();
            disk.replace(&merged, |file| merge_sorted(&inputs, &collection.state, file))?;
            parts.iter().try_for_each(|part| disk.remove(part))?;
            disk.sync_folder_of(&merged)
        }
    }
}
