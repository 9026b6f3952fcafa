//! What a harvest got of each target, by the seed that its log names on each line.

use std::collections::{BTreeSet, HashMap};

use messor_collection::{Collection, Harvest, SEEDS};
use messor_frontier::Condition;
use messor_model::site_name;
use messor_seeds::Line;
use url::Url;

use crate::error::Result;
use crate::target::place_of;
use crate::{Outcome, Verdict};

/// The log has only the start of a very long seed.
const TELLING: usize = 250;
const ROBOTS_CODE: i32 = -9998;

fn url_of(seed: &str) -> Option<Url> {
    if let Ok(Line::Seed(seed)) = seed.parse() { Some(seed.url) } else { None }
}

fn key_of(url: &Url) -> String {
    place_of(url).chars().take(TELLING).collect()
}

/// A run's own harvest is the first after `follows` that has its seeds. Somebody may have begun another.
pub(super) fn harvest_of(
    collection: &Collection,
    follows: &str,
    seeds: &[(i64, String)],
) -> Result<Option<Harvest>> {
    let wanted: BTreeSet<String> =
        seeds.iter().filter_map(|(_, seed)| url_of(seed)).map(|url| key_of(&url)).collect();
    for name in messor_collection::names_in(&collection.root.join("harvests"))?
        .iter()
        .filter(|name| name.as_str() > follows)
    {
        let (harvest, mut listed) = (collection.harvest(name), BTreeSet::new());
        if !harvest.folder.join(SEEDS).is_file() {
            continue;
        }
        for line in messor_harvest::stored_seed_lines(&harvest.folder.join(SEEDS), |_| true)? {
            listed.extend(if let Line::Seed(seed) = line? { Some(key_of(&seed.url)) } else { None });
        }
        if listed == wanted {
            return Ok(Some(harvest));
        }
    }
    Ok(None)
}

/// A seed's captures, and the last answer to itself or to where it redirects.
#[derive(Clone, Default)]
struct Tally {
    outcome: Outcome,
    has_answered: bool,
    is_refused: bool,
    status: i32,
}

pub(super) fn of(harvest: &Harvest, seeds: &[(i64, String)]) -> Result<Vec<(i64, Outcome)>> {
    let mut tallies = HashMap::<String, Tally>::new();
    // A target's own URL may have been fetched for another that redirects to it.
    let mut was_fetched: HashMap<String, bool> =
        seeds.iter().filter_map(|(_, seed)| Some((key_of(&url_of(seed)?), false))).collect();
    harvest.read_log(|line| {
        let Ok(seed) = Url::parse(line.seed) else { return };
        let tally = tallies.entry(key_of(&seed)).or_default();
        let is_blocked = line.has_note("blocked:");
        let is_capture = matches!(line.status, 200..300 | 304) && !is_blocked && !line.has_note("notStored");
        if is_capture {
            Url::parse(line.url)
                .ok()
                .and_then(|url| was_fetched.get_mut(&key_of(&url)))
                .into_iter()
                .for_each(|was| *was = true);
            (tally.outcome.captures, tally.outcome.bytes) =
                (tally.outcome.captures + 1, tally.outcome.bytes + line.size.unwrap_or(0));
            tally
                .outcome
                .gists
                .extend(line.note("gist:").and_then(|gist| u32::from_str_radix(gist, 16).ok()));
        }
        if line.hops.chars().all(|hop| matches!(hop, '-' | 'R')) {
            tally.has_answered |= is_capture;
            (tally.status, tally.is_refused) =
                (line.status, is_blocked || matches!(line.status, 401 | 403 | 429 | 451 | ROBOTS_CODE));
        }
    })?;
    let is_partial = harvest.is_partial();
    let outcome = |seed: &str| -> Result<Outcome> {
        let Some(url) = url_of(seed) else { return Ok(Outcome::default()) };
        let tally = tallies.get(&key_of(&url)).cloned().unwrap_or_default();
        let account = messor_reports::find_account(harvest, site_name(&url))?.unwrap_or_default();
        // A redirect to what another target has fetched ends without a line of its own.
        let moved_to = account
            .moved_to
            .as_deref()
            .map(|site| messor_reports::find_account(harvest, site))
            .transpose()?
            .flatten();
        let leads_on = matches!(tally.status, 300..400) && moved_to.as_ref().unwrap_or(&account).answered;
        let has_answered = tally.has_answered || was_fetched[&key_of(&url)] || leads_on;
        // What it has moved to counts as its site.
        let of_site = account.total().urls + moved_to.map_or(0, |site| site.total().urls);
        let verdict = match account.condition {
            Condition::Blocked => Verdict::Blocks,
            _ if has_answered => Verdict::Harvested,
            _ if tally.is_refused || account.refuses => Verdict::Blocks,
            Condition::Excluded => Verdict::Excluded,
            _ if tally.status
                == messor_harvest::code_of(&messor_model::Outcome::Excluded { rule: String::new() }) =>
            {
                Verdict::Excluded
            }
            _ => Verdict::Fails,
        };
        let detail = match tally.status {
            _ if has_answered && matches!(account.condition, Condition::Complete | Condition::HopLimit) => {
                String::new()
            }
            ROBOTS_CODE => "robots.txt forbids it".into(),
            status @ 400.. if !has_answered && account.condition != Condition::Blocked => {
                format!("it answers with status {status}")
            }
            _ if account.condition == Condition::Moved => format!("it redirects {}", account.detail),
            _ if account.detail.is_empty() => account.condition.name().into(),
            _ => account.detail,
        };
        Ok(Outcome { verdict, detail, is_partial, of_site, ..tally.outcome })
    };
    seeds.iter().map(|(id, seed)| Ok((*id, outcome(seed)?))).collect()
}
