//! Reads a response for the frontier: the URLs that it names, what it brings, and whether it is a block page.

use messor_courtesy::Robots;
use messor_extract::tiles::{MapTile, beside_cube_tile, descriptor_of};
use messor_extract::{CORRUPT, Demand, Extracted, MAX_BODY, Role};
use messor_fetch::Truncation;
use messor_frontier::{Answer, Order, Reason};
use messor_judge::Features;
use messor_judge::domains::Glimpse;
use messor_model::{Cause, Discovery, Relation, UnsentPost, Want, site_name, url_key};
use url::Url;

use super::{Content, Processor};
use crate::exchange::Fetched;

/// The most that is decoded to recognise a block page.
const GLANCE: usize = 256 << 10;
const LONGEST_TITLE: usize = 100;
/// In bytes of text.
const LONGEST_QUESTION: usize = 200;

/// Fills in `answer`, and tells whether the response is worth storing.
pub(super) fn read(
    order: &Order,
    fetched: &Fetched,
    content: &Content,
    processor: &Processor,
    answer: &mut Answer,
    notes: &mut Vec<String>,
) -> bool {
    let (url, entry, Content { headers, body, role, .. }) = (&order.url, &order.entry, content);
    let is_embedded = matches!(entry.want, Want::Embed | Want::Guess) || *role == Role::Script;
    let page = if is_embedded { Url::parse(entry.page()).ok() } else { None };
    let mut extracted = (processor.extract)(&content.document(url, page.as_ref()), &processor.options);
    notes.extend(extracted.notes.iter().map(|note| (*note).to_owned()));
    let decoded = |limit| messor_extract::decode(headers, body, limit).0;
    let login = processor.grants.examine(order, answer.status, &extracted, || decoded(MAX_BODY).into_owned());
    // A page with no script of its own may frame a viewer, or have a pager that posts.
    let frames_another = extracted
        .links
        .iter()
        .any(|found| found.context == "iframe/@src" && site_name(&found.url) != site_name(url));
    let transformer = transformer_of(&extracted);
    answer.found = messor_judge::take_discoveries(&mut extracted);
    let scripted = extracted.page.as_ref().filter(|page| {
        let may_page =
            processor.pages_by_post && matches!(page.demand, Demand::Contribution | Demand::Answer);
        // A host of plain files may answer an app's routes with its shell, as the page for missing ones.
        let may_be_route = answer.status == 404
            && entry.want == Want::Link
            && !entry.how.is_empty()
            && messor_judge::is_bare(&page.text);
        (page.has_script || frames_another || may_page) && (answer.status == 200 || may_be_route)
    });
    answer.scripted =
        scripted.map(|page| (page.template ^ u64::from(page.has_posting_pager()), fetched.date.as_second()));
    // Only the browser makes a page of XML and its style sheet. Feeds and sitemaps have named their URLs.
    if answer.status == 200 && matches!(entry.want, Want::Seed | Want::Link) && !extracted.listing {
        answer.scripted = answer.scripted.or(transformer.map(|sheet| (sheet, fetched.date.as_second())));
    }
    answer.hooks = scripted.map(|page| page.hooks.clone()).unwrap_or_default();
    answer.sought = std::mem::take(&mut extracted.sought);
    let is_plain = extracted.page.is_some() && scripted.is_none() && answer.status == 200;
    answer.plain = (is_plain && processor.depicts_all).then(|| fetched.date.as_second());
    answer.found.extend(related_tiles(order, answer.status));
    let bare = extracted.page.as_ref().filter(|page| messor_judge::is_bare(&page.text));
    answer.is_bare = bare.is_some();
    answer.door = bare.and_then(|page| match page.demand {
        Demand::Password => Some(Reason::Login),
        _ if messor_judge::is_refusal(page) => Some(Reason::Blocked),
        Demand::Answer if !page.has_posting_pager() => Some(Reason::Gate),
        // An address may be the price of a page that has nothing else.
        Demand::Contribution if page.text.len() < LONGEST_QUESTION => Some(Reason::Gate),
        Demand::Answer | Demand::Contribution | Demand::Nothing => None,
    });
    notes.extend((answer.door == Some(Reason::Blocked)).then(|| "refusal".to_owned()));
    // A seed that is a gate has its own gap.
    let post = extracted
        .page
        .as_ref()
        .and_then(|page| page.post)
        .filter(|_| answer.door.is_none() || entry.want != Want::Seed);
    answer.unsent_post = post.filter(|post| *post != UnsentPost::FurtherPage || !processor.pages_by_post);
    answer.variables = std::mem::take(&mut extracted.variables);
    answer.listing = extracted.listing;
    answer.unreadable = extracted.notes.contains(&CORRUPT) && decoded(1).is_empty();
    answer.block =
        messor_judge::recognise_block_page(answer.status, headers, extracted.page.as_ref(), || {
            decoded(GLANCE)
        })
        .or(login.map(|_| Cause::LOGIN));
    if entry.want == Want::Robots && (200..300).contains(&answer.status) {
        let (text, flaw) = messor_extract::decode(headers, body, Robots::MAX_SIZE);
        let is_whole = match fetched.exchange.truncated {
            None => flaw != Some(CORRUPT),
            Some(Truncation::Disconnect) => order.last_try && is_miscounted(content, &text),
            Some(cut) => cut == Truncation::Length,
        };
        answer.robots = is_whole.then(|| Robots::parse(&text, &processor.robots_agent));
    }
    answer.is_page = extracted.page.is_some();
    if let Some(page) = extracted.page.as_ref().filter(|_| answer.status < 300 && answer.block.is_none()) {
        let (declared, is_look) = (content.header("content-language"), entry.want == Want::Look);
        answer.language = page.language(
            declared.and_then(|value| str::from_utf8(value).ok()),
            is_look,
            &processor.languages,
        );
        notes.extend(answer.language.map(|code| format!("lang:{code}")));
        answer.title = page.title.chars().take(if is_look { LONGEST_TITLE } else { 0 }).collect();
        answer.glimpse = order.glimpse.then(|| Box::new(Glimpse::of(url, page, &answer.found)));
    }
    if order.weigh && answer.status < 300 {
        let document = content.document(url, None);
        answer.features =
            Some(Features::of(&document, &extracted, &answer.found, &content.digest.as_bytes()));
    }
    let noted = answer.features.as_ref().filter(|_| processor.notes_gists && extracted.page.is_some());
    notes.extend(noted.map(|page| format!("gist:{:08x}", page.gist())));
    login.unwrap_or(true)
}

/// A hash of the XSLT style sheet that makes a page of an XML document.
fn transformer_of(extracted: &Extracted) -> Option<u64> {
    if extracted.page.is_some() {
        return None;
    }
    let sheets = extracted.links.iter().filter(|found| found.context == "xml-stylesheet");
    sheets.map(|sheet| sheet.url.path()).find(|path| !path.ends_with(".css")).map(url_key)
}

/// Whether a text falls short of its stated length only by what other line ends and a byte order mark would add.
fn is_miscounted(content: &Content, text: &[u8]) -> bool {
    let stated = content.header("content-length").and_then(|value| str::from_utf8(value).ok()?.parse().ok());
    let lines = text.split(|byte| *byte == b'\n').count() as u64;
    stated.is_some_and(|stated: u64| stated <= content.length + lines + 3)
}

/// What a tile tells of the rest of its map or picture.
fn related_tiles(order: &Order, status: u16) -> Vec<Discovery> {
    let guess = |url, role| Discovery { role, is_part: true, ..Discovery::new(url, Relation::Guess) };
    match order.entry.role {
        _ if status != 200 => Vec::new(),
        Role::MapTile(steps) => {
            let neighbours = MapTile::of(&order.url).into_iter().flat_map(MapTile::neighbours);
            let role_of = |url: &Url| match MapTile::of(url).is_some_and(MapTile::is_of_an_overview) {
                true => Role::MapTile(Role::MAP_STEPS.min(steps + 1)),
                false => Role::MapTile(steps + 1),
            };
            neighbours.map(|url| (role_of(&url), url)).map(|(role, url)| guess(url, role)).collect()
        }
        Role::Picture | Role::Data | Role::Tile if let Some(others) = beside_cube_tile(&order.url) => {
            others.into_iter().map(|url| guess(url, Role::Tile)).collect()
        }
        Role::Picture if !order.entry.how.is_empty() => {
            Vec::from_iter(descriptor_of(&order.url).map(|url| guess(url, Role::Data)))
        }
        _ => Vec::new(),
    }
}
