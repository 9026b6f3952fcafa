//! Sites outside the scope that may belong to the nation's web, and what a curator has made of them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;

use hashbrown::HashMap;
use itertools::Itertools;
use messor_collection::{Harvest, Journal, harvests_of};
use messor_frontier::{Account, Referred, read_referrals};
use messor_harvest::{Action, Source, policy_in_force, snapshot, steer};
use messor_model::{count, domain_key, site_key, site_name};
use messor_seeds::Line;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files::accounts_of;
use crate::sites::{each_account, last_full_harvests};
use crate::status::{State, status};

const FILE: &str = "candidates.jsonl";
const LINKERS_SHOWN: usize = 3;
/// As many as one action can add.
const MOST_AT_ONCE: usize = 10_000;

#[derive(Debug, Serialize)]
pub struct Candidate {
    pub home: String,
    /// The sites in scope that link to it, their domains, and the names of a few. Junk does not count.
    pub sites: u64,
    pub domains: u64,
    pub linked_from: Vec<String>,
    /// Of its home page; empty if that was not looked at.
    pub language: String,
    pub title: String,
    /// Whether that is a `--language` of the harvest.
    pub is_national: bool,
    #[serde(skip)]
    linkers: Vec<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Choice {
    Accepted,
    Rejected,
}

/// A line of `candidates.jsonl`; of a site's lines the last counts.
#[derive(Serialize, Deserialize)]
struct Decision {
    time: String,
    decision: Choice,
    homes: Vec<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    by: String,
}

/// By site, its home page and the last choice.
fn decisions(root: &Path) -> Result<BTreeMap<String, (String, Choice)>> {
    let mut all = BTreeMap::new();
    for Decision { decision, homes, .. } in Journal::at(root.join(FILE)).read_on()? {
        all.extend(homes.into_iter().filter_map(|home| Some((site_of(&home)?, (home, decision)))));
    }
    Ok(all)
}

fn site_of(home: &str) -> Option<String> {
    if let Ok(Line::Seed(seed)) = home.parse() { Some(site_name(&seed.url).to_owned()) } else { None }
}

/// By site, the home pages that were accepted.
pub(crate) fn accepted(root: &Path) -> Result<BTreeMap<String, String>> {
    let all = decisions(root)?.into_iter().filter(|(_, (_, choice))| *choice == Choice::Accepted);
    Ok(all.map(|(site, (home, _))| (site, home)).collect())
}

/// Remembers a choice. Accepted sites also join the harvest, unless that is finished.
pub fn decide(root: &Path, typed: &[String], decision: Choice, source: Source) -> Result<()> {
    if !(1..=MOST_AT_ONCE).contains(&typed.len()) {
        return Err(Error::Usage(format!("name from 1 to {MOST_AT_ONCE} sites at a time")));
    }
    let home = |typed: &String| match typed.parse() {
        Ok(line @ Line::Seed(_)) => Ok(line.to_string()),
        Ok(_) => Err(Error::Usage(format!("{typed:?} is not a site"))),
        Err(problem) => Err(Error::Usage(format!("not a site: {problem}"))),
    };
    let homes = typed.iter().map(home).collect::<Result<Vec<_>>>()?;
    let is_over = harvests_of(root)?.1[0].has_summary() || status(root)?.state == State::Finished;
    let line =
        Decision { time: format!("{:.3}", jiff::Timestamp::now()), decision, homes, by: source.by.clone() };
    Journal::at(root.join(FILE)).append(&line)?;
    if decision == Choice::Accepted && !is_over {
        steer(root, Action::Add { seeds: line.homes, suggested: false }, source)?;
    }
    Ok(())
}

fn each_site(root: &Path, harvests: &[Harvest], mut each: impl FnMut(u32, Account)) -> Result<()> {
    let mut each = |account: Account| each(site_key(&account.site).0 as u32, account);
    for harvest in harvests.iter().rev() {
        match harvest.has_summary() {
            true => accounts_of(harvest)?.try_for_each(|site| site.map(|(_, account)| each(account)))?,
            false => each_account(root, &mut each)?,
        }
    }
    Ok(())
}

/// The best `most` of those that await a decision, and how many do: first those in the nation's languages, and then
/// those that the most domains link to.
pub fn candidates(root: &Path, most: usize) -> Result<(Vec<Candidate>, u64)> {
    let ((collection, all), mut harvests) = (harvests_of(root)?, last_full_harvests(root)?);
    if harvests.is_empty() || !all[0].has_summary() && harvests[0].name != all[0].name {
        harvests.insert(0, all[0].clone());
    }
    // The state of older harvests may have been thrown away.
    let newest = harvests[0].name.clone();
    harvests.retain(|harvest| harvest.name == newest || harvest.has_state());
    let (languages, decided) = (policy_in_force(&collection, &harvests[0])?.languages, decisions(root)?);
    // `None` for junk.
    let mut domains: HashMap<u32, Option<u32>> = HashMap::new();
    each_site(root, &harvests, |site, account| {
        domains.insert(site, (!account.kind.is_sampled()).then(|| domain_key(&account.site).0 as u32));
    })?;

    let mut stores =
        harvests.iter().map(snapshot).flatten_ok().collect::<std::result::Result<Vec<_>, _>>()?;
    let mut found = Vec::new();
    read_referrals(&mut stores, |Referred { home, mut linkers, language, title }| {
        let domain_of = |site: &u32| domains.get(site).copied().unwrap_or(Some(*site));
        linkers.retain(|site| domain_of(site).is_some());
        if !linkers.is_empty() && site_of(&home).is_some_and(|site| !decided.contains_key(&site)) {
            let (sites, domains) =
                (linkers.len() as u64, linkers.iter().map(domain_of).unique().count() as u64);
            let linkers = linkers.into_iter().sorted().unique_by(domain_of).take(LINKERS_SHOWN).collect();
            let is_national = languages.contains(&language);
            found.push(Candidate {
                home,
                sites,
                domains,
                linked_from: Vec::new(),
                language,
                title,
                is_national,
                linkers,
            });
        }
    })?;
    let rank = |site: &Candidate| Reverse((site.is_national, site.domains, site.sites));
    found.sort_unstable_by(|a, b| (rank(a), &a.home).cmp(&(rank(b), &b.home)));
    let total = found.len() as u64;
    found.truncate(most);

    let mut names: HashMap<u32, String> =
        found.iter().flat_map(|site| &site.linkers).map(|site| (*site, String::new())).collect();
    each_site(root, &harvests, |site, account| {
        names.get_mut(&site).into_iter().for_each(|name| name.clone_from(&account.site))
    })?;
    for site in &mut found {
        site.linked_from = site
            .linkers
            .iter()
            .map(|linker| names[linker].clone())
            .filter(|name| !name.is_empty())
            .sorted()
            .collect();
    }
    Ok((found, total))
}

/// As a line of a seed list.
impl Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} # linked from {}", self.home, count(self.sites, "site").replace(',', ""))?;
        if self.language.is_empty() {
            return Ok(());
        }
        let more = if self.sites > self.linked_from.len() as u64 { ", …" } else { "" };
        write!(
            f,
            " in {} ({}{more}); language {}",
            count(self.domains, "domain"),
            self.linked_from.join(", "),
            self.language
        )?;
        if self.title.is_empty() { Ok(()) } else { write!(f, "; {:?}", self.title) }
    }
}
