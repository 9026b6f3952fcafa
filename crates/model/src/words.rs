//! The words in programmers' names.

/// The words of `snake_case`, `kebab-case` and `camelCase` names.
pub fn words_in(names: &str) -> impl Iterator<Item = &str> {
    let is_one = |a: &u8, b: &u8| !(a.is_ascii_lowercase() && b.is_ascii_uppercase());
    let parts = names.split(|c: char| !c.is_ascii_alphanumeric());
    parts.flat_map(move |part| part.as_bytes().chunk_by(is_one).flat_map(str::from_utf8))
}

/// Whatever its case. The list is parted by white space.
pub fn is_listed(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known.eq_ignore_ascii_case(word))
}
