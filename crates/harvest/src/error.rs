//! Our own faults, and the operator's. What a site does wrong is an outcome, not an error.

use std::io;
use std::path::{Path, PathBuf};

/// Why a harvest could not begin or go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Job(#[from] messor_job::Error),
    #[error(transparent)]
    Seeds(#[from] SeedError),
    #[error(transparent)]
    Start(#[from] StartError),
    #[error(transparent)]
    Action(#[from] ActionError),
    #[error(transparent)]
    Client(#[from] messor_fetch::SetupError),
    #[error(transparent)]
    Collection(#[from] messor_collection::Error),
    #[error(transparent)]
    History(#[from] messor_history::Error),
    #[error(transparent)]
    Store(#[from] messor_store::Error),
    #[error(transparent)]
    Shelf(#[from] messor_frontier::ShelfError),
    #[error(transparent)]
    Misfit(#[from] Misfit),
    #[error(transparent)]
    Reports(Box<dyn std::error::Error + Send + Sync>),
    #[error("{what} is damaged: {problem}")]
    Undecodable { what: &'static str, problem: String },
    #[error("cannot connect to {address}: {source}{advice}")]
    Connect { address: String, source: messor_store::Error, advice: &'static str },
    #[error("the database has no harvest {name}, which {} belongs to; use another --out", folder.display())]
    NotInDatabase { name: String, folder: PathBuf },
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
    #[error(transparent)]
    Spool(messor_fetch::Failure),
    #[error(transparent)]
    Browser(messor_browser::Error),
    #[error("cannot upload {url}: {source}")]
    Upload { url: String, source: io::Error },
    /// One of the others has stopped a harvest that had begun.
    #[error(
        "{0}\nNothing that was stored is lost. Once that is mended, the same command resumes the harvest."
    )]
    Resumable(Box<Self>),
}

#[derive(Debug, thiserror::Error)]
pub enum SeedError {
    #[error("{0} is a file; to read seeds from it, write --seeds {0}")]
    IsFile(String),
    #[error("not a seed: {0}")]
    NoSeed(#[from] messor_seeds::BadLine),
    #[error("{}: {problem}", path.display())]
    Unreadable { path: PathBuf, problem: String },
    #[error("there are no seeds in {0}; lines that start with + or - only set the scope")]
    Empty(String),
}

/// The command does not fit the collection, or its cluster.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("there are no seeds, and no unfinished harvest in {}; give URLs or --seeds FILE", .0.display())]
    NoSeeds(PathBuf),
    #[error("{0} has no harvest to continue")]
    NothingToContinue(String),
    #[error(
        "there are no seeds, and the last harvest is finished; --continue reopens it, and --config {} begins \
         another like it",
        job.display()
    )]
    Finished { job: PathBuf },
    #[error(
        "{} has an unfinished harvest, begun with {what}. To resume it, repeat its command or give only --out; to \
         change it, add --continue; for a new harvest, choose another --out",
        out.display()
    )]
    Differs { out: PathBuf, what: String },
    #[error("{} has an unfinished harvest, whose own rules a patch keeps; leave out --config", .0.display())]
    PatchKeepsRules(PathBuf),
    #[error("--every {0}")]
    Schedule(&'static str),
    #[error("the last harvest in {} had no --upload; give --to s3://bucket/prefix", .0.display())]
    NowhereToUpload(PathBuf),
    #[error("the cluster has no unfinished harvest to join; give URLs or --seeds FILE to begin one")]
    NothingToJoin,
    #[error(
        "this worker differs from the cluster's harvest {harvest}:\n  {}\nTo take the cluster's settings, give only \
         --cluster and --out; to change them, stop all workers and add --continue",
        differences.join("\n  ")
    )]
    WorkerDiffers { harvest: String, differences: Vec<String> },
    #[error("harvest {0} was begun without --cluster; finish it, or use another --out")]
    BegunAlone(String),
    #[error("{} has a later harvest than the cluster's; use another --out", .0.display())]
    AheadOfCluster(PathBuf),
    #[error("harvest {0} is no cluster's")]
    NoCluster(String),
    #[error("there is no worker {0:?}; messor status lists them")]
    NoSuchWorker(String),
    #[error("worker {0} is still running, or is this one")]
    WorkerIsAlive(String),
}

#[derive(Debug, thiserror::Error)]
pub enum ActionError {
    /// A site, a pattern, a seed or a figure in it cannot be used.
    #[error("{0}")]
    Value(String),
    #[error(
        "the owner asked for this block on {day}; to lift it, confirm with \"owner\": true that they have withdrawn that"
    )]
    OwnersBlock { day: String },
    #[error("harvest {0} is finished; only an owner's request binds later ones")]
    Finished(String),
    #[error("a home takes only blocks and slow-downs; for this, name one of its collections")]
    ForOneCollection,
}

/// The state does not speak of the archive as it is. No crash causes that.
#[derive(Debug, thiserror::Error)]
pub enum Misfit {
    #[error("the state of harvest {harvest} is missing: {}{advice}", database.display())]
    StateIsMissing { harvest: String, database: PathBuf, advice: &'static str },
    #[error(
        "the state of harvest {harvest} is empty, or older than {}. Restore the newest state, or add --continue, \
         which keeps every finished WARC and fetches again what the state does not know of",
        warc.display()
    )]
    StateIsOlder { harvest: String, warc: PathBuf },
    #[error("{} is missing, or shorter than the state of harvest {harvest} has it; restore it, or {remedy}", warc.display())]
    StateIsNewer { harvest: String, warc: PathBuf, remedy: String },
}

impl Error {
    /// Whether the command line, the job file or the seed list is wrong.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Job(_) | Self::Seeds(_) | Self::Start(_) | Self::Action(_) | Self::Client(_) => true,
            Self::Collection(error) => error.is_usage(),
            Self::History(error) => error.is_usage(),
            _ => matches!(self, Self::Store(messor_store::Error::Address(_))),
        }
    }

    /// For the error that stopped a harvest.
    pub(crate) fn resumable(self) -> Self {
        let is_damage =
            matches!(&self, Self::Misfit(_)) || matches!(&self, Self::Collection(error) if error.is_damage());
        if self.is_usage() || is_damage { self } else { Self::Resumable(self.into()) }
    }

    pub(crate) fn undecodable(what: &'static str, problem: impl ToString) -> Self {
        Self::Undecodable { what, problem: problem.to_string() }
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Names the state's file, unless it was a database that failed.
pub(crate) trait StateContext<T> {
    fn state_at(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> StateContext<T> for std::result::Result<T, messor_store::Error> {
    fn state_at(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|error| match error {
            messor_store::Error::Lost(_) | messor_store::Error::Refused(_) => error.into(),
            _ => messor_collection::Error::File {
                action,
                path: path.to_owned(),
                source: io::Error::other(error),
            }
            .into(),
        })
    }
}
