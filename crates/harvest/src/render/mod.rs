//! Gives the browser its pages, and answers its requests from the archive.
//!
//! A request for something that is not stored yet is queued like any embed. The tab waits for it only
//! briefly. Otherwise the request fails, the tab goes to another page, and this page is rendered again
//! once all that it asked for is in. Renders are repeatable, so the second asks for the same URLs.

mod needs;
mod records;
mod tab;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use hashbrown::HashSet;
use messor_browser::{Answer, Ended, FoundKind, Options, Request, RequestKind};
use messor_frontier::{Frontier, Sighting, Supply, Ticket, Visit};
use messor_history::History;
use messor_job::Rendering;
use messor_model::{Call, Discovery, Key, Relation, Stage, header_value};
use messor_store::Store;

use crate::archive::Captures;
use crate::capture::{Capture, visit_line};
use crate::cluster::{Offer, RemoteCaptures};
use crate::error::Result;
use crate::granted::Grants;
use crate::jars::Jars;
use tab::{Rendered, Reply, Tab, Tell};
pub(crate) use tab::{TabEvent, TabId};

/// How long one render may keep the tab waiting for fetches; less if other pages want it.
const HOLD: [Duration; 2] = [Duration::from_secs(25), Duration::from_secs(5)];
/// Images, fonts and media seldom decide what a page does, and are waited for only at a shorter pause.
const BRIEF_PAUSE: Duration = Duration::from_millis(100);
const MAX_RENDERS_OF_A_PAGE: u32 = 100;
/// Its renders that may hang or crash.
const MOST_FAULTS: u32 = 3;
/// Pages that may be waiting for fetches, and how long each waits before it is rendered with what there is.
const MAX_WAITING: usize = 256;
const LONGEST_WAIT: Duration = Duration::from_secs(3 * 3600);
/// How often open requests are looked at again; waiting pages less often, the more there are.
pub(crate) const LOOK_EVERY: Duration = Duration::from_millis(4);
/// CPU time that the browser may use ahead of its share.
const BURST: f64 = 10.0;

/// A visit, and what its renders have gathered.
struct VisitedPage {
    visit: Visit,
    sighting: Sighting,
    /// All that any of its renders has had to go without.
    missed: HashSet<Ticket>,
    renders: u32,
    faults: u32,
    /// The controls that have hung or crashed it.
    shunned: Vec<u32>,
    cpu: Duration,
    waits_since: Instant,
}

/// A tab, and the render that it is busy with.
struct Seat {
    tab: Tab,
    running: Option<Running>,
}

struct Running {
    page: VisitedPage,
    /// Requests not answered yet, and whether each could change what the page does.
    open: Vec<(u64, Ticket, bool)>,
    held: Duration,
}

/// What a finished visit adds to the archive.
pub(crate) struct Record {
    pub(crate) visit_line: Vec<u8>,
    pub(crate) captures: Vec<Capture>,
}

pub(crate) struct Renderer {
    /// By [`TabId`].
    seats: Vec<Seat>,
    captures: Captures,
    /// With `--only-new`: the pages that are not wanted again.
    known: Option<Arc<History>>,
    options: Options,
    keeps_text: bool,
    grants: Arc<Grants>,
    waiting: VecDeque<VisitedPage>,
    /// CPU seconds allowed per second, and those saved up.
    share: f64,
    credit: f64,
    last_turn: Instant,
    next_look: Instant,
}

impl Renderer {
    pub(crate) fn start(
        wanted: Rendering,
        captures: Captures,
        grants: Arc<Grants>,
        events: Tell,
    ) -> Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let seat = |number| {
            let tab = Tab::start(TabId(number), wanted.settings.clone(), captures.clone(), events.clone())?;
            Ok(Seat { tab, running: None })
        };
        Ok(Self {
            known: captures.history.clone().filter(|_| wanted.only_new),
            seats: (0..wanted.tabs).map(seat).collect::<Result<_>>()?,
            captures,
            grants,
            keeps_text: wanted.options.text,
            options: Options { text: true, skip_known_menus: true, ..wanted.options },
            waiting: VecDeque::new(),
            share: wanted.share * cores as f64,
            credit: BURST,
            last_turn: Instant::now(),
            next_look: Instant::now(),
        })
    }

    pub(crate) fn has_work(&self, frontier: &Frontier<Store>) -> bool {
        self.seats.iter().any(|seat| seat.running.is_some())
            || !self.waiting.is_empty()
            || frontier.has_visits()
    }

    /// Answers what can be answered, and starts the next render. Tells whether a commit would help.
    pub(crate) fn turn(
        &mut self,
        frontier: &mut Frontier<Store>,
        remote_captures: &mut RemoteCaptures,
        jars: &mut Jars,
        now: Instant,
    ) -> Result<bool> {
        if now < self.next_look {
            return Ok(false);
        }
        self.next_look = now + LOOK_EVERY;
        let passed = now.saturating_duration_since(std::mem::replace(&mut self.last_turn, now));
        self.credit = (self.credit + passed.as_secs_f64() * self.share).min(BURST);
        let mut wants_commit = false;
        for tab in (0..self.seats.len()).map(TabId) {
            wants_commit |= self.answer_open(tab, frontier, remote_captures, passed)?;
        }
        if let Some(free) = self.seats.iter().position(|seat| seat.running.is_none()) {
            self.begin_next(TabId(free), frontier, remote_captures, jars, now)?;
        }
        Ok(wants_commit)
    }

    fn begin_next(
        &mut self,
        tab: TabId,
        frontier: &mut Frontier<Store>,
        remote_captures: &mut RemoteCaptures,
        jars: &mut Jars,
        now: Instant,
    ) -> Result<()> {
        // The share protects plain fetching, so it does not bind when all that is queued is for the tabs.
        let running = self.seats.iter().flat_map(|seat| &seat.running);
        let for_tabs = running.map(|running| running.open.len() as u64).sum();
        if frontier.progress().count(Stage::Queued) <= for_tabs || frontier.awaits_browser() {
            self.credit = self.credit.max(0.0);
        }
        if self.credit < 0.0 {
            return Ok(());
        }
        self.next_look += LOOK_EVERY * self.waiting.len() as u32 / 8;
        if self.waiting.len() < MAX_WAITING
            && let Some(visit) = frontier.next_visit()?
        {
            self.waiting.push_back(VisitedPage {
                visit,
                sighting: Sighting::default(),
                missed: HashSet::new(),
                renders: 0,
                faults: 0,
                shunned: Vec::new(),
                cpu: Duration::ZERO,
                waits_since: now,
            });
        }
        for at in 0..self.waiting.len() {
            let page = &mut self.waiting[at];
            while let Some(&ticket) = page.visit.awaits.last()
                && !matches!(
                    remote_captures.offer(ticket, frontier.supply(ticket)?, false),
                    Offer::Own(Supply::Coming(_))
                )
            {
                page.visit.awaits.pop();
            }
            let is_due = page.visit.awaits.is_empty() || now - page.waits_since > LONGEST_WAIT;
            let behind_route = if is_due { frontier.supply_behind_route(&page.visit)? } else { None };
            if is_due
                && behind_route != Some(Supply::Uncommitted)
                && let Some(page) = self.waiting.remove(at)
            {
                if behind_route.is_some_and(|supply| self.is_file(supply)) {
                    frontier.skip_visit(page.visit)?;
                } else if let Some(visit) = frontier.unless_futile(page.visit)? {
                    self.begin(tab, frontier, jars, VisitedPage { visit, ..page })?;
                }
                break;
            }
        }
        Ok(())
    }

    /// A route is noted before its URL is fetched, and `/download?id=7#page=3` may then prove to be a PDF.
    fn is_file(&self, supply: Supply) -> bool {
        let Supply::Stored(place) = supply else { return false };
        let Some(stored) = self.captures.read(place, 0).filter(|stored| stored.status == 200) else {
            return false;
        };
        let label = header_value(stored.headers, "content-type");
        label.is_some_and(|label| !String::from_utf8_lossy(&label).to_ascii_lowercase().contains("html"))
    }

    fn begin(
        &mut self,
        tab: TabId,
        frontier: &mut Frontier<Store>,
        jars: &mut Jars,
        mut page: VisitedPage,
    ) -> Result<()> {
        page.visit.awaits.clear();
        page.renders += 1;
        self.next_look = Instant::now();
        let clock = SystemTime::UNIX_EPOCH + Duration::from_secs(page.visit.date().unsigned_abs());
        let Seat { tab, running } = &mut self.seats[tab.0];
        let clicks = !page.visit.entry().manner.is_view && !page.visit.only_depicts;
        let allow_acts = frontier.takes_all_of(&page.visit.url);
        let (url, is_apart) = (page.visit.url.clone(), page.visit.entry().manner.is_apart);
        let cookies = frontier.jar_of(&url).map(|jar| jars.header(frontier.shelf(), (jar, is_apart), &url));
        let cookies =
            String::from_utf8_lossy(&cookies.transpose()?.flatten().unwrap_or_default()).into_owned();
        let shunned = page.shunned.clone();
        tab.render(url, Options { clock, clicks, allow_acts, cookies, shunned, ..self.options.clone() });
        *running = Some(Running { page, open: Vec::new(), held: Duration::ZERO });
        Ok(())
    }

    fn answer_open(
        &mut self,
        tab: TabId,
        frontier: &mut Frontier<Store>,
        remote_captures: &mut RemoteCaptures,
        passed: Duration,
    ) -> Result<bool> {
        let is_wanted = self.seats.iter().all(|seat| seat.running.is_some())
            && (!self.waiting.is_empty() || frontier.has_visits());
        let Seat { tab, running: Some(running) } = &mut self.seats[tab.0] else { return Ok(false) };
        let (mut is_held, mut wants_commit) = (false, false);
        for (id, ticket, matters) in std::mem::take(&mut running.open) {
            let patience = HOLD[usize::from(is_wanted)].saturating_sub(running.held);
            let supply = match remote_captures.offer(
                ticket,
                frontier.supply(ticket)?,
                matters || self.options.screenshot,
            ) {
                Offer::Own(supply) => supply,
                Offer::Lent(stored) => {
                    tab.reply(id, Reply::Lent(ticket, stored));
                    continue;
                }
            };
            match supply {
                Supply::Stored(place) => tab.reply(id, Reply::Stored(ticket, place)),
                Supply::Refused => {
                    if matters {
                        running.page.visit.go_without(ticket);
                    }
                    tab.reply(id, Reply::Plain(Answer::Refused));
                }
                Supply::Coming(wait)
                    if wait >= if matters { patience } else { patience.min(BRIEF_PAUSE) } =>
                {
                    let page = &mut running.page;
                    if page.missed.insert(ticket) && (matters || self.options.screenshot) {
                        page.visit.awaits.push(ticket);
                    }
                    tab.reply(id, Reply::Plain(Answer::Later));
                }
                supply => {
                    wants_commit |= supply == Supply::Uncommitted;
                    is_held |= supply != Supply::Uncommitted;
                    running.open.push((id, ticket, matters));
                }
            }
        }
        running.held += if is_held { passed } else { Duration::ZERO };
        Ok(wants_commit)
    }

    pub(crate) fn ask(
        &mut self,
        tab: TabId,
        frontier: &mut Frontier<Store>,
        id: u64,
        request: Request,
    ) -> Result<()> {
        let Seat { tab, running: Some(running) } = &mut self.seats[tab.0] else { return Ok(()) };
        let matters = !matches!(request.kind, RequestKind::Image | RequestKind::Media | RequestKind::Font);
        if let Some(call) = request.call.as_ref().filter(|call| call.size() > Call::MAX_SIZE) {
            running.page.sighting.refused.push((request.url, format!("{}: too large", call.method)));
            tab.reply(id, Reply::Plain(Answer::Refused));
            return Ok(());
        }
        let (found, asking) = needs::of(request, &running.page.visit.url);
        match frontier.demand(&mut running.page.visit, found, asking)? {
            (ticket, Supply::Stored(place)) if place.worker == frontier.policy().territory.worker => {
                tab.reply(id, Reply::Stored(ticket, place))
            }
            (ticket, _) => running.open.push((id, ticket, matters)),
        }
        Ok(())
    }

    /// The jar for a cookie that a tab's script has set at `url`, and whether it is the one apart.
    pub(crate) fn jar_for(
        &self,
        tab: TabId,
        frontier: &Frontier<Store>,
        url: &url::Url,
    ) -> Option<(Key, bool)> {
        Some((frontier.jar_of(url)?, self.seats[tab.0].running.as_ref()?.page.visit.entry().manner.is_apart))
    }

    /// Takes a render's result. Gives what to store if that ends the page's visit.
    pub(crate) fn end(
        &mut self,
        tab: TabId,
        frontier: &mut Frontier<Store>,
        rendered: Rendered,
    ) -> Result<Option<Record>> {
        let Some(Running { mut page, .. }) = self.seats[tab.0].running.take() else { return Ok(None) };
        let Rendered { rendering, bodies, cpu } = rendered;
        self.credit -= cpu.as_secs_f64();
        page.cpu += cpu;
        self.next_look = Instant::now();
        page.gather(&rendering);
        page.sighting.bodies.extend(bodies);
        let is_sound = !matches!(rendering.ended, Ended::Hung | Ended::Crashed);
        let goes_further =
            if is_sound { !page.visit.awaits.is_empty() } else { page.may_recover(&rendering) };
        if goes_further && page.renders < MAX_RENDERS_OF_A_PAGE {
            self.waiting.push_back(VisitedPage { waits_since: Instant::now(), ..page });
            return Ok(None);
        }
        let visit_line = visit_line(page.visit.entry(), &rendering, page.renders, page.cpu);
        let captures =
            records::of(&page.visit.url, &rendering, self.keeps_text, self.grants.may_cover(&page.visit.url));
        page.sighting.is_barred = rendering.is_barred;
        page.sighting.is_covered = rendering.is_covered;
        page.sighting.is_cut_short = rendering.has_more_to_try
            || rendering.ended != Ended::Explored
            || goes_further
            || !page.shunned.is_empty();
        page.sighting.text = rendering.text.unwrap_or_default();
        if let Some(history) = &self.known {
            for (found, how) in std::mem::take(&mut page.sighting.found) {
                if found.relation != Relation::Link || history.last_capture(&found.url)?.is_none() {
                    page.sighting.found.push((found, how));
                }
            }
        }
        frontier.end_visit(page.visit, &page.sighting)?;
        Ok(Some(Record { visit_line, captures }))
    }
}

impl VisitedPage {
    /// Takes note of a render that hung or crashed, and tells whether another may go better.
    fn may_recover(&mut self, rendering: &messor_browser::Rendering) -> bool {
        self.faults += 1;
        // The system ends Chromium too, when it is short of memory or stops a service.
        let may_be_innocent = rendering.ended == Ended::Crashed && self.faults == 1;
        let culprit = rendering.unfinished_click.filter(|_| !may_be_innocent);
        self.shunned.extend(culprit);
        (may_be_innocent || culprit.is_some()) && self.faults < MOST_FAULTS
    }

    /// Adds a render's finds to those of the earlier ones, which may have gone other ways.
    fn gather(&mut self, rendering: &messor_browser::Rendering) {
        let Sighting { found, refused, acts, passage, unsent_posts, .. } = &mut self.sighting;
        *passage = rendering.passage.clone().map(|new| (new.destination, new.names)).or(passage.take());
        unsent_posts.extend(&rendering.unsent);
        let known: HashSet<(&url::Url, Relation)> =
            found.iter().map(|(found, _)| (&found.url, found.relation)).collect();
        let relation_of = |found: &messor_browser::Found| match found.kind {
            FoundKind::Link => Relation::Link,
            FoundKind::Embed => Relation::Embed,
            FoundKind::Form => Relation::Form,
        };
        let new = rendering.found.iter().filter(|new| !known.contains(&(&new.url, relation_of(new))));
        let new = new.map(|new| (Discovery::new(new.url.clone(), relation_of(new)), new.how));
        let others =
            rendering.on_other_protocols.iter().filter(|url| !known.contains(&(*url, Relation::Link)));
        let new =
            Vec::from_iter(new.chain(others.map(|url| (Discovery::new(url.clone(), Relation::Link), "dom"))));
        drop(known);
        found.extend(new);
        for (found, _) in found.iter_mut().filter(|(found, _)| found.relation == Relation::Link) {
            found.forwards |= rendering.forwards_to.contains(&found.url);
        }
        for request in &rendering.refused {
            let refusal = (request.url.clone(), format!("{}: {}", request.method, request.reason));
            if !refused.contains(&refusal) {
                refused.push(refusal);
                acts.extend((request.reason == messor_browser::Reason::Act).then(|| request.url.clone()));
            }
        }
    }
}
