//! URLs in XML: chooses the vocabulary by the root element, and reads unknown ones by convention.

mod dash;
pub(crate) mod dates;
mod feed;
mod krpano;
mod reader;
mod sitemap;

use crate::guess::{self, Evidence, FileType};
use crate::markup::{Syntax, Token, Tokenizer};
use crate::reference::{Base, Use};
use crate::sink::{Sink, Trust};
use crate::tiles::{self, Size};
use crate::{Document, Options, Role, ascii, html, nested};
pub(crate) use reader::{Element, Event, Value, read};

const MOST_FOLDERS: usize = 4;

pub(crate) fn scan(xml: &str, document: &Document, options: &Options, sink: &mut Sink) {
    let mut tokens = Tokenizer::new(xml.as_bytes(), Syntax::Xml);
    // A server's warnings, in HTML, may come before the root.
    let root = std::iter::from_fn(|| tokens.next()).find_map(|token| match token {
        Token::Start(tag) if !ascii::is_one_of(&*tag.name, "br b font") => Some(tag.name),
        _ => None,
    });
    match root.unwrap_or_default().local() {
        b"svg" | b"html" => html::scan_xml(xml, sink),
        b"mpd" => dash::scan(xml, document, options, sink),
        b"image" | b"image_properties" if ascii::contains(xml, "tilesize") => scan_zoomable(xml, sink),
        b"urlset" | b"sitemapindex" => sitemap::scan(xml, sink),
        root @ (b"rss" | b"feed" | b"rdf") if root != b"rdf" || xml.contains("purl.org/rss/") => {
            feed::scan(xml, document.role == Role::Sitemap, sink);
        }
        _ if document.role == Role::Sitemap && xml.contains("loc>") => sitemap::scan(xml, sink),
        root => {
            if root == b"krpano" {
                krpano::scan(xml, sink);
            }
            read(xml, sink, scan_unknown);
            // A gallery's settings are read by a movie or a script, which resolves against its page.
            let has_own_base = ascii::is_one_of(root, "stylesheet transform schema x3d collada kml opml");
            if let Some(page) = document.page.filter(|_| !has_own_base && sink.trust == Trust::Full) {
                let mut sink = sink.against(&Base::of_page(page));
                sink.trust = Trust::Guesses;
                let mut folders = Vec::new();
                read(xml, &mut sink, |event, sink| {
                    scan_files_in_folders(&event, &mut folders, sink);
                    scan_unknown(event, sink);
                });
            }
        }
    }
}

/// A Deep Zoom or Zoomify descriptor.
pub(crate) fn scan_zoomable(xml: &str, sink: &mut Sink) {
    let (mut deep_zoom, mut is_done) = (None, false);
    read(xml, sink, |event, sink| {
        // A file describes one picture.
        let (Event::Open(element), false) = (event, is_done) else { return };
        let size = Size::new(&element.text_of("width"), &element.text_of("height"));
        let tile = Size::new(&element.text_of("tilesize"), &element.text_of("tilesize"));
        is_done = size.is_some();
        match (size, tile) {
            (Some(size), Some(tile)) => {
                tiles::add_zoomify(size, tile, element.text_of("numtiles").parse().ok(), sink)
            }
            (None, Some(tile)) => {
                deep_zoom = Some((tile, ["format", "url"].map(|name| element.text_of(name).into_owned())));
            }
            (Some(size), None) => {
                if let Some((tile, [format, folder])) = deep_zoom.take() {
                    tiles::add_deep_zoom(size, tile, &format, &folder, sink);
                }
            }
            (None, None) => {}
        }
    });
}

/// Settings may name their folders once, as `imagePath="big/"`, and then each file without one.
fn scan_files_in_folders(event: &Event, folders: &mut Vec<String>, sink: &mut Sink) {
    let mut take = |name: &[u8], value: &Value| {
        let is_named = ["path", "folder", "dir"].iter().any(|word| ascii::contains(name, word));
        if is_named && value.text.ends_with('/') && folders.len() < MOST_FOLDERS {
            folders.push(value.text.to_string());
        } else if !value.text.contains('/') && FileType::of(&value.text) == Some(FileType::Media) {
            for folder in &*folders {
                sink.unplaced().guess(&format!("{folder}{}", value.text), 0..0, Evidence::Named, "xml/text");
            }
        }
    };
    match event {
        Event::Open(element) => element.attributes().for_each(|(name, value)| take(name.as_bytes(), &value)),
        Event::Text(element, value) => take(element.name.local(), value),
        Event::Close => {}
    }
}

/// XSLT, OPML, KML, playlists, the settings of galleries and whatever else.
pub(crate) fn scan_unknown(event: Event, sink: &mut Sink) {
    match event {
        Event::Open(element) => {
            for (name, value) in element.attributes() {
                match usage_of_attribute(element, name, &value.text) {
                    Some(usage) => value.add(usage, sink),
                    None => guess_from(name, &value, "xml/@*", sink),
                }
            }
        }
        Event::Text(element, value) if element.name.local() == b"init_from" => {
            sink.guess(&value.text, value.span, Evidence::Named, "scene/file");
        }
        Event::Text(element, value) => {
            guess_from(
                std::str::from_utf8(element.name.local()).unwrap_or_default(),
                &value,
                "xml/text",
                sink,
            );
        }
        Event::Close => {}
    }
}

fn usage_of_attribute(element: &Element, name: &str, value: &str) -> Option<Use> {
    // XSLT computes what is in braces.
    if value.contains('{') || !guess::is_url(value, Evidence::Used) {
        return None;
    }
    let is_embedded =
        matches!(FileType::of(value), Some(FileType::Media | FileType::Stream | FileType::Code));
    match (element.name.local(), &*name.to_ascii_lowercase()) {
        (b"import" | b"include", "href" | "schemalocation") => Some(Use::embed("xml/@href")),
        (_, "href" | "xlink:href") if is_embedded => Some(Use::embed("xml/@href")),
        (_, "href" | "xlink:href" | "xmlurl" | "htmlurl") => Some(Use::link("xml/@href")),
        (b"imagetexture" | b"inline", "url") | (_, "src") => Some(Use::embed("xml/@src")),
        _ => None,
    }
}

/// Takes guesses from a value that no vocabulary explains.
fn guess_from(name: &str, value: &Value, context: &'static str, sink: &mut Sink) {
    // These hold identifiers, or XPath.
    let is_inert = ascii::is_one_of(name, "xsi:type rdf:datatype scheme domain select match test algorithm");
    if guess::has_url_punctuation(&value.text)
        && !is_inert
        && let Some(evidence) = guess::evidence_of_name(name, Evidence::None)
    {
        nested::scan_string(&value.text, evidence, context, &mut value.sink(sink));
    }
}
