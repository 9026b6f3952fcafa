//! Reads one stored record back. Nothing after it counts, so the file may still be growing.

use std::io::{self, BufRead, Cursor, Read};

use crate::http::{self, Dechunker, HttpHead};
use crate::{Damage, Fields, Reader};

/// A response, revisit or resource record, read up to its payload.
pub struct StoredRecord<R> {
    /// `WARC-Type`.
    pub kind: String,
    /// `WARC-Target-URI`.
    pub target: String,
    /// The fields of the record's header.
    pub fields: Fields,
    /// `None` if the block is all payload.
    pub head: Option<HttpHead>,
    /// The rest of the block.
    pub payload: Payload<R>,
}

impl<R: Read> StoredRecord<R> {
    /// Reads from `input`, which stands at the record's `offset` in its file.
    pub fn read(input: R, offset: u64) -> Result<Self, Damage> {
        let mut reader = Reader::starting_at(input, offset);
        let mut record = reader.next_record()?.ok_or_else(|| Damage::new(offset, NO_RESPONSE))?;
        let (mut head, mut start) = (None, Vec::new());
        if http::is_held_by(&record) {
            head = HttpHead::read_response(&mut record, &mut start)
                .map_err(|error| Damage::new(offset, error))?;
        }
        let (kind, fields) = (record.kind().to_owned(), record.fields().clone());
        let target = record.target().unwrap_or_default().to_owned();
        let chunks = head.as_ref().is_some_and(HttpHead::is_chunked).then_some(Dechunker::Start);
        let length = chunks.is_none().then(|| start.len() as u64 + reader.unread());
        let payload =
            Payload { reader, start: Cursor::new(start), rest: Box::new(io::empty()), chunks, length };
        Ok(Self { kind, target, fields, head, payload })
    }
}

/// Reads a body of any size without its chunk framing, and with its content coding still on.
pub struct Payload<R> {
    reader: Reader<R>,
    /// What was read in search of a head.
    start: Cursor<Vec<u8>>,
    /// The blocks of later segments.
    rest: Box<dyn BufRead + Send>,
    chunks: Option<Dechunker>,
    length: Option<u64>,
}

impl<R> Payload<R> {
    /// The whole size, which is not known for a chunked body.
    pub fn length(&self) -> Option<u64> {
        self.length
    }

    /// Makes the record's block go on with the `length` bytes of its continuations.
    pub fn continue_with(&mut self, rest: impl BufRead + Send + 'static, length: u64) {
        self.rest = Box::new(rest);
        self.length = self.length.map(|own| own.saturating_add(length));
    }
}

impl<R: Read> Read for Payload<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut block = self.reader.block().chain(&mut self.rest);
        match &mut self.chunks {
            Some(chunks) => chunks.read(&mut block, buffer),
            None => (&mut self.start).chain(block).read(buffer),
        }
    }
}

const NO_RESPONSE: &str = "no response record starts here";

/// An HTTP response as a record holds it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredResponse {
    /// The status code.
    pub status: u16,
    /// Names and raw values, in the order they came.
    pub headers: Vec<(String, Vec<u8>)>,
    /// The body without chunk framing, with its content coding still on.
    pub payload: Vec<u8>,
}

impl StoredResponse {
    /// The response record that `input` stands at, which is at `offset` in its file, with at most `limit`
    /// bytes of its payload. A record of any other type, even a revisit, is an error.
    pub fn read(input: impl Read, offset: u64, limit: usize) -> Result<Self, Damage> {
        let mut record = StoredRecord::read(input, offset)?;
        if record.kind != "response" {
            return Err(Damage::new(offset, NO_RESPONSE));
        }
        let Some(HttpHead { status: Some(status), fields }) = record.head else {
            return Err(Damage::new(offset, "the record holds no HTTP status line"));
        };
        let mut payload = Vec::new();
        let read = record.payload.by_ref().take(limit as u64).read_to_end(&mut payload);
        // The CRC comes last, and is not worth inflating the rest of a huge record for.
        if read.map_err(|error| Damage::new(offset, error))? < limit {
            record.payload.reader.close_record()?;
        }
        Ok(Self { status, headers: fields.to_raw(), payload })
    }
}
