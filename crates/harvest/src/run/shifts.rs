//! One worker's part in a cluster's harvest.
//!
//! It works in *shifts*. Each opens the state of the shards that it is dealt, as a resumed harvest would, and
//! ends when workers come or go, or when the lease or the database is lost. So a hand-over and a fault need
//! no code but that of recovery: whatever the last commit does not know of is cut off and done again.

use std::time::Duration;

use messor_collection::{Collection, Harvest};
use messor_frontier::Territory;
use messor_job::Job;
use messor_store::{Address, Database, Lease, Packer, SharedHarvest, Store, Worker};
use tracing::{info, warn};

use super::{Run, Start, conclude, work};
use crate::archive::Archive;
use crate::cluster::Member;
use crate::error::Result;
use crate::observer::{Conclusion, Observer, Surroundings};
use crate::state::{Checkpoint, Ending, RunState, address_of, connect, look_up};
use crate::steer::{policy_in_force, record_actions};

const BETWEEN_TRIES: Duration = Duration::from_millis(300);

/// A worker's files, and the database that speaks of them.
pub(super) struct Part<'a> {
    pub(super) surroundings: &'a Surroundings,
    pub(super) collection: &'a Collection,
    pub(super) harvest: &'a Harvest,
    pub(super) job: &'a Job,
    pub(super) address: Address,
}

/// Works until the harvest is over or the observer stops it, waiting out whatever befalls the database.
pub(super) fn take_part(start: &Start, url: &str, observer: &dyn Observer) -> Result<Run> {
    let Start { surroundings, collection, harvest, job, .. } = start;
    let part = Part { surroundings, collection, harvest, job, address: address_of(url)? };
    let mut last_problem = String::new();
    loop {
        part.address.take_loss();
        match part.attend(start, observer, &mut last_problem) {
            Err(error) if part.address.take_loss() && !observer.wants_stop() => {
                if std::mem::replace(&mut last_problem, error.to_string()).is_empty() {
                    warn!("{error}; sending nothing until this worker can rejoin the cluster");
                }
                std::thread::sleep(BETWEEN_TRIES);
            }
            Ok(None) => {}
            Ok(Some(summary)) => return Ok(summary),
            Err(error) => return Err(error),
        }
    }
}

impl Part<'_> {
    pub(super) fn enlist(&self, database: &mut Database, shared: &SharedHarvest) -> Result<Worker> {
        let folder = std::path::absolute(&self.collection.root).unwrap_or_default();
        let place = format!("{}:{}", rustix::system::uname().nodename().to_string_lossy(), folder.display());
        Ok(database.enlist(shared.id, &self.harvest.tag, &place)?)
    }

    /// `None` if the harvest was reopened just as it ended.
    fn attend(&self, start: &Start, observer: &dyn Observer, problem: &mut String) -> Result<Option<Run>> {
        let mut database = connect(&self.address)?;
        let mut shared = look_up(&mut database, self.harvest)?;
        let worker = self.enlist(&mut database, &shared)?;
        if shared.ending.is_none() {
            let mut lease = Lease::take(&self.address, &worker, self.job.lease())?;
            let _packer =
                Packer::start(&self.address, shared.id, |error| warn!("cannot pack the tables: {error}"));
            if !std::mem::take(problem).is_empty() {
                info!("Back in the cluster");
            }
            while shared.ending.is_none() && !observer.wants_stop() {
                let hand = lease.deal()?;
                let state = Store::join(&self.address, &worker, &hand.shards)?;
                let territory = Territory::of(worker.id.cast_unsigned(), &hand.shards);
                let member = Member::new(
                    &lease,
                    &self.address,
                    territory,
                    hand.workers,
                    look_up(&mut database, self.harvest)?,
                );
                let (_, mut archive, _, ending) = work(start, state, Some(member), observer)?;
                archive.save_history()?;
                ending.iter().try_for_each(|ending| database.end(shared.id, ending.code()))?;
                shared = look_up(&mut database, self.harvest)?;
            }
        }
        // The reports must have every worker's last commit.
        while shared.ending.is_some()
            && !observer.wants_stop()
            && database.workers(shared.id)?.iter().any(|row| row.is_live)
        {
            std::thread::sleep(BETWEEN_TRIES / 10);
            shared = look_up(&mut database, self.harvest)?;
        }
        if shared.ending.is_none() && !observer.wants_stop() {
            return Ok(None);
        }
        shared.ending.take_if(|_| observer.wants_stop());
        self.close(database, &shared, &worker).map(Some)
    }

    /// Repairs and closes the worker's files, and writes the reports of the whole harvest.
    pub(super) fn close(
        &self,
        mut database: Database,
        shared: &SharedHarvest,
        worker: &Worker,
    ) -> Result<Run> {
        let Self { surroundings, collection, harvest, job, .. } = *self;
        let disk = &surroundings.disk;
        let (store, writer) = Store::join(&self.address, worker, &[])?;
        let checkpoint = Checkpoint::of(&store)?;
        let mut archive = Archive::open(
            disk.clone(),
            collection.clone(),
            harvest.clone(),
            job,
            writer,
            &checkpoint,
            false,
        )?;
        if shared.ending.is_none() || !archive.is_one_warc() {
            archive.close_warc(checkpoint.run_state.clone())?;
        }
        let actions = database.actions(shared.id)?;
        let whole = RunState::of_workers(&database.workers(shared.id)?, shared.ending.map(Ending::of_code))?;
        let mut store = Store::overlook(database, shared.id)?;
        if shared.ending.is_some() {
            record_actions(harvest, &actions, disk)?;
        }
        let (policy, cut_short) = (&policy_in_force(collection, harvest)?, &[]);
        let end =
            Conclusion { store: &mut store, collection, harvest, disk, policy, run_state: &whole, cut_short };
        conclude(surroundings.reporter, (&mut archive, checkpoint.run_state), end)
    }
}
