//! Reports the URLs in one element's attributes.

use std::borrow::Cow;
use std::rc::Rc;

use messor_model::{ReferrerPolicy, names_a_deletion};
use percent_encoding::percent_decode_str;

use super::attribute::{self, Meaning};
use super::{BaseElement, Content, Scanner, Source, scan_fragment};
use crate::guess::{self, Evidence, FileType};
use crate::json::{self, Dialect};
use crate::markup::{Name, Tokenizer};
use crate::reference::{Base, DELETING, Use};
use crate::sink::Sink;
use crate::{Kind, Role, ascii, css, headers, js, nested, relation, robots, srcset};

/// In seconds. A later refresh is for a reader who has gone.
const LONGEST_FORWARD: u32 = 30;

/// The context of a picture that is too small to see and has a query, as one that counts visits does.
pub const COUNTER: &str = "img/@counter-src";

pub(super) struct Element<'a> {
    pub(super) name: &'a [u8],
    pub(super) tokens: &'a Tokenizer<'a>,
    pub(super) source: Source<'a>,
}

impl<'a> Element<'a> {
    pub(super) fn get(&self, attribute: &str) -> Option<Cow<'a, str>> {
        self.tokens.attribute(attribute).map(|span| self.source.text(span))
    }

    fn get_or_empty(&self, attribute: &str) -> Cow<'a, str> {
        self.get(attribute).unwrap_or_default()
    }

    /// What a `<script>` holds, by its type.
    pub(super) fn script_content(&self) -> Content {
        match self.get_or_empty("type").trim_ascii().to_ascii_lowercase().as_str() {
            "" | "module" => Content::Script,
            "importmap" => Content::Json(Dialect::ImportMap),
            "speculationrules" => Content::Json(Dialect::SpeculationRules),
            kind if kind.contains("ld+json") => Content::Json(Dialect::LinkedData),
            kind if kind.contains("json") => Content::Json(Dialect::Any),
            kind if ["javascript", "ecmascript", "jscript"].iter().any(|name| kind.contains(name)) => {
                Content::Script
            }
            kind if ["html", "template", "tmpl"].iter().any(|name| kind.contains(name)) => Content::Template,
            _ => Content::Hidden,
        }
    }

    /// A bit for each row or column of a frameset that has no room, as the second of `100%,*` has.
    fn cramped_frames(&self) -> u32 {
        let sizes = self.get("rows").or_else(|| self.get("cols")).unwrap_or_default();
        let sizes = || sizes.split(',').map(str::trim_ascii);
        let is_filled = sizes().any(|size| size == "100%");
        sizes().rev().fold(0, |bits, size| {
            bits << 1 | u32::from(matches!(size, "0" | "0%") || is_filled && size == "*")
        })
    }

    fn is_a_dot(&self) -> bool {
        ["width", "height"]
            .iter()
            .all(|side| self.get(side).is_some_and(|size| matches!(&*size, "0" | "1" | "2")))
    }

    fn referrer_policy(&self) -> Option<ReferrerPolicy> {
        match self
            .tokens
            .attribute("rel")
            .filter(|rel| ascii::contains(&self.source.bytes[rel.clone()], "noreferrer"))
        {
            Some(_) => Some(ReferrerPolicy::NoReferrer),
            None => ReferrerPolicy::parse(&self.get("referrerpolicy")?),
        }
    }

    /// Whether a script sends data to the element's URLs, as Rails and its imitators mark it.
    fn posts(&self) -> bool {
        ["data-method", "data-turbo-method"]
            .iter()
            .filter_map(|name| self.tokens.attribute(name))
            .any(|verb| js::is_writing(&self.source.bytes[verb]))
    }

    /// Whether its reader is asked to confirm before it acts.
    pub(super) fn asks_first(&self) -> bool {
        self.own_question() == Some(true)
            || self
                .get("onclick")
                .or_else(|| self.get("onsubmit"))
                .is_some_and(|code| code.contains("confirm("))
    }

    /// Whether a script calls the element's URLs only after asking whether the reader is sure, if the element says.
    fn own_question(&self) -> Option<bool> {
        let names = ["hx-confirm", "data-hx-confirm", "data-confirm", "data-turbo-confirm"];
        names.iter().find_map(|name| self.get(name)).map(|question| question != "unset")
    }

    fn hands_down_question(&self) -> bool {
        let is_kept = |names: Cow<str>| names == "*" || names.contains("hx-confirm");
        self.own_question() == Some(true) && !self.get("hx-disinherit").is_some_and(is_kept)
    }
}

impl Scanner<'_> {
    pub(super) fn scan_element(&mut self, element: &Element, sink: &mut Sink) {
        match element.name {
            b"select" => {
                let handler = element.get_or_empty("onchange");
                self.in_menu =
                    ["location", "open", "jump"].iter().any(|word| ascii::contains(&*handler, word))
                        && !handler.contains('+');
            }
            b"source" => self.first_source = self.first_source.or(Some(sink.result().links.len())),
            b"frameset" => self.cramped_frames = element.cramped_frames(),
            b"object" | b"applet" | b"embed" if element.name != b"embed" || element.get("code").is_some() => {
                // With a class id, the code base is where a plug-in is installed from.
                let is_plugin = ascii::starts_with(&*element.get_or_empty("classid"), "clsid:");
                let folder = element.get("codebase").filter(|folder| !is_plugin && !folder.is_empty());
                self.codebase = folder.and_then(|folder| folder_base(&folder, sink));
            }
            _ => {}
        }
        let (bytes, attributes, known) =
            (self.source.bytes, element.tokens.attributes(), sink.result().links.len());
        for (index, found) in attributes.iter().enumerate() {
            let written = &bytes[found.name.clone()];
            // Most attributes of most pages.
            if written == b"class" || found.value.is_empty() {
                continue;
            }
            let name = Name::new(written);
            let Some(meaning) = attribute::meaning(element.name, &name) else { continue };
            let is_repeat = attributes[..index]
                .iter()
                .any(|other| bytes[other.name.clone()].eq_ignore_ascii_case(written));
            // A link within the page.
            if is_repeat || *name == *b"href" && bytes[found.value.start] == b'#' {
                continue;
            }
            let text = self.source.text(found.value.clone());
            let mut sink = sink.piece(found.value.clone(), matches!(text, Cow::Borrowed(_)));
            self.scan_value(meaning, element, &name, &text, &mut sink);
        }
        if element.name == b"img" && attributes.len() > 2 && element.is_a_dot() {
            let counters = sink.result().links[known..].iter_mut();
            counters
                .filter(|found| found.context == "img/@src" && found.url.query().is_some())
                .for_each(|found| found.context = COUNTER);
        } else if element.name == b"frame" {
            let fillers = sink.result().links[known..].iter_mut().filter(|_| self.cramped_frames & 1 == 1);
            fillers.for_each(|found| found.context = "frame/@hidden-src");
            self.cramped_frames >>= 1;
        }
        // Whichever source is chosen, it is the `<img>` that asks.
        let first = self.first_source.take_if(|_| element.name == b"img").unwrap_or(known);
        if attributes.len() > 1 && sink.result().links.len() > first {
            let policy = element.referrer_policy();
            let (sources, own) = sink.result().links[first..].split_at_mut(known - first);
            let sources = sources.iter_mut().filter(|found| found.context == "source/@srcset");
            sources.chain(own).for_each(|found| found.referrer = policy);
        }
    }

    /// `sink` is placed at the value.
    fn scan_value(&mut self, meaning: Meaning, element: &Element, name: &[u8], text: &str, sink: &mut Sink) {
        match meaning {
            Meaning::Url(usage) => {
                let nofollow = usage.kind == Kind::Link
                    && element.get("rel").is_some_and(|rel| ascii::contains(&*rel, "nofollow"));
                let deletes = usage.kind == Kind::Link
                    && element.tokens.attributes().len() > 1
                    && element.asks_first()
                    && names_a_deletion(text);
                let context = if deletes { DELETING } else { usage.context };
                self.add(text, Use { nofollow, context, ..usage }, sink);
            }
            Meaning::Srcset(usage) if name.ends_with(b"srcset") && !name.contains(&b'-') => {
                srcset::scan(text, usage, sink)
            }
            Meaning::Srcset(usage) => {
                for reference in srcset::candidates(text).filter(|text| guess::is_url(text, Evidence::Used)) {
                    sink.add(reference, ascii::span_of(reference, text), usage);
                }
            }
            Meaning::Css => sink.nest(|sink| css::scan(text, sink)),
            Meaning::Script => sink.nest(|sink| js::scan_inline(text, &mut self.scripts, sink)),
            Meaning::Html => sink.nest(|sink| scan_fragment(text, sink)),
            Meaning::PostTarget => sink.never_guess(text),
            Meaning::Question if element.hands_down_question() => self.confirming.begin(element.name),
            Meaning::Question => {}
            Meaning::Lazy(Use { kind: Kind::Link, .. }) | Meaning::Unknown
                if name.ends_with(b"hx-get") && element.own_question().unwrap_or(self.confirming.holds()) =>
            {
                self.add(text, Use::link(DELETING), sink)
            }
            Meaning::Lazy(Use { kind: Kind::Link, .. }) | Meaning::Unknown
                if guess::has_url_punctuation(text) && element.own_question() == Some(true) =>
            {
                sink.never_guess(text)
            }
            Meaning::Lazy(_) if text.contains("url(") => sink.nest(|sink| css::scan(text, sink)),
            Meaning::Lazy(usage) if is_lazy_url(text, name) => self.add(text, usage, sink),
            Meaning::Lazy(_) | Meaning::Unknown if guess::has_url_punctuation(text) && !element.posts() => {
                let name = std::str::from_utf8(name).unwrap_or_default();
                if let Some(evidence) = guess::evidence_of_name(name, Evidence::Local) {
                    nested::scan_string(text, evidence, "*/@data-*", sink);
                }
            }
            Meaning::Lazy(_) | Meaning::Unknown => {}
            Meaning::Dependent => self.scan_dependent(element, name, text, sink),
        }
    }

    fn add(&mut self, text: &str, usage: Use, sink: &mut Sink) {
        let reference = text.trim_ascii();
        let span = ascii::span_of(reference, text);
        if let Some(code) = ascii::strip_prefix(reference, "javascript:") {
            let decoded = percent_decode_str(code).decode_utf8_lossy();
            let mut sink = sink.piece(ascii::span_of(code, text), matches!(decoded, Cow::Borrowed(_)));
            return sink.nest(|sink| js::scan_inline(&decoded, &mut self.scripts, sink));
        }
        match &self.base {
            BaseElement::Ahead(base) if usage.kind != Kind::Embed => {
                sink.against(base).add(reference, span, usage)
            }
            _ => sink.add(reference, span, usage),
        }
    }

    fn scan_dependent(&mut self, element: &Element, name: &[u8], text: &str, sink: &mut Sink) {
        match (element.name, name) {
            (_, b"flashvars") => scan_flash_variables(text, sink),
            (b"link", _) => {
                let (relations, destination) = (element.get_or_empty("rel"), element.get_or_empty("as"));
                if let Some(usage) = relation::usage(&relations, &destination, "link/@href") {
                    self.add(text, usage, sink);
                }
            }
            (b"script", b"src") => {
                let role = if element.script_content() == Content::Script { Role::Script } else { Role::Any };
                self.add(text, Use::embed("script/@src").of(role), sink);
            }
            // RequireJS's entry point.
            (b"script", _) if ascii::contains(&*element.get_or_empty("src"), "require") => {
                let file = format!("{}.js", text.trim_end_matches(".js"));
                sink.add(&file, 0..text.len(), Use::embed("script/@data-main").of(Role::Script));
            }
            (b"meta", _) => self.scan_meta(element, text, sink),
            (b"option", _) if self.in_menu && guess::is_url(text, Evidence::Named) => {
                self.add(text, Use::link("option/@value"), sink);
            }
            (b"option", _) => {
                let is_page = FileType::of(text) == Some(FileType::Document);
                sink.guess(
                    text,
                    0..text.len(),
                    if is_page { Evidence::Named } else { Evidence::Local },
                    "option/@value",
                );
            }
            (b"param", _) => match element.get_or_empty("name").to_ascii_lowercase().as_str() {
                "movie" | "src" | "url" | "filename" | "data" | "source" => {
                    self.add(text, Use::embed("param/@value"), sink)
                }
                "flashvars" => scan_flash_variables(text, sink),
                "codebase" => self.codebase = folder_base(text, sink),
                "base" => {}
                name @ ("code" | "archive") => self.scan_object(name.as_bytes(), text, sink),
                _ => sink.guess(text, 0..text.len(), Evidence::Named, "param/@value"),
            },
            // Where a control is installed from. A site's own is worth keeping.
            (_, b"codebase") if FileType::of(text).is_some() => {
                sink.add(text, 0..text.len(), Use::link("object/@codebase"))
            }
            (b"object" | b"applet" | b"embed", _) => self.scan_object(name, text, sink),
            _ => {}
        }
    }

    fn scan_meta(&mut self, element: &Element, content: &str, sink: &mut Sink) {
        let names = ["http-equiv", "property", "name", "itemprop"];
        let name = names.iter().find_map(|name| element.get(name)).unwrap_or_default();
        let name = name.trim_ascii().to_ascii_lowercase();
        let subject = name.trim_end_matches(":secure_url").trim_end_matches(":url").trim_end_matches(":src");
        match subject {
            "refresh" => {
                if let Some(target) = headers::refresh_target(content) {
                    let mut sink = sink.piece(ascii::span_of(target, content), true);
                    let delay = content
                        .trim_ascii_start()
                        .split(|c: char| !c.is_ascii_digit())
                        .next()
                        .and_then(|seconds| seconds.parse::<u32>().ok());
                    let context = if self.in_noscript || delay.is_some_and(|delay| delay > LONGEST_FORWARD) {
                        "meta/@idle-refresh"
                    } else {
                        "meta/@refresh"
                    };
                    self.add(target, Use::link(context), &mut sink);
                }
            }
            "referrer" if self.is_page => {
                sink.result().referrer = ReferrerPolicy::parse(content).unwrap_or(sink.result().referrer);
            }
            _ if self.is_page && robots::is_addressed_to_us(subject, sink) => robots::obey(content, sink),
            _ if !guess::is_url(content, Evidence::Used) => {}
            "og:image"
            | "og:video"
            | "og:audio"
            | "twitter:image"
            | "twitter:player"
            | "twitter:player:stream"
            | "msapplication-tileimage"
            | "msapplication-config"
            | "thumbnail"
            | "thumbnailurl"
            | "image"
            | "logo"
            | "contenturl"
            | "embedurl" => self.add(content, Use::embed("meta/@content"), sink),
            _ if name.starts_with("msapplication-") && name.ends_with("logo") => {
                self.add(content, Use::embed("meta/@content"), sink);
            }
            _ if name.ends_with("url") || name == "og:see_also" => {
                if guess::evidence_of_name(&name, Evidence::None).is_some()
                    && guess::is_url(content, Evidence::Named)
                {
                    self.add(content, Use::link("meta/@content"), sink);
                }
            }
            _ => {
                if let Some(evidence) = guess::evidence_of_name(&name, Evidence::None) {
                    sink.guess(content, 0..content.len(), evidence, "meta/@content");
                }
            }
        }
    }

    fn scan_object(&self, name: &[u8], text: &str, sink: &mut Sink) {
        let base = self.codebase.clone().unwrap_or_else(|| sink.base.clone());
        let mut sink = sink.against(&base);
        match name {
            b"data" | b"object" => sink.add(text, 0..text.len(), Use::embed("object/@data")),
            b"archive" => {
                for file in text.split([',', ' ']) {
                    sink.add(file, ascii::span_of(file, text), Use::embed("applet/@archive"));
                }
            }
            b"code" | b"classid" if name == b"code" || text.starts_with("java:") => {
                let class = text.trim_start_matches("java:").trim_end_matches(".class").replace('.', "/");
                sink.add(&format!("{class}.class"), 0..text.len(), Use::embed("applet/@code"));
            }
            b"classid" => sink.add(text, 0..text.len(), Use::embed("object/@classid")),
            _ => {}
        }
    }
}

fn folder_base(folder: &str, sink: &Sink) -> Option<Rc<Base>> {
    sink.base.declared(&format!("{}/", folder.trim_end_matches('/')))
}

fn is_lazy_url(text: &str, name: &[u8]) -> bool {
    let is_source = name.ends_with(b"src") || name.ends_with(b"get");
    !json::is_likely(text)
        && (guess::is_url(text, Evidence::Named)
            || is_source && text.contains('/') && guess::is_url(text, Evidence::Used))
}

/// A Flash player's settings, such as `file=a.flv&image=a.jpg`.
fn scan_flash_variables(text: &str, sink: &mut Sink) {
    for (name, value) in url::form_urlencoded::parse(text.as_bytes()) {
        if name.eq_ignore_ascii_case("zoomifyImagePath") {
            let descriptor = format!("{}/ImageProperties.xml", value.trim_end_matches('/'));
            sink.add(&descriptor, 0..text.len(), Use::embed("*/@flashvars"));
        } else if guess::evidence_of_name(&name, Evidence::None).is_none() {
            continue;
        } else if FileType::of(&value) == Some(FileType::Stream) && guess::is_url(&value, Evidence::Named) {
            sink.add(&value, 0..text.len(), Use::embed("*/@flashvars"));
        } else {
            sink.guess(&value, 0..text.len(), Evidence::Named, "*/@flashvars");
        }
    }
}
