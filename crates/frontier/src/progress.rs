//! The harvest's totals, and events that its reports name.

use std::time::Duration;

use messor_model::{Cause, Key, Moment, Outcome, Quota, Stage, Trap};

use crate::shelf::{Result, Shelf, get_value, part, scan};

/// What a continued harvest takes up, besides the URLs that its limits kept out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reopening {
    /// URLs that were taken for traps.
    pub traps: bool,
    /// URLs that got no answer, or a server's error.
    pub failures: bool,
}

/// Totals as of the last flush.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Progress {
    /// The harvest's clock.
    pub now: Moment,
    /// How long the harvest has stood still between runs.
    pub downtime: Duration,
    pub captures: u64,
    /// Captures that refer to a payload which is stored already.
    pub revisits: u64,
    pub truncated: u64,
    pub error_captures: u64,
    pub soft_404s: u64,
    /// Bytes received, headers included.
    pub bytes: u64,
    pub sites: u64,
    /// Pages that went through the browser, and the URLs that only it found.
    pub rendered: u64,
    pub found_by_browser: u64,
    /// Seeds and other named URLs that answered with neither an error nor a redirect.
    pub successes: u64,
    /// URLs in inboxes, which may yet turn out to be known. In a cluster one worker may end what another
    /// has queued, so these two can be negative.
    pub(crate) posted: i64,
    pub(crate) stages: [i64; Stage::ALL.len()],
    /// How often the harvest was continued under new rules.
    pub(crate) epoch: u32,
    /// The last epochs in which failures were to be retried, and in which traps were to be judged again.
    pub(crate) retry_epoch: u32,
    pub(crate) trap_epoch: u32,
}

impl Progress {
    /// Reads the totals of a harvest, running or not.
    pub fn read(shelf: &mut impl Shelf) -> Result<Self> {
        let mut all = Self::default();
        for worker in shelf.workers() {
            all.add(&Self::of_worker(shelf, worker)?);
        }
        Ok(all)
    }

    /// One worker's part of the totals.
    pub fn of_worker(shelf: &mut impl Shelf, worker: u32) -> Result<Self> {
        Ok(get_value(shelf, Key::of_worker(worker), part::PROGRESS)?.unwrap_or_default())
    }

    fn add(&mut self, other: &Self) {
        macro_rules! sum {
            ($($field:ident)+) => { $(self.$field += other.$field;)+ };
        }
        sum!(captures revisits truncated error_captures soft_404s bytes sites rendered found_by_browser successes posted);
        self.stages.iter_mut().zip(other.stages).for_each(|(sum, urls)| *sum += urls);
        self.now = self.now.max(other.now);
    }

    pub(crate) fn reopen(&mut self, what: Reopening) {
        self.epoch += 1;
        self.retry_epoch = if what.failures { self.epoch } else { self.retry_epoch };
        self.trap_epoch = if what.traps { self.epoch } else { self.trap_epoch };
    }

    /// URLs at a stage. Those outside the scope or excluded can be counted more than once in a large harvest.
    pub fn count(&self, stage: Stage) -> u64 {
        let posted = if stage == Stage::Queued { self.posted } else { 0 };
        u64::try_from(self.stages[stage as usize] + posted).unwrap_or(0)
    }

    pub(crate) fn shift(&mut self, from: Option<Stage>, to: Stage) {
        if let Some(from) = from {
            self.stages[from as usize] -= 1;
        }
        self.stages[to as usize] += 1;
    }
}

/// Something that an operator should hear of.
#[derive(Clone, Debug, PartialEq)]
pub enum Incident {
    /// The harvest was continued under new rules, which outdates what earlier incidents say of limits.
    Continued(Reopening),
    /// A seed, or the URL that it redirects to, brought no page.
    SeedFailed {
        url: String,
        outcome: Outcome,
    },
    /// A seed's redirect widened the scope to `admitted`.
    Moved {
        from: String,
        to: String,
        admitted: String,
    },
    QuotaReached {
        site: String,
        quota: Quota,
    },
    GaveUp {
        origin: String,
        cause: Cause,
    },
    Blocked {
        site: String,
        kind: String,
    },
    /// A URL was left out as a trap.
    Dropped {
        site: String,
        url: String,
        trap: Trap,
    },
    /// A family went to the back of its site's queue, starting with this URL.
    PutBack {
        site: String,
        url: String,
        family: String,
        swelling: bool,
    },
    /// The site answers this made-up URL as if it were a page.
    Soft404 {
        site: String,
        url: String,
    },
    /// Like `Continued`, for one site that the operator has steered.
    Freed {
        site: String,
        traps: bool,
    },
    /// A real page has brought back a URL that was left out as a trap of this family.
    Revived {
        site: String,
        family: String,
    },
    /// The first URL that was turned away since its domain has too many sites.
    TooManySites {
        url: String,
    },
}

/// Visits a harvest's incidents, oldest first.
pub fn read_incidents(shelf: &mut impl Shelf, mut each: impl FnMut(Incident)) -> Result<()> {
    scan(shelf, (Key::HARVEST, part::INCIDENTS), 0, |_, incident| each(incident)).map(drop)
}
