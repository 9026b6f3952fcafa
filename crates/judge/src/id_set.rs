//! A set of hashes in one array. Every word of a harvest is looked up in one, mostly outside the processor's caches.
//! A general hash table waits for memory twice for each, and cannot be told what is wanted next.

use std::hash::BuildHasher;
use std::hint::black_box;
use std::sync::LazyLock;

/// Random, so that no page can be written to crowd one stretch of the array.
static MULTIPLIER: LazyLock<u32> =
    LazyLock::new(|| hashbrown::DefaultHashBuilder::default().hash_one(0) as u32 | 1);
const FREE: u32 = 0;
const FEWEST_SLOTS: usize = 16;

/// It takes the ids 0 and 1 for the same.
#[derive(Debug, Default)]
pub(crate) struct IdSet {
    /// An id lies in the first slot from its home on that was free. A quarter of them at least is.
    slots: Box<[u32]>,
    len: u32,
    multiplier: u32,
}

impl IdSet {
    fn home_of(&self, id: u32) -> usize {
        // The second step parts the ids that differ by a constant.
        let mixed = id.wrapping_mul(self.multiplier);
        let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x9e37_79b1);
        ((u64::from(mixed) * self.slots.len() as u64) >> 32) as usize
    }

    /// Its slot, or the free one where it belongs.
    #[inline]
    fn place_of(&self, id: u32) -> usize {
        let mut at = self.home_of(id);
        while self.slots[at] != id && self.slots[at] != FREE {
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
        at
    }

    pub(crate) fn contains(&self, id: u32) -> bool {
        self.len > 0 && self.slots[self.place_of(id.max(1))] != FREE
    }

    /// Tells whether it is new.
    #[inline]
    pub(crate) fn insert(&mut self, id: u32) -> bool {
        self.reserve(1);
        let slot = &mut self.slots[self.place_of(id.max(1))];
        let is_new = std::mem::replace(slot, id.max(1)) == FREE;
        self.len += u32::from(is_new);
        is_new
    }

    #[inline]
    pub(crate) fn reserve(&mut self, more: usize) {
        if (self.len() + more) * 4 > self.slots.len() * 3 {
            self.grow(((self.len() + more) * 2).max(self.slots.len() * 2).max(FEWEST_SLOTS));
        }
    }

    #[cold]
    fn grow(&mut self, slots: usize) {
        let larger = Self { slots: vec![FREE; slots].into(), len: self.len, multiplier: *MULTIPLIER };
        for id in std::mem::replace(self, larger).ids() {
            self.slots[self.place_of(id)] = id;
        }
    }

    /// Has the processor fetch the homes of these ids all at once.
    pub(crate) fn expect(&self, ids: impl Iterator<Item = u32>) {
        if self.len > 0 {
            black_box(ids.fold(0, |all, id| all | self.slots[self.home_of(id)]));
        }
    }

    pub(crate) fn ids(&self) -> Vec<u32> {
        let (mut ids, mut count) = (vec![FREE; self.len() + 1], 0);
        // Without a branch, which would be mispredicted for every other slot.
        for &id in &self.slots {
            ids[count] = id;
            count += usize::from(id != FREE);
        }
        ids.truncate(count);
        ids
    }

    pub(crate) fn len(&self) -> usize {
        self.len as usize
    }

    pub(crate) fn weight(&self) -> usize {
        size_of_val(&*self.slots)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_what_a_plain_set_does() {
        let mut rng = fastrand::Rng::with_seed(1);
        for range in [4, 100, 20_000, u32::MAX] {
            let (mut set, mut model) = (IdSet::default(), std::collections::BTreeSet::new());
            for _ in 0..10_000 {
                let id = rng.u32(..range);
                set.expect([id].into_iter());
                assert_eq!(set.contains(id), model.contains(&id.max(1)));
                assert_eq!(set.insert(id), model.insert(id.max(1)));
            }
            let mut ids = set.ids();
            ids.sort_unstable();
            assert_eq!((set.len(), ids), (model.len(), Vec::from_iter(model)));
        }
    }
}
