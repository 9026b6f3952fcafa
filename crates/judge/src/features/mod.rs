//! Boils a response down to hashed features, so that "did it bring anything new?" is a set look-up.
//!
//! Dates and counters must not count, yet a table of figures must. So a number is a feature together
//! with the label before it, several are needed, and whatever a calendar prints is left out.

mod tokens;

use messor_model::{Discovery, Relation};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use tokens::{DIGIT, LETTER, SLASH, Token, WIDE, mix, tokens};

/// The weight of new features that makes a page fruitful.
pub(crate) const ENOUGH: u32 = 6;
/// Marks a run of text as a link's.
const LINK_MARK: u8 = 1;
/// The most that is read of a response that is not a page.
const DATA_READ: usize = 256 << 10;
const LONG_TEXT: usize = 4 << 10;
/// Room for an image of one pixel.
const BEACON_SIZE: u64 = 70;
/// Numbers up to this may be days, weeks, hours or minutes.
const SMALL: u64 = 60;
const LONGEST_DATE: usize = 80;
const WORDS_IN_DATE: usize = 4;
/// The bytes of a link's mark, an arrow and a space.
const SIGNS_BESIDE_WORD: usize = 5;
/// A scripted page with no links and fewer words is an app's shell.
const SHELL_WORDS: u32 = 40;

/// A feature's two lowest bits give its weight.
#[derive(Clone, Copy)]
enum Kind {
    /// A number within a sentence, or a code of letters and digits.
    Figure,
    /// A number on its own, as in a table; or a pair of words, of which one in four is taken.
    Cell,
    /// A word, the address of an embed, a file's content.
    Whole,
}

pub(crate) fn weight_of(feature: u32) -> u32 {
    [1, 2, ENOUGH, ENOUGH][feature as usize & 3]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// `likeness` is shared by pages with the same wording, whatever URL they echo; 0 for an app's shell.
    Page {
        likeness: u32,
        scripted: bool,
    },
    /// A long page that was not read.
    Trusted,
    Data,
    File,
}

/// Small figures, each under a label of its own. One by one they have soon all been seen, so they count in pairs.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    /// A feature for the labels together.
    pub(crate) rows: u32,
    pub(crate) pairs: Vec<u32>,
}

impl Table {
    /// `cells` are the hashes of each figure's label, and of both together.
    fn of(mut cells: Vec<(u64, u64)>) -> Option<Self> {
        cells.sort_unstable();
        let alone = cells.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() == 1);
        let cells: Vec<(u64, u64)> = alone.map(|same| same[0]).collect();
        (cells.len() > 3).then(|| Self {
            rows: feature(cells.iter().fold(0, |rows, cell| mix(rows, cell.0)), Kind::Cell),
            pairs: cells.windows(2).map(|two| feature(mix(two[0].1, two[1].1), Kind::Cell)).collect(),
        })
    }
}

/// What a response brings.
#[derive(Clone, Debug)]
pub struct Features {
    pub(crate) features: Vec<u32>,
    pub(crate) table: Option<Table>,
    pub(crate) form: Form,
}

impl Features {
    /// Of an HTML page. `text` has a line for each run of visible text, with byte 1 before a link's.
    pub fn of_page(url: &Url, text: &[u8], scripted: bool, found: &[Discovery]) -> Self {
        let reading = Reading::of(url, text, found);
        let is_shell = scripted && reading.words < SHELL_WORDS && !text.contains(&LINK_MARK);
        let likeness = if is_shell { 0 } else { reading.wording as u32 | 1 };
        Self {
            features: reading.features,
            table: Table::of(reading.small_cells),
            form: Form::Page { likeness, scripted },
        }
    }

    /// Of a page whose order is `trusted`, if its text is too long for a soft 404 or an empty calendar.
    pub fn on_trust(text: &[u8]) -> Option<Self> {
        (text.len() > LONG_TEXT).then_some(Self { features: Vec::new(), table: None, form: Form::Trusted })
    }

    /// Of JSON, XML, a feed or other text.
    pub fn of_data(url: &Url, text: &[u8], found: &[Discovery]) -> Self {
        Self {
            features: Reading::of(url, &text[..text.len().min(DATA_READ)], found).features,
            table: None,
            form: Form::Data,
        }
    }

    /// Of anything else, by its name and the digest of its content.
    pub fn of_file(url: &Url, digest: &[u8], size: u64) -> Self {
        let features = [xxh3_64(digest), path_end(url, 2)].map(|hash| feature(hash, Kind::Whole));
        // No page looks any different without its beacon, so these may end as a trap. Other files never do.
        let is_beacon = size <= BEACON_SIZE && url.query().is_some();
        Self {
            features: features.to_vec(),
            table: None,
            form: if is_beacon { Form::Data } else { Form::File },
        }
    }

    /// Of an error page.
    pub fn none() -> Self {
        Self { features: Vec::new(), table: None, form: Form::Data }
    }
}

fn feature(hash: u64, kind: Kind) -> u32 {
    (hash >> 32) as u32 & !3 | kind as u32
}

/// A hash of the last segments of a path, which stays the same while a path grows.
fn path_end(url: &Url, segments: usize) -> u64 {
    url.path()
        .trim_end_matches('/')
        .rsplit('/')
        .take(segments)
        .fold(0, |hash, segment| mix(hash, xxh3_64(segment.as_bytes())))
}

fn is_date_or_time(token: &[u8]) -> bool {
    let between_digits = |marks: &[u8]| {
        let is_join = |three: &&[u8]| {
            three[0].is_ascii_digit() && marks.contains(&three[1]) && three[2].is_ascii_digit()
        };
        token.windows(3).filter(is_join).count()
    };
    let has_thousands = token.split(|&byte| byte == b'.').skip(1).all(|group| group.len() >= 3);
    between_digits(b"-:") > 0 || between_digits(b".") > 1 && !has_thousands
}

/// Whether a run is a year with a few words, as "Monday, 23 June 2025" is in any language.
fn is_spelled_date(run: &[u8]) -> bool {
    let is_year =
        |token: Token| token.classes & DIGIT != 0 && matches!(whole_number(token.text), Some(1900..=2100));
    run.len() <= LONGEST_DATE
        && run.iter().any(u8::is_ascii_digit)
        && tokens(run).any(is_year)
        && tokens(run).all(|token| matches!(whole_number(token.text), None | Some(..=SMALL | 1900..=2100)))
        && tokens(run).filter(|token| token.classes & DIGIT == 0).count() <= WORDS_IN_DATE
}

fn whole_number(token: &[u8]) -> Option<u64> {
    std::str::from_utf8(token).ok()?.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok()
}

struct Reading {
    features: Vec<u32>,
    /// Spares the site's set most of a page's repeats.
    lately: [u32; 2048],
    wording: u64,
    words: u32,
    /// The last word, and the numbers since.
    label: (u64, u64),
    url_numbers: Vec<u64>,
    small_numbers: Vec<u32>,
    small_cells: Vec<(u64, u64)>,
    /// Words that are a run of their own. Beside a month's grid, they are the names of months and days.
    lone_words: Vec<u64>,
    last_small: u64,
    /// Small numbers that were one more than the last.
    counted_up: u32,
}

impl Reading {
    fn of(url: &Url, text: &[u8], found: &[Discovery]) -> Self {
        let url_numbers = messor_model::path_and_query(url).split(|c: char| !c.is_ascii_digit());
        let mut reading = Self {
            features: Vec::with_capacity(text.len() / 8),
            lately: [0; 2048],
            wording: 0,
            words: 0,
            label: (0, 0),
            url_numbers: url_numbers.filter_map(|digits| digits.parse().ok()).take(16).collect(),
            small_numbers: Vec::new(),
            small_cells: Vec::new(),
            lone_words: Vec::new(),
            last_small: u64::MAX,
            counted_up: 0,
        };
        let echo = url.path().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let echo = tokens(echo.as_bytes()).next().map(|token| token.word);
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text).chain([text.len()]) {
            reading.read_run(&text[start..end], echo);
            start = end + 1;
        }
        let shows_a_month = reading.counted_up >= 20;
        if shows_a_month {
            reading.small_cells.clear();
        } else {
            reading.features.append(&mut reading.small_numbers);
        }
        for word in std::mem::take(&mut reading.lone_words) {
            reading.add(word, if shows_a_month { Kind::Figure } else { Kind::Whole });
        }
        for embed in found.iter().filter(|found| found.relation == Relation::Embed) {
            let address = path_end(&embed.url, if embed.relative { 1 } else { usize::MAX });
            reading.add(address, Kind::Whole);
            reading.wording = mix(reading.wording, address);
        }
        reading
    }

    fn add(&mut self, hash: u64, kind: Kind) {
        let feature = feature(hash, kind);
        let is_new = std::mem::replace(&mut self.lately[feature as usize >> 21], feature) != feature;
        self.push_if(is_new, feature);
    }

    /// Without a branch, which would be mispredicted for every other word.
    fn push_if(&mut self, is_wanted: bool, feature: u32) {
        let length = self.features.len() + usize::from(is_wanted);
        self.features.push(feature);
        self.features.truncate(length);
    }

    fn read_run(&mut self, run: &[u8], echo: Option<u64>) {
        let in_link = run.first() == Some(&LINK_MARK);
        let mut has_words = None;
        let mut previous = 0;
        let is_date = is_spelled_date(run);
        self.wording = self.wording.wrapping_add(u64::from(in_link));
        for token in tokens(run).filter(|token| token.classes & SLASH == 0) {
            let is_word = token.classes & WIDE != 0 || token.classes & (LETTER | DIGIT) == LETTER;
            if in_link && is_word || !in_link && Some(token.word) != echo {
                self.wording = mix(self.wording, if is_word { token.word } else { 0 });
            }
            if is_word {
                let (word, pair) = (token.word, mix(token.word, previous));
                let is_lone = token.text.len() + SIGNS_BESIDE_WORD >= run.len();
                if is_date {
                    self.add(word, Kind::Figure);
                } else if is_lone {
                    self.lone_words.push(word);
                } else {
                    self.add(word, Kind::Whole);
                }
                if !is_date && !is_lone && previous != 0 {
                    self.push_if(pair & 3 == 0, feature(pair, Kind::Cell));
                }
                (previous, self.label, self.words) =
                    (if is_lone { 0 } else { word }, (word, 0), self.words + 1);
            } else if token.classes & DIGIT != 0 && !is_date && !is_date_or_time(token.text) {
                let in_sentence = *has_words.get_or_insert_with(|| run.iter().any(u8::is_ascii_alphabetic));
                self.read_number(token.text, in_link, if in_sentence { Kind::Figure } else { Kind::Cell });
            }
        }
    }

    fn read_number(&mut self, token: &[u8], in_link: bool, kind: Kind) {
        self.label.1 += 1;
        let label = mix(self.label.0, self.label.1);
        let hash = mix(label, xxh3_64(token));
        match whole_number(token) {
            Some(small @ ..=SMALL) => {
                let counts_up = std::mem::replace(&mut self.last_small, small).wrapping_add(1) == small;
                self.counted_up += u32::from(counts_up);
                if !counts_up && !in_link {
                    self.small_numbers.push(feature(hash, kind));
                    self.small_cells.extend(matches!(kind, Kind::Cell).then_some((label, hash)));
                }
            }
            Some(1900..=2100) => {}
            Some(number) if self.url_numbers.iter().any(|&own| own.abs_diff(number) <= 2) => {}
            // Numbers in links are page numbers and counts of results.
            _ if in_link => {}
            _ => self.add(hash, kind),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(path: &str, text: &str) -> Features {
        Features::of_page(
            &Url::parse("http://a.test").unwrap().join(path).unwrap(),
            text.as_bytes(),
            false,
            &[],
        )
    }

    #[test]
    fn what_counts_as_new() {
        let cases = [
            ("Harbour news", "Harbour festival", true),
            ("A\n1204\nB\n877\nC\n95", "A\n310\nB\n4.410\nC\n101", true),
            ("A\n12\nB\n7\nC\n40", "A\n3\nB\n31\nC\n18", true),
            ("A\n120\nB\n877\nC\n95", "C\n95\nA\n120\nB\n877", false),
            ("Visitor 1041, made in 0.013 s", "Visitor 1077, made in 0.021 s", false),
            ("2026-11-02\n10:15\n2.11.2026\n2026", "2027-01-09\n11:40\n9.1.2027\n2027", false),
            ("Mo\n3\nTu\n4\nWe\n5\nTh\n6", "Mo\n10\nTu\n11\nWe\n12\nTh\n13", false),
            ("Sunday, 30 March 2025", "Monday, 14 April 2025", false),
            ("Births 2019 410 388 97 120 75 64", "Births 2019 512 301 88 131 79 70", true),
            ("Prizes 2025", "The harbour festival has been put off until 2026", true),
            ("2026年11月", "2027年3月", false),
            ("Session 9f3ab2c1", "Session 77e0cd41", false),
            (
                "\u{1}red (120)\n\u{1}300\n\u{1}301\n\u{1}302",
                "\u{1}red (77)\n\u{1}411\n\u{1}412\n\u{1}413",
                false,
            ),
        ];
        for (first, second, is_new) in cases {
            let known = page("/a", first).features;
            let news = page("/b", second).features.into_iter().filter(|feature| !known.contains(feature));
            assert_eq!(news.map(weight_of).sum::<u32>() >= ENOUGH, is_new, "{second:?} after {first:?}");
        }
    }

    #[test]
    fn likeness_ignores_the_echoed_url() {
        let form = |path: &str, shown: &str| page(path, &format!("\u{1}news\nNo page {shown} here")).form;
        assert_eq!(form("/a/b", "/a/b"), form("/news", "news"));
        assert_eq!(form("/a/b", "/a/b"), form("/missing-page-9f", "missing-page-9f"));
        assert_ne!(form("/a/b", "/a/b"), form("/a/b", "left"));
    }
}
