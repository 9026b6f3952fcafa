//! Tells which of a page's figures its address or the calendar explains.

use messor_model::path_and_query;
use percent_encoding::percent_decode_str;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::dates::{days_since_1970, unpacked};
use super::made_up::without_made_up_name;
use super::tokens::{Token, tokens, with_plain_signs};

/// The tokens of an address that are looked for in its page.
pub(super) const MOST_ECHOES: usize = 32;
/// A week's days and its number lie between two figures that count up.
const WIDEST_STEP: usize = 9;
/// In digits, with milliseconds or as a date and a time.
const LONGEST_TIME_STAMP: usize = 14;
/// Six may be a year and a month, and ten a Unix time.
const NAME_DIGITS: std::ops::RangeInclusive<usize> = 7..=9;
const WEEK: usize = 7;
pub(super) const SHORTEST_MONTH: usize = 28;
pub(crate) const LAST_WEEK: u32 = 53;
const SHORTEST_COUNT: u8 = 4;
pub(super) const LAST_DAY: u32 = 31;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Figure {
    /// A hash of how it is written.
    pub(crate) text: u32,
    /// Its parts as the digits of a number to the base 100, so that it grows as they do; 0 for a jumble.
    pub(crate) value: u32,
    /// The run of text that has it.
    pub(crate) run: u32,
    pub(super) is_explained: bool,
}

pub(super) fn parts(text: &[u8]) -> impl Iterator<Item = u32> {
    let number = |digits: &[u8]| {
        digits.iter().fold(0_u32, |sum, digit| sum.wrapping_mul(10).wrapping_add(u32::from(digit & 15)))
    };
    text.split(|byte| !byte.is_ascii_alphanumeric()).map(number)
}

impl Figure {
    pub(super) fn new(text: &[u8], run: usize) -> Self {
        let value = parts(text).fold(0_u32, |sum, part| sum.wrapping_mul(100).wrapping_add(part));
        let value = if text.iter().any(u8::is_ascii_alphabetic) { 0 } else { value };
        Self { text: xxh3_64(text) as u32, value, run: run as u32, is_explained: false }
    }
}

pub(super) fn is_year(number: u32) -> bool {
    (1900..=2100).contains(&number)
}

fn is_season(year: u32, end: u32) -> bool {
    (1000..10_000).contains(&year) && [year + 1, (year + 1) % 100].contains(&end)
}

/// Whether it is written as `2026-03-01`, `20260301`, `1.3.26`, `03/2026` or the season `2026/27` are.
pub(super) fn is_date(text: &[u8]) -> bool {
    let mut numbers = parts(text);
    let is_day = |number: u32| (1..=LAST_DAY).contains(&number);
    match [numbers.next(), numbers.next(), numbers.next(), numbers.next()] {
        _ if text.contains(&b':') || text.contains(&b',') => false,
        [Some(a), Some(b), Some(c), None] => {
            is_day(b) && (a > 999 && is_day(c) || is_day(a) && a.min(b) <= 12 && !(100..1000).contains(&c))
        }
        [Some(a), Some(b), None, _] => is_year(a.max(b)) && a.min(b) <= 12 || is_season(a, b),
        [Some(date), None, ..] => {
            text.len() == 8 && is_year(date / 10_000) && days_since_1970(unpacked(date)).is_some()
        }
        _ => false,
    }
}

/// Whether it is the middle of one such as `2026-03-01T09:00`, or all of `20260301T090000Z`.
fn is_time_stamp(jumble: &[u8]) -> bool {
    jumble.contains(&b'T') && jumble.iter().all(|byte| byte.is_ascii_digit() || b"TZ".contains(byte))
}

/// What an address has that its page may repeat.
#[derive(Debug, Default)]
pub(super) struct Echo {
    words: Vec<u64>,
    /// A bit for each word, which spares most words of the page the search.
    word_bits: u64,
    figures: Vec<u32>,
    numbers: Vec<u32>,
    /// Those that have not explained a figure which stands alone. In a table, a second one is chance.
    unused: Vec<u32>,
}

impl Echo {
    pub(super) fn of(url: &Url) -> Self {
        let address = without_made_up_name(url, percent_decode_str(path_and_query(url)).into());
        let (address, mut echo) = (with_plain_signs(&address), Self::default());
        for token in tokens(&address).flatten().take(MOST_ECHOES) {
            match token {
                Token::Word(_, word) => {
                    echo.words.push(word);
                    echo.word_bits |= 1 << (word & 63);
                }
                Token::Figure(text) => {
                    echo.figures.extend((text.len() > 4).then(|| xxh3_64(text) as u32));
                    for number in parts(text).take(MOST_ECHOES) {
                        match is_year(number / 10_000) {
                            true => echo.numbers.extend(unpacked(number)),
                            false => echo.numbers.push(number),
                        }
                    }
                }
            }
        }
        echo.unused.clone_from(&echo.numbers);
        echo
    }

    #[inline]
    pub(super) fn has_word(&self, word: u64) -> bool {
        self.word_bits >> (word & 63) & 1 != 0 && self.words.contains(&word)
    }

    /// Whether a figure in a script is none of a token, a time stamp, a date or a part of the address.
    pub(super) fn may_be_content(&self, digits: &[u8]) -> bool {
        let value = Figure::new(digits, 0).value;
        let is_near = |own: &u32| own.abs_diff(value) <= 1;
        value > LAST_WEEK
            && digits.len() < 8
            && !is_date(digits)
            && !is_year(value)
            && !self.numbers.iter().any(is_near)
    }

    /// Whether it is a jumble or a very long number, and neither a time stamp nor in the address.
    pub(super) fn may_be_id(&self, digits: &[u8]) -> bool {
        (digits.len() > LONGEST_TIME_STAMP || digits.iter().any(u8::is_ascii_alphabetic))
            && !self.figures.contains(&(xxh3_64(digits) as u32))
            && !is_time_stamp(digits)
    }

    /// Whether a link's figure names a patent, a case or a record, and is too long for a page's number or a count.
    pub(super) fn is_name(&self, digits: &[u8]) -> bool {
        let is_near = |own: &u32| parts(digits).any(|value| own.abs_diff(value) <= value / 1000);
        NAME_DIGITS.contains(&digits.len())
            && digits.iter().all(u8::is_ascii_digit)
            && !is_date(digits)
            && !self.figures.contains(&(xxh3_64(digits) as u32))
            && !self.numbers.iter().any(is_near)
    }

    pub(super) fn explains(&mut self, figure: &Figure, stands_alone: bool) -> bool {
        let value = figure.value;
        if self.figures.contains(&figure.text) {
            true
        } else if stands_alone && u64::from(value) <= u64::from(LAST_DAY) {
            self.unused.iter().position(|&own| own == value).map(|at| self.unused.swap_remove(at)).is_some()
        } else {
            self.numbers.iter().any(|&own| own == value || own > LAST_DAY && own.abs_diff(value) == 1)
        }
    }
}

/// Explains figures that count up, as the days and weeks of a calendar or the ranks of a table do. Gives the first of those
/// that count through a month, and no further.
pub(super) fn explain_counting(figures: &mut [Figure]) -> Option<usize> {
    let follows = |before: u32, next: u32| {
        let turns = |before: u32, next: u32| next == 1 && (28..=LAST_WEEK).contains(&before);
        next <= LAST_DAY * 101
            && (next.wrapping_sub(before) == 1
                || before > 100 && next.wrapping_sub(before) == 100
                || turns(before % 100, next % 100) && (next / 100).wrapping_sub(before / 100) <= 1
                || turns(before / 100, next / 100))
    };
    // For each figure, the one that it follows and how many have counted up to it.
    let mut chains: Vec<(usize, u8)> = Vec::with_capacity(figures.len());
    for (at, figure) in figures.iter().enumerate() {
        let near = at.saturating_sub(WIDEST_STEP)..at;
        let before = near.filter(|&other| follows(figures[other].value, figure.value));
        let longest = before.max_by_key(|&other| chains[other].1);
        chains.push(longest.map_or((at, 1), |other| (other, chains[other].1.saturating_add(1))));
    }
    let mut outlasts_month = vec![false; figures.len()];
    for at in (0..figures.len()).rev() {
        let (before, length) = chains[at];
        if length >= SHORTEST_COUNT {
            (figures[at].is_explained, chains[before].1) = (true, length.max(chains[before].1));
            outlasts_month[before] |= outlasts_month[at] || figures[at].value == LAST_DAY + 1;
        }
    }
    // A week's number is easily taken for the day before the next one's.
    let counted = |at: &usize| chains[*at].1 >= SHORTEST_COUNT;
    for at in (0..figures.len()).filter(|at| !counted(at)) {
        let near = at.saturating_sub(WIDEST_STEP)..figures.len().min(at + WIDEST_STEP);
        let is_among_days = [near.start..at, at + 1..near.end].map(|side| side.filter(counted).count());
        let is_beside_one = (at.saturating_sub(1)..near.end.min(at + 2)).any(|other| counted(&other));
        figures[at].is_explained |=
            figures[at].value <= LAST_WEEK && is_beside_one && is_among_days[0].max(is_among_days[1]) >= WEEK;
    }
    let is_long_from = |at: usize| chains[at].0 == at && usize::from(chains[at].1) >= SHORTEST_MONTH;
    (0..figures.len()).find(|&at| is_long_from(at) && !outlasts_month[at])
}
