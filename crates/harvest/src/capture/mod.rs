//! The work between the network and the frontier, done on worker threads: digests, WARC records,
//! extraction.

mod calls;
mod content;
mod log;
mod news;
mod reading;
mod records;
mod revisit;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use hashbrown::HashSet;
use messor_collection::{Context, Home};
use messor_extract::{Document, Extracted};
use messor_fetch::Head;
use messor_frontier::{Answer, Keep, Novelty, Order};
use messor_history::History;
use messor_job::Job;
use messor_judge::Switch;
use messor_model::{Want, essence};
use messor_warc::Encoder;

use crate::error::Result;
use crate::exchange::Fetched;
use crate::granted::{Grants, WITHHELD_COOKIE};
use content::Content;
pub use log::code_of;
pub(crate) use log::{LogLine, failure_line, left_out_line, visit_line};
pub(crate) use records::{Capture, Records};
use revisit::Storing;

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
    pub(crate) extract: fn(&Document, &messor_extract::Options) -> Extracted,
    options: messor_extract::Options,
    languages: Vec<&'static str>,
    spool: PathBuf,
    history: Option<Arc<History>>,
    /// With `--only-new`: the keys of the pages that have led to new ones.
    fronts: Arc<HashSet<u64>>,
    grants: Arc<Grants>,
    dedups: bool,
    only_new: bool,
    renders: bool,
    /// For a home, which tells by them how often a target changes.
    notes_gists: bool,
    depicts_all: bool,
    pages_by_post: bool,
}

impl Processor {
    pub(crate) fn new(
        job: &Job,
        spool: PathBuf,
        history: Option<Arc<History>>,
        fronts: Arc<HashSet<u64>>,
        grants: Arc<Grants>,
    ) -> Self {
        Self {
            encoder: Encoder::new(),
            extract: messor_extract::extract,
            robots_agent: job.robots_agent(),
            options: messor_extract::Options {
                all_renditions: job.all_renditions(),
                robots_agent: job.robots_agent(),
                finds_hooks: job.renders(),
            },
            languages: job
                .settings()
                .language
                .iter()
                .filter_map(|code| messor_extract::language_code(&code.0.0))
                .collect(),
            spool,
            history,
            fronts,
            grants,
            dedups: job.dedups(),
            only_new: job.only_new(),
            renders: job.renders(),
            notes_gists: job.settings().out.as_deref().and_then(Home::of).is_some(),
            depicts_all: crate::rules::depicts_all(job),
            pages_by_post: job.settings().allow_paging_posts == Some(true),
        }
    }

    /// `None` if the response only refers to a stored copy that cannot be read, so that it must be asked for anew.
    pub(crate) fn process(&mut self, order: &Order, fetched: &Fetched) -> Result<Option<Processed>> {
        let exchange = &fetched.exchange;
        let head = &exchange.head;
        let mut copy = None;
        let content = match (&self.history, fetched.unchanged_since()) {
            (Some(history), Some(precedent)) => Content::stored(history, precedent, order, &mut copy),
            _ => Some(Content::received(exchange, order).cannot("read a download in", &self.spool)?),
        };
        let Some(content) = content else { return Ok(None) };
        let mut line = LogLine::of_exchange(order, fetched, content.digest);
        let mut answer = Answer {
            status: content.status,
            bytes: exchange.response.len(),
            digest: xxhash_rust::xxh3::xxh3_64(&content.digest.as_bytes()) as u32,
            truncated: exchange.truncated.is_some(),
            retry_after: retry_after(head),
            ip: Some(exchange.ip),
            ..Answer::default()
        };
        let read = || reading::read(order, fetched, &content, self, &mut answer, &mut line.notes);
        // A bug in an extractor costs the links, and not the capture.
        let is_worth_storing = catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| {
            line.notes.push("err=Internal".to_owned());
            true
        });
        let lacks_rules =
            order.entry.want == Want::Robots && (200..300).contains(&head.status) && answer.robots.is_none();
        let may_pass = matches!(head.status, 408 | 421 | 429 | 500..=599) && answer.block.is_none()
            || fetched.is_broken_off()
            || lacks_rules;
        answer.retry = may_pass && !order.last_try;
        answer.stored = !answer.retry
            && is_worth_storing
            && match order.keep {
                Keep::Yes => true,
                Keep::No => false,
                Keep::IfRobotsFile => (200..300).contains(&head.status) && !answer.is_page,
            };
        line.notes.extend((head.version == "h2").then(|| "h2".to_owned()));
        line.notes.extend(fetched.withheld.is_granted.then(|| "granted".to_owned()));
        line.notes.extend(answer.block.map(|kind| format!("blocked:{kind}")));
        line.notes.extend((!answer.stored).then(|| "notStored".to_owned()));
        let capture = answer.stored.then(|| self.store(order, fetched, &content, &mut answer)).transpose()?;
        line.notes.extend(match answer.novelty {
            Novelty::Novel => None,
            Novelty::SamePayload => Some("duplicate:digest".to_owned()),
            Novelty::NotModified => Some("duplicate:server-not-modified".to_owned()),
        });
        line.notes.extend(
            (answer.novelty == Novelty::NotModified).then(|| format!("content-size:{}", content.length)),
        );
        if let Some(history) = self.history.as_ref().filter(|_| self.only_new) {
            news::keep_the_new(history, &self.fronts, order, &content, self.renders, &mut answer)?;
        }
        let cookies: Vec<Vec<u8>> = head
            .all("set-cookie")
            .map(|cookie| messor_fetch::by_servers_clock(cookie, head.get("date"), fetched.date.as_second()))
            .collect();
        answer.sets_cookie = !cookies.is_empty() || head.get(WITHHELD_COOKIE).is_some();
        let is_back = |to: &url::Url| to.as_str() == order.entry.via || to.path() == "/" && *to != order.url;
        let mut targets = answer.found.iter().filter(|found| answer.sends_on_to(found));
        let link = Switch {
            url: &order.url,
            returns: targets.any(|found| is_back(&found.url)),
            forwards: answer.found.iter().any(|found| found.is_refresh || answer.sends_on_to(found)),
            may_be_a_gates: order.entry.manner.is_from_bare_page,
        };
        answer.records_act =
            head.get(WITHHELD_COOKIE).is_some() || cookies.iter().any(|cookie| link.records_an_act(cookie));
        answer.keeps_choice =
            order.entry.want == Want::Link && cookies.iter().any(|cookie| link.keeps_a_choice(cookie));
        answer.varies_by_accept = content.varies_by().any(|name| name == "accept");
        Ok(Some(Processed { answer, capture, line, cookies }))
    }

    fn store(
        &mut self,
        order: &Order,
        fetched: &Fetched,
        content: &Content,
        answer: &mut Answer,
    ) -> Result<Capture> {
        let history = self.history.as_deref().filter(|_| self.dedups);
        let apart = calls::filed_apart(order, content, self.history.as_deref(), answer)?;
        let storing = Storing::choose(history, apart, order, fetched, content, answer, self.renders)?;
        answer.novelty = storing.novelty;
        let mut capture = records::encode(&mut self.encoder, order, fetched, &storing, answer, &self.spool)
            .cannot("write a download in", &self.spool)?;
        if self.history.is_some() {
            capture.past = storing.past_capture(order, fetched, content, answer).map(Arc::new);
        }
        Ok(capture)
    }
}

fn media_type(head: &Head) -> Option<String> {
    essence(head.get("content-type")?)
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
