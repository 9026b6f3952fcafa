//! A new WARC made of another's records, gzipped or plain as that is.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::Path;

use flate2::read::GzDecoder;
use jiff::Timestamp;
use messor_warc::{Digest, Encoder, Fields, Hasher, Header, RecordId};

use crate::archive::{Bytes, Stored};

const TRAILER: &[u8] = b"\r\n\r\n";
/// These are written anew, or describe the old block.
const OWN_FIELDS: &str = "warc-type warc-record-id warc-date warc-block-digest content-length";
const REVISIT_FIELDS: &str = "warc-profile warc-refers-to warc-refers-to-target-uri warc-refers-to-date \
    warc-payload-digest warc-truncated content-type";

/// Each `add_` gives the record's length as an index states it.
pub struct WarcCopy<'a, W> {
    source: BufReader<Bytes>,
    /// How much of the source has been passed.
    passed: u64,
    is_gzipped: bool,
    out: W,
    size: u64,
    encoder: Option<Encoder>,
    scratch: &'a Path,
}

impl<'a, W: Write> WarcCopy<'a, W> {
    pub fn new(source: Bytes, out: W, scratch: &'a Path) -> io::Result<Self> {
        let mut source = BufReader::with_capacity(64 << 10, source);
        let is_gzipped = source.fill_buf()?.first() == Some(&0x1f);
        Ok(Self { source, passed: 0, is_gzipped, out, size: 0, encoder: None, scratch })
    }

    /// For records that are no other file's.
    pub(crate) fn gzipped(out: W, scratch: &'a Path) -> Self {
        let source = BufReader::with_capacity(0, Box::new(io::empty()) as Bytes);
        Self { source, passed: 0, is_gzipped: true, out, size: 0, encoder: None, scratch }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Records come in the source's order.
    pub fn add_unchanged(&mut self, offset: u64, length: u64) -> io::Result<u64> {
        io::copy(&mut self.source.by_ref().take(offset - self.passed), &mut io::sink())?;
        if io::copy(&mut self.source.by_ref().take(length), &mut self.out)? < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let trailer = if self.is_gzipped { &[] } else { TRAILER };
        self.out.write_all(trailer)?;
        (self.passed, self.size) = (offset + length, self.size + length + trailer.len() as u64);
        Ok(length)
    }

    pub fn add_edited(&mut self, fields: &Fields, block: &[u8]) -> io::Result<u64> {
        let header = header(fields.get("WARC-Type").unwrap_or_default(), fields, "warc-payload-digest");
        self.add(header, Digest::of(block), block.len() as u64, block)
    }

    /// Writes the response that a revisit stands for, with the headers that `may_stay`. Also gives the
    /// fields that change in its index line.
    pub fn add_whole(
        &mut self,
        fields: &Fields,
        mut stored: Stored,
        may_stay: impl Fn(&[u8]) -> bool,
    ) -> io::Result<(u64, Vec<(&'static str, String)>)> {
        let mut payload = tempfile::tempfile_in(self.scratch)?;
        let length = io::copy(&mut stored.payload, &mut payload)?;
        let phrase = http::StatusCode::from_u16(stored.status).ok().and_then(|it| it.canonical_reason());
        let mut head = format!("HTTP/1.1 {} {}\r\n", stored.status, phrase.unwrap_or_default()).into_bytes();
        for (name, value) in &stored.headers {
            let is_framing = name == "content-length" || name == "transfer-encoding";
            if !is_framing && (name == "location" || may_stay(value)) {
                head.extend([name.as_bytes(), b": ", value, b"\r\n"].concat());
            }
        }
        write!(head, "content-length: {length}\r\n\r\n")?;
        let mut digest_after = |start: &[u8]| {
            let mut hasher = Hasher::new();
            payload.rewind()?;
            io::copy(&mut start.chain(&payload), &mut hasher).map(|_| hasher.finish())
        };
        let (payload_digest, block_digest) = (digest_after(&[])?, digest_after(&head)?);
        let mut header = header("response", fields, REVISIT_FIELDS)
            .field("WARC-Payload-Digest", payload_digest)
            .field("Content-Type", "application/http;msgtype=response");
        if let Some(cause) = &stored.cut {
            header = header.field("WARC-Truncated", cause);
        }
        payload.rewind()?;
        let length = self.add(header, block_digest, head.len() as u64 + length, head.chain(payload))?;
        let (status, digest) = (stored.status.to_string(), payload_digest.to_string());
        Ok((length, vec![("mime", stored.media_type()), ("status", status), ("digest", digest)]))
    }

    fn add(&mut self, header: Header, digest: Digest, length: u64, block: impl Read) -> io::Result<u64> {
        let mut member = tempfile::spooled_tempfile_in(1 << 20, self.scratch);
        self.encoder.get_or_insert_default().encode_stream(header, digest, length, block, &mut member)?;
        member.rewind()?;
        let written = match self.is_gzipped {
            true => io::copy(&mut member, &mut self.out)?,
            false => io::copy(&mut GzDecoder::new(member), &mut self.out)?,
        };
        self.size += written;
        Ok(if self.is_gzipped { written } else { written - TRAILER.len() as u64 })
    }

    pub fn finish(self) -> W {
        self.out
    }
}

/// A header like the old one, but for the fields named in `without`.
fn header(kind: &str, old: &Fields, without: &str) -> Header {
    let id = old.get("WARC-Record-ID").and_then(|id| id.parse().ok()).unwrap_or_else(RecordId::new);
    let header = Header::new(kind, id, old.date().unwrap_or(Timestamp::UNIX_EPOCH));
    let is_dropped =
        |name: &str| OWN_FIELDS.split(' ').chain(without.split(' ')).any(|it| it.eq_ignore_ascii_case(name));
    old.iter().filter(|(name, _)| !is_dropped(name)).fold(header, |header, (name, value)| {
        let is_target = name.eq_ignore_ascii_case("WARC-Target-URI");
        header.field(name, if is_target { value.trim_matches(['<', '>']) } else { value })
    })
}
