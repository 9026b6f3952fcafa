//! Sends a collection's finished WARCs to object storage, on a thread that the harvest never waits for.
//!
//! There is no queue to lose: what is outstanding is the manifest less `uploaded.txt`. A WARC gets its
//! line there only once it has been read back, and only then may its local copy go.

mod backlog;
mod copies;
mod report;
mod sending;
mod worker;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use messor_bucket::{Depot, Location};
use messor_collection::{Collection, Disk, JOB, harvests_of};
use messor_job::{Job, Settings};
use parking_lot::Mutex;
use tracing::info;

use crate::error::{Error, Result, StartError};
use crate::observer::Observer;
pub use copies::{replace_copy, uploaded_copies};
pub use report::UploadReport;
use worker::UploadWorker;

const LOOK_EVERY: Duration = Duration::from_millis(20);
/// How long a stopped thread gets to withdraw a half-sent file. One that hangs is left behind.
const GRACE: Duration = Duration::from_secs(3);

/// Where WARCs go, and what then becomes of their local copies.
#[derive(Clone)]
pub(crate) struct Plan {
    pub(crate) depot: Depot,
    pub(crate) deletes: bool,
    /// Whether a WARC stays until the history of captures has saved all of it.
    pub(crate) awaits_history: bool,
}

impl Plan {
    pub(crate) fn new(location: &Location, deletes: bool, awaits_history: bool) -> Result<Self> {
        let depot = Depot::new(location)
            .map_err(|source| messor_job::Error::Upload { location: location.clone(), source })?;
        Ok(Self { depot, deletes, awaits_history })
    }
}

/// What the thread and its owner tell each other.
#[derive(Default)]
struct Signals {
    /// No more WARCs will come.
    finishing: AtomicBool,
    stop: AtomicBool,
    trouble: Mutex<Option<String>>,
}

/// Dropping it stops the uploads.
pub(crate) struct Uploader {
    collection: Collection,
    plan: Plan,
    signals: Arc<Signals>,
    thread: JoinHandle<()>,
}

impl Uploader {
    /// `None` if the job uploads nothing. The caller holds the collection's lock.
    pub(crate) fn start(job: &Job, collection: &Collection) -> Result<Option<Self>> {
        let (deletes, keeps_history) =
            (job.settings().delete_uploaded == Some(true), job.dedups() || job.only_new());
        let start = |location| Self::spawn(Plan::new(&location, deletes, keeps_history)?, collection);
        job.settings().upload_location().map(start).transpose()
    }

    fn spawn(plan: Plan, collection: &Collection) -> Result<Self> {
        let signals = Arc::<Signals>::default();
        let worker = UploadWorker::new(&plan, collection, &signals);
        let thread = std::thread::Builder::new().name("upload".into()).spawn(move || worker.run());
        let thread = thread.map_err(Error::Thread)?;
        Ok(Self { collection: collection.clone(), plan, signals, thread })
    }

    /// Waits until all is sent, the store keeps failing, or `observer` wants to stop.
    pub(crate) fn finish(self, observer: &dyn Observer) -> Result<UploadReport> {
        let report = || UploadReport::read(&self.collection, &self.plan, self.signals.trouble.lock().clone());
        if let Some(outlook) = report()?.outlook().filter(|_| !observer.wants_stop()) {
            info!("{outlook}");
        }
        self.signals.finishing.store(true, Ordering::Relaxed);
        self.wait(|| observer.wants_stop());
        self.stop();
        report()
    }

    fn wait(&self, gives_up: impl Fn() -> bool) {
        while !self.thread.is_finished() && !gives_up() {
            std::thread::sleep(LOOK_EVERY);
        }
    }

    fn stop(&self) {
        if !self.signals.stop.swap(true, Ordering::Relaxed) {
            let began = Instant::now();
            self.wait(|| began.elapsed() > GRACE);
        }
    }
}

impl Drop for Uploader {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Uploads what is outstanding in a collection, to `location` or else to where its last harvest did.
pub fn upload(
    root: &Path,
    location: Option<&Location>,
    deletes: bool,
    observer: &dyn Observer,
) -> Result<UploadReport> {
    let (_, harvests) = harvests_of(root)?;
    let recorded = || {
        Settings::read(&harvests[0].folder.join(JOB))?
            .upload_location()
            .ok_or_else(|| Error::from(StartError::NowhereToUpload(root.to_owned())))
    };
    // Whatever the history lacks of a deleted WARC, the next harvest reads from the store.
    let plan = Plan::new(&location.cloned().map_or_else(recorded, Ok)?, deletes, false)?;
    let (collection, _lock) = Collection::claim(root, None, &Disk::default(), None)?;
    messor_collection::finish_removal(&Disk::default(), &collection)?;
    Uploader::spawn(plan, &collection)?.finish(observer)
}
