//! What a frontier has for the sites of others in its cluster. The caller carries it there, in the same
//! commit as the changes that caused it.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::errands::Mail;
use super::{Frontier, PARTITIONS, Reopening};
use crate::entry::Entry;
use crate::ledger::Charge;
use crate::moment::Moment;
use crate::names::{site_key, site_name};
use crate::outcome::Cause;
use crate::progress::Notice;
use crate::robots::Robots;
use crate::scope::Move;
use crate::shelf::{Key, Result, Shelf};
use crate::site::Errand;

/// Errands are not stored, so one that went to a worker who then stopped is sent again after this long.
const ERRAND_WAIT: Duration = Duration::from_secs(30);

/// The layout is part of the stored format.
#[derive(Debug, Serialize, Deserialize)]
pub struct Letter(pub(super) Content);

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Content {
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

impl<S: Shelf> Frontier<S> {
    /// Takes over the cluster's clock and its count of reopenings. Any site may just have had a request
    /// from another worker, so each begins with its pause.
    pub fn join(&mut self, now: Moment, reopenings: &[Reopening]) {
        (self.progress.now, self.resumed) = (now, Some(now));
        self.progress.epoch = 0;
        reopenings.iter().for_each(|what| self.progress.reopen(*what));
    }

    /// One worker's part in continuing a cluster's harvest. Gives the steps for `reconsider`.
    pub fn announce_reopening(&mut self, what: Reopening) -> std::ops::Range<u64> {
        self.notice(&Notice::Continued(what));
        0..PARTITIONS
    }

    pub fn take_letters(&mut self) -> Vec<Letter> {
        let charges = self.ledger.owed.drain().map(|(key, charge)| Content::Charge(key, charge));
        self.letters.drain(..).chain(charges).map(Letter).collect()
    }

    pub fn receive(&mut self, letter: Letter) -> Result<()> {
        match letter.0 {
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
                self.enqueue(&mut site, &Entry { tries: 0, ..entry.clone() }, entry.key(&url), true);
                self.wake(&mut site);
                self.put(site);
            }
            Content::Charge(key, charge) => self.ledger.charge(&mut self.shelf, key, charge)?,
            Content::Errand(errand) => {
                self.mail.push_back(Mail::Errand(errand.entry.parsed()?, errand.into()))
            }
            Content::Rules(site, origin, rules) => self.mail.push_back(Mail::Rules(site, origin, rules)),
            Content::Move(moved) => self.scope.apply(&moved),
        }
        self.deliver_mail()
    }

    /// Gives the mail back if it is for one of our own sites.
    pub(super) fn forward(&mut self, mail: Mail) -> Option<Mail> {
        let territory = &self.policy.territory;
        match mail {
            Mail::Errand(url, errand) if !territory.has(site_key(site_name(&url))) => {
                let ours = errand.owners.iter().filter(|(site, _)| territory.has(*site));
                self.awaited.extend(ours.map(|owner| (self.progress.now + ERRAND_WAIT, owner.clone())));
                self.letters.push(Content::Errand(*errand));
            }
            Mail::Rules(site, origin, rules) if !territory.has(site) => {
                self.letters.push(Content::Rules(site, origin, rules));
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

    /// Lets the sites ask again whose rules are overdue.
    pub(super) fn give_up_waiting(&mut self, now: Moment) -> Result<()> {
        while let Some((_, (key, origin))) = self.awaited.pop_front_if(|(until, _)| *until <= now) {
            let mut site = self.take(key)?;
            site.origin(&origin).asking = false;
            self.wake(&mut site);
            self.put(site);
        }
        Ok(())
    }
}
