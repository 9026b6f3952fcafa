//! URLs in JavaScript.
//!
//! A script is first simplified and its depth measured (`outline`), then parsed. One walk of the tree
//! finds its variables (`bindings`) and a second its requests and strings (`walk`, `calls`, `chunks`, `rule_out`). A script
//! that cannot be parsed still gives guesses from its strings and comments.

mod bindings;
mod calls;
mod chunks;
mod fold;
mod lexer;
mod outline;
mod rule_out;
pub(crate) mod spans;
mod walk;

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::SourceType;
use serde::de::IgnoredAny;
use url::Url;

use crate::guess::{self, Evidence};
use crate::json::{self, Dialect};
use crate::sink::{Base, Sink};
use crate::{ascii, text, value};
use lexer::{Kind, Lexer};
use outline::Outline;

/// A syntax tree can take 40 times the size of its source.
const MAX_PARSED: usize = 16 << 20;
/// Files above this size are mostly libraries, whose strings are seldom paths on the site.
const SITE_SCRIPT_SIZE: usize = 16 << 10;
const DATA_SCRIPT_SIZE: usize = 256 << 10;
const MAX_IMPORT_PREFIXES: usize = 256;

/// What the inline scripts of one page know of each other.
#[derive(Default)]
pub(crate) struct Shared {
    /// Global variables that hold constant strings.
    constants: HashMap<String, String>,
    import_prefixes: Vec<(String, String)>,
}

impl Shared {
    pub(crate) fn map_imports(&mut self, prefixes: Vec<(String, String)>) {
        let room = MAX_IMPORT_PREFIXES - self.import_prefixes.len();
        self.import_prefixes.extend(prefixes.into_iter().take(room));
    }
}

/// Whether an HTTP method changes something on the server.
pub(crate) fn is_writing(method: impl AsRef<[u8]>) -> bool {
    ascii::is_one_of(method, "post put patch delete")
}

/// A script's names and punctuation, without its literals and comments.
pub(crate) fn shape(source: &str) -> impl Iterator<Item = &str> {
    let mut number_end = None;
    Lexer::new(source).filter_map(move |token| {
        let text = &source[token.span.clone()];
        match token.kind {
            Kind::Word if text.starts_with(|c: char| c.is_ascii_digit()) => {
                number_end = Some(token.span.end);
                None
            }
            Kind::Punctuation(b'.') if number_end == Some(token.span.start) => None,
            Kind::Word | Kind::Punctuation(_) => Some(text),
            _ => None,
        }
    })
}

pub(crate) fn scan_file(source: &str, page: Option<&Url>, sink: &mut Sink) {
    let own = sink.base.clone();
    let page = page.map_or_else(|| own.clone(), Base::of_page);
    let evidence = if source.len() <= SITE_SCRIPT_SIZE { Evidence::Local } else { Evidence::None };
    scan(source, own, evidence, &mut Shared::default(), &mut sink.against(&page));
}

/// Scans a `<script>`'s content, an event handler or a `javascript:` URL.
pub(crate) fn scan_inline(source: &str, shared: &mut Shared, sink: &mut Sink) {
    scan(source, sink.base.clone(), Evidence::Local, shared, sink);
}

/// Imports resolve against `own`, and everything else against the sink's base.
fn scan(source: &str, own: Rc<Base>, evidence: Evidence, shared: &mut Shared, sink: &mut Sink) {
    if let Some(data) = wrapped_json(source) {
        return json::scan(data, Dialect::Any, &mut sink.piece(ascii::span_of(data, source), true));
    }
    if !may_hold_urls(source, shared) {
        return;
    }
    let outline = match source.len() {
        0..=MAX_PARSED => Outline::of(source),
        _ => Err("script-too-large"),
    };
    let outline = match outline {
        Ok(outline) => outline,
        Err(note) => {
            sink.note(note);
            return scan_tokens(source, evidence, sink);
        }
    };
    let allocator = Allocator::default();
    let parsed = parse(&allocator, &outline.code, false);
    if parsed.panicked {
        sink.note(outline::UNPARSED);
        return scan_tokens(source, evidence, sink);
    }
    let mut comments = outline.comments.into_iter().peekable();
    // The licence at the top comes first, as it does in the file.
    let first_statement =
        parsed.program.body.first().map_or(0, |first| oxc_span::GetSpan::span(first).start as usize);
    while let Some(comment) = comments.next_if(|comment| comment.start < first_statement) {
        scan_comment(source, comment, sink);
    }
    walk::run(&parsed.program, own, evidence, shared, sink);
    comments.for_each(|comment| scan_comment(source, comment, sink));
}

fn parse<'a>(allocator: &'a Allocator, outline: &'a str, preserve_parens: bool) -> ParserReturn<'a> {
    let options =
        ParseOptions { allow_return_outside_function: true, preserve_parens, ..ParseOptions::default() };
    Parser::new(allocator, outline, SourceType::unambiguous()).with_options(options).parse()
}

/// Spares the parser handlers such as `toggle('menu')` and `return false`.
fn may_hold_urls(source: &str, shared: &Shared) -> bool {
    let (mut previous, mut before_previous) = ("", "");
    Lexer::new(source).any(|token| {
        let text = &source[token.span];
        // Only straight after one of these is a bare word taken for a URL.
        let takes_words = matches!(
            before_previous,
            "fetch"
                | "Request"
                | "open"
                | "location"
                | "href"
                | "pathname"
                | "assign"
                | "replace"
                | "importScripts"
        );
        (before_previous, previous) = (previous, text);
        match token.kind {
            Kind::String | Kind::Template { .. } => {
                takes_words || guess::has_url_punctuation(text) || text.contains('\\')
            }
            Kind::Comment => text.contains("://"),
            Kind::Word => shared.constants.contains_key(text),
            _ => false,
        }
    })
}

/// The JSON in a large script that only hands it over, such as a search index: `load({…});`.
fn wrapped_json(source: &str) -> Option<&str> {
    let start = source.bytes().take(100).position(|byte| matches!(byte, b'{' | b'['))?;
    let json = source[start..].trim_end_matches([')', ';', ' ', '\n', '\r']);
    (json.len() > DATA_SCRIPT_SIZE && serde_json::from_str::<IgnoredAny>(json).is_ok()).then_some(json)
}

fn scan_comment(source: &str, span: Range<usize>, sink: &mut Sink) {
    let comment = &source[span.clone()];
    if !comment.contains("sourceMappingURL=") && !comment.contains("sourceURL=") {
        text::scan(comment, "js/comment", &mut sink.piece(span, true));
    }
}

/// Without a tree, a string's neighbours tell whether it is whole and whether it may be posted to.
fn scan_tokens(source: &str, evidence: Evidence, sink: &mut Sink) {
    const NEARBY: usize = 60;
    for token in Lexer::new(source) {
        let Range { start, end } = token.span;
        match token.kind {
            Kind::Comment => scan_comment(source, start..end, sink),
            Kind::String | Kind::Template { opens: false, closes: false } => {
                let raw = &source[start + 1..end - 1];
                if !guess::has_url_punctuation(raw) {
                    continue;
                }
                let before = source.as_bytes()[start.saturating_sub(NEARBY)..start].trim_ascii_end();
                let after = source.as_bytes()[end..source.len().min(end + NEARBY)].trim_ascii_start();
                let text = raw.replace("\\/", "/");
                let is_sent = |near: &[u8]| {
                    ["post(", "post\"", "post'", "put(", "put\"", "put'", "beacon("]
                        .iter()
                        .any(|m| ascii::contains(near, m))
                };
                let is_end = |byte: &u8| *byte == b';';
                if before.rsplit(is_end).take(1).chain(after.split(is_end).take(1)).any(is_sent) {
                    sink.never_guess(&text);
                } else if !(before.ends_with(b"+") || before.ends_with(b"+=") || after.starts_with(b"+")) {
                    value::scan(
                        &text,
                        evidence,
                        "js/string",
                        &mut sink.piece(start + 1..end - 1, text == raw),
                    );
                }
            }
            _ => {}
        }
    }
}
