//! Decides which harvest a command means, and leaves its folder ready: its job and its seed list.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use messor_collection::{Collection, Context, Disk, Harvest, JOB, SEEDS, SUMMARY, WARC_PREFIX};
use messor_frontier::Reopening;
use messor_job::{Job, Settings, Text, USUAL_PREFIX};
use tracing::{info, warn};

use super::entering::enter;
use super::patch;
use crate::error::{Error, Misfit, Result, StartError};
use crate::observer::Surroundings;
use crate::seed_list::{SeedList, typed_addresses};
use crate::state::{Checkpoint, address_of, open_for_writing};
use crate::steer::inherit_suggestions;

pub(super) struct Start {
    pub(super) surroundings: Surroundings,
    pub(super) collection: Collection,
    pub(super) harvest: Harvest,
    pub(super) job: Job,
    pub(super) reopening: Option<Reopening>,
    /// Whether `--continue` was given.
    pub(super) is_continued: bool,
    pub(super) lock: File,
}

/// `asked` is the flags over their job file, and `seeds` what they name. `lock` is the collection's, if the caller has it already.
pub(super) fn start(
    flags: &Settings,
    asked: Settings,
    surroundings: &Surroundings,
    lock: Option<File>,
    seeds: Option<SeedList>,
) -> Result<Start> {
    let (out, disk) = (asked.out()?, &surroundings.disk);
    let surroundings = surroundings.clone();
    let typed = typed_addresses(&flags.urls);
    let no_seeds = || StartError::NoSeeds(out.to_owned());
    // A wrong command must leave no folder behind.
    let own_job = seeds.as_ref().map(|_| Job::new(&asked, None, &typed)).transpose()?;
    let reopens = asked.reopens();
    let is_continued = asked.r#continue == Some(true);
    let is_patch = asked.patch == Some(true);
    let last_of = if is_patch { Collection::newest } else { Collection::current };
    let last = last_of(&Collection::at(out))?;
    // A worker, like any harvest, is resumed by naming its folder.
    let is_going_on = |last: &Harvest| seeds.is_none() || reopens || !last.has_summary();
    if let Some(url) = asked
        .cluster
        .as_ref()
        .map(|url| url.expose().clone())
        .or_else(|| last.clone().filter(is_going_on)?.cluster)
    {
        address_of(&url)?;
        let (collection, lock) = Collection::claim(out, asked.state_dir.as_deref(), disk, lock)?;
        let (harvest, job) = enter(&url, (&asked, &typed, seeds.as_ref()), &collection, &surroundings)?;
        return Ok(Start { surroundings, collection, harvest, job, reopening: None, is_continued, lock });
    }
    if (seeds.is_none() || reopens) && last.is_none() {
        let nothing = || StartError::NothingToContinue(out.display().to_string());
        return Err(if reopens { nothing() } else { no_seeds() }.into());
    }
    let (collection, lock) = Collection::claim(out, asked.state_dir.as_deref(), disk, lock)?;
    messor_collection::finish_removal(disk, &collection)?;
    let resumed = match last_of(&collection)? {
        Some(harvest) if is_unfinished(&collection, &harvest, reopens)? || reopens => harvest,
        Some(finished) if seeds.is_none() => {
            let job = finished.folder.join(JOB);
            return Err(StartError::Finished { job }.into());
        }
        _ => {
            let (seeds, job) = seeds.zip(own_job).ok_or_else(no_seeds)?;
            let incoming = collection.make_incoming()?;
            write_seeds(disk, &incoming, &seeds, &seeds.bad_lines)?;
            seeds.details.write(disk, &incoming)?;
            write_job(disk, &incoming, &job)?;
            if is_patch {
                patch::inherit_actions(&collection, &incoming, disk)?;
            } else if asked.every.is_some() {
                inherit_suggestions(&collection, &incoming, disk)?;
            }
            let harvest = collection.begin_harvest(disk)?;
            return Ok(Start { surroundings, collection, harvest, job, reopening: None, is_continued, lock });
        }
    };
    let earlier = Settings::read(&resumed.folder.join(JOB))?;
    let mut job = own_job.map_or_else(|| Job::new(&asked, Some(&earlier), &typed), Ok)?;
    // A changed job must not stop a programme that restarts by itself; it holds from the next harvest.
    let is_other =
        job.scope_change(&earlier).is_some() || job.check_only_new(&earlier, &resumed.name).is_err();
    if asked.every.is_some() && (is_other || resumed.is_patch()) {
        job = Job::new(&earlier, None, &typed)?;
    }
    let differs =
        |what: &str| Error::from(StartError::Differs { out: out.to_owned(), what: what.to_owned() });
    if let Some(option) = job.scope_change(&earlier).filter(|_| !reopens) {
        return Err(differs(&format!("another {option}")));
    }
    job.check_only_new(&earlier, &resumed.name)?;
    if let Some(seeds) = seeds.filter(|_| asked.every.is_none()) {
        let mut stored = SeedList::stored(&resumed.folder.join(SEEDS))?;
        if !stored.is_same(&seeds) {
            if !reopens {
                return Err(differs("other seeds"));
            }
            stored.extend(&seeds);
            write_seeds(disk, &resumed.folder, &stored, &seeds.bad_lines)?;
            seeds.details.write(disk, &resumed.folder)?;
        }
    }
    write_job(disk, &resumed.folder, &job)?;
    if is_patch {
        // Should it be interrupted now, the next command must not look past it.
        disk.remove(&resumed.reports().join(SUMMARY))?;
        disk.sync_folder_of(&resumed.reports().join(SUMMARY))?;
    }
    info!("{} the harvest begun at {}", if reopens { "Continuing" } else { "Resuming" }, resumed.name);
    Ok(Start {
        surroundings,
        collection,
        harvest: resumed,
        job,
        reopening: reopening_of(&asked),
        is_continued,
        lock,
    })
}

/// What `--continue` or `--retry-failed` takes up.
pub(super) fn reopening_of(asked: &Settings) -> Option<Reopening> {
    let (traps, failures) = (asked.r#continue == Some(true), asked.retry_failed == Some(true));
    asked.reopens().then_some(Reopening { traps, failures })
}

pub(super) fn is_unfinished(collection: &Collection, harvest: &Harvest, reopens: bool) -> Result<bool> {
    if harvest.cluster.is_none() && harvest.has_state() {
        // Opening for writing rolls back what a crash left half done, which a reader could not.
        let (store, writer) = open_for_writing(harvest, &Disk::default())?;
        let checkpoint = Checkpoint::of(&store)?;
        drop(store);
        writer.close();
        return Ok(checkpoint.run_state.ending.is_none());
    }
    // A finished harvest's state may be thrown away.
    if harvest.has_summary() && !reopens {
        return Ok(false);
    } else if harvest.cluster.is_some() {
        return Ok(true);
    }
    if collection.warcs_of(harvest)?.is_empty() || reopens && !harvest.has_summary() {
        return Ok(true);
    }
    let advice = match harvest.has_summary() {
        true => "; restore it, or begin a new harvest",
        false => {
            "; restore it, or add --continue, which keeps all that is stored and harvests again from the seeds"
        }
    };
    Err(Misfit::StateIsMissing { harvest: harvest.name.clone(), database: harvest.database.clone(), advice }
        .into())
}

pub(super) fn write_job(disk: &Disk, folder: &Path, job: &Job) -> Result<()> {
    let text = job.to_toml(SEEDS)?;
    if let Some(Text(prefix)) = &job.settings().warc_prefix {
        let path = folder.join(WARC_PREFIX);
        if !folder.join(JOB).exists() {
            disk.replace(&path, |file| writeln!(file, "{prefix}"))?;
        } else if fs::read_to_string(&path).as_deref().unwrap_or(USUAL_PREFIX).trim() != prefix.0 {
            warn!("a harvest keeps the --warc-prefix that it began with; {prefix} holds from the next");
        }
    }
    Ok(disk.replace(&folder.join(JOB), |file| file.write_all(text.as_bytes()))?)
}

pub(super) fn write_seeds(disk: &Disk, folder: &Path, seeds: &SeedList, bad_lines: &[String]) -> Result<()> {
    let reports = folder.join("reports");
    fs::create_dir_all(&reports).cannot("create", &reports)?;
    if !bad_lines.is_empty() {
        disk.replace(&reports.join("bad-seed-lines.txt"), |file| {
            bad_lines.iter().try_for_each(|line| writeln!(file, "{line}"))
        })?;
    }
    Ok(disk.replace(&folder.join(SEEDS), |file| file.write_all(seeds.as_bytes()))?)
}
