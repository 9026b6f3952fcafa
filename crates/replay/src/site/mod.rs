//! The routes of `serve`: a request in, a response out, with no sockets.

mod address;
mod capture;
mod cdx;
mod memento;
mod origins;
mod purpose;
mod ranges;
mod reply;
mod turns;
mod web;

use std::io;

use askama::Template;
use bytes::Bytes;
use http::header::{self, CACHE_CONTROL, CONTENT_SECURITY_POLICY};
use http::{HeaderValue, Method, Request, StatusCode};
use messor_collection::{Catalog, IoContext};
use url::form_urlencoded;

use crate::absence::Explain;
use crate::pages;
use address::Address;
pub(crate) use address::{Manner, prefix};
use origins::Origins;
pub(crate) use origins::{Door, Reach, TWIN};
use purpose::Purpose;
pub(crate) use reply::{Body, Pieces, Reply};
use turns::Turns;
pub(crate) use web::Outcome;

const RESOURCE_POLICY: &str = "cross-origin-resource-policy";
const SCRIPT: &str = "text/javascript; charset=utf-8";
/// One function, so that a page sees none of its names.
const PAGE_SCRIPT: &str = concat!(
    "(() => {\n",
    include_str!("../../page/patch.js"),
    include_str!("../../page/urls.js"),
    include_str!("../../page/markup.js"),
    include_str!("../../page/location.js"),
    include_str!("../../page/network.js"),
    include_str!("../../page/dom.js"),
    include_str!("../../page/navigation.js"),
    include_str!("../../page/storage.js"),
    include_str!("../../page/main.js"),
    "})();\n"
);

/// How a collection is served.
pub struct SiteOptions {
    /// The collection's name, for its pages.
    pub title: String,
    /// Tells why a page is missing.
    pub explain: Explain,
}

pub(crate) struct Site {
    pub(crate) options: SiteOptions,
    reach: Reach,
    turns: Turns,
}

/// One request, and all that its answer depends on.
struct Visit<'a> {
    request: &'a Request<Bytes>,
    catalog: &'a Catalog,
    options: &'a SiteOptions,
    turns: &'a Turns,
    origins: Origins,
    purpose: Purpose,
}

impl Site {
    pub(crate) fn new(options: SiteOptions, reach: Reach) -> Self {
        Self { options, reach, turns: Turns::for_this_machine() }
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
        let mut reply =
            Visit { request, catalog, options: &self.options, turns: &self.turns, origins, purpose }
                .answer()?;
        // Without this, any site could run an archived script or measure a picture.
        reply.0.headers_mut().entry(RESOURCE_POLICY).or_insert(HeaderValue::from_static("same-origin"));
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

    fn answer(&self) -> io::Result<Reply> {
        let (path, target) = (self.request.uri().path(), self.target());
        // These hold nothing of the archive, and a notice, which has no origin, needs them.
        let asset = |media_type, text: &'static str| {
            let reply = Reply::new(StatusCode::OK, media_type, text);
            Ok(reply.with(CACHE_CONTROL, "max-age=300").with(RESOURCE_POLICY, "cross-origin"))
        };
        match (path, target.strip_prefix("/web/").and_then(Address::parse)) {
            // It would outlive its page, and answer for every other site.
            _ if self.header("service-worker").is_some() => {
                Ok(Reply::text(StatusCode::FORBIDDEN, "Service workers are not replayed"))
            }
            ("/_messor/replay.js", _) => asset(SCRIPT, PAGE_SCRIPT),
            ("/_messor/notice.js", _) => asset(SCRIPT, include_str!("../../assets/notice.js")),
            ("/_messor/style.css", _) => asset("text/css; charset=utf-8", pages::STYLE),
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
            ("/_messor/frame.js", _) => asset(SCRIPT, include_str!("../../assets/frame.js")),
            ("/robots.txt", _) => Ok(Reply::text(StatusCode::OK, "User-agent: *\nDisallow: /")),
            ("/cdx", _) => self.cdx(),
            ("/", _) => self.home(),
            (_, Some(Address::TimeGate(url))) => self.time_gate(&url),
            (_, Some(Address::TimeMap(url))) => self.time_map(&url),
            (_, Some(Address::Timeline(until, url))) => self.timeline(until, &url),
            (_, Some(Address::Search(text))) => self.search(&text, ""),
            _ => match target.strip_prefix("/_messor/banner/").and_then(Address::parse) {
                Some(Address::Capture(stamp, _, url)) => self.banner(stamp, &url),
                _ => Ok(Reply::text(
                    StatusCode::NOT_FOUND,
                    "There is no such page. Captures are at /web/TIME/URL",
                )),
            },
        }
    }

    fn home(&self) -> io::Result<Reply> {
        let argument = |wanted| self.arguments().find(|(name, _)| name == wanted).unwrap_or_default().1;
        match argument("q").trim() {
            "" => self.own_page(
                StatusCode::OK,
                &pages::Sites::new(self.catalog, &self.options.title, &argument("from"))?,
            ),
            text => self.search(text, &argument("from")),
        }
    }

    fn search(&self, text: &str, from: &str) -> io::Result<Reply> {
        self.own_page(StatusCode::OK, &pages::Search::new(self.catalog, &self.options.title, text, from)?)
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
        .with(CACHE_CONTROL, "no-cache"))
}
