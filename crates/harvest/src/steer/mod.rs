//! Steering a harvest. An action is first written to the harvest's record, which the loop follows, so
//! whatever was confirmed survives a restart, and commands need no running console.

mod action;

use std::fmt::{self, Display};
use std::io::Write;
use std::path::Path;

use jiff::Timestamp;
use messor_collection::{ACTIONS, Collection, Disk, Harvest, Home, JOB, Journal, current_of};
use messor_frontier::Policy;
use messor_job::{Job, Settings};
use serde::{Deserialize, Serialize};

use crate::error::{ActionError, Error, Result};
use crate::state::{in_cluster, is_finished};
pub(crate) use action::MOST_URLS;
pub use action::{Action, Missing, regex, site_named};

const LONGEST_REMARK: usize = 1000;

/// An action, and when it was taken.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Taken {
    pub time: String,
    #[serde(flatten)]
    pub source: Source,
    #[serde(flatten)]
    pub action: Action,
}

/// Where an action comes from.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize)]
#[serde(default)]
pub struct Source {
    /// Who asked for it, such as the site's owner
    #[arg(long = "who", value_name = "TEXT", global = true, default_value = "", hide_default_value = true)]
    #[serde(skip_serializing_if = "String::is_empty")]
    pub asked_by: String,
    /// Their reason
    #[arg(long = "why", value_name = "TEXT", global = true, default_value = "", hide_default_value = true)]
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The curator or the account that recorded it.
    #[arg(skip)]
    #[serde(skip_serializing_if = "String::is_empty")]
    pub by: String,
}

/// What came of steering.
#[derive(Debug)]
pub struct Steered {
    pub taken: Taken,
    /// Whether things were so already.
    pub changes_nothing: bool,
}

impl Display for Steered {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.taken.action.futility().filter(|_| self.changes_nothing) {
            Some(words) => write!(f, "Nothing has changed: {words}"),
            None => write!(f, "{}", self.taken.action),
        }
    }
}

impl Source {
    fn checked(self) -> Result<Self> {
        let plain = |text: String| match text.chars().count() > LONGEST_REMARK {
            true => Err(ActionError::Value(format!(
                "a name or a reason may have {LONGEST_REMARK} characters at most"
            ))),
            false => Ok(text.trim().replace(char::is_control, " ")),
        };
        Ok(Self { asked_by: plain(self.asked_by)?, reason: plain(self.reason)?, by: plain(self.by)? })
    }
}

impl Taken {
    pub(crate) fn now(action: Action) -> Self {
        Self { time: format!("{:.3}", Timestamp::now()), source: Source::default(), action }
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
    let mut block = None;
    for taken in actions(root)? {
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

/// Records an action for the unfinished harvest of a collection, or for those of a home. A running one heeds it within
/// a second. An owner's block is lifted only by an action that says so.
pub fn steer(root: &Path, action: Action, source: Source) -> Result<Steered> {
    let mut taken = Taken { source: source.checked()?, ..Taken::now(action.checked()?) };
    let lifted = owners_block(root, &taken.action)?;
    if let Action::Unblock { owner, .. } = &mut taken.action {
        if let Some(block) = lifted.as_ref().filter(|_| !*owner) {
            return Err(ActionError::OwnersBlock { day: block.day().to_owned() }.into());
        }
        *owner = lifted.is_some();
    }
    let changes_nothing = changes_nothing(&taken.action, &actions(root)?)?;
    let (home, binds) = (Home::at(root), taken.action.binds_later_harvests());
    match home.clone().or_else(|| Home::of(root).filter(|_| binds)) {
        Some(_) if !taken.action.suits_a_home() => return Err(ActionError::ForOneCollection.into()),
        Some(home) => {
            // First, since it binds whatever has become of the harvests.
            home.owner_requests().append(&taken)?;
            for root in home.with_trials()? {
                // They read the home's record too. Their own has them take up what a block had left out.
                if let Err(error) = current_of(&root)
                    .map_err(Error::from)
                    .and_then(|(_, harvest)| tell(&harvest, &taken, true))
                {
                    tracing::warn!("{}: {error}", root.display());
                }
            }
        }
        None => {
            let (collection, harvest) = current_of(root)?;
            if binds {
                collection.owner_requests()?[0].append(&taken)?;
            }
            if !is_finished(&harvest)? {
                taken.action.check_raise(|| policy_in_force(&collection, &harvest))?;
            } else if taken.action.is_suggestion() {
                harvest.actions().append(&taken)?;
            } else if !binds {
                return Err(ActionError::Finished(harvest.name).into());
            }
            tell(&harvest, &taken, binds)?;
        }
    }
    Ok(Steered { taken, changes_nothing })
}

fn tell(harvest: &Harvest, taken: &Taken, binds_later_ones: bool) -> Result<()> {
    if let Some((mut database, shared)) = in_cluster(harvest)? {
        // Another worker may have begun a later harvest.
        let newest = database.harvest(None)?.unwrap_or(shared);
        database.announce(newest.id, &taken.to_json(), binds_later_ones)?;
    } else if !is_finished(harvest)? {
        harvest.actions().append(taken)?;
    }
    Ok(())
}

fn changes_nothing(action: &Action, earlier: &[Taken]) -> Result<bool> {
    let is_paused = earlier.iter().rev().find_map(|taken| match taken.action {
        Action::Pause { site: None } => Some(true),
        Action::Resume { site: None } | Action::Continued {} => Some(false),
        _ => None,
    });
    Ok(match (action, action.steering()?) {
        (Action::Pause { site: None }, _) => is_paused == Some(true),
        (Action::Resume { site: None }, _) => is_paused != Some(true),
        // It makes the block outlast the harvest.
        (Action::Block { owner: true, .. }, _) if earlier.iter().all(|taken| taken.action != *action) => {
            false
        }
        (_, Some(steering)) => policy_after(Policy::unlimited(), earlier)?.has_already(&steering),
        _ => false,
    })
}

fn policy_after(mut policy: Policy, actions: &[Taken]) -> Result<Policy> {
    for taken in actions {
        taken.action.steering()?.inspect(|steering| policy.steer(steering));
    }
    Ok(policy)
}

/// The actions that bind a collection's newest harvest, or all of a home's; oldest first.
pub fn actions(root: &Path) -> Result<Vec<Taken>> {
    if let Some(home) = Home::at(root) {
        return in_order(home.all_owner_requests()?, Vec::new());
    }
    let (collection, harvest) = current_of(root)?;
    actions_binding(&collection, &harvest)
}

/// The pauses, blocks and slow-downs that hold in a collection's newest harvest, or in all of a home's.
pub fn restraints_in(root: &Path) -> Result<Policy> {
    policy_after(Policy::unlimited(), &actions(root)?)
}

/// Those of a collection and of its home, oldest first.
pub(crate) fn owners_requests(collection: &Collection) -> Result<Vec<Taken>> {
    in_order(collection.owner_requests()?, Vec::new())
}

fn in_order(journals: Vec<Journal>, others: Vec<Taken>) -> Result<Vec<Taken>> {
    let mut all = Vec::<Taken>::new();
    for mut journal in journals {
        all.extend(journal.read_on()?);
    }
    all.extend(others);
    all.sort_by(|a, b| a.time.cmp(&b.time));
    all.dedup_by(|a, b| (&a.time, &a.action) == (&b.time, &b.action));
    Ok(all)
}

/// Gives the next of a series of harvests the suggestions that were accepted during or after the last.
pub(crate) fn inherit_suggestions(collection: &Collection, incoming: &Path, disk: &Disk) -> Result<()> {
    let earlier =
        collection.current()?.map(|last| last.actions().read_on::<Taken>()).transpose()?.unwrap_or_default();
    let lines: Vec<String> =
        earlier.iter().filter(|taken| taken.action.is_suggestion()).map(Taken::to_json).collect();
    if !lines.is_empty() {
        disk.replace(&incoming.join(ACTIONS), |file| {
            lines.iter().try_for_each(|json| writeln!(file, "{json}"))
        })?;
    }
    Ok(())
}

pub fn actions_binding(collection: &Collection, harvest: &Harvest) -> Result<Vec<Taken>> {
    in_order(collection.owner_requests()?, actions_so_far(harvest)?)
}

/// A harvest's rules as they stand.
pub fn policy_in_force(collection: &Collection, harvest: &Harvest) -> Result<Policy> {
    let policy = crate::rules::policy(&Job::recorded(&Settings::read(&harvest.folder.join(JOB))?));
    policy_after(policy, &actions_binding(collection, harvest)?)
}
