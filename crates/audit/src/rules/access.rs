//! What keeps crawlers out, or keeps them in: robots.txt, the server, traps and soft 404s.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;
use messor_browser::is_tracker;
use messor_model::{Cause, Outcome};
use url::Position;

use super::Subject;
use crate::findings::{Advice, Findings};
use crate::page::Way;
use crate::rule::Rule;
use crate::rule::Severity::{Error, Info, Warning};
use crate::site::{Id, Kind, Sham};
use crate::text::{counted, excerpt};

/// Archives' crawlers, each as robots.txt is matched against it and as it is known.
const ARCHIVES: [(&str, &str); 3] =
    [("heritrix", "heritrix"), ("archive", "archive.org_bot"), ("ia_archiver", "ia_archiver")];

static TURNED_AWAY: Advice = Advice {
    rule: Rule::CrawlerBlocked,
    title: "The server turns crawlers away",
    loss: "An archive stores the refusal instead of the page, and misses all that the page leads to.",
    fix: "In your server, firewall or CDN, give archives' crawlers the same answer as browsers. Their user agents contain names such as heritrix, archive.org_bot and messor.",
};
static ARCHIVES_FORBIDDEN: Advice = Advice {
    rule: Rule::CrawlerBlocked,
    title: "robots.txt singles out archives' crawlers",
    loss: "An archive that obeys robots.txt leaves these pages out.",
    fix: "Remove these crawlers from robots.txt. They often come in with a copied list of unwanted robots.",
};
static SITE_FORBIDDEN: Advice = Advice {
    rule: Rule::BlockedResource,
    title: "robots.txt keeps crawlers out of the site",
    loss: "An archive that obeys robots.txt gets nothing.",
    fix: "Serve a robots.txt that lets crawlers in, and forbid only what must stay out.",
};
static FORBIDDEN: Advice = Advice {
    rule: Rule::BlockedResource,
    title: "robots.txt keeps out files that pages need",
    loss: "The pages are archived without these files, so they look broken or incomplete.",
    fix: "Remove the rule from robots.txt, or make an exception beside it.",
};
static FORBIDDEN_ELSEWHERE: Advice = Advice {
    rule: Rule::BlockedResource,
    title: "Another site's robots.txt keeps out files that pages need",
    loss: FORBIDDEN.loss,
    fix: "Copy the files to your own site.",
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
    robots(subject, findings);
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
    for (token, name) in ARCHIVES {
        let rules = site.robots.rules(&site.folder(), token);
        for (id, _) in subject.pages().filter(|(id, _)| site[*id].objection.is_none()) {
            if let Some((line, pattern)) = rules.objection(&site[id].url[Position::BeforePath..]) {
                let evidence =
                    format!("Line {line} of robots.txt tells {name}: “Disallow: {}”.", excerpt(pattern, 80));
                findings.add(
                    ARCHIVES_FORBIDDEN.case(if id == site.home() { Error } else { Warning }, evidence).on(id),
                );
            }
        }
    }
}

fn robots(subject: &Subject, findings: &mut Findings) {
    let (site, home) = (subject.site, subject.site.home());
    if let Some(objection) = &site[home].objection {
        let case =
            SITE_FORBIDDEN.case(Error, format!("{} may not be fetched: {objection}.", subject.name(home)));
        return findings.add(case.about([home]).write("User-agent: *\nAllow: /"));
    }
    for (page, mention, to) in subject.mentions().filter(|(_, mention, _)| mention.way.embeds()) {
        let (resource, is_off_site) = (&site[to], site.is_off_site(&site[to].url));
        let Some(objection) = &resource.objection else { continue };
        if is_tracker(&resource.url) || resource.sham.is_some() || is_off_site && mention.way == Way::Frame {
            continue;
        }
        // It could not be fetched, so whether it brings content is not known.
        let is_doubtful = mention.way == Way::Data
            || mention.trigger.is_some() && Kind::by_name(&resource.url) == Kind::Other;
        let evidence = format!("{} needs {}, but {objection}.", subject.name(page), subject.name(to));
        let case = match is_off_site {
            true => FORBIDDEN_ELSEWHERE.case(Warning, evidence),
            false => FORBIDDEN
                .case(if is_doubtful { Warning } else { Error }, evidence)
                .write(format!("Allow: {}", resource.url.path())),
        };
        findings.add(case.group(objection).on(page).about([to]).at(&mention.tag));
    }
}

fn traps(subject: &Subject, findings: &mut Findings) {
    let site = subject.site;
    // One calendar or wiki has several families, all under one path.
    let stem = |family: &str| family[..family.find(['#', '*', '?']).unwrap_or(family.len())].to_owned();
    for trap in &site.traps {
        let last = &site[trap.last].url;
        let prefix = match last.query() {
            Some(_) if trap.members.iter().all(|&id| site[id].url.path() == last.path()) => {
                last.path().to_owned()
            }
            _ => Some(stem(&trap.family)).filter(|stem| stem != "/").unwrap_or_else(|| trap.family.clone()),
        };
        let fetched = trap.members.iter().filter(|&&id| site[id].status.is_some()).count();
        let evidence = format!(
            "After {} the audit gave up at {}: {}.",
            counted(fetched, "page"),
            subject.name(trap.last),
            trap.reason
        );
        let mut case =
            TRAP.case(Warning, evidence).subject(&excerpt(&prefix, 60)).about(trap.members.iter().copied());
        let members: HashSet<_> = trap.members.iter().collect();
        let entrances =
            subject.mentions().filter(|(_, mention, to)| mention.way == Way::Link && members.contains(to));
        let kinship =
            |to: Id| site[to].url.query_pairs().filter(|pair| last.query_pairs().contains(pair)).count();
        if let Some((page, mention, _)) = entrances.min_by_key(|&(.., to)| Reverse(kinship(to))) {
            case = case.on(page).at(&mention.tag);
        }
        findings.add(case);
    }
    for (page, link) in site.session_links.iter().filter(|(_, link)| !site.is_off_site(link)) {
        let evidence = format!("{} links to {}.", subject.name(*page), excerpt(site.short(link), 120));
        findings.add(SESSIONS.case(Warning, evidence).on(*page).about(site.find(link)));
    }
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
            subject.place(page, mention.line)
        );
        let severity = if site.is_sidelined(to) { Info } else { Warning };
        findings.add(SOFT_404.case(severity, evidence).on(page).about([mention.to, to]));
    }
}
