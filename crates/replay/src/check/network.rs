//! The browser's network during a check: the routes of `serve`, with a note of all that they lack.

use std::collections::HashSet;
use std::io;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, HOST, LOCATION, ORIGIN, REFERER};
use http::response::Parts;
use itertools::Itertools;
use messor_browser::{Act, Answer, Links, Network, Request, RequestKind};
use messor_collection::Catalog;
use messor_model::{Call, Method, site_name};
use messor_warc::surt;
use url::{Position, Url};

use super::fitness::flaw;
use super::notes::{Notes, Shortfall};
use super::original;
use super::sample::Sample;
use crate::site::{Body, Door, Outcome, Site};

/// As in a browser.
const MAX_REDIRECTS: usize = 20;
/// The search results that are looked up. One of them is opened.
const RESULTS_TRIED: usize = 10;
/// Each reason costs a look into the harvest's state, and a page may ask without end.
const MOST_EXPLAINED: usize = 1000;
/// Replay's own requests, which no page made.
const OWN_PATHS: &str = "/_messor/";

pub(super) struct Replaying<'a> {
    site: &'a Site,
    catalog: &'a Catalog,
    page: &'a Sample,
    /// The page's address in the archive.
    address: &'a Url,
    pub(super) notes: Notes,
    ready: Vec<(u64, Answer)>,
    /// The addresses that are judged already: search results, and those that redirects lead to.
    followed: HashSet<Url>,
}

impl Network for Replaying<'_> {
    fn ask(&mut self, id: u64, request: &Request) {
        let answer = match request.url.origin() == self.address.origin() {
            true => self.replay(request).map_err(|error| error.to_string()),
            false => Err("it escaped rewriting, and would be blocked".into()),
        };
        let answer = answer.unwrap_or_else(|reason| {
            if !self.is_replays_own(&request.url) {
                self.notes.miss(request, &request.url, reason, Shortfall::InReplay);
            }
            Answer::Refused
        });
        self.ready.push((id, answer));
    }

    fn begin(&mut self, act: &Act) {
        self.notes.begin(act);
    }

    /// Only a page that the archive holds is opened. A link to any other is for `why` to explain, but a search
    /// that lists one has failed.
    fn choose(&mut self, kind: Links, links: &[Url]) -> Option<usize> {
        let is_onward = |url: &Url| site_name(url) == site_name(&self.page.url) && *url != self.page.url;
        let onward = links.iter().enumerate().filter_map(|(at, link)| Some((at, original(link)?)));
        let mut onward =
            onward.filter(|(_, url)| is_onward(url)).unique_by(|(_, url)| url.clone()).collect_vec();
        if kind == Links::OfPage {
            // One with a query is more often a view of the same page.
            onward.sort_by_key(|(_, url)| url.query().is_some());
            return onward
                .into_iter()
                .find(|(_, url)| self.holds_page(url).unwrap_or(false))
                .map(|(at, _)| at);
        }
        self.notes.list_results(onward.len());
        let tried = onward.into_iter().take(RESULTS_TRIED).map(|(at, _)| at);
        tried.filter(|at| self.try_result(&links[*at])).collect_vec().first().copied()
    }

    fn answers(&mut self, _wait: Duration) -> Vec<(u64, Answer)> {
        std::mem::take(&mut self.ready)
    }
}

impl<'a> Replaying<'a> {
    pub(super) fn new(site: &'a Site, catalog: &'a Catalog, page: &'a Sample, address: &'a Url) -> Self {
        let (notes, ready, followed) = Default::default();
        Self { site, catalog, page, address, notes, ready, followed }
    }

    fn is_replays_own(&self, url: &Url) -> bool {
        url.origin() == self.address.origin() && url.path().starts_with(OWN_PATHS)
    }

    fn holds_page(&self, url: &Url) -> io::Result<bool> {
        let mut captures = self.catalog.index.nearest(&surt(url.as_str()), self.page.stamp)?;
        match captures.find(|capture| capture.as_ref().map_or(true, |capture| capture.is_of(url))) {
            Some(capture) => Ok(self.catalog.page(&capture?)?.is_some()),
            None => Ok(false),
        }
    }

    /// Notes what a result leads to, and tells whether that is a page.
    fn try_result(&mut self, address: &Url) -> bool {
        let request = Request::of_page(address.clone());
        let followed = self.fetch(&request).and_then(|(head, body)| self.follow(&request, &head, &body));
        self.followed.insert(address.clone());
        followed.unwrap_or_else(|error| {
            self.notes.miss(&request, address, error.to_string(), Shortfall::InReplay);
            false
        })
    }

    fn replay(&mut self, request: &Request) -> io::Result<Answer> {
        let (mut head, body) = self.fetch(request)?;
        if !self.followed.contains(&request.url) && !self.is_replays_own(&request.url) {
            self.follow(request, &head, &body)?;
        }
        // Without the policy, a request that escapes comes here and is reported. The browser has no other way out.
        head.headers.remove(CONTENT_SECURITY_POLICY);
        let text = |value: &http::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        let headers = head.headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect();
        Ok(Answer::Response { status: head.status.as_u16(), headers, body })
    }

    fn fetch(&self, request: &Request) -> io::Result<(Parts, Vec<u8>)> {
        let purpose = match request.kind {
            RequestKind::Document | RequestKind::Frame => "iframe",
            RequestKind::Script => "script",
            RequestKind::Style => "style",
            RequestKind::Image | RequestKind::Media | RequestKind::Font => "image",
            RequestKind::Data | RequestKind::Other => "empty",
        };
        let Call { method, headers, body } = request.call.clone().unwrap_or_default();
        let origin = (method == Method::Post)
            .then(|| (ORIGIN.to_string(), self.address.origin().ascii_serialization()));
        let asked = headers
            .into_iter()
            .chain(origin)
            .fold(http::Request::builder(), |asked, (name, value)| {
                asked.header(name, value.replace(char::is_control, " "))
            })
            .method(request.method_name())
            .uri(&request.url[Position::BeforePath..])
            .header(HOST, self.address.authority())
            .header(REFERER, request.referrer.1.as_ref().unwrap_or(self.address).as_str())
            .header("sec-fetch-dest", purpose)
            .body(Bytes::from(body))
            .map_err(io::Error::other)?;
        let (head, body) = self.site.answer(self.catalog, Door::Main, &asked)?.0.into_parts();
        let body = match body {
            Body::Whole(bytes) => bytes.into(),
            Body::Pieces(pieces) => first_pieces(pieces)?,
        };
        Ok((head, body))
    }

    /// Notes what a request comes to, and tells whether that is a sound page. The browser does not ask again
    /// for an address that it has had, so redirects are followed here.
    fn follow(&mut self, request: &Request, head: &Parts, body: &[u8]) -> io::Result<bool> {
        let (mut step, mut later, mut way) = (request.clone(), None::<(Parts, Vec<u8>)>, Vec::new());
        while way.len() <= MAX_REDIRECTS {
            let (head, body) = later.as_ref().map_or((head, body), |(head, body)| (head, body));
            match head.extensions.get() {
                Some(Outcome::Missing(url)) => {
                    self.note_absence(&step, url)?;
                    return Ok(false);
                }
                Some(Outcome::Served(url) | Outcome::Respelled(url)) => way.push(url.clone()),
                None => return Ok(false),
            }
            let target =
                head.headers.get(LOCATION).and_then(|target| step.url.join(target.to_str().ok()?).ok());
            let Some(target) = target else {
                // The answer to a HEAD has no body to find fault with.
                let flaw =
                    flaw(request.kind, &way[0], head, body).filter(|_| request.method() != Method::Head);
                let label = head.headers.get(CONTENT_TYPE).and_then(|label| label.to_str().ok());
                let is_page = flaw.is_none() && label.is_some_and(|label| label.contains("html"));
                self.judge(request, &way, head.status.as_u16(), flaw);
                return Ok(is_page);
            };
            if head.status.as_u16() < 307 {
                step.call.take_if(|call| call.method == Method::Post);
            }
            step.url = target;
            step.url.set_fragment(None);
            self.followed.insert(step.url.clone());
            later = Some(self.fetch(&step)?);
        }
        self.notes.miss(request, &way[0], "its redirects never end".into(), Shortfall::Spoilt);
        Ok(false)
    }

    fn note_absence(&mut self, request: &Request, url: &Url) -> io::Result<()> {
        let untyped = self.notes.untyped(url);
        let (reason, shortfall) = if untyped != *url && self.holds_page(&untyped)? {
            (
                "the archive has this page, but replay does not find it with the word".into(),
                Shortfall::InReplay,
            )
        } else {
            let explains = self.notes.checked.missing.len() < MOST_EXPLAINED;
            let why = explains.then(|| (self.site.options.explain)(&untyped)).flatten();
            (why.map_or("not in the archive".into(), |why| why.reason), Shortfall::Absent)
        };
        self.notes.miss(request, url, reason, shortfall);
        Ok(())
    }

    /// `way` leads from the URL that the page asked for to the one that answered.
    fn judge(&mut self, request: &Request, way: &[Url], status: u16, flaw: Option<String>) {
        let (asked, last) = (&way[0], &way[way.len() - 1]);
        let moved = if asked == last { String::new() } else { format!("it redirects to {last}, and ") };
        if matches!(status, 404 | 410) {
            self.notes.remark(request, asked, format!("{moved}the site itself answered {status}"));
        } else if let Some(flaw) = flaw {
            return self.notes.miss(request, asked, format!("{moved}{flaw}"), Shortfall::Spoilt);
        } else {
            self.notes.usable.extend(way.iter().map(Url::to_string));
        }
        self.notes.serve();
    }
}

/// The browser takes no more than this of any body.
fn first_pieces(pieces: crate::site::Pieces) -> io::Result<Vec<u8>> {
    let mut body = Vec::new();
    for piece in pieces {
        body.extend_from_slice(&piece?);
        if body.len() >= messor_extract::MAX_BODY {
            break;
        }
    }
    Ok(body)
}
