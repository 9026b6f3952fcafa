//! Tells whether a URL that becomes a seed was met before only for another site's sake, as a frame or a
//! redirect's target. Its links were then out of scope, so it must be read again.

use hashbrown::HashSet;
use messor_judge::seen_key;
use messor_model::Key;

use crate::census::SeedFate;
use crate::entry::Entry;
use crate::lane::Lane;
use crate::shelf::{Result, Shelf, part, scan};

/// The lanes that hold URLs from outside the scope.
const LANES: [Lane; 3] = [Lane::Urgent, Lane::Links, Lane::Guesses];

/// Read from a site's streams when first needed, and from then on only their new ends.
#[derive(Debug, Default)]
pub(crate) struct SeedIndex {
    seeds: HashSet<u64>,
    seeds_read: u64,
    outside: HashSet<u64>,
    lanes_read: [u64; LANES.len()],
}

impl SeedIndex {
    pub(crate) fn was_only_met_outside(
        &mut self,
        shelf: &mut impl Shelf,
        site: Key,
        key: u64,
    ) -> Result<bool> {
        self.seeds_read = scan(shelf, (site, part::SEEDS), self.seeds_read, |_, seed: SeedFate| {
            self.seeds.extend(seed.url.parse().ok().map(|url| seen_key(&url)));
        })?;
        if self.seeds.contains(&key) {
            return Ok(false);
        }
        for (lane, read) in LANES.into_iter().zip(&mut self.lanes_read) {
            *read = scan(shelf, (site, lane as u8), *read, |_, entry: Entry| {
                if !entry.is_in_scope() {
                    self.outside.extend(entry.parsed().ok().map(|url| entry.key(&url)));
                }
            })?;
        }
        Ok(self.outside.contains(&key))
    }
}
