//! Steering a harvest. An action is first written to the harvest's record, which the loop follows, so
//! whatever was confirmed survives a restart, and commands need no running console.

mod action;
mod journal;

use std::io::Write;
use std::path::Path;

use jiff::Timestamp;
use messor_courtesy::Restraint;
use messor_frontier::{Policy, Steering};
use serde::{Deserialize, Serialize};

use crate::archive::Course;
use crate::collection::{Collection, Harvest, JOB};
use crate::disk::Disk;
use crate::error::{Error, Result};
use crate::inspect::{State, current_of, site_outlook, snapshot, status};
use crate::job::{Job, Settings};
pub(crate) use action::regex;
pub use action::{Action, site_named};
pub use journal::Journal;

pub(crate) const ACTIONS: &str = "actions.jsonl";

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

/// Also of a harvest whose state was thrown away.
pub(crate) fn is_finished(harvest: &Harvest) -> Result<bool> {
    if !harvest.has_state() {
        return Ok(harvest.has_summary());
    }
    let course =
        snapshot(harvest)?.map(|mut store| Course::of_harvest(&mut store, &harvest.name)).transpose()?;
    Ok(course.is_some_and(|course| course.ending.is_some()))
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
            return Err(Error::Usage(format!(
                "the owner asked for this block on {}; to lift it, confirm with \"owner\": true that they have withdrawn that",
                block.day()
            )));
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
    let ((collection, harvest), mut caveats) = (current_of(root)?, Vec::new());
    if let Some(site) = action.site() {
        let limits = policy_in_force(&collection, &harvest)?.limits_of(site);
        caveats.extend(match action.steering()? {
            Some(Steering::Restrain(Restraint::Slow { delay, .. }))
                if delay < limits.restraints.least_delay() =>
            {
                Some(format!(
                    "Another slow-down of {site} still keeps its pause at {}.",
                    humantime::format_duration(limits.restraints.least_delay())
                ))
            }
            Some(Steering::Restrain(Restraint::Block { is_on: false, .. }))
                if limits.restraints.is_blocked =>
            {
                Some(format!("{site} is still blocked, with all under a wider name."))
            }
            _ => None,
        });
    }
    if !harvest.has_state() {
        return Ok(caveats);
    }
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

pub(crate) fn actions_binding(collection: &Collection, harvest: &Harvest) -> Result<Vec<Taken>> {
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
