//! The answers to a page's requests, as Chromium takes them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::devtools::{BROWSER, DevTools};
use crate::{Answer, RequestKind};

/// Chromium takes no message over 100 MB, and a body grows by a third in one.
const MAX_BODY: usize = 64 << 20;
/// A player gets the start of a file only; the caller has the whole of it.
const MAX_MEDIA_BODY: usize = 1 << 20;
const IGNORED_HEADERS: [&str; 6] =
    ["accept-ranges", "alt-svc", "connection", "content-encoding", "content-length", "transfer-encoding"];

pub(crate) fn fulfil(devtools: &mut DevTools, request: &str, mut response: Value) {
    response["requestId"] = request.into();
    devtools.send(BROWSER, "Fetch.fulfillRequest", response);
}

/// Chromium leaves a request hanging if it dislikes the answer, so what it would reject is left out.
pub(crate) fn fulfilment(answer: Answer, kind: RequestKind) -> Option<Value> {
    let Answer::Response { status: status @ 200..=999, headers, mut body } = answer else { return None };
    if kind == RequestKind::Media {
        body.truncate(MAX_MEDIA_BODY);
    }
    if body.len() > MAX_BODY {
        return None;
    }
    let is_token = |name: &str| {
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    };
    let headers: Vec<Value> = headers
        .iter()
        .filter(|(name, _)| {
            is_token(name) && !IGNORED_HEADERS.iter().any(|each| name.eq_ignore_ascii_case(each))
        })
        .map(|(name, value)| json!({ "name": name, "value": value.replace(['\r', '\n', '\0'], " ") }))
        .collect();
    let body = BASE64_STANDARD.encode(body);
    Some(json!({ "responseCode": status, "responsePhrase": "OK", "responseHeaders": headers, "body": body }))
}

/// A CORS preflight is granted on the spot. The request that follows it still has to be admitted.
pub(crate) fn preflight_answer(request: &Value) -> Option<Value> {
    let method =
        header(request, "access-control-request-method").filter(|_| request["method"] == "OPTIONS")?;
    let permissions =
        [("Methods", method), ("Headers", header(request, "access-control-request-headers").unwrap_or("*"))];
    Some(json!({ "responseCode": 204, "responseHeaders": cors_headers(request, &permissions) }))
}

pub(crate) fn acknowledgement(request: &Value) -> Value {
    json!({ "responseCode": 200, "responseHeaders": cors_headers(request, &[]), "body": BASE64_STANDARD.encode("{}") })
}

fn cors_headers(request: &Value, permissions: &[(&str, &str)]) -> Value {
    let usual = [("Origin", header(request, "origin").unwrap_or("*")), ("Credentials", "true")];
    let all = usual.iter().chain(permissions);
    all.map(|(name, value)| json!({ "name": format!("Access-Control-Allow-{name}"), "value": value }))
        .collect()
}

fn header<'a>(request: &'a Value, wanted: &str) -> Option<&'a str> {
    messor_model::header_value(request["headers"].as_object()?, wanted)?.as_str()
}
