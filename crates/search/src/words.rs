//! Text as tokens: words without case and accents, and their stems. Scripts without spaces have a token for each letter,
//! and are searched as phrases.

use std::ops::Range;

use frostem::Stemmer;
use hashbrown::HashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer ones are cut.
const LONGEST_WORD: usize = 60;
/// In words.
const LONGEST_NAME: usize = 6;
/// The marks of a title, a heading or a link's text as a whole; and of a term in the text.
pub(crate) const LABEL: char = '#';
pub(crate) const TERM: char = '%';
/// They voice the katakana before them, and yet are no combining marks.
const HALF_WIDTH_MARKS: [char; 2] = ['\u{ff9e}', '\u{ff9f}'];
pub(crate) const HYPHENS: [char; 3] = ['-', '\u{2010}', '\u{2011}'];
const MOST_CACHED: usize = 100_000;
#[rustfmt::skip]
const STEMMERS: [(&str, &str); 32] = [
    ("ar", "arabic"), ("hy", "armenian"), ("eu", "basque"), ("ca", "catalan"), ("cs", "czech"), ("da", "danish"), ("nl", "dutch"),
    ("en", "english"), ("eo", "esperanto"), ("et", "estonian"), ("fi", "finnish"), ("fr", "french"), ("de", "german"),
    ("el", "greek"), ("hi", "hindi"), ("hu", "hungarian"), ("id", "indonesian"), ("ga", "irish"), ("it", "italian"),
    ("lt", "lithuanian"), ("ne", "nepali"), ("no", "norwegian"), ("fa", "persian"), ("pl", "polish"), ("pt", "portuguese"),
    ("ro", "romanian"), ("ru", "russian"), ("sr", "serbian"), ("es", "spanish"), ("sv", "swedish"), ("ta", "tamil"), ("tr", "turkish"),
];
/// Snowball keeps these plurals apart from their singulars, and needs the accents of "ção".
const PORTUGUESE_ENDINGS: [(&str, &str); 8] = [
    ("coes", "ção"),
    ("cao", "ção"),
    ("ões", "ão"),
    ("oes", "ao"),
    ("ães", "ão"),
    ("ais", "al"),
    ("éis", "el"),
    ("ns", "m"),
];

/// Thai, Lao, Burmese, Khmer, Japanese, Chinese, and Korean, whose words carry their particles.
fn stands_alone(c: char) -> bool {
    matches!(u32::from(c), 0xe00..0xf00 | 0x1000..0x10a0 | 0x1780..0x1800 | 0x3005..0x3008 | 0x3040..0x3100 | 0x3400..0xa000
        | 0xac00..0xd7b0 | 0xf900..0xfb00 | 0xff66..0xffa0 | 0x20000..0x32000)
}

/// Soft hyphens and joiners.
fn is_unseen(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200c}' | '\u{200d}' | '\u{2060}')
}

/// Where each word lies.
pub(crate) fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut letters = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, first) = letters.find(|(_, c)| c.is_alphanumeric())?;
        let is_alone = stands_alone(first);
        let goes_on = |&(_, c): &(usize, char)| match c.is_ascii() {
            true => c.is_ascii_alphanumeric() && !is_alone,
            false => {
                is_combining_mark(c)
                    || HALF_WIDTH_MARKS.contains(&c)
                    || !is_alone && (is_unseen(c) || c.is_alphanumeric() && !stands_alone(c))
            }
        };
        while letters.next_if(goes_on).is_some() {}
        Some(start..letters.peek().map_or(text.len(), |(at, _)| *at))
    })
}

/// The word at `first` and the one that a hyphen ties to it, as one; and where that ends.
pub(crate) fn compound(text: &str, first: &Range<usize>) -> Option<(String, usize)> {
    let rest =
        text[first.end..].strip_prefix(HYPHENS).filter(|rest| rest.starts_with(char::is_alphabetic))?;
    let second = &rest[spans(rest).next()?];
    Some(([&text[first.clone()], second].concat(), text.len() - rest.len() + second.len()))
}

pub(crate) fn folded(word: &str) -> String {
    let word = &word[..word.floor_char_boundary(LONGEST_WORD)];
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let mut plain = String::with_capacity(word.len());
    for c in word.nfkd().flat_map(char::to_lowercase) {
        match c {
            // The accents of Latin, Greek and Cyrillic, and the vowels that Hebrew and Arabic mostly leave out.
            '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}' | '\u{640}' => {}
            'æ' => plain += "ae",
            'œ' => plain += "oe",
            'ß' => plain += "ss",
            'þ' => plain += "th",
            'ø' => plain += "o",
            'ł' => plain += "l",
            'đ' | 'ð' => plain += "d",
            'ħ' => plain += "h",
            'ı' => plain += "i",
            'ς' => plain += "σ",
            _ if c.is_alphanumeric() || is_combining_mark(c) => plain.push(c),
            _ => {}
        }
    }
    plain.nfc().collect()
}

/// Such as `pt_eleica`. `None` if the language has no stemmer, or the word no use for one.
pub(crate) fn stem(word: &str, language: &str) -> Option<String> {
    let name = STEMMERS.iter().find(|(code, _)| *code == language)?.1;
    if word.len() > LONGEST_WORD || word.chars().any(|c| c.is_numeric() || stands_alone(c)) {
        return None;
    }
    let mut word: String = word.nfkc().filter(|c| !is_unseen(*c)).flat_map(char::to_lowercase).collect();
    let mut plurals = PORTUGUESE_ENDINGS.iter().filter(|_| language == "pt" && word.len() > 5);
    if let Some(singular) =
        plurals.find_map(|(plural, singular)| Some(format!("{}{singular}", word.strip_suffix(plural)?)))
    {
        word = singular;
    }
    Some(format!("{language}_{}", folded(&Stemmer::try_from_name(name).ok()?.stem(&word))))
}

/// Names such as `max_size` and `C++`, whole. Each token starts with `=`, so that it is no word and no stem.
pub(crate) fn identifiers(text: &str) -> impl Iterator<Item = String> {
    let (is_outside, mut rest) = (|c: char| !c.is_ascii_alphanumeric() && c != '_', text);
    let all = std::iter::from_fn(move || {
        let at = rest.find('_')?;
        let start = rest[..at].trim_end_matches(|c| !is_outside(c)).len();
        let name;
        (name, rest) = rest[start..].split_at(rest[start..].find(is_outside).unwrap_or(rest.len() - start));
        Some(name)
    });
    let signed = memchr::memchr2_iter(b'+', b'#', text.as_bytes()).filter_map(|at| {
        let start = text[..at].trim_end_matches(|c: char| c.is_ascii_alphabetic()).len();
        let after = Some(&text[at..]).filter(|_| start < at)?.trim_start_matches(['+', '#']);
        (!after.starts_with(char::is_alphanumeric)).then(|| &text[start..text.len() - after.len()])
    });
    all.chain(signed)
        .filter(|name| name.len() <= LONGEST_WORD && name.contains(char::is_alphabetic))
        .map(|name| format!("={}", name.to_ascii_lowercase()))
}

/// What a whole line says, as one token that starts with `mark`, if it is short enough to be a name. A number in
/// front and what follows in brackets are not part of it: `8.1. Numeric types`, `repeat(text, number)`.
pub(crate) fn name(mark: char, line: &str) -> Option<String> {
    let line = line.split('(').next()?;
    let numbered = line
        .split_once(". ")
        .filter(|(number, _)| number.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.')));
    let line = numbered.map_or(line, |(_, rest)| rest);
    let words = Vec::from_iter(spans(line).take(LONGEST_NAME + 1).map(|span| folded(&line[span])));
    (1..=LONGEST_NAME).contains(&words.len()).then(|| format!("{mark}{}", words.join("_")))
}

/// Those of all lines, each with a space after it.
pub(crate) fn names(mark: char, text: &str) -> String {
    text.lines().filter_map(|line| name(mark, line)).map(|name| name + " ").collect()
}

/// A word folded, and its stem.
type Forms = (String, Option<String>);

/// Remembers the words that it has met, by language.
#[derive(Default)]
pub(crate) struct Analyser(HashMap<&'static str, HashMap<Box<str>, Forms>>);

impl Analyser {
    /// Gives the words, and adds their stems and the identifiers to `stems`; each with a space after it.
    pub(crate) fn tokens(&mut self, text: &str, language: &'static str, stems: &mut String) -> String {
        if self.0.values().map(HashMap::len).sum::<usize>() > MOST_CACHED {
            self.0.clear();
        }
        let (known, mut words) = (self.0.entry(language).or_default(), String::with_capacity(text.len()));
        let mut add = |word: &str, words: Option<&mut String>| {
            let (plain, stem) = known.entry_ref(word).or_insert_with(|| (folded(word), stem(word, language)));
            words.into_iter().for_each(|words| words.extend([plain, " "]));
            stems.extend(stem.iter().flat_map(|stem| [stem, " "]));
        };
        for span in spans(text) {
            add(&text[span.clone()], Some(&mut words));
            compound(text, &span).into_iter().for_each(|(whole, _)| add(&whole, None));
        }
        stems.extend(identifiers(text).map(|name| name + " "));
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_lose_case_and_accents_and_unspaced_scripts_part() {
        let text = "BLÅBÆR, Stra\u{ad}ße: e\u{301}te\u{301} os.path_ﬁle ΟΔΌΣ 图书ab हिन्दी";
        assert_eq!(
            Analyser::default().tokens(text, "", &mut String::new()),
            "blabaer strasse ete os path file οδοσ 图 书 ab हिन्दी "
        );
    }

    #[test]
    fn identifiers_are_kept_whole() {
        assert_eq!(
            Vec::from_iter(identifiers("é__Exit__(), os.max_size ___ a_+1 C++, a+b F#")),
            ["=__exit__", "=max_size", "=a_", "=c++", "=f#"]
        );
    }

    #[test]
    fn inflections_share_a_stem() {
        for (language, words) in [
            ("pt", "eleição Eleições eleicao"),
            ("pt", "informações informacao"),
            ("da", "bær bærrene bærene"),
            ("ru", "книга книги"),
            ("de", "Haus Häuser"),
        ] {
            let stems = Vec::from_iter(words.split(' ').map(|word| stem(word, language).unwrap()));
            assert_eq!(stems.first(), stems.last());
        }
        assert!(STEMMERS.iter().all(|(code, _)| stem("word", code).is_some()));
    }
}
