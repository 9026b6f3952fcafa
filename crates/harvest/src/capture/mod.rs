//! The work between the network and the frontier, done on worker threads: digests, WARC records,
//! extraction.

mod blocks;
mod log;
mod reading;
mod records;

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use messor_fetch::Head;
use messor_frontier::{Answer, Keep, Order};
use messor_warc::Encoder;

use crate::error::{Context, Result};
use crate::job::Job;
use crate::network::Fetched;
pub(crate) use log::{LogLine, failure_line, left_out_line, visit_line};
pub(crate) use records::{Capture, Records};

/// A response, ready for the frontier and the archive.
pub(crate) struct Processed {
    pub(crate) answer: Answer,
    pub(crate) capture: Option<Capture>,
    pub(crate) line: LogLine,
    pub(crate) cookies: Vec<Vec<u8>>,
}

/// One worker thread's tools.
pub(crate) struct Processor {
    encoder: Encoder,
    robots_agent: String,
    options: messor_extract::Options,
    spool: PathBuf,
}

impl Processor {
    pub(crate) fn new(job: &Job, spool: PathBuf) -> Self {
        let options = messor_extract::Options { all_renditions: job.all_renditions() };
        Self { encoder: Encoder::new(), robots_agent: job.robots_agent(), options, spool }
    }

    pub(crate) fn process(&mut self, order: &Order, fetched: &Fetched) -> Result<Processed> {
        let exchange = &fetched.exchange;
        let head = &exchange.head;
        let digest = records::payload_digest(&exchange.response).cannot("read a download in", &self.spool)?;
        let mut line = LogLine::of_exchange(order, fetched, digest);
        let mut answer = Answer {
            status: head.status,
            bytes: exchange.response.len(),
            truncated: exchange.truncated.is_some(),
            retry_after: retry_after(head),
            ip: Some(exchange.ip),
            ..Answer::default()
        };
        let is_page = reading::read(order, fetched, digest, self, &mut answer, &mut line.notes)
            .cannot("read a download in", &self.spool)?;
        let may_pass =
            matches!(head.status, 429 | 500..=599) && answer.block.is_none() || fetched.is_broken_off();
        answer.retry = may_pass && !order.last_try;
        answer.stored = !answer.retry
            && match order.keep {
                Keep::Yes => true,
                Keep::No => false,
                Keep::IfRobotsFile => (200..300).contains(&head.status) && !is_page,
            };
        line.notes.extend(answer.block.map(|kind| format!("blocked:{kind}")));
        line.notes.extend((!answer.stored).then(|| "notStored".to_owned()));
        let capture = answer
            .stored
            .then(|| records::encode(&mut self.encoder, order, fetched, digest, answer.block, &self.spool));
        let cookies: Vec<Vec<u8>> = head.all("set-cookie").map(<[u8]>::to_vec).collect();
        answer.sets_cookie = !cookies.is_empty();
        Ok(Processed {
            answer,
            capture: capture.transpose().cannot("write a download in", &self.spool)?,
            line,
            cookies,
        })
    }
}

/// The media type without its parameters, as indexes and logs give it.
fn media_type(head: &Head) -> Option<String> {
    let value = String::from_utf8_lossy(head.get("content-type")?);
    let name = value.split(|c: char| c == ';' || c.is_whitespace()).next()?;
    (!name.is_empty()).then(|| name.to_owned())
}

fn retry_after(head: &Head) -> Option<Duration> {
    let text = |name| std::str::from_utf8(head.get(name)?).ok();
    let value = text("retry-after")?;
    if let Ok(seconds) = value.parse::<f64>() {
        return (seconds >= 0.0).then(|| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX));
    }
    // The server's own clock is the one that its date means.
    let now =
        text("date").and_then(|date| httpdate::parse_http_date(date).ok()).unwrap_or_else(SystemTime::now);
    httpdate::parse_http_date(value).ok()?.duration_since(now).ok()
}
