//! Looks up the fields of a response's header.

use crate::Headers;

pub(crate) fn values<'a>(headers: &'a Headers, name: &'a str) -> impl Iterator<Item = &'a [u8]> {
    headers
        .iter()
        .filter(move |(found, _)| found.eq_ignore_ascii_case(name))
        .map(|(_, value)| value.trim_ascii())
}

/// In lower case and without parameters; empty if there is none.
pub(crate) fn media_type(headers: &Headers) -> String {
    let value = values(headers, "content-type").last().unwrap_or_default();
    let essence = value.split(|byte| b";, ".contains(byte)).next().unwrap_or_default();
    if essence.contains(&b'/') {
        String::from_utf8_lossy(essence).to_ascii_lowercase()
    } else {
        String::new()
    }
}
