//! The routes of `serve`: a request in, a response out, with no sockets.

mod address;
mod capture;
mod cdx;
mod memento;
mod origins;
mod purpose;
mod ranges;
mod reply;
mod web;

use std::io;
use std::path::PathBuf;

use askama::Template;
use bytes::Bytes;
use http::header::{self, CACHE_CONTROL, CONTENT_SECURITY_POLICY};
use http::{Method, Request, StatusCode};
use url::{Url, form_urlencoded};

use crate::archive::Catalog;
use crate::error::Context;
use crate::pages;
use address::Address;
pub(crate) use address::{Manner, prefix, typed_url};
use origins::Origins;
pub(crate) use origins::TWIN;
use purpose::Purpose;
pub(crate) use reply::{Body, Pieces, Reply};
pub(crate) use web::Outcome;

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

/// Why a harvest does not have a URL.
pub struct Absence {
    /// In words.
    pub reason: String,
    /// The URLs from the seed to the page that named it.
    pub via: Vec<String>,
    /// When that harvest began, in 14 digits.
    pub harvest: String,
}

/// Asks a collection's harvests about a URL.
pub type Explain = Box<dyn Fn(&Url) -> Option<Absence> + Send + Sync>;

/// How a collection is served.
pub struct SiteOptions {
    /// The file of access rules. It is read when it appears, and whenever it changes.
    pub access: Option<PathBuf>,
    /// The server's public names. Each has a twin, with `messor-pages.` in front, that leads here too.
    pub hosts: Vec<String>,
    /// The collection's name, for its pages.
    pub title: String,
    /// Tells why a page is missing.
    pub explain: Explain,
}

pub(crate) struct Site {
    pub(crate) options: SiteOptions,
    /// Whether it is meant for this machine only.
    pub(crate) is_private: bool,
}

/// One request, and all that its answer depends on.
struct Visit<'a> {
    request: &'a Request<Bytes>,
    catalog: &'a Catalog,
    options: &'a SiteOptions,
    origins: Origins,
    purpose: Purpose,
}

impl Site {
    /// Call this on a stack of [`messor_extract::STACK_SIZE`].
    pub(crate) fn answer(&self, catalog: &Catalog, request: &Request<Bytes>) -> io::Result<Reply> {
        let Some(origins) = Origins::of(request.headers(), &self.options.hosts, self.is_private) else {
            let advice = "messor does not serve under this host name; name it with --host";
            return Ok(Reply::text(StatusCode::MISDIRECTED_REQUEST, advice));
        };
        let purpose = Purpose::of(request.headers());
        let reply = Visit { request, catalog, options: &self.options, origins, purpose }.answer()?;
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
        let asset = |media_type, text: &'static str| {
            Ok(self.shared(Reply::new(StatusCode::OK, media_type, text).with(CACHE_CONTROL, "max-age=300")))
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
                Ok(self.preflight())
            }
            (_, Some(Address::Capture(stamp, manner, url))) => self.capture(stamp, manner, &url),
            _ if self.origins.is_twin || self.purpose.is_from_a_page() && self.referrer().is_some() => {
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
        let html = page.render().cannot("write", "a page")?;
        Ok(Reply::new(status, "text/html; charset=utf-8", html)
            .with(CONTENT_SECURITY_POLICY, self.origins.own_policy())
            .with(CACHE_CONTROL, "no-cache"))
    }

    /// Lets a page without an origin read this.
    fn shared(&self, reply: Reply) -> Reply {
        if !self.origins.is_shared() {
            return reply;
        }
        reply.with(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*").with(header::ACCESS_CONTROL_EXPOSE_HEADERS, "*")
    }

    fn preflight(&self) -> Reply {
        self.shared(Reply::of(StatusCode::NO_CONTENT, Body::Whole(Bytes::new())))
            .with(header::ACCESS_CONTROL_ALLOW_METHODS, "*")
            .with(header::ACCESS_CONTROL_ALLOW_HEADERS, "*, authorization")
    }
}
