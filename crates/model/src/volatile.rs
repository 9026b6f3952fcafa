//! The parts of a query that differ between two addresses of the same content.
//!
//! Three questions are asked of them. They share the names and shapes here, and differ in what a mistake costs:
//!
//! - [`is_noise`]: may another capture be shown for this URL? A wrong yes shows the wrong content.
//! - [`is_cache_buster`]: has a page asked for this before? The answer goes into stored keys, so it is fixed.
//! - [`is_now_or_random`]: is a script polling? The page's clock is known, so no names are needed.

const BUSTER_NAMES: &str = "_ cb rnd rand nocache cachebust cachebuster";
/// Rarer cache busters, and what follows a reader about.
const NOISE_NAMES: &str = "_dc _rsc _t _ts bust cache_bust cache_buster no_cache fbclid gclid msclkid";
/// These name the function that a JSONP answer calls.
pub const CALLBACK_NAMES: &str = "callback jsonp jsoncallback";
/// These choose the content of a page, as in `watch?v=`, but only date a file.
const VERSION_NAMES: &str = "v ver version rev t ts time timestamp hash build m";
const FILE_TYPES: &str = "css js mjs woff woff2 ttf otf eot svg png jpg jpeg gif webp avif ico";
const SESSION_NAMES: &str = "jsessionid phpsessid oscsid zenid cfid cftoken";
/// These as often name a story or a conference session, so the value must look random too.
const DOUBTFUL_NAMES: &str = "s sid sessid sessionid session_id session";
pub const SHORTEST_TOKEN: usize = 16;
/// How many seconds a page's clock may run on while it is rendered.
const LONGEST_VISIT: u64 = 7200;

/// `words` are parted by spaces.
pub fn is_one_of(word: &str, words: &str) -> bool {
    words.split(' ').any(|each| each == word)
}

pub fn extension(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// Whether the path names a style sheet, a script, a font or a picture.
pub fn is_file(path: &str) -> bool {
    is_one_of(extension(path), FILE_TYPES)
}

fn name_and_value(argument: &str) -> (&str, &str) {
    argument.split_once('=').unwrap_or(("", argument))
}

/// Whether it starts as `Math.random()` is printed, with at least so many places.
fn is_fraction(value: &str, places: usize) -> bool {
    value.strip_prefix("0.").is_some_and(|digits| digits.len() >= places)
}

/// Whether it is as long as the Unix time in seconds or in milliseconds.
fn has_length_of_time(value: &str) -> bool {
    matches!(value.len(), 10 | 13)
}

/// Whether an argument of a query only defeats caches or follows the reader.
pub fn is_noise(argument: &str, is_file: bool) -> bool {
    let (name, value) = name_and_value(argument);
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_random = is_fraction(value, 9) && is_digits(&value[2..]);
    let is_time = has_length_of_time(value) && value.starts_with('1') && is_digits(value);
    let may_name_time = is_one_of(name, " t ts r v d time timestamp now nonce") || name.contains("cache");
    argument.is_empty()
        || [BUSTER_NAMES, NOISE_NAMES, CALLBACK_NAMES].iter().any(|names| is_one_of(name, names))
        || name.starts_with("utm_")
        || is_random
        || is_time && (may_name_time || value.len() == 13 && name.len() == 1)
        || is_file && (name.is_empty() || is_one_of(name, VERSION_NAMES))
}

/// Whether an argument of a query is a timestamp or a random number.
pub fn is_cache_buster(argument: &str) -> bool {
    let (name, value) = name_and_value(argument);
    let is_time = has_length_of_time(value) && value.starts_with(['1', '2']) && !name.ends_with("id");
    let is_number = || value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    is_one_of(name, BUSTER_NAMES) || name == "random" || (is_fraction(value, 8) || is_time) && is_number()
}

/// Whether a value is a random fraction, or the time by a page's clock that started at `epoch` seconds.
pub fn is_now_or_random(value: &str, epoch: u64) -> bool {
    let is_now = |seconds: u64| (epoch..epoch.saturating_add(LONGEST_VISIT)).contains(&seconds);
    value.parse().is_ok_and(|number: u64| is_now(number) || is_now(number / 1000)) || is_fraction(value, 11)
}

/// Whether `name=value` holds a session id. It must be in lower case.
pub fn is_session(argument: &str) -> bool {
    argument.split_once('=').is_some_and(|(name, value)| {
        is_one_of(name, SESSION_NAMES)
            || name.starts_with("aspsessionid")
            || is_one_of(name, DOUBTFUL_NAMES) && looks_random(value)
    })
}

pub fn looks_random(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    text.len() >= SHORTEST_TOKEN && digits > 0 && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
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
