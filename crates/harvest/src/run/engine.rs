//! The loop. It owns the frontier, and passes its orders to the network and their results to the archive.

use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use jiff::Timestamp;
use messor_fetch::Addresses;
use messor_frontier::{BrowserPolicy, Fault, Frontier, Moment, Next, Order, Report, Stage, Want};
use messor_seeds::Line;
use messor_store::Store;

use super::committer::Committer;
use super::cookies::Jars;
use super::helm::Helm;
use super::start::Start;
use super::{Event, Observer, Snapshot, Timing};
use crate::archive::{Archive, Course, Ending};
use crate::capture::{Processed, failure_line, left_out_line};
use crate::collection::SEEDS;
use crate::error::{Error, Result};
use crate::inspect::note_request;
use crate::network::Network;
use crate::render::{LOOK_EVERY, News, Renderer};
use crate::{disk, seed_list};

const SHOW_EVERY: Duration = Duration::from_millis(500);
/// How soon a wish to stop is noticed.
const LONGEST_SLEEP: Duration = Duration::from_millis(100);
/// Waking for several sites at once is cheaper than waking for each.
const SHORTEST_SLEEP: Duration = Duration::from_millis(1);
/// How long the requests under way may go on when the run ends early.
const GRACE: Duration = Duration::from_secs(2);
/// Orders given before results are looked at again.
const BURST: usize = 64;
const BY_OPERATOR: &str = "by the operator";

pub(super) struct Engine<'a> {
    start: &'a Start,
    frontier: Frontier<Store>,
    network: Network,
    committer: Committer,
    events: Receiver<Event>,
    course: Course,
    observer: &'a dyn Observer,
    jars: Jars,
    helm: Helm,
    is_finished: bool,
    renderer: Option<Renderer>,
    /// An instant, and what the harvest's clock read then.
    clock: (Instant, Moment),
    lacks_space: Option<String>,
    next_show: Instant,
}

impl<'a> Engine<'a> {
    pub(super) fn new(
        start: &'a Start,
        frontier: Frontier<Store>,
        network: Network,
        committer: Committer,
        events: Receiver<Event>,
        course: Course,
        observer: &'a dyn Observer,
    ) -> Self {
        let clock = (Instant::now(), frontier.progress().now);
        let (jars, lacks_space, next_show) = (Jars::default(), None, clock.0);
        Self {
            start,
            frontier,
            network,
            committer,
            events,
            course,
            observer,
            jars,
            is_finished: false,
            helm: Helm::new(&start.collection, &start.harvest),
            renderer: None,
            clock,
            lacks_space,
            next_show,
        }
    }

    /// Runs until the harvest ends, or is stopped (`None`), and commits.
    pub(super) fn run(&mut self, renderer: Option<Renderer>) -> Result<Option<Ending>> {
        self.renderer = renderer;
        let ending = if self.load()? { self.harvest()? } else { None };
        // A page that is being rendered stays queued for the next run.
        self.renderer = None;
        let limit = Instant::now() + GRACE;
        while self.frontier.under_way() > 0
            && let Ok(event) = self.events.recv_deadline(limit)
        {
            self.handle(event)?;
        }
        self.is_finished = ending.is_some();
        self.look_around(Instant::now());
        self.course.paused = None;
        self.commit_and_wait(true)?;
        Ok(ending)
    }

    pub(super) fn take_apart(self) -> (Frontier<Store>, Archive, Course) {
        drop(self.network);
        (self.frontier, self.committer.stop(), self.course)
    }

    fn moment(&self, at: Instant) -> Moment {
        self.clock.1 + at.saturating_duration_since(self.clock.0)
    }

    fn time_allowed(&self, now: Instant) -> Option<Duration> {
        self.start.job.max_time().map(|limit| (self.course.opened + limit).since(self.moment(now)))
    }

    /// Builds the scope and queues the seeds that are not queued yet. Tells whether it got to the end.
    fn load(&mut self) -> Result<bool> {
        let path = self.start.harvest.folder.join(SEEDS);
        for (line, number) in seed_list::lines(&path)?.zip(1..) {
            let is_new = number > self.course.lines_loaded;
            match line? {
                Line::Include(prefix) => {
                    self.frontier.scope().include_prefix(&prefix.host, prefix.subdomains, &prefix.path)
                }
                Line::Exclude(prefix) => {
                    self.frontier.scope().exclude_prefix(&prefix.host, prefix.subdomains, &prefix.path)
                }
                Line::Seed(seed) => {
                    self.frontier.scope().add_seed(&seed.url);
                    if is_new {
                        self.frontier.add_seed(&seed.url, seed.bare)?;
                        self.course.seeds += 1;
                    }
                }
            }
            self.course.lines_loaded = self.course.lines_loaded.max(number);
            if number % 1024 == 0 && !self.go_on_loading()? {
                return Ok(false);
            }
        }
        if let Some(history) = self.network.history().filter(|_| self.start.job.only_new()) {
            history.news_feeds(|feed| Ok(self.frontier.add_feed(feed)?))?;
        }
        while let Some(step) = self.course.to_reconsider.next() {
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
        if self.committer.is_full(self.frontier.shelf()) {
            self.await_commit()?;
            self.commit(false)?;
        }
        Ok(!self.observer.wants_stop())
    }

    fn harvest(&mut self) -> Result<Option<Ending>> {
        loop {
            let now = Instant::now();
            if self.observer.wants_stop() {
                return Ok(None);
            }
            if self.time_allowed(now).is_some_and(|left| left.is_zero()) {
                return Ok(Some(Ending::TimeLimit));
            }
            if self.helm.turn(&mut self.frontier, now, self.observer)? {
                (self.course.added_seeds, self.next_show) = (self.helm.added_seeds, now);
                self.committer.has_news = true;
            }
            if self.helm.finishes {
                return Ok(Some(Ending::Operator));
            }
            if now >= self.next_show {
                self.look_around(now);
            }
            if self.committer.due(self.frontier.shelf()).is_some_and(|due| due <= now) {
                self.commit(false)?;
                self.check_space();
            }
            let mut sleep = LONGEST_SLEEP;
            if self.lacks_space.is_none()
                && !self.helm.is_paused
                && !self.committer.is_overfull(self.frontier.shelf())
            {
                let is_rendering = self.turn_renderer(now)?;
                match self.give_orders(self.moment(now))? {
                    None if !is_rendering => return Ok(Some(Ending::Complete)),
                    wait => sleep = sleep.min(wait.unwrap_or(sleep)),
                }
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
        let wants_commit = renderer.turn(&mut self.frontier, now)?;
        let has_work = renderer.has_work(&self.frontier);
        if wants_commit && !self.committer.busy {
            self.commit(false)?;
        }
        Ok(has_work)
    }

    fn hear_browser(&mut self, news: News) -> Result<()> {
        let Some(renderer) = &mut self.renderer else { return Ok(()) };
        match news {
            News::Started if messor_browser::runs_without_sandbox() => {
                self.observer
                    .warn("messor runs as root, so Chromium runs without its sandbox; use another account");
            }
            News::Started => {}
            News::Asked(id, request) => renderer.ask(&mut self.frontier, id, *request)?,
            News::Rendered(rendered) => {
                if let Some(record) = renderer.end(&mut self.frontier, *rendered)? {
                    self.committer.log.extend(record.visit_line);
                    record.captures.into_iter().for_each(|capture| self.committer.add(capture));
                }
            }
            News::Broken(problem) if self.start.job.browser_policy() == BrowserPolicy::Always => {
                return Err(Error::Failed(problem));
            }
            News::Broken(problem) => {
                self.observer.warn(&format!(
                    "{problem}; going on without the browser, and --continue renders the rest"
                ));
                self.renderer = None;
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
                    let cookie = self.jars.header(self.frontier.shelf(), &order)?;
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
            Event::Resolved(order, addresses) => return self.resolved(&order, addresses),
            Event::Processed(order, mut processed, fetched, timing) => {
                let memory = processed.capture.as_ref().and_then(|capture| capture.memory.as_ref());
                if let (Some(history), Some(memory)) = (self.network.history(), memory)
                    && self.start.job.dedups()
                    && !history.publish(memory)
                {
                    self.network.process_again(order, fetched, timing);
                    return Ok(());
                }
                if let Some(examiner) = self.observer.examiner() {
                    examiner.see(&order, &fetched.exchange, &mut processed.answer);
                }
                self.complete(&order, *processed, timing)?;
            }
            Event::Failed(order, fault, timing @ Timing { ended, took, .. }) => {
                if let Fault::Site(cause) = &fault
                    && !order.ips.is_empty()
                {
                    note_request(self.frontier.shelf(), &order, timing, failure_line(cause).status, 0);
                }
                // Other URLs get their line when their last try has failed.
                if let (Fault::Site(cause), Want::Robots | Want::MissingPage | Want::RootOf(_)) =
                    (&fault, order.entry.want)
                {
                    failure_line(cause).write(&order.entry, &mut self.committer.log);
                }
                self.frontier
                    .complete(&order, Report { result: Err(fault), ended: self.moment(ended), took })?;
            }
            Event::Browser(news) => self.hear_browser(news)?,
            Event::Committed(placed) => {
                placed.into_iter().for_each(|(ticket, place)| self.frontier.place(ticket, place));
                self.committer.busy = false;
                self.frontier.shelf().committed();
                return Ok(());
            }
            Event::Fatal(error) => return Err(error),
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
        let Processed { answer, capture, mut line, cookies } = processed;
        self.jars.store(self.frontier.shelf(), order, &cookies)?;
        note_request(self.frontier.shelf(), order, timing, line.status, answer.bytes);
        if answer.stored {
            let at = self.moment(ended).since(Moment::default()).as_millis() as u64;
            self.course.figures.count(line.status as u16, line.media_type.as_deref(), answer.bytes, at);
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
        self.frontier.flush(self.moment(Instant::now()));
        (self.course.written, self.course.witnesses) =
            (Timestamp::now().as_second(), self.network.watchdog().witnesses());
        self.committer.send(self.frontier.shelf(), self.course.clone(), fold);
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

    fn check_space(&mut self) {
        let Start { collection, job, .. } = self.start;
        self.lacks_space = [&collection.root, &collection.state].into_iter().find_map(|path| {
            let (free, size) = disk::space(path)?;
            let wanted = job.min_free_space(size);
            let wanted_text = bytesize::ByteSize(wanted).display().si();
            (free < wanted)
                .then(|| format!("less than {wanted_text} is free on the disk of {}", path.display()))
        });
    }

    /// Notices pauses beginning and ending, and shows the operator how things stand.
    fn look_around(&mut self, now: Instant) {
        self.check_space();
        let offline =
            || self.network.watchdog().is_offline().then(|| "the network seems to be down".to_owned());
        let held = self.helm.is_paused.then(|| BY_OPERATOR.to_owned());
        let paused = held.or(self.lacks_space.clone()).or_else(offline);
        if paused != self.course.paused {
            match &paused {
                Some(reason) if reason == BY_OPERATOR => {
                    self.observer.tell("The harvest waits for `messor steer DIR resume`, or the console");
                }
                Some(reason) => self
                    .observer
                    .warn(&format!("paused: {reason}; the harvest goes on by itself when that changes")),
                None => self.observer.tell("Going on"),
            }
            (self.course.paused, self.committer.has_news) = (paused, true);
        }
        let (progress, (busy_sites, courtesy_needs)) = (self.frontier.progress(), self.frontier.outlook());
        self.observer.show(&Snapshot {
            harvest: self.start.harvest.name.clone(),
            is_finished: self.is_finished,
            is_shared: false,
            run_time: self.moment(now).since(Moment::default()),
            disk_free: disk::space(&self.start.collection.root).map(|(free, _)| free),
            captures: progress.captures,
            queued: progress.count(Stage::Queued),
            failed: progress.count(Stage::Failed),
            bytes: progress.bytes,
            sites: progress.sites,
            rendered: progress.rendered,
            is_rendering: self.renderer.as_ref().is_some_and(|renderer| renderer.has_work(&self.frontier)),
            busy_sites,
            courtesy_needs,
            time_allowed: self.time_allowed(now),
            paused: self.course.paused.clone(),
        });
        // The outlook visits every active site, and may take no more than a sliver of the loop's time.
        self.next_show = now + (now.elapsed() * 300).clamp(SHOW_EVERY, SHOW_EVERY * 6);
    }
}
