//! Mends a slip of the finger in a query that finds nothing. The other spelling comes from pages that this reader may
//! see, so it gives away no word of a closed one.

use itertools::Itertools;
use messor_collection::Catalog;

use crate::document::Field;
use crate::engine::{Match, Plan};
use crate::error::Result;
use crate::query::{Query, Term};
use crate::ranking;
use crate::searcher::{Results, Searcher};
use crate::words::{folded, identifiers, spans};

/// In letters. A shorter word is one letter away from too many others.
const SHORTEST: usize = 5;
/// Each costs a search.
const MOST_WORDS: usize = 8;
const PAGES_READ: usize = 10;

impl Searcher {
    /// Like [`Self::search`], for a person: a word that no page has gives way to one that differs by a letter.
    pub fn search_leniently(
        &self,
        catalog: &Catalog,
        query: &Query,
        offset: usize,
        limit: usize,
    ) -> Result<Results> {
        let exact = self.search(catalog, query, offset, limit)?;
        if exact.total > 0 {
            return Ok(exact);
        }
        let may_be_slip = |word: &&str| word.chars().count() >= SHORTEST;
        let (mut mended, mut respelled) = (query.clone(), Vec::new());
        for word in
            query.wanted.iter().filter_map(Term::as_typed).filter(may_be_slip).unique().take(MOST_WORDS)
        {
            if let Some(other) = self.other_spelling(catalog, &query.for_word(word), word)? {
                mended.respell(word, &other);
                respelled.push((word.to_owned(), other));
            }
        }
        let near =
            (!respelled.is_empty()).then(|| self.search(catalog, &mended, offset, limit)).transpose()?;
        Ok(near.filter(|near| near.total > 0).map_or(exact, |near| Results { respelled, ..near }))
    }

    /// `alone` has the word, and the query's filters.
    fn other_spelling(&self, catalog: &Catalog, alone: &Query, word: &str) -> Result<Option<String>> {
        // Pictures are searched only under their filter.
        if self.search(catalog, &Query::parse(word), 0, 0)?.total > 0
            || self.search(catalog, alone, 0, 0)?.total > 0
        {
            return Ok(None);
        }
        let name = alone.identifiers.first();
        let token = name.cloned().unwrap_or_else(|| folded(word));
        let fields =
            if name.is_some() { &[Field::Stems][..] } else { &[Field::Title, Field::Body, Field::Menus] };
        let near = |field: &Field| Match { is_rough: true, ..Match::new(*field, vec![token.clone()], 1.0) };
        let needed = vec![fields.iter().map(near).collect()];
        let texts =
            self.texts(catalog, alone, Plan { needed, limit: PAGES_READ, ..ranking::filters_of(alone) })?;
        let words: Vec<String> = match name {
            Some(_) => texts.iter().flat_map(|text| identifiers(text)).unique().collect(),
            None => texts
                .iter()
                .flat_map(|text| spans(text).map(|span| text[span].to_lowercase()))
                .unique()
                .collect(),
        };
        let is_near = |other: &String| {
            strsim::osa_distance(&if name.is_some() { other.clone() } else { folded(other) }, &token) == 1
        };
        let mut counted = Vec::new();
        for other in words.into_iter().filter(is_near).take(MOST_WORDS) {
            let other = other.trim_start_matches('=').to_owned();
            counted.push((self.search(catalog, &alone.for_word(&other), 0, 0)?.total, other));
        }
        Ok(counted.into_iter().max().map(|(_, other)| other))
    }
}
