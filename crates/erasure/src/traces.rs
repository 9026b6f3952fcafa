//! What a collection holds of a capture beside its WARCs: checks, set-aside tails and the history.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use messor_collection::{Collection, Context, Disk, Stamp, names_in, writer_of};
use messor_harvest::in_cluster;
use messor_history::PastCapture;
use messor_warc::Reader;
use serde_json::Value;

use crate::aim::Aim;
use crate::error::Result;
use crate::survey::Survey;

/// The folders of the checks that may show it. One that has no report yet may show anything.
pub(crate) fn checks(collection: &Collection, aim: &Aim, survey: &Survey) -> Result<Vec<PathBuf>> {
    let folder = collection.root.join("checks");
    let shows_it = |check: &PathBuf| {
        let report = fs::read(check.join("report.json"))
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Value>(&bytes).ok());
        let is_it = |page: &Value| {
            let (url, steps) = (page["url"].as_str().unwrap_or_default(), page["steps"].to_string());
            let captured =
                page["captured"].as_str().and_then(|time| Stamp::from_date(time).or(Stamp::start_of(time)));
            (aim.names(url)
                || survey.showing.contains(url)
                || steps.split([' ', '"']).any(|word| aim.names(word)))
                && captured.is_none_or(|stamp| aim.period.contains(stamp))
        };
        report.is_none_or(|report| report["pages"].as_array().into_iter().flatten().any(is_it))
    };
    Ok(names_in(&folder)?
        .iter()
        .map(|name| folder.join(name))
        .filter(|it| it.is_dir())
        .filter(shows_it)
        .collect())
}

/// The report goes last, since it is what tells that the rest must go.
pub(crate) fn remove_check(disk: &Disk, check: &Path) -> Result<()> {
    for name in names_in(check)?.iter().filter(|name| *name != "report.json") {
        let path = check.join(name);
        if path.is_dir() { remove_check(disk, &path)? } else { disk.remove(&path)? }
    }
    disk.sync_folder_of(&check.join("report.json"))?;
    disk.remove(&check.join("report.json"))?;
    disk.sync_folder_of(&check.join("report.json"))?;
    Ok(fs::remove_dir(check).cannot("remove", check)?)
}

/// Each tail that holds any of it, with the offsets and lengths of its other whole records.
pub(crate) fn tails(collection: &Collection, aim: &Aim) -> Result<BTreeMap<PathBuf, Vec<(u64, u64)>>> {
    let mut found = BTreeMap::new();
    for folder in collection.harvests()?.iter().map(|harvest| harvest.folder.join("cut-tails")) {
        for path in
            names_in(&folder)?.iter().filter(|name| name.contains(".warc.gz")).map(|name| folder.join(name))
        {
            let (mut reader, mut kept, mut holds_it) =
                (Reader::open(&path).cannot("read", &path)?, Vec::new(), false);
            while let Some(record) = reader.next_record().transpose() {
                let Ok(record) = record else { continue };
                let (offset, is_taken) = (record.offset(), aim.takes_record(record.fields()));
                holds_it |= is_taken;
                kept.extend(
                    record.finish().ok().flatten().filter(|_| !is_taken).map(|length| (offset, length)),
                );
            }
            found.extend(holds_it.then_some((path, kept)));
        }
    }
    Ok(found)
}

pub(crate) fn cut_tail(disk: &Disk, path: &Path, kept: &[(u64, u64)]) -> Result<()> {
    Ok(disk.replace(path, |out| {
        let mut tail = File::open(path)?;
        kept.iter().try_for_each(|&(offset, length)| {
            tail.seek(SeekFrom::Start(offset))?;
            io::copy(&mut tail.by_ref().take(length), out).map(drop)
        })
    })?)
}

/// So that no later capture refers to it.
pub(crate) fn forget(disk: &Disk, collection: &Collection, aim: &Aim, warcs: &[&String]) -> Result<()> {
    let is_taken = |past: &PastCapture| aim.takes(&past.url, Stamp::at(past.date()));
    for warc in warcs {
        let harvest = writer_of(warc).map(|(name, _)| collection.harvest(name));
        if let Some((mut database, _)) = harvest.as_ref().map(in_cluster).transpose()?.flatten() {
            let is_erased = |bytes: &[u8]| PastCapture::from_bytes(bytes).is_some_and(|past| is_taken(&past));
            database.forget_captures(warc, is_erased).map_err(messor_harvest::Error::from)?;
        }
    }
    Ok(messor_history::forget(collection, disk, is_taken).map(drop).map_err(messor_harvest::Error::from)?)
}
