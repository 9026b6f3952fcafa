//! Character references in XML.

use std::borrow::Cow;

use crate::ascii;

/// Resolves character references, with HTML's names since feeds use them. A bare `&` stays.
pub(crate) fn unescape_xml(text: &str) -> Cow<'_, str> {
    let Some((first, rest)) = text.split_once('&') else { return text.into() };
    let mut plain = String::with_capacity(text.len());
    plain.push_str(first);
    for part in rest.split('&') {
        let length = part.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'#').count();
        let start = ascii::span_of(part, text).start - 1;
        let end = start + 1 + part.len();
        let split = if part[length..].starts_with(';') { start + length + 2 } else { start };
        plain.push_str(&htmlize::unescape_attribute(&text[start..split]));
        plain.push_str(&text[split..end]);
    }
    plain.into()
}
