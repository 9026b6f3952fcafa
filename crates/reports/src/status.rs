//! Progress and totals of a harvest.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;

use itertools::Itertools;
use messor_collection::{Collection, Harvest, current_of, harvests_of};
use messor_frontier::Progress;
use messor_harvest::{RunState, snapshot};
use messor_model::{Moment, Stage, count, grouped, seconds, size};
use serde::Serialize;

use crate::error::{Error, Result};

const NAMES_SHOWN: usize = 10;
const LEFT_OUT: [Stage; 7] = [
    Stage::Robots,
    Stage::Quota,
    Stage::MaxHops,
    Stage::Trap,
    Stage::Address,
    Stage::Excluded,
    Stage::OutOfScope,
];

/// Whether a harvest is going on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Running,
    Paused,
    Interrupted,
    Finished,
}

/// The fields are those of `status --json`.
#[derive(Debug, Serialize)]
pub struct Status {
    pub harvest: String,
    pub state: State,
    pub paused_because: Option<String>,
    pub seconds: u64,
    pub seeds: u64,
    pub captures: u64,
    /// Captures whose payload the collection had already.
    pub revisits: u64,
    pub queued: u64,
    pub failed: u64,
    pub bytes: u64,
    pub sites: u64,
    pub rendered: u64,
    /// By outcome.
    pub left_out: BTreeMap<&'static str, u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub workers: Vec<WorkerStatus>,
}

/// One of a cluster's workers.
#[derive(Debug, Serialize)]
pub struct WorkerStatus {
    pub name: String,
    /// Its host and folder.
    pub place: String,
    /// Whether it holds a lease.
    pub live: bool,
    pub captures: u64,
}

/// Reads the newest harvest's state as of its last commit.
pub fn status(root: &Path) -> Result<Status> {
    status_of(root, None)
}

/// The harvest whose name, which is its start time, begins so. Its state must still be there.
pub(crate) fn harvest_named(root: &Path, typed: &str) -> Result<(Collection, Harvest)> {
    let (collection, all) = harvests_of(root)?;
    let start = typed.replace(['-', ':', ' ', 'T', 'Z'], "");
    let start = start.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let names =
        |harvests: &[&Harvest]| harvests.iter().take(NAMES_SHOWN).map(|harvest| &harvest.name).join(", ");
    match all.iter().filter(|harvest| harvest.name.starts_with(start)).collect_vec()[..] {
        [one] if one.has_summary() && !one.has_state() => Err(Error::Failed(format!(
            "the state of harvest {} is gone; {} has its figures",
            one.name,
            one.reports().display()
        ))),
        [one] => Ok((collection, one.clone())),
        [] => Err(Error::Usage(format!(
            "no harvest's name starts with {typed:?}; the newest are {}",
            names(&all.iter().collect_vec())
        ))),
        ref several => Err(Error::Usage(format!(
            "{} harvests start with {typed:?}, such as {}",
            several.len(),
            names(several)
        ))),
    }
}

/// The same for any harvest.
pub fn status_of(root: &Path, name: Option<&str>) -> Result<Status> {
    let (collection, current) = current_of(root)?;
    let harvest = name
        .map_or_else(|| Ok(current.clone()), |name| harvest_named(root, name).map(|(_, harvest)| harvest))?;
    // Asked first, so that a harvest which ends meanwhile is not taken for an interrupted one.
    let is_running = harvest.name == current.name && collection.is_being_crawled();
    let mut workers = Vec::new();
    let (progress, run_state) = match snapshot(&harvest)? {
        Some(mut store) => {
            for row in store.shared().map(|shared| shared.worker_rows().to_vec()).unwrap_or_default() {
                let captures = Progress::of_worker(&mut store, row.id.cast_unsigned())?.captures;
                workers.push(WorkerStatus { name: row.tag, place: row.place, live: row.is_live, captures });
            }
            (Progress::read(&mut store)?, RunState::of_harvest(&mut store, &harvest.name)?)
        }
        None => Default::default(),
    };
    let state =
        match (run_state.ending, is_running || workers.iter().any(|worker| worker.live), &run_state.paused) {
            (Some(_), ..) => State::Finished,
            (None, false, _) => State::Interrupted,
            (None, true, Some(_)) => State::Paused,
            (None, true, None) => State::Running,
        };
    Ok(Status {
        harvest: harvest.name.clone(),
        state,
        paused_because: run_state.paused.filter(|_| state == State::Paused),
        seconds: progress.now.since(Moment::default()).as_secs(),
        seeds: run_state.seeds + run_state.added_seeds,
        captures: progress.captures,
        revisits: progress.revisits,
        queued: progress.count(Stage::Queued),
        failed: progress.count(Stage::Failed),
        bytes: progress.bytes,
        sites: progress.sites,
        rendered: progress.rendered,
        left_out: LEFT_OUT.into_iter().map(|stage| (stage.name(), progress.count(stage))).collect(),
        workers,
    })
}

impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let state = match (self.state, &self.paused_because) {
            (State::Running, _) => "running".to_owned(),
            (State::Paused, reason) => format!("paused: {}", reason.as_deref().unwrap_or_default()),
            (State::Interrupted, _) => "interrupted; `messor crawl` with this --out resumes it".to_owned(),
            (State::Finished, _) => "finished".to_owned(),
        };
        writeln!(f, "Harvest {} is {state}", self.harvest)?;
        let totals = [
            ("run time", seconds(self.seconds)),
            ("seeds", grouped(self.seeds)),
            ("sites", grouped(self.sites)),
            ("captures", grouped(self.captures)),
            ("revisits", grouped(self.revisits)),
            ("received", size(self.bytes)),
            ("rendered", grouped(self.rendered)),
            ("queued", grouped(self.queued)),
            ("failed", grouped(self.failed)),
        ];
        let left_out =
            self.left_out.iter().filter(|(_, urls)| **urls > 0).map(|(name, urls)| (*name, grouped(*urls)));
        totals
            .into_iter()
            .chain(left_out)
            .try_for_each(|(name, value)| writeln!(f, "  {name:<13}{value:>12}"))?;
        self.workers.iter().try_for_each(|WorkerStatus { name, place, live, captures }| {
            let (state, place) =
                (if *live { "at work" } else { "away" }, place.replace(char::is_control, "?"));
            writeln!(f, "Worker {name} is {state}, with {}: {place}", count(*captures, "capture"))
        })
    }
}
