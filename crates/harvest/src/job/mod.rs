//! A job: the settings in force, in the forms that the frontier and the client take.

mod browser;
mod examined;
mod file;
mod settings;
mod shared;
mod upload;
mod values;

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use messor_courtesy::Retries;
use messor_frontier::{Breadth, Limits, Policy, RobotsPolicy, Scope};
use messor_model::site_matches;
use regex::Regex;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::error::{Error, Result};
pub(crate) use browser::Rendering;
pub use examined::Terms;
pub use file::Listeners;
pub use settings::Settings;
pub(crate) use settings::{Browser, ScopeChoice};
use settings::{Preset, RobotsChoice, SiteSettings, Switch};
use values::{Network, Text};
pub(crate) use values::{SitePattern, Size, Span};

const DEFAULTS: &str = r#"
    warc-size = "1GB"
    min-free-space = "250MB"
    dedup = "on"
    only-new = false
    browser = "auto"
    browser-share = 25
    page-time = "30s"
    page-actions = 500
    allow-script-posts = false
    allow-trackers = false
    screenshots = false
    page-text = false
    scope = "prefix"
    obey-nofollow = false
    all-renditions = false
    traps = "on"
    delay = "auto"
    shared-host-delay = "100ms"
    max-crawl-delay = "5m"
    per-address = 8
    address-rate = 10
    robots = "obey"
    robots-agent = "messor"
    max-hops = "none"
    max-embed-hops = 3
    max-per-site = "none"
    max-bytes-per-domain = "none"
    max-sites-per-domain = "none"
    max-size = "none"
    max-time = "none"
    connections = 1000
    active-sites = 50000
    timeout = "20m"
    silence = "30s"
    retries = 3
    retry-delay = "30s"
    strict-tls = false
    lease = "60s"
"#;

const NATIONAL: &str = r#"
    scope = "domain-or-prefix"
    delay = "10s"
    max-hops = 20
    max-per-site = 10000
    max-sites-per-domain = 1000
    max-size = "100MB"
"#;

/// Files kept for the archive, the state, indexes and the standard streams.
const FILES_RESERVED: u64 = 64;
const MAX_IDLE_CONNECTIONS: u64 = 6000;

/// Settings with every default filled in.
#[derive(Debug)]
pub(crate) struct Job {
    settings: Settings,
    connections: usize,
    idle_connections: usize,
    chromium: Option<PathBuf>,
}

fn given<T: Clone>(setting: &Option<T>) -> T {
    setting.clone().expect("the defaults name every such setting")
}

fn value<T: Clone>(setting: &Option<Text<T>>) -> T {
    given(setting).0
}

fn values<T: Clone>(list: &[Text<T>]) -> Vec<T> {
    list.iter().map(|item| item.0.clone()).collect()
}

/// Raises the limit on open files as far as it goes, and gives it.
fn open_files() -> u64 {
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    // Where that is refused, the present limit holds.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    getrlimit(Resource::Nofile).current.unwrap_or(1 << 20)
}

impl Job {
    /// `earlier` are the settings of a harvest that is resumed without naming its seeds again.
    pub(crate) fn new(
        asked: &Settings,
        earlier: Option<&Settings>,
        typed_addresses: &[IpAddr],
    ) -> Result<Self> {
        let built_in = |text| Settings::parse(text).map_err(Error::Failed);
        let mut settings = asked.clone();
        settings.allow_network.extend(typed_addresses.iter().map(|&ip| Text(Network(ip.into()))));
        if asked.preset == Some(Preset::National)
            && earlier.is_none_or(|earlier| earlier.preset != asked.preset)
        {
            settings = settings.over(&built_in(NATIONAL)?)?;
        }
        if let Some(earlier) = earlier {
            let max_time = earlier.max_time.clone().filter(|_| !asked.reopens());
            settings = settings.over(&Settings { max_time, ..earlier.clone() })?;
        }
        settings = settings.over(&built_in(DEFAULTS)?)?;
        if settings.preset.is_some() && settings.contact.is_none() {
            let problem =
                "--preset national needs --contact URL: a page that tells webmasters who is harvesting";
            return Err(Error::Usage(problem.into()));
        }
        if value(&settings.timeout).0.is_zero() || value(&settings.silence).0.is_zero() {
            return Err(Error::Usage("--timeout and --silence must be longer than 0".into()));
        }
        if value(&settings.lease).0 < Duration::from_secs(1) {
            return Err(Error::Usage("--lease must be 1s or more".into()));
        }
        if let Some(path) = &settings.ca_file {
            std::fs::File::open(path)
                .map_err(|error| Error::Usage(format!("--ca-file {}: {error}", path.display())))?;
        }
        // DNS takes an eighth; a request may hold two sockets and a spool file.
        let files = (open_files() / 8 * 7).saturating_sub(FILES_RESERVED);
        let connections = u64::from(given(&settings.connections).get()).min(files / 4).max(1);
        let idle_connections = files.saturating_sub(connections * 3).min(MAX_IDLE_CONNECTIONS) / 8 * 7;
        let job = Self {
            chromium: browser::find(&settings)?,
            settings,
            connections: connections as usize,
            idle_connections: idle_connections as usize,
        };
        job.upload_plan()?;
        Ok(job)
    }

    /// A harvest's recorded settings, for reading its rules alone.
    pub(crate) fn recorded(settings: &Settings) -> Result<Self> {
        let settings = settings.over(&Settings::parse(DEFAULTS).map_err(Error::Failed)?)?;
        Ok(Self { settings, connections: 1, idle_connections: 0, chromium: None })
    }

    /// The job as a file that, beside the harvest's seed list, repeats it.
    pub(crate) fn to_toml(&self) -> Result<String> {
        let absolute = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone());
        let recorded = Settings {
            urls: Vec::new(),
            seeds: vec![crate::collection::SEEDS.into()],
            ca_file: self.settings.ca_file.as_ref().map(absolute),
            chromium: self.settings.chromium.as_ref().and(self.chromium.as_ref()).map(absolute),
            out: None,
            state_dir: None,
            reopen: None,
            retry_failed: None,
            every: None,
            cluster: None,
            console: None,
            console_token_file: None,
            console_host: Vec::new(),
            suggestions: None,
            ..self.settings.clone()
        };
        toml::to_string(&recorded)
            .map_err(|error| Error::Usage(format!("the settings cannot be recorded: {error}")))
    }

    /// The first option that gives this job another scope than `earlier` had.
    pub(crate) fn scope_change(&self, earlier: &Settings) -> Option<&'static str> {
        fn set<T: ToString>(list: &[Text<T>]) -> BTreeSet<String> {
            list.iter().map(|item| item.0.to_string()).collect()
        }
        let now = &self.settings;
        let changes = [
            ("--scope", now.scope != earlier.scope),
            ("--suffix", set(&now.suffix) != set(&earlier.suffix)),
            ("--include", set(&now.include) != set(&earlier.include)),
            ("--exclude", set(&now.exclude) != set(&earlier.exclude)),
        ];
        changes.into_iter().find(|(_, changed)| *changed).map(|(option, _)| option)
    }

    /// A harvest cannot be made full, or partial, half way.
    pub(crate) fn check_only_new(&self, earlier: &Settings, harvest: &str) -> Result<()> {
        let way = match (self.only_new(), earlier.only_new == Some(true)) {
            (true, false) => "without",
            (false, true) => "with",
            _ => return Ok(()),
        };
        Err(Error::Usage(format!(
            "harvest {harvest} was begun {way} --only-new, and can only go on {way} it"
        )))
    }

    /// The scope before any seed is added.
    pub(crate) fn scope(&self) -> Scope {
        let breadth = match given(&self.settings.scope) {
            ScopeChoice::Page => Breadth::Page,
            ScopeChoice::Prefix => Breadth::Prefix,
            ScopeChoice::Site => Breadth::Site,
            ScopeChoice::Domain => Breadth::Domain,
            ScopeChoice::DomainOrPrefix => Breadth::DomainOrPrefix,
        };
        let mut scope =
            Scope::new(breadth, values::<Regex>(&self.settings.include), values(&self.settings.exclude));
        self.settings.suffix.iter().for_each(|suffix| scope.include_prefix(&suffix.0.0, true, "/"));
        scope
    }

    pub(crate) fn policy(&self) -> Policy {
        let all = &self.settings;
        Policy {
            limits: self.limits(&SiteSettings::default()),
            overrides: all.sites.iter().map(|(name, site)| (name.clone(), self.limits(site))).collect(),
            shared_host_delay: value(&all.shared_host_delay).0,
            max_crawl_delay: value(&all.max_crawl_delay).0,
            connections: self.connections,
            per_address: given(&all.per_address),
            address_rate: given(&all.address_rate),
            max_embed_hops: given(&all.max_embed_hops),
            max_sites_per_domain: value(&all.max_sites_per_domain).0,
            retries: Retries { count: given(&all.retries), first_wait: self.retry_delay() },
            obey_nofollow: given(&all.obey_nofollow),
            not_a_trap: values(&all.not_a_trap),
            active_sites: given(&all.active_sites).get() as usize,
            browser: self.browser_policy(),
            ..Policy::unlimited()
        }
    }

    fn limits(&self, site: &SiteSettings) -> Limits {
        fn own<T: Clone>(site: &Option<Text<T>>, all: &Option<Text<T>>) -> T {
            value(if site.is_some() { site } else { all })
        }
        let all = &self.settings;
        Limits {
            delay: own(&site.delay, &all.delay).0,
            max_hops: own(&site.max_hops, &all.max_hops).0,
            has_own_max_hops: site.max_hops.is_some(),
            max_per_site: own(&site.max_per_site, &all.max_per_site).0.map(Into::into),
            max_bytes_per_domain: own(&site.max_bytes_per_domain, &all.max_bytes_per_domain)
                .0
                .map(|size| size.0),
            max_size: own(&site.max_size, &all.max_size).0.map(|size| size.0),
            robots: match given(&site.robots.or(all.robots)) {
                RobotsChoice::Obey => RobotsPolicy::Obey,
                RobotsChoice::Embeds => RobotsPolicy::Embeds,
                RobotsChoice::Ignore => RobotsPolicy::Ignore,
            },
            ignore_traps: site.traps.or(all.traps) == Some(Switch::Off),
            ..Limits::default()
        }
    }

    pub(crate) fn client(&self, spool: &Path) -> messor_fetch::Config {
        let all = &self.settings;
        messor_fetch::Config {
            user_agent: self.user_agent(),
            resolve: values(&all.resolve),
            allow: all.allow_network.iter().map(|network| network.0.0).collect(),
            dns_servers: all.dns_server.iter().map(|server| server.0.0).collect(),
            proxy: all.proxy.clone().map(|proxy| proxy.0),
            strict_tls: given(&all.strict_tls),
            extra_roots: all.ca_file.clone(),
            silence: value(&all.silence).0,
            idle_connections: self.idle_connections,
            spool_dir: spool.to_owned(),
        }
    }

    pub(crate) fn user_agent(&self) -> String {
        let contact = self.contact().map(|url| format!(" +{url}")).unwrap_or_default();
        let ours = || format!("Mozilla/5.0 (compatible; messor/{}{contact})", env!("CARGO_PKG_VERSION"));
        self.settings.user_agent.as_ref().map_or_else(ours, |agent| agent.0.0.clone())
    }

    pub(crate) fn contact(&self) -> Option<&str> {
        self.settings.contact.as_ref().map(|contact| contact.0.0.as_str())
    }

    pub(crate) fn robots_agent(&self) -> String {
        value(&self.settings.robots_agent).0
    }

    /// The job's policy, and the sites' tables that name another or lie under one that does.
    pub(crate) fn robots_policies(&self) -> (String, Vec<(&str, String)>) {
        let name = |choice: Option<RobotsChoice>| {
            format!("{:?}", given(&choice.or(self.settings.robots))).to_lowercase()
        };
        let (usual, tables) = (name(None), self.settings.sites.iter());
        let mut tables: Vec<_> = tables.map(|(site, table)| (site.as_str(), name(table.robots))).collect();
        let others: Vec<&str> =
            tables.iter().filter(|(_, policy)| *policy != usual).map(|(site, _)| *site).collect();
        tables.retain(|(site, _)| others.iter().any(|other| other == site || site_matches(other, site)));
        (usual, tables)
    }

    pub(crate) fn dedups(&self) -> bool {
        given(&self.settings.dedup) == Switch::On
    }

    pub(crate) fn only_new(&self) -> bool {
        given(&self.settings.only_new)
    }

    pub(crate) fn all_renditions(&self) -> bool {
        given(&self.settings.all_renditions)
    }

    pub(crate) fn timeout(&self) -> Duration {
        value(&self.settings.timeout).0
    }

    pub(crate) fn retry_delay(&self) -> Duration {
        value(&self.settings.retry_delay).0
    }

    pub(crate) fn max_time(&self) -> Option<Duration> {
        value(&self.settings.max_time).0.map(|span| span.0)
    }

    pub(crate) fn warc_size(&self) -> u64 {
        value(&self.settings.warc_size).0
    }

    /// The free space to keep on a disk of this size.
    pub(crate) fn min_free_space(&self, disk: u64) -> u64 {
        const DEFAULT: u64 = 250_000_000;
        match value(&self.settings.min_free_space).0 {
            DEFAULT => DEFAULT.min(disk / 20),
            chosen => chosen,
        }
    }

    /// The connections that are left, if the open-file limit holds them down.
    pub(crate) fn fewer_connections(&self) -> Option<usize> {
        (self.connections < given(&self.settings.connections).get() as usize).then_some(self.connections)
    }
}
