//! `[[close]]` and `[[open]]`: rules that hold for some URLs, some captures, some time and some readers.

use std::net::IpAddr;

use ipnet::IpNet;
use serde::Deserialize;
use toml::{Spanned, Value};

use super::blocks::{Block, Blocks};
use crate::period::Period;
use crate::stamp::Stamp;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct WrittenTerms {
    urls: Option<Spanned<Vec<Spanned<String>>>>,
    from: Option<Spanned<Value>>,
    to: Option<Spanned<Value>>,
    until: Option<Spanned<Value>>,
    #[serde(default)]
    reason: String,
    reading_rooms: Option<Spanned<Vec<Spanned<String>>>>,
}

/// Where in the file, and what.
pub(super) type Mistake = (usize, String);

#[derive(Debug)]
pub(super) struct Terms {
    /// `None` for all.
    urls: Option<Blocks>,
    pub(super) captured: Period,
    in_force: Period,
    pub(super) reason: String,
    pub(super) reading_rooms: Vec<IpNet>,
}

fn period(from: &Option<Spanned<Value>>, to: &Option<Spanned<Value>>) -> Result<Period, Mistake> {
    let [start, end] = [from, to].map(|date| {
        date.as_ref().map(|date| match date.get_ref() {
            Value::String(text) => text.clone(),
            Value::Datetime(time) => time.to_string(),
            other => other.to_string(),
        })
    });
    let at = |date: &Option<Spanned<Value>>| date.as_ref().map_or(0, |date| date.span().start);
    Period::parse(start.as_deref(), None).map_err(|problem| (at(from), problem))?;
    Period::parse(start.as_deref(), end.as_deref()).map_err(|problem| (at(to), problem))
}

impl WrittenTerms {
    /// Each with its place in the file.
    pub(super) fn blocks(&self) -> Result<Vec<(usize, Vec<Block>)>, Mistake> {
        let entries = self.urls.iter().flat_map(Spanned::get_ref);
        entries.map(|entry| Ok((entry.span().start, blocks_of(entry)?))).collect()
    }

    pub(super) fn parse(&self) -> Result<Terms, Mistake> {
        if let Some(urls) = self.urls.as_ref().filter(|urls| urls.get_ref().is_empty()) {
            return Err((urls.span().start, "`urls` is empty; to mean all URLs, leave it out".into()));
        }
        if let Some(rooms) = self.reading_rooms.as_ref().filter(|rooms| rooms.get_ref().is_empty()) {
            return Err((
                rooms.span().start,
                "`reading-rooms` is empty; name a network, or leave it out to treat all readers alike".into(),
            ));
        }
        let mut urls = Blocks::default();
        self.blocks()?.into_iter().flat_map(|(_, blocks)| blocks).for_each(|block| urls.add(block));
        let network = |entry: &Spanned<String>| {
            let text = entry.get_ref().trim();
            text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).map_err(|_| {
                (entry.span().start, format!("{text:?} is no network; one reads like \"192.0.2.0/24\""))
            })
        };
        Ok(Terms {
            urls: self.urls.is_some().then_some(urls),
            captured: period(&self.from, &self.to)?,
            in_force: period(&None, &self.until)?,
            reason: self.reason.trim().to_owned(),
            reading_rooms: self
                .reading_rooms
                .iter()
                .flat_map(Spanned::get_ref)
                .map(network)
                .collect::<Result<_, _>>()?,
        })
    }
}

pub(super) fn blocks_of(entry: &Spanned<String>) -> Result<Vec<Block>, Mistake> {
    Block::parse(entry.get_ref())
        .map_err(|problem| (entry.span().start, format!("{:?} {problem}", entry.get_ref())))
}

impl Terms {
    pub(super) fn is_for_all_urls(&self) -> bool {
        self.urls.is_none()
    }

    /// Whether it is still in force, and for this URL.
    pub(super) fn names(&self, key: &str, url: &str) -> bool {
        self.urls.as_ref().is_none_or(|urls| urls.cover(key, url)) && self.is_in_force()
    }

    pub(super) fn is_in_force(&self) -> bool {
        self.in_force.is_all_time() || self.in_force.contains(Stamp::now())
    }

    pub(super) fn has_room_for(&self, reader: Option<IpAddr>) -> bool {
        reader
            .is_some_and(|reader| self.reading_rooms.iter().any(|room| room.contains(&reader.to_canonical())))
    }
}
