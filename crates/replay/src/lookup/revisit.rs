//! Finds the record that a revisit stands for, from as much as the revisit says.

use std::io;

use itertools::Itertools;
use messor_warc::{Fields, surt};

use crate::archive::Catalog;
use crate::index::{Capture, Index, starting_with};
use crate::stamp::Stamp;

/// A revisit may refer to another, as when an unchanged page was itself a copy.
const MAX_CHAIN: usize = 8;
const MAX_POSTS: usize = 5000;

impl Catalog {
    /// `fields` are those of the last of `chain`, or of `start` if that is empty.
    pub(super) fn original_of(
        &self,
        fields: &Fields,
        start: &Capture,
        chain: &[Capture],
    ) -> io::Result<Option<Capture>> {
        if chain.len() == MAX_CHAIN {
            return Ok(None);
        }
        // These bytes are what the revisit's own URL served, so only its own access counts.
        let index = self.index.under(Default::default());
        let revisit = chain.last().unwrap_or(start);
        let target = fields.get("WARC-Refers-To-Target-URI").map(|url| url.trim_matches(['<', '>']));
        let key = target.map_or_else(|| revisit.key.clone(), surt);
        let date = fields.get("WARC-Refers-To-Date").and_then(Stamp::from_date);
        let is_new = |other: &Capture| !chain.iter().chain([start]).any(|met| met.is_same_record(other));
        let has_digest = |other: &Capture| !revisit.digest().is_empty() && other.digest() == revisit.digest();

        let is_original = |other: &Capture| has_digest(other) && !other.is_revisit();
        let nearest = || index.nearest(&key, date.unwrap_or(revisit.stamp));
        if let Some(original) = first(nearest()?, is_original)? {
            return Ok(Some(original));
        }
        // A digest may be missing, in another algorithm, or that of a 304's empty body.
        let is_dated =
            |other: &Capture| Some(other.stamp) == date && is_new(other) && other.redirects_as(revisit);
        if let Some(original) = first(nearest()?.take(if date.is_some() { MAX_CHAIN } else { 0 }), is_dated)?
        {
            return Ok(Some(original));
        }
        if fields.get("WARC-Profile").is_some_and(|profile| profile.ends_with("server-not-modified")) {
            let is_whole = |other: &Capture| other.status() == Some(200) && is_new(other);
            let until_then = starting_with(&format!("{key} ")).start..format!("{key} {}~", revisit.stamp);
            return first(index.backward(until_then)?, is_whole);
        }
        answer_to_post(&index, &key, is_original)
    }
}

impl Capture {
    /// A redirect within a key often has the same second as its target.
    fn redirects_as(&self, other: &Self) -> bool {
        let redirects = |capture: &Self| matches!(capture.status(), Some(300..=303 | 305..400));
        redirects(self) == redirects(other)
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
