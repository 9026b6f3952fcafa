//! The audit's results, and the files that hold them.

mod html;
mod sitemap;
mod summary;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use messor_reports::Error;
use serde::Serialize;

use crate::findings::{Finding, Findings};
use crate::page::Way;
use crate::rule::{Rule, Severity};
use crate::site::{Kind, Reach, Sham, Site};
use crate::text::{counted, number};
use crate::{Result, Settings, cannot, rules};

/// How much of the site the audit saw.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Coverage {
    pub(crate) requests: u64,
    pub(crate) pages: usize,
    /// Of those: the pages in the figure, and the others by why they are not.
    pub(crate) pages_counted: usize,
    pub(crate) pages_left_out: BTreeMap<&'static str, usize>,
    pub(crate) pages_rendered: usize,
    /// Rendered pages whose exploration met a limit.
    pub(crate) pages_cut_short: usize,
    pub(crate) page_budget: usize,
    pub(crate) urls_not_fetched: usize,
    pub(crate) partial: bool,
    /// By a signal or `--max-time`.
    pub(crate) stopped: bool,
    pub(crate) external_links_checked: usize,
    pub(crate) browser_problem: Option<String>,
    pub(crate) rules_not_run: Vec<Rule>,
    pub(crate) rules_run_in_part: Vec<Rule>,
    pub(crate) rules_ignored: Vec<Rule>,
    pub(crate) urls_ignored: Vec<String>,
}

/// What an audit found. It displays as the summary for a terminal, and serializes as report.json.
#[derive(Debug, Serialize)]
pub struct Report {
    url: String,
    date: String,
    /// The pages and files that a reader can reach, and those of them that a plain crawler gets.
    reachable: usize,
    crawlable: usize,
    coverage: Coverage,
    sitemap: Option<sitemap::Written>,
    findings: Vec<Finding>,
    lost: Vec<String>,
    /// Those that no finding counts, as when it is ignored.
    lost_otherwise: Vec<String>,
    #[serde(skip)]
    folder: PathBuf,
    #[serde(skip)]
    failing: Option<Severity>,
}

impl Report {
    /// Whether there is a finding at or above `--fail-on`.
    pub fn fails(&self) -> bool {
        self.failing.is_some_and(|least| self.findings.iter().any(|finding| finding.severity >= least))
    }

    fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    fn headline(&self) -> String {
        let (got, all) = (number(self.crawlable), number(self.reachable));
        format!("A plain crawler gets {got} of the {all} pages and files that a reader can reach.")
    }

    /// What the figure is made of, which ties it to the pages that were read.
    fn makeup(&self) -> String {
        let Coverage { pages_counted, pages_left_out, .. } = &self.coverage;
        let others = counted(self.reachable - pages_counted, "other URL");
        let left_out = pages_left_out.iter().map(|(kind, &pages)| counted(pages, &format!("{kind} page")));
        let left_out = Some(left_out.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty());
        let left_out = left_out.map(|list| format!(" It leaves out {list}.")).unwrap_or_default();
        format!("The figure counts {} of the pages read, and {others}.{left_out}", number(*pages_counted))
    }

    /// How the loss is shared out, if there is any.
    fn balance(&self) -> Option<String> {
        let lost_over = |is_note: bool| -> usize {
            let findings = self.findings.iter().filter(|each| (each.severity == Severity::Info) == is_note);
            findings.map(|each| each.lost).sum()
        };
        let shares = [
            (lost_over(false), "under errors and warnings"),
            (lost_over(true), "under notes"),
            (self.lost_otherwise.len(), "under no finding shown"),
        ];
        let shares = shares.iter().filter(|(count, _)| *count > 0);
        let shares: Vec<String> =
            shares.map(|(count, place)| format!("{} {place}", number(*count))).collect();
        (!shares.is_empty())
            .then(|| format!("Of the {} lost: {}.", counted(self.lost.len(), "URL"), shares.join(", ")))
    }

    fn tally(&self) -> String {
        let kinds = [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Info, "note")];
        let [errors, warnings, notes] = kinds.map(|(severity, noun)| counted(self.count(severity), noun));
        format!("{errors}, {warnings} and {notes}")
    }
}

fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    std::fs::write(path, bytes).map_err(cannot("write", path))
}

pub(crate) fn publish(site: &Site, mut coverage: Coverage, settings: &Settings) -> Result<Report> {
    let (reach, home) = (site.reach(), &site[site.home()]);
    let mut findings = Findings::new(site, settings);
    rules::apply(site, &reach, &mut findings);
    if !home.is_ok() && !findings.has(Rule::CrawlerBlocked) && !findings.has(Rule::BlockedResource) {
        let status = home.status.map(|status| format!("it answers with status {status}"));
        let reason = status.or(home.outcome.as_ref().map(ToString::to_string));
        let reason = reason.unwrap_or_else(|| "the audit ended before it was fetched".into());
        return Err(Error::Failed(format!("cannot audit {}: {reason}", home.url)));
    }
    if home.is_ok() && home.kind != Kind::Html {
        return Err(Error::Failed(format!("cannot audit {}: it is not a web page", home.url)));
    }
    coverage.complete(site, &reach, settings);
    let is_partial =
        coverage.partial || coverage.pages_cut_short > 0 || Coverage::leaves_scripts_unexplored(site);
    let findings = findings.finish(&reach);
    let lost = site.all().filter(|(id, _)| reach.lost[*id]).map(|(_, each)| each.url.to_string());
    let lost: Vec<String> = lost.collect();
    let explained: HashSet<&String> = findings.iter().flat_map(|finding| &finding.lost_urls).collect();
    let report = Report {
        url: site[site.seed.unwrap_or_default()].url.to_string(),
        date: format!("{:.0}", jiff::Timestamp::now()),
        reachable: reach.counted.iter().filter(|&&counts| counts).count(),
        crawlable: reach.counted.iter().zip(&reach.lost).filter(|&(&counts, &lost)| counts && !lost).count(),
        sitemap: sitemap::write(site, &reach, is_partial, &settings.out)?,
        coverage,
        lost_otherwise: lost.iter().filter(|url| !explained.contains(url)).cloned().collect(),
        findings,
        lost,
        folder: settings.out.clone(),
        failing: settings.failing(),
    };
    let json = serde_json::to_string_pretty(&report).map_err(|error| Error::Failed(error.to_string()))?;
    write(&settings.out.join("report.json"), json + "\n")?;
    write(&settings.out.join("report.html"), html::render(&report, site)?)?;
    Ok(report)
}

impl Coverage {
    fn complete(&mut self, site: &Site, reach: &Reach, settings: &Settings) {
        let visits = || site.resources.iter().filter_map(|each| each.visit.as_ref());
        self.pages = site.pages().count();
        self.pages_counted = site.pages().filter(|(id, _)| reach.counted[*id]).count();
        for (id, _) in site.pages().filter(|(id, _)| !reach.counted[*id]) {
            let reason = match site[id].sham {
                Some(Sham::Trap) => "trap",
                Some(Sham::Soft404) => "error",
                Some(Sham::Copy) => "duplicate",
                Some(Sham::Beacon) => "empty",
                None if site[id].objection.is_some() => "forbidden",
                None => "hidden",
            };
            *self.pages_left_out.entry(reason).or_default() += 1;
        }
        self.pages_rendered = visits().count();
        self.pages_cut_short = visits().filter(|visit| !visit.is_whole).count();
        self.urls_not_fetched = site.resources.iter().filter(|each| each.is_unchecked()).count();
        self.partial = site.is_partial || self.urls_not_fetched > 0;
        self.rules_ignored.clone_from(&settings.ignore_rule);
        self.urls_ignored = settings.ignore_url.iter().map(ToString::to_string).collect();
        if self.browser_problem.is_some() && self.pages_rendered == 0 {
            use Rule::{
                CompiledContent, FormOnlyContent, HiddenLink, HiddenMedia, ScriptOnlyContent, ScriptOnlyLink,
            };
            self.rules_not_run = vec![Rule::ClientSideDate];
            self.rules_run_in_part = vec![
                ScriptOnlyContent,
                ScriptOnlyLink,
                HiddenMedia,
                FormOnlyContent,
                HiddenLink,
                CompiledContent,
            ];
        }
    }

    fn leaves_scripts_unexplored(site: &Site) -> bool {
        let (mut sampled, mut fruitful) = (HashSet::new(), HashSet::new());
        for (id, page) in site.pages().filter(|(id, _)| site[*id].visit.is_some()) {
            sampled.insert(page.template);
            let has_script_link =
                site[id].mentions.iter().any(|each| each.trigger.is_some() && each.way != Way::Embed);
            fruitful.extend(has_script_link.then_some(page.template));
        }
        let may_hide = |template| !sampled.contains(template) || fruitful.contains(template);
        let is_open = |id| site[id].is_linked && site[id].visit.is_none() && site[id].sham.is_none();
        site.pages().any(|(id, page)| {
            page.has_script && !site.is_sidelined(id) && is_open(id) && may_hide(&page.template)
        })
    }
}
