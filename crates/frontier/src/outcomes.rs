//! Records what becomes of each URL.
//!
//! Invariant: a URL changes its stage only here, so that its site's seen set, that site's counts, the harvest's
//! totals and the stored outcomes always agree.

use messor_judge::Sample;
use messor_model::{Cause, Key, Outcome, Stage, Trap, Want};

use crate::census::SeedFate;
use crate::entry::{Entry, Rank};
use crate::lane::Lane;
use crate::progress::{Incident, Progress};
use crate::seen::Standing;
use crate::shelf::{Shelf, append_record, part};
use crate::site::Site;

/// A URL that no site was made for.
#[derive(Debug)]
pub(crate) struct TurnedAway {
    pub(crate) key: [u8; 8],
    pub(crate) outcome: Outcome,
    pub(crate) entry: Entry,
}

#[derive(Debug)]
pub(crate) struct Outcomes {
    pub(crate) totals: Progress,
    /// The URLs that have ended without a capture, until the caller takes them for its log.
    left_out: Vec<(Entry, Outcome)>,
}

impl Outcomes {
    pub(crate) fn new(totals: Progress) -> Self {
        Self { totals, left_out: Vec::new() }
    }

    pub(crate) fn take_left_out(&mut self) -> Vec<(Entry, Outcome)> {
        std::mem::take(&mut self.left_out)
    }

    pub(crate) fn enqueue(&mut self, shelf: &mut impl Shelf, site: &mut Site, entry: &Entry, key: u64) {
        let mut standing = Standing::queued(entry);
        if let Some(old) = site.seen.get(key) {
            standing.backing = standing.backing.max(old.backing);
            // Of those that are excluded, only a form's are a gap.
            if old.stage != Stage::Archived && (old.stage != Stage::Excluded || old.rank == Rank::Guessed) {
                site.record.gaps.take_back(&entry.url, old.stage);
            }
        }
        self.stand(shelf, site, key, standing);
        site.record.lanes.push(shelf, site.key, Lane::of(entry), entry);
    }

    /// For a URL that is to be queued as if it were new.
    pub(crate) fn reopen(&mut self, shelf: &mut impl Shelf, site: &mut Site, key: u64) {
        if let Some(standing) = site.seen.get(key) {
            self.stand(shelf, site, key, Standing { stage: Stage::Unknown, ..standing });
        }
    }

    fn stand(&mut self, shelf: &mut impl Shelf, site: &mut Site, key: u64, standing: Standing) {
        let before = site.seen.set(shelf, site.key, key, standing);
        self.totals.shift(before, standing.stage);
        site.record.census.shift(before, standing.stage);
        site.record.queued += u64::from(standing.stage == Stage::Queued);
        site.record.queued -= u64::from(before == Some(Stage::Queued));
    }

    /// Records a URL's outcome.
    pub(crate) fn conclude(
        &mut self,
        shelf: &mut impl Shelf,
        site: &mut Site,
        entry: &Entry,
        key: u64,
        outcome: &Outcome,
        sample: Sample,
    ) {
        let is_mere_try = (matches!(entry.want, Want::Robots | Want::Guess | Want::Sitemap)
            || entry.is_leap())
            && outcome.was_requested();
        let is_declared = || {
            entry.url.splitn(4, '/').nth(3) != Some("sitemap.xml")
                || site.record.origins.iter().any(|origin| origin.robots.sitemaps.contains(&entry.url))
        };
        if !is_mere_try || entry.want == Want::Sitemap && outcome.is_worth_retrying() && is_declared() {
            site.record.gaps.add(&entry.url, outcome, sample);
        }
        // A spelling that gave way is no failure, and may be wanted again.
        let stage = if matches!(outcome, Outcome::Respelled(_)) { Stage::Unknown } else { outcome.stage() };
        let standing = site.seen.get(key).unwrap_or(Standing::queued(entry));
        self.stand(shelf, site, key, Standing { stage, ..standing });
        append_record(shelf, site.key, part::OUTCOMES, &(key.to_le_bytes(), outcome));
        self.notice_failed_seed(shelf, entry, outcome);
        if entry.want == Want::Seed {
            self.note_seed(shelf, site, &SeedFate::of(entry, outcome.clone()));
        }
        let is_refused =
            matches!(outcome, Outcome::Archived { status: 403, .. }) && entry.want != Want::Sitemap;
        if (outcome.is_worth_retrying() || is_refused)
            && entry.want != Want::Robots
            && entry.want != Want::Guess
        {
            append_record(shelf, site.key, part::FAILURES, entry);
        }
        if let Outcome::Quota(quota) = outcome {
            site.record.census.quota = Some(*quota);
        }
    }

    pub(crate) fn note_seed(&mut self, shelf: &mut impl Shelf, site: &Site, fate: &SeedFate) {
        append_record(shelf, site.key, part::SEEDS, fate);
    }

    /// Ends a URL without a capture.
    pub(crate) fn leave_out(
        &mut self,
        shelf: &mut impl Shelf,
        site: &mut Site,
        entry: Entry,
        key: u64,
        (outcome, sample): (Outcome, Sample),
    ) {
        if entry.is_probe() {
            self.left_out.extend(matches!(entry.want, Want::Trial(_)).then_some((entry, outcome)));
            return;
        }
        self.conclude(shelf, site, &entry, key, &outcome, sample);
        // A country has millions of those, and `domains.csv` has them.
        if let Outcome::Trap(trap) = &outcome
            && !matches!(trap, Trap::Domain { .. })
        {
            let site = site.record.name.clone();
            self.notice(shelf, &Incident::Dropped { site, url: entry.url.clone(), trap: trap.clone() });
        }
        if !outcome.was_requested() {
            site.record.lanes.push(shelf, site.key, Lane::Held, &entry);
        }
        // Like all that is excluded from the start, a form's URLs get no line in the log.
        self.left_out.extend((outcome != Outcome::Form).then_some((entry, outcome)));
    }

    pub(crate) fn turn_away(&mut self, shelf: &mut impl Shelf, entry: Entry, key: u64, outcome: Outcome) {
        self.totals.shift(None, outcome.stage());
        self.notice_failed_seed(shelf, &entry, &outcome);
        if matches!(outcome, Outcome::Failed { cause: Cause::RedirectChain, .. } | Outcome::NotSent(_)) {
            self.left_out.push((entry.clone(), outcome.clone()));
        }
        let record = TurnedAway { key: key.to_le_bytes(), outcome, entry };
        append_record(shelf, Key::of_partition(key), part::TURNED_AWAY, &record);
    }

    pub(crate) fn notice(&mut self, shelf: &mut impl Shelf, incident: &Incident) {
        append_record(shelf, Key::HARVEST, part::INCIDENTS, incident);
    }

    pub(crate) fn notice_failed_seed(&mut self, shelf: &mut impl Shelf, entry: &Entry, outcome: &Outcome) {
        let fine = matches!(outcome, Outcome::Archived { status: ..400, .. } | Outcome::Respelled(_));
        if entry.want == Want::Seed && !fine {
            self.notice(shelf, &Incident::SeedFailed { url: entry.url.clone(), outcome: outcome.clone() });
        }
    }
}
