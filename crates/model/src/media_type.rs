//! Media types.

/// A `Content-Type` without its parameters, as indexes and logs give it.
pub fn essence(content_type: &[u8]) -> Option<String> {
    let value = String::from_utf8_lossy(content_type);
    let name = value.split(|c: char| c == ';' || c.is_whitespace()).next()?;
    (!name.is_empty()).then(|| name.to_owned())
}
