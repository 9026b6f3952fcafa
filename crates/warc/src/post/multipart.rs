//! A multipart body, as a browser makes it from `FormData`, as a query of its parts' names and contents.

use memchr::memmem;

use super::{MAX_QUERY, pair};

/// `None` if the body is not laid out as its media type says.
pub fn query(media_type: &str, body: &[u8]) -> Option<String> {
    let boundary = media_type.split(';').find_map(|part| part.trim_ascii().strip_prefix("boundary="))?;
    let delimiter = format!("\r\n--{}", boundary.trim_matches('"'));
    let mut rest = body.strip_prefix(delimiter.trim_ascii_start().as_bytes())?;
    let mut query = String::new();
    while !rest.starts_with(b"--") && query.len() <= MAX_QUERY {
        let part;
        (part, rest) = split(rest, &delimiter)?;
        let (head, content) = split(part, "\r\n\r\n")?;
        let (name, _) = split(split(head, "; name=\"")?.1, "\"")?;
        query.extend([&pair(name, content), "&"]);
    }
    query.pop();
    Some(query)
}

fn split<'a>(bytes: &'a [u8], separator: &str) -> Option<(&'a [u8], &'a [u8])> {
    let at = memmem::find(bytes, separator.as_bytes())?;
    Some((&bytes[..at], &bytes[at + separator.len()..]))
}
