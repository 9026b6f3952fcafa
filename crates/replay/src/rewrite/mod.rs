//! Rewrites HTML, CSS and scripts so that what they name comes from the archive.
//!
//! Only the spans that the extractors give are touched. All other bytes stay, in their own character set.

mod edits;
mod links;
mod markup;
mod script;

use std::ops::Range;

use messor_collection::Stamp;
use messor_extract::Headers;
use messor_extract::spans::{self, Language};

use edits::Edits;
pub(crate) use links::Links;

/// `None` if nothing changes. `clock` is what a page's scripts take for the present.
pub(crate) fn rewrite(
    language: Language,
    headers: &Headers,
    body: &[u8],
    links: &Links,
    clock: Stamp,
) -> Option<Vec<u8>> {
    let decoded = language.decode(links.base(), headers, body);
    let text = decoded.as_str();
    let edits = match language {
        Language::Html | Language::Xml => markup::rewrite(text, language == Language::Xml, links, clock),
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

fn css(text: &str, links: &Links) -> Edits {
    let mut edits = Edits::default();
    for (span, reference) in spans::in_css(text, links.base()) {
        if let Some(url) = links.rewrite(&reference) {
            // What was written as an escape may be missing from the character set.
            let was_ascii = text[span.clone()].is_ascii();
            let is_special =
                |c: char| c.is_ascii_control() || "\"'()\\< ".contains(c) || was_ascii && !c.is_ascii();
            edits.replace(span, escape(&url, is_special, |code| format!("\\{code:06x} ")));
        }
    }
    edits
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
