//! Where a scanner reports references: it knows their base URL and the way from the scanned text
//! back to the body's bytes, so that a scanner works alike on a file and on a piece of another format.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;
use std::rc::Rc;

use encoding_rs::{Encoding, UTF_8};
use url::Url;

use crate::charset::{self, Shifts};
use crate::collect::{Collector, MAX_URL, is_path_relative};
use crate::guess::{self, Evidence};
use crate::{Extracted, Kind, Role};

/// How many formats may lie inside one another, such as CSS in HTML in a script in a page.
const MAX_NESTING: u8 = 6;

/// How a reference is used.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub(crate) kind: Kind,
    pub(crate) context: &'static str,
    pub(crate) role: Role,
    pub(crate) nofollow: bool,
}

impl Use {
    pub(crate) const fn new(kind: Kind, context: &'static str) -> Self {
        Self { kind, context, role: Role::Any, nofollow: false }
    }

    pub(crate) const fn link(context: &'static str) -> Self {
        Self::new(Kind::Link, context)
    }

    pub(crate) const fn embed(context: &'static str) -> Self {
        Self::new(Kind::Embed, context)
    }

    pub(crate) const fn of(self, role: Role) -> Self {
        Self { role, ..self }
    }
}

/// What references are resolved against.
pub(crate) struct Base {
    pub(crate) url: Url,
    /// Equal for bases that resolve alike.
    pub(crate) id: u64,
    /// The path derives from the document's own.
    pub(crate) is_document_path: bool,
    query_encoding: &'static Encoding,
}

impl Base {
    fn new(url: Url, is_document_path: bool, query_encoding: &'static Encoding) -> Rc<Self> {
        let id = foldhash::quality::FixedState::default().hash_one((url.as_str(), query_encoding.name()));
        Rc::new(Self { url, id, is_document_path, query_encoding })
    }

    pub(crate) fn of_document(url: &Url) -> Rc<Self> {
        Self::new(url.clone(), true, UTF_8)
    }

    /// The page that embedded the document.
    pub(crate) fn of_page(url: &Url) -> Rc<Self> {
        Self::new(url.clone(), false, UTF_8)
    }

    pub(crate) fn with_encoding(&self, encoding: &'static Encoding) -> Rc<Self> {
        Self::new(self.url.clone(), self.is_document_path, encoding.output_encoding())
    }

    /// The base that a `<base>`, an `xml:base` or the like declares, if it is usable.
    pub(crate) fn declared(&self, reference: &str) -> Option<Rc<Self>> {
        let url =
            self.join(reference).filter(|url| !url.cannot_be_a_base() && url.as_str().len() <= MAX_URL)?;
        let is_document_path = self.is_document_path && is_path_relative(reference.trim_ascii());
        Some(Self::new(url, is_document_path, self.query_encoding))
    }

    pub(crate) fn join(&self, reference: &str) -> Option<Url> {
        let options = Url::options().base_url(Some(&self.url));
        if self.query_encoding == UTF_8 || reference.is_ascii() {
            return options.parse(reference).ok();
        }
        options
            .encoding_override(Some(&|query| charset::encode_query(query, self.query_encoding)))
            .parse(reference)
            .ok()
    }
}

/// Where the scanned text lies in the body.
#[derive(Clone)]
enum Place {
    At(usize),
    /// The text was unescaped or unpacked, so only its whole extent is known.
    Within(Range<usize>),
    /// At an offset in a text that was transcoded from the bytes at another place.
    Transcoded(usize, Rc<(Shifts, Place)>),
}

impl Place {
    fn locate(&self, span: Range<usize>) -> Range<usize> {
        match self {
            Self::At(offset) => span.start + offset..span.end + offset,
            Self::Within(whole) => whole.clone(),
            Self::Transcoded(offset, source) => {
                source.1.locate(source.0.undo(span.start + offset)..source.0.undo(span.end + offset))
            }
        }
    }

    fn advanced(&self, by: usize) -> Self {
        match self {
            Self::At(offset) => Self::At(offset + by),
            Self::Within(_) => self.clone(),
            Self::Transcoded(offset, source) => Self::Transcoded(offset + by, source.clone()),
        }
    }
}

/// How far the references of a text are believed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Trust {
    Full,
    /// Markup that may never be shown, such as a string in a script: everything is a guess.
    Guesses,
    /// A member of a package, where relative references name other members.
    AbsoluteOnly,
}

pub(crate) struct Sink<'a> {
    pub(crate) collector: &'a mut Collector,
    pub(crate) base: Rc<Base>,
    pub(crate) trust: Trust,
    place: Place,
    nesting: u8,
}

impl<'a> Sink<'a> {
    pub(crate) fn new(collector: &'a mut Collector, base: Rc<Base>) -> Self {
        Self { collector, base, trust: Trust::Full, place: Place::At(0), nesting: 0 }
    }

    pub(crate) fn add(&mut self, reference: &str, span: Range<usize>, usage: Use) {
        let usage = match self.trust {
            Trust::Guesses if guess::is_url(reference, Evidence::Used) => Use { kind: Kind::Guess, ..usage },
            Trust::Guesses => return,
            Trust::AbsoluteOnly if !guess::is_absolute(reference.trim_ascii()) => return,
            _ => usage,
        };
        self.collector.add(reference, self.place.locate(span), &self.base, usage);
    }

    /// Reports `text` as a guess if it has the shape of a URL.
    pub(crate) fn guess(
        &mut self,
        text: &str,
        span: Range<usize>,
        evidence: Evidence,
        context: &'static str,
    ) {
        if guess::is_url(text, evidence) {
            self.add(text, span, Use::new(Kind::Guess, context));
        }
    }

    /// Rules a URL out as a guess, wherever in the document it stands. Sure uses of it still count.
    pub(crate) fn never_guess(&mut self, reference: &str) {
        self.collector.never_guess(reference, &self.base);
    }

    pub(crate) fn note(&mut self, note: &'static str) {
        self.collector.note(note);
    }

    pub(crate) fn note_if(&mut self, note: Option<&'static str>) {
        if let Some(note) = note {
            self.note(note);
        }
    }

    pub(crate) fn result(&mut self) -> &mut Extracted {
        &mut self.collector.result
    }

    pub(crate) fn against(&mut self, base: &Rc<Base>) -> Sink<'_> {
        Sink { base: base.clone(), ..self.placed(self.place.clone()) }
    }

    /// For bytes that are not in the body as they stand.
    pub(crate) fn unplaced(&mut self) -> Sink<'_> {
        self.placed(Place::Within(0..0))
    }

    /// For a piece of the text at `span`, which is `verbatim` unless it had to be unescaped.
    pub(crate) fn piece(&mut self, span: Range<usize>, verbatim: bool) -> Sink<'_> {
        let place =
            if verbatim { self.place.advanced(span.start) } else { Place::Within(self.place.locate(span)) };
        self.placed(place)
    }

    /// Runs the scanner of another format, within the limit on nesting.
    pub(crate) fn nest(&mut self, scan: impl FnOnce(&mut Sink)) {
        if self.nesting == MAX_NESTING {
            return self.note("nested-too-deep");
        }
        scan(&mut Sink { nesting: self.nesting + 1, ..self.placed(self.place.clone()) });
    }

    /// Runs a scanner on `bytes` as text, with spans that still point at the bytes.
    pub(crate) fn decoded(
        &mut self,
        bytes: &[u8],
        encoding: &'static Encoding,
        scan: impl FnOnce(&str, &mut Sink),
    ) {
        let (bytes, place) = match Encoding::for_bom(bytes) {
            Some((marked, length)) if marked == encoding => (&bytes[length..], self.place.advanced(length)),
            _ => (bytes, self.place.clone()),
        };
        let (text, place) = match charset::decode(bytes, encoding) {
            (text @ Cow::Borrowed(_), _) => (text, place),
            (text, Some(shifts)) => (text, Place::Transcoded(0, Rc::new((shifts, place)))),
            (text, None) => (text, Place::Within(0..0)),
        };
        scan(&text, &mut self.placed(place));
    }

    fn placed(&mut self, place: Place) -> Sink<'_> {
        Sink {
            collector: self.collector,
            base: self.base.clone(),
            trust: self.trust,
            place,
            nesting: self.nesting,
        }
    }
}
