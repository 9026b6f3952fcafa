//! The HTTP message inside a block, as sloppy as it came: where its payload starts, and what the
//! payload is without chunk framing.

use std::io::{self, BufRead, Read};

use crate::stream::drain;
use crate::{Fields, Record};

const MAX_HEAD: u64 = 4 << 20;
const MAX_CHUNK_LINE: u64 = 4096;

pub(crate) fn is_held_by(record: &Record<'_, impl Read>) -> bool {
    let starts =
        |text: Option<&str>, start: &str| text.is_some_and(|text| starts_with(text.as_bytes(), start));
    matches!(record.kind(), "request" | "response" | "revisit")
        && (starts(record.target(), "http:")
            || starts(record.target(), "https:")
            || starts(record.field("Content-Type"), "application/http"))
}

fn starts_with(bytes: &[u8], start: &str) -> bool {
    bytes.get(..start.len()).is_some_and(|bytes| bytes.eq_ignore_ascii_case(start.as_bytes()))
}

/// The head of a stored HTTP message.
#[derive(Clone, Debug)]
pub struct HttpHead {
    /// The status code, if the first line has one.
    pub status: Option<u16>,
    /// The header fields.
    pub fields: Fields,
}

impl HttpHead {
    /// Reads a response up to its body, past blank lines and interim (1xx) heads.
    ///
    /// A block with no status line is all body, as in HTTP/0.9. The result is then `None`, and the
    /// bytes that were read to find out are left in `body_start`, which is otherwise empty.
    pub fn read_response(block: &mut impl BufRead, body_start: &mut Vec<u8>) -> io::Result<Option<Self>> {
        let mut block = block.take(MAX_HEAD);
        let mut head = None;
        loop {
            body_start.clear();
            let mut line = 0;
            while block.read_until(b'\n', body_start)? > 0 && body_start[line..].trim_ascii().is_empty() {
                line = body_start.len();
            }
            let line = body_start[line..].trim_ascii();
            if !starts_with(line, "HTTP") && !starts_with(line, "ICY ") {
                return Ok(head);
            }
            let status = status_code(line);
            body_start.clear();
            head = Some(Self { status, fields: read_fields(&mut block)? });
            if !matches!(status, Some(100 | 102..=199)) {
                return Ok(head);
            }
        }
    }

    pub(crate) fn read_request(block: &mut impl BufRead) -> io::Result<Self> {
        let mut block = block.take(MAX_HEAD);
        block.skip_until(b'\n')?;
        Ok(Self { status: None, fields: read_fields(&mut block)? })
    }

    /// Whether the body is labelled as chunked.
    pub fn is_chunked(&self) -> bool {
        self.fields.iter().any(|(name, codings)| {
            name.eq_ignore_ascii_case("Transfer-Encoding") && codings.to_ascii_lowercase().contains("chunked")
        })
    }
}

fn status_code(line: &[u8]) -> Option<u16> {
    let word = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).nth(1)?;
    let digits = word.iter().take_while(|byte| byte.is_ascii_digit()).count();
    str::from_utf8(&word[..digits]).ok()?.parse().ok()
}

fn read_fields(block: &mut impl BufRead) -> io::Result<Fields> {
    let (mut fields, mut line) = (Fields::default(), Vec::new());
    while block.read_until(b'\n', &mut line)? > 0 && !line.iter().all(|byte| matches!(byte, b'\r' | b'\n')) {
        fields.push_line(&line);
        line.clear();
    }
    Ok(fields)
}

/// Hands the data of a chunked body to `each`.
pub(crate) fn dechunk(body: &mut impl BufRead, mut each: impl FnMut(&[u8])) -> io::Result<()> {
    let mut line = Vec::new();
    loop {
        line.clear();
        if body.take(MAX_CHUNK_LINE).read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        if line.trim_ascii().is_empty() {
            continue;
        }
        let size = line.split(|&byte| byte == b';').next().unwrap_or_default().trim_ascii();
        match str::from_utf8(size).ok().and_then(|size| u64::from_str_radix(size, 16).ok()) {
            Some(0) => return Ok(()),
            Some(size) => drain(body.take(size), &mut each)?,
            None => return drain(line.chain(body), each),
        }
    }
}
