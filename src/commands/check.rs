//! `messor check`.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use messor_collection::Access;
use messor_harvest::{Missing, Patch, Patched, Surroundings};
use messor_replay::{CheckOptions, Checker, Remedy};
use messor_reports::{Error, write_reports};

use super::serve::{explainer, failure, open};
use super::{complain, counted, print};
use crate::progress::Display;

/// What a patch brings may ask for more, as a script does for its data.
const ROUNDS: usize = 4;

#[derive(Args)]
pub(crate) struct Arguments {
    /// A collection, a folder of WARC, ARC and WACZ files from any tool, or one WACZ file
    dir: PathBuf,
    /// Fetch what is missing under the last harvest's rules, and check again. An unfinished harvest fetches it itself
    #[arg(long)]
    patch: bool,
    /// A job file whose settings beat the last harvest's in the patch
    #[arg(long, value_name = "FILE", requires = "patch")]
    config: Option<PathBuf>,
    /// Check every page, not a sample
    #[arg(long, conflicts_with = "sample")]
    all: bool,
    /// Pages to check of each template
    #[arg(long, value_name = "N", default_value = "3")]
    sample: NonZeroUsize,
    /// Only pages whose URL starts like this
    #[arg(long, value_name = "URL")]
    prefix: Option<String>,
    /// Clicks and scroll steps on one page
    #[arg(long, value_name = "N", default_value_t = 20)]
    page_actions: u32,
    /// The report's folder [default: DIR/checks/TIME]
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,
    /// The Chromium or Chrome program [default: found on PATH]
    #[arg(long, value_name = "FILE")]
    chromium: Option<PathBuf>,
}

pub(crate) fn run(arguments: &Arguments) -> super::Result {
    let options = CheckOptions {
        per_template: (!arguments.all).then_some(arguments.sample.get()),
        prefix: arguments.prefix.clone(),
        page_actions: arguments.page_actions,
        chromium: arguments.chromium.clone(),
        report: arguments.report.clone(),
    };
    let archive = open(&arguments.dir, Access::unrestricted())?;
    let patch = arguments
        .patch
        .then(|| Patch::new(&arguments.dir, arguments.config.as_deref(), Surroundings::new(write_reports)))
        .transpose()?;
    let mut checker = Checker::new(archive, &options, explainer(&arguments.dir)).map_err(failure)?;
    let signal = super::crawl::watch_signals()?;
    let checked = check(&mut checker, &signal)
        .and_then(|()| patch.map_or(Ok(()), |patch| mend(&mut checker, patch, &signal)));

    let (report, path) = checker.report().map_err(failure)?;
    print(format_args!("{}\nReport: {}\n", report.verdict(), path.display()))?;
    checked?;
    if !arguments.patch && checker.remedies().next().is_some() {
        complain("To fetch what is missing, add --patch");
    }
    Ok(match signal.load(Ordering::Relaxed) {
        0 => ExitCode::SUCCESS,
        number => ExitCode::from(128 + number as u8),
    })
}

fn check(checker: &mut Checker, signal: &AtomicUsize) -> Result<(), Error> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} pages, {eta} left")
        .expect("the template is valid");
    let bar = ProgressBar::new(0).with_style(style);
    let checked = checker.run(&|done, total| {
        if done == 0 {
            complain(format_args!("Replaying {}", counted(total as u64, "page")));
        }
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        signal.load(Ordering::Relaxed) == 0
    });
    bar.finish_and_clear();
    checked.map_err(failure)
}

fn mend(checker: &mut Checker, mut patch: Patch, signal: &Arc<AtomicUsize>) -> Result<(), Error> {
    let mut patched = patch.resume(&Display::new(signal.clone()))?;
    let mut tried = BTreeSet::new();
    for round in 0.. {
        let is_stopped = || signal.load(Ordering::Relaxed) != 0;
        if patched.is_some() && !is_stopped() {
            check(checker, signal)?;
        }
        if let Some(Patched::Partly(reason)) = &patched {
            complain(reason);
            break;
        }
        let untried = checker.remedies().filter(|(_, remedy)| tried.insert(remedy.url.clone()));
        let missing: Vec<Missing> = untried.map(|(page, remedy)| missing(page, remedy)).collect();
        if missing.is_empty() || round == ROUNDS || is_stopped() {
            break;
        }
        complain(format_args!("Fetching {}", counted(missing.len() as u64, "missing resource")));
        patched = Some(patch.fetch(&missing, &Display::new(signal.clone()))?);
    }
    Ok(())
}

fn missing(page: &str, Remedy { url, is_link, is_spoilt }: &Remedy) -> Missing {
    Missing { url: url.clone(), page: page.to_owned(), link: *is_link, spoilt: *is_spoilt }
}
