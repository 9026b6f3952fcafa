//! What each site is still owed of its pause or `Retry-After` when a harvest ends. It binds the next one.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use jiff::Timestamp;
use messor_collection::{Collection, Disk, Journal};
use messor_frontier::{Shelf, read_pauses};
use messor_model::Moment;
use serde::{Deserialize, Serialize};

use crate::error::Result;

const PAUSES: &str = "pauses.jsonl";

/// By site, what is left of each pause.
pub(crate) type Pauses = BTreeMap<String, Duration>;

/// With its start and not its end, so that a clock which is set back cannot make it longer than it was.
#[derive(Serialize, Deserialize)]
struct Pause {
    site: String,
    from: String,
    milliseconds: u64,
}

pub(crate) fn owed(collection: &Collection) -> Result<Pauses> {
    let (pauses, now) = (Journal::at(collection.root.join(PAUSES)).read_on::<Pause>()?, Timestamp::now());
    let left = pauses.into_iter().map(|Pause { site, from, milliseconds }| {
        let passed = Duration::try_from(now.duration_since(from.parse().unwrap_or(now))).unwrap_or_default();
        (site, Duration::from_millis(milliseconds).saturating_sub(passed))
    });
    Ok(left.filter(|(_, left)| !left.is_zero()).collect())
}

/// Adds a finished harvest's to the pauses that still run. `now` is by its clock.
pub(crate) fn record(
    collection: &Collection,
    shelf: &mut impl Shelf,
    now: Moment,
    disk: &Disk,
) -> Result<()> {
    let mut pauses = Pauses::new();
    read_pauses(shelf, now, |site, left| pauses.extend([(site, left)]))?;
    for (site, left) in owed(collection)? {
        pauses.entry(site).and_modify(|new| *new = left.max(*new)).or_insert(left);
    }
    let (path, from) = (collection.root.join(PAUSES), Timestamp::now());
    if pauses.is_empty() {
        return Ok(disk.remove(&path)?);
    }
    Ok(disk.replace(&path, |file| {
        pauses.into_iter().try_for_each(|(site, left)| {
            serde_json::to_writer(
                &mut *file,
                &Pause { site, from: format!("{from:.3}"), milliseconds: left.as_millis() as u64 + 2 },
            )?;
            writeln!(file)
        })
    })?)
}
