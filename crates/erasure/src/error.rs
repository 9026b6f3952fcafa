//! Why an erasure did not begin, or did not end.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Search(#[from] messor_search::Error),
    #[error(transparent)]
    Failed(#[from] messor_harvest::Error),
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl From<messor_collection::Error> for Error {
    fn from(error: messor_collection::Error) -> Self {
        Self::Failed(error.into())
    }
}

/// Its message names the file.
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        messor_collection::Error::from(error).into()
    }
}
