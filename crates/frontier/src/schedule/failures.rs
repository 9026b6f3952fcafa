//! Requests that fail: retries, block pages, and whether a folder or the whole site is to blame.

use messor_courtesy::{Prospect, is_refusal};
use messor_judge::{Failure, Sample};
use messor_model::{Cause, Moment, Outcome, Want, origin_name};
use url::Url;

use super::Frontier;
use crate::entry::Entry;
use crate::lane::Lane;
use crate::order::{Answer, Order};
use crate::progress::Incident;
use crate::shelf::{Shelf, append_record, part};
use crate::site::Site;

/// An origin is parked at this many strikes: 25 answers of 429 or 503 in a row, or 50 URLs with no answer.
const STRIKES_OUT: u8 = 100;
const BUSY_STRIKES: u8 = 4;
const SILENT_STRIKES: u8 = 2;
/// After every five silent URLs, the origin is asked for a sign of life.
const STRIKES_TO_DOUBT: u8 = 10;
/// Tries beyond `--retries` for a URL whose origin keeps coming back and going away.
const OUTAGES: u8 = 4;
/// Block pages or 503s in a row after which a page that worked is asked for, to learn whether all of the site fails.
const FAILURES_TO_WITNESS: u8 = 8;
/// The kind of a block that only its status shows.
const REFUSAL: &str = "403 for pages that worked before";

impl<S: Shelf> Frontier<S> {
    pub(super) fn settle_failure(&mut self, site: &mut Site, order: &Order, cause: Cause, ended: Moment) {
        let (name, key) = (origin_name(&order.url), order.ticket().key);
        let entry = Entry { tries: order.entry.tries.saturating_add(1), ..order.entry.clone() };
        let given_up = site.origin(name).prospect() == Some(Prospect::GivenUp);
        if cause.is_unreachable() && !given_up {
            self.fail_origin(site, name, cause.clone());
            if entry.tries <= self.policy.retries.count.saturating_add(OUTAGES).min(u8::MAX - 1) {
                return site.record.lanes.push(&mut self.shelf, site.key, Lane::of(&entry), &entry);
            }
        } else {
            self.note_silence(site, &entry, order, &cause, ended);
        }
        if entry.spellings > 0 {
            self.respell(site, entry, &order.url, key);
        } else if order.last_try {
            let outcome = Outcome::Failed { cause, tries: entry.tries };
            self.outcomes.leave_out(&mut self.shelf, site, entry, key, (outcome, Sample::default()));
        } else {
            self.retry(site, entry, ended);
        }
    }

    fn note_silence(&mut self, site: &mut Site, entry: &Entry, order: &Order, cause: &Cause, ended: Moment) {
        match entry.want {
            Want::Witness => site.record.judge.note_site_is_down(),
            _ if entry.is_probe() => {}
            _ => site.record.judge.note_failure(&order.url, Failure::Refusal),
        }
        if entry.tries == 1 {
            self.strike(site, &order.url, SILENT_STRIKES, Some(entry));
            let origin = site.origin(origin_name(&order.url));
            if origin.trouble.is_none() && origin.strikes.is_multiple_of(STRIKES_TO_DOUBT) {
                origin.doubt(cause.clone(), ended);
            }
        }
    }

    /// `failed` is the entry, if its folder alone may be to blame.
    fn strike(&mut self, site: &mut Site, url: &Url, strikes: u8, failed: Option<&Entry>) {
        let origin = site.origin(origin_name(url));
        origin.strikes += strikes;
        let is_time_to_ask =
            (origin.strikes - strikes..origin.strikes).contains(&(FAILURES_TO_WITNESS * BUSY_STRIKES - 1));
        if origin.strikes >= STRIKES_OUT {
            origin.strikes = 0;
            self.fail_origin(site, origin_name(url), Cause::KeptFailing);
        } else if let Some(failed) = failed.filter(|_| is_time_to_ask) {
            self.ask_witness(site, failed);
        }
    }

    pub(super) fn retry(&mut self, site: &mut Site, mut entry: Entry, ended: Moment) {
        entry.not_before = ended + self.policy.retries.wait_after(entry.tries);
        site.record.lanes.push(&mut self.shelf, site.key, Lane::Retries, &entry);
    }

    fn ask_witness(&mut self, site: &mut Site, cause: &Entry) {
        if let Some(url) = site.record.judge.witness() {
            self.admit(site, cause.child(&url, 'I', Want::Witness), &url, 0);
        }
    }

    /// A paywall's meter or a link that expires refuses such a page too, so the home page has the last word.
    fn note_refused_witness(&mut self, site: &mut Site, entry: &Entry, url: &Url) {
        match url.join("/").ok().filter(|home| home != url && self.scope.contains(home)) {
            Some(home) => {
                site.record.judge.note_answer(&home, true);
                self.ask_witness(site, entry);
            }
            None => self.halt(site, REFUSAL),
        }
    }

    /// Takes in what any answer shows of its folder and its origin.
    pub(super) fn note_health(&mut self, site: &mut Site, entry: &Entry, url: &Url, answer: &Answer) {
        let failure = match answer.status {
            // Each page is asked for until the whole site proves closed, so that the gap says why.
            _ if answer.block == Some(Cause::LOGIN) => None,
            _ if answer.block.is_some() => Some(Failure::Block),
            503 => Some(Failure::Refusal),
            408 | 500.. => Some(Failure::Error),
            _ => None,
        };
        match (failure, answer.block) {
            (_, Some(kind)) if entry.want == Want::Witness => self.halt(site, kind),
            _ if entry.want == Want::Witness && answer.status == 403 => {
                self.note_refused_witness(site, entry, url)
            }
            (Some(_), _) if entry.want == Want::Witness => site.record.judge.note_site_is_down(),
            (Some(failure), _) if !entry.is_probe() => site.record.judge.note_failure(url, failure),
            _ => {}
        }
        if answer.status == 403 && answer.block.is_none() {
            // It needs no words that we know, if a page that worked is refused too.
            site.record.blocks = site.record.blocks.saturating_add(u8::from(entry.want == Want::Link));
            if entry.want == Want::Link && site.record.blocks == FAILURES_TO_WITNESS {
                self.ask_witness(site, entry);
            }
        } else if answer.block.is_none()
            && (!answer.retry && !entry.is_probe() || entry.want == Want::Witness)
        {
            site.record.blocks = 0;
        }
        if is_refusal(answer.status) && answer.block.is_none() {
            // A 429 speaks of the crawler, and not of a folder.
            self.strike(site, url, BUSY_STRIKES, Some(entry).filter(|_| answer.status != 429));
        } else if !answer.truncated {
            site.origin(origin_name(url)).clear_record();
        }
    }

    /// A block page is stored as evidence. Nothing in it is followed, since that could pass the challenge.
    pub(super) fn settle_block(&mut self, site: &mut Site, entry: &Entry, url: &Url, kind: &str) {
        let outcome = Outcome::Failed { cause: Cause::Blocked(kind.to_owned()), tries: 1 };
        self.outcomes.conclude(&mut self.shelf, site, entry, entry.key(url), &outcome, Sample::default());
        if matches!(entry.want, Want::Seed | Want::Link) {
            self.notice_block(site, kind);
        }
        // The redirect that led here was stored before it was known to be a refusal.
        if kind == Cause::LOGIN
            && entry.hop_path().ends_with('R')
            && let Ok(sender) = Url::parse(&entry.via)
            && messor_model::site_name(&sender) == site.record.name
        {
            append_record(&mut self.shelf, site.key, part::FAILURES, &entry.child(&sender, 'L', entry.want));
        }
        site.record.blocks = site.record.blocks.saturating_add(1);
        // A witness that answers starts the count anew. Without one, a few more folders get their turn.
        if site.record.blocks >= 3 * FAILURES_TO_WITNESS {
            self.halt(site, kind);
        } else if site.record.blocks == FAILURES_TO_WITNESS {
            self.ask_witness(site, entry);
        }
    }

    fn halt(&mut self, site: &mut Site, kind: &str) {
        self.notice_block(site, kind);
        site.record.halted = Some(Box::new(Cause::Blocked(kind.to_owned())));
        site.release_stalled();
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
