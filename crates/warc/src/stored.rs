//! Reads one stored response back. Nothing after its record counts, so the file may still be growing.

use std::io::{self, BufRead, Read};
use std::path::Path;

use crate::http::{self, HttpHead};
use crate::{Damage, Reader};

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

/// The response record at `offset`, with at most `limit` bytes of its payload.
/// A record of any other type, even a revisit, is an error.
pub fn read_response(path: &Path, offset: u64, limit: usize) -> Result<StoredResponse, Damage> {
    let mut reader = Reader::open_at(path, offset)
        .map_err(|error| Damage::new(offset, format!("the file cannot be read: {error}")))?;
    let mut record = reader
        .next_record()?
        .filter(|record| record.kind() == "response")
        .ok_or_else(|| Damage::new(offset, "no response record starts here"))?;
    let response = read_block(&mut record, limit).map_err(|error| Damage::new(offset, error))?;
    // The CRC comes last, and is not worth inflating the rest of a huge record for.
    if response.payload.len() < limit {
        record.finish()?;
    }
    Ok(response)
}

fn read_block(block: &mut impl BufRead, limit: usize) -> io::Result<StoredResponse> {
    let head = HttpHead::read_response(block, &mut Vec::new())?;
    let Some(head @ HttpHead { status: Some(status), .. }) = &head else {
        return Err(io::Error::other("the record holds no HTTP status line"));
    };
    let mut payload = Vec::new();
    if head.is_chunked() {
        payload = http::read_dechunked(block, limit)?;
    } else {
        block.take(limit as u64).read_to_end(&mut payload)?;
    }
    Ok(StoredResponse { status: *status, headers: head.fields.to_raw(), payload })
}
