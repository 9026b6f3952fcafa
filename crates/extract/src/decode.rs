//! Removes content encodings. Output never exceeds the limit, and a damaged stream gives what it could.

use std::borrow::Cow;
use std::io::{self, Read};

use encoding_rs::Encoding;
use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use messor_model::header_values;

use crate::Headers;

pub(crate) const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const MAX_CODINGS: usize = 8;
/// An inner coding may need more bytes than it gives: zstd a whole block of 128 KiB.
const INNER_SLACK: usize = 256 << 10;
/// A decoder that meets damage loses the output of that one read, so reads are small.
const READ_SIZE: usize = 16 << 10;
/// What zstd's highest level asks for. No more of a window is touched than is decoded.
const ZSTD_WINDOW_LOG: u32 = 27;

const TOO_LARGE: &str = "body-too-large";
/// The note for compressed data that cannot be unpacked.
pub const CORRUPT: &str = "corrupt-compression";
const MISLABELLED: &str = "not-compressed";

type Decoded<'a> = (Cow<'a, [u8]>, Option<&'static str>);

/// Undoes `Content-Encoding` and `Transfer-Encoding` (gzip, deflate, br and zstd, also stacked), giving
/// at most `limit` bytes and a log token if something was amiss. `body` is de-chunked already.
/// A body that is only labelled compressed is taken as it is.
pub fn decode<'a>(headers: &Headers, body: &'a [u8], limit: usize) -> (Cow<'a, [u8]>, Option<&'static str>) {
    let codings: Vec<_> = header_values(headers.iter().copied(), "content-encoding")
        .map(<[u8]>::trim_ascii)
        .chain(header_values(headers.iter().copied(), "transfer-encoding").map(<[u8]>::trim_ascii))
        .flat_map(|value| value.split(|&byte| byte == b','))
        .filter_map(Coding::named)
        .collect();
    let mut note = (codings.len() > MAX_CODINGS).then_some("too-many-encodings");
    let mut body = Cow::Borrowed(body);
    for (inner, coding) in codings.iter().enumerate().rev().take(MAX_CODINGS) {
        if body.is_empty() {
            break;
        }
        match coding.undo(&body, if inner > 0 { limit.saturating_add(INNER_SLACK) } else { limit }) {
            Some((plain, fault)) => (body, note) = (plain, note.or(fault)),
            None => note = note.or(Some(MISLABELLED)),
        }
    }
    match body {
        Cow::Borrowed(body) if body.len() > limit => (Cow::Borrowed(&body[..limit]), Some(TOO_LARGE)),
        Cow::Owned(mut body) if body.len() > limit => {
            body.truncate(limit);
            (Cow::Owned(body), Some(TOO_LARGE))
        }
        _ => (body, note),
    }
}

pub(crate) fn gunzip(packed: &[u8], limit: usize) -> Decoded<'static> {
    read(MultiGzDecoder::new(packed), limit)
}

#[derive(Clone, Copy)]
enum Coding {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

impl Coding {
    fn named(name: &[u8]) -> Option<Self> {
        match &name.trim_ascii().to_ascii_lowercase()[..] {
            b"gzip" | b"x-gzip" => Some(Self::Gzip),
            b"deflate" | b"x-deflate" => Some(Self::Deflate),
            b"br" => Some(Self::Brotli),
            b"zstd" => Some(Self::Zstd),
            _ => None,
        }
    }

    /// `None` when the bytes are not in this coding. A signature beats the label.
    fn undo(self, packed: &[u8], limit: usize) -> Option<Decoded<'static>> {
        let decoded = match (self, packed) {
            (_, [0x1f, 0x8b, ..]) => return Some(gunzip(packed, limit)),
            (_, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..]) => {
                let mut decoder = zstd::Decoder::with_buffer(packed).ok()?;
                decoder.window_log_max(ZSTD_WINDOW_LOG).ok()?;
                return Some(read(decoder, limit));
            }
            (Self::Gzip | Self::Deflate, _) if has_zlib_header(packed) => {
                read(ZlibDecoder::new(packed), limit)
            }
            (Self::Gzip | Self::Zstd, _) => return None,
            (Self::Deflate, _) => read(DeflateDecoder::new(packed), limit),
            (Self::Brotli, _) => read(brotli_decompressor::Decompressor::new(packed, READ_SIZE), limit),
        };
        // These have no signature, and plain text can pass for the start of a stream.
        (decoded.1 != Some(CORRUPT) || is_binary(packed)).then_some(decoded)
    }
}

/// The MIME Sniffing Standard's test for binary data.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_none()
        && bytes.iter().take(1024).any(|byte| matches!(byte, 0..=8 | 0x0b | 0x0e..=0x1a | 0x1c..=0x1f))
}

fn has_zlib_header(packed: &[u8]) -> bool {
    matches!(*packed, [method, flags, ..] if method & 0x8f == 8 && u16::from_be_bytes([method, flags]) % 31 == 0)
}

/// Reads a decompressor up to `limit`, keeping what came before any fault.
pub(crate) fn read(mut decoder: impl Read, limit: usize) -> Decoded<'static> {
    let mut plain = Vec::new();
    let mut buffer = [0; READ_SIZE];
    let note = loop {
        match decoder.read(&mut buffer) {
            Ok(0) => break None,
            Ok(count) if count > limit - plain.len() => {
                plain.extend_from_slice(&buffer[..limit - plain.len()]);
                break Some(TOO_LARGE);
            }
            Ok(count) => plain.extend_from_slice(&buffer[..count]),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(_) => break Some(CORRUPT),
        }
    };
    (Cow::Owned(plain), note)
}
