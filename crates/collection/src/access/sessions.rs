//! Longer spellings of an index key: those with a session id.

use itertools::Itertools;
use messor_model::volatile::{SHORTEST_TOKEN, is_session, looks_random};

/// ASP.NET's `(s(lit3py55t21z5v55vlm25s55))`, also with other tickets, and its older `(lit3py55t21z5v55vlm25s55)`.
fn is_cookieless(segment: &str) -> bool {
    let inner = segment.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or_default();
    matches!(inner.as_bytes(), [_, b'(', .., b')'])
        || inner.len() == 24 && inner.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// A key's path without what is known to be a session id.
pub(super) fn without_sessions(path: &str) -> String {
    let kept = |segment: &str| segment.split(';').filter(|part| !is_session(part)).join(";");
    joined(path.split('/').filter(|segment| !is_cookieless(segment)).map(kept))
}

/// The paths that a key's path may be a longer spelling of, since sites also put ids under names of their own.
pub(super) fn shorter_paths(path: &str) -> Vec<String> {
    if !path.contains([';', '(', '=']) && !path.split('/').any(is_token) {
        return Vec::new();
    }
    let known = without_sessions(path);
    let names: Vec<_> = known.split('/').filter_map(|segment| segment.split(';').next()).collect();
    let without = |is_dropped: &dyn Fn(usize) -> bool| {
        joined(names.iter().enumerate().filter(|(at, _)| !is_dropped(*at)).map(|(_, name)| *name))
    };
    let first_token = names.iter().position(|name| is_token(name));
    let others =
        [without(&|_| false), without(&|at| Some(at) == first_token), without(&|at| is_token(names[at]))];
    others.into_iter().chain([known.clone()]).filter(|other| other != path).dedup().collect()
}

/// A folder that is a random word, perhaps with a name or hyphens, as a UUID has.
fn is_token(segment: &str) -> bool {
    let value = segment.rsplit('=').next().unwrap_or_default();
    looks_random(value)
        || value.len() >= SHORTEST_TOKEN && value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// As in a key: with no final slash but the root's.
fn joined(segments: impl Iterator<Item = impl AsRef<str> + std::fmt::Display>) -> String {
    format!("/{}", segments.filter(|segment| !segment.as_ref().is_empty()).join("/"))
}
