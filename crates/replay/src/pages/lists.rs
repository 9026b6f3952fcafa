//! The list of sites, and the URLs under a prefix. Each row costs a few searches, however much it stands for.

use std::io;
use std::ops::Range;

use askama::Template;
use messor_collection::{Capture, Catalog, END, of_key, starting_with};
use messor_warc::surt;
use url::{Position, Url};

use crate::typed_url::typed_url;

const ROWS: usize = 100;
/// Counting stops here.
const MAX_COUNT: usize = 1000;

struct Row {
    first: Capture,
    count: usize,
}

impl Row {
    fn count(&self) -> String {
        if self.count < MAX_COUNT { self.count.to_string() } else { "1,000+".into() }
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
    rows: Vec<Row>,
    next: Option<String>,
}

impl<'a> Sites<'a> {
    pub(crate) fn new(catalog: &Catalog, collection: &'a str, from: &str) -> io::Result<Self> {
        let (rows, next) = rows(catalog, String::new()..END.into(), from, |key| {
            let other = ["dns:", "urn:"].into_iter().find(|scheme| key.starts_with(scheme));
            match (other, key.find(')')) {
                (Some(scheme), _) => (starting_with(scheme), false),
                (None, Some(end)) => (starting_with(&key[..=end]), true),
                (None, None) => (of_key(key), false),
            }
        })?;
        Ok(Self { collection, rows, next })
    }
}

#[derive(Template)]
#[template(path = "search.html")]
pub(crate) struct Search<'a> {
    collection: &'a str,
    text: &'a str,
    rows: Vec<Row>,
    next: Option<String>,
}

impl<'a> Search<'a> {
    /// A bare host name takes in its subdomains and ports.
    pub(crate) fn new(catalog: &Catalog, collection: &'a str, text: &'a str, from: &str) -> io::Result<Self> {
        let typed = text.trim_start_matches("*.").trim_end_matches('*');
        let key = typed_url(typed).map_or_else(|| END.to_owned(), |url| surt(url.as_str()));
        let host = key.strip_suffix(")/").filter(|_| !typed.ends_with('/'));
        let start = host.unwrap_or(&key);
        let (rows, next) = rows(catalog, starting_with(start), from, |found| {
            match found[start.len().min(found.len())..]
                .chars()
                .next()
                .filter(|c| host.is_some() && !"),:".contains(*c))
            {
                Some(letter) => (starting_with(&format!("{start}{letter}")), false),
                None => (of_key(found), true),
            }
        })?;
        Ok(Self { collection, text, rows, next })
    }
}
