//! The options of `crawl`, which are also the keys of a job file. Each is stated here and nowhere else: its
//! name, type, whom it is [`Kept`] for, default, value in the national preset, and help.

use std::collections::BTreeMap;
use std::num::{NonZeroU8, NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use messor_fetch::{Proxy, Resolve};
use messor_model::Secret;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::options::{Kept, Layer, Named, options};
use crate::values::{
    Contact, Delay, Destination, DnsServer, Field, FilePrefix, HeaderText, Language, Limit, Listen, Network,
    RobotsToken, Size, Span, Suffix, Text, one_or_many,
};

macro_rules! choices {
    ($($name:ident { $($variant:ident),+ })+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name { $($variant),+ }
    )+};
}

choices! {
    Preset { National }
    ScopeChoice { Page, Prefix, Site, Domain, DomainOrPrefix }
    RobotsChoice { Obey, Embeds, Ignore }
    Switch { On, Off }
    Forms { None, Navigation }
    Browser { Auto, Always, Never }
    LogFormat { Text, Json }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize)]
pub enum Http {
    #[serde(rename = "auto")]
    Auto,
    #[value(name = "1")]
    #[serde(rename = "1")]
    One,
    #[value(name = "2")]
    #[serde(rename = "2")]
    Two,
}

/// A job file may have it as a number.
impl<'de> Deserialize<'de> for Http {
    fn deserialize<D: serde::Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(source)?;
        Self::from_str(&value.as_str().map_or_else(|| value.to_string(), str::to_owned), false)
            .map_err(|_| serde::de::Error::custom("http is auto, 1 or 2"))
    }
}

options! {
    "Seeds and collection" {
        #[arg(value_name = "DIR", required_unless_present_any = ["config", "dry_run"])]
        out: Option<PathBuf>, for Command,
            "The collection's folder. An unfinished harvest in it is resumed";
        #[arg(value_name = "FILE")]
        #[serde(deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
        seeds: Vec<PathBuf>, for Worker,
            "A seed list: plain text, CSV, a workbook or a DNS zone file; - is standard input. Repeatable";
        #[arg(value_name = "FILE")]
        #[serde(skip)]
        config: Option<PathBuf>, for Command,
            "A TOML job file, with a key for each option. Flags beat the file, and the file beats the \
             preset";
        preset: Option<Preset>, for Harvest,
            "national: a 10s pause, whole domains, 20 hops, 10000 captures a site, 1000 sites a domain, \
             100MB a file, --domain-kinds on. Needs --contact";
        #[arg(num_args = 0, default_missing_value = "true")]
        r#continue: Option<bool>, for Command,
            "Reopen the last harvest under new limits, scope or seeds, fetching nothing again";
        #[arg(value_name = "DIR")]
        state_dir: Option<PathBuf>, for Command,
            "Keep the state here, on a local disk, when the collection is on network storage [default: \
             DIR/state]";
        #[arg(value_name = "SIZE")]
        warc_size: Option<Text<Size>>, for Worker, default "1GB",
            "Start a new WARC file at this size";
        #[arg(value_name = "NAME")]
        warc_prefix: Option<Text<FilePrefix>>, for Worker,
            "What the names of a new harvest's WARC files start with [default: messor]";
        #[arg(value_name = "KEY=VALUE")]
        #[serde(deserialize_with = "one_or_many")]
        warcinfo: Vec<Text<Field>>, for Worker,
            "A further field for the warcinfo record that opens each WARC file. Repeatable";
        #[arg(value_name = "SIZE")]
        min_free_space: Option<Text<Size>>, for Worker, default "250MB",
            "Pause while less than this is free, or less than a twentieth of a smaller disk";
        #[arg(value_name = "URL")]
        upload: Option<Text<Destination>>, for Worker,
            "Copy each finished WARC and its index to file:///folder, or to s3://bucket/prefix with the \
             server and the keys of the AWS_* variables [default: none]";
        #[arg(num_args = 0, default_missing_value = "true")]
        delete_uploaded: Option<bool>, for Worker,
            "Delete each local WARC once its uploaded copy is checked";
        #[arg(num_args = 0, default_missing_value = "true")]
        dry_run: Option<bool>, for Command,
            "Print the seeds, scope and settings in force; send and write nothing";
        log_format: Option<LogFormat>, for Command, default "text",
            "How messages and progress are written to standard error; json is one object a line";
    }
    "Harvesting again" {
        dedup: Option<Switch>, for Harvest, default "on",
            "Store a payload that the collection already has as a revisit record, and ask servers whether \
             stored ones have changed";
        #[arg(num_args = 0, default_missing_value = "true")]
        only_new: Option<bool>, for Harvest, off "false",
            "Fetch only what the seeds, feeds and sitemaps show as new or changed, with its embeds";
        #[arg(value_name = "D")]
        every: Option<Text<Span>>, for Command,
            "Start a new harvest this long after the start of the last, or as soon as that is over";
        #[arg(num_args = 0, default_missing_value = "true")]
        retry_failed: Option<bool>, for Command,
            "Reopen the last harvest for the URLs that got no answer, 403, 408, 421, 429 or 5xx";
    }
    "Scope" {
        scope: Option<ScopeChoice>, for Harvest, default "prefix", national "domain-or-prefix",
            "What a seed brings into scope. prefix is its folder; domain-or-prefix is prefix for a seed \
             with a path; page reads no sitemaps";
        #[serde(deserialize_with = "one_or_many")]
        suffix: Vec<Text<Suffix>>, for Harvest,
            "Every host under this suffix, such as pt, is in scope. Repeatable";
        #[arg(value_name = "REGEX")]
        #[serde(deserialize_with = "one_or_many")]
        include: Vec<Text<Regex>>, for Harvest,
            "URLs that this matches anywhere are in scope. Repeatable";
        #[arg(value_name = "REGEX")]
        #[serde(deserialize_with = "one_or_many")]
        exclude: Vec<Text<Regex>>, for Harvest,
            "URLs that this matches anywhere are never fetched. Repeatable";
        #[arg(num_args = 0, default_missing_value = "true")]
        obey_nofollow: Option<bool>, for Harvest, off "false",
            "Leave out links that their page marks nofollow";
        #[arg(num_args = 0, default_missing_value = "true")]
        all_renditions: Option<bool>, for Harvest, off "false",
            "Take every rendition of an HLS or DASH stream, not only the best";
        forms: Option<Forms>, for Harvest, default "none",
            "navigation follows GET forms that have only drop-downs, radio buttons and hidden fields";
        traps: Option<Switch>, for Harvest, default "on",
            "Take real pages first, and leave out what proves to be a trap, an action, a view or a wrong guess";
        #[arg(value_name = "REGEX")]
        #[serde(deserialize_with = "one_or_many")]
        not_a_trap: Vec<Text<Regex>>, for Harvest,
            "URLs that this matches anywhere are never taken for a trap, nor left out for their site's kind. \
             Repeatable";
        domain_kinds: Option<Switch>, for Harvest, default "off", national "on",
            "Take only a sample of what proves to be a parked name, an alias, a link farm or a foreign \
             platform. On in the national preset";
        #[arg(value_name = "CODE")]
        #[serde(deserialize_with = "one_or_many")]
        language: Vec<Text<Language>>, for Harvest,
            "A language of the nation, such as da. The home page of each site outside the scope that is \
             linked to gets one look, for seeds --candidates. Repeatable";
    }
    "Browser" {
        browser: Option<Browser>, for Harvest, default "auto",
            "Which pages with scripts are explored in Chromium. auto samples each template, and goes on \
             where that finds more";
        #[arg(value_name = "FILE")]
        chromium: Option<PathBuf>, for Worker,
            "The Chromium or Chrome program [default: found on PATH]";
        #[arg(value_name = "N")]
        browser_share: Option<NonZeroU8>, for Worker, default "25",
            "The percentage of all cores that the browser may use while URLs are queued";
        #[arg(value_name = "N")]
        tabs: Option<NonZeroU8>, for Worker,
            "Pages rendered at once, each in up to 2 GiB [default: one for each core and each 4 GiB of memory, 8 at most]";
        #[arg(value_name = "D")]
        page_time: Option<Text<Span>>, for Harvest, default "30s",
            "The CPU time for exploring one page";
        #[arg(value_name = "N")]
        page_actions: Option<u32>, for Harvest, default "500",
            "Clicks and scroll steps on one page";
        #[arg(num_args = 0, default_missing_value = "true")]
        allow_script_posts: Option<bool>, for Harvest, off "false",
            "Let pages send the POSTs that they make by themselves while loading or scrolling";
        #[arg(num_args = 0, default_missing_value = "true")]
        allow_paging_posts: Option<bool>, for Harvest, off "false",
            "Let a pager or a \"more\" button send its POST";
        #[arg(num_args = 0, default_missing_value = "true")]
        allow_trackers: Option<bool>, for Harvest, off "false",
            "Let pages send known analytics and advert requests";
        #[arg(num_args = 0, default_missing_value = "true")]
        screenshots: Option<bool>, for Harvest, off "false",
            "Store a picture of each page, as urn:view:URL";
        #[arg(num_args = 0, default_missing_value = "true")]
        page_text: Option<bool>, for Harvest, off "false",
            "Store the text of each page, as urn:text:URL";
    }
    "Courtesy" {
        #[arg(value_name = "D")]
        delay: Option<Text<Delay>>, for Harvest, default "auto", national "10s",
            "The pause from the end of one response to the next request to that site. auto is 5 times the \
             last response's time, within 1s to 30s";
        #[arg(value_name = "D")]
        shared_host_delay: Option<Text<Span>>, for Harvest, default "100ms",
            "The pause for an out-of-scope host that 20 or more domains embed; never above --delay";
        #[arg(value_name = "D")]
        max_crawl_delay: Option<Text<Span>>, for Harvest, default "5m",
            "The longest Crawl-delay that is honoured";
        #[arg(value_name = "N")]
        per_address: Option<u32>, for Harvest, default "8",
            "Requests under way to one IP address; 0 is no cap";
        #[arg(value_name = "N")]
        address_rate: Option<u32>, for Harvest, default "10",
            "Requests a second to one IP address, apart from loopback and --resolve targets; 0 is no cap";
        robots: Option<RobotsChoice>, for Harvest, default "obey",
            "What robots.txt governs. embeds obeys it for links only";
        #[arg(value_name = "URL")]
        contact: Option<Text<Contact>>, for Harvest,
            "A page about this harvest for webmasters. It goes into the user agent";
        #[arg(value_name = "S")]
        user_agent: Option<Text<HeaderText>>, for Harvest,
            "The whole User-Agent header [default: Mozilla/5.0 (compatible; messor/VERSION +CONTACT)]";
        #[arg(value_name = "TOKEN")]
        robots_agent: Option<Text<RobotsToken>>, for Harvest, default "messor",
            "The name to look for in robots.txt";
    }
    "Access that a publisher has granted" {
        #[arg(value_name = "FILE")]
        secrets: Option<PathBuf>, for Worker,
            "A TOML file with user and password under [sites.\"example.org\"], for Basic and Digest. \
             plain-http = true permits them without TLS";
        #[arg(value_name = "FILE")]
        cookies: Option<PathBuf>, for Worker,
            "A Netscape cookie file, as browsers' add-ons export it";
    }
    "Limits" {
        #[arg(value_name = "N")]
        max_hops: Option<Text<Limit<u16>>>, for Harvest, default "none", national "20",
            "Links followed from a seed; a sitemap's URLs are 1 hop away";
        #[arg(value_name = "N")]
        max_embed_hops: Option<u8>, for Harvest, default "3",
            "Embeds and redirects followed in a row outside the scope; 0 follows none";
        #[arg(value_name = "N")]
        max_per_site: Option<Text<Limit<NonZeroU64>>>, for Harvest, default "none", national "10000",
            "Captures per site, of any status, with its embeds on other sites";
        #[arg(value_name = "SIZE")]
        max_bytes_per_domain: Option<Text<Limit<Size>>>, for Harvest, default "none",
            "Bytes received per domain, with its embeds on other sites";
        #[arg(value_name = "N")]
        max_sites_per_domain: Option<Text<Limit<u64>>>, for Harvest, default "none", national "1000",
            "Subdomains discovered per domain; seeds are exempt";
        #[arg(value_name = "SIZE")]
        max_size: Option<Text<Limit<Size>>>, for Harvest, default "none", national "100MB",
            "A longer body is cut and marked WARC-Truncated";
        #[arg(value_name = "D")]
        max_time: Option<Text<Limit<Span>>>, for Harvest, default "none",
            "Finish the harvest after it has run this long; --continue reopens it";
    }
    "Fetching" {
        #[arg(value_name = "N")]
        connections: Option<NonZeroU32>, for Worker, default "1000",
            "Requests under way at once, in all, within the open-file limit";
        #[arg(value_name = "N")]
        active_sites: Option<NonZeroU32>, for Worker, default "50000",
            "Sites held in memory and crawled side by side";
        #[arg(value_name = "D")]
        timeout: Option<Text<Span>>, for Harvest, default "20m",
            "The deadline for one whole response";
        #[arg(value_name = "D")]
        silence: Option<Text<Span>>, for Harvest, default "30s",
            "The longest wait for a connection, or for more of a response";
        #[arg(value_name = "N")]
        retries: Option<u8>, for Harvest, default "3",
            "Further tries after a network failure, 429 or 5xx";
        #[arg(value_name = "D")]
        retry_delay: Option<Text<Span>>, for Harvest, default "30s",
            "The wait before the first retry; it doubles for each further one";
        #[arg(value_name = "PATTERN=IP")]
        #[serde(deserialize_with = "one_or_many")]
        resolve: Vec<Text<Resolve>>, for Harvest,
            "Send matching hosts, such as *.test, to this address. Repeatable";
        #[arg(value_name = "CIDR")]
        #[serde(deserialize_with = "one_or_many")]
        allow_network: Vec<Text<Network>>, for Harvest,
            "Permit a range of addresses that is not public. Repeatable";
        #[arg(value_name = "IP[:PORT]")]
        #[serde(deserialize_with = "one_or_many")]
        dns_server: Vec<Text<DnsServer>>, for Worker,
            "Ask this DNS server instead of the system's. Repeatable";
        #[arg(value_name = "URL")]
        proxy: Option<Text<Proxy>>, for Worker,
            "Send every request through this HTTP proxy";
        #[arg(value_name = "VERSION")]
        http: Option<Http>, for Harvest, default "auto",
            "auto speaks HTTP/1.1, and HTTP/2 to a server that will not; 2 speaks it wherever TLS offers it";
        #[arg(num_args = 0, default_missing_value = "true")]
        strict_tls: Option<bool>, for Harvest, off "false",
            "Leave out sites with a faulty certificate, instead of recording the fault";
        #[arg(value_name = "FILE")]
        ca_file: Option<PathBuf>, for Worker,
            "Trust the certificates in this PEM file too";
    }
    "Cluster" {
        #[arg(value_name = "postgres://…")]
        #[serde(skip_serializing)]
        cluster: Option<Secret<String>>, for Command,
            "Share the harvest with other workers through this PostgreSQL database; each has its own --out";
        #[arg(value_name = "D")]
        lease: Option<Text<Span>>, for Worker, default "60s",
            "How long a silent worker keeps its sites";
    }
    "Console" {
        #[arg(value_name = "ADDR")]
        console: Option<Text<Listen>>, for Command,
            "Serve the operator's console here, such as 127.0.0.1:8080";
        #[arg(value_name = "FILE")]
        console_token_file: Option<PathBuf>, for Command,
            "Take the console's token from this file [default: a new one, printed at the start]";
        #[arg(value_name = "NAME")]
        #[serde(deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
        console_host: Vec<String>, for Command,
            "A host name under which the console is reached, besides localhost and its address. Repeatable";
        #[arg(value_name = "ADDR")]
        suggestions: Option<Text<Listen>>, for Command,
            "Serve a page here on which the public can suggest sites and look them up. Needs --console";
    }
}

/// A `[sites."name"]` table of a job file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct SiteSettings {
    pub delay: Option<Text<Delay>>,
    pub robots: Option<RobotsChoice>,
    pub traps: Option<Switch>,
    pub scope: Option<ScopeChoice>,
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<Text<Regex>>,
    pub browser: Option<Browser>,
    pub max_hops: Option<Text<Limit<u16>>>,
    pub max_per_site: Option<Text<Limit<NonZeroU64>>>,
    pub max_bytes_per_domain: Option<Text<Limit<Size>>>,
    pub max_size: Option<Text<Limit<Size>>>,
}
