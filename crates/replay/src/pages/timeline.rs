//! A URL's captures: how many in each month, and a list of them.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::io;

use askama::Template;
use itertools::Itertools;
use messor_collection::{Capture, Catalog, Stamp, of_key};
use messor_warc::surt;
use url::Url;

use super::content::Content;
use crate::words::Words;

const ROWS: usize = 100;
/// How many older captures are at hand for the last rows to be compared with.
const SPARE: usize = 20;
/// A larger capture is compared by its digest alone.
const MAX_READ: usize = 2 << 20;

/// How a capture compares with the one before it.
enum Change {
    First,
    Redirect,
    Unchanged,
    /// Only what a reader does not read differs, such as a token or a script's version.
    SameText,
    Since(Stamp),
}

impl Change {
    fn name(&self) -> &'static str {
        match self {
            Self::First => "first",
            Self::Redirect => "redirect",
            Self::Unchanged => "unchanged",
            Self::SameText => "same-text",
            Self::Since(_) => "changed",
        }
    }
}

#[derive(Template)]
#[template(path = "timeline.html")]
pub(crate) struct Timeline<'a> {
    collection: &'a str,
    words: Words,
    url: &'a Url,
    total: u64,
    years: BTreeMap<i16, [u64; 12]>,
    /// The latest first.
    rows: Vec<(Capture, Change)>,
    older: Option<Stamp>,
}

impl<'a> Timeline<'a> {
    /// `None` if there is no capture at all.
    pub(crate) fn new(
        catalog: &Catalog,
        collection: &'a str,
        words: Words,
        url: &'a Url,
        until: Stamp,
    ) -> io::Result<Option<Self>> {
        let (mut total, mut years, mut listed) = (0, BTreeMap::<i16, [u64; 12]>::new(), Vec::new());
        for capture in catalog.index.backward(of_key(&surt(url.as_str())))? {
            let capture = capture?;
            total += 1;
            years.entry(capture.stamp.year()).or_default()[capture.stamp.month() as usize - 1] += 1;
            if capture.stamp <= until && listed.len() < ROWS + SPARE {
                listed.push(capture);
            }
        }
        let mut comparer = Comparer { catalog, hasher: RandomState::new(), known: HashMap::new() };
        let row =
            |(at, capture): (usize, &Capture)| (capture.clone(), comparer.change(capture, &listed[at + 1..]));
        let rows = listed.iter().enumerate().take(ROWS).map(row).collect();
        let older = listed.get(ROWS).map(|capture| capture.stamp);
        Ok((total > 0).then_some(Self { collection, words, url, total, years, rows, older }))
    }

    fn word(&self, change: &Change) -> &'static str {
        self.words.say(&format!("change-{}", change.name()))
    }

    /// The times that can be compared.
    fn choices(&self) -> Vec<Stamp> {
        let pages = self.rows.iter().filter(|(capture, _)| !capture.redirects());
        pages.map(|(capture, _)| capture.stamp).dedup().collect()
    }
}

struct Comparer<'a> {
    catalog: &'a Catalog,
    hasher: RandomState,
    /// By record: whether it is text, and a hash of its content.
    known: HashMap<(String, u64), Option<(bool, u64)>>,
}

impl Comparer<'_> {
    /// A key also holds other spellings of a URL, which may be other pages or lead to this one.
    fn change(&mut self, capture: &Capture, older: &[Capture]) -> Change {
        let url = Url::parse(capture.url()).ok();
        let is_same_page =
            |other: &&Capture| !other.redirects() && url.as_ref().is_none_or(|url| other.is_of(url));
        match older.iter().find(is_same_page) {
            _ if capture.redirects() => Change::Redirect,
            None => Change::First,
            Some(before) if !capture.digest().is_empty() && capture.digest() == before.digest() => {
                Change::Unchanged
            }
            Some(before) => match (self.content(capture), self.content(before)) {
                (Some((true, now)), Some((true, then))) if now == then => Change::SameText,
                (Some(now), Some(then)) if now == then => Change::Unchanged,
                _ => Change::Since(before.stamp),
            },
        }
    }

    /// One damaged record must not cost the whole list.
    fn content(&mut self, capture: &Capture) -> Option<(bool, u64)> {
        *self.known.entry((capture.filename().to_owned(), capture.offset)).or_insert_with(|| {
            let content = Content::of(self.catalog.stored(capture.clone()).ok()??, MAX_READ).ok()??;
            Some((matches!(content, Content::Text(_)), self.hasher.hash_one(content)))
        })
    }
}
