//! Errors in the markup.

use super::Subject;
use crate::findings::{Advice, Findings};
use crate::rule::Rule;
use crate::rule::Severity::{Info, Warning};

static INVALID: Advice = Advice {
    rule: Rule::InvalidHtml,
    title: "The markup has errors",
    loss: "Probably nothing: browsers repair these errors. Crawlers and future tools may repair them differently.",
    fix: "Correct the lines that are named. The W3C's Nu HTML Checker explains each error.",
};
static SWALLOWING: Advice = Advice {
    rule: Rule::InvalidHtml,
    title: "An error in the markup swallows links",
    loss: "The rest of the page is not read as HTML, so neither readers nor crawlers get its links.",
    fix: "Close what was left open.",
};

pub(super) fn check(subject: &Subject, findings: &mut Findings) {
    for (id, page) in subject.pages() {
        for error in &page.errors {
            let evidence = format!(
                "{}: {}. The line reads: {}",
                subject.place(id, error.line),
                error.problem,
                error.source
            );
            let (advice, severity) =
                if error.swallows_links { (&SWALLOWING, Warning) } else { (&INVALID, Info) };
            findings.add(
                advice
                    .case(severity, evidence)
                    .once_for(format!("{} {}", error.problem, error.source))
                    .on(id),
            );
        }
    }
}
