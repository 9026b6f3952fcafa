//! `--every`: one harvest after another. The names of the harvests are the whole timetable, so a restart
//! loses nothing.

use std::time::Duration;

use jiff::Timestamp;
use messor_collection::{Collection, SEEDS};
use messor_job::{Job, Settings};
use tracing::{info, warn};

use super::{Run, run_and_upload, start};
use crate::defaults::asked_by;
use crate::error::{Error, Result, StartError};
use crate::observer::{Observer, Surroundings};
use crate::seed_list::SeedList;

const LOOK_EVERY: Duration = Duration::from_millis(100);

/// Like [`crate::crawl`], but heeds `--every`, and then gives each finished harvest to `each`.
/// `None` if `observer` stopped it between two harvests.
pub fn crawl_on_schedule(
    settings: &Settings,
    surroundings: &Surroundings,
    observer: &dyn Observer,
    mut each: impl FnMut(&Run),
) -> Result<Option<Run>> {
    let mut asked = asked_by(settings)?;
    let Some(every) = asked.every.as_ref().map(|every| every.0.0) else {
        return super::crawl(settings, surroundings, observer).map(Some);
    };
    let problem = if every < Duration::from_secs(1) {
        "must be 1s or more"
    } else if asked.reopens() {
        "starts new harvests, so it does not go with --continue or --retry-failed"
    } else if asked.seeds.iter().any(|list| list.as_os_str() == "-") {
        "reads its seeds anew for each harvest, so they cannot come from standard input"
    } else if asked.urls.is_empty() && asked.seeds.is_empty() {
        "needs URLs or --seeds FILE"
    } else {
        ""
    };
    if !problem.is_empty() {
        return Err(StartError::Schedule(problem).into());
    }
    Job::new(&asked, None, &[])?;
    let (disk, mut lock) = (&surroundings.disk, None);
    loop {
        if Collection::at(asked.out()?).newest()?.is_some() {
            let (collection, held) = Collection::claim(asked.out()?, asked.state_dir.as_deref(), disk, lock)?;
            lock = Some(held);
            if !await_turn(&collection, every, observer)? {
                return Ok(None);
            }
        }
        // A slip in the file, made weeks ago, must not end the programme.
        let job = |asked: Settings| Ok(Job::new(&asked, None, &[]).map(|_| asked)?);
        match asked_by(settings).and_then(job) {
            Ok(fresh) if fresh.urls.is_empty() && fresh.seeds.is_empty() => {
                warn!("the job file names no seeds; the earlier settings are kept");
            }
            Ok(fresh) => asked = fresh,
            Err(error) => warn!("{error}; the earlier settings are kept"),
        }
        let seeds = SeedList::gather(&asked).or_else(|error| earlier_seeds(&asked, error))?;
        let start = start::start(settings, asked.clone(), surroundings, lock, seeds)?;
        let summary = run_and_upload(&start, observer)?;
        if !summary.is_finished {
            return Ok(Some(summary));
        }
        each(&summary);
        lock = Some(start.lock);
    }
}

/// A list that is being replaced, or lies on a share that is away, must not end the programme.
fn earlier_seeds(asked: &Settings, error: Error) -> Result<Option<SeedList>> {
    let harvests = Collection::at(asked.out()?).harvests()?;
    let Some(last) = harvests.iter().rfind(|harvest| !harvest.is_patch()) else { return Err(error) };
    warn!("{error}; the seeds of harvest {} are used", last.name);
    SeedList::stored(&last.folder.join(SEEDS)).map(Some)
}

/// Tells whether the next harvest is to begin.
fn await_turn(collection: &Collection, every: Duration, observer: &dyn Observer) -> Result<bool> {
    let Some(last) = collection.current()? else { return Ok(true) };
    if start::is_unfinished(collection, &last, false)? {
        return Ok(true);
    }
    // A clock that was set back must not stop the programme for longer than one interval.
    let latest = || Timestamp::now() + every;
    let mut due = latest().min(last.started().map_or(Timestamp::MIN, |started| started + every));
    if due > Timestamp::now() {
        info!("The next harvest starts at {due:.0}");
    }
    while due > Timestamp::now() && !observer.wants_stop() {
        std::thread::sleep(LOOK_EVERY);
        due = due.min(latest());
    }
    Ok(!observer.wants_stop())
}
