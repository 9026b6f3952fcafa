//! Answers with messor's own pages: the lists, the banner, the timeline, comparisons and reasons.

use std::io;

use http::StatusCode;
use http::header::CACHE_CONTROL;
use messor_collection::{Stamp, of_key};
use messor_warc::surt;
use url::Url;

use super::{Manner, Outcome, Purpose, Reply, Visit, prefix};
use crate::lookup::{self, Found, Wanted};
use crate::pages::{Banner, Comparison, Frame, Missing, Search, Sites, Timeline, nearest_pages, shown_part};
use crate::typed_url::typed_url;

impl Visit<'_> {
    pub(super) fn home(&self) -> io::Result<Reply> {
        match self.argument("q").trim() {
            "" => self.own_page(
                StatusCode::OK,
                &Sites::new(self.catalog, &self.options.title, self.words(), &self.argument("from"))?,
            ),
            // An address has a dot or a slash, and no space.
            text if self.searcher().is_some()
                && self.arguments().all(|(name, _)| name == "q")
                && (text.contains([' ', '"']) || !text.contains(['.', '/']) || text.starts_with("site:")) =>
            {
                Ok(Reply::redirect(
                    StatusCode::FOUND,
                    &format!("/search?{}", self.request.uri().query().unwrap_or_default()),
                ))
            }
            text => self.search(text),
        }
    }

    pub(super) fn search(&self, text: &str) -> io::Result<Reply> {
        let (from, is_anywhere) = (self.argument("from"), !self.argument("anywhere").is_empty());
        let page = Search::new(self.catalog, &self.options.title, self.words(), text, &from, is_anywhere)?;
        self.own_page(StatusCode::OK, &page)
    }

    pub(super) fn frame(&self, found: Option<&Found>, asked: Stamp, url: &Url) -> io::Result<Reply> {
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

    /// Whether a rule closes the URL, or it has captures that were made with a secret.
    fn status_of_missing(&self, url: &Url) -> StatusCode {
        let (index, rules) = (&self.catalog.index, self.catalog.index.rules());
        let has_granted = || {
            let all = index.unrestricted().forward(of_key(&surt(url.as_str())));
            all.is_ok_and(|all| {
                all.flatten().any(|it| it.is_granted() && index.withholds(it.subject(), it.filename()))
            })
        };
        let is_blocked = rules.blocks(url.as_str()) || rules.closure(url.as_str()).is_some() || has_granted();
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
                closure: index.rules().closure(url.as_str()),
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
}
