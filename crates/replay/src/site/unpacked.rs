//! Large payloads in temporary files, for players that seek. A gzip member has no way in but its start.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufWriter, Read};
use std::sync::{Arc, OnceLock};

use messor_collection::{Capture, Catalog, Stored};
use parking_lot::Mutex;

const MOST_BYTES: u64 = 16 << 30;
const MOST_FILES: usize = 64;

struct Entry {
    record: Capture,
    size: u64,
    /// With its length. `None` if it could not be written.
    file: OnceLock<Option<(Arc<File>, u64)>>,
}

/// The least recently used first.
#[derive(Default)]
pub(super) struct Unpacked(Mutex<VecDeque<Arc<Entry>>>);

impl Unpacked {
    /// The payload and its length. `None` if there is no room for it.
    pub(super) fn of(&self, catalog: &Catalog, stored: &Stored) -> Option<(Arc<File>, u64)> {
        let record = stored.holder();
        let entry = self.entry(record, stored.payload.length().unwrap_or(record.length))?;
        let unpack = || {
            let mut out = BufWriter::with_capacity(1 << 20, tempfile::tempfile()?);
            let length = io::copy(&mut catalog.payload_of(stored)?.take(MOST_BYTES), &mut out)?;
            io::Result::Ok((Arc::new(out.into_inner()?), length))
        };
        entry.file.get_or_init(|| unpack().ok().filter(|(_, length)| *length < MOST_BYTES)).clone()
    }

    fn entry(&self, record: &Capture, size: u64) -> Option<Arc<Entry>> {
        let mut entries = self.0.lock();
        let is_it = |entry: &Arc<Entry>| {
            entry.record.is_same_record(record) && entry.record.digest() == record.digest()
        };
        let known = entries.iter().position(is_it).and_then(|at| entries.remove(at));
        let entry = known.map_or_else(
            || {
                let held =
                    |entries: &VecDeque<Arc<Entry>>| entries.iter().map(|entry| entry.size).sum::<u64>();
                // Others need the disk too.
                let free = messor_collection::space(&std::env::temp_dir())?.0;
                let room = MOST_BYTES.min((free + held(&entries)) / 2).checked_sub(size)?;
                while entries.len() >= MOST_FILES || held(&entries) > room {
                    entries.pop_front();
                }
                Some(Arc::new(Entry { record: record.clone(), size, file: OnceLock::new() }))
            },
            Some,
        )?;
        entries.push_back(entry.clone());
        Some(entry)
    }
}
