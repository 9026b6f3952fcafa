//! URLs in a script that has no tree, because it is too deep, too large or malformed.
//!
//! The tokens just before a string tell what it is used for, and its neighbours whether it is whole
//! and whether it may be posted to.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use super::calls::{FETCH, SCRIPT, WORKER};
use super::lexer::{Kind, Lexer};
use super::scan_comment;
use super::walk::{IMPORT, NAVIGATION, SOURCE, is_import_of_url};
use crate::guess::{self, Evidence};
use crate::reference::{Base, Use};
use crate::sink::Sink;
use crate::{ascii, nested};

const NEARBY: usize = 60;

/// Imports resolve against `own`, and everything else against the sink's base.
pub(super) fn scan(source: &str, own: &Rc<Base>, evidence: Evidence, sink: &mut Sink) {
    let mut before = [""; 4];
    for token in Lexer::new(source) {
        match token.kind {
            Kind::Comment => {
                scan_comment(source, token.span, sink);
                continue;
            }
            Kind::String | Kind::Template { opens: false, closes: false } => {
                scan_string(source, token.span.clone(), before, own, evidence, sink);
            }
            _ => {}
        }
        before = [before[1], before[2], before[3], &source[token.span]];
    }
}

fn scan_string(
    source: &str,
    Range { start, end }: Range<usize>,
    tokens_before: [&str; 4],
    own: &Rc<Base>,
    evidence: Evidence,
    sink: &mut Sink,
) {
    let span = start + 1..end - 1;
    let raw = &source[span.clone()];
    let text = unescaped(raw);
    if !guess::has_url_punctuation(&text) {
        return;
    }
    let before = source.as_bytes()[start.saturating_sub(NEARBY)..start].trim_ascii_end();
    let after = source.as_bytes()[end..source.len().min(end + NEARBY)].trim_ascii_start();
    let is_sent = |near: &[u8]| {
        ["post(", "post\"", "post'", "put(", "put\"", "put'", "beacon("]
            .iter()
            .any(|m| ascii::contains(near, m))
    };
    let is_end = |byte: &u8| *byte == b';';
    if before.rsplit(is_end).take(1).chain(after.split(is_end).take(1)).any(is_sent) {
        return sink.never_guess(&text);
    }
    if before.ends_with(b"+") || before.ends_with(b"+=") || after.starts_with(b"+") {
        return;
    }
    match tokens_before {
        [.., "from" | "import"] | [.., "import", "("] => {
            if is_import_of_url(&text) {
                sink.against(own).add(&text, span, IMPORT);
            }
        }
        [.., "importScripts", "("] => sink.against(own).add(&text, span, SCRIPT),
        _ if let Some(usage) = sure_use(tokens_before, after)
            && guess::is_url(&text, Evidence::Used) =>
        {
            sink.add(&text, span, usage);
        }
        _ => {
            let evidence = match tokens_before {
                [.., "action", "="] => return sink.never_guess(&text),
                [.., "fetch", "("] => Some(Evidence::Named),
                [.., name, "=" | ":"] if name != "path" => guess::evidence_of_name(name, evidence),
                _ => Some(evidence),
            };
            if let Some(evidence) = evidence {
                nested::scan_string(&text, evidence, "js/string", &mut sink.piece(span, text == raw));
            }
        }
    }
}

fn sure_use(before: [&str; 4], after: &[u8]) -> Option<Use> {
    let is_get = |method: &str| ascii::is_one_of(method.trim_matches(['"', '\'', '`']), "get head");
    Some(match before {
        // As in `"/a/ID".replace(…)`, the string is raw material.
        _ if after.starts_with(b".") => return None,
        // A second argument may name another method.
        [.., "fetch", "("] if after.starts_with(b")") => FETCH,
        [.., "getJSON", "("] | ["$" | "jQuery" | "axios", ".", "get", "("] => FETCH,
        ["open", "(", method, ","] if is_get(method) => FETCH,
        [.., "getScript" | "loadScript", "("] => SCRIPT,
        [.., "Worker" | "SharedWorker", "("] | ["serviceWorker", ".", "register", "("] => WORKER,
        [_, ".", "src" | "poster", "="] => SOURCE,
        [.., "location", "="]
        | ["location", ".", "href", "="]
        | ["location", ".", "assign" | "replace", "("]
        | ["window", ".", "open", "("] => NAVIGATION,
        _ => return None,
    })
}

/// Undoes the escapes that JavaScript shares with JSON, or else only that of the slash.
fn unescaped(raw: &str) -> Cow<'_, str> {
    if !raw.contains('\\') {
        return raw.into();
    }
    serde_json::from_str(&format!("\"{raw}\"")).unwrap_or_else(|_| raw.replace("\\/", "/")).into()
}
