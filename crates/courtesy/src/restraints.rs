//! What sites' owners and the operator have asked a harvest not to do: pauses, blocks and slow-downs.
//!
//! A site is a name, or `*.name` for it and all under it. Where several apply, the strictest holds.

use std::time::Duration;

use hashbrown::HashMap;
use messor_model::with_parents;
use regex::Regex;

#[derive(Clone, Debug)]
pub enum Restraint {
    Pause {
        site: String,
        is_on: bool,
    },
    /// No pause is shorter than this. The owner's and the operator's do not replace each other.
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
}

/// All that holds for one site.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SiteRestraints {
    pub is_paused: bool,
    pub is_blocked: bool,
    pub operators_delay: Duration,
    pub owners_delay: Duration,
}

impl SiteRestraints {
    pub fn least_delay(&self) -> Duration {
        self.operators_delay.max(self.owners_delay)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Restraints {
    sites: HashMap<String, SiteRestraints>,
    patterns: Vec<Regex>,
}

impl Restraints {
    pub fn apply(&mut self, restraint: &Restraint) {
        match restraint {
            Restraint::Pause { site, is_on } => {
                self.sites.entry(site.clone()).or_default().is_paused = *is_on
            }
            Restraint::Block { site, is_on } => {
                self.sites.entry(site.clone()).or_default().is_blocked = *is_on
            }
            Restraint::Slow { site, delay, is_owners } => {
                let site = self.sites.entry(site.clone()).or_default();
                *if *is_owners { &mut site.owners_delay } else { &mut site.operators_delay } = *delay;
            }
            Restraint::BlockPattern { pattern, is_on } => {
                self.patterns.retain(|known| known.as_str() != pattern.as_str());
                self.patterns.extend(is_on.then(|| pattern.clone()));
            }
        }
    }

    pub fn on(&self, site: &str) -> SiteRestraints {
        if self.sites.is_empty() {
            return SiteRestraints::default();
        }
        let wider = with_parents(site).filter_map(|name| self.sites.get(&format!("*.{name}")));
        self.sites.get(site).into_iter().chain(wider).fold(SiteRestraints::default(), |all, one| {
            SiteRestraints {
                is_paused: all.is_paused || one.is_paused,
                is_blocked: all.is_blocked || one.is_blocked,
                operators_delay: all.operators_delay.max(one.operators_delay),
                owners_delay: all.owners_delay.max(one.owners_delay),
            }
        })
    }

    /// Whether applying it would leave all as it is.
    pub fn has_already(&self, restraint: &Restraint) -> bool {
        let own = |site: &String| self.sites.get(site).copied().unwrap_or_default();
        match restraint {
            Restraint::Pause { site, is_on } => own(site).is_paused == *is_on,
            Restraint::Block { site, is_on } => own(site).is_blocked == *is_on,
            Restraint::Slow { site, delay, is_owners: true } => own(site).owners_delay == *delay,
            Restraint::Slow { site, delay, .. } => own(site).operators_delay == *delay,
            Restraint::BlockPattern { pattern, is_on } => {
                self.patterns.iter().any(|known| known.as_str() == pattern.as_str()) == *is_on
            }
        }
    }

    pub fn pattern_blocking(&self, url: &str) -> Option<&Regex> {
        self.patterns.iter().find(|pattern| pattern.is_match(url))
    }
}
