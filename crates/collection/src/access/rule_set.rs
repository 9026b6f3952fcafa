//! The rules of one file: an embargo, blocked URLs, and what is closed or opened on terms. A rule that could be misread is refused.

use std::net::IpAddr;

use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use messor_warc::surt;
use serde::Deserialize;
use toml::Spanned;

use super::blocks::{Aim, Blocks};
use super::terms::{Mistake, Terms, WrittenTerms, blocks_of};
use crate::stamp::Stamp;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    embargo: Option<Spanned<String>>,
    #[serde(default)]
    block: Vec<Spanned<String>>,
    #[serde(default)]
    close: Vec<WrittenTerms>,
    #[serde(default)]
    open: Vec<WrittenTerms>,
}

#[derive(Debug, Default)]
pub(super) struct RuleSet {
    /// Differs each time that a file is read.
    pub(super) edition: u64,
    embargo: Option<(Span, String)>,
    blocks: Blocks,
    closings: Vec<Terms>,
    /// The URLs of them all, so that others cost one look however many there are.
    closed_urls: Option<Blocks>,
    openings: Vec<Terms>,
    opened: Vec<Aim>,
    /// Each block's line, and the keys that it is aimed at.
    aims: Vec<(usize, Aim)>,
}

impl RuleSet {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let line_ends: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
        let line_of = |offset: usize| line_ends.partition_point(|&end| end < offset) + 1;
        let wrong = |value: &Spanned<String>, problem: &str| {
            format!("line {}: {:?} {problem}", line_of(value.span().start), value.get_ref())
        };
        let written: Written = toml::from_str(text).map_err(|error| {
            format!("line {}: {}", line_of(error.span().map_or(0, |span| span.start)), error.message())
        })?;
        let mut rules = Self { edition: fastrand::u64(..), ..Self::default() };
        if let Some(embargo) = &written.embargo {
            let words = embargo.get_ref().trim();
            let period = period(words).map_err(|problem| wrong(embargo, problem))?;
            rules.embargo = (!period.is_zero()).then(|| (period, words.to_owned()));
        }
        let placed = |(offset, problem): Mistake| format!("line {}: {problem}", line_of(offset));
        for entry in &written.block {
            let blocks = blocks_of(entry).map_err(placed)?;
            rules.aims.extend(blocks.last().map(|block| (line_of(entry.span().start), block.aim())));
            blocks.into_iter().for_each(|block| rules.blocks.add(block));
        }
        let mut closed_urls = Blocks::default();
        for terms in &written.close {
            for (offset, blocks) in terms.blocks().map_err(placed)? {
                rules.aims.extend(blocks.last().map(|block| (line_of(offset), block.aim())));
                blocks.into_iter().for_each(|block| closed_urls.add(block));
            }
            rules.closings.push(terms.parse().map_err(placed)?);
        }
        rules.closed_urls = (!rules.closings.iter().any(Terms::is_for_all_urls)).then_some(closed_urls);
        for terms in &written.open {
            rules.opened.extend(
                terms
                    .blocks()
                    .map_err(placed)?
                    .iter()
                    .flat_map(|(_, blocks)| blocks)
                    .map(|block| block.aim()),
            );
        }
        rules.openings =
            written.open.iter().map(WrittenTerms::parse).collect::<Result<_, _>>().map_err(placed)?;
        Ok(rules)
    }

    /// Whether they withhold nothing.
    pub(super) fn is_empty(&self) -> bool {
        self.embargo.is_none() && self.blocks.is_empty() && self.closings.is_empty()
    }

    pub(super) fn terms(&self) -> impl Iterator<Item = &Terms> {
        self.closings.iter().chain(&self.openings)
    }

    /// What any rule names.
    pub(super) fn named(&self) -> impl Iterator<Item = &Aim> {
        self.aims.iter().map(|(_, aim)| aim).chain(&self.opened)
    }

    pub(super) fn opens_any(&self) -> bool {
        !self.openings.is_empty()
    }

    /// What closes any of a URL's captures to this reader.
    pub(super) fn closings<'a>(
        &'a self,
        key: &'a str,
        url: &'a str,
        reader: Option<IpAddr>,
    ) -> impl Iterator<Item = &'a Terms> {
        let may_be_named =
            !self.closings.is_empty() && self.closed_urls.as_ref().is_none_or(|urls| urls.cover(key, url));
        let all = if may_be_named { &self.closings[..] } else { &[] };
        all.iter().filter(move |terms| !terms.has_room_for(reader) && terms.names(key, url))
    }

    /// Whether a capture that was made with a secret is open to this reader.
    pub(super) fn opens(&self, key: &str, url: &str, stamp: Stamp, reader: Option<IpAddr>) -> bool {
        self.openings.iter().any(|terms| {
            (terms.reading_rooms.is_empty() || terms.has_room_for(reader))
                && terms.captured.contains(stamp)
                && terms.names(key, url)
        })
    }

    pub(super) fn aims(&self) -> &[(usize, Aim)] {
        &self.aims
    }

    /// The period as the operator wrote it.
    pub(super) fn embargo(&self) -> Option<&str> {
        self.embargo.as_ref().map(|(_, words)| words.as_str())
    }

    pub(super) fn newest_shown(&self) -> Stamp {
        let Some((period, _)) = self.embargo else { return Stamp::LATEST };
        let limit = Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_sub(period);
        Stamp::at(limit.map_or(Timestamp::MIN, |limit| limit.timestamp()))
    }

    pub(super) fn blocks(&self, url: &str) -> bool {
        !self.blocks.is_empty() && self.blocks.cover(&surt(url), url)
    }

    pub(super) fn blocks_capture(&self, key: &str, url: &str) -> bool {
        !self.blocks.is_empty() && self.blocks.cover(key, url)
    }

    pub(super) fn blocked_start(&self, key: &str) -> Option<String> {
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
