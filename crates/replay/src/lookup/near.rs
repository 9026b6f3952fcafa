//! Near matches: captures whose query differs only in what does not choose the content.

use std::io;

use itertools::Itertools;
use messor_collection::{Capture, Index, Stored, is_same, starting_with};
use messor_model::volatile::{CALLBACK_NAMES, extension, is_file, is_noise, is_one_of};
use url::Url;

use super::Wanted;

/// How many captures of one path are looked through.
pub(super) const MAX_SCANNED: usize = 5000;

/// Static sites search in the browser, and their pages read these arguments themselves.
const SEARCH_NAMES: &str = "q query highlight";

/// The keys to try in place of `key`, the best first.
pub(super) fn keys(index: &Index, key: &str, Wanted { url, stamp, .. }: Wanted) -> io::Result<Vec<String>> {
    let (path, query) = key.split_once('?').unwrap_or((key, ""));
    let (extension, is_file) = (extension(path), is_file(path));
    let quiet = essence(key);
    // Arguments are sorted, so those before the first noisy one narrow the search.
    let lead = query.split('&').take_while(|argument| !is_noise(argument, is_file)).join("&");
    let lead = if quiet == key { "" } else { &lead };
    let variants = index.forward(starting_with(&format!("{path}?{lead}")))?.take(MAX_SCANNED);
    let has_path =
        |other: &Capture| Url::parse(other.url()).is_ok_and(|other| is_same(other.path(), url.path()));
    let nearest = variants.process_results(|variants| {
        variants
            .filter(|other| essence(&other.key) == quiet)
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

/// The key without its noise.
pub(super) fn essence(key: &str) -> String {
    let (path, query) = key.split_once('?').unwrap_or((key, ""));
    let query = query.split('&').filter(|argument| !is_noise(argument, is_file(path))).join("&");
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}

fn searches(query: &str) -> bool {
    query.split('&').any(|argument| is_one_of(argument.split('=').next().unwrap_or_default(), SEARCH_NAMES))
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
    stored.is_page() && ["last-modified", "etag"].iter().any(|name| stored.header(name).is_some())
}

/// The function that a JSONP request asks to have called.
pub(crate) fn callback(url: &Url) -> Option<String> {
    let (_, name) = url.query_pairs().find(|(name, _)| is_one_of(name, CALLBACK_NAMES))?;
    let is_name =
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte));
    is_name.then(|| name.into_owned())
}
