//! Turns a capture into a response: its headers made harmless, and its body decoded and rewritten.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};

use http::header::{self, HeaderName};
use http::{HeaderValue, StatusCode};
use messor_collection::{Stamp, Stored};
use messor_extract::spans::Language;
use messor_extract::{MAX_BODY, decode};
use messor_model::header_values;
use url::Url;

use super::reply::SMALL;
use super::{Body, Manner, Purpose, Reply, Visit, prefix, ranges};
use crate::lookup::{Found, Need, Wanted, callback, find};
use crate::rewrite::{self, Links, Start, Stream};

/// These keep their names, as do most that start with `x-`, which is where sites put data for their scripts.
const KEPT: [&str; 5] =
    ["content-type", "content-language", "content-disposition", "content-range", "last-modified"];
/// Browsers and proxies would obey these.
const ORDERS: [&str; 9] = [
    "x-accel-",
    "x-archive-",
    "x-content-",
    "x-frame-",
    "x-lighttpd-",
    "x-reproxy-",
    "x-sendfile",
    "x-webkit-",
    "x-xss-",
];

impl Visit<'_> {
    pub(super) fn replay(
        &self,
        found: Found,
        stamp: Stamp,
        manner: Manner,
        asked: &Url,
    ) -> io::Result<Reply> {
        let Found { mut stored, is_near } = found;
        // A module has to have one address however it is reached, so a page's parts keep the page's time.
        let stamp = if manner == Manner::Framed && stored.redirect().is_none() {
            stored.capture.stamp
        } else {
            stamp
        };
        let status = StatusCode::from_u16(stored.status).unwrap_or(StatusCode::OK);
        let mut reply = Reply::of(status, Body::Whole(Default::default()));
        copy_headers(&stored, &mut reply);
        let media_type = stored.media_type();
        reply = self
            .with_memento_headers(reply, &stored)
            .with(
                header::CONTENT_SECURITY_POLICY,
                self.origins.capture_policy(&media_type, manner == Manner::Raw, asked),
            )
            .with(header::CACHE_CONTROL, "private, max-age=60");
        if media_type == "application/pdf" {
            // It has no sandbox, so no browser may find another type in the label.
            reply =
                reply.with(header::CONTENT_TYPE, &media_type).with(header::X_CONTENT_TYPE_OPTIONS, "nosniff");
        }
        if is_near {
            reply = reply.with("messor-near-match", stored.url.as_str());
        }
        if let Some(cause) = &stored.cut {
            reply = reply.with("messor-truncated", cause);
        }
        if let Some(target) = stored.redirect() {
            return Ok(reply.with(header::LOCATION, format!("{}{target}", prefix(stamp, manner))));
        }

        let mut body = Vec::new();
        let mut is_whole = stored.read_up_to(SMALL, &mut body)?;
        let is_encoded = stored.header("content-encoding").is_some();
        let language = self.language(&stored, &body);
        if manner != Manner::Raw && (is_encoded || language.is_some() || Stream::of(&body).is_some()) {
            // Packed text is several times its size.
            let _turn = (!is_whole || is_encoded && body.len() > SMALL / 8).then(|| self.turns.take());
            is_whole = is_whole || stored.read_up_to(MAX_BODY, &mut body)?;
            let prefix = prefix(stamp, Manner::Bare);
            let links = Links::new(&prefix, stored.url.clone());
            if is_whole && let Some((changed, body)) = adapt(&stored, &body, language, &links, asked) {
                let body = self.with_kept_renditions(body, &stored, &links)?;
                let reply = changed.into_iter().fold(reply, |reply, (name, value)| reply.with(name, value));
                return Ok(ranges::of_bytes(reply, self.header("range"), body));
            }
        }
        if let Some(coding) = stored.codings() {
            reply = reply.with(header::CONTENT_ENCODING, coding);
        }
        if is_whole {
            return Ok(ranges::of_bytes(reply, self.header("range"), body));
        }
        // What was read in the hope of rewriting it must not wait in memory.
        if body.len() > SMALL {
            (body, stored.payload) = (Vec::new(), self.catalog.payload_of(&stored)?);
        }
        let range = self.header("range").filter(|_| status == StatusCode::OK);
        if ranges::is_far(range, stored.payload.length(), stored.holder().length)
            && let Some((file, length)) = self.unpacked.of(self.catalog, &stored)
        {
            return Ok(ranges::of_file(reply, range, file, length));
        }
        let length = match (stored.payload.length(), range) {
            (None, Some(_)) => Some(io::copy(&mut self.catalog.payload_of(&stored)?, &mut io::sink())?),
            (length, _) => length,
        };
        ranges::of_reader(reply, range, Cursor::new(body).chain(stored.payload), length)
    }

    /// Any body but a stream's manifest stays as it is.
    fn with_kept_renditions(&self, body: Vec<u8>, stored: &Stored, links: &Links) -> io::Result<Vec<u8>> {
        let Some(stream) = Stream::of(&body) else { return Ok(body) };
        let Ok(text) = str::from_utf8(&body) else { return Ok(body) };
        let has = |url: &Url| {
            let found =
                find(self.catalog, Wanted { need: Need::Data, ..Wanted::new(url, stored.capture.stamp) })?;
            Ok(found.is_some_and(|found| found.stored.status < 400))
        };
        let text = stream.offer(text, &stored.url, has)?;
        let is_for_browser = stream == Stream::Hls && self.purpose == Purpose::Picture;
        Ok(if is_for_browser { rewrite::rewrite_playlist(&text, links) } else { text }.into())
    }

    /// Markup that a script fetches is left alone, and rewritten if the script puts it into the page.
    fn language(&self, stored: &Stored, start: &[u8]) -> Option<Language> {
        let media_type = stored.media_type();
        let by_type = match media_type.as_str() {
            "text/html" => Some(Language::Html),
            "application/xhtml+xml" | "image/svg+xml" | "application/xml" | "text/xml" => Some(Language::Xml),
            "text/css" => Some(Language::Css),
            name if name.ends_with("javascript") || name.ends_with("ecmascript") => Some(Language::Script),
            "" => decode(&stored.borrowed_headers(), start, 512)
                .0
                .trim_ascii_start()
                .starts_with(b"<")
                .then_some(Language::Html),
            _ => None,
        };
        let is_markup = matches!(by_type, Some(Language::Html | Language::Xml));
        match self.purpose {
            Purpose::Script => Some(Language::Script),
            Purpose::Style if by_type != Some(Language::Xml) => Some(Language::Css),
            Purpose::Style | Purpose::Picture => None,
            Purpose::Top | Purpose::Frame | Purpose::Navigation => by_type.filter(|_| is_markup),
            Purpose::Data => by_type.filter(|_| !is_markup),
            Purpose::Unknown => by_type,
        }
    }
}

type Changed = Vec<(HeaderName, String)>;

/// The decoded and rewritten body, and the headers that change with it. `None` if it unpacks to too much.
fn adapt(
    stored: &Stored,
    body: &[u8],
    language: Option<Language>,
    links: &Links,
    asked: &Url,
) -> Option<(Changed, Vec<u8>)> {
    let headers = stored.borrowed_headers();
    let (mut body, mut changed) = (decode(&headers, body, MAX_BODY).0, Changed::new());
    if body.len() == MAX_BODY {
        return None;
    }
    if let Some((old, new)) = callback(&stored.url).zip(callback(asked))
        && let Some(at) =
            memchr::memmem::find(&body, old.as_bytes()).filter(|_| language == Some(Language::Script))
    {
        body = Cow::Owned([&body[..at], new.as_bytes(), &body[at + old.len()..]].concat());
    }
    if let Some(refresh) = stored.header("refresh").map(String::from_utf8_lossy) {
        changed.push((header::REFRESH, rewrite::refresh(&refresh, links).unwrap_or(refresh.into_owned())));
    }
    let cookies = header_values(headers.iter().copied(), "set-cookie");
    let cookies = cookies.map(|cookie| String::from_utf8_lossy(cookie).into_owned()).collect();
    let start = Start { clock: stored.capture.stamp, cookies };
    let Some(rewritten) =
        language.and_then(|language| rewrite::rewrite(language, &headers, &body, links, &start))
    else {
        return Some((changed, body.into_owned()));
    };
    if stored.media_type().is_empty() && language == Some(Language::Html) {
        changed.push((header::CONTENT_TYPE, "text/html".to_owned()));
    }
    Some((changed, rewritten))
}

fn copy_headers(stored: &Stored, reply: &mut Reply) {
    for (name, value) in stored.headers.iter().take(200) {
        let is_data = name.starts_with("x-") && !ORDERS.iter().any(|start| name.starts_with(start));
        // Browsers refuse a response in which some of these disagree.
        let is_kept = KEPT.contains(&name.as_str()) && stored.header(name) == Some(value);
        let name = if is_data || is_kept { name.clone() } else { format!("x-archive-orig-{name}") };
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::from_bytes(value)) {
            reply.0.headers_mut().append(name, value);
        }
    }
}
