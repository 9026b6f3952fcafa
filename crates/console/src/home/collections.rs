//! Each collection's own console, under `/c/NAME/`. With no loop to tell it, it reads the state.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{RawPathParams, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use hashbrown::HashMap;
use messor_harvest::Snapshot;
use messor_reports::{State as Run, Status};
use parking_lot::Mutex;
use tower::ServiceExt;

use super::{Desk, With};
use crate::reply::{Problem, Reply, apart, no_such_page};
use crate::{Shared, api, pages};

const FRESH: Duration = Duration::from_secs(1);
/// A table of sites takes memory, so a console that nobody looks at is dropped.
const KEPT: Duration = Duration::from_secs(600);

/// By name, each with when it was last brought up to date.
#[derive(Default)]
pub(super) struct Consoles(Mutex<HashMap<String, (Arc<Shared>, Instant)>>);

fn snapshot_of(status: Status, root: &Path) -> Snapshot {
    Snapshot {
        run_time: Duration::from_secs(status.seconds),
        is_finished: status.state == Run::Finished,
        is_shared: true,
        captures: status.captures,
        queued: status.queued,
        failed: status.failed,
        bytes: status.bytes,
        sites: status.sites,
        rendered: status.rendered,
        is_rendering: false,
        busy_sites: 0,
        courtesy_needs: Duration::ZERO,
        time_allowed: None,
        paused: status
            .paused_because
            .or((status.state == Run::Interrupted).then(|| "it is interrupted".into())),
        disk_free: super::overview::free_bytes(root),
        harvest: status.harvest,
    }
}

impl Consoles {
    fn of(&self, desk: &Desk, name: &str) -> Reply<Arc<Shared>> {
        let known = self.0.lock().get(name).cloned();
        if let Some((shared, _)) = known.as_ref().filter(|(_, since)| since.elapsed() < FRESH) {
            return Ok(shared.clone());
        }
        let root =
            desk.home.collections()?.into_iter().find(|root| root.file_name().is_some_and(|own| own == name));
        let root = root.ok_or_else(|| {
            Problem(StatusCode::NOT_FOUND, "no collection of that name has been harvested".into())
        })?;
        let shared = known.map_or_else(|| Shared::at(&root), |(shared, _)| Ok(shared))?;
        shared.show(&snapshot_of(messor_reports::status(&root)?, &root));
        let mut all = self.0.lock();
        all.retain(|_, (_, since)| since.elapsed() < KEPT);
        all.insert(name.to_owned(), (shared.clone(), Instant::now()));
        Ok(shared)
    }
}

pub(super) fn routes() -> Router<Arc<Desk>> {
    Router::new().route("/c/{name}/", any(pass_on)).route("/c/{name}/{*rest}", any(pass_on))
}

async fn pass_on(State(desk): With, parts: RawPathParams, mut request: Request) -> Reply<Response> {
    let name = parts.iter().next().map(|(_, name)| name.to_owned()).unwrap_or_default();
    let shared = apart(move || desk.collections.of(&desk, &name)).await?;
    let rest = request
        .uri()
        .path_and_query()
        .and_then(|whole| whole.as_str().splitn(4, '/').nth(3))
        .unwrap_or_default();
    let Ok(inner) = format!("/{rest}").parse() else { return Ok(no_such_page().await.into_response()) };
    *request.uri_mut() = inner;
    let routes =
        api::routes().merge(pages::routes(pages::OF_A_HARVEST)).fallback(no_such_page).with_state(shared);
    Ok(routes.oneshot(request).await.into_response())
}
