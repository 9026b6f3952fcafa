//! Changes to the rules while the harvest runs.

use std::sync::Arc;

use messor_courtesy::Restraint::{Block, BlockPattern, Pause, Slow};
use messor_model::{Cause, Key, Stage, domain_key, site_key, site_matches};

use super::Frontier;
use crate::account::Account;
use crate::policy::{Policy, Steering, Veto};
use crate::progress::Incident;
use crate::shelf::{Result, Shelf};
use crate::site::Site;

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

    pub fn heed(&mut self, veto: Arc<dyn Veto>) {
        self.policy.vetoes.push(veto);
    }

    /// Applies a change. All changes are applied again in each run; a site takes up what was left out of it
    /// only for a `number` above that of the last time.
    pub fn steer(&mut self, steering: &Steering, number: u32) -> Result<()> {
        self.policy.steer(steering);
        let (name, frees) = match steering {
            Steering::Restrain(Pause { site, .. } | Slow { site, .. }) => (site.as_str(), None),
            Steering::Restrain(Block { site, is_on }) => (site.as_str(), (!is_on).then_some(Stage::Excluded)),
            Steering::Restrain(BlockPattern { is_on, .. }) => ("", (!is_on).then_some(Stage::Excluded)),
            Steering::Quota { site, .. } => (site.as_str(), Some(Stage::Quota)),
            Steering::NotATrap { site, .. } => (site.as_str(), Some(Stage::Trap)),
        };
        let freed = frees.filter(|_| number > 0).map(|stage| Freed { name: name.to_owned(), stage, number });
        let is_concerned = |site: &Site| {
            site_matches(name, &site.record.name) || freed.as_ref().is_some_and(|freed| freed.concerns(site))
        };
        let key = site_key(name);
        let mut keys: Vec<Key> =
            self.residents.all().filter(|site| is_concerned(site)).map(|site| site.key).collect();
        keys.extend((self.roster.work(key).is_some() && !keys.contains(&key)).then_some(key));
        // Only a site itself knows whether it is concerned, so each on the shelf gets a turn.
        if freed.as_ref().is_some_and(Freed::reaches_other_sites) {
            for key in self.roster.all().into_iter().filter(|key| self.residents.get(*key).is_none()) {
                self.roster.set(key, self.roster.work(key).unwrap_or_default().max(1));
            }
        }
        self.freed.extend(freed);
        for key in keys {
            let mut site = self.take(key)?;
            self.take_up_freed(&mut site)?;
            self.wake(&mut site);
            self.residents.put(site);
        }
        // Paused sites may be on the shelf.
        for key in self.timetable.take_paused() {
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
        self.outcomes.notice(&mut self.shelf, &Incident::Freed { site: site.record.name.clone(), traps });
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
        let mut accounts = Vec::new();
        for &key in self.residents.changed() {
            accounts.push(match self.residents.get(key) {
                Some(site) => {
                    let tally = self.ledger.get(&mut self.shelf, key)?;
                    let mut account =
                        Account::of(&site.record, tally, &self.policy, self.outcomes.totals.now);
                    if self.renders.has(key) {
                        account.add_browser_gap(&mut self.shelf, key)?;
                    }
                    account
                }
                None => crate::read_account(&mut self.shelf, key, &self.policy, self.outcomes.totals.now)?.0,
            });
        }
        Ok(accounts)
    }
}
