//! Boils down what a page has beside its text: data in scripts, drawings, fields, and where its links go.

use messor_model::Discovery;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::figures::Echo;
use super::tokens::{Token, mix, tokens};

/// As many as a `u32` has bits.
const PARTS: usize = 32;
/// The first parts are those that a reader sees as they are: icons, fields' values and drawings.
pub(crate) const ICONS: usize = 0;
pub(crate) const SHOWN: usize = 3;
const MOST_LINKS_ABROAD: usize = 50;

/// Hashes of a page's parts, each in the same place for all pages.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unseen {
    /// Of their words and figures.
    pub(crate) plain: Vec<u32>,
    /// Of ids and the like. They may name a film, or be tokens that a cache has kept with the page.
    pub(crate) opaque: Vec<u32>,
}

impl Unseen {
    pub(crate) fn of(url: &Url, page: &messor_extract::Unseen, found: &[Discovery]) -> Self {
        let echo = Echo::of(url);
        let hashes_of = |line: &[u8]| {
            tokens(line).flatten().fold((0, 0), |(plain, opaque), token| match token {
                Token::Word(_, word) if !echo.has_word(word) => (mix(plain, word), opaque),
                Token::Figure(digits) if echo.may_be_content(digits) => (mix(plain, xxh3_64(digits)), opaque),
                Token::Figure(digits) if echo.may_be_id(digits) => (plain, mix(opaque, xxh3_64(digits))),
                _ => (plain, opaque),
            })
        };
        let abroad = found.iter().filter(|found| found.label != 0 && found.url.host_str() != url.host_str());
        let abroad = abroad.take(MOST_LINKS_ABROAD).map(|found| hashes_of(found.url.path().as_bytes()));
        let abroad = abroad.fold((0, 0), |all, own| (mix(all.0, own.0), mix(all.1, own.1)));
        let as_id = |(plain, opaque)| (0, mix(plain, opaque));
        let shown: [_; SHOWN] = [(page.icons, 0), hashes_of(&page.fields), hashes_of(&page.drawings)];
        let others =
            [abroad, hashes_of(&page.pictures), as_id(hashes_of(&page.data)), as_id(hashes_of(&page.styles))];
        let scripts = page.scripts.split(|byte| *byte == b'\n').map(hashes_of);
        let parts = shown.into_iter().chain(others).chain(scripts).take(PARTS);
        let (plain, opaque) = parts.map(|(plain, opaque)| (plain as u32, opaque as u32)).unzip();
        Self { plain, opaque }
    }
}
