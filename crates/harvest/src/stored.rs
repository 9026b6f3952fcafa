//! The layouts of the values that this crate stores. See [`stored_as`].

use std::collections::BTreeMap;

use messor_frontier::{Amount, Handover, Place, Ticket};
use messor_model::{Method, Moment, stored_as};
use serde::{Deserialize, Serialize};

use crate::cluster::member::WorkerMessage;
use crate::cluster::remote_captures::RemoteCapture;
use crate::state::checkpoint::{Checkpoint, Ending, Files, OpenWarc, RunState};
use crate::state::figures::Figures;
use crate::state::requests::Sent;

stored_as!(
    Checkpoint => CheckpointV1,
    Files => FilesV1,
    OpenWarc => OpenWarcV1,
    RunState => RunStateV1,
    Ending => EndingV1,
    Figures => FiguresV1,
    Sent => SentV1,
    WorkerMessage => WorkerMessageV1,
    RemoteCapture => RemoteCaptureV1,
);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Checkpoint")]
struct CheckpointV1 {
    files: Files,
    run_state: RunState,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Files")]
struct FilesV1 {
    warcs: Vec<OpenWarc>,
    next_serial: u32,
    log_length: u64,
    placed: Vec<(Ticket, Place)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "OpenWarc")]
struct OpenWarcV1 {
    name: String,
    length: u64,
    index_length: u64,
    full: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RunState")]
struct RunStateV1 {
    lines_loaded: u64,
    seeds: u64,
    added_seeds: u64,
    user_agents: Vec<(i64, String)>,
    opened: Moment,
    to_reconsider: std::ops::Range<u64>,
    reopenings: usize,
    written: i64,
    witnesses: Vec<String>,
    paused: Option<String>,
    ending: Option<Ending>,
    figures: Figures,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Ending")]
enum EndingV1 {
    Complete,
    TimeLimit,
    Operator,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Figures")]
struct FiguresV1 {
    media_types: BTreeMap<String, Amount>,
    statuses: BTreeMap<u16, u64>,
    timeline: Vec<Amount>,
    doublings: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Sent")]
struct SentV1 {
    started: i64,
    took: u64,
    status: i32,
    bytes: u64,
    method: Method,
    url: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "WorkerMessage")]
enum WorkerMessageV1 {
    Handover(Box<Handover>),
    Borrow { ticket: Ticket, place: Option<Place>, borrower: u32 },
    Lend(Ticket, RemoteCapture),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "RemoteCapture")]
enum RemoteCaptureV1 {
    Response { status: u16, headers: Vec<(String, Vec<u8>)>, payload: Vec<u8> },
    At(Place),
    Refused,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layouts_are_those_of_the_golden_file() {
        messor_testweb::assert_layouts!("stored-layouts.txt": Ending, messor_model::Method, Checkpoint, Sent, RemoteCapture);
    }
}
