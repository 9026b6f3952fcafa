//! A collection on disk: its layout, its lock, its manifest and indexes, where each WARC lies, the
//! captures in them, and the access rules. Whatever shows, checks or exports a capture gets it from here.

mod access;
mod archive;
mod copy;
mod damage;
mod disk;
mod erasures;
mod error;
mod finishing;
mod hashing;
mod index;
mod inventory;
mod io_context;
mod journal;
mod layout;
mod log;
mod period;
mod reader_at;
mod removal;
mod stamp;
mod version;
mod wacz;

pub use access::{Access, Closure, Rules, Subject, page_behind};
pub use archive::{
    Archive, Bytes, Catalog, Orphan, Resolved, Stored, View, Warc, Warcs, Warn, on_large_stack,
};
pub use copy::WarcCopy;
pub use damage::{damaged_warcs, note_damaged_warcs};
pub use disk::{Appender, Disk, Step, space};
pub use erasures::{Erased, Erasures, Event, Order, Rewritten};
pub use error::{Context, Error};
pub use finishing::{finish, hash_of, merge_indexes, open_path};
pub use hashing::{Hashing, sha256_of};
pub use index::{Capture, Captures, END, Index, is_same, of_key, starting_with};
pub use inventory::{is_own_index, is_warc_name, warc_in_line};
pub use io_context::IoContext;
pub use journal::Journal;
pub use layout::{
    ACTIONS, BAG_MARK, CLUSTER, Collection, DEFAULTS, HOME_SETTINGS, Harvest, Home, JOB, MANIFEST, SEEDS,
    SUMMARY, WARC_PREFIX, collections_in, current_of, harvests_of, manifest_entry, names_in, writer_of,
};
pub use log::Logged;
pub use period::Period;
pub use reader_at::ReaderAt;
pub use removal::{Removal, finish_removal, remove_records};
pub use stamp::Stamp;
pub use wacz::{Member, Package, is_wacz};
