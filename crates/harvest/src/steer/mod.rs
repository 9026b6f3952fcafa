//! Steering a harvest. An action is first written to the harvest's record, which the loop follows, so
//! whatever was confirmed survives a restart, and commands need no running console.

mod action;

use std::io::Write;
use std::path::Path;

use jiff::Timestamp;
use messor_collection::{ACTIONS, Collection, Disk, Harvest, JOB, current_of};
use messor_frontier::Policy;
use messor_job::{Job, Settings};
use serde::{Deserialize, Serialize};

use crate::error::{ActionError, Error, Result};
use crate::state::{in_cluster, is_finished};
pub(crate) use action::MOST_URLS;
pub use action::{Action, Missing, regex, site_named};

/// An action, and when it was taken.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Taken {
    pub time: String,
    #[serde(flatten)]
    pub action: Action,
}

impl Taken {
    pub(crate) fn now(action: Action) -> Self {
        Self { time: format!("{:.3}", Timestamp::now()), action }
    }

    pub fn day(&self) -> &str {
        self.time.get(..10).unwrap_or(&self.time)
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an action is plain data")
    }

    pub(crate) fn of_json(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(|error| Error::undecodable("an action", error))
    }
}

pub fn actions_so_far(harvest: &Harvest) -> Result<Vec<Taken>> {
    match in_cluster(harvest)? {
        Some((mut database, shared)) => {
            database.actions(shared.id)?.iter().map(|json| Taken::of_json(json)).collect()
        }
        None => Ok(harvest.actions().read_on()?),
    }
}

/// Keeps a cluster's actions in the worker's own record.
pub(crate) fn record_actions(harvest: &Harvest, actions: &[String], disk: &Disk) -> Result<()> {
    Ok(disk.replace(&harvest.folder.join(ACTIONS), |file| {
        actions.iter().try_for_each(|json| writeln!(file, "{json}"))
    })?)
}

/// The owner's block that an action would lift.
pub fn owners_block(root: &Path, action: &Action) -> Result<Option<Taken>> {
    let Action::Unblock { site, pattern, .. } = action.clone().checked()? else { return Ok(None) };
    let (collection, harvest) = current_of(root)?;
    let mut block = None;
    for taken in actions_binding(&collection, &harvest)? {
        match &taken.action {
            Action::Block { site: of, pattern: by, owner: true } if (of, by) == (&site, &pattern) => {
                block = Some(taken)
            }
            Action::Unblock { site: of, pattern: by, .. } if (of, by) == (&site, &pattern) => block = None,
            _ => {}
        }
    }
    Ok(block)
}

/// Records an action for the collection's unfinished harvest. A running one heeds it within a second.
/// An owner's block is lifted only by an action that says so.
pub fn steer(root: &Path, action: Action) -> Result<Taken> {
    let mut taken = Taken::now(action.checked()?);
    let lifted = owners_block(root, &taken.action)?;
    if let Action::Unblock { owner, .. } = &mut taken.action {
        if let Some(block) = lifted.as_ref().filter(|_| !*owner) {
            return Err(ActionError::OwnersBlock { day: block.day().to_owned() }.into());
        }
        *owner = lifted.is_some();
    }
    let (collection, harvest) = current_of(root)?;
    // First, since it binds whatever has become of the state.
    if taken.action.binds_later_harvests() {
        collection.owner_requests().append(&taken)?;
    }
    let is_open = !is_finished(&harvest)?;
    if is_open {
        taken.action.check_raise(|| policy_in_force(&collection, &harvest))?;
    } else if !taken.action.binds_later_harvests() {
        return Err(ActionError::Finished(harvest.name).into());
    }
    if let Some((mut database, shared)) = in_cluster(&harvest)? {
        // Another worker may have begun a later harvest.
        let newest = database.harvest(None)?.unwrap_or(shared);
        database.announce(newest.id, &taken.to_json(), taken.action.binds_later_harvests())?;
    } else if is_open {
        harvest.actions().append(&taken)?;
    }
    Ok(taken)
}

/// The actions that bind the newest harvest, oldest first.
pub fn actions(root: &Path) -> Result<Vec<Taken>> {
    let (collection, harvest) = current_of(root)?;
    actions_binding(&collection, &harvest)
}

pub fn actions_binding(collection: &Collection, harvest: &Harvest) -> Result<Vec<Taken>> {
    let mut all: Vec<Taken> = collection.owner_requests().read_on()?;
    all.extend(actions_so_far(harvest)?);
    all.sort_by(|a, b| a.time.cmp(&b.time));
    all.dedup_by(|a, b| (&a.time, &a.action) == (&b.time, &b.action));
    Ok(all)
}

/// A harvest's rules as they stand.
pub fn policy_in_force(collection: &Collection, harvest: &Harvest) -> Result<Policy> {
    let mut policy = crate::rules::policy(&Job::recorded(&Settings::read(&harvest.folder.join(JOB))?));
    for taken in actions_binding(collection, harvest)? {
        taken.action.steering()?.inspect(|steering| policy.steer(steering));
    }
    Ok(policy)
}
