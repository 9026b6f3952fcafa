//! The page on which anyone can suggest a site, or look one up. It has no controls and no scripts.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use askama::Template;
use axum::extract::{DefaultBodyLimit, FromRequest, Query, Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Extension, Form, Router};
use hashbrown::HashMap;
use messor_harvest::site_named;
use messor_reports::harvest_dates;
use parking_lot::Mutex;
use serde::Deserialize;

use crate::reply::{apart, page};
use crate::suggestions::{LONGEST_NOTE, LONGEST_URL, seed_of};
use crate::{Shared, pages};

const LARGEST_BODY: usize = 8 << 10;
const BODY_TIME: Duration = Duration::from_secs(10);
const DATES_SHOWN: usize = 12;
const MINUTE: Duration = Duration::from_secs(60);
/// In each minute, from one client and from all.
const SUGGESTIONS: [u32; 2] = [10, 120];
const LOOK_UPS: [u32; 2] = [30, 600];

#[derive(Default, Template)]
#[template(path = "public.html")]
struct SuggestionPage {
    problem: String,
    thanks: bool,
    url: String,
    note: String,
    site: String,
    dates: Option<Vec<String>>,
}

struct Allowance {
    most: [u32; 2],
    since: Instant,
    all: u32,
    by_client: HashMap<IpAddr, u32>,
}

impl Allowance {
    fn new(most: [u32; 2]) -> Mutex<Self> {
        Mutex::new(Self { most, since: Instant::now(), all: 0, by_client: HashMap::new() })
    }

    fn admits(&mut self, client: IpAddr) -> bool {
        if self.since.elapsed() >= MINUTE {
            *self = Self::new(self.most).into_inner();
        }
        // One IPv6 customer has a whole /64.
        let client = match client.to_canonical() {
            IpAddr::V6(ip) => IpAddr::V6((ip.to_bits() >> 64 << 64).into()),
            v4 => v4,
        };
        let admits =
            self.all < self.most[1] && self.by_client.get(&client).is_none_or(|&used| used < self.most[0]);
        if admits {
            self.all += 1;
            *self.by_client.entry(client).or_default() += 1;
        }
        admits
    }
}

struct Desk {
    shared: Arc<Shared>,
    suggestions: Mutex<Allowance>,
    look_ups: Mutex<Allowance>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    url: String,
    note: String,
    site: String,
}

const TOO_MANY: &str = "Too many requests have come. Please try again in a minute.";
const OUR_FAULT: &str = "That could not be done just now. Please try again later.";

pub(crate) fn routes(shared: &Arc<Shared>) -> Router {
    let desk = Desk {
        shared: shared.clone(),
        suggestions: Allowance::new(SUGGESTIONS),
        look_ups: Allowance::new(LOOK_UPS),
    };
    Router::new()
        .route("/", get(look_up))
        .route("/suggest", post(suggest))
        .route(pages::STYLE_PATH, get(pages::style))
        .layer(DefaultBodyLimit::max(LARGEST_BODY))
        .with_state(Arc::new(desk))
}

fn refuse(status: StatusCode, problem: impl Into<String>, Fields { url, note, site }: Fields) -> Response {
    page(status, &SuggestionPage { problem: problem.into(), url, note, site, ..SuggestionPage::default() })
}

async fn suggest(
    State(desk): State<Arc<Desk>>,
    Extension(client): Extension<IpAddr>,
    request: Request,
) -> Response {
    let fields = match tokio::time::timeout(BODY_TIME, Form::<Fields>::from_request(request, &())).await {
        Ok(Ok(Form(fields))) => fields,
        Ok(Err(rejection)) => {
            return refuse(rejection.status(), "The form was too long, or damaged.", Fields::default());
        }
        Err(_) => return refuse(StatusCode::REQUEST_TIMEOUT, "The form came too slowly.", Fields::default()),
    };
    let seed = match seed_of(&fields.url) {
        Ok(_) if fields.note.replace('\r', "").chars().count() > LONGEST_NOTE => {
            return refuse(
                StatusCode::BAD_REQUEST,
                format!("A note may have {LONGEST_NOTE} characters at most."),
                fields,
            );
        }
        Ok(seed) => seed,
        Err(problem) => return refuse(StatusCode::BAD_REQUEST, problem, fields),
    };
    if !desk.suggestions.lock().admits(client) {
        return refuse(StatusCode::TOO_MANY_REQUESTS, TOO_MANY, fields);
    }
    let note = fields.note.clone();
    match apart(move || Ok(desk.shared.suggestions.lock().add(&seed, &note)?)).await {
        Ok(true) => page(StatusCode::OK, &SuggestionPage { thanks: true, ..SuggestionPage::default() }),
        Ok(false) => {
            refuse(StatusCode::TOO_MANY_REQUESTS, "Our list is full. Please try again another day.", fields)
        }
        Err(_) => refuse(StatusCode::INTERNAL_SERVER_ERROR, OUR_FAULT, fields),
    }
}

async fn look_up(
    State(desk): State<Arc<Desk>>,
    Extension(client): Extension<IpAddr>,
    Query(fields): Query<Fields>,
) -> Response {
    if fields.site.trim().is_empty() {
        return page(StatusCode::OK, &SuggestionPage::default());
    }
    let site = match seed_of(&fields.site)
        .and_then(|seed| site_named(&seed.to_string()).map_err(|error| error.to_string()))
    {
        Ok(site) => site,
        Err(problem) => return refuse(StatusCode::BAD_REQUEST, problem, fields),
    };
    if !desk.look_ups.lock().admits(client) {
        return refuse(StatusCode::TOO_MANY_REQUESTS, TOO_MANY, fields);
    }
    let name = site.clone();
    let dates = apart(move || {
        let Shared { root, sites, watch, .. } = &*desk.shared;
        let running = watch.lock().latest.clone().filter(|latest| !latest.is_finished);
        let row = running.map(|latest| sites.row(root, latest.is_shared, &name)).transpose()?.flatten();
        let now = row.filter(|row| row.answered).map(|_| "In the harvest that is under way".to_owned());
        let earlier = harvest_dates(root, &name, DATES_SHOWN)?;
        Ok(now
            .into_iter()
            .chain(earlier.iter().map(|at| at.strftime("%-d %B %Y, %H:%M UTC").to_string()))
            .collect())
    });
    match dates.await {
        Ok(dates) => {
            page(StatusCode::OK, &SuggestionPage { site, dates: Some(dates), ..SuggestionPage::default() })
        }
        Err(_) => refuse(StatusCode::SERVICE_UNAVAILABLE, OUR_FAULT, fields),
    }
}
