//! Gets each origin's robots.txt, which also serves as the sign of life of an origin that has failed.
//!
//! A redirect of robots.txt to another site is fetched in that site's turn, so its courtesy holds too.

use messor_courtesy::{Prospect, Robots};
use messor_judge::{Sample, seen_key};
use messor_model::{Cause, Moment, Outcome, Relation, Stage, Want, origin_name, site_key, site_name};
use url::Url;

use super::Frontier;
use crate::entry::Entry;
use crate::order::{Answer, Keep, Order, Source};
use crate::peers::RobotsWork;
use crate::policy::{Limits, RobotsPolicy};
use crate::progress::Incident;
use crate::shelf::{Result, Shelf, ShelfError, append_record, part};
use crate::site::{RobotsFetch, Site};

/// RFC 9309 asks for at least five.
const MAX_REDIRECTS: usize = 5;

fn is_robots_file(url: &Url) -> bool {
    url.path() == "/robots.txt" && url.query().is_none()
}

fn robots_url(origin: &str) -> Result<Url> {
    Url::parse(&format!("{origin}/robots.txt"))
        .map_err(|error| ShelfError(format!("{origin:?} is an origin: {error}")))
}

/// The entry for an origin's robots.txt, as a prerequisite of `cause`.
pub(super) fn robots_entry(origin: &str, cause: Option<&Entry>) -> Result<Entry> {
    Ok(cause.unwrap_or(&Entry::default()).child(&robots_url(origin)?, 'P', Want::Robots))
}

impl<S: Shelf> Frontier<S> {
    pub(super) fn ask_for_robots(
        &mut self,
        site: &mut Site,
        name: &str,
        cause: Option<&Entry>,
    ) -> Result<()> {
        let ignores = self.policy.limits_of(&site.record.name).robots == RobotsPolicy::Ignore;
        let (key, origin) = (site.key, site.origin(name));
        if std::mem::replace(&mut origin.asking, true) {
            return Ok(());
        }
        let has_rules = origin.robots_read.is_some();
        let fetch = RobotsFetch {
            entry: robots_entry(name, cause)?,
            owners: vec![(key, name.to_owned())],
            refresh: has_rules && !origin.has_fresh_robots(self.calendar()),
            last_try: ignores || has_rules || origin.is_on_last_chance(),
        };
        if !has_rules && cause.is_some() {
            append_record(&mut self.shelf, key, part::ROBOTS_FETCHES, &fetch.entry);
        }
        site.robots_fetches.push_back(fetch);
        Ok(())
    }

    /// Asks each origin that URLs wait for, and whose time has come, whether it is back.
    pub(super) fn ask_troubled_origins(&mut self, site: &mut Site, now: Moment) -> Result<()> {
        for at in 0..site.record.origins.len() {
            let origin = &site.record.origins[at];
            let is_due =
                matches!(origin.prospect(), Some(Prospect::Retry(due) | Prospect::Parked(due)) if due <= now);
            if origin.has_stalled && is_due {
                let name = origin.name.clone();
                self.ask_for_robots(site, &name, None)?;
            }
        }
        Ok(())
    }

    /// The request for the site's first robots.txt fetch, or `None` if that could be ended without one.
    pub(super) fn plan_robots_fetch(
        &mut self,
        site: &mut Site,
        limits: &Limits,
    ) -> Result<Option<Box<Order>>> {
        let Some(mut fetch) = site.robots_fetches.pop_front() else { return Ok(None) };
        let url = fetch.entry.parsed()?;
        if let Some(cause) = &site.record.halted {
            let rules = match &**cause {
                cause if fetch.entry.redirects.is_empty() => Err(cause.clone()),
                // Another site's robots.txt has led here. It is as if the job excluded the target.
                Cause::Withheld => Ok(Robots::default()),
                _ => Err(Cause::RobotsUnreadable(None)),
            };
            self.report_rules(fetch, &rules);
            return Ok(None);
        }
        let is_stored =
            site.seen.get(seen_key(&url)).is_some_and(|standing| standing.stage == Stage::Archived);
        let (key, origin) = (site.key, site.origin(origin_name(&url)));
        if is_robots_file(&url) && !origin.asking {
            if origin.has_fresh_robots(self.calendar()) {
                self.report_rules(fetch, &Ok(origin.robots.clone()));
                return Ok(None);
            }
            origin.asking = true;
            fetch.owners.push((key, origin.name.clone()));
        }
        let mut order = self.order(site, limits, url, fetch.entry.clone(), Source::RobotsFetch);
        order.keep = match is_robots_file(&order.url) {
            _ if is_stored && !fetch.refresh => Keep::No,
            true => Keep::Yes,
            false => Keep::IfRobotsFile,
        };
        (order.last_try, order.weigh, order.max_size) =
            (fetch.last_try, false, Some(Robots::MAX_SIZE as u64));
        site.robots_fetches.push_front(fetch);
        Ok(Some(order))
    }

    pub(super) fn settle_robots_fetch(
        &mut self,
        site: &mut Site,
        order: &Order,
        result: std::result::Result<Answer, Cause>,
    ) {
        let Some(mut fetch) = site.robots_fetches.pop_front() else { return };
        site.robots_fetches.shrink_to_fit();
        let redirected = !fetch.entry.redirects.is_empty();
        let answer = match result {
            Ok(answer) => answer,
            Err(Cause::Address(_)) if redirected => return self.report_rules(fetch, &Ok(Robots::default())),
            Err(_) if redirected => return self.report_rules(fetch, &Err(Cause::RobotsUnreadable(None))),
            Err(cause) => return self.report_rules(fetch, &Err(cause)),
        };
        let key = seen_key(&order.url);
        if answer.stored {
            let outcome =
                Outcome::Archived { status: answer.status, truncated: answer.truncated, likeness: 0 };
            if redirected {
                append_record(&mut self.shelf, site.key, part::ROBOTS_FETCHES, &order.entry);
            }
            self.outcomes.conclude(&mut self.shelf, site, &order.entry, key, &outcome, Sample::default());
        }
        let calendar = self.calendar();
        let origin = site.origin(origin_name(&order.url));
        let target = answer.found.iter().find(|found| found.relation == Relation::Redirect);
        let rules = match (answer.status, answer.block) {
            // It was asked only whether it is alive.
            _ if !redirected && origin.has_fresh_robots(calendar) => Ok(origin.robots.clone()),
            (429 | 500.., Some(kind)) => Err(Cause::Blocked(kind.to_owned())),
            (408 | 429 | 500.., None) => Err(Cause::RobotsUnreadable(Some(answer.status))),
            // The part that did not come may forbid anything.
            (200..300, _) if answer.robots.is_none() => Err(Cause::RobotsUnreadable(None)),
            _ => {
                if let Some(target) = target
                    && (site_name(&target.url) == site.record.name
                        || self.scope.exclusion(&target.url).is_none())
                    && fetch.entry.redirects.len() < MAX_REDIRECTS
                {
                    let mut entry = fetch.entry.child(&target.url, 'R', Want::Robots);
                    entry.redirects = [&fetch.entry.redirects[..], &[key]].concat();
                    fetch.entry = entry;
                    return self
                        .robots_work
                        .push_back(RobotsWork::RobotsFetch(target.url.clone(), Box::new(fetch)));
                }
                Ok(answer.robots.unwrap_or_default())
            }
        };
        self.report_rules(fetch, &rules);
    }

    fn report_rules(&mut self, fetch: RobotsFetch, rules: &std::result::Result<Robots, Cause>) {
        let handovers =
            fetch.owners.into_iter().map(|(site, origin)| RobotsWork::Rules(site, origin, rules.clone()));
        self.robots_work.extend(handovers);
    }

    pub(super) fn deliver_robots_work(&mut self) -> Result<()> {
        while let Some(robots_work) = self.robots_work.pop_front() {
            let Some(robots_work) =
                self.peers.forward(robots_work, &self.policy.territory, self.outcomes.totals.now)
            else {
                continue;
            };
            let mut site = match robots_work {
                RobotsWork::RobotsFetch(url, fetch) => {
                    let mut site = self.take_named(site_key(site_name(&url)), Some(site_name(&url)))?;
                    site.robots_fetches.push_back(*fetch);
                    site
                }
                RobotsWork::Rules(key, origin, rules) => {
                    let mut site = self.take(key)?;
                    self.receive_rules(&mut site, &origin, rules);
                    site
                }
            };
            self.wake(&mut site);
            self.residents.put(site);
        }
        Ok(())
    }

    fn receive_rules(&mut self, site: &mut Site, name: &str, rules: std::result::Result<Robots, Cause>) {
        let limits = self.policy.limits_of(&site.record.name);
        let calendar = self.calendar();
        let origin = site.origin(name);
        origin.asking = false;
        let has_rules = origin.robots_read.is_some();
        let rules = rules.or_else(|cause| match cause {
            Cause::RobotsUnreadable(_) if has_rules => Ok(origin.robots.clone()),
            _ if limits.robots == RobotsPolicy::Ignore && !has_rules && !cause.is_unreachable() => {
                Ok(Robots::default())
            }
            cause => Err(cause),
        });
        match rules {
            Ok(rules) => {
                let changed = origin.robots != rules;
                if !origin.has_fresh_robots(calendar) {
                    origin.robots_read = Some(calendar);
                }
                (origin.robots, origin.trouble, origin.has_stalled) = (rules, None, false);
                site.robots_dirty |= changed;
                site.release_stalled();
                // A Crawl-delay already binds the request that follows robots.txt.
                site.record.pace.heed(site.record.pause_rules(&self.policy, &limits));
            }
            Err(cause) => self.fail_origin(site, name, cause),
        }
    }

    /// Notes that a whole origin has failed, and lets its URLs go if that was its last chance.
    pub(super) fn fail_origin(&mut self, site: &mut Site, name: &str, cause: Cause) {
        if let Cause::Blocked(kind) = &cause {
            self.notice_block(site, kind);
        }
        let origin = site.origin(name);
        let was_given_up = origin.prospect() == Some(Prospect::GivenUp);
        origin.fail(cause.clone(), self.policy.retries, self.outcomes.totals.now);
        if origin.prospect() == Some(Prospect::GivenUp) {
            origin.has_stalled = false;
            site.release_stalled();
            let is_only_asked = site.record.queued == 0
                && (site.record.portrait.is_made_up || site.record.portrait.is_looked_at);
            if !was_given_up && cause != Cause::Withheld && !is_only_asked {
                self.outcomes.notice(&mut self.shelf, &Incident::GaveUp { origin: name.to_owned(), cause });
            }
        }
    }
}
