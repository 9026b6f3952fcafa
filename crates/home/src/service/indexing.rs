//! Has `messor search --update` run after each harvest, whoever began that, and never twice at once.

use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use messor_collection::{Collection, Home};
use tracing::{info, warn};

use super::child::program;
use crate::Settings;

const LOOK_EVERY: Duration = Duration::from_secs(2);
/// Harvests and readers come first.
const NICENESS: i32 = 10;

#[derive(Default)]
pub(super) struct Indexing {
    running: Option<Child>,
    /// When a manifest had last changed, as the last run began.
    covered: Option<SystemTime>,
    next_look: Option<Instant>,
}

impl Indexing {
    pub(super) fn tick(&mut self, home: &Home, settings: &Settings) {
        let mut wait = LOOK_EVERY;
        if let Some(child) = &mut self.running {
            let Ok(Some(status)) = child.try_wait() else { return };
            let mut summary = String::new();
            let _ = child.stdout.take().map(|mut out| out.read_to_string(&mut summary));
            self.running = None;
            if status.success() {
                info!("{}", summary.trim());
            } else {
                warn!("the search index is not up to date; it will be tried again");
                (self.covered, wait) = (None, settings.retry_after());
            }
        } else if self.next_look.is_some_and(|next| Instant::now() < next) || !settings.indexes_text() {
            return;
        } else {
            let collections = home.collections().unwrap_or_default();
            let changed = collections
                .iter()
                .filter_map(|root| Collection::at(root).manifest().metadata().ok()?.modified().ok())
                .max();
            if std::mem::replace(&mut self.covered, changed) != changed {
                self.running =
                    start(home, settings).inspect_err(|error| warn!("cannot start indexing: {error}")).ok();
            }
        }
        self.next_look = Some(Instant::now() + wait);
    }
}

fn start(home: &Home, settings: &Settings) -> std::io::Result<Child> {
    let mut command = Command::new(program()?);
    command
        .args(["search", "--update"])
        .arg(std::path::absolute(&home.root)?)
        .args(settings.solr.iter().map(|url| format!("--solr={url}")));
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
    let _ = rustix::process::setpriority_process(Some(rustix::process::Pid::from_child(&child)), NICENESS);
    Ok(child)
}

/// The next run goes on from its last commit.
impl Drop for Indexing {
    fn drop(&mut self) {
        let _ = self.running.take().map(|mut child| child.kill().and_then(|()| child.wait()));
    }
}
