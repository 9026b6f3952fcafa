//! Where a scanner reports references: it knows their base URL and the way from the scanned text
//! back to the body's bytes, so that a scanner works alike on a file and on a piece of another format.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use encoding_rs::Encoding;

use crate::charset::{self, Shifts};
use crate::collect::Collector;
use crate::guess::{self, Evidence};
use crate::reference::{Base, Use};
use crate::{Extracted, Kind, ascii};

/// How many formats may lie inside one another, such as CSS in HTML in a script in a page.
pub(crate) const MAX_NESTING: u8 = 6;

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
            Trust::AbsoluteOnly
                if !guess::is_absolute(reference.trim_ascii()) && !ascii::starts_with(reference, "data:") =>
            {
                return;
            }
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
