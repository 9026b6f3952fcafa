//! Hooks: the names by which scripts find the parts of a page that they work on. Pages have them, and scripts seek them.
//!
//! They are stored as hashes, which must not depend on the run or the machine.

use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_64;

use crate::ascii;

const MOST_SOUGHT: usize = 512;
const LONGEST_SELECTOR: usize = 300;

fn hashes(text: &[u8], is_apart: impl Fn(&u8) -> bool) -> impl Iterator<Item = u32> {
    text.split(is_apart).filter(|name| !name.is_empty()).map(|name| xxh3_64(name) as u32)
}

/// For a name, or a list such as a `class` has.
#[inline]
pub(crate) fn in_list(names: &[u8]) -> impl Iterator<Item = u32> {
    hashes(names, u8::is_ascii_whitespace)
}

pub(crate) fn in_selector(selector: &str) -> impl Iterator<Item = u32> {
    hashes(selector.as_bytes(), |byte| {
        byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b"-_".contains(byte)
    })
}

/// Whether a script's string names hooks, given the function whose first argument it is.
pub(crate) fn is_selector(text: &str, function: &str) -> bool {
    let finds = ["getElement", "querySelector"].iter().any(|start| function.starts_with(start))
        || matches!(
            function,
            "$" | "$$" | "closest" | "contains" | "find" | "hasClass" | "jQuery" | "matches"
        );
    text.len() <= LONGEST_SELECTOR && !text.contains(['<', '/']) && (finds || starts_as_selector(text))
}

/// Those that a document's scripts seek, and its own markup lacks. A bundle's own code follows its libraries, so the last count.
pub(crate) fn still_sought(sought: &[u32], own: &[u32]) -> Vec<u32> {
    let mut known = HashSet::from_iter(own.iter().filter(|_| !sought.is_empty()));
    sought.iter().rev().filter(|name| known.insert(*name)).take(MOST_SOUGHT).copied().collect()
}

/// As `.gallery`, `#map` and `a.more` do, but no colour and no file's name.
fn starts_as_selector(text: &str) -> bool {
    text.split_once(['.', '#', '[']).is_some_and(|(element, name)| {
        (element.is_empty() || ascii::is_one_of(element, "a button div form img input li span table ul"))
            && name.starts_with(char::is_alphabetic)
            && !name.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}
