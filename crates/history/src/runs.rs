//! Finds the newest number stored under a key, among hundreds of millions, with one read per file.
//!
//! A *run* is an immutable file of pairs sorted by key, followed by the first key of each page of them.
//! Runs of like size are merged, so there are few of them and all writing is sequential.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use itertools::Itertools;

const PAIR: usize = 16;
const PAIRS_IN_A_PAGE: usize = 128;

pub(crate) type Pair = (u64, u64);

pub(crate) struct Run {
    pub(crate) number: u64,
    pub(crate) pairs: u64,
    file: File,
    first_keys: Vec<u64>,
}

fn unpack(bytes: &[u8; PAIR]) -> Pair {
    let both = u128::from_be_bytes(*bytes);
    ((both >> 64) as u64, both as u64)
}

impl Run {
    pub(crate) fn open(path: &Path, number: u64, pairs: u64) -> io::Result<Self> {
        let file = File::open(path)?;
        let mut keys = vec![0; (pairs as usize).div_ceil(PAIRS_IN_A_PAGE) * 8];
        file.read_exact_at(&mut keys, pairs * PAIR as u64)?;
        let first_keys = keys.as_chunks().0.iter().map(|&key| u64::from_be_bytes(key)).collect();
        Ok(Self { number, pairs, file, first_keys })
    }

    pub(crate) fn find(&self, key: u64) -> io::Result<Option<u64>> {
        let Some(page) = self.first_keys.partition_point(|&first| first <= key).checked_sub(1) else {
            return Ok(None);
        };
        let start = page * PAIRS_IN_A_PAGE;
        let mut pairs = [[0; PAIR]; PAIRS_IN_A_PAGE];
        let pairs = &mut pairs[..PAIRS_IN_A_PAGE.min(self.pairs as usize - start)];
        self.file.read_exact_at(pairs.as_flattened_mut(), (start * PAIR) as u64)?;
        Ok(pairs.binary_search_by_key(&key, |pair| unpack(pair).0).ok().map(|at| unpack(&pairs[at]).1))
    }
}

/// Writes one run of `fresh` and the runs in `older`, and gives its number of pairs.
/// Of a key's numbers it keeps the highest.
pub(crate) fn merge(mut fresh: Vec<Pair>, older: Vec<(File, u64)>, out: &mut impl Write) -> io::Result<u64> {
    fresh.sort_unstable();
    let stored = older.into_iter().map(|(file, pairs)| {
        let mut file = BufReader::with_capacity(256 << 10, file);
        let mut bytes = [0; PAIR];
        let read = (0..pairs).map(move |_| file.read_exact(&mut bytes).map(|()| unpack(&bytes)));
        Box::new(read) as Box<dyn Iterator<Item = io::Result<Pair>>>
    });
    let sources = stored.chain([Box::new(fresh.into_iter().map(Ok)) as Box<_>]);
    let mut all = sources.kmerge_by(|a, b| a.as_ref().ok() < b.as_ref().ok()).peekable();
    let (mut first_keys, mut pairs) = (Vec::new(), 0);
    while let Some((key, number)) = all.next().transpose()? {
        if matches!(all.peek(), Some(Ok((next, _))) if *next == key) {
            continue;
        }
        if pairs % PAIRS_IN_A_PAGE as u64 == 0 {
            first_keys.extend(key.to_be_bytes());
        }
        out.write_all(&(u128::from(key) << 64 | u128::from(number)).to_be_bytes())?;
        pairs += 1;
    }
    out.write_all(&first_keys)?;
    Ok(pairs)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn merged_runs_answer_as_a_map_does() {
        let folder = tempfile::tempdir().unwrap();
        let (mut rng, mut model) = (fastrand::Rng::with_seed(3), BTreeMap::new());
        let (mut older, mut numbers) = (Vec::new(), 0..);
        for (round, size) in [0, 1, 127, 128, 129, 900].into_iter().enumerate() {
            let fresh: Vec<Pair> = numbers.by_ref().take(size).map(|n| (rng.u64(..2000), n)).collect();
            model.extend(fresh.iter().copied());
            let path = folder.path().join(round.to_string());
            let pairs = merge(fresh, older, &mut File::create(&path).unwrap()).unwrap();
            let run = Run::open(&path, 0, pairs).unwrap();
            assert_eq!(pairs, model.len() as u64);
            (0..2001).for_each(|key| assert_eq!(run.find(key).unwrap(), model.get(&key).copied()));
            older = vec![(File::open(&path).unwrap(), pairs)];
        }
    }
}
