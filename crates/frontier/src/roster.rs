//! Every site of the harvest, and the order in which those on the shelf come into memory: most work first.

use std::collections::VecDeque;

use hashbrown::HashMap;

use crate::shelf::Key;

#[derive(Debug, Default)]
pub(crate) struct Roster {
    /// The work of each shelved site that wants a turn; 0 for all other sites.
    work: HashMap<Key, u32>,
    /// By the bit length of the work. A site that has moved on is skipped when its old place comes up.
    lines: [VecDeque<Key>; 32],
    waiting: usize,
    is_sorted: bool,
}

fn line_of(work: u32) -> Option<usize> {
    work.checked_ilog2().map(|bits| bits as usize)
}

impl Roster {
    pub(crate) fn work(&self, site: Key) -> Option<u32> {
        self.work.get(&site).copied()
    }

    pub(crate) fn set(&mut self, site: Key, work: u32) {
        let before = self.work.insert(site, work).unwrap_or_default();
        self.waiting = self.waiting + usize::from(work > 0) - usize::from(before > 0);
        if let Some(line) = line_of(work).filter(|&line| Some(line) != line_of(before)) {
            self.lines[line].push_back(site);
        }
    }

    /// The waiting site with about the most work, and that work.
    pub(crate) fn first(&mut self) -> Option<(Key, u32)> {
        if self.waiting == 0 {
            return None;
        }
        // Neighbouring keys lie together on the shelf, while neighbours in a seed list often share a server.
        if !std::mem::replace(&mut self.is_sorted, true) {
            self.lines.iter_mut().for_each(|line| line.make_contiguous().sort_unstable());
        }
        for (number, line) in self.lines.iter_mut().enumerate().rev() {
            while let Some(&site) = line.front() {
                let work = self.work[&site];
                if line_of(work) == Some(number) {
                    return Some((site, work));
                }
                line.pop_front();
            }
        }
        None
    }

    pub(crate) fn len(&self) -> usize {
        self.work.len()
    }

    pub(crate) fn all(&self) -> Vec<Key> {
        let mut sites: Vec<Key> = self.work.keys().copied().collect();
        sites.sort_unstable();
        sites
    }
}
