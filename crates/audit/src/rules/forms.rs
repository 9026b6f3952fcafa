//! Content behind forms, gates and POST requests. The audit passes none of them, so it judges by their looks.

use std::collections::{HashMap, HashSet};

use messor_browser::is_tracker;
use url::Url;

use super::Subject;
use crate::findings::{Advice, Findings};
use crate::page::Purpose;
use crate::rule::Rule;
use crate::rule::Severity::{Info, Warning};
use crate::site::Trigger;
use crate::text::{count, excerpt};

static SEARCH: Advice = Advice {
    rule: Rule::FormOnlyContent,
    title: "Search will not work in an archive",
    loss: "Crawlers do not fill in forms. Whatever can be found only by searching is lost.",
    fix: "Make sure that all it finds can also be reached by links, such as an A to Z list, or is in the sitemap.",
};
static FORM: Advice = Advice {
    rule: Rule::FormOnlyContent,
    title: "A form stands in front of content",
    loss: "Crawlers do not submit forms, so whatever only this form leads to is lost.",
    fix: "Give each result an address of its own, and link to it from a list or name it in the sitemap. Use method=\"get\" for forms that change nothing.",
};
static UNKNOWN: Advice = Advice { title: "A form may stand in front of content", ..FORM };
static POSTED: Advice = Advice {
    rule: Rule::FormOnlyContent,
    title: "A script asks for content by POST",
    loss: "Crawlers send no POST requests, and many archives cannot replay them, so the answer is lost.",
    fix: "Put the content in the page's HTML, or at least fetch it by GET.",
};
static GATE: Advice = Advice {
    rule: Rule::FormOnlyContent,
    title: "A gate stands in front of content",
    loss: "Most crawlers answer no question, so all that lies behind it is lost. It is not in this audit's figure either.",
    fix: "Send the page's content with the question, and lay the question over it by script.",
};
/// A page with so many words has something of its own behind its dialog.
const FULL_PAGE: usize = 150;

static POSTED_ELSEWHERE: Advice =
    Advice { title: "A script may ask another site for content by POST", ..POSTED };

pub(super) fn check(subject: &Subject, findings: &mut Findings) {
    forms(subject, findings);
    gates(subject, findings);
    posts(subject, findings);
}

fn gates(subject: &Subject, findings: &mut Findings) {
    for (id, _) in subject.pages().filter(|(_, page)| count(&page.words) < FULL_PAGE) {
        if subject.site[id].visit.as_ref().is_some_and(|visit| visit.has_gate) {
            let evidence = format!("{} shows little until a script has stored an answer.", subject.name(id));
            findings.add(GATE.case(Warning, evidence).on(id));
        }
    }
}

fn forms(subject: &Subject, findings: &mut Findings) {
    let site = subject.site;
    let mut pages_with = HashMap::<_, usize>::new();
    for form in subject.pages().flat_map(|(_, page)| &page.forms) {
        *pages_with.entry((&form.tag.shape, &form.fields)).or_default() += 1;
    }
    let named = || site.all().filter(|(id, _)| subject.reach.named[*id]).map(|(_, each)| &each.url);
    let linked_paths: HashSet<&str> = named().map(Url::path).collect();
    let parameters: HashSet<(&str, String)> =
        named().flat_map(|url| url.query_pairs().map(|(name, _)| (url.path(), name.into_owned()))).collect();
    let total = subject.pages().count();
    for (id, page) in subject.pages().filter(|(id, _)| !site.is_sidelined(*id)) {
        for form in page.forms.iter().filter(|form| !site.is_off_site(&form.action)) {
            // A box on most pages is a short cut to them, not a gate.
            let is_everywhere = pages_with[&(&form.tag.shape, &form.fields)] > (total / 2).max(2);
            let has_plain_way =
                form.fields.iter().any(|name| parameters.contains(&(form.action.path(), name.clone())));
            let example = site[id].behind_forms.iter().find(|url| {
                !form.posts
                    && url.path() == form.action.path()
                    && !site.find(url).is_some_and(|to| subject.reach.named[to])
            });
            let is_filter = form.action.path() == site[id].url.path()
                || form.fields.is_empty() && (example.is_none() || linked_paths.contains(form.action.path()));
            let (advice, severity) = match form.purpose {
                Purpose::Search if !form.posts || is_everywhere => (&SEARCH, Info),
                Purpose::Unknown => (&UNKNOWN, Info),
                Purpose::Step if form.posts => (&FORM, Warning),
                _ if is_everywhere || !form.posts && (has_plain_way || is_filter) => continue,
                Purpose::Step
                    if site.find(&form.action).is_some_and(|to| subject.reach.named[to])
                        && form.fields.is_empty() =>
                {
                    continue;
                }
                _ => (&FORM, Warning),
            };
            let method = if form.posts { "POST" } else { "GET" };
            let leads = example
                .map(|url| format!(" No link leads to {}.", excerpt(site.short(url), 120)))
                .unwrap_or_default();
            let evidence = format!(
                "{} has a form that is sent to {} by {method}.{leads}",
                subject.place(id, form.tag.line),
                excerpt(site.short(&form.action), 120)
            );
            let origin = format!("{} {:?}", form.tag.shape, form.fields);
            findings.add(advice.case(severity, evidence).once_for(origin).on(id).at(&form.tag));
        }
    }
}

fn posts(subject: &Subject, findings: &mut Findings) {
    let reports = pattern!(
        r"(?i)track|collect\b|beacon|analytic|telemetr|metric|heartbeat|csrf|token|session|consent|cart|fragments|envelope|(\b|_)(logs?|stats?|ping|hits?|events?|views?|count(er)?|like|vote|rum|errors?|auth)(\b|_)"
    );
    let asks = pattern!(
        r"(?i)graphql|search|query|\b(more|next|older|page|show|load|view|list|items|results|\d+)\b"
    );
    for (id, _) in subject.pages() {
        for (url, trigger) in subject.site[id].visit.iter().flat_map(|visit| &visit.posts) {
            let control = if let Trigger::Click(control) = trigger { Some(control) } else { None };
            let is_asking =
                control.is_none_or(|control| asks.is_match(&control.label) || asks.is_match(url.path()));
            if is_tracker(url) || reports.is_match(&url[url::Position::BeforePath..]) || !is_asking {
                continue;
            }
            let evidence = format!(
                "A script on {} sends a POST to {}. The audit did not let it through.",
                subject.name(id),
                excerpt(subject.site.short(url), 120)
            );
            let is_doubtful = subject.site.is_off_site(url) && !asks.is_match(url.path());
            let (advice, severity) = if is_doubtful { (&POSTED_ELSEWHERE, Info) } else { (&POSTED, Warning) };
            let case = advice.case(severity, evidence).once_for(messor_judge::family_name(url, false)).on(id);
            findings.add(control.into_iter().fold(case, |case, control| case.at(control)));
        }
    }
}
