//! One `messor crawl`. Its output goes to a locked file, so it is alive for just as long as that lock is held.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use messor_collection::{Context, Home};
use messor_model::site_name;
use messor_seeds::{Line, Seed};
use rustix::process::{Pid, Signal, kill_process};

use super::folder_of;
use crate::Run;
use crate::error::{Result, failed};

/// A trial is small and quick, and nothing of it leaves the home.
const TRIAL: [&str; 6] = ["--max-per-site", "20", "--max-time", "3m", "--upload", "none"];

pub(super) enum Launch {
    Begin(Vec<(i64, String)>),
    Resume,
}

pub(super) enum Ending {
    /// Or nothing is known, since another service started it.
    Well,
    Killed,
    Failed(String),
}

pub(super) struct Child {
    log: PathBuf,
    /// `None` for one that an earlier service started.
    process: Option<std::process::Child>,
}

pub(super) fn folder(home: &Home) -> PathBuf {
    home.state().join("runs")
}

fn file_of(home: &Home, run: i64, ending: &str) -> PathBuf {
    folder(home).join(format!("{run}.{ending}"))
}

pub(super) fn clear_up(home: &Home, run: i64) {
    ["log", "pid", "txt"].into_iter().for_each(|ending| drop(fs::remove_file(file_of(home, run, ending))));
}

fn is_held(log: &Path) -> bool {
    File::open(log).is_ok_and(|log| log.try_lock().is_err())
}

/// After an upgrade Linux marks the running program as deleted, and the new one has its place.
pub(super) fn program() -> std::io::Result<PathBuf> {
    let own = std::env::current_exe()?;
    Ok(own.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map_or(own.clone(), PathBuf::from))
}

/// A quota holds for a whole site, so it must not cut a target on that site that has none, nor lift a trial's.
fn seed_list(seeds: &[(i64, String)], is_trial: bool) -> String {
    let seeds: Vec<Seed> = seeds
        .iter()
        .filter_map(|(_, line)| if let Ok(Line::Seed(seed)) = line.parse() { Some(seed) } else { None })
        .collect();
    let open: HashSet<&str> =
        seeds.iter().filter(|seed| seed.quota.is_none()).map(|seed| site_name(&seed.url)).collect();
    let line = |seed: &Seed| {
        let quota = seed.quota.filter(|quota| {
            !is_trial && (*quota == Seed::UNLIMITED_QUOTA || !open.contains(site_name(&seed.url)))
        });
        format!("{}\n", Line::Seed(Seed { quota, ..seed.clone() }))
    };
    seeds.iter().map(line).collect()
}

impl Child {
    pub(super) fn adopt(home: &Home, run: i64) -> Option<Self> {
        let log = file_of(home, run, "log");
        is_held(&log).then_some(Self { log, process: None })
    }

    pub(super) fn start(home: &Home, run: &Run, launch: Launch) -> Result<Self> {
        let (log, list) = (file_of(home, run.id, "log"), file_of(home, run.id, "txt"));
        clear_up(home, run.id);
        let output = File::create(&log).cannot("create", &log)?;
        output.lock().cannot("lock", &log)?;
        let mut command = Command::new(program().map_err(failed)?);
        let out = folder_of(home, run);
        command.arg("crawl").arg("--out").arg(std::path::absolute(&out).cannot("find", &out)?);
        if let Launch::Begin(seeds) = launch {
            fs::write(&list, seed_list(&seeds, run.folder.is_empty())).cannot("write", &list)?;
            command
                .arg("--seeds")
                .arg(std::path::absolute(&list).cannot("find", &list)?)
                .args(TRIAL.iter().filter(|_| run.folder.is_empty()));
        }
        // In a group of its own, Ctrl-C reaches it once, through the service.
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(output).process_group(0);
        let process =
            command.spawn().map_err(|error| failed(format_args!("cannot start a harvest: {error}")))?;
        // Without it, a later service only cannot ask this child to stop.
        let _ = fs::write(file_of(home, run.id, "pid"), process.id().to_string());
        Ok(Self { log, process: Some(process) })
    }

    /// `None` while it runs.
    pub(super) fn ending(&mut self) -> Option<Ending> {
        let Some(process) = &mut self.process else { return (!is_held(&self.log)).then_some(Ending::Well) };
        Some(match process.try_wait().ok()??.code() {
            Some(0) => Ending::Well,
            None | Some(130 | 143) => Ending::Killed,
            Some(code) => Ending::Failed(
                self.last_error().unwrap_or_else(|| format!("the harvest ended with status {code}")),
            ),
        })
    }

    fn last_error(&self) -> Option<String> {
        let lines = BufReader::new(File::open(&self.log).ok()?).lines().map_while(std::io::Result::ok);
        lines.filter_map(|line| Some(line.strip_prefix("error: ")?.to_owned())).last()
    }

    pub(super) fn ask_to_stop(&self) {
        let recorded = || {
            fs::read_to_string(self.log.with_extension("pid"))
                .ok()?
                .parse()
                .ok()
                .filter(|_| is_held(&self.log))
        };
        if let Some(pid) = self.process.as_ref().map(Pid::from_child).or_else(|| Pid::from_raw(recorded()?)) {
            // It may have ended just now.
            let _ = kill_process(pid, Signal::TERM);
        }
    }
}
