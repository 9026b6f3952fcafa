//! Media types.

/// A `Content-Type` without its parameters, as indexes and logs give it: spelled as the server spelled it.
pub fn essence(content_type: &[u8]) -> Option<String> {
    let value = String::from_utf8_lossy(content_type);
    let name = value.split(|c: char| c == ';' || c.is_whitespace()).next()?;
    (!name.is_empty()).then(|| name.to_owned())
}

/// The [`essence`] as it is compared: in lower case, and only the first of a list. Empty if there is none.
pub(crate) fn media_type(content_type: &[u8]) -> String {
    let mut name = essence(content_type.trim_ascii()).unwrap_or_default();
    name.truncate(name.find(',').unwrap_or(name.len()));
    name.make_ascii_lowercase();
    name
}
