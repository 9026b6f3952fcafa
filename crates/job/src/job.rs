//! A job: the settings in force.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use messor_browser::find_chromium;
use messor_bucket::Depot;
use messor_model::site_matches;
use rustix::process::{Resource, getrlimit};

use crate::error::{Error, Result};
use crate::options::{Kept, Named};
use crate::secrets::Secrets;
use crate::settings::Http;
use crate::settings::{Browser, OPTIONS, Preset, RobotsChoice, Settings, Switch};
use crate::values::{Network, Text};

/// Files kept for the archive, the state, indexes and the standard streams.
const FILES_RESERVED: u64 = 64;
const MAX_IDLE_CONNECTIONS: u64 = 6000;

static USUAL_FREE_SPACE: LazyLock<u64> = LazyLock::new(|| value(&defaults().min_free_space).0);

/// Settings with every default filled in.
#[derive(Debug)]
pub struct Job {
    pub(crate) settings: Settings,
    connections: usize,
    idle_connections: usize,
    pub(crate) chromium: Option<PathBuf>,
    secrets: Secrets,
}

/// The value of an option that has a default.
pub fn given<T: Clone>(setting: &Option<T>) -> T {
    setting.clone().expect("the defaults name every such setting")
}

pub fn value<T: Clone>(setting: &Option<Text<T>>) -> T {
    given(setting).0
}

pub fn values<T: Clone>(list: &[Text<T>]) -> Vec<T> {
    list.iter().map(|item| item.0.clone()).collect()
}

fn built_in(value_of: fn(&Named) -> Option<&str>) -> Settings {
    Named::table(OPTIONS, value_of).try_into().expect("each option's own values are valid")
}

fn defaults() -> Settings {
    built_in(|option| option.default)
}

/// A harvest that is older than an option has that from its preset too.
fn with_built_ins(settings: &Settings) -> Settings {
    match settings.preset {
        Some(Preset::National) => settings.over(&built_in(|option| option.national)).over(&defaults()),
        None => settings.over(&defaults()),
    }
}

impl Settings {
    /// Like `over`, but a preset that these name beats the defaults too.
    pub fn over_defaults(&self, defaults: &Self) -> Self {
        match self.preset.filter(|_| defaults.preset.is_none()) {
            Some(Preset::National) => self.over(&built_in(|option| option.national)).over(defaults),
            None => self.over(defaults),
        }
    }
}

impl Job {
    /// `earlier` are the settings of a harvest that is resumed without naming its seeds again.
    pub fn new(asked: &Settings, earlier: Option<&Settings>, typed_addresses: &[IpAddr]) -> Result<Self> {
        let mut settings = asked.clone();
        settings.allow_network.extend(typed_addresses.iter().map(|&ip| Text(Network(ip.into()))));
        if asked.preset == Some(Preset::National)
            && earlier.is_none_or(|earlier| earlier.preset != asked.preset)
        {
            settings = settings.over(&built_in(|option| option.national));
        }
        if let Some(earlier) = earlier {
            let max_time = earlier.max_time.clone().filter(|_| !asked.reopens());
            settings = settings.over(&Settings { max_time, ..earlier.clone() });
        }
        settings = with_built_ins(&settings);
        if settings.preset.is_some() && settings.contact.is_none() {
            let needed = "--contact URL: a page that tells webmasters who is harvesting";
            return Err(Error::Needs { option: "--preset national", needed });
        }
        if value(&settings.timeout).0.is_zero() || value(&settings.silence).0.is_zero() {
            return Err(Error::TooShort { option: "--timeout and --silence", least: "longer than 0" });
        }
        if value(&settings.lease).0 < Duration::from_secs(1) {
            return Err(Error::TooShort { option: "--lease", least: "1s or more" });
        }
        if settings.delete_uploaded == Some(true) && settings.upload.is_none() {
            return Err(Error::Needs {
                option: "--delete-uploaded",
                needed: "--upload s3://bucket/prefix, or file:///folder",
            });
        }
        if let Some(location) = settings.upload_location() {
            Depot::new(&location).map_err(|source| Error::Upload { location, source })?;
        }
        if let Some(path) = &settings.ca_file {
            std::fs::File::open(path).map_err(|source| Error::Roots { path: path.clone(), source })?;
        }
        // DNS takes an eighth; a request may hold two sockets and a spool file.
        let files =
            (getrlimit(Resource::Nofile).current.unwrap_or(1 << 20) / 8 * 7).saturating_sub(FILES_RESERVED);
        let connections = u64::from(given(&settings.connections).get()).min(files / 4).max(1);
        let idle_connections = files.saturating_sub(connections * 3).min(MAX_IDLE_CONNECTIONS) / 8 * 7;
        let job = Self {
            chromium: find_browser(&settings)?,
            secrets: Secrets::read(settings.secrets.as_deref(), settings.cookies.as_deref())?,
            settings,
            connections: connections as usize,
            idle_connections: idle_connections as usize,
        };
        Ok(job)
    }

    /// A harvest's recorded settings, for reading its rules alone.
    pub fn recorded(settings: &Settings) -> Self {
        Self {
            settings: with_built_ins(settings),
            connections: 1,
            idle_connections: 0,
            chromium: None,
            secrets: Secrets::default(),
        }
    }

    /// Every option that has a default has a value here.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The requests that may be under way at once, within the open-file limit.
    pub fn connections(&self) -> usize {
        self.connections
    }

    /// The job as a file that, beside the harvest's seed list, repeats it.
    pub fn to_toml(&self, seed_list: &str) -> Result<String> {
        let absolute = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone());
        let recorded = Settings {
            seeds: vec![seed_list.into()],
            ca_file: self.settings.ca_file.as_ref().map(absolute),
            secrets: self.settings.secrets.as_ref().map(absolute),
            cookies: self.settings.cookies.as_ref().map(absolute),
            chromium: self.settings.chromium.as_ref().and(self.chromium.as_ref()).map(absolute),
            ..self.settings.clone()
        };
        Ok(toml::to_string(&recorded.keep(|kept| kept != Kept::Command))?)
    }

    /// The first option that gives this job another scope than `earlier` had.
    pub fn scope_change(&self, earlier: &Settings) -> Option<&'static str> {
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
    pub fn check_only_new(&self, earlier: &Settings, harvest: &str) -> Result<()> {
        let way = match (self.only_new(), earlier.only_new == Some(true)) {
            (true, false) => "without",
            (false, true) => "with",
            _ => return Ok(()),
        };
        Err(Error::OnlyNew { harvest: harvest.to_owned(), way })
    }

    pub fn client(&self, spool: &Path) -> messor_fetch::Config {
        let all = &self.settings;
        messor_fetch::Config {
            user_agent: self.user_agent(),
            resolve: values(&all.resolve),
            allow: all.allow_network.iter().map(|network| network.0.0).collect(),
            dns_servers: all.dns_server.iter().map(|server| server.0.0).collect(),
            proxy: all.proxy.clone().map(|proxy| proxy.0),
            version: match given(&all.http) {
                Http::Auto => None,
                Http::One => Some(messor_fetch::Version::One),
                Http::Two => Some(messor_fetch::Version::Two),
            },
            strict_tls: given(&all.strict_tls),
            extra_roots: all.ca_file.clone(),
            silence: value(&all.silence).0,
            idle_connections: self.idle_connections,
            spool_dir: spool.to_owned(),
        }
    }

    pub fn user_agent(&self) -> String {
        let contact = self.contact().map(|url| format!(" +{url}")).unwrap_or_default();
        let ours = || format!("Mozilla/5.0 (compatible; messor/{}{contact})", env!("CARGO_PKG_VERSION"));
        self.settings.user_agent.as_ref().map_or_else(ours, |agent| agent.0.0.clone())
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    pub fn contact(&self) -> Option<&str> {
        self.settings.contact.as_ref().map(|contact| contact.0.0.as_str())
    }

    pub fn robots_agent(&self) -> String {
        value(&self.settings.robots_agent).0
    }

    /// The job's policy, and the sites' tables that name another or lie under one that does.
    pub fn robots_policies(&self) -> (String, Vec<(&str, String)>) {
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

    pub fn dedups(&self) -> bool {
        given(&self.settings.dedup) == Switch::On
    }

    pub fn only_new(&self) -> bool {
        given(&self.settings.only_new)
    }

    pub fn all_renditions(&self) -> bool {
        given(&self.settings.all_renditions)
    }

    pub fn timeout(&self) -> Duration {
        value(&self.settings.timeout).0
    }

    pub fn retry_delay(&self) -> Duration {
        value(&self.settings.retry_delay).0
    }

    pub fn max_time(&self) -> Option<Duration> {
        value(&self.settings.max_time).0.map(|span| span.0)
    }

    pub fn warc_size(&self) -> u64 {
        value(&self.settings.warc_size).0
    }

    /// The free space to keep on a disk of this size.
    pub fn min_free_space(&self, disk: u64) -> u64 {
        let chosen = value(&self.settings.min_free_space).0;
        if chosen == *USUAL_FREE_SPACE { chosen.min(disk / 20) } else { chosen }
    }

    /// The connections that are left, if the open-file limit holds them down.
    pub fn fewer_connections(&self) -> Option<usize> {
        (self.connections < given(&self.settings.connections).get() as usize).then_some(self.connections)
    }
}

/// The program to render with. Only `auto` goes on without one, and only if none was named.
fn find_browser(settings: &Settings) -> Result<Option<PathBuf>> {
    let choices = || settings.sites.values().filter_map(|site| site.browser).chain(settings.browser);
    if choices().all(|choice| choice == Browser::Never) {
        return Ok(None);
    }
    match (find_chromium(settings.chromium.as_deref()), &settings.chromium) {
        (None, Some(named)) => Err(Error::NoSuchChromium(named.clone())),
        (None, None) if choices().any(|choice| choice == Browser::Always) => Err(Error::Needs {
            option: "--browser always",
            needed: "Chromium, and there is none on PATH; install it, or name it with --chromium",
        }),
        (found, _) => Ok(found),
    }
}
