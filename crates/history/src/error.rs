//! What can go wrong with the history.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Collection(#[from] messor_collection::Error),
    #[error(transparent)]
    Database(#[from] messor_store::Error),
    #[error("{} {problem}; delete its folder, and the history is built again from the WARCs", path.display())]
    Unusable { path: PathBuf, problem: &'static str },
    #[error("{}: {source}", path.display())]
    UnreadableIndex { path: PathBuf, source: io::Error },
    #[error("{} is no CDX or CDXJ index", .0.display())]
    NoIndex(PathBuf),
}

impl Error {
    /// Whether the command was wrong.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Collection(error) => error.is_usage(),
            _ => matches!(self, Self::UnreadableIndex { .. } | Self::NoIndex(_)),
        }
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;
