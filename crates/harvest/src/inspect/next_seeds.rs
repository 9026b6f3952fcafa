//! Seeds for the next harvest, and candidates for widening its scope.

use std::cmp::Reverse;
use std::path::Path;

use itertools::Itertools;
use messor_frontier::read_referrals;

use super::{harvests_of, snapshot};
use crate::collection::Harvest;
use crate::error::{Error, Result};
use crate::reports::{SITES, accounts_of};

/// A site that is down for one harvest, or two, is not forgotten.
const HARVESTS: usize = 3;

/// Newest first. A collection's first harvest finds everything new, and so is full with `--only-new` too.
fn last_full_harvests(root: &Path) -> Result<Vec<Harvest>> {
    let (_, harvests) = harvests_of(root)?;
    let first = harvests.last().map(|first| first.name.clone());
    let is_full = |harvest: &Harvest| !harvest.is_partial() || Some(&harvest.name) == first.as_ref();
    let finished = harvests.into_iter().filter(|harvest| harvest.folder.join(SITES).exists());
    let full: Vec<Harvest> = finished.filter(is_full).take(HARVESTS).collect();
    if full.is_empty() {
        return Err(Error::Failed(format!("{} holds no finished harvest yet", root.display())));
    }
    Ok(full)
}

/// The home page, or the seeds with a path, of each site in scope that answered in one of the last three full
/// harvests; sorted.
pub fn next_seeds(root: &Path) -> Result<Vec<String>> {
    let harvests = last_full_harvests(root)?;
    let mut lists = Vec::new();
    for (age, harvest) in harvests.iter().enumerate() {
        let answered = accounts_of(harvest)?.filter_ok(|(_, account)| account.answered);
        lists.push(answered.map_ok(move |(key, account)| (key, age, account.next_seeds)));
    }
    let (mut seeds, mut last) = (Vec::new(), None);
    for site in lists.into_iter().kmerge_by(|a, b| a.as_ref().ok() < b.as_ref().ok()) {
        let (key, _, urls) = site?;
        if last.replace(key) != Some(key) {
            seeds.extend(urls);
        }
    }
    seeds.sort_unstable_by(|a, b| {
        a.split_once(':').map(|(_, rest)| rest).cmp(&b.split_once(':').map(|(_, rest)| rest))
    });
    Ok(seeds)
}

/// Home pages of sites outside the scope, each with the number of sites in scope that link to it; most first.
pub fn candidates(root: &Path) -> Result<Vec<(String, u64)>> {
    let mut harvests = last_full_harvests(root)?;
    // The state of older harvests may have been thrown away.
    let newest = harvests[0].name.clone();
    harvests.retain(|harvest| harvest.name == newest || harvest.database.exists());
    let mut stores = harvests.iter().map(snapshot).flatten_ok().collect::<Result<Vec<_>>>()?;
    let mut sites = Vec::new();
    read_referrals(&mut stores, |home, referrers| sites.push((home, referrers)))?;
    sites.sort_unstable_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
    Ok(sites)
}
