//! Builds record headers. Whatever a name or value holds, a field stays on its own single line.

use std::fmt::{self, Display, Write as _};
use std::str::FromStr;

use jiff::Timestamp;
use percent_encoding::percent_encode_byte;
use uuid::Uuid;

use crate::Digest;

/// A record's identity: a random UUID, displayed as `<urn:uuid:…>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(Uuid);

impl RecordId {
    /// A fresh id, from the thread's own generator.
    #[expect(clippy::new_without_default, reason = "no two ids are alike, so none is the default")]
    pub fn new() -> Self {
        Self(uuid::Builder::from_random_bytes(rand::random::<u128>().to_le_bytes()).into_uuid())
    }

    /// The raw UUID; `RecordId::from` is the inverse.
    pub fn as_bytes(&self) -> [u8; 16] {
        self.0.into_bytes()
    }
}

impl From<[u8; 16]> for RecordId {
    fn from(bytes: [u8; 16]) -> Self {
        Self(Uuid::from_bytes(bytes))
    }
}

impl Display for RecordId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{}>", self.0.urn())
    }
}

impl FromStr for RecordId {
    type Err = BadRecordId;

    fn from_str(text: &str) -> Result<Self, BadRecordId> {
        Uuid::try_parse(unbracketed(text)).map(Self).map_err(|_| BadRecordId)
    }
}

/// The text was no UUID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadRecordId;

impl Display for BadRecordId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("not a record id of the form <urn:uuid:…>")
    }
}

impl std::error::Error for BadRecordId {}

pub(crate) fn unbracketed(uri: &str) -> &str {
    uri.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')).unwrap_or(uri)
}

/// The header of a record to be written. The encoder adds the block's digest and length.
#[derive(Clone, Debug)]
pub struct Header(Vec<u8>);

impl Header {
    /// Starts a WARC 1.1 header. The date is kept to the second, since OpenWayback reads no fraction in a
    /// revisit's copy of it.
    pub fn new(kind: &str, id: RecordId, date: Timestamp) -> Self {
        let mut text = Vec::with_capacity(1000);
        text.extend_from_slice(b"WARC/1.1\r\n");
        Self(text)
            .field("WARC-Type", kind)
            .field("WARC-Record-ID", id)
            .field("WARC-Date", format_args!("{date:.0}"))
    }

    /// Adds a field, escaped as by [`write_field`].
    #[must_use]
    pub fn field(mut self, name: &str, value: impl Display) -> Self {
        write_field(&mut self.0, name, value);
        self
    }

    /// All the bytes that precede the block.
    pub(crate) fn close(self, block_digest: Digest, length: u64) -> Vec<u8> {
        let mut text = self.field("WARC-Block-Digest", block_digest).field("Content-Length", length).0;
        text.extend_from_slice(b"\r\n");
        text
    }
}

/// Appends `name: value` and CRLF. Control characters and Unicode line separators are percent-encoded,
/// and so are spaces and colons in the name.
pub fn write_field(out: &mut Vec<u8>, name: &str, value: impl Display) {
    for byte in name.bytes() {
        if byte.is_ascii_graphic() && byte != b':' {
            out.push(byte);
        } else {
            out.extend_from_slice(percent_encode_byte(byte).as_bytes());
        }
    }
    out.extend_from_slice(b": ");
    // Only the value's own Display can fail, and the line must end even then.
    let _ = write!(OneLine(out), "{value}");
    out.extend_from_slice(b"\r\n");
}

/// `text` as a field's value holds it.
pub(crate) fn one_line(text: &str) -> String {
    let mut line = Vec::new();
    OneLine(&mut line).write_str(text).expect("a Vec accepts every write");
    String::from_utf8(line).expect("only whole characters are escaped")
}

struct OneLine<'a>(&'a mut Vec<u8>);

impl fmt::Write for OneLine<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        // A fold has no early exit, which lets it be vectorised.
        if text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~')) {
            self.0.extend_from_slice(text.as_bytes());
            return Ok(());
        }
        for character in text.chars() {
            let mut buffer = [0; 4];
            let bytes = character.encode_utf8(&mut buffer).bytes();
            if character.is_control() || matches!(character, '\u{2028}' | '\u{2029}') {
                self.0.extend(bytes.flat_map(|byte| percent_encode_byte(byte).bytes()));
            } else {
                self.0.extend(bytes);
            }
        }
        Ok(())
    }
}
