//! What can be asked of a collection, also while a harvest runs in it.

mod next_seeds;
mod originals;
mod requests;
mod sites;
mod status;
mod summary;
mod verify;
mod why;

use std::path::Path;

use messor_store::Store;

use crate::collection::{Collection, Harvest};
use crate::error::{Context, Error, Result};
pub use next_seeds::{candidates, next_seeds};
pub(crate) use requests::note_request;
pub use requests::{Request, requests_to};
pub use sites::{Preview, each_account, harvest_dates, preview_block, site_outlook};
pub use status::{State, Status, WorkerStatus, status};
pub(crate) use summary::SUMMARY;
pub use summary::Summary;
pub use verify::{Finding, Verification, verify};
pub use why::{Why, why};

/// A collection's harvests, newest first; at least one.
pub(crate) fn harvests_of(root: &Path) -> Result<(Collection, Vec<Harvest>)> {
    let collection = Collection::at(root);
    let mut harvests = collection.harvests()?;
    if harvests.is_empty() {
        return Err(Error::Failed(format!(
            "{} holds no harvest; name the folder that was given as --out",
            root.display()
        )));
    }
    harvests.reverse();
    Ok((collection, harvests))
}

/// A collection, and the harvest that commands mean.
pub(crate) fn current_of(root: &Path) -> Result<(Collection, Harvest)> {
    let (collection, mut harvests) = harvests_of(root)?;
    let current = collection.current()?.unwrap_or_else(|| harvests.swap_remove(0));
    Ok((collection, current))
}

/// `None` if the harvest has not stored any state yet.
pub(crate) fn snapshot(harvest: &Harvest) -> Result<Option<Store>> {
    if let Some((database, shared)) = harvest.in_cluster()? {
        return Ok(Some(Store::overlook(database, shared.id)?));
    }
    match harvest.has_state() {
        true => Store::snapshot(&harvest.database).cannot("read", &harvest.database),
        false if harvest.log().exists() => Err(Error::Failed(format!(
            "the state of harvest {} is missing: {}",
            harvest.name,
            harvest.database.display()
        ))),
        false => Ok(None),
    }
}

/// `1 site`, `1,200 sites`.
pub(crate) fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

pub(crate) fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

pub(crate) fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().si().to_string()
}

pub(crate) fn seconds(seconds: u64) -> String {
    humantime::format_duration(std::time::Duration::from_secs(seconds)).to_string()
}
