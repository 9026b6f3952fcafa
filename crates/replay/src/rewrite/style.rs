//! Rewrites a style sheet's URLs, and lets its selectors see attributes as they were written.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use messor_extract::spans;
use regex::Regex;

use super::{Edits, Links, escape, pattern};

pub(super) fn css(text: &str, links: &Links) -> Edits {
    let urls = spans::in_css(text, links.base()).into_iter().filter_map(|(span, reference)| {
        let url = links.rewrite(&reference)?;
        // What was written as an escape may be missing from the character set.
        let was_ascii = text[span.clone()].is_ascii();
        let is_special =
            |c: char| c.is_ascii_control() || "\"'()\\< ".contains(c) || was_ascii && !c.is_ascii();
        Some((span, escape(&url, is_special, |code| format!("\\{code:06x} "))))
    });
    let mut edits = Edits::default();
    for (span, new) in urls.merge_by(selectors(text), |(url, _), (selector, _)| url.start <= selector.start) {
        edits.replace(span, new);
    }
    edits
}

/// A rewritten attribute has a twin with its own value. `:where` keeps the selector's weight.
fn selectors(text: &str) -> impl Iterator<Item = (Range<usize>, String)> {
    // Strings, comments and escapes are matched so that nothing is found in them.
    static SELECTOR: LazyLock<Regex> = LazyLock::new(|| {
        let string = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"#;
        pattern(&format!(
            r#"(?s)/\*.*?\*/|\\.|{string}|\[\s*(href|src|action|data|poster)(\s*[~|^$*]?=(?:{string}|[^\]"'])*)\]"#
        ))
    });
    static HINT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\[\s*(?:href|src|action|data|poster)\s*[~|^$*]?="));
    SELECTOR.captures_iter(if HINT.is_match(text) { text } else { "" }).filter_map(|found| {
        let (whole, name, test) = (found.get(0)?, found.get(1)?.as_str(), found.get(2)?.as_str());
        let widened = format!(":is([messor-{name}{test}],{}:where(:not([messor-{name}])))", whole.as_str());
        Some((whole.range(), widened))
    })
}
