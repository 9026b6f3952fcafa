//! Tells whether a file or a folder has changed, without reading it.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Version {
    inode: u64,
    pub(crate) size: u64,
    pub(crate) modified: SystemTime,
    /// This also moves with the permissions, and when a copy keeps its source's time.
    changed: (i64, i64),
}

impl Version {
    pub(crate) fn of(file: &Metadata) -> Self {
        Self {
            inode: file.ino(),
            size: file.len(),
            modified: file.modified().unwrap_or(SystemTime::UNIX_EPOCH),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }

    /// `None` if nothing can be found there.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }

    pub(crate) fn is_younger_than(self, age: Duration) -> bool {
        self.modified.elapsed().is_ok_and(|elapsed| elapsed < age)
    }
}
