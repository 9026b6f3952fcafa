//! What the engines are given: one version of a page, or one picture with one caption.

use messor_collection::Stamp;
use messor_model::{site_name, with_parents};
use messor_text::{Kind, Text, Version, page_name};
use percent_encoding::percent_decode_str;
use url::Url;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::words::{Analyser, LABEL, TERM, names};

/// A longer key is cut, so that a rule for it may hide a neighbour too.
const LONGEST_KEY: usize = 400;
/// How deep `site:` can name a folder.
const FOLDERS: usize = 3;

/// The fields that hold tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Field {
    Title,
    Headings,
    Body,
    Menus,
    Links,
    Address,
    Stems,
}

impl Field {
    pub(crate) const NAMES: [&str; 7] = ["title", "headings", "body", "menus", "links", "address", "stems"];

    /// Whether a match counts for less in a long one. A heading or a link says no less for there being many.
    pub(crate) fn is_diluted(name: &str) -> bool {
        !matches!(name, "headings" | "links")
    }
}

pub(crate) struct Document {
    pub(crate) id: String,
    /// Results with the same one are shown as one.
    pub(crate) page: u64,
    /// What the access rules go by: its own place, and that of a picture's page.
    pub(crate) places: Vec<String>,
    pub(crate) url: Url,
    pub(crate) kind: Kind,
    pub(crate) media_type: String,
    pub(crate) language: &'static str,
    pub(crate) collection: String,
    pub(crate) dates: Vec<Stamp>,
    pub(crate) stored: Stored,
    /// What its text sets apart, until it is analysed.
    terms: String,
    /// By [`Field`].
    pub(crate) tokens: [String; 7],
}

/// What an engine gives back of a hit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stored {
    pub(crate) url: String,
    pub(crate) digest: String,
    pub(crate) title: String,
    pub(crate) text: String,
    /// The page that shows a picture.
    pub(crate) source: String,
    pub(crate) language: String,
    pub(crate) kind: String,
    pub(crate) media_type: String,
    pub(crate) collection: String,
}

/// Sorts as keys do within each shelf, and keeps what was captured with a secret apart.
pub(crate) fn place(shelf: &str, is_granted: bool, key: &str) -> String {
    format!(
        "{:016x}{} {}",
        xxh3_64(shelf.as_bytes()),
        u8::from(is_granted),
        &key[..key.floor_char_boundary(LONGEST_KEY)]
    )
}

pub(crate) fn page_of(url: &str) -> u64 {
    xxh3_64(page_name(url).as_bytes())
}

/// `site/a`, then `site/a/b`.
pub(crate) fn folders_of(url: &Url) -> impl Iterator<Item = String> {
    let path = url.path().trim_end_matches('/');
    let ends = path
        .match_indices('/')
        .map(|(at, _)| at)
        .chain([path.len()])
        .filter(|end| (1..LONGEST_KEY).contains(end));
    ends.take(FOLDERS).map(move |end| format!("{}{}", site_name(url), &path[..end]))
}

impl Document {
    /// Its tokens are still to be made.
    pub(crate) fn of_page(version: &Version, text: &Text, collection: &str) -> Option<Self> {
        let (capture, prose) = (&version.capture, &text.prose);
        let place = place(&version.shelf, capture.is_granted(), &capture.key);
        let [title, headings, menus] = [&prose.title, &prose.headings, &prose.menus].map(String::clone);
        let mut document = Self {
            id: format!(
                "{:032x}",
                xxh3_128(format!("{place} {} {}", page_name(capture.url()), capture.digest()).as_bytes())
            ),
            page: page_of(capture.url()),
            places: vec![place],
            url: capture.url().parse().ok()?,
            kind: text.kind,
            media_type: text.media_type.clone(),
            language: text.language.unwrap_or_default(),
            collection: collection.into(),
            dates: version.dates.clone(),
            stored: Stored {
                digest: capture.digest().into(),
                title,
                text: prose.main.clone(),
                ..Stored::default()
            },
            terms: prose.terms.clone(),
            tokens: Default::default(),
        };
        (document.tokens[Field::Headings as usize], document.tokens[Field::Menus as usize]) =
            (headings, menus);
        Some(document)
    }

    /// It has the dates of the page, which is where its words are from.
    pub(crate) fn of_picture(&self, url: Url, own_place: String, caption: String) -> Self {
        Self {
            id: format!(
                "{:032x}",
                xxh3_128(
                    format!("{own_place} {url} {caption} {:?}", self.dates.first().map(|first| first.year()))
                        .as_bytes()
                )
            ),
            page: page_of(url.as_str()),
            places: vec![own_place, self.places[0].clone()],
            url,
            kind: Kind::Image,
            media_type: String::new(),
            language: self.language,
            collection: self.collection.clone(),
            dates: self.dates.clone(),
            stored: Stored { title: caption, source: self.url.to_string(), ..Stored::default() },
            terms: String::new(),
            tokens: Default::default(),
        }
    }

    /// `links` is the text of the links to it.
    pub(crate) fn analyse(&mut self, links: &str, analyser: &mut Analyser) {
        let (language, mut stems) = (self.language, String::new());
        let [headings, menus] =
            [Field::Headings, Field::Menus].map(|field| std::mem::take(&mut self.tokens[field as usize]));
        let path = percent_decode_str(self.url.path()).decode_utf8_lossy();
        let name =
            path.rsplit_once('.').filter(|(_, ending)| !ending.contains('/')).map_or(&*path, |it| it.0);
        let address = analyser.tokens(name, "", &mut String::new());
        let [title, menu_words] = [&self.stored.title, &menus].map(|text| {
            let mut own_stems = String::new();
            analyser.tokens(text, language, &mut own_stems) + &own_stems
        });
        let [headings, links] = [&headings, links].map(|text| {
            let mut identifiers = String::new();
            analyser.tokens(text, "", &mut identifiers) + &identifiers + &names(LABEL, text)
        });
        let headings = headings + &names(TERM, &std::mem::take(&mut self.terms));
        let body = analyser.tokens(&self.stored.text, language, &mut stems);
        self.tokens = [title, headings, body, menu_words, links, address, stems];
        // So that a word of a menu has its snippet too.
        self.stored.text += &menus;
    }

    /// What `site:` finds it by.
    pub(crate) fn sites(&self) -> impl Iterator<Item = String> {
        with_parents(site_name(&self.url)).map(String::from).chain(folders_of(&self.url))
    }
}
