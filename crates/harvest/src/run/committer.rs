//! Gathers what the next commit will hold, while a thread of its own writes the last one.

use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossbeam_channel::{Sender, bounded};
use messor_store::Store;

use super::Event;
use crate::archive::{Archive, Parcel};
use crate::capture::Capture;
use crate::error::{Error, Result};
use crate::state::RunState;

/// With nothing to store, commits only keep the harvest's clock.
const IDLE_INTERVAL: Duration = Duration::from_secs(5);
const ENOUGH: usize = 8 << 20;
/// The store keeps these a second time, at several times their size.
const ENOUGH_CHANGES: usize = 2 << 20;
/// No request is started while this much waits for the disk.
const TOO_MUCH: usize = 24 << 20;
const TOO_MANY_CHANGES: usize = 2 * ENOUGH_CHANGES;

pub(super) struct Committer {
    parcels: Sender<Parcel>,
    thread: JoinHandle<Archive>,
    captures: Vec<Capture>,
    weight: usize,
    pub(super) log: Vec<u8>,
    /// Whether a parcel is with the thread, which sends an event when it is done.
    pub(super) busy: bool,
    /// Whether anything has happened that a crash should not undo.
    pub(super) has_news: bool,
    last: Instant,
    interval: Duration,
}

impl Committer {
    pub(super) fn start(mut archive: Archive, interval: Duration, events: Sender<Event>) -> Result<Self> {
        let (parcels, queue) = bounded(1);
        let thread = std::thread::Builder::new().name("archive".into()).spawn(move || {
            for parcel in queue {
                let event = archive.commit(parcel).map_or_else(Event::Fatal, Event::Committed);
                // After a failed write nothing more may be committed.
                let failed = matches!(event, Event::Fatal(_));
                if events.send(event).is_err() || failed {
                    break;
                }
            }
            archive
        });
        let thread = thread.map_err(Error::Thread)?;
        let (captures, log) = Default::default();
        Ok(Self {
            parcels,
            thread,
            captures,
            weight: 0,
            log,
            busy: false,
            has_news: false,
            last: Instant::now(),
            interval,
        })
    }

    pub(super) fn add(&mut self, capture: Capture) {
        self.weight += capture.weight();
        self.captures.push(capture);
    }

    fn pending(&self, store: &Store) -> usize {
        self.weight + self.log.len() + store.uncommitted()
    }

    pub(super) fn is_overfull(&self, store: &Store) -> bool {
        self.pending(store) >= TOO_MUCH || store.uncommitted() >= TOO_MANY_CHANGES
    }

    pub(super) fn is_full(&self, store: &Store) -> bool {
        self.pending(store) >= ENOUGH || store.uncommitted() >= ENOUGH_CHANGES
    }

    /// When the next commit is due; `None` while one is under way.
    pub(super) fn due(&self, store: &Store) -> Option<Instant> {
        let interval = match self.is_full(store) {
            true => Duration::ZERO,
            false if self.has_news || self.pending(store) > 0 => self.interval,
            false => IDLE_INTERVAL,
        };
        (!self.busy).then(|| self.last + interval)
    }

    pub(super) fn send(&mut self, store: &mut Store, run_state: RunState, fold: bool) {
        let (captures, log) = (std::mem::take(&mut self.captures), std::mem::take(&mut self.log));
        // If the thread has failed, its event is on the way.
        let _ = self.parcels.send(Parcel { captures, log, batch: store.take_batch(fold), run_state });
        (self.weight, self.busy, self.has_news, self.last) = (0, true, false, Instant::now());
    }

    /// Waits for the commit that is under way, and gives the archive back.
    pub(super) fn stop(self) -> Archive {
        drop(self.parcels);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
