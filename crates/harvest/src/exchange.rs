//! What the network hands on.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use messor_fetch::{Exchange, Truncation};
use messor_history::Precedent;

use crate::granted::Withheld;

/// When an exchange took place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timing {
    pub(crate) started: Timestamp,
    pub(crate) ended: Instant,
    pub(crate) took: Duration,
}

/// An exchange, and when it took place.
pub(crate) struct Fetched {
    pub(crate) exchange: Exchange,
    pub(crate) date: Timestamp,
    pub(crate) took: Duration,
    /// The stored copy that the request asked about.
    pub(crate) precedent: Option<Precedent>,
    pub(crate) withheld: Withheld,
}

impl Fetched {
    /// The stored copy, if the server says that it still holds.
    pub(crate) fn unchanged_since(&self) -> Option<&Precedent> {
        self.precedent.as_ref().filter(|_| self.exchange.head.status == 304)
    }

    pub(crate) fn is_broken_off(&self) -> bool {
        self.exchange.truncated == Some(Truncation::Disconnect)
    }
}
