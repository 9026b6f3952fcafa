//! What can be wrong with a job. All of it is the operator's to mend.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {problem}", path.display())]
    JobFile { path: PathBuf, problem: String },
    #[error("name the collection's folder with --out DIR")]
    NoCollection,
    #[error("{option} needs {needed}")]
    Needs { option: &'static str, needed: &'static str },
    #[error("{option} must be {least}")]
    TooShort { option: &'static str, least: &'static str },
    #[error("--ca-file {}: {source}", path.display())]
    Roots { path: PathBuf, source: io::Error },
    #[error("--chromium {}: there is no such program", .0.display())]
    NoSuchChromium(PathBuf),
    #[error("cannot upload to {location}: {source}")]
    Upload { location: messor_bucket::Location, source: io::Error },
    #[error("harvest {harvest} was begun {way} --only-new, and can only go on {way} it")]
    OnlyNew { harvest: String, way: &'static str },
    #[error("the settings cannot be recorded: {0}")]
    Unrecordable(#[from] toml::ser::Error),
    #[error("the cluster's job is damaged: {0}")]
    Shared(String),
}

pub(crate) type Result<T> = std::result::Result<T, Error>;
