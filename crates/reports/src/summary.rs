//! The closing summary: what was stored, what was left out and why, and what to try next.

use std::fmt::{self, Display};
use std::io::Write;
use std::path::Path;
use std::path::PathBuf;

use messor_collection::SUMMARY;
use messor_frontier::Progress;
use messor_harvest::{Conclusion, Ending, RunState, actions_binding};
use messor_model::{Moment, Stage, count, grouped, seconds, size};

use crate::files::{self, Cases, Completeness, Digest, Kinds, Subject};

/// Each way of being left out: its description, and what to try.
const LEFT_OUT: [(Stage, &str, &str); 9] = [
    (Stage::Queued, "still queued", ""),
    (Stage::Failed, "failed", "crawl.log has their codes; --retry-failed tries them again"),
    (
        Stage::Robots,
        "forbidden by robots.txt",
        "if you may take them, --continue with --robots embeds or ignore",
    ),
    (Stage::Quota, "over a quota", "--continue with a higher quota fetches nothing twice"),
    (
        Stage::MaxHops,
        "beyond the hop limit",
        "--continue with a higher --max-hops, or seeds with a higher depth, fetches nothing twice",
    ),
    (Stage::Trap, "in traps or junk", "reports/gaps.csv has the evidence, and the command that overrules it"),
    (Stage::Address, "at private addresses", "--allow-network permits a range"),
    (Stage::Excluded, "excluded", "by a rule, or because only a form leads there"),
    (Stage::OutOfScope, "out of scope", "--scope, --suffix or --include widens it, within HTTP"),
];

/// Writes a harvest's reports, and gives its closing summary. One that was only stopped gets just its lists of
/// problems. The summary is written last, since it marks the harvest as finished.
pub fn write_reports(
    end: Conclusion,
) -> std::result::Result<String, Box<dyn std::error::Error + Send + Sync>> {
    let Conclusion { store, collection, harvest, disk, policy, run_state, cut_short } = end;
    let actions = actions_binding(collection, harvest)?;
    let mut summary = Summary {
        progress: Progress::read(store)?,
        digest: Digest { actions, ..files::write_incidents(store, harvest, disk)? },
        run_state,
        root: &collection.root,
        reports: harvest.reports(),
        failing: Cases::default(),
        completeness: Completeness::default(),
        kinds: Kinds::default(),
        cut_short,
    };
    if run_state.ending.is_some() {
        let Summary { progress, digest, .. } = &summary;
        let headline = &|has_errors| summary.headline(has_errors);
        let subject = Subject { collection, harvest, disk, policy, progress, run_state, digest, headline };
        (summary.failing, summary.completeness, summary.kinds) = files::write(store, &subject)?;
        disk.replace(&harvest.reports().join(SUMMARY), |file| write!(file, "{summary}"))?;
    }
    Ok(summary.to_string())
}

struct Summary<'a> {
    progress: Progress,
    digest: Digest,
    run_state: &'a RunState,
    root: &'a Path,
    reports: PathBuf,
    /// These three are known once the harvest is finished.
    failing: Cases,
    completeness: Completeness,
    kinds: Kinds,
    cut_short: &'a [String],
}

impl Summary<'_> {
    fn headline(&self, has_errors: bool) -> String {
        let time = seconds(self.progress.now.since(Moment::default()).as_secs());
        let cuts =
            [(Stage::Robots, "robots.txt"), (Stage::Quota, "a quota"), (Stage::MaxHops, "the hop limit")];
        let cuts =
            cuts.into_iter().filter(|(stage, _)| self.progress.count(*stage) > 0).map(|(_, name)| name);
        let others = [(self.digest.blocked.count > 0, "block pages or logins"), (has_errors, "errors")];
        let cuts: Vec<&str> =
            cuts.chain(others.into_iter().filter(|(holds, _)| *holds).map(|(_, name)| name)).collect();
        match self.run_state.ending {
            None => format!("Harvest stopped after {time}. The same command resumes it."),
            Some(Ending::TimeLimit) => {
                format!("Harvest cut short by --max-time after {time}. --continue reopens it.")
            }
            Some(Ending::Operator) => {
                format!("Harvest finished by the operator after {time}. --continue reopens it.")
            }
            Some(_) if self.progress.successes == 0 => {
                format!("Harvest failed after {time}: no seed could be fetched.")
            }
            Some(_) => match &*cuts {
                [] => format!("Harvest finished in {time}."),
                [one] => format!("Harvest finished in {time}, cut short by {one}."),
                [first @ .., last] => {
                    format!("Harvest finished in {time}, cut short by {} and {last}.", first.join(", "))
                }
            },
        }
    }

    fn completeness(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Completeness { missed, largest, .. } = &self.completeness;
        let Some(first) = largest.rows().next() else { return Ok(()) };
        writeln!(f, "\nReal pages and files missed, by the samples: {missed}, at 95% confidence.")?;
        writeln!(
            f,
            "That is among the URLs that were named. What only those lead to is not counted,\nand neither is what was left out of a domain for its kind."
        )?;
        writeln!(
            f,
            "reports/gaps.csv has {}. The largest is on {} ({}):",
            count(largest.count, "gap"),
            first.site,
            first.kind
        )?;
        writeln!(f, "  {}", first.remedy)
    }
}

fn list(f: &mut fmt::Formatter, heading: &str, cases: &Cases, report: &str) -> fmt::Result {
    if cases.count == 0 {
        return Ok(());
    }
    writeln!(f, "\n{heading}:")?;
    cases.first.iter().try_for_each(|case| writeln!(f, "  {case}"))?;
    match cases.count - cases.first.len() as u64 {
        0 => Ok(()),
        more => writeln!(f, "  and {} more in reports/{report}", grouped(more)),
    }
}

impl Display for Summary<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { progress, digest, root, .. } = self;
        writeln!(f, "{}", self.headline(self.failing.count > 0))?;
        let (captures, sites) = (count(progress.captures, "capture"), count(progress.sites, "site"));
        writeln!(
            f,
            "Stored {captures} ({} received) in {}; {sites} met.",
            size(progress.bytes),
            root.display()
        )?;
        let flaws = [
            (progress.revisits, "already in the collection"),
            (progress.error_captures, "with an error status"),
            (progress.soft_404s, "soft 404"),
            (progress.truncated, "truncated"),
        ];
        let flaws = flaws.iter().filter(|(captures, _)| *captures > 0);
        let flaws: Vec<String> =
            flaws.map(|(captures, flaw)| format!("{} {flaw}", grouped(*captures))).collect();
        if !flaws.is_empty() {
            writeln!(f, "Among them: {}.", flaws.join(", "))?;
        }
        if progress.rendered > 0 {
            let (pages, urls) =
                (count(progress.rendered, "page"), count(progress.found_by_browser, "more URL"));
            writeln!(f, "The browser explored {pages} and found {urls}.")?;
        }
        for (at, (stage, what, advice)) in
            LEFT_OUT.iter().filter(|(stage, ..)| progress.count(*stage) > 0).enumerate()
        {
            let row = format!("{:>11} {what:<24} {advice}", grouped(progress.count(*stage)));
            writeln!(f, "{}{}", if at == 0 { "\nURLs left out:\n" } else { "" }, row.trim_end())?;
        }
        if self.kinds.sampled.count > 0 {
            let kinds = self
                .kinds
                .totals
                .iter()
                .map(|(kind, (domains, _))| format!("{} {}", grouped(*domains), kind.name()));
            writeln!(f, "\nDomains: {}.", kinds.collect::<Vec<_>>().join(", "))?;
            writeln!(
                f,
                "Only a sample was taken of {}; reports/domains.csv has the evidence.",
                grouped(self.kinds.sampled.count)
            )?;
        }
        self.completeness(f)?;
        let failed = format!(
            "{} of {} failed",
            grouped(digest.failed_seeds.count),
            count(self.run_state.seeds + self.run_state.added_seeds, "seed")
        );
        list(f, &failed, &digest.failed_seeds, "seed-problems.csv")?;
        list(f, "Seeds that moved", &digest.moves, "seed-problems.csv")?;
        let quotas = digest.quotas.iter().cloned().collect::<Vec<_>>().join(" or ");
        list(
            f,
            &format!("{} reached {quotas}", count(digest.at_quota.count, "site")),
            &digest.at_quota,
            "site-problems.csv",
        )?;
        list(
            f,
            "Sites with pages behind a block, which are not harvested",
            &digest.blocked,
            "site-problems.csv",
        )?;
        list(f, "Sites that could not be harvested", &digest.given_up, "site-problems.csv")?;
        list(f, "Sites that gave errors", &self.failing, "sites.csv")?;
        let mut changes = Cases::default();
        digest
            .actions
            .iter()
            .rev()
            .for_each(|taken| changes.add(|| format!("{} {}", taken.day(), taken.action)));
        list(f, "Changes by the operator and by sites' owners, the latest first", &changes, "report.html")?;
        for name in self.cut_short {
            writeln!(
                f,
                "\nAnother program has cut archive/{name} short. Restore it; or harvest again, which stores anew what it held."
            )?;
        }
        writeln!(
            f,
            "\nReports are in {}. For any URL: messor why {} URL",
            self.reports.display(),
            root.display()
        )
    }
}
