//! The API for the register.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use messor_collection::{Collection, Harvest};
use messor_home::{Listed, Register, Search, Target, User, folder_of, now};
use messor_reports::Error;
use serde_json::{Map, Value, json};

use super::overview::Page;
use super::{Desk, With};
use crate::api::{Verdict, open_suggestions};
use crate::reply::{Asked, Problem, Reply, Sent, told};
use crate::suggestions::Suggestion;

const LARGEST_SHEET: usize = 64 << 20;
const VISITS_SHOWN: i64 = 30;
const LINES_SHOWN: usize = 100;

pub(super) fn routes() -> Router<Arc<Desk>> {
    Router::new()
        .route("/api/targets", get(search).post(add))
        .route("/api/targets/{id}", get(show).patch(change).delete(remove))
        .route("/api/targets/{id}/harvest", post(harvest_now))
        .route("/api/targets/{id}/try", post(try_it))
        .route("/api/targets/{id}/runs/{run}", get(visit))
        .route("/api/register.csv", get(export).post(import).layer(DefaultBodyLimit::max(LARGEST_SHEET)))
        .route(
            "/api/suggestions",
            get(async |State(desk): With| open_suggestions(State(desk.shared.clone())).await).post(decide),
        )
}

fn known(register: &Register, id: i64) -> Reply<Listed> {
    register.find(id)?.ok_or_else(|| Problem(StatusCode::NOT_FOUND, format!("there is no target {id}")))
}

async fn search(State(desk): With, search: Asked<Search>) -> Reply<Json<Value>> {
    let search = search?.0;
    desk.ask(move |_, register| {
        let (total, targets) = register.search(&search)?;
        Ok(Json(json!({ "total": total, "targets": targets, "collections": register.folders()? })))
    })
    .await
}

async fn add(State(desk): With, Extension(by): Extension<User>, target: Sent<Target>) -> Reply<Json<Value>> {
    let target = target?.0;
    desk.ask(move |_, register| {
        let (id, is_new) = register.add(target, &by.name, now())?;
        Ok(Json(json!({ "id": id, "text": if is_new { "Added" } else { "Nothing has changed: that collection has this target already" } })))
    })
    .await
}

async fn show(State(desk): With, Path(id): Path<i64>, page: Asked<Page>) -> Reply<Json<Value>> {
    let before = page?.before.unwrap_or(i64::MAX);
    desk.ask(move |_, register| {
        Ok(Json(json!({ "target": known(register, id)?, "runs": register.visits(id, before, VISITS_SHOWN)?, "changes": register.changes(id)? })))
    })
    .await
}

/// Only the fields that are sent, so that two curators do not undo each other's work.
async fn change(
    State(desk): With,
    Extension(by): Extension<User>,
    Path(id): Path<i64>,
    fields: Sent<Map<String, Value>>,
) -> Reply<Json<Value>> {
    let fields = fields?.0;
    desk.ask(move |_, register| {
        let mut target = json!(known(register, id)?.target);
        fields.into_iter().for_each(|(name, value)| target[name] = value);
        let target = serde_json::from_value(target).map_err(|error| Error::Usage(error.to_string()))?;
        told(if register.save(Some(id), target, &by.name, now())?.1 {
            "Saved"
        } else {
            "Nothing has changed"
        })
    })
    .await
}

async fn remove(
    State(desk): With,
    Extension(by): Extension<User>,
    Path(id): Path<i64>,
) -> Reply<Json<Value>> {
    desk.ask(move |_, register| {
        register.remove(known(register, id)?.id, &by.name, now())?;
        told("Removed. Its captures stay")
    })
    .await
}

async fn harvest_now(
    State(desk): With,
    Extension(by): Extension<User>,
    Path(id): Path<i64>,
) -> Reply<Json<Value>> {
    desk.ask(move |_, register| {
        told(match register.harvest_now(known(register, id)?.id, &by.name, now())? {
            true => "It is due, and begins as soon as its collection is free",
            false => "Nothing has changed: it is due already",
        })
    })
    .await
}

async fn try_it(
    State(desk): With,
    Extension(by): Extension<User>,
    Path(id): Path<i64>,
) -> Reply<Json<Value>> {
    desk.ask(move |_, register| {
        told(match register.begin_trial(known(register, id)?.id, &by.name, now())? {
            true => "Trying a few pages, which are not archived",
            false => "Nothing has changed: it is being tried",
        })
    })
    .await
}

/// The rows of `gaps.csv` for a site and its subdomains.
fn gaps_of(harvest: &Harvest, site: &str) -> Reply<Vec<BTreeMap<String, String>>> {
    let path = harvest.reports().join("gaps.csv");
    let unreadable = |error: csv::Error| Error::Failed(format!("cannot read {}: {error}", path.display()));
    let mut rows = csv::Reader::from_path(&path).map_err(unreadable)?;
    let (names, wider) = (rows.headers().map_err(unreadable)?.clone(), format!("*.{site}"));
    let own = rows.records().flatten().filter(|row| {
        row.get(0).is_some_and(|name| name == site || messor_model::site_matches(&wider, name))
    });
    Ok(own
        .take(LINES_SHOWN)
        .map(|row| names.iter().zip(&row).map(|(name, cell)| (name.into(), cell.into())).collect())
        .collect())
}

async fn visit(State(desk): With, Path((id, run)): Path<(i64, i64)>) -> Reply<Json<Value>> {
    desk.ask(move |desk, register| {
        let visit = register
            .visits(id, run.saturating_add(1), 1)?
            .pop()
            .filter(|visit| visit.run.id == run && visit.outcome.is_some());
        let visit = visit
            .ok_or_else(|| Problem(StatusCode::NOT_FOUND, "that target has no such finished run".into()))?;
        let harvest = Collection::at(&folder_of(&desk.home, &visit.run)).harvest(&visit.run.harvest);
        if !harvest.has_summary() {
            return Err(Problem(StatusCode::NOT_FOUND, "that harvest is no longer in this home".into()));
        }
        let mut urls = Vec::new();
        if visit.run.folder.is_empty() {
            harvest.read_log(|line| {
                urls.extend(
                    (urls.len() < LINES_SHOWN).then(|| json!({ "status": line.status, "url": line.url })),
                );
            })?;
        }
        Ok(Json(
            json!({ "gaps": gaps_of(&harvest, &messor_harvest::site_named(&visit.seed)?)?, "urls": urls }),
        ))
    })
    .await
}

async fn import(State(desk): With, Extension(by): Extension<User>, sheet: Bytes) -> Reply<Json<Value>> {
    desk.ask(move |_, register| {
        let imported = messor_home::import(register, &sheet, &by.name, now())?;
        let mut answer = json!(imported);
        answer["text"] = imported.to_string().into();
        Ok(Json(answer))
    })
    .await
}

async fn export(State(desk): With) -> Reply<impl IntoResponse> {
    let sheet = desk.ask(|_, register| {
        let mut sheet = Vec::new();
        messor_home::export(register.all_targets()?, &mut sheet)
            .map_err(|error| Error::Failed(error.to_string()))?;
        Ok(sheet)
    });
    Ok((
        [
            (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
            (header::CONTENT_DISPOSITION, "attachment; filename=register.csv"),
        ],
        sheet.await?,
    ))
}

/// An accepted site becomes a target that is harvested once.
async fn decide(
    State(desk): With,
    Extension(by): Extension<User>,
    verdict: Sent<Verdict>,
) -> Reply<Json<Suggestion>> {
    let Verdict { url, decision } = verdict?.0;
    desk.ask(move |desk, register| {
        let accept = |note: &str| {
            let notes = format!("Suggested by the public. {note}");
            register.add(
                Target { url: url.clone(), curator: by.name.clone(), notes, ..Target::default() },
                &by.name,
                now(),
            )?;
            Ok(())
        };
        Ok(Json(desk.shared.suggestions.lock().decide(&url, decision, &by.name, accept)?))
    })
    .await
}
