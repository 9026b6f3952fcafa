//! Rewrites HTML, CSS and scripts so that what they name comes from the archive.
//!
//! Only the spans that the extractors give are touched. All other bytes stay, in their own character set.

mod edits;
mod links;
mod markup;
mod script;
mod stream;
mod style;

use std::ops::Range;

use messor_extract::Headers;
use messor_extract::spans::{self, Language};
use regex::Regex;

use edits::Edits;
pub(crate) use links::Links;
pub(crate) use markup::Start;
pub(crate) use stream::{Stream, rewrite_playlist};
use style::css;

/// `None` if nothing changes.
pub(crate) fn rewrite(
    language: Language,
    headers: &Headers,
    body: &[u8],
    links: &Links,
    start: &Start,
) -> Option<Vec<u8>> {
    let decoded = language.decode(links.base(), headers, body);
    let text = decoded.as_str();
    let edits = match language {
        Language::Html | Language::Xml => markup::rewrite(text, language == Language::Xml, links, start),
        Language::Css => css(text, links),
        Language::Script => script::rewrite(text, links),
    };
    (!edits.is_empty()).then(|| decoded.splice(edits.as_slice()))
}

fn urls(text: &str, spans: impl IntoIterator<Item = Range<usize>>, links: &Links) -> Edits {
    let mut edits = Edits::default();
    for span in spans {
        if let Some(url) = links.rewrite(&text[span.clone()]) {
            edits.replace(span, url);
        }
    }
    edits
}

/// For a `Refresh` header.
pub(crate) fn refresh(text: &str, links: &Links) -> Option<String> {
    let edits = urls(text, spans::in_refresh(text), links);
    (!edits.is_empty()).then(|| edits.apply(text))
}

/// For code that a script made.
pub(crate) fn code(source: &str, links: &Links) -> String {
    script::rewrite(source, links).apply(source)
}

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

fn escape(text: &str, is_special: impl Fn(char) -> bool, spell: impl Fn(u32) -> String) -> String {
    text.chars().fold(String::with_capacity(text.len()), |mut out, c| {
        if is_special(c) {
            out.push_str(&spell(c.into()))
        } else {
            out.push(c)
        }
        out
    })
}

#[cfg(test)]
mod tests;
