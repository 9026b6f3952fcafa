//! What a document says, for readers and not for the harvest: its text, and the words of its links and pictures.

mod documents;
mod page;

use url::Url;

use crate::charset::{self, Declaration};
use crate::format::Format;
use crate::{Headers, PageSummary, Role, language};

/// Of each part of a document's text.
pub const MAX_TEXT: usize = 2 << 20;

/// Each part has a line for each block.
#[derive(Clone, Debug, Default)]
pub struct Prose {
    pub title: String,
    pub headings: String,
    /// What the main text sets apart: emphasised words, and those that lead a row or an item.
    pub terms: String,
    /// With the headings.
    pub main: String,
    /// Navigation, headers, footers, and lists of links.
    pub menus: String,
    /// To other pages, each pair once.
    pub links: Vec<(Url, String)>,
    /// With their `alt` texts and captions.
    pub pictures: Vec<(Url, String)>,
    /// As the document declares it.
    pub lang: String,
}

pub enum Reading {
    Read(Box<Prose>),
    /// Only a parser that can run away with it reads that, so the caller must.
    Pdf,
    Damaged,
    NoText,
}

impl Prose {
    pub fn plain(text: &str) -> Self {
        let mut prose = Self::default();
        text.lines().for_each(|line| add_line(&mut prose.main, line));
        prose
    }

    /// `header` is its `Content-Language`.
    pub fn language(&self, header: Option<&str>) -> Option<&'static str> {
        let text = if self.main.is_empty() { &self.menus } else { &self.main };
        let sample = language::sample_of(text.as_bytes(), encoding_rs::UTF_8);
        PageSummary { lang: self.lang.clone(), sample, ..PageSummary::default() }.language(header, false, &[])
    }
}

/// Adds the words of `block` with single spaces between them.
fn add_words(out: &mut String, block: &str, limit: usize) {
    let mut words =
        block.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let mut is_first = true;
    while let Some(word) = words.next().filter(|_| out.len() + 1 < limit) {
        if !std::mem::take(&mut is_first) {
            out.push(' ');
        }
        out.push_str(&word[..word.floor_char_boundary(limit - out.len())]);
    }
}

fn add_line(out: &mut String, block: &str) {
    let before = out.len();
    add_words(out, block, MAX_TEXT);
    if out.len() > before {
        out.push('\n');
    }
}

/// `body` is content-decoded.
pub fn read_prose(url: &Url, headers: &Headers, body: &[u8]) -> Reading {
    let source = |declaration| charset::of(declaration, url, headers, body).decode(body).0;
    let prose = match Format::of(headers, url, Role::Any, body) {
        Some(Format::Html | Format::Xhtml) => Some(page::read(url, &source(Declaration::Meta))),
        Some(Format::Text) => Some(Prose::plain(&source(Declaration::None))),
        Some(Format::Pdf) => return Reading::Pdf,
        Some(Format::Package) => documents::read_package(url, body),
        Some(Format::OldOffice) if body.starts_with(b"{") => Some(documents::read_rtf(body)),
        Some(Format::OldOffice) => Some(documents::read_binary(body)),
        _ => return Reading::NoText,
    };
    prose.map_or(Reading::Damaged, |prose| Reading::Read(Box::new(prose)))
}
