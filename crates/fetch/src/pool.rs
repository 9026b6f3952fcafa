//! Idle connections, one per origin. When the pool is full, the longest idle one is closed.

use std::num::NonZeroUsize;
use std::sync::{Arc, Once, Weak};
use std::time::Duration;

use lru::LruCache;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};
use url::{Origin, Url};

use crate::connection::Connection;

const SWEEP_INTERVAL: Duration = Duration::from_millis(500);

struct Idle {
    connection: Connection,
    expires: Instant,
}

impl Idle {
    fn is_usable(&mut self, now: Instant) -> bool {
        now < self.expires && self.connection.is_quiet()
    }
}

type Shelf = Mutex<LruCache<Origin, Idle>>;

pub(crate) struct Pool {
    shelf: Option<Arc<Shelf>>,
    sweeper: Once,
}

impl Pool {
    pub(crate) fn new(capacity: usize) -> Pool {
        let shelf =
            NonZeroUsize::new(capacity).map(|capacity| Arc::new(Mutex::new(LruCache::sparse(capacity))));
        Pool { shelf, sweeper: Once::new() }
    }

    pub(crate) fn take(&self, url: &Url) -> Option<Connection> {
        let mut idle = self.shelf.as_ref()?.lock().pop(&url.origin())?;
        idle.is_usable(Instant::now()).then_some(idle.connection)
    }

    pub(crate) fn put(&self, url: &Url, connection: Connection, expires: Instant) {
        let Some(shelf) = &self.shelf else { return };
        self.sweeper.call_once(|| drop(tokio::spawn(sweep(Arc::downgrade(shelf)))));
        // Bound to a name so that it is closed after the lock is released.
        let _displaced = shelf.lock().push(url.origin(), Idle { connection, expires });
    }
}

/// Closes expired and dead connections for as long as the pool exists.
async fn sweep(shelf: Weak<Shelf>) {
    loop {
        sleep(SWEEP_INTERVAL).await;
        let Some(shelf) = shelf.upgrade() else { return };
        let now = Instant::now();
        let mut shelf = shelf.lock();
        let stale: Vec<Origin> = shelf
            .iter_mut()
            .filter_map(|(origin, idle)| (!idle.is_usable(now)).then(|| origin.clone()))
            .collect();
        let _closing: Vec<Idle> = stale.iter().filter_map(|origin| shelf.pop(origin)).collect();
        drop(shelf);
    }
}
