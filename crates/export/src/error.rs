//! Why an export failed.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What the operator gave is wrong.
    #[error("{0}")]
    Usage(String),
    /// The message names the file.
    #[error(transparent)]
    Failed(#[from] io::Error),
}

impl From<messor_collection::Error> for Error {
    fn from(error: messor_collection::Error) -> Self {
        if error.is_usage() { Self::Usage(error.to_string()) } else { Self::Failed(io::Error::other(error)) }
    }
}

impl Error {
    pub(crate) fn about(self, target: &std::path::Path) -> Self {
        match self {
            Self::Failed(error) => {
                io::Error::other(format!("cannot export to {}: {error}", target.display())).into()
            }
            usage => usage,
        }
    }
}
