//! The routes of `serve`: a request in, a response out, with no sockets.

mod address;
mod capture;
mod cdx;
mod files;
mod memento;
mod origins;
mod own_pages;
mod purpose;
mod ranges;
mod reply;
mod text_api;
mod text_search;
mod turns;
mod unpacked;
mod viewer;
mod web;

use std::io;

use askama::Template;
use bytes::Bytes;
use http::header::{self, CACHE_CONTROL, CONTENT_SECURITY_POLICY};
use http::{HeaderValue, Method, Request, StatusCode};
use messor_collection::{Catalog, IoContext, Stamp};
use messor_search::Searcher;
use url::{Url, form_urlencoded};

use crate::absence::{Explain, MainUrl};
use crate::rewrite;
use crate::words::Words;
use address::Address;
pub(crate) use address::{Manner, prefix};
pub use files::plays_flash;
use origins::Origins;
pub(crate) use origins::{Door, Reach, TWIN};
use purpose::Purpose;
pub(crate) use reply::{Body, Pieces, Reply};
use turns::Turns;
use unpacked::Unpacked;
pub(crate) use web::Outcome;

const RESOURCE_POLICY: &str = "cross-origin-resource-policy";

/// How a collection is served.
pub struct SiteOptions {
    /// The collection's name, for its pages.
    pub title: String,
    /// Tells why a page is missing.
    pub explain: Explain,
    pub main_url: MainUrl,
    pub searcher: Option<Searcher>,
}

pub(crate) struct Site {
    pub(crate) options: SiteOptions,
    reach: Reach,
    turns: Turns,
    unpacked: Unpacked,
}

/// One request, and all that its answer depends on.
struct Visit<'a> {
    request: &'a Request<Bytes>,
    catalog: &'a Catalog,
    options: &'a SiteOptions,
    turns: &'a Turns,
    unpacked: &'a Unpacked,
    origins: Origins,
    purpose: Purpose,
}

impl Site {
    pub(crate) fn new(options: SiteOptions, reach: Reach) -> Self {
        Self { options, reach, turns: Turns::for_this_machine(), unpacked: Unpacked::default() }
    }

    /// Call this on a stack of [`messor_extract::STACK_SIZE`].
    pub(crate) fn answer(
        &self,
        catalog: &Catalog,
        door: Door,
        request: &Request<Bytes>,
    ) -> io::Result<Reply> {
        let Some(origins) = Origins::of(request.headers(), &self.reach, door) else {
            let advice = "messor does not serve under this host name; name it with --host, and add --pages-port if messor-pages.NAME does not lead here";
            return Ok(Reply::text(StatusCode::MISDIRECTED_REQUEST, advice));
        };
        let purpose = Purpose::of(request.headers());
        let Self { options, turns, unpacked, .. } = self;
        let mut reply = Visit { request, catalog, options, turns, unpacked, origins, purpose }.answer()?;
        // Without this, any site could run an archived script or measure a picture.
        reply.0.headers_mut().entry(RESOURCE_POLICY).or_insert(HeaderValue::from_static("same-origin"));
        // What one reader may see, another may not.
        reply.0.headers_mut().entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("private"));
        Ok(reply.with("x-dns-prefetch-control", "off").with(header::REFERRER_POLICY, "same-origin"))
    }
}

impl Visit<'_> {
    fn header(&self, name: &str) -> Option<&str> {
        self.request.headers().get(name)?.to_str().ok()
    }

    fn target(&self) -> &str {
        self.request.uri().path_and_query().map_or("/", |target| target.as_str())
    }

    fn arguments(&self) -> impl Iterator<Item = (String, String)> {
        form_urlencoded::parse(self.request.uri().query().unwrap_or_default().as_bytes()).into_owned()
    }

    /// Empty if there is none.
    fn argument(&self, wanted: &str) -> String {
        self.arguments().find(|(name, _)| name == wanted).unwrap_or_default().1
    }

    fn words(&self) -> Words {
        Words::preferred(self.header("accept-language").unwrap_or_default())
    }

    fn answer(&self) -> io::Result<Reply> {
        let (path, target) = (self.request.uri().path(), self.target());
        let address_after = |start| target.strip_prefix(start).and_then(Address::parse);
        match (path, address_after("/web/")) {
            // It would outlive its page, and answer for every other site.
            _ if self.header("service-worker").is_some() => {
                Ok(Reply::text(StatusCode::FORBIDDEN, "Service workers are not replayed"))
            }
            _ if let Some(file) = path.strip_prefix("/_messor/").and_then(files::file) => Ok(file),
            _ if let Some(Address::Capture(stamp, _, url)) = address_after("/_messor/script/") => {
                Ok(self.code(stamp, url))
            }
            _ if let Some(Address::Capture(stamp, _, url)) = address_after("/_messor/again/") => {
                self.again(stamp, &url, true)
            }
            _ if let Some(Address::Capture(stamp, _, url)) = address_after("/_messor/later/") => {
                self.again(stamp, &url, false)
            }
            (_, Some(Address::Capture(..))) if self.request.method() == Method::OPTIONS => {
                Ok(Reply::of(StatusCode::NO_CONTENT, Body::Whole(Bytes::new())))
            }
            (_, Some(Address::Capture(stamp, manner, url))) => self.capture(stamp, manner, &url),
            _ if self.origins.is_pages || self.purpose.is_from_a_page() && self.referrer().is_some() => {
                Ok(self.stray())
            }
            _ if !matches!(*self.request.method(), Method::GET | Method::HEAD) => {
                Ok(Reply::text(StatusCode::METHOD_NOT_ALLOWED, "Only GET is answered here")
                    .with("allow", "GET, HEAD"))
            }
            ("/robots.txt", _) => Ok(Reply::text(StatusCode::OK, "User-agent: *\nDisallow: /")),
            ("/cdx", _) => self.cdx(),
            ("/search", _) => self.text_search(),
            ("/textsearch", _) => self.text_api(),
            ("/textextracted", _) => self.extracted_text(),
            _ if let Some(Address::Capture(stamp, _, url)) = address_after("/_messor/picture/") => {
                self.picture(stamp, &url)
            }
            ("/compare", _) => self.comparison(),
            ("/", _) => self.home(),
            (_, Some(Address::TimeGate(url))) => self.time_gate(&url),
            (_, Some(Address::TimeMap(url))) => self.time_map(&url),
            (_, Some(Address::Timeline(until, url))) => self.timeline(until, &url),
            (_, Some(Address::Search(text))) => self.search(&text),
            _ => match address_after("/_messor/banner/") {
                Some(Address::Capture(stamp, _, url)) => self.banner(stamp, &url),
                _ => Ok(Reply::text(
                    StatusCode::NOT_FOUND,
                    "There is no such page. Captures are at /web/TIME/URL",
                )),
            },
        }
    }

    /// Rewrites code that a page made, which is the request's body.
    fn code(&self, stamp: Stamp, page: Url) -> Reply {
        let source = String::from_utf8_lossy(self.request.body());
        let _turn = (source.len() > reply::SMALL).then(|| self.turns.take());
        Reply::text(
            StatusCode::OK,
            rewrite::code(&source, &rewrite::Links::new(&prefix(stamp, Manner::Bare), page)),
        )
    }

    fn own_page(&self, status: StatusCode, page: &impl Template) -> io::Result<Reply> {
        Ok(self::page(status, page, &self.origins.own_policy())?
            .with("cross-origin-opener-policy", "same-origin"))
    }
}

fn page(status: StatusCode, page: &impl Template, policy: &str) -> io::Result<Reply> {
    let html = page.render().cannot("write", "a page")?;
    Ok(Reply::new(status, "text/html; charset=utf-8", html)
        .with(CONTENT_SECURITY_POLICY, policy)
        .with(CACHE_CONTROL, "no-cache")
        .with(header::VARY, "accept-language"))
}
