//! The parts of an index key that differ between two addresses of the same content.

use itertools::Itertools;

const NOISE_NAMES: &str = "_ _dc _rsc _t _ts bust cachebust cachebuster cache_bust cache_buster cb nocache no_cache \
    rand rnd fbclid gclid msclkid";
pub(crate) const CALLBACK_NAMES: &str = "callback jsonp jsoncallback";
/// These choose the content of a page, as in `watch?v=`, but only date a file.
const VERSION_NAMES: &str = "v ver version rev t ts time timestamp hash build m";
const FILE_TYPES: &str = "css js mjs woff woff2 ttf otf eot svg png jpg jpeg gif webp avif ico";
const SESSION_NAMES: &str = "jsessionid phpsessid oscsid zenid cfid cftoken";
/// These as often name a story or a conference session, so the value must look random too.
const DOUBTFUL_NAMES: &str = "s sid sessid sessionid session_id session";
const SHORTEST_TOKEN: usize = 16;

pub(crate) fn is_one_of(word: &str, words: &str) -> bool {
    words.split(' ').any(|each| each == word)
}

pub(crate) fn extension(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// Whether the path names a style sheet, a script, a font or a picture.
pub(crate) fn is_file(path: &str) -> bool {
    is_one_of(extension(path), FILE_TYPES)
}

/// Whether an argument of a query only defeats caches or follows the reader.
pub(crate) fn is_noise(argument: &str, is_file: bool) -> bool {
    let (name, value) = argument.split_once('=').unwrap_or(("", argument));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_random = value.len() > 10 && value.strip_prefix("0.").is_some_and(is_digits);
    let is_time = matches!(value.len(), 10 | 13) && value.starts_with('1') && is_digits(value);
    let may_name_time = is_one_of(name, " t ts r v d time timestamp now nonce") || name.contains("cache");
    argument.is_empty()
        || is_one_of(name, NOISE_NAMES)
        || name.starts_with("utm_")
        || is_one_of(name, CALLBACK_NAMES)
        || is_random
        || is_time && (may_name_time || value.len() == 13 && name.len() == 1)
        || is_file && (name.is_empty() || is_one_of(name, VERSION_NAMES))
}

/// Whether `name=value` holds a session id.
pub(crate) fn is_session(argument: &str) -> bool {
    argument.split_once('=').is_some_and(|(name, value)| {
        is_one_of(name, SESSION_NAMES)
            || name.starts_with("aspsessionid")
            || is_one_of(name, DOUBTFUL_NAMES) && looks_random(value)
    })
}

fn looks_random(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    text.len() >= SHORTEST_TOKEN && digits > 0 && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// ASP.NET's `(s(lit3py55t21z5v55vlm25s55))`, also with other tickets, and its older `(lit3py55t21z5v55vlm25s55)`.
fn is_cookieless(segment: &str) -> bool {
    let inner = segment.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')).unwrap_or_default();
    matches!(inner.as_bytes(), [_, b'(', .., b')'])
        || inner.len() == 24 && inner.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// A key's path without what is known to be a session id.
pub(crate) fn without_sessions(path: &str) -> String {
    let kept = |segment: &str| segment.split(';').filter(|part| !is_session(part)).join(";");
    joined(path.split('/').filter(|segment| !is_cookieless(segment)).map(kept))
}

/// The paths that a key's path may be a longer spelling of, since sites also put ids under names of their own.
pub(crate) fn shorter_paths(path: &str) -> Vec<String> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_cannot_choose_the_content_is_noise() {
        for argument in
            ["_=1", "t=1700000000123", "1700000000", "x=0.4815162342", "utm_source=a", "callback=f"]
        {
            assert!(is_noise(argument, false), "{argument}");
        }
        for argument in
            ["v=abc", "t=42", "id=1700000000", "before=1700000000123", "page=2", "zoom=0.5", "about"]
        {
            assert!(!is_noise(argument, false), "{argument}");
        }
        assert!(is_noise("ver=6.1", true) && is_noise("2022.1", true) && !is_noise("width=300", true));
    }
}
