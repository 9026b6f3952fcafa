//! What has become of each site since the last full harvest.

use std::collections::BTreeMap;
use std::io;

use itertools::{EitherOrBoth, Itertools};
use messor_frontier::{Account, Condition};
use messor_model::DomainKind;

use super::sorted::{Sorted, csv_line};
use super::{Leaders, SITES, Subject, accounts_of};
use crate::error::Result;

/// A site has shrunk if it gave less than half its captures, and at least this many fewer.
const NOTICEABLE_LOSS: u64 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Blocking,
    Gone,
    Parked,
    /// It has turned out to be an alias, a farm or a platform.
    Sampled,
    Redirecting,
    Shrunk,
    New,
}

impl Kind {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Blocking => "blocking",
            Self::Gone => "gone",
            Self::Parked => "parked",
            Self::Sampled => "sampled",
            Self::Redirecting => "redirecting",
            Self::Shrunk => "shrunk",
            Self::New => "new",
        }
    }
}

#[derive(Debug)]
pub(super) struct Row {
    pub(super) site: String,
    pub(super) before: u64,
    pub(super) now: u64,
    pub(super) detail: String,
}

#[derive(Debug)]
pub(super) struct Change {
    /// The name of the earlier harvest.
    pub(super) since: String,
    pub(super) sites: BTreeMap<Kind, Leaders<Row>>,
}

/// `is_partial` is whether the harvest asked only for what is new.
fn compare(before: &Account, now: &Account, is_partial: bool) -> Option<(Kind, String)> {
    let (had, has) = (before.total().urls, now.total().urls);
    let reason = || format!("{} {}", now.condition.name(), now.detail).trim_end().to_owned();
    let is_cut_off = matches!(now.condition, Condition::Waiting | Condition::Active | Condition::Paused);
    let newly_walled = now.walled.zip(before.walled).map_or(0, |(now, before)| now.saturating_sub(before));
    Some(match (before.answered, now.answered, &now.moved_to) {
        // A farm has other hosts each time.
        _ if before.kind == DomainKind::Farm && now.kind != DomainKind::Ordinary => return None,
        (false, ..) if now.kind == DomainKind::Farm => return None,
        (true, ..) if now.refuses && !before.refuses && before.condition != Condition::Blocked => {
            (Kind::Blocking, reason())
        }
        (true, true, _) if newly_walled >= NOTICEABLE_LOSS.max(had / 3) => {
            (Kind::Blocking, format!("{newly_walled} more of its URLs are refused or ask for a password"))
        }
        (true, ..) if now.kind.is_sampled() && now.kind == before.kind => return None,
        (true, ..) if now.kind == DomainKind::ForSale => (Kind::Parked, now.evidence.clone()),
        (true, ..) if now.kind.is_sampled() => {
            (Kind::Sampled, format!("{}: {}", now.kind.name(), now.evidence))
        }
        (true, true, _) if before.kind == DomainKind::ForSale && now.kind == DomainKind::Ordinary => {
            (Kind::New, "it was parked".into())
        }
        (true, _, Some(site)) if before.moved_to != now.moved_to => (Kind::Redirecting, format!("to {site}")),
        (false, true, _) => (Kind::New, if now.kind.is_sampled() { now.kind.name() } else { "" }.into()),
        (true, false, _) if now.site.is_empty() && !is_partial => {
            (Kind::Gone, "no seed or link led to it".into())
        }
        _ if now.site.is_empty() || is_cut_off => return None,
        (true, false, _) if matches!(now.condition, Condition::Complete | Condition::Errors) => {
            (Kind::Gone, "it answers only errors".into())
        }
        (true, false, _) => (Kind::Gone, reason()),
        (true, true, _) if !is_partial && has * 2 < had && had - has >= NOTICEABLE_LOSS => {
            (Kind::Shrunk, if now.condition == Condition::Complete { String::new() } else { reason() })
        }
        _ => return None,
    })
}

/// The captures that are lost, with losses before all else. Of equal ones, a block comes first: it may yet be lifted.
fn gravity(kind: Kind, before: &Account, now: &Account) -> u64 {
    let (had, has) = (before.total().urls, now.total().urls);
    let (rank, captures) = match kind {
        Kind::New => (0, if now.kind.is_sampled() { 0 } else { has }),
        _ if before.kind.is_sampled() => (1, had),
        // Their pages may well be in the harvest, under another name.
        Kind::Redirecting | Kind::Sampled => (2, had),
        Kind::Shrunk => (3, had - has),
        Kind::Blocking | Kind::Gone | Kind::Parked => (3, had),
    };
    rank << 60 | captures.min(u32::MAX.into()) << 8 | u64::from(!(kind as u8))
}

/// `None` for a collection's first harvest.
pub(super) fn write(subject: &Subject) -> Result<Option<Change>> {
    let Subject { collection, harvest, disk, .. } = subject;
    let mut earlier = collection.harvests()?;
    earlier.retain(|other| other.name < harvest.name && other.folder.join(SITES).exists());
    let Some(last) = earlier.iter().rfind(|other| !other.is_partial()).or(earlier.first()) else {
        return Ok(None);
    };
    let mut change = Change { since: last.name.clone(), sites: BTreeMap::new() };
    let key = |site: &Result<_>| site.as_ref().ok().map(|(key, _): &(_, Account)| *key);
    let pairs = accounts_of(last)?.merge_join_by(accounts_of(harvest)?, |a, b| key(a).cmp(&key(b)));
    let is_partial = harvest.is_partial();
    disk.replace(&harvest.reports().join("changes.csv"), |file| {
        let mut rows = Sorted::new(&collection.state);
        for pair in pairs {
            let (before, now) = EitherOrBoth::left_and_right(pair);
            let [before, now] = [before, now].map(|site| site.transpose().map_err(io::Error::other));
            let [before, now] = [before?, now?].map(|site| site.unwrap_or_default().1);
            let Some((kind, detail)) = compare(&before, &now, is_partial) else { continue };
            let (had, has) = (before.total().urls, now.total().urls);
            let gravity = gravity(kind, &before, &now);
            let site = if now.site.is_empty() { before.site } else { now.site };
            rows.push_by_size(
                gravity,
                &csv_line([&*site, kind.name(), &had.to_string(), &has.to_string(), &detail])?,
            )?;
            let row = || Row { site, before: had, now: has, detail };
            change.sites.entry(kind).or_default().add(gravity, row);
        }
        rows.finish("site,change,captures before,captures now,detail", file)
    })?;
    Ok(Some(change))
}
