//! A reference is a URL as a document writes it. These say how it is used and what it resolves against.

use std::hash::BuildHasher;
use std::rc::Rc;

use encoding_rs::{Encoding, UTF_8};
use url::Url;

use crate::{Kind, Role, ascii, charset};

/// The context of a link that asks its reader to confirm, and is named as a deletion or is an `hx-get`.
pub const DELETING: &str = "a/@deleting-href";
pub(crate) const MAX_URL: usize = 8 << 10;

/// Stands for the part of a string that a script computes at run time.
pub(crate) const UNKNOWN: char = '\u{ffff}';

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

    pub(crate) const fn picture(context: &'static str) -> Self {
        Self::embed(context).of(Role::Picture)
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

/// Whether a reference is neither absolute nor root-relative.
pub(crate) fn is_path_relative(reference: &str) -> bool {
    let after_scheme = ["https:", "http:"].iter().find_map(|scheme| ascii::strip_prefix(reference, scheme));
    !after_scheme.unwrap_or(reference).starts_with(['/', '\\'])
}
