//! What a page revealed, without repeats and within bounds. All of it comes from the page, untrusted.

use std::collections::{BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use messor_extract::tiles::descriptor_of;
use messor_model::{LONGEST_URL, UnsentPost};
use url::Url;

use crate::posts::Purpose;
use crate::{Found, FoundKind, Reason, Refused};

const MAX_FOUND: usize = 100_000;
const MAX_FORWARDS: usize = 20;
const MAX_REFUSED: usize = 1000;
/// In bytes. A longer answer has more to say than that there is nothing.
const LONGEST_EMPTY_ANSWER: usize = 2048;
/// A shorter part of an address may be in an answer by chance.
const SHORTEST_ECHO: usize = 4;
const MAX_ERRORS: usize = 20;
const MAX_ERROR_CHARS: usize = 300;

#[derive(Default)]
pub(crate) struct Findings {
    pub(crate) found: Vec<Found>,
    pub(crate) on_other_protocols: Vec<Url>,
    pub(crate) refused: Vec<Refused>,
    pub(crate) unsent: BTreeSet<UnsentPost>,
    pub(crate) errors: Vec<String>,
    /// Hashes of the answers.
    pub(crate) bodies: HashSet<u64>,
    /// Stays set from the first click on, since a click's effects can come at any later time.
    pub(crate) prompted: bool,
    pub(crate) forwards_to: Vec<Url>,
    /// Requests for what was asked for before, under another timestamp or the like.
    pub(crate) repeats: HashSet<Url>,
    seen: HashSet<(Url, FoundKind)>,
}

impl Findings {
    pub(crate) fn find(&mut self, url: Url, kind: FoundKind, how: &'static str) {
        let is_forward = how == "navigation" && !self.prompted && self.forwards_to.len() < MAX_FORWARDS;
        self.forwards_to.extend(is_forward.then(|| url.clone()));
        if self.found.len() < MAX_FOUND && self.seen.insert((url.clone(), kind)) {
            self.found.push(Found { url, kind, how });
        }
    }

    /// Finds the URLs that forms lead to.
    pub(crate) fn note_forms(&mut self, base: &str, markup: &str) {
        let Some(url) = web_url(base) else { return };
        for url in messor_extract::urls_behind_forms(&url, markup) {
            self.find(url, FoundKind::Form, "form");
        }
    }

    pub(crate) fn note_other_protocol(&mut self, address: &str) {
        let is_elsewhere =
            |url: &Url| url.has_host() && !url.scheme().starts_with("http") && address.len() <= LONGEST_URL;
        let Some(mut url) = Url::parse(address).ok().filter(is_elsewhere) else { return };
        let _ = (url.set_password(None), url.set_username(""));
        // A socket's query holds a session.
        if url.scheme().starts_with("ws") {
            url.set_query(None);
        }
        if self.on_other_protocols.len() < MAX_REFUSED && !self.on_other_protocols.contains(&url) {
            self.on_other_protocols.push(url);
        }
    }

    /// Those after the first `known`, without repeats, and the tiles that their picture's descriptor gives the harvest anyway.
    pub(crate) fn news_since(&self, known: usize) -> impl Iterator<Item = &Found> {
        let is_described = |tile: &Found| {
            descriptor_of(&tile.url).is_some_and(|descriptor| self.seen.contains(&(descriptor, tile.kind)))
        };
        self.found[known..]
            .iter()
            .filter(move |found| !is_described(found) && !self.repeats.contains(&found.url))
    }

    /// Gives its hash, without what it only repeats of its address, such as the day that was asked for.
    pub(crate) fn note_body(&mut self, url: &Url, body: &[u8]) -> u64 {
        let mut hasher = DefaultHasher::new();
        match str::from_utf8(body).ok().filter(|_| body.len() <= LONGEST_EMPTY_ANSWER) {
            Some(text) => {
                let parts =
                    url.query_pairs().map(|(_, value)| value).chain(url.path().split('/').map(Into::into));
                let echoes =
                    parts.filter(|part| part.len() >= SHORTEST_ECHO && part.contains(char::is_numeric));
                echoes.fold(text.to_owned(), |text, echo| text.replace(&*echo, "")).hash(&mut hasher);
            }
            None => body.hash(&mut hasher),
        }
        self.bodies.insert(hasher.finish());
        hasher.finish()
    }

    pub(crate) fn refuse(&mut self, url: Url, method: &str, reason: Reason) {
        let refused = Refused { url, method: method.chars().take(20).collect(), reason };
        if self.refused.len() < MAX_REFUSED && !self.refused.contains(&refused) {
            self.refused.push(refused);
        }
    }

    /// For a script's POST that is refused.
    pub(crate) fn withhold(&mut self, purpose: Purpose) {
        self.unsent.extend(match purpose {
            Purpose::Paging => Some(UnsentPost::FurtherPage),
            Purpose::Reading if !self.prompted => Some(UnsentPost::OwnContent),
            _ => None,
        });
    }

    pub(crate) fn note_error(&mut self, message: &str) {
        let line: String = message.chars().take_while(|c| !c.is_control()).take(MAX_ERROR_CHARS).collect();
        if self.errors.len() < MAX_ERRORS && !self.errors.contains(&line) {
            self.errors.push(line);
        }
    }
}

/// The URL without its fragment, if it is one that a harvest could fetch.
pub(crate) fn web_url(text: &str) -> Option<Url> {
    if text.len() > LONGEST_URL {
        return None;
    }
    let mut url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    url.set_fragment(None);
    Some(url)
}
