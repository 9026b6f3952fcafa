//! A harvest's durable state: in a SQLite file, or in PostgreSQL for a cluster. Both have one interface:
//! a [`Store`] reads and gathers changes, and a [`Writer`] commits them in batches on another thread.
//! `docs/state-format.md` has the layouts.

mod changes;
mod embedded;
mod postgres;
mod store;
mod stored;
mod window;

pub use postgres::{
    Address, Database, Delivery, Hand, Lease, Packer, Permit, Recipient, Remembered, SharedHarvest,
    SharedStore, SharedWriter, Worker, WorkerRow,
};
pub use store::{Batch, Store, Writer};

/// The state could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Database(#[from] rusqlite::Error),
    #[error("damaged data: {0}")]
    Damaged(String),
    #[error("it has format version {0}, which this messor does not know; use a newer one")]
    Version(u32),
    /// The cluster's address is wrong.
    #[error("{0}")]
    Address(String),
    /// The database or the lease is gone, and may come back.
    #[error("{0}")]
    Lost(String),
    #[error("the database says: {0}")]
    Refused(String),
}

type Result<T> = std::result::Result<T, Error>;

fn damaged(error: impl std::fmt::Display) -> Error {
    Error::Damaged(error.to_string())
}

impl From<Error> for messor_frontier::ShelfError {
    fn from(error: Error) -> Self {
        Self(error.to_string())
    }
}
