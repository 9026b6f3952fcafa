//! Near matches: captures whose query differs only in what does not choose the content.

use std::io;

use itertools::Itertools;

use crate::index::{Index, starting_with};
use crate::stamp::Stamp;

/// How many captures of one path are looked through.
const MAX_SCANNED: usize = 5000;

const NOISE_NAMES: &str = "_ _dc _rsc _t _ts bust cachebust cachebuster cache_bust cache_buster cb nocache no_cache \
    rand rnd fbclid gclid msclkid";
const CALLBACK_NAMES: &str = "callback jsonp jsoncallback";
/// These choose the content of a page, as in `watch?v=`, but only date a file.
const VERSION_NAMES: &str = "v ver version rev t ts time timestamp hash build m";
const FILE_TYPES: &str = "css js mjs woff woff2 ttf otf eot svg png jpg jpeg gif webp avif ico";
/// Static sites search in the browser, and their pages read these arguments themselves.
const SEARCH_NAMES: &str = "q query highlight";

fn is_one_of(word: &str, words: &str) -> bool {
    words.split(' ').any(|each| each == word)
}

/// The keys to try in place of `key`, the best first.
pub(super) fn keys(index: &Index, key: &str, stamp: Stamp) -> io::Result<Vec<String>> {
    let (path, query) = key.split_once('?').unwrap_or((key, ""));
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    let is_file = is_one_of(extension, FILE_TYPES);
    let essence = |key: &str| {
        let arguments = key.split_once('?').map_or("", |(_, query)| query).split('&');
        arguments.filter(|argument| !is_noise(argument, is_file)).join("&")
    };
    let wanted = essence(key);
    // Arguments are sorted, so those before the first noisy one narrow the search.
    let lead = query.split('&').take_while(|argument| !is_noise(argument, is_file)).join("&");
    let lead = if wanted == query { "" } else { &lead };
    let variants = index.forward(starting_with(&format!("{path}?{lead}")))?.take(MAX_SCANNED);
    let nearest = variants.process_results(|variants| {
        variants
            .filter(|other| essence(&other.key) == wanted)
            .min_by_key(|other| other.stamp.seconds_from(stamp))
    })?;
    let quiet = if wanted.is_empty() { path.to_owned() } else { format!("{path}?{wanted}") };
    let names = || query.split('&').map(|argument| argument.split('=').next().unwrap_or_default());
    let searches = !is_file && extension != "json" && names().any(|name| is_one_of(name, SEARCH_NAMES));
    let is_static_page = is_one_of(extension, "html htm") || names().any(|name| name == "check_keywords");
    let bare = (searches && is_static_page).then(|| path.to_owned());
    Ok(nearest
        .map(|other| other.key)
        .into_iter()
        .chain([quiet])
        .chain(bare)
        .filter(|other| other != key)
        .collect())
}

fn is_noise(argument: &str, is_file: bool) -> bool {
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

/// The function that a JSONP request asks to have called.
pub(crate) fn callback(url: &url::Url) -> Option<String> {
    let (_, name) = url.query_pairs().find(|(name, _)| is_one_of(name, CALLBACK_NAMES))?;
    let is_name =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte));
    is_name.then(|| name.into_owned())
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
