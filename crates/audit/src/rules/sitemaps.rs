//! The site's own sitemap: whether it exists, is announced, is sound and is complete.

use itertools::Itertools;
use messor_model::site_name;
use url::Url;

use super::Subject;
use crate::change::Change;
use crate::findings::{Advice, Findings};
use crate::page::Way;
use crate::robots_txt::RobotsTxt;
use crate::rule::Rule;
use crate::rule::Severity::{Info, Warning};
use crate::site::{Id, Kind, RobotsFiles, Sham};
use crate::text::excerpt;

static MISSING: Advice = Advice {
    rule: Rule::SitemapMissing,
    title: "There is no sitemap",
    loss: "A crawler has only links to go by. It misses any page that no plain link leads to, and cannot tell what is new.",
    fix: "Put the sitemap.xml that this audit wrote on your server, or turn on your publishing system's own. Then name it in robots.txt.",
};
static ELSEWHERE: Advice = Advice {
    rule: Rule::SitemapMissing,
    title: "The sitemap is not at /sitemap.xml",
    loss: "Little: crawlers that read robots.txt find it. Those that only try the usual address do not.",
    fix: "Redirect /sitemap.xml to it.",
};
static UNANNOUNCED: Advice = Advice {
    rule: Rule::SitemapNotInRobots,
    title: "robots.txt does not name the sitemap",
    loss: "Heritrix and other crawlers learn of sitemaps from robots.txt, so they may never read yours.",
    fix: "Add this line to robots.txt.",
};
static UNREADABLE: Advice = Advice {
    rule: Rule::SitemapBroken,
    title: "The sitemap is faulty",
    loss: "A crawler may skip the faulty entries or the whole file, and miss pages that only the sitemap names.",
    fix: "Mend what generates it, or replace it with the sitemap.xml that this audit wrote. A sitemap is UTF-8 XML with full URLs, and has at most 50,000 entries and 50 MiB; split a larger one under an index.",
};
static DEAD_LINE: Advice = Advice {
    rule: Rule::SitemapBroken,
    title: "robots.txt names a sitemap that is not there",
    loss: "Crawlers miss any page that only this sitemap was to name.",
    fix: "Restore the sitemap, or take it out of robots.txt.",
};
static DEAD_ENTRIES: Advice = Advice {
    rule: Rule::SitemapBroken,
    title: "The sitemap lists dead URLs",
    loss: "Crawlers spend requests on errors. If the pages have moved, their new addresses may be missed.",
    fix: "Remove or correct these entries.",
};
static PAGES_UNLISTED: Advice = Advice {
    rule: Rule::SitemapIncomplete,
    title: "Pages are missing from the sitemap",
    loss: "A crawler gets these pages only if it follows links far enough, and does not notice when they change.",
    fix: "List every page, the later pages of lists too. The sitemap.xml that this audit wrote has them all.",
};
static FILES_UNLISTED: Advice = Advice {
    rule: Rule::SitemapIncomplete,
    title: "Documents and media are missing from the sitemap",
    loss: "Nothing, as long as a crawler reaches the pages that lead to them.",
    fix: "List them too. The sitemap.xml that this audit wrote has them all.",
};

impl Subject<'_> {
    /// The sitemaps that exist.
    pub(super) fn sitemaps(&self) -> Vec<Id> {
        let exists = |id: &Id| self.site[*id].is_ok() && self.site[*id].kind != Kind::Html;
        self.reach.sitemaps.iter().copied().filter(exists).collect()
    }

    /// Whether all of the sitemap was read, so that what it lacks is known.
    pub(super) fn knows_sitemap(&self) -> bool {
        let is_read = |&id: &Id| self.site[id].status.is_some() || self.site[id].death().is_some();
        !self.sitemaps().is_empty() && self.reach.sitemaps.iter().all(is_read)
    }
}

pub(super) fn check(subject: &Subject, findings: &mut Findings) {
    presence(subject, findings);
    soundness(subject, findings);
    if subject.knows_sitemap() {
        completeness(subject, findings);
    }
}

fn presence(subject: &Subject, findings: &mut Findings) {
    let (site, existing, folder) = (subject.site, subject.sitemaps(), subject.site.folder());
    let named = site.robots.sitemaps(&folder);
    let usual = ["/sitemap.xml", "sitemap.xml"]
        .into_iter()
        .filter_map(|name| site.find(&folder.join(name).ok()?))
        .collect_vec();
    let present = usual.iter().copied().find(|&id| existing.contains(&site.target(id)));
    let line = |url: &str| Change::add(&site.robots.file(&folder).0, format!("Sitemap: {url}"));
    match (present, existing.first(), usual.first()) {
        (Some(id), ..) => {
            let is_named = |name: &String| {
                let id = Url::parse(name).ok().and_then(|url| site.find(&url));
                id.is_some_and(|id| {
                    existing.contains(&site.target(id))
                        || site[id].status.is_none() && site[id].death().is_none()
                })
            };
            if !named.iter().any(is_named) {
                let robots = RobotsFiles::address(&folder);
                let evidence = match named.first() {
                    Some(name) => format!(
                        "{robots} names “{}”, which is not the full URL of a sitemap.",
                        excerpt(name, 120)
                    ),
                    None => format!("{robots} has no Sitemap line, although {} exists.", subject.name(id)),
                };
                findings.add(
                    UNANNOUNCED.case(Warning, evidence).about([id]).change([line(site[id].url.as_str())]),
                );
            }
        }
        (None, Some(&other), _) => {
            findings.add(
                ELSEWHERE.case(Info, format!("robots.txt names {}.", subject.name(other))).about([other]),
            );
        }
        (None, None, Some(&id)) => {
            let end = &site[site.target(id)];
            let fate = match (end.status, &end.objection) {
                _ if end.is_ok() => "answers with a web page".into(),
                (Some(status), _) => format!("answers with status {status}"),
                (None, Some(objection)) => format!("may not be fetched: {objection}"),
                (None, None) => return,
            };
            let case = MISSING.case(Warning, format!("{} {fate}.", subject.name(id)));
            let address = format!("{folder}sitemap.xml");
            let forbidden = usual.last().filter(|&&id| site[id].objection.is_some());
            let changes = forbidden.map(|&id| subject.admit(id)).into_iter();
            findings.add(
                case.about([id]).change(changes.chain((!named.contains(&address)).then(|| line(&address)))),
            );
        }
        (None, None, None) => {}
    }
}

fn soundness(subject: &Subject, findings: &mut Findings) {
    let (site, folder) = (subject.site, subject.site.folder());
    let failure = |id: Id| match site.end_of(id).map(|end| &site[end]) {
        None => Some("redirects in a circle".to_owned()),
        Some(end) if end.sham == Some(Sham::Soft404) => Some("is an error page with status 200".to_owned()),
        Some(end) => end.death(),
    };
    let part_failure = |id: Id| {
        let end = &site[site.target(id)];
        failure(id)
            .or_else(|| (end.is_ok() && end.kind == Kind::Html).then(|| "answers with a web page".into()))
    };
    let robots = RobotsTxt::new(site.robots.file(&folder));
    // `sitemap-missing` has the owner put a file there.
    let awaited = folder
        .join("sitemap.xml")
        .ok()
        .filter(|_| findings.has(Rule::SitemapMissing) && subject.sitemaps().is_empty());
    for name in site.robots.sitemaps(&folder) {
        let url = folder.join(&name).ok().filter(|url| Some(url) != awaited.as_ref());
        if let Some(id) = url.and_then(|url| site.find(&url))
            && let Some(fate) = part_failure(id)
        {
            let evidence = format!("robots.txt names {}, which {fate}.", subject.name(id));
            findings.add(DEAD_LINE.case(Warning, evidence).about([id]).change(robots.forget_sitemap(&name)));
        }
    }
    for id in subject.sitemaps() {
        for fault in &site[id].faults {
            let evidence = format!("{} {}.", subject.name(id), fault.problem);
            findings.add(UNREADABLE.case(if fault.loses { Warning } else { Info }, evidence).on(id));
        }
        let entries = site[id].mentions.iter().filter(|each| matches!(each.way, Way::Listed | Way::Part));
        for entry in entries.clone() {
            let fate = if entry.way == Way::Part { part_failure(entry.to) } else { failure(entry.to) };
            if let Some(fate) = fate {
                findings.add(
                    DEAD_ENTRIES
                        .case(Warning, format!("{} {fate}.", subject.name(entry.to)))
                        .on(id)
                        .about([entry.to]),
                );
            }
        }
        let mut pages = entries.filter(|each| each.way == Way::Listed).map(|each| &site[each.to].url);
        if let Some(first) = pages.clone().next().filter(|_| site[id].kind == Kind::Sitemap)
            && pages.all(|url| site.is_off_site(url))
        {
            let evidence = format!(
                "{} lists URLs on {}, not on {}.",
                subject.name(id),
                site_name(first),
                site_name(&folder)
            );
            findings.add(UNREADABLE.case(Warning, evidence).on(id));
        }
    }
}

fn completeness(subject: &Subject, findings: &mut Findings) {
    let site = subject.site;
    // An entry that names a copy, such as /index.html for /, stands for its original.
    let listed = site.pages().filter(|(id, _)| site[*id].is_listed);
    let covered: std::collections::HashSet<Id> =
        listed.filter_map(|(_, page)| site.find(page.canonical.as_ref()?)).collect();
    for id in site
        .worth_listing(subject.reach)
        .filter(|id| !site[*id].is_listed && !covered.contains(id) && site[*id].is_ok())
    {
        let (advice, severity) = match site[id].kind {
            Kind::Html if site[id].is_linked => (&PAGES_UNLISTED, Warning),
            Kind::Document | Kind::Media => (&FILES_UNLISTED, Info),
            _ => continue,
        };
        findings.add(
            advice
                .case(severity, format!("{} is not listed.", subject.name(id)))
                .about([id])
                .save(id, subject.add_entry(id)),
        );
    }
}
