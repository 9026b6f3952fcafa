//! Turns a Heritrix 3 job, `crawler-beans.cxml`, into a messor job file.
//!
//! The result always loads. Nothing is dropped in silence: reading a setting marks it, and all that is
//! unmarked at the end, or was refused on the way, becomes a comment.

mod fetching;
mod files;
mod identity;
mod java_regex;
mod job_file;
mod leftovers;
mod limits;
mod lists;
mod processors;
mod scope;
mod sheets;
mod spring;

use std::fmt;
use std::path::Path;

use job_file::JobFile;
use limits::Limiters;
use processors::Processors;
use scope::Scope;

/// The most that `messor crawl` reads as a job file.
const MAX_JOB_SIZE: usize = 16 << 20;

/// Why a job cannot be converted at all. It names the file and, if there is one, the line.
#[derive(Debug)]
pub struct Error(String);

impl Error {
    fn new(place: impl fmt::Display, problem: impl fmt::Display) -> Self {
        Self(job_file::one_line(&format!("{place}: {problem}")))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// The text of the job file for the Heritrix job at `path`. Files that the job names are looked for
/// beside it.
pub fn convert(path: &Path) -> Result<String, Error> {
    let beans = spring::load(path)?;
    let processors = Processors::of(&beans);
    let mut scope = Scope::of(&beans, &processors);
    let limiters = Limiters::of(&beans, &processors, scope.hop_rules());
    let limits = limiters.limits(&[]);
    let sites = sheets::site_tables(&beans, &limiters, &limits, &mut scope);

    let mut job = JobFile::default();
    identity::write(&beans, &mut job);
    scope.write(&mut job);
    limits.write(&mut job);
    fetching::write(&beans, &processors, &mut job);
    for (name, keys) in sites {
        job.site(&name, keys);
    }
    let text = leftovers::opening(&beans) + &job.into_text() + &leftovers::closing(&beans);
    if text.len() > MAX_JOB_SIZE {
        let problem = "the job file would be over 16 MiB; move long lists into the seed file";
        return Err(Error::new(path.display(), problem));
    }
    Ok(text)
}
