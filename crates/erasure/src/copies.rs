//! Brings uploaded copies up to date with the WARCs that were rewritten. The record of erasures says which are due.

use std::collections::BTreeMap;

use messor_collection::{Collection, Disk, Erasures, Event, Rewritten};
use messor_harvest::{replace_copy, uploaded_copies};

use crate::error::Result;

/// Tells `on_failure` of each that still has the old content.
pub(crate) fn replace_outdated(
    disk: &Disk,
    collection: &Collection,
    mut on_failure: impl FnMut(String),
) -> Result<()> {
    let (erasures, copies) = (Erasures::of(&collection.root), uploaded_copies(collection)?);
    let events = erasures.events()?;
    // With whether any version of it has lain only in the store.
    let mut latest = BTreeMap::<&str, (&Rewritten, bool)>::new();
    for event in &events {
        if let Event::Rewritten(done) = event {
            let name = done.file.trim_start_matches("archive/");
            let was_away = done.was_away || latest.get(name).is_some_and(|(_, was_away)| *was_away);
            latest.insert(name, (done, was_away));
        }
    }
    for (name, (Rewritten { sha256_after, .. }, was_away)) in latest {
        let (local, mut are_all_new) = (collection.archive().join(name), true);
        for copy in copies.iter().filter(|copy| copy.name == name) {
            let replaced = Event::Replaced { copy: copy.url(), sha256: sha256_after.clone() };
            // A harvest that has uploaded it since has deleted the local file.
            let is_sent = !local.exists() && collection.receipts()?.get(name) == Some(copy);
            if events.contains(&replaced) {
                continue;
            }
            match if is_sent { Ok(()) } else { replace_copy(collection, disk, copy, sha256_after) } {
                Ok(()) => erasures.note(disk, replaced)?,
                Err(error) => {
                    are_all_new = false;
                    on_failure(format!("{} still has the old content: {error}", copy.url()));
                }
            }
        }
        if was_away && are_all_new && collection.receipts()?.contains_key(name) {
            disk.remove(&local)?;
        }
    }
    Ok(())
}
