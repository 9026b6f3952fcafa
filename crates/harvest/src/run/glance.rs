//! The loop's glance around, twice a second: reasons to pause, and what the operator is shown.

use std::time::{Duration, Instant};

use messor_collection::space;
use messor_frontier::Progress;
use messor_model::{Moment, Stage};
use tracing::{info, warn};

use super::Start;
use super::engine::Engine;
use crate::error::Result;
use crate::observer::Snapshot;

const SHOW_EVERY: Duration = Duration::from_millis(500);
const BY_OPERATOR: &str = "by the operator";

impl Engine<'_> {
    /// In a cluster, the totals of all workers.
    fn totals(&mut self) -> Result<Progress> {
        let Some(store) = self.frontier.shelf().shared() else { return Ok(self.frontier.progress().clone()) };
        store.refresh_workers()?;
        Ok(Progress::read(self.frontier.shelf())?)
    }

    pub(super) fn check_space(&mut self) {
        let Start { collection, job, .. } = self.start;
        self.lacks_space = [&collection.root, &collection.state].into_iter().find_map(|path| {
            let (free, size) = space(path)?;
            let wanted = job.min_free_space(size);
            let wanted_text = bytesize::ByteSize(wanted).display().si();
            (free < wanted)
                .then(|| format!("less than {wanted_text} is free on the disk of {}", path.display()))
        });
    }

    /// Notices pauses beginning and ending, and shows the operator how things stand.
    pub(super) fn look_around(&mut self, now: Instant) -> Result<()> {
        self.check_space();
        let offline =
            || self.network.watchdog().is_offline().then(|| "the network seems to be down".to_owned());
        let held = self.action_follower.is_paused.then(|| BY_OPERATOR.to_owned());
        let paused = held.or(self.lacks_space.clone()).or_else(offline);
        if paused != self.run_state.paused {
            match &paused {
                Some(reason) if reason == BY_OPERATOR => {
                    info!("The harvest waits for `messor steer DIR resume`, or the console");
                }
                Some(reason) => warn!("paused: {reason}; the harvest goes on by itself when that changes"),
                None => info!("Going on"),
            }
            (self.run_state.paused, self.committer.has_news) = (paused, true);
        }
        let (progress, (busy_sites, courtesy_needs)) = (self.totals()?, self.frontier.outlook());
        self.observer.show(&Snapshot {
            harvest: self.start.harvest.name.clone(),
            is_finished: self.is_finished,
            is_shared: self.member.is_some(),
            run_time: self.moment(now).since(Moment::default()),
            disk_free: space(&self.start.collection.root).map(|(free, _)| free),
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
            paused: self.run_state.paused.clone(),
        });
        // The outlook visits every active site, and may take no more than a sliver of the loop's time.
        self.next_show = now + (now.elapsed() * 300).clamp(SHOW_EVERY, SHOW_EVERY * 6);
        Ok(())
    }
}
