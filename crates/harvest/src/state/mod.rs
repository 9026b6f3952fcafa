//! What a harvest stores beside the frontier's values, and how its state is opened for reading.

pub(crate) mod checkpoint;
mod database;
mod embedded;
pub(crate) mod figures;
pub(crate) mod requests;

use messor_collection::Harvest;
use messor_store::Store;

use crate::error::{Misfit, Result, StateContext};
pub(crate) use checkpoint::{Checkpoint, Files, OpenWarc};
pub use checkpoint::{Ending, RunState};
pub use database::in_cluster;
pub(crate) use database::{address_of, connect, look_up, secure};
pub(crate) use embedded::open_for_writing;
pub use figures::Figures;
pub(crate) use requests::note_request;
pub use requests::{Sent, read_requests};

/// `None` if the harvest has not stored any state yet.
pub fn snapshot(harvest: &Harvest) -> Result<Option<Store>> {
    if let Some((database, shared)) = in_cluster(harvest)? {
        return Ok(Some(Store::overlook(database, shared.id)?));
    }
    match harvest.has_state() {
        true => Store::snapshot(&harvest.database).state_at("read", &harvest.database),
        false if harvest.log().exists() => Err(Misfit::StateIsMissing {
            harvest: harvest.name.clone(),
            database: harvest.database.clone(),
            advice: "",
        }
        .into()),
        false => Ok(None),
    }
}

/// Also of a harvest whose state was thrown away.
pub(crate) fn is_finished(harvest: &Harvest) -> Result<bool> {
    if !harvest.has_state() {
        return Ok(harvest.has_summary());
    }
    let run_state =
        snapshot(harvest)?.map(|mut store| RunState::of_harvest(&mut store, &harvest.name)).transpose()?;
    Ok(run_state.is_some_and(|run_state| run_state.ending.is_some()))
}
