//! A cookie jar for each domain, kept with the harvest's state; and a second for what lies behind a choice of
//! language or look, so that the choice changes no other page.

use hashbrown::HashMap;
use messor_fetch::CookieJar;
use messor_frontier::Shelf;
use messor_model::Key;
use url::Url;

use crate::error::Result;

const CACHED: usize = 100_000;
const CACHED_BYTES: usize = 16 << 20;

/// Their numbers are slots that the frontier leaves to its caller.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Jar {
    Usual = 31,
    Apart = 32,
}

impl Jar {
    fn of(is_apart: bool) -> Self {
        if is_apart { Self::Apart } else { Self::Usual }
    }
}

/// Most domains set no cookie, and cost no jar.
#[derive(Default)]
pub(crate) struct Jars {
    cached: HashMap<(Key, Jar), Option<Box<CookieJar>>>,
    /// The stored size of the jars that were read or written since the cache was last emptied.
    bytes: usize,
}

impl Jars {
    fn of(&mut self, shelf: &mut impl Shelf, domain: Key, jar: Jar) -> Result<&mut Option<Box<CookieJar>>> {
        if !self.cached.contains_key(&(domain, jar)) {
            if self.cached.len() >= CACHED || self.bytes >= CACHED_BYTES {
                *self = Self::default();
            }
            let bytes = shelf.read(domain, jar as u8, 0, usize::MAX)?;
            self.bytes += bytes.len();
            let cookies = match jar {
                _ if !bytes.is_empty() => Some(CookieJar::from_bytes(&bytes)),
                Jar::Usual => None,
                Jar::Apart => {
                    self.of(shelf, domain, Jar::Usual)?.as_ref().map(|usual| usual.without_sessions())
                }
            };
            self.cached.insert((domain, jar), cookies.map(Box::new));
        }
        Ok(self.cached.entry((domain, jar)).or_default())
    }

    pub(crate) fn header(
        &mut self,
        shelf: &mut impl Shelf,
        (domain, is_apart): (Key, bool),
        url: &Url,
    ) -> Result<Option<Vec<u8>>> {
        Ok(self.of(shelf, domain, Jar::of(is_apart))?.as_ref().and_then(|jar| jar.header(url)))
    }

    pub(crate) fn store(
        &mut self,
        shelf: &mut impl Shelf,
        (domain, is_apart): (Key, bool),
        url: &Url,
        cookies: &[Vec<u8>],
    ) -> Result<()> {
        if cookies.is_empty() {
            return Ok(());
        }
        let jar = self.of(shelf, domain, Jar::of(is_apart))?.get_or_insert_default();
        if jar.store(url, cookies.iter().map(Vec::as_slice)) {
            let bytes = jar.to_bytes();
            shelf.put(domain, Jar::of(is_apart) as u8, &bytes);
            self.bytes += bytes.len();
        }
        Ok(())
    }
}
