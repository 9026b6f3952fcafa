//! Rewrites HTML and XML, and puts our script before all others.

use std::sync::LazyLock;

use itertools::Itertools;
use messor_collection::Stamp;
use messor_extract::spans::{self, MarkupPart, MarkupSpan};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use serde_json::{Map, Value};

use super::{Edits, Links, css, escape, pattern, script, urls};

/// How deep `srcdoc` frames are followed.
const MAX_DEPTH: u8 = 4;

/// What a page's scripts start with.
pub(crate) struct Start {
    /// What they take for the present.
    pub(crate) clock: Stamp,
    /// The values of the page's own `Set-Cookie` headers.
    pub(crate) cookies: Vec<String>,
}

impl Start {
    pub(crate) fn script_tag(&self, is_xml: bool) -> String {
        let namespace = if is_xml { " xmlns=\"http://www.w3.org/1999/xhtml\"" } else { "" };
        let clock = self.clock.timestamp().as_millisecond();
        let is_for_scripts = |cookie: &&String| {
            !cookie.split(';').skip(1).any(|word| word.trim().eq_ignore_ascii_case("httponly"))
        };
        let cookies = match self.cookies.iter().filter(is_for_scripts).join("\n") {
            none if none.is_empty() => none,
            lines => format!(" data-cookies=\"{}\"", utf8_percent_encode(&lines, NON_ALPHANUMERIC)),
        };
        format!("<script{namespace} src=\"/_messor/replay.js\" data-clock=\"{clock}\"{cookies}></script>")
    }
}

pub(super) fn rewrite(text: &str, is_xml: bool, links: &Links, start: &Start) -> Edits {
    rewrite_at(text, is_xml, links, start, 0)
}

fn rewrite_at(text: &str, is_xml: bool, links: &Links, start: &Start, depth: u8) -> Edits {
    let spans = spans::in_markup(text, is_xml);
    let base = spans.iter().find(|span| span.part == MarkupPart::Base);
    let based = base.map_or_else(|| links.clone(), |base| links.rebased(&base.text));
    // A script would stop a browser from showing plain XML as a tree.
    let needs_script = !is_xml || text.contains("<script") || text.contains("<html");
    let mut edits = Edits::default();
    let mut sandboxes =
        spans.iter().filter(|_| !is_xml).filter_map(|found| wider_sandbox(text, found)).peekable();
    let has_sandboxes = memchr::memmem::find(text.as_bytes(), b"sandbox").is_some();
    for found in &spans {
        while has_sandboxes && let Some((at, wider)) = sandboxes.next_if(|(at, _)| *at < found.span.start) {
            edits.insert(at, wider);
        }
        let value = &*found.text;
        let changed = match found.part {
            MarkupPart::Start if needs_script => {
                edits.insert(found.span.start, start.script_tag(is_xml));
                continue;
            }
            MarkupPart::Start => continue,
            MarkupPart::Url => match based.rewrite(value) {
                None => script::rewrite_link(value, &based),
                url => Edits::whole(value, url),
            },
            MarkupPart::Base => Edits::whole(value, links.rewrite(value)),
            MarkupPart::Srcset => urls(value, spans::in_srcset(value), &based),
            MarkupPart::Refresh => urls(value, spans::in_refresh(value), &based),
            MarkupPart::Css => css(value, &based),
            MarkupPart::Script => script::rewrite(value, &based),
            MarkupPart::ImportMap => Edits::whole(value, import_map(value, &based)),
            MarkupPart::Document if depth < MAX_DEPTH => {
                rewrite_at(value, false, &based, &Start { cookies: Vec::new(), ..*start }, depth + 1)
            }
            MarkupPart::Document => continue,
            MarkupPart::Restriction => Edits::whole(value, Some(String::new())),
        };
        if !changed.is_empty() {
            change_value(&mut edits, text, found, changed);
        }
    }
    edits
}

/// A sandboxed frame would have no origin, and the archive gives its files to none but its own. For a frame's
/// source, this gives an attribute to put before the others, since the first of a name counts, and its place.
fn wider_sandbox(text: &str, found: &MarkupSpan) -> Option<(usize, String)> {
    const OPENING: &str = "<iframe";
    static SANDBOX: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"^(?:"[^"]*"|'[^']*'|[^>"'])*?[\s"']sandbox(?:\s*=\s*["']?([a-zA-Z\s-]*)|[\s/>])"#)
    });
    let name = found.attribute.clone().filter(|name| matches!(&text[name.clone()], "src" | "srcdoc"))?;
    let at = text[..name.start].rfind('<')? + OPENING.len();
    text.get(at - OPENING.len()..at).filter(|opening| opening.eq_ignore_ascii_case(OPENING))?;
    let value = SANDBOX.captures(&text[at..])?.get(1).map_or("", |value| value.as_str());
    let allowed =
        value.split_whitespace().filter(|word| word.starts_with("allow-")).collect::<Vec<_>>().join(" ");
    (!allowed.contains("allow-same-origin"))
        .then(|| (at, format!(" sandbox=\"{allowed} allow-same-origin\"")))
}

/// A URL's attribute gets a twin with the value as written, which our script shows to the page's own.
fn change_value(edits: &mut Edits, text: &str, found: &MarkupSpan, changed: Edits) {
    if !found.is_escaped {
        return edits.include(found.span.start, changed, |new| new);
    }
    let written = &text[found.span.clone()];
    let is_quoted = found.attribute.is_none() || text[..found.span.start].ends_with(['"', '\'']);
    let was_ascii = written.is_ascii();
    let escaped = |value: &str| {
        escape(value, |c| "&<\"'".contains(c) || was_ascii && !c.is_ascii(), |code| format!("&#{code};"))
    };
    if let Some(name) =
        found.attribute.clone().filter(|_| matches!(found.part, MarkupPart::Url | MarkupPart::Base))
    {
        let twin = text[name.clone()].replace(':', "-");
        edits.insert(name.start, format!("messor-{twin}=\"{}\" ", escaped(&found.text)));
    }
    if is_quoted && found.text == written {
        return edits.include(found.span.start, changed, |new| escaped(&new));
    }
    // Its spans are not the document's, or it needs quotes.
    let quote = if is_quoted { "" } else { "\"" };
    edits.replace(found.span.clone(), format!("{quote}{}{quote}", escaped(&changed.apply(&found.text))));
}

fn import_map(text: &str, links: &Links) -> Option<String> {
    fn rewrite_all(value: Value, links: &Links) -> Value {
        let url = |text: String| links.rewrite(&text).unwrap_or(text);
        match value {
            Value::String(text) => url(text).into(),
            Value::Object(map) => {
                map.into_iter().map(|(key, value)| (url(key), rewrite_all(value, links))).collect()
            }
            other => other,
        }
    }
    let mut map: Map<String, Value> = serde_json::from_str(text).ok()?;
    map.remove("integrity");
    let json = rewrite_all(map.into(), links).to_string();
    // In ASCII, which every character set has.
    let spell = |unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() && byte != b'<' => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    Some(json.encode_utf16().map(spell).collect())
}
