//! Compares texts by their words, and words figures for people.

use std::collections::HashSet;

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

/// Scripts that are written without spaces, so that each character has to stand for a word.
fn stands_alone(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{9fff}')
}

/// Appends the words of `text` in lower case, each followed by a space.
pub(crate) fn push_words(words: &mut String, text: &str) {
    for letter in text.chars().chain([' ']) {
        if letter.is_ascii_alphanumeric() {
            words.push(letter.to_ascii_lowercase());
        } else if letter.is_alphanumeric() {
            words.extend(letter.to_lowercase());
        }
        if (!letter.is_alphanumeric() || stands_alone(letter)) && !words.is_empty() && !words.ends_with(' ') {
            words.push(' ');
        }
    }
}

pub(crate) fn words(text: &str) -> String {
    let mut words = String::new();
    push_words(&mut words, text);
    words
}

pub(crate) fn count(words: &str) -> usize {
    words.bytes().filter(|&byte| byte == b' ').count()
}

/// A hash of each word, and of each pair of neighbours.
pub(crate) fn traces(words: &str) -> impl Iterator<Item = u64> {
    let mut last = 0;
    hashes(words).flat_map(move |word| [word, pair(std::mem::replace(&mut last, word), word)])
}

/// The traces that a text must have to contain these words.
pub(crate) fn phrases(words: &str) -> Vec<u64> {
    match count(words) {
        1 => hashes(words).collect(),
        _ => hashes(words).tuple_windows().map(|(first, second)| pair(first, second)).collect(),
    }
}

/// Whether most phrases of `words` are among `traces`.
pub(crate) fn is_among(words: &str, traces: &HashSet<u64>) -> bool {
    let phrases = phrases(words);
    phrases.iter().filter(|phrase| traces.contains(phrase)).count() * 2 >= phrases.len()
}

fn hashes(words: &str) -> impl Iterator<Item = u64> {
    words.split_terminator(' ').map(|word| xxh3_64(word.as_bytes()))
}

fn pair(first: u64, second: u64) -> u64 {
    first.rotate_left(17) ^ second.wrapping_mul(31)
}

/// One line of at most `limit` characters, safe to print.
pub(crate) fn excerpt(text: &str, limit: usize) -> String {
    let parts = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|part| !part.is_empty());
    let mut letters = parts.flat_map(|part| [' '].into_iter().chain(part.chars())).skip(1);
    let start: String = letters.by_ref().take(limit).collect();
    if letters.next().is_some() { start + "…" } else { start }
}

/// What all of these begin with.
pub(crate) fn common_start<'a>(texts: impl Iterator<Item = &'a str>) -> &'a str {
    let shorten = |start: &'a str, text: &'a str| {
        let same = start.bytes().zip(text.bytes()).take_while(|(one, other)| one == other).count();
        &start[..start.floor_char_boundary(same)]
    };
    texts.reduce(shorten).unwrap_or_default()
}

/// Text for an attribute or an element, in HTML or XML.
pub(crate) fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// `1,204`
pub(crate) fn number(count: usize) -> String {
    let digits = count.to_string();
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

/// `1 page` or `1,204 pages`
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_ignore_case_and_punctuation_in_any_script() {
        assert_eq!(words(" Blå, (BÆR) 42! 東京"), "blå bær 42 東 京 ");
        let known = traces(&words("The harbour opens in winter.")).collect();
        assert!(is_among(&words("harbour opens"), &known) && is_among(&words("Winter"), &known));
        assert!(!is_among(&words("winter harbour in"), &known));
    }

    #[test]
    fn an_excerpt_is_one_short_line_without_control_characters() {
        assert_eq!(excerpt("\n a\u{1b}[2J \t b ", 20), "a [2J b");
        assert_eq!(excerpt("æøå æøå", 5), "æøå æ…");
        assert_eq!(counted(1_234_567, "page"), "1,234,567 pages");
    }
}
