//! The directives of an `X-Robots-Tag` header or a robots `<meta>`.

use crate::ascii;
use crate::sink::Sink;

/// Heeds those that are for all crawlers or for ours. A `name:` addresses all that follows it.
pub(crate) fn obey(directives: &str, sink: &mut Sink) {
    let mut is_for_us = true;
    for mut directive in directives.split([',', ';']) {
        if let Some((name, rest)) = directive.split_once(':')
            && is_crawler(name.trim())
        {
            is_for_us = name.trim() == "*" || is_addressed_to_us(name.trim(), sink);
            directive = rest;
        }
        // `max-image-preview: none` is not `none`.
        for word in directive.split_ascii_whitespace().take_while(|word| is_for_us && !word.contains(':')) {
            sink.result().nofollow |= ascii::is_one_of(word, "nofollow none");
            sink.result().noindex |= ascii::is_one_of(word, "noindex none");
        }
    }
}

pub(crate) fn is_addressed_to_us(name: &str, sink: &Sink) -> bool {
    let product = name.split('/').next().unwrap_or_default();
    name.eq_ignore_ascii_case("robots")
        || !product.is_empty() && product.eq_ignore_ascii_case(&sink.collector.robots_agent)
}

/// Before a colon there may also be a directive that takes a value, or a piece of a date.
fn is_crawler(name: &str) -> bool {
    let valued = "max-snippet max-image-preview max-video-preview unavailable_after unavailable-after";
    !name.contains(char::is_whitespace) && !ascii::is_one_of(name, valued)
}
