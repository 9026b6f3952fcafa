//! A map for millions of sites, with next to no spare room. A hash table has up to half of its own free, and needs
//! three times its size while it grows. Keys are hashes already, so their first bits pick a short sorted list.

use messor_model::Key;

/// The average length at which the lists are split, and the entries by which one grows.
const LONGEST: usize = 128;
const GROWTH: usize = 8;

#[derive(Debug)]
pub(crate) struct KeyMap<V> {
    /// A power of two of them. As bytes, a key needs no padding.
    lists: Vec<Vec<([u8; 8], V)>>,
    len: usize,
}

pub(crate) type KeySet = KeyMap<()>;

impl<V> Default for KeyMap<V> {
    fn default() -> Self {
        Self { lists: vec![Vec::new()], len: 0 }
    }
}

fn list_of(key: u64, lists: usize) -> usize {
    key.unbounded_shr(u64::BITS - lists.ilog2()) as usize
}

impl<V: Copy> KeyMap<V> {
    /// The key's list, and its place there.
    fn find(&self, key: Key) -> (usize, Result<usize, usize>) {
        let list = list_of(key.0, self.lists.len());
        (list, self.lists[list].binary_search_by_key(&key.0, |(own, _)| u64::from_ne_bytes(*own)))
    }

    pub(crate) fn get(&self, key: Key) -> Option<V> {
        let (list, place) = self.find(key);
        place.ok().map(|at| self.lists[list][at].1)
    }

    pub(crate) fn contains(&self, key: Key) -> bool {
        self.get(key).is_some()
    }

    /// Gives the value that the key had.
    pub(crate) fn insert(&mut self, key: Key, value: V) -> Option<V> {
        if self.len >= LONGEST * self.lists.len() {
            self.split();
        }
        let (list, place) = self.find(key);
        let list = &mut self.lists[list];
        match place {
            Ok(at) => return Some(std::mem::replace(&mut list[at].1, value)),
            Err(at) => {
                list.reserve_exact(if list.len() == list.capacity() { GROWTH } else { 0 });
                list.insert(at, (key.0.to_ne_bytes(), value));
            }
        }
        self.len += 1;
        None
    }

    fn split(&mut self) {
        let count = 2 * self.lists.len();
        let halves = |list: Vec<([u8; 8], V)>| {
            let middle =
                list.partition_point(|(key, _)| list_of(u64::from_ne_bytes(*key), count).is_multiple_of(2));
            [list[..middle].to_vec(), list[middle..].to_vec()]
        };
        self.lists = std::mem::take(&mut self.lists).into_iter().flat_map(halves).collect();
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// In their order.
    pub(crate) fn keys(&self) -> impl Iterator<Item = Key> {
        self.lists.iter().flatten().map(|(key, _)| Key(u64::from_ne_bytes(*key)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_behaves_as_a_sorted_map_does() {
        let (mut rng, mut model) = (fastrand::Rng::with_seed(1), std::collections::BTreeMap::new());
        let mut map = KeyMap::default();
        for value in 0..20_000 {
            let mut key = || Key(rng.u64(..9000).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (40 * (value % 2)));
            let (new, asked) = (key(), key());
            assert_eq!(map.insert(new, value), model.insert(new, value));
            assert_eq!(map.get(asked), model.get(&asked).copied());
        }
        assert!(map.keys().eq(model.keys().copied()) && map.len() == model.len());
    }
}
