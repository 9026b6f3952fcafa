//! URLs and robots directives in response headers.

use std::borrow::Cow;

use messor_model::{ReferrerPolicy, header_values};
use percent_encoding::{CONTROLS, percent_encode};

use crate::reference::Use;
use crate::sink::Sink;
use crate::{Document, Kind, ascii, relation, robots, srcset};

/// Returns whether the response is a redirect that can be followed.
pub(crate) fn scan(document: &Document, sink: &mut Sink) -> bool {
    // Browsers escape a header's bytes one by one, whatever their charset.
    let texts = |name| {
        header_values(document.headers.iter().copied(), name)
            .map(<[u8]>::trim_ascii)
            .map(|value| Cow::from(percent_encode(value, CONTROLS)))
    };
    let is_redirect = matches!(document.status, 300..=399) && document.status != 304;
    if let Some(location) = texts("location").next() {
        sink.add(
            &location,
            0..0,
            Use::new(if is_redirect { Kind::Redirect } else { Kind::Link }, "Location:"),
        );
    }
    let redirects = is_redirect && !sink.result().links.is_empty();
    for location in texts("content-location") {
        sink.add(&location, 0..0, Use::link("Content-Location:"));
    }
    for refresh in texts("refresh") {
        sink.add(refresh_target(&refresh).unwrap_or_default(), 0..0, Use::link("Refresh:"));
    }
    for links in texts("link") {
        scan_links(&links, sink);
    }
    for rules in texts("speculation-rules") {
        for reference in rules.split('"').skip(1).step_by(2) {
            sink.add(reference, 0..0, Use::embed("Speculation-Rules:"));
        }
    }
    for policy in texts("referrer-policy").filter_map(|list| ReferrerPolicy::parse(&list)) {
        sink.result().referrer = policy;
    }
    for directives in texts("x-robots-tag") {
        robots::obey(&directives, sink);
    }
    redirects
}

/// The URL of a refresh, by the HTML Standard's steps.
pub(crate) fn refresh_target(content: &str) -> Option<&str> {
    let content = content.trim_ascii_start();
    let rest = content.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    // Older browsers also took a bare `url=`.
    if !(rest.starts_with([';', ',', ' ', '\t', '\n', '\r']) || ascii::starts_with(rest, "url")) {
        return None;
    }
    let rest = rest.trim_ascii_start();
    let rest = rest.strip_prefix([';', ',']).unwrap_or(rest).trim_ascii_start();
    let named = ascii::strip_prefix(rest, "url").and_then(|rest| rest.trim_ascii_start().strip_prefix('='));
    let target = named.unwrap_or(rest).trim_ascii_start();
    match target.chars().next()? {
        quote @ ('"' | '\'') => target[1..].split(quote).next(),
        _ => Some(target),
    }
}

/// RFC 8288: `<url>; name=value; …, <url>…`.
fn scan_links(mut rest: &str, sink: &mut Sink) {
    while let Some((reference, after)) = rest.split_once('<').and_then(|(_, link)| link.split_once('>')) {
        let parameters = split_unquoted(after, ',').next().unwrap_or_default();
        rest = &after[parameters.len()..];
        let parameter = |name: &str| {
            let mut pairs = split_unquoted(parameters, ';').filter_map(|pair| pair.split_once('='));
            let value = pairs.find(|(found, _)| found.trim().eq_ignore_ascii_case(name));
            value.map_or("", |(_, value)| value.trim().trim_matches('"'))
        };
        if let Some(usage) = relation::usage(parameter("rel"), parameter("as"), "Link:") {
            sink.add(reference, 0..0, usage);
            srcset::scan(parameter("imagesrcset"), Use::embed("Link:"), &mut sink.unplaced());
        }
    }
}

fn split_unquoted(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut quoted, mut escaped) = (false, false);
    text.split(move |c| {
        quoted ^= c == '"' && !escaped;
        escaped = quoted && !escaped && c == '\\';
        c == separator && !quoted
    })
}
