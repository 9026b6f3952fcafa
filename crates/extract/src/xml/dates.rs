//! When a sitemap or a feed says that each of its pages last changed.

use super::{Event, read};
use crate::sink::Sink;

/// Visits each entry's reference with its date, as written. Of several dates, that of the last change wins.
pub(crate) fn scan(xml: &str, sink: &mut Sink, mut each: impl FnMut(&str, String)) {
    let is_entry = |name: &[u8]| matches!(name, b"url" | b"sitemap" | b"item" | b"entry");
    let (mut url, mut date, mut depth) = (None, None, 0_usize);
    read(xml, sink, |event, _| match event {
        Event::Open(element) => {
            depth += usize::from(depth > 0 || is_entry(element.name.local()));
            let is_page = element.get("rel").is_none() || element.has("rel", "alternate");
            if depth == 2 && *element.name == *b"link" && is_page && url.is_none() {
                url = element.get("href").map(|href| href.text.into_owned());
            }
        }
        Event::Text(element, value) if depth == 2 => match element.name.local() {
            b"loc" | b"link" if url.is_none() => url = Some(value.text.into_owned()),
            b"lastmod" | b"updated" | b"modified" => date = Some(value.text.into_owned()),
            b"pubdate" | b"published" | b"date" if date.is_none() => date = Some(value.text.into_owned()),
            _ => {}
        },
        Event::Text(..) => {}
        Event::Close => {
            depth = depth.saturating_sub(1);
            if depth == 0
                && let (Some(url), Some(date)) = (url.take(), date.take())
            {
                each(&url, date);
            }
        }
    });
}
