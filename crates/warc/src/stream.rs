//! A file's content, inflated if it is gzip, with the file offset that each byte is reached from.
//!
//! An error is returned once. After a damaged member the stream goes on at the next gzip signature;
//! after a failed read it ends.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use flate2::{Decompress, FlushDecompress, Status};

const BUFFER: usize = 64 << 10;
const GZIP_SIGNATURE: [u8; 3] = [0x1f, 0x8b, 8];

/// The bytes as they lie in the file.
struct Input<R> {
    reader: BufReader<R>,
    offset: u64,
    failed: bool,
}

impl<R: Read> Input<R> {
    fn fill(&mut self) -> io::Result<&[u8]> {
        while !self.failed {
            match self.reader.fill_buf() {
                Ok(_) => break,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => {
                    self.failed = true;
                    return Err(io::Error::new(error.kind(), format!("the file cannot be read: {error}")));
                }
            }
        }
        Ok(self.reader.buffer())
    }

    fn consume(&mut self, count: usize) {
        self.reader.consume(count);
        self.offset += count as u64;
    }

    fn skip_to_gzip_signature(&mut self) -> io::Result<()> {
        loop {
            let bytes = self.fill()?;
            let found = memchr::memchr_iter(GZIP_SIGNATURE[0], bytes)
                .find(|&at| could_start_with(&bytes[at..], &GZIP_SIGNATURE));
            let (skipped, done) = (found.unwrap_or(bytes.len()), found.is_some() || bytes.is_empty());
            self.consume(skipped);
            if done {
                return Ok(());
            }
        }
    }
}

/// Whether `bytes` agree with `start` as far as both go.
pub(crate) fn could_start_with(bytes: &[u8], start: &[u8]) -> bool {
    bytes.iter().zip(start).all(|(a, b)| a == b)
}

enum Member {
    Open(Decompress),
    Ended,
    Damaged,
}

struct Gzip {
    member: Member,
    member_offset: u64,
    /// Whether any of this member's content has been consumed.
    begun: bool,
    inflated: Vec<u8>,
    consumed: usize,
}

impl Gzip {
    /// Refills `inflated` from the open member. It stays empty only at the member's end.
    fn inflate(&mut self, input: &mut Input<impl Read>) -> io::Result<()> {
        while self.consumed == self.inflated.len()
            && let Member::Open(inflater) = &mut self.member
        {
            self.inflated.clear();
            self.consumed = 0;
            let bytes = input.fill()?;
            let (before, file_ended) = (inflater.total_in(), bytes.is_empty());
            let status = inflater.decompress_vec(bytes, &mut self.inflated, FlushDecompress::None);
            input.consume((inflater.total_in() - before) as usize);
            let problem = match status {
                Ok(Status::StreamEnd) => {
                    self.member = Member::Ended;
                    continue;
                }
                Ok(_) if file_ended && self.inflated.is_empty() => "the file is cut off in this record",
                Ok(_) => continue,
                Err(_) if inflater.total_out() == 0 => "no readable gzip member starts here",
                Err(_) => "the gzip member is corrupt: its data or its CRC is wrong",
            };
            if input.offset == self.member_offset && !file_ended {
                input.consume(1);
            }
            self.member = Member::Damaged;
            self.inflated.clear();
            return Err(io::Error::new(ErrorKind::InvalidData, problem));
        }
        Ok(())
    }

    /// Gives false at the end of the file.
    fn open_next_member(&mut self, input: &mut Input<impl Read>) -> io::Result<bool> {
        if matches!(self.member, Member::Damaged) {
            input.skip_to_gzip_signature()?;
        }
        if input.fill()?.is_empty() {
            return Ok(false);
        }
        self.member = Member::Open(Decompress::new_gzip(15));
        self.member_offset = input.offset;
        self.begun = false;
        Ok(true)
    }
}

pub(crate) struct Stream<R> {
    input: Input<R>,
    sniffed: bool,
    gzip: Option<Gzip>,
}

impl<R: Read> Stream<R> {
    /// `offset` is where `input` stands in its file.
    pub(crate) fn new(input: R, offset: u64) -> Self {
        let input = Input { reader: BufReader::with_capacity(BUFFER, input), offset, failed: false };
        Self { input, sniffed: false, gzip: None }
    }

    pub(crate) fn is_gzip(&self) -> bool {
        self.gzip.is_some()
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.input.failed
    }

    /// How far the file has been consumed.
    pub(crate) fn file_offset(&self) -> u64 {
        self.input.offset
    }

    /// Where to start reading the file to reach the bytes that were last filled.
    pub(crate) fn entry_offset(&self) -> u64 {
        self.gzip.as_ref().map_or(self.input.offset, |gzip| gzip.member_offset)
    }

    /// Whether the bytes that were last filled are the first at `entry_offset`.
    pub(crate) fn is_at_entry(&self) -> bool {
        self.gzip.as_ref().is_none_or(|gzip| !gzip.begun)
    }

    /// Like `fill_buf`, but empty at the end of a gzip member, whose CRC has then been checked.
    pub(crate) fn fill_from_member(&mut self) -> io::Result<&[u8]> {
        let Some(gzip) = &mut self.gzip else { return self.input.fill() };
        gzip.inflate(&mut self.input)?;
        Ok(&gzip.inflated[gzip.consumed..])
    }

    /// Passes over CRs and LFs up to the member's end, and counts the LFs.
    pub(crate) fn skip_line_ends(&mut self) -> io::Result<usize> {
        let (mut lines, at_entry) = (0, self.is_at_entry());
        loop {
            let bytes = self.fill_from_member()?;
            let count = bytes.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
            lines += memchr::memchr_iter(b'\n', &bytes[..count]).count();
            self.consume(count);
            if let Some(gzip) = &mut self.gzip {
                gzip.begun = !at_entry;
            }
            if count == 0 {
                return Ok(lines);
            }
        }
    }
}

impl<R: Read> BufRead for Stream<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if !std::mem::replace(&mut self.sniffed, true) && self.input.fill()?.starts_with(&GZIP_SIGNATURE[..1])
        {
            self.gzip = Some(Gzip {
                member: Member::Ended,
                member_offset: self.input.offset,
                begun: false,
                inflated: Vec::with_capacity(BUFFER),
                consumed: 0,
            });
        }
        while self.fill_from_member()?.is_empty()
            && let Some(gzip) = &mut self.gzip
            && !self.input.failed
            && gzip.open_next_member(&mut self.input)?
        {}
        self.fill_from_member()
    }

    fn consume(&mut self, count: usize) {
        match &mut self.gzip {
            Some(gzip) => {
                gzip.consumed += count;
                gzip.begun |= count > 0;
            }
            None => self.input.consume(count),
        }
    }
}

impl<R: Read> Read for Stream<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}

/// `Read::read` for a type whose real work is in `BufRead`.
pub(crate) fn read_buffered(source: &mut impl BufRead, buffer: &mut [u8]) -> io::Result<usize> {
    let count = source.fill_buf()?.read(buffer)?;
    source.consume(count);
    Ok(count)
}

/// Hands the rest of `source` to `each`, piece by piece.
pub(crate) fn drain(mut source: impl BufRead, mut each: impl FnMut(&[u8])) -> io::Result<()> {
    loop {
        let bytes = source.fill_buf()?;
        if bytes.is_empty() {
            return Ok(());
        }
        each(bytes);
        let count = bytes.len();
        source.consume(count);
    }
}
