//! The browser's network during a check: the routes of `serve`, with a note of all that they lack.

use std::io;
use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, HOST, REFERER};
use messor_browser::{Answer, Network, Request, RequestKind, is_tracker};
use url::{Position, Url};

use super::report::{Checked, Gap};
use crate::archive::Catalog;
use crate::site::{Body, Outcome, Site};

pub(super) struct Replaying<'a> {
    pub(super) site: &'a Site,
    pub(super) catalog: &'a Catalog,
    /// The page's address in the archive.
    pub(super) address: &'a Url,
    pub(super) checked: &'a mut Checked,
    pub(super) ready: Vec<(u64, Answer)>,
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
        let purpose = match request.kind {
            RequestKind::Document | RequestKind::Frame => "iframe",
            RequestKind::Script => "script",
            RequestKind::Style => "style",
            RequestKind::Image | RequestKind::Media | RequestKind::Font => "image",
            RequestKind::Data | RequestKind::Other => "empty",
        };
        let asked = http::Request::builder()
            .method(request.method.as_str())
            .uri(&request.url[Position::BeforePath..])
            .header(HOST, self.address.authority())
            .header(REFERER, self.address.as_str())
            .header(CONTENT_TYPE, request.content_type.as_deref().unwrap_or_default())
            .header("sec-fetch-dest", purpose)
            .body(Bytes::copy_from_slice(&request.body))
            .map_err(io::Error::other)?;
        let (mut head, body) = self.site.answer(self.catalog, &asked)?.0.into_parts();
        let body = match body {
            Body::Whole(bytes) => bytes.into(),
            Body::Pieces(pieces) => first_pieces(pieces)?,
        };
        let status = head.status.as_u16();
        match head.extensions.remove() {
            Some(Outcome::Missing(url)) => {
                let reason =
                    (self.site.options.explain)(&url).map_or("not in the archive".into(), |why| why.reason);
                self.note(request, &url, reason, true);
            }
            Some(Outcome::Served(url)) if matches!(status, 429 | 500..) => {
                self.note(request, &url, format!("the site answered {status} when it was captured"), true);
            }
            Some(Outcome::Served(url)) => {
                (self.checked.requests, self.checked.served) =
                    (self.checked.requests + 1, self.checked.served + 1);
                if status >= 400 {
                    self.checked.remarks.push(Gap::new(
                        request,
                        &url,
                        format!("the site itself answered {status}"),
                        false,
                    ));
                }
            }
            None => {}
        }
        // Without the policy, a request that escapes comes here and is reported. The browser has no other way out.
        head.headers.remove(CONTENT_SECURITY_POLICY);
        let text = |value: &http::HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        let headers = head.headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect();
        Ok(Answer::Response { status, headers, body })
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
        self.checked.missing.push(Gap::new(request, url, reason, can_be_fetched && request.method != "POST"));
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
