//! The loop. It owns the frontier, and passes its orders to the network and their results to the archive.

use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use jiff::Timestamp;
use messor_collection::SEEDS;
use messor_fetch::Addresses;
use messor_frontier::{BrowserPolicy, Fault, Frontier, Handover, Next, Order, Report};
use messor_model::{Moment, Want};
use messor_seeds::Line;
use messor_store::Store;
use tracing::warn;

use super::Event;
use super::action_follower::ActionFollower;
use super::committer::Committer;
use super::start::Start;
use crate::archive::{Archive, Captures};
use crate::capture::{Processed, failure_line, left_out_line};
use crate::cluster::{Member, RemoteCaptures, WorkerMessage};
use crate::error::{Error, Result};
use crate::exchange::Timing;
use crate::jars::Jars;
use crate::network::{Done, Network};
use crate::observer::Observer;
use crate::render::{LOOK_EVERY, Renderer, TabEvent, TabId};
use crate::rereading::Earlier;
use crate::seed_list;
use crate::state::{Ending, RunState, note_request};

/// How soon a wish to stop is noticed.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);
/// Waking for several sites at once is cheaper than waking for each.
const SHORTEST_SLEEP: Duration = Duration::from_millis(1);
/// How long the requests under way may go on when the run ends early.
const GRACE: Duration = Duration::from_secs(2);
/// Orders given before results are looked at again.
const BURST: usize = 64;

pub(super) struct Engine<'a> {
    pub(super) start: &'a Start,
    pub(super) frontier: Frontier<Store>,
    pub(super) network: Network,
    pub(super) committer: Committer,
    events: Receiver<Event>,
    pub(super) run_state: RunState,
    pub(super) observer: &'a dyn Observer,
    jars: Jars,
    pub(super) member: Option<Member<'a>>,
    remote_captures: RemoteCaptures,
    pub(super) action_follower: ActionFollower,
    /// What `--only-new` has yet to queue of earlier harvests.
    pub(super) rereading: Vec<Earlier>,
    pub(super) is_finished: bool,
    pub(super) renderer: Option<Renderer>,
    /// An instant, and what the harvest's clock read then.
    clock: (Instant, Moment),
    pub(super) lacks_space: Option<String>,
    pub(super) next_show: Instant,
}

impl<'a> Engine<'a> {
    pub(super) fn new(
        start: &'a Start,
        mut frontier: Frontier<Store>,
        network: Network,
        committer: Committer,
        events: Receiver<Event>,
        run_state: RunState,
        observer: &'a dyn Observer,
    ) -> Result<Self> {
        let clock = (Instant::now(), frontier.progress().now);
        let (jars, lacks_space, next_show) = (Jars::default(), None, clock.0);
        let captures = Captures::new(&start.collection, &start.harvest, network.history().cloned());
        Ok(Self {
            member: None,
            action_follower: ActionFollower::new(&start.collection, &start.harvest, &mut frontier)?,
            remote_captures: RemoteCaptures::new(frontier.policy().territory.worker, captures),
            start,
            frontier,
            network,
            committer,
            events,
            run_state,
            observer,
            jars,
            rereading: Vec::new(),
            is_finished: false,
            renderer: None,
            clock,
            lacks_space,
            next_show,
        })
    }

    /// Runs until the harvest ends, or is stopped (`None`), and commits.
    pub(super) fn run(
        &mut self,
        renderer: Option<Renderer>,
        member: Option<Member<'a>>,
    ) -> Result<Option<Ending>> {
        (self.renderer, self.member) = (renderer, member);
        let deadline = self.start.job.max_time().map(|limit| self.run_state.opened + limit);
        self.frontier.set_clock(Timestamp::now().as_second(), deadline);
        self.frontier.set_browser_running(self.renderer.is_some() && self.observer.examiner().is_none());
        let ending = if self.load()? { self.harvest()? } else { None };
        // A page that is being rendered stays queued for the next run.
        self.renderer = None;
        let limit = Instant::now() + GRACE;
        while self.frontier.under_way() > 0
            && let Ok(event) = self.events.recv_deadline(limit)
        {
            self.handle(event)?;
        }
        while self.frontier.save_some_texts() {
            self.await_commit()?;
            self.commit(false)?;
        }
        self.frontier.abandon_orders(self.moment(Instant::now()));
        self.is_finished = ending.is_some();
        self.look_around(Instant::now())?;
        self.run_state.paused = None;
        self.commit_and_wait(true)?;
        Ok(ending)
    }

    pub(super) fn take_apart(self) -> (Frontier<Store>, Archive, RunState) {
        drop(self.network);
        (self.frontier, self.committer.stop(), self.run_state)
    }

    pub(super) fn moment(&self, at: Instant) -> Moment {
        self.clock.1 + at.saturating_duration_since(self.clock.0)
    }

    pub(super) fn time_allowed(&self, now: Instant) -> Option<Duration> {
        self.start.job.max_time().map(|limit| (self.run_state.opened + limit).since(self.moment(now)))
    }

    /// Builds the scope and queues the seeds that are not queued yet. Tells whether it got to the end.
    fn load(&mut self) -> Result<bool> {
        let path = self.start.harvest.folder.join(SEEDS);
        let loads = self.member.as_ref().is_none_or(Member::loads);
        for line in seed_list::lines(&path, |line| line.contains(" depth="))? {
            if let Line::Seed(seed) = line? {
                seed_list::cover(&seed, &mut self.frontier);
            }
        }
        for (line, number) in seed_list::lines(&path, |_| true)?.zip(1..) {
            let is_new = loads && number > self.run_state.lines_loaded;
            match line? {
                Line::Include(prefix) => {
                    self.frontier.scope().include_prefix(&prefix.host, prefix.subdomains, &prefix.path)
                }
                Line::Exclude(prefix) => {
                    self.frontier.scope().exclude_prefix(&prefix.host, prefix.subdomains, &prefix.path)
                }
                Line::Seed(seed) => {
                    seed_list::cover(&seed, &mut self.frontier);
                    if is_new {
                        self.frontier.add_seed(&seed.url, seed.bare)?;
                        self.run_state.seeds += 1;
                    }
                }
            }
            self.run_state.lines_loaded += u64::from(is_new);
            if number % 1024 == 0 && !self.go_on_loading()? {
                return Ok(false);
            }
        }
        if let Some(history) = self.network.history().filter(|_| self.start.job.only_new()) {
            history.news_feeds::<Error>(|feed| Ok(self.frontier.add_feed(feed)?))?;
        }
        for (earlier, number) in std::mem::take(&mut self.rereading).into_iter().zip(1..) {
            earlier.queue_in(&mut self.frontier)?;
            if number % 1024 == 0 && !self.go_on_loading()? {
                return Ok(false);
            }
        }
        while loads && let Some(step) = self.run_state.to_reconsider.next() {
            self.frontier.reconsider(step)?;
            if !self.go_on_loading()? {
                return Ok(false);
            }
        }
        // No request before the state exists, or a next run would not know to pause.
        self.commit_and_wait(false)?;
        Ok(true)
    }

    fn go_on_loading(&mut self) -> Result<bool> {
        Member::post(&mut self.frontier, &mut self.remote_captures)?;
        if self.committer.is_full(self.frontier.shelf()) {
            self.await_commit()?;
            self.commit(false)?;
        }
        Ok(!self.must_stop()?)
    }

    fn must_stop(&self) -> Result<bool> {
        Ok(self.member.as_ref().map_or(Ok(false), Member::is_shift_over)? || self.observer.wants_stop())
    }

    /// Takes in the operator's actions, and a cluster's mail.
    fn listen(&mut self, now: Instant) -> Result<()> {
        let mut announced = Vec::new();
        if let Some(member) = &mut self.member {
            if !self.committer.is_overfull(self.frontier.shelf())
                && let Some(actions) = member.read_mail(&mut self.frontier, &mut self.remote_captures, now)?
            {
                (announced, self.committer.has_news) = (actions, true);
            }
            Member::post(&mut self.frontier, &mut self.remote_captures)?;
        }
        if self.action_follower.turn(&mut self.frontier, announced, now)? {
            (self.run_state.added_seeds, self.next_show) = (self.action_follower.added_seeds, now);
            self.committer.has_news = true;
        }
        Ok(())
    }

    /// Tells whether the harvest is complete, which in a cluster only the database can say.
    fn note_idleness(&mut self, is_idle: bool) -> bool {
        let Some(store) = self.frontier.shelf().shared() else { return is_idle };
        self.committer.has_news |= std::mem::replace(&mut store.is_idle, is_idle) != is_idle;
        false
    }

    fn harvest(&mut self) -> Result<Option<Ending>> {
        loop {
            let now = Instant::now();
            if self.must_stop()? {
                return Ok(None);
            }
            if self.time_allowed(now).is_some_and(|left| left.is_zero()) {
                return Ok(Some(Ending::TimeLimit));
            }
            self.listen(now)?;
            if self.action_follower.finishes {
                return Ok(Some(Ending::Operator));
            }
            if now >= self.next_show {
                self.look_around(now)?;
            }
            if self.committer.due(self.frontier.shelf()).is_some_and(|due| due <= now) {
                self.commit(false)?;
                self.check_space();
            }
            let mut sleep = LONGEST_SLEEP;
            if self.lacks_space.is_none()
                && !self.action_follower.is_paused
                && !self.committer.is_overfull(self.frontier.shelf())
            {
                let is_rendering = self.turn_renderer(now)?;
                let wait = self.give_orders(self.moment(now))?;
                if self.note_idleness(wait.is_none() && !is_rendering) {
                    return Ok(Some(Ending::Complete));
                }
                sleep = sleep.min(wait.unwrap_or(sleep));
                if is_rendering {
                    sleep = sleep.min(LOOK_EVERY);
                }
            }
            let wake =
                self.committer.due(self.frontier.shelf()).map_or(now + sleep, |due| due.min(now + sleep));
            let mut next = if sleep.is_zero() {
                self.events.try_recv().ok()
            } else {
                self.events.recv_deadline(wake).ok()
            };
            while let Some(event) = next {
                self.handle(event)?;
                next = self.events.try_recv().ok();
            }
        }
    }

    /// Tells whether the browser has work.
    fn turn_renderer(&mut self, now: Instant) -> Result<bool> {
        if let Some(examiner) = self.observer.examiner() {
            return Ok(examiner.turn(&mut self.frontier)?);
        }
        let Some(renderer) = &mut self.renderer else { return Ok(false) };
        let wants_commit =
            renderer.turn(&mut self.frontier, &mut self.remote_captures, &mut self.jars, now)?;
        let has_work = renderer.has_work(&self.frontier);
        if wants_commit && !self.committer.busy {
            self.commit(false)?;
        }
        Ok(has_work)
    }

    fn hear_browser(&mut self, tab: TabId, event: TabEvent) -> Result<()> {
        let Some(renderer) = &mut self.renderer else { return Ok(()) };
        match event {
            TabEvent::Started if messor_browser::runs_without_sandbox() => {
                warn!("messor runs as root, so Chromium runs without its sandbox; use another account");
            }
            TabEvent::Started => {}
            TabEvent::Asked(id, request) => renderer.ask(tab, &mut self.frontier, id, *request)?,
            TabEvent::Cookie(url, cookie) => {
                if let Some(jar) = renderer.jar_for(tab, &self.frontier, &url)
                    && !self.network.grants().keeps_cookie(&url, cookie.as_bytes())
                {
                    self.jars.store(self.frontier.shelf(), jar, &url, &[cookie.into_bytes()])?;
                }
            }
            TabEvent::Rendered(rendered) => {
                if let Some(record) = renderer.end(tab, &mut self.frontier, *rendered)? {
                    self.committer.log.extend(record.visit_line);
                    record.captures.into_iter().for_each(|capture| self.committer.add(capture));
                }
            }
            TabEvent::Broken(problem) if self.frontier.policy().browser == BrowserPolicy::Always => {
                return Err(Error::Browser(problem));
            }
            TabEvent::Broken(problem) => {
                warn!("{problem}; going on without the browser, and --continue renders the rest");
                self.renderer = None;
                self.frontier.set_browser_running(false);
            }
        }
        Ok(())
    }

    /// Gives how long nothing more is due; `None` if the harvest is complete.
    fn give_orders(&mut self, now: Moment) -> Result<Option<Duration>> {
        let mut wait = Some(Duration::ZERO);
        for _ in 0..BURST {
            match self.frontier.poll(now)? {
                Next::Fetch(mut order) => {
                    self.observer.examiner().inspect(|examiner| examiner.amend(&mut order));
                    let cookie = self.jars.header(
                        self.frontier.shelf(),
                        (order.jar, order.entry.manner.is_apart),
                        &order.url,
                    )?;
                    self.network.fetch(order, cookie);
                }
                Next::Resolve(order) => {
                    if let Some((order, addresses)) = self.network.resolve(order) {
                        self.resolved(&order, addresses)?;
                    }
                }
                Next::Again => {}
                Next::Wait(until) => {
                    wait = Some(until.map_or(LONGEST_SLEEP, |at| at.since(now).max(SHORTEST_SLEEP)))
                }
                Next::Done => wait = None,
            }
            if wait != Some(Duration::ZERO) {
                break;
            }
        }
        self.log_left_out();
        self.observer.examiner().filter(|_| wait.is_none()).inspect(|examiner| examiner.rest());
        Ok(wait)
    }

    fn resolved(&mut self, order: &Order, addresses: Addresses) -> Result<()> {
        let rated = !addresses.chosen_by_operator && !addresses.ips.iter().all(|ip| ip.is_loopback());
        Ok(self.frontier.resolved(order, addresses.ips, rated)?)
    }

    fn handle(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Network(Done::Resolved(order, addresses)) => return self.resolved(&order, addresses),
            Event::Network(Done::Processed(order, mut processed, fetched, timing)) => {
                let past = processed.capture.as_ref().and_then(|capture| capture.past.as_ref());
                if let (Some(history), Some(past)) = (self.network.history(), past)
                    && self.start.job.dedups()
                    && !history.publish(past)
                {
                    self.network.process_again(order, fetched, timing);
                    return Ok(());
                }
                if let Some(examiner) = self.observer.examiner() {
                    examiner.see(&order, &fetched.exchange, &mut processed.answer);
                }
                self.complete(&order, *processed, timing)?;
            }
            Event::Network(Done::Failed(order, fault, sent, timing @ Timing { ended, took, .. })) => {
                sent.inspect(|&status| note_request(self.frontier.shelf(), &order, timing, status, 0));
                // Other URLs get their line when their last try has failed.
                if let Fault::Site(cause) = &fault
                    && (order.entry.want == Want::Robots || order.entry.want.is_harvests_probe())
                {
                    failure_line(cause).write(&order.entry, &mut self.committer.log);
                }
                self.frontier
                    .complete(&order, Report { result: Err(fault), ended: self.moment(ended), took })?;
            }
            Event::Browser(tab, event) => self.hear_browser(tab, event)?,
            Event::Committed(placed) => {
                placed.into_iter().for_each(|(ticket, place)| self.frontier.place(ticket, place));
                self.committer.busy = false;
                self.frontier.shelf().committed();
                return Ok(());
            }
            Event::Fatal(error) | Event::Network(Done::Fatal(error)) => return Err(error),
        }
        self.committer.has_news = true;
        self.log_left_out();
        Ok(())
    }

    fn complete(
        &mut self,
        order: &Order,
        processed: Processed,
        timing @ Timing { ended, took, .. }: Timing,
    ) -> Result<()> {
        let Processed { answer, mut capture, mut line, cookies } = processed;
        let jar = (order.jar, order.entry.manner.is_apart || answer.keeps_choice);
        self.jars.store(self.frontier.shelf(), jar, &order.url, &cookies)?;
        note_request(self.frontier.shelf(), order, timing, line.status, answer.bytes);
        if let Some(capture) =
            capture.as_mut().filter(|_| self.member.is_some() && order.entry.want != Want::Robots)
        {
            capture.if_lost =
                WorkerMessage::Handover(Handover::again(order.entry.clone(), answer.bytes).into()).to_bytes();
        }
        if answer.stored {
            let at = self.moment(ended).since(Moment::default()).as_millis() as u64;
            self.run_state.figures.count(line.status as u16, line.media_type.as_deref(), answer.bytes, at);
        }
        let gets_line = !answer.retry || order.entry.want == Want::Robots;
        let remarks =
            self.frontier.complete(order, Report { result: Ok(answer), ended: self.moment(ended), took })?;
        self.observer.examiner().inspect(|examiner| examiner.hear(order, &remarks));
        line.notes.extend(remarks.soft_404.then(|| "soft404".to_owned()));
        line.notes.extend(remarks.barren.then(|| "barren".to_owned()));
        if gets_line {
            line.write(&order.entry, &mut self.committer.log);
        }
        capture.into_iter().for_each(|capture| self.committer.add(capture));
        Ok(())
    }

    fn log_left_out(&mut self) {
        for (entry, outcome) in self.frontier.take_left_out() {
            self.observer.examiner().inspect(|examiner| examiner.leave_out(&entry, &outcome));
            left_out_line(&outcome).write(&entry, &mut self.committer.log);
        }
    }

    fn commit(&mut self, fold: bool) -> Result<()> {
        if self.observer.wants_accounts() {
            self.observer.note_accounts(self.frontier.changed_accounts()?);
        }
        Member::post(&mut self.frontier, &mut self.remote_captures)?;
        self.frontier.flush(self.moment(Instant::now()));
        (self.run_state.written, self.run_state.witnesses) =
            (Timestamp::now().as_second(), self.network.watchdog().witnesses());
        self.committer.send(self.frontier.shelf(), self.run_state.clone(), fold);
        Ok(())
    }

    fn commit_and_wait(&mut self, fold: bool) -> Result<()> {
        self.await_commit()?;
        self.commit(fold)?;
        self.await_commit()
    }

    fn await_commit(&mut self) -> Result<()> {
        while self.committer.busy
            && let Ok(event) = self.events.recv()
        {
            self.handle(event)?;
        }
        Ok(())
    }
}
