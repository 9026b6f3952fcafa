//! Decides what a request for a capture gets: the capture, the banner around it, a redirect or a reason.

use std::io;

use http::header::{CACHE_CONTROL, VARY};
use http::{Method, StatusCode};
use itertools::Itertools;
use messor_collection::{Stamp, is_same, of_key};
use messor_model::Call;
use messor_warc::{call_query, surt};
use url::{Position, Url};

use super::address::Address;
use super::{Body, Manner, Purpose, Reply, Visit, prefix};
use crate::lookup::{self, Found, Need, Wanted};
use crate::pages::{Banner, Comparison, Frame, Missing, Timeline, nearest_pages, shown_part};
use crate::typed_url::typed_url;

/// In seconds. A capture that is later than this is of another visit.
const SAME_VISIT: u64 = 3600;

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
        let (url, chosen) = lookup::chosen_in(url);
        let url = &url;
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
            match self.find(stamp, manner, url, &chosen)? {
                // Without its frame, a reloaded page would lose the way back through the frame's history.
                None if is_reader => self.frame(None, stamp, url)?,
                None => self.missing(stamp, url, false)?,
                Some(found) if is_reader && found.stored.redirect().is_none() => {
                    self.frame(Some(&found), stamp, url)?
                }
                Some(found) => self.found(found, stamp, manner, url)?,
            }
        };
        // Any header that a script sets may choose another capture.
        let is_scripts = matches!(self.purpose, Purpose::Data);
        let own = reply.0.headers().get(VARY).and_then(|own| own.to_str().ok()).into_iter();
        let vary = own.chain(["sec-fetch-dest, upgrade-insecure-requests"]).join(", ");
        Ok(reply.with(VARY, if is_scripts { "*" } else { &vary }))
    }

    fn find(&self, stamp: Stamp, manner: Manner, url: &Url, chosen: &[String]) -> io::Result<Option<Found>> {
        let call = self.call();
        let need = match self.purpose {
            Purpose::Script | Purpose::Style | Purpose::Picture => Need::File,
            Purpose::Data => Need::Data,
            _ => Need::Page,
        };
        let plain = Wanted { need, is_literal: manner == Manner::Raw, chosen, ..Wanted::new(url, stamp) };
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
        let is_shown =
            self.purpose.is_document() && manner != Manner::Raw && found.stored.redirect().is_none();
        let home = self.origins.pages_of(url);
        // A PDF's viewer runs none of the site's code, and stays with the page that has to find its place.
        let is_pdf = found.stored.media_type() == "application/pdf";
        if is_shown && !is_pdf && self.origins.is_pages && !self.origins.is_home_of(url) {
            return Ok(Reply::redirect(
                StatusCode::TEMPORARY_REDIRECT,
                &format!("{home}{}{url}", prefix(stamp, manner)),
            ));
        }
        let viewer = if is_shown { self.viewer(&found.stored)? } else { None };
        let mut reply = viewer.map_or_else(|| self.replay(found, stamp, manner, url), Ok)?;
        reply.0.extensions_mut().insert(Outcome::Served(url.clone()));
        Ok(reply)
    }

    fn frame(&self, found: Option<&Found>, asked: Stamp, url: &Url) -> io::Result<Reply> {
        let banner = Banner::new(self.catalog, self.words(), url, found)?;
        let stamp = found.map_or(asked, |found| found.stored.capture.stamp);
        let home = self
            .origins
            .pages_of(found.filter(|found| !found.is_near).map_or(url, |found| &found.stored.url));
        let frame = Frame { source: format!("{home}{}{}", prefix(stamp, Manner::Bare), banner.url), banner };
        Ok(match found {
            Some(found) => self.with_memento_headers(self.own_page(StatusCode::OK, &frame)?, &found.stored),
            None => self.own_page(self.status_of_missing(url), &frame)?,
        })
    }

    pub(super) fn banner(&self, stamp: Stamp, url: &Url) -> io::Result<Reply> {
        let found = lookup::find(self.catalog, Wanted::new(url, stamp))?;
        self.own_page(StatusCode::OK, &Banner::new(self.catalog, self.words(), url, found.as_ref())?)
    }

    /// For a page that has set a cookie and loads itself again, as its harvest may have done. Without a second
    /// capture it gets the same one, unless the cookie was no news, which would make a circle.
    pub(super) fn again(&self, stamp: Stamp, url: &Url, has_news: bool) -> io::Result<Reply> {
        let later = self.catalog.index.since(&surt(url.as_str()), stamp)?;
        let second = later
            .filter_ok(|other| other.stamp > stamp && !other.redirects() && other.is_of(url))
            .next()
            .transpose()?;
        Ok(match second.map(|second| second.stamp).filter(|later| later.seconds_from(stamp) < SAME_VISIT) {
            None if !has_news => Reply::of(StatusCode::NO_CONTENT, Body::Whole(Default::default())),
            later => Reply::redirect(
                StatusCode::FOUND,
                &format!("{}{url}", prefix(later.unwrap_or(stamp), Manner::Bare)),
            ),
        })
    }

    pub(super) fn timeline(&self, until: Stamp, url: &Url) -> io::Result<Reply> {
        match Timeline::new(self.catalog, &self.options.title, self.words(), url, until)? {
            Some(timeline) => self.own_page(StatusCode::OK, &timeline),
            None => self.missing(until, url, true),
        }
    }

    pub(super) fn comparison(&self) -> io::Result<Reply> {
        let time = |name| Stamp::end_of(&self.argument(name));
        let (Some(url), Some(from), Some(to)) = (typed_url(&self.argument("url")), time("from"), time("to"))
        else {
            let advice = "Name a URL and two times: /compare?url=example.org&from=2020&to=2024";
            return Ok(Reply::text(StatusCode::BAD_REQUEST, advice));
        };
        // A year stands for the page as it was by then, however near the next capture is.
        let at = |stamp: Stamp| {
            let (key, index) = (surt(url.as_str()), &self.catalog.index);
            let by_then =
                index.backward(of_key(&key).start..format!("{key} {stamp}~"))?.next().transpose()?;
            let stamp = by_then.map_or(stamp, |capture| capture.stamp);
            lookup::find(self.catalog, Wanted { must_arrive: true, ..Wanted::new(&url, stamp) })
        };
        let Some((old, new)) = at(from)?.zip(at(to)?) else { return self.missing(to, &url, true) };
        let _turn = self.turns.take();
        self.own_page(
            StatusCode::OK,
            &Comparison::new(&self.options.title, self.words(), &url, [old.stored, new.stored])?,
        )
    }

    fn status_of_missing(&self, url: &Url) -> StatusCode {
        let is_blocked = self.catalog.index.rules().blocks(url.as_str());
        if is_blocked { StatusCode::UNAVAILABLE_FOR_LEGAL_REASONS } else { StatusCode::NOT_FOUND }
    }

    /// `is_own` says that the answer fills a tab, and is not in an archived page's place.
    pub(super) fn missing(&self, stamp: Stamp, url: &Url, is_own: bool) -> io::Result<Reply> {
        let (index, status) = (&self.catalog.index, self.status_of_missing(url));
        let is_blocked = status != StatusCode::NOT_FOUND;
        let mut reply = if is_own || self.purpose.is_document() || self.purpose == Purpose::Unknown {
            let absence = (!is_blocked).then(|| (self.options.explain)(url)).flatten();
            let page = Missing {
                collection: &self.options.title,
                words: self.words(),
                origin: &self.origins.own,
                url,
                stamp,
                is_blocked,
                embargo: index.rules().embargo(),
                absence: absence.map(|absence| shown_part(absence, url, index)).transpose()?.flatten(),
                nearest: if is_blocked { Vec::new() } else { nearest_pages(index, url)? },
                has_header: is_own,
            };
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
