//! Changes since the last fold: by key in memory, and in order for the journal.

use hashbrown::HashMap;
use messor_model::Key;

use crate::{Result, damaged};

/// What the allocator and the table take for a key and for a part, beyond the bytes.
const KEY_OVERHEAD: usize = 80;
const PART_OVERHEAD: usize = 56;

/// One write.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Change<'a> {
    pub(crate) key: Key,
    pub(crate) kind: Kind,
    pub(crate) bytes: &'a [u8],
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Append(u8),
    Put(u8),
    Mark(u32),
}

impl<'a> Change<'a> {
    pub(crate) fn write(&self, journal: &mut Vec<u8>) {
        let head = (self.key.0.to_le_bytes(), self.kind, self.bytes.len());
        *journal = postcard::to_extend(&head, std::mem::take(journal)).expect("plain data packs into memory");
        journal.extend_from_slice(self.bytes);
    }

    pub(crate) fn read(journal: &mut &'a [u8]) -> Result<Self> {
        let ((key, kind, length), rest) = postcard::take_from_bytes(journal).map_err(damaged)?;
        let bytes;
        (bytes, *journal) = rest.split_at_checked(length).ok_or_else(|| damaged("the journal ends early"))?;
        Ok(Self { key: Key(u64::from_le_bytes(key)), kind, bytes })
    }
}

/// The new end of a stream, or the new value of a slot.
#[derive(Debug)]
pub(crate) struct Part {
    pub(crate) number: u8,
    pub(crate) is_slot: bool,
    pub(crate) bytes: Vec<u8>,
}

#[derive(Debug, Default)]
pub(crate) struct KeyChanges {
    pub(crate) work: Option<u32>,
    pub(crate) parts: Vec<Part>,
}

#[derive(Debug, Default)]
pub(crate) struct Changes {
    pub(crate) keys: HashMap<Key, KeyChanges>,
    /// About how much memory they take.
    pub(crate) weight: usize,
}

impl Changes {
    pub(crate) fn apply(&mut self, change: Change) {
        let changes = self.keys.entry(change.key).or_insert_with(|| {
            self.weight += KEY_OVERHEAD;
            KeyChanges::default()
        });
        let (number, is_slot) = match change.kind {
            Kind::Append(number) => (number, false),
            Kind::Put(number) => (number, true),
            Kind::Mark(work) => return changes.work = Some(work),
        };
        let at = changes.parts.iter().position(|part| part.number == number).unwrap_or_else(|| {
            self.weight += PART_OVERHEAD;
            changes.parts.reserve_exact(1);
            changes.parts.push(Part { number, is_slot, bytes: Vec::new() });
            changes.parts.len() - 1
        });
        let bytes = &mut changes.parts[at].bytes;
        let before = bytes.capacity();
        if is_slot {
            bytes.clear();
        }
        bytes.extend_from_slice(change.bytes);
        self.weight += bytes.capacity() - before;
    }

    pub(crate) fn part(&self, key: Key, number: u8) -> Option<&Part> {
        self.keys.get(&key)?.parts.iter().find(|part| part.number == number)
    }
}
