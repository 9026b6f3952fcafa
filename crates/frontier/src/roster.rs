//! Every site of the harvest, and the order in which those on the shelf come into memory: most work first.

use std::time::Duration;

use messor_model::{Key, Moment};

use crate::key_map::KeyMap;

/// Sites with less share one line.
const LITTLE_WORK: u32 = 16;
/// How long deferred sites wait once there is room for them, for each site of the harvest.
const DEFERRAL: Duration = Duration::from_millis(4);

#[derive(Debug, Default)]
pub(crate) struct Roster {
    /// The work of each shelved site that wants a turn; 0 for all other sites.
    work: KeyMap<u32>,
    /// By the bit length of the work. A site that has moved on is skipped when its old place comes up.
    lines: [Line; 32],
    waiting: usize,
    /// Sites that had no work until a link came. They join the line together, so that one sweep serves them all.
    deferred: Vec<Key>,
    deferred_since: Moment,
}

/// Sites are served in sweeps by key, since neighbouring keys lie together on the shelf.
/// That also parts neighbours in a seed list, which often share a server.
#[derive(Debug, Default)]
struct Line {
    /// The next site is the last.
    sweep: Vec<Key>,
    arrived: Vec<Key>,
}

impl Line {
    fn front(&mut self) -> Option<Key> {
        if self.sweep.is_empty() {
            self.sweep = std::mem::take(&mut self.arrived);
            self.sweep.shrink_to_fit();
            self.sweep.sort_unstable_by(|a, b| b.cmp(a));
        }
        self.sweep.last().copied()
    }
}

fn line_of(work: u32) -> Option<usize> {
    (work > 0).then(|| work.max(LITTLE_WORK).ilog2() as usize)
}

impl Roster {
    pub(crate) fn work(&self, site: Key) -> Option<u32> {
        self.work.get(site)
    }

    pub(crate) fn set(&mut self, site: Key, work: u32) {
        let before = self.work.insert(site, work).unwrap_or_default();
        self.waiting = self.waiting + usize::from(work > 0) - usize::from(before > 0);
        if let Some(line) = line_of(work).filter(|&line| Some(line) != line_of(before)) {
            self.lines[line].arrived.push(site);
        }
    }

    /// Gives a site that has no work one link to look at, which is seldom news to it.
    pub(crate) fn defer(&mut self, site: Key) {
        self.work.insert(site, 1);
        self.waiting += 1;
        self.deferred.push(site);
    }

    /// When the deferred sites are due, if there are any.
    pub(crate) fn next_release(&self) -> Option<Moment> {
        (!self.deferred.is_empty()).then(|| self.deferred_since + DEFERRAL * self.work.len() as u32)
    }

    pub(crate) fn postpone_release(&mut self, now: Moment) {
        self.deferred_since = now;
    }

    pub(crate) fn release(&mut self, now: Moment) {
        self.deferred_since = now;
        self.lines[LITTLE_WORK.ilog2() as usize].arrived.append(&mut self.deferred);
    }

    /// The waiting site with about the most work, and that work.
    pub(crate) fn first(&mut self) -> Option<(Key, u32)> {
        if self.waiting == 0 {
            return None;
        }
        for (number, line) in self.lines.iter_mut().enumerate().rev() {
            while let Some(site) = line.front() {
                let work = self.work.get(site).unwrap_or_default();
                if line_of(work) == Some(number) {
                    return Some((site, work));
                }
                line.sweep.pop();
            }
        }
        None
    }

    pub(crate) fn len(&self) -> usize {
        self.work.len()
    }

    pub(crate) fn all(&self) -> Vec<Key> {
        self.work.keys().collect()
    }
}
