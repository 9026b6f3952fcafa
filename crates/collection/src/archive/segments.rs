//! Joins a record that was written in segments (WARC 1.1, section 7).
//!
//! No index lists continuations. Writers put each right after the one before, or at the start of the next file.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use messor_warc::{Fields, Reader, StoredRecord};

use super::{Bytes, Warcs};
use crate::index::Capture;
use crate::io_context::IoContext;

/// The search gives up on a file after this many other records in a row, and altogether after as many files.
const PATIENCE: usize = 8;

struct Segment {
    warc: String,
    offset: u64,
    length: u64,
}

/// Makes the payload of a first segment whole, or fails. Any other record stays as it is.
pub(super) fn join(
    warcs: &Arc<Warcs>,
    capture: &Capture,
    record: &mut StoredRecord<Bytes>,
) -> io::Result<()> {
    let number = |name| record.fields.get(name).and_then(|number| number.parse::<u64>().ok());
    if number("WARC-Segment-Number").is_none()
        || number("WARC-Segment-Total-Length") == number("Content-Length")
    {
        return Ok(());
    }
    let own = number("Content-Length").unwrap_or_default();
    let length =
        |segments: &[Segment]| segments.iter().map(|segment| segment.length).fold(0, u64::saturating_add);
    let (segments, _) = continuations(warcs, capture, &record.fields)?
        .filter(|(segments, total)| own.saturating_add(length(segments)) == *total)
        .ok_or_else(|| format!("offset {}: a later segment of this record is missing", capture.offset))
        .cannot("read", capture.filename())?;
    let length = length(&segments);
    let rest = Rest { warcs: warcs.clone(), segments: segments.into_iter(), current: Box::new(io::empty()) };
    record.payload.continue_with(BufReader::new(rest), length);
    Ok(())
}

/// All of them, and the length that the last gives for the whole block.
fn continuations(warcs: &Warcs, first: &Capture, fields: &Fields) -> io::Result<Option<(Vec<Segment>, u64)>> {
    let origin = fields.get("WARC-Record-ID");
    let later = warcs.after(first.filename()).map(|name| (name, 0));
    let (mut found, mut barren_files) = (Vec::new(), 0);
    for (name, start) in
        [(first.filename(), first.offset.saturating_add(first.length))].into_iter().chain(later)
    {
        let (mut reader, mut others) = (Reader::starting_at(warcs.read(name, start..u64::MAX)?, start), 0);
        while others < PATIENCE
            && let Ok(Some(record)) = reader.next_record()
        {
            let number = |name| record.field(name).and_then(|number| number.parse::<u64>().ok());
            others += 1;
            if record.field("WARC-Segment-Origin-ID") == origin
                && number("WARC-Segment-Number") == Some(found.len() as u64 + 2)
            {
                found.push(Segment {
                    warc: name.to_owned(),
                    offset: record.offset(),
                    length: record.block_length(),
                });
                (others, barren_files) = (0, 0);
                if let Some(total) = number("WARC-Segment-Total-Length") {
                    return Ok(Some((found, total)));
                }
            }
        }
        barren_files += 1;
        if barren_files > PATIENCE {
            break;
        }
    }
    Ok(None)
}

/// The continuations' blocks, with one file open at a time.
struct Rest {
    warcs: Arc<Warcs>,
    segments: std::vec::IntoIter<Segment>,
    current: Bytes,
}

impl Read for Rest {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.current.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let Some(Segment { warc, offset, .. }) = self.segments.next() else { return Ok(0) };
            let bytes = self.warcs.read(&warc, offset..u64::MAX)?;
            self.current = Box::new(StoredRecord::read(bytes, offset).cannot("read", warc)?.payload);
        }
    }
}
