//! The one interface to both kinds of state.

use std::path::Path;

use messor_frontier::{Shelf, ShelfError};
use messor_model::Key;

use crate::postgres::{self, Address, Database, SharedStore, SharedWriter, Worker};
use crate::{Result, embedded};

enum Either<E, S> {
    Embedded(E),
    Shared(S),
}

use Either::{Embedded, Shared};

macro_rules! both {
    ($either:expr, $inner:ident => $then:expr) => {
        match $either {
            Embedded($inner) => $then,
            Shared($inner) => $then,
        }
    };
}

/// The half that the frontier holds: it reads, and gathers changes for the writer.
pub struct Store(Either<Box<embedded::Store>, Box<SharedStore>>);

/// The half that commits.
pub struct Writer(Either<embedded::Writer, Box<SharedWriter>>);

/// The changes of one commit.
pub struct Batch(Either<embedded::Batch, postgres::Batch>);

impl Store {
    /// Opens or creates a file for a harvest to work on.
    pub fn open(path: &Path) -> Result<(Self, Writer)> {
        let (store, writer) = embedded::Store::open(path)?;
        Ok((Self(Embedded(store.into())), Writer(Embedded(writer))))
    }

    /// A file's state as of its last commit, unchanged by later ones. `None` before the first.
    pub fn snapshot(path: &Path) -> Result<Option<Self>> {
        Ok(embedded::Store::snapshot(path)?.map(|store| Self(Embedded(store.into()))))
    }

    /// A worker's part of a cluster's harvest: the sites in `shards`.
    pub fn join(address: &Address, worker: &Worker, shards: &[i32]) -> Result<(Self, Writer)> {
        let store = SharedStore::open(Database::connect(address)?, worker.harvest, Some((worker, shards)))?;
        let writer = SharedWriter::new(Database::connect(address)?, worker.clone());
        Ok((Self(Shared(store.into())), Writer(Shared(writer.into()))))
    }

    /// All of a cluster's harvest, for reading.
    pub fn overlook(database: Database, harvest: i32) -> Result<Self> {
        Ok(Self(Shared(SharedStore::open(database, harvest, None)?.into())))
    }

    /// What only a cluster's store can do.
    pub fn shared(&mut self) -> Option<&mut SharedStore> {
        if let Shared(store) = &mut self.0 { Some(store) } else { None }
    }

    /// What the caller's last commit before opening stored for it; empty if there was none.
    pub fn checkpoint(&self) -> &[u8] {
        both!(&self.0, store => store.checkpoint())
    }

    /// The size of the changes that no batch has taken yet.
    pub fn uncommitted(&self) -> usize {
        both!(&self.0, store => store.uncommitted())
    }

    /// Takes the changes so far. The batch before must have been committed, and [`Self::committed`] called.
    /// `fold` has a file sort them into place.
    pub fn take_batch(&mut self, fold: bool) -> Batch {
        Batch(match &mut self.0 {
            Embedded(store) => Embedded(store.take_batch(fold)),
            Shared(store) => Shared(store.take_batch()),
        })
    }

    /// Notes that the last batch is committed.
    pub fn committed(&mut self) {
        both!(&mut self.0, store => store.committed());
    }
}

impl Shelf for Store {
    fn append(&mut self, key: Key, stream: u8, bytes: &[u8]) {
        both!(&mut self.0, store => store.append(key, stream, bytes));
    }

    fn put(&mut self, key: Key, slot: u8, bytes: &[u8]) {
        both!(&mut self.0, store => store.put(key, slot, bytes));
    }

    fn read(
        &mut self,
        key: Key,
        stream: u8,
        from: u64,
        limit: usize,
    ) -> std::result::Result<Vec<u8>, ShelfError> {
        both!(&mut self.0, store => store.read(key, stream, from, limit))
    }

    fn mark(&mut self, key: Key, work: u32) {
        both!(&mut self.0, store => store.mark(key, work));
    }

    fn sites(&mut self, each: &mut dyn FnMut(Key, u32)) -> std::result::Result<(), ShelfError> {
        both!(&mut self.0, store => store.sites(each))
    }

    fn expect(&mut self, keys: &[Key], parts: &[u8]) -> std::result::Result<(), ShelfError> {
        both!(&mut self.0, store => store.expect(keys, parts))
    }

    fn workers(&self) -> Vec<u32> {
        both!(&self.0, store => store.workers())
    }
}

impl Writer {
    /// Makes a batch of its own store durable together with the caller's `checkpoint`, or neither.
    pub fn commit(&mut self, batch: Option<Batch>, checkpoint: &[u8]) -> Result<()> {
        match (&mut self.0, batch.map(|batch| batch.0)) {
            (Embedded(writer), Some(Embedded(batch))) => writer.commit(Some(batch), checkpoint),
            (Shared(writer), Some(Shared(batch))) => writer.commit(Some(batch), checkpoint),
            (writer, None) => both!(writer, writer => writer.commit(None, checkpoint)),
            _ => unreachable!("a batch goes to the writer that was opened with its store"),
        }
    }

    pub fn shared(&mut self) -> Option<&mut SharedWriter> {
        if let Shared(writer) = &mut self.0 { Some(writer) } else { None }
    }

    /// Leaves a single file that opens on read-only media too. Drop the [`Store`] first.
    pub fn close(self) {
        if let Embedded(writer) = self.0 {
            writer.close();
        }
    }
}
