//! What each site and domain has used of its quotas.
//!
//! Kept apart from a site's state because embeds on other hosts are charged to sites that are not in memory.
//! In a cluster they may be another worker's: then the charge goes there, and our copy is only an estimate.

use std::time::Duration;

use hashbrown::HashMap;
use messor_model::{Key, Moment};

use crate::shelf::{Result, Shelf, get_value, part, put_value};
use crate::territory::Territory;

const CACHED: usize = 200_000;
const ESTIMATE_LIFE: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    /// A site's captures, or the sites discovered in a domain.
    pub(crate) count: u64,
    pub(crate) bytes: u64,
    /// Whether anything but robots.txt was captured.
    pub(crate) has_page: bool,
    /// The epoch in which the site was last reported as over a quota.
    pub(crate) noticed: Option<u32>,
    pub(crate) under_way: u32,
    pub(crate) good_until: Moment,
}

/// A change to a tally.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Charge {
    pub(crate) count: i64,
    pub(crate) bytes: i64,
    pub(crate) has_page: bool,
}

impl Tally {
    fn add(&mut self, charge: Charge) {
        self.count = self.count.saturating_add_signed(charge.count);
        self.bytes = self.bytes.saturating_add_signed(charge.bytes);
        self.has_page |= charge.has_page;
    }
}

#[derive(Debug)]
pub(crate) struct Ledger {
    tallies: HashMap<Key, Tally>,
    territory: Territory,
    /// What other workers have yet to be told.
    pub(crate) owed: HashMap<Key, Charge>,
}

impl Ledger {
    pub(crate) fn new(territory: Territory) -> Self {
        Self { tallies: HashMap::new(), territory, owed: HashMap::new() }
    }

    /// The tally, for changing `under_way`, or for reading if it is ours.
    pub(crate) fn get(&mut self, shelf: &mut impl Shelf, key: Key) -> Result<&mut Tally> {
        if !self.tallies.contains_key(&key) {
            if self.tallies.len() >= CACHED {
                self.tallies.retain(|_, tally| tally.under_way > 0);
            }
            let stored = if self.territory.has(key) { get_value(shelf, key, part::TALLY)? } else { None };
            self.tallies.insert(key, stored.unwrap_or_default());
        }
        Ok(self.tallies.entry(key).or_default())
    }

    /// The tally, for holding against a quota.
    pub(crate) fn current(&mut self, shelf: &mut impl Shelf, key: Key, now: Moment) -> Result<Tally> {
        let is_ours = self.territory.has(key);
        let tally = self.get(shelf, key)?;
        if !is_ours && tally.good_until <= now {
            let stored: Tally = get_value(shelf, key, part::TALLY)?.unwrap_or_default();
            (tally.count, tally.bytes) = (tally.count.max(stored.count), tally.bytes.max(stored.bytes));
            (tally.has_page, tally.good_until) = (tally.has_page || stored.has_page, now + ESTIMATE_LIFE);
        }
        Ok(*tally)
    }

    pub(crate) fn charge(&mut self, shelf: &mut impl Shelf, key: Key, charge: Charge) -> Result<()> {
        if !self.territory.has(key) {
            let owed = self.owed.entry(key).or_default();
            (owed.count, owed.bytes) = (owed.count + charge.count, owed.bytes + charge.bytes);
            owed.has_page |= charge.has_page;
        }
        self.update(shelf, key, |tally| tally.add(charge))
    }

    pub(crate) fn update(
        &mut self,
        shelf: &mut impl Shelf,
        key: Key,
        change: impl FnOnce(&mut Tally),
    ) -> Result<()> {
        let is_ours = self.territory.has(key);
        let tally = self.get(shelf, key)?;
        change(tally);
        if is_ours {
            put_value(shelf, key, part::TALLY, tally);
        }
        Ok(())
    }
}
