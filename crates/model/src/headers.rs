//! Looks up the fields of a header, HTTP's or WARC's.

use crate::media_type::media_type;

/// A response's fields, in the order they came.
pub type Headers<'a> = [(&'a str, &'a [u8])];

/// The values of the fields with this name, in any case.
pub fn header_values<N: AsRef<str>, V>(
    fields: impl IntoIterator<Item = (N, V)>,
    name: &str,
) -> impl Iterator<Item = V> {
    fields
        .into_iter()
        .filter(move |(found, _)| found.as_ref().eq_ignore_ascii_case(name))
        .map(|(_, value)| value)
}

/// The first of them.
pub fn header_value<N: AsRef<str>, V>(fields: impl IntoIterator<Item = (N, V)>, name: &str) -> Option<V> {
    header_values(fields, name).next()
}

/// The media type that a browser goes by: the last, in lower case and without parameters. Empty if there is none.
pub fn declared_type<'a, N: AsRef<str>>(fields: impl IntoIterator<Item = (N, &'a [u8])>) -> String {
    header_values(fields, "content-type").last().map(media_type).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_field_counts_but_the_last_type() {
        let fields: [(&str, &[u8]); 2] =
            [("Content-Type", b"text/plain"), ("CONTENT-TYPE", b" Text/HTML,a/b; x=1")];
        assert_eq!(header_value(fields, "content-type"), Some(&b"text/plain"[..]));
        assert_eq!(header_value(fields, "content"), None);
        assert_eq!(declared_type(fields), "text/html");
    }
}
