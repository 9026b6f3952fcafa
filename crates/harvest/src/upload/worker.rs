//! The uploading thread: which WARC goes next, when to try again, and when a local copy may go.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use hashbrown::HashSet;
use messor_bucket::Receipt;
use messor_collection::{Collection, Disk, Erasures, Event, Journal, MANIFEST};
use messor_history::has_saved;
use tracing::{info, warn};

use super::backlog::{self, Warc};
use super::sending::{Earlier, Sent, send};
use super::{LOOK_EVERY, Plan, Signals, copies};
use crate::error::{Error, Result};
use crate::state::secure;

const IDLE: Duration = Duration::from_millis(250);
const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// Failures in a row after the harvest's end, at which the rest is left for a later run.
const LAST_TRIES: u32 = 4;
const UNREAD: &str = "the store takes files, but these keys may not read them back; they are sent once, and neither counted as uploaded nor deleted";

pub(super) struct UploadWorker {
    plan: Plan,
    collection: Collection,
    signals: Arc<Signals>,
    /// Read back in this run. An older check does not justify deleting.
    checked: HashSet<String>,
    /// Damaged or unread, so that this run can do no more for them.
    passed_over: HashSet<String>,
    /// The URLs that any run has sent and could not read back.
    unread: HashSet<String>,
    unread_journal: Journal,
    /// Since the last success.
    failures: u32,
    /// The manifest's length when nothing was left to do.
    settled_at: Option<u64>,
}

impl UploadWorker {
    pub(super) fn new(plan: &Plan, collection: &Collection, signals: &Arc<Signals>) -> Self {
        let (plan, collection, signals) = (plan.clone(), collection.clone(), signals.clone());
        let (checked, passed_over, unread, failures, settled_at) = Default::default();
        let unread_journal = copies::unread(&collection);
        Self { plan, collection, signals, checked, passed_over, unread, unread_journal, failures, settled_at }
    }

    pub(super) fn run(mut self) {
        let mut was_finishing = false;
        while !self.is_stopped() {
            let is_finishing = self.signals.finishing.load(Ordering::Relaxed);
            if std::mem::replace(&mut was_finishing, is_finishing) != is_finishing {
                self.failures = 0;
            }
            let wait = match self.work_off() {
                Ok(()) if is_finishing => return,
                Ok(()) => IDLE,
                Err(_) if self.is_stopped() => return,
                Err(error) => self.note_failure(&error),
            };
            if is_finishing && self.failures >= LAST_TRIES {
                return;
            }
            let began = Instant::now();
            while began.elapsed() < wait
                && !self.is_stopped()
                && self.signals.finishing.load(Ordering::Relaxed) == is_finishing
            {
                std::thread::sleep(LOOK_EVERY);
            }
        }
    }

    fn is_stopped(&self) -> bool {
        self.signals.stop.load(Ordering::Relaxed)
    }

    /// Gives the wait before the next try.
    fn note_failure(&mut self, error: &Error) -> Duration {
        let trouble = error.to_string();
        if self.signals.trouble.lock().replace(trouble.clone()).as_ref() != Some(&trouble) {
            warn!("{trouble}; it will be tried again");
        }
        self.failures += 1;
        FIRST_WAIT.saturating_mul(2_u32.saturating_pow(self.failures - 1)).min(LONGEST_WAIT)
    }

    fn work_off(&mut self) -> Result<()> {
        let length = self.collection.root.join(MANIFEST).metadata().map_or(0, |file| file.len());
        if self.settled_at == Some(length) {
            return Ok(());
        }
        let mut is_settled = true;
        for warc in backlog::read(&self.collection, &self.plan)? {
            let is_due = (!warc.is_uploaded || self.plan.deletes) && !self.passed_over.contains(&warc.name);
            let Some(size) = warc.local_size.filter(|_| is_due) else { continue };
            // The harvest is still finishing it, and recovery may need it.
            if self.is_stopped() || self.collection.unsorted_index(&warc.name).exists() {
                return Ok(());
            }
            if !self.checked.contains(&warc.name) {
                self.deliver(&warc, size)?;
            }
            if self.plan.deletes && self.checked.contains(&warc.name) {
                is_settled &= self.delete(&warc.name, size)?;
            }
        }
        self.settled_at = is_settled.then_some(length);
        Ok(())
    }

    fn deliver(&mut self, warc: &Warc, size: u64) -> Result<()> {
        let receipt = Receipt { location: self.plan.depot.location().clone(), name: warc.name.clone(), size };
        self.unread.extend(self.unread_journal.read_on::<String>()?);
        let was_sent = self.unread.contains(&receipt.url());
        let is_result =
            |event: &Event| matches!(event, Event::Rewritten(done) if done.sha256_after == warc.sha256);
        let earlier = match was_sent {
            true => Earlier::Unread,
            false
                if warc.is_uploaded
                    && Erasures::of(&self.collection.root).events()?.iter().any(is_result) =>
            {
                Earlier::Outdated
            }
            false => Earlier::Nothing,
        };
        let sent =
            send(&self.plan.depot, &self.collection, &receipt, &warc.sha256, earlier, &self.signals.stop)
                .map_err(|source| Error::Upload { url: receipt.url(), source })?;
        if sent == Sent::Damaged {
            let path = self.collection.archive().join(&warc.name);
            warn!(
                "{} is neither uploaded nor deleted, since its SHA-256 differs from the manifest's",
                path.display()
            );
            self.passed_over.insert(warc.name.clone());
            return Ok(());
        }
        // The collection's lock may have gone with the owner.
        if self.is_stopped() {
            return Ok(());
        }
        if sent == Sent::Unread {
            if !was_sent {
                self.unread_journal.append(&receipt.url())?;
            }
            if self.signals.trouble.lock().replace(UNREAD.into()).as_deref() != Some(UNREAD) {
                warn!("{UNREAD}");
            }
            self.passed_over.insert(warc.name.clone());
            self.failures = 0;
            return Ok(());
        }
        if !warc.is_uploaded {
            secure(&self.collection, &warc.name)?;
        }
        if self.collection.receipts()?.get(&warc.name) != Some(&receipt) {
            copies::record(&self.collection, &Disk::default(), receipt)?;
        }
        self.checked.insert(warc.name.clone());
        self.failures = 0;
        if self.signals.trouble.lock().take().is_some() {
            info!("Uploading works again");
        }
        Ok(())
    }

    /// Tells whether it is gone.
    fn delete(&self, name: &str, size: u64) -> Result<bool> {
        if self.plan.awaits_history && !has_saved(&self.collection, name, size)? {
            return Ok(false);
        }
        Ok(Disk::default().remove(&self.collection.archive().join(name)).map(|()| true)?)
    }
}
