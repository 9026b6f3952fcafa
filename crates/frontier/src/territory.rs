//! Which sites a frontier works on, when several share a harvest.

use std::sync::Arc;

use messor_model::{Key, SHARDS};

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
