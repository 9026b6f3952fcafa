//! URLs in JavaScript.
//!
//! A script is first simplified and its depth measured (`outline`), then parsed. One walk of the tree
//! finds its variables (`bindings`) and a second its requests and strings (`walk`, `calls`, `chunks`, `rule_out`). A script
//! that cannot be parsed still gives what its strings and comments show (`tokens`).

mod bindings;
mod calls;
mod chunks;
mod data;
mod fold;
mod lexer;
mod outline;
mod rule_out;
pub(crate) mod spans;
mod tokens;
mod walk;

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use messor_model::Sought;
use oxc_span::GetSpan;
use serde::de::IgnoredAny;
use url::Url;

use crate::guess::{self, Evidence};
use crate::json::{self, Dialect};
use crate::reference::Base;
use crate::sink::Sink;
use crate::{ascii, hooks, text, tiles};
use lexer::{Kind, Lexer};
use outline::Outline;

/// Files above this size are mostly libraries, whose strings are seldom paths on the site.
const SITE_SCRIPT_SIZE: usize = 16 << 10;
const DATA_SCRIPT_SIZE: usize = 256 << 10;
const MAX_IMPORT_PREFIXES: usize = 256;

/// What the inline scripts of one page know of each other.
#[derive(Default)]
pub(crate) struct PageScripts {
    /// Global variables that hold constant strings.
    constants: HashMap<String, String>,
    import_prefixes: Vec<(String, String)>,
}

impl PageScripts {
    pub(crate) fn map_imports(&mut self, import_map: &str) {
        let room = MAX_IMPORT_PREFIXES - self.import_prefixes.len();
        self.import_prefixes.extend(json::import_prefixes(import_map, room));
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
    // A descriptor of tiles may come as JSONP.
    let argument = source.split_once('(').map(|(_, rest)| rest.trim_end_matches([')', ';', ' ', '\n', '\r']));
    if argument.and_then(|json| tiles::objects::scan_file(json, sink)).is_some() {
        return;
    }
    let own = sink.base.clone();
    let page = page.map_or_else(|| own.clone(), Base::of_page);
    let evidence = if source.len() <= SITE_SCRIPT_SIZE { Evidence::Local } else { Evidence::None };
    scan(source, own, evidence, &mut PageScripts::default(), &mut sink.against(&page));
}

/// Scans a `<script>`'s content, an event handler or a `javascript:` URL.
pub(crate) fn scan_inline(source: &str, shared: &mut PageScripts, sink: &mut Sink) {
    scan(source, sink.base.clone(), Evidence::Local, shared, sink);
}

/// Imports resolve against `own`, and everything else against the sink's base.
fn scan(source: &str, own: Rc<Base>, evidence: Evidence, shared: &mut PageScripts, sink: &mut Sink) {
    if let Some(data) = wrapped_json(source) {
        return json::scan(data, Dialect::Any, &mut sink.piece(ascii::span_of(data, source), true));
    }
    if sink.collector.finds_hooks {
        note_selectors(source, &mut sink.result().sought);
    }
    if !may_hold_urls(source, shared) {
        return;
    }
    let outline = match source.len() <= sink.collector.allowance.script {
        true => Outline::of(source),
        false => Err("script-too-large"),
    };
    let walked = outline.and_then(|outline| {
        outline.with_tree(false, |program| {
            let mut comments = outline.comments.iter().cloned().peekable();
            // The licence at the top comes first, as it does in the file.
            let first_statement = program.body.first().map_or(0, |first| first.span().start as usize);
            while let Some(comment) = comments.next_if(|comment| comment.start < first_statement) {
                scan_comment(source, comment, sink);
            }
            walk::run(program, own.clone(), evidence, shared, sink);
            comments.for_each(|comment| scan_comment(source, comment, sink));
        })
    });
    if let Err(note) = walked {
        sink.note(note);
        tokens::scan(source, &own, evidence, sink);
    }
}

fn note_selectors(source: &str, sought: &mut Vec<Sought>) {
    // The last tokens before a string, and that string with those that are added to it.
    let (mut before, mut open) = ([""; 5], None::<(&str, String)>);
    for token in Lexer::new(source) {
        let text = &source[token.span];
        if matches!(token.kind, Kind::String | Kind::Template { .. }) {
            let function = match before {
                // As `$(context).find`, which searches the whole page.
                [root, ")", ".", "find", "("] if root != "this" && !root.ends_with(['(', '\'', '"']) => "$",
                [.., function, "("] => function,
                _ => "",
            };
            open.get_or_insert((function, String::new())).1.push_str(&text[1..text.len() - 1]);
        } else if let Some((function, string)) = open.take_if(|_| text != "+") {
            hooks::note_string(&string, function, sought);
        }
        before.rotate_left(1);
        before[4] = text;
    }
}

/// Spares the parser handlers such as `toggle('menu')` and `return false`.
fn may_hold_urls(source: &str, shared: &PageScripts) -> bool {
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
