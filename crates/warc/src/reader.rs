//! Finds the records of a WARC or ARC file, in constant memory.
//!
//! Tolerated: any line ends, folded fields, any number of blank lines between records, and a target in
//! angle brackets. A stretch of damage is reported once, and reading goes on at the next record.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::Path;

use jiff::Timestamp;

use crate::Fields;
use crate::header::unbracketed;
use crate::stream::{Stream, could_start_with, drain, read_buffered};

const MAX_HEADER: u64 = 1 << 20;
const CUT_OFF: &str = "the file is cut off in this record";

/// Something wrong with a file, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    /// The offset in the file of the record, or gzip member, at fault.
    pub offset: u64,
    /// What is wrong, on one line.
    pub problem: String,
}

impl Damage {
    pub(crate) fn new(offset: u64, problem: impl fmt::Display) -> Self {
        Self { offset, problem: problem.to_string() }
    }

    pub(crate) fn unreadable(offset: u64, error: &io::Error) -> Self {
        Self::new(offset, format!("the file cannot be read: {error}"))
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "offset {}: {}", self.offset, self.problem)
    }
}

impl std::error::Error for Damage {}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Warc,
    Arc,
}

/// Reads records one after another.
///
/// ```no_run
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let mut reader = messor_warc::Reader::open("a.warc.gz".as_ref())?;
/// while let Some(mut record) = reader.next_record()? {
///     println!("{} {:?}", record.kind(), record.target());
///     std::io::copy(&mut record, &mut std::io::stdout())?;
/// }
/// # Ok(()) }
/// ```
pub struct Reader<R> {
    stream: Stream<R>,
    format: Option<Format>,
    /// Damage has been reported, and no record found since.
    lost: bool,
    open: Option<OpenRecord>,
    line: Vec<u8>,
}

#[derive(Clone, Copy)]
struct OpenRecord {
    offset: u64,
    starts_member: bool,
    unread: u64,
}

impl Reader<File> {
    /// Reads a file from its start.
    pub fn open(path: &Path) -> io::Result<Self> {
        File::open(path).map(Self::new)
    }
}

impl<R: Read> Reader<R> {
    /// Reads from `input`, which needs no buffer of its own.
    pub fn new(input: R) -> Self {
        Self::starting_at(input, 0)
    }

    /// Reads from `input`, which stands at `offset` in its file.
    pub fn starting_at(input: R, offset: u64) -> Self {
        Self { stream: Stream::new(input, offset), format: None, lost: false, open: None, line: Vec::new() }
    }

    /// The next record, or `None` at the end. After an error, a further call looks for the next
    /// sound record, so a loop that goes on after errors also ends.
    pub fn next_record(&mut self) -> Result<Option<Record<'_, R>>, Damage> {
        self.close_record()?;
        loop {
            match self.read_header() {
                Ok(None) => return Ok(None),
                Ok(Some((fields, open))) => {
                    (self.open, self.lost) = (Some(open), false);
                    let (offset, block_length) = (open.offset, open.unread);
                    return Ok(Some(Record { reader: self, fields, offset, block_length }));
                }
                Err(_) if self.lost && !self.stream.has_failed() => {}
                Err(damage) => {
                    self.lost = true;
                    return Err(damage);
                }
            }
        }
    }

    /// Whether the input itself gave an error, so that the last damage says nothing about the file.
    pub fn has_failed(&self) -> bool {
        self.stream.has_failed()
    }

    /// What is unread of the last record's block.
    pub(crate) fn block(&mut self) -> impl BufRead {
        Block(self)
    }

    pub(crate) fn unread(&self) -> u64 {
        self.open.map_or(0, |open| open.unread)
    }

    fn read_header(&mut self) -> Result<Option<(Fields, OpenRecord)>, Damage> {
        match self.skip_blank_lines() {
            Ok(true) => {}
            Ok(false) => return Ok(None),
            Err(error) => return Err(Damage::new(self.stream.entry_offset(), error)),
        }
        let (offset, starts_member) = (self.stream.entry_offset(), self.stream.is_at_entry());
        let fields = self.read_fields().map_err(|error| Damage::new(offset, error))?;
        let length = fields.get("Content-Length").and_then(|length| length.parse().ok());
        let unread = length.ok_or_else(|| Damage::new(offset, "Content-Length is missing or no number"))?;
        Ok(Some((fields, OpenRecord { offset, starts_member, unread })))
    }

    /// Gives false at the end of the file.
    fn skip_blank_lines(&mut self) -> io::Result<bool> {
        loop {
            match self.stream.fill_buf()? {
                [] => return Ok(false),
                [b'\r' | b'\n', ..] => self.stream.skip_line_ends()?,
                _ => return Ok(true),
            };
        }
    }

    fn read_fields(&mut self) -> io::Result<Fields> {
        let refuse = |problem| Err(io::Error::new(io::ErrorKind::InvalidData, problem));
        self.read_first_line()?;
        if !is_version_line(&self.line) {
            let may_be_arc = self.format == Some(Format::Arc) || (self.format.is_none() && !self.lost);
            if let Some(fields) = may_be_arc.then(|| Fields::from_arc_line(&self.line)).flatten() {
                self.format = Some(Format::Arc);
                return Ok(fields);
            }
            return refuse(match self.format {
                _ if could_start_with(&self.line, b"WARC/") && !self.line.ends_with(b"\n") => CUT_OFF,
                None => "this is not a WARC or ARC record",
                Some(_) => "a record should start here, but something else does",
            });
        }
        self.format = Some(Format::Warc);
        let mut fields = Fields::default();
        let mut header = self.stream.by_ref().take(MAX_HEADER);
        loop {
            self.line.clear();
            header.read_until(b'\n', &mut self.line)?;
            if !self.line.ends_with(b"\n") {
                return refuse(if header.limit() == 0 {
                    "the record's header is over 1 MiB"
                } else {
                    CUT_OFF
                });
            }
            if self.line.trim_ascii().is_empty() {
                return Ok(fields);
            }
            fields.push_line(&self.line);
        }
    }

    /// Stops at the end of a gzip member, so that junk cannot swallow the start of the next record.
    fn read_first_line(&mut self) -> io::Result<()> {
        self.line.clear();
        while !self.line.ends_with(b"\n") && (self.line.len() as u64) < MAX_HEADER {
            let bytes = self.stream.fill_from_member()?;
            let count = memchr::memchr(b'\n', bytes).map_or(bytes.len(), |at| at + 1);
            if count == 0 {
                break;
            }
            self.line.extend_from_slice(&bytes[..count]);
            self.stream.consume(count);
        }
        Ok(())
    }

    pub(crate) fn close_record(&mut self) -> Result<Option<u64>, Damage> {
        let Some(open) = self.open else { return Ok(None) };
        let length = self.read_to_record_end(open);
        self.open = None;
        self.lost = length.is_err();
        length.map_err(|error| Damage::new(open.offset, error))
    }

    fn read_to_record_end(&mut self, open: OpenRecord) -> io::Result<Option<u64>> {
        drain(Block(self), |_| {})?;
        let block_end = self.stream.file_offset();
        let line_ends = self.stream.skip_line_ends()?;
        let (gzip, warc) = (self.stream.is_gzip(), self.format == Some(Format::Warc));
        let following = self.stream.fill_from_member()?;
        let at_end = following.is_empty();
        if warc && (gzip || line_ends < 2) && !could_start_with(following, b"WARC/") {
            let problem = "the record does not end where its Content-Length says";
            return Err(io::Error::new(io::ErrorKind::InvalidData, problem));
        }
        if gzip {
            let has_own_member = at_end && open.starts_member;
            return Ok(has_own_member.then(|| self.stream.file_offset() - open.offset));
        }
        if warc && at_end && line_ends < 2 {
            return Err(io::Error::new(io::ErrorKind::UnexpectedEof, CUT_OFF));
        }
        Ok(Some(block_end - open.offset))
    }

    fn fill_block(&mut self) -> io::Result<&[u8]> {
        let Some(open) = self.open.filter(|open| open.unread > 0) else { return Ok(&[]) };
        let error = match self.stream.fill_buf().map(<[u8]>::len) {
            Ok(0) => io::Error::new(io::ErrorKind::UnexpectedEof, CUT_OFF),
            Ok(count) => return Ok(&self.stream.fill_buf()?[..open.unread.min(count as u64) as usize]),
            Err(error) => error,
        };
        (self.open, self.lost) = (None, true);
        Err(error)
    }
}

fn is_version_line(line: &[u8]) -> bool {
    matches!(line.trim_ascii_end().strip_prefix(b"WARC/"), Some([b'0'..=b'9', b'.', minor @ ..])
        if !minor.is_empty() && minor.iter().all(u8::is_ascii_digit))
}

/// The unread part of the open record's block.
struct Block<'a, R>(&'a mut Reader<R>);

impl<R: Read> BufRead for Block<'_, R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.0.fill_block()
    }

    fn consume(&mut self, count: usize) {
        if let Some(open) = &mut self.0.open {
            open.unread -= count as u64;
            self.0.stream.consume(count);
        }
    }
}

impl<R: Read> Read for Block<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}

/// One record. Reading from it gives its block. An ARC record appears under WARC's field names.
pub struct Record<'a, R> {
    reader: &'a mut Reader<R>,
    fields: Fields,
    offset: u64,
    block_length: u64,
}

impl<R: Read> Record<'_, R> {
    /// Where the record, or its gzip member, starts in the file.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// All the header's fields.
    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    /// The first value of a field, named in any case.
    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name)
    }

    /// `WARC-Type`; empty if there is none.
    pub fn kind(&self) -> &str {
        self.field("WARC-Type").unwrap_or_default()
    }

    /// `WARC-Target-URI`, without angle brackets.
    pub fn target(&self) -> Option<&str> {
        self.field("WARC-Target-URI").map(unbracketed).filter(|target| !target.is_empty())
    }

    /// Whether it holds one of the files that say how a harvest was made.
    pub fn is_harvest_file(&self) -> bool {
        self.target().is_some_and(|target| target.starts_with(crate::HARVEST_FILES))
    }

    /// See [`Fields::date`].
    pub fn date(&self) -> Option<Timestamp> {
        self.fields.date()
    }

    /// The size of the whole block.
    pub fn block_length(&self) -> u64 {
        self.block_length
    }

    /// Skips the rest of the block, checks how the record ends, and gives its length in the file as an
    /// index states it. That is `None` if the record shares a gzip member, so that no offset leads to it.
    pub fn finish(self) -> Result<Option<u64>, Damage> {
        if self.reader.open.is_none() {
            return Err(Damage::new(self.offset, "the record's block cannot be read"));
        }
        self.reader.close_record()
    }

    pub(crate) fn is_arc(&self) -> bool {
        self.reader.format == Some(Format::Arc)
    }
}

impl<R: Read> BufRead for Record<'_, R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.reader.fill_block()
    }

    fn consume(&mut self, count: usize) {
        Block(self.reader).consume(count);
    }
}

impl<R: Read> Read for Record<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}
