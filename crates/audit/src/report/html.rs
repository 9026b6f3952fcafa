//! report.html: one file with no scripts, which loads nothing.

use askama::Template;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use clap::ValueEnum;
use itertools::Itertools;
use messor_reports::Error;

use super::Report;
use crate::Result;
use crate::change::{Action, Change};
use crate::findings::{Finding, Occurrence};
use crate::rule::{Rule, Severity};
use crate::site::Site;
use crate::text::number;

/// report.json has them all.
const URLS_SHOWN: usize = 50;
const CASES_SHOWN: usize = 500;
/// The others unfold.
const EDITS_SHOWN: usize = 5;

struct Edit {
    instruction: String,
    text: String,
    deletes: bool,
}

struct Pictures<'a> {
    page: &'a str,
    with: String,
    without: String,
}

#[derive(Template)]
#[template(path = "report.html")]
struct ReportPage<'a> {
    report: &'a Report,
    host: &'a str,
    pictures: Vec<Pictures<'a>>,
}

impl Finding {
    fn label(&self) -> &'static str {
        ["Note", "Warning", "Error"][self.severity as usize]
    }

    /// The cases that are shown, and those that unfold.
    fn split_cases(&self) -> (&[Occurrence], &[Occurrence]) {
        self.cases.split_at(self.cases_shown)
    }

    /// Every change, under its instruction.
    fn edits(&self) -> Vec<Edit> {
        let instructions = self.changes.iter().map(Change::instruction).unique();
        let mut texts = self.changes.iter().map(|each| (each.instruction(), each)).into_group_map();
        let edit = |instruction| {
            let changes = texts.remove(&instruction).unwrap_or_default();
            let deletes = changes.iter().any(|each| each.action == Action::Delete);
            Edit { instruction, text: changes.iter().map(|each| &each.text).join("\n"), deletes }
        };
        instructions.map(edit).collect()
    }

    fn lists(&self) -> Vec<(&'static str, &[String])> {
        let lists = [
            ("URLs concerned", &self.resources[..]),
            ("Where it occurs", &self.pages[..]),
            ("Lost over it, with what lies behind", &self.lost_urls[..]),
        ];
        lists.into_iter().filter(|(_, urls)| !urls.is_empty() && !self.is_site_wide()).collect()
    }
}

impl ReportPage<'_> {
    fn percent(&self) -> usize {
        self.report.crawlable * 100 / self.report.reachable.max(1)
    }

    fn verdict(&self) -> String {
        match (
            self.report.lost.len(),
            self.report.count(Severity::Error) + self.report.count(Severity::Warning),
        ) {
            (0, 0) => "The audit found nothing that stands in an archive's way.".into(),
            (0, _) => "The findings below may still hide more, or spoil the archived copy.".into(),
            (lost, _) => format!("{} of them would be missing from an archive.", number(lost)),
        }
    }

    fn passed(&self) -> Vec<Rule> {
        let coverage = &self.report.coverage;
        let unsure = [&coverage.rules_not_run, &coverage.rules_run_in_part, &coverage.rules_ignored];
        let has_passed = |rule: &Rule| {
            self.report.crawlable > 0
                && !unsure.iter().any(|rules| rules.contains(rule))
                && self.report.findings.iter().all(|finding| finding.rule != *rule)
        };
        Rule::value_variants().iter().copied().filter(has_passed).collect()
    }
}

pub(super) fn render(report: &Report, site: &Site) -> Result<String> {
    let pictures = site.pictures.iter().map(|(page, [with, without])| Pictures {
        page: site.name(*page),
        with: BASE64_STANDARD.encode(with),
        without: BASE64_STANDARD.encode(without),
    });
    let host = site[site.home()].url.host_str().unwrap_or_default();
    ReportPage { report, host, pictures: pictures.collect() }
        .render()
        .map_err(|error| Error::Failed(error.to_string()))
}
