//! URLs in a string of unknown meaning, from a script, JSON, XML or a `data-*` attribute.
//! It may be a URL, a `srcset`, markup, CSS, JSON, or prose that mentions URLs. All are guesses.

use crate::guess::{self, Evidence};
use crate::json::{self, Dialect};
use crate::sink::{Sink, Trust, Use};
use crate::{Kind, css, html, text};

/// `sink` must be placed at the string.
pub(crate) fn scan(value: &str, evidence: Evidence, context: &'static str, sink: &mut Sink) {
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
        for reference in html::srcset_candidates(value) {
            sink.guess(reference, crate::ascii::span_of(reference, value), Evidence::Named, context);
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
