//! Searches the embedded index. One pass over the matches gives the best version of each page, and its years.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use hashbrown::HashMap;
use itertools::Itertools;
use messor_collection::Stamp;
use parking_lot::Mutex;
use tantivy::index::SegmentId;
use tantivy::query::{
    AllQuery, BooleanQuery, BoostQuery, ConstScoreQuery, EnableScoring, FuzzyTermQuery, Occur, PhraseQuery,
    Query, TermQuery,
};
use tantivy::schema::{IndexRecordOption, Value};
use tantivy::{
    DocAddress, DocSet, Index, IndexReader, ReloadPolicy, Searcher, SegmentReader, TERMINATED,
    TantivyDocument, Term,
};

use super::{DATES, Fields, PAGE, hash_name, schema};
use crate::document::Stored;
use crate::engine::{self, Answer, FACET_SIZE, Facet, Hidden, Match, Plan};
use crate::error::{Result, in_index};

/// A page's years are bits, from this one on.
const FIRST_YEAR: u64 = 1990;
const YEAR: u64 = 10_000_000_000;
const MOST_KEPT: usize = 512;

/// For each document of a segment, whether it is hidden. Empty if none is.
type Flags = Arc<[bool]>;

pub(crate) struct Finder {
    reader: IndexReader,
    fields: Fields,
    hidden: Mutex<HashMap<(SegmentId, u64), Flags>>,
}

/// A page's best version.
#[derive(Clone, Copy)]
struct Best {
    score: f32,
    address: DocAddress,
    /// Its last date that is shown.
    date: u64,
    /// Those of all its versions.
    years: u64,
}

impl Finder {
    pub(crate) fn open(folder: &Path) -> Result<Self> {
        let reader =
            Index::open_in_dir(folder)?.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(Self { reader, fields: schema().1, hidden: Mutex::default() })
    }

    /// `None` if it cannot match, which spares a union its dearest members.
    fn query_of(&self, searcher: &Searcher, it: &Match) -> Option<Box<dyn Query>> {
        let mut terms = Vec::from_iter(
            it.tokens.iter().map(|token| Term::from_field_text(self.fields.tokens[it.field as usize], token)),
        );
        if it.is_rough {
            return Some(Box::new(FuzzyTermQuery::new(terms.pop()?, 1, true)));
        } else if terms.iter().any(|term| matches!(searcher.doc_freq(term), Ok(0))) {
            return None;
        }
        let query: Box<dyn Query> = match terms.len() {
            1 => Box::new(TermQuery::new(terms.pop()?, IndexRecordOption::WithFreqs)),
            _ => Box::new(PhraseQuery::new(terms)),
        };
        Some(Box::new(BoostQuery::new(query, it.weight)))
    }

    fn query(&self, searcher: &Searcher, plan: &Plan) -> BooleanQuery {
        let any = |matches: &[Match]| -> Box<dyn Query> {
            Box::new(BooleanQuery::union(
                matches.iter().filter_map(|it| self.query_of(searcher, it)).collect(),
            ))
        };
        let mut clauses = Vec::from_iter(plan.needed.iter().map(|matches| (Occur::Must, any(matches))));
        clauses.extend(plan.needed.is_empty().then(|| (Occur::Must, Box::new(AllQuery) as _)));
        for (facet, values, is_barred) in plan.all_filters() {
            let field =
                if facet == Facet::Site { self.fields.sites } else { self.fields.facets[facet as usize].0 };
            let terms = Vec::from_iter(values.iter().map(|value| Term::from_field_text(field, value)));
            // A document has one kind, and most indexes have few of those that are not asked for.
            if facet == Facet::Kind
                && !is_barred
                && terms.iter().unique().flat_map(|term| searcher.doc_freq(term)).sum::<u64>()
                    == all_documents(searcher)
            {
                continue;
            }
            let each =
                terms.into_iter().map(|term| Box::new(TermQuery::new(term, IndexRecordOption::Basic)) as _);
            clauses.push((
                if is_barred { Occur::MustNot } else { Occur::Must },
                Box::new(ConstScoreQuery::new(Box::new(BooleanQuery::union(each.collect())), 0.0)),
            ));
        }
        for (occur, matches) in [(Occur::Should, &plan.welcome), (Occur::MustNot, &plan.forbidden)] {
            clauses.extend(matches.iter().filter_map(|it| Some((occur, self.query_of(searcher, it)?))));
        }
        BooleanQuery::new(clauses)
    }

    fn hidden_in(&self, segment: &SegmentReader, hidden: &Hidden) -> Result<Flags> {
        let (mut known, name) = (self.hidden.lock(), (segment.segment_id(), hidden.id));
        if let Some(flags) = known.get(&name) {
            return Ok(flags.clone());
        } else if known.len() > MOST_KEPT {
            known.clear();
        }
        let (places, mut flags) = (segment.inverted_index(self.fields.places)?, Vec::new());
        for range in &hidden.ranges {
            let mut terms =
                places.terms().range().ge(range.start()).le(range.end()).into_stream().map_err(in_index)?;
            while terms.advance() {
                flags.resize(segment.max_doc() as usize, false);
                let mut documents = places
                    .read_postings_from_terminfo(terms.value(), IndexRecordOption::Basic)
                    .map_err(in_index)?;
                while documents.doc() != TERMINATED {
                    flags[documents.doc() as usize] = true;
                    documents.advance();
                }
            }
        }
        Ok(known.entry(name).or_insert(flags.into()).clone())
    }

    fn pages(&self, searcher: &Searcher, plan: &Plan) -> Result<Vec<Best>> {
        let weight = self.query(searcher, plan).weight(EnableScoring::enabled_from_searcher(searcher))?;
        let mut matches = Vec::<(u64, Best)>::new();
        for (segment, number) in searcher.segment_readers().iter().zip(0..) {
            let (page, dates) = (segment.fast_fields().u64(PAGE)?, segment.fast_fields().u64(DATES)?);
            let mut windows = Vec::new();
            for window in &plan.windows {
                windows.push((
                    window.time.start().number()..=window.time.end().number(),
                    self.hidden_in(segment, &window.hidden)?,
                ));
            }
            weight.for_each(segment, &mut |document, score| {
                let is_shown = |date: &u64| {
                    windows.iter().any(|(time, hidden)| {
                        time.contains(date) && hidden.get(document as usize) != Some(&true)
                    })
                };
                let add = |(_, years): (u64, u64), date: u64| {
                    (date, years | 1 << (date / YEAR).saturating_sub(FIRST_YEAR).min(63))
                };
                let (date, years) = dates.values_for_doc(document).filter(is_shown).fold((0, 0), add);
                if years != 0 && !segment.is_deleted(document) {
                    let best = Best { score, address: DocAddress::new(number, document), date, years };
                    matches.push((page.first(document).unwrap_or_default(), best));
                }
            })?;
        }
        // In the documents' order, in which their facets are read fastest.
        let (mut places, mut pages) =
            (HashMap::<u64, u32>::with_capacity(matches.len()), Vec::<Best>::with_capacity(matches.len()));
        for (page, found) in matches {
            let place = *places.entry(page).or_insert(pages.len() as u32);
            match pages.get_mut(place as usize) {
                Some(best) if (found.score, found.date) > (best.score, best.date) => {
                    *best = Best { years: best.years | found.years, ..found }
                }
                Some(best) => best.years |= found.years,
                None => pages.push(found),
            }
        }
        Ok(pages)
    }

    fn hit(&self, searcher: &Searcher, best: &Best) -> Result<(Stored, Stamp)> {
        let document: TantivyDocument = searcher.doc(best.address)?;
        let [url, digest, title, text, source, language, kind, media_type, collection] =
            self.fields.stored.map(|field| {
                document.get_first(field).and_then(|value| value.as_str()).unwrap_or_default().to_owned()
            });
        let date = Stamp::start_of(&best.date.to_string()).unwrap_or(Stamp::LATEST);
        Ok((Stored { url, digest, title, text, source, language, kind, media_type, collection }, date))
    }
}

/// With those that are deleted, as the frequencies of terms count them.
fn all_documents(searcher: &Searcher) -> u64 {
    searcher.segment_readers().iter().map(|segment| u64::from(segment.max_doc())).sum()
}

fn commonest(searcher: &Searcher, pages: &[Best], facet: Facet) -> Result<Vec<(String, u64)>> {
    let columns =
        searcher.segment_readers().iter().map(|segment| segment.fast_fields().u64(&hash_name(facet)));
    let (columns, mut counts) = (columns.collect::<tantivy::Result<Vec<_>>>()?, HashMap::new());
    let values = pages
        .iter()
        .map(|Best { address, .. }| (columns[address.segment_ord as usize].first(address.doc_id), *address));
    for (count, (value, address)) in values.dedup_by_with_count(|a, b| a.0 == b.0) {
        counts.entry(value).or_insert((0, address)).0 += count as u64;
    }
    let mut named = Vec::new();
    for (count, address) in
        counts.into_values().k_smallest_by_key(FACET_SIZE + 1, |(count, address)| (Reverse(*count), *address))
    {
        let (column, mut name) =
            (searcher.segment_reader(address.segment_ord).fast_fields().str(facet.name())?, String::new());
        if let Some((column, number)) =
            column.as_ref().and_then(|column| Some((column, column.term_ords(address.doc_id).next()?)))
        {
            column.ord_to_str(number, &mut name).map_err(in_index)?;
        }
        named.extend((!name.is_empty() && named.len() < FACET_SIZE).then_some((name, count)));
    }
    Ok(named)
}

impl engine::Finder for Finder {
    fn find(&self, plan: &Plan) -> Result<Answer> {
        let searcher = self.reader.searcher();
        let pages = self.pages(&searcher, plan)?;
        let (mut answer, mut years) = (Answer { total: pages.len() as u64, ..Answer::default() }, [0; 64]);
        let by_rank = |a: &&Best, b: &&Best| {
            b.score.total_cmp(&a.score).then((b.date, a.address).cmp(&(a.date, b.address)))
        };
        for best in pages.iter().k_smallest_relaxed_by(plan.offset + plan.limit, by_rank).skip(plan.offset) {
            answer.hits.push(self.hit(&searcher, best)?);
        }
        for facet in Facet::ALL {
            answer.facets[facet as usize] = commonest(&searcher, &pages, facet)?;
        }
        for mut bits in pages.iter().map(|best| best.years) {
            while bits != 0 {
                years[bits.trailing_zeros() as usize] += 1;
                bits &= bits - 1;
            }
        }
        answer.years = (FIRST_YEAR as i16..).zip(years).filter(|(_, count)| *count > 0).collect();
        Ok(answer)
    }
}
