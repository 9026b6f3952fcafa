//! The thread that keeps the tables small: it packs closed harvests, and merges the running one's rows.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::{Address, Database};
use crate::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(3600);
const BETWEEN_ROUNDS: Duration = Duration::from_secs(10);
/// After each merge it rests so many times as long, which leaves the database to the harvest.
const REST: u32 = 9;

/// Works until it is dropped.
pub struct Packer {
    _stop: Sender<()>,
}

impl Packer {
    pub fn start(address: &Address, running: i32, warn: impl Fn(Error) + Send + 'static) -> Self {
        // Its troubles must not make the worker think that it has lost its lease.
        let (mut address, (stop, stopped)) = (address.clone(), mpsc::channel());
        address.was_lost = Default::default();
        std::thread::spawn(move || {
            loop {
                match make_round(&address, running, &stopped) {
                    Ok(()) | Err(Error::Lost(_)) => {}
                    Err(error) => return warn(error),
                }
                if !goes_on_after(BETWEEN_ROUNDS, &stopped) {
                    return;
                }
            }
        });
        Self { _stop: stop }
    }
}

fn goes_on_after(rest: Duration, stopped: &Receiver<()>) -> bool {
    stopped.recv_timeout(rest) == Err(RecvTimeoutError::Timeout)
}

fn make_round(address: &Address, running: i32, stopped: &Receiver<()>) -> Result<()> {
    let mut database = Database::connect(address)?;
    database.patience = PATIENCE;
    while goes_on_after(Duration::ZERO, stopped) && database.pack_some()? {}
    let (mut next, mut rest) = (Some(i64::MIN), Duration::ZERO);
    while let Some(first) = next.filter(|_| goes_on_after(rest, stopped)) {
        let began = Instant::now();
        next = database.merge_some(running, first)?;
        rest = if next == Some(first) { BETWEEN_ROUNDS } else { began.elapsed() * REST };
    }
    Ok(())
}
