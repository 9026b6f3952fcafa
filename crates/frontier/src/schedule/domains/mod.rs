//! Judges between sites: gathers what each shows of its kind, and takes only a sample of those that prove to be
//! parked, aliases, farms or foreign platforms.
//!
//! Invariants: seeds, and what a stored page needs, are always fetched. A site waits for others' evidence only a
//! few times, and is then fetched as if there were none.

mod copies;
mod farms;
mod guests;

use std::time::Duration;

use messor_judge::domains::Conduct;
use messor_model::{DomainKind, Key, Outcome, Stage, Trap, Want, domain_name};
use url::Url;

use super::Frontier;
use super::choose::Fate;
use crate::entry::Entry;
use crate::order::Answer;
use crate::policy::Limits;
use crate::shelf::{Result, Shelf, get_value, part};
use crate::site::{Alarm, Record, Site};
pub(super) use farms::KnownTies;

/// A site's first wait, in its own pauses. Each further one is twice as long.
const FIRST_WAIT: u32 = 4;
const MOST_WAITS: u8 = 6;
const SHORTEST_PAUSE: Duration = Duration::from_millis(25);

enum Ruling {
    Free,
    /// Other sites are about to show what it is.
    Wait,
    /// It has been given a probe to make first.
    Probe,
    Sampled(DomainKind, String),
}

fn is_subdomain(site: &Site) -> bool {
    domain_name(&site.record.name) != site.record.name
}

impl<S: Shelf> Frontier<S> {
    pub(super) fn judges_kind_of(&self, limits: &Limits) -> bool {
        self.policy.judges_domains && !limits.ignore_traps
    }

    fn tell_domain(&mut self, site: &Site, news: Conduct) -> Result<&Conduct> {
        self.conducts.tell(&mut self.shelf, site.domain, &news, self.outcomes.totals.now)
    }

    /// Reads another site, wherever it is. `None` if it has had no turn.
    fn glance_at<T>(&mut self, site: Key, read: impl FnOnce(&Record) -> T) -> Result<Option<T>> {
        Ok(match self.residents.get(site) {
            Some(site) => Some(read(&site.record)),
            None => get_value(&mut self.shelf, site, part::SITE)?.as_ref().map(read),
        })
    }

    /// What its site's kind means for an entry, if anything.
    pub(super) fn fate_by_kind(
        &mut self,
        site: &mut Site,
        limits: &Limits,
        entry: &Entry,
        url: &Url,
    ) -> Result<Option<Fate>> {
        site.record.portrait.is_seeded |= entry.want == Want::Seed;
        let is_open_to_judgement = self.judges_kind_of(limits)
            && matches!(entry.want, Want::Link | Want::Sitemap | Want::Guess)
            && entry.outside == 0
            && (entry.want != Want::Guess || entry.since_link == 0)
            && !self.is_overruled(site, limits, entry);
        if !is_open_to_judgement {
            return Ok(None);
        }
        let may_wait = site.record.portrait.waits < MOST_WAITS;
        let mut ruling = self.rule_on_farm(site, entry, url, may_wait)?;
        if matches!(ruling, Ruling::Free) {
            ruling = self.rule_on_guest(site, url)?;
        }
        if matches!(ruling, Ruling::Free) && entry.want == Want::Link {
            ruling = self.rule_on_copy(site, limits, entry, url)?;
        }
        Ok(match ruling {
            Ruling::Sampled(kind, evidence) => {
                Some(Fate::LeaveOut(Outcome::Trap(Trap::Domain { kind, evidence })))
            }
            Ruling::Probe => Some(Fate::AwaitProbe),
            Ruling::Wait if may_wait => Some(Fate::Wait(self.next_look(site, limits))),
            _ => None,
        })
    }

    fn next_look(&self, site: &mut Site, limits: &Limits) -> Alarm {
        let now = self.outcomes.totals.now;
        // A link that wakes it early costs it no wait.
        if site.waits_until <= now {
            let wait = site.pause(&self.policy, limits).max(SHORTEST_PAUSE)
                * (FIRST_WAIT << site.record.portrait.waits);
            (site.waits_until, site.record.portrait.waits) = (now + wait, site.record.portrait.waits + 1);
        }
        Alarm { at: site.waits_until, parked: false }
    }

    /// Takes in a capture, before its links are followed.
    pub(super) fn note_kind(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        answer: &Answer,
    ) -> Result<()> {
        if entry.outside > 0 {
            return Ok(());
        }
        let portrait = &mut site.record.portrait;
        let is_page = matches!(entry.want, Want::Seed | Want::Link) && answer.is_page && answer.status == 200;
        portrait.pages = portrait.pages.saturating_add(is_page.into());
        answer.language.filter(|_| is_page).inspect(|code| portrait.note_language(code));
        if !self.judges_kind_of(&self.policy.limits_of(&site.record.name)) {
            return Ok(());
        }
        self.note_for_crowds(site, entry, url, answer)?;
        self.note_for_farms(site, entry, url, answer, is_page)?;
        if is_page && entry.want == Want::Seed {
            self.note_guest(site, entry, url, answer);
        }
        Ok(())
    }

    /// For a site that has no request to make.
    pub(super) fn note_end_of(&mut self, site: &mut Site) -> Result<()> {
        if self.policy.judges_domains && site.record.queued == 0 && !site.is_pinned() {
            self.tell_lookalikes(site, true)?;
            self.tell_of_conduct(site, true)?;
        }
        Ok(())
    }

    /// Has a site that has proved real take up what its kind had left out.
    fn take_back_verdict(site: &mut Site) {
        if site.record.census.count(Stage::Trap) > 0 {
            site.record.reopen_held(true);
        }
    }
}
