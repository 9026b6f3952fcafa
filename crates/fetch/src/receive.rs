//! Sends a request down a connection and drives the framing until the response ends.
//!
//! Bytes are read straight into the recording. After the head, only our own disk can cause a failure.

use std::io;
use std::time::Duration;

use messor_model::Method;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, timeout_at};

use crate::connection::Stream;
use crate::http::{Body, Ending, HeadFinder, Wait};
use crate::recording::{Recorder, Storage};
use crate::{Failure, Head, Recording, Truncation, live};

const FIRST_READ: usize = 16 * 1024;
const CLOSE_WAIT: Duration = Duration::from_millis(250);
const STRAGGLER_WAIT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The answer to a HEAD has no body, whatever its head says.
    pub(crate) method: Method,
    pub(crate) max_size: Option<u64>,
    pub(crate) silence: Duration,
    pub(crate) deadline: Instant,
}

pub(crate) struct Response {
    pub(crate) head: Head,
    pub(crate) recording: Recording,
    pub(crate) truncated: Option<Truncation>,
    pub(crate) reusable: bool,
}

pub(crate) async fn converse(
    stream: &mut dyn Stream,
    request: &[u8],
    reused: bool,
    limits: Limits,
    storage: &Storage,
) -> Result<Response, Failure> {
    let mut buffer = Vec::with_capacity(FIRST_READ);
    let mut finder = HeadFinder::default();
    let found = ask(stream, request, &mut buffer, &mut finder, limits).await;
    if reused {
        // Junk here is the tail of the previous response, and a 408 is a farewell to the idle connection.
        let out_of_step = !buffer.is_empty() && !finder.began_cleanly();
        let dead = buffer.is_empty() && matches!(found, Err(Failure::Lost(_)));
        let farewell = found.as_ref().ok().map(|(head, _)| head.status).filter(|status| *status == 408);
        if out_of_step || dead || farewell.is_some() {
            return Err(Failure::Stale(farewell));
        }
    }
    let (head, span) = found?;
    buffer.drain(..span.start);

    let mut body = Body::new(&head, limits.method, span.len(), limits.max_size);
    body.feed(&buffer[span.len()..]);
    let mut recorder = Recorder::new(buffer, storage);
    let (mut sample, mut received) =
        (live::sample_of(&head).map(|(span, most)| (Instant::now() + span, most)), 0);
    let ending = loop {
        sample = sample.filter(|(_, most)| received <= *most);
        let deadline = sample.map_or(limits.deadline, |(end, _)| end.min(limits.deadline));
        let patience = match body.wait() {
            Wait::No => break Ending::Silence,
            Wait::ForClose => CLOSE_WAIT.min(limits.silence),
            Wait::ForStragglers => STRAGGLER_WAIT.min(limits.silence),
            Wait::ForBody => limits.silence,
        };
        let buffer = recorder.make_room(body.expected()).await?;
        let before = buffer.len();
        match read(stream, buffer, patience, deadline).await {
            Ok(()) => body.feed(&buffer[before..]),
            Err(ending) => break ending,
        }
        received += (buffer.len() - before) as u64;
    };
    let outcome = body.finish(ending);
    let recording = recorder.finish(outcome.layout).await?;
    let reusable = outcome.reusable && finder.began_cleanly();
    Ok(Response { head, recording, truncated: outcome.truncated, reusable })
}

/// Sends the request and reads until `buffer` holds a final head.
async fn ask(
    stream: &mut dyn Stream,
    request: &[u8],
    buffer: &mut Vec<u8>,
    finder: &mut HeadFinder,
    limits: Limits,
) -> Result<(Head, std::ops::Range<usize>), Failure> {
    let send = async {
        stream.write_all(request).await?;
        stream.flush().await
    };
    timeout_at(limits.deadline.min(Instant::now() + limits.silence), send)
        .await
        .map_err(|_| Failure::Timeout)?
        .map_err(|error| Failure::Lost(error.to_string()))?;
    loop {
        if let Err(ending) = read(stream, buffer, limits.silence, limits.deadline).await {
            return Err(finder.finish(buffer, ending));
        }
        if let Some(found) = finder.advance(buffer)? {
            return Ok(found);
        }
    }
}

/// Appends at least one byte to `buffer`, or says why none came.
async fn read(
    stream: &mut dyn Stream,
    buffer: &mut Vec<u8>,
    patience: Duration,
    deadline: Instant,
) -> Result<(), Ending> {
    let now = Instant::now();
    // A timeout never fires on a stream that always has more.
    if now >= deadline {
        return Err(Ending::Deadline);
    }
    let until = deadline.min(now + patience);
    match timeout_at(until, AsyncReadExt::read_buf(&mut &mut *stream, buffer)).await {
        Ok(Ok(0)) => Err(Ending::Close),
        Ok(Ok(_)) => Ok(()),
        // TLS closed without close_notify, as many servers do.
        Ok(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof => Err(Ending::Close),
        Ok(Err(_)) => Err(Ending::Reset),
        Err(_) if until == deadline => Err(Ending::Deadline),
        Err(_) => Err(Ending::Silence),
    }
}
