//! The finished WARCs that were last found damaged. Later harvests must not refer to what lies in them.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;

use crate::disk::Disk;
use crate::error::{Context, Result};
use crate::layout::Collection;

const DAMAGED: &str = "damaged-warcs.txt";

pub fn damaged_warcs(collection: &Collection) -> Result<BTreeSet<String>> {
    let path = collection.root.join(DAMAGED);
    let list = if path.exists() { fs::read_to_string(&path).cannot("read", &path)? } else { String::new() };
    Ok(list.lines().map(str::to_owned).collect())
}

/// Writes nothing if the list is the same, so a sound collection may be read-only.
pub fn note_damaged_warcs(collection: &Collection, names: &BTreeSet<String>) -> Result<()> {
    let (path, disk) = (collection.root.join(DAMAGED), Disk::default());
    if *names == damaged_warcs(collection)? {
        Ok(())
    } else if names.is_empty() {
        disk.remove(&path)
    } else {
        disk.replace(&path, |list| names.iter().try_for_each(|name| writeln!(list, "{name}")))
    }
}
