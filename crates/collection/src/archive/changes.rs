//! Tells from a few folders and files whether a collection has to be listed again.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::version::Version;

/// The coarsest clock of a file system. Two changes within it may leave the same version.
const TICK: Duration = Duration::from_secs(2);
/// A file that is not watched may be changed in place, which its folder does not show.
const LONGEST_TRUST: Duration = Duration::from_secs(60);

/// The default knows nothing, and so suspects a change.
#[derive(Default)]
pub(super) struct Changes {
    watched: Vec<(PathBuf, Option<Version>)>,
    trusted_until: Option<Instant>,
}

impl Changes {
    /// For a listing that begins now.
    pub(super) fn from_now() -> Self {
        Self { watched: Vec::new(), trusted_until: Some(Instant::now() + LONGEST_TRUST) }
    }

    pub(super) fn watch(&mut self, path: &Path, version: Option<Version>) {
        if version.is_some_and(|version| version.is_younger_than(TICK)) {
            self.trusted_until = self.trusted_until.min(Some(Instant::now() + TICK));
        }
        self.watched.push((path.to_owned(), version));
    }

    pub(super) fn are_likely(&self) -> bool {
        self.trusted_until.is_none_or(|until| Instant::now() >= until)
            || self.watched.iter().any(|(path, version)| Version::at(path) != *version)
    }
}
