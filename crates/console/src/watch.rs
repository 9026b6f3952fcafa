//! How the harvest stands, and how it has gone since the console started.

use messor_harvest::Snapshot;
use serde::Serialize;

/// When there are this many, every other one is dropped, so the charts always span the whole run.
const SAMPLES: usize = 600;
/// The rate is taken over about this many seconds.
const WINDOW: f64 = 30.0;

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Sample {
    seconds: f64,
    captures: u64,
    bytes: u64,
    queued: u64,
    failed: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Watch {
    pub(crate) latest: Option<Snapshot>,
    samples: Vec<Sample>,
    seconds_between: f64,
    lately: Vec<Sample>,
}

/// The answer of `/api/status`.
#[derive(Debug, Serialize)]
pub(crate) struct Standing {
    harvest: String,
    state: &'static str,
    paused_because: Option<String>,
    #[serde(flatten)]
    now: Sample,
    sites: u64,
    busy_sites: usize,
    rendered: u64,
    rate: f64,
    seconds_left: Option<u64>,
    disk_free: Option<u64>,
    pub(crate) open_suggestions: usize,
    samples: Vec<Sample>,
}

fn sample(snapshot: &Snapshot) -> Sample {
    let Snapshot { captures, bytes, queued, failed, run_time, .. } = *snapshot;
    Sample { seconds: run_time.as_millis() as f64 / 1000.0, captures, bytes, queued, failed }
}

impl Watch {
    /// Tells whether another harvest has begun.
    pub(crate) fn note(&mut self, snapshot: &Snapshot) -> bool {
        let is_another = self.latest.as_ref().is_some_and(|latest| latest.harvest != snapshot.harvest);
        if is_another {
            *self = Self::default();
        }
        let now = sample(snapshot);
        if self.samples.last().is_none_or(|last| now.seconds - last.seconds >= self.seconds_between.max(0.9))
        {
            self.samples.push(now);
        }
        if self.samples.len() >= SAMPLES {
            self.samples = self.samples.iter().step_by(2).copied().collect();
            self.seconds_between = (now.seconds - self.samples[0].seconds) / self.samples.len() as f64;
        }
        self.lately.retain(|sample| now.seconds - sample.seconds <= WINDOW);
        self.lately.push(now);
        self.latest = Some(snapshot.clone());
        is_another
    }

    /// `None` while the seeds are loading.
    pub(crate) fn standing(&self) -> Option<Standing> {
        let latest = self.latest.as_ref()?;
        let (first, now) = (self.lately.first()?, sample(latest));
        let rate =
            now.captures.saturating_sub(first.captures) as f64 / (now.seconds - first.seconds).max(0.5);
        Some(Standing {
            harvest: latest.harvest.clone(),
            state: match &latest.paused {
                _ if latest.is_finished => "finished",
                Some(_) => "paused",
                None => "running",
            },
            paused_because: latest.paused.clone(),
            now,
            sites: latest.sites,
            busy_sites: latest.busy_sites,
            rendered: latest.rendered,
            rate,
            seconds_left: latest
                .time_left(rate)
                .filter(|_| latest.paused.is_none())
                .map(|left| left.as_secs()),
            disk_free: latest.disk_free,
            open_suggestions: 0,
            samples: self.samples.clone(),
        })
    }
}
