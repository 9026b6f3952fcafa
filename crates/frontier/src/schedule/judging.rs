//! Puts a site's links and answers before its judge.

use messor_judge::{Backing, Hearing, Lesson, Lineage, Response, Sample};
use messor_model::{Discovery, Outcome, Relation, Stage, Trap, Want, site_name};
use url::Url;

use super::Frontier;
use super::choose::Fate;
use super::follow::{Parent, step};
use crate::entry::{Entry, key_of};
use crate::lane::Lane;
use crate::order::{Answer, Source};
use crate::policy::Limits;
use crate::progress::Incident;
use crate::seen::Standing;
use crate::shelf::{Result, Shelf};
use crate::site::Site;

/// Features that all active sites together may remember, at about 16 bytes each.
const TEXT_MEMORY: usize = 16 << 20;

impl<S: Shelf> Frontier<S> {
    pub(super) fn text_room(&self) -> usize {
        (TEXT_MEMORY / (self.residents.len() + 1)).min(1 << 20)
    }

    /// In days since 1970.
    fn today(&self) -> i64 {
        self.seconds_since_1970() / 86_400
    }

    pub(super) fn is_overruled(&self, site: &Site, limits: &Limits, entry: &Entry) -> bool {
        limits.ignore_traps || self.policy.is_no_trap(&site.record.name, &entry.url)
    }

    /// The fate of an entry that the judge has given up, unless it is wanted all the same.
    pub(super) fn verdict(
        &self,
        site: &mut Site,
        limits: &Limits,
        source: Source,
        entry: &Entry,
        url: &Url,
    ) -> Option<Fate> {
        let Source::Aside(draw) = source else { return None };
        let is_final = draw.is_left_out && !site.record.judge.is_early_button(draw, entry.provenance(), url);
        let (outcome, sample) = is_final.then(|| site.record.judge.verdict(draw, entry.provenance(), url))?;
        let is_wanted = matches!(outcome, Outcome::Trap(_)) && self.is_overruled(site, limits, entry)
            || matches!(outcome, Outcome::Trap(Trap::Barren { .. }))
                && site.record.judge.may_lie_beside_real_page(entry.provenance(), url, self.today());
        (!is_wanted).then_some(Fate::GiveUp(outcome, sample))
    }

    /// Leaves an entry out on the judge's word, and samples what may lie far beyond it.
    pub(super) fn give_up_on(
        &mut self,
        site: &mut Site,
        entry: Entry,
        url: &Url,
        verdict: (Outcome, Sample),
    ) -> Result<()> {
        if matches!(verdict.0, Outcome::Trap(Trap::Barren { .. })) {
            let parent = Parent::new(&entry, Lineage::listed(), false);
            for leap in site.record.judge.leaps_beyond(entry.provenance(), url) {
                let found = Discovery::new(leap, Relation::Link);
                self.consider(site, &parent, &found, &step(&parent, &found).into_leap(), |_| {})?;
            }
        }
        let key = entry.key(url);
        self.outcomes.leave_out(&mut self.shelf, site, entry, key, verdict);
        Ok(())
    }

    /// Notes an entry's kind in it, and tells whether it must wait behind the site's other URLs.
    pub(super) fn sets_aside(
        &mut self,
        site: &mut Site,
        limits: &Limits,
        source: Source,
        entry: &mut Entry,
        url: &Url,
    ) -> bool {
        let draw = match source {
            Source::Aside(draw) => Some(draw),
            Source::Lane { lane: Lane::Urgent | Lane::Links | Lane::Guesses, .. } => None,
            Source::Lane { lane: Lane::Retries, .. }
                if site.record.judge.is_refused(url) && !entry.partial =>
            {
                None
            }
            _ => return false,
        };
        if !limits.ignore_traps
            && entry.tries == 0
            && draw.is_none_or(|draw| site.record.judge.is_misfiled(draw, entry.provenance(), url))
        {
            let hearing;
            (entry.lineage, hearing) = site.record.judge.hear(entry.provenance(), url);
            if hearing != Hearing::Fetch && !self.is_overruled(site, limits, entry) {
                if let Hearing::PutBack { family, swelling } = hearing {
                    let (site, url) = (site.record.name.clone(), entry.url.clone());
                    self.outcomes.notice(&mut self.shelf, &Incident::PutBack { site, url, family, swelling });
                }
                self.note_weak_case(site, entry, url);
                return true;
            }
        }
        let deferred = site.record.judge.defer_if_failing(entry.lineage, url, draw);
        deferred.filter(|_| entry.want != Want::Seed).map(|lineage| entry.lineage = lineage).is_some()
    }

    /// Lets another page's link make a better case than that of a page which may have passed for new by its noise.
    fn note_weak_case(&mut self, site: &mut Site, entry: &Entry, url: &Url) {
        let key = entry.key(url);
        if site.record.judge.was_misled(entry.provenance())
            && let Some(standing) = site.seen.get(key).filter(|standing| standing.backing == Backing::Linked)
        {
            site.seen.set(
                &mut self.shelf,
                site.key,
                key,
                Standing { backing: Backing::Doubtful, ..standing },
            );
        }
    }

    /// Queues again what was left out of kinds that have since proved real.
    pub(super) fn revive(&mut self, site: &mut Site) -> Result<()> {
        let Some(revival) = site.record.judge.take_revival() else { return Ok(()) };
        for (entry, key) in site.revived(&mut self.shelf, &revival)? {
            if site.seen.get(key).is_some_and(|standing| standing.stage == Stage::Trap) {
                self.outcomes.enqueue(&mut self.shelf, site, &entry, key);
                let family = site.record.judge.family_left_out(entry.provenance(), &entry.parsed()?);
                let incident = Incident::Revived { site: site.record.name.clone(), family };
                self.outcomes.notice(&mut self.shelf, &incident);
            }
        }
        Ok(())
    }

    pub(super) fn learn(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        answer: &Answer,
    ) -> Result<Lesson> {
        let mut targets = answer.found.iter().filter(|found| found.relation == Relation::Redirect);
        let is_new = |target: &Url| {
            let key = key_of(target, None);
            key == entry.key(url) || entry.redirects.contains(&key) || site.seen.get(key).is_none()
        };
        // Its target will be judged in its place.
        if targets.any(|found| is_new(&found.url)) {
            return Ok(Lesson::default());
        }
        let response = Response {
            status: answer.status,
            features: answer.features.as_ref(),
            found: &answer.found,
            may_record_act: answer.records_act
                || entry.manner.cookie_set
                || answer.keeps_choice && answer.features.is_none(),
            is_listing: answer.listing,
            may_probe: entry.outside == 0 && entry.call.is_none(),
            room: self.text_room(),
            today: self.today(),
        };
        let (record, seen) = (&mut site.record, &site.seen);
        // What the scope turns away is never met, and would be new on each page.
        let is_wanted = |url: &Url| self.scope.contains(url) && self.scope.exclusion(url).is_none();
        let is_unmet = |url: &Url| {
            site_name(url) == record.name && seen.get(key_of(url, None)).is_none() && is_wanted(url)
        };
        let mut lesson =
            record.judge.learn(entry.provenance(), url, response, &mut record.soft_404s, is_unmet);
        for (probe, want) in std::mem::take(&mut lesson.probes) {
            self.admit(site, entry.child(&probe, 'I', want), &probe, 0);
        }
        if lesson.earns_credit
            && let Ok(page) = Url::parse(entry.page())
        {
            if site_name(&page) == site.record.name {
                site.record.judge.credit(entry.lineage);
            } else {
                let credit = Entry { lineage: entry.lineage, ..entry.child(&page, 'I', Want::Credit) };
                self.send(credit, &page, !entry.key(url))?;
            }
        }
        Ok(lesson)
    }

    /// Takes in the answer to a made-up URL, or to one that was asked for again.
    pub(super) fn learn_from_probe(&mut self, site: &mut Site, entry: &Entry, url: &Url, answer: &Answer) {
        let page = answer.features.as_ref().filter(|_| answer.status == 200 && answer.block.is_none());
        let record = &mut site.record;
        match (entry.want, page) {
            (Want::SecondLook, _) => record.judge.learn_noise(url, page, &mut record.soft_404s),
            (Want::MissingPage, Some(page)) => {
                let (is_new, again) = record.judge.learn_missing(url, page, &mut record.soft_404s);
                if is_new {
                    let incident = Incident::Soft404 { site: record.name.clone(), url: entry.url.clone() };
                    self.outcomes.notice(&mut self.shelf, &incident);
                }
                if let Some(url) = again {
                    self.admit(site, entry.child(&url, 'I', Want::SecondLook), &url, 0);
                }
            }
            _ => {}
        }
    }
}
