//! Absolute URLs in prose, and sitemaps that are plain lists.

use encoding_rs::{Encoding, UTF_8};
use memchr::memmem;

use crate::guess::{self, Evidence, FileType};
use crate::reference::Use;
use crate::sink::Sink;
use crate::{Kind, ascii};

/// Reports each absolute URL as a guess, without the punctuation of the sentence around it.
pub(crate) fn scan(text: &str, context: &'static str, sink: &mut Sink) {
    let mut scanned = 0;
    for colon in memmem::find_iter(text.as_bytes(), b"://") {
        let Some(before) = text.get(scanned..colon) else { continue };
        let Some(scheme) = ["https", "http"].iter().find(|scheme| ascii::ends_with(before, scheme)) else {
            continue;
        };
        let rest = &text[colon - scheme.len()..];
        let word = rest.split(ends_url).next().unwrap_or_default();
        scanned = colon - scheme.len() + word.len();
        let reference =
            without_punctuation(without_further_cells(word, &before[..before.len() - scheme.len()]));
        // `http://host/<name>` is a pattern.
        let is_pattern = rest[word.len()..].strip_prefix('<').is_some_and(|tag| !tag.starts_with(['/', 'b']));
        if !(is_pattern && word.ends_with(['/', '=', '.'])) {
            for reference in [Some(reference), before_prose(reference)].into_iter().flatten() {
                sink.guess(reference, ascii::span_of(reference, text), Evidence::None, context);
            }
        }
    }
}

/// The context of URLs that a reader can only copy.
pub const PRINTED: &str = "text/printed";

/// The soft hyphen, and the spaces of no width. They only say where a line may or may not break.
const BREAK_HINTS: [char; 4] = ['\u{ad}', '\u{200b}', '\u{2060}', '\u{feff}'];

/// For a page's visible text. What stands in a link is often cut short.
pub(crate) fn scan_printed(text: &[u8], encoding: &'static Encoding, sink: &mut Sink) {
    let encoding = if encoding.is_ascii_compatible() { encoding } else { UTF_8 };
    let mut scanned = 0;
    for colon in memchr::memchr_iter(b':', text) {
        if colon < scanned || !may_end_a_scheme(text, colon) {
            continue;
        }
        let start = memchr::memrchr(b'\n', &text[scanned..colon]).map_or(scanned, |at| scanned + at + 1);
        scanned = memchr::memchr(b'\n', &text[colon..]).map_or(text.len(), |at| colon + at);
        if !text[start].is_ascii_control() {
            let line = htmlize::unescape(encoding.decode_without_bom_handling(&text[start..scanned]).0);
            scan(&line.replace(BREAK_HINTS, ""), PRINTED, sink);
        }
    }
}

/// A hint may stand within the scheme or between the slashes, so either will do.
fn may_end_a_scheme(text: &[u8], colon: usize) -> bool {
    let before = &text[..colon];
    let before = before.strip_suffix(b"s").unwrap_or(before);
    text[colon..].starts_with(b"://") || before.ends_with(b"http")
}

/// In a table's row, the mark before a URL or after its file's name ends its cell.
fn without_further_cells<'a>(word: &'a str, before: &str) -> &'a str {
    let cell = |mark: char| word.split(mark).next().unwrap_or(word);
    let is_file =
        |cell: &str| cell.matches('/').count() > 2 && !cell.contains('?') && FileType::of(cell).is_some();
    let parts_cells = |mark: &char| before.ends_with(*mark) || *mark == ',' && is_file(cell(*mark));
    [',', ';'].into_iter().find(parts_cells).map_or(word, cell)
}

/// Chinese, Japanese and Korean prose goes on without a space, and yet may be a part of the address.
fn before_prose(word: &str) -> Option<&str> {
    let url = &word[..word.find(|c: char| c >= '\u{2e80}')?];
    (!url.ends_with("://")).then(|| without_punctuation(url))
}

fn ends_url(c: char) -> bool {
    c.is_whitespace() || c.is_control() || "<>\"`\\|“”‘’«»、。，）」،؛؟।॥".contains(c)
}

/// Cuts at a bracket that was opened before the URL, then drops closing punctuation.
fn without_punctuation(word: &str) -> &str {
    let mut depth = 0;
    let end = word.find(|c| {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        depth < 0
    });
    let word = &word[..end.unwrap_or(word.len())];
    // Likewise an apostrophe that closes a quotation in code or CSV.
    let word = word.split_once("',").map_or(word, |(quoted, _)| quoted);
    let word =
        [",http://", ",https://"].iter().fold(word, |word, next| word.split(next).next().unwrap_or(word));
    word.trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '*'])
}

pub(crate) fn scan_sitemap(text: &str, sink: &mut Sink) {
    for line in text.split(['\n', '\r']).map(str::trim).filter(|line| guess::is_absolute(line)) {
        // Some lists put a date or a priority after a tab.
        let reference = line.split('\t').next().unwrap_or(line);
        sink.result().listing = true;
        sink.add(reference, ascii::span_of(reference, text), Use::new(Kind::Listed, "sitemap/line"));
    }
}
