//! Near matches: captures whose query differs only in what does not choose the content.

use std::io;

use itertools::Itertools;
use messor_collection::{Capture, Index, Stamp, Stored, is_same, starting_with};
use messor_model::volatile::{CALLBACK_NAMES, extension, is_file, is_noise, is_one_of};
use url::Url;

use super::Wanted;

/// How many captures of one path are looked through.
pub(super) const MAX_SCANNED: usize = 5000;

/// In seconds. A page and its parts may be captured days apart.
const LONGEST_VISIT: u64 = 7 * 24 * 3600;

/// Static sites search in the browser, and their pages read these arguments themselves.
const SEARCH_NAMES: &str = "q query highlight";

/// The keys to try in place of `key`, the best first.
pub(super) fn keys(index: &Index, key: &str, Wanted { url, stamp, .. }: Wanted) -> io::Result<Vec<String>> {
    let (path, query) = key.split_once('?').unwrap_or((key, ""));
    let (extension, is_file) = (extension(path), is_file(path));
    let quiet = essence(key, stamp);
    // Arguments are sorted, so those before the first noisy one narrow the search.
    let lead = query.split('&').take_while(|argument| !is_noise(argument, is_file)).join("&");
    let lead = if quiet == key { "" } else { &lead };
    let variants = index.forward(starting_with(&format!("{path}?{lead}")))?.take(MAX_SCANNED);
    let has_path =
        |other: &Capture| Url::parse(other.url()).is_ok_and(|other| is_same(other.path(), url.path()));
    let nearest = variants.process_results(|variants| {
        variants
            .filter(|other| essence(&other.key, other.stamp) == quiet)
            .min_by_key(|other| (!has_path(other), other.stamp.seconds_from(stamp)))
    })?;
    let bare = (searches(query) && is_one_of(extension, "html htm")).then(|| path.to_owned());
    Ok(nearest
        .map(|other| other.key)
        .into_iter()
        .chain([quiet])
        .chain(bare)
        .filter(|other| other != key)
        .collect())
}

/// The key without its noise. `stamp` is when its page asked for it.
pub(super) fn essence(key: &str, stamp: Stamp) -> String {
    let (path, query) = key.split_once('?').unwrap_or((key, ""));
    let has_subject = query.split('&').any(|argument| !is_noise(argument, is_file(path)));
    let chooses = |argument: &&str| {
        let (name, value) = argument.split_once('=').unwrap_or(("", argument));
        let is_noise_by_name = |is_file| is_noise(&format!("{name}=x"), is_file);
        match value.parse::<i64>() {
            _ if !is_noise(argument, is_file(path)) => true,
            _ if argument.is_empty() || is_noise_by_name(false) => false,
            // In `scan.png?book=7&v=2` it is a volume.
            _ if is_noise_by_name(is_file(path)) => has_subject && value.len() <= 2,
            // A thread's number or a calendar's day may look like a time, but not like the present.
            Ok(time) => [time, time / 1000]
                .iter()
                .all(|time| time.abs_diff(stamp.timestamp().as_second()) > LONGEST_VISIT),
            Err(_) => name.len() > 2 && !["rand", "cache"].iter().any(|part| name.contains(part)),
        }
    };
    let query = query.split('&').filter(chooses).join("&");
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}

/// A number beside the words is that of a page or a record, which only a program could give.
fn searches(query: &str) -> bool {
    let arguments = || query.split('&').map(|argument| argument.split_once('=').unwrap_or((argument, "")));
    arguments().any(|(name, _)| is_one_of(name, SEARCH_NAMES))
        && arguments().all(|(name, value)| is_one_of(name, SEARCH_NAMES) || value.parse::<u64>().is_err())
}

/// The key without its search, if the page's name does not tell whether a file or a program answers. A site's
/// root is left out, since `/?q=` names the pages of many a program.
pub(super) fn possible_search_page(key: &str) -> Option<&str> {
    let (path, query) = key.split_once('?')?;
    let (_, name) = path.rsplit_once('/')?;
    (searches(query) && !name.is_empty() && !name.contains('.')).then_some(path)
}

/// Whether a page came as files do, which are the same whatever the query.
pub(super) fn is_static(stored: &Stored) -> bool {
    // Frameworks give every answer a weak tag.
    let has_strong_tag = stored.header("etag").is_some_and(|tag| !tag.starts_with(b"W/"));
    stored.is_page() && (has_strong_tag || stored.header("last-modified").is_some())
}

/// The function that a JSONP request asks to have called.
pub(crate) fn callback(url: &Url) -> Option<String> {
    let (_, name) = url.query_pairs().find(|(name, _)| is_one_of(name, CALLBACK_NAMES))?;
    let is_name =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte));
    is_name.then(|| name.into_owned())
}
