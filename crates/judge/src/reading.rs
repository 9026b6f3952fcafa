//! Turns what the extractors found in a response into what the rules judge by.

use messor_extract::{COUNTER, DELETING, Demand, Document, Extracted, Found, Kind, PRINTED, Role, decode};
use messor_model::{Discovery, Relation, essence, header_value, path_and_query, site_name};

use crate::features::{Features, Marks, Unseen};

/// The most that is weighed of data.
const DATA_READ: usize = 256 << 10;

/// A page with less text and fewer links than this may be no more than a door to its site.
const BARE_TEXT: usize = 1000;
const BARE_LINKS: usize = 8;
/// The contexts in which a file names its own parts.
const PARTS: [&str; 9] =
    ["css/", "hls/", "dash/", "playlist/", "gltf/", "scene/", "tiles", "swf/load", "js/import"];

pub fn is_bare(text: &[u8]) -> bool {
    text.len() < BARE_TEXT && memchr::memchr_iter(1, text).count() < BARE_LINKS
}

pub fn has_few_links(found: &[Discovery]) -> bool {
    found.iter().filter(|found| found.label != 0).count() < BARE_LINKS
}

pub fn take_discoveries(extracted: &mut Extracted) -> Vec<Discovery> {
    let (shows_only_frames, links) = (shows_only_frames(extracted), std::mem::take(&mut extracted.links));
    let is_stub = extracted.page.as_ref().is_none_or(|page| is_bare(&page.text));
    let named = links.into_iter().map(|found| Discovery {
        forwards: is_stub && is_refresh(&found) || shows_only_frames && is_frame(&found),
        is_refresh: is_refresh(&found),
        is_part: extracted.page.is_none() && PARTS.iter().any(|start| found.context.starts_with(start)),
        referrer: found.referrer.unwrap_or(extracted.referrer),
        ..discovery(found, extracted.nofollow)
    });
    let mut all: Vec<Discovery> = named.collect();
    let others = extracted.other_links.drain(..).map(|url| Discovery::new(url, Relation::Link));
    let forms = extracted.behind_forms.drain(..).map(|url| Discovery::new(url, Relation::Form));
    all.extend(others.chain(forms).map(|found| Discovery { nofollow: extracted.nofollow, ..found }));
    all
}

fn is_refresh(found: &Found) -> bool {
    matches!(found.context, "meta/@refresh" | "Refresh:")
}

fn is_frame(found: &Found) -> bool {
    matches!(found.context, "frame/@src" | "iframe/@src")
}

/// Whether all that a page shows is frames from one site, as when a domain is forwarded under its own name.
fn shows_only_frames(extracted: &Extracted) -> bool {
    let sites = extracted.links.iter().filter(|found| is_frame(found)).map(|found| site_name(&found.url));
    let is_all = |site| {
        let mut links = extracted.links.iter().filter(|found| found.label != 0);
        sites.clone().all(|other| other == site) && links.all(|found| site_name(&found.url) == site)
    };
    // A title, and a line for browsers without frames.
    extracted.page.as_ref().is_some_and(|page| page.text.len() < BARE_TEXT / 4)
        && sites.clone().next().is_some_and(is_all)
}

fn discovery(found: Found, page_says_nofollow: bool) -> Discovery {
    let is_unseen = found.label == 0 && matches!(found.context, "link/@href" | "Link:");
    let relation = match found.kind {
        Kind::Link => Relation::Link,
        Kind::Embed => Relation::Embed,
        Kind::Guess => Relation::Guess,
        Kind::Redirect => Relation::Redirect,
        Kind::Listed => Relation::Listed,
        Kind::Sitemap => Relation::Sitemap,
    };
    Discovery {
        role: found.role,
        relative: found.relative,
        nofollow: found.nofollow || page_says_nofollow,
        sidelined: found.kind == Kind::Link && (found.nofollow || is_unseen)
            || [PRINTED, COUNTER].contains(&found.context),
        label: found.label,
        deletes: found.context == DELETING,
        ..Discovery::new(found.url, relation)
    }
}

impl Features {
    /// `digest` is that of the payload.
    pub fn of(document: &Document, extracted: &Extracted, found: &[Discovery], digest: &[u8]) -> Self {
        let (url, page) = (document.url, extracted.page.as_ref());
        let header = |name| header_value(document.headers.iter().copied(), name);
        let canonical = page.and_then(|page| page.canonical.as_ref());
        let marks = Marks {
            has_script: page.is_some_and(|page| page.has_script),
            noindex: extracted.noindex,
            nofollow: extracted.nofollow,
            is_alias: canonical.is_some_and(|canonical| path_and_query(canonical) != path_and_query(url)),
            is_static: header("etag").or(header("last-modified")).is_some(),
            asks_password: page.is_some_and(|page| page.demand == Demand::Password),
        };
        let media_type = || header("content-type").and_then(essence).unwrap_or_default().to_ascii_lowercase();
        match page {
            Some(page) => Self {
                unseen: Unseen::of(url, &page.unseen, found),
                ..Self::of_page(url, &page.text, marks, found)
            },
            None if matches!(document.role, Role::Any | Role::Data)
                && is_data(&media_type(), url.query().is_some()) =>
            {
                Self::of_data(url, &decode(document.headers, document.body, DATA_READ).0, marks)
            }
            None => Self::of_file(url, digest),
        }
    }
}

/// Whether it is text that a server may write anew for each request, so that a new digest means nothing.
fn is_data(media_type: &str, has_query: bool) -> bool {
    let is_text =
        media_type.starts_with("text/") || media_type.ends_with("json") || media_type.ends_with("xml");
    let is_code = ["css", "javascript", "svg+xml"].iter().any(|code| media_type.ends_with(code));
    let is_download = !has_query && matches!(media_type, "text/plain" | "text/csv");
    is_text && !is_code && !is_download
}
