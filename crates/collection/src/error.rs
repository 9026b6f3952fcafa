//! What can be wrong with a collection's files.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {source}", path.display())]
    File { action: &'static str, path: PathBuf, source: io::Error },
    #[error("{}, line {number}: {problem}", path.display())]
    BadLine { path: PathBuf, number: u64, problem: String },
    #[error("{} holds no harvest; name the folder that was given as --out", .0.display())]
    NoHarvest(PathBuf),
    #[error("{0} is a home; name one of its collections, as {0}/collections/NAME")]
    IsHome(PathBuf),
    #[error(
        "another crawl is already running in {}; harvests that run at the same time need separate collections",
        .0.display()
    )]
    Locked(PathBuf),
    #[error("the state is in {}; move its files to {} first, or leave out --state-dir", from.display(), to.display())]
    StateLeftBehind { from: PathBuf, to: PathBuf },
    #[error(
        "{} is a copy of {}, which keeps the state of their unfinished harvest in {}. Copy that folder too, \
         as it was when the collection was copied, and name the copy with --state-dir",
        copy.display(), original.display(), state.display()
    )]
    SharedState { copy: PathBuf, original: PathBuf, state: PathBuf },
    #[error(
        "{} holds the state of another collection, made at {}; choose another --state-dir, or empty this one if \
         that collection is gone",
        state.display(), owner.display()
    )]
    ForeignState { state: PathBuf, owner: PathBuf },
    #[error("another program changed {}: it has {length} bytes, but {written} were written to it", path.display())]
    Changed { path: PathBuf, length: u64, written: u64 },
    #[error("{} is there already, and a finished WARC is never replaced; move it away", .0.display())]
    WarcExists(PathBuf),
    #[error("{} is not a folder; name a collection, a folder of WARC files or a WACZ file", .0.display())]
    NoFolder(PathBuf),
    #[error("{}: {problem}", path.display())]
    BadRules { path: PathBuf, problem: String },
    #[error("no records can be removed from {}: {reason}", path.display())]
    NotRemovable { path: PathBuf, reason: &'static str },
    /// Its message names the file.
    #[error(transparent)]
    Archive(#[from] io::Error),
}

impl Error {
    /// Whether the command was wrong, and not the files.
    pub fn is_usage(&self) -> bool {
        matches!(
            self,
            Self::StateLeftBehind { .. }
                | Self::SharedState { .. }
                | Self::ForeignState { .. }
                | Self::NoFolder(_)
                | Self::BadRules { .. }
        )
    }

    /// Whether captures may have been lost.
    pub fn is_damage(&self) -> bool {
        matches!(self, Self::Changed { .. } | Self::WarcExists(_))
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Names the file that an operation failed on.
pub trait Context<T> {
    fn cannot(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> Context<T> for io::Result<T> {
    fn cannot(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::File { action, path: path.to_owned(), source })
    }
}
