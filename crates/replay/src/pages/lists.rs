//! The list of sites, and the search for URLs. A row costs a few searches, however much it stands for.

use std::io;
use std::ops::Range;

use askama::Template;
use itertools::Itertools;
use messor_collection::{Capture, Catalog, END, of_key, starting_with};
use messor_warc::surt;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::looks_like_page;
use crate::typed_url::typed_url;
use crate::words::Words;

const ROWS: usize = 100;
/// Counting stops here.
const MAX_COUNT: usize = 1000;
/// How many index lines a search for words reads before it asks the reader whether to go on.
const MAX_READ: usize = 300_000;

struct Row {
    first: Capture,
    count: usize,
}

impl Row {
    fn count(&self) -> String {
        if self.count < MAX_COUNT { self.count.to_string() } else { format!("{MAX_COUNT}+") }
    }

    /// For a site: its root if that leads anywhere, or else the page that lies highest.
    fn home(&self, catalog: &Catalog) -> io::Result<String> {
        let site = self.first.key.split_inclusive(')').next().unwrap_or_default();
        let root = catalog.index.backward(of_key(&format!("{site}/")))?.take(MAX_COUNT);
        let root = root.filter_ok(|capture| capture.status().is_none_or(|status| status < 400)).next();
        let highest = || {
            let pages =
                catalog.index.forward(starting_with(site))?.take(MAX_COUNT).filter_ok(looks_like_page);
            let height = |page: &Capture| {
                let name = page.key.trim_end_matches("/index.html");
                (name.contains('?'), name.matches('/').count(), name.len())
            };
            pages.process_results(|pages| pages.min_by_key(height))
        };
        let home = root.map_or_else(highest, |root| root.map(Some))?;
        Ok(home.as_ref().unwrap_or(&self.first).url().to_owned())
    }

    fn site(&self) -> String {
        let url = Url::parse(self.first.url());
        url.map(|url| url[Position::BeforeHost..Position::AfterPort].to_owned()).unwrap_or_default()
    }
}

/// A row for each group of lines, and the key that the next page starts at. `group` gives a key's
/// group, and whether it is shown.
fn rows(
    catalog: &Catalog,
    mut range: Range<String>,
    from: &str,
    group: impl Fn(&str) -> (Range<String>, bool),
) -> io::Result<(Vec<Row>, Option<String>)> {
    range.start = range.start.max(from.to_owned());
    let mut rows = Vec::new();
    while let Some(first) = catalog.index.forward(range.clone())?.next().transpose()? {
        let (lines, is_shown) = group(&first.key);
        range.start = lines.end.clone();
        if is_shown && rows.len() == ROWS {
            return Ok((rows, Some(first.key)));
        } else if is_shown {
            rows.push(Row { first, count: catalog.index.forward(lines)?.take(MAX_COUNT).count() });
        }
    }
    Ok((rows, None))
}

#[derive(Template)]
#[template(path = "sites.html")]
pub(crate) struct Sites<'a> {
    collection: &'a str,
    words: Words,
    /// Each with its home page.
    rows: Vec<(Row, String)>,
    next: Option<String>,
}

impl<'a> Sites<'a> {
    pub(crate) fn new(catalog: &Catalog, collection: &'a str, words: Words, from: &str) -> io::Result<Self> {
        let (rows, next) = rows(catalog, String::new()..END.into(), from, |key| {
            let other = ["dns:", "urn:"].into_iter().find(|scheme| key.starts_with(scheme));
            match (other, key.find(')')) {
                (Some(scheme), _) => (starting_with(scheme), false),
                (None, Some(end)) => (starting_with(&key[..=end]), true),
                (None, None) => (of_key(key), false),
            }
        })?;
        let rows = rows.into_iter().map(|row| row.home(catalog).map(|home| (row, home))).try_collect()?;
        Ok(Self { collection, words, rows, next })
    }
}

#[derive(Template)]
#[template(path = "search.html")]
pub(crate) struct Search<'a> {
    collection: &'a str,
    words: Words,
    text: &'a str,
    is_anywhere: bool,
    rows: Vec<Row>,
    next: Option<String>,
}

impl<'a> Search<'a> {
    /// The URLs that start with `text`. If there are none, or `is_anywhere` is set, those that have its words.
    pub(crate) fn new(
        catalog: &Catalog,
        collection: &'a str,
        words: Words,
        text: &'a str,
        from: &str,
        is_anywhere: bool,
    ) -> io::Result<Self> {
        let typed = text.trim_start_matches("*.").trim_end_matches('*');
        let under = if is_anywhere { None } else { Some(starting_like(catalog, typed, from)?) };
        let under = under.filter(|(rows, _)| !rows.is_empty());
        let is_anywhere = under.is_none();
        let (rows, next) = under.map_or_else(|| having_words(catalog, typed, from), Ok)?;
        Ok(Self { collection, words, text, is_anywhere, rows, next })
    }
}

/// A bare host name takes in its subdomains and ports.
fn starting_like(catalog: &Catalog, typed: &str, from: &str) -> io::Result<(Vec<Row>, Option<String>)> {
    let key = typed_url(typed).map_or_else(|| END.to_owned(), |url| surt(url.as_str()));
    let host = key.strip_suffix(")/").filter(|_| !typed.ends_with('/'));
    let start = host.unwrap_or(&key);
    rows(catalog, starting_with(start), from, |found| {
        match found[start.len().min(found.len())..]
            .chars()
            .next()
            .filter(|c| host.is_some() && !"),:".contains(*c))
        {
            Some(letter) => (starting_with(&format!("{start}{letter}")), false),
            None => (of_key(found), true),
        }
    })
}

/// If the first word is a site of the archive, only that is read.
fn having_words(catalog: &Catalog, typed: &str, from: &str) -> io::Result<(Vec<Row>, Option<String>)> {
    let plain = |text: &str| percent_decode_str(text).decode_utf8_lossy().to_lowercase();
    let text = plain(typed.split_once("://").map_or(typed, |(_, rest)| rest));
    let mut words = text.split([' ', '/', '*']).filter(|word| !word.is_empty()).collect_vec();
    let site = words.first().and_then(|word| typed_url(word)).map(|url| starting_with(&surt(url.as_str())));
    let mut range = String::new()..END.to_owned();
    if let Some(site) = site
        && words.len() > 1
        && catalog.index.forward(site.clone())?.next().is_some()
    {
        (range, _) = (site, words.remove(0));
    }
    range.start = range.start.max(from.to_owned());
    let (mut rows, mut last_key) = (Vec::<Row>::new(), String::new());
    for (read, capture) in catalog.index.forward(range)?.enumerate() {
        let capture = capture?;
        if capture.key == last_key {
            rows.last_mut()
                .into_iter()
                .filter(|row| row.first.key == last_key)
                .for_each(|row| row.count += 1);
        } else if rows.len() == ROWS || read > MAX_READ {
            return Ok((rows, Some(capture.key)));
        } else {
            last_key.clone_from(&capture.key);
            let url = plain(capture.url());
            if url.starts_with("http") && words.iter().all(|word| url.contains(word)) {
                rows.push(Row { first: capture, count: 1 });
            }
        }
    }
    Ok((rows, None))
}
