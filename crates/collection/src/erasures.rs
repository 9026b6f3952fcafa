//! `erasures.jsonl`: what was to be erased and why, and what became of each file. It binds later harvests.

use std::collections::HashMap;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use messor_model::{Extent, site_name, with_parents};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::disk::Disk;
use crate::error::{Context, Error, Result};
use crate::journal::Journal;
use crate::layout::{Collection, Home};
use crate::period::Period;
use crate::stamp::Stamp;

const ERASURES: &str = "erasures.jsonl";

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Entry {
    time: String,
    #[serde(flatten)]
    event: Event,
}

impl Entry {
    fn to_line(&self) -> String {
        serde_json::to_string(self).expect("plain data makes JSON")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    Ordered(Order),
    Rewritten(Rewritten),
    /// An uploaded copy now has this SHA-256.
    Replaced {
        copy: String,
        sha256: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub url: String,
    /// Whether a folder means only its own page.
    pub exact: bool,
    pub from: Option<String>,
    pub to: Option<String>,
    /// Whether earlier orders for this URL end with it.
    pub replaces: bool,
    pub reason: String,
    pub by: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rewritten {
    pub file: String,
    pub records_erased: u64,
    pub revisits_made_whole: u64,
    pub sha256_before: String,
    pub sha256_after: String,
    /// Whether it lay only where it was uploaded to.
    pub was_away: bool,
}

impl Order {
    pub fn parse(&self) -> std::result::Result<(Extent, Period), String> {
        let extent: Extent = self.url.parse().map_err(|problem| format!("{:?}: {problem}", self.url))?;
        let period = Period::parse(self.from.as_deref(), self.to.as_deref())?;
        Ok((if self.exact { extent.alone() } else { extent }, period))
    }
}

/// The record of a collection or a home.
pub struct Erasures(PathBuf);

impl Erasures {
    pub fn of(root: &Path) -> Self {
        Self(root.join(ERASURES))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    fn entries(&self) -> Result<Vec<Entry>> {
        Journal::at(self.0.clone()).read_on()
    }

    pub fn events(&self) -> Result<Vec<Event>> {
        Ok(self.entries()?.into_iter().map(|entry| entry.event).collect())
    }

    /// Adds an event, unless it is there. The caller is the only one that erases.
    pub fn note(&self, disk: &Disk, event: Event) -> Result<()> {
        let events = self.events()?;
        // A later order for the same URL may have taken an earlier one's place.
        let is_rival = |other: &&Event| match (other, &event) {
            (Event::Ordered(other), Event::Ordered(own)) => {
                (&other.url, other.exact) == (&own.url, own.exact)
            }
            _ => **other == event,
        };
        if events.iter().rfind(is_rival) == Some(&event) {
            return Ok(());
        }
        self.add(disk, &[Entry { time: format!("{:.0}", Timestamp::now()), event }])
    }

    /// Takes in the orders that it lacks of a cluster's, which are lines of such a record. Gives the lines that those lack.
    pub fn exchange(&self, disk: &Disk, lines: &[String]) -> Result<Vec<String>> {
        let mut own = self.entries()?;
        own.retain(|entry| matches!(entry.event, Event::Ordered(_)));
        let mut lacking = Vec::new();
        for line in lines {
            let theirs: Entry =
                serde_json::from_str(line).map_err(io::Error::other).cannot("add to", &self.0)?;
            match own.iter().position(|entry| entry.event == theirs.event) {
                Some(at) => drop(own.remove(at)),
                None => lacking.push(theirs),
            }
        }
        if !lacking.is_empty() {
            self.add(disk, &lacking)?;
        }
        Ok(own.iter().map(Entry::to_line).collect())
    }

    fn add(&self, disk: &Disk, entries: &[Entry]) -> Result<()> {
        let earlier = match fs::read(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.cannot("read", &self.0)?,
        };
        disk.replace(&self.0, |file| {
            file.write_all(&earlier)?;
            file.write_all(if earlier.last().is_some_and(|last| *last != b'\n') { b"\n" } else { b"" })?;
            entries.iter().try_for_each(|entry| writeln!(file, "{}", entry.to_line()))
        })
    }
}

#[derive(Debug)]
struct Ban {
    order: (String, bool),
    extent: Extent,
    period: Period,
    day: String,
}

/// What has been erased from a collection or its home, also while more is.
#[derive(Debug)]
pub struct Erased {
    journals: Vec<Journal>,
    by_site: HashMap<String, Vec<Ban>>,
}

impl Erased {
    pub fn of(collection: &Collection) -> Result<Self> {
        let roots =
            Home::of(&collection.root).map(|home| home.root).into_iter().chain([collection.root.clone()]);
        let journals = roots.map(|root| Journal::at(root.join(ERASURES))).collect();
        let mut erased = Self { journals, by_site: HashMap::new() };
        erased.read_on().map(|()| erased)
    }

    pub fn read_on(&mut self) -> Result<()> {
        for journal in &mut self.journals {
            for Entry { time, event } in journal.read_on()? {
                let Event::Ordered(order) = event else { continue };
                let (extent, period) = order
                    .parse()
                    .map_err(|problem| Error::BadRules { path: journal.path.clone(), problem })?;
                let bans = self.by_site.entry(extent.site().to_owned()).or_default();
                let (replaces, order) = (order.replaces, (order.url, order.exact));
                bans.retain(|earlier| !replaces || earlier.order != order);
                bans.push(Ban { order, extent, period, day: time.chars().take(10).collect() });
            }
        }
        Ok(())
    }

    /// The day of the order that takes in a capture of this URL at this time.
    pub fn day(&self, url: &Url, at: impl Fn() -> Stamp) -> Option<&str> {
        let sites = with_parents(site_name(url)).filter(|_| !self.by_site.is_empty());
        let mut bans = sites.filter_map(|site| self.by_site.get(site)).flatten();
        bans.find(|ban| ban.extent.covers(url) && ban.period.contains(at())).map(|ban| &*ban.day)
    }
}
