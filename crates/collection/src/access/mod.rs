//! Access rules: an embargo, and blocked URLs. A rule that could be misread is refused.

mod blocks;
mod file;
mod sessions;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use messor_warc::surt;
use serde::Deserialize;
use toml::Spanned;

use crate::stamp::Stamp;
use blocks::{Block, Blocks};
pub use file::AccessFile;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    embargo: Option<Spanned<String>>,
    #[serde(default)]
    block: Vec<Spanned<String>>,
}

#[derive(Debug, Default)]
pub struct Rules {
    embargo: Option<(Span, String)>,
    blocks: Blocks,
    /// Each block's line, and the keys that it is aimed at.
    aims: Vec<(usize, Aim)>,
}

/// The start of a key, in the two parts between which a port may come.
#[derive(Clone, Debug)]
pub struct Aim {
    pub host: String,
    /// `None` for a whole domain.
    pub path: Option<String>,
}

impl Rules {
    fn parse(text: &str) -> Result<Self, String> {
        let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let line_of = |offset: usize| line_ends.partition_point(|&end| end < offset) + 1;
        let wrong = |value: &Spanned<String>, problem: &str| {
            format!("line {}: {:?} {problem}", line_of(value.span().start), value.get_ref())
        };
        let written: Written = toml::from_str(text).map_err(|error| {
            format!("line {}: {}", line_of(error.span().map_or(0, |span| span.start)), error.message())
        })?;
        let mut rules = Self::default();
        if let Some(embargo) = &written.embargo {
            let words = embargo.get_ref().trim();
            let period = period(words).map_err(|problem| wrong(embargo, problem))?;
            rules.embargo = (!period.is_zero()).then(|| (period, words.to_owned()));
        }
        for entry in &written.block {
            let blocks = Block::parse(entry.get_ref()).map_err(|problem| wrong(entry, problem))?;
            rules.aims.extend(blocks.last().map(|block| (line_of(entry.span().start), block.aim())));
            blocks.into_iter().for_each(|block| rules.blocks.add(block));
        }
        Ok(rules)
    }

    /// Whether they withhold nothing.
    pub fn is_empty(&self) -> bool {
        self.embargo.is_none() && self.blocks.is_empty()
    }

    pub fn aims(&self) -> &[(usize, Aim)] {
        &self.aims
    }

    /// The period as the operator wrote it.
    pub fn embargo(&self) -> Option<&str> {
        self.embargo.as_ref().map(|(_, words)| words.as_str())
    }

    pub fn newest_shown(&self) -> Stamp {
        let Some((period, _)) = self.embargo else { return Stamp::LATEST };
        let limit = Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_sub(period);
        Stamp::at(limit.map_or(Timestamp::MIN, |limit| limit.timestamp()))
    }

    pub fn blocks(&self, url: &str) -> bool {
        !self.blocks.is_empty() && self.blocks.cover(&surt(url), url)
    }

    /// A capture's key says more than its URL if it is a POST's, and less if a session id was cut out of it.
    pub fn blocks_capture(&self, key: &str, url: &str) -> bool {
        !self.blocks.is_empty() && self.blocks.cover(key, url)
    }

    /// A start of `key` such that all index lines with it are blocked. `None` does not mean that it is shown.
    pub fn blocked_start(&self, key: &str) -> Option<String> {
        self.blocks.start_of(key)
    }
}

/// Months and years are the calendar's.
fn period(words: &str) -> Result<Span, &'static str> {
    let words = words.to_ascii_lowercase().replace(char::is_whitespace, " ");
    if words.split(|c: char| !c.is_alphabetic()).any(|unit| matches!(unit, "m" | "ms")) {
        return Err("is ambiguous; write \"months\" or \"minutes\" in full");
    }
    let period = words.parse().ok().filter(|period: &Span| !period.is_negative());
    period.ok_or("is no embargo; one reads like \"30 days\", \"18 months\" or \"1 year 6 months\"")
}

#[cfg(test)]
mod tests;
