//! The narrow interface to durable state, and how values are packed for it.
//!
//! A key has *streams*, which only grow, and *slots*, which hold their last value. Reads see all earlier
//! writes. When writes become durable is the caller's business: see [`crate::Frontier::flush`].

use std::collections::BTreeMap;

use messor_model::Key;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The state could not be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the harvest's state: {0}")]
pub struct ShelfError(pub String);

pub(crate) type Result<T> = std::result::Result<T, ShelfError>;

/// Where the frontier keeps what is not in memory. Stream and slot numbers are below 255, and distinct.
pub trait Shelf {
    /// Adds bytes to the end of a stream.
    fn append(&mut self, key: Key, stream: u8, bytes: &[u8]);
    /// Replaces a slot's value.
    fn put(&mut self, key: Key, slot: u8, bytes: &[u8]);
    /// Up to `limit` bytes of a stream or slot, from offset `from`; fewer only at its end.
    fn read(&mut self, key: Key, stream: u8, from: u64, limit: usize) -> Result<Vec<u8>>;
    /// Records that `key` is a site, and how much work it has; 0 is none.
    fn mark(&mut self, key: Key, work: u32);
    /// Visits every marked site; in a cluster, those of this worker.
    fn sites(&mut self, each: &mut dyn FnMut(Key, u32)) -> Result<()>;
    /// Hints that these parts of these keys are read next, for a shelf on which each read is dear.
    fn expect(&mut self, _keys: &[Key], _parts: &[u8]) -> Result<()> {
        Ok(())
    }
    /// The numbers of all workers that have written to it.
    fn workers(&self) -> Vec<u32> {
        vec![0]
    }
}

/// Stream and slot numbers. Those below `INBOX` are the lanes of a site's queue; 30 to 32 are
/// left to the frontier's caller. A number is never used again for another layout.
pub(crate) mod part {
    pub(crate) const INBOX: u8 = 8;
    /// Entries that were fetched without being queued: robots.txt.
    pub(crate) const ROBOTS_FETCHES: u8 = 9;
    pub(crate) const SEEN: u8 = 10;
    pub(crate) const OUTCOMES: u8 = 11;
    pub(crate) const SITE: u8 = 12;
    pub(crate) const ROBOTS: u8 = 13;
    pub(crate) const TALLY: u8 = 14;
    pub(crate) const TURNED_AWAY: u8 = 15;
    pub(crate) const PROGRESS: u8 = 16;
    pub(crate) const INCIDENTS: u8 = 17;
    pub(crate) const MOVES: u8 = 18;
    pub(crate) const PLACES: u8 = 19;
    pub(crate) const SCRIPTED_PAGES: u8 = 20;
    pub(crate) const RENDERS: u8 = 21;
    pub(crate) const SCRIPTED_SITES: u8 = 22;
    pub(crate) const FAILURES: u8 = 23;
    pub(crate) const SEEDS: u8 = 24;
    pub(crate) const REFERRALS: u8 = 25;
    pub(crate) const STARVED_PAGES: u8 = 26;
    pub(crate) const STARVED_CURSOR: u8 = 27;
    pub(crate) const MOVED_DEPTHS: u8 = 28;
    pub(crate) const KNOWN_TEXT: u8 = 29;
    pub(crate) const LAST_PATCH: u8 = 33;
    pub(crate) const CROWD: u8 = 34;
    pub(crate) const CONDUCT: u8 = 35;
    pub(crate) const VOTES: u8 = 36;
    pub(crate) const DETOURS: u8 = 37;
    pub(crate) const SOUGHT: u8 = 38;
}

/// Whether a stream or slot is read whenever its site comes into memory. A store does well to keep these together.
pub fn is_read_on_arrival(number: u8) -> bool {
    matches!(number, part::INBOX | part::SEEN | part::SITE | part::ROBOTS | part::TALLY)
}

const SCAN_STEP: usize = 1 << 20;
const USUAL_RECORD: usize = 2 << 10;

pub(crate) fn pack(value: &impl Serialize, out: Vec<u8>) -> Vec<u8> {
    postcard::to_extend(value, out).expect("plain data packs into memory")
}

pub(crate) fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|error| ShelfError(format!("a record is damaged: {error}")))
}

pub(crate) fn put_value(shelf: &mut impl Shelf, key: Key, slot: u8, value: &impl Serialize) {
    shelf.put(key, slot, &pack(value, Vec::with_capacity(256)));
}

pub(crate) fn get_value<T: DeserializeOwned>(
    shelf: &mut impl Shelf,
    key: Key,
    slot: u8,
) -> Result<Option<T>> {
    let bytes = shelf.read(key, slot, 0, usize::MAX)?;
    if bytes.is_empty() { Ok(None) } else { unpack(&bytes).map(Some) }
}

/// Appends a value behind its length, and gives the bytes that this took.
pub fn append_record(shelf: &mut impl Shelf, key: Key, stream: u8, value: &impl Serialize) -> u64 {
    let mut room = Vec::with_capacity(256);
    room.extend([0; 4]);
    let mut record = pack(value, room);
    let length = (record.len() - 4) as u32;
    record[..4].copy_from_slice(&length.to_le_bytes());
    shelf.append(key, stream, &record);
    record.len() as u64
}

/// The value of the first record in `bytes` and the record's size, if it is there whole.
pub(crate) fn first_record(bytes: &[u8]) -> Option<(&[u8], usize)> {
    let (length, rest) = bytes.split_first_chunk::<4>()?;
    let value = rest.get(..u32::from_le_bytes(*length) as usize)?;
    Some((value, value.len() + 4))
}

/// About `step` bytes of a stream from `from` on, and more if its first record there is longer.
pub(crate) fn read_whole_records(
    shelf: &mut impl Shelf,
    (key, stream): (Key, u8),
    from: u64,
    step: usize,
) -> Result<Vec<u8>> {
    let bytes = shelf.read(key, stream, from, step)?;
    match bytes.first_chunk().map(|length| 4 + u32::from_le_bytes(*length) as usize) {
        Some(size) if size > step => shelf.read(key, stream, from, size),
        _ => Ok(bytes),
    }
}

/// The record at an offset and its size; `None` at the stream's end.
pub(crate) fn record_at<T: DeserializeOwned>(
    shelf: &mut impl Shelf,
    stream: (Key, u8),
    offset: u64,
) -> Result<Option<(T, u64)>> {
    let bytes = read_whole_records(shelf, stream, offset, USUAL_RECORD)?;
    first_record(&bytes).map(|(value, size)| Ok((unpack(value)?, size as u64))).transpose()
}

/// Visits a stream's records from offset `from` in bounded memory, each with its offset, and gives the
/// stream's length.
pub fn scan<S: Shelf, T: DeserializeOwned>(
    shelf: &mut S,
    (key, stream): (Key, u8),
    mut from: u64,
    mut each: impl FnMut(u64, T),
) -> Result<u64> {
    loop {
        let batch = records(shelf, (key, stream), &mut from)?;
        if batch.is_empty() {
            return Ok(from);
        }
        batch.into_iter().for_each(|(offset, value)| each(offset, value));
    }
}

/// The next megabyte or so of a stream's records, each with its offset. Moves `from` past them.
pub(crate) fn records<T: DeserializeOwned>(
    shelf: &mut impl Shelf,
    (key, stream): (Key, u8),
    from: &mut u64,
) -> Result<Vec<(u64, T)>> {
    let bytes = read_whole_records(shelf, (key, stream), *from, SCAN_STEP)?;
    let mut rest = bytes.as_slice();
    let mut values = Vec::new();
    while let Some((value, size)) = first_record(rest) {
        values.push((*from, unpack(value)?));
        *from += size as u64;
        rest = &rest[size..];
    }
    Ok(values)
}

/// A shelf that lasts as long as the process, for simulations and as the model of what a store must do.
#[derive(Clone, Debug, Default)]
pub struct MemoryShelf {
    parts: BTreeMap<(Key, u8), Vec<u8>>,
    sites: BTreeMap<Key, u32>,
}

impl MemoryShelf {
    /// Each stream and slot with its bytes.
    pub fn parts(&self) -> impl Iterator<Item = (Key, u8, &[u8])> {
        self.parts.iter().map(|(&(key, part), bytes)| (key, part, bytes.as_slice()))
    }
}

impl Shelf for MemoryShelf {
    fn append(&mut self, key: Key, stream: u8, bytes: &[u8]) {
        self.parts.entry((key, stream)).or_default().extend(bytes);
    }

    fn put(&mut self, key: Key, slot: u8, bytes: &[u8]) {
        self.parts.insert((key, slot), bytes.to_vec());
    }

    fn read(&mut self, key: Key, stream: u8, from: u64, limit: usize) -> Result<Vec<u8>> {
        let rest =
            self.parts.get(&(key, stream)).and_then(|all| all.get(from as usize..)).unwrap_or_default();
        Ok(rest[..rest.len().min(limit)].to_vec())
    }

    fn mark(&mut self, key: Key, work: u32) {
        self.sites.insert(key, work);
    }

    fn sites(&mut self, each: &mut dyn FnMut(Key, u32)) -> Result<()> {
        self.sites.iter().for_each(|(&key, &work)| each(key, work));
        Ok(())
    }
}
