//! `home.toml`, and the making of a home.

use std::fs;
use std::io::Write;
use std::net::SocketAddr;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use jiff::tz::TimeZone;
use messor_collection::{Context, DEFAULTS, Disk, HOME_SETTINGS, Home};
use messor_job::{Listen, Span, Text};
use serde::{Deserialize, Deserializer};
use url::Url;

use crate::error::{Result, wrong};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    harvests_at_once: Option<Text<NonZeroUsize>>,
    retry_after: Option<Text<Span>>,
    #[serde(deserialize_with = "zone")]
    time_zone: Option<TimeZone>,
    #[serde(deserialize_with = "web_address")]
    pub webhook: Option<Url>,
    console: Option<Text<Listen>>,
    #[serde(deserialize_with = "messor_job::one_or_many")]
    pub console_host: Vec<String>,
    suggestions: Option<Text<Listen>>,
    #[serde(deserialize_with = "web_address")]
    pub replay_url: Option<Url>,
    search: Option<bool>,
    pub solr: Option<String>,
}

fn zone<'de, D: Deserializer<'de>>(input: D) -> std::result::Result<Option<TimeZone>, D::Error> {
    let unknown =
        |_| serde::de::Error::custom("this machine knows no such time zone; one reads like Europe/Lisbon");
    TimeZone::get(String::deserialize(input)?.trim()).map(Some).map_err(unknown)
}

fn web_address<'de, D: Deserializer<'de>>(input: D) -> std::result::Result<Option<Url>, D::Error> {
    let url =
        Url::parse(&String::deserialize(input)?).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.map(Some).ok_or_else(|| serde::de::Error::custom("it must start with http:// or https://"))
}

impl Settings {
    pub fn of(home: &Home) -> Result<Self> {
        let path = home.root.join(HOME_SETTINGS);
        let bytes = fs::read(&path).cannot("read", &path)?;
        let text = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n");
        // The line itself is not shown, since a webhook's address is a secret.
        toml::from_str(&text).map_err(|error| {
            let line = text[..error.span().map_or(0, |span| span.start)].matches('\n').count() + 1;
            wrong(format_args!(
                "{}, line {line}: {}",
                path.display(),
                error.message().escape_debug().to_string().replace("\\\"", "\"").replace("\\'", "'")
            ))
        })
    }

    pub fn harvests_at_once(&self) -> usize {
        self.harvests_at_once.as_ref().map_or(4, |most| most.0.get())
    }

    pub fn indexes_text(&self) -> bool {
        self.search != Some(false)
    }

    pub fn retry_after(&self) -> Duration {
        self.retry_after.as_ref().map_or(Duration::from_secs(600), |span| span.0.0)
    }

    pub fn time_zone(&self) -> TimeZone {
        self.time_zone.clone().unwrap_or_else(|| TimeZone::try_system().unwrap_or(TimeZone::UTC))
    }

    pub fn console(&self) -> Option<SocketAddr> {
        self.console.as_ref().map(|address| address.0.0)
    }

    pub fn suggestions(&self) -> Option<SocketAddr> {
        self.suggestions.as_ref().map(|address| address.0.0)
    }
}

pub fn home_at(root: &Path) -> Result<Home> {
    Home::at(root)
        .ok_or_else(|| wrong(format_args!("{} is no home; `messor init` makes one", root.display())))
}

/// Tells whether the home is new. What is there stays as it is.
pub fn init(root: &Path) -> Result<bool> {
    if root.join("harvests").is_dir() {
        return Err(wrong(format_args!(
            "{} is a collection; make a home elsewhere, and move this into its collections/",
            root.display()
        )));
    }
    let (home, is_new) = (Home { root: root.to_owned() }, Home::at(root).is_none());
    for folder in [home.shelf(), home.state()] {
        fs::create_dir_all(&folder).cannot("create", &folder)?;
    }
    for (name, text) in
        [(DEFAULTS, include_str!("defaults.toml")), (HOME_SETTINGS, include_str!("home.toml"))]
    {
        if !root.join(name).exists() {
            Disk::default().replace(&root.join(name), |file| file.write_all(text.as_bytes()))?;
        }
    }
    Ok(is_new)
}
