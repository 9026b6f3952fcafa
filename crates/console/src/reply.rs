//! Answers that several handlers give.

use askama::Template;
use axum::Json;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use messor_reports::Error;

/// A refusal or a failure, sent as `{"error": …}`.
#[derive(Debug)]
pub(crate) struct Problem(pub(crate) StatusCode, pub(crate) String);

pub(crate) type Reply<T> = Result<T, Problem>;
pub(crate) type Asked<T> = Result<axum::extract::Query<T>, QueryRejection>;
pub(crate) type Sent<T> = Result<Json<T>, JsonRejection>;

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let is_usage = matches!(error, Error::Usage(_));
        Self(
            if is_usage { StatusCode::BAD_REQUEST } else { StatusCode::INTERNAL_SERVER_ERROR },
            error.to_string(),
        )
    }
}

macro_rules! as_a_reports {
    ($($error:ty),+) => {$(
        impl From<$error> for Problem {
            fn from(error: $error) -> Self {
                Error::from(error).into()
            }
        }
    )+};
}

as_a_reports!(messor_collection::Error, messor_harvest::Error, messor_home::Error);

impl From<JsonRejection> for Problem {
    fn from(rejection: JsonRejection) -> Self {
        Self(rejection.status(), rejection.body_text())
    }
}

impl From<QueryRejection> for Problem {
    fn from(rejection: QueryRejection) -> Self {
        Self(rejection.status(), rejection.body_text())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.0, Json(serde_json::json!({ "error": self.1 }))).into_response()
    }
}

pub(crate) async fn no_such_page() -> Problem {
    Problem(StatusCode::NOT_FOUND, "there is no such page".into())
}

/// Says what a change has done.
pub(crate) fn told(text: impl Into<String>) -> Reply<Json<serde_json::Value>> {
    Ok(Json(serde_json::json!({ "text": text.into() })))
}

/// Does work that reads or writes files, off the thread that serves.
pub(crate) async fn apart<T: Send + 'static>(work: impl FnOnce() -> Reply<T> + Send + 'static) -> Reply<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| Problem(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?
}

pub(crate) fn page(status: StatusCode, template: &impl Template) -> Response {
    match template.render() {
        Ok(html) => (status, Html(html)).into_response(),
        Err(error) => Problem(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}
