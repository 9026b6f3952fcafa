//! The results of a search by words, with the ways to narrow it.

use askama::Template;
use messor_model::{grouped, spelled};
use messor_search::{Hit, Query, Results};
use percent_encoding::percent_decode_str;
use url::form_urlencoded::Serializer;

use crate::words::Words;

pub(crate) const FILTERS: [&str; 6] = ["site", "type", "lang", "collection", "from", "to"];
const VERSIONS_SHOWN: usize = 4;
/// In pixels.
const TALLEST_BAR: u64 = 64;

#[derive(Template)]
#[template(path = "findings.html")]
pub(crate) struct Findings<'a> {
    pub(crate) collection: &'a str,
    pub(crate) words: Words,
    pub(crate) text: &'a str,
    pub(crate) query: &'a Query,
    pub(crate) filters: Vec<(&'static str, String)>,
    pub(crate) offset: usize,
    pub(crate) at_once: usize,
    /// `None` if there is no index to ask.
    pub(crate) results: Option<Results>,
}

impl Findings<'_> {
    /// This search with some arguments changed. An empty value removes one.
    fn link(&self, changes: &[(&str, &str)]) -> String {
        let kept = self.filters.iter().map(|(name, value)| (*name, value.as_str()));
        let kept = kept.filter(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
        let all = [("q", self.text)]
            .into_iter()
            .chain(kept)
            .chain(changes.iter().copied().filter(|(_, value)| !value.is_empty()));
        format!("/search?{}", Serializer::new(String::new()).extend_pairs(all).finish())
    }

    fn with(&self, name: &str, value: &str) -> String {
        self.link(&[(name, value)])
    }

    fn in_year(&self, year: &i16) -> String {
        self.link(&[("from", &year.to_string()), ("to", &year.to_string())])
    }

    fn earlier(&self) -> Option<String> {
        (self.offset > 0).then(|| self.with("offset", &self.offset.saturating_sub(self.at_once).to_string()))
    }

    fn later(&self, results: &Results) -> Option<String> {
        let next = self.offset.saturating_add(self.at_once);
        ((next as u64) < results.total && !results.hits.is_empty())
            .then(|| self.with("offset", &next.to_string()))
    }

    fn heading(&self, total: &u64) -> String {
        let name = if self.query.is_for_pictures() { "pictures" } else { "pages" };
        self.words.count(name, total)
    }

    /// Every year from the first to the last, with its hits and its bar's height.
    fn bars(&self, results: &Results) -> Vec<(i16, u64, u64)> {
        let (years, most) = (&results.years, results.years.values().copied().max().unwrap_or(1));
        let span = years
            .keys()
            .next()
            .zip(years.keys().next_back())
            .into_iter()
            .flat_map(|(first, last)| *first..=*last);
        span.map(|year| (year, years.get(&year).copied().unwrap_or(0)))
            .map(|(year, hits)| (year, hits, (hits * TALLEST_BAR).div_ceil(most)))
            .collect()
    }

    fn value(&self, name: &str, value: &str) -> String {
        match name {
            "site" => spelled(value),
            "type" if !self.words.say(&format!("type-{value}")).is_empty() => {
                self.words.say(&format!("type-{value}")).into()
            }
            "lang" => {
                isolang::Language::from_639_1(value).and_then(|it| it.to_autonym()).unwrap_or(value).into()
            }
            _ => value.into(),
        }
    }

    fn label(&self, name: &str) -> &'static str {
        self.words.say(&format!("filter-{name}"))
    }

    fn address(&self, url: &str) -> String {
        spelled(&percent_decode_str(messor_text::page_name(url)).decode_utf8().unwrap_or(url.into()))
    }

    fn versions<'h>(&self, hit: &'h Hit) -> &'h [messor_collection::Stamp] {
        &hit.versions[..hit.versions.len().min(VERSIONS_SHOWN)]
    }

    fn number(&self, number: &u64) -> String {
        grouped(*number).replace(',', "\u{202f}")
    }
}
