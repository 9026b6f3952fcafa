//! A harvest's state in one SQLite file, laid out so that disk writes stay sequential.
//!
//! A commit appends one compressed row to a *journal*, however many sites it touches. The same changes
//! gather in memory, and now and then a commit *folds* them instead: sorted by key, they go into
//! immutable compressed *blocks*, each key's row gains pointers to its new pieces, and the journal is
//! emptied. Opening replays the journal, which is bounded.

pub(crate) mod directory;
mod reader;
mod schema;
mod writer;

pub(crate) use reader::Store;
pub(crate) use writer::{Batch, Writer};
