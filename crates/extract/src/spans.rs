//! Where a document's URLs and code stand, for rewriting it. Every occurrence is given, in order.

mod text;

use std::ops::Range;

use url::Url;

use crate::collect::Collector;
use crate::format::Format;
pub use crate::html::paragraphs::paragraphs;
pub use crate::html::spans::{MarkupPart, MarkupSpan, in_markup};
pub use crate::js::spans::{ScriptPart, in_script};
use crate::reference::Base;
use crate::sink::Sink;
use crate::{Headers, ascii, charset, css, headers, srcset};
pub use text::{DecodedText, Edit};

/// The language of a text that can be rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// HTML.
    Html,
    /// XHTML, SVG or other XML.
    Xml,
    /// A style sheet.
    Css,
    /// JavaScript.
    Script,
}

impl Language {
    /// Reads `body`, which came from `url` and is content-decoded, in its character set.
    pub fn decode<'a>(self, url: &Url, headers: &Headers, body: &'a [u8]) -> DecodedText<'a> {
        let format = match self {
            Self::Html => Format::Html,
            Self::Xml => Format::Xml,
            Self::Css => Format::Css,
            Self::Script => Format::Script,
        };
        DecodedText::new(body, charset::of(format.charset_declaration(), url, headers, body))
    }
}

/// Each URL of a style sheet, unescaped, with its span inside any quotes. `own` is the sheet's URL.
pub fn in_css(text: &str, own: &Url) -> Vec<(Range<usize>, String)> {
    let mut collector = Collector::default();
    collector.mentions = Some(Vec::new());
    css::scan(text, &mut Sink::new(&mut collector, Base::of_document(own)));
    collector.mentions.unwrap_or_default()
}

/// The URLs of a `srcset`.
pub fn in_srcset(text: &str) -> impl Iterator<Item = Range<usize>> {
    srcset::candidates(text).map(|reference| ascii::span_of(reference, text))
}

/// The URL of a `Refresh` header or `<meta>`.
pub fn in_refresh(text: &str) -> Option<Range<usize>> {
    headers::refresh_target(text).map(|target| ascii::span_of(target, text))
}
