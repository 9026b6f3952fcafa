//! Which sites a frontier works on, when several share a harvest.

use std::sync::Arc;

use crate::schedule::PARTITIONS;
use crate::shelf::Key;

/// Sites are dealt out in this many lots. It is part of the stored format.
pub const SHARDS: usize = 1024;

impl Key {
    pub fn shard(self) -> i32 {
        (self.0 >> (64 - SHARDS.ilog2())) as i32
    }

    /// Whether every frontier adds to its streams. All other keys are written by their shard's holder alone.
    pub fn is_log(self) -> bool {
        self.0 <= PARTITIONS
    }

    /// Where a worker keeps its totals.
    pub(crate) fn of_worker(worker: u32) -> Self {
        Self(u64::from(worker) << 16)
    }
}

/// By default, all sites.
#[derive(Clone, Debug, Default)]
pub struct Territory {
    /// The worker's number; 0 outside a cluster.
    pub worker: u32,
    shards: Option<Arc<[bool]>>,
}

impl Territory {
    pub fn of(worker: u32, shards: &[i32]) -> Self {
        Self { worker, shards: Some((0..SHARDS as i32).map(|shard| shards.contains(&shard)).collect()) }
    }

    pub fn has(&self, key: Key) -> bool {
        self.shards.as_ref().is_none_or(|shards| shards[key.shard() as usize])
    }

    pub fn is_shared(&self) -> bool {
        self.shards.is_some()
    }
}
