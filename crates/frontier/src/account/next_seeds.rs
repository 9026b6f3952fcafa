//! The seeds that stand for a site in the next harvest.

use messor_model::{DomainKind, Outcome, domain_name};

use super::{Account, Condition};
use crate::census::{Census, SeedFate};
use crate::site::Record;

fn is_root(url: &str) -> bool {
    url.splitn(4, '/').nth(3) == Some("")
}

/// A seed with a path keeps it, so that the next harvest has the same scope.
fn answering(census: &Census, seeds: &[SeedFate]) -> Vec<String> {
    let Some(home) = census.home.as_ref().map(|origin| format!("{origin}/")) else { return Vec::new() };
    let has_listed = seeds.iter().any(|seed| seed.is_listed);
    let moved_here = |seed: &SeedFate| matches!(seed.outcome, Outcome::Archived { status: 200..300, .. });
    let kept =
        seeds.iter().filter(|seed| seed.is_listed || !has_listed && !census.is_whole && moved_here(seed));
    let mut urls: Vec<String> =
        kept.map(|seed| if is_root(&seed.url) { &home } else { &seed.url }).cloned().collect();
    urls.sort();
    urls.dedup();
    if urls.is_empty() { vec![home] } else { urls }
}

/// A redirect that is not for good.
fn may_come_back(seed: &SeedFate) -> bool {
    matches!(seed.outcome, Outcome::Archived { status: 302 | 303 | 307, .. })
}

/// Junk must not multiply from one harvest to the next, and yet each name must be checked again.
pub(super) fn of(record: &Record, account: &Account, seeds: &[SeedFate]) -> Vec<String> {
    let mut urls = answering(&record.census, seeds);
    if record.portrait.has_lodger && !record.census.is_whole && !seeds.iter().any(|seed| seed.is_listed) {
        // A seed would otherwise admit its whole folder, which may be all of a platform.
        urls.retain(|url| !is_root(url));
        urls.iter_mut()
            .filter(|url| !url.ends_with('/') || url.contains('?'))
            .for_each(|url| url.push_str(" scope=below"));
    } else if account.kind == DomainKind::Farm
        && (domain_name(&record.name) != record.name || seeds.is_empty())
    {
        urls.clear();
    } else if record.portrait.is_guest
        && (account.kind == DomainKind::Platform || account.condition == Condition::Quota)
    {
        urls.retain(|url| !is_root(url));
    } else if urls.is_empty()
        && (record.portrait.leads_to_guest || record.portrait.leads_abroad && seeds.iter().any(may_come_back))
    {
        urls.extend(seeds.iter().filter(|seed| seed.is_listed).map(|seed| seed.url.clone()));
    }
    urls
}
