//! The operator's rules, with every default filled in.

use std::collections::HashMap;
use std::time::Duration;

use regex::Regex;

use crate::names::with_parents;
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
    pub max_bytes_per_domain: Option<u64>,
    pub max_size: Option<u64>,
    pub robots: RobotsPolicy,
    pub ignore_traps: bool,
    /// These three come from steering alone.
    pub is_paused: bool,
    pub is_blocked: bool,
    pub least_delay: Duration,
}

/// What the operator has changed for a site while the harvest ran.
#[derive(Clone, Debug, Default)]
pub struct Steered {
    pub(crate) is_paused: bool,
    pub(crate) is_blocked: bool,
    /// Neither shortens the other.
    pub(crate) operators_delay: Duration,
    pub(crate) owners_delay: Duration,
    pub(crate) captures: Option<u64>,
    pub(crate) bytes: Option<u64>,
    pub(crate) ignore_traps: bool,
    pub(crate) not_a_trap: Vec<Regex>,
}

/// Courtesy and limits for a whole harvest. The fields are the options of the same names.
#[derive(Clone, Debug)]
pub struct Policy {
    pub limits: Limits,
    /// By site name, or by `*.name` for a name and all under it.
    pub overrides: HashMap<String, Limits>,
    /// Named in the same way: the largest depth of each site's seeds, where one of them has a depth.
    pub depths: HashMap<String, u16>,
    pub shared_host_delay: Duration,
    pub max_crawl_delay: Duration,
    pub connections: usize,
    pub per_address: u32,
    pub address_rate: u32,
    pub max_embed_hops: u8,
    pub max_sites_per_domain: Option<u64>,
    pub retries: u8,
    pub retry_delay: Duration,
    pub obey_nofollow: bool,
    pub not_a_trap: Vec<Regex>,
    pub active_sites: usize,
    pub browser: BrowserPolicy,
    pub territory: Territory,
    /// Both are filled by [`Self::steer`].
    pub steered: HashMap<String, Steered>,
    pub blocked: Vec<Regex>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            limits: Limits::default(),
            overrides: HashMap::new(),
            depths: HashMap::new(),
            shared_host_delay: Duration::from_millis(100),
            max_crawl_delay: Duration::from_secs(300),
            connections: 1000,
            per_address: 8,
            address_rate: 10,
            max_embed_hops: 3,
            max_sites_per_domain: None,
            retries: 3,
            retry_delay: Duration::from_secs(30),
            obey_nofollow: false,
            not_a_trap: Vec::new(),
            active_sites: 50_000,
            browser: BrowserPolicy::Never,
            territory: Territory::default(),
            steered: HashMap::new(),
            blocked: Vec::new(),
        }
    }
}

impl Policy {
    fn steered_of<'a>(&'a self, site: &'a str) -> impl Iterator<Item = &'a Steered> {
        let patterns = with_parents(site).filter(|_| !self.steered.is_empty());
        self.steered
            .get(site)
            .into_iter()
            .chain(patterns.filter_map(|name| self.steered.get(&format!("*.{name}"))))
    }

    /// A site's limits, with its table and the operator's changes.
    pub fn limits_of(&self, site: &str) -> Limits {
        self.steered_of(site).fold(self.job_limits_of(site), |limits, steered| Limits {
            is_paused: limits.is_paused || steered.is_paused,
            is_blocked: limits.is_blocked || steered.is_blocked,
            least_delay: limits.least_delay.max(steered.operators_delay).max(steered.owners_delay),
            ignore_traps: limits.ignore_traps || steered.ignore_traps,
            max_per_site: limits.max_per_site.map(|limit| limit.max(steered.captures.unwrap_or(0))),
            max_bytes_per_domain: limits
                .max_bytes_per_domain
                .map(|limit| limit.max(steered.bytes.unwrap_or(0))),
            ..limits
        })
    }

    /// What steering has changed for a site, in words.
    pub(crate) fn changes_to(&self, site: &str) -> Vec<String> {
        if self.steered.is_empty() {
            return Vec::new();
        }
        let (before, now) = (self.job_limits_of(site), self.limits_of(site));
        let raised = |from: Option<u64>, to: Option<u64>, unit: &str| {
            to.filter(|_| to != from).map(|to| format!("quota raised to {to} {unit}"))
        };
        let is_overruled =
            self.steered_of(site).any(|steered| steered.ignore_traps || !steered.not_a_trap.is_empty());
        let changes = [
            raised(before.max_per_site, now.max_per_site, "captures"),
            raised(before.max_bytes_per_domain, now.max_bytes_per_domain, "bytes"),
            (!now.least_delay.is_zero()).then(|| format!("slowed to {:?}", now.least_delay)),
            is_overruled.then(|| "trap rules overruled".to_owned()),
        ];
        changes.into_iter().flatten().collect()
    }

    pub(crate) fn is_no_trap(&self, site: &str, url: &str) -> bool {
        let steered = self.steered_of(site).flat_map(|steered| &steered.not_a_trap);
        self.not_a_trap.iter().chain(steered).any(|pattern| pattern.is_match(url))
    }

    fn job_limits_of(&self, site: &str) -> Limits {
        let by_pattern = || with_parents(site).find_map(|name| self.overrides.get(&format!("*.{name}")));
        let table =
            (!self.overrides.is_empty()).then(|| self.overrides.get(site).or_else(by_pattern)).flatten();
        let limits = *table.unwrap_or(&self.limits);
        match self.depth_of(site).filter(|_| !limits.has_own_max_hops) {
            Some(depth) => Limits { max_hops: Some(depth).filter(|depth| *depth < u16::MAX), ..limits },
            None => limits,
        }
    }

    pub(crate) fn depth_of(&self, site: &str) -> Option<u16> {
        if self.depths.is_empty() {
            return None;
        }
        let by_pattern = with_parents(site).filter_map(|name| self.depths.get(&format!("*.{name}")));
        self.depths.get(site).into_iter().chain(by_pattern).max().copied()
    }

    pub(crate) fn allow_depth(&mut self, site: &str, depth: u16) {
        self.depths.entry(site.to_owned()).and_modify(|known| *known = depth.max(*known)).or_insert(depth);
    }

    pub(crate) fn has_hop_limits(&self) -> bool {
        self.limits.max_hops.is_some() || !self.overrides.is_empty() || !self.depths.is_empty()
    }

    /// Whether any site may run out of captures or bytes.
    pub(crate) fn has_quotas(&self) -> bool {
        self.limits.max_per_site.or(self.limits.max_bytes_per_domain).is_some() || !self.overrides.is_empty()
    }

    /// The wait after the given number of failures.
    pub(crate) fn retry_wait(&self, failures: u8) -> Duration {
        self.retry_delay.saturating_mul(1 << failures.saturating_sub(1).min(10))
    }
}
