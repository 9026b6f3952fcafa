//! A patch for a harvest that is not finished. Its URLs go through that harvest's actions into its queues, so a
//! site still has one queue, and they outlast a restart.

use std::time::{Duration, Instant};

use messor_collection::{Collection, Harvest};
use messor_frontier::{Lack, pending_lacks};
use messor_model::{count, site_name};

use crate::error::{ActionError, Error, Result};
use crate::observer::Observer;
use crate::state::{RunState, snapshot};
use crate::steer::{Action, MOST_URLS, Missing, actions_so_far, policy_in_force, steer};

/// Each look reads the state anew, so looks are rarer where that is slow.
const LOOK_EVERY: Duration = Duration::from_millis(250);
const NAP: Duration = Duration::from_millis(50);
/// How long to wait while none of the URLs is settled. A site may ask for hours.
const PATIENCE: Duration = Duration::from_secs(120);

/// How the wait for a harvest ended.
pub(super) enum Waited {
    Done,
    /// Why some URLs are still queued, and what will bring them.
    Left(String),
    /// It has finished without these.
    Finished(Vec<Missing>),
}

/// Hands the URLs over, and waits while the harvest is fetching them.
pub(super) fn hand_over(
    collection: &Collection,
    harvest: &Harvest,
    missing: &[Missing],
    observer: &dyn Observer,
) -> Result<Waited> {
    let mut patches = Vec::new();
    for part in missing.chunks(MOST_URLS) {
        let taken =
            match steer(&collection.root, Action::Patch { missing: part.to_vec() }, Default::default()) {
                Err(Error::Action(ActionError::Finished(_))) => {
                    await_lock(collection, observer);
                    return Ok(Waited::Finished(missing.to_vec()));
                }
                steered => steered?.taken,
            };
        let earlier = actions_so_far(harvest)?;
        let place = earlier.iter().rposition(|other| other.action == taken.action).unwrap_or(earlier.len());
        patches.push((Vec::from_iter(part.iter().filter_map(Missing::lack)), place as u32 + 1));
    }
    let (mut fewest, mut last_progress) = (usize::MAX, Instant::now());
    loop {
        // Before the state is read, so that a harvest that has just finished is not taken for interrupted.
        let (began, is_running) = (Instant::now(), collection.is_being_crawled());
        let (run_state, pending) = look(harvest, &patches)?;
        if run_state.ending.is_some() {
            await_lock(collection, observer);
        }
        if pending.is_empty() {
            return Ok(Waited::Done);
        } else if run_state.ending.is_some() {
            let is_pending = |lack: Lack| pending.iter().any(|other| other.url == lack.url);
            let rest = missing.iter().filter(|missing| missing.lack().is_some_and(is_pending));
            return Ok(Waited::Finished(rest.cloned().collect()));
        } else if pending.len() < fewest {
            (fewest, last_progress) = (pending.len(), Instant::now());
        }
        let policy = policy_in_force(collection, harvest)?;
        let reason = if !is_running {
            format!("is not running; `messor crawl --out {}` resumes it", collection.root.display())
        } else if let Some(reason) = run_state.paused {
            format!("is paused ({reason})")
        } else if pending.iter().all(|lack| policy.limits_of(site_name(&lack.url)).restraints.is_paused) {
            "has paused their sites".into()
        } else if last_progress.elapsed() > PATIENCE || !nap(LOOK_EVERY.max(began.elapsed() * 4), observer) {
            "has yet to come to them".into()
        } else {
            continue;
        };
        let urls = count(pending.len() as u64, "URL");
        return Ok(Waited::Left(format!(
            "The harvest keeps {urls} of the patch queued, and {reason}. Check again once it has fetched them"
        )));
    }
}

fn look<'a>(harvest: &Harvest, patches: &'a [(Vec<Lack>, u32)]) -> Result<(RunState, Vec<&'a Lack>)> {
    let Some(mut store) = snapshot(harvest)? else {
        return Ok((RunState::default(), patches.iter().flat_map(|(lacks, _)| lacks).collect()));
    };
    let mut pending = Vec::new();
    for (lacks, number) in patches {
        pending.extend(pending_lacks(&mut store, lacks, *number)?);
    }
    Ok((RunState::of_harvest(&mut store, &harvest.name)?, pending))
}

/// A harvest that has finished holds the lock a little longer, and a patch of its own needs it.
fn await_lock(collection: &Collection, observer: &dyn Observer) {
    let began = Instant::now();
    while collection.is_being_crawled() && began.elapsed() < PATIENCE && nap(NAP, observer) {}
}

/// Tells whether to go on.
fn nap(time: Duration, observer: &dyn Observer) -> bool {
    let began = Instant::now();
    while began.elapsed() < time && !observer.wants_stop() {
        std::thread::sleep(NAP);
    }
    !observer.wants_stop()
}
