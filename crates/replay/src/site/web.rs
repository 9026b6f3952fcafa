//! Decides what a request for a capture gets: the capture, a page about it, or a redirect.

use std::io;

use http::header::VARY;
use http::{Method, StatusCode};
use itertools::Itertools;
use messor_collection::{Stamp, is_same};
use messor_model::Call;
use messor_warc::{call_query, surt};
use url::{Position, Url};

use super::address::Address;
use super::{Body, Manner, Purpose, Reply, Visit, prefix};
use crate::lookup::{self, Found, Need, Wanted};

/// In seconds. A capture that is later than this is of another visit.
const SAME_VISIT: u64 = 3600;
/// A main site may have turned out to be an alias itself.
const ALIAS_HOPS: usize = 4;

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
                None if let Some(main) = self.on_main_site(stamp, manner, url, &chosen)? => {
                    let mut reply = Reply::redirect(
                        StatusCode::TEMPORARY_REDIRECT,
                        &format!("{}{main}", prefix(stamp, manner)),
                    );
                    reply.0.extensions_mut().insert(Outcome::Respelled(url.clone()));
                    reply
                }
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

    /// A harvest keeps only a sample of an alias. What is blocked under one name is not shown under the other.
    fn on_main_site(
        &self,
        stamp: Stamp,
        manner: Manner,
        url: &Url,
        chosen: &[String],
    ) -> io::Result<Option<Url>> {
        let is_open = |url: &Url| !self.catalog.index.rules().blocks(url.as_str());
        let main = |url: &Url| is_open(url).then(|| (self.options.main_url)(url, stamp)).flatten();
        for other in std::iter::successors(main(url), main).take(ALIAS_HOPS) {
            if self.find(stamp, manner, &other, chosen)?.is_some() {
                return Ok(Some(other));
            }
        }
        Ok(None)
    }

    fn find(&self, stamp: Stamp, manner: Manner, url: &Url, chosen: &[String]) -> io::Result<Option<Found>> {
        let call = self.call().or_else(|| matches!(self.purpose, Purpose::Data).then(Call::of_any_type));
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
        // A PDF's viewer runs none of the site's code, and stays with the page that has to find its place.
        let is_pdf = found.stored.media_type() == "application/pdf";
        if is_shown && !is_pdf && self.origins.is_pages && !self.origins.is_home_of(url) {
            let home = self.origins.pages_of(url);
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
