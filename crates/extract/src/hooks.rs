//! The names by which scripts seek the [`Hook`]s of a page.

use foldhash::HashSet;
use messor_model::Hook;
use xxhash_rust::xxh3::xxh3_64;

use crate::ascii;

const MOST_SOUGHT: usize = 512;
const LONGEST_SELECTOR: usize = 300;

/// It is stored, so it must not depend on the run or the machine.
pub(crate) fn hash_of(name: &[u8]) -> u32 {
    xxh3_64(name) as u32
}

pub(crate) fn in_selector(selector: &str) -> impl Iterator<Item = u32> {
    let is_apart = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && !"-_".contains(c);
    selector.split(is_apart).filter(|name| !name.is_empty()).map(|name| hash_of(name.as_bytes()))
}

/// Whether a script's string names hooks, given the function whose first argument it is.
pub(crate) fn is_selector(text: &str, function: &str) -> bool {
    let finds = ["getElement", "querySelector"].iter().any(|start| function.starts_with(start))
        || matches!(
            function,
            "$" | "$$" | "closest" | "contains" | "find" | "hasClass" | "jQuery" | "matches"
        );
    text.len() <= LONGEST_SELECTOR && !text.contains('<') && (finds || starts_as_selector(text))
}

/// Those that a document's scripts seek, and its own markup lacks. A bundle's own code follows its libraries, so the last count.
pub(crate) fn still_sought(sought: &[u32], own: &[Hook]) -> Vec<u32> {
    let mut known = HashSet::from_iter(own.iter().filter(|_| !sought.is_empty()).map(|hook| &hook.id));
    sought.iter().rev().filter(|name| known.insert(*name)).take(MOST_SOUGHT).copied().collect()
}

/// As `.gallery`, `#map` and `a.more` do, but no colour and no file's name.
fn starts_as_selector(text: &str) -> bool {
    text.split_once(['.', '#', '[']).is_some_and(|(element, name)| {
        (element.is_empty()
            || ascii::is_one_of(element, "a button code div form img input li pre span table ul"))
            && name.starts_with(char::is_alphabetic)
            && !name.bytes().all(|byte| byte.is_ascii_hexdigit())
    })
}
