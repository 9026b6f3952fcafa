//! The reports' error, which also takes the register's.

use std::fmt::{self, Display};

#[derive(Debug)]
pub struct Error(pub messor_reports::Error);

pub type Result<T> = std::result::Result<T, Error>;

pub(crate) fn wrong(problem: impl Display) -> Error {
    Error(messor_reports::Error::Usage(problem.to_string()))
}

pub(crate) fn failed(problem: impl Display) -> Error {
    Error(messor_reports::Error::Failed(problem.to_string()))
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Error {}

impl From<Error> for messor_reports::Error {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        failed(format_args!("the register: {error}"))
    }
}

macro_rules! as_a_reports {
    ($($error:ty),+) => {$(
        impl From<$error> for Error {
            fn from(error: $error) -> Self {
                Self(error.into())
            }
        }
    )+};
}

as_a_reports!(messor_reports::Error, messor_collection::Error, messor_harvest::Error, messor_job::Error);
