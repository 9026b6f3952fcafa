//! The operator's rules, with every default filled in.

use std::collections::HashMap;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use messor_courtesy::{Restraint, Restraints, Retries, SiteRestraints};
use messor_model::{Key, Outcome, site_key, with_parents};
use regex::Regex;
use url::Url;

use crate::scope::Breadth;
use crate::territory::Territory;

/// Which requests robots.txt governs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RobotsPolicy {
    /// All of them.
    #[default]
    Obey,
    /// Links, but not what a page needs for display.
    Embeds,
    /// None.
    Ignore,
}

/// Which pages with scripts are rendered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BrowserPolicy {
    #[default]
    Never,
    /// Those of templates where it pays.
    Auto,
    Always,
}

/// The rules that a job may set differently for one site. `None` is no limit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// The pause between requests; `None` follows the site's response time.
    pub delay: Option<Duration>,
    pub max_hops: Option<u16>,
    /// Whether the site's table sets that, which beats its seeds' depth.
    pub has_own_max_hops: bool,
    pub max_per_site: Option<u64>,
    /// The same.
    pub has_own_max_per_site: bool,
    pub max_bytes_per_domain: Option<u64>,
    pub max_size: Option<u64>,
    pub robots: RobotsPolicy,
    pub ignore_traps: bool,
    /// What its table has in place of its seeds' scope, and of the job's browser.
    pub breadth: Option<Breadth>,
    pub browser: Option<BrowserPolicy>,
    pub restraints: SiteRestraints,
}

/// One change by the operator. A site is a name, or `*.name` for it and all under it.
#[derive(Clone, Debug)]
pub enum Steering {
    Restrain(Restraint),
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

/// What the operator has allowed a site beyond the job.
#[derive(Clone, Debug, Default)]
struct Allowance {
    captures: Option<u64>,
    bytes: Option<u64>,
    ignore_traps: bool,
    not_a_trap: Vec<Regex>,
}

/// All that has changed since the job was read.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    restraints: Restraints,
    allowances: HashMap<String, Allowance>,
    /// By site name or `*.name`: the largest depth of its seeds, where one of them has a depth.
    depths: HashMap<String, u16>,
    /// The largest quota of a site's seeds.
    seed_quotas: HashMap<Key, u64>,
}

/// Keeps URLs from being requested, for reasons that lie outside the harvest.
pub trait Veto: Debug + Send + Sync {
    fn against(&self, url: &Url) -> Option<Outcome>;
}

/// Courtesy and limits for a whole harvest. The fields are the options of the same names.
#[derive(Clone, Debug)]
pub struct Policy {
    pub limits: Limits,
    /// By site name, or by `*.name` for a name and all under it.
    pub overrides: HashMap<String, Limits>,
    pub shared_host_delay: Duration,
    pub max_crawl_delay: Duration,
    pub connections: usize,
    pub per_address: u32,
    pub address_rate: u32,
    pub max_embed_hops: u8,
    pub max_sites_per_domain: Option<u64>,
    pub retries: Retries,
    pub obey_nofollow: bool,
    pub follows_forms: bool,
    pub not_a_trap: Vec<Regex>,
    /// Whether parked names, aliases, farms and foreign platforms are only sampled.
    pub judges_domains: bool,
    pub languages: Vec<String>,
    pub active_sites: usize,
    pub browser: BrowserPolicy,
    /// Whether a page that is not worth exploring is still loaded, for its picture or its text.
    pub depicts_all: bool,
    pub territory: Territory,
    pub changes: Changes,
    pub vetoes: Vec<Arc<dyn Veto>>,
}

impl Policy {
    /// One request at a time to each site, and no other limit. A job's rules start from this.
    pub fn unlimited() -> Self {
        Self {
            limits: Limits::default(),
            overrides: HashMap::new(),
            shared_host_delay: Duration::MAX,
            max_crawl_delay: Duration::MAX,
            connections: usize::MAX / 4,
            per_address: 0,
            address_rate: 0,
            max_embed_hops: u8::MAX,
            max_sites_per_domain: None,
            retries: Retries { count: 0, first_wait: Duration::ZERO },
            obey_nofollow: false,
            follows_forms: false,
            not_a_trap: Vec::new(),
            judges_domains: false,
            languages: Vec::new(),
            active_sites: usize::MAX,
            browser: BrowserPolicy::Never,
            depicts_all: false,
            territory: Territory::default(),
            changes: Changes::default(),
            vetoes: Vec::new(),
        }
    }

    pub fn steer(&mut self, steering: &Steering) {
        match steering {
            Steering::Restrain(restraint) => self.changes.restraints.apply(restraint),
            Steering::Quota { site, captures, bytes } => {
                let site = self.changes.allowances.entry(site.clone()).or_default();
                (site.captures, site.bytes) = (site.captures.max(*captures), site.bytes.max(*bytes));
            }
            Steering::NotATrap { site, pattern } => {
                let site = self.changes.allowances.entry(site.clone()).or_default();
                site.ignore_traps |= pattern.is_none();
                site.not_a_trap.extend(pattern.clone());
            }
        }
    }

    fn allowances_of<'a>(&'a self, site: &'a str) -> impl Iterator<Item = &'a Allowance> {
        let all = &self.changes.allowances;
        let patterns = with_parents(site).filter(|_| !all.is_empty());
        all.get(site).into_iter().chain(patterns.filter_map(|name| all.get(&format!("*.{name}"))))
    }

    /// A site's limits, with its table and the operator's changes.
    pub fn limits_of(&self, site: &str) -> Limits {
        let limits = Limits { restraints: self.changes.restraints.on(site), ..self.job_limits_of(site) };
        self.allowances_of(site).fold(limits, |limits, allowed| Limits {
            ignore_traps: limits.ignore_traps || allowed.ignore_traps,
            max_per_site: limits.max_per_site.map(|limit| limit.max(allowed.captures.unwrap_or(0))),
            max_bytes_per_domain: limits
                .max_bytes_per_domain
                .map(|limit| limit.max(allowed.bytes.unwrap_or(0))),
            ..limits
        })
    }

    /// What steering has changed for a site, in words.
    pub(crate) fn changes_to(&self, site: &str) -> Vec<String> {
        let (before, now) = (self.job_limits_of(site), self.limits_of(site));
        let raised = |from: Option<u64>, to: Option<u64>, unit: &str| {
            to.filter(|_| to != from).map(|to| format!("quota raised to {to} {unit}"))
        };
        let slowed = Some(now.restraints.least_delay()).filter(|delay| !delay.is_zero());
        let is_overruled =
            self.allowances_of(site).any(|allowed| allowed.ignore_traps || !allowed.not_a_trap.is_empty());
        let changes = [
            raised(before.max_per_site, now.max_per_site, "captures"),
            raised(before.max_bytes_per_domain, now.max_bytes_per_domain, "bytes"),
            slowed.map(|delay| format!("slowed to {delay:?}")),
            is_overruled.then(|| "trap rules overruled".to_owned()),
        ];
        changes.into_iter().flatten().collect()
    }

    /// Whether a pause, a slow-down or a block, or the lifting of one, would leave all as it is.
    pub fn has_already(&self, steering: &Steering) -> bool {
        matches!(steering, Steering::Restrain(restraint) if self.changes.restraints.has_already(restraint))
    }

    pub(crate) fn pattern_blocking(&self, url: &str) -> Option<&Regex> {
        self.changes.restraints.pattern_blocking(url)
    }

    pub(crate) fn is_no_trap(&self, site: &str, url: &str) -> bool {
        let steered = self.allowances_of(site).flat_map(|allowed| &allowed.not_a_trap);
        self.not_a_trap.iter().chain(steered).any(|pattern| pattern.is_match(url))
    }

    fn job_limits_of(&self, site: &str) -> Limits {
        let by_pattern = || with_parents(site).find_map(|name| self.overrides.get(&format!("*.{name}")));
        let table =
            (!self.overrides.is_empty()).then(|| self.overrides.get(site).or_else(by_pattern)).flatten();
        let mut limits = *table.unwrap_or(&self.limits);
        if !self.changes.seed_quotas.is_empty()
            && let Some(&quota) =
                self.changes.seed_quotas.get(&site_key(site)).filter(|_| !limits.has_own_max_per_site)
        {
            limits.max_per_site = Some(quota).filter(|quota| *quota < u64::MAX);
        }
        match self.depth_of(site).filter(|_| !limits.has_own_max_hops) {
            Some(depth) => Limits { max_hops: Some(depth).filter(|depth| *depth < u16::MAX), ..limits },
            None => limits,
        }
    }

    pub(crate) fn depth_of(&self, site: &str) -> Option<u16> {
        if self.changes.depths.is_empty() {
            return None;
        }
        let by_pattern = with_parents(site).filter_map(|name| self.changes.depths.get(&format!("*.{name}")));
        self.changes.depths.get(site).into_iter().chain(by_pattern).max().copied()
    }

    pub(crate) fn allow_depth(&mut self, site: &str, depth: u16) {
        self.changes
            .depths
            .entry(site.to_owned())
            .and_modify(|known| *known = depth.max(*known))
            .or_insert(depth);
    }

    pub(crate) fn allow_seed_quota(&mut self, site: &str, captures: u64) {
        let known = self.changes.seed_quotas.entry(site_key(site)).or_default();
        *known = captures.max(*known);
    }

    pub(crate) fn browser_of(&self, site: &str) -> BrowserPolicy {
        let own = (!self.overrides.is_empty()).then(|| self.job_limits_of(site).browser);
        own.flatten().unwrap_or(self.browser)
    }

    pub(crate) fn renders_any(&self) -> bool {
        let wants = |limits: &Limits| limits.browser.is_some_and(|own| own != BrowserPolicy::Never);
        self.browser != BrowserPolicy::Never || self.overrides.values().any(wants)
    }

    pub(crate) fn has_hop_limits(&self) -> bool {
        self.limits.max_hops.is_some() || !self.overrides.is_empty() || !self.changes.depths.is_empty()
    }

    /// Whether any site may run out of captures or bytes.
    pub(crate) fn has_quotas(&self) -> bool {
        self.limits.max_per_site.or(self.limits.max_bytes_per_domain).is_some()
            || !self.overrides.is_empty()
            || !self.changes.seed_quotas.is_empty()
    }
}
