//! Moves sites between the shelf and memory.

use std::time::Duration;

use messor_model::{Key, site_name};

use super::Frontier;
use crate::entry::Entry;
use crate::shelf::{Result, Shelf, ShelfError, part, record_at};
use crate::site::{Alarm, Record, Site};

/// The work assumed of a site that has not been looked at yet.
pub(super) const UNSURVEYED: u32 = 512;
/// Requests after which a site's queue tells its size: robots.txt, the seed, a redirect, the sitemap.
const SURVEY: u8 = 4;

impl<S: Shelf> Frontier<S> {
    /// Takes a site out to work on it, from memory or the shelf. `put` must follow.
    pub(super) fn take(&mut self, key: Key) -> Result<Box<Site>> {
        self.take_named(key, None)
    }

    /// Like `take`, for a site that may be new.
    pub(super) fn take_named(&mut self, key: Key, name: Option<&str>) -> Result<Box<Site>> {
        if let Some(site) = self.residents.take(key) {
            return Ok(site);
        }
        let mut site = match Site::load(&mut self.shelf, key)? {
            Some(site) => site,
            None => {
                let name = name.map_or_else(|| self.name_in_inbox(key), |name| Ok(name.to_owned()))?;
                let (epoch, judge) = (self.outcomes.totals.epoch, self.legacy.take(key));
                Site::new(key, Record { name, epoch, judge, ..Record::default() })
            }
        };
        self.enrol(key, 0);
        self.timetable.clear_alarm(&mut site);
        let pause = site.pause(&self.policy, &self.policy.limits_of(&site.record.name));
        site.record.pace.hold_until(self.earlier_pauses.end_for(key, pause));
        if site.record.epoch < self.outcomes.totals.epoch {
            self.reopen_site(&mut site)?;
        }
        self.take_up_freed(&mut site)?;
        self.wake(&mut site);
        Ok(site)
    }

    /// Puts a site back after a request, on the shelf if others need its place more.
    pub(super) fn put_after_request(&mut self, mut site: Box<Site>) {
        let just_surveyed = site.record.survey + 1 == SURVEY;
        site.record.survey = (site.record.survey + 1).min(SURVEY);
        let work = site.work();
        // Looking at every site early finds the large ones, which must start early to end in time.
        let yields = just_surveyed
            && !self.residents.has_room(1)
            && work > 0
            && self.roster.first().is_some_and(|(_, other)| other / 2 > work);
        if (yields || self.residents.should_shed(&site)) && !site.is_pinned() {
            self.roster.set(site.key, work);
            self.residents.shelve(&mut self.shelf, site);
        } else {
            self.wake(&mut site);
            self.residents.put(site);
        }
    }

    pub(super) fn enrol(&mut self, key: Key, work: u32) {
        self.outcomes.totals.sites += u64::from(self.roster.work(key).is_none());
        self.roster.set(key, work);
    }

    /// Loads the next waiting site, if there is one and room can be made.
    pub(super) fn bring_in(&mut self) -> Result<bool> {
        let Some((key, _)) = self.roster.first() else { return Ok(false) };
        if !self.residents.make_room(&mut self.shelf) {
            self.roster.postpone_release(self.outcomes.totals.now);
            return Ok(false);
        }
        let site = self.take(key)?;
        self.residents.put(site);
        Ok(true)
    }

    fn name_in_inbox(&mut self, key: Key) -> Result<String> {
        let first = record_at::<Entry>(&mut self.shelf, (key, part::INBOX), 0)?;
        let (entry, _) = first.ok_or_else(|| ShelfError("a site has no name".into()))?;
        Ok(site_name(&entry.parsed()?).to_owned())
    }

    pub(super) fn wake(&mut self, site: &mut Site) {
        self.timetable.wake(site, self.outcomes.totals.now);
    }

    /// Wakes a site whose alarm was taken off its list, in memory or not.
    pub(super) fn rouse(&mut self, key: Key) {
        match self.residents.get_mut(key) {
            Some(site) => self.timetable.make_ready(site, self.outcomes.totals.now),
            None => self.roster.set(key, self.roster.work(key).unwrap_or_default().max(UNSURVEYED)),
        }
    }

    /// `unusual` is whether the wait is for something other than the site's ordinary pause.
    pub(super) fn sleep(&mut self, site: &mut Site, alarm: Alarm, unusual: bool) {
        self.timetable.sleep(site, alarm);
        if alarm.parked || unusual && alarm.at.since(self.outcomes.totals.now) > Duration::from_secs(20) {
            self.residents.rest(site);
        }
    }
}
