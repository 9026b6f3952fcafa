//! One line of a CDXJ index, spelled as cdxj-indexer spells it. A line is always ASCII.

use std::io::{self, Write};

use jiff::{Timestamp, tz::Offset};

use crate::{post, surt};

/// What an index says about one record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndexEntry {
    /// The record's target.
    pub url: String,
    /// The record's date.
    pub date: Timestamp,
    /// The media type without parameters, or `warc/revisit`.
    pub mime: Option<String>,
    /// The HTTP status.
    pub status: Option<u16>,
    /// The payload digest, with its algorithm.
    pub digest: Option<String>,
    /// The [`call_query`](crate::call_query) of the request, unless its answer is what the URL holds.
    pub post_query: Option<String>,
    /// Whether it has the [`GRANTED_FIELD`](crate::GRANTED_FIELD).
    pub is_granted: bool,
    /// Where the record, or its gzip member, starts in the file.
    pub offset: u64,
    /// How many bytes it takes there.
    pub length: u64,
}

impl IndexEntry {
    /// Appends the entry's CDXJ line and a newline.
    pub fn write_line(&self, filename: &str, out: &mut Vec<u8>) {
        self.write(filename, out).expect("a Vec accepts every write");
    }

    fn write(&self, filename: &str, out: &mut Vec<u8>) -> io::Result<()> {
        let time = Offset::UTC.to_datetime(self.date);
        let stamp = [time.month(), time.day(), time.hour(), time.minute(), time.second()]
            .into_iter()
            .fold(i64::from(time.year()), |stamp, part| stamp * 100 + i64::from(part));
        write!(out, "{} {stamp:014} {{\"url\": ", self.key())?;
        write_string(out, &self.url)?;
        if let Some(mime) = &self.mime {
            out.write_all(b", \"mime\": ")?;
            write_string(out, mime)?;
        }
        if let Some(status) = self.status {
            write!(out, ", \"status\": \"{status}\"")?;
        }
        if let Some(digest) = &self.digest {
            out.write_all(b", \"digest\": ")?;
            write_string(out, digest)?;
        }
        write!(out, ", \"length\": \"{}\", \"offset\": \"{}\", \"filename\": ", self.length, self.offset)?;
        write_string(out, filename)?;
        if let Some(query) = &self.post_query {
            let (method, rest) = post::method_and_rest(query);
            out.write_all(b", \"requestBody\": ")?;
            write_string(out, rest)?;
            out.write_all(b", \"method\": ")?;
            write_string(out, method)?;
        }
        if self.is_granted {
            out.write_all(b", \"access\": \"granted\"")?;
        }
        out.write_all(b"}\n")
    }

    fn key(&self) -> String {
        let Some(query) = &self.post_query else { return surt(&self.url) };
        let joint = if self.url.contains('?') { "&" } else { "?" };
        surt(&[&self.url, joint, query].concat())
    }
}

/// A JSON string with everything but printable ASCII escaped.
fn write_string(out: &mut Vec<u8>, text: &str) -> io::Result<()> {
    out.push(b'"');
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ (b'"' | b'\\')) => out.extend([b'\\', byte]),
            Ok(byte @ b' '..=b'~') => out.push(byte),
            Ok(b'\t') => out.extend(b"\\t"),
            Ok(b'\n') => out.extend(b"\\n"),
            Ok(b'\r') => out.extend(b"\\r"),
            _ => write!(out, "\\u{unit:04x}")?,
        }
    }
    out.push(b'"');
    Ok(())
}
