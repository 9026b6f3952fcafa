//! A harvest's durable state in one SQLite file, laid out so that disk writes stay sequential.
//!
//! A commit appends one compressed row to a *journal*, however many sites it touches. The same changes
//! gather in memory, and now and then a commit *folds* them instead: sorted by key, they go into
//! immutable compressed *blocks*, each key's row gains pointers to its new pieces, and the journal is
//! emptied. Opening replays the journal, which is bounded. `docs/state-format.md` has the layout.

mod changes;
mod directory;
mod reader;
mod schema;
mod writer;

pub use reader::Store;
pub use writer::{Batch, Writer};

/// The state could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    #[error("damaged data: {0}")]
    Damaged(String),
    #[error("it has format version {0}, which this messor does not know; use a newer one")]
    Version(u32),
}

type Result<T> = std::result::Result<T, Error>;

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::Damaged(error.to_string())
}
