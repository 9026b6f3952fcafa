//! Keeps archived pages apart from messor's own, and both from every other site.
//!
//! The banner and the search live on the host that the reader typed. Archived pages run in a frame, on
//! that host's twin or on a second port. Where names below the twin lead here too, each site has one, and so
//! its own storage. Each origin gets all that it needs from itself, so no answer has to be readable from another.

use std::net::IpAddr;

use http::header::HOST;
use http::uri::Authority;
use http::{HeaderMap, HeaderValue};
use messor_warc::Digest;
use url::Url;

/// The label that makes a host's twin. Browsers resolve every name under `localhost` by themselves.
pub(crate) const TWIN: &str = "messor-pages.";

/// No `allow-top-navigation` and no `allow-popups`: either would be a way out to the live web.
const SANDBOX: &str = "sandbox allow-scripts allow-forms allow-modals allow-downloads allow-pointer-lock";
const SOURCES: &str = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'";
const OWN_SOURCES: &str =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; base-uri 'none'";

/// The names and addresses under which a server may be reached.
#[derive(Default)]
pub(crate) struct Reach {
    /// Besides `localhost`.
    pub(crate) names: Vec<String>,
    /// The one that it listens on if that is loopback. Any other may be reached under another, through NAT.
    pub(crate) only_address: Option<IpAddr>,
    pub(crate) port: u16,
    /// The port of archived pages, for a host that has no twin.
    pub(crate) pages_port: Option<u16>,
    /// Whether `names` have twins.
    pub(crate) has_twins: bool,
    /// The hosts for which every name below the twin leads here.
    pub(crate) wildcards: Vec<String>,
}

/// The port that a request came in by.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Door {
    Main,
    Pages,
}

pub(super) struct Origins {
    /// That of messor's own pages.
    pub(super) own: String,
    /// That of archived pages, or the one that their sites' lie below.
    pages: String,
    /// Whether the request came to any origin of archived pages.
    pub(super) is_pages: bool,
    /// `None` if all sites share one origin. Else the label that the request came to, which may be empty.
    label: Option<String>,
}

impl Origins {
    /// `None` for a name that may be another site's, pointed at this machine to read the archive.
    pub(super) fn of(headers: &HeaderMap, reach: &Reach, door: Door) -> Option<Self> {
        let written =
            headers.get(HOST).map_or(Ok("localhost"), HeaderValue::to_str).ok()?.to_ascii_lowercase();
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte);
        let authority: Authority = written.parse().ok().filter(|_| written.bytes().all(is_plain))?;
        let port = &written[authority.host().len()..];
        let below_twin = authority.host().split_once('.').filter(|(_, rest)| rest.starts_with(TWIN));
        let (label, host) = below_twin.unwrap_or(("", authority.host()));
        let host = host.strip_prefix(TWIN).unwrap_or(host);
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>().ok();
        let is_local = matches!(host, "localhost" | "127.0.0.1");
        let is_named = reach.names.iter().any(|name| name.eq_ignore_ascii_case(host));
        let is_own_address = address.is_some() && reach.only_address.is_none_or(|only| Some(only) == address);
        let is_secure = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
        let origin =
            |host: &str, port: &str| format!("http{}://{host}{port}", if is_secure { "s" } else { "" });
        let is_twin = host != authority.host();
        if is_local || is_named && address.is_none() && reach.has_twins {
            let name = if is_local { "localhost" } else { host };
            let has_wildcard = reach.wildcards.iter().any(|other| other.eq_ignore_ascii_case(name));
            let pages = origin(&format!("{TWIN}{name}"), port);
            let origins = Self {
                own: origin(host, port),
                pages,
                is_pages: is_twin,
                label: has_wildcard.then(|| label.to_owned()),
            };
            return (door == Door::Main && (has_wildcard || label.is_empty())).then_some(origins);
        }
        let pages_port = reach.pages_port.filter(|_| (is_named || is_own_address) && !is_twin)?;
        let own_port = if door == Door::Main { port.to_owned() } else { format!(":{}", reach.port) };
        let pages = origin(host, &format!(":{pages_port}"));
        Some(Self { own: origin(host, &own_port), pages, is_pages: door == Door::Pages, label: None })
    }

    /// The origin on which a site's documents run.
    pub(super) fn pages_of(&self, url: &Url) -> String {
        self.below_pages(&label_of(url))
    }

    fn below_pages(&self, label: &str) -> String {
        if self.label.is_some() {
            self.pages.replacen("://", &format!("://{label}."), 1)
        } else {
            self.pages.clone()
        }
    }

    /// Whether the request came to the origin of this URL's site.
    pub(super) fn is_home_of(&self, url: &Url) -> bool {
        self.is_pages && self.label.as_ref().is_none_or(|label| *label == label_of(url))
    }

    /// For a policy: all origins of archived pages but the request's own.
    fn other_sites(&self) -> String {
        if self.label.is_some() { format!(" {}", self.below_pages("*")) } else { String::new() }
    }

    /// `frame-src` also governs where the framed page may go by itself.
    pub(super) fn own_policy(&self) -> String {
        let frames = source(&self.below_pages("*"));
        format!(
            "{OWN_SOURCES}; connect-src 'self'; form-action 'self'; frame-src {frames}; \
             frame-ancestors 'none'"
        )
    }

    /// A page tells its parent where it is, and its own scripts may tell more.
    fn ancestors(&self) -> String {
        let own = source(&self.own);
        let is_local = self.pages.split(['/', ':']).any(|part| part.strip_prefix(TWIN) == Some("localhost"));
        let by_address = if is_local { own.replacen("localhost", "127.0.0.1", 1) } else { String::new() };
        format!("frame-ancestors 'self'{} {own} {by_address}", self.other_sites()).trim_end().to_owned()
    }

    /// For our own words in an archived page's place.
    pub(super) fn notice_policy(&self) -> String {
        let sandbox = "sandbox allow-scripts allow-top-navigation-by-user-activation";
        format!("{OWN_SOURCES}; form-action 'none'; {}; {sandbox}", self.ancestors())
    }

    /// A viewer has only our own code, so it may run on any site's origin.
    pub(super) fn viewer_policy(&self) -> String {
        format!("{}; {SANDBOX}{}", self.sources(), if self.is_pages { " allow-same-origin" } else { "" })
    }

    fn sources(&self) -> String {
        let sites = format!("'self'{}", self.other_sites());
        let frames = format!("frame-src {sites} data: blob:; object-src {sites} data: blob:");
        format!("{SOURCES}; {frames}; form-action {sites}; {}", self.ancestors())
    }

    pub(super) fn capture_policy(&self, media_type: &str, is_raw: bool, url: &Url) -> String {
        let sources = self.sources();
        match media_type {
            // Browsers show no PDF in a sandbox.
            "application/pdf" => sources,
            // It runs no script, and without its origin it could not load its own pictures.
            _ if is_raw => format!("{sources}; sandbox allow-downloads allow-same-origin"),
            _ => format!(
                "{sources}; {SANDBOX}{}",
                if self.is_home_of(url) { " allow-same-origin" } else { "" }
            ),
        }
    }
}

/// One label, since a certificate's wildcard covers no more. `page/urls.js` reads the origin back out of it.
fn label_of(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    let port = url.port().map(|port| port.to_string()).unwrap_or_default();
    let label = format!("{}{port}-{}", url.scheme(), host.replace('-', "--").replace('.', "-"));
    let is_plain = |part: &str| {
        !part.is_empty()
            && part.trim_matches('-') == part
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    if label.len() < 64 && host.split('.').all(is_plain) {
        return label;
    }
    Digest::of(format!("{}://{host}:{port}", url.scheme()).as_bytes())
        .to_string()
        .replace(':', "-")
        .to_lowercase()
}

/// A policy cannot name an IPv6 address, only its port. The pages' script checks the rest.
fn source(origin: &str) -> String {
    match origin.split_once('[').zip(origin.split_once(']')) {
        Some(((scheme, _), (_, port))) => format!("{scheme}*{port}"),
        None => origin.to_owned(),
    }
}
