//! A cluster's state in PostgreSQL, which also does all the coordination.
//!
//! Sites are hashed into shards, and a worker holds shards for as long as its lease lasts. Each site's
//! streams and slots are written by its holder alone; all else goes to that holder as mail. A commit is
//! one statement, so a frozen worker holds no lock, and it fails unless the worker's token is still good.

mod address;
mod database;
mod harvests;
mod lease;
mod logs;
mod memory;
mod merging;
mod options;
mod packer;
mod packing;
mod shelf;
mod tls;
mod writer;

pub use address::Address;
pub use database::Database;
pub use harvests::{SharedHarvest, Worker, WorkerRow};
pub use lease::{Hand, Lease, Permit};
pub use memory::Remembered;
pub use packer::Packer;
pub use shelf::{Delivery, Recipient, SharedStore};
pub(crate) use writer::Batch;
pub use writer::SharedWriter;
