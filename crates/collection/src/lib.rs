//! A collection on disk: its layout, its lock, its manifest and indexes, and where each WARC lies.

mod disk;
mod error;
mod finishing;
mod journal;
mod layout;

pub use disk::{Appender, Disk, Step, space};
pub use error::{Context, Error};
pub use finishing::{finish, hash_of, merge_indexes, open_path};
pub use journal::Journal;
pub use layout::{
    ACTIONS, CLUSTER, Collection, Harvest, JOB, MANIFEST, SEEDS, SUMMARY, current_of, harvests_of,
    manifest_entry, names_in, writer_of,
};
