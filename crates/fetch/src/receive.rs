//! Sends a request down a connection and drives the framing until the response ends.
//!
//! Bytes are read straight into the recording. After the head, only our own disk can cause a failure.

use std::io;
use std::time::Duration;

use messor_model::Method;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, timeout_at};

use crate::connection::{Carrier, Stream};
use crate::http::{Body, Ending, HeadFinder, Wait};
use crate::recording::{Recorder, Storage};
use crate::{Failure, Head, Recording, Truncation, Version, http2, live};

const FIRST_READ: usize = 16 * 1024;
const CLOSE_WAIT: Duration = Duration::from_millis(250);
const STRAGGLER_WAIT: Duration = Duration::from_secs(2);

type Source = dyn AsyncRead + Unpin + Send;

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

/// One request and its response.
pub(crate) struct Conversation<'a> {
    pub(crate) reused: bool,
    pub(crate) limits: Limits,
    pub(crate) storage: &'a Storage,
    /// Set if the server has asked for another version.
    pub(crate) demand: Option<Version>,
}

impl Conversation<'_> {
    pub(crate) async fn hold(
        &mut self,
        carrier: &mut Carrier,
        scheme: &str,
        request: &[u8],
    ) -> Result<Response, Failure> {
        let sent_by = self.limits.deadline.min(Instant::now() + self.limits.silence);
        let reused = self.reused;
        let unsent = |failure| {
            if reused && matches!(failure, Failure::Lost(_)) { Failure::Stale(None) } else { failure }
        };
        match carrier {
            Carrier::Text(stream) => {
                timeout_at(sent_by, send(&mut **stream, request))
                    .await
                    .map_err(|_| Failure::Timeout)?
                    .map_err(unsent)?;
                self.receive(stream, scheme).await
            }
            Carrier::Frames(session) => {
                let mut answer = timeout_at(sent_by, session.send(scheme, request))
                    .await
                    .map_err(|_| Failure::Timeout)?
                    .map_err(unsent)?;
                let received = self.receive(&mut answer, scheme).await;
                self.demand = answer.demand();
                let mut response = received.map_err(|failure| match failure {
                    Failure::Lost(_) => answer.failure().unwrap_or(failure),
                    other => other,
                })?;
                (response.head.version, response.reusable) = ("h2", response.truncated.is_none());
                Ok(response)
            }
        }
    }

    async fn receive(&mut self, stream: &mut Source, scheme: &str) -> Result<Response, Failure> {
        let Self { reused, limits, storage, .. } = *self;
        let mut buffer = Vec::with_capacity(FIRST_READ);
        let mut finder = HeadFinder::default();
        let found = read_head(stream, &mut buffer, &mut finder, limits).await;
        let wants_two =
            found.as_ref().map_or_else(|_| http2::is_frame(&buffer), |(head, _)| demands_two(head, scheme));
        self.demand = wants_two.then_some(Version::Two);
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
}

fn demands_two(head: &Head, scheme: &str) -> bool {
    let upgrade = if scheme == "https" { "h2" } else { "h2c" };
    head.status == 505 && scheme == "https"
        || head.status == 426
            && [upgrade, "HTTP/2", "HTTP/2.0"].iter().any(|name| head.lists("upgrade", name))
}

async fn send(stream: &mut dyn Stream, request: &[u8]) -> Result<(), Failure> {
    let send = async {
        stream.write_all(request).await?;
        stream.flush().await
    };
    send.await.map_err(|error| Failure::Lost(error.to_string()))
}

/// Reads until `buffer` holds a final head.
async fn read_head(
    stream: &mut Source,
    buffer: &mut Vec<u8>,
    finder: &mut HeadFinder,
    limits: Limits,
) -> Result<(Head, std::ops::Range<usize>), Failure> {
    loop {
        if let Err(ending) = read(stream, buffer, limits.silence, limits.deadline).await {
            return finder.finish(buffer, ending);
        }
        if let Some(found) = finder.advance(buffer)? {
            return Ok(found);
        } else if http2::is_frame(buffer) {
            return Err(Failure::Protocol("the server speaks only HTTP/2".into()));
        }
    }
}

/// Appends at least one byte to `buffer`, or says why none came.
async fn read(
    stream: &mut Source,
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
