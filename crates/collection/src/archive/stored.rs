//! A capture as a response: its head, and its payload from wherever that is kept.

use std::io::{self, Read};

use messor_model::{declared_type, header_values};
use messor_warc::{HttpHead, Payload, StoredRecord};
use url::Url;

use super::Resolved;
use crate::archive::{Bytes, Catalog};
use crate::index::Capture;
use crate::io_context::IoContext;

pub struct Stored {
    pub capture: Capture,
    pub url: Url,
    pub status: u16,
    /// With their names in lower case.
    pub headers: Vec<(String, Vec<u8>)>,
    /// The records that a revisit leads through. The last holds the payload.
    pub originals: Vec<Capture>,
    pub payload: Payload<Bytes>,
    /// Why the payload is only the start of what the server had, in the words of `WARC-Truncated`.
    pub cut: Option<String>,
}

impl Catalog {
    /// `None` for a record that is no response, and for a revisit whose original is not here.
    pub fn stored(&self, capture: Capture) -> io::Result<Option<Stored>> {
        self.stored_after(capture, &mut Resolved::default())
    }

    /// For one of a run of revisits.
    pub fn stored_after(&self, capture: Capture, last: &mut Resolved) -> io::Result<Option<Stored>> {
        let mut record = self.record(&capture)?;
        let Ok(url) = Url::parse(capture.url().split('#').next().unwrap_or_default()) else {
            return Ok(None);
        };
        let is_whole = |head: &HttpHead| head.status != Some(304);
        let (mut head, mut originals) = (record.head.clone(), Vec::new());
        let is_revisit = record.kind == "revisit";
        while record.kind == "revisit" {
            let Some(original) = self.original_of(&record.fields, &capture, &originals, last)? else {
                // A redirect needs no payload.
                if head.as_ref().is_some_and(|head| is_whole(head) && matches!(head.status, Some(300..400))) {
                    break;
                }
                return Ok(None);
            };
            record = self.record(&original)?;
            head = head.filter(is_whole).or(record.head.clone());
            originals.push(original);
        }
        if record.kind == "metadata" {
            return Ok(None);
        }
        let own_type =
            record.fields.get("Content-Type").filter(|label| !label.starts_with("application/http"));
        let mut headers = match &head {
            Some(head) => head.fields.to_raw(),
            None => own_type.map(|label| ("content-type".into(), label.into())).into_iter().collect(),
        };
        headers.iter_mut().for_each(|(name, _)| name.make_ascii_lowercase());
        if let Some(holder) = record.head.as_ref().filter(|_| is_revisit) {
            headers.retain(|(name, _)| name != "content-encoding");
            let codings = header_values(holder.fields.iter(), "content-encoding");
            headers.extend(codings.map(|coding| ("content-encoding".into(), coding.into())));
        }
        let status =
            head.and_then(|head| head.status).filter(|status| (200..1000).contains(status)).unwrap_or(200);
        let cut = cut_of(&record).filter(|_| !matches!(status, 204 | 300..400));
        let mut stored = Stored { capture, url, status, headers, originals, cut, payload: record.payload };
        // A player asks for a file from its first byte on, so browsers' archives have it under 206.
        if status == 206 && stored.header("content-range").is_some_and(spans_whole_file) {
            stored.status = 200;
            stored.headers.retain(|(name, _)| name != "content-range");
        }
        Ok(Some(stored))
    }

    /// The payload again, from its start.
    pub fn payload_of(&self, stored: &Stored) -> io::Result<Payload<Bytes>> {
        Ok(self.record(stored.holder())?.payload)
    }
}

fn spans_whole_file(range: &[u8]) -> bool {
    let ends =
        str::from_utf8(range).ok().and_then(|range| range.trim().strip_prefix("bytes 0-")?.split_once('/'));
    ends.is_some_and(|(last, size)| {
        last.parse::<u64>().is_ok_and(|last| size.parse() == Ok(last.saturating_add(1)))
    })
}

/// Not every tool marks a body that ended before its declared length.
fn cut_of(record: &StoredRecord<Bytes>) -> Option<String> {
    let declared =
        record.head.as_ref().and_then(|head| head.fields.get("Content-Length")?.parse::<u64>().ok());
    let is_short = record.payload.length().zip(declared).is_some_and(|(held, declared)| held < declared);
    record.fields.get("WARC-Truncated").or(is_short.then_some("unspecified")).map(str::to_owned)
}

impl Stored {
    /// The record that has the payload.
    pub fn holder(&self) -> &Capture {
        self.originals.last().unwrap_or(&self.capture)
    }

    fn fields(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.headers.iter().map(|(name, value)| (name.as_str(), value.as_slice()))
    }

    /// Of a repeated header, the one that the harvest went by: the last media type, and else the first.
    pub fn header(&self, name: &str) -> Option<&[u8]> {
        let mut values = header_values(self.fields(), name);
        if name == "content-type" { values.last() } else { values.next() }
    }

    /// All the content codings, as one list.
    pub fn codings(&self) -> Option<Vec<u8>> {
        let codings: Vec<_> = header_values(self.fields(), "content-encoding").collect();
        (!codings.is_empty()).then(|| codings.join(&b", "[..]))
    }

    pub fn borrowed_headers(&self) -> Vec<(&str, &[u8])> {
        self.fields().collect()
    }

    /// In lower case and without parameters.
    pub fn media_type(&self) -> String {
        declared_type(self.fields())
    }

    pub fn redirect(&self) -> Option<Url> {
        let location = self.header("location").filter(|_| matches!(self.status, 300..=303 | 305..400))?;
        self.url
            .join(&percent_encoding::percent_encode(location, percent_encoding::CONTROLS).to_string())
            .ok()
    }

    /// Adds to `bytes` until there are `limit`, and says whether the payload has ended.
    pub fn read_up_to(&mut self, limit: usize, bytes: &mut Vec<u8>) -> io::Result<bool> {
        let room = limit.saturating_sub(bytes.len());
        bytes.reserve(self.payload.length().map_or(0, |length| length.min(room as u64) as usize));
        let read = self.payload.by_ref().take(room as u64).read_to_end(bytes);
        let holder = self.holder();
        Ok(read.cannot("read", format_args!("{}, offset {}", holder.filename(), holder.offset))? < room)
    }
}
