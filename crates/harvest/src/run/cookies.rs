//! A cookie jar for each domain, kept with the harvest's state.

use hashbrown::HashMap;
use messor_fetch::CookieJar;
use messor_frontier::{Order, Shelf};
use messor_model::Key;

use crate::error::Result;

/// A slot that the frontier leaves to its caller.
const SLOT: u8 = 31;
const CACHED: usize = 100_000;
const CACHED_BYTES: usize = 16 << 20;

/// Most domains set no cookie, and cost no jar.
#[derive(Default)]
pub(super) struct Jars {
    cached: HashMap<Key, Option<Box<CookieJar>>>,
    /// The stored size of the jars that were read or written since the cache was last emptied.
    bytes: usize,
}

impl Jars {
    fn of(&mut self, shelf: &mut impl Shelf, domain: Key) -> Result<&mut Option<Box<CookieJar>>> {
        if !self.cached.contains_key(&domain) {
            if self.cached.len() >= CACHED || self.bytes >= CACHED_BYTES {
                *self = Self::default();
            }
            let bytes = shelf.read(domain, SLOT, 0, usize::MAX)?;
            self.bytes += bytes.len();
            self.cached.insert(domain, (!bytes.is_empty()).then(|| Box::new(CookieJar::from_bytes(&bytes))));
        }
        Ok(self.cached.entry(domain).or_default())
    }

    pub(super) fn header(&mut self, shelf: &mut impl Shelf, order: &Order) -> Result<Option<Vec<u8>>> {
        Ok(self.of(shelf, order.jar)?.as_ref().and_then(|jar| jar.header(&order.url)))
    }

    pub(super) fn store(&mut self, shelf: &mut impl Shelf, order: &Order, cookies: &[Vec<u8>]) -> Result<()> {
        if cookies.is_empty() {
            return Ok(());
        }
        let jar = self.of(shelf, order.jar)?.get_or_insert_default();
        if jar.store(&order.url, cookies.iter().map(Vec::as_slice)) {
            let bytes = jar.to_bytes();
            shelf.put(order.jar, SLOT, &bytes);
            self.bytes += bytes.len();
        }
        Ok(())
    }
}
