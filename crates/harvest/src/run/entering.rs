//! Decides which of a cluster's harvests a command means, and leaves the worker's folder ready for it.

use std::fs;
use std::io::Write;
use std::net::IpAddr;

use messor_collection::{CLUSTER, Collection, Harvest, JOB, SUMMARY};
use messor_job::{Job, Settings};
use messor_store::{Database, SharedHarvest};
use tracing::info;

use super::shifts::Part;
use super::start::{is_unfinished, reopening_of, write_job, write_seeds};
use crate::erased::share_erasures;
use crate::error::{Result, StartError};
use crate::observer::Surroundings;
use crate::seed_list::SeedList;
use crate::state::{address_of, connect, look_up};
use crate::steer::{Action, Taken, owners_requests};

/// What a command asks for.
struct Wish<'a> {
    asked: &'a Settings,
    typed: &'a [IpAddr],
    seeds: Option<&'a SeedList>,
}

impl Wish<'_> {
    fn begin(&self, database: &mut Database, collection: &Collection) -> Result<Job> {
        let seeds = self.seeds.ok_or(StartError::NothingToJoin)?;
        let (job, after) =
            (Job::new(self.asked, None, self.typed)?, collection.newest()?.map(|last| last.name));
        let id = database.begin(
            &after.unwrap_or_default(),
            &job.shared_settings()?.to_string(),
            seeds.as_bytes(),
        )?;
        let inherited = database.actions(id)?;
        for request in owners_requests(collection)?.iter().map(Taken::to_json) {
            if !inherited.contains(&request) {
                database.announce(id, &request, true)?;
            }
        }
        Ok(job)
    }

    /// Joins a harvest, after reopening it if that is asked for and no other worker has just done so.
    fn join(&self, database: &mut Database, shared: &SharedHarvest, own: Option<Settings>) -> Result<Job> {
        let theirs = Settings::of_cluster(&shared.job)?;
        let earlier = theirs.over(&own.unwrap_or_default().local_part());
        let job = Job::new(self.asked, Some(&earlier).filter(|_| self.seeds.is_none()), self.typed)?;
        let mut differences = job.differences_from(&shared.job)?;
        let mut seeds = SeedList::of_bytes(&database.seeds(shared.id)?);
        if let Some(given) = self.seeds {
            let is_covered = if self.asked.reopens() { !seeds.extend(given) } else { seeds.is_same(given) };
            differences.extend((!is_covered).then(|| "the seeds are not the same".to_owned()));
        }
        let is_busy = shared.ending.is_none() && database.workers(shared.id)?.iter().any(|row| row.is_live);
        match reopening_of(self.asked) {
            Some(what) if !is_busy && (shared.ending.is_some() || !differences.is_empty()) => {
                job.check_only_new(&theirs, &shared.name)?;
                database.reopen(shared.id, &job.shared_settings()?.to_string(), seeds.as_bytes(), what)?;
                database.announce(shared.id, &Taken::now(Action::Continued {}).to_json(), false)?;
            }
            _ if differences.is_empty() => {}
            _ => {
                return Err(StartError::WorkerDiffers { harvest: shared.name.clone(), differences }.into());
            }
        }
        Ok(job)
    }
}

pub(super) fn enter(
    url: &str,
    (asked, typed, seeds): (&Settings, &[IpAddr], Option<&SeedList>),
    collection: &Collection,
    surroundings: &Surroundings,
) -> Result<(Harvest, Job)> {
    let disk = &surroundings.disk;
    let (address, wish) = (address_of(url)?, Wish { asked, typed, seeds });
    let mut database = connect(&address)?;
    let last = collection.current()?;
    let unclosed = match &last {
        Some(last) if is_unfinished(collection, last, false)? => Some(last),
        _ => None,
    };
    if let Some(own) = unclosed.filter(|last| last.cluster.is_none()) {
        return Err(StartError::BegunAlone(own.name.clone()).into());
    }
    let (shared, job, left_behind) = database.exclusively(|database| -> Result<_> {
        let own = unclosed.map(|own| look_up(database, own)).transpose()?;
        let is_meant = |newest: &SharedHarvest| {
            newest.ending.is_none() || asked.reopens() || own.as_ref().is_some_and(|own| own.id == newest.id)
        };
        let job = match database.harvest(None)?.filter(is_meant) {
            Some(shared) if last.as_ref().is_some_and(|last| last.name > shared.name) => {
                return Err(StartError::AheadOfCluster(collection.root.clone()).into());
            }
            Some(shared) => {
                let recorded = last.as_ref().filter(|last| last.name == shared.name);
                wish.join(
                    database,
                    &shared,
                    recorded.map(|last| Settings::read(&last.folder.join(JOB))).transpose()?,
                )?
            }
            None if asked.reopens() => {
                return Err(StartError::NothingToContinue("the cluster".into()).into());
            }
            None => wish.begin(database, collection)?,
        };
        let shared = database.harvest(None)?.ok_or(StartError::NothingToJoin)?;
        let left_behind = own.filter(|own| own.id != shared.id);
        Ok((shared, job, left_behind))
    })?;
    share_erasures(&mut database, collection, disk)?;
    if let Some((harvest, old)) = unclosed.zip(left_behind) {
        info!("Closing this worker's files of harvest {}, which is over", harvest.name);
        let harvest = &Harvest { cluster: Some(address.public().to_owned()), ..harvest.clone() };
        let part = Part { surroundings, collection, harvest, job: &job, address: address.clone() };
        part.close(connect(&address)?, &old, &part.enlist(&mut database, &old)?)?;
    }
    let is_known = last.as_ref().is_some_and(|last| last.name == shared.name);
    let folder = last
        .as_ref()
        .filter(|_| is_known)
        .map_or_else(|| collection.make_incoming(), |last| Ok(last.folder.clone()))?;
    let bad_lines = seeds.map_or(&[][..], |seeds| &seeds.bad_lines);
    write_seeds(disk, &folder, &SeedList::of_bytes(&database.seeds(shared.id)?), bad_lines)?;
    seeds.iter().try_for_each(|seeds| seeds.details.write(disk, &folder))?;
    write_job(disk, &folder, &job)?;
    disk.replace(&folder.join(CLUSTER), |file| writeln!(file, "{}", address.public()))?;
    if !is_known {
        // One tag for all harvests names the worker, and all that its disk holds.
        collection.name_incoming(&shared.name, last.as_ref().map(|last| &*last.tag), disk)?;
    }
    let harvest = collection.harvest(&shared.name);
    if fs::exists(harvest.reports().join(SUMMARY)).unwrap_or_default() {
        disk.remove(&harvest.reports().join(SUMMARY))?;
        disk.sync_folder_of(&harvest.reports().join(SUMMARY))?;
    }
    info!("Worker {} in harvest {} of {}", harvest.tag, harvest.name, address.public());
    Ok((harvest, job))
}
