//! Takes in the result of a request: courtesy, quotas, retries and the URL's outcome.

use std::time::Duration;

use messor_courtesy::{Prospect, is_refusal};
use messor_judge::{Features, Lineage};
use messor_model::{Cause, Moment, Outcome, Want, origin_name};
use url::Url;

use super::Frontier;
use crate::census::{Amount, Novelty};
use crate::entry::Entry;
use crate::lane::Lane;
use crate::ledger::Charge;
use crate::order::{Answer, Fault, Order, Remarks, Report, Source};
use crate::progress::Incident;
use crate::shelf::{Result, Shelf};
use crate::site::Site;

/// An origin is parked at this many strikes: 25 answers of 429 or 503 in a row, or 50 URLs with no answer.
const STRIKES_OUT: u8 = 100;
const BUSY_STRIKES: u8 = 4;
const SILENT_STRIKES: u8 = 2;
/// After every five silent URLs, the origin is asked for a sign of life.
const STRIKES_TO_DOUBT: u8 = 10;
/// Tries beyond `--retries` for a URL whose origin keeps coming back and going away.
const OUTAGES: u8 = 4;
/// Block pages in a row after which a site is left alone.
const BLOCKS_TO_HALT: u8 = 8;
/// Features that all active sites together may remember for the trap rules, at about 16 bytes each.
const TRAP_MEMORY: usize = 16 << 20;

impl<S: Shelf> Frontier<S> {
    /// Completes an order.
    pub fn complete(&mut self, order: &Order, report: Report) -> Result<Remarks> {
        self.outcomes.totals.now = self.outcomes.totals.now.max(report.ended);
        let mut site = self.take(order.site)?;
        if let Some(ip) = self.timetable.end_order(&mut site) {
            self.gates.leave(ip);
            self.ledger.get(&mut self.shelf, site.payer(&order.entry).0)?.under_way -= 1;
            self.start_pause(&mut site, &report);
        }
        let result = match report.result {
            Ok(answer) => {
                self.account(&mut site, order, &answer)?;
                Some(Ok(answer))
            }
            Err(Fault::Site(cause)) => Some(Err(cause)),
            Err(Fault::Repeat) => None,
            Err(Fault::Local) => {
                site.record.pace.hold_until(report.ended + Duration::from_secs(1));
                None
            }
        };
        let mut remarks = Remarks::default();
        match (order.source, result) {
            (_, None) => {}
            (Source::RobotsFetch, Some(result)) => self.settle_robots_fetch(&mut site, order, result),
            (Source::Lane { lane, size }, Some(result)) => {
                site.record.lanes.advance(lane, size);
                site.last_failed = result.as_ref().map_or(true, |answer| answer.retry);
                match result {
                    Ok(answer) => remarks = self.settle_answer(&mut site, order, &answer, report.ended)?,
                    Err(cause) => self.settle_failure(&mut site, order, cause, report.ended),
                }
            }
        }
        self.put_after_request(site);
        self.deliver_robots_work()?;
        Ok(remarks)
    }

    fn start_pause(&mut self, site: &mut Site, report: &Report) {
        let rules = site.record.pause_rules(&self.policy, &self.policy.limits_of(&site.record.name));
        site.record.pace.note_exchange(report.ended, report.took, rules);
        if let Ok(answer) = &report.result {
            site.record.pace.note_answer(answer.status, answer.retry_after, self.policy.retries);
        }
    }

    fn account(&mut self, site: &mut Site, order: &Order, answer: &Answer) -> Result<()> {
        if let Some(addresses) = &mut site.origin(origin_name(&order.url)).addresses
            && let Some(at) = addresses.ips.iter().position(|&ip| Some(ip) == answer.ip)
        {
            addresses.ips.swap(0, at);
        }
        if !answer.stored {
            return Ok(());
        }
        let is_page = order.entry.want != Want::Robots;
        let progress = &mut self.outcomes.totals;
        progress.captures += 1;
        progress.bytes += answer.bytes;
        progress.revisits += u64::from(answer.novelty != Novelty::Novel);
        progress.truncated += u64::from(answer.truncated);
        let was_named = matches!(order.entry.want, Want::Seed | Want::Link | Want::Embed);
        progress.error_captures += u64::from(was_named && answer.status >= 400);
        let is_success = was_named && answer.status < 300 && answer.block.is_none() && !answer.unreadable;
        progress.successes += u64::from(is_success);
        let census = &mut site.record.census;
        census.captures[answer.novelty as usize].add(Amount { urls: 1, bytes: answer.bytes });
        if was_named && answer.block.is_none() {
            let leads_nowhere = (300..400).contains(&answer.status) && answer.found.is_empty();
            census.answers.note(answer.status, leads_nowhere || answer.unreadable);
        }
        if is_success && order.entry.outside == 0 {
            census.note_success(&order.url, || self.scope.has_whole_site(&order.url));
        }
        let (payer, domain) = site.payer(&order.entry);
        let bytes = answer.bytes.cast_signed();
        self.ledger.charge(&mut self.shelf, payer, Charge { count: 1, bytes, has_page: is_page })?;
        self.ledger.charge(&mut self.shelf, domain, Charge { bytes, ..Charge::default() })
    }

    fn settle_failure(&mut self, site: &mut Site, order: &Order, cause: Cause, ended: Moment) {
        let (name, key) = (origin_name(&order.url), order.ticket().key);
        let entry = Entry { tries: order.entry.tries.saturating_add(1), ..order.entry.clone() };
        let given_up = site.origin(name).prospect() == Some(Prospect::GivenUp);
        if cause.is_unreachable() && !given_up {
            self.fail_origin(site, name, cause.clone());
            if entry.tries <= self.policy.retries.count.saturating_add(OUTAGES).min(u8::MAX - 1) {
                return site.record.lanes.push(&mut self.shelf, site.key, Lane::of(&entry), &entry);
            }
        } else if entry.tries == 1 {
            self.strike(site, name, SILENT_STRIKES);
            let origin = site.origin(name);
            if origin.trouble.is_none() && origin.strikes.is_multiple_of(STRIKES_TO_DOUBT) {
                origin.doubt(cause.clone(), ended);
            }
        }
        if entry.spellings > 0 {
            self.respell(site, entry, &order.url, key);
        } else if order.last_try {
            if entry.want == Want::Guess {
                site.record.verdicts.guesses.note(entry.provenance(), &order.url, false);
            }
            let tries = entry.tries;
            self.outcomes.leave_out(&mut self.shelf, site, entry, key, Outcome::Failed { cause, tries });
        } else {
            self.retry(site, entry, ended);
        }
    }

    fn strike(&mut self, site: &mut Site, name: &str, strikes: u8) {
        let origin = site.origin(name);
        origin.strikes += strikes;
        if origin.strikes >= STRIKES_OUT {
            origin.strikes = 0;
            self.fail_origin(site, name, Cause::KeptFailing);
        }
    }

    fn retry(&mut self, site: &mut Site, mut entry: Entry, ended: Moment) {
        entry.not_before = ended + self.policy.retries.wait_after(entry.tries);
        site.record.lanes.push(&mut self.shelf, site.key, Lane::Retries, &entry);
    }

    fn settle_answer(
        &mut self,
        site: &mut Site,
        order: &Order,
        answer: &Answer,
        ended: Moment,
    ) -> Result<Remarks> {
        let (entry, url) = (&order.entry, &order.url);
        if is_refusal(answer.status) && answer.block.is_none() {
            self.strike(site, origin_name(url), BUSY_STRIKES);
        } else if !answer.truncated {
            site.origin(origin_name(url)).clear_record();
        }
        if answer.retry {
            let partial = entry.partial || answer.truncated;
            self.retry(site, Entry { tries: entry.tries.saturating_add(1), partial, ..entry.clone() }, ended);
            return Ok(Remarks::default());
        }
        if entry.is_probe() {
            self.settle_probe(site, entry, url, answer)?;
            return Ok(Remarks::default());
        }
        if let Some(kind) = answer.block {
            self.settle_block(site, entry, url, kind);
            return Ok(Remarks::default());
        }
        site.record.blocks = 0;
        let page = answer.features.as_ref().filter(|_| answer.status == 200);
        let likeness = page.map_or(0, |page| site.record.verdicts.likeness_of(entry.provenance(), url, page));
        let soft_404 = site.record.verdicts.is_soft_404(likeness);
        self.outcomes.totals.soft_404s += u64::from(soft_404);
        let outcome = Outcome::Archived { status: answer.status, truncated: answer.truncated, likeness };
        self.outcomes.conclude(&mut self.shelf, site, entry, entry.key(url), &outcome);
        let failed = soft_404 || answer.status >= 400;
        let is_redirect = (300..400).contains(&answer.status);
        if entry.want == Want::Guess && !is_redirect {
            site.record.verdicts.guesses.note(entry.provenance(), url, !failed);
        }
        let mut lineage = Lineage::default();
        if order.weigh && !is_redirect {
            let nothing = Features::none();
            lineage = self.weigh(
                site,
                entry,
                url,
                answer.features.as_ref().filter(|_| !failed).unwrap_or(&nothing),
            );
            lineage.out_of_soft_404 = soft_404;
            if let Some(traps) = site.traps.as_mut().filter(|_| likeness != 0 && !failed) {
                traps.learn_session(url, lineage.barren, &answer.found);
            }
            if likeness != 0 && !soft_404 {
                self.probe_if_alike(site, entry, url, likeness);
            }
        }
        self.follow(site, entry, url, answer, lineage, failed)?;
        if !failed {
            self.note_scripted(site, entry, url, answer);
        }
        Ok(Remarks { soft_404, barren: lineage.barren && !failed })
    }

    pub(super) fn trap_room(&self) -> usize {
        (TRAP_MEMORY / (self.residents.len() + 1)).min(1 << 20)
    }

    fn weigh(&mut self, site: &mut Site, entry: &Entry, url: &Url, features: &Features) -> Lineage {
        let room = self.trap_room();
        let lineage = site.traps.get_or_insert_default().learn(entry.provenance(), url, features, room);
        if !lineage.barren
            && !entry.payer.is_empty()
            && let Some(traps) =
                self.residents.get_mut(site.payer(entry).0).and_then(|payer| payer.traps.as_mut())
        {
            traps.credit(entry.lineage);
        }
        lineage
    }

    fn probe_if_alike(&mut self, site: &mut Site, entry: &Entry, url: &Url, likeness: u32) {
        if entry.outside == 0
            && site.traps.get_or_insert_default().answered_alike(url, likeness)
            && let Some(probe) = site.record.verdicts.probe_beside(url)
        {
            self.admit(site, entry.child(&probe, 'I', Want::MissingPage), &probe, 0);
        }
    }

    fn settle_probe(&mut self, site: &mut Site, entry: &Entry, url: &Url, answer: &Answer) -> Result<()> {
        if let Want::RootOf(target) = entry.want {
            return self.follow_root(site, entry, url, answer, target);
        }
        if let Some(page) =
            answer.features.as_ref().filter(|_| answer.status == 200 && answer.block.is_none())
            && entry.want == Want::MissingPage
        {
            let likeness = site.record.verdicts.likeness_of(entry.provenance(), url, page);
            if site.record.verdicts.note_soft_404(likeness) {
                self.outcomes.notice(
                    &mut self.shelf,
                    &Incident::Soft404 { site: site.record.name.clone(), url: entry.url.clone() },
                );
            }
        }
        Ok(())
    }

    /// A block page is stored as evidence. Nothing in it is followed, since that could pass the challenge.
    fn settle_block(&mut self, site: &mut Site, entry: &Entry, url: &Url, kind: &str) {
        let cause = Cause::Blocked(kind.to_owned());
        self.outcomes.conclude(
            &mut self.shelf,
            site,
            entry,
            entry.key(url),
            &Outcome::Failed { cause: cause.clone(), tries: 1 },
        );
        site.record.blocks = site.record.blocks.saturating_add(1);
        if matches!(entry.want, Want::Seed | Want::Link) || site.record.blocks >= BLOCKS_TO_HALT {
            self.notice_block(site, kind);
        }
        if site.record.blocks >= BLOCKS_TO_HALT {
            site.record.halted = Some(Box::new(cause));
            site.release_stalled();
        }
    }

    pub(super) fn notice_block(&mut self, site: &mut Site, kind: &str) {
        if !std::mem::replace(&mut site.record.block_noticed, true) {
            self.outcomes.notice(
                &mut self.shelf,
                &Incident::Blocked { site: site.record.name.clone(), kind: kind.to_owned() },
            );
        }
    }
}
