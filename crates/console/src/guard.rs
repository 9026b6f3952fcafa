//! Lets only those who have its token into one harvest's console.

use std::net::SocketAddr;
use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use messor_job::Listeners;
use messor_reports::Error;
use subtle::ConstantTimeEq;

use crate::Shared;
use crate::door::{Door, token_in_address};
use crate::pages::STYLE_PATH;
use crate::reply::{Problem, Reply, no_such_page, page};

const TOKEN_LENGTH: std::ops::RangeInclusive<usize> = 12..=200;
pub(crate) const LARGEST_BODY: usize = 1 << 20;

#[derive(Template)]
#[template(path = "entrance.html")]
struct Entrance {
    was_wrong: bool,
}

pub(crate) struct Guard {
    token: String,
    is_from_file: bool,
    door: Door,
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

impl Guard {
    pub(crate) fn new(listeners: &Listeners, address: SocketAddr) -> Result<Self, Error> {
        let given = listeners.token_file.as_deref().map(read_token).transpose()?;
        Ok(Self {
            is_from_file: given.is_some(),
            token: given.unwrap_or_else(|| uuid::Uuid::new_v4().simple().to_string()),
            door: Door { address, host_names: listeners.host_names.clone() },
        })
    }

    /// The URL to open. A token that was given in a file is not for logs.
    pub(crate) fn entrance(&self) -> String {
        let query = if self.is_from_file { String::new() } else { format!("?token={}", self.token) };
        format!("http://{}/{query}", self.door.address)
    }

    pub(crate) fn around(self, routes: Router<Arc<Shared>>, shared: &Arc<Shared>) -> Router {
        routes
            .fallback(no_such_page)
            .layer(DefaultBodyLimit::max(LARGEST_BODY))
            .layer(middleware::from_fn_with_state(Arc::new(self), check))
            .with_state(shared.clone())
    }

    fn is_token(&self, offered: &str) -> bool {
        offered.as_bytes().ct_eq(self.token.as_bytes()).into()
    }
}

async fn check(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Reply<Response> {
    guard.door.check(&request)?;
    let (headers, path, printed) = (request.headers(), request.uri().path(), token_in_address(&request));
    let has_token = guard.door.secrets(headers).iter().any(|offered| guard.is_token(offered));
    match printed {
        Some(token) if guard.is_token(&token) => {
            Ok(([(header::SET_COOKIE, guard.door.cookie(&token, headers))], Redirect::to("/"))
                .into_response())
        }
        None if path == STYLE_PATH || has_token => Ok(next.run(request).await),
        _ if path == "/" => Ok(page(StatusCode::UNAUTHORIZED, &Entrance { was_wrong: printed.is_some() })),
        _ => Err(Problem(
            StatusCode::UNAUTHORIZED,
            "send the console's token as Authorization: Bearer TOKEN".into(),
        )),
    }
}
