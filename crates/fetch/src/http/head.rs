//! Finds the final response head among junk and interim heads, and parses it.
//!
//! Each byte is scanned a fixed number of times, however slowly the head arrives.

use std::fmt;
use std::ops::Range;

use memchr::memchr;

use super::Ending;
use crate::Failure;

/// Counts junk and interim heads too, so that endless 1xx replies end.
pub(crate) const LONGEST_HEAD: usize = 256 * 1024;
const LONGEST_JUNK: usize = 1024;

/// A response's status line and header fields.
#[derive(Clone, PartialEq, Eq)]
pub struct Head {
    /// From 100 to 999.
    pub status: u16,
    /// `http/1.0`, `http/1.1` or `h2`.
    pub version: &'static str,
    names: String,
    values: Vec<u8>,
    fields: Vec<(Range<usize>, Range<usize>)>,
}

impl Head {
    /// The first field of this name, in any case.
    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.all(name).next()
    }

    /// Every field of this name, in order.
    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a [u8]> {
        messor_model::header_values(self.iter(), name)
    }

    /// Names as they came, with values unfolded and trimmed. No value holds CR, LF or NUL.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.fields
            .iter()
            .map(|(name, value)| (&self.names[name.clone()], self.values[value.clone()].trim_ascii()))
    }

    /// The items of a comma-separated field, over all its lines.
    pub(super) fn items<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a [u8]> {
        self.all(name).flat_map(|value| value.split(|&byte| byte == b',')).map(<[u8]>::trim_ascii)
    }

    pub(crate) fn lists(&self, name: &str, item: &str) -> bool {
        self.items(name).any(|found| found.eq_ignore_ascii_case(item.as_bytes()))
    }

    /// Lines that are no field are skipped, as browsers do.
    fn parse((version, status): StatusLine, block: &[u8]) -> Head {
        let (names, values) = (String::with_capacity(256), Vec::with_capacity(block.len()));
        let mut head = Head { status, version, names, values, fields: Vec::with_capacity(16) };
        let mut in_field = false;
        for line in block.split(|&byte| byte == b'\n').skip(1) {
            if in_field && matches!(line.first(), Some(b' ' | b'\t')) {
                head.values.push(b' ');
                head.extend_value(line);
                continue;
            }
            let field = memchr(b':', line).map(|colon| (line[..colon].trim_ascii(), &line[colon + 1..]));
            let field = field.filter(|(name, _)| is_token(name));
            in_field = field.is_some();
            if let Some((name, value)) = field {
                let (name_start, value_start) = (head.names.len(), head.values.len());
                head.names.extend(name.iter().copied().map(char::from));
                head.fields.push((name_start..head.names.len(), value_start..value_start));
                head.extend_value(value);
            }
        }
        head
    }

    fn extend_value(&mut self, text: &[u8]) {
        self.values.extend(
            text.trim_ascii().iter().map(|&byte| if matches!(byte, 0 | b'\r') { b' ' } else { byte }),
        );
        if let Some((_, value)) = self.fields.last_mut() {
            value.end = self.values.len();
        }
    }
}

impl fmt::Debug for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} ", self.version, self.status)?;
        f.debug_map()
            .entries(self.iter().map(|(name, value)| (name, String::from_utf8_lossy(value))))
            .finish()
    }
}

pub(super) fn is_token(name: &[u8]) -> bool {
    !name.is_empty()
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_!#$%&'*+.^`|~".contains(byte))
}

type StatusLine = (&'static str, u16);

/// Reads `HTTP/1.1 200` from the start of `text`; the version and the reason are optional. A SHOUTcast radio begins
/// its answer with `ICY 200`.
fn status_line(text: &[u8], is_first: bool) -> Option<StatusLine> {
    let http = || Some(text.split_at_checked(4).filter(|(name, _)| name.eq_ignore_ascii_case(b"HTTP"))?.1);
    let rest = text.strip_prefix(b"ICY").filter(|_| is_first).or_else(http)?;
    let version_len = rest.iter().take_while(|byte| b"/.0123456789".contains(byte)).count();
    let (version, rest) = rest.split_at(version_len);
    let code = rest.trim_ascii_start();
    let digits = code.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let status =
        str::from_utf8(&code[..digits]).ok()?.parse().ok().filter(|code| (100..1000).contains(code))?;
    let modern = matches!(version, b"/1.1" | [b'/', b'2'..=b'9', ..]);
    Some((if modern { "http/1.1" } else { "http/1.0" }, status))
}

/// Looks for the final head in a buffer that only grows.
#[derive(Default)]
pub(crate) struct HeadFinder {
    /// Where the last interim head ended.
    origin: usize,
    line_start: usize,
    scanned: usize,
    /// The head being read: where it starts, and its first line.
    current: Option<(usize, StatusLine)>,
    seen_status_line: bool,
    seen_junk: bool,
}

impl HeadFinder {
    /// The final head and its place in `buffer`, once it is whole.
    pub(crate) fn advance(&mut self, buffer: &[u8]) -> Result<Option<(Head, Range<usize>)>, Failure> {
        let window = &buffer[..buffer.len().min(LONGEST_HEAD)];
        while let Some(offset) = memchr(b'\n', &window[self.scanned..]) {
            let line = self.line_start..self.scanned + offset + 1;
            (self.line_start, self.scanned) = (line.end, line.end);
            match self.current {
                None => self.seek_status_line(window, line)?,
                Some((start, first @ (_, status))) if matches!(&window[line.clone()], b"\n" | b"\r\n") => {
                    // No upgrade was asked for, so a 101 is all the answer there will be.
                    if status >= 200 || status == 101 {
                        return Ok(Some((Head::parse(first, &window[start..line.end]), start..line.end)));
                    }
                    (self.origin, self.current) = (line.end, None);
                }
                Some(_) => {}
            }
        }
        self.scanned = window.len();
        if window.len() == LONGEST_HEAD {
            return Err(Failure::Protocol(format!("no end to the head within {} KiB", LONGEST_HEAD / 1024)));
        }
        Ok(None)
    }

    fn seek_status_line(&mut self, buffer: &[u8], line: Range<usize>) -> Result<(), Failure> {
        let last_start = self.origin + LONGEST_JUNK;
        self.current = (line.start..line.end.min(last_start + 1))
            .find_map(|start| Some((start, status_line(&buffer[start..line.end], start == 0)?)));
        let skipped = line.start..self.current.map_or(line.end, |(start, _)| start);
        self.seen_junk |= !buffer[skipped].trim_ascii().is_empty();
        self.seen_status_line |= self.current.is_some();
        if self.current.is_none() && line.end > last_start { Err(self.not_http(buffer)) } else { Ok(()) }
    }

    /// A status line came, with nothing but blank lines before it.
    pub(crate) fn began_cleanly(&self) -> bool {
        self.seen_status_line && !self.seen_junk
    }

    /// For when the bytes end before a final head. A redirect may lack the empty line, as it may for a browser.
    pub(crate) fn finish(&self, buffer: &[u8], ending: Ending) -> Result<(Head, Range<usize>), Failure> {
        let ends_with_a_line = ending == Ending::Close && self.line_start == buffer.len();
        self.current
            .filter(|(_, (_, status))| ends_with_a_line && (300..400).contains(status))
            .map(|(start, first)| (Head::parse(first, &buffer[start..]), start..buffer.len()))
            .filter(|(head, _)| head.get("location").is_some())
            .ok_or_else(|| self.failure(buffer, ending))
    }

    fn failure(&self, buffer: &[u8], ending: Ending) -> Failure {
        let unread = buffer[self.origin..].trim_ascii_start();
        let might_be_http =
            unread.iter().zip(b"HTTP").all(|(byte, expected)| byte.eq_ignore_ascii_case(expected));
        if self.current.is_none() && (self.seen_junk || !might_be_http) {
            return self.not_http(buffer);
        }
        let place = if buffer.is_empty() { "before any answer" } else { "before the end of the head" };
        match ending {
            Ending::Close => Failure::Lost(format!("closed {place}")),
            Ending::Reset => Failure::Lost(format!("reset {place}")),
            Ending::Silence | Ending::Deadline => Failure::Timeout,
        }
    }

    fn not_http(&self, buffer: &[u8]) -> Failure {
        let answer = &buffer[self.origin..];
        Failure::Protocol(format!("no status line in \"{}\"", answer[..answer.len().min(40)].escape_ascii()))
    }
}
