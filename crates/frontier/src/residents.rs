//! The sites that are in memory.
//!
//! Invariants: `weight` is the sum of their counted weights, with any that is taken out to be worked
//! on; and each that has changed since it was saved is in `changed`.

use std::collections::VecDeque;

use hashbrown::HashMap;
use messor_model::{Key, Stage};

use crate::shelf::Shelf;
use crate::site::Site;

/// No more sites come in above the first figure, and some leave above the second.
const MEMORY: [usize; 2] = [448 << 20, 576 << 20];
/// This many sites are let in whatever they weigh.
const ALWAYS_ROOM_FOR: usize = 64;
/// Sites with nothing to do stay a while, since links to them tend to keep coming.
const MAX_RESTING: usize = 4096;
/// The weight of the sites whose texts are stored in one step.
const SAVED_AT_ONCE: usize = 8 << 20;

#[derive(Debug)]
pub(crate) struct Residents {
    sites: HashMap<Key, Box<Site>>,
    most: usize,
    weight: usize,
    /// Those that may go to the shelf when room is needed, the longest idle first.
    resting: VecDeque<Key>,
    changed: Vec<Key>,
}

impl Residents {
    pub(crate) fn new(most: usize) -> Self {
        Self { sites: HashMap::new(), most, weight: 0, resting: VecDeque::new(), changed: Vec::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.sites.len()
    }

    pub(crate) fn get(&self, key: Key) -> Option<&Site> {
        self.sites.get(&key).map(|site| &**site)
    }

    /// For changes to what is not stored.
    pub(crate) fn get_mut(&mut self, key: Key) -> Option<&mut Site> {
        self.sites.get_mut(&key).map(|site| &mut **site)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Site> {
        self.sites.values().map(|site| &**site)
    }

    /// `put`, `put_unchanged` or `shelve` must follow.
    pub(crate) fn take(&mut self, key: Key) -> Option<Box<Site>> {
        self.sites.remove(&key)
    }

    pub(crate) fn put(&mut self, mut site: Box<Site>) {
        let weight = site.weight();
        self.weight = self.weight + weight - std::mem::replace(&mut site.counted_weight, weight);
        if !std::mem::replace(&mut site.dirty, true) {
            self.changed.push(site.key);
        }
        self.put_unchanged(site);
    }

    pub(crate) fn put_unchanged(&mut self, site: Box<Site>) {
        self.sites.insert(site.key, site);
    }

    pub(crate) fn shelve(&mut self, shelf: &mut impl Shelf, mut site: Box<Site>) {
        self.weight -= site.counted_weight;
        if site.work() > 0 {
            site.save_text(shelf, 0.0);
        }
        site.save(shelf);
    }

    /// Lets a site go to the shelf when room is needed.
    pub(crate) fn rest(&mut self, site: &mut Site) {
        site.resting = true;
        if !std::mem::replace(&mut site.listed_resting, true) {
            self.resting.push_back(site.key);
        }
    }

    /// Whether one more fits, beside this many that are taken out.
    pub(crate) fn has_room(&self, taken_out: usize) -> bool {
        let sites = self.len() + taken_out;
        sites < self.most && (self.weight < MEMORY[0] || sites < ALWAYS_ROOM_FOR)
    }

    /// Whether memory is so short that this site, which is cheap to read again, should leave it.
    pub(crate) fn should_shed(&self, site: &Site) -> bool {
        self.weight > MEMORY[1] && self.len() > ALWAYS_ROOM_FOR && site.weight() < MEMORY[1] / 100
    }

    /// Shelves resting sites until one more fits, and tells whether it does.
    pub(crate) fn make_room(&mut self, shelf: &mut impl Shelf) -> bool {
        while !self.has_room(0) || self.resting.len() > MAX_RESTING {
            let Some(key) = self.resting.pop_front() else { return false };
            let Some(mut site) = self.take(key) else { continue };
            site.listed_resting = false;
            match site.resting && !site.is_pinned() {
                true => self.shelve(shelf, site),
                false => self.put_unchanged(site),
            }
        }
        true
    }

    /// Stores the text of some of the sites that another run may go on with, and tells whether more may be left.
    pub(crate) fn save_some_texts(&mut self, shelf: &mut impl Shelf) -> bool {
        let is_cut_short = |site: &Site| site.work() > 0 || site.record.census.count(Stage::Quota) > 0;
        let mut weight = 0;
        self.sites.values_mut().filter(|site| is_cut_short(site)).any(|site| {
            if site.save_text(shelf, 0.0) {
                site.save(shelf);
                weight += site.weight();
            }
            weight > SAVED_AT_ONCE
        })
    }

    /// Some may have gone to the shelf since.
    pub(crate) fn changed(&self) -> &[Key] {
        &self.changed
    }

    pub(crate) fn save_changed(&mut self, shelf: &mut impl Shelf) {
        for key in self.changed.drain(..) {
            if let Some(site) = self.sites.get_mut(&key).filter(|site| site.dirty) {
                site.save(shelf);
            }
        }
    }
}
