//! Finds archived pages by their words.
//!
//! Words are folded and stemmed here, so both engines only match tokens and give the same results. The index knows
//! nothing of the access rules: each search is told what they hide at that moment.

mod document;
mod embedded;
mod engine;
mod error;
mod hidden;
mod indexer;
mod ledger;
mod place;
mod query;
mod ranking;
mod searcher;
mod snippet;
mod solr;
mod spelling;
mod words;

pub use engine::Facet;
pub use error::Error;
pub use indexer::{Indexer, Progress};
pub use place::indexed_folders_around;
pub use query::Query;
pub use searcher::{Hit, Results, Searcher};
pub use snippet::Snippet;
