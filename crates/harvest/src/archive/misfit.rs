//! Notices a state that does not speak of the archive as it is, because one of them was restored, emptied or
//! cut. No crash causes that. Going on regardless never touches a finished WARC.

use std::io::Write;

use messor_collection::{Collection, Context, Disk, Harvest};
use messor_warc::{Reader, index_records};

use crate::error::{Misfit, Result};
use crate::state::{Checkpoint, Files, OpenWarc};

fn serial_of(warc: &str) -> Option<u32> {
    warc.rsplit_once('-')?.1.split('.').next()?.parse().ok()
}

pub(super) fn misfit(
    collection: &Collection,
    harvest: &Harvest,
    checkpoint: &Checkpoint,
) -> Result<Option<Misfit>> {
    let (files, present) = (&checkpoint.files, collection.warcs_of(harvest)?);
    let recorded = |name: &str| files.warcs.iter().find(|warc| warc.name == name);
    // The first commit comes before any request, and a WARC is finished only after a commit that says so.
    let is_unknown = |name: &&String| {
        let is_later = serial_of(name) >= Some(files.next_serial);
        match name.ends_with(".warc.gz") {
            true => is_later || recorded(name).is_some_and(|warc| !warc.full),
            false => name.ends_with(".open") && checkpoint.run_state.written == 0,
        }
    };
    if let Some(name) = present.iter().find(is_unknown) {
        return Ok(Some(Misfit::StateIsOlder {
            harvest: harvest.name.clone(),
            warc: collection.archive().join(name),
        }));
    }
    let newer = |name: String| {
        let remedy = match &harvest.cluster {
            Some(_) => "have another worker run messor requeue for this one".to_owned(),
            None => format!(
                "remove {} and add --continue, which keeps what is left and harvests again from the seeds",
                harvest.database.display()
            ),
        };
        Misfit::StateIsNewer { harvest: harvest.name.clone(), warc: collection.archive().join(name), remedy }
    };
    let last = files.next_serial.checked_sub(1).map(|serial| harvest.warc_name(serial));
    if let Some(name) = last.filter(|name| !present.contains(name) && recorded(name).is_none()) {
        return Ok(Some(newer(name)));
    }
    let is_short = |warc: &&OpenWarc| {
        !present.contains(&warc.name) && collection.size_on_disk(&warc.name) < Some(warc.length)
    };
    Ok(files.warcs.iter().find(is_short).map(|warc| newer(format!("{}.open", warc.name))))
}

/// For a state that is older than the archive: the files as they stand, with all that is sound in them.
pub(super) fn take_as_found(
    disk: &Disk,
    collection: &Collection,
    harvest: &Harvest,
    files: &Files,
) -> Result<Files> {
    let (present, mut warcs) = (collection.warcs_of(harvest)?, Vec::new());
    let manifested = collection.manifested()?;
    for file in &present {
        let name = file.trim_end_matches(".open");
        if !manifested.contains(name) && collection.size_on_disk(name).is_some() {
            warcs.push(index_anew(disk, collection, name)?);
        } else {
            // An older state's copy has only the first lines.
            disk.remove(&collection.unsorted_index(name))?;
        }
    }
    warcs.retain(|warc| warc.length > 0);
    let used = present.iter().filter_map(|name| serial_of(name));
    Ok(Files {
        warcs,
        next_serial: used.fold(files.next_serial, |next, used| next.max(used + 1)),
        log_length: harvest.log().metadata().map_or(0, |log| log.len()),
        placed: files.placed.clone(),
    })
}

/// Writes the index lines of an unfinished WARC, up to its first damage.
fn index_anew(disk: &Disk, collection: &Collection, name: &str) -> Result<OpenWarc> {
    let read =
        || collection.read_warc(name, 0).map(Reader::new).cannot("read", &collection.archive().join(name));
    let (mut reader, mut length) = (read()?, 0);
    while let Ok(Some(record)) = reader.next_record()
        && let (offset, Ok(Some(size))) = (record.offset(), record.finish())
    {
        length = offset + size;
    }
    let (entries, mut index_length) = (index_records(read()?), 0);
    disk.replace(&collection.unsorted_index(name), |index| {
        let mut line = Vec::new();
        for entry in entries.map_while(std::result::Result::ok).flatten() {
            line.clear();
            entry.write_line(name, &mut line);
            index.write_all(&line)?;
        }
        index_length = index.length;
        Ok(())
    })?;
    Ok(OpenWarc { name: name.to_owned(), length, index_length, full: true })
}
