//! The scheduler.
//!
//! Invariants: a site has at most one order out, and gets the next no sooner than its pause allows. Between
//! any two calls the state is whole, so a [`Frontier::flush`] and a commit may come at any time, and a
//! harvest resumed from that commit has lost only the orders that were out.

mod admit;
mod choose;
mod errands;
mod follow;
mod letters;
mod reopen;
mod requests;
mod residence;
mod settle;
mod steer;
mod visits;

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, VecDeque};
use std::net::IpAddr;
use std::time::Duration;

use hashbrown::{HashMap, HashSet};
use url::Url;

use crate::entry::{Entry, Want};
use crate::gates::Gates;
use crate::ledger::Ledger;
use crate::moment::Moment;
use crate::names::{domain_name, origin_name, site_key, site_name};
use crate::order::{Next, Order};
use crate::origin::Addresses;
use crate::outcome::{Cause, Outcome};
use crate::policy::Policy;
use crate::progress::{Notice, Progress};
use crate::renders::Renders;
use crate::roster::Roster;
use crate::scope::{Breadth, Move, Scope};
use crate::shelf::{HARVEST, Key, Result, Shelf, append_record, part, put_value, scan};
use crate::site::{Alarm, Phase, Site};
use admit::Recent;
pub(crate) use admit::{PARTITIONS, TurnedAway, partition_of};
use choose::Plan;
use errands::Mail;
pub use letters::Letter;
pub use reopen::Reopening;
pub use steer::{Steering, site_matches};
pub use visits::{Sighting, Supply};

/// A site that asks for a longer wait is parked, so that it cannot hold up the harvest's end.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);
/// A site leaves the line at an address, and comes back later, if it would stand there this long.
const LONGEST_LINE: Duration = Duration::from_secs(60);

/// Decides what to fetch and when, and records every outcome on its shelf.
#[derive(Debug)]
pub struct Frontier<S> {
    shelf: S,
    policy: Policy,
    scope: Scope,
    progress: Progress,
    roster: Roster,
    ledger: Ledger,
    gates: Gates,
    renders: Renders,
    active: HashMap<Key, Box<Site>>,
    /// The memory that the active sites take.
    weight: usize,
    alarms: BTreeSet<(Moment, Key)>,
    parked: BTreeSet<(Moment, Key)>,
    ready: BinaryHeap<Reverse<(Moment, Key)>>,
    resting: VecDeque<Key>,
    dirty: Vec<Key>,
    last_chance: HashSet<Key>,
    under_way: usize,
    /// When this run began, if another went before it.
    resumed: Option<Moment>,
    /// The ends of pauses that began in an earlier harvest.
    owed_pauses: HashMap<Key, Moment>,
    freed: Vec<steer::Freed>,
    recent: Recent,
    mail: VecDeque<Mail>,
    left_out: Vec<(Entry, Outcome)>,
    letters: Vec<letters::Content>,
    /// Sites and origins whose robots.txt has led to another worker, and until when they wait for it.
    awaited: VecDeque<(Moment, (Key, String))>,
}

impl<S: Shelf> Frontier<S> {
    /// Starts on an empty shelf, or resumes from a used one. The clock goes on from `progress().now`.
    pub fn open(mut shelf: S, mut policy: Policy, mut scope: Scope, downtime: Duration) -> Result<Self> {
        let mut progress = Progress::of_worker(&mut shelf, policy.territory.worker)?;
        progress.downtime += downtime;
        let mut roster = Roster::default();
        shelf.sites(&mut |site, work| roster.set(site, work))?;
        scan(&mut shelf, (HARVEST, part::MOVES), 0, |_, moved: Move| scope.apply(&moved))?;
        scan(&mut shelf, (HARVEST, part::MOVED_DEPTHS), 0, |_, (site, depth): (String, u16)| {
            policy.allow_depth(&site, depth)
        })?;
        Ok(Self {
            resumed: (roster.len() > 0).then_some(progress.now),
            gates: Gates::new(&policy),
            renders: Renders::open(&mut shelf, &policy.territory)?,
            ledger: Ledger::new(policy.territory.clone()),
            shelf,
            policy,
            scope,
            progress,
            roster,
            active: HashMap::new(),
            weight: 0,
            alarms: BTreeSet::new(),
            parked: BTreeSet::new(),
            ready: BinaryHeap::new(),
            resting: VecDeque::new(),
            dirty: Vec::new(),
            last_chance: HashSet::new(),
            under_way: 0,
            owed_pauses: HashMap::new(),
            freed: Vec::new(),
            recent: Recent::default(),
            mail: VecDeque::new(),
            left_out: Vec::new(),
            letters: Vec::new(),
            awaited: VecDeque::new(),
        })
    }

    /// The scope, to be completed before the first `poll`.
    pub fn scope(&mut self) -> &mut Scope {
        &mut self.scope
    }

    /// Widens the scope by a seed, with its own `breadth` and `depth` if it has them. Seeds with a depth come first.
    pub fn cover_seed(&mut self, url: &Url, breadth: Option<Breadth>, depth: Option<u16>) {
        let (site, breadth) = (site_name(url), breadth.unwrap_or(self.scope.breadth()));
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

    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Orders that are not completed yet.
    pub fn under_way(&self) -> usize {
        self.under_way
    }

    /// How many sites have work in hand, and the least time that courtesy needs for any one of them.
    pub fn outlook(&self) -> (usize, Duration) {
        let busy = self.active.values().filter(|site| site.work() > 0);
        busy.fold((0, Duration::ZERO), |(sites, longest), site| {
            let limits = self.policy.limits_of(&site.record.name);
            let requests = u64::from(site.work()).min(limits.max_per_site.unwrap_or(u64::MAX)) as u32;
            (sites + 1, longest.max(site.pause(&self.policy, &limits).saturating_mul(requests)))
        })
    }

    /// Keeps what is left of a pause that began in an earlier harvest. Call it before the first `poll`.
    pub fn owe_pause(&mut self, site: &str, left: Duration) {
        self.owed_pauses.insert(site_key(site), self.progress.now + left);
    }

    /// Starts the pause of each site whose request is given up unanswered, since the run ends.
    pub fn abandon_orders(&mut self, now: Moment) {
        for site in self.active.values_mut().filter(|site| matches!(site.phase, Phase::Busy(Some(_)))) {
            site.record.not_before =
                now + site.pause(&self.policy, &self.policy.limits_of(&site.record.name));
            self.dirty.extend((!std::mem::replace(&mut site.dirty, true)).then_some(site.key));
        }
    }

    /// The URLs that ended without a capture since the last call, for the log.
    pub fn take_left_out(&mut self) -> Vec<(Entry, Outcome)> {
        std::mem::take(&mut self.left_out)
    }

    /// Writes all that is only in memory to the shelf. What the shelf then holds can be resumed from.
    pub fn flush(&mut self, now: Moment) {
        for key in self.dirty.drain(..) {
            if let Some(site) = self.active.get_mut(&key).filter(|site| site.dirty) {
                site.save(&mut self.shelf);
            }
        }
        self.progress.now = self.progress.now.max(now);
        put_value(
            &mut self.shelf,
            Key::of_worker(self.policy.territory.worker),
            part::PROGRESS,
            &self.progress,
        );
    }

    /// The next thing to do. Each call does a bounded amount of work, apart from loading one site.
    pub fn poll(&mut self, now: Moment) -> Result<Next> {
        self.progress.now = now;
        self.ring_alarms(now);
        self.give_up_waiting(now)?;
        if self.under_way >= self.policy.connections {
            return Ok(Next::Wait(None));
        }
        if let Some(key) = self.gates.called(now) {
            return self.serve(key, true, now);
        }
        let release = self.roster.next_release();
        let is_idle = self.under_way == 0 && self.ready.is_empty() && self.alarms.is_empty();
        if release.is_some_and(|at| at <= now || is_idle) {
            self.roster.release(now);
            return Ok(Next::Again);
        }
        // Sites that are always ready must not keep all others on the shelf.
        if (self.ready.is_empty() || self.active.len() < 4 * self.policy.connections) && self.bring_in()? {
            return Ok(Next::Again);
        }
        if let Some(Reverse((_, key))) = self.ready.pop() {
            return self.serve(key, false, now);
        }
        let first = |alarms: &BTreeSet<(Moment, Key)>| alarms.first().map(|alarm| alarm.0);
        if self.under_way > 0 || !self.alarms.is_empty() || self.gates.waiting > 0 || !self.awaited.is_empty()
        {
            let wakings = [first(&self.alarms), first(&self.parked), self.gates.next_check(), release];
            return Ok(Next::Wait(wakings.into_iter().flatten().min()));
        }
        if self.parked.is_empty() {
            return Ok(Next::Done);
        }
        for (_, key) in std::mem::take(&mut self.parked) {
            self.last_chance.insert(key);
            self.rouse(key);
        }
        Ok(Next::Again)
    }

    /// Completes a look-up. `rated` is whether the rate per address applies.
    pub fn resolved(&mut self, order: &Order, ips: Vec<IpAddr>, rated: bool) -> Result<()> {
        let mut site = self.take(order.site)?;
        self.under_way -= 1;
        site.origin(origin_name(&order.url)).addresses =
            Some(Addresses { ips, rated, found: self.progress.now });
        site.phase = Phase::Ready;
        self.ready.push(Reverse((Moment::default(), site.key)));
        self.put(site);
        Ok(())
    }

    fn serve(&mut self, key: Key, called: bool, now: Moment) -> Result<Next> {
        let mut site = self.take(key)?;
        site.phase = Phase::Idle;
        let last_chance = !self.last_chance.is_empty() && self.last_chance.remove(&key);
        if last_chance {
            site.record.origins.iter_mut().for_each(|origin| origin.give_last_chance(now));
            if site.record.not_before > now + LONGEST_WAIT {
                site.record.halted = Some(Box::new(Cause::AskedToWait));
            }
        }
        let (mut next, limits) = (Next::Again, self.policy.limits_of(&site.record.name));
        if site.record.is_widely_embedded() && self.scope.has_part_of(&site.record.name) {
            site.record.in_scope = true;
        }
        if site.last_response > Moment::default() {
            let pause = site.pause(&self.policy, &limits);
            site.record.not_before = site.record.not_before.max(site.last_response + pause);
        }
        match self.plan(&mut site, &limits, now)? {
            Plan::Request(_) if limits.is_paused => {
                self.sleep(&mut site, Alarm { at: Moment::NEVER, parked: false }, true);
            }
            Plan::Request(_) if site.record.not_before > now => {
                let at = site.record.not_before;
                let wait = at.since(now);
                let pause = site.pause(&self.policy, &limits);
                self.sleep(&mut site, Alarm { at, parked: wait > LONGEST_WAIT.max(pause) }, wait > pause);
            }
            Plan::Request(order) => next = self.dispatch(&mut site, order, called, now)?,
            Plan::Sleep(alarm) => self.sleep(&mut site, alarm, true),
            Plan::Unfinished => self.wake(&mut site),
            Plan::Idle => self.rest(&mut site),
        }
        self.put(site);
        self.deliver_mail()?;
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
            site.phase = Phase::Busy(None);
            self.under_way += 1;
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
        site.phase = Phase::Busy(Some(ip));
        self.under_way += 1;
        let (payer, _) = site.payer(&order.entry);
        self.ledger.get(&mut self.shelf, payer)?.under_way += 1;
        Ok(Next::Fetch(order))
    }

    /// The harvest's clock with downtime added, by which robots.txt grows old.
    fn calendar(&self) -> Moment {
        self.progress.now + self.progress.downtime
    }

    fn notice(&mut self, notice: &Notice) {
        append_record(&mut self.shelf, HARVEST, part::NOTICES, notice);
    }

    fn notice_failed_seed(&mut self, entry: &Entry, outcome: &Outcome) {
        let fine = matches!(outcome, Outcome::Archived { status: ..400, .. } | Outcome::Respelled(_));
        if entry.want == Want::Seed && !fine {
            self.notice(&Notice::SeedFailed { url: entry.url.clone(), outcome: outcome.clone() });
        }
    }
}
