//! Keeps what harvests have learnt of their sites' traps, for the next one to start from.

use std::io::Write;

use messor_collection::{Collection, Disk};
use messor_frontier::{Legacy, Progress, Shelf};
use messor_model::Stage;

use crate::error::Result;

const LEGACY: &str = "judgements";

/// Without the file, a harvest only has to learn it all again.
pub(crate) fn read(collection: &Collection) -> Legacy {
    Legacy::from_bytes(&std::fs::read(collection.state.join(LEGACY)).unwrap_or_default())
}

pub(crate) fn record(
    collection: &Collection,
    shelf: &mut impl Shelf,
    progress: &Progress,
    disk: &Disk,
) -> Result<()> {
    let mut legacy = read(collection);
    if legacy.is_empty() && progress.count(Stage::Trap) == 0 {
        return Ok(());
    }
    legacy.update(shelf)?;
    Ok(disk.replace(&collection.state.join(LEGACY), |file| file.write_all(&legacy.to_bytes()))?)
}
