//! Harvests of real programs, whose pages link to far more actions and copies than content.

mod rules;
mod score;
mod site;

use std::fs;
use std::path::Path;

use crate::Result;
use crate::crawls::ON_LOOPBACK;
use crate::process::{measure, messor};
pub(crate) use rules::Application;
use score::Score;
pub(crate) use site::Site;

/// The programs embed files from their makers' sites, which are not to be asked.
const OPTIONS: &str = "--delay 0 --browser never --robots ignore --max-embed-hops 0";

/// `seconds` only bounds a harvest that would not end.
pub(crate) fn run(work: &Path, applications: &[Application], seconds: usize) -> Result<bool> {
    let mut passed = true;
    for &application in applications {
        let name = application.name();
        let site = Site::start(work, &name, seconds)?;
        let crawl =
            format!("crawl {} --out out-{name} {ON_LOOPBACK} {OPTIONS} --max-time {seconds}s", site.seed);
        measure(vec![messor(work, &crawl)?], |code| code == 0)?;

        let mut harvests = fs::read_dir(work.join(format!("out-{name}/harvests")))?;
        let harvest = harvests.next().ok_or("messor left no harvest")??.path();
        let log = fs::read_to_string(harvest.join("crawl.log"))?;
        let score = Score::of(&log, &site.current_pages()?, &application.rules()?)?;
        let report = fs::read_to_string(harvest.join("reports/crawl-report.txt"))?;
        let ended = report.lines().any(|line| line == "crawl status: Finished");
        println!("  {name}: {score}, {}", if ended { "ended by itself" } else { "cut short" });
        passed &= score.delay().is_some_and(|delay| delay <= 2.0) && score.wasted_share() < 0.5 && ended;
    }
    Ok(passed)
}
