//! A worker's lease on its shards. The database's clock ends it; the worker's own only makes it stop earlier.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;

use super::{Address, Database, Worker};
use crate::{Error, Result};

/// Beats also notice other workers coming and going, and the harvest's end.
const LONGEST_BETWEEN_BEATS: Duration = Duration::from_millis(250);
const LOST: &str = "this worker's lease has run out";

/// Whether requests may be sent. The wall clock is heeded too, since only it runs while a machine sleeps.
#[derive(Debug, Default)]
pub struct Permit(Mutex<Option<(Instant, SystemTime)>>);

impl Permit {
    pub fn holds(&self) -> bool {
        self.0.lock().is_some_and(|(steady, wall)| Instant::now() < steady && SystemTime::now() < wall)
    }
}

/// What a worker is dealt.
#[derive(Clone, Debug, Default)]
pub struct Hand {
    pub shards: Vec<i32>,
    pub workers: u32,
}

#[derive(Clone, Copy, Default)]
struct Beat {
    workers: i32,
    share: i32,
    held: i32,
    free: i32,
    is_over: bool,
}

struct Heart {
    database: Database,
    worker: Worker,
    duration: Duration,
    permit: Arc<Permit>,
    last: Arc<Mutex<Beat>>,
}

impl Heart {
    fn beat(&mut self) -> Result<Beat> {
        // The margin covers clocks that run at different speeds, and a request on its way out.
        let trusted = self.duration.mul_f64(0.8);
        let until = (Instant::now() + trusted, SystemTime::now() + trusted);
        let Worker { harvest, token, .. } = self.worker;
        let rows = self.database.query(
            "SELECT * FROM messor.beat($1, $2, $3)",
            &[&harvest, &token, &self.duration.as_secs_f64()],
        );
        let row = rows.and_then(|mut rows| rows.pop().ok_or_else(|| self.database.address.lose(LOST)));
        *self.permit.0.lock() = row.is_ok().then_some(until);
        let row = row?;
        let beat = Beat {
            workers: row.get(0),
            share: row.get(1),
            held: row.get(2),
            free: row.get(3),
            is_over: row.get(4),
        };
        *self.last.lock() = beat;
        Ok(beat)
    }
}

/// It is renewed by a thread of its own, and given back when dropped.
pub struct Lease {
    address: Address,
    heart: Arc<Mutex<Heart>>,
    permit: Arc<Permit>,
    last: Arc<Mutex<Beat>>,
    dealt_among: i32,
    renewal: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Lease {
    pub fn take(address: &Address, worker: &Worker, duration: Duration) -> Result<Self> {
        let mut database = Database::connect(address)?;
        database.patience = duration;
        let text = "INSERT INTO messor.lease VALUES ($1, $2, $3, clock_timestamp() + $4 * interval '1s')";
        database.query(text, &[&worker.token, &worker.harvest, &worker.id, &duration.as_secs_f64()])?;
        let (permit, last): (Arc<Permit>, Arc<Mutex<Beat>>) = Default::default();
        let heart =
            Heart { database, worker: worker.clone(), duration, permit: permit.clone(), last: last.clone() };
        let (heart, (stop, stopped)) = (Arc::new(Mutex::new(heart)), mpsc::channel());
        let beating = heart.clone();
        let thread = std::thread::Builder::new().name("lease".into()).spawn(move || {
            let interval = LONGEST_BETWEEN_BEATS.min(duration / 5);
            while stopped.recv_timeout(interval) == Err(RecvTimeoutError::Timeout)
                && beating.lock().beat().is_ok()
            {}
        });
        let thread = thread.map_err(|error| Error::Refused(format!("cannot start a thread: {error}")))?;
        Ok(Self {
            address: address.clone(),
            heart,
            permit,
            last,
            dealt_among: 0,
            renewal: Some((stop, thread)),
        })
    }

    /// Brings the worker to its share, as far as shards are free. It must have nothing under way.
    pub fn deal(&mut self) -> Result<Hand> {
        let mut heart = self.heart.lock();
        let (beat, Worker { harvest, token, .. }) = (heart.beat()?, heart.worker.clone());
        let shards =
            heart.database.row("SELECT messor.deal($1, $2, $3)", &[&harvest, &token, &beat.share])?.get(0);
        heart.beat()?;
        self.dealt_among = beat.workers;
        Ok(Hand { shards, workers: beat.workers.cast_unsigned() })
    }

    pub fn permit(&self) -> Arc<Permit> {
        self.permit.clone()
    }

    pub fn check(&self) -> Result<()> {
        if self.permit.holds() { Ok(()) } else { Err(self.address.lose(LOST)) }
    }

    /// Whether another deal would change anything.
    pub fn is_outdated(&self) -> bool {
        let Beat { workers, share, held, free, .. } = *self.last.lock();
        workers != self.dealt_among || held > share || held < share && free > 0
    }

    pub fn is_harvest_over(&self) -> bool {
        self.last.lock().is_over
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.renewal.take() {
            drop(stop);
            let _ = thread.join();
        }
        if self.permit.0.lock().take().is_some() {
            let mut heart = self.heart.lock();
            let token = heart.worker.token;
            // If this fails, the lease runs out by itself.
            let _ = heart.database.query("DELETE FROM messor.lease WHERE token = $1", &[&token]);
        }
    }
}
