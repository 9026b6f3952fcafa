//! Picks a site's next request, and on the way ends the URLs that will get none.

use std::time::Duration;

use messor_courtesy::Prospect;
use messor_judge::Judgement;
use messor_model::{Cause, Method, Moment, Outcome, Quota, Stage, Trap, Want, origin_name, path_and_query};
use url::Url;

use super::Frontier;
use crate::entry::Entry;
use crate::lane::Lane;
use crate::order::{Keep, Order, Source};
use crate::policy::{Limits, RobotsPolicy};
use crate::progress::Incident;
use crate::shelf::{Result, Shelf};
use crate::site::{Alarm, Site};

/// Entries dealt with in one go, so that one site's long queue cannot hold up the others.
const STEPS: usize = 256;
/// The memory for reading ahead in all sites' lanes together.
const READ_AHEAD: usize = 32 << 20;
/// The bytes that one site may have searched for its robots.txt in a microsecond, which is a small part of what
/// a core can. A file made to be slow then holds up only its own site, once that is this far ahead.
const MATCHING_RATE: usize = 200;
const MATCHING_SLACK: Duration = Duration::from_millis(100);

pub(super) enum Plan {
    Request(Box<Order>),
    Sleep(Alarm),
    Unfinished,
    Idle,
}

/// What becomes of the entry at the head of a queue.
enum Fate {
    Fetch,
    /// It stays there until robots.txt is in.
    AwaitRobots,
    Skip,
    Move(Lane),
    Respell,
    LeaveOut(Outcome),
}

impl<S: Shelf> Frontier<S> {
    pub(super) fn plan(&mut self, site: &mut Site, limits: &Limits, now: Moment) -> Result<Plan> {
        Self::heed_block(site, limits.restraints.is_blocked);
        if site.inbox_unread {
            self.read_inbox(site)?;
            return Ok(Plan::Unfinished);
        }
        self.ask_troubled_origins(site, now)?;
        for _ in 0..STEPS {
            if site.matching_until > now + MATCHING_SLACK {
                return Ok(Plan::Sleep(Alarm { at: site.matching_until, parked: false }));
            }
            if !site.robots_fetches.is_empty() {
                match self.plan_robots_fetch(site, limits)? {
                    Some(order) => return Ok(Plan::Request(order)),
                    None => continue,
                }
            }
            let (lane, entry, size) = match self.head(site, now)? {
                Ok(head) => head,
                Err(retry) => return Ok(wait_for(site, retry)),
            };
            let url = entry.parsed()?;
            let key = entry.key(&url);
            match self.fate(site, limits, lane, &entry, &url, key)? {
                Fate::Fetch => {
                    return Ok(Plan::Request(self.order(
                        site,
                        limits,
                        url,
                        entry,
                        Source::Lane { lane, size },
                    )));
                }
                Fate::AwaitRobots if site.robots_fetches.is_empty() => return Ok(Plan::Idle),
                Fate::AwaitRobots => continue,
                Fate::Skip => {}
                Fate::Move(to) => site.record.lanes.push(&mut self.shelf, site.key, to, &entry),
                Fate::Respell => self.respell(site, entry, &url, key),
                Fate::LeaveOut(outcome) => {
                    self.outcomes.leave_out(&mut self.shelf, site, entry, key, outcome)
                }
            }
            site.record.lanes.advance(lane, size);
        }
        Ok(Plan::Unfinished)
    }

    pub(super) fn order(
        &self,
        site: &mut Site,
        limits: &Limits,
        url: Url,
        entry: Entry,
        source: Source,
    ) -> Box<Order> {
        let given_up = site.origin(origin_name(&url)).prospect() == Some(Prospect::GivenUp);
        Box::new(Order {
            ips: Vec::new(),
            agent: None,
            max_size: limits.max_size,
            keep: if entry.is_probe() { Keep::No } else { Keep::Yes },
            last_try: entry.tries >= self.policy.retries.count
                || given_up
                || entry.is_probe()
                || entry.method() == Method::Post
                || entry.want == Want::Guess,
            pause: site.pause(&self.policy, limits),
            weigh: !limits.ignore_traps,
            trusted: !entry.is_probe()
                && site.traps.as_ref().is_some_and(|traps| traps.trusts(entry.provenance(), &url)),
            jar: if self.policy.territory.is_shared() { site.key } else { site.domain },
            is_twin: site.is_twin(&entry, &url),
            site: site.key,
            url,
            entry,
            source,
        })
    }

    /// The entry whose turn it is, with its lane and size; or else when the next retry is due.
    fn head(
        &mut self,
        site: &mut Site,
        now: Moment,
    ) -> Result<std::result::Result<(Lane, Entry, usize), Option<Moment>>> {
        use Lane::{Back, Guesses, Held, Links, Probes, Retries, Stalled, Urgent};
        // After a failure fresh URLs go first, so that a few broken ones are not taken for a broken site.
        let lanes = match site.last_failed {
            false => [Held, Probes, Stalled, Urgent, Retries, Links, Guesses, Back],
            true => [Held, Probes, Stalled, Urgent, Links, Guesses, Back, Retries],
        };
        let read_ahead = (READ_AHEAD / (self.residents.len() + 1)).clamp(1 << 10, 256 << 10);
        let record = &mut site.record;
        let mut retry = None;
        for lane in lanes {
            let (read, _) = record.lanes.extent(lane);
            if lane == Stalled && read >= record.released || lane == Held && read >= record.reopened {
                continue;
            }
            match record.lanes.peek(&mut self.shelf, site.key, lane, read_ahead)? {
                Some((entry, _)) if lane == Retries && entry.not_before > now && record.halted.is_none() => {
                    retry = Some(entry.not_before).filter(|_| record.queued > 0);
                }
                Some((entry, size)) => return Ok(Ok((lane, entry, size))),
                None => {}
            }
        }
        Ok(Err(retry))
    }

    fn fate(
        &mut self,
        site: &mut Site,
        limits: &Limits,
        lane: Lane,
        entry: &Entry,
        url: &Url,
        key: u64,
    ) -> Result<Fate> {
        let standing = site.seen.get(key);
        let vouched = standing.is_none_or(|standing| standing.vouched);
        if lane == Lane::Held {
            match standing.map(|standing| standing.stage) {
                Some(Stage::Archived) => {}
                Some(Stage::Trap) if !site.record.rejudges_traps => return Ok(Fate::Move(Lane::Held)),
                Some(Stage::Queued) => drop(self.admit(site, entry.clone(), url, key)),
                _ => self.outcomes.enqueue(
                    &mut self.shelf,
                    site,
                    &Entry { tries: 0, ..entry.clone() },
                    key,
                    vouched,
                ),
            }
            return Ok(Fate::Skip);
        }
        if entry.standby {
            if standing.is_some_and(|standing| standing.stage == Stage::Quota) {
                self.admit(site, Entry { standby: false, ..entry.clone() }, url, key);
            }
            return Ok(Fate::Skip);
        }
        if !entry.is_probe() && !standing.is_some_and(|standing| standing.awaits(entry)) {
            return Ok(Fate::Skip);
        }
        let obeys = match limits.robots {
            RobotsPolicy::Obey => true,
            RobotsPolicy::Embeds => entry.want != Want::Embed,
            RobotsPolicy::Ignore => false,
        };
        if let Some(outcome) = self.refusal(site, limits, entry, url)? {
            // No higher quota would bring it.
            let is_moot = obeys && matches!(outcome, Outcome::Quota(_));
            return Ok(Fate::LeaveOut(
                is_moot.then(|| forbidding(site, url, self.outcomes.totals.now)).flatten().unwrap_or(outcome),
            ));
        }
        let is_first_hearing = matches!(lane, Lane::Urgent | Lane::Links | Lane::Guesses | Lane::Back);
        if is_first_hearing
            && !limits.ignore_traps
            && let Some(fate) = self.trap_fate(site, lane, entry, url, vouched)?
        {
            return Ok(fate);
        }
        if let Some(fate) = self.origin_fate(site, entry, url, obeys)? {
            return Ok(fate);
        }
        if entry.payer.is_empty() && matches!(entry.want, Want::Seed | Want::Link) && entry.outside == 0 {
            site.record.in_scope = true;
            self.queue_sitemaps(site, limits, entry, url)?;
        }
        Ok(obeys
            .then(|| forbidding(site, url, self.outcomes.totals.now))
            .flatten()
            .map_or(Fate::Fetch, Fate::LeaveOut))
    }

    /// Why the job's own rules leave a URL out.
    fn refusal(&mut self, site: &Site, limits: &Limits, entry: &Entry, url: &Url) -> Result<Option<Outcome>> {
        Ok(if let Some(rule) = self.scope.exclusion(url) {
            Some(Outcome::Excluded { rule: rule.to_owned() })
        } else if limits.restraints.is_blocked {
            Some(Outcome::Excluded { rule: "the operator's block of the site".into() })
        } else if let Some(pattern) = self.policy.pattern_blocking(&entry.url) {
            Some(Outcome::Excluded { rule: format!("the operator's block of {pattern}") })
        } else if let Some(limit) =
            limits.max_hops.filter(|&limit| entry.links > limit && entry.want != Want::Embed)
        {
            Some(Outcome::MaxHops(limit))
        } else if let Some(cause) = &site.record.halted {
            Some(Outcome::Unreached(Cause::clone(cause)))
        } else if let Some(quota) = self.spent_quota(site, entry)? {
            self.notice_quota(site, entry, quota)?;
            Some(Outcome::Quota(quota))
        } else {
            None
        })
    }

    /// Reports the site that pays for an entry, once.
    fn notice_quota(&mut self, site: &Site, entry: &Entry, quota: Quota) -> Result<()> {
        let (payer, epoch) = (site.payer(entry).0, Some(self.outcomes.totals.epoch));
        if self.ledger.get(&mut self.shelf, payer)?.noticed != epoch {
            self.ledger.update(&mut self.shelf, payer, |tally| tally.noticed = epoch)?;
            let name = if entry.payer.is_empty() { &site.record.name } else { &entry.payer };
            self.outcomes.notice(&mut self.shelf, &Incident::QuotaReached { site: name.clone(), quota });
        }
        Ok(())
    }

    pub(super) fn spent_quota(&mut self, site: &Site, entry: &Entry) -> Result<Option<Quota>> {
        let limits =
            self.policy.limits_of(if entry.payer.is_empty() { &site.record.name } else { &entry.payer });
        if let Some(limit) = limits.max_per_site {
            let tally =
                self.ledger.current(&mut self.shelf, site.payer(entry).0, self.outcomes.totals.now)?;
            // robots.txt counts, but never takes the place of a site's only page.
            if tally.count + u64::from(tally.under_way) >= limit && tally.has_page {
                return Ok(Some(Quota::CapturesPerSite(limit)));
            }
        }
        let Some(limit) = limits.max_bytes_per_domain else { return Ok(None) };
        let spent =
            self.ledger.current(&mut self.shelf, site.payer(entry).1, self.outcomes.totals.now)?.bytes
                >= limit;
        Ok(spent.then_some(Quota::BytesPerDomain(limit)))
    }

    fn trap_fate(
        &mut self,
        site: &mut Site,
        lane: Lane,
        entry: &Entry,
        url: &Url,
        vouched: bool,
    ) -> Result<Option<Fate>> {
        if entry.want == Want::Seed || self.policy.is_no_trap(&site.record.name, &entry.url) {
            return Ok(None);
        }
        let drop = |trap| Some(Fate::LeaveOut(Outcome::Trap(trap)));
        if entry.lineage.out_of_soft_404 && !vouched {
            return Ok(drop(Trap::Soft404));
        }
        if entry.want == Want::Guess
            && entry.redirects.is_empty()
            && let Some(trap) = site.record.verdicts.guesses.against(
                entry.provenance(),
                url,
                self.ledger.get(&mut self.shelf, site.key)?.count,
            )
        {
            return Ok(drop(trap));
        }
        Ok(
            match site
                .traps
                .as_mut()
                .map(|traps| traps.judge(entry.provenance(), url, vouched, lane == Lane::Back))
            {
                None | Some(Judgement::Fetch) => None,
                Some(Judgement::Drop(trap)) => drop(trap),
                Some(Judgement::PutBack { swelling, news }) => {
                    if let Some(family) = news {
                        self.outcomes.notice(
                            &mut self.shelf,
                            &Incident::PutBack {
                                site: site.record.name.clone(),
                                url: entry.url.clone(),
                                family,
                                swelling,
                            },
                        );
                    }
                    Some(Fate::Move(Lane::Back))
                }
            },
        )
    }

    /// What becomes of an entry whose origin does not answer, or has not given its rules yet.
    fn origin_fate(
        &mut self,
        site: &mut Site,
        entry: &Entry,
        url: &Url,
        obeys: bool,
    ) -> Result<Option<Fate>> {
        let calendar = self.calendar();
        let origin = site.origin(origin_name(url));
        let Some(trouble) = &origin.trouble else {
            if origin.has_fresh_robots(calendar) {
                return Ok(None);
            }
            self.ask_for_robots(site, origin_name(url), Some(entry))?;
            return Ok(Some(Fate::AwaitRobots));
        };
        let answers = matches!(trouble.cause, Cause::RobotsUnreadable(_));
        Ok(match trouble.prospect {
            _ if answers && !obeys => None,
            _ if entry.spellings > 0 && !answers && !trouble.cause.is_final() => Some(Fate::Respell),
            // One more try lets the caller store the part that an earlier one brought.
            Prospect::GivenUp if entry.partial => None,
            Prospect::GivenUp => Some(Fate::LeaveOut(Outcome::Unreached(trouble.cause.clone()))),
            Prospect::Retry(_) | Prospect::Parked(_) => {
                origin.has_stalled = true;
                Some(Fate::Move(Lane::Stalled))
            }
        })
    }
}

/// The rule against a URL in its origin's robots.txt, as far as that is known.
fn forbidding(site: &mut Site, url: &Url, now: Moment) -> Option<Outcome> {
    let origin = site.record.origins.iter().find(|origin| origin.name == origin_name(url))?;
    let mut cost = 0;
    let rule = origin.robots.forbidding(path_and_query(url), &mut cost);
    site.matching_until = site.matching_until.max(now) + Duration::from_micros((cost / MATCHING_RATE) as u64);
    rule.map(|rule| Outcome::Robots { line: rule.line, pattern: rule.pattern.chars().take(200).collect() })
}

/// What a site with nothing to request waits for, given when its next retry is due.
fn wait_for(site: &Site, retry: Option<Moment>) -> Plan {
    let troubled = site.record.origins.iter().filter(|origin| origin.has_stalled && !origin.asking);
    let alarms = troubled.filter_map(|origin| match origin.prospect()? {
        Prospect::Retry(at) => Some(Alarm { at, parked: false }),
        Prospect::Parked(at) => Some(Alarm { at, parked: true }),
        Prospect::GivenUp => None,
    });
    let alarms = alarms.chain(retry.map(|at| Alarm { at, parked: false }));
    alarms
        .reduce(|a, b| Alarm { at: a.at.min(b.at), parked: a.parked && b.parked })
        .map_or(Plan::Idle, Plan::Sleep)
}
