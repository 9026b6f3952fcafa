//! Gathers the cases of each fault into one finding.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use crate::Settings;
use crate::page::Tag;
use crate::rule::{Rule, Severity};
use crate::site::{Id, Reach, Site};

const LINES_OF_EVIDENCE: usize = 6;

/// A kind of fault, in words for the owner.
pub(crate) struct Advice {
    pub(crate) rule: Rule,
    pub(crate) title: &'static str,
    pub(crate) loss: &'static str,
    pub(crate) fix: &'static str,
}

/// One occurrence of a fault.
pub(crate) struct Case {
    advice: &'static Advice,
    severity: Severity,
    evidence: String,
    /// What tells this fault from others of its kind, and what the title says of that.
    group: String,
    subject: Option<String>,
    /// Cases that share this, or else their first resource, need only one line of evidence.
    origin: Option<String>,
    page: Option<Id>,
    resources: Vec<Id>,
    element: Option<String>,
    remedy: Option<String>,
}

impl Advice {
    pub(crate) fn case(&'static self, severity: Severity, evidence: impl Into<String>) -> Case {
        let (group, subject, origin, page, resources, element, remedy) = Default::default();
        Case {
            advice: self,
            severity,
            evidence: evidence.into(),
            group,
            subject,
            origin,
            page,
            resources,
            element,
            remedy,
        }
    }
}

impl Case {
    pub(crate) fn group(self, group: impl ToString) -> Self {
        Self { group: group.to_string(), ..self }
    }

    pub(crate) fn subject(self, subject: &str) -> Self {
        Self { subject: Some(subject.to_owned()), ..self.group(subject) }
    }

    pub(crate) fn once_for(self, origin: impl ToString) -> Self {
        Self { origin: Some(origin.to_string()), ..self }
    }

    pub(crate) fn on(self, page: Id) -> Self {
        Self { page: Some(page), ..self }
    }

    pub(crate) fn about(mut self, resources: impl IntoIterator<Item = Id>) -> Self {
        self.resources.extend(resources);
        self
    }

    pub(crate) fn at(self, tag: &Tag) -> Self {
        Self { element: Some(tag.markup.clone()).filter(|markup| !markup.is_empty()), ..self }
    }

    /// The markup or line to write.
    pub(crate) fn write(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Finding {
    pub(crate) rule: Rule,
    pub(crate) severity: Severity,
    pub(crate) title: String,
    /// Pages and files of the headline figure that are lost over it.
    pub(crate) lost: usize,
    pub(crate) urls: Vec<String>,
    pub(crate) pages: Vec<String>,
    pub(crate) resources: Vec<String>,
    pub(crate) element: Option<String>,
    pub(crate) evidence: String,
    pub(crate) loss: &'static str,
    /// The advice, and on further lines any markup to write.
    pub(crate) fix: String,
}

pub(crate) struct Findings<'a> {
    site: &'a Site,
    settings: &'a Settings,
    faults: BTreeMap<(Rule, &'static str, String), Vec<Case>>,
}

impl<'a> Findings<'a> {
    pub(crate) fn new(site: &'a Site, settings: &'a Settings) -> Self {
        Self { site, settings, faults: BTreeMap::new() }
    }

    pub(crate) fn add(&mut self, case: Case) {
        self.faults.entry((case.advice.rule, case.advice.title, case.group.clone())).or_default().push(case);
    }

    pub(crate) fn has(&self, rule: Rule) -> bool {
        self.faults.keys().any(|key| key.0 == rule)
    }

    /// The findings that are not ignored, the worst first.
    pub(crate) fn finish(mut self, reach: &Reach) -> Vec<Finding> {
        let faults = std::mem::take(&mut self.faults).into_values();
        let findings = faults.filter_map(|cases| self.merge(cases, reach));
        findings
            .sorted_by_key(|each| (Reverse((each.severity, each.lost)), each.rule, Reverse(each.urls.len())))
            .collect()
    }

    fn merge(&self, mut cases: Vec<Case>, reach: &Reach) -> Option<Finding> {
        let is_ignored = |id: &Id| {
            self.settings.ignore_url.iter().any(|pattern| pattern.is_match(self.site[*id].url.as_str()))
        };
        cases.retain_mut(|case| {
            let had_resources = !case.resources.is_empty();
            case.resources.retain(|id| !is_ignored(id));
            !(case.page.as_ref().is_some_and(is_ignored) || had_resources && case.resources.is_empty())
        });
        cases.sort_by_key(|case| Reverse(case.severity));
        let first = cases.first().filter(|first| !self.settings.ignore_rule.contains(&first.advice.rule))?;
        let Advice { rule, title, loss, fix } = *first.advice;
        let pages = cases.iter().filter_map(|case| case.page).unique().collect_vec();
        let resources = cases.iter().flat_map(|case| &case.resources).copied().unique().collect_vec();
        let urls = |ids: &[Id]| ids.iter().map(|&id| self.site[id].url.to_string()).collect_vec();
        let distinct = cases
            .iter()
            .unique_by(|case| case.origin.as_ref().ok_or(case.resources.first().ok_or(&case.evidence)));
        let mut lines = distinct.map(|case| case.evidence.clone()).unique().collect_vec();
        if lines.len() > LINES_OF_EVIDENCE {
            let more = lines.len() - (LINES_OF_EVIDENCE - 1);
            lines.truncate(LINES_OF_EVIDENCE - 1);
            lines.push(format!("There are {} more.", crate::text::number(more)));
        }
        Some(Finding {
            rule,
            severity: first.severity,
            title: [title].into_iter().chain(first.subject.as_deref()).join(": "),
            lost: if rule.explains_loss() { reach.loss(self.site, &resources) } else { 0 },
            urls: urls(&pages.iter().chain(&resources).copied().unique().collect_vec()),
            pages: urls(&pages),
            resources: urls(&resources),
            element: cases.iter().find_map(|case| case.element.clone()),
            evidence: lines.join("\n"),
            loss,
            fix: [fix].into_iter().chain(first.remedy.as_deref()).join("\n"),
        })
    }
}
