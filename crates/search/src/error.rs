//! Why indexing or searching failed. No query is a cause.

use std::fmt::Display;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} has no search index; `messor search {0} --update` makes one")]
    NoIndex(PathBuf),
    #[error("the search index of {0} is being updated by another process")]
    Busy(PathBuf),
    #[error("{0}")]
    Usage(String),
    #[error("the search index: {0}; --update --rebuild makes it anew")]
    Index(String),
    #[error("Solr at {url}: {problem}")]
    Solr { url: String, problem: String },
    #[error(transparent)]
    Collection(#[from] messor_collection::Error),
    /// Its message names the file.
    #[error(transparent)]
    Archive(#[from] std::io::Error),
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) fn in_index(error: impl Display) -> Error {
    Error::Index(error.to_string())
}

impl From<tantivy::TantivyError> for Error {
    fn from(error: tantivy::TantivyError) -> Self {
        in_index(error)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        in_index(error)
    }
}
