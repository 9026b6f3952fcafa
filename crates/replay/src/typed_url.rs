//! Reads the URL in an address or a search box.

use percent_encoding::percent_decode_str;
use url::Url;

/// A URL as people type it, or as proxies and clients leave it: with no scheme, one slash, or escaped.
pub(crate) fn typed_url(text: &str) -> Option<Url> {
    let text = text.trim();
    let starts = |start: &str| text.get(..start.len()).is_some_and(|text| text.eq_ignore_ascii_case(start));
    let mut url = if starts("http%3a") || starts("https%3a") {
        Url::parse(&percent_decode_str(text).decode_utf8_lossy())
    } else if ["http:", "https:", "ftp:/", "urn:", "dns:", "metadata:/"].into_iter().any(starts) {
        Url::parse(text)
    } else {
        Url::parse(&format!("http://{text}"))
    }
    .ok()?;
    url.set_fragment(None);
    Some(url)
}
