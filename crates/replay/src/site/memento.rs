//! Memento (RFC 7089): a capture's headers, the TimeGate and the TimeMap.

use std::io;

use http::StatusCode;
use http::header::{CONTENT_TYPE, LINK, VARY};
use itertools::Itertools;
use messor_collection::{Stamp, Stored, of_key};
use messor_warc::surt;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use url::Url;

use super::{Body, Manner, Reply, Visit, prefix};
use crate::lookup::{Wanted, find};

pub(super) const LINK_FORMAT: &str = "application/link-format";
const ENDS_A_LINK: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>');

fn link(start: &str, url: &str, relation: &str) -> String {
    format!("<{start}{}>; rel=\"{relation}\"", utf8_percent_encode(url, ENDS_A_LINK))
}

pub(super) fn memento_link(origin: &str, url: &str, stamp: Stamp, relation: &str) -> String {
    let link = link(&format!("{origin}{}", prefix(stamp, Manner::Framed)), url, relation);
    format!("{link}; datetime=\"{}\"", stamp.http_date())
}

impl Visit<'_> {
    /// `map` is the relation that the TimeMap has to the response.
    fn links(&self, url: &Url, map: &str) -> [String; 3] {
        let (origin, url) = (&self.origins.own, url.as_str());
        let map = link(&format!("{origin}/web/timemap/link/"), url, map);
        [
            link("", url, "original"),
            link(&format!("{origin}/web/"), url, "timegate"),
            format!("{map}; type=\"{LINK_FORMAT}\""),
        ]
    }

    fn link_header(&self, stored: &Stored) -> String {
        let memento = memento_link(&self.origins.own, stored.url.as_str(), stored.capture.stamp, "memento");
        format!("{}, {memento}", self.links(&stored.url, "timemap").join(", "))
    }

    pub(super) fn with_memento_headers(&self, reply: Reply, stored: &Stored) -> Reply {
        reply
            .with("memento-datetime", stored.capture.stamp.http_date().to_string())
            .with(LINK, self.link_header(stored))
    }

    pub(super) fn time_gate(&self, url: &Url) -> io::Result<Reply> {
        let Some(stamp) = self.header("accept-datetime").map_or(Some(Stamp::LATEST), Stamp::from_date) else {
            let advice = "Accept-Datetime reads like: Tue, 02 Jan 2024 03:04:05 GMT";
            return Ok(Reply::text(StatusCode::BAD_REQUEST, advice));
        };
        let Some(found) = find(self.catalog, Wanted::new(url, stamp))? else {
            return self.missing(stamp, url, true);
        };
        let url = if found.is_near { url } else { &found.stored.url };
        let memento =
            format!("{}{}{url}", self.origins.own, prefix(found.stored.capture.stamp, Manner::Framed));
        Ok(Reply::redirect(StatusCode::FOUND, &memento)
            .with(VARY, "accept-datetime")
            .with(LINK, self.link_header(&found.stored)))
    }

    pub(super) fn time_map(&self, url: &Url) -> io::Result<Reply> {
        let (index, range) = (&self.catalog.index, of_key(&surt(url.as_str())));
        let (first, last) = (index.forward(range.clone())?.next(), index.backward(range.clone())?.next());
        let Some((first, last)) = first.transpose()?.zip(last.transpose()?) else {
            return self.missing(Stamp::LATEST, url, true);
        };
        let (from, until) = (first.stamp.http_date(), last.stamp.http_date());
        let head = format!("{}; from=\"{from}\"; until=\"{until}\"", self.links(url, "self").join(",\n"));
        let origin = self.origins.own.clone();
        let mementos = index.forward(range)?.map_ok(move |capture| {
            let is = |end, word| if capture.is_same_record(end) { word } else { "" };
            let relation = format!("{}{}memento", is(&first, "first "), is(&last, "last "));
            format!(",\n{}", memento_link(&origin, capture.url(), capture.stamp, &relation))
        });
        let body = Body::of_lines([Ok(head)].into_iter().chain(mementos).chain([Ok("\n".into())]))?;
        Ok(Reply::of(StatusCode::OK, body).with(CONTENT_TYPE, LINK_FORMAT))
    }
}
