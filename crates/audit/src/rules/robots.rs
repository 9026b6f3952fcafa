//! What robots.txt keeps from archives, and the lines that let them in.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use messor_browser::is_tracker;
use url::{Position, Url};

use super::Subject;
use crate::change::Change;
use crate::findings::{Advice, Case, Findings};
use crate::page::Way;
use crate::robots_txt::{self, RobotsTxt, allow, literal, pattern_for};
use crate::rule::Rule;
use crate::rule::Severity::{Error, Warning};
use crate::site::{Id, Kind, Mention};
use crate::text::{common_start, excerpt};

/// Archives' crawlers, each as robots.txt is matched against it and as it is known.
const ARCHIVES: [(&str, &str); 3] =
    [("heritrix", "heritrix"), ("archive", "archive.org_bot"), ("ia_archiver", "ia_archiver")];

/// More files of one type than this share a line.
const MANY_FILES: usize = 20;
/// The endings of what a style sheet can load, and of what a script or a frame can besides.
const STYLE_PARTS: &str = ".css .png .jpg .jpeg .gif .svg .webp .avif .ico .woff .ttf .otf .eot";
const SCRIPT_PARTS: &str = ".js$ .js? .mjs .json .wasm";
const UNREAD: &str = "Some of these files may load others. The audit could not read them, so the last lines admit such files by type. An audit with --robots embeds names each one instead, also those that other rules forbid.";
const UNNAMED: &str = "Only a script names some of them, so crawlers must also be told of those.";

static ARCHIVES_FORBIDDEN: Advice = Advice {
    rule: Rule::CrawlerBlocked,
    title: "robots.txt singles out archives' crawlers",
    loss: "An archive that obeys robots.txt leaves these pages out, or files that they need.",
    fix: "Give these crawlers the same rules as others. They often come in with a copied list of unwanted robots.",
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
    fix: "Make an exception for the files in robots.txt.",
};
static FORBIDDEN_ELSEWHERE: Advice = Advice {
    rule: Rule::BlockedResource,
    title: "Another site's robots.txt keeps out files that pages need",
    loss: FORBIDDEN.loss,
    fix: "Copy the files to your own site and refer to them there.",
};

/// A line of a robots.txt that forbids something.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Ban {
    file: Url,
    line: u32,
    pattern: String,
}

impl Ban {
    fn lift(&self, pattern: &str) -> Change {
        Change::insert(&self.file, self.line, allow(pattern, &self.pattern))
    }
}

/// A file that a page needs.
struct Need<'a> {
    page: Id,
    mention: &'a Mention,
    file: Id,
}

impl Subject<'_> {
    /// `None` also if robots.txt forbids everything by being unreadable.
    fn ban(&self, id: Id) -> Option<Ban> {
        let (line, pattern) = self.site[id].forbidding.clone()?;
        Some(Ban { file: self.site.robots.file(&self.site[id].url).0, line, pattern })
    }

    /// Lets crawlers fetch a URL that robots.txt forbids.
    pub(super) fn admit(&self, id: Id) -> Change {
        let url = &self.site[id].url;
        match self.ban(id) {
            Some(ban) => ban.lift(&pattern_for(url)),
            None => Change::add(&self.site.robots.file(url).0, "User-agent: *\nAllow: /"),
        }
    }

    /// What pages embed, with each step of its redirects.
    fn needs(&self) -> impl Iterator<Item = Need<'_>> {
        let embeds = self.mentions().filter(|(_, mention, _)| mention.way.embeds());
        let steps = embeds.flat_map(|(page, mention, _)| {
            self.site.chain(mention.to).map(move |file| Need { page, mention, file })
        });
        steps.filter(|need| !is_tracker(&self.site[need.file].url) && self.site[need.file].sham.is_none())
    }
}

pub(super) fn check(subject: &Subject, findings: &mut Findings) {
    let (site, home) = (subject.site, subject.site.home());
    archives(subject, findings);
    let Some(objection) = &site[home].objection else { return files(subject, findings) };
    let folder = literal(site.folder().path());
    let change = match subject.ban(home) {
        Some(ban) if folder.starts_with(ban.pattern.trim_end_matches('*')) => ban.lift(&folder),
        _ => subject.admit(home),
    };
    let evidence = format!("{} may not be fetched: {objection}.", subject.name(home));
    findings.add(SITE_FORBIDDEN.case(Error, evidence).about([home]).change([change]));
}

fn archives(subject: &Subject, findings: &mut Findings) {
    let (site, folder) = (subject.site, subject.site.folder());
    let rules = ARCHIVES.map(|(token, _)| site.robots.rules(&folder, token));
    let pages = subject.pages().map(|(id, _)| (id, id));
    let wanted = pages.chain(subject.needs().map(|need| (need.page, need.file))).unique_by(|&(_, id)| id);
    let (mut cases, mut kept_out) = (Vec::new(), Vec::new());
    for (page, id) in
        wanted.filter(|&(_, id)| site[id].objection.is_none() && site[id].url.origin() == folder.origin())
    {
        let mut bans = BTreeMap::<_, Vec<_>>::new();
        for (archive, rules) in ARCHIVES.into_iter().zip(&rules) {
            if let Some(ban) = rules.objection(&site[id].url[Position::BeforePath..]) {
                bans.entry(ban).or_default().push(archive.1);
                kept_out.push(archive);
            }
        }
        for ((line, pattern), names) in bans {
            let (names, pattern) = (names.join(" and "), excerpt(pattern, 80));
            let evidence = format!(
                "Line {line} of robots.txt, “Disallow: {pattern}”, keeps {names} from {}.",
                subject.name(id)
            );
            let severity = if id == site.home() { Error } else { Warning };
            cases.push(ARCHIVES_FORBIDDEN.case(severity, evidence).once_for(line).on(page));
        }
    }
    let kept_out = kept_out.into_iter().unique().collect_vec();
    let changes = RobotsTxt::new(site.robots.file(&folder)).treat_like(&site.agent, &kept_out);
    cases.into_iter().for_each(|case| findings.add(case.change(changes.clone())));
}

fn files(subject: &Subject, findings: &mut Findings) {
    let site = subject.site;
    let mut bans = BTreeMap::<_, Vec<Need>>::new();
    for need in subject.needs().filter(|need| site[need.file].objection.is_some()) {
        let url = &site[need.file].url;
        match (site.is_off_site(url), subject.ban(need.file)) {
            (true, _) if need.mention.way == Way::Frame => {}
            (true, _) => findings.add(case(subject, &need).subject(url.host_str().unwrap_or_default())),
            (false, None) => findings.add(case(subject, &need).change([subject.admit(need.file)])),
            (false, Some(ban)) => bans.entry(ban).or_default().push(need),
        }
    }
    for (ban, needs) in bans {
        let host = Some(&ban.file).filter(|file| file.origin() != site.folder().origin());
        let host = host.map(|file| format!(" on {}", file.authority())).unwrap_or_default();
        let name = format!("“Disallow: {}”{host}", excerpt(&ban.pattern, 60));
        let urls = needs.iter().map(|need| need.file).unique().map(|id| &site[id].url);
        let shared = shared_patterns(urls);
        for need in &needs {
            let url = &site[need.file].url;
            let pattern = shared.get(&ending(url)).cloned().unwrap_or_else(|| pattern_for(url));
            findings.add(case(subject, need).subject(&name).save(need.file, ban.lift(&pattern)));
        }
        for need in needs.iter().unique_by(|need| need.file) {
            let lines =
                unseen_parts(subject, &ban, need).iter().map(|pattern| ban.lift(pattern)).collect_vec();
            if site[need.file].is_ok() && !subject.reach.named[need.file] {
                let change = subject.announce(need.page, need.file);
                findings.add(case(subject, need).subject(&name).change([change]).caveat(UNNAMED));
            }
            if !lines.is_empty() {
                findings.add(case(subject, need).subject(&name).change(lines).caveat(UNREAD));
            }
        }
    }
}

fn case(subject: &Subject, &Need { page, mention, file }: &Need) -> Case {
    let resource = &subject.site[file];
    // It could not be fetched, so whether it brings content is not known.
    let is_doubtful =
        mention.way == Way::Data || mention.trigger.is_some() && Kind::by_name(&resource.url) == Kind::Other;
    let objection = resource.objection.as_deref().unwrap_or_default();
    let evidence = format!("{} needs {}, but {objection}.", subject.name(page), subject.name(file));
    let case = match subject.site.is_off_site(&resource.url) {
        true => FORBIDDEN_ELSEWHERE.case(Warning, evidence),
        false => FORBIDDEN.case(if is_doubtful { Warning } else { Error }, evidence),
    };
    case.on(page).about([file]).at_mention(mention)
}

/// Such as `.png`, if it tells what the file is.
fn ending(url: &Url) -> Option<&str> {
    let dot =
        url.path().rfind('.').filter(|_| !matches!(Kind::by_name(url), Kind::Other | Kind::Document))?;
    Some(&url.path()[dot..])
}

fn folder_of(path: &str) -> &str {
    &path[..=path.rfind('/').unwrap_or_default()]
}

/// For each ending that many of the files have, one pattern for them all.
fn shared_patterns<'a>(urls: impl Iterator<Item = &'a Url>) -> HashMap<Option<&'a str>, String> {
    let by_ending = urls.filter_map(|url| Some((ending(url)?, url.path()))).into_group_map();
    let common =
        by_ending.into_iter().filter(|(_, paths)| paths.len() > MANY_FILES).map(|(ending, paths)| {
            let shared = common_start(paths.into_iter());
            (Some(ending), format!("{}*{ending}", literal(folder_of(shared))))
        });
    common.collect()
}

/// Patterns for what a file that was never read may load in turn, as far as the same rule would forbid it.
fn unseen_parts(subject: &Subject, ban: &Ban, need: &Need) -> Vec<String> {
    let (file, tag) = (&subject.site[need.file], &need.mention.tag);
    let endings = match (Kind::by_name(&file.url), &*tag.name) {
        _ if file.status.is_some() => return Vec::new(),
        (Kind::Script, _) | (_, "script" | "iframe" | "frame") => vec![STYLE_PARTS, SCRIPT_PARTS],
        (Kind::Style, _) | (Kind::Other, "link") => vec![STYLE_PARTS],
        _ => return Vec::new(),
    };
    let (rule, folder) = (robots_txt::only(&ban.pattern), folder_of(file.url.path()));
    let query = &file.url[Position::AfterPath..Position::AfterQuery];
    let stem = ban.pattern.split(['*', '?', '$']).next().unwrap_or_default();
    let is_forbidden =
        |ending: &&str| !rule.allows(&format!("{folder}part{}{query}", ending.trim_end_matches('$')));
    let endings = endings.into_iter().flat_map(|list| list.split(' ')).filter(is_forbidden);
    endings.map(|ending| format!("{stem}*{ending}")).collect()
}
