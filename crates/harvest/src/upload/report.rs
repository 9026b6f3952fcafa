//! What is uploaded and what is not, from the collection's files and not from what was attempted.

use std::fmt::{self, Display};
use std::path::PathBuf;

use messor_bucket::Location;
use messor_collection::{Collection, names_in};
use messor_model::{count, grouped, size};

use super::Plan;
use super::backlog::{self, Warc};
use crate::error::Result;

/// Files that are named one by one.
const NAMED: usize = 10;

/// How a collection's uploads stand. Its text is meant for the operator.
#[derive(Debug)]
pub struct UploadReport {
    root: PathBuf,
    location: Location,
    deletes: bool,
    uploaded: u64,
    /// Uploaded, and here too.
    kept: u64,
    /// With their sizes, if they are here.
    outstanding: Vec<(String, Option<u64>)>,
    /// Left open by a crash.
    unfinished: u64,
    trouble: Option<String>,
    failed_reads: u64,
}

impl UploadReport {
    pub(super) fn read(collection: &Collection, plan: &Plan, trouble: Option<String>) -> Result<Self> {
        let (uploaded, outstanding): (Vec<Warc>, _) =
            backlog::read(collection, plan)?.into_iter().partition(|warc| warc.is_uploaded);
        let unfinished =
            names_in(&collection.archive())?.iter().filter(|name| name.ends_with(".open")).count();
        Ok(Self {
            root: collection.root.clone(),
            location: plan.depot.location().clone(),
            deletes: plan.deletes,
            uploaded: uploaded.len() as u64,
            kept: uploaded.iter().filter(|warc| warc.local_size.is_some()).count() as u64,
            outstanding: outstanding.into_iter().map(|warc| (warc.name, warc.local_size)).collect(),
            unfinished: unfinished as u64,
            trouble,
            failed_reads: collection.uploads.failed_reads(),
        })
    }

    /// What was asked for and is not done, in a few words.
    pub fn shortfall(&self) -> Option<String> {
        match (self.outstanding.len() as u64, self.kept) {
            (0, kept @ 1..) if self.deletes => {
                Some(format!("{} not deleted", count(kept, "uploaded WARC file")))
            }
            (0, _) if self.unfinished > 0 => {
                Some(format!("{} not uploaded", count(self.unfinished, "open WARC file")))
            }
            (0, _) => None,
            (files, _) => Some(format!("{} not uploaded", count(files, "WARC file"))),
        }
    }

    pub(super) fn outlook(&self) -> Option<String> {
        let sizes: Vec<u64> = self.outstanding.iter().filter_map(|(_, size)| *size).collect();
        let (files, bytes) = (count(sizes.len() as u64, "WARC file"), size(sizes.iter().sum()));
        (!sizes.is_empty()).then(|| format!("Uploading {files} ({bytes}) to {}", self.location))
    }
}

impl Display for UploadReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { root, location, uploaded, kept, outstanding, .. } = self;
        let all = count(uploaded + outstanding.len() as u64, "finished WARC file");
        write!(f, "Uploaded and checked: {} of {all}", grouped(*uploaded))?;
        match uploaded - kept {
            0 => writeln!(f, ".")?,
            deleted => writeln!(f, "; {} no longer on this disk.", grouped(deleted))?,
        }
        if !outstanding.is_empty() {
            writeln!(f, "Not uploaded to {location}:")?;
        }
        for (name, local_size) in outstanding.iter().take(NAMED) {
            writeln!(f, "  {name} ({})", local_size.map_or_else(|| "missing from archive/".into(), size))?;
        }
        if outstanding.len() > NAMED {
            writeln!(f, "  and {} more", grouped((outstanding.len() - NAMED) as u64))?;
        }
        self.trouble.iter().try_for_each(|trouble| writeln!(f, "The last failure: {trouble}"))?;
        if self.unfinished > 0 {
            let open = count(self.unfinished, "open WARC file");
            writeln!(f, "Not uploaded: {open}, which resuming the harvest will finish.")?;
        } else if self.shortfall().is_some() {
            let deleting = if self.deletes { " --delete-uploaded" } else { "" };
            writeln!(f, "To do the rest: messor upload {} --to {location}{deleting}", root.display())?;
        }
        if self.failed_reads > 0 {
            let reads = count(self.failed_reads, "read");
            writeln!(
                f,
                "{reads} of deleted WARCs from the store failed, so the browser may have missed URLs."
            )?;
        }
        Ok(())
    }
}
