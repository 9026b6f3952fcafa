//! The console's pages and assets, all inside the binary.

use std::io::{Read, Seek};
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use messor_reports::Error;

use crate::Shared;
use crate::api::OfSite;
use crate::reply::{Reply, apart, page};
use crate::webmaster::{self, write_requests};

pub(crate) const STYLE_PATH: &str = "/style.css";

pub(crate) const OF_A_HARVEST: &str = include_str!("../assets/index.html");

macro_rules! scripts {
    ($($name:literal),+) => { [$((concat!("/", $name), "text/javascript", include_str!(concat!("../assets/", $name)))),+] };
}

pub(crate) async fn style() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "text/css")], include_str!("../assets/style.css"))
}

pub(crate) fn routes(front_page: &'static str) -> Router<Arc<Shared>> {
    let scripts = scripts!(
        "main.js",
        "api.js",
        "candidates.js",
        "dom.js",
        "format.js",
        "overview.js",
        "sites.js",
        "site.js",
        "steer.js",
        "suggestions.js",
        "why.js",
        "router.js",
        "home.js",
        "board.js",
        "owners.js",
        "register.js",
        "target.js",
        "targets.js",
        "users.js"
    );
    let others = [
        ("/", "text/html; charset=utf-8", front_page),
        ("/icon.svg", "image/svg+xml", include_str!("../assets/icon.svg")),
    ];
    let routes = Router::new()
        .route(STYLE_PATH, get(style))
        .route("/requests", get(requests_page))
        .route("/requests.csv", get(requests_csv));
    scripts.into_iter().chain(others).fold(routes, |routes, (path, media_type, text)| {
        routes.route(path, get(async move || ([(header::CONTENT_TYPE, media_type)], text)))
    })
}

async fn requests_page(
    State(shared): State<Arc<Shared>>,
    query: Result<Query<OfSite>, QueryRejection>,
) -> Reply<Response> {
    let site = query?.0.site;
    apart(move || Ok(page(StatusCode::OK, &webmaster::WebmasterPage::of(&shared.root, &site)?))).await
}

/// A large site's list goes through a file, so that a slow download holds neither memory nor the state.
async fn requests_csv(
    State(shared): State<Arc<Shared>>,
    query: Result<Query<OfSite>, QueryRejection>,
) -> Reply<Response> {
    let site = query?.0.site;
    let mut file = apart(move || {
        let failed = |error| Error::Failed(format!("cannot write a temporary file: {error}"));
        let mut file = tempfile::tempfile().map_err(failed)?;
        write_requests(&shared.root, &site, &mut file)?.1.and_then(|()| file.rewind()).map_err(failed)?;
        Ok(file)
    })
    .await?;
    let chunks = std::iter::from_fn(move || {
        let mut chunk = Vec::new();
        file.by_ref()
            .take(64 << 10)
            .read_to_end(&mut chunk)
            .map(|read| (read > 0).then_some(chunk))
            .transpose()
    });
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, "attachment; filename=requests.csv"),
    ];
    Ok((headers, Body::from_stream(futures_util::stream::iter(chunks))).into_response())
}
