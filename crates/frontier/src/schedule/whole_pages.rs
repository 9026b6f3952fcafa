//! Keeps a site from spending its quota or its time on new pages, while the browser has yet to say what the
//! last ones need.

use std::time::Duration;

use messor_model::Moment;

use super::Frontier;
use crate::entry::{Entry, Rank};
use crate::lane::Lane;
use crate::policy::Limits;
use crate::shelf::{Result, Shelf};
use crate::site::Site;

/// The requests that are kept free for each page that awaits the browser: as many as any has made, within these
/// bounds, and the most until one is rendered.
const LEAST_NEEDS: u64 = 20;
const MOST_NEEDS: u64 = 100;
/// The bytes and the time that one is taken for.
const BYTES_OF_A_NEED: u64 = 64 << 10;
const LEAST_TIME_OF_A_NEED: Duration = Duration::from_millis(100);
/// With more sites in the browser's line, a wait would cost more pages than it makes whole.
const SHORT_LINE: usize = 32;

/// How soon a site that is held back looks again, unless the browser wakes it. A retry may be what that waits for.
pub(super) fn hold_for(site: &Site) -> Duration {
    Duration::from_secs(if has_retries(site) { 1 } else { 30 })
}

pub(super) fn has_retries(site: &Site) -> bool {
    [Lane::Retries, Lane::Stalled]
        .map(|lane| site.record.lanes.extent(lane))
        .iter()
        .any(|(read, written)| read < written)
}

impl<S: Shelf> Frontier<S> {
    /// Tells it the time in seconds since 1970, and when the harvest must end.
    pub fn set_clock(&mut self, seconds: i64, deadline: Option<Moment>) {
        self.clock_start = seconds - self.outcomes.totals.now.since(Moment::default()).as_secs() as i64;
        self.deadline = deadline;
    }

    pub(super) fn seconds_since_1970(&self) -> i64 {
        self.clock_start + self.outcomes.totals.now.since(Moment::default()).as_secs() as i64
    }

    /// Sites wait only for a browser that runs.
    pub fn set_browser_running(&mut self, is_running: bool) {
        self.renders.is_running = is_running;
    }

    /// Whether no request is under way, and a site waits for the browser.
    pub fn awaits_browser(&self) -> bool {
        self.under_way() == 0 && self.renders.is_awaited()
    }

    pub(super) fn holds_back(&mut self, site: &mut Site, limits: &Limits, entry: &Entry) -> Result<bool> {
        let owed = self.renders.owed(site.key);
        if owed == 0
            || entry.rank == Rank::Urgent
            || entry.is_probe()
            || entry.tries > 0
            || !entry.payer.is_empty()
        {
            return Ok(false);
        }
        let (now, is_line_short) = (self.outcomes.totals.now, self.renders.waiting_sites() <= SHORT_LINE);
        // What lies behind a gate would be fetched as copies of it.
        let mut room = if site.may_have_gate && is_line_short { 0 } else { u64::MAX };
        if let Some(limit) = limits.max_per_site {
            room = room.min(limit.saturating_sub(self.ledger.current(&mut self.shelf, site.key, now)?.count));
        }
        if let Some(limit) = limits.max_bytes_per_domain {
            let spent = self.ledger.current(&mut self.shelf, site.domain, now)?.bytes;
            room = room.min(limit.saturating_sub(spent) / BYTES_OF_A_NEED);
        }
        if let Some(deadline) = self.deadline.filter(|_| is_line_short) {
            let pause = site.pause(&self.policy, limits).max(LEAST_TIME_OF_A_NEED);
            room = room.min(deadline.since(now).div_duration_f64(pause) as u64);
        }
        let needs = site.most_needs.map_or(MOST_NEEDS, |needs| needs.clamp(LEAST_NEEDS, MOST_NEEDS));
        site.awaits_browser = owed * needs >= room;
        if site.awaits_browser {
            self.renders.hurry(site.key);
            // Or else its retries would stand behind this page.
            site.last_failed = false;
        }
        Ok(site.awaits_browser)
    }
}
