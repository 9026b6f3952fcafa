//! URLs and visible text in HTML, XHTML and SVG.
//!
//! A page is scanned as bytes, and only the values that may hold URLs are decoded. This module follows
//! the token stream; `element` says what each tag's attributes mean.

mod attribute;
mod confirming;
mod element;
mod forms;
mod labels;
mod page_hooks;
pub(crate) mod paragraphs;
mod sending;
pub(crate) mod spans;
mod template;
mod unseen;
mod visible;

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use encoding_rs::{Encoding, UTF_8};

use crate::json::{self, Dialect};
use crate::markup::{self, Syntax, Tag, Token, Tokenizer};
use crate::reference::Base;
use crate::sink::{Sink, Trust};
use crate::{PageSummary, Unseen, ascii, css, js, language, relation};
use confirming::Confirming;
pub use element::COUNTER;
use element::Element;
use forms::Forms;
use labels::Labels;
use page_hooks::PageHooks;
use template::Template;
use visible::VisibleText;

pub(crate) fn scan_page(
    body: &[u8],
    encoding: &'static Encoding,
    is_xml: bool,
    sink: &mut Sink,
) -> PageSummary {
    if !encoding.is_ascii_compatible() {
        return scan_page_as(
            encoding.decode(body).0.as_bytes(),
            UTF_8,
            encoding,
            is_xml,
            &mut sink.unplaced(),
        );
    }
    let start = if body.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 };
    scan_page_as(&body[start..], encoding, encoding, is_xml, &mut sink.piece(start..body.len(), true))
}

fn scan_page_as(
    html: &[u8],
    encoding: &'static Encoding,
    query_encoding: &'static Encoding,
    is_xml: bool,
    sink: &mut Sink,
) -> PageSummary {
    let syntax = if is_xml { Syntax::Xml } else { Syntax::Html };
    let own_base = sink.base.with_encoding(query_encoding);
    let links_before = sink.result().links.len();
    let mut scanner = Scanner::new(html, encoding, syntax, true);
    scanner.base = BaseElement::Awaited;
    if let Some(declared) = scanner.run(&mut sink.against(&own_base)) {
        // A base also governs the links before it, so they are read again.
        sink.collector.truncate(links_before);
        scanner = Scanner::new(html, encoding, syntax, true);
        scanner.base = BaseElement::Ahead(declared);
        scanner.run(&mut sink.against(&own_base));
    }
    let text = scanner.visible.finish();
    let links = &sink.result().links[links_before..];
    scanner.template.note_frames(links);
    let hooks = scanner.hooks.filter(|_| scanner.template.has_script);
    PageSummary {
        lang: scanner.lang,
        sample: language::sample_of(&text, encoding),
        title: scanner.title.unwrap_or_default(),
        hooks: hooks.map(|hooks| hooks.finish(links, &text)).unwrap_or_default(),
        text,
        unseen: scanner.unseen,
        has_script: scanner.template.has_script,
        template: scanner.template.fingerprint(),
        canonical: scanner.labels.canonical,
        demand: scanner.forms.demand,
        post: scanner.forms.post,
    }
}

/// Scans HTML that lies inside another document.
pub(crate) fn scan_fragment(html: &str, sink: &mut Sink) {
    Scanner::new(html.as_bytes(), UTF_8, Syntax::Html, false).run(sink);
}

/// Scans SVG or XHTML that is not a page of its own.
pub(crate) fn scan_xml(xml: &str, sink: &mut Sink) {
    Scanner::new(xml.as_bytes(), UTF_8, Syntax::Xml, false).run(sink);
}

/// What is known of the document's `<base>`.
enum BaseElement {
    /// None was met. One will hold from where it stands.
    None,
    /// None was met. One will stop the scan.
    Awaited,
    /// It is still to come: links already use it, but embeds are fetched before a browser sees it.
    Ahead(Rc<Base>),
    InForce,
}

/// What the text of the current element is.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Visible,
    Hidden,
    Title,
    Script,
    Style,
    Json(Dialect),
    /// Markup for browsers without frames or plug-ins.
    Fallback,
    /// Markup that a script may put to use.
    Template,
}

struct Scanner<'a> {
    source: Source<'a>,
    is_page: bool,
    base: BaseElement,
    content: Content,
    /// Inside a `<select>` whose handler navigates.
    in_menu: bool,
    in_noscript: bool,
    /// A bit for each of the open frameset's frames to come, set if it is given no room.
    cramped_frames: u32,
    /// How many URLs were known at the first `<source>` since the last `<img>`.
    first_source: Option<usize>,
    /// The `codebase` of the open `<object>` or `<applet>`.
    codebase: Option<Rc<Base>>,
    scripts: js::PageScripts,
    visible: VisibleText,
    title: Option<String>,
    lang: String,
    template: Template,
    hooks: Option<PageHooks>,
    labels: Labels,
    forms: Forms,
    confirming: Confirming,
    unseen: Unseen,
}

/// The markup being scanned.
#[derive(Clone, Copy)]
struct Source<'a> {
    bytes: &'a [u8],
    encoding: &'static Encoding,
    syntax: Syntax,
}

impl<'a> Source<'a> {
    /// The text at `span` with its character references resolved. It is borrowed if it is verbatim.
    fn text(&self, span: Range<usize>) -> Cow<'a, str> {
        let text = self.encoding.decode_without_bom_handling(&self.bytes[span]).0;
        match self.syntax {
            _ if memchr::memchr(b'&', text.as_bytes()).is_none() => text,
            Syntax::Html => htmlize::unescape_attribute(text),
            Syntax::Xml => markup::unescape_xml(&text).into_owned().into(),
        }
    }
}

impl<'a> Scanner<'a> {
    fn new(bytes: &'a [u8], encoding: &'static Encoding, syntax: Syntax, is_page: bool) -> Self {
        Self {
            source: Source { bytes, encoding, syntax },
            is_page,
            base: BaseElement::None,
            content: Content::Visible,
            in_menu: false,
            in_noscript: false,
            cramped_frames: 0,
            first_source: None,
            codebase: None,
            scripts: js::PageScripts::default(),
            visible: VisibleText::with_capacity(if is_page { bytes.len() / 2 } else { 0 }),
            title: None,
            lang: String::new(),
            template: Template::default(),
            hooks: None,
            labels: Labels::default(),
            forms: Forms::default(),
            confirming: Confirming::default(),
            unseen: Unseen::default(),
        }
    }

    /// Returns early with the base if one was awaited and has come.
    fn run(&mut self, sink: &mut Sink) -> Option<Rc<Base>> {
        let mut tokens = Tokenizer::new(self.source.bytes, self.source.syntax);
        self.hooks = (self.is_page && sink.collector.finds_hooks).then(PageHooks::default);
        loop {
            if self.is_page && self.content == Content::Visible && !self.forms.is_in_menu() {
                tokens.skip_styled_text(
                    |list| self.hooks.iter_mut().for_each(|hooks| hooks.note_classes(list)),
                    |span| self.visible.push(self.source.bytes, span),
                );
            }
            let Some(token) = tokens.next() else {
                self.forms.finish(self.source.encoding, sink);
                return None;
            };
            match token {
                Token::Start(tag) => {
                    let name = if self.source.syntax == Syntax::Xml { tag.name.local() } else { &tag.name };
                    let element = Element { name, tokens: &tokens, source: self.source };
                    if name == b"base"
                        && let Some(base) = self.declare_base(&element, sink)
                    {
                        return Some(base);
                    }
                    self.open(&tag, &element);
                    if !tokens.attributes().is_empty() {
                        sink.note_if(tokens.note());
                        sink.collector.last_href = None;
                        self.scan_element(&element, sink);
                        self.labels.open(&element, sink);
                    }
                }
                Token::End(name) => {
                    self.content = Content::Visible;
                    self.visible.close(&name);
                    self.confirming.close(&name);
                    match &*name {
                        b"a" => self.labels.close(&self.source.bytes[..tokens.position()], sink),
                        b"form" => self.forms.close(self.source.encoding, sink),
                        b"noscript" => self.in_noscript = false,
                        b"select" => self.in_menu = false,
                        b"object" | b"applet" => self.codebase = None,
                        _ => {}
                    }
                }
                Token::Text(span) | Token::Raw(span) if self.content == Content::Visible => self.show(span),
                Token::Text(span) => self.scan_content(span, true, sink),
                Token::Raw(span) => self.scan_content(span, false, sink),
                Token::Comment(span) if ascii::starts_with(&self.source.bytes[span.clone()], "[if") => {
                    self.scan_as(Content::Fallback, span, false, sink);
                }
                Token::Declaration(span) if self.source.syntax == Syntax::Xml => {
                    if let Some(href) = markup::stylesheet(&self.source.bytes[span.clone()]) {
                        let href = span.start + href.start..span.start + href.end;
                        sink.add(&self.source.text(href.clone()), href, relation::XML_STYLESHEET);
                    }
                }
                Token::Comment(_) | Token::Declaration(_) => {}
            }
        }
    }

    fn declare_base(&mut self, element: &Element, sink: &mut Sink) -> Option<Rc<Base>> {
        let href = element.get("href").filter(|_| !self.visible.is_in_template())?;
        let before = std::mem::replace(&mut self.base, BaseElement::InForce);
        let declared = sink.base.declared(&href);
        match before {
            BaseElement::Awaited => return declared,
            BaseElement::None | BaseElement::Ahead(_) => sink.base = declared?,
            BaseElement::InForce => {}
        }
        None
    }

    fn open(&mut self, tag: &Tag, element: &Element) {
        self.content = match element.name {
            _ if tag.is_empty => Content::Visible,
            b"script" => element.script_content(),
            b"style" => Content::Style,
            b"title" if self.title.is_none() && !element.tokens.is_in_foreign_content() => Content::Title,
            b"iframe" | b"noframes" | b"noembed" if self.source.syntax == Syntax::Html => Content::Fallback,
            _ => Content::Visible,
        };
        self.template.note_element(element);
        self.confirming.open(element.name);
        if element.name == b"html" && self.lang.is_empty() {
            self.lang =
                element.get("lang").or_else(|| element.get("xml:lang")).unwrap_or_default().into_owned();
        }
        self.in_noscript |= element.name == b"noscript";
        if self.is_page {
            self.forms.open(element);
            self.hooks.iter_mut().for_each(|hooks| hooks.note_element(element));
            self.unseen.note_element(element);
        }
        self.visible.open(element.name, tag.is_empty);
    }

    fn show(&mut self, span: Range<usize>) {
        if self.is_page {
            self.forms.read(|| self.source.text(span.clone()));
            self.visible.push(self.source.bytes, span);
        }
    }

    fn scan_content(&mut self, span: Range<usize>, is_escaped: bool, sink: &mut Sink) {
        if self.content == Content::Title {
            let bytes = &self.source.bytes[span.start..span.end.min(span.start + visible::MAX_TITLE)];
            let title = htmlize::unescape(self.source.encoding.decode_without_bom_handling(bytes).0);
            self.title = Some(title.split_ascii_whitespace().collect::<Vec<_>>().join(" "));
            self.show(span);
        } else {
            self.scan_as(self.content, span, is_escaped, sink);
        }
    }

    fn scan_as(&mut self, content: Content, span: Range<usize>, is_escaped: bool, sink: &mut Sink) {
        let bytes = &self.source.bytes[span.clone()];
        if self.is_page && matches!(content, Content::Script | Content::Json(_)) {
            self.unseen.note_script(bytes);
        }
        let (scripts, template) = (&mut self.scripts, &mut self.template);
        let mut scan = |text: &str, sink: &mut Sink| {
            sink.nest(|sink| match content {
                Content::Script => {
                    template.note_inline_script(text);
                    js::scan_inline(text, scripts, sink);
                }
                Content::Style => css::scan(text, sink),
                Content::Json(dialect) => {
                    if dialect == Dialect::ImportMap {
                        scripts.map_imports(text);
                    }
                    json::scan(text, dialect, sink);
                }
                Content::Fallback => scan_fragment(text, sink),
                Content::Template => {
                    sink.trust = Trust::Guesses;
                    scan_fragment(text, sink);
                }
                Content::Visible | Content::Hidden | Content::Title => {}
            });
        };
        if is_escaped && bytes.contains(&b'&') {
            scan(&self.source.text(span.clone()), &mut sink.piece(span, false));
        } else if !bytes.is_empty() {
            sink.piece(span, true).decoded(bytes, self.source.encoding, scan);
        }
    }
}
