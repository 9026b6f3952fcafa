//! Harvests a generated country in virtual time, alone or as a cluster whose mail takes a moment.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use messor_extract::{Document, Options, Role, extract};
use messor_frontier::{
    Account, Answer, Breadth, Frontier, Handover, Keep, MemoryShelf, Next, Order, Policy, Report, Scope,
    Shelf, ShelfError, Territory, read_accounts,
};
use messor_judge::domains::Glimpse;
use messor_judge::{Features, take_discoveries};
use messor_model::{Key, Moment, SHARDS, domain_name, path_and_query, site_key, site_name};

use crate::country::{Country, Reply};
use crate::language::rng_for;

const MOST_REQUESTS: usize = 25_000;
const TICK: Duration = Duration::from_millis(250);

#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub(crate) workers: u32,
    pub(crate) active_sites: usize,
    pub(crate) restart_every: Option<usize>,
}

/// One worker's view of the cluster's state.
#[derive(Clone)]
struct Shared(Rc<RefCell<MemoryShelf>>, Territory);

impl Shelf for Shared {
    fn append(&mut self, key: Key, stream: u8, bytes: &[u8]) {
        assert!(key.is_log() || self.1.has(key));
        self.0.borrow_mut().append(key, stream, bytes);
    }

    fn put(&mut self, key: Key, slot: u8, bytes: &[u8]) {
        assert!(key == Key::of_worker(self.1.worker) || self.1.has(key));
        self.0.borrow_mut().put(key, slot, bytes);
    }

    fn read(&mut self, key: Key, stream: u8, from: u64, limit: usize) -> Result<Vec<u8>, ShelfError> {
        self.0.borrow_mut().read(key, stream, from, limit)
    }

    fn mark(&mut self, key: Key, work: u32) {
        self.0.borrow_mut().mark(key, work);
    }

    fn sites(&mut self, each: &mut dyn FnMut(Key, u32)) -> Result<(), ShelfError> {
        self.0.borrow_mut().sites(&mut |key, work| {
            if self.1.has(key) {
                each(key, work);
            }
        })
    }
}

#[derive(Default)]
pub(crate) struct Harvest {
    requests: usize,
    /// By domain.
    pub(crate) captures: HashMap<String, usize>,
    pub(crate) got: HashSet<String>,
    pub(crate) accounts: Vec<Account>,
    pub(crate) is_endless: bool,
}

fn address(country: &Country, order: &Order) -> std::net::IpAddr {
    let addresses = country.group_of(&order.url).map_or(&[0][..], |group| &group.addresses);
    [127, 0, 1, addresses[rng_for(domain_name(site_name(&order.url))).usize(..addresses.len())]].into()
}

impl Harvest {
    pub(crate) fn of(country: &Country, rules: Rules) -> Self {
        let mut policy =
            Policy { judges_domains: true, max_sites_per_domain: Some(1000), ..Policy::unlimited() };
        (policy.limits.delay, policy.limits.max_per_site) = (Some(Duration::from_secs(10)), Some(10_000));
        (policy.active_sites, policy.max_embed_hops) = (rules.active_sites, 3);
        let state = Rc::new(RefCell::new(MemoryShelf::default()));
        let open = |worker: u32| {
            let shards: Vec<i32> =
                (0..SHARDS as i32).filter(|shard| *shard as u32 % rules.workers == worker).collect();
            let territory =
                if rules.workers > 1 { Territory::of(worker + 1, &shards) } else { Territory::default() };
            let mut scope = Scope::new(Breadth::DomainOrPrefix, Vec::new(), Vec::new());
            scope.include_prefix(country.suffix, true, "/");
            let shelf = Shared(state.clone(), territory.clone());
            Frontier::open(shelf, Policy { territory, ..policy.clone() }, scope, Duration::ZERO).unwrap()
        };
        let mut workers: Vec<_> = (0..rules.workers).map(open).collect();
        let holder = |key: Key| (key.shard() as u32 % rules.workers) as usize;
        for seed in country.seeds() {
            workers[holder(site_key(site_name(&seed)))].add_seed(&seed, false).unwrap();
        }
        let (mut harvest, mut now, mut restarts) = (Self::default(), Moment::default(), 0);
        while !harvest.is_endless {
            let wakings: Vec<_> =
                workers.iter_mut().map(|worker| harvest.work(worker, country, now)).collect();
            workers.iter_mut().for_each(|worker| worker.flush(now));
            let mail: Vec<Handover> = workers.iter_mut().flat_map(Frontier::take_handovers).collect();
            now = match wakings.into_iter().flatten().min() {
                _ if !mail.is_empty() => now + TICK,
                Some(next) => next,
                None => break,
            };
            for letter in mail {
                let (bytes, to) =
                    (postcard::to_stdvec(&letter).unwrap(), letter.recipient().unwrap().map(holder));
                for (_, worker) in
                    workers.iter_mut().enumerate().filter(|(at, _)| to.is_none_or(|to| to == *at))
                {
                    worker.receive(postcard::from_bytes(&bytes).unwrap()).unwrap();
                }
            }
            if rules.restart_every.is_some_and(|every| harvest.requests / every > restarts) {
                while workers[0].save_some_texts() {}
                workers[0].abandon_orders(now);
                workers[0].flush(now);
                (workers[0], restarts) = (open(0), restarts + 1);
            }
        }
        let accounts = read_accounts(&mut *state.borrow_mut(), &policy, now)
            .unwrap()
            .map(|site| site.unwrap().0)
            .collect();
        Self { accounts, ..harvest }
    }

    /// Makes the requests that are due, and tells when more are.
    fn work(&mut self, frontier: &mut Frontier<Shared>, country: &Country, now: Moment) -> Option<Moment> {
        while !self.is_endless {
            match frontier.poll(now).unwrap() {
                Next::Resolve(order) => {
                    frontier.resolved(&order, vec![address(country, &order)], false).unwrap()
                }
                Next::Fetch(order) => {
                    let result = Ok(self.answer(country, &order));
                    frontier.complete(&order, Report { result, ended: now, took: Duration::ZERO }).unwrap();
                    frontier.take_left_out();
                }
                Next::Again => {}
                Next::Wait(until) => return Some(until.unwrap_or(now + TICK)),
                Next::Done => break,
            }
        }
        None
    }

    fn answer(&mut self, country: &Country, order: &Order) -> Answer {
        let (url, site) = (&order.url, site_name(&order.url));
        (self.requests, self.is_endless) = (self.requests + 1, self.requests >= MOST_REQUESTS);
        let reply = country
            .group_of(url)
            .map(|group| (group.serve)(site, path_and_query(url), &mut rng_for(self.requests)));
        let (status, media_type, body, location, real) = match reply.unwrap_or(Reply::Missing) {
            Reply::Page(html, real) => (200, "text/html; charset=utf-8", html, String::new(), real),
            Reply::File(name) => (200, "image/jpeg", name.clone(), String::new(), Some(name)),
            Reply::Redirect(to) => (301, "text/plain", String::new(), to, None),
            Reply::Missing => (404, "text/plain", String::new(), String::new(), None),
        };
        if std::env::var("COUNTRY_TRACE")
            .is_ok_and(|about| country.group_of(url).is_some_and(|group| group.about.contains(&about)))
        {
            println!("{status} {url}");
        }
        let stored = order.keep == Keep::Yes;
        self.got.extend(real.filter(|_| stored));
        *self.captures.entry(domain_name(site).to_owned()).or_default() += usize::from(stored);
        let (headers, body) =
            ([("Content-Type", media_type.as_bytes()), ("Location", location.as_bytes())], body.as_bytes());
        let document = Document { url, status, headers: &headers, body, role: Role::Any, page: None };
        let mut extracted = extract(&document, &Options::default());
        let found = take_discoveries(&mut extracted);
        Answer {
            features: (order.weigh && status < 300)
                .then(|| Features::of(&document, &extracted, &found, body)),
            glimpse: extracted
                .page
                .as_ref()
                .filter(|_| order.glimpse)
                .map(|page| Box::new(Glimpse::of(url, page, &found))),
            is_page: extracted.page.is_some(),
            robots: Some(Default::default()),
            ip: Some(address(country, order)),
            digest: rng_for(body).u32(..),
            stored,
            status,
            found,
            ..Answer::default()
        }
    }
}
