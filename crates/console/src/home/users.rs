//! The API for users and their roles.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::routing::{delete, get, post};
use axum::{Extension, Json, Router};
use messor_home::{Role, User, now};
use serde::Deserialize;
use serde_json::{Value, json};

use super::sign_in::check_password;
use super::{Desk, With};
use crate::reply::{Reply, Sent, told};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Account {
    name: String,
    role: Option<Role>,
    password: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Passwords {
    old: String,
    new: String,
}

pub(super) fn routes() -> Router<Arc<Desk>> {
    Router::new()
        .route("/api/users", get(list).post(set))
        .route("/api/users/{name}", delete(remove))
        .route("/api/users/{name}/token", post(token))
        .route("/api/password", post(own_password))
}

async fn list(State(desk): With) -> Reply<Json<Value>> {
    desk.ask(|_, register| Ok(Json(json!({ "users": register.users()?, "changes": register.changes(0)? }))))
        .await
}

async fn set(
    State(desk): With,
    Extension(by): Extension<User>,
    account: Sent<Account>,
) -> Reply<Json<Value>> {
    let Account { name, role, password } = account?.0;
    desk.ask(move |_, register| told(register.set_user(&name, role, password.as_deref(), &by.name, now())?))
        .await
}

async fn remove(
    State(desk): With,
    Extension(by): Extension<User>,
    Path(name): Path<String>,
) -> Reply<Json<Value>> {
    desk.ask(move |_, register| {
        register.remove_user(&name, &by.name, now())?;
        told(format!("Removed {name}"))
    })
    .await
}

async fn token(
    State(desk): With,
    Extension(by): Extension<User>,
    Path(name): Path<String>,
) -> Reply<Json<Value>> {
    desk.ask(move |_, register| Ok(Json(json!({ "token": register.new_token(&name, &by.name, now())? }))))
        .await
}

async fn own_password(
    State(desk): With,
    Extension(user): Extension<User>,
    passwords: Sent<Passwords>,
) -> Reply<Json<Value>> {
    let Passwords { old, new } = passwords?.0;
    check_password(&desk, user.name.clone(), old).await?;
    desk.ask(move |_, register| told(register.set_user(&user.name, None, Some(&new), &user.name, now())?))
        .await
}
