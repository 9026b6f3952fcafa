//! The newest harvest's sites and their queues, as of its last commit.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use messor_collection::{Collection, Harvest, Home, collections_in, current_of, harvests_of};
use messor_courtesy::Restraint;
use messor_frontier::{Account, Entry, Policy, Progress, Steering, read_account, read_accounts, read_queue};
use messor_harvest::{Action, actions_binding, policy_in_force, regex, restraints_in, site_named, snapshot};
use messor_model::{duration, site_key, site_matches};
use messor_store::Store;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::files::{SITES, find_account};
use crate::status::{State, status};

const URLS_SHOWN: usize = 50;
/// How long the queues are searched for a preview.
const SEARCH_TIME: Duration = Duration::from_secs(5);

/// A site that is down for one harvest, or two, is not forgotten.
const HARVESTS: usize = 3;

/// Newest first. A collection's first harvest finds everything new, and so is full with `--only-new` too.
pub(crate) fn last_full_harvests(root: &Path) -> Result<Vec<Harvest>> {
    let (_, harvests) = harvests_of(root)?;
    let first = harvests.last().map(|first| first.name.clone());
    let is_full = |harvest: &Harvest| !harvest.is_partial() || Some(&harvest.name) == first.as_ref();
    let finished = harvests.into_iter().filter(|harvest| harvest.folder.join(SITES).exists());
    Ok(finished.filter(is_full).take(HARVESTS).collect())
}

fn newest(root: &Path) -> Result<Option<(Store, Policy, Progress)>> {
    let (collection, harvest) = current_of(root)?;
    let Some(mut store) = snapshot(&harvest)? else { return Ok(None) };
    let progress = Progress::read(&mut store)?;
    Ok(Some((store, policy_in_force(&collection, &harvest)?, progress)))
}

/// Visits every site's account.
pub fn each_account(root: &Path, mut each: impl FnMut(Account)) -> Result<()> {
    let Some((mut store, policy, progress)) = newest(root)? else { return Ok(()) };
    for site in read_accounts(&mut store, &policy, progress.now)? {
        each(site?.0);
    }
    Ok(())
}

/// A site's account and the URLs that it is to get next; `None` if the harvest has not met it.
pub fn site_outlook(root: &Path, site: &str) -> Result<Option<(Account, Vec<String>)>> {
    let key = site_key(&site_named(site)?);
    let Some((mut store, policy, progress)) = newest(root)? else { return Ok(None) };
    let (account, mut next) = (read_account(&mut store, key, &policy, progress.now)?.0, Vec::new());
    read_queue(&mut store, key, |entry| (next.push(entry.url.clone()), next.len() < URLS_SHOWN).1)?;
    Ok((!account.site.is_empty()).then_some((account, next)))
}

/// The start times of the last finished harvests in which a site answered, newest first.
pub fn harvest_dates(root: &Path, site: &str, most: usize) -> Result<Vec<jiff::Timestamp>> {
    let (site, mut dates) = (site_named(site)?, Vec::new());
    for collection in collections_in(root)? {
        let (began, found) = (Instant::now(), dates.len());
        for harvest in harvests_of(&collection)?.1.iter().take_while(|_| began.elapsed() < SEARCH_TIME) {
            if dates.len() < found + most
                && find_account(harvest, &site)?.is_some_and(|account| account.answered)
            {
                dates.extend(harvest.started());
            }
        }
    }
    dates.sort_unstable_by(|a, b| b.cmp(a));
    dates.truncate(most);
    Ok(dates)
}

/// What a block would drop.
#[derive(Debug, Default, Serialize)]
pub struct Preview {
    pub urls: u64,
    pub sites: u64,
    pub examples: Vec<String>,
    /// Whether every queue was searched.
    pub complete: bool,
}

/// Finds the queued URLs of a site, or those that match a pattern.
pub fn preview_block(root: &Path, site: Option<&str>, pattern: Option<&str>) -> Result<Preview> {
    let (site, pattern) = (site.map(site_named).transpose()?, pattern.map(regex).transpose()?);
    if site.is_some() == pattern.is_some() {
        return Err(Error::Usage("name either a site or a pattern".into()));
    }
    let mut preview = Preview { complete: true, ..Preview::default() };
    if let Some(home) = Home::at(root) {
        for collection in home.collections()? {
            let part = preview_block(
                &collection,
                site.as_deref(),
                pattern.as_ref().map(|pattern| pattern.as_str()),
            )?;
            (preview.urls, preview.sites) = (preview.urls + part.urls, preview.sites + part.sites);
            preview.examples.extend(part.examples.into_iter().take(URLS_SHOWN - preview.examples.len()));
            preview.complete &= part.complete;
        }
        return Ok(preview);
    }
    let Some((mut store, ..)) = newest(root)? else { return Ok(preview) };
    let mut keys = Vec::new();
    match site.as_deref().filter(|site| !site.starts_with("*.")) {
        Some(site) => keys.push(site_key(site)),
        None => messor_frontier::Shelf::sites(&mut store, &mut |key, work| {
            keys.extend((work > 0).then_some(key))
        })?,
    }
    keys.sort_unstable();
    let is_dropped = |url: &str| match (&site, &pattern) {
        (Some(site), _) => url.parse().is_ok_and(|url| site_matches(site, messor_model::site_name(&url))),
        (_, pattern) => pattern.as_ref().is_some_and(|pattern| pattern.is_match(url)),
    };
    let limit = Instant::now() + SEARCH_TIME;
    for key in keys {
        let before = preview.urls;
        read_queue(&mut store, key, |Entry { url, .. }| {
            if is_dropped(url) {
                preview.urls += 1;
                preview.examples.extend((preview.examples.len() < URLS_SHOWN).then(|| url.to_owned()));
            }
            preview.complete = Instant::now() < limit;
            preview.complete
        })?;
        preview.sites += u64::from(preview.urls > before);
        if !preview.complete {
            break;
        }
    }
    Ok(preview)
}

/// The blocks that an action leaves in place, although it speaks of their sites.
fn blocks_in_the_way(collection: &Collection, harvest: &Harvest, action: &Action) -> Result<Vec<String>> {
    let sites: BTreeSet<String> = match action {
        Action::Add { seeds, .. } => seeds.iter().flat_map(|seed| site_named(seed)).collect(),
        Action::Unblock { site: Some(wide), .. } => actions_binding(collection, harvest)?
            .iter()
            .filter_map(|taken| taken.action.site().map(str::to_owned))
            .filter(|site| site != wide && site_matches(wide, site.trim_start_matches("*.")))
            .collect(),
        _ => return Ok(Vec::new()),
    };
    let policy = policy_in_force(collection, harvest)?;
    let blocked = sites.into_iter().filter(|site| policy.limits_of(site).restraints.is_blocked);
    Ok(blocked.map(|site| format!("{site} is still blocked, and gets no request.")).collect())
}

/// What the operator should know of an action that was just recorded, since it may do less than it says.
pub fn caveats(root: &Path, action: &Action) -> Result<Vec<String>> {
    let mut caveats = Vec::new();
    if let Some(site) = action.site() {
        let limits = restraints_in(root)?.limits_of(site);
        caveats.extend(match action.steering()? {
            Some(Steering::Restrain(Restraint::Slow { delay, .. }))
                if delay < limits.restraints.least_delay() =>
            {
                Some(format!(
                    "Another slow-down of {site} still keeps its pause at {}.",
                    duration(limits.restraints.least_delay())
                ))
            }
            Some(Steering::Restrain(Restraint::Block { is_on: false, .. }))
                if limits.restraints.is_blocked =>
            {
                Some(format!("{site} is still blocked, with all under a wider name."))
            }
            _ => None,
        });
    }
    if Home::at(root).is_some() {
        return Ok(caveats);
    }
    let (collection, harvest) = current_of(root)?;
    caveats.extend(blocks_in_the_way(&collection, &harvest, action)?);
    if !harvest.has_state() {
        return Ok(caveats);
    }
    if let Some(site) = action.site().filter(|site| !site.starts_with("*."))
        && site_outlook(root, site)?.is_none()
    {
        caveats.push(format!("The harvest has not met {site} so far; check the spelling."));
    }
    if status(root)?.state == State::Interrupted {
        caveats.push(format!(
            "No crawl is running. This takes effect with: messor crawl --out {}",
            root.display()
        ));
    }
    Ok(caveats)
}
