//! URLs in a `srcset`, which pages, feeds and `Link` headers have.

use crate::ascii;
use crate::reference::Use;
use crate::sink::Sink;

pub(crate) fn scan(srcset: &str, usage: Use, sink: &mut Sink) {
    for reference in candidates(srcset) {
        sink.add(reference, ascii::span_of(reference, srcset), usage);
    }
}

/// The URLs of a `srcset`, which may themselves hold commas.
pub(crate) fn candidates(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == ',');
        let word = rest.split_ascii_whitespace().next()?;
        rest = &rest[word.len()..];
        if !word.ends_with(',') {
            let mut in_parentheses = false;
            let end = rest.find(|c| {
                in_parentheses = c == '(' || in_parentheses && c != ')';
                c == ',' && !in_parentheses
            });
            rest = &rest[end.unwrap_or(rest.len())..];
        }
        Some(word.trim_end_matches(','))
    })
}
