//! A query as what must match, and how much each match counts.

use std::collections::BTreeMap;

use messor_text::Kind;

use crate::document::Field;
use crate::engine::{Match, Plan};
use crate::query::{Query, Term};
use crate::words::{LABEL, TERM, folded, name, stem};

const WEIGHTS: [(Field, f32); 6] = [
    (Field::Title, 1.0),
    (Field::Headings, 0.6),
    (Field::Body, 1.0),
    (Field::Menus, 0.2),
    (Field::Links, 1.0),
    (Field::Address, 0.5),
];
const STEM_WEIGHTS: [(Field, f32); 3] = [(Field::Title, 0.3), (Field::Stems, 1.0), (Field::Menus, 0.1)];
/// For all of a query's words in a row.
const ROW_WEIGHTS: [(Field, f32); 4] =
    [(Field::Title, 1.0), (Field::Headings, 1.0), (Field::Body, 1.7), (Field::Links, 1.0)];
const IDENTIFIER_WEIGHTS: [(Field, f32); 4] =
    [(Field::Title, 1.0), (Field::Headings, 2.0), (Field::Links, 1.0), (Field::Stems, 1.0)];

/// For a query that is all of a heading, a link's text or a term.
const NAME_WEIGHTS: [(Field, char, f32); 3] =
    [(Field::Headings, LABEL, 0.6), (Field::Links, LABEL, 2.0), (Field::Headings, TERM, 1.7)];

fn tokens_of(words: &[String]) -> Vec<String> {
    words.iter().map(|word| folded(word)).collect()
}

/// `languages` has the number of documents in each.
fn matches_of(term: &Term, languages: &BTreeMap<String, u64>) -> Vec<Match> {
    if let Some(name) = term.as_signed_name() {
        let weights = IDENTIFIER_WEIGHTS.into_iter().chain([(Field::Menus, 0.2)]);
        return weights.map(|(field, weight)| Match::new(field, vec![name.clone()], weight)).collect();
    }
    let tokens = tokens_of(&term.words);
    let mut matches = Vec::from(WEIGHTS.map(|(field, weight)| Match::new(field, tokens.clone(), weight)));
    let Some(word) = term.as_one_word() else { return matches };
    let all: u64 = languages.values().sum();
    for (language, count) in languages {
        // Every stem of a rare language is rare, which says nothing of the word.
        let factor = 1.0 / (1.0 + (all as f32 / *count as f32).ln() / 2.0);
        let each = |stem: String| {
            STEM_WEIGHTS.map(|(field, weight)| Match::new(field, vec![stem.clone()], weight * factor))
        };
        matches.extend(stem(&word, language).into_iter().flat_map(each));
    }
    matches
}

/// Unless `links_may_match`, the text of links only ranks what is found without it, since it may be a closed page's.
pub(crate) fn plan(query: &Query, languages: &BTreeMap<String, u64>, links_may_match: bool) -> Plan {
    let mut plan = filters_of(query);
    for term in &query.wanted {
        let mut matches = matches_of(term, languages);
        plan.welcome.extend(matches.extract_if(.., |it| it.field == Field::Links && !links_may_match));
        plan.needed.push(matches);
    }
    if query.wanted.len() > 1 {
        let all = Vec::from_iter(query.wanted.iter().flat_map(|term| tokens_of(&term.words)));
        plan.welcome.extend(ROW_WEIGHTS.map(|(field, weight)| Match::new(field, all.clone(), weight)));
    }
    let line = Vec::from_iter(query.wanted.iter().map(|term| term.words.join(" "))).join(" ");
    for (field, mark, weight) in NAME_WEIGHTS {
        plan.welcome.extend(name(mark, &line).map(|name| Match::new(field, vec![name], weight)));
    }
    for name in &query.identifiers {
        plan.welcome
            .extend(IDENTIFIER_WEIGHTS.map(|(field, weight)| Match::new(field, vec![name.clone()], weight)));
    }
    let unwanted = query.unwanted.iter().flat_map(|term| matches_of(term, languages));
    plan.forbidden = unwanted.filter(|it| !matches!(it.field, Field::Links | Field::Address)).collect();
    plan
}

pub(crate) fn filters_of(query: &Query) -> Plan {
    let mut plan = Plan::default();
    let with_text = [Kind::Html, Kind::Text, Kind::Pdf, Kind::Word, Kind::Excel, Kind::Powerpoint]
        .map(|kind| kind.name().to_owned());
    let kinds = if query.kinds.is_empty() { with_text.into() } else { query.kinds.clone() };
    plan.filters = [query.sites.clone(), kinds, query.languages.clone(), query.collections.clone()];
    if let Some(barred) = &query.barred {
        plan.barred = [&barred.sites, &barred.kinds, &barred.languages, &barred.collections].map(Vec::clone);
    }
    plan
}
