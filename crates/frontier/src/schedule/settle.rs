//! Takes in the result of a request: courtesy, quotas, retries and the URL's outcome.

use std::time::Duration;

use messor_judge::{Lesson, Sample};
use messor_model::{Moment, Outcome, Stage, Want, origin_name};

use super::Frontier;
use crate::census::{Amount, Novelty};
use crate::entry::{Entry, Manner};
use crate::ledger::Charge;
use crate::order::{Answer, Fault, Order, Remarks, Report, Source};
use crate::shelf::{Result, Shelf};
use crate::site::Site;

const LARGEST_WITNESS: u64 = 2 << 20;

impl<S: Shelf> Frontier<S> {
    /// Completes an order.
    pub fn complete(&mut self, order: &Order, report: Report) -> Result<Remarks> {
        self.outcomes.totals.now = self.outcomes.totals.now.max(report.ended);
        let mut site = self.take(order.site)?;
        if let Some(ip) = self.timetable.end_order(&mut site) {
            self.gates.leave(ip);
            self.ledger.get(&mut self.shelf, site.payer(&order.entry).0)?.under_way -= 1;
            self.start_pause(&mut site, &report);
            let rest = site.record.pace.not_before().since(report.ended);
            self.neighbours
                .iter_mut()
                .try_for_each(|others| others.end(site.key, rest))
                .map_err(super::turns_are_lost)?;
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
            (source, Some(result)) => {
                source.pass(&mut site);
                site.aside.may_interrupt = true;
                site.last_failed = result.as_ref().map_or(true, |answer| answer.retry);
                match result {
                    Ok(answer) => remarks = self.settle_answer(&mut site, order, &answer, report.ended)?,
                    Err(_) if order.entry.want == Want::MadeUp => {
                        self.learn_from_made_up(&mut site, &order.entry, &order.url, None)?
                    }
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

    fn settle_answer(
        &mut self,
        site: &mut Site,
        order: &Order,
        answer: &Answer,
        ended: Moment,
    ) -> Result<Remarks> {
        let (entry, url) = (&order.entry, &order.url);
        self.note_health(site, entry, url, answer);
        if answer.retry {
            let partial = entry.partial || answer.truncated;
            self.retry(site, Entry { tries: entry.tries.saturating_add(1), partial, ..entry.clone() }, ended);
            return Ok(Remarks::default());
        }
        match (entry.want, answer.block) {
            (Want::RootOf(target), _) => self.follow_root(site, entry, url, answer, target)?,
            (Want::MadeUp, _) => self.learn_from_made_up(site, entry, url, Some(answer))?,
            (Want::Look, _) => self.learn_from_look(site, entry, url, answer),
            _ if entry.is_probe() => self.learn_from_probe(site, entry, url, answer),
            (_, Some(kind)) => self.settle_block(site, entry, url, kind),
            (_, None) => return self.settle_capture(site, order, answer),
        }
        Ok(Remarks::default())
    }

    fn settle_capture(&mut self, site: &mut Site, order: &Order, answer: &Answer) -> Result<Remarks> {
        let (entry, url) = (&order.entry, &order.url);
        let lesson = if order.weigh { self.learn(site, entry, url, answer)? } else { Lesson::default() };
        let Lesson { likeness, is_soft_404: soft_404, is_barren: barren, .. } = lesson;
        self.outcomes.totals.soft_404s += u64::from(soft_404);
        let outcome = Outcome::Archived { status: answer.status, truncated: answer.truncated, likeness };
        let key = entry.key(url);
        self.outcomes.conclude(&mut self.shelf, site, entry, key, &outcome, Sample::default());
        self.note_manner(site, entry, url, key, answer);
        let failed = soft_404 || answer.status >= 400;
        if !outcome.is_worth_retrying() {
            // One that acts on the site, or is large, must not be asked for again.
            let is_witness = answer.status == 200
                && matches!(entry.want, Want::Seed | Want::Link)
                && !lesson.is_view()
                && answer.bytes < LARGEST_WITNESS;
            site.record.judge.note_answer(url, is_witness);
        }
        let apart = answer
            .keeps_choice
            .then(|| Entry { manner: Manner { is_apart: true, ..entry.manner }, ..entry.clone() });
        let entry = apart.as_ref().unwrap_or(entry);
        self.note_kind(site, entry, url, answer)?;
        self.note_detours(site, entry, url, key, answer, &lesson)?;
        let queued = self.outcomes.totals.count(Stage::Queued);
        self.follow(site, entry, url, answer, &lesson, failed)?;
        if answer.status < 400 {
            self.note_door(site, entry, url, answer, &lesson);
        }
        if answer.is_page && !failed && !entry.manner.is_apart {
            let has_paid = !barren || self.outcomes.totals.count(Stage::Queued) > queued;
            self.note_past_gate(site, url, key, answer, has_paid)?;
        }
        if let Some(post) = answer.unsent_post.filter(|_| !failed && entry.outside == 0) {
            self.note_unsent_post(site, url, post);
        }
        if !failed || answer.status == 404 {
            self.note_for_browser(site, entry, url, answer, lesson.is_view() && !failed)?;
        }
        Ok(Remarks { soft_404, barren })
    }
}
