//! Learns where a site's URLs carry a session id under a name that we do not know.
//!
//! A server that mints an id for each response gives every page a new address in every link to it, so even
//! fruitful pages name little but copies. A place in a URL holds such an id if, time after time, a page
//! that was seen under another id brings nothing, and puts one more new id in its links to other pages.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use messor_model::Discovery;
use url::{Position, Url};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Such copies that convince, and the pages to which each must pass its new id.
const COPIES: u32 = 12;
const PAGES_NAMED: usize = 3;
const SHORTEST_ID: usize = 8;
/// A timestamp in seconds, but no date.
const SHORTEST_NUMBER: usize = 9;
const IDS_IN_A_URL: usize = 4;
const MAX_PLACES: usize = 16;

/// A piece of a URL that looks like an id.
pub(super) struct Token<'a> {
    url: &'a str,
    span: Range<usize>,
    /// The parameter's name, or what stands before it in the path.
    pub(super) place: &'a str,
}

impl<'a> Token<'a> {
    fn value(&self) -> &'a str {
        &self.url[self.span.clone()]
    }

    /// A hash of all the rest of the URL.
    pub(super) fn page(&self) -> u32 {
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

pub(super) fn tokens(url: &Url) -> impl Iterator<Item = Token<'_>> {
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

/// Whether a page's links pass on an id other than its own.
fn mints_another(own: &Token, found: &[Discovery]) -> bool {
    let mut named: HashMap<&str, HashSet<u32>> = HashMap::new();
    let others = found.iter().flat_map(|found| tokens(&found.url)).filter(|other| other.place == own.place);
    for other in others {
        named.entry(other.value()).or_default().insert(other.page());
    }
    // A list of revisions or of items names many ids, and a page of one revision names its own.
    named.len() == 1 && named.iter().all(|(&id, pages)| id != own.value() && pages.len() >= PAGES_NAMED)
}

/// For each place, the copies that have spoken for it.
#[derive(Debug, Default)]
pub(super) struct Sessions(Vec<(u64, u32)>);

impl Sessions {
    /// Notes a page that was fetched before with another id in this place.
    pub(super) fn note_repeat(&mut self, token: &Token, is_barren: bool, found: &[Discovery]) {
        let place = xxh3_64(token.place.as_bytes());
        if !is_barren {
            self.0.retain(|&(known, _)| known != place);
        } else if mints_another(token, found) {
            match self.0.iter().position(|&(known, _)| known == place) {
                Some(at) => self.0[at].1 += 1,
                None if self.0.len() < MAX_PLACES => self.0.push((place, 1)),
                None => {}
            }
        }
    }

    pub(super) fn is_known(&self, token: &Token) -> bool {
        self.0.iter().any(|&(place, copies)| copies >= COPIES && place == xxh3_64(token.place.as_bytes()))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
