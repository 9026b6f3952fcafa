//! Pages that redirect a new visitor to a gate, which may lie on another site.
//!
//! After whatever may have answered a gate, one such page is asked for again. If that comes, so are all that went its way.

use std::collections::HashMap;

use messor_judge::{Lesson, Lineage, carries_way_back, names_a_login, seen_key};
use messor_model::{
    Discovery, Relation, Stage, Want, acts_in, domain_key, may_name_an_act, path_and_query, site_name,
    url_key,
};
use url::{Position, Url};

use super::Frontier;
use super::doors::MOST_ANSWERS;
use crate::entry::{Entry, Manner, Rank};
use crate::gaps::Reason;
use crate::order::Answer;
use crate::shelf::{Result, Shelf, append_record, part, records, scan};
use crate::site::Site;

const TEMPORARY: [u16; 3] = [302, 303, 307];
/// Marks of a page: it was redirected, as under the key 0 any of its site's; and it has come after all, as any behind a gate.
pub(super) const DETOURED: &str = "detoured";
pub(super) const OPENED: &str = "opened";
/// The mark of a gate whose answers are tried.
const TRIED: &str = "tried";
/// The keys under which a site's turns are counted: to ask for one page again, and for all.
const PROBES: u64 = 0;
const REOPENINGS: u64 = 1;
/// Of the places that a site redirects to, so many are told apart.
const MOST_GATES: usize = 1024;

/// A page, with a hash of where it was sent.
type Detour = (u64, Entry);

fn gate_at(url: &Url) -> u64 {
    url_key(&url[..Position::AfterPath])
}

impl Entry {
    /// Whether a page has sent its reader here, to come back later.
    fn is_detour(&self, url: &Url) -> bool {
        // Such a one may keep the way back under a session's id.
        let is_sister = || {
            let names = Url::parse(&self.via).map(|via| [&via, url].map(|url| site_name(url).to_owned()));
            url.query().is_some()
                && names.is_ok_and(|[from, to]| from != to && domain_key(&from) == domain_key(&to))
        };
        !self.redirects.is_empty()
            && matches!(self.want, Want::Seed | Want::Link)
            && (carries_way_back(url, &self.via) || is_sister())
    }

    /// The same, if that is to log in. The first step of that may not ask for a password yet.
    pub(super) fn is_detour_to_login(&self, url: &Url, answer: &Answer) -> bool {
        answer.is_bare && self.is_detour(url) && names_a_login(url)
    }

    /// A list whose buttons all pass the way back on is none, nor is a login.
    fn may_be_gate(&self, url: &Url, answer: &Answer) -> bool {
        let answers = answer.found.iter().filter(|found| found.label != 0 && may_answer(url, found, false));
        self.is_detour(url)
            && answer.is_page
            && !names_a_login(url)
            && answer.door != Some(Reason::Login)
            && !answer.features.as_ref().is_some_and(|page| page.asks_password())
            && answers.count() <= MOST_ANSWERS as usize
    }

    /// For a URL that is stored already: whether what may have answered a gate has led back to it.
    pub(super) fn may_return_from_gate(&self) -> bool {
        self.manner.is_from_bare_page
            && !self.manner.is_apart
            && self.want == Want::Link
            && !(self.redirects.is_empty() && self.how.is_empty())
            // Such a gate is itself reached by a redirect.
            && self.last_hops().trim_end_matches('R').ends_with("RL")
    }
}

/// Whether a link of the gate at `url` may answer it. One in a full template is known by passing the way back on.
pub(super) fn may_answer(url: &Url, found: &Discovery, has_few_links: bool) -> bool {
    found.relation == Relation::Link && (has_few_links || carries_way_back(&found.url, url.as_str()))
}

/// Whether such a link is named as a cart's or a vote's is, and so is only sampled.
pub(super) fn names_other_act(url: &Url, found: &Discovery) -> bool {
    acts_in(path_and_query(&found.url)) > acts_in(path_and_query(url))
}

impl Site {
    pub(super) fn is_tried_gate(&self, entry: &Entry, url: &Url) -> bool {
        !entry.redirects.is_empty() && self.seen.has_mark(entry.key(url), TRIED)
    }
}

impl<S: Shelf> Frontier<S> {
    /// For any page's answer, before its links are followed.
    pub(super) fn note_detours(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        key: u64,
        answer: &Answer,
        lesson: &Lesson,
    ) -> Result<()> {
        if !matches!(entry.want, Want::Seed | Want::Link) {
            return Ok(());
        }
        if TEMPORARY.contains(&answer.status) && entry.outside == 0 {
            let may_act = lesson.is_view() || may_name_an_act(path_and_query(url));
            let target = answer.found.iter().find(|found| found.relation == Relation::Redirect);
            // One that leads back to such a page is an answer.
            if let Some(to) = target.filter(|to| !may_act && !site.seen.has_mark(seen_key(&to.url), DETOURED))
                && site.seen.mark(&mut self.shelf, site.key, key, DETOURED)
            {
                site.seen.mark(&mut self.shelf, site.key, 0, DETOURED);
                append_record(&mut self.shelf, site.key, part::DETOURS, &(gate_at(&to.url), entry));
                // An answer that has lapsed is only given again where each page leads to its own copy of the gate.
                if site.seen.has_mark(gate_at(&to.url), OPENED) && site.seen.get(seen_key(&to.url)).is_some()
                {
                    self.note_wall(site, entry, url, Reason::Gate);
                }
            }
        } else if answer.status == 200 && !lesson.is_soft_404 && site.seen.has_mark(key, DETOURED) {
            let is_first = site.seen.mark(&mut self.shelf, site.key, key, OPENED);
            if is_first && !lesson.is_barren {
                site.record.judge.credit_detoured(url);
            }
            let was_probe = entry.rank == Rank::Urgent && entry.redirects.is_empty();
            if is_first && was_probe && self.take_turn(site, REOPENINGS) {
                self.reopen_detours(site, entry)?;
            }
        } else if answer.status == 200 && entry.may_be_gate(url, answer) {
            // Each page may lead to a copy of it. One that has opened before has expired.
            let gate = gate_at(url);
            if site.seen.has_mark(gate, OPENED) || self.take_turn(site, gate ^ url_key(&entry.payer)) {
                site.seen.mark(&mut self.shelf, site.key, key, TRIED);
            }
        }
        Ok(())
    }

    /// After what may have been the answer to a gate, asks for a page again that went where most have gone.
    pub(super) fn probe_detours(&mut self, site: &mut Site) -> Result<()> {
        if !site.seen.has_mark(0, DETOURED) || !self.take_turn(site, PROBES) {
            return Ok(());
        }
        let mut gates: HashMap<u64, (u32, u64, Entry)> = HashMap::new();
        scan(&mut self.shelf, (site.key, part::DETOURS), 0, |offset, (gate, page): Detour| {
            let is_open = page.parsed().is_ok_and(|url| site.seen.has_mark(page.key(&url), OPENED));
            if !is_open && (gates.len() < MOST_GATES || gates.contains_key(&gate)) {
                gates.entry(gate).or_insert((0, !offset, page)).0 += 1;
            }
        })?;
        let Some((.., page)) = gates.into_values().max_by_key(|(pages, earliness, _)| (*pages, *earliness))
        else {
            return Ok(());
        };
        let key = page.key(&page.parsed()?);
        if site.seen.get(key).is_some_and(|known| known.stage == Stage::Archived) {
            self.forget_capture(site, key);
            self.ask_again(site, Entry { rank: Rank::Urgent, ..page }, key);
        }
        Ok(())
    }

    fn reopen_detours(&mut self, site: &mut Site, opened: &Entry) -> Result<()> {
        let (stream, mut gate) = ((site.key, part::DETOURS), None);
        let length = scan(&mut self.shelf, stream, 0, |_, (to, page): Detour| {
            gate = gate.or((page.url == opened.url).then_some(to));
        })?;
        let (Some(gate), mut read) = (gate, 0) else { return Ok(()) };
        site.seen.mark(&mut self.shelf, site.key, gate, OPENED);
        while read < length {
            for (_, (to, page)) in records::<Detour>(&mut self.shelf, stream, &mut read)? {
                let key = page.key(&page.parsed()?);
                if to == gate && !site.seen.has_mark(key, OPENED) && self.reopen_once(site, key) {
                    self.ask_again(site, Entry { rank: Rank::Sure, ..page }, key);
                }
            }
        }
        Ok(())
    }

    pub(super) fn ask_again(&mut self, site: &mut Site, page: Entry, key: u64) {
        let manner = Manner { is_from_bare_page: false, ..page.manner };
        // Its kind may have been given up for these redirects.
        let page = Entry { lineage: Lineage::listed(), tries: 0, redirects: Vec::new(), manner, ..page };
        self.outcomes.enqueue(&mut self.shelf, site, &page, key);
    }
}
