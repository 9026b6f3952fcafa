//! Keeps archived pages apart from messor's own, and from the live web.
//!
//! The banner and the search live on the host that the reader typed. Archived pages run in a frame, on
//! that host's twin. Where there is no twin, they run in an origin of their own that has no name.

use std::net::IpAddr;

use http::header::HOST;
use http::uri::Authority;
use http::{HeaderMap, HeaderValue};

/// The label that makes a host's twin. Browsers resolve every name under `localhost` by themselves.
pub(crate) const TWIN: &str = "messor-pages.";

/// No `allow-top-navigation` and no `allow-popups`: either would be a way out to the live web.
const SANDBOX: &str = "sandbox allow-scripts allow-forms allow-modals allow-downloads allow-pointer-lock";
const SOURCES: &str = "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; form-action 'self'";
const OWN_SOURCES: &str =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; base-uri 'none'";

pub(super) struct Origins {
    /// That of messor's own pages.
    pub(super) own: String,
    /// That of archived pages.
    pub(super) pages: String,
    /// Whether the request came to the twin.
    pub(super) is_twin: bool,
}

impl Origins {
    /// `None` for a name that may be another site's, pointed at this machine to read a private archive.
    pub(super) fn of(headers: &HeaderMap, names: &[String], is_private: bool) -> Option<Self> {
        let written =
            headers.get(HOST).map_or(Ok("localhost"), HeaderValue::to_str).ok()?.to_ascii_lowercase();
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b".-_:[]".contains(&byte);
        let authority: Authority = written.parse().ok().filter(|_| written.bytes().all(is_plain))?;
        let port = &written[authority.host().len()..];
        let host = authority.host().strip_prefix(TWIN).unwrap_or(authority.host());
        let is_local = matches!(host, "localhost" | "127.0.0.1" | "[::1]");
        let is_named = names.iter().any(|name| name.eq_ignore_ascii_case(host));
        if is_private && !is_local && !is_named && host.trim_matches(['[', ']']).parse::<IpAddr>().is_err() {
            return None;
        }
        let is_secure = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
        let origin = |host: &str| format!("http{}://{host}{port}", if is_secure { "s" } else { "" });
        let pages = match (is_local, is_named) {
            (true, _) => origin(&format!("{TWIN}localhost")),
            (_, true) => origin(&format!("{TWIN}{host}")),
            _ => origin(host),
        };
        let is_twin = host != authority.host() && (is_local || is_named);
        Some(Self { own: origin(host), pages, is_twin })
    }

    /// Whether archived pages have no origin, so that even their own files are foreign to them.
    pub(super) fn is_shared(&self) -> bool {
        self.own == self.pages
    }

    /// `frame-src` also governs where the framed page may go by itself.
    pub(super) fn own_policy(&self) -> String {
        let frames = if self.is_shared() { "'self'" } else { &self.pages };
        format!(
            "{OWN_SOURCES}; connect-src 'self'; form-action 'self'; frame-src {frames}; \
             frame-ancestors 'none'"
        )
    }

    /// For our own words in an archived page's place.
    pub(super) fn notice_policy() -> String {
        format!(
            "{OWN_SOURCES}; form-action 'none'; sandbox allow-scripts allow-top-navigation-by-user-activation"
        )
    }

    pub(super) fn capture_policy(&self, media_type: &str, is_raw: bool) -> String {
        match media_type {
            // Browsers show no PDF in a sandbox.
            "application/pdf" => SOURCES.to_owned(),
            _ if is_raw => format!("{SOURCES}; sandbox allow-downloads"),
            _ => format!("{SOURCES}; {SANDBOX}{}", if self.is_twin { " allow-same-origin" } else { "" }),
        }
    }
}
