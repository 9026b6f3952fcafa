//! Made-up languages in several scripts.

use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;

pub(crate) fn rng_for(subject: impl Hash) -> Rng {
    let mut hasher = DefaultHasher::new();
    subject.hash(&mut hasher);
    Rng::with_seed(hasher.finish())
}

/// Its name, its letters, the length of its words, what parts them, and its zero.
type Script = (&'static str, std::ops::Range<char>, [usize; 2], &'static str, char);

const SCRIPTS: [Script; 6] = [
    ("latin", 'a'..'{', [2, 11], " ", '0'),
    ("cyrillic", 'а'..'ѐ', [2, 13], " ", '0'),
    ("arabic", 'ب'..'ػ', [2, 7], " ", '٠'),
    ("hebrew", 'א'..'\u{5eb}', [2, 7], " ", '0'),
    ("chinese", '一'..'嗀', [1, 4], "", '0'),
    ("thai", 'ก'..'ฯ', [2, 7], "", '๐'),
];

pub(crate) struct Language {
    pub(crate) name: &'static str,
    words: Vec<String>,
    space: &'static str,
    zero: char,
    currency: &'static str,
    date_style: u8,
}

impl Language {
    pub(crate) fn new(rng: &mut Rng) -> Self {
        let (name, letters, [shortest, longest], space, zero) = SCRIPTS[rng.usize(..SCRIPTS.len())].clone();
        let size = [400, 3000, 20_000][rng.usize(..3)];
        let word = |_| (0..rng.usize(shortest..longest)).map(|_| rng.char(letters.clone())).collect();
        Self {
            words: (0..size).map(word).collect(),
            zero: if rng.bool() { zero } else { '0' },
            currency: ["$", "€", "kr. ", "¥", "₪"][rng.usize(..5)],
            date_style: if space.is_empty() { rng.u8(..5) } else { [0, 2, 3, 4][rng.usize(..4)] },
            name,
            space,
        }
    }

    /// A few words are common, and most are rare.
    pub(crate) fn words(&self, rng: &mut Rng, count: usize) -> String {
        let word = |_| &*self.words[(self.words.len() as f64 * rng.f64().powi(3)) as usize];
        (0..count).map(word).collect::<Vec<_>>().join(self.space)
    }

    /// Always the same for one meaning.
    pub(crate) fn term(&self, meaning: impl Hash) -> String {
        self.phrase(meaning, 1)
    }

    pub(crate) fn phrase(&self, meaning: impl Hash, count: usize) -> String {
        let mut rng = rng_for(meaning);
        (0..count).map(|_| &*self.words[rng.usize(..self.words.len())]).collect::<Vec<_>>().join(self.space)
    }

    pub(crate) fn figure(&self, figure: impl ToString) -> String {
        let digit = |c: char| c.to_digit(10).and_then(|n| char::from_u32(self.zero as u32 + n)).unwrap_or(c);
        figure.to_string().chars().map(digit).collect()
    }

    pub(crate) fn price(&self, rng: &mut Rng) -> String {
        self.figure(format!("{}{}.{:02}", self.currency, rng.u32(5..900), rng.u32(..100)))
    }

    /// Months count from the year 0.
    pub(crate) fn month(&self, month: i64) -> String {
        let (year, number) = (month / 12, month % 12 + 1);
        self.figure(match self.date_style {
            0 => format!("{year}-{number:02}"),
            1 => format!("{year}{}{number}{}", self.term("year"), self.term("month")),
            _ => format!("{} {year}", self.term(("month", number))),
        })
    }

    /// Months have thirty days.
    pub(crate) fn date(&self, day: i64) -> String {
        let [year, month, number] = parts_of(day);
        let (weekday, name) = (self.term(("weekday", day % 7)), self.term(("month", month)));
        self.figure(match self.date_style {
            0 => format!("{year}-{month:02}-{number:02}"),
            1 => format!("{}{number}{}", self.month(day / 30), self.term("day")),
            2 => format!("{weekday}, {number} {name} {year}"),
            3 => format!("{weekday} {number:02}.{month:02}.{:02}", year % 100),
            _ => format!("{weekday} {number} {name}"),
        })
    }
}

pub(crate) fn parts_of(day: i64) -> [i64; 3] {
    [day / 360, day / 30 % 12 + 1, day % 30 + 1]
}
