//! The thread that drives Chromium. It passes the page's requests to the loop, and reads the captures
//! that the loop points it to.

use std::collections::HashMap;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, unbounded};
use messor_browser::{Answer, Browser, Ended, Network, Options, Rendering, Request, Settings};
use messor_frontier::{Place, Ticket};
use messor_warc::StoredResponse;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use crate::archive::Captures;
use crate::error::{Error, Result};

/// The most of a body that the browser is given. The archive has all of it.
const LARGEST_BODY: usize = 32 << 20;
/// Chromium's memory is given back after this long without a page.
const IDLE: Duration = Duration::from_secs(120);

/// The loop's answer to a request.
#[derive(Debug)]
pub(super) enum Reply {
    Stored(Ticket, Place),
    Lent(Ticket, Arc<StoredResponse>),
    Plain(Answer),
}

/// Which tab a request or a result belongs to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TabId(pub(super) usize);

pub(crate) type Tell = Arc<dyn Fn(TabId, TabEvent) + Send + Sync>;

/// What the thread tells the loop.
pub(crate) enum TabEvent {
    /// The first page is about to be rendered.
    Started,
    Asked(u64, Box<Request>),
    /// A script has set it on this page.
    Cookie(Url, String),
    Rendered(Box<Rendered>),
    Broken(messor_browser::Error),
}

pub(crate) struct Rendered {
    pub(super) rendering: Rendering,
    pub(super) bodies: HashMap<Ticket, (usize, u64)>,
    pub(super) cpu: Duration,
}

/// Dropping it ends the render that is under way, and Chromium.
pub(super) struct Tab {
    pages: Option<Sender<(Url, Options)>>,
    replies: Option<Sender<(u64, Reply)>>,
    thread: Option<JoinHandle<()>>,
}

impl Tab {
    pub(super) fn start(id: TabId, settings: Settings, captures: Captures, events: Tell) -> Result<Self> {
        let ((pages, page_queue), (replies, reply_queue)) = (unbounded(), unbounded());
        let relay = Relay { id, events, replies: reply_queue, captures, bodies: HashMap::new() };
        let thread = std::thread::Builder::new()
            .name("browser".into())
            .spawn(move || relay.run(&settings, &page_queue));
        let thread = thread.map_err(Error::Thread)?;
        Ok(Self { pages: Some(pages), replies: Some(replies), thread: Some(thread) })
    }

    pub(super) fn render(&self, url: Url, options: Options) {
        // If the thread has ended, an event will say so.
        let _ = self.pages.as_ref().and_then(|pages| pages.send((url, options)).ok());
    }

    pub(super) fn reply(&self, id: u64, reply: Reply) {
        let _ = self.replies.as_ref().and_then(|replies| replies.send((id, reply)).ok());
    }
}

impl Drop for Tab {
    fn drop(&mut self) {
        (self.pages, self.replies) = (None, None);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Relay {
    id: TabId,
    events: Tell,
    replies: Receiver<(u64, Reply)>,
    captures: Captures,
    bodies: HashMap<Ticket, (usize, u64)>,
}

impl Relay {
    fn run(mut self, settings: &Settings, pages: &Receiver<(Url, Options)>) {
        let (mut browser, mut has_started) = (None, false);
        loop {
            let (url, options) = match pages.recv_timeout(IDLE) {
                Ok(page) => page,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    browser = None;
                    continue;
                }
            };
            if !std::mem::replace(&mut has_started, true) && self.id.0 == 0 {
                self.tell(TabEvent::Started);
            }
            let render = std::panic::AssertUnwindSafe(|| self.render(&mut browser, settings, &url, &options));
            let result = std::panic::catch_unwind(render);
            self.tell(match result {
                Ok(Ok(rendered)) => TabEvent::Rendered(Box::new(rendered)),
                Ok(Err(error)) => TabEvent::Broken(error),
                // A bug costs this page alone, and the next gets a new browser.
                Err(_) => {
                    browser = None;
                    let rendering = Rendering { ended: Ended::Crashed, ..Rendering::default() };
                    TabEvent::Rendered(Box::new(Rendered {
                        rendering,
                        bodies: HashMap::new(),
                        cpu: Duration::ZERO,
                    }))
                }
            });
        }
    }

    fn render(
        &mut self,
        running: &mut Option<Browser>,
        settings: &Settings,
        url: &Url,
        options: &Options,
    ) -> std::result::Result<Rendered, messor_browser::Error> {
        let before = running.as_ref().map_or(Duration::ZERO, Browser::cpu_time);
        let browser = running.take().map_or_else(|| Browser::launch(settings), Ok)?;
        let browser = running.insert(browser);
        let rendering = browser.render(url, options, self)?;
        Ok(Rendered {
            rendering,
            bodies: std::mem::take(&mut self.bodies),
            cpu: browser.cpu_time().saturating_sub(before),
        })
    }

    fn tell(&self, event: TabEvent) {
        (self.events)(self.id, event);
    }

    fn answer(&mut self, ticket: Ticket, stored: Option<&StoredResponse>) -> Answer {
        let Some(stored) = stored else { return Answer::Refused };
        let headers: Vec<(&str, &[u8])> =
            stored.headers.iter().map(|(name, value)| (name.as_str(), value.as_slice())).collect();
        let body = messor_extract::decode(&headers, &stored.payload, LARGEST_BODY).0.into_owned();
        self.bodies.insert(ticket, (body.len(), xxh3_64(&body)));
        let headers = headers
            .iter()
            .map(|(name, value)| ((*name).to_owned(), String::from_utf8_lossy(value).into_owned()));
        Answer::Response { status: stored.status, headers: headers.collect(), body }
    }
}

impl Network for Relay {
    fn ask(&mut self, id: u64, request: &Request) {
        self.tell(TabEvent::Asked(id, Box::new(request.clone())));
    }

    fn keep_cookie(&mut self, page: &Url, cookie: &str) {
        self.tell(TabEvent::Cookie(page.clone(), cookie.to_owned()));
    }

    fn answers(&mut self, wait: Duration) -> Vec<(u64, Answer)> {
        let first = match self.replies.recv_timeout(wait) {
            Err(RecvTimeoutError::Disconnected) => return vec![(0, Answer::Abort)],
            first => first.ok(),
        };
        // A few at a time, since each holds a whole body.
        let replies: Vec<(u64, Reply)> = first.into_iter().chain(self.replies.try_iter().take(7)).collect();
        let answer = |(id, reply)| match reply {
            Reply::Stored(ticket, place) => {
                (id, self.answer(ticket, self.captures.read(place, LARGEST_BODY).as_ref()))
            }
            Reply::Lent(ticket, stored) => (id, self.answer(ticket, Some(&stored))),
            Reply::Plain(answer) => (id, answer),
        };
        replies.into_iter().map(answer).collect()
    }
}
