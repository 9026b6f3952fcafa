//! Reads a response for the frontier: the URLs that it names, what it brings, and whether it is a block page.

use std::borrow::Cow;
use std::io::{self, Read};

use messor_extract::{Document, Found, Headers, Kind, MAX_BODY, Role};
use messor_fetch::Exchange;
use messor_frontier::{Answer, Discovery, Order, Relation, Robots, Substance, Want};
use messor_warc::Digest;
use url::Url;

use super::{Processor, blocks};
use crate::network::Fetched;

/// Enough of a body to tell whether it can hold URLs.
const SNIFFED: usize = 1024;
/// The most that is decoded to weigh data, or to recognise a block page.
const GLANCE: usize = 256 << 10;

/// Fills in `answer`, and tells whether the response is an HTML page.
pub(super) fn read(
    order: &Order,
    fetched: &Fetched,
    digest: Digest,
    processor: &Processor,
    answer: &mut Answer,
    notes: &mut Vec<String>,
) -> io::Result<bool> {
    let (url, entry, exchange) = (&order.url, &order.entry, &fetched.exchange);
    let headers: Vec<(&str, &[u8])> = exchange.head.iter().collect();
    let role = match (entry.want, entry.role) {
        (Want::Sitemap, _) => Role::Sitemap,
        (_, messor_frontier::Role::Any) => Role::Any,
        (_, messor_frontier::Role::Style) => Role::Style,
        (_, messor_frontier::Role::Script) => Role::Script,
    };
    let body = match exchange.response.payload_in_memory() {
        Some(body) => Cow::Borrowed(body),
        None => Cow::Owned(load(exchange, &headers, url, role, entry.want == Want::Robots)?),
    };
    let is_embedded = entry.want == Want::Embed || role == Role::Script;
    let page = if is_embedded { Url::parse(entry.page()).ok() } else { None };
    let document =
        Document { url, status: answer.status, headers: &headers, body: &body, role, page: page.as_ref() };
    let extracted = messor_extract::extract(&document, &processor.options);
    notes.extend(extracted.notes.iter().map(|note| (*note).to_owned()));
    answer.found = extracted.links.into_iter().map(|found| discovery(found, extracted.nofollow)).collect();
    let scripted = extracted.page.as_ref().filter(|page| page.has_script && answer.status == 200);
    answer.scripted = scripted.map(|page| (page.template, fetched.date.as_second()));
    answer.listing = extracted.listing;
    let decoded = |limit| messor_extract::decode(&headers, &body, limit).0;
    answer.block = blocks::recognise(answer.status, &headers, extracted.page.as_ref(), || decoded(GLANCE));
    if entry.want == Want::Robots && (200..300).contains(&answer.status) {
        answer.robots = Some(Robots::parse(&decoded(Robots::MAX_SIZE), &processor.robots_agent));
    }
    if order.weigh && answer.status < 300 {
        answer.substance = Some(match &extracted.page {
            Some(page) => Substance::on_trust(&page.text)
                .filter(|_| order.trusted)
                .unwrap_or_else(|| Substance::of_page(url, &page.text, page.has_script, &answer.found)),
            None if is_data(exchange, role) => Substance::of_data(url, &decoded(GLANCE), &answer.found),
            None => Substance::of_file(url, &digest.as_bytes(), exchange.response.payload_len()),
        });
    }
    Ok(extracted.page.is_some())
}

/// The payload of a chunked or spooled response; only its start, if it cannot hold URLs.
fn load(exchange: &Exchange, headers: &Headers, url: &Url, role: Role, whole: bool) -> io::Result<Vec<u8>> {
    let mut payload = exchange.response.payload();
    let mut body = Vec::new();
    payload.by_ref().take(SNIFFED as u64).read_to_end(&mut body)?;
    if whole
        || exchange.response.in_memory().is_some()
        || messor_extract::wants_body(headers, url, role, &body)
    {
        // One byte too many lets the extractor note that it did not see all.
        let wanted = exchange.response.payload_len().min(MAX_BODY as u64 + 1) - body.len() as u64;
        body.reserve_exact(wanted as usize);
        payload.take(wanted).read_to_end(&mut body)?;
    }
    Ok(body)
}

/// Whether a response is text that a server may write anew for each request, so that a new digest means nothing.
fn is_data(exchange: &Exchange, role: Role) -> bool {
    let media_type = super::media_type(&exchange.head).unwrap_or_default().to_ascii_lowercase();
    let is_text =
        media_type.starts_with("text/") || media_type.ends_with("json") || media_type.ends_with("xml");
    let is_code = ["css", "javascript", "svg+xml"].iter().any(|code| media_type.ends_with(code));
    is_text && !is_code && role == Role::Any
}

fn discovery(found: Found, page_says_nofollow: bool) -> Discovery {
    Discovery {
        relation: match found.kind {
            Kind::Link => Relation::Link,
            Kind::Embed => Relation::Embed,
            Kind::Guess => Relation::Guess,
            Kind::Redirect => Relation::Redirect,
            Kind::Listed => Relation::Listed,
            Kind::Sitemap => Relation::Sitemap,
        },
        role: match found.role {
            Role::Style => messor_frontier::Role::Style,
            Role::Script => messor_frontier::Role::Script,
            Role::Any | Role::Sitemap => messor_frontier::Role::Any,
        },
        url: found.url,
        relative: found.relative,
        nofollow: found.nofollow || page_says_nofollow,
    }
}
