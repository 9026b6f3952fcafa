//! Our own faults. A missing capture is an answer, not an error.

use std::io;

/// Why a command could not do its job.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What the operator gave is wrong.
    #[error("{0}")]
    Usage(String),
    /// A file, a socket or the browser failed. The message names it.
    #[error(transparent)]
    Failed(#[from] io::Error),
}

impl From<messor_collection::Error> for Error {
    fn from(error: messor_collection::Error) -> Self {
        if error.is_usage() { Self::Usage(error.to_string()) } else { Self::Failed(io::Error::other(error)) }
    }
}
