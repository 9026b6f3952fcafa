//! What a frontier has for the sites of others in its cluster. The caller carries it there, in the same
//! commit as the changes that caused it.
//!
//! Invariant: an origin whose robots.txt has led to another worker is in `awaited` until its rules come.

use std::collections::VecDeque;
use std::time::Duration;

use messor_courtesy::Robots;
use messor_model::{Cause, Key, Moment, site_key, site_name};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::entry::Entry;
use crate::ledger::Charge;
use crate::scope::Move;
use crate::shelf::Result;
use crate::site::Errand;
use crate::territory::Territory;

/// Errands are not stored, so one that went to a worker who then stopped is sent again after this long.
const ERRAND_WAIT: Duration = Duration::from_secs(30);

/// The layout is part of the stored format.
#[derive(Debug, Serialize, Deserialize)]
pub struct Letter(pub(crate) Content);

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Content {
    Entry(Entry),
    /// Its capture of this many bytes is lost.
    Again(Entry, u64),
    Charge(Key, Charge),
    Errand(Errand),
    Rules(Key, String, std::result::Result<Robots, Cause>),
    Move(Move),
}

impl Letter {
    /// Has a URL fetched again, and its site's quotas refunded.
    pub fn again(entry: Entry, bytes: u64) -> Self {
        Self(Content::Again(entry, bytes))
    }

    /// The key whose holder it is for; `None` if it is for all.
    pub fn recipient(&self) -> Result<Option<Key>> {
        Ok(match &self.0 {
            Content::Entry(entry) | Content::Again(entry, _) | Content::Errand(Errand { entry, .. }) => {
                Some(site_key(site_name(&entry.parsed()?)))
            }
            Content::Charge(key, _) | Content::Rules(key, ..) => Some(*key),
            Content::Move(_) => None,
        })
    }
}

/// Work for a site that must wait until no site is in hand.
#[derive(Debug)]
pub(crate) enum Mail {
    Errand(Url, Box<Errand>),
    Rules(Key, String, std::result::Result<Robots, Cause>),
}

#[derive(Debug, Default)]
pub(crate) struct Peers {
    outbox: Vec<Letter>,
    /// Sites and origins, and until when they wait.
    awaited: VecDeque<(Moment, (Key, String))>,
}

impl Peers {
    pub(crate) fn send(&mut self, content: Content) {
        self.outbox.push(Letter(content));
    }

    pub(crate) fn take_outbox(&mut self) -> Vec<Letter> {
        std::mem::take(&mut self.outbox)
    }

    /// Gives the mail back if it is for one of our own sites.
    pub(crate) fn forward(&mut self, mail: Mail, territory: &Territory, now: Moment) -> Option<Mail> {
        match mail {
            Mail::Errand(url, errand) if !territory.has(site_key(site_name(&url))) => {
                let ours = errand.owners.iter().filter(|(site, _)| territory.has(*site));
                self.awaited.extend(ours.map(|owner| (now + ERRAND_WAIT, owner.clone())));
                self.send(Content::Errand(*errand));
            }
            Mail::Rules(site, origin, rules) if !territory.has(site) => {
                self.send(Content::Rules(site, origin, rules))
            }
            mail => {
                if let Mail::Rules(site, origin, _) = &mail {
                    self.awaited.retain(|(_, owner)| (&owner.0, &owner.1) != (site, origin));
                }
                return Some(mail);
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
