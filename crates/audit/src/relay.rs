//! Joins the harvest's loop to the survey's thread: wishes go one way and news the other.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::io::Read;

use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded, unbounded};
use messor_extract::{Document, Extracted, MAX_BODY, Options, Role};
use messor_fetch::Exchange;
use messor_frontier::{Answer, Entry, Frontier, Order, Remarks, ShelfError};
use messor_harvest::{Examiner, Observer, Snapshot};
use messor_model::{Outcome, Relation, Want};
use messor_store::Store;
use url::Url;

/// Responses that may wait for the survey before the harvest does.
const BACKLOG: usize = 16;
const TRIAL_SIZE: u64 = 2 << 20;

pub(crate) enum Wish {
    /// Fetch this as if that page had named it.
    Named(Box<Entry>, Url, Relation),
    /// Ask once, under this number and perhaps another user agent.
    Trial(Url, u32, Option<&'static str>),
    Allow(Option<u64>),
    /// For the progress line: the pages rendered so far.
    Rendered(u64),
    Warn(String),
}

pub(crate) enum HarvestEvent {
    Response(Box<Entry>, Box<Response>),
    /// A response that says nothing of the site, such as one that is asked for again.
    Unread,
    /// The page brought nothing that its family had not.
    Barren(Url),
    LeftOut(Box<Entry>, Outcome),
    /// All is done that this many wishes led to.
    Rest(u64),
}

pub(crate) struct Response {
    pub(crate) url: Url,
    pub(crate) status: u16,
    pub(crate) headers: Vec<(String, String)>,
    /// With no content coding.
    pub(crate) body: Vec<u8>,
    pub(crate) is_cut: bool,
    /// The kind of bot challenge that it is.
    pub(crate) block: Option<&'static str>,
    pub(crate) redirect: Option<Url>,
}

impl Response {
    pub(crate) fn raw_headers(&self) -> Vec<(&str, &[u8])> {
        self.headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes())).collect()
    }

    /// In lower case, and empty if it is missing.
    pub(crate) fn header(&self, wanted: &str) -> String {
        let header =
            messor_model::header_value(self.headers.iter().map(|(name, value)| (name, value)), wanted);
        header.map(|value| value.to_ascii_lowercase()).unwrap_or_default()
    }

    pub(crate) fn extract(&self, role: Role, page: Option<&Url>, options: &Options) -> Extracted {
        let headers = self.raw_headers();
        let document =
            Document { url: &self.url, status: self.status, headers: &headers, body: &self.body, role, page };
        messor_extract::extract(&document, options)
    }
}

/// The survey's end. Dropping it lets the harvest finish.
pub(crate) struct Line {
    pub(crate) wishes: Sender<Wish>,
    pub(crate) news: Receiver<HarvestEvent>,
}

/// The harvest's end.
pub(crate) struct Relay<'a> {
    operator: &'a dyn Observer,
    wishes: Receiver<Wish>,
    news: Sender<HarvestEvent>,
    granted: Cell<u64>,
    rested_at: Cell<Option<u64>>,
    agents: RefCell<HashMap<u32, &'static str>>,
    rendered: Cell<u64>,
    is_abandoned: Cell<bool>,
}

pub(crate) fn connect(operator: &dyn Observer) -> (Relay<'_>, Line) {
    let ((wish, wishes), (news, heard)) = (unbounded(), bounded(BACKLOG));
    let (granted, rested_at, agents, rendered, is_abandoned) = Default::default();
    let relay = Relay { operator, wishes, news, granted, rested_at, agents, rendered, is_abandoned };
    (relay, Line { wishes: wish, news: heard })
}

impl Relay<'_> {
    fn send(&self, news: HarvestEvent) {
        // `turn` notices if the survey has gone.
        let _ = self.news.send(news);
    }
}

impl Observer for Relay<'_> {
    fn wants_stop(&self) -> bool {
        self.is_abandoned.get() || self.operator.wants_stop()
    }

    fn show(&self, snapshot: &Snapshot) {
        let rendered = self.rendered.get();
        self.operator.show(&Snapshot { rendered, is_rendering: rendered > 0, ..snapshot.clone() });
    }

    fn examiner(&self) -> Option<&dyn Examiner> {
        Some(self)
    }
}

impl Examiner for Relay<'_> {
    fn turn(&self, frontier: &mut Frontier<Store>) -> Result<bool, ShelfError> {
        loop {
            match self.wishes.try_recv() {
                Ok(Wish::Named(page, url, relation)) => frontier.add_named(&page, url, relation)?,
                Ok(Wish::Trial(url, number, agent)) => {
                    self.agents.borrow_mut().extend(agent.map(|agent| (number, agent)));
                    frontier.add_trial(&url, number)?;
                }
                Ok(Wish::Allow(more)) => frontier.allow_captures(more),
                Ok(Wish::Rendered(pages)) => self.rendered.set(pages),
                Ok(Wish::Warn(message)) => tracing::warn!("{message}"),
                Err(problem) => {
                    self.is_abandoned.set(problem == TryRecvError::Disconnected);
                    return Ok(true);
                }
            }
            self.granted.update(|count| count + 1);
        }
    }

    fn rest(&self) {
        let granted = self.granted.get();
        if self.rested_at.replace(Some(granted)) != Some(granted) {
            self.send(HarvestEvent::Rest(granted));
        }
    }

    fn amend(&self, order: &mut Order) {
        match order.entry.want {
            Want::Sitemap => order.max_size = Some(MAX_BODY as u64),
            Want::Trial(number) => {
                order.agent = self.agents.borrow().get(&number).map(|&agent| agent.to_owned());
                order.max_size = Some(TRIAL_SIZE);
            }
            _ => {}
        }
    }

    fn see(&self, order: &Order, exchange: &Exchange, answer: &mut Answer) {
        let redirect = answer.found.iter().find(|found| found.relation == Relation::Redirect);
        let redirect = redirect.map(|found| found.url.clone());
        // Guesses prove nothing about a site, and another service's frame is not the owner's to fix.
        let is_foreign_page = !order.entry.is_in_scope()
            && exchange.head.get("content-type").is_some_and(|name| name.starts_with(b"text/html"));
        answer.found.retain(|found| match found.relation {
            Relation::Guess => false,
            Relation::Redirect => true,
            _ => !is_foreign_page,
        });
        if answer.retry || order.entry.want.is_probe() && !matches!(order.entry.want, Want::Trial(_)) {
            return self.send(HarvestEvent::Unread);
        }
        let mut payload = Vec::new();
        let read = exchange.response.payload().take(MAX_BODY as u64).read_to_end(&mut payload);
        let raw: Vec<(&str, &[u8])> = exchange.head.iter().collect();
        let headers = raw.iter().filter(|(name, _)| {
            !["content-encoding", "transfer-encoding"].iter().any(|undone| name.eq_ignore_ascii_case(undone))
        });
        let response = Response {
            url: order.url.clone(),
            status: answer.status,
            headers: headers
                .map(|&(name, value)| (name.into(), String::from_utf8_lossy(value).into()))
                .collect(),
            body: messor_extract::decode(&raw, &payload, MAX_BODY).0.into_owned(),
            is_cut: answer.truncated || read.is_err(),
            block: answer.block,
            redirect,
        };
        self.send(HarvestEvent::Response(Box::new(order.entry.clone()), Box::new(response)));
    }

    fn hear(&self, order: &Order, remarks: &Remarks) {
        if remarks.barren {
            self.send(HarvestEvent::Barren(order.url.clone()));
        }
    }

    fn leave_out(&self, entry: &Entry, outcome: &Outcome) {
        self.send(HarvestEvent::LeftOut(Box::new(entry.clone()), outcome.clone()));
    }
}
