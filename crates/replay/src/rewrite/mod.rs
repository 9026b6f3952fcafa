//! Rewrites HTML, CSS and scripts so that what they name comes from the archive.
//!
//! Only the spans that the extractors give are touched. All other bytes stay, in their own character set.

mod links;
mod markup;
mod script;

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{UTF_8, WINDOWS_1252};
use messor_extract::Headers;
use messor_extract::spans::{self, Language};

use crate::stamp::Stamp;
pub(crate) use links::Links;

pub(crate) struct Rewritten {
    pub(crate) bytes: Vec<u8>,
    /// It was in a character set that cannot be written, and is now UTF-8.
    pub(crate) is_recoded: bool,
}

/// `None` if nothing changes. `clock` is what a page's scripts take for the present.
pub(crate) fn rewrite(
    language: Language,
    headers: &Headers,
    body: &[u8],
    links: &Links,
    clock: Stamp,
) -> Option<Rewritten> {
    let declared = language.encoding(headers, body);
    let (text, encoding) = match str::from_utf8(body) {
        Ok(text) if declared.is_ascii_compatible() => (Cow::Borrowed(text), UTF_8),
        // Every byte comes back from windows-1252 as it went in.
        _ if declared == UTF_8 => (WINDOWS_1252.decode_without_bom_handling(body).0, WINDOWS_1252),
        _ => (declared.decode_without_bom_handling(body).0, declared),
    };
    // The mark must stay first, also where it was not decoded as one.
    let mark = if encoding == WINDOWS_1252 && text.starts_with("ï»¿") { "ï»¿" } else { "" };
    let text = &text[mark.len()..];
    let mut changed = match language {
        Language::Html | Language::Xml => markup::rewrite(text, language == Language::Xml, links, clock),
        Language::Css => css(text, links),
        Language::Script => script::rewrite(text, links),
    }?;
    changed.insert_str(0, mark);
    let is_recoded = encoding.output_encoding() != encoding;
    let bytes =
        if encoding == UTF_8 { changed.into_bytes() } else { encoding.encode(&changed).0.into_owned() };
    Some(Rewritten { bytes, is_recoded })
}

/// A text that is copied only once something in it changes. Changes come in order.
struct Edited<'a> {
    text: &'a str,
    done: usize,
    out: Option<String>,
}

impl<'a> Edited<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, done: 0, out: None }
    }

    fn replace(&mut self, span: Range<usize>, with: &str) {
        let Some(kept) = self.text.get(self.done..span.start) else { return };
        let out =
            self.out.get_or_insert_with(|| String::with_capacity(self.text.len() + self.text.len() / 8));
        out.extend([kept, with]);
        self.done = span.end;
    }

    fn insert(&mut self, at: usize, text: &str) {
        self.replace(at..at, text);
    }

    fn finish(self) -> Option<String> {
        self.out.map(|out| out + &self.text[self.done..])
    }
}

fn urls(text: &str, spans: impl IntoIterator<Item = Range<usize>>, links: &Links) -> Option<String> {
    let mut edited = Edited::new(text);
    for span in spans {
        links.rewrite(&text[span.clone()]).inspect(|url| edited.replace(span, url));
    }
    edited.finish()
}

/// For a `Refresh` header or `<meta>`.
pub(crate) fn refresh(text: &str, links: &Links) -> Option<String> {
    urls(text, spans::in_refresh(text), links)
}

fn css(text: &str, links: &Links) -> Option<String> {
    let mut edited = Edited::new(text);
    for (span, reference) in spans::in_css(text, links.base()) {
        if let Some(url) = links.rewrite(&reference) {
            let is_special = |c: char| c.is_ascii_control() || "\"'()\\< ".contains(c);
            edited.replace(span, &escape(&url, is_special, |code| format!("\\{code:06x} ")));
        }
    }
    edited.finish()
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
