//! What a frontier has for the sites of others in its cluster. The caller carries it there, in the same
//! commit as the changes that caused it.
//!
//! Invariant: an origin whose robots.txt has led to another worker is in `awaited` until its rules come.

use std::collections::VecDeque;
use std::time::Duration;

use messor_courtesy::Robots;
use messor_judge::domains::{Conduct, Crowd};
use messor_model::{Cause, Key, Moment, site_key, site_name};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::entry::Entry;
use crate::ledger::Charge;
use crate::scope::Move;
use crate::shelf::Result;
use crate::site::RobotsFetch;
use crate::territory::Territory;

/// Fetches of robots.txt are not stored, so one that went to a worker who then stopped is sent again after this long.
const ROBOTS_FETCH_WAIT: Duration = Duration::from_secs(30);

#[derive(Debug, Serialize, Deserialize)]
pub struct Handover(pub(crate) Content);

#[derive(Debug)]
pub(crate) enum Content {
    Entry(Entry),
    /// Its capture of this many bytes is lost.
    Again(Entry, u64),
    Charge(Key, Charge),
    RobotsFetch(RobotsFetch),
    Rules(Key, String, std::result::Result<Robots, Cause>),
    Move(Move),
    Crowd(Key, Crowd),
    Conduct(Key, Conduct),
}

impl Handover {
    /// Has a URL fetched again, and its site's quotas refunded.
    pub fn again(entry: Entry, bytes: u64) -> Self {
        Self(Content::Again(entry, bytes))
    }

    /// The key whose holder it is for; `None` if it is for all.
    pub fn recipient(&self) -> Result<Option<Key>> {
        Ok(match &self.0 {
            Content::Entry(entry)
            | Content::Again(entry, _)
            | Content::RobotsFetch(RobotsFetch { entry, .. }) => Some(site_key(site_name(&entry.parsed()?))),
            Content::Charge(key, _)
            | Content::Rules(key, ..)
            | Content::Crowd(key, _)
            | Content::Conduct(key, _) => Some(*key),
            Content::Move(_) => None,
        })
    }
}

/// Work for a site that must wait until no site is in hand.
#[derive(Debug)]
pub(crate) enum RobotsWork {
    RobotsFetch(Url, Box<RobotsFetch>),
    Rules(Key, String, std::result::Result<Robots, Cause>),
}

#[derive(Debug, Default)]
pub(crate) struct Peers {
    outbox: Vec<Handover>,
    /// Sites and origins, and until when they wait.
    awaited: VecDeque<(Moment, (Key, String))>,
}

impl Peers {
    pub(crate) fn send(&mut self, content: Content) {
        self.outbox.push(Handover(content));
    }

    pub(crate) fn take_outbox(&mut self) -> Vec<Handover> {
        std::mem::take(&mut self.outbox)
    }

    /// Gives the work back if it is for one of our own sites.
    pub(crate) fn forward(
        &mut self,
        robots_work: RobotsWork,
        territory: &Territory,
        now: Moment,
    ) -> Option<RobotsWork> {
        match robots_work {
            RobotsWork::RobotsFetch(url, fetch) if !territory.has(site_key(site_name(&url))) => {
                let ours = fetch.owners.iter().filter(|(site, _)| territory.has(*site));
                self.awaited.extend(ours.map(|owner| (now + ROBOTS_FETCH_WAIT, owner.clone())));
                self.send(Content::RobotsFetch(*fetch));
            }
            RobotsWork::Rules(site, origin, rules) if !territory.has(site) => {
                self.send(Content::Rules(site, origin, rules))
            }
            robots_work => {
                if let RobotsWork::Rules(site, origin, _) = &robots_work {
                    self.awaited.retain(|(_, owner)| (&owner.0, &owner.1) != (site, origin));
                }
                return Some(robots_work);
            }
        }
        None
    }

    pub(crate) fn is_awaiting(&self) -> bool {
        !self.awaited.is_empty()
    }

    /// A site and an origin whose rules should have come by now.
    pub(crate) fn take_overdue(&mut self, now: Moment) -> Option<(Key, String)> {
        self.awaited.pop_front_if(|(until, _)| *until <= now).map(|(_, owner)| owner)
    }
}
