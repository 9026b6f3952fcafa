//! What both engines do.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use messor_collection::Stamp;

use crate::document::{Document, Field, Stored};
use crate::error::Result;

/// The values that a facet lists.
pub(crate) const FACET_SIZE: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Facet {
    Site,
    Kind,
    Language,
    Collection,
}

impl Facet {
    pub const ALL: [Self; 4] = [Self::Site, Self::Kind, Self::Language, Self::Collection];

    /// That of its filter.
    pub fn name(self) -> &'static str {
        ["site", "type", "lang", "collection"][self as usize]
    }
}

/// A token, or several in a row.
#[derive(Clone, Debug)]
pub(crate) struct Match {
    pub(crate) field: Field,
    pub(crate) tokens: Vec<String>,
    pub(crate) weight: f32,
    /// Whether its one token may differ by a letter, or by two that have changed places.
    pub(crate) is_rough: bool,
}

impl Match {
    pub(crate) fn new(field: Field, tokens: Vec<String>, weight: f32) -> Self {
        Self { field, tokens, weight, is_rough: false }
    }
}

/// The places that the access rules hide, in order.
#[derive(Debug, Default)]
pub(crate) struct Hidden {
    /// Tells it from every other.
    pub(crate) id: u64,
    pub(crate) ranges: Vec<RangeInclusive<String>>,
}

/// A document is found if it has a date in a window that does not hide it.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    pub(crate) time: RangeInclusive<Stamp>,
    pub(crate) hidden: Arc<Hidden>,
}

#[derive(Debug, Default)]
pub(crate) struct Plan {
    /// One of each.
    pub(crate) needed: Vec<Vec<Match>>,
    pub(crate) welcome: Vec<Match>,
    pub(crate) forbidden: Vec<Match>,
    /// By [`Facet`]: the values of which it must have one, if there are any.
    pub(crate) filters: [Vec<String>; 4],
    /// Likewise, those of which it must have none.
    pub(crate) barred: [Vec<String>; 4],
    pub(crate) windows: Vec<Window>,
    pub(crate) offset: usize,
    pub(crate) limit: usize,
}

impl Plan {
    /// Those that have values, each with whether these are barred.
    pub(crate) fn all_filters(&self) -> impl Iterator<Item = (Facet, &Vec<String>, bool)> {
        let both = |facet: Facet| {
            [(facet, &self.filters[facet as usize], false), (facet, &self.barred[facet as usize], true)]
        };
        Facet::ALL.into_iter().flat_map(both).filter(|(_, values, _)| !values.is_empty())
    }
}

/// All its figures count pages, and not their versions.
#[derive(Debug, Default)]
pub(crate) struct Answer {
    pub(crate) total: u64,
    /// Each with its last date that is shown.
    pub(crate) hits: Vec<(Stored, Stamp)>,
    /// By [`Facet`], the commonest first.
    pub(crate) facets: [Vec<(String, u64)>; 4],
    pub(crate) years: BTreeMap<i16, u64>,
}

pub(crate) trait Finder: Send + Sync {
    fn find(&self, plan: &Plan) -> Result<Answer>;
}

/// Any call may be repeated.
pub(crate) trait Writer {
    /// Each replaces the one with its id.
    fn put(&mut self, documents: Vec<Document>) -> Result<()>;
    /// Removes those that have any of these places; all, without any.
    fn remove(&mut self, places: Option<&[String]>) -> Result<()>;
    fn commit(&mut self) -> Result<()>;
    /// Ends the work. With `purges`, nothing stays on disk of what was removed or replaced.
    fn finish(self: Box<Self>, purges: bool) -> Result<()>;
}
