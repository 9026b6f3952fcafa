//! Reads XML as elements and their text, keeping track of `xml:base` and reporting style sheets.
//!
//! Errors do not stop it. Entities that a document declares are never expanded. It uses the HTML
//! tokenizer because `quick-xml`, at its most lenient, loses the rest of a feed after one item with
//! unescaped HTML such as `<img alt=Bob's>` or `<![if !IE]>`.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use crate::markup::{self, Attribute, Name, Syntax, Token, Tokenizer};
use crate::reference::{Base, Use};
use crate::sink::Sink;
use crate::{ascii, relation};

/// At this depth an element replaces the innermost one, which in practice was left unclosed.
const MAX_DEPTH: usize = 128;

pub(crate) enum Event<'a> {
    Open(&'a Element<'a>),
    /// A run of text and CDATA sections, trimmed and not empty.
    Text(&'a Element<'a>, Value<'a>),
    Close,
}

pub(crate) struct Element<'a> {
    pub(crate) name: Name,
    pub(crate) parent: Name,
    xml: &'a str,
    attributes: Vec<Attribute>,
    outer_base: Rc<Base>,
}

impl<'a> Element<'a> {
    pub(crate) fn attributes(&self) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        self.attributes
            .iter()
            .map(|found| (&self.xml[found.name.clone()], Value::at(self.xml, found.value.clone())))
    }

    pub(crate) fn get(&self, name: &str) -> Option<Value<'a>> {
        let found =
            self.attributes.iter().find(|found| self.xml[found.name.clone()].eq_ignore_ascii_case(name))?;
        Some(Value::at(self.xml, found.value.clone()))
    }

    /// Whether an attribute is written as `value`, in any case.
    pub(crate) fn has(&self, name: &str, value: &str) -> bool {
        let is = |span: &Range<usize>, text| self.xml[span.clone()].eq_ignore_ascii_case(text);
        self.attributes.iter().any(|found| is(&found.name, name) && is(&found.value, value))
    }

    /// The text of an attribute, empty if there is none.
    pub(crate) fn text_of(&self, name: &str) -> Cow<'a, str> {
        self.get(name).map(|value| value.text).unwrap_or_default()
    }

    /// Reports an attribute, if it is there, as a URL.
    pub(crate) fn add(&self, name: &str, usage: Use, sink: &mut Sink) {
        if let Some(value) = self.get(name) {
            value.add(usage, sink);
        }
    }
}

/// Unescaped text, which is borrowed if it stands verbatim at its span.
#[derive(Clone)]
pub(crate) struct Value<'a> {
    pub(crate) text: Cow<'a, str>,
    pub(crate) span: Range<usize>,
}

impl<'a> Value<'a> {
    fn at(xml: &'a str, span: Range<usize>) -> Self {
        Self { text: markup::unescape_xml(&xml[span.clone()]), span }
    }

    pub(crate) fn add(&self, usage: Use, sink: &mut Sink) {
        sink.add(&self.text, self.span.clone(), usage);
    }

    /// A sink for scanning the text as another format.
    pub(crate) fn sink<'s>(&self, sink: &'s mut Sink) -> Sink<'s> {
        sink.piece(self.span.clone(), matches!(self.text, Cow::Borrowed(_)))
    }

    fn trimmed(self) -> Self {
        match self.text {
            Cow::Borrowed(text) => {
                let inner = ascii::span_of(text.trim_ascii(), text);
                Self {
                    span: self.span.start + inner.start..self.span.start + inner.end,
                    text: text[inner].into(),
                }
            }
            Cow::Owned(text) => Self { text: text.trim_ascii().to_owned().into(), span: self.span },
        }
    }
}

pub(crate) fn read(xml: &str, sink: &mut Sink, mut on: impl FnMut(Event, &mut Sink)) {
    let mut tokens = Tokenizer::new(xml.as_bytes(), Syntax::Xml);
    let mut open: Vec<Element> = Vec::new();
    let mut run: Option<Value> = None;
    while let Some(token) = tokens.next() {
        if matches!(token, Token::Start(_) | Token::End(_))
            && let (Some(text), Some(element)) = (run.take(), open.last())
        {
            on(Event::Text(element, text.trimmed()), sink);
        }
        let depth = match token {
            Token::Start(tag) => {
                if open.len() == MAX_DEPTH {
                    sink.note("xml-too-deep");
                    close_to(MAX_DEPTH - 1, &mut open, sink, &mut on);
                }
                sink.note_if(tokens.note());
                let parent = open.last().map(|parent| parent.name).unwrap_or_default();
                let attributes = tokens.attributes().to_vec();
                let element =
                    Element { name: tag.name, parent, xml, attributes, outer_base: sink.base.clone() };
                if let Some(base) = element.get("xml:base").and_then(|base| sink.base.declared(&base.text)) {
                    sink.base = base;
                }
                on(Event::Open(&element), sink);
                open.push(element);
                open.len() - usize::from(tag.is_empty)
            }
            Token::End(name) => open.iter().rposition(|element| element.name == name).unwrap_or(open.len()),
            Token::Text(span) => {
                extend(&mut run, Value::at(xml, span));
                continue;
            }
            Token::Raw(span) => {
                extend(&mut run, Value { text: xml[span.clone()].into(), span });
                continue;
            }
            Token::Declaration(span) => {
                if let Some(href) = markup::stylesheet(xml[span.clone()].as_bytes()) {
                    Value::at(xml, span.start + href.start..span.start + href.end)
                        .add(relation::XML_STYLESHEET, sink);
                }
                continue;
            }
            Token::Comment(_) => continue,
        };
        close_to(depth, &mut open, sink, &mut on);
    }
    // Text that the file ends in may be half a URL, and is dropped.
    close_to(0, &mut open, sink, &mut on);
}

fn close_to(depth: usize, open: &mut Vec<Element>, sink: &mut Sink, on: &mut impl FnMut(Event, &mut Sink)) {
    for element in open.drain(depth..).rev() {
        on(Event::Close, sink);
        sink.base = element.outer_base;
    }
}

fn extend<'a>(run: &mut Option<Value<'a>>, more: Value<'a>) {
    match run {
        _ if more.text.trim_ascii().is_empty() => {}
        None => *run = Some(more),
        Some(run) => {
            run.text.to_mut().push_str(&more.text);
            run.span.end = more.span.end;
        }
    }
}
