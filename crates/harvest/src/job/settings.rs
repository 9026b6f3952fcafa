//! The options of `crawl`, which are also the keys of a job file. The doc comments are the help text.

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use messor_fetch::{Proxy, Resolve};
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::upload::Destination;
use super::values::{
    Contact, Delay, DnsServer, HeaderText, Limit, Listen, Network, RobotsToken, Size, Span, Suffix, Text,
    one_or_many,
};

macro_rules! choices {
    ($($name:ident { $($variant:ident),+ })+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub(crate) enum $name { $($variant),+ }
    )+};
}

choices! {
    Preset { National }
    ScopeChoice { Page, Prefix, Site, Domain, DomainOrPrefix }
    RobotsChoice { Obey, Embeds, Ignore }
    Switch { On, Off }
    Browser { Auto, Always, Never }
}

const SEEDS: &str = "Seeds and collection";
const REPEATING: &str = "Harvesting again";
const SCOPE: &str = "Scope";
const BROWSER: &str = "Browser";
const COURTESY: &str = "Courtesy";
const LIMITS: &str = "Limits";
const CLUSTER: &str = "Cluster";
const CONSOLE: &str = "Console";
const FETCHING: &str = "Fetching";

/// What an operator asks for. Whatever is not given comes from the job file, the preset or the defaults.
#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// Seeds: URLs or bare host names
    #[arg(value_name = "URL")]
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub(crate) urls: Vec<String>,
    /// The collection's folder. An unfinished harvest in it is resumed
    #[arg(long, value_name = "DIR", help_heading = SEEDS, required_unless_present = "config")]
    pub(crate) out: Option<PathBuf>,
    /// A seed list: plain text, CSV or a workbook; - is standard input. Repeatable
    #[arg(long, value_name = "FILE", help_heading = SEEDS)]
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub(crate) seeds: Vec<PathBuf>,
    /// A TOML job file, with a key for each option. Flags beat the file, and the file beats the preset
    #[arg(long, value_name = "FILE", help_heading = SEEDS)]
    #[serde(skip)]
    pub(crate) config: Option<PathBuf>,
    /// national: a 10s pause, whole domains, 20 hops, 10000 captures a site, 1000 sites a domain, 100MB
    /// a file. Needs --contact
    #[arg(long, help_heading = SEEDS)]
    pub(crate) preset: Option<Preset>,
    /// Reopen the last harvest under new limits, scope or seeds, fetching nothing again
    #[arg(long = "continue", help_heading = SEEDS, num_args = 0, default_missing_value = "true")]
    #[serde(rename = "continue")]
    pub(crate) reopen: Option<bool>,
    /// Keep the state here, on a local disk, when the collection is on network storage [default: DIR/state]
    #[arg(long, value_name = "DIR", help_heading = SEEDS)]
    pub(crate) state_dir: Option<PathBuf>,
    /// Start a new WARC file at this size [default: 1GB]
    #[arg(long, value_name = "SIZE", help_heading = SEEDS)]
    pub(crate) warc_size: Option<Text<Size>>,
    /// Pause while less than this is free, or less than a twentieth of a smaller disk [default: 250MB]
    #[arg(long, value_name = "SIZE", help_heading = SEEDS)]
    pub(crate) min_free_space: Option<Text<Size>>,
    /// Copy each finished WARC and its index to s3://bucket/prefix. The AWS_* variables give the server
    /// and the keys [default: none]
    #[arg(long, value_name = "URL", help_heading = SEEDS)]
    pub(crate) upload: Option<Text<Destination>>,
    /// Delete each local WARC once its uploaded copy is checked
    #[arg(long, help_heading = SEEDS, num_args = 0, default_missing_value = "true")]
    pub(crate) delete_uploaded: Option<bool>,

    /// Store a payload that the collection already has as a revisit record, and ask servers whether
    /// stored ones have changed [default: on]
    #[arg(long, help_heading = REPEATING)]
    pub(crate) dedup: Option<Switch>,
    /// Fetch only what the seeds, feeds and sitemaps show as new or changed, with its embeds
    #[arg(long, help_heading = REPEATING, num_args = 0, default_missing_value = "true")]
    pub(crate) only_new: Option<bool>,
    /// Start a new harvest this long after the start of the last, or as soon as that is over
    #[arg(long, value_name = "D", help_heading = REPEATING)]
    pub(crate) every: Option<Text<Span>>,
    /// Reopen the last harvest for the URLs that got no answer, 408, 429 or 5xx
    #[arg(long, help_heading = REPEATING, num_args = 0, default_missing_value = "true")]
    pub(crate) retry_failed: Option<bool>,

    /// What a seed brings into scope. prefix is its folder; domain-or-prefix is prefix for a seed with a
    /// path; page reads no sitemaps [default: prefix]
    #[arg(long, help_heading = SCOPE)]
    pub(crate) scope: Option<ScopeChoice>,
    /// Every host under this suffix, such as pt, is in scope. Repeatable
    #[arg(long, help_heading = SCOPE)]
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) suffix: Vec<Text<Suffix>>,
    /// URLs that this matches anywhere are in scope. Repeatable
    #[arg(long, value_name = "REGEX", help_heading = SCOPE)]
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) include: Vec<Text<Regex>>,
    /// URLs that this matches anywhere are never fetched. Repeatable
    #[arg(long, value_name = "REGEX", help_heading = SCOPE)]
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) exclude: Vec<Text<Regex>>,
    /// Leave out links that their page marks nofollow
    #[arg(long, help_heading = SCOPE, num_args = 0, default_missing_value = "true")]
    pub(crate) obey_nofollow: Option<bool>,
    /// Take every rendition of an HLS or DASH stream, not only the best
    #[arg(long, help_heading = SCOPE, num_args = 0, default_missing_value = "true")]
    pub(crate) all_renditions: Option<bool>,
    /// Leave traps, probe for soft 404s, and stop guesses that keep failing [default: on]
    #[arg(long, help_heading = SCOPE)]
    pub(crate) traps: Option<Switch>,
    /// URLs that this matches anywhere are never taken for a trap. Repeatable
    #[arg(long, value_name = "REGEX", help_heading = SCOPE)]
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) not_a_trap: Vec<Text<Regex>>,

    /// Which pages with scripts are explored in Chromium. auto samples each template, and goes on where
    /// that finds more [default: auto]
    #[arg(long, help_heading = BROWSER)]
    pub(crate) browser: Option<Browser>,
    /// The Chromium or Chrome program [default: found on PATH]
    #[arg(long, value_name = "FILE", help_heading = BROWSER)]
    pub(crate) chromium: Option<PathBuf>,
    /// The percentage of all cores that the browser may use while URLs are queued [default: 25]
    #[arg(long, value_name = "N", help_heading = BROWSER)]
    pub(crate) browser_share: Option<NonZeroU8>,
    /// The CPU time for exploring one page [default: 30s]
    #[arg(long, value_name = "D", help_heading = BROWSER)]
    pub(crate) page_time: Option<Text<Span>>,
    /// Clicks and scroll steps on one page [default: 500]
    #[arg(long, value_name = "N", help_heading = BROWSER)]
    pub(crate) page_actions: Option<u32>,
    /// Let pages send the POSTs that they make by themselves while loading or scrolling
    #[arg(long, help_heading = BROWSER, num_args = 0, default_missing_value = "true")]
    pub(crate) allow_script_posts: Option<bool>,
    /// Let pages send known analytics and advert requests
    #[arg(long, help_heading = BROWSER, num_args = 0, default_missing_value = "true")]
    pub(crate) allow_trackers: Option<bool>,
    /// Store a picture of each rendered page, as urn:view:URL
    #[arg(long, help_heading = BROWSER, num_args = 0, default_missing_value = "true")]
    pub(crate) screenshots: Option<bool>,
    /// Store the text of each rendered page, as urn:text:URL
    #[arg(long, help_heading = BROWSER, num_args = 0, default_missing_value = "true")]
    pub(crate) page_text: Option<bool>,

    /// The pause from the end of one response to the next request to that site. auto is 5 times the
    /// last response's time, within 1s to 30s [default: auto]
    #[arg(long, value_name = "D", help_heading = COURTESY)]
    pub(crate) delay: Option<Text<Delay>>,
    /// The pause for an out-of-scope host that 20 or more domains embed; never above --delay [default: 100ms]
    #[arg(long, value_name = "D", help_heading = COURTESY)]
    pub(crate) shared_host_delay: Option<Text<Span>>,
    /// The longest Crawl-delay that is honoured [default: 5m]
    #[arg(long, value_name = "D", help_heading = COURTESY)]
    pub(crate) max_crawl_delay: Option<Text<Span>>,
    /// Requests under way to one IP address; 0 is no cap [default: 8]
    #[arg(long, value_name = "N", help_heading = COURTESY)]
    pub(crate) per_address: Option<u32>,
    /// Requests a second to one IP address, apart from loopback and --resolve targets; 0 is no cap [default: 10]
    #[arg(long, value_name = "N", help_heading = COURTESY)]
    pub(crate) address_rate: Option<u32>,
    /// What robots.txt governs. embeds obeys it for links only [default: obey]
    #[arg(long, help_heading = COURTESY)]
    pub(crate) robots: Option<RobotsChoice>,
    /// A page about this harvest for webmasters. It goes into the user agent
    #[arg(long, value_name = "URL", help_heading = COURTESY)]
    pub(crate) contact: Option<Text<Contact>>,
    /// The whole User-Agent header [default: Mozilla/5.0 (compatible; messor/VERSION +CONTACT)]
    #[arg(long, value_name = "S", help_heading = COURTESY)]
    pub(crate) user_agent: Option<Text<HeaderText>>,
    /// The name to look for in robots.txt [default: messor]
    #[arg(long, value_name = "TOKEN", help_heading = COURTESY)]
    pub(crate) robots_agent: Option<Text<RobotsToken>>,

    /// Links followed from a seed; a sitemap's URLs are 1 hop away [default: none]
    #[arg(long, value_name = "N", help_heading = LIMITS)]
    pub(crate) max_hops: Option<Text<Limit<u16>>>,
    /// Embeds and redirects followed in a row outside the scope; 0 follows none [default: 3]
    #[arg(long, value_name = "N", help_heading = LIMITS)]
    pub(crate) max_embed_hops: Option<u8>,
    /// Captures per site, of any status, with its embeds on other sites [default: none]
    #[arg(long, value_name = "N", help_heading = LIMITS)]
    pub(crate) max_per_site: Option<Text<Limit<NonZeroU64>>>,
    /// Bytes received per domain, with its embeds on other sites [default: none]
    #[arg(long, value_name = "SIZE", help_heading = LIMITS)]
    pub(crate) max_bytes_per_domain: Option<Text<Limit<Size>>>,
    /// Subdomains discovered per domain; seeds are exempt [default: none]
    #[arg(long, value_name = "N", help_heading = LIMITS)]
    pub(crate) max_sites_per_domain: Option<Text<Limit<u64>>>,
    /// A longer body is cut and marked WARC-Truncated [default: none]
    #[arg(long, value_name = "SIZE", help_heading = LIMITS)]
    pub(crate) max_size: Option<Text<Limit<Size>>>,
    /// Finish the harvest after it has run this long; --continue reopens it [default: none]
    #[arg(long, value_name = "D", help_heading = LIMITS)]
    pub(crate) max_time: Option<Text<Limit<Span>>>,

    /// Requests under way at once, in all, within the open-file limit [default: 1000]
    #[arg(long, value_name = "N", help_heading = FETCHING)]
    pub(crate) connections: Option<NonZeroU32>,
    /// Sites held in memory and crawled side by side [default: 50000]
    #[arg(long, value_name = "N", help_heading = FETCHING)]
    pub(crate) active_sites: Option<NonZeroU32>,
    /// The deadline for one whole response [default: 20m]
    #[arg(long, value_name = "D", help_heading = FETCHING)]
    pub(crate) timeout: Option<Text<Span>>,
    /// The longest wait for a connection, or for more of a response [default: 30s]
    #[arg(long, value_name = "D", help_heading = FETCHING)]
    pub(crate) silence: Option<Text<Span>>,
    /// Further tries after a network failure, 429 or 5xx [default: 3]
    #[arg(long, value_name = "N", help_heading = FETCHING)]
    pub(crate) retries: Option<u8>,
    /// The wait before the first retry; it doubles for each further one [default: 30s]
    #[arg(long, value_name = "D", help_heading = FETCHING)]
    pub(crate) retry_delay: Option<Text<Span>>,
    /// Send matching hosts, such as *.test, to this address. Repeatable
    #[arg(long, value_name = "PATTERN=IP", help_heading = FETCHING)]
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) resolve: Vec<Text<Resolve>>,
    /// Permit a range of addresses that is not public. Repeatable
    #[arg(long, value_name = "CIDR", help_heading = FETCHING)]
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) allow_network: Vec<Text<Network>>,
    /// Ask this DNS server instead of the system's. Repeatable
    #[arg(long, value_name = "IP[:PORT]", help_heading = FETCHING)]
    #[serde(deserialize_with = "one_or_many")]
    pub(crate) dns_server: Vec<Text<DnsServer>>,
    /// Send every request through this HTTP proxy
    #[arg(long, value_name = "URL", help_heading = FETCHING)]
    pub(crate) proxy: Option<Text<Proxy>>,
    /// Leave out sites with a faulty certificate, instead of recording the fault
    #[arg(long, help_heading = FETCHING, num_args = 0, default_missing_value = "true")]
    pub(crate) strict_tls: Option<bool>,
    /// Trust the certificates in this PEM file too
    #[arg(long, value_name = "FILE", help_heading = FETCHING)]
    pub(crate) ca_file: Option<PathBuf>,

    /// Share the harvest with other workers through this PostgreSQL database; each has its own --out
    #[arg(long, value_name = "postgres://…", help_heading = CLUSTER)]
    pub(crate) cluster: Option<String>,
    /// How long a silent worker keeps its sites [default: 60s]
    #[arg(long, value_name = "D", help_heading = CLUSTER)]
    pub(crate) lease: Option<Text<Span>>,

    /// Serve the operator's console here, such as 127.0.0.1:8080
    #[arg(long, value_name = "ADDR", help_heading = CONSOLE)]
    pub(crate) console: Option<Text<Listen>>,
    /// Take the console's token from this file [default: a new one, printed at the start]
    #[arg(long, value_name = "FILE", help_heading = CONSOLE)]
    pub(crate) console_token_file: Option<PathBuf>,
    /// A host name under which the console is reached, besides localhost and its address. Repeatable
    #[arg(long, value_name = "NAME", help_heading = CONSOLE)]
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub(crate) console_host: Vec<String>,
    /// Serve a page here on which the public can suggest sites and look them up. Needs --console
    #[arg(long, value_name = "ADDR", help_heading = CONSOLE)]
    pub(crate) suggestions: Option<Text<Listen>>,

    /// Marks a harvest made by `check --patch`.
    #[arg(skip)]
    pub(crate) patch: Option<bool>,
    #[arg(skip)]
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) sites: BTreeMap<String, SiteSettings>,
}

/// A `[sites."name"]` table of a job file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct SiteSettings {
    pub(crate) delay: Option<Text<Delay>>,
    pub(crate) robots: Option<RobotsChoice>,
    pub(crate) traps: Option<Switch>,
    pub(crate) max_hops: Option<Text<Limit<u16>>>,
    pub(crate) max_per_site: Option<Text<Limit<NonZeroU64>>>,
    pub(crate) max_bytes_per_domain: Option<Text<Limit<Size>>>,
    pub(crate) max_size: Option<Text<Limit<Size>>>,
}
