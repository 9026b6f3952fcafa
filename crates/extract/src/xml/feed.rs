//! RSS and Atom, with the Media RSS and podcast extensions and the HTML inside entries.

use super::{Element, Event, Value, guess_from, read};
use crate::guess::{self, Evidence};
use crate::reference::Use;
use crate::sink::Sink;
use crate::{Kind, nested, srcset};

const ENCLOSURE: Use = Use::embed("feed/enclosure");
const IMAGE: Use = Use::embed("feed/image");
const LINK: Use = Use::link("feed/link");

/// A feed that was named `as_sitemap` lists its entries.
pub(super) fn scan(xml: &str, as_sitemap: bool, sink: &mut Sink) {
    sink.result().listing = true;
    let link = |element: &Element| match element.parent.local() {
        b"item" | b"entry" if as_sitemap => Use::new(Kind::Listed, "feed/link"),
        _ => LINK,
    };
    read(xml, sink, |event, sink| match event {
        Event::Open(element) => scan_attributes(element, link(element), sink),
        Event::Text(element, value) => scan_text(element, &value, link(element), sink),
        Event::Close => {}
    });
}

fn scan_attributes(element: &Element, link: Use, sink: &mut Sink) {
    match element.name.local() {
        b"link" => match &*element.text_of("rel").to_ascii_lowercase() {
            "" | "alternate" => element.add("href", link, sink),
            "enclosure" => element.add("href", ENCLOSURE, sink),
            _ => element.add("href", LINK, sink),
        },
        b"enclosure" | b"content" | b"transcript" | b"chapters" | b"subtitle" | b"player" | b"source"
        | b"track"
            if *element.name != *b"source" || element.parent.local() != b"item" =>
        {
            for name in ["url", "src", "href", "uri", "rdf:resource"] {
                element.add(name, ENCLOSURE, sink);
            }
        }
        b"thumbnail" | b"image" => {
            ["url", "href", "rdf:resource"].iter().for_each(|name| element.add(name, IMAGE, sink))
        }
        b"source" => element.add("url", LINK, sink),
        b"item" => {
            if let Some(about) = element.get("rdf:about") {
                sink.guess(&about.text, about.span, Evidence::None, "feed/id");
            }
        }
        // Inline XHTML.
        b"a" | b"area" => element.add("href", Use::link("a/@href"), sink),
        b"img" | b"video" | b"audio" | b"iframe" | b"embed" | b"object" => {
            for name in ["src", "poster", "data"] {
                element.add(name, Use::embed("*/@src"), sink);
            }
            if let Some(srcset) = element.get("srcset") {
                srcset::scan(&srcset.text, Use::embed("img/@srcset"), &mut srcset.sink(sink));
            }
        }
        _ => {}
    }
}

fn scan_text(element: &Element, value: &Value, link: Use, sink: &mut Sink) {
    let is_url = || guess::is_url(&value.text, Evidence::Named) || guess::is_absolute(&value.text);
    match element.name.local() {
        b"link" | b"origlink" => value.add(link, sink),
        b"guid" if guess::is_absolute(&value.text) => {
            let is_permalink = !element.has("isPermaLink", "false");
            value.add(if is_permalink { link } else { Use::new(Kind::Guess, "feed/id") }, sink);
        }
        b"url" if element.parent.local() == b"image" => value.add(IMAGE, sink),
        b"icon" | b"logo" => value.add(IMAGE, sink),
        b"comments" | b"commentrss" | b"uri" | b"url" | b"new-feed-url" if is_url() => value.add(LINK, sink),
        b"description" | b"encoded" | b"content" | b"summary" | b"subtitle" if value.text.contains('<') => {
            nested::scan_markup(&value.text, &mut value.sink(sink));
        }
        // Identifiers, boilerplate and where comments are posted.
        b"guid" | b"id" | b"generator" | b"docs" | b"comment" => {}
        _ => guess_from("", value, "feed/text", sink),
    }
}
