//! Notes what a page says of its links: what each `<a>` shows, and which address is the page's own.

use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::element::Element;
use crate::sink::Sink;
use crate::{OWN_LABEL, ascii};

/// With its tags.
const LONGEST_NUMBER: usize = 80;

#[derive(Default)]
pub(super) struct Labels {
    /// The link of the open `<a>`, and where its content starts.
    open: Option<(usize, usize)>,
    pub(super) canonical: Option<Url>,
}

impl Labels {
    /// For an element whose attributes were just scanned.
    pub(super) fn open(&mut self, element: &Element, sink: &mut Sink) {
        let link = sink.collector.last_href;
        match element.name {
            b"a" => self.open = link.map(|link| (link, element.tokens.position())),
            b"link" if element.get("rel").is_some_and(|rel| ascii::is_one_of(&*rel, "canonical")) => {
                self.canonical = link.and_then(|link| Some(sink.result().links.get(link)?.url.clone()));
            }
            _ => {}
        }
    }

    /// `read` is the markup up to the end of an `</a>`.
    pub(super) fn close(&mut self, read: &[u8], sink: &mut Sink) {
        if let Some((link, start)) = self.open.take()
            && let Some(found) = sink.result().links.get_mut(link).filter(|found| found.label == 0)
        {
            let markup = read[start..].trim_ascii_start();
            let text = &markup[..markup.len().saturating_sub("</a>".len())];
            let is_name = (found.url.query().is_some() || text.ends_with(b"/") || text.contains(&b'.'))
                && !text.is_empty()
                && found.url.path().as_bytes().ends_with(text);
            found.label = if is_name || is_number(markup) {
                OWN_LABEL
            } else {
                xxh3_64(without_count(text)) as u32 | 1
            };
        }
    }
}

/// "Like (17)" is the same button as "Like (3)".
fn without_count(text: &[u8]) -> &[u8] {
    let start = text.strip_suffix(b")").and_then(|rest| rest.iter().rposition(|byte| !byte.is_ascii_digit()));
    start.filter(|at| text[*at] == b'(' && text.len() - at < "(2026)".len()).map_or(text, |at| &text[..at])
}

fn is_number(markup: &[u8]) -> bool {
    let Some(markup) = (markup.len() <= LONGEST_NUMBER).then(|| str::from_utf8(markup).ok()).flatten() else {
        return false;
    };
    let texts = markup.split('>').map(|piece| piece.split('<').next().unwrap_or_default());
    // A date in figures is one too.
    let mut signs =
        texts.flat_map(str::chars).filter(|sign| !sign.is_whitespace() && !"-./".contains(*sign)).peekable();
    signs.peek().is_some() && signs.all(char::is_numeric)
}
