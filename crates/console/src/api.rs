//! The JSON API, which `docs/console.md` describes.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::get;
use axum::{Extension, Json, Router};
use messor_frontier::Reason;
use messor_harvest::{Action, Snapshot, Source, Taken, steer};
use messor_home::User;
use messor_model::spelled;
use messor_reports::{Choice, Preview, Why};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::reply::{Asked, Problem, Reply, Sent, apart};
use crate::sites::{Found, Named, Row, Search};
use crate::suggestions::{Decision, Suggestion};
use crate::watch::Standing;
use crate::{Shared, metrics};

const RECENT_REQUESTS: usize = 50;
const SUGGESTIONS_SHOWN: usize = 200;
const CANDIDATES_SHOWN: usize = 200;

type With = State<Arc<Shared>>;
/// Only a home's console knows who is asking.
type Who = Option<Extension<User>>;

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
pub(crate) struct Verdict {
    pub(crate) url: String,
    pub(crate) decision: Decision,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Chosen {
    homes: Vec<String>,
    decision: Choice,
}

/// These answer for a home as for a collection.
pub(crate) fn of_any_folder() -> Router<Arc<Shared>> {
    Router::new()
        .route("/api/why", get(why))
        .route("/api/preview", get(preview))
        .route("/api/owners-block", get(owners_block))
        .route("/api/actions", get(actions).post(act))
}

pub(crate) fn routes() -> Router<Arc<Shared>> {
    of_any_folder()
        .route("/api/status", get(status))
        .route("/api/sites", get(sites))
        .route("/api/site", get(site))
        .route("/api/suggestions", get(open_suggestions).post(decide))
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
    Ok((metrics::HEADERS, metrics::text(&shared.latest()?)))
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
        let (_, harvest) = messor_collection::current_of(&shared.root)?;
        let mut gaps = messor_reports::gaps_of(&account, &shared.root, &harvest);
        gaps.retain(|gap| gap.kind != Reason::Unfinished.name());
        let (site, row) = Row::of(account);
        let held = messor_harvest::restraints_in(&shared.root)?.limits_of(&site).restraints;
        let slowed = json!({ "operator_ms": held.operators_delay.as_millis(), "owner_ms": held.owners_delay.as_millis() });
        Ok(Json(json!({ "account": Named::new(site, row), "gaps": gaps, "next": next, "recent": recent, "slowed": slowed })))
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
    value["text"] = spelled(&taken.action.to_string()).into();
    value
}

async fn actions(State(shared): With) -> Reply<Json<Vec<Value>>> {
    apart(move || Ok(Json(messor_harvest::actions(&shared.root)?.iter().map(described).collect()))).await
}

fn source_of(who: Who) -> Source {
    Source { by: who.map(|user| user.0.name).unwrap_or_default(), ..Source::default() }
}

async fn act(
    State(shared): With,
    who: Who,
    fields: Sent<serde_json::Map<String, Value>>,
) -> Reply<Json<Value>> {
    let mut fields = fields?.0;
    let wrong = |error: serde_json::Error| Problem(StatusCode::UNPROCESSABLE_ENTITY, error.to_string());
    let [asked_by, reason] = ["who", "why"]
        .map(|name| fields.remove(name).map_or(Ok(String::new()), serde_json::from_value).map_err(wrong));
    let source = Source { asked_by: asked_by?, reason: reason?, ..source_of(who) };
    let action: Action = serde_json::from_value(fields.into()).map_err(wrong)?;
    apart(move || {
        let steered = steer(&shared.root, action, source)?;
        let mut answer = described(&steered.taken);
        (answer["text"], answer["changes_nothing"]) =
            (spelled(&steered.to_string()).into(), steered.changes_nothing.into());
        Ok(Json(answer))
    })
    .await
}

pub(crate) async fn open_suggestions(State(shared): With) -> Reply<Json<Vec<Suggestion>>> {
    apart(move || Ok(Json(shared.suggestions.lock().oldest(SUGGESTIONS_SHOWN)))).await
}

async fn decide(State(shared): With, who: Who, verdict: Sent<Verdict>) -> Reply<Json<Suggestion>> {
    let (Verdict { url, decision }, source) = (verdict?.0, source_of(who));
    apart(move || {
        let add = |_: &str| {
            Ok(steer(&shared.root, Action::Add { seeds: vec![url.clone()], suggested: true }, source.clone())
                .map(drop)?)
        };
        Ok(Json(shared.suggestions.lock().decide(&url, decision, &source.by, add)?))
    })
    .await
}

async fn candidates(State(shared): With) -> Reply<Json<Value>> {
    apart(move || {
        let (candidates, total) = messor_reports::candidates(&shared.root, CANDIDATES_SHOWN)?;
        Ok(Json(json!({ "total": total, "candidates": candidates })))
    })
    .await
}

async fn choose(State(shared): With, who: Who, chosen: Sent<Chosen>) -> Reply<Json<Value>> {
    let Chosen { homes, decision } = chosen?.0;
    apart(move || {
        messor_reports::decide(&shared.root, &homes, decision, source_of(who))?;
        Ok(Json(json!({ "sites": homes.len(), "decision": decision })))
    })
    .await
}
