//! A patch: single URLs, fetched as a harvest of their own under the rules of the collection's harvests, or by
//! the harvest that is unfinished.

use std::io::{BufRead, Write};
use std::path::Path;

use hashbrown::HashSet;
use messor_collection::{ACTIONS, Collection, Context, Disk, Harvest, JOB, SEEDS};
use messor_job::{Browser, ScopeChoice, Settings};
use messor_seeds::Line;
use xxhash_rust::xxh3::xxh3_64;

use super::handing_over::{Waited, hand_over};
use super::{Run, crawl_seeds};
use crate::error::{Result, StartError};
use crate::observer::{Observer, Surroundings};
use crate::seed_list::SeedList;
use crate::state::is_finished;
use crate::steer::{Action, Missing, actions_so_far};

/// The rules for a collection's patch.
pub struct Patch {
    collection: Collection,
    settings: Settings,
    /// The `-` lines of seed lists.
    exclusions: Vec<Line>,
    surroundings: Surroundings,
    is_interrupted: bool,
    is_begun: bool,
}

/// How far a patch has come.
pub enum Patched {
    /// Each URL is fetched or refused.
    Wholly,
    /// Some are still queued, for this reason.
    Partly(String),
}

impl From<Run> for Patched {
    fn from(run: Run) -> Self {
        if run.is_finished { Self::Wholly } else { Self::Partly(run.to_string()) }
    }
}

fn unfinished(collection: &Collection) -> Result<Option<Harvest>> {
    let Some(last) = collection.current()? else { return Ok(None) };
    Ok((!is_finished(&last)?).then_some(last))
}

/// The harvests whose rules still bind, newest first, each with its `-` lines. One no longer does once later
/// ones have harvested all its seeds again.
fn binding_harvests(collection: &Collection) -> Result<Vec<(Harvest, Vec<Line>)>> {
    let (mut binding, mut later_seeds) = (Vec::new(), HashSet::new());
    for harvest in collection.harvests()?.into_iter().rev().filter(|harvest| !harvest.is_patch()) {
        let path = harvest.folder.join(SEEDS);
        let (mut exclusions, mut has_own_seeds) = (Vec::new(), false);
        for line in std::fs::read(&path).cannot("read", &path)?.lines().map_while(std::io::Result::ok) {
            match line.starts_with('-') {
                true => exclusions.extend(line.parse::<Line>()),
                false => has_own_seeds |= later_seeds.insert(xxh3_64(line.as_bytes())),
            }
        }
        binding.extend(has_own_seeds.then_some((harvest, exclusions)));
    }
    Ok(binding)
}

/// Gives a new patch's folder the operator's blocks and slow-downs of the harvests that bind it.
pub(super) fn inherit_actions(collection: &Collection, folder: &Path, disk: &Disk) -> Result<()> {
    let mut actions = Vec::new();
    for (harvest, _) in binding_harvests(collection)?.iter().rev() {
        actions.extend(actions_so_far(harvest)?);
    }
    actions.retain(|taken| {
        matches!(taken.action, Action::Block { .. } | Action::Unblock { .. } | Action::Slow { .. })
    });
    Ok(disk.replace(&folder.join(ACTIONS), |file| {
        actions.iter().try_for_each(|taken| writeln!(file, "{}", taken.to_json()))
    })?)
}

impl Patch {
    /// The last harvest's courtesy, identity and network, and what it and earlier ones were told to leave out or
    /// to do for single sites; all under the job file `config`.
    pub fn new(root: &Path, config: Option<&Path>, surroundings: Surroundings) -> Result<Self> {
        let collection = Collection::at(root);
        let unfinished = unfinished(&collection)?;
        let is_interrupted = unfinished.as_ref().is_some_and(Harvest::is_patch);
        if unfinished.is_some() && !is_interrupted && config.is_some() {
            return Err(StartError::PatchKeepsRules(root.to_owned()).into());
        }
        let mut settings = config.map(Settings::read).transpose()?.unwrap_or_default();
        let mut exclusions = Vec::new();
        for (age, (harvest, lines)) in binding_harvests(&collection)?.into_iter().enumerate() {
            let job = Settings::read(&harvest.folder.join(JOB))?;
            let lasting =
                Settings { exclude: job.exclude.clone(), sites: job.sites.clone(), ..Settings::default() };
            settings = settings.over(if age == 0 { &job } else { &lasting });
            exclusions.extend(lines);
        }
        let settings = Settings {
            urls: Vec::new(),
            seeds: Vec::new(),
            out: Some(root.to_owned()),
            scope: Some(ScopeChoice::Page),
            suffix: Vec::new(),
            include: Vec::new(),
            browser: Some(Browser::Never),
            only_new: None,
            every: None,
            r#continue: None,
            retry_failed: None,
            patch: Some(true),
            ..settings
        };
        Ok(Self { collection, settings, exclusions, surroundings, is_interrupted, is_begun: false })
    }

    /// Finishes the patch that an earlier command left, if there is one.
    pub fn resume(&mut self, observer: &dyn Observer) -> Result<Option<Patched>> {
        self.is_begun = std::mem::take(&mut self.is_interrupted);
        self.is_begun.then(|| self.crawl(self.settings.clone(), None, observer)).transpose()
    }

    /// Has these fetched. They come from the web, so none permits its address.
    pub fn fetch(&mut self, missing: &[Missing], observer: &dyn Observer) -> Result<Patched> {
        let Some(harvest) = unfinished(&self.collection)?.filter(|last| !last.is_patch()) else {
            return self.fetch_alone(missing, observer);
        };
        match hand_over(&self.collection, &harvest, missing, observer)? {
            Waited::Done => Ok(Patched::Wholly),
            Waited::Left(reason) => Ok(Patched::Partly(reason)),
            Waited::Finished(rest) => self.fetch_alone(&rest, observer),
        }
    }

    /// As a new harvest, or as more of the one that this patch has begun.
    fn fetch_alone(&mut self, missing: &[Missing], observer: &dyn Observer) -> Result<Patched> {
        let mut seeds = SeedList::default();
        let lines =
            missing.iter().filter_map(|it| it.url.parse().ok().filter(|line| matches!(line, Line::Seed(_))));
        lines.chain(self.exclusions.iter().cloned()).for_each(|line| seeds.add(&line));
        let reopen = std::mem::replace(&mut self.is_begun, true).then_some(true);
        self.crawl(Settings { r#continue: reopen, ..self.settings.clone() }, Some(seeds), observer)
    }

    fn crawl(&self, settings: Settings, seeds: Option<SeedList>, observer: &dyn Observer) -> Result<Patched> {
        crawl_seeds(&self.surroundings, &self.settings, settings, seeds, observer).map(Patched::from)
    }
}
