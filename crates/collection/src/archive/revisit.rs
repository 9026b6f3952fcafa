//! Finds the record that a revisit stands for, from as much as the revisit says.

use std::io;

use itertools::Itertools;
use messor_warc::{Fields, surt};
use url::Url;

use crate::archive::Catalog;
use crate::index::{Capture, Index, of_key, starting_with};
use crate::stamp::Stamp;

/// A revisit may refer to another, as when an unchanged page was itself a copy.
const MAX_CHAIN: usize = 8;
const MAX_POSTS: usize = 5000;

/// What the last revisit said of its original, and the record that this led to.
#[derive(Default)]
pub struct Resolved(Option<(Reference, Option<Capture>)>);

#[derive(PartialEq)]
struct Reference {
    url: String,
    key: String,
    digest: String,
    date: Option<Stamp>,
    is_not_modified: bool,
}

impl Reference {
    fn of(revisit: &Capture, fields: &Fields) -> Self {
        let target = fields.get("WARC-Refers-To-Target-URI").map(|url| url.trim_matches(['<', '>']));
        Self {
            url: target.unwrap_or(revisit.url()).to_owned(),
            key: target.map_or_else(|| revisit.key.clone(), surt),
            digest: revisit.digest().to_owned(),
            date: fields.get("WARC-Refers-To-Date").and_then(Stamp::from_date),
            is_not_modified: fields
                .get("WARC-Profile")
                .is_some_and(|uri| uri.ends_with("server-not-modified")),
        }
    }
}

impl Catalog {
    /// `fields` are those of the last of `chain`, or of `start` if that is empty. A run of revisits that say
    /// the same costs one search, if they come in the index's order with the same `last` and no other capture between.
    pub(super) fn original_of(
        &self,
        fields: &Fields,
        start: &Capture,
        chain: &[Capture],
        last: &mut Resolved,
    ) -> io::Result<Option<Capture>> {
        let reference = Reference::of(chain.last().unwrap_or(start), fields);
        match &last.0 {
            _ if chain.len() == MAX_CHAIN => Ok(None),
            _ if !chain.is_empty() => self.search(&reference, start, chain),
            Some((known, original)) if *known == reference => Ok(original.clone()),
            _ => {
                let found = self.search(&reference, start, chain)?;
                let original =
                    found.map_or_else(|| self.stored_again(&reference, start), |it| Ok(Some(it)))?;
                last.0 = Some((reference, original.clone()));
                Ok(original)
            }
        }
    }

    /// A lost original may have been stored again under another URL, to which its own URL's latest revisit
    /// of that payload then refers.
    fn stored_again(&self, lost: &Reference, start: &Capture) -> io::Result<Option<Capture>> {
        let is_copy = |other: &Capture| !lost.digest.is_empty() && other.digest() == lost.digest;
        let Some(copy) = first(self.index.unrestricted().backward(of_key(&lost.key))?, is_copy)? else {
            return Ok(None);
        };
        let Ok(record) = self.record(&copy) else { return Ok(None) };
        let reference = Reference::of(&copy, &record.fields);
        if reference.key == lost.key { Ok(None) } else { self.search(&reference, start, &[copy]) }
    }

    fn search(
        &self,
        reference: &Reference,
        start: &Capture,
        chain: &[Capture],
    ) -> io::Result<Option<Capture>> {
        // These bytes are what the revisit's own URL served, so only its own access counts.
        let index = self.index.unrestricted();
        let (revisit, Reference { key, digest, date, .. }) = (chain.last().unwrap_or(start), reference);
        let url = Url::parse(&reference.url).ok();
        // Without a digest to go by, another URL of the key is another page.
        let may_be = |other: &Capture| {
            url.as_ref().is_none_or(|url| other.is_of(url))
                && !chain.iter().chain([start]).any(|met| met.is_same_record(other))
        };
        let is_original =
            |other: &Capture| !digest.is_empty() && other.digest() == digest && !other.is_revisit();

        let in_second = |date| index.forward(starting_with(&format!("{key} {date}")))?.try_collect();
        let mut dated: Vec<Capture> = date.map_or(Ok(Vec::new()), in_second)?;
        if let Some(at) = dated.iter().position(is_original) {
            return Ok(Some(dated.swap_remove(at)));
        }
        let dated = dated.into_iter().find(|other| may_be(other) && other.redirects_as(revisit));
        // The digest may be that of a 304's empty body.
        if reference.is_not_modified && dated.is_some() {
            return Ok(dated);
        }
        if !digest.is_empty()
            && let Some(original) = first(index.nearest(key, date.unwrap_or(revisit.stamp))?, is_original)?
        {
            return Ok(Some(original));
        }
        // It may also be missing, or in another algorithm.
        if dated.is_some() {
            return Ok(dated);
        }
        if reference.is_not_modified {
            let until_then = starting_with(&format!("{key} ")).start..format!("{key} {}~", revisit.stamp);
            return first(index.backward(until_then)?, |other| other.status() == Some(200) && may_be(other));
        }
        answer_to_post(&index, key, is_original)
    }
}

impl Capture {
    /// A redirect within a key often has the same second as its target.
    fn redirects_as(&self, other: &Self) -> bool {
        self.redirects() == other.redirects()
    }
}

/// The key of a POST has its body among the query's arguments.
fn answer_to_post(index: &Index, key: &str, is_it: impl Fn(&Capture) -> bool) -> io::Result<Option<Capture>> {
    let path = key.split('?').next().unwrap_or_default();
    first(index.forward(starting_with(&format!("{path}?")))?.take(MAX_POSTS), is_it)
}

fn first(
    captures: impl Iterator<Item = io::Result<Capture>>,
    is_it: impl Fn(&Capture) -> bool,
) -> io::Result<Option<Capture>> {
    captures.filter_ok(is_it).next().transpose()
}
