//! The parts of markup that a browser itself requests, follows or runs.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::UTF_8;

use super::attribute::{self, Meaning};
use super::element::Element;
use super::{Content, Source};
use crate::ascii;
use crate::json::Dialect;
use crate::markup::{self, Name, Syntax, Token, Tokenizer};

/// What a stretch of markup holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkupPart {
    /// The empty place where a script can go that runs before all others.
    Start,
    /// One URL.
    Url,
    /// The URL of a `<base>`.
    Base,
    /// A list of pictures.
    Srcset,
    /// The content of a refresh.
    Refresh,
    /// A style sheet, or declarations.
    Css,
    /// A script or an event handler.
    Script,
    /// An import map.
    ImportMap,
    /// The document of a frame.
    Document,
    /// A value that would reject changed content or hide where a request came from: a digest, or the name of a policy.
    Restriction,
}

/// A value or an element's content.
#[derive(Clone, Debug)]
pub struct MarkupSpan<'a> {
    /// What it holds.
    pub part: MarkupPart,
    /// Without any quotes.
    pub span: Range<usize>,
    /// With its character references resolved.
    pub text: Cow<'a, str>,
    /// Whether character references count here.
    pub is_escaped: bool,
    /// The name of the attribute, if it is one's value.
    pub attribute: Option<Range<usize>>,
}

/// Lazy-loading attributes and the like are left out: a script puts them to use.
pub fn in_markup(text: &str, is_xml: bool) -> Vec<MarkupSpan<'_>> {
    let syntax = if is_xml { Syntax::Xml } else { Syntax::Html };
    let source = Source { bytes: text.as_bytes(), encoding: UTF_8, syntax };
    let at = |part, span: Range<usize>, is_escaped, attribute| MarkupSpan {
        part,
        text: if is_escaped { source.text(span.clone()) } else { text[span.clone()].into() },
        span,
        is_escaped,
        attribute,
    };
    let mut tokens = Tokenizer::new(source.bytes, syntax);
    let (mut spans, mut content) = (Vec::new(), None);
    let mut start = Start::new(text, is_xml);
    while let Some(token) = tokens.next() {
        if let Some(place) = start.before(&token) {
            spans.push(at(MarkupPart::Start, place..place, false, None));
        }
        match &token {
            Token::Start(tag) => {
                let name = if is_xml { tag.name.local() } else { &tag.name };
                let element = Element { name, tokens: &tokens, source };
                content = content_of(&element).filter(|_| !tag.is_empty);
                for found in tokens.attributes().iter().filter(|found| !found.value.is_empty()) {
                    let part = part_of(&element, &Name::new(&source.bytes[found.name.clone()]));
                    spans.extend(
                        part.map(|part| at(part, found.value.clone(), true, Some(found.name.clone()))),
                    );
                }
            }
            Token::End(_) => content = None,
            Token::Text(span) => spans.extend(content.map(|part| at(part, span.clone(), true, None))),
            Token::Raw(span) => spans.extend(content.map(|part| at(part, span.clone(), false, None))),
            Token::Declaration(span) if is_xml => {
                let href = markup::stylesheet(&source.bytes[span.clone()]);
                let href = href.map(|href| span.start + href.start..span.start + href.end);
                spans.extend(href.map(|href| at(MarkupPart::Url, href, true, None)));
            }
            Token::Comment(_) | Token::Declaration(_) => {}
        }
        start.pass(&token, tokens.position());
    }
    spans.extend(
        start.end_of_preamble.filter(|_| !is_xml).map(|end| at(MarkupPart::Start, end..end, false, None)),
    );
    spans
}

/// Finds the end of the doctype and of the tags that open the root and the head.
struct Start<'a> {
    text: &'a str,
    /// `None` once that is found.
    end_of_preamble: Option<usize>,
    awaits_root: bool,
}

impl<'a> Start<'a> {
    fn new(text: &'a str, is_xml: bool) -> Self {
        let mark = text.len() - text.trim_start_matches('\u{feff}').len();
        Self { text, end_of_preamble: Some(mark), awaits_root: is_xml }
    }

    fn before(&mut self, token: &Token) -> Option<usize> {
        let is_preamble = match token {
            _ if self.end_of_preamble.is_none() || self.awaits_root => true,
            Token::Start(tag) => matches!(&*tag.name, b"html" | b"head"),
            Token::Text(span) => {
                self.text[span.clone()].trim_start_matches('\u{feff}').trim_ascii().is_empty()
            }
            Token::Comment(_) | Token::Declaration(_) => true,
            Token::End(_) | Token::Raw(_) => false,
        };
        self.end_of_preamble.take_if(|_| !is_preamble)
    }

    fn pass(&mut self, token: &Token, end: usize) {
        self.end_of_preamble = self.end_of_preamble.map(|_| end);
        self.awaits_root &= !matches!(token, Token::Start(tag) if !tag.is_empty);
    }
}

fn content_of(element: &Element) -> Option<MarkupPart> {
    match element.name {
        b"style" => Some(MarkupPart::Css),
        b"script" => match element.script_content() {
            Content::Script => Some(MarkupPart::Script),
            Content::Json(Dialect::ImportMap) => Some(MarkupPart::ImportMap),
            _ => None,
        },
        _ => None,
    }
}

fn part_of(element: &Element, name: &[u8]) -> Option<MarkupPart> {
    let is =
        |attribute, words| element.get(attribute).is_some_and(|value| ascii::is_one_of(value.trim(), words));
    Some(match (name, element.name) {
        (b"href", b"base") => MarkupPart::Base,
        (b"href", b"link") | (b"src", b"script") | (b"data", b"object") => MarkupPart::Url,
        (b"action", b"form") | (b"formaction", _) => MarkupPart::Url,
        (b"value", b"param") if is("name", "movie src") => MarkupPart::Url,
        (b"content", b"meta") if is("http-equiv", "refresh") => MarkupPart::Refresh,
        (b"integrity", b"script" | b"link") | (b"referrerpolicy", _) => MarkupPart::Restriction,
        (b"http-equiv", b"meta") if is("http-equiv", "content-security-policy") => MarkupPart::Restriction,
        (b"name", b"meta") if is("name", "referrer") => MarkupPart::Restriction,
        _ => match attribute::meaning(element.name, name)? {
            Meaning::Url(_) if !element.name.contains(&b'-') && !name.starts_with(b"ng-") => MarkupPart::Url,
            Meaning::Srcset(_) if !name.contains(&b'-') => MarkupPart::Srcset,
            Meaning::Css => MarkupPart::Css,
            Meaning::Script => MarkupPart::Script,
            Meaning::Html => MarkupPart::Document,
            _ => return None,
        },
    })
}
