//! Seeds for the next harvest.

use std::path::Path;

use hashbrown::{HashMap, HashSet};
use itertools::Itertools;
use messor_collection::{Harvest, SEEDS, harvests_of};
use messor_harvest::{Action, Taken, actions_so_far, stored_seed_lines};
use messor_model::{DomainKind, path_and_query, site_name};
use messor_seeds::{Line, Seed};
use url::Url;

use crate::candidates::accepted;
use crate::error::Result;
use crate::files::accounts_of;
use crate::sites::{each_account, last_full_harvests};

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

fn has_more_than_a_url(line: &str) -> bool {
    line.contains(['=', '#'])
}

/// Gives each URL the settings and routes that it had as a seed, in the newest list that gave it any.
fn with_settings(urls: Vec<String>, harvests: &[Harvest]) -> Result<Vec<String>> {
    let place = |url: &Url| format!("{}{}", site_name(url), path_and_query(url));
    let mut given = HashMap::new();
    for harvest in harvests.iter().rev() {
        let mut listed: HashMap<String, Vec<Seed>> = HashMap::new();
        let path = harvest.folder.join(SEEDS);
        for line in stored_seed_lines(&path, has_more_than_a_url)? {
            if let Line::Seed(seed) = line? {
                listed.entry(place(&seed.url)).or_default().push(seed);
            }
        }
        // The page itself may be a seed beside its routes.
        if listed.values().flatten().any(|seed| seed.url.fragment().is_some()) {
            for line in stored_seed_lines(&path, |line| !has_more_than_a_url(line))? {
                if let Line::Seed(seed) = line?
                    && let Some(seeds) = listed.get_mut(&place(&seed.url))
                {
                    seeds.push(seed);
                }
            }
        }
        given.extend(listed);
    }
    let mut lines = Vec::with_capacity(urls.len());
    for text in urls {
        match text
            .parse::<Url>()
            .ok()
            .filter(|_| !text.contains(' '))
            .and_then(|url| Some((given.get(&place(&url))?, url)))
        {
            Some((seeds, url)) => lines.extend(seeds.iter().map(|seed| {
                let mut url = url.clone();
                url.set_fragment(seed.url.fragment());
                Line::Seed(Seed { url, bare: false, ..seed.clone() }).to_string()
            })),
            None => lines.push(text),
        }
    }
    Ok(lines)
}

/// The home page, or the seeds with a path, of each site in scope that answered in one of the last three full
/// harvests, the suggestions lately accepted and the accepted candidates; sorted. Before the first is finished, what it has so far.
pub fn next_seeds(root: &Path) -> Result<Vec<String>> {
    let harvests = last_full_harvests(root)?;
    let (mut lists, is_junk) = (Vec::new(), |kind| matches!(kind, DomainKind::Farm | DomainKind::Platform));
    for (age, harvest) in harvests.iter().enumerate() {
        let answered = accounts_of(harvest)?
            .filter_ok(|(_, account)| !account.next_seeds.is_empty() || is_junk(account.kind));
        lists.push(
            answered.map_ok(move |(key, account)| (key, age, is_junk(account.kind), account.next_seeds)),
        );
    }
    let (mut seeds, mut last, mut junk, mut paths) = (Vec::new(), None, None, HashSet::new());
    for site in lists.into_iter().kmerge_by(|a, b| a.as_ref().ok() < b.as_ref().ok()) {
        let (key, _, is_junk, urls) = site?;
        if last.replace(key) != Some(key) {
            paths.clear();
        } else if junk == Some(key) {
            // An older harvest must not bring back what a newer one has found out.
            continue;
        }
        junk = is_junk.then_some(key);
        // A path keeps the scheme and host that it had last.
        let path_of = |url: &String| url.splitn(4, '/').nth(3).unwrap_or_default().to_owned();
        let new: Vec<String> = urls.into_iter().filter(|url| !paths.contains(&path_of(url))).collect();
        paths.extend(new.iter().map(path_of));
        seeds.extend(new);
    }
    let mut seeds = if harvests.is_empty() {
        each_account(root, |account| seeds.extend(account.next_seeds))?;
        with_settings(seeds, &harvests_of(root)?.1)?
    } else {
        with_settings(seeds, &harvests)?
    };
    seeds.extend(fresh_suggestions(root, harvests.first())?);
    let mut chosen = accepted(root)?;
    if !chosen.is_empty() {
        let urls = seeds.iter().filter_map(|line| Url::parse(line.split(' ').next()?).ok());
        urls.filter(|url| url.path() == "/").for_each(|url| drop(chosen.remove(site_name(&url))));
        seeds.extend(chosen.into_values());
    }
    seeds.sort_unstable_by(|a, b| {
        a.split_once(':').map(|(_, rest)| rest).cmp(&b.split_once(':').map(|(_, rest)| rest))
    });
    seeds.dedup();
    Ok(seeds)
}
