//! Our own faults. What a site does wrong is an outcome, not an error.

use std::io;
use std::path::{Path, PathBuf};

use messor_frontier::ShelfError;

/// Why a command could not do its job.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command line, the job file or the seed list is wrong.
    #[error("{0}")]
    Usage(String),
    #[error("cannot {action} {}: {source}", path.display())]
    File { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{0}")]
    Failed(String),
    /// The collection's files, or its state, are not as messor left them.
    #[error("{0}")]
    Damaged(String),
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl From<ShelfError> for Error {
    fn from(error: ShelfError) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<messor_store::Error> for Error {
    fn from(error: messor_store::Error) -> Self {
        match error {
            messor_store::Error::Address(problem) => Self::Usage(problem),
            _ => Self::Failed(error.to_string()),
        }
    }
}

/// Names the file that an operation failed on.
pub(crate) trait Context<T> {
    fn cannot(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn cannot(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::File { action, path: path.to_owned(), source })
    }
}

impl<T> Context<T> for std::result::Result<T, messor_store::Error> {
    fn cannot(self, action: &'static str, path: &Path) -> Result<T> {
        match self {
            Err(error @ (messor_store::Error::Lost(_) | messor_store::Error::Refused(_))) => {
                Err(error.into())
            }
            _ => self.map_err(io::Error::other).cannot(action, path),
        }
    }
}
