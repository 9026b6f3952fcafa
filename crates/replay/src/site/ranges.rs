//! Byte ranges, which players need for seeking. A request for several gets the whole.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use http::StatusCode;
use http::header::{ACCEPT_RANGES, CONTENT_LENGTH, CONTENT_RANGE};
use http_range_header::{StartPosition, parse_range_header};
use messor_collection::ReaderAt;

use super::{Body, Reply};

/// Reading this many bytes costs about as much as a request.
const NEAR: u64 = 1 << 20;

/// Whether a range cannot be reached, or measured, without much reading. `packed` is the record's size.
pub(super) fn is_far(asked: Option<&str>, length: Option<u64>, packed: u64) -> bool {
    let Some(asked) = asked.and_then(|text| parse_range_header(text).ok()) else { return false };
    length.map_or(packed > NEAR, |length| {
        asked.validate(length).is_ok_and(|ranges| ranges.len() == 1 && *ranges[0].start() > NEAR)
    })
}

pub(super) fn of_file(reply: Reply, asked: Option<&str>, file: Arc<File>, length: u64) -> Reply {
    let (mut reply, range) = narrow(reply, asked, length);
    *reply.0.body_mut() =
        Body::of_reader(ReaderAt { file, offset: range.start }.take(range.end - range.start));
    reply
}

pub(super) fn of_bytes(reply: Reply, asked: Option<&str>, body: Vec<u8>) -> Reply {
    let (mut reply, range) = narrow(reply, asked, body.len() as u64);
    *reply.0.body_mut() = Body::of_bytes(body, range.start as usize..range.end as usize);
    reply
}

/// What precedes the range is read and dropped.
pub(super) fn of_reader(
    reply: Reply,
    asked: Option<&str>,
    mut body: impl Read + Send + 'static,
    length: Option<u64>,
) -> io::Result<Reply> {
    let (mut reply, range) = match length {
        Some(length) => narrow(reply, asked, length),
        None => (reply, 0..u64::MAX),
    };
    io::copy(&mut body.by_ref().take(range.start), &mut io::sink())?;
    *reply.0.body_mut() = Body::of_reader(body.take(range.end - range.start));
    Ok(reply)
}

fn narrow(mut reply: Reply, asked: Option<&str>, length: u64) -> (Reply, Range<u64>) {
    let mut range = 0..length;
    if reply.0.status() == StatusCode::OK {
        reply = reply.with(ACCEPT_RANGES, "bytes");
        let asked =
            asked.and_then(|text| parse_range_header(text).ok()).filter(|asked| asked.ranges.len() == 1);
        // A suffix longer than the body means all of it.
        let asked = asked
            .filter(|asked| !matches!(asked.ranges[0].start, StartPosition::FromLast(last) if last > length));
        if let Some(asked) = asked {
            let valid = asked
                .validate(length)
                .ok()
                .and_then(|mut ranges| ranges.pop())
                .filter(|range| *range.start() < length);
            range = valid.as_ref().map_or(0..0, |valid| *valid.start()..valid.end() + 1);
            let (status, span) = match valid {
                Some(valid) => (StatusCode::PARTIAL_CONTENT, format!("{}-{}", valid.start(), valid.end())),
                None => (StatusCode::RANGE_NOT_SATISFIABLE, "*".to_owned()),
            };
            *reply.0.status_mut() = status;
            reply = reply.with(CONTENT_RANGE, format!("bytes {span}/{length}"));
        }
    }
    (reply.with(CONTENT_LENGTH, (range.end - range.start).to_string()), range)
}
