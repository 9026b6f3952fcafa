//! What a replay check found missing, queued among the harvest's own URLs.
//!
//! These URLs come from the web. Each is queued as if its page had named it, so it widens no scope, and
//! courtesy, robots.txt, exclusions, quotas and the address guard all hold.

use std::collections::BTreeMap;

use messor_judge::seen_key;
use messor_model::{Key, Outcome, Stage, Want, site_key, site_name};
use url::Url;

use super::Frontier;
use crate::entry::{Entry, Rank};
use crate::shelf::{Result, Shelf, get_value, part, put_value};
use crate::site::Site;

/// Something that a page lacks in replay.
#[derive(Clone, Debug)]
pub struct Lack {
    pub url: Url,
    pub page: Url,
    /// Whether a reader goes there, so that it must be in scope itself.
    pub is_link: bool,
    /// Whether it has a capture, which is of no use.
    pub is_spoilt: bool,
}

fn by_site(lacks: &[Lack]) -> BTreeMap<Key, Vec<&Lack>> {
    let mut sites = BTreeMap::<_, Vec<_>>::new();
    lacks.iter().for_each(|lack| sites.entry(site_key(site_name(&lack.url))).or_default().push(lack));
    sites
}

fn has_taken(shelf: &mut impl Shelf, site: Key, number: u32) -> Result<bool> {
    Ok(get_value::<u32>(shelf, site, part::LAST_PATCH)?.is_some_and(|last| last >= number))
}

/// Those of patch `number` that the harvest has yet to take up, or still has queued.
pub fn pending_lacks<'a>(shelf: &mut impl Shelf, lacks: &'a [Lack], number: u32) -> Result<Vec<&'a Lack>> {
    let mut pending = Vec::new();
    for (key, lacks) in by_site(lacks) {
        if !has_taken(shelf, key, number)? {
            pending.extend(lacks);
        } else if let Some(site) = Site::load(shelf, key)? {
            let is_queued = |lack: &&Lack| {
                site.seen.get(seen_key(&lack.url)).is_some_and(|known| known.stage == Stage::Queued)
            };
            pending.extend(lacks.into_iter().filter(is_queued));
        }
    }
    Ok(pending)
}

impl<S: Shelf> Frontier<S> {
    /// Queues a patch ahead of its sites' links. All patches are given again in each run; a site takes up only
    /// one whose `number` is above that of its last.
    pub fn patch(&mut self, lacks: &[Lack], number: u32) -> Result<()> {
        for (key, lacks) in by_site(lacks) {
            if !self.policy.territory.has(key) || has_taken(&mut self.shelf, key, number)? {
                continue;
            }
            put_value(&mut self.shelf, key, part::LAST_PATCH, &number);
            for lack in lacks {
                let entry = self.entry_for(lack);
                match self.refusal_of(lack, &entry) {
                    None => self.queue_lack(key, lack, entry)?,
                    Some(outcome) => {
                        self.outcomes.turn_away(&mut self.shelf, entry, seen_key(&lack.url), outcome)
                    }
                }
            }
        }
        Ok(())
    }

    fn entry_for(&self, Lack { url, page, is_link, .. }: &Lack) -> Entry {
        // How far the page is from a seed is not known here, so nothing beyond it may get past a limit on hops.
        let links = self.policy.limits_of(site_name(url)).max_hops.unwrap_or_default();
        let from = Entry { url: page.to_string(), links, ..Entry::default() };
        let (hop, want) = if *is_link { ('L', Want::Link) } else { ('E', Want::Embed) };
        let is_anothers = !is_link && site_name(page) != site_name(url);
        Entry {
            rank: Rank::Urgent,
            how: "check".into(),
            outside: u8::from(!self.scope.contains(url)),
            since_link: u8::from(!is_link),
            payer: if is_anothers { site_name(page).into() } else { String::new() },
            ..from.child(url, hop, want)
        }
    }

    fn refusal_of(&self, lack: &Lack, entry: &Entry) -> Option<Outcome> {
        if let Some(rule) = self.scope.exclusion(&lack.url) {
            Some(Outcome::Excluded { rule: rule.to_owned() })
        } else if !self.scope.contains(&lack.page) || lack.is_link && entry.outside > 0 {
            // Another harvest's page is under that harvest's exclusions, which are not known here.
            Some(Outcome::OutOfScope)
        } else {
            let limit = self.policy.max_embed_hops;
            (entry.outside > limit).then_some(Outcome::EmbedHops(limit))
        }
    }

    fn queue_lack(&mut self, site: Key, lack: &Lack, entry: Entry) -> Result<()> {
        let (mut site, key) = (self.take_named(site, Some(site_name(&lack.url)))?, seen_key(&lack.url));
        while site.inbox_unread {
            self.read_inbox(&mut site)?;
        }
        match site.seen.get(key).map(|known| known.stage) {
            // It has come since the check looked.
            Some(Stage::Archived) if !lack.is_spoilt => {}
            None | Some(Stage::Queued) => drop(self.admit(&mut site, entry, &lack.url, key)),
            Some(_) => self.outcomes.enqueue(&mut self.shelf, &mut site, &entry, key),
        }
        self.wake(&mut site);
        self.residents.put(site);
        Ok(())
    }
}
