//! Boils down what a page has beside its text: data in scripts, drawings, fields, and where its links go.

use messor_model::Discovery;
use url::Url;

use super::figures::{Echo, Figure};
use super::tokens::{Token, mix, tokens};

/// As many as a `u32` has bits.
const PARTS: usize = 32;
/// The parts that a reader sees as they are: fields' values, drawings and icons.
pub(crate) const SHOWN: std::ops::Range<usize> = 2..5;
const MOST_LINKS_ABROAD: usize = 50;

/// A hash of its links to other sites, then one of each line of `unseen`.
pub(crate) fn parts_of(url: &Url, unseen: &[u8], found: &[Discovery]) -> Vec<u32> {
    let echo = Echo::of(url);
    let hash_of = |line: &[u8]| {
        let own = tokens(line).flatten().filter_map(|token| match token {
            Token::Word(_, word) => (!echo.has_word(word)).then_some(word),
            Token::Figure(digits) => echo.may_be_content(digits).then(|| Figure::new(digits, 0).text.into()),
        });
        own.fold(0, mix)
    };
    let abroad = found.iter().filter(|found| found.label != 0 && found.url.host_str() != url.host_str());
    let abroad =
        abroad.take(MOST_LINKS_ABROAD).map(|found| hash_of(found.url.path().as_bytes())).fold(0, mix);
    let lines = unseen.split(|byte| *byte == b'\n').map(hash_of);
    [abroad].into_iter().chain(lines).take(PARTS).map(|hash| hash as u32).collect()
}
