//! Seeds for the next harvest, and candidates for widening its scope.

use std::cmp::Reverse;
use std::path::Path;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;
use messor_collection::{Harvest, SEEDS, harvests_of};
use messor_frontier::read_referrals;
use messor_harvest::{Action, Taken, actions_so_far, snapshot, stored_seed_lines};
use messor_model::{path_and_query, site_name};
use messor_seeds::{Line, Seed};
use url::Url;

use crate::error::Result;
use crate::files::{SITES, accounts_of};
use crate::sites::each_account;

/// A site that is down for one harvest, or two, is not forgotten.
const HARVESTS: usize = 3;

/// Newest first. A collection's first harvest finds everything new, and so is full with `--only-new` too.
fn last_full_harvests(root: &Path) -> Result<Vec<Harvest>> {
    let (_, harvests) = harvests_of(root)?;
    let first = harvests.last().map(|first| first.name.clone());
    let is_full = |harvest: &Harvest| !harvest.is_partial() || Some(&harvest.name) == first.as_ref();
    let finished = harvests.into_iter().filter(|harvest| harvest.folder.join(SITES).exists());
    Ok(finished.filter(is_full).take(HARVESTS).collect())
}

/// The suggestions that were accepted in or since the last full harvest.
fn fresh_suggestions(root: &Path, last_full: Option<&Harvest>) -> Result<Vec<String>> {
    let mut accepted = Vec::new();
    for harvest in harvests_of(root)?
        .1
        .iter()
        .take_while(|harvest| last_full.is_none_or(|last| harvest.name >= last.name))
    {
        for Taken { action, .. } in actions_so_far(harvest)? {
            if let Action::Add { seeds, suggested: true } = action {
                accepted.extend(seeds);
            }
        }
    }
    Ok(accepted)
}

/// Gives each URL the scope and the depth that it had as a seed, in the newest list that gave it any.
fn with_scope_and_depth(urls: Vec<String>, harvests: &[Harvest]) -> Result<Vec<String>> {
    let place = |url: &Url| format!("{}{}", site_name(url), path_and_query(url));
    let mut given = HashMap::new();
    for harvest in harvests.iter().rev() {
        let mut listed: HashMap<String, Vec<Seed>> = HashMap::new();
        for line in stored_seed_lines(&harvest.folder.join(SEEDS), "=")? {
            if let Line::Seed(seed) = line? {
                listed.entry(place(&seed.url)).or_default().push(seed);
            }
        }
        given.extend(listed);
    }
    let mut lines = Vec::with_capacity(urls.len());
    for text in urls {
        match text.parse().ok().and_then(|url| Some((given.get(&place(&url))?, url))) {
            Some((seeds, url)) => lines.extend(
                seeds
                    .iter()
                    .map(|seed| Line::Seed(Seed { url: url.clone(), bare: false, ..*seed }).to_string()),
            ),
            None => lines.push(text),
        }
    }
    Ok(lines)
}

/// The home page, or the seeds with a path, of each site in scope that answered in one of the last three full
/// harvests, and the suggestions lately accepted; sorted. Before the first is finished, what it has so far.
pub fn next_seeds(root: &Path) -> Result<Vec<String>> {
    let harvests = last_full_harvests(root)?;
    let mut lists = Vec::new();
    for (age, harvest) in harvests.iter().enumerate() {
        let answered = accounts_of(harvest)?.filter_ok(|(_, account)| account.answered);
        lists.push(answered.map_ok(move |(key, account)| (key, age, account.next_seeds)));
    }
    let (mut seeds, mut last, mut paths) = (Vec::new(), None, HashSet::new());
    for site in lists.into_iter().kmerge_by(|a, b| a.as_ref().ok() < b.as_ref().ok()) {
        let (key, _, urls) = site?;
        if last.replace(key) != Some(key) {
            paths.clear();
        }
        // A path keeps the scheme and host that it had last.
        let path_of = |url: &String| url.splitn(4, '/').nth(3).unwrap_or_default().to_owned();
        let new: Vec<String> = urls.into_iter().filter(|url| !paths.contains(&path_of(url))).collect();
        paths.extend(new.iter().map(path_of));
        seeds.extend(new);
    }
    let mut seeds = if harvests.is_empty() {
        each_account(root, |account| seeds.extend(account.next_seeds))?;
        with_scope_and_depth(seeds, &harvests_of(root)?.1)?
    } else {
        with_scope_and_depth(seeds, &harvests)?
    };
    seeds.extend(fresh_suggestions(root, harvests.first())?);
    seeds.sort_unstable_by(|a, b| {
        a.split_once(':').map(|(_, rest)| rest).cmp(&b.split_once(':').map(|(_, rest)| rest))
    });
    seeds.dedup();
    Ok(seeds)
}

/// Home pages of sites outside the scope, each with the number of sites in scope that link to it; most first.
pub fn candidates(root: &Path) -> Result<Vec<(String, u64)>> {
    let mut harvests = last_full_harvests(root)?;
    if harvests.is_empty() {
        harvests.push(harvests_of(root)?.1.swap_remove(0));
    }
    // The state of older harvests may have been thrown away.
    let newest = harvests[0].name.clone();
    harvests.retain(|harvest| harvest.name == newest || harvest.has_state());
    let mut stores =
        harvests.iter().map(snapshot).flatten_ok().collect::<std::result::Result<Vec<_>, _>>()?;
    let mut sites = Vec::new();
    read_referrals(&mut stores, |home, referrers| sites.push((home, referrers)))?;
    sites.sort_unstable_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
    Ok(sites)
}
