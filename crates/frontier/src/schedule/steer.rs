//! Changes to the rules while the harvest runs.

use std::time::Duration;

use regex::Regex;

use super::Frontier;
use crate::census::Account;
use crate::moment::Moment;
use crate::names::{domain_key, site_key, with_parents};
use crate::outcome::{Cause, Stage};
use crate::policy::Policy;
use crate::progress::Notice;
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
        is_owners: bool,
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
            Steering::Slow { site, delay, is_owners: true } => of(site, &|site| site.owners_delay = *delay),
            Steering::Slow { site, delay, .. } => of(site, &|site| site.operators_delay = *delay),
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

/// A change after which URLs that were left out at a stage may be fetched.
#[derive(Debug)]
pub(super) struct Freed {
    /// As in [`Steering`]; empty for a pattern.
    name: String,
    stage: Stage,
    number: u32,
}

impl Freed {
    fn reaches_other_sites(&self) -> bool {
        self.name.is_empty() || self.name.starts_with("*.") || self.stage == Stage::Quota
    }

    fn concerns(&self, site: &Site) -> bool {
        let has_left_out = site.record.census.count(self.stage) > 0;
        let domain = (!self.name.starts_with("*.")).then(|| domain_key(&self.name));
        let shares_quota = || Some(site.domain) == domain || site.record.may_be_embedded_by(domain);
        site_matches(&self.name, &site.record.name)
            || has_left_out && (self.name.is_empty() || self.stage == Stage::Quota && shares_quota())
    }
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
        let freed = frees.filter(|_| number > 0).map(|stage| Freed { name: name.to_owned(), stage, number });
        let is_concerned = |site: &Site| {
            site_matches(name, &site.record.name) || freed.as_ref().is_some_and(|freed| freed.concerns(site))
        };
        let key = site_key(name);
        let mut keys: Vec<Key> =
            self.active.values().filter(|site| is_concerned(site)).map(|site| site.key).collect();
        keys.extend((self.roster.work(key).is_some() && !keys.contains(&key)).then_some(key));
        // Only a site itself knows whether it is concerned, so each on the shelf gets a turn.
        if freed.as_ref().is_some_and(Freed::reaches_other_sites) {
            for key in self.roster.all().into_iter().filter(|key| !self.active.contains_key(key)) {
                self.roster.set(key, self.roster.work(key).unwrap_or_default().max(1));
            }
        }
        self.freed.extend(freed);
        for key in keys {
            let mut site = self.take(key)?;
            self.take_up_freed(&mut site)?;
            self.wake(&mut site);
            self.put(site);
        }
        // Paused sites may be on the shelf.
        for (_, key) in self.alarms.split_off(&(Moment::NEVER, Key(0))) {
            self.rouse(key);
        }
        Ok(())
    }

    /// Has a site judge again what it left out, if a change since it last did may have freed any of that.
    pub(super) fn take_up_freed(&mut self, site: &mut Site) -> Result<()> {
        let news = &self.freed[self.freed.partition_point(|freed| freed.number <= site.record.steered)..];
        let (mut number, mut traps) = (None, false);
        for freed in news.iter().filter(|freed| freed.concerns(site)) {
            (number, traps) = (Some(freed.number), traps || freed.stage == Stage::Trap);
        }
        let Some(number) = number else { return Ok(()) };
        site.record.steered = number;
        site.record.reopen_held(traps);
        // Whatever still holds is noticed anew.
        self.ledger.update(&mut self.shelf, site.key, |tally| tally.noticed = None)?;
        self.notice(&Notice::Freed { site: site.record.name.clone(), traps });
        self.renders.release_starved(&mut self.shelf, site.key)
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
