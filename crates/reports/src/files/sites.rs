//! One pass over a harvest's sites, for the reports that have a line per site or per seed.

use std::collections::BTreeMap;
use std::io::{self, Write};

use messor_collection::Context;
use messor_frontier::{Account, Amount, Condition, Shelf, read_accounts, read_turned_away};
use messor_harvest::code_of;

use super::domains::{Domains, Kinds};
use super::sorted::{Sorted, csv_line};
use super::{Completeness, Leaders, SITES, Subject, gaps, heritrix};
use crate::error::Result;

const COLUMNS: &str = "site,in scope,stop reason,detail,captures,bytes,new captures,new bytes,queued,failed,\
                       forbidden by robots.txt,over quota,in traps,moved to,kind,language";

/// What the pass gathers for the other reports.
#[derive(Debug, Default)]
pub(super) struct Survey {
    pub(super) novel: Amount,
    pub(super) same_payload: Amount,
    pub(super) not_modified: Amount,
    pub(super) visited: u64,
    pub(super) seeds_crawled: u64,
    pub(super) seeds_uncrawled: u64,
    /// Of the sites in scope.
    pub(super) conditions: BTreeMap<Condition, u64>,
    pub(super) largest: Leaders<Account>,
    pub(super) blocked: Leaders<Account>,
    pub(super) failing: Leaders<Account>,
    pub(super) completeness: Completeness,
    pub(super) kinds: Kinds,
}

fn site_line(account: &Account) -> io::Result<Vec<u8>> {
    let (total, novel) = (account.total(), account.novel);
    let Account { site, detail, queued, failed, robots, over_quota, trapped, .. } = account;
    let texts =
        [site.as_str(), if account.in_scope { "yes" } else { "no" }, account.condition.name(), detail];
    let numbers =
        [&total.urls, &total.bytes, &novel.urls, &novel.bytes, queued, failed, robots, over_quota, trapped];
    let numbers = numbers.map(u64::to_string);
    let last = [account.moved_to.as_deref().unwrap_or_default(), account.kind.name(), &account.language];
    csv_line(texts.into_iter().chain(numbers.iter().map(String::as_str)).chain(last))
}

pub(super) fn write(shelf: &mut impl Shelf, subject: &Subject) -> Result<Survey> {
    let Subject { collection, harvest, disk, policy, progress, .. } = subject;
    let [mut table, mut hosts, mut seeds, mut missing] = [(); 4].map(|()| Sorted::new(&collection.state));
    let mut domains = Domains::new(&collection.state);
    let crowded = subject.digest.crowded.values().map(|url| read_turned_away(shelf, policy, url));
    let crowded = crowded.collect::<std::result::Result<Vec<_>, _>>()?;
    let (mut survey, sites) = (Survey::default(), read_accounts(shelf, policy, progress.now)?);
    disk.replace(&harvest.folder.join(SITES), |file| {
        for site in sites {
            let (account, fates) = site.map_err(io::Error::other)?;
            let size = account.total().urls;
            serde_json::to_writer(&mut *file, &account)?;
            writeln!(file)?;
            table.push_by_size(size, &site_line(&account)?)?;
            hosts.push_by_size(size, heritrix::host_line(&account).as_bytes())?;
            for seed in fates.iter().filter(|seed| seed.is_listed) {
                let code = code_of(&seed.outcome);
                *if code > 0 { &mut survey.seeds_crawled } else { &mut survey.seeds_uncrawled } += 1;
                let line = heritrix::seed_line(code, seed);
                seeds.0.push(format!("{:05}{}\t{line}", code + 10_000, seed.url).as_bytes())?;
            }
            survey.completeness.add(&account, &collection.root, harvest, |weight, line| {
                missing.push_by_size(weight, line)
            })?;
            domains.add(&account)?;
            survey.add(account);
        }
        for domain in &crowded {
            survey
                .completeness
                .add(domain, &collection.root, harvest, |weight, line| missing.push_by_size(weight, line))?;
        }
        let others = survey.completeness.sites_turned_away(progress);
        survey
            .completeness
            .add(&others, &collection.root, harvest, |weight, line| missing.push_by_size(weight, line))
    })?;
    let reports = harvest.reports();
    std::fs::create_dir_all(&reports).cannot("create", &reports)?;
    disk.replace(&reports.join("sites.csv"), |file| table.finish(COLUMNS, file))?;
    disk.replace(&reports.join("domains.csv"), |file| {
        domains.finish(file).map(|kinds| survey.kinds = kinds)
    })?;
    disk.replace(&reports.join("gaps.csv"), |file| missing.finish(gaps::COLUMNS, file))?;
    disk.replace(&reports.join("hosts-report.txt"), |file| hosts.finish(heritrix::HOSTS, file))?;
    disk.replace(&reports.join("seeds-report.txt"), |file| seeds.finish(heritrix::SEEDS, file))?;
    Ok(survey)
}

impl Survey {
    fn add(&mut self, account: Account) {
        let total = account.total();
        self.novel.add(account.novel);
        self.same_payload.add(account.same_payload);
        self.not_modified.add(account.not_modified);
        self.visited += u64::from(total.urls > 0);
        if account.in_scope {
            *self.conditions.entry(account.condition).or_default() += 1;
        }
        if account.condition == Condition::Blocked {
            self.blocked.add(total.urls, || account.clone());
        }
        if account.condition == Condition::Errors && account.in_scope {
            self.failing.add(total.urls + account.failed, || account.clone());
        }
        self.largest.add(total.urls, || account);
    }
}
