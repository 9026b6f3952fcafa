//! Removes records from a finished WARC. The old file is only read, so a hard-linked copy keeps what it had.
//!
//! The new file is written beside the old one. Then a note that names the WARC commits the removal, and every
//! step after it may be done twice. No index ever lists offsets of the other version.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};

use messor_warc::{Fields, LineSorter, Reader, index_records};
use sha2::Digest;

use crate::copy::WarcCopy;
use crate::disk::Disk;
use crate::error::{Context, Error, Result};
use crate::finishing::{hash_of, merge_indexes};
use crate::inventory::{own_index_name, warc_in_line};
use crate::layout::{Collection, manifest_entry};

fn note_of(collection: &Collection) -> PathBuf {
    collection.root.join("state/removing")
}

/// On the WARC's file system, under a name that nothing takes for a WARC's.
fn successor_of(collection: &Collection) -> PathBuf {
    collection.archive().join(".successor")
}

/// Removes the records whose header `is_unwanted`, and counts them. The caller holds the collection's lock,
/// and sees to the revisits of what it removes.
pub fn remove_records(
    disk: &Disk,
    collection: &Collection,
    name: &str,
    mut is_unwanted: impl FnMut(&Fields) -> bool,
) -> Result<u64> {
    finish_removal(disk, collection)?;
    let path = collection.archive().join(name);
    if let Some(reason) = obstacle(collection, name, &path)? {
        return Err(Error::NotRemovable { path, reason });
    }
    let (successor, mut removed) = (successor_of(collection), 0);
    disk.replace(&successor, |file| {
        let mut reader = Reader::open(&path)?;
        let mut copy = WarcCopy::new(Box::new(File::open(&path)?), file, &collection.state)?;
        while let Some(record) = reader.next_record().map_err(io::Error::other)? {
            let (offset, is_kept) = (record.offset(), !is_unwanted(record.fields()));
            let length = record.finish().map_err(io::Error::other)?.ok_or(ErrorKind::InvalidData)?;
            match is_kept {
                true => drop(copy.add_unchanged(offset, length)?),
                false => removed += 1,
            }
        }
        Ok(())
    })?;
    let is_empty = successor.metadata().cannot("read", &successor)?.len() == 0;
    if removed == 0 || is_empty {
        disk.remove(&successor)?;
        return if is_empty {
            Err(Error::NotRemovable { path, reason: "none would be left" })
        } else {
            Ok(0)
        };
    }
    disk.replace(&note_of(collection), |file| file.write_all(name.as_bytes()))?;
    finish_removal(disk, collection).map(|()| removed)
}

fn obstacle(collection: &Collection, name: &str, path: &Path) -> Result<Option<&'static str>> {
    let manifest = read_manifest(collection)?;
    let listed = manifest.lines().filter_map(manifest_entry).find(|(listed, _)| *listed == name);
    Ok(match listed.filter(|_| !collection.unsorted_index(name).exists()) {
        None => Some("it is not a finished WARC of this collection"),
        Some(_) if collection.receipts()?.contains_key(name) => Some("its uploaded copy would keep them"),
        Some(_) if path.is_symlink() => Some("the file that this link leads to would keep them"),
        // A new hash would hide the damage.
        Some((_, hash)) => (hash != hex_hash(path)?).then_some("its SHA-256 differs from the manifest's"),
    })
}

/// Completes a removal that was cut short, if there is one. The caller holds the collection's lock.
pub fn finish_removal(disk: &Disk, collection: &Collection) -> Result<()> {
    let (note, successor) = (note_of(collection), successor_of(collection));
    if !note.exists() {
        disk.remove(&successor.with_added_extension("draft"))?;
        return disk.remove(&successor);
    }
    let name = fs::read_to_string(&note).cannot("read", &note)?;
    let path = collection.archive().join(&name);
    for index in collection.index_files()? {
        unlist(disk, &collection.indexes().join(index), &name)?;
    }
    if successor.exists() {
        disk.rename(&successor, &path)?;
    }
    let (manifest, hash) = (read_manifest(collection)?, hex_hash(&path)?);
    disk.replace(&collection.manifest(), |file| {
        manifest.lines().try_for_each(|line| match manifest_entry(line) {
            Some((listed, _)) if listed == name => writeln!(file, "{hash}  archive/{name}"),
            _ => writeln!(file, "{line}"),
        })
    })?;
    let index = collection.indexes().join(own_index_name(&name));
    disk.replace(&index, |file| write_index(&path, &name, &collection.state, file))?;
    for harvest in collection.harvests()?.iter().filter(|it| name.starts_with(&it.warc_prefix())) {
        merge_indexes(disk, collection, harvest)?;
    }
    disk.remove(&note)?;
    disk.sync_folder_of(&note)
}

fn read_manifest(collection: &Collection) -> Result<String> {
    let path = collection.manifest();
    if path.exists() { fs::read_to_string(&path).cannot("read", &path) } else { Ok(String::new()) }
}

fn hex_hash(path: &Path) -> Result<String> {
    Ok(hash_of(path)?.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

/// Takes a WARC's lines out of an index file, which is written only if it has any.
fn unlist(disk: &Disk, index: &Path, warc: &str) -> Result<()> {
    let lines = || File::open(index).map(|file| BufReader::new(file).split(b'\n'));
    let is_kept =
        |line: &io::Result<Vec<u8>>| line.as_ref().is_ok_and(|line| warc_in_line(line) != Some(warc));
    if lines().cannot("read", index)?.all(|line| is_kept(&line)) {
        return Ok(());
    }
    disk.replace(index, |file| {
        lines()?.filter(|line| line.is_err() || is_kept(line)).try_for_each(|line| {
            file.write_all(&line?)?;
            file.write_all(b"\n")
        })
    })
}

fn write_index(warc: &Path, name: &str, scratch: &Path, out: impl Write) -> io::Result<()> {
    let (mut sorter, mut line) = (LineSorter::new(scratch), Vec::new());
    for entry in index_records(Reader::open(warc)?).filter_map(|record| record.transpose()) {
        line.clear();
        entry.map_err(io::Error::other)?.write_line(name, &mut line);
        sorter.push(&line)?;
    }
    sorter.finish(out)
}
