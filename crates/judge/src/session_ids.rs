//! The session ids that are known by their names.

use std::borrow::Cow;

use messor_model::{origin_name, url_key};
use url::{Position, Url};

/// The names that web servers give to their session ids.
const NAMES: [&str; 6] = ["jsessionid", "phpsessid", "aspsessionid", "oscsid", "zenid", "cftoken"];
/// It names a session only beside `cftoken`.
const HALF_NAME: &str = "cfid";
/// State version 2 took a long value of any of these for a session id too.
const RELEASED_NAMES: [&str; 5] = ["sid", "sessid", "sessionid", "session_id", "session"];

/// What two URLs share if fetching one makes the other needless: all but the fragment and session ids.
pub fn seen_key(url: &Url) -> u64 {
    url_key(&without_session_ids(url))
}

/// The key of a URL that was queued in state version 2.
pub fn released_key(url: &Url) -> u64 {
    let looks_random = |value: &str| {
        value.len() >= 24
            && value.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && value.bytes().any(|byte| byte.is_ascii_digit())
    };
    url_key(&without(url, |name, value| {
        is_among(name, &NAMES)
            || is_among(name, &[HALF_NAME])
            || is_among(name, &RELEASED_NAMES) && looks_random(value)
    }))
}

/// For a cookie, where such a name is never anything else.
pub(crate) fn names_a_session(name: &str) -> bool {
    is_among(name, &NAMES)
        || is_among(name, &[HALF_NAME, "sid"])
        || name.to_ascii_lowercase().contains("sess")
}

pub fn without_session_ids(url: &Url) -> Cow<'_, str> {
    let has_token = || url.as_str().to_ascii_lowercase().contains("cftoken=");
    without(url, |name, _| is_among(name, &NAMES) || is_among(name, &[HALF_NAME]) && has_token())
}

fn without(url: &Url, is_id: impl Fn(&str, &str) -> bool) -> Cow<'_, str> {
    let is_session = |pair: &str| pair.split_once('=').is_some_and(|(name, value)| is_id(name, value));
    let path = url.path();
    let has_session = memchr::memchr2(b';', b'(', path.as_bytes()).is_some()
        || url.query().is_some_and(|query| query.split(['&', ';']).any(is_session));
    if !has_session {
        return Cow::Borrowed(&url[..Position::AfterQuery]);
    }
    let mut kept = origin_name(url).to_owned();
    for segment in path.split('/').skip(1).filter(|segment| !is_cookieless_session(segment)) {
        let mut parts = segment.split(';');
        kept.extend(["/", parts.next().unwrap_or_default()]);
        kept.extend(parts.filter(|part| !is_session(part)).flat_map(|part| [";", part]));
    }
    let pairs = url.query().unwrap_or_default().split_inclusive(['&', ';']);
    let query: String = pairs.filter(|pair| !is_session(pair.trim_end_matches(['&', ';']))).collect();
    if !query.is_empty() {
        kept.extend(["?", query.trim_end_matches(['&', ';'])]);
    }
    Cow::Owned(kept)
}

fn is_among(name: &str, names: &[&str]) -> bool {
    // Classic ASP appends eight letters to its name.
    let name = if name.len() == 20 { name.get(..12).unwrap_or(name) } else { name };
    names.iter().any(|known| known.eq_ignore_ascii_case(name))
}

/// ASP.NET's `/(S(lit3py55t21z5v55vlm25s55))/` and its older `/(lit3py55t21z5v55vlm25s55)/`.
fn is_cookieless_session(segment: &str) -> bool {
    let Some(inner) = segment.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) else { return false };
    let id = inner.rsplit_once("S(").and_then(|(_, id)| id.strip_suffix(')')).unwrap_or(inner);
    id.len() == 24 && id.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(path: &str) -> u64 {
        seen_key(&Url::parse("http://a.test/").unwrap().join(path).unwrap())
    }

    #[test]
    fn only_fragments_and_session_ids_are_dropped() {
        let same = [
            ("/a#top", "/a"),
            ("/a;jsessionid=9F.node1?x=1", "/a?x=1"),
            ("/a?PHPSESSID=1", "/a"),
            ("/a?x=1&phpsessid=1&y=2", "/a?x=1&y=2"),
            ("/a?CFID=1&CFTOKEN=2", "/a"),
            ("/a?ASPSESSIONIDQQGGQGPG=ABC", "/a"),
            ("/(S(lit3py55t21z5v55vlm25s55))/a", "/a"),
        ];
        same.iter().for_each(|(a, b)| assert_eq!(key(a), key(b), "{a}"));
        let different = [
            ("/A", "/a"),
            ("/a/", "/a"),
            ("/a?x=1&y=2", "/a?y=2&x=1"),
            ("/a?x=1&sid=0123456789abcdef0123456789abcdef", "/a?x=1"),
            ("/a?cfid=12", "/a?cfid=13"),
            ("/a?session=opening-keynote-of-the-2026-summit", "/a"),
            ("/a;v=1", "/a;v=2"),
            ("/wiki/(band)", "/wiki"),
            ("https://a.test/", "/"),
            ("//www.a.test/", "/"),
        ];
        different.iter().for_each(|(a, b)| assert_ne!(key(a), key(b), "{a}"));
    }
}
