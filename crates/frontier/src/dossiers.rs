//! What several sites know together, under the key of a home page or a domain.
//!
//! Only the key's holder stores it. Any other worker sends its news there, and reads a copy that is a moment old.

use std::time::Duration;

use hashbrown::HashMap;
use messor_judge::domains::Evidence;
use messor_model::{Key, Moment};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::shelf::{Result, Shelf, get_value, put_value};
use crate::territory::Territory;

const CACHED: usize = 20_000;
const COPY_LIFE: Duration = Duration::from_millis(250);

#[derive(Debug)]
pub(crate) struct Dossiers<T> {
    slot: u8,
    territory: Territory,
    /// Each with the moment until which it is good.
    cached: HashMap<Key, (T, Moment)>,
    /// What other workers have yet to be told.
    pub(crate) owed: HashMap<Key, T>,
}

impl<T: Evidence + Serialize + DeserializeOwned> Dossiers<T> {
    pub(crate) fn new(slot: u8, territory: Territory) -> Self {
        Self { slot, territory, cached: HashMap::new(), owed: HashMap::new() }
    }

    pub(crate) fn get(&mut self, shelf: &mut impl Shelf, key: Key, now: Moment) -> Result<&mut T> {
        if self.cached.get(&key).is_none_or(|(_, until)| *until <= now) {
            if self.cached.len() >= CACHED {
                self.cached.clear();
            }
            let until = if self.territory.has(key) { Moment::NEVER } else { now + COPY_LIFE };
            self.cached.insert(key, (get_value(shelf, key, self.slot)?.unwrap_or_default(), until));
        }
        Ok(&mut self.cached.entry(key).or_default().0)
    }

    /// Gives all that is known then.
    pub(crate) fn tell(&mut self, shelf: &mut impl Shelf, key: Key, news: &T, now: Moment) -> Result<&T> {
        let (is_ours, slot) = (self.territory.has(key), self.slot);
        if !is_ours {
            self.owed.entry(key).or_default().add(news);
        }
        let all = self.get(shelf, key, now)?;
        all.add(news);
        if is_ours {
            put_value(shelf, key, slot, all);
        }
        Ok(all)
    }
}
