//! The bytes of a request. No value can add a line to it, and no credentials get into it.

use std::net::IpAddr;
use std::time::Duration;

use url::{Position, Url};

const ACCEPT: &str = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";
/// As in browsers, a longer referer is cut to its origin.
const LONGEST_REFERER: usize = 4096;
const RESERVED: [&str; 6] =
    ["authorization", "proxy-authorization", "host", "connection", "content-length", "transfer-encoding"];

/// One GET or POST.
#[derive(Clone, Debug)]
pub struct Request {
    /// An http or https URL. Its credentials and fragment are not sent.
    pub url: Url,
    /// From [`Client::resolve`](crate::Client::resolve); tried in turn, with a staggered start.
    pub ips: Vec<IpAddr>,
    /// The page that named the URL. An https page is not disclosed to an http server.
    pub referer: Option<String>,
    /// From [`CookieJar::header`](crate::CookieJar::header).
    pub cookie: Option<Vec<u8>>,
    /// These replace standard headers of the same name. Credentials and framing headers are dropped.
    pub extra_headers: Vec<(&'static str, String)>,
    /// A media type and a body, to send a POST. It gets a fresh connection and is never sent twice.
    /// An empty media type is left out.
    pub post: Option<(String, Vec<u8>)>,
    /// The longest payload that is kept whole.
    pub max_size: Option<u64>,
    /// The time for everything, from connecting to the last byte.
    pub deadline: Duration,
    /// How long to pool the connection afterwards. `None` sends `Connection: close`.
    pub keep_alive: Option<Duration>,
}

impl Request {
    /// A request `to_proxy` names the whole URL.
    pub(crate) fn to_bytes(&self, user_agent: &str, to_proxy: bool) -> Vec<u8> {
        let authority = &self.url[Position::BeforeHost..Position::AfterPort];
        let target = &self.url[Position::BeforePath..Position::AfterQuery];
        let (scheme, origin) = if to_proxy { ("http://", authority) } else { ("", "") };
        let mut bytes = Vec::with_capacity(512);
        let method = if self.post.is_some() { "POST " } else { "GET " };
        for part in [method, scheme, origin, target, " HTTP/1.1\r\nHost: ", authority, "\r\n"] {
            bytes.extend_from_slice(part.as_bytes());
        }

        let referer = self.disclosable_referer();
        let sender = self.post.as_ref().and_then(|_| self.sender());
        let media_type = self.post.as_ref().map(|post| post.0.as_bytes()).filter(|text| !text.is_empty());
        let standard = [
            ("User-Agent", Some(user_agent.as_bytes())),
            ("Accept", Some(ACCEPT.as_bytes())),
            ("Accept-Encoding", Some(b"gzip")),
            ("Referer", referer.as_deref().map(str::as_bytes)),
            ("Cookie", self.cookie.as_deref()),
            ("Origin", sender.as_deref().map(str::as_bytes)),
            ("Content-Type", media_type),
        ];
        for (name, value) in standard {
            let replaced = self.extra_headers.iter().any(|(extra, _)| extra.eq_ignore_ascii_case(name));
            if let Some(value) = value.filter(|_| !replaced) {
                push_field(&mut bytes, name, value);
            }
        }
        for (name, value) in &self.extra_headers {
            if super::head::is_token(name.as_bytes())
                && !RESERVED.iter().any(|r| r.eq_ignore_ascii_case(name))
            {
                push_field(&mut bytes, name, value.as_bytes());
            }
        }
        if let Some((_, body)) = &self.post {
            push_field(&mut bytes, "Content-Length", body.len().to_string().as_bytes());
        }
        push_field(
            &mut bytes,
            "Connection",
            if self.keep_alive.is_some() { b"keep-alive" } else { b"close" },
        );
        bytes.extend_from_slice(b"\r\n");
        bytes.extend_from_slice(self.post.as_ref().map_or(&[], |(_, body)| body));
        bytes
    }

    /// The referer's origin. As in browsers, it is `null` if it may not be disclosed.
    fn sender(&self) -> Option<String> {
        self.referer.as_ref()?;
        let page = self.disclosable_referer().and_then(|page| Url::parse(&page).ok());
        Some(page.map_or_else(|| "null".to_owned(), |page| page.origin().ascii_serialization()))
    }

    fn disclosable_referer(&self) -> Option<String> {
        let page = Url::parse(self.referer.as_deref()?).ok()?;
        if !matches!((page.scheme(), self.url.scheme()), ("http", _) | ("https", "https")) {
            return None;
        }
        let rest = &page[Position::BeforePath..Position::AfterQuery];
        let rest = if rest.len() > LONGEST_REFERER { "/" } else { rest };
        Some([page.scheme(), "://", &page[Position::BeforeHost..Position::AfterPort], rest].concat())
    }
}

fn push_field(bytes: &mut Vec<u8>, name: &str, value: &[u8]) {
    bytes.extend_from_slice(name.as_bytes());
    bytes.extend_from_slice(b": ");
    bytes.extend(value.iter().map(|&byte| if byte.is_ascii_control() { b' ' } else { byte }));
    bytes.extend_from_slice(b"\r\n");
}
