//! Content behind forms and POST requests. The audit sends neither, so it judges by their looks.

use std::collections::HashSet;

use messor_browser::is_tracker;

use super::Subject;
use crate::findings::{Advice, Findings};
use crate::page::Purpose;
use crate::rule::Rule;
use crate::rule::Severity::{Info, Warning};
use crate::site::Trigger;
use crate::text::excerpt;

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

static POSTED_ELSEWHERE: Advice =
    Advice { title: "A script may ask another site for content by POST", ..POSTED };

pub(super) fn check(subject: &Subject, findings: &mut Findings) {
    forms(subject, findings);
    posts(subject, findings);
}

fn forms(subject: &Subject, findings: &mut Findings) {
    let site = subject.site;
    let mut pages_with = std::collections::HashMap::<_, usize>::new();
    for form in subject.pages().flat_map(|(_, page)| &page.forms) {
        *pages_with.entry((&form.tag.shape, &form.fields)).or_default() += 1;
    }
    let named = site.all().filter(|(id, _)| subject.reach.named[*id]).map(|(_, each)| &each.url);
    let parameters: HashSet<(&str, String)> =
        named.flat_map(|url| url.query_pairs().map(|(name, _)| (url.path(), name.into_owned()))).collect();
    let total = subject.pages().count();
    for (id, page) in subject.pages().filter(|(id, _)| !site.is_sidelined(*id)) {
        for form in page.forms.iter().filter(|form| !site.is_off_site(&form.action)) {
            // A box on most pages is a short cut to them, not a gate.
            let is_everywhere = pages_with[&(&form.tag.shape, &form.fields)] > (total / 2).max(2);
            let has_plain_way =
                form.fields.iter().any(|name| parameters.contains(&(form.action.path(), name.clone())));
            let is_filter = form.action.path() == site[id].url.path() || form.fields.is_empty();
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
            let evidence = format!(
                "{} has a form that is sent to {} by {method}.",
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
