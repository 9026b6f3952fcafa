//! Decides what a request for a capture gets: the capture, the banner around it, a redirect or a reason.

use std::io;

use http::header::{CACHE_CONTROL, VARY};
use http::{Method, StatusCode};
use messor_collection::{Stamp, is_same};
use messor_model::Call;
use messor_warc::call_query;
use url::{Position, Url};

use super::address::Address;
use super::{Manner, Purpose, Reply, Visit, prefix};
use crate::lookup::{self, Found, Need, Wanted};
use crate::pages::{Banner, Frame, Missing, Timeline};

/// What became of a request for a capture. It travels with the response, for `check`.
#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    Served(Url),
    /// The capture is under another spelling of the URL.
    Respelled(Url),
    Missing(Url),
}

impl Visit<'_> {
    pub(super) fn capture(&self, stamp: Stamp, manner: Manner, url: &Url) -> io::Result<Reply> {
        let is_reader = match manner {
            Manner::Framed => matches!(self.purpose, Purpose::Top | Purpose::Navigation),
            Manner::Bare => self.purpose == Purpose::Top,
            Manner::Raw => false,
        };
        let reply = if is_reader && (self.origins.is_pages || manner == Manner::Bare) {
            Reply::redirect(
                StatusCode::FOUND,
                &format!("{}{}{url}", self.origins.own, prefix(stamp, Manner::Framed)),
            )
        } else {
            match self.find(stamp, manner, url)? {
                None => self.missing(stamp, url, is_reader)?,
                Some(found) if is_reader && found.stored.redirect().is_none() => self.frame(&found, url)?,
                Some(found) => self.found(found, stamp, manner, url)?,
            }
        };
        // Any header that a script sets may choose another capture.
        let is_scripts = matches!(self.purpose, Purpose::Data);
        Ok(reply.with(VARY, if is_scripts { "*" } else { "sec-fetch-dest, upgrade-insecure-requests" }))
    }

    fn find(&self, stamp: Stamp, manner: Manner, url: &Url) -> io::Result<Option<Found>> {
        let call = self.call();
        let need = match self.purpose {
            Purpose::Script | Purpose::Style | Purpose::Picture => Need::File,
            Purpose::Data => Need::Data,
            _ => Need::Page,
        };
        let plain = Wanted { url, stamp, post: None, need, is_literal: manner == Manner::Raw };
        let Some(call) = call else { return lookup::find(self.catalog, plain) };
        let own = || lookup::find(self.catalog, Wanted { post: Some(&call_query(&call)), ..plain });
        match call.method {
            messor_model::Method::Post => own(),
            // A call is filed apart only if its URL was also fetched plainly.
            messor_model::Method::Get => own()?
                .filter(|found| !found.is_near)
                .map_or_else(|| lookup::find(self.catalog, plain), |own| Ok(Some(own))),
            messor_model::Method::Head => {
                lookup::find(self.catalog, plain)?.map_or_else(own, |whole| Ok(Some(whole)))
            }
        }
    }

    fn call(&self) -> Option<Call> {
        let method = messor_model::Method::named(self.request.method().as_str())?;
        let is_scripts = matches!(self.purpose, Purpose::Data) || self.request.method() == Method::POST;
        let headers = self.request.headers().iter().filter(|_| is_scripts);
        let headers = headers.filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        Call::new(method, headers, self.request.body().to_vec())
    }

    /// A document moves to its capture's own time and URL, since its relative links start from there.
    fn found(&self, found: Found, stamp: Stamp, manner: Manner, url: &Url) -> io::Result<Reply> {
        let (own_stamp, own_url) =
            (found.stored.capture.stamp, if found.is_near { url } else { &found.stored.url });
        let has_moved = match self.purpose.is_document() {
            true => own_stamp != stamp || !is_same(own_url.as_str(), url.as_str()),
            false => !is_same(own_url.path(), url.path()),
        };
        let is_plain = manner != Manner::Raw && self.request.method() != Method::POST;
        if has_moved && is_plain && found.stored.redirect().is_none() {
            let stamp = if self.purpose.is_document() { own_stamp } else { stamp };
            let mut reply =
                Reply::redirect(StatusCode::FOUND, &format!("{}{own_url}", prefix(stamp, manner)));
            reply.0.extensions_mut().insert(Outcome::Respelled(url.clone()));
            return Ok(reply);
        }
        let mut reply = self.replay(found, stamp, manner, url)?;
        reply.0.extensions_mut().insert(Outcome::Served(url.clone()));
        Ok(reply)
    }

    fn frame(&self, found: &Found, url: &Url) -> io::Result<Reply> {
        let banner = Banner::new(self.catalog, url, Some(found))?;
        let source = format!(
            "{}{}{}",
            self.origins.pages,
            prefix(found.stored.capture.stamp, Manner::Bare),
            banner.url
        );
        let reply = self.own_page(StatusCode::OK, &Frame { banner, source })?;
        Ok(self.with_memento_headers(reply, &found.stored))
    }

    pub(super) fn banner(&self, stamp: Stamp, url: &Url) -> io::Result<Reply> {
        let found = self.find(stamp, Manner::Bare, url)?;
        self.own_page(StatusCode::OK, &Banner::new(self.catalog, url, found.as_ref())?)
    }

    pub(super) fn timeline(&self, until: Stamp, url: &Url) -> io::Result<Reply> {
        match Timeline::new(self.catalog, &self.options.title, url, until)? {
            Some(timeline) => self.own_page(StatusCode::OK, &timeline),
            None => self.missing(until, url, true),
        }
    }

    /// `is_own` says that the answer fills a tab, and is not in an archived page's place.
    pub(super) fn missing(&self, stamp: Stamp, url: &Url, is_own: bool) -> io::Result<Reply> {
        let index = &self.catalog.index;
        let is_blocked = index.rules().blocks(url.as_str());
        let status =
            if is_blocked { StatusCode::UNAVAILABLE_FOR_LEGAL_REASONS } else { StatusCode::NOT_FOUND };
        let mut reply = if is_own || self.purpose.is_document() || self.purpose == Purpose::Unknown {
            let absence = (!is_blocked).then(|| (self.options.explain)(url)).flatten();
            let page =
                Missing::new(&self.options.title, &self.origins.own, url, stamp, index, absence, is_own)?;
            if is_own {
                self.own_page(status, &page)?
            } else {
                super::page(status, &page, &self.origins.notice_policy())?
            }
        } else {
            Reply::text(status, "Not in the archive").with(CACHE_CONTROL, "no-cache")
        };
        reply.0.extensions_mut().insert(Outcome::Missing(url.clone()));
        Ok(reply)
    }

    /// The archived document that a request came from.
    pub(super) fn referrer(&self) -> Option<(Stamp, Url)> {
        let referrer = Url::parse(self.header("referer")?).ok()?;
        match Address::parse(referrer[Position::BeforePath..].strip_prefix("/web/")?)? {
            Address::Capture(stamp, Manner::Bare, url) => Some((stamp, url)),
            _ => None,
        }
    }

    /// A path from the site's root that got past all rewriting belongs to the page that asked for it.
    pub(super) fn stray(&self) -> Reply {
        let meant = self.referrer().and_then(|(stamp, page)| Some((stamp, page.join(self.target()).ok()?)));
        match meant {
            Some((stamp, url)) => Reply::redirect(
                StatusCode::TEMPORARY_REDIRECT,
                &format!("{}{url}", prefix(stamp, Manner::Bare)),
            ),
            None if self.purpose == Purpose::Top => Reply::redirect(StatusCode::FOUND, &self.origins.own),
            None => Reply::text(StatusCode::NOT_FOUND, "Only archived pages are served under this name"),
        }
    }
}
