//! The bytes of a request. No value can add a line to it, and only [`Credentials`] bring a secret into it.

use std::net::IpAddr;
use std::time::Duration;

use messor_model::{Call, Method, Secret};
use url::{Position, Url};

const WITHHELD: &str = "[withheld]";
const ACCEPT: &str = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8";
/// As in browsers, a longer referer is cut to its origin.
const LONGEST_REFERER: usize = 4096;
const RESERVED: [&str; 6] =
    ["authorization", "proxy-authorization", "host", "connection", "content-length", "transfer-encoding"];

/// The values of the headers that hold secrets.
#[derive(Clone, Debug)]
pub struct Credentials {
    pub authorization: Option<Secret<String>>,
    /// They follow the request's own.
    pub cookie: Option<Secret<Vec<u8>>>,
    /// Whether a faulty certificate fails the request.
    pub need_sound_certificate: bool,
}

impl Credentials {
    /// The names of the headers.
    pub fn headers(&self) -> impl Iterator<Item = &'static str> {
        let both =
            [self.authorization.as_ref().map(|_| "Authorization"), self.cookie.as_ref().map(|_| "Cookie")];
        both.into_iter().flatten()
    }
}

/// One request, and how to carry it.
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
    /// The exchange that is given back says only that they were sent.
    pub credentials: Option<Credentials>,
    /// These replace standard headers of the same name. Credentials and framing headers are dropped.
    pub extra_headers: Vec<(&'static str, String)>,
    /// `None` for a plain GET. A POST gets a fresh connection and is never sent twice.
    pub call: Option<Call>,
    /// The longest payload that is kept whole.
    pub max_size: Option<u64>,
    /// The time for everything, from connecting to the last byte.
    pub deadline: Duration,
    /// How long to pool the connection afterwards. `None` sends `Connection: close`.
    pub keep_alive: Option<Duration>,
}

impl Request {
    pub(crate) fn method(&self) -> Method {
        Call::method_of(self.call.as_ref())
    }

    /// A request `to_proxy` names the whole URL. Only one that `is_for_the_wire` has its secrets.
    pub(crate) fn to_bytes(&self, user_agent: &str, to_proxy: bool, is_for_the_wire: bool) -> Vec<u8> {
        let authority = &self.url[Position::BeforeHost..Position::AfterPort];
        let target = &self.url[Position::BeforePath..Position::AfterQuery];
        let (scheme, origin) = if to_proxy { ("http://", authority) } else { ("", "") };
        let mut bytes = Vec::with_capacity(512);
        for part in
            [self.method().name(), " ", scheme, origin, target, " HTTP/1.1\r\nHost: ", authority, "\r\n"]
        {
            bytes.extend_from_slice(part.as_bytes());
        }

        let referer = self.disclosable_referer();
        let body = self.call.as_ref().filter(|call| call.method == Method::Post).map(|call| &call.body[..]);
        let sender = body.and_then(|_| self.sender());
        let scripts = self.call.iter().flat_map(|call| &call.headers).map(|(name, value)| (&**name, value));
        let extra = scripts.chain(self.extra_headers.iter().map(|(name, value)| (*name, value)));
        let credentials = self.credentials.as_ref();
        let shown = |secret| if is_for_the_wire { secret } else { WITHHELD.as_bytes() };
        let authorization =
            credentials.and_then(|all| Some(shown(all.authorization.as_ref()?.expose().as_bytes())));
        let secret_cookie = credentials.and_then(|all| Some(shown(all.cookie.as_ref()?.expose())));
        let cookie = Vec::from_iter(self.cookie.as_deref().into_iter().chain(secret_cookie)).join(&b"; "[..]);
        if let Some(value) = authorization {
            push_field(&mut bytes, "Authorization", value);
        }
        let standard = [
            ("User-Agent", Some(user_agent.as_bytes())),
            ("Accept", Some(ACCEPT.as_bytes())),
            ("Accept-Encoding", Some(b"gzip")),
            ("Referer", referer.as_deref().map(str::as_bytes)),
            ("Cookie", Some(&cookie[..]).filter(|cookie| !cookie.is_empty())),
            ("Origin", sender.as_deref().map(str::as_bytes)),
        ];
        for (name, value) in standard {
            let replaced = extra.clone().any(|(extra, _)| extra.eq_ignore_ascii_case(name));
            if let Some(value) = value.filter(|_| !replaced) {
                push_field(&mut bytes, name, value);
            }
        }
        for (name, value) in extra {
            if super::head::is_token(name.as_bytes())
                && !RESERVED.iter().any(|r| r.eq_ignore_ascii_case(name))
            {
                push_field(&mut bytes, name, value.as_bytes());
            }
        }
        if let Some(body) = body {
            push_field(&mut bytes, "Content-Length", body.len().to_string().as_bytes());
        }
        push_field(
            &mut bytes,
            "Connection",
            if self.keep_alive.is_some() { b"keep-alive" } else { b"close" },
        );
        bytes.extend_from_slice(b"\r\n");
        bytes.extend_from_slice(body.unwrap_or_default());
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
