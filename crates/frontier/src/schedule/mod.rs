//! The frontier itself, which only passes a site from one of its parts to the next: [`Roster`] has all sites,
//! [`Residents`] those in memory, [`Timetable`] their turns, [`Outcomes`] what became of their URLs, and
//! [`Peers`] what a cluster adds. Each file here is one step of a URL's way.
//!
//! Invariants: a site has at most one order out, and gets the next no sooner than its pause allows. Between
//! any two calls the state is whole, so a [`Frontier::flush`] and a commit may come at any time, and a
//! harvest resumed from that commit has lost only the orders that were out.

mod admit;
mod again;
mod choose;
mod cluster;
mod detours;
mod domains;
mod doors;
mod failures;
mod follow;
mod hooks;
mod judging;
mod looks;
mod passages;
mod patches;
mod redirects;
mod reopen;
mod requests;
mod residence;
mod robots_fetches;
mod settle;
mod steer;
mod visits;
mod whole_pages;

use std::collections::VecDeque;
use std::net::IpAddr;
use std::time::Duration;

use messor_courtesy::{Addresses, EarlierPauses, Gates, Neighbours};
use messor_judge::domains::{Conduct, Crowd};
use messor_model::{Cause, Key, Moment, Outcome, domain_name, origin_name, site_key, site_name};
use url::Url;

use crate::dossiers::Dossiers;
use crate::entry::Entry;
use crate::ledger::Ledger;
use crate::legacy::Legacy;
use crate::order::{Next, Order};
use crate::outcomes::Outcomes;
use crate::peers::{Peers, RobotsWork};
use crate::policy::Policy;
use crate::progress::Progress;
use crate::recent::Recent;
use crate::renders::Renders;
use crate::residents::Residents;
use crate::roster::Roster;
use crate::scope::{Breadth, Move, Scope};
use crate::shelf::{Result, Shelf, ShelfError, part, put_value, scan};
use crate::site::{Alarm, Phase, Site};
use crate::timetable::Timetable;
use choose::Plan;
pub use patches::{Lack, pending_lacks};
pub use visits::{Asking, Sighting, Supply};

/// A site that asks for a longer wait is parked, so that it cannot hold up the harvest's end.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
/// A site leaves the line at an address, and comes back later, if it would stand there this long.
const LONGEST_LINE: Duration = Duration::from_secs(60);

fn turns_are_lost(error: std::io::Error) -> ShelfError {
    ShelfError(format!("the turns that it shares with its home: {error}"))
}

/// Decides what to fetch and when, and records every outcome on its shelf.
#[derive(Debug)]
pub struct Frontier<S> {
    shelf: S,
    policy: Policy,
    scope: Scope,
    outcomes: Outcomes,
    roster: Roster,
    residents: Residents,
    timetable: Timetable,
    gates: Gates,
    neighbours: Option<Box<dyn Neighbours>>,
    earlier_pauses: EarlierPauses,
    ledger: Ledger,
    crowds: Dossiers<Crowd>,
    conducts: Dossiers<Conduct>,
    ties: domains::KnownTies,
    renders: Renders,
    peers: Peers,
    recent: Recent,
    legacy: Legacy,
    /// When the harvest's clock read 0, in seconds since 1970.
    clock_start: i64,
    deadline: Option<Moment>,
    freed: Vec<steer::Freed>,
    robots_work: VecDeque<RobotsWork>,
}

impl<S: Shelf> Frontier<S> {
    /// Starts on an empty shelf, or resumes from a used one. The clock goes on from `progress().now`.
    pub fn open(mut shelf: S, mut policy: Policy, mut scope: Scope, downtime: Duration) -> Result<Self> {
        let mut progress = Progress::of_worker(&mut shelf, policy.territory.worker)?;
        progress.downtime += downtime;
        let mut roster = Roster::default();
        shelf.sites(&mut |site, work| roster.set(site, work))?;
        scan(&mut shelf, (Key::HARVEST, part::MOVES), 0, |_, moved: Move| scope.apply(&moved))?;
        scan(&mut shelf, (Key::HARVEST, part::MOVED_DEPTHS), 0, |_, (site, depth): (String, u16)| {
            policy.allow_depth(&site, depth)
        })?;
        let mut earlier_pauses = EarlierPauses::default();
        if roster.len() > 0 {
            earlier_pauses.resume_at(progress.now);
        }
        Ok(Self {
            outcomes: Outcomes::new(progress),
            residents: Residents::new(policy.active_sites),
            timetable: Timetable::default(),
            gates: Gates::new(policy.per_address, policy.address_rate),
            neighbours: None,
            renders: Renders::open(&mut shelf, &policy.territory)?,
            ledger: Ledger::new(policy.territory.clone()),
            crowds: Dossiers::new(part::CROWD, policy.territory.clone()),
            conducts: Dossiers::new(part::CONDUCT, policy.territory.clone()),
            ties: domains::KnownTies::default(),
            peers: Peers::default(),
            recent: Recent::default(),
            legacy: Legacy::default(),
            clock_start: 0,
            deadline: None,
            freed: Vec::new(),
            robots_work: VecDeque::new(),
            shelf,
            policy,
            scope,
            roster,
            earlier_pauses,
        })
    }

    /// The scope, to be completed before the first `poll`.
    pub fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    /// Gives a site the largest quota that one of its seeds has.
    pub fn set_seed_quota(&mut self, url: &Url, captures: u64) {
        self.policy.allow_seed_quota(site_name(url), captures);
    }

    /// Widens the scope by a seed, with its own `breadth` and `depth` if it has them. Seeds with a depth come first.
    pub fn cover_seed(&mut self, url: &Url, breadth: Option<Breadth>, depth: Option<u16>) {
        let site = site_name(url);
        let breadth = self.policy.limits_of(site).breadth.or(breadth).unwrap_or(self.scope.breadth());
        self.scope.add_seed_as(url, breadth);
        let usual = self.policy.limits.max_hops.unwrap_or(u16::MAX);
        if let Some(depth) = depth.or_else(|| self.policy.depth_of(site).map(|_| usual)) {
            let is_domain =
                breadth == Breadth::Domain || breadth == Breadth::DomainOrPrefix && url.path() == "/";
            self.policy.allow_depth(
                &if is_domain { format!("*.{}", domain_name(site)) } else { site.to_owned() },
                depth,
            );
        }
    }

    pub fn shelf(&mut self) -> &mut S {
        &mut self.shelf
    }

    /// Frees all else. Call it after the last flush.
    pub fn into_shelf(self) -> S {
        self.shelf
    }

    pub fn progress(&self) -> &Progress {
        &self.outcomes.totals
    }

    /// Orders that are not completed yet.
    pub fn under_way(&self) -> usize {
        self.timetable.under_way()
    }

    /// How many sites have work in hand, and the least time that courtesy needs for any one of them.
    pub fn outlook(&self) -> (usize, Duration) {
        let busy = self.residents.all().filter(|site| site.work() > 0);
        busy.fold((0, Duration::ZERO), |(sites, longest), site| {
            let limits = self.policy.limits_of(&site.record.name);
            let requests = u64::from(site.work()).min(limits.max_per_site.unwrap_or(u64::MAX)) as u32;
            (sites + 1, longest.max(site.pause(&self.policy, &limits).saturating_mul(requests)))
        })
    }

    /// Keeps what is left of a pause that began in an earlier harvest. Call it before the first `poll`.
    pub fn owe_pause(&mut self, site: &str, left: Duration) {
        self.earlier_pauses.owe(site_key(site), self.outcomes.totals.now + left);
    }

    /// Has each request wait for its turn among those of other harvests.
    pub fn share_sites_with(&mut self, neighbours: Box<dyn Neighbours>) {
        self.neighbours = Some(neighbours);
    }

    /// Has new sites start from what an earlier harvest learnt of them. Call it before the first `poll`.
    pub fn inherit(&mut self, legacy: Legacy) {
        self.legacy = legacy;
    }

    /// For a run that ends: stores some of what a flush leaves out, and tells whether to call it again. Commits in
    /// between keep it from doubling the memory.
    pub fn save_some_texts(&mut self) -> bool {
        self.residents.save_some_texts(&mut self.shelf)
    }

    /// For a run that ends: starts the pause of each site whose request is given up unanswered.
    pub fn abandon_orders(&mut self, now: Moment) {
        let busy = self.residents.all().filter(|site| matches!(site.phase, Phase::Busy(Some(_))));
        for key in busy.map(|site| site.key).collect::<Vec<_>>() {
            let Some(mut site) = self.residents.take(key) else { continue };
            let pause = site.pause(&self.policy, &self.policy.limits_of(&site.record.name));
            site.record.pace.hold_until(now + pause);
            self.residents.put(site);
        }
    }

    /// The URLs that ended without a capture since the last call, for the log.
    pub fn take_left_out(&mut self) -> Vec<(Entry, Outcome)> {
        self.outcomes.take_left_out()
    }

    /// Writes all that is only in memory to the shelf. What the shelf then holds can be resumed from.
    pub fn flush(&mut self, now: Moment) {
        self.residents.save_changed(&mut self.shelf);
        self.outcomes.totals.now = self.outcomes.totals.now.max(now);
        put_value(
            &mut self.shelf,
            Key::of_worker(self.policy.territory.worker),
            part::PROGRESS,
            &self.outcomes.totals,
        );
    }

    /// The next thing to do. Each call does a bounded amount of work, apart from loading one site.
    pub fn poll(&mut self, now: Moment) -> Result<Next> {
        self.outcomes.totals.now = now;
        while let Some(key) = self.timetable.take_rung(now) {
            self.rouse(key);
        }
        self.give_up_waiting(now)?;
        if self.timetable.under_way() >= self.policy.connections {
            return Ok(Next::Wait(None));
        }
        if let Some(key) = self.gates.called(now) {
            return self.serve(key, true, now);
        }
        let release = self.roster.next_release();
        if release.is_some_and(|at| at <= now || self.timetable.is_idle()) {
            self.roster.release(now);
            return Ok(Next::Again);
        }
        // Sites that are always ready must not keep all others on the shelf.
        if (!self.timetable.has_ready() || self.residents.len() < 4 * self.policy.connections)
            && self.bring_in()?
        {
            return Ok(Next::Again);
        }
        if let Some(key) = self.timetable.next_ready() {
            return self.serve(key, false, now);
        }
        if !self.timetable.is_idle() || self.gates.has_line() || self.peers.is_awaiting() {
            let wakings = [self.timetable.next_alarm(), self.gates.next_check(), release];
            return Ok(Next::Wait(wakings.into_iter().flatten().min()));
        }
        let parked = self.timetable.take_parked_for_last_chance();
        parked.iter().for_each(|&key| self.rouse(key));
        Ok(if parked.is_empty() { Next::Done } else { Next::Again })
    }

    /// Completes a look-up. `rated` is whether the rate per address applies.
    pub fn resolved(&mut self, order: &Order, ips: Vec<IpAddr>, rated: bool) -> Result<()> {
        let mut site = self.take(order.site)?;
        site.origin(origin_name(&order.url)).addresses =
            Some(Addresses { ips, rated, found: self.outcomes.totals.now });
        self.timetable.end_look_up(&mut site);
        self.residents.put(site);
        Ok(())
    }

    fn serve(&mut self, key: Key, called: bool, now: Moment) -> Result<Next> {
        let mut site = self.take(key)?;
        site.phase = Phase::Idle;
        if self.timetable.use_last_chance(key) {
            site.record.origins.iter_mut().for_each(|origin| origin.give_last_chance(now));
            if site.record.pace.not_before() > now + LONGEST_WAIT {
                site.record.halted = Some(Box::new(Cause::AskedToWait));
            }
        }
        let (mut next, limits) = (Next::Again, self.policy.limits_of(&site.record.name));
        if site.record.is_widely_embedded() && self.scope.has_part_of(&site.record.name) {
            site.record.in_scope = true;
        }
        site.record.pace.heed(site.record.pause_rules(&self.policy, &limits));
        match self.plan(&mut site, &limits, now)? {
            Plan::Request(_) if limits.restraints.is_paused => {
                self.sleep(&mut site, Alarm { at: Moment::NEVER, parked: false }, true);
            }
            Plan::Request(_) if site.record.pace.not_before() > now => {
                let at = site.record.pace.not_before();
                let wait = at.since(now);
                let pause = site.pause(&self.policy, &limits);
                self.sleep(&mut site, Alarm { at, parked: wait > LONGEST_WAIT.max(pause) }, wait > pause);
            }
            Plan::Request(order) => next = self.dispatch(&mut site, order, called, now)?,
            Plan::Sleep(alarm) => self.sleep(&mut site, alarm, true),
            Plan::Unfinished => self.wake(&mut site),
            Plan::Idle => {
                self.note_end_of(&mut site)?;
                self.residents.rest(&mut site);
            }
        }
        self.residents.put(site);
        self.deliver_robots_work()?;
        Ok(next)
    }

    fn dispatch(
        &mut self,
        site: &mut Site,
        mut order: Box<Order>,
        called: bool,
        now: Moment,
    ) -> Result<Next> {
        let addresses = site.origin(origin_name(&order.url)).fresh_addresses(now);
        let Some((&ip, addresses)) = addresses.and_then(|found| Some((found.ips.first()?, found))) else {
            self.timetable.begin_order(site, None);
            return Ok(Next::Resolve(order));
        };
        if !self.gates.enter(ip, addresses.rated, called, now) {
            let backlog = if addresses.rated { self.gates.backlog(ip) } else { Duration::ZERO };
            if backlog > LONGEST_LINE {
                // Spread out, or all who were sent away would come back at once.
                let wait = backlog.mul_f64(0.5 + f64::from(site.key.0 as u8) / 32.0);
                self.sleep(site, Alarm { at: now + wait, parked: false }, true);
            } else {
                site.phase = Phase::AtGate;
                self.gates.join(ip, site.key);
            }
            return Ok(Next::Again);
        }
        order.ips.clone_from(&addresses.ips);
        let rate =
            Some((ip, self.gates.interval())).filter(|(_, interval)| addresses.rated && !interval.is_zero());
        if let Some(neighbours) = &mut self.neighbours
            && let Some(wait) = neighbours.begin(site.key, order.pause, rate).map_err(turns_are_lost)?
        {
            self.gates.leave(ip);
            // So a Retry-After that another harvest was given counts as our own.
            site.record.pace.hold_until(now + wait);
            self.wake(site);
            return Ok(Next::Again);
        }
        self.timetable.begin_order(site, Some(ip));
        let (payer, _) = site.payer(&order.entry);
        self.ledger.get(&mut self.shelf, payer)?.under_way += 1;
        Ok(Next::Fetch(order))
    }

    /// The harvest's clock with downtime added, by which robots.txt grows old.
    fn calendar(&self) -> Moment {
        self.outcomes.totals.now + self.outcomes.totals.downtime
    }
}
