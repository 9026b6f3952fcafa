//! Steering a harvest. An action is first written to the harvest's record, which the loop follows, so
//! whatever was confirmed survives a restart, and commands need no running console.

mod action;
mod journal;

use std::io::Write;
use std::path::Path;

use jiff::Timestamp;
use messor_frontier::Policy;
use serde::{Deserialize, Serialize};

use crate::collection::{Collection, Harvest, JOB};
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::inspect::{State, current_of, site_outlook, status};
use crate::job::{Job, Settings};
pub(crate) use action::regex;
pub use action::{Action, site_named};
pub use journal::Journal;

const ACTIONS: &str = "actions.jsonl";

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

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string(self).expect("an action is plain data")
    }

    pub(crate) fn of_json(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(|error| Error::Failed(format!("an action is damaged: {error}")))
    }
}

impl Collection {
    pub(crate) fn owner_requests(&self) -> Journal {
        Journal::at(self.root.join("owner-requests.jsonl"))
    }
}

impl Harvest {
    pub(crate) fn actions(&self) -> Journal {
        Journal::at(self.folder.join(ACTIONS))
    }

    pub(crate) fn actions_so_far(&self) -> Result<Vec<Taken>> {
        match self.in_cluster()? {
            Some((mut database, shared)) => {
                database.actions(shared.id)?.iter().map(|json| Taken::of_json(json)).collect()
            }
            None => self.actions().read_on(),
        }
    }

    /// Keeps a cluster's actions in the worker's own record.
    pub(crate) fn record_actions(&self, actions: &[String], disk: &Disk) -> Result<()> {
        disk.replace(&self.folder.join(ACTIONS), |file| {
            actions.iter().try_for_each(|json| writeln!(file, "{json}"))
        })
    }
}

/// Records an action for the collection's unfinished harvest. A running one heeds it within a second.
pub fn steer(root: &Path, action: Action) -> Result<Taken> {
    let taken = Taken::now(action.checked()?);
    let (collection, harvest) = current_of(root)?;
    let is_open = status(root)?.state != State::Finished;
    if is_open {
        taken.action.check_raise(|| policy_in_force(&collection, &harvest))?;
    }
    if taken.action.binds_later_harvests() {
        collection.owner_requests().append(&taken)?;
    } else if !is_open {
        let name = &harvest.name;
        return Err(Error::Usage(format!(
            "harvest {name} is finished; only an owner's request binds later ones"
        )));
    }
    if let Some((mut database, shared)) = harvest.in_cluster()? {
        // Another worker may have begun a later harvest.
        let newest = database.harvest(None)?.unwrap_or(shared);
        database.announce(newest.id, &taken.to_json(), taken.action.binds_later_harvests())?;
    } else if is_open {
        harvest.actions().append(&taken)?;
    }
    Ok(taken)
}

/// What the operator should know of an action that was just recorded, since it may do less than it says.
pub fn caveats(root: &Path, action: &Action) -> Result<Vec<String>> {
    let mut caveats = Vec::new();
    if let Some(site) = action.site().filter(|site| !site.starts_with("*."))
        && site_outlook(root, site)?.is_none()
    {
        caveats.push(format!("The harvest has not met {site} so far; check the spelling."));
    }
    if status(root)?.state == State::Interrupted {
        caveats.push(format!(
            "No crawl is running. This takes effect with: messor crawl --out {}",
            root.display()
        ));
    }
    Ok(caveats)
}

/// The actions that bind the newest harvest, oldest first.
pub fn actions(root: &Path) -> Result<Vec<Taken>> {
    let (collection, harvest) = current_of(root)?;
    actions_binding(&collection, &harvest)
}

fn actions_binding(collection: &Collection, harvest: &Harvest) -> Result<Vec<Taken>> {
    let mut all: Vec<Taken> = collection.owner_requests().read_on()?;
    all.extend(harvest.actions_so_far()?);
    all.sort_by(|a, b| a.time.cmp(&b.time));
    all.dedup_by(|a, b| (&a.time, &a.action) == (&b.time, &b.action));
    Ok(all)
}

/// A harvest's rules as they stand.
pub(crate) fn policy_in_force(collection: &Collection, harvest: &Harvest) -> Result<Policy> {
    let mut policy = Job::recorded(&Settings::read(&harvest.folder.join(JOB))?)?.policy();
    for taken in actions_binding(collection, harvest)? {
        taken.action.steering()?.inspect(|steering| policy.steer(steering));
    }
    Ok(policy)
}
