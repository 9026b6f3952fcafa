//! Runs the scheduler against seeded webs in virtual time, with crashes, and checks its invariants.

mod world;

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;
use std::time::Duration;

use messor_courtesy::Retries;
use messor_frontier::{
    Answer, Breadth, Fault, Frontier, Limits, MemoryShelf, Next, Order, Policy, Report, Scope, explain,
};
use messor_model::{Moment, Stage};

use world::{CRAWL_DELAY, HOUR, Habit, World, address, page_url, site_of};

const DELAY: Duration = Duration::from_secs(2);
const ALL_HABITS: [Habit; 6] =
    [Habit::Strict, Habit::Borrowing, Habit::Flaky, Habit::Away, Habit::Dead, Habit::BrokenRobots];

fn policy(rng: &mut fastrand::Rng) -> Policy {
    Policy {
        limits: Limits { delay: Some(DELAY), ignore_traps: true, ..Limits::default() },
        connections: rng.usize(1..12),
        per_address: rng.u32(1..4),
        address_rate: rng.u32(1..5),
        active_sites: rng.usize(4..40),
        retries: Retries { count: 6, first_wait: Duration::from_secs(30) },
        shared_host_delay: Duration::from_millis(100),
        max_embed_hops: 3,
        ..Policy::unlimited()
    }
}

/// What the servers know, and what a crash cannot take back.
#[derive(Default)]
struct Courtesy {
    /// When each site's last response ended, and until when it has a promise of quiet.
    ended: HashMap<usize, Duration>,
    promised: HashMap<usize, Duration>,
    started: HashMap<IpAddr, Duration>,
    requests: Vec<(Duration, usize)>,
}

/// What a commit makes durable.
#[derive(Clone, Default)]
struct Durable {
    shelf: MemoryShelf,
    stored: Vec<(String, String)>,
    promised: HashMap<usize, Duration>,
    delayed: Vec<usize>,
}

type Exchange = (Box<Order>, Result<Answer, Fault>);

struct Simulation {
    rng: fastrand::Rng,
    world: World,
    policy: Policy,
    frontier: Frontier<MemoryShelf>,
    /// Real time, and how far the harvest's clock lags behind it.
    time: Duration,
    lag: Duration,
    under_way: BTreeMap<(Duration, usize), Exchange>,
    courtesy: Courtesy,
    /// Each capture's URL and the URL that named it.
    stored: Vec<(String, String)>,
    /// Sites whose Crawl-delay the harvest has read.
    delayed: Vec<usize>,
    durable: Durable,
}

fn open(shelf: MemoryShelf, policy: &Policy) -> Frontier<MemoryShelf> {
    let mut scope = Scope::new(Breadth::Site, vec![], vec![]);
    scope.include_prefix("test", true, "/");
    let mut frontier = Frontier::open(shelf, policy.clone(), scope, Duration::ZERO).unwrap();
    (0..25).step_by(3).for_each(|site| frontier.add_seed(&page_url(site, 0), false).unwrap());
    frontier
}

impl Simulation {
    fn new(seed: u64, habits: &[Habit], amend: impl FnOnce(&mut Policy)) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut policy = policy(&mut rng);
        amend(&mut policy);
        let mut simulation = Self {
            world: World::new(&mut rng, habits),
            frontier: open(MemoryShelf::default(), &policy),
            rng,
            policy,
            time: Duration::ZERO,
            lag: Duration::ZERO,
            under_way: BTreeMap::new(),
            courtesy: Courtesy::default(),
            stored: Vec::new(),
            delayed: Vec::new(),
            durable: Durable::default(),
        };
        simulation.commit();
        simulation
    }

    fn now(&self) -> Moment {
        Moment::default() + (self.time - self.lag)
    }

    fn commit(&mut self) {
        self.frontier.flush(self.now());
        let (stored, promised, delayed) =
            (self.stored.clone(), self.courtesy.promised.clone(), self.delayed.clone());
        self.durable = Durable { shelf: self.frontier.shelf().clone(), stored, promised, delayed };
    }

    fn restart(&mut self) {
        for ((_, site), _) in std::mem::take(&mut self.under_way) {
            self.courtesy.ended.insert(site, self.time);
        }
        let Durable { shelf, stored, promised, delayed } = self.durable.clone();
        (self.stored, self.courtesy.promised, self.delayed) = (stored, promised, delayed);
        self.frontier = open(shelf, &self.policy);
        self.lag = self.time - self.frontier.progress().now.since(Moment::default());
    }

    fn request(&mut self, order: Box<Order>) {
        let (site, time, courtesy) = (site_of(&order.url), self.time, &mut self.courtesy);
        let busy: Vec<usize> = self.under_way.keys().map(|(_, site)| *site).collect();
        assert!(!busy.contains(&site), "two requests at once to site {site}");
        assert!(busy.len() < self.policy.connections);
        assert!(
            busy.iter().filter(|&&other| address(other) == address(site)).count()
                < self.policy.per_address as usize
        );
        let pause = if self.delayed.contains(&site) { CRAWL_DELAY } else { DELAY };
        assert!(
            courtesy.ended.get(&site).is_none_or(|&ended| time >= ended + pause),
            "a short pause before {}",
            order.url
        );
        assert!(
            courtesy.promised.get(&site).is_none_or(|&until| time >= until),
            "Retry-After was not honoured"
        );
        let interval = Duration::from_micros(1_000_000 / u64::from(self.policy.address_rate));
        assert!(courtesy.started.insert(address(site), time).is_none_or(|last| time >= last + interval));
        let habit = self.world.sites[site].habit;
        assert!(habit != Habit::Strict || order.url.path() != "/p1", "robots.txt was disobeyed");
        assert!(
            habit != Habit::BrokenRobots || order.url.path() == "/robots.txt",
            "an unreadable robots.txt was disobeyed"
        );
        courtesy.requests.push((time, site));
        let result = match self.rng.usize(..100) {
            0 => Err(Fault::Local),
            _ => self.world.answer(&order, time).map_err(Fault::Site),
        };
        self.under_way.insert((time + Duration::from_millis(self.rng.u64(1..3000)), site), (order, result));
    }

    fn finish_request(&mut self) {
        let ((ended, site), (order, result)) = self.under_way.pop_first().unwrap();
        self.time = ended;
        self.courtesy.ended.insert(site, ended);
        if let Ok(answer) = &result {
            self.courtesy.promised.extend(answer.retry_after.map(|wait| (site, ended + wait)));
            self.delayed.extend(answer.robots.is_some().then_some(site));
            self.stored.extend(answer.stored.then(|| (order.url.to_string(), order.entry.via.clone())));
        }
        self.frontier.complete(&order, Report { result, ended: self.now(), took: Duration::ZERO }).unwrap();
    }

    fn run(&mut self, mut crashes: usize) {
        for _ in 0..1_000_000 {
            match self.rng.usize(..600) {
                0 if crashes > 0 => {
                    crashes -= 1;
                    self.restart();
                }
                1..8 => self.commit(),
                _ => {}
            }
            match self.frontier.poll(self.now()).unwrap() {
                Next::Resolve(order) => {
                    self.frontier.resolved(&order, vec![address(site_of(&order.url))], true).unwrap()
                }
                Next::Fetch(order) => self.request(order),
                Next::Again => {}
                Next::Wait(until) => {
                    let until = until.map(|until| self.time + until.since(self.now()));
                    match self.under_way.keys().next() {
                        Some((ends, _)) if until.is_none_or(|until| *ends <= until) => self.finish_request(),
                        _ => self.time = until.expect("the scheduler waits for nothing"),
                    }
                }
                Next::Done => {
                    assert!(self.under_way.is_empty());
                    return self.commit();
                }
            }
        }
        panic!("the harvest does not end");
    }

    /// Every URL has an outcome, none is stored twice, and the totals agree.
    fn check_accounts(&mut self) {
        let mut urls: Vec<&String> = self.stored.iter().map(|(url, _)| url).collect();
        urls.sort();
        assert_eq!(urls.windows(2).find(|pair| pair[0] == pair[1]), None, "stored twice");
        let progress = self.frontier.progress();
        assert_eq!(progress.count(Stage::Queued), 0);
        assert_eq!(
            (progress.captures, progress.count(Stage::Archived)),
            (urls.len() as u64, urls.len() as u64)
        );
    }

    fn check_all_pages_are_stored(&mut self) {
        for (number, site) in self.world.sites.iter().enumerate() {
            let (pages, expected) = match site.habit {
                Habit::Dead => (0..1, Stage::Failed),
                Habit::BrokenRobots => (0..1, Stage::Robots),
                _ => (0..site.pages, Stage::Archived),
            };
            for page in pages.filter(|page| *page < 20 || page + 1 == site.pages) {
                let found = explain(self.frontier.shelf(), &page_url(number, page)).unwrap();
                let expected =
                    if site.habit == Habit::Strict && page == 1 { Stage::Robots } else { expected };
                assert_eq!(
                    found.outcome.stage(),
                    expected,
                    "page {page} of site {number}, {:?}: {found:?}",
                    site.habit
                );
                assert!(
                    found.via.first().is_none_or(|seed| site_of(&seed.parse().unwrap()).is_multiple_of(3)),
                    "{found:?}"
                );
            }
        }
    }
}

#[test]
fn courtesy_holds_and_every_page_is_stored_once_whatever_happens() {
    for seed in 0..20 {
        println!("seed {seed}");
        let mut simulation = Simulation::new(seed, &ALL_HABITS, |_| {});
        simulation.run(0);
        simulation.check_accounts();
        simulation.check_all_pages_are_stored();
    }
}

#[test]
fn crashes_change_none_of_that() {
    for seed in 100..120 {
        println!("seed {seed}");
        let mut simulation = Simulation::new(seed, &ALL_HABITS, |_| {});
        simulation.run(8);
        simulation.check_accounts();
        simulation.check_all_pages_are_stored();
    }
}

#[test]
fn quotas_hold_across_crashes_and_continuing_fetches_the_rest_once() {
    for seed in 200..210 {
        println!("seed {seed}");
        let mut simulation = Simulation::new(seed, &[Habit::Flaky, Habit::Sound], |policy| {
            policy.limits.max_per_site = Some(7)
        });
        simulation.run(3);
        simulation.check_accounts();
        let mut charged: HashMap<usize, usize> = HashMap::new();
        for (url, via) in simulation.stored.iter().filter(|(url, _)| !url.ends_with("/robots.txt")) {
            *charged
                .entry(site_of(&if url.contains("/image") { via } else { url }.parse().unwrap()))
                .or_default() += 1;
        }
        assert_eq!(charged.values().max(), Some(&6), "robots.txt is the seventh");

        simulation.policy.limits.max_per_site = None;
        simulation.restart();
        simulation
            .frontier
            .reopen(messor_frontier::Reopening { traps: true, failures: false })
            .for_each(|step| simulation.frontier.reconsider(step).unwrap());
        simulation.commit();
        simulation.run(3);
        simulation.check_accounts();
        simulation.check_all_pages_are_stored();
    }
}

#[test]
fn a_dead_site_is_tried_after_1_6_and_24_hours_and_once_more_at_the_end() {
    let mut simulation = Simulation::new(1, &[Habit::Dead], |policy| policy.connections = 100);
    simulation.world.sites[0].pages = 3000;
    simulation.run(0);
    let times: Vec<Duration> =
        simulation.courtesy.requests.iter().filter(|(_, site)| *site == 3).map(|(at, _)| *at).collect();
    // Our own faults, which the simulation strews in, are tried again within seconds.
    let gaps = times
        .windows(2)
        .map(|pair| (pair[1] - pair[0]).as_secs() / HOUR.as_secs())
        .filter(|hours| *hours > 0);
    let gaps: Vec<u64> = gaps.collect();
    assert_eq!((&gaps[..3], gaps.len()), (&[1, 6, 24][..], 4));
    assert!(simulation.time - times[times.len() - 1] < HOUR / 6);
}

#[test]
fn large_sites_start_early_however_few_fit_in_memory() {
    let mut simulation = Simulation::new(2, &[Habit::Flat], |policy| {
        *policy =
            Policy { active_sites: 6, connections: 6, per_address: 6, address_rate: 100, ..policy.clone() };
    });
    let large = [7, 50, 99];
    let site = |number| world::Site {
        habit: Habit::Flat,
        pages: if large.contains(&number) { 700 } else { 30 },
        requests: 0,
    };
    simulation.world.sites = (0..100).map(site).collect();
    (0..100).for_each(|site| simulation.frontier.add_seed(&page_url(site, 0), false).unwrap());
    simulation.run(0);
    simulation.check_accounts();
    let requests = &simulation.courtesy.requests;
    let last_to_start =
        large.map(|large| requests.iter().position(|(_, site)| *site == large).unwrap()).into_iter().max();
    assert!(last_to_start.unwrap() < requests.len() / 6, "{last_to_start:?} of {}", requests.len());
}
