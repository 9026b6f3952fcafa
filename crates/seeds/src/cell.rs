//! Finds the entries in one cell or plain line, among quotes, list markers, notes and comments.

use crate::address::{self, after_scheme};
use crate::error::BadLine;
use crate::line::{self, Line};
use crate::prefix::is_signed_surt;
use crate::problem::Problem;
use crate::reach::{Setting, split_settings};

const SEPARATORS: [char; 3] = [',', ';', '|'];
const DOCUMENT_ENDINGS: [&str; 14] =
    ["pdf", "html", "htm", "php", "asp", "aspx", "doc", "docx", "xls", "xlsx", "ppt", "pptx", "jpg", "png"];

/// The entries of `cell`, which is not blank: the one at its start, or all if it holds nothing else.
/// Each takes the `settings` of its row, and then the `scope=…` and `depth=…` that follow it.
pub(crate) fn entries(cell: &str, settings: &[(Setting, &str)], mut each: impl FnMut(Result<Line, BadLine>)) {
    let cell = address::visible(cell);
    let (text, last_settings) = split_settings(without_marker(without_comment(&cell)));
    let (first, rest) = split_entry(text);
    let entry = match line::parse(first) {
        Err(_) if matches!(first, "+" | "-") && !rest.is_empty() => Err(Problem::LooseSign),
        Ok(_) if !rest.is_empty() && address::has_torn_login(text) => Err(Problem::TornLogin),
        entry => entry,
    };
    let mut entry = match entry {
        Ok(entry) => entry,
        Err(problem) => return each(Err(BadLine::new(&cell, problem))),
    };
    let mut unheeded = Vec::new();
    let mut set = |entry: &mut Line, (setting, value): (Setting, &str)| {
        unheeded.extend(entry.set(setting, value).err().map(|problem| BadLine::beside_entry(value, problem)));
    };
    settings.iter().for_each(|&setting| set(&mut entry, setting));
    let is_list = words(rest).all(|word| Setting::in_word(word).is_some() || line::parse(word).is_ok());
    for word in words(rest).chain(words(last_settings)) {
        if let Some(setting) = Setting::in_word(word) {
            set(&mut entry, setting);
        } else if is_list && let Ok(next) = line::parse(word) {
            each(Ok(std::mem::replace(&mut entry, next)));
            settings.iter().for_each(|&setting| set(&mut entry, setting));
        }
    }
    each(Ok(entry));
    unheeded.dedup();
    unheeded.into_iter().map(Err).for_each(each);
}

/// The first entry of `cell`.
pub(crate) fn entry(cell: &str) -> Result<Line, Problem> {
    line::parse(split_entry(without_marker(&address::visible(cell))).0)
}

/// Whether `cell` was meant as an entry, however badly, rather than as a title or header.
pub(crate) fn is_attempt(cell: &str) -> bool {
    let is_word = !cell.trim().contains(char::is_whitespace);
    match entry(cell) {
        Err(Problem::NoAddress | Problem::NotUtf8 | Problem::Control) => {
            cell.contains("://") || cell.contains("www.")
        }
        Err(Problem::UnknownEnding | Problem::Email) => is_word,
        _ => true,
    }
}

/// From the first word that starts with a scheme or `www.` to the end, for a line like `Name URL`.
pub(crate) fn after_label(line: &str) -> Option<&str> {
    let line = without_comment(line);
    let starts = line.match_indices(char::is_whitespace).map(|(at, space)| &line[at + space.len()..]);
    starts.filter(|_| line.starts_with(char::is_alphanumeric)).find(|rest| {
        let rest = rest.strip_prefix(['<', '"']).unwrap_or(rest);
        after_scheme(rest).is_some() || rest.starts_with("www.")
    })
}

fn without_comment(text: &str) -> &str {
    let mut hashes = text.match_indices('#').map(|(at, _)| &text[..at]);
    hashes.find(|before| before.ends_with(char::is_whitespace)).map_or(text, str::trim_end)
}

/// Drops a bullet, or a number such as `12.` or `12)`.
fn without_marker(text: &str) -> &str {
    let after_number = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks: &[char] = if after_number.len() < text.len() { &['.', ')'] } else { &['*', '•', '·'] };
    after_number
        .strip_prefix(marks)
        .filter(|rest| rest.starts_with(char::is_whitespace))
        .map_or(text, str::trim_start)
}

fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || SEPARATORS.contains(&c));
        let word;
        (word, text) = Some(text).filter(|text| !text.is_empty()).map(split_word)?;
        Some(word)
    })
}

fn split_entry(text: &str) -> (&str, &str) {
    let (word, rest) = split_word(text);
    if !rest.is_empty() && text.starts_with(word) && is_file_name_with_spaces(word, rest) {
        return (text, "");
    }
    (word, rest)
}

/// The first word, and what follows it. A separator ends a word only where a URL cannot have one.
fn split_word(text: &str) -> (&str, &str) {
    if let Some(quoted) = address::split_quoted(text) {
        return quoted;
    }
    let from_host = after_scheme(text).unwrap_or(text);
    let is_surt = is_signed_surt(text) || from_host.starts_with('(');
    let mut in_host = !is_surt;
    let end = from_host.find(|c: char| {
        in_host &= !matches!(c, '/' | '?' | '#');
        c.is_whitespace() || (in_host && SEPARATORS.contains(&c))
    });
    let (word, rest) = text.split_at(text.len() - from_host.len() + end.unwrap_or(from_host.len()));
    if rest.starts_with(SEPARATORS) && is_mistyped_dot(word, &rest[1..]) {
        return text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    }
    (if is_surt { word } else { word.trim_end_matches(SEPARATORS) }, rest)
}

/// `www,example.org` and `example.co,uk` are slips of the finger, not two cells.
fn is_mistyped_dot(before: &str, after: &str) -> bool {
    let next = after.split(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
    let is_ending = address::is_known_ending(next) && !after[next.len()..].starts_with(['.', '-']);
    !next.is_empty() && (is_ending || address::parse(after_scheme(before).unwrap_or(before)).is_err())
}

/// As in `http://example.org/Annual report 2025.pdf`.
fn is_file_name_with_spaces(word: &str, rest: &str) -> bool {
    let Some((_, path)) = after_scheme(word).unwrap_or(word).split_once('/') else { return false };
    let name = path.rsplit('/').next().unwrap_or_default();
    let ending = rest.rsplit_once('.').map_or("", |(_, ending)| ending);
    !name.is_empty()
        && !name.contains('.')
        && rest.starts_with(' ')
        && !["  ", "\t", "\n", "://"].iter().any(|gap| rest.contains(gap))
        && DOCUMENT_ENDINGS.iter().any(|known| known.eq_ignore_ascii_case(ending))
}
