//! What a reader asks for. Any text is a query.

use messor_collection::Period;
use messor_model::site_name;
use messor_text::Kind;
use url::Url;

use crate::document::folders_of;
use crate::words::{HYPHENS, identifiers, spans};

/// Further ones are left out.
const MOST_TERMS: usize = 24;
const LONGEST_PHRASE: usize = 40;
const QUOTES: [char; 6] = ['"', '“', '”', '„', '«', '»'];

/// Words that follow each other.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Term {
    pub(crate) words: Vec<String>,
    is_quoted: bool,
    typed: String,
}

impl Term {
    /// What is stemmed. `e-mail` is also written `email`.
    pub(crate) fn as_one_word(&self) -> Option<String> {
        let is_hyphenated = self.words.len() == 2 && self.typed.contains(HYPHENS);
        (!self.is_quoted && (self.words.len() == 1 || is_hyphenated)).then(|| self.words.concat())
    }

    /// Its token, if it is a name such as `C++`, whose letters alone are another word.
    pub(crate) fn as_signed_name(&self) -> Option<String> {
        identifiers(&self.typed).find(|name| self.words.len() == 1 && name.ends_with(['+', '#']))
    }

    /// If it is an unquoted word, or a name such as `max_size`.
    pub(crate) fn as_typed(&self) -> Option<&str> {
        let typed = self.typed.trim_matches(|c: char| c.is_ascii_punctuation() && c != '_');
        let is_name = typed.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let is_word = self.words == [typed] && !typed.contains(char::is_numeric);
        (!self.is_quoted && self.as_signed_name().is_none() && (is_word || is_name && typed.contains('_')))
            .then_some(typed)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub(crate) wanted: Vec<Term>,
    pub(crate) unwanted: Vec<Term>,
    /// They only rank.
    pub(crate) identifiers: Vec<String>,
    pub(crate) sites: Vec<String>,
    pub(crate) kinds: Vec<String>,
    pub(crate) languages: Vec<String>,
    pub(crate) collections: Vec<String>,
    pub(crate) period: Period,
    /// The filters that had a minus.
    pub(crate) barred: Option<Box<Query>>,
}

impl Query {
    /// Words, `"phrases"`, `-exclusions`, and filters such as `site:example.org`.
    pub fn parse(text: &str) -> Self {
        let (mut query, mut rest) = (Self::default(), text.trim_start());
        while !rest.is_empty() {
            let (is_unwanted, start) =
                rest.strip_prefix(['-', '−']).map_or((false, rest), |rest| (true, rest));
            let quoted = start.strip_prefix(QUOTES);
            let ends = |c: char| QUOTES.contains(&c) || quoted.is_none() && c.is_whitespace();
            let piece = quoted.unwrap_or(start);
            let (piece, after) = piece.split_at(piece.find(ends).unwrap_or(piece.len()));
            rest = after.strip_prefix(QUOTES).filter(|_| quoted.is_some()).unwrap_or(after).trim_start();
            let filter = piece.split_once(':').filter(|(_, value)| quoted.is_none() && !value.is_empty());
            let filtered = if is_unwanted { &mut **query.barred.get_or_insert_default() } else { &mut query };
            if filter.is_some_and(|(name, value)| filtered.filter(&name.to_ascii_lowercase(), value)) {
                continue;
            }
            // A member's name often stands apart from its owner's. The parts in a row still rank first.
            let parts_at_dots = quoted.is_none()
                && !is_unwanted
                && piece.split('.').all(|part| part.starts_with(|c: char| !c.is_numeric()));
            for part in piece.split(|c| c == '.' && parts_at_dots) {
                let words =
                    Vec::from_iter(spans(part).take(LONGEST_PHRASE).map(|span| part[span].to_owned()));
                let terms = if is_unwanted { &mut query.unwanted } else { &mut query.wanted };
                if !words.is_empty() && terms.len() < MOST_TERMS {
                    terms.push(Term { words, is_quoted: quoted.is_some(), typed: part.to_owned() });
                    query.identifiers.extend(identifiers(part).take(usize::from(!is_unwanted)));
                }
            }
        }
        query
    }

    /// Adds a filter, and tells whether it is one. Several of one name mean any of them, also if parted by commas.
    pub fn filter(&mut self, name: &str, value: &str) -> bool {
        let values = value.split(',').map(str::trim).filter(|value| !value.is_empty()).take(100);
        let period = |from, to| Period::parse(from, to).ok();
        match name {
            "site" => self.sites.extend(values.map(|value| {
                let url = Url::parse(&format!(
                    "http://{}/",
                    value.split_once("://").map_or(value, |(_, rest)| rest).trim_start_matches("*.")
                ));
                url.map_or(value.into(), |url| {
                    folders_of(&url).last().unwrap_or_else(|| site_name(&url).into())
                })
            })),
            "type" => self
                .kinds
                .extend(values.map(|value| Kind::named(value).map_or(value, |kind| kind.name()).into())),
            "lang" => self
                .languages
                .extend(values.map(|value| messor_extract::language_code(value).unwrap_or(value).into())),
            "collection" => self.collections.extend(values.map(String::from)),
            "from" if let Some(period) = period(Some(value), None) => self.period.from = period.from,
            "to" if let Some(period) = period(None, Some(value)) => self.period.to = period.to,
            _ => return false,
        }
        true
    }

    /// With the same filters.
    pub(crate) fn for_word(&self, word: &str) -> Self {
        let Self { wanted, identifiers, .. } = Self::parse(word);
        Self { wanted, identifiers, unwanted: Vec::new(), ..self.clone() }
    }

    pub(crate) fn respell(&mut self, word: &str, other: &str) {
        let Self { wanted, identifiers, .. } = Self::parse(other);
        for term in self.wanted.iter_mut().filter(|term| term.as_typed() == Some(word)) {
            term.clone_from(&wanted[0]);
        }
        self.identifiers.extend(identifiers);
    }

    pub fn is_for_pictures(&self) -> bool {
        self.kinds.iter().any(|kind| kind == Kind::Image.name())
    }

    /// Without words, all that the filters admit is listed.
    pub fn is_empty(&self) -> bool {
        self.wanted.is_empty()
            && [&self.sites, &self.kinds, &self.languages, &self.collections]
                .iter()
                .all(|values| values.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_are_read_and_anything_else_is_words() {
        let query = Query::parse("a.b 3.14 “c d” -e -\"f g SITE:https://www.Blå.test/x/ from:2020");
        let words = |terms: &[Term]| Vec::from_iter(terms.iter().map(|term| term.words.join("+"))).join(" ");
        assert_eq!(
            [words(&query.wanted), words(&query.unwanted)],
            ["a b 3+14 c+d", "e f+g+SITE+https+www+Blå+test+x+from+2020"]
        );
        let query = Query::parse("SITE:https://www.Blå.test/x/ type:doc,pdf to:soon");
        assert_eq!(
            [query.sites.join(" "), query.kinds.join(" "), words(&query.wanted)],
            ["xn--bl-zia.test/x", "word pdf", "to+soon"]
        );
        let (mut rng, signs) =
            (fastrand::Rng::with_seed(1), ["\"", "-", " ", "»", "site:", "from:", "é", "图", "/", "\0"]);
        for _ in 0..3000 {
            let text: String = (0..rng.usize(..12)).map(|_| signs[rng.usize(..signs.len())]).collect();
            assert!(Query::parse(&text).wanted.iter().all(|term| !term.words.is_empty()), "{text:?}");
        }
    }
}
