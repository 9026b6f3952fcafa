//! What the history keeps of one capture.

use jiff::Timestamp;
use messor_judge::without_session_ids;
use messor_model::url_key;
use messor_store::{Remembered, SharedWriter};
use messor_warc::Digest;
use url::{Position, Url};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The metadata field that marks a bot challenge or block page.
pub const BLOCK_FIELD: &str = "blockPage";
pub const NOT_MODIFIED: &str = "http://netpreserve.org/warc/1.1/revisit/server-not-modified";

#[derive(Clone, Debug, Default)]
pub struct PastCapture {
    pub url: String,
    pub milliseconds: i64,
    pub status: u16,
    /// Only of a whole payload that was a success.
    pub payload: Option<[u8; 20]>,
    pub length: u64,
    /// Present if this record holds that payload, and does not merely refer to it.
    pub original: Option<Original>,
    pub media_type: String,
    pub validators: Validators,
    pub listing: Listing,
}

#[derive(Clone, Debug, Default)]
pub struct Original {
    /// Absent for a capture in another archive.
    pub id: Option<[u8; 16]>,
    /// The WARC's name and the record's offset, once it is written.
    pub place: Option<(String, u64)>,
    pub chunked: bool,
}

/// What lets a server tell whether the payload has changed.
#[derive(Clone, Debug, Default)]
pub struct Validators {
    pub etag: Option<String>,
    pub modified: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Listing {
    #[default]
    No,
    /// A sitemap, or a feed of comments or of older entries.
    Other,
    /// A feed that announces new pages.
    News,
}

impl Listing {
    /// The field of the metadata record.
    pub const FIELD: &str = "listing";

    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::No => None,
            Self::Other => Some("other"),
            Self::News => Some("news"),
        }
    }
}

impl Validators {
    pub fn of<'a>(header: impl Fn(&str) -> Option<&'a [u8]>) -> Self {
        let text = |name| str::from_utf8(header(name)?).ok().filter(|text| (1..500).contains(&text.len()));
        Self {
            etag: text("etag").map(str::to_owned),
            // What changed in the second of its capture may have changed again within that second.
            modified: text("last-modified").filter(|&at| Some(at) != text("date")).map(str::to_owned),
        }
    }

    pub fn conditions(&self) -> Vec<(&'static str, String)> {
        let both = [("If-None-Match", &self.etag), ("If-Modified-Since", &self.modified)];
        both.into_iter().filter_map(|(name, value)| Some((name, value.clone()?))).collect()
    }
}

impl PastCapture {
    pub fn date(&self) -> Timestamp {
        Timestamp::from_millisecond(self.milliseconds).unwrap_or_default()
    }

    /// Whether a response with this status says what a URL is, and not that its server is in trouble.
    pub fn is_telling(status: u16) -> bool {
        status < 500 && !matches!(status, 304 | 408 | 429)
    }

    /// Whether a whole payload may stand in for others.
    pub fn is_shareable(status: u16, length: u64) -> bool {
        (200..300).contains(&status) && status != 206 && length > 0
    }

    /// The WARC that holds its payload, if that is this record and it is written.
    pub fn warc(&self) -> Option<&str> {
        Some(&self.original.as_ref()?.place.as_ref()?.0)
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("plain data packs into memory")
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }

    /// Adds it to a cluster's history. `warc` holds it.
    pub fn share(&self, warc: &str, writer: &mut SharedWriter) {
        let mut unplaced = self.clone();
        // The row has that name.
        unplaced.original.iter_mut().flat_map(|held| &mut held.place).for_each(|(name, _)| name.clear());
        let (capture, mut payload) =
            (Remembered { warc: warc.into(), bytes: unplaced.to_bytes() }, self.payload_key());
        self.url_keys().for_each(|key| writer.remember(key, payload.take(), capture.clone()));
    }

    pub(crate) fn from_shared(Remembered { warc, bytes }: Remembered) -> Option<Self> {
        let mut past = Self::from_bytes(&bytes)?;
        if let Some((name, _)) = past.original.as_mut().and_then(|held| held.place.as_mut()) {
            *name = warc;
        }
        Some(past)
    }

    fn url_keys(&self) -> impl Iterator<Item = u64> + use<> {
        self.url.parse().ok().map(|url| url_keys(&url)).into_iter().flatten()
    }

    fn payload_key(&self) -> Option<u64> {
        self.payload.filter(|_| self.original.is_some()).map(|digest| payload_key(digest.into()))
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = u64> + use<> {
        self.url_keys().chain(self.payload_key())
    }
}

/// The key of a URL as it is spelled, which no rule can change; and that of its spelling without session ids.
pub(crate) fn url_keys(url: &Url) -> impl Iterator<Item = u64> + use<> {
    let (exact, shorter) = (url_key(&url[..Position::AfterQuery]), url_key(&without_session_ids(url)));
    [exact].into_iter().chain((shorter != exact).then_some(shorter))
}

pub(crate) fn payload_key(digest: Digest) -> u64 {
    xxh3_64_with_seed(&digest.as_bytes(), 1)
}

/// Reads a SHA-1 digest in base32 or hexadecimal, with or without `sha1:`.
pub fn parse_digest(text: &str) -> Option<[u8; 20]> {
    let text = text.to_ascii_uppercase();
    let text = text.strip_prefix("SHA1:").unwrap_or(&text);
    let alphabet = if text.len() == 40 { data_encoding::HEXUPPER } else { data_encoding::BASE32 };
    alphabet.decode(text.as_bytes()).ok()?.try_into().ok()
}
