//! Why a command could not do its job, in words for people, with the kinds that exit statuses tell apart.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command line, the job file or the seed list is wrong.
    #[error("{0}")]
    Usage(String),
    #[error("cannot {action} {}: {source}", path.display())]
    File { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{0}")]
    Failed(String),
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl From<messor_harvest::Error> for Error {
    fn from(error: messor_harvest::Error) -> Self {
        if error.is_usage() { Self::Usage(error.to_string()) } else { Self::Failed(error.to_string()) }
    }
}

macro_rules! as_a_harvests {
    ($($error:ty),+) => {$(
        impl From<$error> for Error {
            fn from(error: $error) -> Self {
                messor_harvest::Error::from(error).into()
            }
        }
    )+};
}

as_a_harvests!(
    messor_collection::Error,
    messor_frontier::ShelfError,
    messor_history::Error,
    messor_job::Error,
    messor_store::Error
);
