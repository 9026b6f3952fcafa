//! The harvest's own clock.

use std::ops::Add;
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// How long the harvest has been running. It stands still while the harvest is stopped and ignores the
/// wall clock, so no jump of that clock can shorten a pause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment(u64);

impl Moment {
    pub const NEVER: Self = Self(u64::MAX);

    /// The time from `earlier` to this moment, or zero.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0))
    }
}

impl Add<Duration> for Moment {
    type Output = Self;

    fn add(self, wait: Duration) -> Self {
        Self(self.0.saturating_add(u64::try_from(wait.as_micros()).unwrap_or(u64::MAX)))
    }
}
