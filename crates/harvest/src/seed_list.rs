//! The harvest's own copy of its seeds: one normalised line each.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::Path;

use hashbrown::HashSet;
use messor_collection::Context;
use messor_frontier::{Breadth, Frontier, Shelf};
use messor_job::Settings;
use messor_seeds::{Line, Seed, SeedScope};
use tracing::warn;
use url::Host;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Result, SeedError};
use crate::seed_details::SeedDetails;

/// Bad lines that are shown; the harvest's report has them all.
const SHOWN: usize = 20;

/// The seeds that a command names, each once.
#[derive(Debug, Default)]
pub(crate) struct SeedList {
    text: Vec<u8>,
    hashes: HashSet<u64>,
    seeds: usize,
    pub(crate) bad_lines: Vec<String>,
    pub(crate) details: SeedDetails,
}

/// The addresses that the operator permits by typing them as seeds.
pub(crate) fn typed_addresses(urls: &[String]) -> Vec<IpAddr> {
    let addresses = |line| match line {
        Ok(Line::Seed(seed)) => match seed.url.host() {
            Some(Host::Ipv4(ip)) => vec![ip.into()],
            Some(Host::Ipv6(ip)) => vec![ip.into()],
            Some(Host::Domain("localhost")) => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    urls.iter().map(|url| url.parse()).flat_map(addresses).collect()
}

impl SeedList {
    /// `None` if the settings name no seeds at all.
    pub(crate) fn gather(settings: &Settings) -> Result<Option<Self>> {
        if settings.urls.is_empty() && settings.seeds.is_empty() {
            return Ok(None);
        }
        let mut list = Self::default();
        for url in &settings.urls {
            if !url.contains("://") && Path::new(url).is_file() {
                return Err(SeedError::IsFile(url.clone()).into());
            }
            list.add(&url.parse().map_err(SeedError::NoSeed)?);
        }
        for path in &settings.seeds {
            let wrong = |problem: &dyn std::fmt::Display| SeedError::Unreadable {
                path: path.clone(),
                problem: problem.to_string(),
            };
            let bytes = read_input(path).map_err(|error| wrong(&error))?;
            let read = messor_seeds::read(&bytes, |number, line| match line {
                Ok(line) => list.add(&line),
                Err(problem) => list.bad_lines.push(format!("{}, line {number}: {problem}", path.display())),
            });
            read.map_err(|error| wrong(&error))?;
        }
        list.bad_lines.iter().take(SHOWN).for_each(|line| warn!("{line}"));
        if let Some(more @ 1..) = list.bad_lines.len().checked_sub(SHOWN)
            && settings.dry_run != Some(true)
        {
            warn!("{more} more bad lines; the harvest's reports/bad-seed-lines.txt has them all");
        }
        if list.seeds == 0 {
            let lists: Vec<_> = settings.seeds.iter().map(|path| path.display().to_string()).collect();
            let lists = if lists.is_empty() { "the command".into() } else { lists.join(", ") };
            return Err(SeedError::Empty(lists).into());
        }
        Ok(Some(list))
    }

    pub(crate) fn bad_lines_not_shown(&self) -> &[String] {
        self.bad_lines.get(SHOWN..).unwrap_or_default()
    }

    pub(crate) fn add(&mut self, line: &Line) {
        if let Line::Seed(seed) = line {
            self.seeds += 1;
            self.details.add(seed);
        }
        self.add_text(line.to_string().as_bytes());
    }

    fn add_text(&mut self, line: &[u8]) {
        if self.hashes.insert(xxh3_64(line)) {
            self.text.extend_from_slice(line);
            self.text.push(b'\n');
        }
    }

    pub(crate) fn stored(path: &Path) -> Result<Self> {
        Ok(Self::of_bytes(&std::fs::read(path).cannot("read", path)?))
    }

    pub(crate) fn of_bytes(text: &[u8]) -> Self {
        let mut list = Self::default();
        list.add_lines(text);
        list
    }

    fn add_lines(&mut self, text: &[u8]) {
        text.split(|&byte| byte == b'\n')
            .filter(|line| !line.is_empty())
            .for_each(|line| self.add_text(line));
    }

    /// Whether both have the same lines, in any order.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        self.hashes == other.hashes
    }

    /// Adds the other list's new lines after ours, and tells whether there were any.
    pub(crate) fn extend(&mut self, other: &Self) -> bool {
        let before = self.text.len();
        self.add_lines(&other.text);
        self.text.len() > before
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.text
    }
}

fn read_input(path: &Path) -> io::Result<Vec<u8>> {
    if path != Path::new("-") {
        return std::fs::read(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}

pub(crate) fn breadth(scope: SeedScope) -> Breadth {
    match scope {
        SeedScope::Page => Breadth::Page,
        SeedScope::Below => Breadth::Below,
        SeedScope::Prefix => Breadth::Prefix,
        SeedScope::Site => Breadth::Site,
        SeedScope::Domain => Breadth::Domain,
        SeedScope::DomainOrPrefix => Breadth::DomainOrPrefix,
    }
}

/// Widens a harvest's scope by a seed.
pub(crate) fn cover(seed: &Seed, frontier: &mut Frontier<impl Shelf>) {
    seed.quota.inspect(|&captures| frontier.set_seed_quota(&seed.url, captures));
    frontier.cover_seed(&seed.url, seed.scope.map(breadth), seed.depth);
}

/// The lines of a stored list whose text `is_wanted`.
pub fn lines(path: &Path, is_wanted: fn(&str) -> bool) -> Result<impl Iterator<Item = Result<Line>>> {
    let lines = BufReader::new(File::open(path).cannot("read", path)?).lines().zip(1..);
    let lines = lines.filter(move |(line, _)| line.as_ref().map_or(true, |line| is_wanted(line)));
    Ok(lines.map(move |(line, number): (_, u64)| {
        let line = line.cannot("read", path)?;
        line.parse().map_err(|problem: messor_seeds::BadLine| {
            messor_collection::Error::BadLine { path: path.to_owned(), number, problem: problem.to_string() }
                .into()
        })
    }))
}
