//! A site's gaps as people read them: one for each trap and each other reason, with the command that would fill it.

use std::path::Path;

use itertools::Itertools;
use messor_collection::{Harvest, JOB};
use messor_frontier::{Account, Gap, Reason};
use messor_judge::Estimate;
use messor_model::{DomainKind, Quota, Trap, UnsentPost, domain_name};
use serde::Serialize;

/// The further captures that a remedy allows a trap, which would otherwise never end.
const ROOM_FOR_A_TRAP: u64 = 1000;

/// The real pages and files that are estimated to be missing, with a 95% interval.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Missed {
    pub likely: u64,
    pub low: u64,
    pub high: u64,
}

impl From<Estimate> for Missed {
    fn from(estimate: Estimate) -> Self {
        Self { likely: estimate.likely(), low: estimate.low(), high: estimate.high() }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct GapRow {
    pub site: String,
    pub kind: &'static str,
    pub urls: u64,
    pub sampled: u64,
    pub real: u64,
    pub example: String,
    pub remedy: String,
    pub missed: Missed,
    pub evidence: String,
}

/// For a POSIX shell. Single quotes keep a pattern readable.
fn quoted(word: &str) -> String {
    let is_plain = word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte));
    if is_plain && !word.is_empty() { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// A pattern for the URLs of a gap, and for those that they would lead to.
fn pattern_of(gap: &Gap, site: &str) -> String {
    let path = gap.prefix().splitn(4, '/').nth(3).unwrap_or_default();
    let stem = &path[..path.find(|c: char| c.is_ascii_digit() || "?;%".contains(c)).unwrap_or(path.len())];
    let is_whole = gap.prefix() == gap.example && stem == path;
    let stem = if is_whole { path.split_inclusive('/').next().unwrap_or_default() } else { stem };
    format!(r"^https?://(www\.)?{}(:\d+)?/{}", regex::escape(site), regex::escape(stem))
}

fn options_for(gap: &Gap, urls: u64, account: &Account) -> Option<String> {
    let quota = |more: u64| format!("--max-per-site {}", account.charged + more);
    Some(match gap.reason {
        Reason::Trap => {
            let pattern = quoted(&pattern_of(gap, &account.site));
            format!("--continue --not-a-trap {pattern} {}", quota(urls + ROOM_FOR_A_TRAP))
        }
        Reason::Domain => {
            let is_farm = matches!(gap.trap, Some(Trap::Domain { kind: DomainKind::Farm, .. }));
            let (under, name) =
                if is_farm { (r"[^/]+\.", domain_name(&account.site)) } else { (r"www\.", &*account.site) };
            format!(
                "--continue --not-a-trap {}",
                quoted(&format!(r"^https?://({under})?{}[:/]", regex::escape(name)))
            )
        }
        Reason::Quota => match account.spent_quota {
            Some(Quota::SitesPerDomain(sites)) => {
                format!("--continue --max-sites-per-domain {}", sites + urls)
            }
            Some(Quota::BytesPerDomain(bytes)) => format!("--continue --max-bytes-per-domain {}", bytes * 2),
            Some(Quota::CapturesPerSite(limit)) => {
                format!("--continue --max-per-site {}", (limit * 2).max(limit + urls))
            }
            _ if account.site == "*" => format!("--continue --max-sites-per-domain {}", u32::MAX),
            _ => format!("--continue {}", quota(account.charged + urls)),
        },
        Reason::HopLimit => format!("--continue --max-hops {}", account.max_hops?.saturating_mul(2).max(1)),
        Reason::Robots => "--continue --robots ignore".into(),
        Reason::Errors => "--retry-failed".into(),
        Reason::Unfinished => "--continue".into(),
        Reason::Browser => "--continue --browser always".into(),
        Reason::Form => match gap.unsent_post() {
            None => "--continue --forms navigation",
            Some(UnsentPost::FurtherPage) => "--allow-paging-posts",
            Some(UnsentPost::OwnContent) => "--allow-script-posts",
            Some(UnsentPost::Choice) => return None,
        }
        .into(),
        Reason::Blocked
        | Reason::Login
        | Reason::Gate
        | Reason::Protocol
        | Reason::Tiles
        | Reason::PageBudget
        | Reason::Action => return None,
    })
}

fn remedy_for(gap: &Gap, urls: u64, account: &Account, root: &Path, harvest: &Harvest) -> String {
    let [root, job] = [root, &harvest.folder.join(JOB)].map(|path| quoted(&path.to_string_lossy()));
    let command = |options: &str| format!("messor crawl --out {root} {options}");
    let again = |options: &str| command(format!("--config {job} {options}").trim_end());
    match (gap.reason, options_for(gap, urls, account)) {
        (Reason::Robots, Some(options)) => format!("if you may take them: {}", command(&options)),
        (Reason::Form, Some(options)) if gap.unsent_post().is_some() => {
            format!("if you may send those, harvest again: {}", again(&options))
        }
        (Reason::Form, Some(options)) => format!("if those forms only navigate: {}", command(&options)),
        (Reason::Domain, Some(options)) => format!("if it is a real site: {}", command(&options)),
        (_, Some(options)) => command(&options),
        _ if gap.is_of_stored_walls() => {
            format!("ask the site's owner to admit the crawler, then harvest again: {}", again(""))
        }
        (Reason::Blocked, _) => {
            format!("ask the site's owner to admit the crawler, then: {}", command("--retry-failed"))
        }
        (Reason::PageBudget, _) => {
            format!(
                "unless they have no end, harvest again with more --page-actions and --page-time: {}",
                again("")
            )
        }
        (Reason::Action, _) => format!("if they change nothing, harvest again: {}", again("--traps off")),
        (Reason::Login, _) => {
            format!(
                "if the publisher grants access, harvest again with --secrets or --cookies; after a 401 or a lapse, add them to: {}",
                command("--retry-failed")
            )
        }
        (Reason::Protocol, _) => "fetch them with a tool that speaks their protocol".into(),
        _ => "ask the site's owner for a copy".into(),
    }
}

fn evidence_for(gap: &Gap) -> String {
    let words = match gap.reason {
        Reason::Trap | Reason::Domain => return gap.trap.as_ref().map(Trap::to_string).unwrap_or_default(),
        Reason::Quota => "a quota was reached",
        Reason::HopLimit => "they lie beyond the hop limit",
        Reason::Robots => "robots.txt forbids them, or could not be read",
        Reason::Blocked => "the site refuses them, or answers with block pages",
        Reason::Login => "the site asks for a password",
        Reason::Errors => "the site gave errors, or no answer",
        Reason::Unfinished => "they are still queued",
        Reason::Form => match gap.unsent_post() {
            None => "only forms lead to them",
            Some(UnsentPost::FurtherPage) => {
                "these pages are stored, but their pagers send a POST for the rest of the list"
            }
            Some(UnsentPost::OwnContent) => {
                "these pages are stored, but their scripts send a POST for content"
            }
            Some(UnsentPost::Choice) => {
                "these pages are stored, but their forms post a choice or ask for a download"
            }
        },
        Reason::Gate => "a reader must send a form to get past these pages",
        Reason::PageBudget => {
            "the browser had more to try on these pages when they hung, crashed or spent their budget"
        }
        Reason::Action => "they are named as deletions, or three like them only acknowledged an action",
        Reason::Protocol => "they are not on the web's protocols",
        Reason::Tiles => "a map may have these tiles, and more, beyond those around its first view",
        Reason::Browser => {
            "these pages are stored but not rendered, so what only their scripts load is missing"
        }
    };
    words.into()
}

pub fn gaps_of(account: &Account, root: &Path, harvest: &Harvest) -> Vec<GapRow> {
    let sorted = account
        .gaps
        .iter()
        .sorted_by_key(|gap| (gap.reason, !gap.is_of_stored_walls(), std::cmp::Reverse(gap.urls)))
        .collect_vec();
    let row = |alike: &[&Gap]| {
        let sum = |count: fn(&Gap) -> u64| alike.iter().copied().map(count).sum();
        let (first, urls) = (alike[0], sum(|gap| gap.urls));
        GapRow {
            site: account.site.clone(),
            kind: first.kind(),
            urls,
            sampled: sum(|gap| gap.sampled.into()),
            real: sum(|gap| gap.real.into()),
            example: first.example.clone(),
            remedy: remedy_for(first, urls, account, root, harvest),
            missed: alike.iter().map(|gap| gap.missed()).sum::<Estimate>().into(),
            evidence: evidence_for(first),
        }
    };
    sorted.chunk_by(|a, b| a.reason == b.reason && a.reason != Reason::Trap).map(row).collect()
}
