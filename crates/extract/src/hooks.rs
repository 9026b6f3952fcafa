//! The names by which scripts seek the [`Hook`]s of a page.

use foldhash::HashSet;
use messor_model::{Hook, Sought};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::ascii;

const MOST_SOUGHT: usize = 512;
const LONGEST_SELECTOR: usize = 300;
/// What scripts that set formulas look for in the text.
pub(crate) const FORMULA: &str = "$$";

#[derive(Clone, Copy)]
pub(crate) enum Name {
    Element,
    Class,
    Id,
    /// A word in an attribute's value: a role, the start of a class, or a link's host or ending.
    Value,
}

impl Name {
    /// It is stored, so it must not depend on the run or the machine.
    pub(crate) fn hash(self, name: impl AsRef<[u8]>) -> u32 {
        xxh3_64_with_seed(name.as_ref(), self as u64) as u32
    }
}

/// What a script's string seeks, given the function whose first argument it is.
pub(crate) fn note_string(text: &str, function: &str, sought: &mut Vec<Sought>) {
    let alone = |kind: Name| Sought { name: kind.hash(text), purpose: kind.hash(text) };
    match function {
        _ if text.len() > LONGEST_SELECTOR || text.contains('<') => {}
        _ if text == FORMULA => sought.push(alone(Name::Value)),
        "getElementById" => sought.push(alone(Name::Id)),
        "getElementsByClassName" | "contains" | "hasClass" => sought.push(alone(Name::Class)),
        // These look among the parts of what is already found.
        "children" | "filter" | "find" | "next" | "nextUntil" | "not" | "prev" | "siblings" => {}
        "$"
        | "$$"
        | "closest"
        | "getElementsByTagName"
        | "jQuery"
        | "matches"
        | "querySelector"
        | "querySelectorAll" => {
            note_selector(text, sought);
            // Prototype and MooTools take an id.
            sought.extend((function == "$" && !text.contains(['.', '#', ' '])).then(|| alone(Name::Id)));
        }
        _ if starts_as_selector(text) => note_selector(text, sought),
        _ => {}
    }
}

/// The same code works all of a selector's alternatives, so the names at one place in each have one purpose.
fn note_selector(selector: &str, sought: &mut Vec<Sought>) {
    let whole = selector.contains(',').then(|| Name::Value.hash(selector));
    for alternative in selector.split(',') {
        let names = Vec::from_iter(names_in(alternative));
        let places = names.into_iter().rev().zip(0..);
        sought.extend(
            places.map(|(name, at)| Sought { name, purpose: whole.map_or(name, |whole| whole ^ at) }),
        );
    }
}

fn names_in(selector: &str) -> impl Iterator<Item = u32> {
    let is_apart = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && !"-_".contains(c);
    selector.split(is_apart).filter(|name| !name.is_empty()).filter_map(move |name| {
        let before = &selector[..ascii::span_of(name, selector).start];
        let kind = match before.chars().next_back() {
            Some('[' | ':') => return None,
            _ if before.rfind('[') > before.rfind(']') => Name::Value,
            Some('.') => Name::Class,
            Some('#') => Name::Id,
            _ => Name::Element,
        };
        Some(kind.hash(name))
    })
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

/// Without the names that the document has itself, which may be its own alone. A bundle's own code follows its libraries, so the last count.
pub(crate) fn still_sought(all: &[Sought], own: &[Hook]) -> Vec<Sought> {
    let own = HashSet::from_iter(own.iter().filter(|_| !all.is_empty()).map(|hook| hook.id));
    let mut known = HashSet::default();
    let is_news = |sought: &&Sought| !own.contains(&sought.purpose) && known.insert(**sought);
    all.iter().rev().filter(is_news).take(MOST_SOUGHT).copied().collect()
}
