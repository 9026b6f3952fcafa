//! How much one document may make the extractors build.
//!
//! A short reference can resolve to a long URL, a template can stand for thousands, and compression
//! multiplies both. So each allowance grows with the document's size, as sent and as unpacked, from a
//! floor that no ordinary small document reaches.

/// The most bytes of a body that are read or decoded. A sitemap may be 50 MiB.
pub const MAX_BODY: usize = 64 << 20;

/// A manifest of a few lines may list the 100,000 segments of a long stream.
const LEAST_URL_BYTES: usize = 16 << 20;
const MOST_URL_BYTES: usize = 256 << 20;
/// The longest URL that a sitemap may list, and that all servers take.
const ORDINARY_URL: usize = 2 << 10;
const LEAST_SCRIPT: usize = 2 << 20;
/// A syntax tree can take 40 times the size of its source.
pub(crate) const MOST_SCRIPT: usize = 16 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Allowance {
    /// The bytes of all URLs together.
    pub(crate) url_bytes: usize,
    /// The length of a script that is parsed.
    pub(crate) script: usize,
}

impl Allowance {
    pub(crate) fn of(sent: usize, unpacked: usize) -> Self {
        // A folder's listing has ten times its size in URLs, and a sitemap packs up to a hundredfold.
        let earned = unpacked.saturating_mul(16).min(sent.saturating_mul(256));
        Self {
            url_bytes: earned.saturating_add(LEAST_URL_BYTES).min(MOST_URL_BYTES),
            // Code packs fivefold, and tables of data some twentyfold.
            script: sent.saturating_mul(32).saturating_add(LEAST_SCRIPT).min(MOST_SCRIPT),
        }
    }
}

impl Default for Allowance {
    fn default() -> Self {
        Self::of(0, 0)
    }
}

/// What a URL takes of the allowance. A harvest keeps it with the URL of its document, many times over,
/// so what the two have beyond an ordinary length counts twice more.
pub(crate) fn cost(url_length: usize, document_url_length: usize) -> usize {
    url_length + 2 * (url_length + document_url_length).saturating_sub(ORDINARY_URL)
}

/// How many bytes of URLs a document of this size may give, for a caller that resolves its own.
pub fn url_allowance(size: usize) -> usize {
    Allowance::of(size, size).url_bytes
}
