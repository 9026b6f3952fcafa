//! Finds out who is asking, and holds them to their role.

use std::sync::Arc;
use std::time::{Duration, Instant};

use askama::Template;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::post;
use axum::{Form, Json, Router};
use hashbrown::HashMap;
use messor_home::{Register, Role, User, now};
use messor_reports::Error;
use parking_lot::Mutex;
use serde::Deserialize;
use subtle::ConstantTimeEq;

use super::{Desk, With};
use crate::door::{Door, token_in_address};
use crate::pages::STYLE_PATH;
use crate::reply::{Problem, Reply, page};

/// Wrong passwords for one name, in so long.
const TRIES: (u32, Duration) = (10, Duration::from_secs(300));

pub(super) struct Entrance {
    door: Door,
    /// Lets the first administrator in, until there is one.
    first_token: Option<String>,
    failures: Mutex<HashMap<String, (Instant, u32)>>,
    /// One password is checked at a time, since each takes 19 MiB.
    checking: tokio::sync::Mutex<()>,
}

#[derive(Default, Template)]
#[template(path = "sign_in.html")]
struct SignInPage {
    problem: String,
    name: String,
}

#[derive(Deserialize)]
struct Credentials {
    name: String,
    password: String,
}

impl Entrance {
    pub(super) fn new(door: Door, register: &Register) -> Result<Self, Error> {
        let first_token = (!register.has_admin()?).then(|| uuid::Uuid::new_v4().simple().to_string());
        Ok(Self { door, first_token, failures: Mutex::default(), checking: Default::default() })
    }

    pub(super) fn address(&self) -> String {
        format!(
            "http://{}/{}",
            self.door.address,
            self.first_token.as_ref().map(|token| format!("?token={token}")).unwrap_or_default()
        )
    }

    fn holder(&self, register: &Register, secret: &str) -> Reply<Option<User>> {
        if self.first_token.as_ref().is_some_and(|token| token.as_bytes().ct_eq(secret.as_bytes()).into())
            && !register.has_admin()?
        {
            return Ok(Some(User { name: "(first visitor)".into(), role: Role::Admin }));
        }
        Ok(register.holder(secret, now())?)
    }
}

pub(super) fn routes() -> Router<Arc<Desk>> {
    Router::new().route("/sign-in", post(sign_in)).route("/api/sign-out", post(sign_out))
}

pub(super) async fn check_password(desk: &Arc<Desk>, name: String, password: String) -> Reply<()> {
    let _turn = desk.entrance.checking.lock().await;
    let (key, failures) =
        (name.trim().to_lowercase().chars().take(64).collect::<String>(), &desk.entrance.failures);
    failures.lock().retain(|_, (since, _)| since.elapsed() < TRIES.1);
    // Counted first, since a client that hangs up never gets further.
    let tries = *failures
        .lock()
        .entry(key.clone())
        .and_modify(|(_, tries)| *tries += 1)
        .or_insert((Instant::now(), 1));
    if tries.1 > TRIES.0 {
        return Err(Problem(
            StatusCode::TOO_MANY_REQUESTS,
            "Too many wrong passwords. Try again in five minutes.".into(),
        ));
    } else if !desk.ask(move |_, register| Ok(register.is_password(&name, &password)?)).await? {
        return Err(Problem(StatusCode::FORBIDDEN, "The name or the password is wrong.".into()));
    }
    failures.lock().remove(&key);
    Ok(())
}

fn let_in(desk: &Desk, secret: &str, headers: &HeaderMap) -> Response {
    ([(header::SET_COOKIE, desk.entrance.door.cookie(secret, headers))], Redirect::to("./")).into_response()
}

async fn sign_in(
    State(desk): With,
    headers: HeaderMap,
    Form(Credentials { name, password }): Form<Credentials>,
) -> Reply<Response> {
    if let Err(Problem(status, problem)) = check_password(&desk, name.clone(), password).await {
        return Ok(page(status, &SignInPage { problem, name }));
    }
    let secret = desk.ask(move |_, register| Ok(register.begin_session(&name, now())?)).await?;
    Ok(let_in(&desk, &secret, &headers))
}

async fn sign_out(State(desk): With, headers: HeaderMap) -> Reply<Response> {
    let (secrets, cookie) = (desk.entrance.door.secrets(&headers), desk.entrance.door.cookie("", &headers));
    desk.ask(move |_, register| Ok(secrets.iter().try_for_each(|secret| register.end_session(secret))?))
        .await?;
    Ok(([(header::SET_COOKIE, cookie)], Json(serde_json::json!({ "text": "Signed out" }))).into_response())
}

fn needed_for(method: &Method, path: &str) -> Role {
    match path {
        _ if path.starts_with("/api/users") => Role::Admin,
        "/api/sign-out" | "/api/password" => Role::Viewer,
        _ if matches!(*method, Method::GET | Method::HEAD) => Role::Viewer,
        _ => Role::Curator,
    }
}

/// Handlers find the user as an `Extension`.
pub(super) async fn check(State(desk): With, mut request: Request, next: Next) -> Reply<Response> {
    desk.entrance.door.check(&request)?;
    let path = request.uri().path().to_owned();
    if path == STYLE_PATH || path == "/sign-in" && request.method() == Method::POST {
        return Ok(next.run(request).await);
    }
    let printed = token_in_address(&request);
    let secrets =
        printed.clone().map_or_else(|| desk.entrance.door.secrets(request.headers()), |token| vec![token]);
    let find = move |desk: &Desk, register: &Register| {
        secrets.iter().find_map(|secret| desk.entrance.holder(register, secret).transpose()).transpose()
    };
    let needed = needed_for(request.method(), &path);
    match (desk.ask(find).await?, printed) {
        (Some(_), Some(token)) => Ok(let_in(&desk, &token, request.headers())),
        (None, Some(_)) => Ok(Redirect::to("./").into_response()),
        (Some(user), _) if user.role >= needed => {
            request.extensions_mut().insert(user);
            Ok(next.run(request).await)
        }
        (Some(user), _) => Err(Problem(
            StatusCode::FORBIDDEN,
            format!("that takes the role {}, and yours is {}", needed.name(), user.role.name()),
        )),
        (None, _) if matches!(&*path, "/" | "/sign-in") => {
            Ok(page(StatusCode::UNAUTHORIZED, &SignInPage::default()))
        }
        (None, _) if path.starts_with("/c/") && path.ends_with('/') => {
            Ok(Redirect::to("../../").into_response())
        }
        (None, _) => Err(Problem(
            StatusCode::UNAUTHORIZED,
            "sign in, or send a user's token as Authorization: Bearer TOKEN".into(),
        )),
    }
}
