//! `messor run`: starts what is due as child processes, and takes in what they got.
//!
//! All that matters is in the register and in the collections. So the service may be killed at any moment: its children
//! go on, and the next service waits for them.

mod child;
mod indexing;
mod outcomes;
mod webhook;

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use messor_collection::{Collection, Context, Harvest, Home};
use messor_reports::State;
use tracing::{info, warn};

use crate::error::{Result, failed};
use crate::{Register, Run, Settings, Time};
use child::{Child, Ending, Launch};

const TICK: Duration = Duration::from_millis(200);
const BETWEEN_CHECKS: Time = 30;
/// A harvest that was killed goes on at once, but not if that keeps happening, as for lack of memory.
const KILLS: u32 = 3;
const STOP_TIME: Duration = Duration::from_secs(60);

pub struct Service {
    home: Home,
    register: Register,
    settings: Settings,
    children: HashMap<i64, Child>,
    kills: HashMap<i64, u32>,
    /// The runs that lack only a free place.
    waiting: HashSet<i64>,
    started: Time,
    last_check: Time,
    _lock: File,
}

/// The collection that a run harvests into.
pub fn folder_of(home: &Home, run: &Run) -> PathBuf {
    if run.folder.is_empty() {
        home.trials().join(run.id.to_string())
    } else {
        home.shelf().join(&run.folder)
    }
}

fn name_of(run: &Run) -> String {
    if run.folder.is_empty() { format!("trial {}", run.id) } else { run.folder.clone() }
}

fn is_finished(collection: &Collection, harvest: &Harvest) -> bool {
    // What a crash has left half done cannot be read until the harvest is resumed.
    harvest.has_summary()
        && (!harvest.has_state()
            || messor_reports::status_of(&collection.root, Some(&harvest.name))
                .is_ok_and(|status| status.state == State::Finished))
}

impl Service {
    pub fn new(home: &Home, settings: &Settings) -> Result<Self> {
        // A wrong default is told now, and not at three in the morning.
        messor_harvest::defaults_of(&home.shelf().join("any"))?;
        let (folder, path) = (child::folder(home), home.state().join("service.lock"));
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        let lock = File::create(&path).cannot("create", &path)?;
        // A child of the last service shares its lock for the moment between fork and exec.
        if !(0..10).any(|_| lock.try_lock().inspect_err(|_| std::thread::sleep(TICK)).is_ok()) {
            return Err(failed(format_args!("another `messor run` is serving {}", home.root.display())));
        }
        let register = Register::open(home, settings)?;
        register.retry_runs_now()?;
        let (children, kills, waiting) = Default::default();
        Ok(Self {
            home: home.clone(),
            register,
            settings: settings.clone(),
            children,
            kills,
            waiting,
            started: crate::now(),
            last_check: 0,
            _lock: lock,
        })
    }

    /// Until `must_stop`. `on_tick` is told after each round whether that went well.
    pub fn run(mut self, must_stop: impl Fn() -> bool, on_tick: impl Fn(Option<String>)) -> Result<()> {
        webhook::start(Register::open(&self.home, &self.settings)?, self.settings.webhook.clone());
        let (mut last_problem, mut indexing) = (None, indexing::Indexing::default());
        while !must_stop() {
            indexing.tick(&self.home, &self.settings);
            let problem = self.tick(crate::now()).err().map(|error| error.to_string());
            problem.iter().filter(|_| problem != last_problem).for_each(|problem| warn!("{problem}"));
            on_tick(problem.clone());
            last_problem = problem;
            std::thread::sleep(TICK);
        }
        self.children.values().for_each(Child::ask_to_stop);
        let asked = Instant::now();
        while !self.children.is_empty() && asked.elapsed() < STOP_TIME {
            std::thread::sleep(TICK / 4);
            self.children.retain(|_, child| child.ending().is_none());
        }
        Ok(())
    }

    fn tick(&mut self, now: Time) -> Result<()> {
        let mut runs = Vec::new();
        let (open, most) = (self.register.open_runs()?, self.settings.harvests_at_once());
        let running = |run: &&Run| self.children.contains_key(&run.id);
        let active = Vec::from_iter(open.iter().filter(running).map(|run| run.is_urgent));
        for run in open {
            // Reviewing reads all of a run's seeds, which is not worth doing five times a second.
            if self.waiting.contains(&run.id) && !Self::has_room(&active, most, run.is_urgent) {
                continue;
            }
            self.waiting.remove(&run.id);
            match self.review(&run, now) {
                Ok(launch) => runs.push((self.register.run(run.id)?, launch)),
                Err(error) => self.fail(&run, &error.to_string(), now)?,
            }
        }
        runs.retain(|(run, _)| run.ended.is_none());
        let mut active: Vec<bool> = runs
            .iter()
            .filter(|(run, _)| self.children.contains_key(&run.id))
            .map(|(run, _)| run.is_urgent)
            .collect();
        for (run, launch) in runs {
            match launch {
                Some(launch) if Self::has_room(&active, most, run.is_urgent) => {
                    active.push(run.is_urgent);
                    self.launch(&run, launch, now)?;
                }
                Some(_) => drop(self.waiting.insert(run.id)),
                None => {}
            }
        }
        let open = self.register.open_runs()?;
        let is_free = |folder: &str| active.len() < most && open.iter().all(|run| run.folder != folder);
        for (folder, is_urgent) in self.register.due_folders(now, is_free)? {
            let collection = Collection::at(&self.home.shelf().join(&folder));
            if Self::has_room(&active, most, is_urgent) && !collection.is_being_crawled() {
                // A collection that cannot be read fails as its own run, and holds up no other.
                let follows =
                    collection.newest().ok().flatten().map(|harvest| harvest.name).unwrap_or_default();
                active.extend(self.register.begin_run(&folder, is_urgent, &follows, now)?.map(|_| is_urgent));
            }
        }
        if now.abs_diff(self.last_check) >= BETWEEN_CHECKS as u64 {
            self.last_check = now;
            self.register.note_lateness(self.started, now)?;
        }
        Ok(())
    }

    /// `active` has, for each running harvest, whether it is urgent. One place is kept for those, so that slow harvests
    /// cannot starve the hourly one.
    pub fn has_room(active: &[bool], most: usize, is_urgent: bool) -> bool {
        active.len() < most
            && (is_urgent || most == 1 || active.iter().filter(|is_urgent| !**is_urgent).count() + 1 < most)
    }

    /// Ends a run whose harvest is finished, and otherwise tells what it needs.
    fn review(&mut self, run: &Run, now: Time) -> Result<Option<Launch>> {
        if !self.children.contains_key(&run.id) {
            self.children.extend(Child::adopt(&self.home, run.id).map(|child| (run.id, child)));
        }
        let ending = match self.children.get_mut(&run.id).map(Child::ending) {
            Some(None) => return Ok(None),
            None if run.retry_at > now => return Ok(None),
            ending => ending.flatten(),
        };
        self.children.remove(&run.id);
        let collection = Collection::at(&folder_of(&self.home, run));
        if collection.is_being_crawled() {
            return Ok(None);
        }
        let seeds = self.register.seeds_of(run.id)?;
        let own = outcomes::harvest_of(&collection, &run.follows, &seeds)?;
        if let Some(harvest) = own.as_ref().filter(|harvest| is_finished(&collection, harvest)) {
            let outcomes = outcomes::of(harvest, &seeds)?;
            // Seeds that all fail have their own alerts.
            let got_any = outcomes.iter().any(|(_, outcome)| outcome.verdict == crate::Verdict::Harvested);
            let problem = if let Some(Ending::Failed(problem)) = ending.filter(|_| got_any) {
                problem
            } else {
                String::new()
            };
            self.register.end_run(run, &harvest.name, outcomes, &problem, now)?;
            info!("{}: harvest {} is finished", name_of(run), harvest.name);
            self.kills.remove(&run.id);
            child::clear_up(&self.home, run.id);
            return Ok(None);
        }
        let kills = self.kills.entry(run.id).or_default();
        *kills += u32::from(matches!(ending, Some(Ending::Killed)));
        match ending {
            Some(Ending::Failed(problem)) => Err(failed(problem)),
            Some(Ending::Killed) if *kills > KILLS => {
                Err(failed("the harvest keeps being killed; the machine may lack memory"))
            }
            // Somebody's interrupted harvest comes first, since the collection can have no other.
            _ if collection.current()?.is_some_and(|last| !is_finished(&collection, &last)) => {
                Ok(Some(Launch::Resume))
            }
            _ => Ok(Some(Launch::Begin(seeds))),
        }
    }

    fn launch(&mut self, run: &Run, launch: Launch, now: Time) -> Result<()> {
        match &launch {
            Launch::Begin(seeds) => {
                info!("{}: harvesting {}", name_of(run), messor_model::count(seeds.len() as u64, "target"))
            }
            Launch::Resume => info!("{}: resuming its harvest", name_of(run)),
        }
        match Child::start(&self.home, run, launch) {
            Ok(child) => {
                self.children.insert(run.id, child);
                Ok(())
            }
            Err(error) => self.fail(run, &error.to_string(), now),
        }
    }

    fn fail(&mut self, run: &Run, problem: &str, now: Time) -> Result<()> {
        warn!("{}: {problem}", name_of(run));
        self.kills.remove(&run.id);
        self.register.fail_run(run, problem, now)
    }
}
