//! Our own faults. A missing capture is an answer, not an error.

use std::fmt::Display;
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

/// Names what an operation failed on.
pub(crate) trait Context<T> {
    fn cannot(self, action: &str, subject: impl Display) -> io::Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn cannot(self, action: &str, subject: impl Display) -> io::Result<T> {
        self.map_err(|error| io::Error::other(format!("cannot {action} {subject}: {error}")))
    }
}
