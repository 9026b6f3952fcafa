//! URLs that are asked for once more, since the first request was not the one that a reader's browser makes.

use std::sync::LazyLock;
use std::time::Duration;

use messor_model::{
    Call, Discovery, Outcome, REFUSALS, ReferrerPolicy, Relation, Role, Stage, Want, url_key,
};
use url::Url;

use super::Frontier;
use crate::entry::{Entry, Rank, key_of};
use crate::gaps::Reason;
use crate::order::Answer;
use crate::renders::Ticket;
use crate::seen::Standing;
use crate::shelf::Shelf;
use crate::site::Site;

/// Marks of a URL: it was refused ahead of the browser; it gave a script something else than a page, by its `Accept`; it
/// has had its second request.
static REFUSED: LazyLock<[String; REFUSALS.len()]> =
    LazyLock::new(|| REFUSALS.map(|status| format!("refused {status}")));
const DATA: &str = "data";
const REPEATED: &str = "repeated";
/// That of a page whose links were not followed.
pub(super) const UNREAD: &str = "unread";
/// That of one whose refusal no longer counts.
const MADE_GOOD: &str = "made good";
/// The mark of a page that depends on `Accept`, and under the key 0 that of its site.
const NEGOTIATES: &str = "negotiates";
/// The mark of a site that does so and does not say so, and that of a top folder in which this has been tried.
const SILENT: &str = "silent";
const COMPARED: &str = "compared";

fn may_be_page(url: &Url) -> bool {
    !url.path().contains('.')
}

fn referred(policy: ReferrerPolicy) -> String {
    format!("referred {}", policy as u8)
}

impl Site {
    /// The status of a URL that was refused ahead of the browser.
    fn early_refusal(&self, key: u64) -> Option<u16> {
        REFUSED.iter().position(|mark| self.seen.has_mark(key, mark)).map(|at| REFUSALS[at])
    }

    /// Whether a link leads to a URL of which only a script's answer is stored, or whose own links are still unknown.
    pub(super) fn lacks_page(&self, key: u64, known: Standing, found: &Discovery) -> bool {
        known.rank != Rank::Sure
            && found.relation == Relation::Link
            && [DATA, UNREAD].iter().any(|mark| self.seen.has_mark(key, mark))
    }
}

impl<S: Shelf> Frontier<S> {
    /// A script's answer must not take the place of a page that a link leads to. So the URL is asked for as a page,
    /// or by a call of the script's own if the site may answer each in its own way.
    pub(super) fn fit_to_link(&mut self, site: &mut Site, key: u64, found: &mut Discovery) -> Option<Call> {
        let known =
            site.seen.get(key).filter(|known| found.role == Role::Data && known.rank == Rank::Sure)?;
        let negotiates = site.seen.has_mark(key, NEGOTIATES)
            || may_be_page(&found.url)
                && (site.seen.has_mark(0, SILENT)
                    || known.stage == Stage::Queued && site.seen.has_mark(0, NEGOTIATES)
                    || self.compares_answers(site, key, &found.url));
        found.role = if negotiates { Role::Data } else { Role::Any };
        negotiates.then(Call::of_any_type)
    }

    /// Many sites send no `Vary`, so the first such URL of each of a few folders is asked for both ways.
    fn compares_answers(&mut self, site: &mut Site, key: u64, url: &Url) -> bool {
        let folder = url_key(url.path().split('/').nth(1).unwrap_or_default());
        site.seen.mark(&mut self.shelf, site.key, folder, COMPARED)
            && self.take_turn(site, url_key(COMPARED))
            && site.seen.mark(&mut self.shelf, site.key, key, NEGOTIATES)
    }

    /// Notes what may have made an answer another than a reader gets.
    pub(super) fn note_manner(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        key: u64,
        answer: &Answer,
    ) {
        if entry.call.is_some() && answer.status < 400 {
            self.take_back_refusal(site, url, key_of(url, None));
        }
        let gave_data = answer.is_page && site.seen.has_mark(key, DATA);
        let mut mark = |key, what: &str| site.seen.mark(&mut self.shelf, site.key, key, what);
        let is_ahead_of_browser = matches!(entry.want, Want::Embed | Want::Guess) && entry.how.is_empty();
        if is_ahead_of_browser && let Some(at) = REFUSALS.iter().position(|status| *status == answer.status) {
            mark(key, &REFUSED[at]);
            mark(key, &referred(entry.manner.referrer));
        }
        let is_unannounced = answer.status == 200 && !answer.varies_by_accept && may_be_page(url);
        if answer.is_page {
            if answer.varies_by_accept || gave_data {
                mark(0, NEGOTIATES);
                mark(key, NEGOTIATES);
            }
        } else if entry.role == Role::Data {
            if entry.call.is_none() && (answer.varies_by_accept || is_unannounced) {
                mark(key, DATA);
            } else if is_unannounced && entry.call.as_deref().is_some_and(|call| *call == Call::of_any_type())
            {
                mark(0, SILENT);
            }
        }
    }

    /// For what a browser asks for with another referer, or with a script's cookie, than were refused.
    pub(super) fn reopen_if_refused(
        &mut self,
        site: &mut Site,
        key: u64,
        found: &Discovery,
        has_cookie: bool,
    ) -> bool {
        let differs = has_cookie || !site.seen.has_mark(key, &referred(found.referrer));
        let is_open = site.early_refusal(key).is_some() && differs && self.reopen_once(site, key);
        if is_open {
            self.take_back_refusal(site, &found.url, key);
        }
        is_open
    }

    /// What was refused ahead of the browser is then no gap. A guess never was.
    fn take_back_refusal(&mut self, site: &mut Site, url: &Url, key: u64) {
        let was_guess = site.seen.get(key).is_some_and(|known| known.rank == Rank::Guessed);
        if let Some(status) = site.early_refusal(key).filter(|_| !was_guess)
            && site.seen.mark(&mut self.shelf, site.key, key, MADE_GOOD)
        {
            let reason = Reason::of(&Outcome::Archived { status, truncated: false, likeness: 0 });
            site.record.gaps.take_back_from(url.as_str(), reason.as_slice());
            site.record.census.answers.take_back_error();
        }
    }

    /// Lets the next entry for a stored URL into the queue, and tells whether it did.
    pub(super) fn reopen_once(&mut self, site: &mut Site, key: u64) -> bool {
        let is_due = site.seen.get(key).is_some_and(|known| known.stage == Stage::Archived)
            && site.seen.mark(&mut self.shelf, site.key, key, REPEATED);
        if is_due {
            self.forget_capture(site, key);
            self.outcomes.reopen(&mut self.shelf, site, key);
        }
        is_due
    }

    pub(super) fn forget_capture(&mut self, site: &mut Site, key: u64) {
        Ticket { site: site.key, key }.forget_place(&mut self.shelf);
        // Replay tells captures apart by the second.
        site.record.pace.hold_until(self.outcomes.totals.now + Duration::from_secs(1));
    }
}
