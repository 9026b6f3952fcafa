//! Which sites are in memory, and when they wake.

use std::cmp::Reverse;
use std::time::Duration;

use super::Frontier;
use crate::entry::Entry;
use crate::moment::Moment;
use crate::names::site_name;
use crate::shelf::{Key, Result, Shelf, ShelfError, part, record_at};
use crate::site::{Alarm, Phase, Record, Site};

/// The work assumed of a site that has not been looked at yet.
pub(super) const UNSURVEYED: u32 = 512;
/// Requests after which a site's queue tells its size: robots.txt, the seed, a redirect, the sitemap.
const SURVEY: u8 = 4;
/// The memory for active sites. No more come in above the first figure, and some leave above the second.
const MEMORY: [usize; 2] = [448 << 20, 576 << 20];
/// This many sites are active whatever they weigh.
const ALWAYS_ROOM_FOR: usize = 64;
/// Sites with nothing to do stay a while, since links to them tend to keep coming.
const MAX_RESTING: usize = 4096;

impl<S: Shelf> Frontier<S> {
    /// Takes a site out to work on it, from memory or the shelf. `put` must follow.
    pub(super) fn take(&mut self, key: Key) -> Result<Box<Site>> {
        self.take_named(key, None)
    }

    /// Like `take`, for a site that may be new.
    pub(super) fn take_named(&mut self, key: Key, name: Option<&str>) -> Result<Box<Site>> {
        if let Some(site) = self.active.remove(&key) {
            return Ok(site);
        }
        let mut site = match Site::load(&mut self.shelf, key)? {
            Some(site) => site,
            None => {
                let name = name.map_or_else(|| self.name_in_inbox(key), |name| Ok(name.to_owned()))?;
                Site::new(key, Record { name, epoch: self.progress.epoch, ..Record::default() })
            }
        };
        self.enrol(key, 0);
        self.clear_alarm(&mut site);
        // The last run may have made a request that it never got to record.
        if let Some(resumed) = self.resumed {
            let pause = site.pause(&self.policy, &self.policy.limits_of(&site.record.name));
            site.record.not_before = site.record.not_before.max(resumed + pause);
        }
        if let Some(&until) = self.owed_pauses.get(&key) {
            site.record.not_before = site.record.not_before.max(until);
        }
        if site.record.epoch < self.progress.epoch {
            self.reopen_site(&mut site)?;
        }
        self.take_up_freed(&mut site)?;
        self.wake(&mut site);
        Ok(site)
    }

    pub(super) fn put(&mut self, mut site: Box<Site>) {
        let weight = site.weight();
        self.weight = self.weight + weight - std::mem::replace(&mut site.counted_weight, weight);
        if !std::mem::replace(&mut site.dirty, true) {
            self.dirty.push(site.key);
        }
        self.active.insert(site.key, site);
    }

    /// Puts a site back after a request, on the shelf if others need its place more.
    pub(super) fn put_after_request(&mut self, mut site: Box<Site>) {
        let just_surveyed = site.record.survey + 1 == SURVEY;
        site.record.survey = (site.record.survey + 1).min(SURVEY);
        let work = site.work();
        // Looking at every site early finds the large ones, which must start early to end in time.
        let yields = just_surveyed
            && !self.has_room(1)
            && work > 0
            && self.roster.first().is_some_and(|(_, other)| other / 2 > work);
        let sheds =
            self.weight > MEMORY[1] && self.active.len() > ALWAYS_ROOM_FOR && site.weight() < MEMORY[1] / 100;
        if (yields || sheds) && !site.is_pinned() {
            self.roster.set(site.key, work);
            self.shelve(site);
        } else {
            self.wake(&mut site);
            self.put(site);
        }
    }

    pub(super) fn enrol(&mut self, key: Key, work: u32) {
        self.progress.sites += u64::from(self.roster.work(key).is_none());
        self.roster.set(key, work);
    }

    /// Loads the next waiting site, if there is one and room can be made.
    pub(super) fn bring_in(&mut self) -> Result<bool> {
        let Some((key, _)) = self.roster.first() else { return Ok(false) };
        if !self.make_room()? {
            self.roster.postpone_release(self.progress.now);
            return Ok(false);
        }
        let site = self.take(key)?;
        self.put(site);
        Ok(true)
    }

    /// Shelves resting sites until one more fits, and tells whether it does.
    pub(super) fn make_room(&mut self) -> Result<bool> {
        while !self.has_room(0) || self.resting.len() > MAX_RESTING {
            let Some(resting) = self.resting.pop_front() else { return Ok(false) };
            let Some(site) = self.active.get_mut(&resting) else { continue };
            site.listed_resting = false;
            if site.resting && !site.is_pinned() {
                let site = self.take(resting)?;
                self.shelve(site);
            }
        }
        Ok(true)
    }

    fn has_room(&self, taken_out: usize) -> bool {
        let active = self.active.len() + taken_out;
        active < self.policy.active_sites && (self.weight < MEMORY[0] || active < ALWAYS_ROOM_FOR)
    }

    fn shelve(&mut self, mut site: Box<Site>) {
        self.weight -= site.counted_weight;
        site.save(&mut self.shelf);
    }

    fn name_in_inbox(&mut self, key: Key) -> Result<String> {
        let first = record_at::<Entry>(&mut self.shelf, (key, part::INBOX), 0)?;
        let (entry, _) = first.ok_or_else(|| ShelfError("a site has no name".into()))?;
        Ok(site_name(&entry.parsed()?).to_owned())
    }

    /// Has a site look at its work, unless it is about to anyway.
    pub(super) fn wake(&mut self, site: &mut Site) {
        let pausing =
            site.record.alarm.is_some_and(|alarm| alarm.at == site.record.not_before && !alarm.parked);
        if site.phase == Phase::Idle || site.phase == Phase::Asleep && !pausing {
            self.clear_alarm(site);
            (site.phase, site.resting) = (Phase::Ready, false);
            self.ready.push(Reverse((turn(site, self.progress.now), site.key)));
        }
    }

    /// Wakes a site whose alarm was taken off its list, in memory or not.
    pub(super) fn rouse(&mut self, key: Key) {
        match self.active.get_mut(&key) {
            Some(site) => {
                (site.phase, site.resting, site.record.alarm) = (Phase::Ready, false, None);
                self.ready.push(Reverse((turn(site, self.progress.now), key)));
            }
            None => self.roster.set(key, self.roster.work(key).unwrap_or_default().max(UNSURVEYED)),
        }
    }

    pub(super) fn ring_alarms(&mut self, now: Moment) {
        loop {
            let lists = [&mut self.alarms, &mut self.parked];
            let due = lists.into_iter().find(|alarms| alarms.first().is_some_and(|alarm| alarm.0 <= now));
            let Some((_, key)) = due.and_then(|alarms| alarms.pop_first()) else { return };
            self.rouse(key);
        }
    }

    /// `unusual` is whether the wait is for something other than the site's ordinary pause.
    pub(super) fn sleep(&mut self, site: &mut Site, alarm: Alarm, unusual: bool) {
        (site.phase, site.record.alarm) = (Phase::Asleep, Some(alarm));
        if alarm.parked { &mut self.parked } else { &mut self.alarms }.insert((alarm.at, site.key));
        if alarm.parked || unusual && alarm.at.since(self.progress.now) > Duration::from_secs(20) {
            self.rest(site);
        }
    }

    /// Lets a site go to the shelf when room is needed.
    pub(super) fn rest(&mut self, site: &mut Site) {
        site.resting = true;
        if !std::mem::replace(&mut site.listed_resting, true) {
            self.resting.push_back(site.key);
        }
    }

    fn clear_alarm(&mut self, site: &mut Site) {
        if let Some(alarm) = site.record.alarm.take() {
            if alarm.parked { &mut self.parked } else { &mut self.alarms }.remove(&(alarm.at, site.key));
        }
    }
}

/// A site's place among the ready ones. Those with more work go first, but by seconds at the most.
fn turn(site: &Site, now: Moment) -> Moment {
    now + Duration::from_millis(5000_u64.saturating_sub(site.record.queued))
}
