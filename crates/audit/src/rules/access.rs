//! What keeps crawlers out, or keeps them in: the server, traps and soft 404s.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;
use messor_model::{Cause, Outcome};
use url::Position;

use super::Subject;
use crate::findings::{Advice, Findings};
use crate::page::Way;
use crate::robots_txt::{self, RobotsTxt, literal};
use crate::rule::Rule;
use crate::rule::Severity::{Error, Info, Warning};
use crate::site::{Id, Sham, Trap};
use crate::text::{common_start, counted, excerpt, number};

static TURNED_AWAY: Advice = Advice {
    rule: Rule::CrawlerBlocked,
    title: "The server turns crawlers away",
    loss: "An archive stores the refusal instead of the page, and misses all that the page leads to.",
    fix: "In your server, firewall or CDN, give archives' crawlers the same answer as browsers. Their user agents contain names such as heritrix, archive.org_bot and messor.",
};
static TRAP: Advice = Advice {
    rule: Rule::CrawlerTrap,
    title: "Links go on without end",
    loss: "A crawler spends its allowance for your site on these URLs, and may stop before it has the real pages.",
    fix: "Link only to dates, pages and filters that have content, and answer the others with status 404. If they are all views of pages that exist anyway, forbid them in robots.txt.",
};
static SESSIONS: Advice = Advice {
    rule: Rule::CrawlerTrap,
    title: "Links carry a session id",
    loss: "Every visit sees new URLs, so a crawler may store the same page over and over, and links between archived pages break.",
    fix: "Keep the session in a cookie, and link to the plain URL.",
};
static SOFT_404: Advice = Advice {
    rule: Rule::Soft404,
    title: "Missing pages answer as if they existed",
    loss: "Error pages are archived as content, and can hide the last good copy of a page that was removed.",
    fix: "Answer a missing page with status 404, or 410 if it was removed, and do not redirect it. The page that readers see can stay as it is.",
};

pub(super) fn check(subject: &Subject, findings: &mut Findings) {
    refusals(subject, findings);
    traps(subject, findings);
    soft_404s(subject, findings);
}

fn refusals(subject: &Subject, findings: &mut Findings) {
    let site = subject.site;
    for (id, resource) in site.all().filter(|(id, each)| subject.reach.reader[*id] && each.is_in_scope()) {
        let fate = match (&resource.discrimination, resource.block, &resource.outcome) {
            (Some(fate), ..) => fate.clone(),
            (_, Some(kind), _) => format!("messor gets a block page ({kind})"),
            (.., Some(Outcome::Unreached(cause @ Cause::Blocked(_)))) => cause.to_string(),
            _ => continue,
        };
        findings.add(TURNED_AWAY.case(Error, format!("{}: {fate}.", subject.name(id))).about([id]));
    }
}

fn traps(subject: &Subject, findings: &mut Findings) {
    let site = subject.site;
    // One calendar or wiki has several families, all under one path.
    let stem = |family: &str| family[..family.find(['#', '*', '?']).unwrap_or(family.len())].to_owned();
    // What robots.txt forbids traps no crawler that obeys it.
    for trap in site.traps.iter().filter(|trap| site[trap.last].objection.is_none()) {
        let last = &site[trap.last].url;
        let prefix = match last.query() {
            Some(_) if trap.members.iter().all(|&id| site[id].url.path() == last.path()) => {
                last.path().to_owned()
            }
            _ => Some(stem(&trap.family)).filter(|stem| stem != "/").unwrap_or_else(|| trap.family.clone()),
        };
        let fetched = trap.members.iter().filter(|&&id| site[id].status.is_some()).count();
        let evidence = format!(
            "The audit met {} of this kind, fetched {}, and gave up at {}: {}.",
            counted(trap.members.len(), "URL"),
            number(fetched),
            subject.name(trap.last),
            trap.reason
        );
        let mut case =
            TRAP.case(Warning, evidence).subject(&excerpt(&prefix, 60)).about(trap.members.iter().copied());
        let members: HashSet<Id> = trap.members.iter().copied().collect();
        if let Some(pattern) = fence(subject, trap) {
            case = case.change([RobotsTxt::new(site.robots.file(last)).forbid(&site.agent, &pattern)]);
        }
        let entrances =
            subject.mentions().filter(|(_, mention, to)| mention.way == Way::Link && members.contains(to));
        let kinship =
            |to: Id| site[to].url.query_pairs().filter(|pair| last.query_pairs().contains(pair)).count();
        if let Some((page, mention, _)) = entrances.min_by_key(|&(.., to)| Reverse(kinship(to))) {
            case = case.on(page).at_mention(mention);
        }
        findings.add(case);
    }
    for (page, link) in site.session_links.iter().filter(|(_, link)| !site.is_off_site(link)) {
        let evidence = format!("{} links to {}.", subject.name(*page), excerpt(site.short(link), 120));
        findings.add(SESSIONS.case(Warning, evidence).on(*page).about(site.find(link)));
    }
}

/// A pattern for robots.txt that forbids a trap, and neither a real page nor the only way to one.
fn fence(subject: &Subject, trap: &Trap) -> Option<String> {
    let (site, last) = (subject.site, &subject.site[trap.last].url);
    let path = |id: Id| &site[id].url[Position::BeforePath..];
    let shared = common_start(trap.members.iter().map(|&id| path(id)));
    let stem = &shared[..=shared.rfind(['/', '?', '&', '='])?];
    let names =
        last.query().into_iter().flat_map(|query| query.split('&')).filter_map(|pair| pair.split_once('='));
    let by_name = names.map(|(name, _)| format!("{}?*{}=", literal(last.path()), literal(name)));
    [literal(stem)].into_iter().chain(by_name).find(|pattern| {
        let fence = robots_txt::only(pattern);
        let is_behind = |&id: &Id| site[id].url.origin() == last.origin() && !fence.allows(path(id));
        let behind: HashSet<Id> = site.all().map(|(id, _)| id).filter(is_behind).collect();
        trap.members.iter().all(|id| behind.contains(id))
            && !behind.iter().any(|&id| subject.reach.counted[id])
            && !site.hides_behind(subject.reach, &behind)
    })
}

fn soft_404s(subject: &Subject, findings: &mut Findings) {
    let site = subject.site;
    for (asked, ended, _) in &site.answered_probes {
        let detour = if asked == ended {
            String::new()
        } else {
            format!(", after a redirect to {}", excerpt(site.short(ended), 120))
        };
        let evidence = format!("The made-up {} answers with status 200{detour}.", site.short(asked));
        findings.add(SOFT_404.case(Warning, evidence).on(site.home()));
    }
    let links = subject
        .mentions()
        .filter(|(_, mention, to)| mention.way == Way::Link && site[*to].sham == Some(Sham::Soft404));
    for (page, mention, to) in links.unique_by(|&(page, _, to)| (page, to)) {
        let evidence = format!(
            "{} leads to an error page with status 200. It is linked from {}.",
            subject.name(mention.to),
            subject.places(page, mention)
        );
        let severity = if site.is_sidelined(to) { Info } else { Warning };
        findings.add(SOFT_404.case(severity, evidence).on(page).about([mention.to, to]));
    }
}
