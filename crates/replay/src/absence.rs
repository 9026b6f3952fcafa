//! Why a URL is not in the archive.

use url::Url;

/// Why a harvest does not have a URL.
pub struct Absence {
    /// In words.
    pub reason: String,
    /// The kind of reason, in words that name no URL, pattern or time. It is all that is told under access rules.
    pub gist: String,
    /// The URLs from the seed to the page that named it.
    pub via: Vec<String>,
    /// When that harvest began, in 14 digits.
    pub harvest: String,
}

/// Asks a collection's harvests about a URL.
pub type Explain = Box<dyn Fn(&Url) -> Option<Absence> + Send + Sync>;
