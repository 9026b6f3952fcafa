//! Keeps a site from spending its quota or its time on new pages, while the browser has yet to say what the
//! last ones need, or other sites have yet to give it.

use std::time::Duration;

use messor_model::Moment;

use super::Frontier;
use super::visits::Supply;
use crate::entry::{Entry, Rank};
use crate::lane::Lane;
use crate::policy::Limits;
use crate::renders::needs::{LEAST_NEEDS, MOST_NEEDS};
use crate::renders::{Candidate, Ticket};
use crate::shelf::{Result, Shelf};
use crate::site::Site;

/// The bytes and the time that a request of the browser is taken for.
const BYTES_OF_A_NEED: u64 = 64 << 10;
const LEAST_TIME_OF_A_NEED: Duration = Duration::from_millis(100);
/// With more sites in the browser's line, a wait would cost more pages than it makes whole.
const SHORT_LINE: usize = 32;

/// The most embeds that a site with a limit has waiting at other sites.
const MOST_ABROAD: usize = 1024;
/// How long it waits for the next of them, beside two of its own pauses.
const LONGEST_STALL: Duration = Duration::from_secs(2);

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

    pub(super) fn note_embed_abroad(&self, site: &mut Site, ticket: Ticket) {
        if self.policy.has_quotas() || self.deadline.is_some() {
            let tickets = &mut site.abroad.get_or_insert_default().tickets;
            tickets.extend((tickets.len() < MOST_ABROAD).then_some(ticket));
        }
    }

    fn is_line_short(&self) -> bool {
        self.renders.waiting_sites() <= SHORT_LINE
    }

    /// A site whose renders need nothing does not wait for them, so its line may outlast the time.
    pub(super) fn hurry_if_newcomer(&mut self, site: &mut Site, page: Candidate) {
        if self.deadline.is_some()
            && self.renders.is_running
            && self.is_line_short()
            && !page.is_plain()
            && site.seen.mark(&mut self.shelf, site.key, page.template.key(), "template")
        {
            self.renders.newcomers.add(site.key, page);
        }
    }

    /// How soon to look again, if the entry must wait. The browser wakes a site sooner.
    pub(super) fn holds_back(
        &mut self,
        site: &mut Site,
        limits: &Limits,
        entry: &Entry,
    ) -> Result<Option<Duration>> {
        let owed = self.renders.owed(site.key);
        if owed == 0 && site.abroad.is_none()
            || entry.rank == Rank::Urgent
            || entry.is_probe()
            || entry.tries > 0
            || !entry.payer.is_empty()
        {
            return Ok(None);
        }
        let now = self.outcomes.totals.now;
        let (room, pause) =
            (self.room(site, limits)?, site.pause(&self.policy, limits).max(LEAST_TIME_OF_A_NEED));
        let turns =
            self.deadline.map_or(u64::MAX, |deadline| deadline.since(now).div_duration_f64(pause) as u64);
        if owed > 0 && self.waits_for_browser(site, owed, room, turns) {
            // A retry may be what that waits for.
            return Ok(Some(Duration::from_secs(if has_retries(site) { 1 } else { 30 })));
        }
        Ok(self.waits_for_others(site, room.min(turns), LONGEST_STALL + 2 * pause)?.then_some(pause))
    }

    /// The requests that its quotas have left.
    fn room(&mut self, site: &Site, limits: &Limits) -> Result<u64> {
        let (now, mut room) = (self.outcomes.totals.now, u64::MAX);
        if let Some(limit) = limits.max_per_site {
            room = room.min(limit.saturating_sub(self.ledger.current(&mut self.shelf, site.key, now)?.count));
        }
        if let Some(limit) = limits.max_bytes_per_domain {
            let spent = self.ledger.current(&mut self.shelf, site.domain, now)?.bytes;
            room = room.min(limit.saturating_sub(spent) / BYTES_OF_A_NEED);
        }
        Ok(room)
    }

    fn waits_for_others(&mut self, site: &mut Site, room: u64, patience: Duration) -> Result<bool> {
        let is_tight = |open: usize| open > 0 && (open >= MOST_ABROAD || open as u64 + LEAST_NEEDS >= room);
        let Some(mut abroad) = site.abroad.take_if(|abroad| is_tight(abroad.tickets.len())) else {
            return Ok(false);
        };
        let now = self.outcomes.totals.now;
        for ticket in std::mem::take(&mut abroad.tickets) {
            match self.supply(ticket)? {
                Supply::Coming(wait) if wait <= patience => drop(abroad.tickets.insert(ticket)),
                Supply::Stored(_) | Supply::Uncommitted => abroad.waits_since = None,
                _ => {}
            }
        }
        let is_due = is_tight(abroad.tickets.len()) && room > 0;
        // A host that hangs, or that many sites share, is not waited for again until it has given something.
        let has_stalled = is_due && now.since(*abroad.waits_since.get_or_insert(now)) > patience;
        if has_stalled {
            abroad.tickets.clear();
        }
        site.abroad = Some(abroad);
        Ok(is_due && !has_stalled)
    }

    /// `turns` is how many requests the time left allows.
    fn waits_for_browser(&mut self, site: &mut Site, owed: u64, room: u64, turns: u64) -> bool {
        let newcomers = self.renders.newcomers.count(site.key);
        let lacks_time = owed * site.needs.lately() + newcomers * MOST_NEEDS >= turns;
        // What lies behind a gate would be fetched as copies of it.
        site.awaits_browser =
            owed * site.needs.at_most() >= room || self.is_line_short() && (lacks_time || site.may_have_gate);
        if site.awaits_browser {
            self.renders.hurry(site.key);
            // Or else its retries would stand behind this page.
            site.last_failed = false;
        }
        site.awaits_browser
    }
}
