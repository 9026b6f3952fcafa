//! Learns where a site's URLs carry a session id under a name that we do not know.
//!
//! A server that mints an id for each response gives every page a new address in every link to it, so even
//! fruitful pages name little but copies. A place in a URL holds such an id if, time after time, a page
//! that was seen under another id brings nothing, and puts yet other ids in its links.

use std::ops::Range;

use messor_model::Discovery;
use url::{Position, Url};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::novelty::Known;

/// Such copies that convince.
const COPIES: u32 = 3;
const SHORTEST_ID: usize = 8;
/// A timestamp in seconds, but no date.
const SHORTEST_NUMBER: usize = 9;
const IDS_IN_A_URL: usize = 4;
const MAX_PLACES: usize = 16;

/// A piece of a URL that looks like an id.
struct Token<'a> {
    url: &'a str,
    span: Range<usize>,
    /// The parameter's name, or what stands before it in the path.
    place: &'a str,
}

impl<'a> Token<'a> {
    fn value(&self) -> &'a str {
        &self.url[self.span.clone()]
    }

    /// Marks that its page has put new ids in its links.
    fn mints(&self) -> u32 {
        self.page().rotate_left(16)
    }

    /// Marks that its page has differed under two ids.
    fn differs(&self, noise: u32) -> u32 {
        !self.page() ^ noise
    }

    /// A hash of all the rest of the URL.
    fn page(&self) -> u32 {
        let (before, after) = (&self.url[..self.span.start], &self.url[self.span.end..]);
        xxh3_64_with_seed(after.as_bytes(), xxh3_64(before.as_bytes())) as u32
    }
}

fn looks_random(text: &str) -> bool {
    let has = |is_wanted: fn(&u8) -> bool| text.as_bytes().iter().any(is_wanted);
    match text.bytes().all(|byte| byte.is_ascii_digit()) {
        true => text.len() >= SHORTEST_NUMBER,
        false => {
            text.len() >= SHORTEST_ID
                && has(u8::is_ascii_alphabetic)
                && (has(u8::is_ascii_digit)
                    || has(u8::is_ascii_uppercase)
                    || text.bytes().all(|byte| byte.is_ascii_hexdigit()))
        }
    }
}

fn tokens(url: &Url) -> impl Iterator<Item = Token<'_>> {
    let (whole, path_start) = (&url[..Position::AfterQuery], url[..Position::BeforePath].len());
    let mut end = path_start;
    let pieces = whole[path_start..].split(['/', '?', '&', ';']).filter_map(move |piece| {
        let start = end;
        end += piece.len() + 1;
        let (place, value) = piece.split_once('=').unwrap_or((&whole[path_start..start], piece));
        looks_random(value).then(|| Token { url: whole, span: end - 1 - value.len()..end - 1, place })
    });
    pieces.take(IDS_IN_A_URL)
}

/// Whether a page's links lead to several other pages under ids that no page had. A revision's lead to its own id,
/// and a story's to its own script.
fn mints_others(own: &Token, found: &[Discovery], known: &mut Known) -> bool {
    let named = found.iter().flat_map(|found| tokens(&found.url)).filter(|other| other.place == own.place);
    let named: Vec<Token> = named.collect();
    let new = named.iter().filter(|other| !known.has(id_of(other.value())));
    let own_page = own.page();
    let mut pages = new.map(Token::page).filter(|page| *page != own_page);
    let first = pages.next();
    let mints =
        pages.any(|page| Some(page) != first) && named.iter().all(|other| other.value() != own.value());
    for other in &named {
        known.add(id_of(other.value()));
    }
    mints
}

fn id_of(place: &str) -> u32 {
    xxh3_64(place.as_bytes()) as u32
}

/// For each place, the copies that have spoken for it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sessions(pub(crate) Vec<(u32, u32)>);

impl Sessions {
    /// Takes in a page that was just weighed. `noise` changes when more of that is known, so that what was taken
    /// for a difference before is forgotten.
    pub(crate) fn learn(
        &mut self,
        url: &Url,
        is_copy: bool,
        found: &[Discovery],
        known: &mut Known,
        noise: u32,
    ) {
        for token in tokens(url) {
            let place = id_of(token.place);
            let is_first = known.add(token.page());
            if !is_first && !is_copy {
                known.add(token.differs(noise));
            } else if mints_others(&token, found, known) && !known.add(token.mints()) {
                match self.0.iter().position(|&(other, _)| other == place) {
                    Some(at) => self.0[at].1 = self.0[at].1.saturating_add(1),
                    None if self.0.len() < MAX_PLACES => self.0.push((place, 1)),
                    None => {}
                }
            }
        }
    }

    /// For a page that seemed a copy, and has led to something real.
    pub(crate) fn note_difference(url: &Url, known: &mut Known, noise: u32) {
        for token in tokens(url) {
            known.add(token.differs(noise));
        }
    }

    /// Where a URL has a session id, if its page was fetched under another and no id has made a difference to it.
    pub(crate) fn place_of_copy<'a>(
        &self,
        url: &'a Url,
        known: &Known,
        noise: impl Fn() -> u32,
    ) -> Option<&'a str> {
        let is_session =
            |place: &str| self.0.iter().any(|&(id, copies)| copies >= COPIES && id == id_of(place));
        // One hash alone may be known by chance.
        let is_copy = |token: &Token| {
            known.has(token.page()) && known.has(token.mints()) && !known.has(token.differs(noise()))
        };
        let mut candidates = (!self.0.is_empty()).then(|| tokens(url))?;
        candidates.find(|token| is_session(token.place) && is_copy(token)).map(|token| token.place)
    }

    /// For the next harvest, in which one more copy confirms each place.
    pub(crate) fn to_be_confirmed(&self) -> Self {
        Self(self.0.iter().filter(|(_, copies)| *copies >= COPIES).map(|&(id, _)| (id, COPIES - 1)).collect())
    }
}
