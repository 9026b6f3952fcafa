//! The history's files, and the one that says how much of the others counts.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use messor_collection::{Collection, Context};

use crate::error::{Error, Result};

pub(crate) const LOG: &str = "captures";
pub(crate) const FEEDS: &str = "feeds";
/// Stands for the size of a WARC that no longer holds what was taken in of it.
pub(crate) const LOST: u64 = u64::MAX;
pub(crate) const HEAD: &str = "head";
pub(crate) const VERSION: u8 = 1;

#[derive(Debug, Default)]
pub(crate) struct Head {
    pub(crate) log_length: u64,
    pub(crate) feeds_length: u64,
    /// Each run's number and its pairs, oldest first.
    pub(crate) runs: Vec<(u64, u64)>,
    /// How many bytes of each WARC have been taken in, or [`LOST`].
    pub(crate) absorbed: BTreeMap<String, u64>,
}

impl Head {
    pub(crate) fn read(collection: &Collection) -> Result<Option<Self>> {
        let path = collection.history().join(HEAD);
        if !path.exists() {
            return Ok(None);
        }
        let head = match fs::read(&path).cannot("read", &path)?.split_first() {
            Some((&VERSION, rest)) => postcard::from_bytes(rest).ok(),
            _ => None,
        };
        head.map(Some).ok_or_else(|| Error::Unusable { path, problem: "is damaged, or of a newer messor" })
    }
}

pub(crate) fn run_path(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("{number}.run"))
}
