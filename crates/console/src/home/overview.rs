//! What runs, what is due and what needs attention: for people, for Prometheus and for a health check.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::extract::{Path as Part, State};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use hashbrown::HashMap;
use messor_collection::{Collection, Home};
use messor_home::{Register, User, now};
use messor_reports::Status;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Desk, With};
use crate::metrics;
use crate::reply::{Asked, Reply, told};

const DUE_SHOWN: i64 = 10;
const ALERTS_SHOWN: i64 = 50;
/// Taking in a very large harvest holds the loop up for a while.
const LONGEST_ROUND: Duration = Duration::from_secs(600);

#[derive(Serialize)]
struct Shelved {
    name: String,
    /// Its newest, and how many it has.
    harvest: String,
    harvests: usize,
    is_running: bool,
    #[serde(serialize_with = "as_plain")]
    status: Option<Arc<Status>>,
}

fn as_plain<S: serde::Serializer>(status: &Option<Arc<Status>>, out: S) -> Result<S::Ok, S::Error> {
    status.as_deref().serialize(out)
}

/// `None` for a harvest that is just starting.
fn read_status(root: &Path) -> Option<Arc<Status>> {
    messor_reports::status(root).ok().map(Arc::new)
}

/// A running harvest's status is read between its commits, so a page is given the last one while the next is read.
#[derive(Default)]
pub(super) struct Statuses(Mutex<HashMap<PathBuf, Arc<Reading>>>);

#[derive(Default)]
struct Reading {
    last: Mutex<Option<Arc<Status>>>,
    is_under_way: AtomicBool,
}

impl Statuses {
    fn last_of(&self, root: &Path) -> Option<Arc<Status>> {
        let reading = self.0.lock().entry(root.to_owned()).or_default().clone();
        let (last, root) = (reading.last.lock().clone(), root.to_owned());
        if !reading.is_under_way.swap(true, Ordering::Relaxed) {
            std::thread::spawn(move || {
                let status = read_status(&root);
                *reading.last.lock() = status;
                reading.is_under_way.store(false, Ordering::Relaxed);
            });
        }
        last
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Page {
    pub(super) before: Option<i64>,
}

pub(super) fn routes() -> Router<Arc<Desk>> {
    Router::new()
        .route("/api/status", get(status))
        .route("/api/overview", get(overview))
        .route("/api/alerts", get(alerts))
        .route("/api/alerts/{id}/dismiss", post(dismiss))
        .route("/api/retry", post(retry))
        .route("/metrics", get(figures))
}

pub(super) fn free_bytes(root: &Path) -> Option<u64> {
    messor_collection::space(root).map(|(free, _)| free)
}

/// However their harvests were started.
fn collections(home: &Home, status_of: impl Fn(&Path) -> Option<Arc<Status>>) -> Reply<Vec<Shelved>> {
    let describe = |root: PathBuf| {
        let (names, is_running) =
            (messor_collection::names_in(&root.join("harvests"))?, Collection::at(&root).is_being_crawled());
        Ok(Shelved {
            name: root.file_name().unwrap_or_default().display().to_string(),
            harvests: names.len(),
            harvest: names.last().cloned().unwrap_or_default(),
            is_running,
            status: is_running
                .then(|| status_of(&root))
                .flatten()
                .filter(|status| Some(&status.harvest) == names.last()),
        })
    };
    home.collections()?.into_iter().map(describe).collect()
}

impl Desk {
    fn trouble(&self) -> Option<String> {
        let (last, problem) = self.pulse.lock().clone();
        problem.or_else(|| (last.elapsed() > LONGEST_ROUND).then(|| "the timetable has stalled".into()))
    }
}

async fn status(State(desk): With, Extension(user): Extension<User>) -> Reply<Json<Value>> {
    desk.ask(move |desk, register| {
        Ok(Json(json!({
            "user": user,
            "problem": desk.trouble(),
            "figures": register.figures(now())?,
            "open_suggestions": desk.shared.suggestions.lock().open_ones().count(),
            "time_zone": register.time_zone(),
            "replay": desk.replay,
            "disk_free": free_bytes(&desk.home.root),
        })))
    })
    .await
}

async fn overview(State(desk): With) -> Reply<Json<Value>> {
    desk.ask(|desk, register| {
        Ok(Json(json!({ "collections": collections(&desk.home, |root| desk.statuses.last_of(root))?, "runs": register.open_runs()?, "due": register.next_due(DUE_SHOWN)? })))
    })
    .await
}

async fn alerts(State(desk): With, page: Asked<Page>) -> Reply<Json<Value>> {
    let before = page?.before.unwrap_or(i64::MAX);
    desk.ask(move |_, register| Ok(Json(json!(register.alerts(before, ALERTS_SHOWN)?)))).await
}

async fn dismiss(
    State(desk): With,
    Extension(by): Extension<User>,
    Part(id): Part<i64>,
) -> Reply<Json<Value>> {
    desk.ask(move |_, register| {
        told(if register.dismiss(id, &by.name, now())? {
            "Dismissed"
        } else {
            "Nothing has changed: that alert is gone"
        })
    })
    .await
}

async fn retry(State(desk): With) -> Reply<Json<Value>> {
    desk.ask(|_, register| {
        told(if register.retry_runs_now()? > 0 {
            "Trying again"
        } else {
            "Nothing has changed: no failed harvest is waiting"
        })
    })
    .await
}

fn text(desk: &Desk, register: &Register) -> Reply<String> {
    let (all, runs, collections) =
        (register.figures(now())?, register.open_runs()?, collections(&desk.home, read_status)?);
    let mut text = metrics::lines(&[
        ("up", "1 while the timetable is kept.", Some(desk.trouble().is_none().into())),
        ("targets", "Targets in the register.", Some(all.targets as u64)),
        ("due_targets", "Targets that wait for their harvest to begin.", Some(all.due as u64)),
        ("lateness_seconds", "How long the first of them has waited.", Some(all.lateness as u64)),
        (
            "running_harvests",
            "Harvests that run, however they were started.",
            Some(collections.iter().filter(|one| one.is_running).count() as u64),
        ),
        (
            "failed_harvests",
            "Harvests that wait to be tried again.",
            Some(runs.iter().filter(|run| run.retry_at > now()).count() as u64),
        ),
        ("alerts", "Alerts that last, and that nobody has dismissed.", Some(all.alerts as u64)),
        ("unsent_alerts", "Alerts that the webhook has not taken.", Some(all.unsent_alerts as u64)),
        ("disk_free_bytes", "Free space on the home's disk.", free_bytes(&desk.home.root)),
    ]);
    let of_each = |value: fn(&Shelved) -> Option<u64>| {
        collections.iter().filter_map(move |one| Some((&*one.name, value(one)?)))
    };
    text += &metrics::by_collection(
        "harvests_total",
        "Harvests begun.",
        of_each(|one| Some(one.harvests as u64)),
    );
    text += &metrics::by_collection(
        "captures_total",
        "Captures stored in the running harvest.",
        of_each(|one| Some(one.status.as_ref()?.captures)),
    );
    text += &metrics::by_collection(
        "queued_urls",
        "URLs that await their turn.",
        of_each(|one| Some(one.status.as_ref()?.queued)),
    );
    Ok(text)
}

async fn figures(State(desk): With) -> Reply<impl IntoResponse> {
    Ok((metrics::HEADERS, desk.ask(text).await?))
}

/// Anyone may ask, so it does not say what is wrong.
pub(super) async fn health(State(desk): With) -> impl IntoResponse {
    if desk.trouble().is_none() {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "failing\n")
    }
}
