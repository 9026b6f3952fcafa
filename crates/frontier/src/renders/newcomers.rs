//! The first pages of templates, which go ahead of their sites' streams while time is limited. They stay in those too,
//! so a restart costs no more than a second render.

use std::collections::VecDeque;

use hashbrown::{HashMap, HashSet};
use messor_model::{Key, url_key};

use super::Candidate;

/// For one site. Any more wait their turn.
const MOST_WAITING: usize = 32;

#[derive(Debug, Default)]
pub(crate) struct Newcomers {
    waiting: HashMap<Key, VecDeque<Candidate>>,
    /// The URLs that have had their turn, until their streams come to them.
    gone_ahead: HashSet<u64>,
}

impl Newcomers {
    pub(crate) fn add(&mut self, site: Key, page: Candidate) {
        let pages = self.waiting.entry(site).or_default();
        pages.extend((pages.len() < MOST_WAITING).then_some(page));
    }

    pub(crate) fn count(&self, site: Key) -> u64 {
        self.waiting.get(&site).map_or(0, |pages| pages.len() as u64)
    }

    /// Gives the first that is wanted, and leaves those before it to the stream.
    pub(super) fn take(&mut self, site: Key, is_wanted: impl FnMut(&Candidate) -> bool) -> Option<Candidate> {
        let pages = self.waiting.get_mut(&site)?;
        let Some(page) = std::iter::from_fn(|| pages.pop_front()).find(is_wanted) else {
            self.waiting.remove(&site);
            return None;
        };
        self.gone_ahead.insert(url_key(&page.entry.url));
        Some(page)
    }

    /// For a page that its stream has come to.
    pub(super) fn has_gone_ahead(&mut self, page: &Candidate) -> bool {
        !self.gone_ahead.is_empty() && self.gone_ahead.remove(&url_key(&page.entry.url))
    }
}
