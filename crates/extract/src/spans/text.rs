//! A document as text, and the way from changes in that text back to its bytes.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{Decoder, Encoding, ISO_2022_JP, UTF_16BE, UTF_16LE};

/// What is to stand at a span of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// Empty for an insertion.
    pub span: Range<usize>,
    /// What the character set lacks of it is written as HTML's character references.
    pub text: String,
}

/// A body with its text, as a browser reads it. A byte order mark is part of the text.
pub struct DecodedText<'a> {
    bytes: &'a [u8],
    text: Cow<'a, str>,
    encoding: &'static Encoding,
}

impl<'a> DecodedText<'a> {
    pub(super) fn new(bytes: &'a [u8], encoding: &'static Encoding) -> Self {
        Self { bytes, text: encoding.decode_without_bom_handling(bytes).0, encoding }
    }

    /// The text, with U+FFFD for malformed bytes.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The body with `edits`, which are in order and do not overlap. All other bytes are copied, since
    /// encoding is not the inverse of decoding: Big5's Hong Kong characters can be read but not written.
    pub fn splice(&self, edits: &[Edit]) -> Vec<u8> {
        let mut offsets = Offsets::new(self);
        let mut out = Vec::with_capacity(self.bytes.len() + self.bytes.len() / 8);
        let mut copied = 0;
        for Edit { span, text } in edits {
            // A rewritten URL ends as it did, and its query must keep its bytes.
            let kept = common_end(&self.text[span.clone()], text);
            out.extend_from_slice(&self.bytes[copied..offsets.find(span.start)]);
            self.encode(&text[..text.len() - kept], &mut out);
            copied = offsets.find(span.end - kept);
        }
        out.extend_from_slice(&self.bytes[copied..]);
        out
    }

    fn encode(&self, text: &str, out: &mut Vec<u8>) {
        if self.encoding == UTF_16LE {
            out.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
        } else if self.encoding == UTF_16BE {
            out.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
        } else {
            out.extend_from_slice(&self.encoding.encode(text).0);
        }
    }
}

/// The length of the end that two texts share, from an ASCII character on.
fn common_end(old: &str, new: &str) -> usize {
    let shared = old.bytes().rev().zip(new.bytes().rev()).take_while(|(old, new)| old == new).count();
    new.bytes().skip(new.len() - shared).skip_while(|byte| !byte.is_ascii()).count()
}

/// Finds where positions in the text lie in the bytes, by decoding up to them. It only moves forwards.
struct Offsets<'a> {
    source: &'a DecodedText<'a>,
    decoder: Decoder,
    read: usize,
    written: usize,
    found: usize,
}

impl<'a> Offsets<'a> {
    fn new(source: &'a DecodedText<'a>) -> Self {
        let decoder = source.encoding.new_decoder_without_bom_handling();
        Self { source, decoder, read: 0, written: 0, found: 0 }
    }

    fn find(&mut self, position: usize) -> usize {
        let DecodedText { bytes, text, encoding } = self.source;
        if let Cow::Borrowed(_) = text {
            return position;
        }
        let mut scratch = [0; 1024];
        while self.written < position && self.read < bytes.len() {
            // A byte gives three at most, and a decoder holds back three at most.
            let step = ((position - self.written).min(scratch.len()) / 3).saturating_sub(4).max(1);
            let piece = &bytes[self.read..bytes.len().min(self.read + step)];
            let (_, read, written, _) = self.decoder.decode_to_utf8(piece, &mut scratch, false);
            (self.read, self.written) = (self.read + read, self.written + written);
        }
        // A malformed sequence shows only with the character after it, which is then decoded too.
        let beyond = text.get(position..self.written).unwrap_or_default();
        let mut offset = self.read.saturating_sub(match [UTF_16LE, UTF_16BE].contains(encoding) {
            true => 2 * beyond.encode_utf16().count(),
            false => beyond.chars().count(),
        });
        // What is written here must follow the switch back to ASCII.
        if *encoding == ISO_2022_JP && matches!(bytes[offset..], [0x1b, b'(', b'B' | b'J', ..]) {
            offset += 3;
        }
        self.found = self.found.max(offset);
        self.found
    }
}
