//! What a harvest got of each site, and why it got no more.

mod next_seeds;
mod verdict;

use std::collections::BTreeMap;
use std::time::Duration;

use messor_courtesy::Prospect;
use messor_judge::Estimate;
use messor_judge::domains::Conduct;
use messor_model::{
    Cause, DomainKind, Key, Moment, Outcome, Quota, Stage, Trap, domain_key, domain_name, site_name,
};
use serde::{Deserialize, Serialize};

use crate::census::{Amount, Answers, Census, SeedFate};
use crate::entry::Entry;
use crate::gaps::{Gap, Reason};
use crate::ledger::Tally;
use crate::policy::{Limits, Policy};
use crate::renders::{Candidate, SiteRenders};
use crate::shelf::{Result, Shelf, get_value, part, scan};
use crate::site::Record;

/// Sites that are asked of the shelf together.
const AT_ONCE: usize = 500;

/// Why a site is, or is not, being harvested.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Condition {
    /// It has not had its first turn.
    #[default]
    Waiting,
    /// It has URLs queued.
    Active,
    /// It failed, or asked for a pause, and is tried again.
    BackingOff,
    /// The operator paused it.
    Paused,
    Complete,
    Quota,
    HopLimit,
    Robots,
    /// It answers with bot challenges or block pages.
    Blocked,
    /// The job or the operator leaves it out.
    Excluded,
    Unreachable,
    Moved,
    /// Its queue is empty, but a good part of its URLs got an error or no answer.
    Errors,
}

impl Condition {
    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Active => "active",
            Self::BackingOff => "backing-off",
            Self::Paused => "paused",
            Self::Complete => "complete",
            Self::Quota => "quota",
            Self::HopLimit => "hop-limit",
            Self::Robots => "robots",
            Self::Blocked => "blocked",
            Self::Excluded => "excluded",
            Self::Unreachable => "unreachable",
            Self::Moved => "moved",
            Self::Errors => "errors",
        }
    }
}

/// One site's figures. The fields are those of a line of `sites.jsonl`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Account {
    pub site: String,
    pub in_scope: bool,
    /// Whether a URL in scope answered 2xx.
    pub answered: bool,
    /// Whether it keeps the crawler out: by block pages, by 403s, by its robots.txt, or by a wall for each page.
    pub refuses: bool,
    /// Its URLs that are refused or ask for a password. `None` in the lines that the release wrote.
    pub walled: Option<u64>,
    pub condition: Condition,
    /// The evidence for the condition.
    pub detail: String,
    pub novel: Amount,
    pub same_payload: Amount,
    pub not_modified: Amount,
    pub queued: u64,
    pub failed: u64,
    pub robots: u64,
    pub over_quota: u64,
    pub trapped: u64,
    /// Captures that count against its quota, with its embeds on other sites.
    pub charged: u64,
    pub quota: Option<u64>,
    pub pause_ms: u64,
    pub moved_to: Option<String>,
    pub next_seeds: Vec<String>,
    pub kind: DomainKind,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub evidence: String,
    /// For an alias, the origin of the main site.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alias_of: Option<String>,
    /// That of most of its pages.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub language: String,
    #[serde(skip)]
    pub gaps: Vec<Gap>,
    /// The limits that left URLs out.
    #[serde(skip)]
    pub spent_quota: Option<Quota>,
    #[serde(skip)]
    pub max_hops: Option<u16>,
}

impl Account {
    pub fn total(&self) -> Amount {
        let mut total = self.novel;
        total.add(self.same_payload);
        total.add(self.not_modified);
        total
    }

    pub fn missed(&self) -> Estimate {
        self.gaps.iter().map(Gap::missed).sum()
    }

    pub(crate) fn add_browser_gap(&mut self, shelf: &mut impl Shelf, site: Key) -> Result<()> {
        self.gaps.extend(Gap::of_browser(shelf, site)?);
        Ok(())
    }

    pub(crate) fn of(record: &Record, tally: &Tally, policy: &Policy, now: Moment) -> Self {
        let (census, limits) = (&record.census, policy.limits_of(&record.name));
        let [novel, same_payload, not_modified] = census.captures;
        let (condition, detail) = condition_of(record, tally, &limits, now);
        let excluded =
            Some(census.count(Stage::Excluded)).filter(|urls| *urls > 0 && !limits.restraints.is_blocked);
        let mut details = Vec::from_iter((!detail.is_empty()).then_some(detail));
        details.extend(excluded.map(|urls| format!("{urls} of its URLs blocked or excluded")));
        details.extend(policy.changes_to(&record.name));
        Self {
            site: record.name.clone(),
            in_scope: record.in_scope || census.home.is_some(),
            answered: census.home.is_some(),
            refuses: condition == Condition::Blocked
                || is_walled(record)
                || census.home.is_none()
                    && (condition == Condition::Robots
                        || matches!(census.answers.last_error, 401 | 403 | 451)),
            walled: Some(walled(record)),
            condition,
            detail: details.join("; "),
            novel,
            same_payload,
            not_modified,
            queued: record.queued,
            failed: census.count(Stage::Failed) + census.count(Stage::Address),
            robots: census.count(Stage::Robots),
            over_quota: census.count(Stage::Quota),
            trapped: census.count(Stage::Trap),
            charged: tally.count,
            quota: limits.max_per_site,
            pause_ms: record.pause(policy, &limits).as_millis() as u64,
            moved_to: census.moved_to.as_deref().map(str::to_owned),
            language: record.portrait.language.clone(),
            spent_quota: census.quota,
            max_hops: limits.max_hops,
            gaps: record.gaps.all(census, record.queued),
            ..Self::default()
        }
    }
}

fn walled(record: &Record) -> u64 {
    let walls = record.gaps.0.iter().filter(|gap| matches!(gap.reason, Reason::Blocked | Reason::Login));
    walls.map(|gap| gap.urls).sum()
}

fn is_walled(record: &Record) -> bool {
    // Pages that were refused by their status or as block pages are not among those that the portrait counts.
    let others = u64::from(record.census.answers.errors) + record.census.count(Stage::Failed);
    walled(record).saturating_sub(others) >= u64::from(record.portrait.pages.max(1))
}

fn condition_of(record: &Record, tally: &Tally, limits: &Limits, now: Moment) -> (Condition, String) {
    let census = &record.census;
    let trouble = record.origins.iter().find_map(|origin| origin.trouble.as_deref());
    let has = |stage| census.count(stage) > 0;
    if limits.restraints.is_blocked {
        return (Condition::Excluded, Cause::Withheld.to_string());
    }
    if record.queued > 0 {
        let wait = record.pace.not_before().since(now);
        return match trouble.filter(|trouble| trouble.prospect != Prospect::GivenUp) {
            _ if limits.restraints.is_paused => (Condition::Paused, String::new()),
            Some(trouble) => (Condition::BackingOff, trouble.cause.to_string()),
            None if record.pace.refusals() > 0 && wait > Duration::ZERO => {
                (Condition::BackingOff, "the site answers 429 or 503".into())
            }
            None => (Condition::Active, String::new()),
        };
    }
    let got_nothing = census.home.is_none();
    let given_up = trouble.map(|trouble| &trouble.cause).filter(|_| got_nothing || has(Stage::Failed));
    // What a quota left out may all have been embeds on other sites.
    let starved = limits.max_per_site.filter(|&limit| tally.noticed.is_some() && tally.count >= limit);
    let quota = census.quota.filter(|_| has(Stage::Quota)).or(starved.map(Quota::CapturesPerSite));
    let (is_failing, failures) = failures_of(census);
    match (record.halted.as_deref().or(given_up), quota, &census.moved_to) {
        (Some(cause @ Cause::Blocked(_)), ..) => (Condition::Blocked, cause.to_string()),
        (Some(cause @ Cause::RobotsUnreadable(_)), ..) => (Condition::Robots, cause.to_string()),
        (Some(cause), ..) => (Condition::Unreachable, cause.to_string()),
        _ if record.block_noticed && got_nothing => {
            (Condition::Blocked, "it answers with block pages".into())
        }
        _ if census.answers.successes == 0 && got_nothing && census.answers.errors > 0 => {
            (Condition::Errors, failures)
        }
        (_, Some(quota), _) => (Condition::Quota, format!("at {quota}")),
        (.., Some(site)) if got_nothing => (Condition::Moved, format!("to {site}")),
        _ if is_failing && census.answers.successes > 0 => (Condition::Errors, failures),
        _ if has(Stage::MaxHops) => (Condition::HopLimit, failures),
        _ if got_nothing && has(Stage::Robots) => (Condition::Robots, "robots.txt forbids it".into()),
        _ if got_nothing && has(Stage::Excluded) => (Condition::Excluded, String::new()),
        _ if got_nothing && has(Stage::Failed) && census.answers.successes == 0 => {
            (Condition::Unreachable, failures)
        }
        _ if got_nothing && has(Stage::Address) => (Condition::Unreachable, failures),
        _ if got_nothing && census.answers.successes == 0 && census.answers.missing > 0 => {
            (Condition::Errors, "all that was asked for is missing".into())
        }
        _ => (Condition::Complete, failures),
    }
}

/// Whether more failed than the odd URL that any site has, and how many did, in words.
fn failures_of(census: &Census) -> (bool, String) {
    let Answers { successes, errors, last_error, .. } = census.answers;
    let (successes, failed) = (u64::from(successes), u64::from(errors) + census.count(Stage::Failed));
    let status = if errors > 0 && last_error > 0 {
        format!(", the last status being {last_error}")
    } else {
        String::new()
    };
    let words = format!("{failed} of {} URLs failed{status}", failed + successes);
    (
        failed >= successes.max(1) || failed >= 3 && failed * 9 >= successes,
        if failed > 0 { words } else { String::new() },
    )
}

/// The URLs of a domain that were turned away since it has too many sites. `url` is one of them.
pub fn read_turned_away(shelf: &mut impl Shelf, policy: &Policy, url: &url::Url) -> Result<Account> {
    let conduct: Conduct = get_value(shelf, domain_key(site_name(url)), part::CONDUCT)?.unwrap_or_default();
    let urls = u64::try_from(conduct.turned_away).unwrap_or_default();
    let gap = match conduct.farm.filter(|_| conduct.is_made_up_throughout()) {
        Some(ties) => {
            let trap = Some(Trap::Domain { kind: DomainKind::Farm, evidence: conduct.evidence(ties) });
            Gap { trap, ..Gap::new(Reason::Domain, urls) }
        }
        None => Gap::new(Reason::Quota, urls),
    };
    Ok(Account {
        site: domain_name(site_name(url)).to_owned(),
        over_quota: urls,
        spent_quota: policy.max_sites_per_domain.map(Quota::SitesPerDomain),
        gaps: Vec::from_iter((urls > 0).then(|| Gap { example: url.to_string(), ..gap })),
        ..Account::default()
    })
}

/// A site's account and its seeds, as of the last flush.
pub fn read_account(
    shelf: &mut impl Shelf,
    site: Key,
    policy: &Policy,
    now: Moment,
) -> Result<(Account, Vec<SeedFate>)> {
    let mut record: Record = get_value(shelf, site, part::SITE)?.unwrap_or_default();
    let (is_new, mut unread, mut seeds) = (record.name.is_empty(), 0, BTreeMap::new());
    scan(shelf, (site, part::INBOX), record.inbox_read, |_, entry: Entry| {
        if record.name.is_empty() {
            record.name = entry.parsed().map(|url| site_name(&url).to_owned()).unwrap_or_default();
        }
        record.in_scope |= entry.outside == 0 && entry.payer.is_empty();
        unread += 1;
        if entry.hop_count() == 0 {
            seeds.insert(entry.url.clone(), SeedFate::of(&entry, Outcome::Queued));
        }
    })?;
    record.queued += unread;
    let mut tally = Tally::default();
    if !is_new {
        tally = get_value(shelf, site, part::TALLY)?.unwrap_or_default();
        scan(shelf, (site, part::SEEDS), 0, |_, mut fate: SeedFate| {
            fate.is_listed |= seeds.get(&fate.url).is_some_and(|known| known.is_listed);
            seeds.insert(fate.url.clone(), fate);
        })?;
    }
    let seeds: Vec<SeedFate> =
        seeds.into_values().filter(|seed| !matches!(seed.outcome, Outcome::Respelled(_))).collect();
    let mut account = Account::of(&record, &tally, policy, now);
    if account.answered {
        account.add_browser_gap(shelf, site)?;
        account.gaps.extend(unrendered(shelf, site)?);
    }
    account.in_scope |= !seeds.is_empty();
    if is_new && account.condition == Condition::Active {
        account.condition = Condition::Waiting;
    }
    verdict::pass(shelf, &record, policy, &mut account)?;
    account.next_seeds = next_seeds::of(&record, &account, &seeds);
    Ok((account, seeds))
}

/// Every site's account and seeds, in the order of their keys.
pub fn read_accounts<'a>(
    shelf: &'a mut impl Shelf,
    policy: &'a Policy,
    now: Moment,
) -> Result<impl Iterator<Item = Result<(Account, Vec<SeedFate>)>> + 'a> {
    let keys = sorted_sites(shelf)?;
    Ok((0..keys.len()).map(move |at| {
        if at % AT_ONCE == 0 {
            shelf.expect(
                &keys[at..keys.len().min(at + AT_ONCE)],
                &[part::SITE, part::INBOX, part::TALLY, part::SEEDS, part::RENDERS],
            )?;
        }
        read_account(shelf, keys[at], policy, now)
    }))
}

fn sorted_sites(shelf: &mut impl Shelf) -> Result<Vec<Key>> {
    let mut keys = Vec::new();
    shelf.sites(&mut |key, _| keys.push(key))?;
    keys.sort_unstable();
    Ok(keys)
}

/// Visits each site that must still be left alone, with how long.
pub fn read_pauses(
    shelf: &mut impl Shelf,
    now: Moment,
    mut each: impl FnMut(String, Duration),
) -> Result<()> {
    each_record(shelf, |_, Record { name, pace, .. }| {
        if pace.not_before() > now {
            each(name, pace.not_before().since(now));
        }
    })
}

pub(crate) fn each_record(shelf: &mut impl Shelf, mut each: impl FnMut(Key, Record)) -> Result<()> {
    for keys in sorted_sites(shelf)?.chunks(AT_ONCE) {
        shelf.expect(keys, &[part::SITE])?;
        for &key in keys {
            get_value(shelf, key, part::SITE)?.into_iter().for_each(|record| each(key, record));
        }
    }
    Ok(())
}

/// The pages that still wait for the browser.
fn unrendered(shelf: &mut impl Shelf, site: Key) -> Result<Option<Gap>> {
    let (renders, mut gap): (SiteRenders, _) =
        (get_value(shelf, site, part::RENDERS)?.unwrap_or_default(), None);
    scan(shelf, (site, part::SCRIPTED_PAGES), renders.read, |_, page: Candidate| {
        gap.get_or_insert_with(|| Gap { example: page.entry.url, ..Gap::new(Reason::Browser, 0) }).urls += 1;
    })?;
    Ok(gap)
}
