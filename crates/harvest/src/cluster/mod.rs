//! One worker's part in a cluster's harvest.
//!
//! It works in *shifts*. Each opens the state of the shards that it is dealt, as a resumed harvest would, and
//! ends when workers come or go, or when the lease or the database is lost. So a hand-over and a fault need
//! no code but that of recovery: whatever the last commit does not know of is cut off and done again.

mod entering;
mod loans;
mod member;
mod requeue;

use std::time::Duration;

use messor_frontier::Territory;
use messor_store::{Address, Database, Lease, SharedHarvest, Store, Worker};
use parking_lot::Mutex;

use crate::archive::{Archive, Checkpoint, Course, Ending};
use crate::collection::{Collection, Harvest};
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::inspect::Summary;
use crate::job::Job;
use crate::run::{Observer, Start, work};
pub(crate) use entering::enter;
pub(crate) use loans::{Loans, Offer};
pub(crate) use member::{Member, Note};
pub use requeue::requeue;

const BETWEEN_TRIES: Duration = Duration::from_millis(300);

/// A harvest records its database without the password. Those that this process was given are kept here.
static GIVEN: Mutex<Vec<(String, Address)>> = Mutex::new(Vec::new());

pub(crate) fn address_of(url: &str) -> Result<Address> {
    let mut given = GIVEN.lock();
    if let Some((_, known)) = given.iter().find(|(typed, known)| typed == url || known.public() == url) {
        return Ok(known.clone());
    }
    let address = Address::parse(url)?;
    given.push((url.to_owned(), address.clone()));
    Ok(address)
}

fn connect(address: &Address) -> Result<Database> {
    Database::connect(address).map_err(|error| {
        let advice =
            if error.to_string().contains("password") { "; PGPASSWORD or ~/.pgpass can give it" } else { "" };
        Error::Failed(format!("cannot connect to {}: {error}{advice}", address.public()))
    })
}

fn look_up(database: &mut Database, harvest: &Harvest) -> Result<SharedHarvest> {
    database.harvest(Some(&harvest.name))?.ok_or_else(|| {
        let (name, folder) = (&harvest.name, harvest.folder.display());
        Error::Failed(format!(
            "the database has no harvest {name}, which {folder} belongs to; use another --out"
        ))
    })
}

impl Harvest {
    /// `None` if it is no cluster's.
    pub(crate) fn in_cluster(&self) -> Result<Option<(Database, SharedHarvest)>> {
        let Some(url) = &self.cluster else { return Ok(None) };
        let mut database = connect(&address_of(url)?)?;
        let shared = look_up(&mut database, self)?;
        Ok(Some((database, shared)))
    }
}

/// A worker's files, and the database that speaks of them.
struct Part<'a> {
    disk: &'a Disk,
    collection: &'a Collection,
    harvest: &'a Harvest,
    job: &'a Job,
    address: Address,
}

/// Works until the harvest is over or the observer stops it, waiting out whatever befalls the database.
pub(crate) fn take_part(disk: &Disk, start: &Start, url: &str, observer: &dyn Observer) -> Result<Summary> {
    let Start { collection, harvest, job, .. } = start;
    let part = Part { disk, collection, harvest, job, address: address_of(url)? };
    let mut last_problem = String::new();
    loop {
        part.address.take_loss();
        match part.attend(start, observer, &mut last_problem) {
            Err(error) if part.address.take_loss() && !observer.wants_stop() => {
                if std::mem::replace(&mut last_problem, error.to_string()).is_empty() {
                    observer
                        .warn(&format!("{error}; sending nothing until this worker can rejoin the cluster"));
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
    fn enlist(&self, database: &mut Database, shared: &SharedHarvest) -> Result<Worker> {
        let folder = std::path::absolute(&self.collection.root).unwrap_or_default();
        let place = format!("{}:{}", rustix::system::uname().nodename().to_string_lossy(), folder.display());
        Ok(database.enlist(shared.id, &self.harvest.tag, &place)?)
    }

    /// `None` if the harvest was reopened just as it ended.
    fn attend(
        &self,
        start: &Start,
        observer: &dyn Observer,
        problem: &mut String,
    ) -> Result<Option<Summary>> {
        let mut database = connect(&self.address)?;
        let mut shared = look_up(&mut database, self.harvest)?;
        let worker = self.enlist(&mut database, &shared)?;
        if shared.ending.is_none() {
            let mut lease = Lease::take(&self.address, &worker, self.job.lease())?;
            if !std::mem::take(problem).is_empty() {
                observer.tell("Back in the cluster");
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
                let (_, mut archive, _, ending) = work(self.disk, start, state, Some(member), observer)?;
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
    fn close(&self, mut database: Database, shared: &SharedHarvest, worker: &Worker) -> Result<Summary> {
        let Self { disk, collection, harvest, job, .. } = *self;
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
        archive.close_warc(checkpoint.course)?;
        let actions = database.actions(shared.id)?;
        let whole = Course::of_workers(&database.workers(shared.id)?, shared.ending.map(Ending::of_code))?;
        let mut store = Store::overlook(database, shared.id)?;
        let mut summary = Summary::compile(&mut store, collection, harvest, &whole, disk)?;
        if shared.ending.is_some() {
            archive.merge_indexes()?;
            harvest.record_actions(&actions, disk)?;
            summary.save(
                &mut store,
                collection,
                harvest,
                &crate::steer::policy_in_force(collection, harvest)?,
                disk,
            )?;
        }
        Ok(summary)
    }
}
