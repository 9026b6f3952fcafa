//! Changes to the rules while the harvest runs.

use std::time::Duration;

use regex::Regex;

use super::Frontier;
use crate::census::Account;
use crate::lane::Lane;
use crate::moment::Moment;
use crate::names::{domain_key, site_key, with_parents};
use crate::outcome::{Cause, Stage};
use crate::policy::Policy;
use crate::shelf::{Key, Result, Shelf};
use crate::site::Site;

/// One change. A site is a name, or `*.name` for it and all under it.
#[derive(Clone, Debug)]
pub enum Steering {
    Pause {
        site: String,
        is_on: bool,
    },
    /// No pause is shorter than this.
    Slow {
        site: String,
        delay: Duration,
    },
    Block {
        site: String,
        is_on: bool,
    },
    BlockPattern {
        pattern: Regex,
        is_on: bool,
    },
    Quota {
        site: String,
        captures: Option<u64>,
        bytes: Option<u64>,
    },
    /// All of the site's URLs, or those that match.
    NotATrap {
        site: String,
        pattern: Option<Regex>,
    },
}

impl Policy {
    pub fn steer(&mut self, steering: &Steering) {
        let mut of = |site: &str, change: &dyn Fn(&mut crate::policy::Steered)| {
            change(self.steered.entry(site.to_owned()).or_default());
        };
        match steering {
            Steering::Pause { site, is_on } => of(site, &|site| site.is_paused = *is_on),
            Steering::Slow { site, delay } => of(site, &|site| site.least_delay = *delay),
            Steering::Block { site, is_on } => of(site, &|site| site.is_blocked = *is_on),
            Steering::Quota { site, captures, bytes } => of(site, &|site| {
                (site.captures, site.bytes) = (site.captures.max(*captures), site.bytes.max(*bytes));
            }),
            Steering::NotATrap { site, pattern: None } => of(site, &|site| site.ignore_traps = true),
            Steering::NotATrap { site, pattern: Some(pattern) } => {
                of(site, &|site| site.not_a_trap.push(pattern.clone()));
            }
            Steering::BlockPattern { pattern, is_on } => {
                self.blocked.retain(|known| known.as_str() != pattern.as_str());
                self.blocked.extend(is_on.then(|| pattern.clone()));
            }
        }
    }
}

/// Whether a site's name is `pattern`, or lies under a `*.name`.
pub fn site_matches(pattern: &str, site: &str) -> bool {
    pattern.strip_prefix("*.").map_or(pattern == site, |top| with_parents(site).any(|name| name == top))
}

impl<S: Shelf> Frontier<S> {
    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Applies a change. All changes are applied again in each run; a site takes up what was left out of it
    /// only for a `number` above that of the last time.
    pub fn steer(&mut self, steering: &Steering, number: u32) -> Result<()> {
        self.policy.steer(steering);
        let (name, frees) = match steering {
            Steering::Pause { site, .. } | Steering::Slow { site, .. } => (site.as_str(), None),
            Steering::Block { site, is_on } => (site.as_str(), (!is_on).then_some(Stage::Excluded)),
            Steering::BlockPattern { is_on, .. } => ("", (!is_on).then_some(Stage::Excluded)),
            Steering::Quota { site, .. } => (site.as_str(), Some(Stage::Quota)),
            Steering::NotATrap { site, .. } => (site.as_str(), Some(Stage::Trap)),
        };
        let (key, domain) = (site_key(name), domain_key(name));
        let is_concerned = |site: &Site| {
            let shares_quota =
                frees == Some(Stage::Quota) && (site.domain == domain || !site.record.in_scope);
            site_matches(name, &site.record.name)
                || (name.is_empty() || shares_quota)
                    && frees.is_some_and(|stage| site.record.census.count(stage) > 0)
        };
        let mut keys: Vec<Key> =
            self.active.values().filter(|site| is_concerned(site)).map(|site| site.key).collect();
        keys.extend((self.roster.work(key).is_some() && !keys.contains(&key)).then_some(key));
        for key in keys {
            let mut site = self.take(key)?;
            if let Some(stage) = frees.filter(|_| site.record.steered < number) {
                let record = &mut site.record;
                let was_done = record.lanes.extent(Lane::Held).0 >= record.reopened;
                record.rejudges_traps = stage == Stage::Trap || record.rejudges_traps && !was_done;
                (record.reopened, record.steered) = (record.lanes.extent(Lane::Held).1, number);
            }
            self.wake(&mut site);
            self.put(site);
        }
        // Paused sites may be on the shelf.
        for (_, key) in self.alarms.split_off(&(Moment::NEVER, Key(0))) {
            self.rouse(key);
        }
        Ok(())
    }

    /// Halts a site that the operator has blocked, and lets it go on once that is lifted.
    pub(super) fn heed_block(site: &mut Site, is_blocked: bool) {
        if is_blocked == (site.record.halted.as_deref() == Some(&Cause::Withheld)) {
            return;
        }
        site.record.halted = is_blocked.then(|| Box::new(Cause::Withheld));
        site.release_stalled();
        for origin in &mut site.record.origins {
            origin.trouble.take_if(|trouble| trouble.cause == Cause::Withheld);
        }
    }

    /// The accounts of the sites that have changed since the last flush.
    pub fn changed_accounts(&mut self) -> Result<Vec<Account>> {
        let mut accounts = Vec::with_capacity(self.dirty.len());
        for &key in &self.dirty {
            accounts.push(match self.active.get(&key) {
                Some(site) => {
                    let tally = self.ledger.get(&mut self.shelf, key)?;
                    Account::of(&site.record, tally, &self.policy, self.progress.now)
                }
                None => crate::read_account(&mut self.shelf, key, &self.policy, self.progress.now)?.0,
            });
        }
        Ok(accounts)
    }
}
