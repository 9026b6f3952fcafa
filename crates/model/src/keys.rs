//! The hashes under which things are stored. None of them may ever change.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::names::domain_name;

/// A cluster's sites are dealt out in this many lots.
pub const SHARDS: usize = 1024;
/// The logs that all of a cluster's workers add to have the keys from 1 to this.
pub const PARTITIONS: u64 = 4096;

/// Names a site, a domain or a shared log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(pub u64);

impl Key {
    /// That of everything that concerns a whole harvest.
    pub const HARVEST: Self = Self(0);

    /// Where a worker keeps its totals.
    pub fn of_worker(worker: u32) -> Self {
        Self(u64::from(worker) << 16)
    }

    /// The part of a shared log that has a hash.
    pub fn of_partition(hash: u64) -> Self {
        Self(1 + hash % PARTITIONS)
    }

    pub fn shard(self) -> i32 {
        (self.0 >> (64 - SHARDS.ilog2())) as i32
    }

    /// Whether every worker adds to its streams. All other keys are written by their shard's holder alone.
    pub fn is_log(self) -> bool {
        self.0 <= PARTITIONS
    }
}

/// The key under which a site's state is kept.
pub fn site_key(site: &str) -> Key {
    Key(xxh3_64_with_seed(site.as_bytes(), 1))
}

/// It lies in the same shard as the site of the domain's own name.
pub fn domain_key(site: &str) -> Key {
    Key(site_key(domain_name(site)).0 ^ 1)
}

/// For one spelling of a URL, without its fragment.
pub fn url_key(url: &str) -> u64 {
    xxh3_64(url.as_bytes())
}
