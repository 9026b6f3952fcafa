//! Splits HTML or XML into tokens, in any ASCII-compatible charset, without copying or recursion.
//!
//! Token boundaries are those of the HTML Standard's tokenizer, with just enough of tree construction
//! to know raw text from markup. XML gets the same lenient reading, so untidy files still give their
//! URLs and no entity is ever expanded. `<noscript>` is read as with scripts off.

mod entities;
mod foreign;
mod plain;
mod raw_text;
#[cfg(test)]
mod tests;

use std::ops::{Deref, Range};

use memchr::{memchr, memmem};

use crate::ascii;
pub(crate) use entities::unescape_xml;
use foreign::Foreign;
use plain::find_near;

/// Further attributes of a tag are skipped.
const MAX_ATTRIBUTES: usize = 256;
const MAX_NAME: usize = 31;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Syntax {
    Html,
    Xml,
}

/// A name in lower case, cut to a length that no name of interest exceeds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Name {
    bytes: [u8; MAX_NAME],
    length: u8,
}

impl Name {
    #[inline]
    pub(crate) fn new(name: &[u8]) -> Self {
        let mut bytes = [0; MAX_NAME];
        for (lower, byte) in bytes.iter_mut().zip(name) {
            *lower = byte.to_ascii_lowercase();
        }
        Self { bytes, length: name.len().min(MAX_NAME) as u8 }
    }

    /// Without any namespace prefix.
    pub(crate) fn local(&self) -> &[u8] {
        self.rsplit(|&byte| byte == b':').next().unwrap_or_default()
    }
}

impl Deref for Name {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..usize::from(self.length)]
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tag {
    pub(crate) name: Name,
    /// It ends in `/>` where that closes an element: in XML, SVG and MathML.
    pub(crate) is_empty: bool,
}

#[derive(Clone)]
pub(crate) struct Attribute {
    pub(crate) name: Range<usize>,
    pub(crate) value: Range<usize>,
}

#[derive(Debug)]
pub(crate) enum Token {
    /// Its attributes are the tokenizer's until the next token.
    Start(Tag),
    End(Name),
    /// Text in which character references count.
    Text(Range<usize>),
    /// A CDATA section, or the content of a raw text element such as `<script>`.
    Raw(Range<usize>),
    Comment(Range<usize>),
    /// A doctype, a processing instruction or a bogus comment, from after its `<`.
    Declaration(Range<usize>),
}

pub(crate) struct Tokenizer<'a> {
    input: &'a [u8],
    position: usize,
    syntax: Syntax,
    attributes: Vec<Attribute>,
    /// The raw text element that has just been opened.
    raw_element: Option<Name>,
    foreign: Foreign,
    has_skipped_attributes: bool,
}

impl<'a> Tokenizer<'a> {
    pub(crate) fn new(input: &'a [u8], syntax: Syntax) -> Self {
        Self {
            input,
            position: 0,
            syntax,
            attributes: Vec::new(),
            raw_element: None,
            foreign: Foreign::default(),
            has_skipped_attributes: false,
        }
    }

    pub(crate) fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    /// For the log, once a tag has had too many attributes.
    pub(crate) fn note(&self) -> Option<&'static str> {
        self.has_skipped_attributes.then_some("too-many-attributes")
    }

    /// The value of the first attribute of that name.
    pub(crate) fn attribute(&self, name: &str) -> Option<Range<usize>> {
        let is_named =
            |found: &&Attribute| self.input[found.name.clone()].eq_ignore_ascii_case(name.as_bytes());
        self.attributes.iter().find(is_named).map(|found| found.value.clone())
    }

    /// Where the last token ends.
    pub(crate) fn position(&self) -> usize {
        self.position
    }

    pub(crate) fn is_in_foreign_content(&self) -> bool {
        self.foreign.is_current()
    }

    /// Passes over tags that only style text, and hands over their classes and the text before and between them.
    /// The next token is markup of another kind, or the end.
    #[inline]
    pub(crate) fn skip_styled_text(
        &mut self,
        mut note_class: impl FnMut(&[u8]),
        mut show: impl FnMut(Range<usize>),
    ) {
        if self.syntax == Syntax::Xml || self.raw_element.is_some() || self.foreign.is_open() {
            return;
        }
        let mut at = self.position;
        loop {
            let rest = &self.input[at..];
            let may_be_icon =
                |(length, class): &(usize, &[u8])| !class.is_empty() && rest[*length..].starts_with(b"</");
            if let Some((length, class)) = plain::tag(rest).filter(|tag| !may_be_icon(tag)) {
                note_class(class);
                at += length;
            } else if at == self.input.len() || self.opens_markup(at) {
                return self.position = at;
            } else {
                let end = self.text_end(at);
                show(at..end);
                at = end;
            }
        }
    }

    #[inline(always)]
    fn text_end(&self, mut at: usize) -> usize {
        while let Some(length) = find_near(b'<', &self.input[at..]) {
            if self.opens_markup(at + length) {
                return at + length;
            }
            at += length + 1;
        }
        self.input.len()
    }

    #[inline]
    pub(crate) fn next(&mut self) -> Option<Token> {
        let start = self.position;
        if let Some(name) = self.raw_element.take() {
            self.position += raw_text::length(&name, &self.input[start..]);
            let span = start..self.position;
            return Some(if matches!(&*name, b"title" | b"textarea") {
                Token::Text(span)
            } else {
                Token::Raw(span)
            });
        }
        self.input.get(start)?;
        if !self.opens_markup(start) {
            self.position = self.text_end(start);
            return Some(Token::Text(start..self.position));
        }
        match self.input[start + 1] {
            b'/' if self.starts_name(self.input[start + 2]) => {
                let name = self.tag(start + 2)?.name;
                self.foreign.close(&name);
                Some(Token::End(name))
            }
            b'/' | b'!' | b'?' => Some(self.comment_or_declaration(start + 1)),
            _ => {
                let mut tag = self.tag(start + 1)?;
                if self.syntax == Syntax::Html && !self.foreign.open(&tag) {
                    tag.is_empty = false;
                    self.raw_element = raw_text::is_element(&tag.name).then_some(tag.name);
                }
                Some(Token::Start(tag))
            }
        }
    }

    fn starts_name(&self, byte: u8) -> bool {
        byte.is_ascii_alphabetic() || self.syntax == Syntax::Xml && (byte == b'_' || !byte.is_ascii())
    }

    #[inline]
    fn opens_markup(&self, at: usize) -> bool {
        match self.input[at..] {
            [b'<', b'/', _, ..] | [b'<', b'!' | b'?', ..] => true,
            [b'<', next, ..] => self.starts_name(next),
            _ => false,
        }
    }

    /// Reads a tag from its name on. One that the input ends in is dropped, as browsers drop it.
    #[inline]
    fn tag(&mut self, start: usize) -> Option<Tag> {
        let input = self.input;
        let until =
            |from: usize, stop: fn(u8) -> bool| Some(from + input[from..].iter().position(|&b| stop(b))?);
        let skip_space = |from| until(from, |byte| !byte.is_ascii_whitespace());
        self.position = input.len();
        self.attributes.clear();
        let mut at = until(start, ends_name)?;
        let name = Name::new(&input[start..at]);
        loop {
            at = skip_space(at)?;
            match input[at..] {
                [b'>', ..] | [b'/', b'>', ..] => {
                    let is_empty = input[at] == b'/';
                    self.position = at + 1 + usize::from(is_empty);
                    return Some(Tag { name, is_empty });
                }
                [b'/', ..] => {
                    at += 1;
                    continue;
                }
                _ => {}
            }
            let name = at..until(at + 1, |byte| ends_name(byte) || byte == b'=')?;
            at = skip_space(name.end)?;
            let mut value = at..at;
            if input[at] == b'=' {
                at = skip_space(at + 1)?;
                if let quote @ (b'"' | b'\'') = input[at] {
                    value = at + 1..at + 1 + find_near(quote, &input[at + 1..])?;
                    at = value.end + 1;
                } else {
                    value = at..until(at, |byte| byte.is_ascii_whitespace() || byte == b'>')?;
                    at = value.end;
                }
            }
            if self.attributes.len() < MAX_ATTRIBUTES {
                self.attributes.push(Attribute { name, value });
            } else {
                self.has_skipped_attributes = true;
            }
        }
    }

    fn comment_or_declaration(&mut self, start: usize) -> Token {
        let rest = &self.input[start..];
        let mut content = |skipped: usize, end: Option<(usize, usize)>| {
            let (length, closer) = end.unwrap_or((rest.len() - skipped, 0));
            self.position = start + skipped + length + closer;
            start + skipped..start + skipped + length
        };
        if let Some(comment) = rest.strip_prefix(b"!--") {
            Token::Comment(content(3, comment_end(comment)))
        } else if rest.starts_with(b"![CDATA[") && (self.syntax == Syntax::Xml || self.foreign.is_open()) {
            Token::Raw(content(8, memmem::find(&rest[8..], b"]]>").map(|length| (length, 3))))
        } else {
            Token::Declaration(content(0, memchr(b'>', rest).map(|length| (length, 1))))
        }
    }
}

fn ends_name(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == b'/' || byte == b'>'
}

/// The lengths of a comment's content and of what closes it.
fn comment_end(comment: &[u8]) -> Option<(usize, usize)> {
    memchr::memchr_iter(b'>', comment).find_map(|at| match comment[..at] {
        [] | [b'-'] => Some((0, at + 1)),
        [.., b'-', b'-'] => Some((at - 2, 3)),
        [.., b'-', b'-', b'!'] => Some((at - 3, 4)),
        _ => None,
    })
}

/// Whether `text` starts with `name` as a whole tag name.
fn starts_with_name(text: &[u8], name: &[u8]) -> bool {
    text.get(name.len()).is_some_and(|&byte| ends_name(byte)) && text[..name.len()].eq_ignore_ascii_case(name)
}

/// The style sheet that an `<?xml-stylesheet?>` instruction names, as a span of `declaration`.
pub(crate) fn stylesheet(declaration: &[u8]) -> Option<Range<usize>> {
    if !ascii::starts_with(declaration, "?xml-stylesheet") {
        return None;
    }
    let as_tag = [b"<", &declaration[1..], b">"].concat();
    let mut tokens = Tokenizer::new(&as_tag, Syntax::Xml);
    tokens.next()?;
    tokens.attribute("href")
}
