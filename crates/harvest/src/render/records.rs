//! A rendered page's screenshot and text as `resource` records, under the names that replay tools know.

use jiff::Timestamp;
use messor_browser::Rendering;
use messor_warc::{Digest, Encoder, GRANTED_FIELD, Header, IndexEntry, RecordId};
use url::Url;

use crate::capture::{Capture, Records};

pub(super) fn of(page: &Url, rendering: &Rendering, with_text: bool, is_granted: bool) -> Vec<Capture> {
    let picture = rendering.screenshot.as_deref().map(|png| ("view", "image/png", "", png));
    let text = rendering
        .text
        .as_ref()
        .filter(|_| with_text)
        .map(|text| ("text", "text/plain", "; charset=utf-8", text.as_bytes()));
    let record = |(name, media_type, parameters, block): (&str, &str, &str, &[u8])| {
        let (url, date, digest) = (format!("urn:{name}:{page}"), Timestamp::now(), Digest::of(block));
        let header = Header::new("resource", RecordId::new(), date)
            .field("WARC-Target-URI", &url)
            .field("WARC-Payload-Digest", digest)
            .field("Content-Type", format_args!("{media_type}{parameters}"));
        let header = if is_granted { header.field(GRANTED_FIELD, "yes") } else { header };
        let mut bytes = Vec::new();
        Encoder::new().encode(header, block, &mut bytes);
        let (mime, digest, length) =
            (Some(media_type.to_owned()), Some(digest.to_string()), bytes.len() as u64);
        let index = IndexEntry {
            url,
            date,
            mime,
            status: None,
            digest,
            offset: 0,
            length,
            post_query: None,
            is_granted,
        };
        Capture {
            records: Records::InMemory(bytes),
            index,
            ticket: None,
            past: None,
            if_lost: Vec::new(),
            original_warc: None,
        }
    };
    picture.into_iter().chain(text).map(record).collect()
}
