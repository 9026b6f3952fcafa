//! The URLs in a page's elements, with the part that each plays for a reader.

use std::rc::Rc;

use messor_extract::{Document, Kind, Role};
use url::Url;

use super::dom::{Dom, Node};
use super::{Setting, Tag};

pub(crate) struct Reference {
    pub(crate) url: Url,
    pub(crate) way: Way,
    pub(crate) tag: Rc<Tag>,
    pub(crate) line: u32,
    /// It stands in a click handler or a `javascript:` link.
    pub(crate) is_scripted: bool,
}

pub(super) fn collect(dom: &Dom, at: usize, setting: Setting, base: &Url, references: &mut Vec<Reference>) {
    let node = &dom.nodes[at];
    if node.attributes.is_empty() {
        return;
    }
    let mut add = |url, way, is_scripted| {
        // Without its line, one tag serves all the pages of a template.
        let mut tag = Tag::of_node(dom, at);
        let line = std::mem::take(&mut tag.line);
        references.push(Reference { url, way, tag: tag.into(), line, is_scripted });
    };
    if let Some((attribute, way)) = part_of(node, setting)
        && let Some(address) = node.get(attribute).filter(|text| !text.is_empty() && !text.starts_with('#'))
        && let Ok(url) = base.join(address)
        && matches!(url.scheme(), "http" | "https")
    {
        add(url, if setting.is_template { Way::Hint } else { way }, false);
    }
    let address = node.get("href").and_then(|href| href.strip_prefix("javascript:"));
    for code in node.get("onclick").into_iter().chain(address).filter(|_| !setting.is_template) {
        let headers = [("content-type", &b"text/javascript"[..])];
        // A handler may `return`, which only a function can.
        let body = format!("(function () {{ {code}\n}})()");
        let script = Document {
            url: base,
            status: 200,
            headers: &headers,
            body: body.as_bytes(),
            role: Role::Script,
            page: Some(base),
        };
        let found = messor_extract::extract(&script, &Default::default()).links;
        found
            .into_iter()
            .filter(|found| found.kind == Kind::Link)
            .for_each(|found| add(found.url, Way::Link, true));
    }
}

fn part_of(node: &Node, setting: Setting) -> Option<(&'static str, Way)> {
    Some(match node.name() {
        "a" if setting.is_concealed => ("href", Way::HiddenLink),
        "a" | "area" => ("href", Way::Link),
        "link" => ("href", relation(node)?),
        "iframe" | "frame" | "embed" => ("src", Way::Frame),
        "object" if node.get("codebase").is_none() => ("data", Way::Frame),
        "video" | "audio" | "source" => ("src", Way::Media),
        "img" | "script" | "track" | "input" => ("src", Way::Embed),
        _ => return None,
    })
}

fn relation(link: &Node) -> Option<Way> {
    let relations = link.keyword("rel");
    let has =
        |names: &str| relations.split_whitespace().any(|name| names.split(' ').any(|known| known == name));
    Some(if has("stylesheet icon modulepreload") {
        Way::Embed
    } else if has("preconnect dns-prefetch") {
        return None;
    } else if has("alternate feed") && pattern!(r"rss|atom|feed\+json").is_match(&link.keyword("type")) {
        Way::Feed
    } else if has("canonical shortlink amphtml preload manifest me license")
        || link.get("hreflang").or(link.get("media")).is_some()
    {
        Way::Hint
    } else if has("next prev previous") {
        Way::PagingTag
    } else {
        Way::LinkTag
    })
}

/// The part that a URL plays where it is mentioned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Way {
    Link,
    HiddenLink,
    /// A `<link>` that no browser shows or loads, and one that names the next or previous page.
    LinkTag,
    PagingTag,
    Feed,
    /// A page in a sitemap or a feed, and a sitemap in an index.
    Listed,
    Part,
    Redirect,
    Embed,
    Frame,
    Media,
    /// What a script fetches to read.
    Data,
    /// A crawler follows it, but it is nothing to a reader.
    Hint,
}

impl Way {
    /// Whether the page needs it for display.
    pub(crate) fn embeds(self) -> bool {
        matches!(self, Self::Embed | Self::Frame | Self::Media | Self::Data)
    }
}
