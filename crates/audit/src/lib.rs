//! Tells a site's owner what an archive would lose, and how to fix it.
//!
//! `survey` steers an ordinary harvest and a browser, and gathers a `Site`: a graph in which each mention
//! of a URL says whether it takes a script. The `rules` compare what a plain crawler and a reader reach in
//! that graph, and do no I/O.

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("the pattern is valid"));
        &*PATTERN
    }};
}

mod change;
mod findings;
mod loss;
mod page;
mod relay;
mod report;
mod robots_txt;
mod rule;
mod rules;
mod settings;
mod site;
mod survey;
mod text;

use std::path::Path;

use messor_harvest::{Observer, Surroundings};
use messor_reports::{Error, write_reports};

pub use report::Report;
pub use settings::Settings;

type Result<T> = std::result::Result<T, Error>;

fn cannot(action: &'static str, path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |source| Error::File { action, path: path.to_owned(), source }
}

/// Audits a site and writes the report. If `observer` stops it, the report covers what was seen so far.
pub fn audit(settings: &Settings, observer: &dyn Observer) -> Result<Report> {
    let scratch = tempfile::Builder::new().prefix("messor-audit-").tempdir();
    let scratch = scratch.map_err(cannot("create a folder in", &std::env::temp_dir()))?;
    let (harvest, terms) = settings.harvest(scratch.path())?.for_examiner()?;
    std::fs::create_dir_all(&settings.out).map_err(cannot("create", &settings.out))?;
    let (relay, line) = relay::connect(observer);
    std::thread::scope(|scope| {
        let examine = || {
            let (site, coverage) = survey::survey(line, &terms, settings)?;
            report::publish(&site, coverage, settings)
        };
        let thread = std::thread::Builder::new().name("audit".into()).stack_size(messor_extract::STACK_SIZE);
        let thread = thread.spawn_scoped(scope, examine);
        let thread = thread.map_err(|error| Error::Failed(format!("cannot start a thread: {error}")))?;
        let harvested = messor_harvest::crawl(&harvest, &Surroundings::new(write_reports), &relay);
        drop(relay);
        let report = thread.join().map_err(|_| Error::Failed("the audit failed; please report this".into()));
        harvested?;
        report?
    })
}
