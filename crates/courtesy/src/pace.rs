//! When a site may get its next request.
//!
//! Invariant: `not_before` is never sooner than the end of the last response and the site's pause, or the wait
//! that the site asked for.

use std::time::Duration;

use hashbrown::HashMap;
use messor_model::{Key, Moment};

const SHORTEST_ADAPTIVE: Duration = Duration::from_secs(1);
const LONGEST_ADAPTIVE: Duration = Duration::from_secs(30);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(7 * 24 * 3600);
/// The back-off after refusals doubles this often.
const DOUBLINGS: u8 = 3;

/// How often, and how soon, what has failed is tried again.
#[derive(Clone, Copy, Debug)]
pub struct Retries {
    pub count: u8,
    pub first_wait: Duration,
}

impl Retries {
    pub fn wait_after(self, failures: u8) -> Duration {
        self.first_wait.saturating_mul(1 << failures.saturating_sub(1).min(10))
    }
}

/// What decides a site's pause.
#[derive(Clone, Copy, Debug)]
pub struct PauseRules {
    /// `None` follows the site's response time.
    pub usual: Option<Duration>,
    /// What shortens that, for a host that serves many sites.
    pub at_most: Duration,
    /// What the site, its owner or the operator has asked for. It beats both.
    pub at_least: Duration,
}

/// Whether a status asks to come back later.
pub fn is_refusal(status: u16) -> bool {
    matches!(status, 429 | 503)
}

/// Pauses that began before this run, and that a site's own [`Pace`] may not know of.
#[derive(Debug, Default)]
pub struct EarlierPauses {
    resumed: Option<Moment>,
    owed: HashMap<Key, Moment>,
}

impl EarlierPauses {
    /// Another run or worker went before, and may have made a request to any site that it never got to record.
    pub fn resume_at(&mut self, now: Moment) {
        self.resumed = Some(now);
    }

    /// For a pause that began in an earlier harvest.
    pub fn owe(&mut self, site: Key, until: Moment) {
        self.owed.insert(site, until);
    }

    /// `pause` is the site's usual one.
    pub fn end_for(&self, site: Key, pause: Duration) -> Moment {
        self.resumed.map(|resumed| resumed + pause).max(self.owed.get(&site).copied()).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    not_before: Moment,
    response_time: Duration,
    /// 429s and 503s in a row.
    refusals: u8,
    /// The end of the last response in this run.
    last_response: Option<Moment>,
}

impl Pace {
    pub fn resumed(not_before: Moment, response_time: Duration, refusals: u8) -> Self {
        Self { not_before, response_time, refusals, last_response: None }
    }

    pub fn not_before(&self) -> Moment {
        self.not_before
    }

    pub fn response_time(&self) -> Duration {
        self.response_time
    }

    pub fn refusals(&self) -> u8 {
        self.refusals
    }

    /// From the end of one response to the next request.
    pub fn pause(&self, rules: PauseRules) -> Duration {
        let adaptive = || (self.response_time * 5).clamp(SHORTEST_ADAPTIVE, LONGEST_ADAPTIVE);
        rules.usual.unwrap_or_else(adaptive).min(rules.at_most).max(rules.at_least)
    }

    pub fn hold_until(&mut self, until: Moment) {
        self.not_before = self.not_before.max(until);
    }

    /// Lengthens the pause that is running, if the rules have become stricter since it began.
    pub fn heed(&mut self, rules: PauseRules) {
        self.hold_until(self.last_response.map_or(Moment::default(), |ended| ended + self.pause(rules)));
    }

    /// Starts the pause after an exchange, whether or not it brought an answer.
    pub fn note_exchange(&mut self, ended: Moment, took: Duration, rules: PauseRules) {
        (self.response_time, self.last_response) = (took, Some(ended));
        self.heed(rules);
    }

    /// Backs off if the answer that ended the last exchange asks for that.
    pub fn note_answer(&mut self, status: u16, retry_after: Option<Duration>, retries: Retries) {
        self.refusals = if is_refusal(status) { self.refusals.saturating_add(1) } else { 0 };
        if let Some(ended) = self.last_response.filter(|_| self.refusals > 0) {
            let back_off = retries.wait_after(self.refusals.min(1 + DOUBLINGS));
            // A Retry-After of nothing is no reason to hurry back.
            let asked = retry_after.filter(|wait| !wait.is_zero());
            self.hold_until(ended + asked.unwrap_or(back_off).min(LONGEST_RETRY_AFTER));
        }
    }
}
