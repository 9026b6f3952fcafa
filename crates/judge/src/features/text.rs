//! Reads visible text into runs, with their words, phrases and figures.

use hashbrown::HashSet;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::dates::day_in;
use super::figures::{Echo, Figure, LAST_DAY, SHORTEST_MONTH, explain_counting, is_date, is_year};
use super::made_up::without_made_up_name;
use super::tokens::{Token, mix, tokens, with_plain_signs};

const LINK_MARK: u8 = 1;
/// A longer word is a sentence in a script without spaces, and is read in pieces of `PIECE` bytes.
const LONGEST_WORD: usize = 24;
const PIECE: usize = 8;
/// A run of up to so many words is one phrase; a date in words fits in it in any language.
const SHORT_RUN: usize = 6;
const MOST_FIGURES: usize = 4096;

/// A hash of something that a page shows. Its two lowest bits say what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Atom(u32);

impl Atom {
    /// A word beside a date, which may well be the name of a month or a day.
    const DATE_WORD: u32 = 0;
    /// A short run, or one in four pairs of words.
    const PHRASE: u32 = 1;
    const WORD: u32 = 2;
    const WHOLE: u32 = 3;

    fn new(hash: u64, sort: u32) -> Self {
        Self((hash >> 32) as u32 & !3 | sort)
    }

    pub(crate) fn id(self) -> u32 {
        self.0 & !3
    }

    pub(crate) fn is_phrase(self) -> bool {
        self.0 & 3 == Self::PHRASE
    }

    pub(crate) fn weight(self) -> u32 {
        [1, 2, 3, 24][self.0 as usize & 3]
    }
}

/// Text between two tags.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    /// A hash of its words, without those of the page's address; 0 if it has none.
    pub(crate) wording: u32,
    /// The same with them.
    pub(crate) literal: u32,
    /// Also with them, if it has any other word and no date; 0 otherwise. It says what the next figures are.
    pub(crate) caption: u32,
    /// Where its atoms end.
    pub(crate) end: u32,
    pub(crate) is_link: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Text {
    pub(crate) runs: Vec<Run>,
    pub(crate) atoms: Vec<Atom>,
    /// Those that nothing on the page explains.
    pub(crate) figures: Vec<Figure>,
    pub(crate) words: usize,
    /// The latest of the dates that it writes in figures, in days since 1970.
    pub(crate) last_day: Option<i64>,
    /// Whether it shows the days of a month.
    pub(crate) counts_days: bool,
    /// A hash of all of it, before its address has explained anything.
    pub(crate) whole: u32,
}

impl Text {
    pub(super) fn of_wholes(hashes: [u64; 2]) -> Self {
        let run = Run { wording: 0, literal: 0, caption: 0, end: 2, is_link: false };
        Self {
            runs: vec![run],
            atoms: hashes.map(|hash| Atom::new(hash, Atom::WHOLE)).into(),
            ..Self::default()
        }
    }

    pub(super) fn read(url: &Url, text: &[u8]) -> Self {
        let whole = xxh3_64(text) as u32;
        let text = without_made_up_name(url, with_plain_signs(text));
        let mut reader = Reader {
            text: Self {
                runs: Vec::with_capacity(text.len() / 16),
                atoms: Vec::with_capacity(text.len() / 8),
                whole,
                ..Self::default()
            },
            echo: Echo::of(url),
            lately: [0; 2048],
            open: OpenRun::default(),
        };
        let (mut tokens, mut start) = (tokens(&text), 0);
        loop {
            match tokens.next() {
                Some(Some(Token::Word(letters, word))) => reader.read_word(letters, word),
                Some(Some(Token::Figure(digits)))
                    if text[start] == LINK_MARK && reader.echo.is_name(digits) =>
                {
                    reader.read_word(digits, xxh3_64(digits));
                }
                Some(Some(Token::Figure(digits))) => reader.read_figure(digits),
                end => {
                    if let Some(&first) = text.get(start) {
                        reader.end_run(first);
                    }
                    start = tokens.position;
                    if end.is_none() {
                        break;
                    }
                }
            }
        }
        let Self { runs, figures, counts_days, .. } = &mut reader.text;
        *counts_days = explain_counting(figures).is_some_and(|first| !are_rows(&figures[first..], runs));
        // Figures in links are page numbers, days and counts of results.
        figures.retain(|figure| !figure.is_explained && !runs[figure.run as usize].is_link);
        reader.text
    }
}

/// Whether figures that count up have words of their own, as the rows of a roll call do and the days of a month do not.
fn are_rows(figures: &[Figure], runs: &[Run]) -> bool {
    let counted = figures.iter().filter(|figure| figure.is_explained).take(SHORTEST_MONTH);
    let span = figures[0].run as usize..=counted.last().unwrap_or(&figures[0]).run as usize;
    let wordings: HashSet<u32> = runs[span].iter().map(|run| run.wording).collect();
    wordings.len() > SHORTEST_MONTH * 3 / 4
}

#[derive(Default)]
struct OpenRun {
    first_atom: usize,
    first_figure: usize,
    words: usize,
    wording: u64,
    /// The words that its address has, as a count and a hash.
    echoes: usize,
    echoed: u64,
    last_word: u64,
    has_year: bool,
    has_date: bool,
}

struct Reader {
    text: Text,
    echo: Echo,
    /// Spares the site's set most of a page's repeats.
    lately: [u32; 2048],
    open: OpenRun,
}

impl Reader {
    #[inline(always)]
    fn add(&mut self, atom: Atom) {
        let is_new = std::mem::replace(&mut self.lately[atom.0 as usize >> 21], atom.0) != atom.0;
        self.push_if(is_new, atom);
    }

    /// Without a branch, which would be mispredicted for every other word.
    #[inline(always)]
    fn push_if(&mut self, is_wanted: bool, atom: Atom) {
        let length = self.text.atoms.len() + usize::from(is_wanted);
        self.text.atoms.push(atom);
        self.text.atoms.truncate(length);
    }

    #[inline(always)]
    fn read_word(&mut self, letters: &[u8], word: u64) {
        if letters.len() > LONGEST_WORD && !letters.is_ascii() {
            self.read_pieces(letters);
        } else {
            self.add(Atom::new(word, Atom::WORD));
        }
        if self.echo.has_word(word) {
            // The same text must give no other phrases at another address.
            (self.open.last_word, self.open.echoes) = (0, self.open.echoes + 1);
            self.open.echoed = self.open.echoed.wrapping_add(word);
        } else {
            let last = std::mem::replace(&mut self.open.last_word, word);
            let (pair, is_long) = (mix(last, word), self.open.words + self.open.echoes >= SHORT_RUN);
            self.push_if((pair & 3 == 0) & is_long & (last != 0), Atom::new(pair, Atom::PHRASE));
            self.open.wording = self.open.wording.wrapping_add(word);
            self.open.words += 1;
        }
    }

    fn read_pieces(&mut self, letters: &[u8]) {
        for piece in letters.array_windows::<PIECE>() {
            let hash = mix(u64::from_le_bytes(*piece), 0);
            self.push_if(hash.is_multiple_of(PIECE as u64), Atom::new(hash, Atom::WORD));
        }
        self.open.words += letters.len() / PIECE;
    }

    fn read_figure(&mut self, digits: &[u8]) {
        if is_date(digits) {
            self.open.has_date = true;
            self.text.last_day = self.text.last_day.max(day_in(digits));
        } else if self.text.figures.len() < MOST_FIGURES {
            let figure = Figure::new(digits, self.text.runs.len());
            self.open.has_year |= digits.len() == 4 && is_year(figure.value);
            self.text.figures.push(figure);
        }
    }

    #[inline]
    fn end_run(&mut self, first_byte: u8) {
        let is_link = first_byte == LINK_MARK;
        // A number in brackets behind a link counts what lies there.
        if first_byte == b'(' && self.open.words == 0 && self.text.runs.last().is_some_and(|run| run.is_link)
        {
            self.text.figures.truncate(self.open.first_figure);
        }
        let is_short = self.open.words <= SHORT_RUN;
        let has_figures = self.open.has_date || self.text.figures.len() > self.open.first_figure;
        let is_dated = has_figures && self.explain_figures() && is_short;
        if is_dated {
            let atoms = &mut self.text.atoms[self.open.first_atom..];
            atoms.iter_mut().for_each(|atom| *atom = Atom(atom.id() | Atom::DATE_WORD));
        } else if is_short && self.open.words > 1 && self.open.echoes == 0 {
            self.add(Atom::new(mix(self.open.wording, 0), Atom::PHRASE));
        }
        let Text { runs, atoms, figures, words, .. } = &mut self.text;
        let [wording, literal] = [self.open.wording, self.open.wording.wrapping_add(self.open.echoed)]
            .map(|sum| (sum ^ sum >> 32) as u32);
        let caption = literal * u32::from(wording != 0 && !is_dated);
        runs.push(Run { wording, literal, caption, end: atoms.len() as u32, is_link });
        *words += self.open.words;
        self.open = OpenRun { first_atom: atoms.len(), first_figure: figures.len(), ..OpenRun::default() };
    }

    /// Tells whether the run may be a date.
    fn explain_figures(&mut self) -> bool {
        let OpenRun { words, has_year, has_date, first_figure, .. } = self.open;
        let figures = &mut self.text.figures[first_figure..];
        // A year comes with a day and a month, or with two days that start and end a week.
        let (mut days, mut is_dated) =
            (if has_year && words <= SHORT_RUN { 2 } else { 0 }, has_year || has_date);
        for figure in figures {
            let is_day = (1..=LAST_DAY).contains(&figure.value);
            let is_of_date = days > 0 && is_day || has_year && words <= SHORT_RUN && is_year(figure.value);
            days -= u8::from(is_of_date && is_day);
            figure.is_explained = is_of_date || self.echo.explains(figure, words == 0);
            is_dated |= words <= SHORT_RUN / 2 && (is_day || figure.is_explained);
        }
        is_dated
    }
}
