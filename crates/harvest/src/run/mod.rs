//! One run of `crawl`: opens a harvest, runs its loop, and closes it.

mod committer;
mod cookies;
#[cfg(test)]
mod crash_test;
mod engine;
mod glance;
mod helm;
mod repeat;
mod start;
mod workers;

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use messor_fetch::Addresses;
use messor_frontier::{Account, Fault, Frontier, Order, Place, Ticket};
use messor_model::Cause;
use messor_store::{Store, Writer};

use crate::archive::{Archive, Checkpoint, Course, Ending};
use crate::capture::{Processed, failure_line};
use crate::cluster::{self, Member};
use crate::disk::Disk;
use crate::error::{Context, Error, Result};
use crate::inspect::Summary;
use crate::job::Settings;
use crate::network::{Fetched, Network};
use crate::pauses;
use crate::render::{Captures, News, Renderer};
use crate::rereading::Rereading;
use crate::seed_list::SeedList;
use crate::steer::{Action, Taken};
use crate::upload::Uploader;
use committer::Committer;
use engine::Engine;
pub use repeat::crawl_on_schedule;
pub(crate) use start::{Start, is_unfinished, write_job, write_seeds};
pub(crate) use workers::Workers;

/// Tells the operator something, from any thread.
pub type Messenger = Box<dyn Fn(&str) + Send>;

/// The operator's side of a running harvest.
pub trait Observer {
    /// Whether to stop, leaving the harvest to be resumed. It is asked many times a second.
    fn wants_stop(&self) -> bool;
    /// Shows how things stand, about twice a second.
    fn show(&self, snapshot: &Snapshot);
    fn tell(&self, message: &str);
    fn warn(&self, message: &str);
    fn messenger(&self) -> Messenger {
        Box::new(|_| {})
    }
    /// Whether [`Self::note_accounts`] is to be called.
    fn wants_accounts(&self) -> bool {
        false
    }
    /// Takes the accounts of the sites that have changed, a few times a second.
    fn note_accounts(&self, _accounts: Vec<Account>) {}
    fn examiner(&self) -> Option<&dyn crate::Examiner> {
        None
    }
}

/// How a running harvest stands.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The harvest's name.
    pub harvest: String,
    pub run_time: Duration,
    pub is_finished: bool,
    /// Whether other workers take part.
    pub is_shared: bool,
    pub captures: u64,
    pub queued: u64,
    pub failed: u64,
    pub bytes: u64,
    pub sites: u64,
    pub rendered: u64,
    /// Whether pages are waiting for the browser.
    pub is_rendering: bool,
    /// Sites in memory that have URLs queued.
    pub busy_sites: usize,
    /// The least time that the pauses alone need for what is queued.
    pub courtesy_needs: Duration,
    /// What is left of `--max-time`.
    pub time_allowed: Option<Duration>,
    pub paused: Option<String>,
    /// Bytes free on the collection's disk.
    pub disk_free: Option<u64>,
}

impl Snapshot {
    /// How long what is queued so far will take, at this many captures a second.
    pub fn time_left(&self, rate: f64) -> Option<Duration> {
        let at_this_rate = Duration::try_from_secs_f64(self.queued as f64 / rate).ok()?;
        Some(at_this_rate.max(self.courtesy_needs).min(self.time_allowed.unwrap_or(Duration::MAX)))
    }
}

/// When an exchange took place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    pub(crate) started: Timestamp,
    pub(crate) ended: Instant,
    pub(crate) took: Duration,
}

/// What the other threads tell the loop. There is one for each order and each commit, so their queue is bounded.
pub(crate) enum Event {
    Resolved(Box<Order>, Addresses),
    Processed(Box<Order>, Box<Processed>, Arc<Fetched>, Timing),
    /// With its status for the site's list of requests, if it may have been sent.
    Failed(Box<Order>, Fault, Option<i32>, Timing),
    Committed(Vec<(Ticket, Place)>),
    Browser(News),
    Fatal(Error),
}

impl Event {
    pub(crate) fn failed(order: Box<Order>, cause: Cause, timing: Timing) -> Self {
        let status = (!order.ips.is_empty()).then(|| failure_line(&cause).status);
        Self::Failed(order, Fault::Site(cause), status, timing)
    }
}

/// Starts, resumes or continues a harvest, and runs it until it is finished or `observer` stops it.
pub fn crawl(settings: &Settings, observer: &dyn Observer) -> Result<Summary> {
    crawl_on(&Disk::default(), settings, observer)
}

fn crawl_on(disk: &Disk, settings: &Settings, observer: &dyn Observer) -> Result<Summary> {
    let asked = settings.with_job_file()?;
    asked.out()?;
    let seeds = SeedList::gather(&asked, observer)?;
    crawl_seeds(disk, settings, asked, seeds, observer)
}

/// `asked` is the `flags` over their job file, and `seeds` stand for those that they name.
pub(crate) fn crawl_seeds(
    disk: &Disk,
    flags: &Settings,
    asked: Settings,
    seeds: Option<SeedList>,
    observer: &dyn Observer,
) -> Result<Summary> {
    run_explained(disk, &start::start(flags, asked, disk, observer, None, seeds)?, observer)
}

fn run_explained(disk: &Disk, start: &Start, observer: &dyn Observer) -> Result<Summary> {
    let uploader = Uploader::start(&start.job, &start.collection, observer)?;
    let summary = run(disk, start, observer).map_err(|error| match error {
        Error::Usage(_) | Error::Damaged(_) => error,
        _ => Error::Failed(format!("{error}\nNothing that was stored is lost. Once that is mended, the same command resumes the harvest.")),
    })?;
    Ok(summary.with_uploads(uploader.map(|uploader| uploader.finish(observer)).transpose()?))
}

fn run(disk: &Disk, start: &Start, observer: &dyn Observer) -> Result<Summary> {
    let Start { collection, harvest, job, .. } = start;
    if let Some(connections) = job.fewer_connections() {
        observer.tell(&format!(
            "The open-file limit allows {connections} connections; raise it (ulimit -n) for more"
        ));
    }
    if job.lacks_chromium() {
        observer.tell("Chromium is not installed, so what only scripts reveal will be missed; --browser never silences this");
    }
    if let Some(url) = &harvest.cluster {
        return cluster::take_part(disk, start, url, observer);
    }
    let state = Store::open(&harvest.database).cannot("open", &harvest.database)?;
    disk.sync_folder_of(&harvest.database)?;
    let (mut frontier, mut archive, mut course, ending) = work(disk, start, state, None, observer)?;
    archive.close_warc(course.clone())?;
    course.ending = ending;
    let mut summary = Summary::compile(frontier.shelf(), collection, harvest, &course, disk)?;
    summary.cut_short = archive.cut_short();
    if ending.is_some() {
        let policy = frontier.policy().clone();
        archive.merge_indexes()?;
        summary.save(frontier.shelf(), collection, harvest, &policy, disk)?;
        archive.close_warc(course)?;
    }
    drop(frontier);
    archive.close();
    Ok(summary)
}

/// Recovers, runs the loop, and commits. The ending is `None` if the loop stopped before the harvest did.
pub(crate) fn work(
    disk: &Disk,
    start: &Start,
    (store, writer): (Store, Writer),
    member: Option<Member>,
    observer: &dyn Observer,
) -> Result<(Frontier<Store>, Archive, Course, Option<Ending>)> {
    let Start { collection, harvest, job, reopening, .. } = start;
    let (sender, events) = crossbeam_channel::unbounded();
    let checkpoint = Checkpoint::of(&store)?;
    let mut archive = Archive::open(
        disk.clone(),
        collection.clone(),
        harvest.clone(),
        job,
        writer,
        &checkpoint,
        start.is_continued,
    )?;
    let Checkpoint { files, mut course } = checkpoint;
    let rereading = if job.only_new() {
        Rereading::for_harvest(collection, harvest, disk)?
    } else {
        Rereading::default()
    };
    let history = if job.dedups() || job.only_new() { archive.keep_history(observer)? } else { None };
    let permit = member.as_ref().map(Member::permit);
    let network = Network::start(
        job,
        &collection.state,
        history.clone(),
        rereading.fronts.into(),
        permit,
        sender.clone(),
    )?;
    let is_continuous = course.written == 0 || member.is_some();
    let downtime = if is_continuous { 0 } else { Timestamp::now().as_second() - course.written };
    let mut policy = job.policy();
    member.iter().for_each(|member| member.narrow(&mut policy));
    let mut frontier =
        Frontier::open(store, policy, job.scope(), Duration::from_secs(downtime.max(0) as u64))?;
    files.placed.iter().for_each(|&(ticket, place)| frontier.place(ticket, place));
    if let Some(member) = &member {
        member.begin(&mut frontier, &mut course)?;
        history.iter().try_for_each(|history| member.connect().map(|database| history.share(database)))?;
    } else if let Some(reopening) = *reopening {
        (course.opened, course.to_reconsider) = (frontier.progress().now, frontier.reopen(reopening));
        if !harvest.actions().read_on::<Taken>()?.is_empty() {
            harvest.actions().append(&Taken::now(Action::Continued {}))?;
        }
    }
    pauses::owed(collection)?.iter().for_each(|(site, left)| frontier.owe_pause(site, *left));
    (course.ending, course.paused) = (None, None);
    if course.user_agents.last().is_none_or(|(_, agent)| *agent != job.user_agent()) {
        course.user_agents.push((Timestamp::now().as_microsecond(), job.user_agent()));
    }
    network.watchdog().recall(&course.witnesses);

    let captures = Captures::new(collection, harvest, history);
    let renderer =
        job.rendering(&std::env::temp_dir()).map(|wanted| Renderer::start(wanted, captures, sender.clone()));
    let mut engine =
        Engine::new(start, frontier, network, Committer::start(archive, sender)?, events, course, observer);
    engine.rereading = rereading.due;
    let ending = engine.run(renderer.transpose()?, member);
    let (frontier, archive, course) = engine.take_apart();
    Ok((frontier, archive, course, ending?))
}
