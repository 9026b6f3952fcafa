//! A frontier's part in a cluster.

use messor_model::{Moment, PARTITIONS, site_key, site_name};

use super::Frontier;
use crate::entry::Entry;
use crate::ledger::Charge;
use crate::peers::{Content, Handover, RobotsWork};
use crate::progress::{Incident, Reopening};
use crate::shelf::{Result, Shelf};

impl<S: Shelf> Frontier<S> {
    /// Takes over the cluster's clock and its count of reopenings. Any site may just have had a request
    /// from another worker, so each begins with its pause.
    pub fn join(&mut self, now: Moment, reopenings: &[Reopening]) {
        self.outcomes.totals.now = now;
        self.earlier_pauses.resume_at(now);
        self.outcomes.totals.epoch = 0;
        reopenings.iter().for_each(|what| self.outcomes.totals.reopen(*what));
    }

    /// One worker's part in continuing a cluster's harvest. Gives the steps for `reconsider`.
    pub fn announce_reopening(&mut self, what: Reopening) -> std::ops::Range<u64> {
        self.outcomes.notice(&mut self.shelf, &Incident::Continued(what));
        0..PARTITIONS
    }

    pub fn take_handovers(&mut self) -> Vec<Handover> {
        self.ledger.owed.drain().for_each(|(key, charge)| self.peers.send(Content::Charge(key, charge)));
        self.crowds.owed.drain().for_each(|(key, news)| self.peers.send(Content::Crowd(key, news)));
        self.conducts.owed.drain().for_each(|(key, news)| self.peers.send(Content::Conduct(key, news)));
        self.peers.take_outbox()
    }

    pub fn receive(&mut self, handover: Handover) -> Result<()> {
        match handover.0 {
            Content::Entry(entry) => {
                let url = entry.parsed()?;
                let key = entry.key(&url);
                self.send(entry, &url, key)?;
            }
            Content::Again(entry, bytes) => {
                let url = entry.parsed()?;
                let mut site = self.take_named(site_key(site_name(&url)), Some(site_name(&url)))?;
                let ((payer, domain), bytes) = (site.payer(&entry), -bytes.cast_signed());
                self.ledger.charge(&mut self.shelf, payer, Charge { count: -1, bytes, has_page: false })?;
                self.ledger.charge(&mut self.shelf, domain, Charge { bytes, ..Charge::default() })?;
                self.outcomes.enqueue(
                    &mut self.shelf,
                    &mut site,
                    &Entry { tries: 0, ..entry.clone() },
                    entry.key(&url),
                );
                self.wake(&mut site);
                self.residents.put(site);
            }
            Content::Charge(key, charge) => self.ledger.charge(&mut self.shelf, key, charge)?,
            Content::RobotsFetch(fetch) => {
                self.robots_work.push_back(RobotsWork::RobotsFetch(fetch.entry.parsed()?, fetch.into()))
            }
            Content::Rules(site, origin, rules) => {
                self.robots_work.push_back(RobotsWork::Rules(site, origin, rules))
            }
            Content::Move(moved) => self.scope.apply(&moved),
            Content::Crowd(key, news) => {
                self.crowds.tell(&mut self.shelf, key, &news, self.outcomes.totals.now)?;
            }
            Content::Conduct(key, news) => {
                self.conducts.tell(&mut self.shelf, key, &news, self.outcomes.totals.now)?;
            }
        }
        self.deliver_robots_work()
    }

    /// Lets the sites ask again whose rules are overdue.
    pub(super) fn give_up_waiting(&mut self, now: Moment) -> Result<()> {
        while let Some((key, origin)) = self.peers.take_overdue(now) {
            let mut site = self.take(key)?;
            site.origin(&origin).asking = false;
            self.wake(&mut site);
            self.residents.put(site);
        }
        Ok(())
    }
}
