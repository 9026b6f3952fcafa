//! Boils down what a page has beside its text: data in scripts, drawings, fields, and where its links go.

use std::ops::Range;

use messor_model::Discovery;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::figures::Echo;
use super::tokens::{Token, mix, tokens};

/// As many as a `u32` has bits.
const PARTS: usize = 32;
/// The parts that a reader sees as they are: fields' values, drawings and icons.
pub(crate) const SHOWN: Range<usize> = 2..5;
pub(crate) const ICONS: usize = 4;
/// Those of `data-` and `style` attributes.
const ATTRIBUTES: Range<usize> = 5..7;
const MOST_LINKS_ABROAD: usize = 50;

/// Hashes of a page's parts: of its links to other sites, then of each line of what `PageSummary` calls unseen.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unseen {
    /// Of their words and figures.
    pub(crate) plain: Vec<u32>,
    /// Of ids and the like. They may name a film, or be tokens that a cache has kept with the page.
    pub(crate) opaque: Vec<u32>,
}

impl Unseen {
    pub(crate) fn of(url: &Url, lines: &[u8], found: &[Discovery]) -> Self {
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
        let parts = [abroad].into_iter().chain(lines.split(|byte| *byte == b'\n').map(hashes_of));
        let sort = |(at, (plain, opaque))| match ATTRIBUTES.contains(&at) {
            true => (0, mix(plain, opaque) as u32),
            false => (plain as u32, opaque as u32),
        };
        let (plain, opaque) = parts.take(PARTS).enumerate().map(sort).unzip();
        Self { plain, opaque }
    }
}
