//! The places that a collection's WARCs have gone to, and replacing what lies there.

use std::io::{self, Write};
use std::sync::atomic::AtomicBool;

use messor_bucket::{Depot, RECEIPTS, Receipt, Receipts};
use messor_collection::{Collection, Context, Disk, Journal};

use super::sending::{Earlier, Sent, send};
use crate::error::{Error, Result};

/// The URLs that were sent and could not be read back.
pub(super) fn unread(collection: &Collection) -> Journal {
    Journal::at(collection.state.join("unread-uploads.jsonl"))
}

/// Those whose receipts gave way to a later place's.
fn superseded(collection: &Collection) -> Journal {
    Journal::at(collection.root.join("uploaded-before.jsonl"))
}

pub(super) fn record(collection: &Collection, disk: &Disk, receipt: Receipt) -> Result<()> {
    let mut receipts = Receipts::clone(&*collection.receipts()?);
    let url = receipt.url();
    if let Some(old) = receipts.insert(receipt.name.clone(), receipt).filter(|old| old.url() != url) {
        superseded(collection).append(&old.url())?;
    }
    Ok(disk.replace(&collection.root.join(RECEIPTS), |file| {
        receipts.values().try_for_each(|receipt| writeln!(file, "{receipt}"))
    })?)
}

/// Every copy that is known, checked or not. Only a checked one has its size.
pub fn uploaded_copies(collection: &Collection) -> Result<Vec<Receipt>> {
    let others = [unread(collection).read_on::<String>()?, superseded(collection).read_on()?].concat();
    let mut copies = Vec::from_iter(collection.receipts()?.values().cloned());
    copies.extend(others.iter().filter_map(|url| Receipt::at(url, 0)));
    copies.sort_by_cached_key(Receipt::url);
    copies.dedup_by_key(|copy| copy.url());
    Ok(copies)
}

/// Puts the local WARC, which must have this SHA-256, in a copy's place. The caller holds the collection's lock.
pub fn replace_copy(collection: &Collection, disk: &Disk, copy: &Receipt, sha256: &str) -> Result<()> {
    let path = collection.archive().join(&copy.name);
    let new = Receipt { size: path.metadata().cannot("read", &path)?.len(), ..copy.clone() };
    let sent = Depot::new(&new.location)
        .and_then(|depot| send(&depot, collection, &new, sha256, Earlier::Outdated, &AtomicBool::new(false)));
    let failed = |source| Error::Upload { url: new.url(), source };
    let has_receipt = collection.receipts()?.get(&new.name).is_some_and(|old| old.location == new.location);
    match sent.map_err(failed)? {
        Sent::Damaged => Err(failed(io::Error::other("the local file differs from the manifest"))),
        Sent::Unread if has_receipt => Err(failed(io::Error::other("these keys may not read it back"))),
        Sent::Checked if has_receipt => record(collection, disk, new),
        _ => Ok(()),
    }
}
