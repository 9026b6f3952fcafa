//! Spells a POST's body as a query, which is how replay tools tell the POSTs to one URL apart.
//!
//! pywb computes the same text from the request that a replayed page makes, so its rules are ours,
//! oddities included. AMF is the exception: it is spelled as any other binary body.

mod json;
mod multipart;

use messor_model::{Call, Method};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::header::one_line;

/// The field of a response record that holds the [`call_query`] of its request.
pub const POST_QUERY_FIELD: &str = "Messor-Post-Query";

const METHOD_ARGUMENT: &str = "__wb_method=";
const METHOD: &str = "__wb_method=POST";
/// In characters, without the method.
const MAX_QUERY: usize = 4096;

pub use multipart::query as multipart_query;

/// What is appended to a call's URL, after `?` or `&`, to make its index key. For a POST or a HEAD it is what
/// pywb appends.
pub fn call_query(call: &Call) -> String {
    match call.method {
        Method::Post => post_query(call.header("content-type").unwrap_or_default(), &call.body),
        Method::Head => format!("{METHOD_ARGUMENT}HEAD"),
        Method::Get => {
            format!("{METHOD_ARGUMENT}GET&{}", pair(b"headers", call.distinction()[1..].trim_ascii()))
        }
    }
}

/// The method that a [`call_query`] names, and the part of it that spells the body or the headers.
pub(crate) fn method_and_rest(query: &str) -> (&str, &str) {
    let rest = query.strip_prefix(METHOD_ARGUMENT).map(|rest| rest.split_once('&').unwrap_or((rest, "")));
    rest.unwrap_or(("POST", query))
}

/// What pywb appends to a POST's URL, after `?` or `&`, to make its index key. `media_type` is the
/// whole `Content-Type`.
///
/// The result passes through a WARC field unchanged. To that end a form's tabs, line ends and final
/// spaces are left out and its other control characters escaped, neither of which alters the key.
pub fn post_query(media_type: &str, body: &[u8]) -> String {
    let is = |start| media_type.starts_with(start);
    let spelled = if body.is_empty() {
        Some(String::new())
    } else if is("application/x-www-form-urlencoded") {
        let decode =
            |form: &str| percent_decode_str(&form.replace('+', " ")).decode_utf8_lossy().into_owned();
        str::from_utf8(body).ok().map(decode)
    } else if is("multipart/") {
        multipart::query(media_type, body)
    } else if is("application/json") {
        Some(json::query(body).unwrap_or_default())
    } else if is("text/plain") {
        json::query(body)
    } else {
        None
    };
    let spelled = spelled.unwrap_or_else(|| {
        format!("__wb_post_data={}", data_encoding::BASE64.encode(&body[..body.len().min(MAX_QUERY)]))
    });
    if spelled.is_empty() {
        return METHOD.to_owned();
    }
    let kept: String = spelled.chars().take(MAX_QUERY).filter(|c| !matches!(c, '\t' | '\n' | '\r')).collect();
    format!("{METHOD}&{}", one_line(kept.trim_end_matches([' ', '\x0b', '\x0c'])))
}

/// `name=value`, escaped as by Python's `urlencode`, as far as a query can hold it.
fn pair(name: &[u8], value: &[u8]) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'-').remove(b'~').remove(b' ');
    let [name, value] = [name, value].map(|text| percent_encode(&text[..text.len().min(MAX_QUERY)], ESCAPED));
    format!("{name}={value}").replace(' ', "+")
}
