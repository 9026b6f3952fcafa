//! Errors that pass through readers and iterators, and so have to be `io::Error`s.

use std::fmt::Display;
use std::io;

/// Names what an operation failed on.
pub trait IoContext<T> {
    fn cannot(self, action: &str, subject: impl Display) -> io::Result<T>;
}

impl<T, E: Display> IoContext<T> for Result<T, E> {
    fn cannot(self, action: &str, subject: impl Display) -> io::Result<T> {
        self.map_err(|error| io::Error::other(format!("cannot {action} {subject}: {error}")))
    }
}
