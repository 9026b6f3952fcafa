//! What an audit asks for beyond the harvest. It is queued like all else, so courtesy and robots.txt hold.

use messor_judge::{Lineage, seen_key};
use messor_model::{Discovery, Relation, Stage, Want, site_key, site_name};
use url::Url;

use super::Frontier;
use super::follow::{Parent, step};
use crate::entry::Entry;
use crate::shelf::{Result, Shelf};

impl<S: Shelf> Frontier<S> {
    /// Queues a URL as if the fetched `page` had named it. An embed that met a quota gets another turn.
    pub fn add_named(&mut self, page: &Entry, url: Url, relation: Relation) -> Result<()> {
        let mut site = self.take(site_key(site_name(&page.parsed()?)))?;
        let key = seen_key(&url);
        if relation == Relation::Embed && site.seen.get(key).is_some_and(|known| known.stage == Stage::Quota)
        {
            self.outcomes.enqueue(&mut self.shelf, &mut site, &page.child(&url, 'E', Want::Embed), key);
        } else {
            let found = Discovery::new(url, relation);
            let parent = Parent::new(page, Lineage::default(), false);
            self.consider(&mut site, &parent, &found, &step(&parent, &found), |_| {})?;
        }
        self.wake(&mut site);
        self.residents.put(site);
        Ok(())
    }

    /// Queues one request, in or out of scope, fetched before or not. Nothing is stored or followed.
    pub fn add_trial(&mut self, url: &Url, number: u32) -> Result<()> {
        let entry = Entry::default().child(url, 'I', Want::Trial(number));
        self.send(entry, url, seen_key(url) ^ (u64::from(number) << 44))
    }

    /// Sets the quota of each site to so many captures beyond those made so far.
    pub fn allow_captures(&mut self, more: Option<u64>) {
        self.policy.limits.max_per_site = more.map(|more| self.outcomes.totals.captures.saturating_add(more));
    }
}

impl Entry {
    /// Whether it lies in the scope, and is not merely needed by a page that does.
    pub fn is_in_scope(&self) -> bool {
        self.outside == 0
    }
}
