//! The core figures of ISO/TR 14873 for a period, from the harvests' logs and seed lists.

mod counting;
mod page;

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::str::FromStr;

use jiff::ToSpan;
use jiff::civil::Date;
use messor_model::as_text;

use crate::error::{Error, Result};

/// A year, a month or a day.
#[derive(Clone, Copy, Debug)]
pub struct Dates {
    first: Date,
    last: Date,
}

impl FromStr for Dates {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let (first, length) = match text.trim() {
            year if year.len() == 4 => (format!("{year}-01-01"), 1.year()),
            month if month.len() == 7 => (format!("{month}-01"), 1.month()),
            day => (day.to_owned(), 1.day()),
        };
        let dates =
            |first: Date| Some(Self { first, last: first.checked_add(length).ok()?.yesterday().ok()? });
        let first = Date::strptime("%Y-%m-%d", first).ok().filter(|first| first.year() >= 1000);
        first
            .and_then(dates)
            .ok_or_else(|| "write a year, a month or a day, as 2026, 2026-03 or 2026-03-31".into())
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Volume {
    urls: u64,
    /// Of the payloads as they came, and of those that were not in the collection yet.
    bytes: u64,
    new_bytes: u64,
    domains: u64,
}

#[derive(Debug, Default)]
pub struct Stats {
    /// The first and the last day, in UTC, as far as they were given.
    period: [Option<Date>; 2],
    harvests: u64,
    targets: u64,
    target_captures: u64,
    sites: u64,
    warcs: u64,
    warc_bytes: u64,
    total: Volume,
    /// By suffix, format, language, status and month.
    parts: [BTreeMap<String, Volume>; 5],
}

const PARTS: [&str; 5] = ["suffix", "format", "language", "status", "month"];

/// `roots` are collections, such as those of a cluster's workers.
pub fn stats(roots: &[PathBuf], from: Option<Dates>, to: Option<Dates>) -> Result<Stats> {
    let period = [from.map(|from| from.first), to.map(|to| to.last)];
    if let [Some(first), Some(last)] = period
        && first > last
    {
        return Err(Error::Usage(format!("the period ends on {last}, before it begins on {first}")));
    }
    counting::count(roots, period)
}

impl Stats {
    /// One figure a row.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let mut rows = csv::Writer::from_writer(out);
        rows.write_record(["by", "group", "figure", "value"])?;
        let mut write = |by: &str, group: &str, figures: &[(&str, u64)]| {
            figures.iter().try_for_each(|(name, value)| {
                rows.write_record([by, &as_text(group), name, &value.to_string()])
            })
        };
        let figures = |volume: &Volume| {
            [
                ("urls", volume.urls),
                ("bytes before deduplication", volume.bytes),
                ("bytes after deduplication", volume.new_bytes),
                ("domains", volume.domains),
            ]
        };
        write(
            "total",
            "",
            &[
                ("harvests", self.harvests),
                ("targets", self.targets),
                ("target captures", self.target_captures),
            ],
        )?;
        write("total", "", &figures(&self.total))?;
        write(
            "total",
            "",
            &[("sites", self.sites), ("warc files", self.warcs), ("warc bytes", self.warc_bytes)],
        )?;
        for (by, groups) in PARTS.into_iter().zip(&self.parts) {
            // Only a suffix has domains of its own.
            let known = if by == PARTS[0] { 4 } else { 3 };
            groups.iter().try_for_each(|(group, volume)| write(by, group, &figures(volume)[..known]))?;
        }
        rows.flush()
    }
}
