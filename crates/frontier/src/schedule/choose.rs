//! Picks a site's next request, and on the way ends the URLs that will get none.

use std::time::Duration;

use messor_courtesy::Prospect;
use messor_judge::{Sample, Turn};
use messor_model::{Cause, Method, Moment, Outcome, Quota, Stage, Want, origin_name, path_and_query};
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
const READ_AHEAD: usize = 16 << 20;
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
pub(super) enum Fate {
    Fetch,
    /// It stays there until robots.txt is in.
    AwaitRobots,
    /// Or until a probe is answered, or other sites have shown more.
    AwaitProbe,
    Wait(Alarm),
    Skip,
    Move(Lane),
    SetAside,
    Respell,
    LeaveOut(Outcome),
    /// The same, on the sample that the site's judge has taken.
    GiveUp(Outcome, Sample),
}

impl<S: Shelf> Frontier<S> {
    pub(super) fn plan(&mut self, site: &mut Site, limits: &Limits, now: Moment) -> Result<Plan> {
        Self::heed_block(site, limits.restraints.is_blocked);
        site.awaits_browser = false;
        if site.inbox_unread {
            self.read_inbox(site)?;
            return Ok(Plan::Unfinished);
        }
        if site.recall_aside(&mut self.shelf)? {
            return Ok(Plan::Unfinished);
        }
        self.revive(site)?;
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
            let (source, mut entry) = match self.head(site, now)? {
                Ok(head) => head,
                Err(retry) => return Ok(wait_for(site, retry)),
            };
            let url = entry.parsed()?;
            let key = entry.key(&url);
            match self.fate(site, limits, source, &mut entry, &url, key)? {
                Fate::Fetch if let Some(hold) = self.holds_back(site, limits, &entry)? => {
                    return Ok(Plan::Sleep(Alarm { at: now + hold, parked: false }));
                }
                Fate::Fetch => return Ok(Plan::Request(self.order(site, limits, url, entry, source))),
                Fate::AwaitRobots if site.robots_fetches.is_empty() => return Ok(Plan::Idle),
                Fate::AwaitRobots | Fate::AwaitProbe => continue,
                Fate::Wait(alarm) => return Ok(Plan::Sleep(alarm)),
                Fate::Skip => {}
                Fate::Move(to) => site.record.lanes.push(&mut self.shelf, site.key, to, &entry),
                Fate::SetAside => site.set_aside(&mut self.shelf, &entry),
                Fate::Respell => self.respell(site, entry, &url, key),
                Fate::LeaveOut(outcome) => {
                    let sample = match outcome {
                        Outcome::Quota(_) | Outcome::MaxHops(_) => {
                            site.record.judge.prospects(entry.provenance(), &url)
                        }
                        Outcome::Trap(_) => {
                            Sample { sampled: site.record.portrait.pages, ..Sample::default() }
                        }
                        _ => Sample::default(),
                    };
                    self.outcomes.leave_out(&mut self.shelf, site, entry, key, (outcome, sample));
                }
                Fate::GiveUp(outcome, sample) => self.give_up_on(site, entry, &url, (outcome, sample))?,
            }
            source.pass(site);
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
            glimpse: self.judges_kind_of(limits)
                && (entry.want == Want::MadeUp
                    || matches!(entry.want, Want::Seed | Want::Link)
                        && site.record.portrait.wants_glimpses()),
            jar: if self.policy.territory.is_shared() { site.key } else { site.domain },
            is_twin: site.is_twin(&entry, &url),
            site: site.key,
            url,
            entry,
            source,
        })
    }

    /// The entry whose turn it is, and where it waits; or else when the next retry is due.
    fn head(
        &mut self,
        site: &mut Site,
        now: Moment,
    ) -> Result<std::result::Result<(Source, Entry), Option<Moment>>> {
        use Lane::{Aside, Guesses, Held, Links, Probes, Retries, Stalled, Urgent};
        // After a failure fresh URLs go first, so that a few broken ones are not taken for a broken site.
        let lanes = match site.last_failed {
            false => [Held, Probes, Stalled, Urgent, Retries, Links, Guesses, Aside],
            true => [Held, Probes, Stalled, Urgent, Links, Guesses, Aside, Retries],
        };
        let read_ahead = (READ_AHEAD / (self.residents.len() + 1)).clamp(256, 256 << 10);
        let mut retry = None;
        for lane in lanes {
            let (read, written) = site.record.lanes.extent(lane);
            let turn = match lane {
                Links if read < written => (std::mem::take(&mut site.aside.may_interrupt)
                    || site.aside.drawn.is_some())
                .then_some(Turn::Between),
                Guesses if read < written => Some(Turn::Ahead),
                Aside => Some(Turn::Spare),
                _ => None,
            };
            if let Some(turn) = turn
                && let Some((draw, entry)) = site.draw(&mut self.shelf, turn)?
            {
                return Ok(Ok((Source::Aside(draw), entry)));
            }
            let record = &mut site.record;
            if lane == Aside
                || lane == Stalled && read >= record.released
                || lane == Held && read >= record.reopened
            {
                continue;
            }
            match record.lanes.peek(&mut self.shelf, site.key, lane, read_ahead)? {
                Some((entry, _)) if lane == Retries && entry.not_before > now && record.halted.is_none() => {
                    retry = Some(entry.not_before).filter(|_| record.queued > 0);
                }
                Some((entry, size)) => return Ok(Ok((Source::Lane { lane, size }, entry))),
                None => {}
            }
        }
        let last = if retry.is_none() { site.draw(&mut self.shelf, Turn::Last)? } else { None };
        Ok(last.map(|(draw, entry)| (Source::Aside(draw), entry)).ok_or(retry))
    }

    fn fate(
        &mut self,
        site: &mut Site,
        limits: &Limits,
        source: Source,
        entry: &mut Entry,
        url: &Url,
        key: u64,
    ) -> Result<Fate> {
        let standing = site.seen.get(key);
        if let Source::Lane { lane: Lane::Held, .. } = source {
            match standing.map(|standing| standing.stage) {
                Some(Stage::Archived) => {}
                Some(Stage::Trap) if !site.record.rejudges_traps => return Ok(Fate::Move(Lane::Held)),
                Some(Stage::Queued) => drop(self.admit(site, entry.clone(), url, key)),
                _ => self.outcomes.enqueue(&mut self.shelf, site, &Entry { tries: 0, ..entry.clone() }, key),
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
        if let Some(outcome) = self.policy.vetoes.iter().find_map(|veto| veto.against(url)) {
            return Ok(Fate::LeaveOut(outcome));
        }
        let obeys = match limits.robots {
            RobotsPolicy::Obey => true,
            RobotsPolicy::Embeds => entry.want != Want::Embed,
            RobotsPolicy::Ignore => false,
        };
        if let Some(fate) = self.verdict(site, limits, source, entry, url) {
            return Ok(fate);
        }
        let now = self.outcomes.totals.now;
        let unless_forbidden = |site: &mut Site, fate: Fate| {
            obeys.then(|| forbidding(site, url, now)).flatten().map_or(fate, Fate::LeaveOut)
        };
        match self.refusal(site, limits, entry, url)? {
            // No higher quota would bring one that is forbidden.
            Some(quota @ Outcome::Quota(_)) => return Ok(unless_forbidden(site, Fate::LeaveOut(quota))),
            Some(outcome) => return Ok(Fate::LeaveOut(outcome)),
            None if let Some(fate) = self.fate_by_kind(site, limits, entry, url)? => {
                return Ok(if matches!(fate, Fate::LeaveOut(_)) {
                    unless_forbidden(site, fate)
                } else {
                    fate
                });
            }
            None if self.sets_aside(site, limits, source, entry, url) => {
                return Ok(unless_forbidden(site, Fate::SetAside));
            }
            None => {}
        }
        if let Some(fate) = self.origin_fate(site, entry, url, obeys)? {
            return Ok(fate);
        }
        if entry.payer.is_empty() && matches!(entry.want, Want::Seed | Want::Link) && entry.outside == 0 {
            site.record.in_scope = true;
            self.queue_sitemaps(site, limits, entry, url)?;
        }
        Ok(unless_forbidden(site, Fate::Fetch))
    }

    /// Why the job's own rules leave a URL out.
    fn refusal(&mut self, site: &Site, limits: &Limits, entry: &Entry, url: &Url) -> Result<Option<Outcome>> {
        Ok(if let Some(rule) = self.scope.exclusion(url) {
            Some(Outcome::Excluded { rule: rule.to_owned() })
        } else if limits.restraints.is_blocked {
            Some(Outcome::Excluded { rule: "the operator's block of the site".into() })
        } else if let Some(pattern) = self.policy.pattern_blocking(&entry.url) {
            Some(Outcome::Excluded { rule: format!("the operator's block of {pattern}") })
        } else if entry.manner.is_by_form && !self.policy.follows_forms {
            Some(Outcome::Form)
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
