//! The HTTP message inside a block, as sloppy as it came: where its payload starts, and what the
//! payload is without chunk framing.

use std::io::{self, BufRead, Read};

use messor_model::{Chunks, header_values};

use crate::checksum::Checksum;
use crate::stream::drain;
use crate::{Fields, Record};

const MAX_HEAD: u64 = 4 << 20;
/// How far into the bytes a status line may start.
const MAX_JUNK: usize = 1024;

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
    /// The status code of a response.
    pub status: Option<u16>,
    /// The header fields.
    pub fields: Fields,
}

impl HttpHead {
    /// Reads a response up to its body, past a little junk and any interim (1xx) heads.
    ///
    /// A block with no status line is all body, as in HTTP/0.9. The result is then `None`, and the
    /// bytes that were read to find out are left in `body_start`, which is otherwise empty.
    pub fn read_response(block: &mut impl BufRead, body_start: &mut Vec<u8>) -> io::Result<Option<Self>> {
        let mut block = block.take(MAX_HEAD);
        let mut head = None;
        body_start.clear();
        loop {
            let Some(status) = find_status_line(&mut block, body_start)? else { return Ok(head) };
            body_start.clear();
            head = Some(Self { status: Some(status), fields: read_fields(&mut block)? });
            if !matches!(status, 100 | 102..=199) {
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
        header_values(self.fields.iter(), "Transfer-Encoding")
            .any(|codings| codings.to_ascii_lowercase().contains("chunked"))
    }
}

/// Reads lines into `seen`, up to and with the status line.
fn find_status_line(block: &mut impl BufRead, seen: &mut Vec<u8>) -> io::Result<Option<u16>> {
    loop {
        let line_start = seen.len();
        if line_start > MAX_JUNK || block.read_until(b'\n', seen)? == 0 {
            return Ok(None);
        }
        // Other tools store made-up codes, such as 0, but only at the very start.
        let status_at = |start: usize| {
            let is_proper =
                |status: &u16| (100..1000).contains(status) && starts_with(&seen[start..], "HTTP");
            status_code(&seen[start..]).filter(|status| start == 0 || is_proper(status))
        };
        if let Some(status) = (line_start..seen.len().min(MAX_JUNK + 1)).find_map(status_at) {
            return Ok(Some(status));
        }
    }
}

/// The number after the protocol and its version.
fn status_code(line: &[u8]) -> Option<u16> {
    let rest = ["HTTP", "ICY"].iter().find(|name| starts_with(line, name)).map(|name| &line[name.len()..])?;
    let version = rest.iter().take_while(|byte| matches!(byte, b'/' | b'.' | b'0'..=b'9')).count();
    let code = rest[version..].trim_ascii_start();
    let digits = code.iter().take_while(|byte| byte.is_ascii_digit()).count();
    str::from_utf8(&code[..digits]).ok()?.parse().ok()
}

fn read_fields(block: &mut impl BufRead) -> io::Result<Fields> {
    let (mut fields, mut line, mut in_field) = (Fields::default(), Vec::new(), false);
    while block.read_until(b'\n', &mut line)? > 0 && !matches!(&line[..], b"\n" | b"\r\n") {
        // Only a field can be folded.
        in_field = fields.push_line(if in_field { &line } else { line.trim_ascii_start() });
        line.clear();
    }
    Ok(fields)
}

/// Whether the data of a chunked body matches `payload`. Where the framing breaks, all that follows
/// the last data counts as data, which is how the fetcher takes it.
pub(crate) fn matches_dechunked(body: &mut impl BufRead, mut payload: Checksum) -> io::Result<bool> {
    let mut state = Chunks::BeforeSize;
    loop {
        let mut if_broken = payload.clone();
        match read_framing(body, state, |byte| if_broken.update(&[byte]))? {
            Next::Chunk(0) => return Ok(payload.matches()),
            Next::Chunk(size) => drain(body.take(size), |bytes| payload.update(bytes))?,
            // A size limit may have cut the body before the byte that broke its framing.
            Next::Cut => return Ok(payload.matches() || if_broken.matches()),
            Next::Broken => {
                drain(body, |bytes| if_broken.update(bytes))?;
                return Ok(if_broken.matches());
            }
        }
        state = Chunks::AfterData;
    }
}

/// Gives the data of a chunked body piece by piece, taken as by [`matches_dechunked`].
pub(crate) enum Dechunker {
    Start,
    /// With so many bytes of the chunk to come.
    InChunk(u64),
    /// With the framing that turned out to be data.
    Broken(io::Cursor<Vec<u8>>),
    Ended,
}

impl Dechunker {
    pub(crate) fn read(&mut self, body: &mut impl BufRead, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let state = match self {
                Self::Start => Chunks::BeforeSize,
                Self::InChunk(0) => Chunks::AfterData,
                Self::InChunk(left) => {
                    return body.take(*left).read(buffer).inspect(|&count| *left -= count as u64);
                }
                Self::Broken(framing) => return framing.chain(body).read(buffer),
                Self::Ended => return Ok(0),
            };
            let mut framing = Vec::new();
            let keep = |byte| framing.extend(((framing.len() as u64) < MAX_HEAD).then_some(byte));
            *self = match read_framing(body, state, keep)? {
                Next::Chunk(0) | Next::Cut => Self::Ended,
                Next::Chunk(size) => Self::InChunk(size),
                Next::Broken => Self::Broken(io::Cursor::new(framing)),
            };
        }
    }
}

/// What a stretch of framing leads to.
enum Next {
    Chunk(u64),
    Cut,
    Broken,
}

/// Reads up to the next chunk's data, and shows `each` byte on the way.
fn read_framing(body: &mut impl BufRead, mut state: Chunks, mut each: impl FnMut(u8)) -> io::Result<Next> {
    while let Some(&byte) = body.fill_buf()?.first() {
        body.consume(1);
        each(byte);
        match state.after_framing(byte) {
            Chunks::Data(size) => return Ok(Next::Chunk(size)),
            Chunks::Trailers => return Ok(Next::Chunk(0)),
            Chunks::Broken => return Ok(Next::Broken),
            next => state = next,
        }
    }
    Ok(Next::Cut)
}
