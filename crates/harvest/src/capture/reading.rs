//! Reads a response for the frontier: the URLs that it names, what it brings, and whether it is a block page.

use messor_courtesy::Robots;
use messor_extract::{CORRUPT, Found, Kind, Role};
use messor_fetch::Truncation;
use messor_frontier::{Answer, Order};
use messor_judge::Features;
use messor_model::{Discovery, Relation, Want};
use url::Url;

use super::{Content, Processor};
use crate::exchange::Fetched;

/// The most that is decoded to weigh data, or to recognise a block page.
const GLANCE: usize = 256 << 10;

/// Fills in `answer`, and tells whether the response is an HTML page.
pub(super) fn read(
    order: &Order,
    fetched: &Fetched,
    content: &Content,
    processor: &Processor,
    answer: &mut Answer,
    notes: &mut Vec<String>,
) -> bool {
    let (url, entry, Content { headers, body, role, .. }) = (&order.url, &order.entry, content);
    let is_embedded = entry.want == Want::Embed || *role == Role::Script;
    let page = if is_embedded { Url::parse(entry.page()).ok() } else { None };
    let extracted = (processor.extract)(&content.document(url, page.as_ref()), &processor.options);
    notes.extend(extracted.notes.iter().map(|note| (*note).to_owned()));
    answer.found = extracted.links.into_iter().map(|found| discovery(found, extracted.nofollow)).collect();
    let scripted = extracted.page.as_ref().filter(|page| page.has_script && answer.status == 200);
    answer.scripted = scripted.map(|page| (page.template, fetched.date.as_second()));
    answer.listing = extracted.listing;
    let decoded = |limit| messor_extract::decode(headers, body, limit).0;
    answer.unreadable = extracted.notes.contains(&CORRUPT) && decoded(1).is_empty();
    answer.block =
        messor_judge::recognise_block_page(answer.status, headers, extracted.page.as_ref(), || {
            decoded(GLANCE)
        });
    if entry.want == Want::Robots && (200..300).contains(&answer.status) {
        let (text, flaw) = messor_extract::decode(headers, body, Robots::MAX_SIZE);
        let is_whole = match fetched.exchange.truncated {
            None => flaw != Some(CORRUPT),
            Some(cut) => cut == Truncation::Length,
        };
        answer.robots = is_whole.then(|| Robots::parse(&text, &processor.robots_agent));
    }
    if order.weigh && answer.status < 300 {
        answer.features = Some(match &extracted.page {
            Some(page) => Features::on_trust(&page.text)
                .filter(|_| order.trusted)
                .unwrap_or_else(|| Features::of_page(url, &page.text, page.has_script, &answer.found)),
            None if is_data(content) => Features::of_data(url, &decoded(GLANCE), &answer.found),
            None => Features::of_file(url, &content.digest.as_bytes(), content.length),
        });
    }
    extracted.page.is_some()
}

/// Whether a response is text that a server may write anew for each request, so that a new digest means nothing.
fn is_data(content: &Content) -> bool {
    let media_type = content.media_type();
    let is_text =
        media_type.starts_with("text/") || media_type.ends_with("json") || media_type.ends_with("xml");
    let is_code = ["css", "javascript", "svg+xml"].iter().any(|code| media_type.ends_with(code));
    is_text && !is_code && content.role == Role::Any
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
            Role::Style => messor_model::Role::Style,
            Role::Script => messor_model::Role::Script,
            Role::Any | Role::Sitemap => messor_model::Role::Any,
        },
        url: found.url,
        relative: found.relative,
        nofollow: found.nofollow || page_says_nofollow,
    }
}
