//! Gathers the cases of each fault into one finding.
//!
//! No two findings share a title, and a finding keeps every case and every change: only its display is cut short.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use serde::Serialize;

use crate::change::{Action, Change};
use crate::page::Tag;
use crate::rule::{Rule, Severity};
use crate::site::{Id, Kind, Mention, Reach, Sham, Site};
use crate::text::counted;
use crate::{Settings, loss};

const CASES_SHOWN: usize = 5;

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
    /// What tells this fault from others of its kind, in the title.
    subject: Option<String>,
    /// Of the cases that share this, or else their first resource, one is shown before any other.
    origin: Option<String>,
    page: Option<Id>,
    resources: Vec<Id>,
    /// Markup of the page's source, and its line.
    element: Option<(String, u32)>,
    /// Each with the resource that it is for, if it is for only one.
    changes: Vec<(Option<Id>, Change)>,
    caveat: Option<&'static str>,
}

impl Advice {
    pub(crate) fn case(&'static self, severity: Severity, evidence: impl Into<String>) -> Case {
        let (subject, origin, page, resources, element, changes, caveat) = Default::default();
        let evidence = evidence.into();
        Case { advice: self, severity, evidence, subject, origin, page, resources, element, changes, caveat }
    }
}

impl Case {
    pub(crate) fn subject(self, subject: &str) -> Self {
        Self { subject: Some(subject.to_owned()), ..self }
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
        self.quoting(tag, tag.line)
    }

    pub(crate) fn at_mention(self, mention: &Mention) -> Self {
        self.quoting(&mention.tag, mention.line)
    }

    pub(crate) fn quoting(self, tag: &Tag, line: u32) -> Self {
        Self { element: (!tag.markup.is_empty()).then(|| (tag.markup.clone(), line)), ..self }
    }

    pub(crate) fn change(mut self, changes: impl IntoIterator<Item = Change>) -> Self {
        self.changes.extend(changes.into_iter().map(|change| (None, change)));
        self
    }

    /// A change that saves one resource, so that the finding needs no other for it.
    pub(crate) fn save(mut self, resource: Id, change: impl Into<Option<Change>>) -> Self {
        self.changes.extend(change.into().map(|change| (Some(resource), change)));
        self
    }

    /// A sentence to follow the advice.
    pub(crate) fn caveat(self, caveat: &'static str) -> Self {
        Self { caveat: Some(caveat), ..self }
    }
}

/// A case as it is reported.
#[derive(Debug, Serialize)]
pub(crate) struct Occurrence {
    pub(crate) evidence: String,
    pub(crate) page: Option<String>,
    pub(crate) element: Option<String>,
    pub(crate) line: Option<u32>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Finding {
    pub(crate) rule: Rule,
    pub(crate) severity: Severity,
    pub(crate) title: String,
    /// Pages and files of the headline figure that are lost over it, and are in no other finding's count.
    pub(crate) lost: usize,
    pub(crate) lost_urls: Vec<String>,
    pub(crate) urls: Vec<String>,
    pub(crate) pages: Vec<String>,
    pub(crate) resources: Vec<String>,
    pub(crate) element: Option<String>,
    /// That of the first few cases.
    pub(crate) evidence: String,
    pub(crate) loss: &'static str,
    /// The advice, and on further lines all that there is to write.
    pub(crate) fix: String,
    pub(crate) cases: Vec<Occurrence>,
    pub(crate) changes: Vec<Change>,
    #[serde(skip)]
    pub(crate) advice: String,
    /// How many cases `evidence` has.
    #[serde(skip)]
    pub(crate) cases_shown: usize,
    /// How many of `pages` are other files, such as style sheets.
    #[serde(skip)]
    pub(crate) files: usize,
    /// The resources that are lost because of it, if they are lost.
    #[serde(skip)]
    culprits: Vec<Id>,
}

pub(crate) struct Findings<'a> {
    site: &'a Site,
    settings: &'a Settings,
    faults: BTreeMap<(Rule, &'static str, Option<String>), Vec<Case>>,
}

impl<'a> Findings<'a> {
    pub(crate) fn new(site: &'a Site, settings: &'a Settings) -> Self {
        Self { site, settings, faults: BTreeMap::new() }
    }

    pub(crate) fn add(&mut self, case: Case) {
        let key = (case.advice.rule, case.advice.title, case.subject.clone());
        self.faults.entry(key).or_default().push(case);
    }

    pub(crate) fn has(&self, rule: Rule) -> bool {
        self.faults.keys().any(|key| key.0 == rule)
    }

    /// The findings that are not ignored, the worst first.
    pub(crate) fn finish(mut self, reach: &Reach) -> Vec<Finding> {
        let faults = std::mem::take(&mut self.faults).into_values();
        let findings = faults.filter_map(|cases| self.merge(cases));
        let mut findings = findings.sorted_by_key(|each| Reverse(each.severity)).collect_vec();
        let culprits = findings.iter().map(|each| &each.culprits[..]).collect_vec();
        let shares = loss::share_out(self.site, reach, &culprits);
        for (finding, share) in findings.iter_mut().zip(shares) {
            (finding.lost, finding.lost_urls) = (share.len(), self.urls(&share));
        }
        findings
            .sort_by_key(|each| (Reverse((each.severity, each.lost)), each.rule, Reverse(each.urls.len())));
        findings
    }

    fn urls(&self, ids: &[Id]) -> Vec<String> {
        ids.iter().map(|&id| self.site[id].url.to_string()).collect()
    }

    fn is_ignored(&self, id: &Id) -> bool {
        self.settings.ignore_url.iter().any(|pattern| pattern.is_match(self.site[*id].url.as_str()))
    }

    fn merge(&self, mut cases: Vec<Case>) -> Option<Finding> {
        cases.retain_mut(|case| {
            let had_resources = !case.resources.is_empty();
            case.resources.retain(|id| !self.is_ignored(id));
            case.changes.retain(|(id, _)| !id.is_some_and(|id| self.is_ignored(&id)));
            !(case.page.is_some_and(|id| self.is_ignored(&id)) || had_resources && case.resources.is_empty())
        });
        // The rules add cases from the home page outwards, so each change goes on a page that can be reached.
        let changes = cases.iter().flat_map(|case| &case.changes).unique_by(|(id, change)| id.ok_or(change));
        let changes = changes.map(|(_, change)| change).unique().cloned().collect_vec();
        // The copy of a page only repeats the cases of its original.
        let is_on_copy = |case: &Case| case.page.is_some_and(|id| self.site[id].sham == Some(Sham::Copy));
        let originals = cases.iter().filter(|case| !is_on_copy(case));
        let known: HashSet<Id> = originals.flat_map(|case| &case.resources).copied().collect();
        let caveats = cases.iter().filter_map(|case| case.caveat).unique().collect_vec();
        cases
            .retain(|case| !is_on_copy(case) || !case.resources.first().is_some_and(|id| known.contains(id)));
        cases.sort_by_key(|case| Reverse(case.severity));
        let first = cases.first().filter(|first| !self.settings.ignore_rule.contains(&first.advice.rule))?;
        let Advice { rule, title, loss, fix } = *first.advice;
        let advice = [fix].into_iter().chain(caveats).join(" ");
        let pages = cases.iter().filter_map(|case| case.page).unique().collect_vec();
        let resources = cases.iter().flat_map(|case| &case.resources).copied().unique().collect_vec();
        let (occurrences, cases_shown) = self.occurrences(&cases);
        let more = Some(occurrences.len() - cases_shown).filter(|&more| more > 0);
        let more = more.map(|more| format!("And {}.", counted(more, "more case")));
        Some(Finding {
            rule,
            severity: first.severity,
            title: [title].into_iter().chain(first.subject.as_deref()).join(": "),
            lost: 0,
            lost_urls: Vec::new(),
            urls: self.urls(&pages.iter().chain(&resources).copied().unique().collect_vec()),
            pages: self.urls(&pages),
            resources: self.urls(&resources),
            element: occurrences.iter().find_map(|each| each.element.clone()),
            evidence: occurrences[..cases_shown].iter().map(|each| &each.evidence).chain(&more).join("\n"),
            loss,
            fix: fix_in_full(&advice, &changes),
            cases: occurrences,
            changes,
            advice,
            cases_shown,
            files: pages.iter().filter(|&&id| self.site[id].kind != Kind::Html).count(),
            culprits: if rule.explains_loss() { resources } else { Vec::new() },
        })
    }

    /// Each case once, those that differ most first, and how many of those to show.
    fn occurrences(&self, cases: &[Case]) -> (Vec<Occurrence>, usize) {
        let mut origins = HashSet::new();
        let (distinct, others): (Vec<_>, Vec<_>) =
            cases.iter().unique_by(|case| (&case.evidence, &case.element)).partition(|case| {
                origins.insert(case.origin.as_ref().ok_or(case.resources.first().ok_or(&case.evidence)))
            });
        let mut named: HashSet<_> =
            distinct.iter().map(|case| case.resources.first()).chain([None]).collect();
        let (new, others): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|case| named.insert(case.resources.first()));
        let distinct = [distinct, new].concat();
        let occurrence = |case: &&Case| Occurrence {
            evidence: case.evidence.clone(),
            page: case.page.map(|id| self.site[id].url.to_string()),
            element: case.element.as_ref().map(|(markup, _)| markup.clone()),
            line: case.element.as_ref().map(|&(_, line)| line),
        };
        (distinct.iter().chain(&others).map(occurrence).collect(), distinct.len().min(CASES_SHOWN))
    }
}

/// Where a change depends on its line, the first line says so. The others hold only what is to be written.
fn fix_in_full(advice: &str, changes: &[Change]) -> String {
    let placed = changes.iter().filter(|change| change.line.is_some());
    let places: String = placed.map(|change| format!(" {}.", change.instruction())).unique().collect();
    let written = changes.iter().filter(|change| change.action != Action::Delete);
    [&format!("{advice}{places}")].into_iter().chain(written.map(|change| &change.text)).join("\n")
}
