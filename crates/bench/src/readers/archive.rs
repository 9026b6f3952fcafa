//! Reads from a collection's indexes which URLs it holds.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::Result;

/// Those with a good answer to a GET.
pub(super) fn urls(collection: &Path) -> Result<BTreeSet<String>> {
    let mut urls = BTreeSet::new();
    for index in fs::read_dir(collection.join("indexes"))? {
        for line in fs::read_to_string(index?.path())?.lines() {
            let entry: Value = serde_json::from_str(line.splitn(3, ' ').nth(2).unwrap_or_default())?;
            let is_get = entry["method"].as_str().is_none_or(|method| method == "GET");
            let is_good = entry["status"].as_str().is_some_and(|status| status.starts_with(['2', '3']));
            if is_get && is_good {
                urls.extend(entry["url"].as_str().map(str::to_owned));
            }
        }
    }
    Ok(urls)
}
