//! A site in memory: its queue, seen set, origins and courtesy.

mod aside;

use std::collections::VecDeque;
use std::net::IpAddr;
use std::time::Duration;

use messor_courtesy::{Origin, Pace, PauseRules, Robots};
use messor_judge::domains::Portrait;
use messor_judge::{Judge, Soft404s, seen_key};
use messor_model::{Cause, Key, Method, Moment, Stage, domain_key, site_key};
use url::Url;

use crate::census::Census;
use crate::entry::Entry;
use crate::gaps::{Gaps, Reason};
use crate::lane::{Lane, Lanes};
use crate::policy::{Limits, Policy, RobotsPolicy};
use crate::renders::Ticket;
use crate::renders::needs::Needs;
use crate::seed_index::SeedIndex;
use crate::seen::Seen;
use crate::shelf::{Result, Shelf, get_value, part, put_value};
use aside::Aside;

/// Embedding domains that make a host a shared one.
const SHARED_BY: usize = 20;
/// Origins remembered per site; ports can be endless.
const MAX_ORIGINS: usize = 64;

/// Where a site is in the schedule. It is in exactly one place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Phase {
    /// It has nothing to do until a URL or a robots.txt arrives.
    #[default]
    Idle,
    /// It waits for its alarm.
    Asleep,
    Ready,
    AtGate,
    /// An order is out, which holds a place at this address unless it is a look-up.
    Busy(Option<IpAddr>),
}

/// When a site wakes. The harvest does not wait for a parked one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Alarm {
    pub(crate) at: Moment,
    pub(crate) parked: bool,
}

/// A request for robots.txt, which a redirect may have handed to another site. It is not stored:
/// after a restart, their owners ask again.
#[derive(Clone, Debug)]
pub(crate) struct RobotsFetch {
    pub(crate) entry: Entry,
    /// The sites and origins whose rules this will be.
    pub(crate) owners: Vec<(Key, String)>,
    pub(crate) refresh: bool,
    pub(crate) last_try: bool,
}

/// The part of a site that is stored whole at each commit.
#[derive(Debug, Default)]
pub(crate) struct Record {
    pub(crate) name: String,
    pub(crate) epoch: u32,
    pub(crate) lanes: Lanes,
    pub(crate) inbox_read: u64,
    /// The stalled lane is read again up to this offset.
    pub(crate) released: u64,
    /// And the held lane up to this one.
    pub(crate) reopened: u64,
    /// Whether its traps are among them.
    pub(crate) rejudges_traps: bool,
    /// The number of the last steering that opened the held lane.
    pub(crate) steered: u32,
    /// How far its failures have been queued again.
    pub(crate) failures_read: u64,
    pub(crate) queued: u64,
    pub(crate) pace: Pace,
    pub(crate) alarm: Option<Alarm>,
    /// Block pages in a row.
    pub(crate) blocks: u8,
    /// Why nothing more is requested.
    pub(crate) halted: Option<Box<Cause>>,
    pub(crate) in_scope: bool,
    pub(crate) block_noticed: bool,
    /// Requests made, until the site's size can be guessed.
    pub(crate) survey: u8,
    pub(crate) embedders: Vec<u32>,
    pub(crate) origins: Vec<Origin>,
    pub(crate) soft_404s: Soft404s,
    pub(crate) census: Census,
    pub(crate) judge: Judge,
    pub(crate) gaps: Gaps,
    pub(crate) portrait: Portrait,
}

/// The embeds of a site's pages that are queued at other sites.
#[derive(Debug, Default)]
pub(crate) struct Abroad {
    pub(crate) tickets: hashbrown::HashSet<Ticket>,
    /// When the site was held back for them, or the last of them came after that.
    pub(crate) waits_since: Option<Moment>,
}

/// What a site has turned out to be an alias of.
#[derive(Debug)]
pub(crate) enum Original {
    None,
    Proven { main: Key, origin: Box<str>, evidence: String, seen: crate::seen::SeenElsewhere },
}

#[derive(Debug)]
pub(crate) struct Site {
    pub(crate) key: Key,
    pub(crate) domain: Key,
    pub(crate) record: Record,
    pub(crate) seen: Seen,
    pub(crate) robots_fetches: VecDeque<RobotsFetch>,
    pub(crate) aside: Aside,
    pub(crate) seeds: Option<Box<SeedIndex>>,
    pub(crate) calls: Option<Box<FirstCalls>>,
    pub(crate) abroad: Option<Box<Abroad>>,
    /// The names that its scripts look for, each with its purpose, once they have been read from the shelf.
    pub(crate) sought: Option<Vec<(u32, u32)>>,
    /// Until then its robots.txt has had its share of the loop's time.
    pub(crate) matching_until: Moment,
    /// And until then it waits for other sites to show its kind.
    pub(crate) waits_until: Moment,
    pub(crate) original: Option<Box<Original>>,
    pub(crate) phase: Phase,
    pub(crate) last_failed: bool,
    /// Whether its next new page is held back.
    pub(crate) awaits_browser: bool,
    /// Whether a seed has led to a bare page with scripts, which the browser has not seen yet.
    pub(crate) may_have_gate: bool,
    pub(crate) needs: Needs,
    /// Whether it may go to the shelf to make room.
    pub(crate) resting: bool,
    pub(crate) listed_resting: bool,
    pub(crate) inbox_unread: bool,
    pub(crate) dirty: bool,
    pub(crate) robots_dirty: bool,
    /// What the frontier's total counts for it.
    pub(crate) counted_weight: usize,
}

/// By URL, the first GET with a script's headers that was ordered while the site was in memory.
#[derive(Debug, Default)]
pub(crate) struct FirstCalls(hashbrown::HashMap<u64, u64>);

impl Site {
    /// Whether an entry is a script's GET to a URL that is also wanted plainly, or with other headers.
    pub(crate) fn is_twin(&mut self, entry: &Entry, url: &Url) -> bool {
        if entry.call.is_none() || entry.method() != Method::Get {
            return false;
        }
        let (plain, own) = (seen_key(url), entry.key(url));
        self.seen.get(plain).is_some()
            || *self.calls.get_or_insert_default().0.entry(plain).or_insert(own) != own
    }

    pub(crate) fn new(key: Key, record: Record) -> Box<Self> {
        Box::new(Self {
            key,
            domain: domain_key(&record.name),
            record,
            seen: Seen::default(),
            calls: None,
            abroad: None,
            sought: None,
            robots_fetches: VecDeque::new(),
            aside: Aside::default(),
            seeds: None,
            matching_until: Moment::default(),
            waits_until: Moment::default(),
            original: None,
            phase: Phase::Idle,
            last_failed: false,
            awaits_browser: false,
            may_have_gate: false,
            needs: Needs::default(),
            resting: false,
            listed_resting: false,
            inbox_unread: true,
            dirty: false,
            robots_dirty: false,
            counted_weight: 0,
        })
    }

    /// `None` if the site has never been in memory.
    pub(crate) fn load(shelf: &mut impl Shelf, key: Key) -> Result<Option<Box<Self>>> {
        let Some(record) = get_value(shelf, key, part::SITE)? else { return Ok(None) };
        let mut site = Self::new(key, record);
        site.seen = Seen::load(shelf, key)?;
        if site.record.judge.has_stored_text() {
            site.record.judge.recall_text(&shelf.read(key, part::KNOWN_TEXT, 0, usize::MAX)?);
        }
        let rules: Vec<(String, Robots)> = get_value(shelf, key, part::ROBOTS)?.unwrap_or_default();
        for (name, robots) in rules {
            if let Some(origin) = site.record.origins.iter_mut().find(|origin| origin.name == name) {
                origin.robots = robots;
            }
        }
        Ok(Some(site))
    }

    /// The kind of wall that stood in the place of a URL's page.
    pub(crate) fn wall_at(&self, key: u64) -> Option<Reason> {
        [Reason::Blocked, Reason::Login, Reason::Gate]
            .into_iter()
            .find(|wall| self.seen.has_mark(key, wall.name()))
    }

    /// Stores what its pages have shown, if that has grown by this share, and tells whether it has. It is too large for each commit.
    pub(crate) fn save_text(&mut self, shelf: &mut impl Shelf, growth: f64) -> bool {
        let text = self.record.judge.text_to_store(growth);
        text.inspect(|text| shelf.put(self.key, part::KNOWN_TEXT, text)).is_some()
    }

    pub(crate) fn save(&mut self, shelf: &mut impl Shelf) {
        if self.record.judge.has_waiting() {
            self.save_text(shelf, 1.0);
        }
        put_value(shelf, self.key, part::SITE, &self.record);
        shelf.mark(self.key, self.work());
        if std::mem::take(&mut self.robots_dirty) {
            let rules: Vec<_> =
                self.record.origins.iter().map(|origin| (&origin.name, &origin.robots)).collect();
            put_value(shelf, self.key, part::ROBOTS, &rules);
        }
        self.dirty = false;
    }

    pub(crate) fn work(&self) -> u32 {
        let has_unread = self.inbox_unread || self.record.has_reopened_urls();
        u32::try_from(self.record.queued).unwrap_or(u32::MAX).max(u32::from(has_unread))
    }

    /// The site and the domain whose quotas an entry counts against.
    pub(crate) fn payer(&self, entry: &Entry) -> (Key, Key) {
        match entry.payer.as_str() {
            "" => (self.key, self.domain),
            payer => (site_key(payer), domain_key(payer)),
        }
    }

    /// About how much memory it takes.
    pub(crate) fn weight(&self) -> usize {
        let origins: usize = self.record.origins.iter().map(|origin| 250 + origin.robots.weight()).sum();
        size_of::<Self>()
            + origins
            + self.record.judge.weight()
            + self.sought.as_ref().map_or(0, |hooks| 8 * hooks.capacity())
            + self.abroad.as_ref().map_or(0, |abroad| abroad.tickets.capacity() * size_of::<Ticket>())
            + self.seen.weight()
            + self.record.lanes.weight()
    }

    /// Whether it holds something that the shelf would lose.
    pub(crate) fn is_pinned(&self) -> bool {
        !self.robots_fetches.is_empty() || self.record.origins.iter().any(|origin| origin.asking)
    }

    /// The origin of this name, which is added if it is new.
    pub(crate) fn origin(&mut self, name: &str) -> &mut Origin {
        let origins = &mut self.record.origins;
        let at = origins.iter().position(|origin| origin.name == name).unwrap_or_else(|| {
            if origins.len() >= MAX_ORIGINS
                && let Some(spare) = origins.iter().rposition(|origin| !origin.has_stalled && !origin.asking)
            {
                origins.remove(spare);
            }
            origins.reserve_exact(1);
            origins.push(Origin::new(name));
            origins.len() - 1
        });
        &mut origins[at]
    }

    /// Has the stalled lane read again, since an origin's fate is settled.
    pub(crate) fn release_stalled(&mut self) {
        self.record.released = self.record.lanes.extent(Lane::Stalled).1;
    }

    /// Tells whether the embedding site's domain is a new one that still matters.
    pub(crate) fn note_embedder(&mut self, site: &str) -> bool {
        let embedders = &mut self.record.embedders;
        if embedders.len() >= SHARED_BY {
            return false;
        }
        let domain = Some(domain_key(site).0 as u32).filter(|domain| !embedders.contains(domain));
        embedders.extend(domain);
        domain.is_some()
    }

    pub(crate) fn pause(&self, policy: &Policy, limits: &Limits) -> Duration {
        self.record.pause(policy, limits)
    }
}

impl Record {
    /// Whether it is outside the scope and serves many that are inside, as a CDN does.
    pub(crate) fn is_widely_embedded(&self) -> bool {
        !self.in_scope && self.embedders.len() >= SHARED_BY
    }

    /// Whether a site of this domain may embed it; without a domain, any site.
    pub(crate) fn may_be_embedded_by(&self, domain: Option<Key>) -> bool {
        self.embedders.len() >= SHARED_BY
            || self.embedders.iter().any(|&known| domain.is_none_or(|domain| known == domain.0 as u32))
    }

    /// Whether no limit and no judgement has kept any of its URLs out.
    pub(crate) fn has_left_nothing(&self) -> bool {
        [Stage::Trap, Stage::Quota, Stage::MaxHops].into_iter().all(|stage| self.census.count(stage) == 0)
    }

    /// Whether URLs that were left out are still to be judged again.
    pub(crate) fn has_reopened_urls(&self) -> bool {
        self.lanes.extent(Lane::Held).0 < self.reopened
    }

    /// Has all that was left out judged again; traps only `with_traps`.
    pub(crate) fn reopen_held(&mut self, with_traps: bool) {
        self.rejudges_traps = with_traps || self.rejudges_traps && self.has_reopened_urls();
        self.judge.reopen(with_traps);
        self.reopened = self.lanes.extent(Lane::Held).1;
    }

    /// The pause from the end of one response to the next request.
    pub(crate) fn pause(&self, policy: &Policy, limits: &Limits) -> Duration {
        self.pace.pause(self.pause_rules(policy, limits))
    }

    pub(crate) fn pause_rules(&self, policy: &Policy, limits: &Limits) -> PauseRules {
        // A delay that the job sets for this very site is meant, however popular the site is.
        let is_shared = self.is_widely_embedded() && limits.delay == policy.limits.delay;
        let asked = self.origins.iter().filter_map(|origin| origin.robots.crawl_delay).max();
        let honoured = asked.filter(|_| limits.robots != RobotsPolicy::Ignore).unwrap_or_default();
        PauseRules {
            usual: limits.delay,
            at_most: if is_shared { policy.shared_host_delay } else { Duration::MAX },
            at_least: honoured.min(policy.max_crawl_delay).max(limits.restraints.least_delay()),
        }
    }
}
