//! `fixity.jsonl`: when each WARC was checked, and with what result.

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;
use messor_collection::{Collection, Journal};
use serde::{Deserialize, Serialize};

use crate::error::Result;

const FIXITY: &str = "fixity.jsonl";

#[derive(Serialize, Deserialize)]
struct Check {
    time: String,
    file: String,
    result: String,
    /// What it was found to have.
    sha256: Option<String>,
}

/// The least recently checked of the finished WARCs, which have this share of all their bytes.
pub(super) fn due(collection: &Collection, percent: f64) -> Result<BTreeSet<String>> {
    let mut last = HashMap::new();
    Journal::at(collection.root.join(FIXITY))
        .visit(|check: Check| drop(last.insert(check.file, check.time)))?;
    let receipts = collection.receipts()?;
    let size =
        |name: &String| collection.size_on_disk(name).or(receipts.get(name).map(|it| it.size)).unwrap_or(0);
    let mut names = Vec::from_iter(collection.manifested()?);
    names.sort_by_cached_key(|name| last.get(&format!("archive/{name}")));
    let mut left = names.iter().map(size).sum::<u64>() as f64 * percent / 100.0;
    names.retain(|name| {
        let is_due = left > 0.0;
        left -= size(name) as f64;
        is_due
    });
    Ok(names.into_iter().collect())
}

/// `file` is a path in the collection, or a copy's URL.
pub(super) fn note(
    collection: &Collection,
    file: String,
    result: &str,
    sha256: Option<String>,
) -> Result<()> {
    let check = Check { time: format!("{:.6}", Timestamp::now()), file, result: result.into(), sha256 };
    Ok(Journal::at(collection.root.join(FIXITY)).append(&check)?)
}
