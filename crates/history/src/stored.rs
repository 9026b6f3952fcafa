//! The layouts of the values that this crate stores. See [`stored_as`].

use std::collections::BTreeMap;

use messor_model::stored_as;
use serde::{Deserialize, Serialize};

use crate::capture::{Listing, Original, PastCapture, Validators};
use crate::head::Head;

stored_as!(
    PastCapture => PastCaptureV1,
    Original => OriginalV1,
    Validators => ValidatorsV1,
    Listing => ListingV1,
    Head => HeadV1,
);

#[derive(Serialize, Deserialize)]
#[serde(remote = "PastCapture")]
struct PastCaptureV1 {
    url: String,
    milliseconds: i64,
    status: u16,
    payload: Option<[u8; 20]>,
    length: u64,
    original: Option<Original>,
    media_type: String,
    validators: Validators,
    listing: Listing,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Original")]
struct OriginalV1 {
    id: Option<[u8; 16]>,
    place: Option<(String, u64)>,
    chunked: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Validators")]
struct ValidatorsV1 {
    etag: Option<String>,
    modified: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Listing")]
enum ListingV1 {
    No,
    Other,
    News,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Head")]
struct HeadV1 {
    log_length: u64,
    feeds_length: u64,
    runs: Vec<(u64, u64)>,
    absorbed: BTreeMap<String, u64>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layouts_are_those_of_the_golden_file() {
        messor_testweb::assert_layouts!("stored-layouts.txt": Listing, PastCapture, Head);
    }
}
