//! URLs in JSON. The dialects that define which keys hold URLs give sure ones; the rest are guesses.

mod strings;

use std::borrow::Cow;

use serde::Deserialize;

use crate::guess::{self, Evidence};
use crate::reference::{Base, MAX_URL, Use};
use crate::sink::Sink;
use crate::{Document, Kind, Role, ascii, nested, tiles};
use strings::Strings;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dialect {
    Any,
    LinkedData,
    Manifest,
    Feed,
    Gltf,
    ImportMap,
    SpeculationRules,
}

enum Meaning {
    Nothing,
    Url(Use),
    Html,
    Unknown,
}

pub(crate) fn is_likely(text: &str) -> bool {
    let text = text.trim_ascii();
    text.starts_with(['{', '[']) && text.ends_with(['}', ']']) && text.contains('"')
}

pub(crate) fn scan_file(json: &str, labelled: Dialect, document: &Document, sink: &mut Sink) {
    if tiles::objects::scan_file(json, sink).is_some() {
        return;
    }
    let has = |key: &str| json.contains(key);
    let dialect = match labelled {
        Dialect::Any if has("\"mappings\"") && has("\"sources\"") && is_source_map(json) => return,
        Dialect::Any if has("jsonfeed.org") && has("\"items\"") => Dialect::Feed,
        // 3D Tiles name their files as glTF does.
        Dialect::Any
            if has("\"asset\"")
                && ["\"buffers\"", "\"meshes\"", "\"geometricError\""].into_iter().any(has) =>
        {
            Dialect::Gltf
        }
        Dialect::Any if has("\"start_url\"") || has("\"icons\"") && has("\"src\"") => Dialect::Manifest,
        Dialect::Any if has("\"@context\"") => Dialect::LinkedData,
        labelled => labelled,
    };
    sink.result().listing = dialect == Dialect::Feed;
    // Plain data is put to use by the page that fetched it.
    match document.page.filter(|page| dialect == Dialect::Any && page.origin() == document.url.origin()) {
        Some(page) => scan(json, dialect, &mut sink.against(&Base::of_page(page))),
        None => scan(json, dialect, sink),
    }
}

/// Other files have these keys too, but not with a string of variable-length numbers.
fn is_source_map(json: &str) -> bool {
    let mut strings = Strings::new(json);
    while let Some(string) = strings.next() {
        if strings.keys().next() == Some("mappings") {
            return string.raw.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/\\,;".contains(&byte))
                && json[..string.span.start - 1].trim_ascii_end().ends_with(':');
        }
    }
    false
}

pub(crate) fn scan(json: &str, dialect: Dialect, sink: &mut Sink) {
    let mut strings = Strings::new(json);
    let is_iiif = dialect == Dialect::LinkedData && json.contains("iiif.io");
    while let Some(string) = strings.next() {
        if dialect == Dialect::Any && !guess::has_url_punctuation(string.raw) {
            continue;
        }
        let Some(text) = strings.unescape(&string) else { continue };
        let mut keys = strings.keys().chain(std::iter::repeat(""));
        let [key, parent, grandparent] = std::array::from_fn(|_| keys.next().unwrap_or_default());
        let mut sink = sink.piece(string.span, matches!(text, Cow::Borrowed(_)));
        let meaning = match dialect {
            _ if [key, parent, grandparent].contains(&"@context") => Meaning::Nothing,
            Dialect::Any => Meaning::Unknown,
            Dialect::LinkedData if is_iiif && parent == "service" && matches!(key, "id" | "@id") => {
                let descriptor = format!("{}/info.json", text.trim_end_matches('/'));
                sink.add(&descriptor, 0..text.len(), Use::new(Kind::Guess, "iiif/service").of(Role::Data));
                Meaning::Nothing
            }
            Dialect::LinkedData => in_linked_data(key, parent, &text),
            Dialect::Manifest => in_manifest(key, parent),
            Dialect::Feed => in_feed(key, parent, &text),
            Dialect::Gltf if key == "uri" || (parent, key) == ("content", "url") => {
                Meaning::Url(Use::embed("gltf/uri"))
            }
            // An address that ends in a slash is a prefix for other imports.
            Dialect::ImportMap if parent != "integrity" && !text.ends_with('/') => {
                Meaning::Url(Use::embed("importmap").of(Role::Script))
            }
            Dialect::SpeculationRules if key == "urls" => Meaning::Url(Use::link("speculationrules")),
            Dialect::Gltf | Dialect::ImportMap | Dialect::SpeculationRules => Meaning::Nothing,
        };
        match meaning {
            Meaning::Nothing => {}
            Meaning::Url(usage) => sink.add(&text, 0..text.len(), usage),
            Meaning::Html => nested::scan_markup(&text, &mut sink),
            Meaning::Unknown if key == "@type" => {}
            Meaning::Unknown => {
                if let Some(evidence) = guess::evidence_of_name(key, Evidence::Local) {
                    nested::scan_string(&text, evidence, "json/string", &mut sink);
                }
            }
        }
    }
    tiles::objects::scan_within(json, sink);
}

/// The prefixes of an import map: pairs such as `lib/` and `/js/lib/`.
pub(crate) fn import_prefixes(json: &str, most: usize) -> Vec<(String, String)> {
    let mut strings = Strings::new(json);
    let mut prefixes = Vec::new();
    while let Some(string) = strings.next().filter(|_| prefixes.len() < most) {
        if let (Some(key), Some(address)) = (strings.keys().next(), strings.unescape(&string))
            && key.ends_with('/')
            && key.len() <= MAX_URL
        {
            prefixes.push((key.replace("\\/", "/"), address.into_owned()));
        }
    }
    prefixes
}

fn in_linked_data(key: &str, parent: &str, text: &str) -> Meaning {
    const MEDIA: &str = "contentUrl thumbnailUrl embedUrl image logo thumbnail photo";
    let is_media = ascii::is_one_of(key, MEDIA) || key == "url" && ascii::is_one_of(parent, MEDIA);
    match key {
        "target" | "urlTemplate" | "additionalType" => Meaning::Nothing,
        // An identifier may well be the address of nothing, and `#logo` names a part of the page.
        "@id" if text.contains('#') => Meaning::Nothing,
        _ if text.contains('#') && is_media || !guess::is_url(text, Evidence::Named) => Meaning::Unknown,
        _ if is_media => Meaning::Url(Use::embed("json-ld/media")),
        "url" | "sameAs" | "item" | "mainEntityOfPage" | "downloadUrl" => {
            Meaning::Url(Use::link("json-ld/url"))
        }
        _ => Meaning::Unknown,
    }
}

fn in_manifest(key: &str, parent: &str) -> Meaning {
    match (parent, key) {
        ("serviceworker", "src") => Meaning::Url(Use::embed("manifest/src").of(Role::Script)),
        (_, "src") | ("icons", _) if key == "src" || key.parse::<u32>().is_ok() => {
            Meaning::Url(Use::embed("manifest/src"))
        }
        (_, "start_url") | ("shortcuts" | "related_applications", "url") => {
            Meaning::Url(Use::link("manifest/url"))
        }
        (_, "scope" | "id") | ("protocol_handlers", _) => Meaning::Nothing,
        _ => Meaning::Unknown,
    }
}

fn in_feed(key: &str, parent: &str, text: &str) -> Meaning {
    match (parent, key) {
        ("attachments", "url") => Meaning::Url(Use::embed("jsonfeed/attachment")),
        ("hubs", _) | (_, "version") => Meaning::Nothing,
        (_, "image" | "banner_image" | "icon" | "favicon" | "avatar") => {
            Meaning::Url(Use::embed("jsonfeed/image"))
        }
        (_, "url" | "external_url" | "home_page_url" | "feed_url" | "next_url") => {
            Meaning::Url(Use::link("jsonfeed/url"))
        }
        (_, "content_html") => Meaning::Html,
        (_, "id") if guess::is_absolute(text) => Meaning::Url(Use::new(Kind::Guess, "jsonfeed/id")),
        (_, "id") => Meaning::Nothing,
        _ => Meaning::Unknown,
    }
}

/// The items of a JSON Feed that have a date. That of the last change wins.
pub(crate) fn dated_items(json: &str, mut each: impl FnMut(&str, String)) {
    #[derive(Deserialize)]
    struct Feed {
        items: Vec<Item>,
    }
    #[derive(Deserialize)]
    struct Item {
        url: Option<String>,
        date_published: Option<String>,
        date_modified: Option<String>,
    }
    for item in serde_json::from_str::<Feed>(json).into_iter().flat_map(|feed| feed.items) {
        if let (Some(url), Some(date)) = (item.url, item.date_modified.or(item.date_published)) {
            each(&url, date);
        }
    }
}

/// A binary glTF file: a 12-byte header, then a chunk of JSON with its length and type.
pub(crate) fn scan_glb(file: &[u8], sink: &mut Sink) {
    let Some([a, b, c, d, b'J', b'S', b'O', b'N', chunk @ ..]) = file.get(12..) else { return };
    let json = &chunk[..chunk.len().min(u32::from_le_bytes([*a, *b, *c, *d]) as usize)];
    sink.piece(20..file.len(), true)
        .decoded(json, encoding_rs::UTF_8, |json, sink| scan(json, Dialect::Gltf, sink));
}
