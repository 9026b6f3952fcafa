//! `/search`: the reader's page for finding pages by their words.

use std::io;

use http::StatusCode;
use http::header::CONTENT_SECURITY_POLICY;
use messor_collection::Stamp;
use messor_search::{Query, Results, Searcher};
use url::Url;

use super::{Reply, Visit};
use crate::lookup::{self, Wanted};
use crate::pages::{FILTERS, Findings};

const PAGES_AT_ONCE: usize = 10;
const PICTURES_AT_ONCE: usize = 24;
const SVG: &str = "image/svg+xml";
const LARGEST_PICTURE: usize = 8 << 20;

/// The operator is told why, and the reader is not.
fn unless_failed(found: Result<Results, messor_search::Error>) -> Option<Results> {
    found.inspect_err(|error| tracing::warn!("{error}")).ok()
}

impl Visit<'_> {
    pub(super) fn searcher(&self) -> Option<&Searcher> {
        self.options.searcher.as_ref().filter(|searcher| searcher.has_index())
    }

    /// `None` if there is no index, or it cannot be reached.
    pub(super) fn results(&self, query: &Query, offset: usize, limit: usize) -> Option<Results> {
        unless_failed(self.searcher()?.search(self.catalog, query, offset, limit))
    }

    pub(super) fn text_search(&self) -> io::Result<Reply> {
        let (text, offset) = (self.argument("q"), self.argument("offset").parse().unwrap_or(0));
        let mut query = Query::parse(&text);
        let mut filters = Vec::from_iter(FILTERS.map(|name| (name, self.argument(name).trim().to_owned())));
        filters.retain(|(name, value)| !value.is_empty() && query.filter(name, value));
        let at_once = if query.is_for_pictures() { PICTURES_AT_ONCE } else { PAGES_AT_ONCE };
        let found = self.searcher().map(|it| it.search_leniently(self.catalog, &query, offset, at_once));
        let results = found.and_then(unless_failed);
        let status = match (&results, self.searcher()) {
            (Some(_), _) => StatusCode::OK,
            (None, Some(_)) => StatusCode::SERVICE_UNAVAILABLE,
            (None, None) => StatusCode::NOT_FOUND,
        };
        let (collection, words) = (&self.options.title, self.words());
        let page =
            Findings { collection, words, text: &text, query: &query, filters, offset, at_once, results };
        let policy = self.origins.own_policy().replace("img-src", "img-src 'self'");
        Ok(self.own_page(status, &page)?.with(CONTENT_SECURITY_POLICY, policy))
    }

    /// A captured picture on messor's own origin, and so in a sandbox where an SVG's scripts cannot run.
    pub(super) fn picture(&self, stamp: Stamp, url: &Url) -> io::Result<Reply> {
        let (found, mut packed) = (lookup::find(self.catalog, Wanted::new(url, stamp))?, Vec::new());
        let Some(mut stored) = found.map(|found| found.stored) else {
            return Ok(Reply::text(StatusCode::NOT_FOUND, "Not in the archive"));
        };
        stored.read_up_to(LARGEST_PICTURE, &mut packed)?;
        let bytes =
            messor_extract::decode(&stored.borrowed_headers(), &packed, LARGEST_PICTURE).0.into_owned();
        let raster = infer::get(&bytes).filter(|kind| kind.matcher_type() == infer::MatcherType::Image);
        Ok(match raster.map(|kind| kind.mime_type()).or((stored.media_type() == SVG).then_some(SVG)) {
            Some(media_type) => {
                let mut reply = Reply::new(StatusCode::OK, media_type, "");
                let length = bytes.len();
                *reply.0.body_mut() = super::Body::of_bytes(bytes, 0..length);
                reply.with(
                    CONTENT_SECURITY_POLICY,
                    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:",
                )
            }
            None => Reply::text(StatusCode::NOT_FOUND, "There is no preview of this"),
        })
    }
}
