//! Harvests a generated site in virtual time, with the real extractors and the real frontier.

use std::collections::HashSet;
use std::time::Duration;

use messor_courtesy::Retries;
use messor_extract::{Document, Options, Role, extract};
use messor_frontier::{
    Account, Answer, Breadth, Fault, Frontier, Keep, Legacy, MemoryShelf, Next, Order, Policy, Report, Scope,
    read_accounts,
};
use messor_judge::{Estimate, Features, recognise_block_page, take_discoveries};
use messor_model::{Cause, Moment, path_and_query};

use crate::language::rng_for;
use crate::site::{ORIGIN, Reply, Site};

/// 16 March 2026, the day around which the calendars have their events.
const NOW: i64 = 1_773_619_200;
/// No generated site needs half of these.
const MOST_REQUESTS: usize = 5000;

#[derive(Default)]
pub(crate) struct Rules {
    pub(crate) quota: Option<u64>,
    /// The harvest is stopped and resumed after each so many requests.
    pub(crate) restart_every: Option<usize>,
    pub(crate) legacy: Legacy,
}

#[derive(Default)]
pub(crate) struct Harvest {
    /// Each path, with its section and whether it brought a real page that was still missing.
    pub(crate) requests: Vec<(String, Option<usize>, bool)>,
    pub(crate) probes: usize,
    pub(crate) got: HashSet<String>,
    pub(crate) accounts: Vec<Account>,
    pub(crate) legacy: Legacy,
}

impl Harvest {
    pub(crate) fn of(site: &Site, rules: Rules) -> Self {
        let mut policy = Policy {
            retries: Retries { count: 2, first_wait: Duration::from_secs(10) },
            ..Policy::unlimited()
        };
        (policy.limits.delay, policy.limits.max_per_site) = (Some(Duration::from_secs(1)), rules.quota);
        let seed = format!("{ORIGIN}/").parse().unwrap();
        let open = |shelf: MemoryShelf| {
            let mut frontier = Frontier::open(
                shelf,
                policy.clone(),
                Scope::new(Breadth::Site, Vec::new(), Vec::new()),
                Duration::ZERO,
            )
            .unwrap();
            frontier.cover_seed(&seed, None, None);
            frontier.set_clock(NOW, None);
            frontier
        };
        let (mut frontier, mut harvest, mut now) =
            (open(MemoryShelf::default()), Self::default(), Moment::default());
        frontier.inherit(rules.legacy);
        frontier.add_seed(&seed, false).unwrap();
        while !harvest.is_endless() {
            match frontier.poll(now).unwrap() {
                Next::Resolve(order) => {
                    frontier.resolved(&order, vec![[127, 0, 0, 1].into()], false).unwrap()
                }
                Next::Fetch(order) => {
                    let result = harvest.answer(site, &order);
                    frontier.complete(&order, Report { result, ended: now, took: Duration::ZERO }).unwrap();
                    frontier.take_left_out();
                    if rules.restart_every.is_some_and(|every| harvest.requests.len() % every == 0) {
                        while frontier.save_some_texts() {}
                        frontier.abandon_orders(now);
                        frontier.flush(now);
                        frontier = open(std::mem::take(frontier.shelf()));
                    }
                }
                Next::Again => {}
                Next::Wait(until) => now = until.expect("nothing is under way"),
                Next::Done => break,
            }
        }
        frontier.flush(now);
        harvest.legacy.update(frontier.shelf()).unwrap();
        harvest.accounts =
            read_accounts(frontier.shelf(), &policy, now).unwrap().map(|site| site.unwrap().0).collect();
        harvest
    }

    pub(crate) fn print(&self, site: &Site) {
        self.requests
            .iter()
            .for_each(|(path, _, is_gain)| println!("{} {path}", if *is_gain { '+' } else { '-' }));
        site.sections.iter().for_each(|section| println!("{}", section.about));
        self.accounts.iter().for_each(|account| println!("{:?}", account.gaps));
    }

    pub(crate) fn is_endless(&self) -> bool {
        self.requests.len() >= MOST_REQUESTS
    }

    /// The requests to a section that brought no real page.
    pub(crate) fn cost(&self, section: usize) -> usize {
        self.requests.iter().filter(|(_, of, is_gain)| *of == Some(section) && !is_gain).count()
    }

    pub(crate) fn missed(&self) -> Estimate {
        self.accounts.iter().map(Account::missed).sum()
    }

    fn answer(&mut self, site: &Site, order: &Order) -> Result<Answer, Fault> {
        let (path, visit) = (path_and_query(&order.url), self.requests.len() as u32);
        let rng = &mut rng_for((visit, &site.about));
        let (section, reply, real) = site.serve(path, rng);
        let is_gain = order.keep == Keep::Yes && real.is_some_and(|real| self.got.insert(real));
        self.requests.push((path.to_owned(), section, is_gain));
        self.probes += usize::from(order.entry.want.is_probe());
        let (mut location, sets_cookie) = (String::new(), matches!(reply, Reply::Changed(_)));
        let (status, media_type, body) = match reply {
            Reply::Page(main, head) => (200, "text/html", site.dress(path, &main, head, visit, rng)),
            Reply::Changed(main) => (200, "text/html", site.dress(path, &main, "", visit, rng)),
            Reply::File(media_type, body) => (200, media_type, body),
            Reply::Redirect(to) => (302, "text/plain", std::mem::replace(&mut location, to)),
            Reply::Status(status) => (status, "text/plain", String::new()),
            Reply::Challenge => (403, "text/html", "<h1>Members</h1><div class=g-recaptcha></div>".into()),
            Reply::Silence => return Err(Fault::Site(Cause::Timeout)),
        };
        let (headers, body) =
            ([("Content-Type", media_type.as_bytes()), ("Location", location.as_bytes())], body.as_bytes());
        let document =
            Document { url: &order.url, status, headers: &headers, body, role: Role::Any, page: None };
        let mut extracted = extract(&document, &Options::default());
        let (found, retry) = (take_discoveries(&mut extracted), status >= 500 && !order.last_try);
        Ok(Answer {
            features: (order.weigh && status < 300)
                .then(|| Features::of(&document, &extracted, &found, body)),
            block: recognise_block_page(status, &headers, extracted.page.as_ref(), || body.into()),
            stored: !retry && order.keep == Keep::Yes,
            status,
            retry,
            found,
            sets_cookie,
            records_act: sets_cookie,
            ..Answer::default()
        })
    }
}
