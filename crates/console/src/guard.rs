//! Lets in only requests that have the token, name this server, and come from no other site's page.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use messor_job::Listeners;
use messor_reports::Error;
use subtle::ConstantTimeEq;
use url::form_urlencoded;

use crate::Shared;
use crate::pages::STYLE_PATH;
use crate::reply::{Problem, page};

const TOKEN_LENGTH: std::ops::RangeInclusive<usize> = 12..=200;
const LARGEST_BODY: usize = 1 << 20;

#[derive(Template)]
#[template(path = "entrance.html")]
struct Entrance {
    was_wrong: bool,
}

pub(crate) struct Guard {
    token: String,
    is_from_file: bool,
    address: SocketAddr,
    host_names: Vec<String>,
}

fn read_token(path: &std::path::Path) -> Result<String, Error> {
    let wrong = |problem: &dyn std::fmt::Display| {
        Error::Usage(format!("--console-token-file {}: {problem}", path.display()))
    };
    let token =
        encoding_rs::UTF_8.decode(&std::fs::read(path).map_err(|error| wrong(&error))?).0.trim().to_owned();
    let is_fit = |byte: u8| byte.is_ascii_graphic() && !b"\";,\\".contains(&byte);
    if TOKEN_LENGTH.contains(&token.len()) && token.bytes().all(is_fit) {
        return Ok(token);
    }
    Err(wrong(
        &"a token is one line of 12 to 200 ASCII characters, without spaces, quotes, commas or semicolons",
    ))
}

fn text(headers: &HeaderMap, name: impl header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

impl Guard {
    pub(crate) fn new(listeners: &Listeners, address: SocketAddr) -> Result<Self, Error> {
        let given = listeners.token_file.as_deref().map(read_token).transpose()?;
        Ok(Self {
            is_from_file: given.is_some(),
            token: given.unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string()),
            address,
            host_names: listeners.host_names.clone(),
        })
    }

    /// The URL to open. A token that was given in a file is not for logs.
    pub(crate) fn entrance(&self) -> String {
        let query = if self.is_from_file { String::new() } else { format!("?token={}", self.token) };
        format!("http://{}/{query}", self.address)
    }

    pub(crate) fn around(self, routes: Router<Arc<Shared>>, shared: &Arc<Shared>) -> Router {
        routes
            .fallback(async || Problem(StatusCode::NOT_FOUND, "there is no such page".into()))
            .layer(DefaultBodyLimit::max(LARGEST_BODY))
            .layer(middleware::from_fn_with_state(Arc::new(self), check))
            .with_state(shared.clone())
    }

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

    fn is_token(&self, offered: &str) -> bool {
        offered.as_bytes().ct_eq(self.token.as_bytes()).into()
    }

    /// Browsers share cookies between ports.
    fn cookie_name(&self) -> String {
        format!("messor-{}", self.address.port())
    }

    fn has_token(&self, headers: &HeaderMap) -> bool {
        let bearer = text(headers, header::AUTHORIZATION).and_then(|value| value.strip_prefix("Bearer "));
        let cookies = text(headers, header::COOKIE).unwrap_or_default().split(';');
        let ours = cookies
            .filter_map(|pair| pair.trim().split_once('=').filter(|pair| pair.0 == self.cookie_name()));
        bearer.into_iter().chain(ours.map(|(_, value)| value)).any(|offered| self.is_token(offered))
    }
}

async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Response {
    let (headers, path) = (request.headers(), request.uri().path());
    let refuse = |status, problem: &str| Problem(status, problem.into()).into_response();
    let Some(host) = text(headers, header::HOST).filter(|host| guard.is_own_host(host)) else {
        return refuse(StatusCode::FORBIDDEN, "this is not the console's host name; --console-host adds one");
    };
    let is_foreign = |origin: &str| origin.split_once("://").is_none_or(|(_, origin)| origin != host);
    if text(headers, header::ORIGIN).is_some_and(is_foreign)
        || text(headers, "sec-fetch-site").is_some_and(|from| !matches!(from, "same-origin" | "none"))
    {
        return refuse(StatusCode::FORBIDDEN, "requests from other sites' pages are refused");
    }
    let mut query = form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    let offered =
        query.find(|(name, _)| name == "token").filter(|_| path == "/" && request.method() == Method::GET);
    match offered {
        Some((_, token)) if guard.is_token(token.trim()) => {
            let cookie =
                format!("{}={}; Path=/; HttpOnly; SameSite=Strict", guard.cookie_name(), guard.token);
            ([(header::SET_COOKIE, cookie)], Redirect::to("/")).into_response()
        }
        None if path == STYLE_PATH || guard.has_token(headers) => next.run(request).await,
        _ if path == "/" => page(StatusCode::UNAUTHORIZED, &Entrance { was_wrong: offered.is_some() }),
        _ => refuse(StatusCode::UNAUTHORIZED, "send the console's token as Authorization: Bearer TOKEN"),
    }
}
