//! Whose turn is next.
//!
//! Invariant: a site's `phase` says where it is: in `ready` once, in one list of alarms once, at an address's gate,
//! among the orders that are out, or nowhere. A sleeping site keeps its alarm while it is on the shelf.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::net::IpAddr;
use std::time::Duration;

use hashbrown::HashSet;
use messor_model::{Key, Moment};

use crate::site::{Alarm, Phase, Site};

#[derive(Debug, Default)]
pub(crate) struct Timetable {
    alarms: BTreeSet<(Moment, Key)>,
    /// Alarms that the harvest's end does not wait for.
    parked: BTreeSet<(Moment, Key)>,
    ready: BinaryHeap<Reverse<(Moment, Key)>>,
    /// Parked sites that were woken because all else is done.
    last_chance: HashSet<Key>,
    under_way: usize,
}

impl Timetable {
    /// Has a site look at its work, unless it is about to anyway.
    pub(crate) fn wake(&mut self, site: &mut Site, now: Moment) {
        let is_pausing =
            site.record.alarm == Some(Alarm { at: site.record.pace.not_before(), parked: false });
        if site.phase == Phase::Idle || site.phase == Phase::Asleep && !is_pausing {
            self.make_ready(site, now);
        }
    }

    /// Sites with more work go first, but by seconds at the most.
    pub(crate) fn make_ready(&mut self, site: &mut Site, now: Moment) {
        self.clear_alarm(site);
        (site.phase, site.resting) = (Phase::Ready, false);
        let turn = now + Duration::from_millis(5000_u64.saturating_sub(site.record.queued));
        self.ready.push(Reverse((turn, site.key)));
    }

    pub(crate) fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    pub(crate) fn next_ready(&mut self) -> Option<Key> {
        self.ready.pop().map(|Reverse((_, key))| key)
    }

    pub(crate) fn sleep(&mut self, site: &mut Site, alarm: Alarm) {
        (site.phase, site.record.alarm) = (Phase::Asleep, Some(alarm));
        if alarm.parked { &mut self.parked } else { &mut self.alarms }.insert((alarm.at, site.key));
    }

    pub(crate) fn clear_alarm(&mut self, site: &mut Site) {
        if let Some(alarm) = site.record.alarm.take() {
            if alarm.parked { &mut self.parked } else { &mut self.alarms }.remove(&(alarm.at, site.key));
        }
    }

    /// Takes an alarm that has rung. This and the next two leave it to the caller to wake the site.
    pub(crate) fn take_rung(&mut self, now: Moment) -> Option<Key> {
        let mut lists = [&mut self.alarms, &mut self.parked].into_iter();
        let due = lists.find(|alarms| alarms.first().is_some_and(|alarm| alarm.0 <= now))?;
        due.pop_first().map(|(_, key)| key)
    }

    pub(crate) fn take_paused(&mut self) -> Vec<Key> {
        self.alarms.split_off(&(Moment::NEVER, Key(0))).into_iter().map(|(_, key)| key).collect()
    }

    pub(crate) fn take_parked_for_last_chance(&mut self) -> Vec<Key> {
        let keys: Vec<Key> = std::mem::take(&mut self.parked).into_iter().map(|(_, key)| key).collect();
        self.last_chance.extend(&keys);
        keys
    }

    pub(crate) fn use_last_chance(&mut self, key: Key) -> bool {
        !self.last_chance.is_empty() && self.last_chance.remove(&key)
    }

    pub(crate) fn next_alarm(&self) -> Option<Moment> {
        [&self.alarms, &self.parked].into_iter().filter_map(|alarms| Some(alarms.first()?.0)).min()
    }

    /// Whether no site is ready, busy, or asleep until a time that the harvest waits for.
    pub(crate) fn is_idle(&self) -> bool {
        self.under_way == 0 && self.ready.is_empty() && self.alarms.is_empty()
    }

    pub(crate) fn under_way(&self) -> usize {
        self.under_way
    }

    /// Without an address, the order is a look-up.
    pub(crate) fn begin_order(&mut self, site: &mut Site, ip: Option<IpAddr>) {
        (site.phase, self.under_way) = (Phase::Busy(ip), self.under_way + 1);
    }

    /// Gives the address that the order had.
    pub(crate) fn end_order(&mut self, site: &mut Site) -> Option<IpAddr> {
        self.under_way -= 1;
        if let Phase::Busy(ip) = std::mem::take(&mut site.phase) { ip } else { None }
    }

    /// Ends a look-up. Its request goes ahead of all that are ready.
    pub(crate) fn end_look_up(&mut self, site: &mut Site) {
        self.end_order(site);
        site.phase = Phase::Ready;
        self.ready.push(Reverse((Moment::default(), site.key)));
    }
}
