//! A seeded web of sites, each with its own way of misbehaving.

use std::net::IpAddr;
use std::time::Duration;

use messor_courtesy::Robots;
use messor_frontier::{Answer, Keep, Order};
use messor_model::{Cause, Discovery, Relation, Want, site_name};
use url::Url;

pub(crate) const HOUR: Duration = Duration::from_secs(3600);
pub(crate) const CRAWL_DELAY: Duration = Duration::from_secs(45);
pub(crate) const RETRY_AFTER: Duration = Duration::from_secs(300);
const ADDRESSES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Habit {
    Sound,
    /// Asks for a pause, and forbids page 1.
    Strict,
    /// Redirects its robots.txt to the next site's.
    Borrowing,
    /// Every fifth request is lost, or told to come back later.
    Flaky,
    /// Goes away after a minute, and is back two hours later.
    Away,
    Dead,
    BrokenRobots,
    /// Its home page names all its pages, and nothing else names anything.
    Flat,
}

pub(crate) struct Site {
    pub(crate) habit: Habit,
    pub(crate) pages: usize,
    pub(crate) requests: usize,
}

pub(crate) struct World {
    pub(crate) sites: Vec<Site>,
}

pub(crate) fn url(site: usize, path: &str) -> Url {
    format!("http://s{site}.test{path}").parse().unwrap()
}

pub(crate) fn page_url(site: usize, page: usize) -> Url {
    url(site, &if page == 0 { "/".to_owned() } else { format!("/p{page}") })
}

pub(crate) fn site_of(url: &Url) -> usize {
    site_name(url).trim_start_matches('s').trim_end_matches(".test").parse().unwrap()
}

pub(crate) fn address(site: usize) -> IpAddr {
    [127, 0, 0, (site % ADDRESSES) as u8].into()
}

impl World {
    pub(crate) fn new(rng: &mut fastrand::Rng, habits: &[Habit]) -> Self {
        let mut site = |number: usize| {
            let habit =
                if number.is_multiple_of(2) { Habit::Sound } else { habits[rng.usize(..habits.len())] };
            Site { habit, pages: rng.usize(2..20), requests: 0 }
        };
        // The first site is so slow and large that the harvest outlasts every outage.
        let first = Site { habit: Habit::Strict, pages: 200, requests: 0 };
        Self { sites: std::iter::once(first).chain((1..25).map(&mut site)).collect() }
    }

    pub(crate) fn answer(&mut self, order: &Order, time: Duration) -> Result<Answer, Cause> {
        let (number, count) = (site_of(&order.url), self.sites.len());
        let site = &mut self.sites[number];
        site.requests += 1;
        let is_away = (Duration::from_secs(60)..HOUR * 2).contains(&time);
        let mut answer = Answer { status: 200, bytes: 1000, ..Answer::default() };
        match (site.habit, order.url.path()) {
            (Habit::Dead, _) => return Err(Cause::NoSuchHost),
            (Habit::Away, _) if is_away => return Err(Cause::Connect("refused".into())),
            (Habit::Flaky, _) if site.requests % 10 == 5 => return Err(Cause::Timeout),
            (Habit::Flaky, _) if site.requests.is_multiple_of(10) => {
                (answer.status, answer.retry_after) = (429, Some(RETRY_AFTER))
            }
            (Habit::BrokenRobots, "/robots.txt") => answer.status = 500,
            (Habit::Borrowing, "/robots.txt") => {
                answer.status = 301;
                answer.found.push(Discovery::new(url(number + 1, "/robots.txt"), Relation::Redirect));
            }
            (Habit::Strict, "/robots.txt") => {
                let text = format!("User-agent: *\nCrawl-delay: {}\nDisallow: /p1$", CRAWL_DELAY.as_secs());
                answer.robots = Some(Robots::parse(text.as_bytes(), "messor"));
            }
            (_, "/robots.txt" | "/sitemap.xml") => answer.status = 404,
            (Habit::Flat, path) => {
                let pages = (0..site.pages).filter(|_| path == "/");
                answer.found.extend(pages.map(|page| Discovery::new(page_url(number, page), Relation::Link)));
            }
            (_, path) if order.entry.want != Want::Embed => {
                let page: usize = path.trim_start_matches(['/', 'p']).parse().unwrap_or(0);
                let own = [0, page + 1, page + 2, page * 2].into_iter().filter(|&next| next < site.pages);
                answer.found.extend(own.map(|next| Discovery::new(page_url(number, next), Relation::Link)));
                let other = (number + page + 1) % count;
                answer.found.push(Discovery::new(page_url(other, 0), Relation::Link));
                answer
                    .found
                    .push(Discovery::new(url(other, &format!("/image{}", page % 3)), Relation::Embed));
                answer.found.push(Discovery::new("http://far.example/".parse().unwrap(), Relation::Link));
            }
            _ => {}
        }
        answer.retry = answer.status >= 429 && !order.last_try;
        answer.stored = !answer.retry && order.keep == Keep::Yes;
        Ok(answer)
    }
}
