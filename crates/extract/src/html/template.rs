//! A fingerprint of what decides how a page's scripts behave, and of nothing that is only content.
//!
//! It hashes a set of traits, so their order and number do not count. It is stored with a harvest,
//! so it must not depend on the run or the machine.

use foldhash::HashSet;

use super::Content;
use super::element::Element;
use crate::{Found, ascii, js};

/// Counted in tokens, so that a longer string does not move the cut.
const SHAPE_TOKENS: usize = 1000;

#[derive(Clone, Copy)]
enum Trait {
    Element,
    Attribute,
    ScriptFile,
    InlineScript,
    Anchor,
    Container,
    FrameHost,
}

#[derive(Default)]
pub(super) struct Template {
    traits: HashSet<u64>,
    pub(super) has_script: bool,
}

impl Template {
    pub(super) fn note_element(&mut self, element: &Element) {
        match element.name {
            b"script" if element.script_content() == Content::Script => {
                self.has_script = true;
                if let Some(source) = element.get("src") {
                    let path = source.trim_ascii().split(['?', '#']).next().unwrap_or_default();
                    self.note_name(Trait::ScriptFile, path.rsplit('/').next().unwrap_or_default().as_bytes());
                }
            }
            b"button" | b"video" | b"audio" | b"canvas" | b"iframe" => {
                self.note_name(Trait::Element, element.name);
            }
            b"div" | b"main" | b"section" | b"ul" | b"ol" | b"tbody" => self.note_container(element),
            name if name.contains(&b'-') => self.note_name(Trait::Element, name),
            _ => {}
        }
        for found in element.tokens.attributes() {
            let name = &element.source.bytes[found.name.clone()];
            match name.first().map(u8::to_ascii_lowercase) {
                Some(b'd') if ascii::starts_with(name, "data-") => self.note_name(Trait::Attribute, name),
                Some(b'o') if name.len() > 4 && ascii::starts_with(name, "on") => {
                    self.has_script = true;
                    self.note_name(Trait::Attribute, name);
                }
                Some(b'h') if name.eq_ignore_ascii_case(b"href") => {
                    self.note_target(element.source.bytes[found.value.clone()].trim_ascii());
                }
                _ => {}
            }
        }
    }

    pub(super) fn note_frames(&mut self, links: &[Found]) {
        for frame in links.iter().filter(|found| found.context == "iframe/@src") {
            self.note_name(Trait::FrameHost, frame.url.host_str().unwrap_or_default().as_bytes());
        }
    }

    pub(super) fn note_inline_script(&mut self, source: &str) {
        let mut shape = js::shape(source).take(SHAPE_TOKENS).peekable();
        if shape.peek().is_some() {
            self.note(Trait::InlineScript, shape.flat_map(|token| token.bytes().chain([b' '])));
        }
    }

    pub(super) fn fingerprint(&self) -> u64 {
        let mut traits: Vec<u64> = self.traits.iter().copied().collect();
        traits.sort_unstable();
        fnv1a(traits.into_iter().flat_map(u64::to_le_bytes))
    }

    /// An empty element with a name is where a script puts what it loads.
    fn note_container(&mut self, element: &Element) {
        let bytes = element.source.bytes;
        if bytes[element.tokens.position()..].trim_ascii_start().starts_with(b"</")
            && let Some(span) = element.tokens.attribute("id").or_else(|| element.tokens.attribute("class"))
        {
            let words = bytes[span].split(|byte| !byte.is_ascii_alphanumeric());
            let steady = words.take_while(|word| !word.iter().any(u8::is_ascii_digit));
            self.note(Trait::Container, steady.flatten().copied());
        }
    }

    fn note_target(&mut self, href: &[u8]) {
        if href == b"#" {
            self.note_name(Trait::Anchor, href);
        } else if ascii::starts_with(href, "javascript:") {
            self.has_script = true;
            self.note_name(Trait::Anchor, b"javascript:");
        }
    }

    /// Digits in a name are versions and serial numbers.
    fn note_name(&mut self, kind: Trait, name: &[u8]) {
        self.note(kind, name.iter().filter(|byte| !byte.is_ascii_digit()).map(u8::to_ascii_lowercase));
    }

    fn note(&mut self, kind: Trait, text: impl Iterator<Item = u8>) {
        self.traits.insert(fnv1a([kind as u8].into_iter().chain(text)));
    }
}

fn fnv1a(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
