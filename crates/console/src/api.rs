//! The JSON API, which `docs/console.md` describes.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{Query, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Json, Router};
use messor_frontier::Reason;
use messor_harvest::{Action, Snapshot, Taken};
use messor_reports::{Choice, Preview, Why};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::reply::{Problem, Reply, apart};
use crate::sites::{Found, Named, Row, Search};
use crate::suggestions::{Decision, Suggestion};
use crate::watch::Standing;
use crate::{Shared, metrics};

const RECENT_REQUESTS: usize = 50;
const SUGGESTIONS_SHOWN: usize = 200;
const CANDIDATES_SHOWN: usize = 200;

type With = State<Arc<Shared>>;
type Asked<T> = Result<Query<T>, QueryRejection>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OfSite {
    pub(crate) site: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OfUrl {
    url: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Target {
    site: Option<String>,
    pattern: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Verdict {
    url: String,
    decision: Decision,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Chosen {
    homes: Vec<String>,
    decision: Choice,
}

pub(crate) fn routes() -> Router<Arc<Shared>> {
    Router::new()
        .route("/api/status", get(status))
        .route("/api/sites", get(sites))
        .route("/api/site", get(site))
        .route("/api/why", get(why))
        .route("/api/preview", get(preview))
        .route("/api/owners-block", get(owners_block))
        .route("/api/actions", get(actions).post(act))
        .route("/api/suggestions", get(suggestions).post(decide))
        .route("/api/candidates", get(candidates).post(choose))
        .route("/metrics", get(metrics))
}

fn starting() -> Problem {
    Problem(StatusCode::SERVICE_UNAVAILABLE, "the harvest is still loading its seeds".into())
}

impl Shared {
    fn latest(&self) -> Reply<Snapshot> {
        self.watch.lock().latest.clone().ok_or_else(starting)
    }
}

async fn status(State(shared): With) -> Reply<Json<Standing>> {
    let mut standing = shared.watch.lock().standing().ok_or_else(starting)?;
    apart(move || {
        standing.open_suggestions = shared.suggestions.lock().open_ones().count();
        Ok(Json(standing))
    })
    .await
}

async fn metrics(State(shared): With) -> Reply<impl IntoResponse> {
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], metrics::text(&shared.latest()?)))
}

async fn sites(State(shared): With, search: Asked<Search>) -> Reply<Json<Found>> {
    let (search, is_shared) = (search?.0, shared.latest()?.is_shared);
    apart(move || Ok(Json(shared.sites.search(&shared.root, is_shared, &search)?))).await
}

async fn site(State(shared): With, query: Asked<OfSite>) -> Reply<Json<Value>> {
    let name = query?.0.site;
    apart(move || {
        let unknown = || Problem(StatusCode::NOT_FOUND, "this harvest has not met that site".into());
        let (account, next) = messor_reports::site_outlook(&shared.root, &name)?.ok_or_else(unknown)?;
        let mut recent = VecDeque::new();
        messor_reports::requests_to(&shared.root, &name, 1, |request| {
            recent.truncate(RECENT_REQUESTS - 1);
            recent.push_front(request);
        })?;
        let mut gaps = messor_reports::gaps_of(&account, &shared.root);
        gaps.retain(|gap| gap.kind != Reason::Unfinished.name());
        let (site, row) = Row::of(account);
        Ok(Json(json!({ "account": Named { site, row }, "gaps": gaps, "next": next, "recent": recent })))
    })
    .await
}

async fn why(State(shared): With, query: Asked<OfUrl>) -> Reply<Json<Why>> {
    let url = query?.0.url;
    apart(move || Ok(Json(messor_reports::why(&shared.root, url.trim())?))).await
}

async fn preview(State(shared): With, query: Asked<Target>) -> Reply<Json<Preview>> {
    let Target { site, pattern } = query?.0;
    apart(move || Ok(Json(messor_reports::preview_block(&shared.root, site.as_deref(), pattern.as_deref())?)))
        .await
}

async fn owners_block(State(shared): With, query: Asked<Target>) -> Reply<Json<Value>> {
    let Target { site, pattern } = query?.0;
    let lifting = Action::Unblock { site, pattern, owner: false };
    apart(move || {
        let block = messor_harvest::owners_block(&shared.root, &lifting)?;
        Ok(Json(json!({ "day": block.as_ref().map(Taken::day) })))
    })
    .await
}

fn described(taken: &Taken) -> Value {
    let mut value = json!(taken);
    value["text"] = taken.action.to_string().into();
    value
}

async fn actions(State(shared): With) -> Reply<Json<Vec<Value>>> {
    apart(move || Ok(Json(messor_harvest::actions(&shared.root)?.iter().map(described).collect()))).await
}

async fn act(State(shared): With, action: Result<Json<Action>, JsonRejection>) -> Reply<Json<Value>> {
    let action = action?.0;
    apart(move || {
        Ok(Json(described(&messor_harvest::steer(&shared.root, action, Default::default())?.taken)))
    })
    .await
}

async fn suggestions(State(shared): With) -> Reply<Json<Vec<Suggestion>>> {
    apart(move || Ok(Json(shared.suggestions.lock().oldest(SUGGESTIONS_SHOWN)))).await
}

async fn decide(
    State(shared): With,
    verdict: Result<Json<Verdict>, JsonRejection>,
) -> Reply<Json<Suggestion>> {
    let Verdict { url, decision } = verdict?.0;
    apart(move || Ok(Json(shared.suggestions.lock().decide(&url, decision)?))).await
}

async fn candidates(State(shared): With) -> Reply<Json<Value>> {
    apart(move || {
        let (candidates, total) = messor_reports::candidates(&shared.root, CANDIDATES_SHOWN)?;
        Ok(Json(json!({ "total": total, "candidates": candidates })))
    })
    .await
}

async fn choose(State(shared): With, chosen: Result<Json<Chosen>, JsonRejection>) -> Reply<Json<Value>> {
    let Chosen { homes, decision } = chosen?.0;
    apart(move || {
        messor_reports::decide(&shared.root, &homes, decision, Default::default())?;
        Ok(Json(json!({ "sites": homes.len(), "decision": decision })))
    })
    .await
}
