//! One scheme, host and port of a site: its robots.txt, its addresses, and whether it answers.

use std::net::IpAddr;
use std::time::Duration;

use messor_model::{Cause, Moment};

use crate::pace::Retries;
use crate::robots::Robots;

const HOUR: Duration = Duration::from_secs(3600);
const PARKING_HOURS: [u32; 3] = [1, 6, 24];
const ROBOTS_LIFE: Duration = Duration::from_secs(24 * 3600);
/// Longer than any pause, so that a slow site is not looked up for every request.
const ADDRESS_LIFE: Duration = HOUR;

/// Where an origin that does not answer stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prospect {
    /// It is tried again at this moment, and the harvest waits for that.
    Retry(Moment),
    /// It is tried again at this moment, or when all else is done.
    Parked(Moment),
    GivenUp,
}

#[derive(Clone, Debug)]
pub struct Trouble {
    pub cause: Cause,
    pub prospect: Prospect,
    pub(crate) failures: u8,
}

#[derive(Clone, Debug)]
pub struct Addresses {
    pub ips: Vec<IpAddr>,
    /// Whether the rate per address applies.
    pub rated: bool,
    pub found: Moment,
}

#[derive(Debug, Default)]
pub struct Origin {
    pub name: String,
    /// When robots.txt was read, by a clock that also counts downtime.
    pub robots_read: Option<Moment>,
    pub sitemaps_queued: bool,
    pub trouble: Option<Box<Trouble>>,
    /// Whether entries wait for it in the stalled lane.
    pub has_stalled: bool,
    /// Grows with each failed request and is cleared by a page that answers, as are the next two.
    pub strikes: u8,
    pub(crate) times_parked: u8,
    pub(crate) on_last_chance: bool,
    pub robots: Robots,
    /// Whether an errand is out for its robots.txt.
    pub asking: bool,
    pub addresses: Option<Addresses>,
}

impl Origin {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub fn has_fresh_robots(&self, calendar: Moment) -> bool {
        self.robots_read.is_some_and(|read| calendar.since(read) < ROBOTS_LIFE)
    }

    pub fn fresh_addresses(&self, now: Moment) -> Option<&Addresses> {
        self.addresses.as_ref().filter(|addresses| now.since(addresses.found) < ADDRESS_LIFE)
    }

    pub fn prospect(&self) -> Option<Prospect> {
        self.trouble.as_ref().map(|trouble| trouble.prospect)
    }

    pub fn is_on_last_chance(&self) -> bool {
        self.on_last_chance
    }

    /// Notes a failure of the whole origin, and decides when it is tried next.
    pub fn fail(&mut self, cause: Cause, retries: Retries, now: Moment) {
        let failures = self.trouble.as_ref().map_or(0, |trouble| trouble.failures).saturating_add(1);
        let may_pass_soon = !matches!(cause, Cause::NoSuchHost | Cause::KeptFailing);
        let prospect = if cause.is_final() || self.on_last_chance && (failures > 1 || !may_pass_soon) {
            Prospect::GivenUp
        } else if may_pass_soon && failures <= retries.count {
            Prospect::Retry(now + retries.wait_after(failures))
        } else {
            let hours = PARKING_HOURS.get(usize::from(self.times_parked));
            self.times_parked = self.times_parked.saturating_add(1);
            Prospect::Parked(hours.map_or(Moment::NEVER, |&hours| now + HOUR * hours))
        };
        self.trouble = Some(Box::new(Trouble { cause, prospect, failures }));
        self.addresses = None;
    }

    /// Doubts an origin whose pages fail, so that robots.txt is asked for as a sign of life.
    pub fn doubt(&mut self, cause: Cause, now: Moment) {
        self.trouble = Some(Box::new(Trouble { cause, prospect: Prospect::Retry(now), failures: 0 }));
    }

    /// Ends the parking early, because the harvest has nothing else to do.
    pub fn give_last_chance(&mut self, now: Moment) {
        if let Some(trouble) = &mut self.trouble
            && matches!(trouble.prospect, Prospect::Parked(_))
        {
            trouble.prospect = Prospect::Retry(now);
            self.on_last_chance = true;
        }
    }

    pub fn clear_record(&mut self) {
        (self.strikes, self.times_parked, self.on_last_chance) = (0, 0, false);
    }
}
