//! What a harvest's caller sees of it, and what it has to provide. Messages go to `tracing`.

use std::time::Duration;

use messor_collection::{Collection, Disk, Harvest};
use messor_frontier::{Account, Policy};
use messor_store::Store;

use crate::examiner::Examiner;
use crate::state::RunState;

/// The operator's side of a running harvest.
pub trait Observer {
    /// Whether to stop, leaving the harvest to be resumed. It is asked many times a second.
    fn wants_stop(&self) -> bool;
    /// Shows how things stand, about twice a second.
    fn show(&self, snapshot: &Snapshot);
    /// Whether [`Self::note_accounts`] is to be called.
    fn wants_accounts(&self) -> bool {
        false
    }
    /// Takes the accounts of the sites that have changed, a few times a second.
    fn note_accounts(&self, _accounts: Vec<Account>) {}
    fn examiner(&self) -> Option<&dyn Examiner> {
        None
    }
}

/// How a running harvest stands.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The harvest's name.
    pub harvest: String,
    pub run_time: Duration,
    pub is_finished: bool,
    /// Whether other workers take part.
    pub is_shared: bool,
    pub captures: u64,
    pub queued: u64,
    pub failed: u64,
    pub bytes: u64,
    pub sites: u64,
    pub rendered: u64,
    /// Whether pages are waiting for the browser.
    pub is_rendering: bool,
    /// Sites in memory that have URLs queued.
    pub busy_sites: usize,
    /// The least time that the pauses alone need for what is queued.
    pub courtesy_needs: Duration,
    /// What is left of `--max-time`.
    pub time_allowed: Option<Duration>,
    pub paused: Option<String>,
    /// Bytes free on the collection's disk.
    pub disk_free: Option<u64>,
}

impl Snapshot {
    /// How long what is queued so far will take, at this many captures a second.
    pub fn time_left(&self, rate: f64) -> Option<Duration> {
        let at_this_rate = Duration::try_from_secs_f64(self.queued as f64 / rate).ok()?;
        Some(at_this_rate.max(self.courtesy_needs).min(self.time_allowed.unwrap_or(Duration::MAX)))
    }
}

/// A harvest that is finished or stopped, with all of it committed.
pub struct Conclusion<'a> {
    pub store: &'a mut Store,
    pub collection: &'a Collection,
    pub harvest: &'a Harvest,
    pub disk: &'a Disk,
    pub policy: &'a Policy,
    pub run_state: &'a RunState,
    /// Its WARCs that another program has cut short.
    pub cut_short: &'a [String],
}

/// Writes a harvest's reports, and gives its summary. A harvest counts as finished only once that has succeeded.
pub type Reporter = fn(Conclusion) -> Result<String, Box<dyn std::error::Error + Send + Sync>>;

/// How a harvest reaches the disk, and who reports on it.
#[derive(Clone)]
pub struct Surroundings {
    pub reporter: Reporter,
    pub disk: Disk,
    /// At most this much work is lost to a crash, and done again.
    pub commit_every: Duration,
    /// The history's keys that gather in memory. Their captures are read again from the WARCs after a crash.
    pub history_batch: usize,
}

impl Surroundings {
    pub fn new(reporter: Reporter) -> Self {
        Self {
            reporter,
            disk: Disk::default(),
            commit_every: Duration::from_millis(250),
            history_batch: 1 << 14,
        }
    }
}
