//! One run of `crawl`: opens a harvest, runs its loop, and closes it.

mod action_follower;
mod committer;
mod engine;
mod entering;
mod glance;
mod handing_over;
mod patch;
mod repeat;
mod shifts;
mod start;

use std::fmt::{self, Display};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use messor_collection::Home;
use messor_frontier::{Frontier, Place, Progress, Ticket};
use messor_job::Settings;
use messor_model::count;
use messor_store::{Store, Writer};
use tracing::info;

use crate::archive::{Archive, Captures};
use crate::cluster::Member;
use crate::defaults::asked_by;
use crate::error::{Error, Result};
use crate::network::{Done, Network};
use crate::observer::{Conclusion, Observer, Reporter, Surroundings};
use crate::render::{Renderer, TabEvent, TabId};
use crate::rereading::Rereading;
use crate::seed_list::SeedList;
use crate::state::{Checkpoint, Ending, RunState, open_for_writing};
use crate::steer::{Action, Taken};
use crate::turns::Turns;
use crate::upload::{UploadReport, Uploader};
use crate::{legacy, pauses, rules};
use committer::Committer;
use engine::Engine;
pub use patch::{Patch, Patched};
pub use repeat::crawl_on_schedule;
use start::Start;

/// What the other threads tell the loop. There is one for each order and each commit, so their queue is bounded.
enum Event {
    Network(Done),
    Committed(Vec<(Ticket, Place)>),
    Browser(TabId, TabEvent),
    Fatal(Error),
}

/// How a call of [`crawl`] ended. Its text is the summary for the operator.
#[derive(Debug)]
pub struct Run {
    /// Whether the harvest is over, and not merely stopped.
    pub is_finished: bool,
    /// Whether it ran to its end without a seed, or anything else, that could be fetched.
    pub is_failure: bool,
    summary: String,
    warcs_cut_short: u64,
    uploads: Option<UploadReport>,
}

impl Run {
    /// What was harvested and is not where it should be, in a few words.
    pub fn shortfall(&self) -> Option<String> {
        match self.warcs_cut_short {
            0 => self.uploads.as_ref()?.shortfall(),
            files => Some(format!("{} cut short", count(files, "WARC file"))),
        }
    }
}

impl Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.summary)?;
        self.uploads.iter().try_for_each(|uploads| write!(f, "\n{uploads}"))
    }
}

/// Starts, resumes or continues a harvest, and runs it until it is finished or `observer` stops it.
pub fn crawl(settings: &Settings, surroundings: &Surroundings, observer: &dyn Observer) -> Result<Run> {
    let asked = asked_by(settings)?;
    asked.out()?;
    let seeds = SeedList::gather(&asked)?;
    crawl_seeds(surroundings, settings, asked, seeds, observer)
}

/// `asked` is the `flags` over their job file, and `seeds` stand for those that they name.
fn crawl_seeds(
    surroundings: &Surroundings,
    flags: &Settings,
    asked: Settings,
    seeds: Option<SeedList>,
    observer: &dyn Observer,
) -> Result<Run> {
    run_and_upload(&start::start(flags, asked, surroundings, None, seeds)?, observer)
}

fn run_and_upload(start: &Start, observer: &dyn Observer) -> Result<Run> {
    let uploader = Uploader::start(&start.job, &start.collection)?;
    let run = run(start, observer).map_err(Error::resumable)?;
    Ok(Run { uploads: uploader.map(|uploader| uploader.finish(observer)).transpose()?, ..run })
}

fn run(start: &Start, observer: &dyn Observer) -> Result<Run> {
    let Start { collection, harvest, job, surroundings: Surroundings { disk, reporter, .. }, .. } = start;
    if let Some(connections) = job.fewer_connections() {
        info!("The open-file limit allows {connections} connections; raise it (ulimit -n) for more");
    }
    if job.lacks_chromium() {
        info!(
            "Chromium is not installed, so what only scripts reveal will be missed; --browser never silences this"
        );
    }
    if let Some(url) = &harvest.cluster {
        return shifts::take_part(start, url, observer);
    }
    let state = open_for_writing(harvest, disk)?;
    disk.sync_folder_of(&harvest.database)?;
    let (frontier, mut archive, mut run_state, ending) = work(start, state, None, observer)?;
    let (policy, mut store) = (&frontier.policy().clone(), frontier.into_shelf());
    let committed = run_state.clone();
    // As with wget, a small harvest stays one file, and a larger one gets a WARC for its own files.
    if ending.is_none() || !archive.is_one_warc() {
        archive.close_warc(committed.clone())?;
    }
    run_state.ending = ending;
    let cut_short = &archive.cut_short();
    let end =
        Conclusion { store: &mut store, collection, harvest, disk, policy, run_state: &run_state, cut_short };
    let run = conclude(*reporter, (&mut archive, committed), end)?;
    if run.is_finished {
        archive.close_warc(run_state)?;
    }
    drop(store);
    archive.close();
    Ok(run)
}

/// Has the reports written, and does what a finished harvest owes to later ones. The archive comes with its last commit.
fn conclude(
    reporter: Reporter,
    (archive, committed): (&mut Archive, RunState),
    end: Conclusion,
) -> Result<Run> {
    let (progress, ending) = (Progress::read(end.store)?, end.run_state.ending);
    if ending.is_some() {
        pauses::record(end.collection, end.store, progress.now, end.disk)?;
        legacy::record(end.collection, end.store, &progress, end.disk)?;
    }
    let (warcs_cut_short, summary) = (end.cut_short.len() as u64, reporter(end).map_err(Error::Reports));
    // What has stored nothing needs no account of how.
    if ending.is_some() && summary.is_ok() && archive.has_warcs() {
        archive.add_own_files()?;
    }
    if ending.is_some() {
        archive.close_warc(committed)?;
        archive.merge_indexes()?;
    }
    Ok(Run {
        is_finished: ending.is_some(),
        is_failure: ending == Some(Ending::Complete) && progress.successes == 0,
        warcs_cut_short,
        uploads: None,
        summary: summary?,
    })
}

/// Recovers, runs the loop, and commits. The ending is `None` if the loop stopped before the harvest did.
fn work(
    start: &Start,
    (store, writer): (Store, Writer),
    member: Option<Member>,
    observer: &dyn Observer,
) -> Result<(Frontier<Store>, Archive, RunState, Option<Ending>)> {
    let Start { collection, harvest, job, reopening, surroundings, .. } = start;
    let Surroundings { disk, commit_every, history_batch, .. } = surroundings;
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
    let Checkpoint { files, mut run_state } = checkpoint;
    let rereading = if job.only_new() {
        Rereading::for_harvest(collection, harvest, disk)?
    } else {
        Rereading::default()
    };
    let history = if job.dedups() || job.only_new() {
        archive.keep_history(*history_batch, || observer.wants_stop())?
    } else {
        None
    };
    let permit = member.as_ref().map(Member::permit);
    let (to_loop, from_browser) = (sender.clone(), sender.clone());
    let tell = Arc::new(move |done| to_loop.send(Event::Network(done)).is_ok());
    let log_outs = collection.state.join(format!("{}.log-outs", harvest.name));
    let grants = Arc::new(crate::granted::Grants::new(job.secrets(), log_outs)?);
    let network = Network::start(
        job,
        &collection.state,
        history.clone(),
        rereading.fronts.into(),
        grants,
        permit,
        tell,
    )?;
    let is_continuous = run_state.written == 0 || member.is_some();
    let downtime = if is_continuous { 0 } else { Timestamp::now().as_second() - run_state.written };
    let mut policy = rules::policy(job);
    policy.vetoes.push(network.grants().clone());
    member.iter().for_each(|member| member.narrow(&mut policy));
    let mut frontier =
        Frontier::open(store, policy, rules::scope(job), Duration::from_secs(downtime.max(0) as u64))?;
    files.placed.iter().for_each(|&(ticket, place)| frontier.place(ticket, place));
    if let Some(member) = &member {
        member.begin(&mut frontier, &mut run_state)?;
        history.iter().try_for_each(|history| member.connect().map(|database| history.share(database)))?;
    } else if let Some(reopening) = *reopening {
        (run_state.opened, run_state.to_reconsider) = (frontier.progress().now, frontier.reopen(reopening));
        if !harvest.actions().read_on::<Taken>()?.is_empty() {
            harvest.actions().append(&Taken::now(Action::Continued {}))?;
        }
    }
    if let Some(home) = Home::of(&collection.root) {
        frontier.share_sites_with(Box::new(Turns::join(&home)?));
    }
    frontier.inherit(legacy::read(collection));
    pauses::owed(collection)?.iter().for_each(|(site, left)| frontier.owe_pause(site, *left));
    (run_state.ending, run_state.paused) = (None, None);
    if run_state.user_agents.last().is_none_or(|(_, agent)| *agent != job.user_agent()) {
        run_state.user_agents.push((Timestamp::now().as_microsecond(), job.user_agent()));
    }
    network.watchdog().recall(&run_state.witnesses);

    let captures = Captures::new(collection, harvest, history);
    // Nobody listens once the harvest has stopped.
    let tell = Arc::new(move |tab, event| drop(from_browser.send(Event::Browser(tab, event))));
    let renderer = job
        .rendering(&std::env::temp_dir())
        .map(|wanted| Renderer::start(wanted, captures, network.grants().clone(), tell));
    let mut engine = Engine::new(
        start,
        frontier,
        network,
        Committer::start(archive, *commit_every, sender)?,
        events,
        run_state,
        observer,
    )?;
    engine.rereading = rereading.due;
    let ending = engine.run(renderer.transpose()?, member);
    let (frontier, archive, run_state) = engine.take_apart();
    Ok((frontier, archive, run_state, ending?))
}
