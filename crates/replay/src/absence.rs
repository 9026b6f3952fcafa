//! Why a URL is not in the archive.

use messor_collection::Stamp;
use url::Url;

/// Why a harvest does not have a URL.
pub struct Absence {
    /// In the operator's words.
    pub reason: String,
    /// The word for its kind in `why --json`, by which a reader's page finds its message.
    pub outcome: &'static str,
    /// The URLs from the seed to the page that named it.
    pub via: Vec<String>,
    /// When that harvest began, in 14 digits.
    pub harvest: String,
}

/// Asks a collection's harvests about a URL.
pub type Explain = Box<dyn Fn(&Url) -> Option<Absence> + Send + Sync>;

/// Gives a URL's place on the site that its own was an alias of, at about this time.
pub type MainUrl = Box<dyn Fn(&Url, Stamp) -> Option<Url> + Send + Sync>;
