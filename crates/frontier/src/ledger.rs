//! What each site and domain has used of its quotas.
//!
//! Kept apart from a site's state because embeds on other hosts are charged to sites that are not in memory.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::shelf::{Key, Result, Shelf, get_value, part, put_value};

const CACHED: usize = 200_000;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    /// A site's captures, or the sites discovered in a domain.
    pub(crate) count: u64,
    pub(crate) bytes: u64,
    /// Whether anything but robots.txt was captured.
    pub(crate) has_page: bool,
    /// The epoch in which the site was last reported as over a quota.
    pub(crate) noticed: Option<u32>,
    #[serde(skip)]
    pub(crate) under_way: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Ledger(HashMap<Key, Tally>);

impl Ledger {
    /// The tally, for reading or for changing `under_way`.
    pub(crate) fn get(&mut self, shelf: &mut impl Shelf, key: Key) -> Result<&mut Tally> {
        if !self.0.contains_key(&key) {
            if self.0.len() >= CACHED {
                self.0.retain(|_, tally| tally.under_way > 0);
            }
            self.0.insert(key, get_value(shelf, key, part::TALLY)?.unwrap_or_default());
        }
        Ok(self.0.entry(key).or_default())
    }

    pub(crate) fn update(
        &mut self,
        shelf: &mut impl Shelf,
        key: Key,
        change: impl FnOnce(&mut Tally),
    ) -> Result<()> {
        let tally = self.get(shelf, key)?;
        change(tally);
        put_value(shelf, key, part::TALLY, tally);
        Ok(())
    }
}
