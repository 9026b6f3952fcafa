//! Output that never holds up a harvest. A full pipe or a stopped terminal blocks a write for as long as it
//! lasts, so each stream is written by a thread of its own, and lines are dropped when too many wait.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

const MOST_WAITING: usize = 10_000;
/// A stream that has taken nothing for this long is not waited for.
const PATIENCE: Duration = Duration::from_secs(3);

pub(crate) static OUT: LazyLock<Outlet> = LazyLock::new(Outlet::start);
pub(crate) static ERR: LazyLock<Outlet> = LazyLock::new(Outlet::start);

type Write = Box<dyn FnOnce() + Send>;

pub(crate) struct Outlet {
    queue: SyncSender<Write>,
    dropped: AtomicU64,
    /// The writes that are not done, and since when the first of them has had its turn.
    backlog: Arc<Mutex<(usize, Instant)>>,
}

fn with<T>(backlog: &Mutex<(usize, Instant)>, use_it: impl FnOnce(&mut (usize, Instant)) -> T) -> T {
    use_it(&mut backlog.lock().unwrap_or_else(PoisonError::into_inner))
}

impl Outlet {
    fn start() -> Self {
        let ((queue, writes), backlog) =
            (sync_channel::<Write>(MOST_WAITING), Arc::new(Mutex::new((0, Instant::now()))));
        let shared = backlog.clone();
        std::thread::spawn(move || {
            for write in writes {
                write();
                with(&shared, |backlog| *backlog = (backlog.0 - 1, Instant::now()));
            }
        });
        Self { queue, dropped: AtomicU64::new(0), backlog }
    }

    /// Has `write` called in its turn, with the number of writes that were dropped just before it.
    pub(crate) fn send(&self, write: impl FnOnce(u64) + Send + 'static) {
        let dropped = self.dropped.swap(0, Ordering::Relaxed);
        with(&self.backlog, |(waiting, since)| {
            if self.queue.try_send(Box::new(move || write(dropped))).is_err() {
                self.dropped.fetch_add(dropped + 1, Ordering::Relaxed);
            } else if std::mem::replace(waiting, *waiting + 1) == 0 {
                *since = Instant::now();
            }
        });
    }

    /// Waits until all is written, or the stream has stalled.
    pub(crate) fn flush(&self) {
        while with(&self.backlog, |(waiting, since)| *waiting > 0 && since.elapsed() < PATIENCE) {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}
