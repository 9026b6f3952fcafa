//! Erases records from a finished WARC. The old file is only read, so a hard-linked copy keeps what it had.
//!
//! A filler takes each record's place, so every other keeps its offset: in the indexes, in a harvest's state, and in
//! whatever a library has made of them. The new file is written beside the old one. Then a note commits the removal,
//! and every step after it may be done twice.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use messor_warc::{Fields, LineSorter, Reader, index_records, write_filler};

use crate::archive::Catalog;
use crate::copy::WarcCopy;
use crate::disk::Disk;
use crate::erasures::{Erasures, Event, Rewritten};
use crate::error::{Context, Error, Result};
use crate::finishing::merge_indexes;
use crate::hashing::Hashing;
use crate::index::Capture;
use crate::inventory::{own_index_name, warc_in_line};
use crate::layout::{Collection, manifest_entry};

/// What is to happen to one WARC.
pub struct Removal<'a> {
    pub warc: &'a str,
    pub is_unwanted: &'a dyn Fn(&Fields) -> bool,
    /// The revisits that get their payload from this catalog, and move to the file's end; by their offsets.
    pub revisits: (&'a Catalog, &'a BTreeMap<u64, Capture>),
}

fn note_of(collection: &Collection) -> PathBuf {
    collection.root.join("state/removing")
}

/// On the WARC's file system, under a name that nothing takes for a WARC's.
fn successor_of(collection: &Collection) -> PathBuf {
    collection.archive().join(".successor")
}

/// The caller holds the collection's lock, and sees to uploaded copies.
pub fn remove_records(disk: &Disk, collection: &Collection, removal: &Removal) -> Result<()> {
    finish_removal(disk, collection)?;
    let (name, successor) = (removal.warc, successor_of(collection));
    let path = collection.archive().join(name);
    let refuse = |reason| Error::NotRemovable { path: path.clone(), reason };
    let listed = collection.hashes()?.remove(name).filter(|_| !collection.unsorted_index(name).exists());
    let listed = listed.ok_or_else(|| refuse("it is not a finished WARC of this collection"))?;
    if path.is_symlink() {
        return Err(refuse(
            "it is a link, and the file that it leads to would keep them; put that file in its place",
        ));
    }
    let mut done = Rewritten {
        file: format!("archive/{name}"),
        records_erased: 0,
        revisits_made_whole: 0,
        sha256_before: listed,
        sha256_after: String::new(),
        was_away: !path.exists(),
    };
    let mut is_intact = true;
    let written = disk.replace(&successor, |file| {
        let (mut old, mut new) = (Hashing::new(collection.read_warc(name, 0)?), Hashing::new(file));
        let copied = copy(collection, removal, &mut old, &mut new, &mut done);
        io::copy(&mut old, &mut io::sink())?;
        (is_intact, done.sha256_after) = (old.sha256() == done.sha256_before, new.sha256());
        copied
    });
    if !is_intact || written.is_err() || done.sha256_after == done.sha256_before {
        // It may be what fills the disk.
        let cleared = finish_removal(disk, collection);
        // A new hash would hide the damage.
        let damage = || refuse("its SHA-256 differs from the manifest's; `messor verify --mend` restores it");
        return if is_intact { written.and(cleared) } else { Err(damage()) };
    }
    disk.replace(&note_of(collection), |file| Ok(serde_json::to_writer(file, &done)?))?;
    finish_removal(disk, collection)
}

fn copy(
    collection: &Collection,
    Removal { warc, is_unwanted, revisits: (catalog, revisits) }: &Removal,
    old: &mut impl Read,
    new: &mut impl Write,
    done: &mut Rewritten,
) -> io::Result<()> {
    let (mut reader, mut passed) = (Reader::new(collection.read_warc(warc, 0)?), 0);
    let mut moved = Vec::new();
    while let Some(record) = reader.next_record().map_err(io::Error::other)? {
        let (offset, is_erased) = (record.offset(), is_unwanted(record.fields()));
        let revisit = revisits.get(&offset).filter(|_| !is_erased && record.kind() == "revisit");
        moved.extend(revisit);
        let length = record.finish().map_err(io::Error::other)?.ok_or(ErrorKind::InvalidData)?;
        if is_erased || revisit.is_some() {
            io::copy(&mut old.take(offset - passed), new)?;
            io::copy(&mut old.take(length), &mut io::sink())?;
            write_filler(length, new)?;
            (passed, done.records_erased) = (offset + length, done.records_erased + u64::from(is_erased));
        }
    }
    io::copy(old, new)?;
    let mut end = WarcCopy::gzipped(new, &collection.state);
    for revisit in moved {
        let stored =
            catalog.stored(revisit.clone())?.ok_or_else(|| io::Error::other("an original has gone"))?;
        end.add_whole(&catalog.record(revisit)?.fields, stored, |_| true)?;
        done.revisits_made_whole += 1;
    }
    Ok(())
}

/// Completes a removal that was cut short, if there is one. The caller holds the collection's lock.
pub fn finish_removal(disk: &Disk, collection: &Collection) -> Result<()> {
    let (note, successor) = (note_of(collection), successor_of(collection));
    if !note.exists() {
        disk.remove(&successor.with_added_extension("draft"))?;
        return disk.remove(&successor);
    }
    let read = fs::read(&note).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
    let done: Rewritten = read.cannot("read", &note)?;
    let (path, name) = (collection.root.join(&done.file), done.file.trim_start_matches("archive/"));
    if successor.exists() {
        disk.rename(&successor, &path)?;
    }
    let manifest = fs::read_to_string(collection.manifest()).cannot("read", &collection.manifest())?;
    disk.replace(&collection.manifest(), |file| {
        manifest.lines().try_for_each(|line| match manifest_entry(line) {
            Some((listed, _)) if listed == name => writeln!(file, "{}  {}", done.sha256_after, done.file),
            _ => writeln!(file, "{line}"),
        })
    })?;
    // The new lines come first, so that a reader misses nothing meanwhile.
    let own = own_index_name(name);
    disk.replace(&collection.indexes().join(&own), |file| write_index(&path, name, &collection.state, file))?;
    for index in collection.index_files()?.iter().filter(|index| **index != own) {
        unlist(disk, &collection.indexes().join(index), name)?;
    }
    for harvest in collection.harvests()?.iter().filter(|it| name.starts_with(&it.warc_prefix())) {
        merge_indexes(disk, collection, harvest)?;
    }
    Erasures::of(&collection.root).note(disk, Event::Rewritten(done))?;
    disk.remove(&note)?;
    disk.sync_folder_of(&note)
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
