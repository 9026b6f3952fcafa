//! Where formats that hold each other meet. A page holds scripts and JSON, and their strings hold markup
//! and JSON again. They reach those scanners only through here, within the sink's limit on nesting.

use crate::guess::{self, Evidence};
use crate::json::{self, Dialect};
use crate::reference::Use;
use crate::sink::{Sink, Trust};
use crate::{Kind, ascii, css, html, srcset, text};

/// Scans a string that is known to be HTML. `sink` must be placed at it.
pub(crate) fn scan_markup(markup: &str, sink: &mut Sink) {
    sink.nest(|sink| html::scan_fragment(markup, sink));
}

/// Takes guesses from a string of unknown meaning, which may be a URL, a `srcset`, markup, CSS, JSON, or
/// prose that mentions URLs. `sink` must be placed at it.
pub(crate) fn scan_string(value: &str, evidence: Evidence, context: &'static str, sink: &mut Sink) {
    if !guess::has_url_punctuation(value) {
        return;
    }
    let mut as_guesses = |scan: fn(&str, &mut Sink)| {
        sink.nest(|sink| {
            sink.trust = Trust::Guesses;
            scan(value, sink);
        });
    };
    if json::is_likely(value) {
        sink.nest(|sink| json::scan(value, Dialect::Any, sink));
    } else if is_markup(value) {
        as_guesses(html::scan_fragment);
    } else if value.contains("url(") {
        as_guesses(css::scan);
    } else if guess::is_url(value, evidence) {
        sink.add(value, 0..value.len(), Use::new(Kind::Guess, context));
    } else if is_srcset(value) {
        for reference in srcset::candidates(value) {
            sink.guess(reference, ascii::span_of(reference, value), Evidence::Named, context);
        }
    } else if value.contains(char::is_whitespace) {
        text::scan(value, context, sink);
    }
}

fn is_markup(value: &str) -> bool {
    let opens_tag = |at: usize| value.as_bytes().get(at + 1).is_some_and(u8::is_ascii_alphabetic);
    memchr::memchr_iter(b'<', value.as_bytes()).any(opens_tag) && value.contains('=')
}

fn is_srcset(value: &str) -> bool {
    let descriptor = value.rsplit_once(' ').and_then(|(_, last)| last.strip_suffix(['w', 'x']));
    descriptor.is_some_and(|number| number.parse::<f32>().is_ok())
}
