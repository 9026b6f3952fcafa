//! How each finished WARC stands, by the collection's files alone.

use std::fs;

use messor_collection::{Collection, Context, MANIFEST, manifest_entry};

use super::Plan;
use crate::error::Result;

pub(super) struct Warc {
    pub(super) name: String,
    pub(super) sha256: String,
    /// `None` if there is no local copy.
    pub(super) local_size: Option<u64>,
    /// Whether it is at the plan's location, or has gone from here to another.
    pub(super) is_uploaded: bool,
}

/// In the order in which they were finished.
pub(super) fn read(collection: &Collection, plan: &Plan) -> Result<Vec<Warc>> {
    let path = collection.root.join(MANIFEST);
    let manifest =
        if path.exists() { fs::read_to_string(&path).cannot("read", &path)? } else { String::new() };
    let receipts = collection.receipts()?;
    let entries = manifest.lines().filter_map(manifest_entry).filter(|(name, _)| !name.contains('/'));
    let warc = |(name, sha256): (&str, String)| {
        let local_size = collection.archive().join(name).metadata().ok().map(|file| file.len());
        let is_uploaded = receipts
            .get(name)
            .is_some_and(|receipt| receipt.location == *plan.depot.location() || local_size.is_none());
        Warc { name: name.to_owned(), sha256, local_size, is_uploaded }
    };
    Ok(entries.map(warc).collect())
}
