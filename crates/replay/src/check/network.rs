//! The browser's network during a check: the routes of `serve`, with a note of all that they lack.

use std::collections::HashSet;
use std::io;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_SECURITY_POLICY, HOST, LOCATION, REFERER};
use http::response::Parts;
use messor_browser::{Answer, Network, Request, RequestKind, is_tracker};
use messor_collection::Catalog;
use messor_model::{Call, Method};
use url::{Position, Url};

use super::fitness::flaw;
use super::report::{Checked, Gap};
use crate::site::{Body, Door, Outcome, Site};

/// As in a browser.
const MAX_REDIRECTS: usize = 20;

pub(super) struct Replaying<'a> {
    pub(super) site: &'a Site,
    pub(super) catalog: &'a Catalog,
    /// The page's address in the archive.
    pub(super) address: &'a Url,
    pub(super) checked: &'a mut Checked,
    pub(super) ready: Vec<(u64, Answer)>,
    /// The addresses that redirects lead to, which are judged with the request that they came from.
    pub(super) followed: HashSet<Url>,
}

impl Network for Replaying<'_> {
    fn ask(&mut self, id: u64, request: &Request) {
        let answer = if request.url.origin() == self.address.origin() {
            self.replay(request).unwrap_or_else(|error| {
                self.note(request, &request.url, error.to_string(), false);
                Answer::Refused
            })
        } else {
            self.note(request, &request.url, "it escaped rewriting, and would be blocked".into(), false);
            Answer::Refused
        };
        self.ready.push((id, answer));
    }

    fn answers(&mut self, _wait: Duration) -> Vec<(u64, Answer)> {
        std::mem::take(&mut self.ready)
    }
}

impl Replaying<'_> {
    fn replay(&mut self, request: &Request) -> io::Result<Answer> {
        let (mut head, body) = self.fetch(request)?;
        if !self.followed.contains(&request.url) {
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
        let asked = headers
            .into_iter()
            .fold(http::Request::builder(), |asked, (name, value)| {
                asked.header(name, value.replace(char::is_control, " "))
            })
            .method(method.name())
            .uri(&request.url[Position::BeforePath..])
            .header(HOST, self.address.authority())
            .header(REFERER, self.address.as_str())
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

    /// Notes what a request comes to. The browser does not ask again for an address that it has had, so
    /// redirects are followed here.
    fn follow(&mut self, request: &Request, head: &Parts, body: &[u8]) -> io::Result<()> {
        let (mut step, mut later, mut way) = (request.clone(), None::<(Parts, Vec<u8>)>, Vec::new());
        while way.len() <= MAX_REDIRECTS {
            let (head, body) = later.as_ref().map_or((head, body), |(head, body)| (head, body));
            match head.extensions.get() {
                Some(Outcome::Missing(url)) => {
                    let why = (self.site.options.explain)(url);
                    self.note(&step, url, why.map_or("not in the archive".into(), |why| why.reason), true);
                    return Ok(());
                }
                Some(Outcome::Served(url) | Outcome::Respelled(url)) => way.push(url.clone()),
                None => return Ok(()),
            }
            let target =
                head.headers.get(LOCATION).and_then(|target| step.url.join(target.to_str().ok()?).ok());
            let Some(target) = target else {
                // The answer to a HEAD has no body to find fault with.
                let flaw =
                    flaw(request.kind, &way[0], head, body).filter(|_| request.method() != Method::Head);
                self.judge(request, &way, head.status.as_u16(), flaw);
                return Ok(());
            };
            if head.status.as_u16() < 307 {
                step.call.take_if(|call| call.method == Method::Post);
            }
            step.url = target;
            step.url.set_fragment(None);
            self.followed.insert(step.url.clone());
            later = Some(self.fetch(&step)?);
        }
        self.note(request, &way[0], "its redirects never end".into(), true);
        Ok(())
    }

    /// `way` leads from the URL that the page asked for to the one that answered.
    fn judge(&mut self, request: &Request, way: &[Url], status: u16, flaw: Option<String>) {
        let (asked, last) = (&way[0], &way[way.len() - 1]);
        let moved = if asked == last { String::new() } else { format!("it redirects to {last}, and ") };
        if matches!(status, 404 | 410) {
            let remark = format!("{moved}the site itself answered {status}");
            self.checked.remarks.push(Gap::new(request, asked, remark, false));
        } else if let Some(flaw) = flaw {
            return self.note(request, asked, format!("{moved}{flaw}"), true);
        } else {
            self.checked.usable.extend(way.iter().map(Url::to_string));
        }
        self.checked.requests += 1;
        self.checked.served += 1;
    }

    fn note(&mut self, request: &Request, url: &Url, reason: String, can_be_fetched: bool) {
        if is_tracker(url) {
            return self.checked.remarks.push(Gap::new(
                request,
                url,
                "an analytics or advert service".into(),
                false,
            ));
        }
        self.checked.requests += 1;
        self.checked.missing.push(Gap::new(
            request,
            url,
            reason,
            can_be_fetched && request.method() == Method::Get,
        ));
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
