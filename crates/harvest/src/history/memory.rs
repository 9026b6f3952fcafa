//! What the history keeps of one capture. The layout is part of the stored format.

use jiff::Timestamp;
use messor_warc::Digest;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Memory {
    pub(crate) url: String,
    pub(crate) milliseconds: i64,
    pub(crate) status: u16,
    /// Only of a whole payload that was a success.
    pub(crate) payload: Option<[u8; 20]>,
    pub(crate) length: u64,
    /// Present if this record holds that payload, and does not merely refer to it.
    pub(crate) original: Option<Original>,
    pub(crate) media_type: String,
    pub(crate) validators: Validators,
    pub(crate) listing: Listing,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Original {
    /// Absent for a capture in another archive.
    pub(crate) id: Option<[u8; 16]>,
    /// The WARC's name and the record's offset, once it is written.
    pub(crate) place: Option<(String, u64)>,
    pub(crate) chunked: bool,
}

/// What lets a server tell whether the payload has changed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Validators {
    pub(crate) etag: Option<String>,
    pub(crate) modified: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Listing {
    #[default]
    No,
    /// A sitemap, or a feed of comments or of older entries.
    Other,
    /// A feed that announces new pages.
    News,
}

impl Listing {
    /// The field of the metadata record.
    pub(crate) const FIELD: &str = "listing";

    pub(crate) fn name(self) -> Option<&'static str> {
        match self {
            Self::No => None,
            Self::Other => Some("other"),
            Self::News => Some("news"),
        }
    }
}

impl Validators {
    pub(crate) fn of<'a>(header: impl Fn(&str) -> Option<&'a [u8]>) -> Self {
        let text = |name| str::from_utf8(header(name)?).ok().filter(|text| (1..500).contains(&text.len()));
        Self {
            etag: text("etag").map(str::to_owned),
            // What changed in the second of its capture may have changed again within that second.
            modified: text("last-modified").filter(|&at| Some(at) != text("date")).map(str::to_owned),
        }
    }

    pub(crate) fn conditions(&self) -> Vec<(&'static str, String)> {
        let both = [("If-None-Match", &self.etag), ("If-Modified-Since", &self.modified)];
        both.into_iter().filter_map(|(name, value)| Some((name, value.clone()?))).collect()
    }
}

impl Memory {
    pub(crate) fn date(&self) -> Timestamp {
        Timestamp::from_millisecond(self.milliseconds).unwrap_or_default()
    }

    /// Whether a response with this status says what a URL is, and not that its server is in trouble.
    pub(crate) fn is_telling(status: u16) -> bool {
        status < 500 && !matches!(status, 304 | 408 | 429)
    }

    /// Whether a whole payload may stand in for others.
    pub(crate) fn is_shareable(status: u16, length: u64) -> bool {
        (200..300).contains(&status) && status != 206 && length > 0
    }

    /// The WARC that holds its payload, if that is this record and it is written.
    pub(crate) fn warc(&self) -> Option<&str> {
        Some(&self.original.as_ref()?.place.as_ref()?.0)
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("plain data packs into memory")
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = u64> + use<> {
        let by_url = self.url.parse().ok().map(|url| messor_judge::seen_key(&url));
        let by_payload = self.payload.filter(|_| self.original.is_some());
        by_url.into_iter().chain(by_payload.map(|digest| payload_key(digest.into())))
    }
}

pub(super) fn payload_key(digest: Digest) -> u64 {
    xxh3_64_with_seed(&digest.as_bytes(), 1)
}

/// Reads a SHA-1 digest in base32 or hexadecimal, with or without `sha1:`.
pub(crate) fn parse_digest(text: &str) -> Option<[u8; 20]> {
    let text = text.to_ascii_uppercase();
    let text = text.strip_prefix("SHA1:").unwrap_or(&text);
    let alphabet = if text.len() == 40 { data_encoding::HEXUPPER } else { data_encoding::BASE32 };
    alphabet.decode(text.as_bytes()).ok()?.try_into().ok()
}
