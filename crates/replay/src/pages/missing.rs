//! The page for a URL that is not there: why, and what is near it.

use std::cmp::Reverse;
use std::io;

use askama::Template;
use itertools::Itertools;
use messor_collection::{Capture, Closure, Index, Stamp, of_key, starting_with};
use messor_warc::surt;
use url::Url;

use super::looks_like_page;
use crate::Absence;
use crate::words::Words;

const NEAREST: usize = 5;
/// How many index lines are read on each side of the URL's own place.
const AROUND: usize = 300;
const MAX_FOLDERS: usize = 8;

#[derive(Template)]
#[template(path = "missing.html")]
pub(crate) struct Missing<'a> {
    pub(crate) collection: &'a str,
    pub(crate) words: Words,
    pub(crate) origin: &'a str,
    pub(crate) url: &'a Url,
    pub(crate) stamp: Stamp,
    pub(crate) is_blocked: bool,
    pub(crate) closure: Option<Closure>,
    pub(crate) embargo: Option<&'a str>,
    pub(crate) absence: Option<Absence>,
    pub(crate) nearest: Vec<String>,
    pub(crate) has_header: bool,
}

impl Missing<'_> {
    fn heading(&self) -> &'static str {
        self.words.say(if self.is_blocked { "blocked" } else { "missing" })
    }

    /// It quotes no pattern and no other URL, so it can be told under any access rules.
    fn reason(&self, absence: &Absence) -> String {
        let day = Stamp::start_of(&absence.harvest).filter(|_| absence.outcome != "unknown");
        let source = day.map(|day| self.words.fill("harvest-of", self.words.day(&day))).unwrap_or_default();
        format!("{} {source}", self.words.say(&format!("why-{}", absence.outcome)))
    }

    fn site(&self) -> &str {
        &self.url[url::Position::BeforeHost..url::Position::AfterPort]
    }
}

/// The pages of a URL's site that start most like it, and the nearest folder above it.
pub(crate) fn nearest_pages(index: &Index, url: &Url) -> io::Result<Vec<String>> {
    let key = surt(url.as_str());
    let Some(host) = key.find(')') else { return Ok(Vec::new()) };
    let (site, own) = (starting_with(&key[..=host]), of_key(&key));
    let around = index
        .backward(site.start..own.start)?
        .take(AROUND)
        .chain(index.forward(own.end..site.end)?.take(AROUND));
    let mut pages: Vec<Capture> = around.filter_ok(looks_like_page).try_collect()?;
    let shared = |page: &Capture| page.key.bytes().zip(key.bytes()).take_while(|(a, b)| a == b).count();
    pages.sort_by_key(|page| (Reverse(shared(page)), page.key.len()));
    let ends = key.rmatch_indices(['/', '?']).map(|(at, _)| at.max(host + 2).min(key.len()));
    let mut above = None;
    for end in ends.take(MAX_FOLDERS) {
        if above.is_none() {
            above = index
                .backward(of_key(&key[..end]))?
                .take(AROUND)
                .filter_ok(looks_like_page)
                .next()
                .transpose()?;
        }
    }
    let pages = pages.into_iter().unique_by(|page| page.key.clone()).take(NEAREST - 1).chain(above);
    Ok(pages.unique_by(|page| page.key.clone()).map(|page| page.url().to_owned()).collect())
}

/// What a harvest knows is held back with its captures.
pub(crate) fn shown_part(absence: Absence, url: &Url, index: &Index) -> io::Result<Option<Absence>> {
    let rules = index.rules();
    if rules.is_empty() {
        return Ok(Some(absence));
    }
    let has_capture = |index: &Index, url: &Url| {
        let mut captures =
            index.forward(of_key(&surt(url.as_str())))?.filter_ok(|capture| capture.is_of(url));
        captures.next().transpose().map(|capture| capture.is_some())
    };
    if Stamp::start_of(&absence.harvest) > Some(rules.newest_shown_everywhere())
        || has_capture(&index.unrestricted(), url)?
    {
        return Ok(None);
    }
    let mut via = Vec::new();
    for page in absence.via {
        if Url::parse(&page).map_or(Ok(false), |page| has_capture(index, &page))? {
            via.push(page);
        }
    }
    Ok(Some(Absence { via, ..absence }))
}
