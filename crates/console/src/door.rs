//! Refuses requests that do not name this server, or that come from another site's page.

use std::net::{IpAddr, SocketAddr};

use axum::extract::Request;
use axum::http::{HeaderMap, Method, StatusCode, header};

use crate::reply::{Problem, Reply};

pub(crate) struct Door {
    pub(crate) address: SocketAddr,
    pub(crate) host_names: Vec<String>,
}

fn text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

impl Door {
    /// Any port will do, for tunnels. What matters is that no stranger's name can be pointed here.
    fn is_own_host(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<axum::http::uri::Authority>() else { return false };
        match authority.host().trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(ip) => ip.is_loopback() || ip == self.address.ip() || self.address.ip().is_unspecified(),
            Err(_) => {
                let mut names = self.host_names.iter().map(String::as_str).chain(["localhost"]);
                names.any(|name| name.eq_ignore_ascii_case(authority.host()))
            }
        }
    }

    pub(crate) fn check(&self, request: &Request) -> Reply<()> {
        let (headers, refusal) =
            (request.headers(), |problem: &str| Problem(StatusCode::FORBIDDEN, problem.into()));
        let host = text(headers, header::HOST).filter(|host| self.is_own_host(host));
        let host = host.ok_or_else(|| {
            refusal("this is not the console's host name; the setting console-host adds one")
        })?;
        let is_foreign = |origin: &str| origin.split_once("://").is_none_or(|(_, origin)| origin != host);
        // A link from a chat or a wiki may open a front page, which changes nothing.
        let is_link = request.method() == Method::GET
            && request.uri().path().ends_with('/')
            && text(headers, "sec-fetch-dest") == Some("document");
        let is_from_elsewhere =
            text(headers, "sec-fetch-site").is_some_and(|from| !matches!(from, "same-origin" | "none"));
        match text(headers, header::ORIGIN).is_some_and(is_foreign) || is_from_elsewhere && !is_link {
            true => Err(refusal("requests from other sites' pages are refused")),
            false => Ok(()),
        }
    }

    /// Browsers share cookies between ports.
    fn cookie_name(&self) -> String {
        format!("messor-{}", self.address.port())
    }

    /// `headers` are those of the request that it answers, which a proxy may have taken over TLS.
    pub(crate) fn cookie(&self, secret: &str, headers: &HeaderMap) -> String {
        let is_tls = text(headers, header::ORIGIN).is_some_and(|origin| origin.starts_with("https:"))
            || text(headers, "x-forwarded-proto") == Some("https");
        format!(
            "{}={secret}; Path=/; HttpOnly; SameSite=Lax{}",
            self.cookie_name(),
            if is_tls { "; Secure" } else { "" }
        )
    }

    /// The bearer token and the cookies that a request offers.
    pub(crate) fn secrets(&self, headers: &HeaderMap) -> Vec<String> {
        let bearer = text(headers, header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
        let cookies = text(headers, header::COOKIE).unwrap_or_default().split(';');
        let ours = cookies
            .filter_map(|pair| pair.trim().split_once('=').filter(|pair| pair.0 == self.cookie_name()));
        bearer.into_iter().chain(ours.map(|(_, value)| value)).map(str::to_owned).collect()
    }
}

/// The token in the address that was printed.
pub(crate) fn token_in_address(request: &Request) -> Option<String> {
    let mut query = url::form_urlencoded::parse(request.uri().query()?.as_bytes());
    let token = query.find(|(name, _)| name == "token")?.1.trim().to_owned();
    (request.uri().path() == "/" && request.method() == Method::GET).then_some(token)
}
