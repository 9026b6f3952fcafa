//! The report in a few lines.

use std::fmt::{self, Display};

use itertools::Itertools;

use super::{Coverage, Report};
use crate::findings::Finding;
use crate::rule::{Rule, Severity};
use crate::text::{counted, number};

const FINDINGS_SHOWN: usize = 12;

impl Finding {
    pub(super) fn is_site_wide(&self) -> bool {
        use Rule::{DomainRetention, FeedMissing, SitemapMissing, SitemapNotInRobots, Soft404};
        matches!(self.rule, SitemapMissing | SitemapNotInRobots | FeedMissing | DomainRetention)
            || self.rule == Soft404 && self.resources.is_empty()
    }

    /// How far it goes. Each number is the length of one of its lists.
    pub(super) fn extent(&self) -> String {
        if self.is_site_wide() {
            return "the whole site".into();
        }
        let count = |count: usize, noun| (count > 0).then(|| counted(count, noun));
        let sources = [count(self.pages.len() - self.files, "page"), count(self.files, "file")];
        let sources = Some(sources.into_iter().flatten().join(" and ")).filter(|text| !text.is_empty());
        let extent = count(self.resources.len(), "URL").into_iter().chain(sources).join(" in ");
        if self.lost > 0 { format!("{extent}; {} lost", number(self.lost)) } else { extent }
    }
}

impl Report {
    pub(super) fn sentences(&self) -> Vec<String> {
        let mut sentences = self.coverage.sentences();
        sentences.insert(1, self.makeup());
        sentences
    }
}

impl Coverage {
    /// What was covered, and then what was not.
    fn sentences(&self) -> Vec<String> {
        let (pages, requests) = (counted(self.pages, "page"), counted(self.requests as usize, "request"));
        let explored = match self.pages_rendered {
            0 => String::new(),
            all if all >= self.pages => ", and explored each page in Chromium".into(),
            some if some < self.page_budget => format!(", and explored {some} of them in Chromium"),
            some => format!(", and explored {some} of them in Chromium, sampled by template (--page-budget)"),
        };
        let mut sentences = vec![format!("The audit read {pages} in {requests}{explored}.")];
        if self.stopped {
            sentences.push("Partial: the audit was stopped before it had finished.".into());
        }
        if self.urls_not_fetched > 0 {
            let urls = counted(self.urls_not_fetched, "URL");
            sentences.push(format!(
                "Partial: --max-per-site or --max-hops left {urls} unfetched, and out of the figure."
            ));
        }
        if self.pages_cut_short > 0 {
            let pages = counted(self.pages_cut_short, "page");
            sentences.push(format!(
                "On {pages} the browser stopped early (--page-time, --page-actions), so more may be lost."
            ));
        }
        sentences.extend(
            self.browser_problem.iter().map(|problem| format!("The browser could not be used: {problem}.")),
        );
        if !self.rules_not_run.is_empty() {
            let [none, part] =
                [&self.rules_not_run, &self.rules_run_in_part].map(|rules| rules.iter().join(", "));
            sentences.push(format!("So {none} did not run, and these saw only the markup: {part}."));
        }
        if self.external_links_checked > 0 {
            sentences
                .push(format!("It checked {} to other sites.", counted(self.external_links_checked, "link")));
        }
        let ignored = self
            .rules_ignored
            .iter()
            .map(ToString::to_string)
            .chain(self.urls_ignored.iter().map(|pattern| format!("URLs that match {pattern}")));
        sentences.extend(
            Some(ignored.format(", ").to_string())
                .filter(|list| !list.is_empty())
                .map(|list| format!("Ignored on request: {list}.")),
        );
        sentences
    }
}

impl Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}\n", self.headline())?;
        let alarms = self.findings.iter().filter(|finding| finding.severity > Severity::Info).collect_vec();
        for finding in alarms.iter().take(FINDINGS_SHOWN) {
            writeln!(
                out,
                "{:<8} {:<21} {} ({})",
                finding.severity,
                finding.rule,
                finding.title,
                finding.extent()
            )?;
        }
        if alarms.len() > FINDINGS_SHOWN {
            writeln!(out, "… and {} more of these", alarms.len() - FINDINGS_SHOWN)?;
        }
        writeln!(out, "{}.", self.tally())?;
        self.balance().iter().try_for_each(|balance| writeln!(out, "{balance}"))?;
        writeln!(out)?;
        self.sentences().iter().try_for_each(|sentence| writeln!(out, "{sentence}"))?;
        writeln!(out, "\nReport:  {}", self.folder.join("report.html").display())?;
        if let Some(sitemap) = &self.sitemap {
            let partial = if sitemap.partial { "; partial" } else { "" };
            writeln!(
                out,
                "Sitemap: {} ({}{partial})",
                self.folder.join("sitemap.xml").display(),
                sitemap.size()
            )?;
            writeln!(out, "         Its line for robots.txt is: {}", sitemap.robots_line)?;
        }
        Ok(())
    }
}
