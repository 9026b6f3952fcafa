//! What each commit records beside the frontier's changes. The layout is part of the stored format.

use serde::{Deserialize, Serialize};

use messor_frontier::{Place, Ticket};
use messor_model::Moment;
use messor_store::{Store, WorkerRow};

use super::Figures;
use crate::error::{Error, Result};

/// A WARC file that is not finished yet, with the committed lengths of it and of its index lines.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OpenWarc {
    pub(crate) name: String,
    pub(crate) length: u64,
    pub(crate) index_length: u64,
    /// Whether it gets no more records.
    pub(crate) full: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Files {
    pub(crate) warcs: Vec<OpenWarc>,
    pub(crate) next_serial: u32,
    pub(crate) log_length: u64,
    /// Where the last commit's captures lie. The frontier learns this only after it, and stores it with the next.
    pub(crate) placed: Vec<(Ticket, Place)>,
}

/// Why a harvest is finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Complete,
    TimeLimit,
    Operator,
}

impl Ending {
    /// Its number in a cluster's database.
    pub(crate) fn code(self) -> i16 {
        self as i16
    }

    pub(crate) fn of_code(code: i16) -> Self {
        [Self::TimeLimit, Self::Operator]
            .into_iter()
            .find(|ending| ending.code() == code)
            .unwrap_or(Self::Complete)
    }
}

/// How far the run itself has come.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunState {
    /// Lines of the seed list that the frontier has, and the seeds among them.
    pub(crate) lines_loaded: u64,
    pub seeds: u64,
    /// Seeds that the operator added on the way.
    pub added_seeds: u64,
    /// Each user agent that was used, and from which microsecond since 1970.
    pub user_agents: Vec<(i64, String)>,
    /// Where `--max-time` counts from.
    pub(crate) opened: Moment,
    /// The steps of a `--continue` that are still to do.
    pub(crate) to_reconsider: std::ops::Range<u64>,
    /// In a cluster: how many reopenings those steps answer.
    pub(crate) reopenings: usize,
    /// The wall clock, in seconds.
    pub(crate) written: i64,
    /// URLs that answered lately.
    pub(crate) witnesses: Vec<String>,
    pub paused: Option<String>,
    pub ending: Option<Ending>,
    pub figures: Figures,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    pub(crate) files: Files,
    pub(crate) run_state: RunState,
}

impl RunState {
    /// The run state of a cluster's harvest as a whole.
    pub(crate) fn of_workers(workers: &[WorkerRow], ending: Option<Ending>) -> Result<Self> {
        let mut whole = Self { ending, ..Self::default() };
        for row in workers {
            let run_state = Checkpoint::read(&row.checkpoint)?.run_state;
            (whole.seeds, whole.added_seeds) =
                (whole.seeds + run_state.seeds, whole.added_seeds.max(run_state.added_seeds));
            whole.paused = whole.paused.or(run_state.paused.filter(|_| row.is_live));
            whole.user_agents.extend(run_state.user_agents);
            whole.figures.merge(&run_state.figures);
        }
        whole.user_agents.sort();
        Ok(whole)
    }

    /// From a store that was opened for reading.
    pub fn of_harvest(store: &mut Store, name: &str) -> Result<Self> {
        let Some(shared) = store.shared() else { return Ok(Checkpoint::of(store)?.run_state) };
        let ending = shared.database().harvest(Some(name))?.and_then(|harvest| harvest.ending);
        Self::of_workers(shared.worker_rows(), ending.map(Ending::of_code))
    }
}

impl Checkpoint {
    pub(crate) fn of(store: &Store) -> Result<Self> {
        Self::read(store.checkpoint())
    }

    pub(crate) fn read(bytes: &[u8]) -> Result<Self> {
        match bytes {
            [] => Ok(Self::default()),
            bytes => postcard::from_bytes(bytes).map_err(|error| Error::undecodable("the state", error)),
        }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("plain data packs into memory")
    }
}
