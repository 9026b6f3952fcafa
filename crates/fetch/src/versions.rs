//! Which version of HTTP each server gets.

use std::num::NonZeroUsize;

use lru::LruCache;
use parking_lot::Mutex;
use url::{Origin, Url};

const REMEMBERED_SERVERS: NonZeroUsize = NonZeroUsize::new(20_000).unwrap();

/// A version of HTTP.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    /// HTTP/1.1.
    One,
    /// HTTP/2, where a server offers it.
    Two,
}

pub(crate) struct Versions {
    chosen: Option<Version>,
    demanded: Mutex<LruCache<Origin, Version>>,
}

impl Versions {
    pub(crate) fn new(chosen: Option<Version>) -> Self {
        Self { chosen, demanded: Mutex::new(LruCache::sparse(REMEMBERED_SERVERS)) }
    }

    /// What to offer. Without TLS there is no offer, so only a server that has demanded HTTP/2 gets it.
    pub(crate) fn of(&self, url: &Url) -> Version {
        let usual = self.chosen.filter(|_| url.scheme() == "https").unwrap_or(Version::One);
        self.demanded.lock().get(&url.origin()).copied().unwrap_or(usual)
    }

    /// Whether the server gets another version from now on. A demand for HTTP/2 is final, so that asking again ends.
    pub(crate) fn give_in(&self, url: &Url, version: Version) -> bool {
        let is_news = self.chosen != Some(Version::One) && self.of(url) != version;
        let (mut demanded, origin) = (self.demanded.lock(), url.origin());
        let gives_in = is_news && demanded.peek(&origin) != Some(&Version::Two);
        if gives_in {
            demanded.put(origin, version);
        }
        gives_in
    }
}
