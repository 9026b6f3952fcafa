//! The half of the store that the frontier holds: it reads, and gathers changes for the writer.
//!
//! A stream is its pieces on disk, then the changes that are being folded, then the newer ones.

use std::path::Path;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use messor_frontier::{Shelf, ShelfError};
use messor_model::Key;
use rusqlite::Connection;
use zstd::bulk::Decompressor;

use super::directory::{self, Listing, OLDER_PIECES, Piece};
use super::schema;
use super::writer::{Batch, Content, Writer};
use crate::changes::{Change, Changes, Kind};
use crate::window::Window;
use crate::{Result, damaged};

/// Changes are folded when they take a share of the file's size in memory, within these bounds. A fold rewrites a part of
/// the directory, so a large state needs large folds.
const FOLD_WEIGHT: [usize; 2] = [12 << 20, 80 << 20];
const FOLD_SHARE: usize = 32;
/// Or when replaying them would read this much.
const FOLD_JOURNAL: usize = 256 << 20;

/// A harvest's state.
pub(crate) struct Store {
    connection: Connection,
    checkpoint: Vec<u8>,
    folds: u32,
    changes: Changes,
    folding: Option<Arc<Changes>>,
    journal: Vec<u8>,
    journalled: usize,
    fold_weight: usize,
    /// The last row read, with its older pieces filled in.
    row: Option<(Key, Listing)>,
    blocks: BlockCache,
}

fn fold_weight(connection: &Connection) -> Result<usize> {
    let query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    let size: i64 = connection.query_row(query, [], |row| row.get(0))?;
    Ok((size as usize / FOLD_SHARE).clamp(FOLD_WEIGHT[0], FOLD_WEIGHT[1]))
}

impl Store {
    /// Opens or creates the state for a harvest to work on.
    pub(crate) fn open(path: &Path) -> Result<(Self, Writer)> {
        let writer = Writer::new(schema::open_for_writing(path)?)?;
        let connection =
            schema::open_for_reading(path)?.ok_or_else(|| damaged("its tables have vanished"))?;
        Ok((Self::load(connection)?, writer))
    }

    /// The state as of its last commit, unchanged by later ones. `None` before the first.
    pub(crate) fn snapshot(path: &Path) -> Result<Option<Self>> {
        let Some(connection) = schema::open_for_reading(path)? else { return Ok(None) };
        connection.execute_batch("BEGIN")?;
        Self::load(connection).map(Some)
    }

    fn load(connection: Connection) -> Result<Self> {
        let (folds, checkpoint) =
            connection.query_row("SELECT folds, checkpoint FROM head", [], |row| row.try_into())?;
        let mut blocks = BlockCache {
            decompressor: Decompressor::new().map_err(damaged)?,
            recent: HashMap::new(),
            older: HashMap::new(),
            most_recent: BlockCache::size_after(folds),
        };
        let (mut changes, mut journalled) = (Changes::default(), 0);
        for packed in
            connection.prepare("SELECT changes FROM journal ORDER BY id")?.query_map([], |row| row.get(0))?
        {
            let packed: Vec<u8> = packed?;
            let bytes = blocks.unpack(&packed)?;
            journalled += bytes.len();
            let mut rest = bytes.as_slice();
            while !rest.is_empty() {
                changes.apply(Change::read(&mut rest)?);
            }
        }
        Ok(Self {
            fold_weight: fold_weight(&connection)?,
            connection,
            checkpoint,
            folds,
            changes,
            folding: None,
            journal: Vec::new(),
            journalled,
            row: None,
            blocks,
        })
    }

    /// What the last commit before opening stored for the caller; empty if there was none.
    pub(crate) fn checkpoint(&self) -> &[u8] {
        &self.checkpoint
    }

    /// The size of the changes that no batch has taken yet.
    pub(crate) fn uncommitted(&self) -> usize {
        self.journal.len()
    }

    /// Takes the changes so far. The batch before must have been committed, and [`Self::committed`] called.
    pub(crate) fn take_batch(&mut self, fold: bool) -> Batch {
        assert!(self.folding.is_none(), "one commit at a time");
        let journal = std::mem::take(&mut self.journal);
        self.journalled += journal.len();
        if !fold && self.changes.weight < self.fold_weight && self.journalled < FOLD_JOURNAL {
            return Batch(Content::Journal(journal));
        }
        let changes = Arc::new(std::mem::take(&mut self.changes));
        (self.folds, self.journalled, self.folding) = (self.folds + 1, 0, Some(changes.clone()));
        Batch(Content::Fold(changes, self.folds))
    }

    /// Notes that the last batch is committed.
    pub(crate) fn committed(&mut self) {
        if self.folding.take().is_some() {
            (self.row, self.blocks.most_recent) = (None, BlockCache::size_after(self.folds));
            self.fold_weight = fold_weight(&self.connection).unwrap_or(self.fold_weight);
        }
    }

    fn change(&mut self, key: Key, kind: Kind, bytes: &[u8]) {
        let change = Change { key, kind, bytes };
        change.write(&mut self.journal);
        self.changes.apply(change);
    }

    fn load_row(&mut self, key: Key) -> Result<Listing> {
        if self.folds == 0 {
            return Ok(Listing::default());
        }
        let mut row = Listing::read(&self.connection, key.0 as i64)?;
        for piece in std::mem::take(&mut row.pieces) {
            match piece.part {
                OLDER_PIECES => {
                    row.pieces.extend(directory::unpack(self.blocks.piece(&self.connection, piece)?)?)
                }
                _ => row.pieces.push(piece),
            }
        }
        Ok(row)
    }

    fn read_part(&mut self, key: Key, number: u8, from: u64, limit: usize) -> Result<Vec<u8>> {
        let row = match self.row.take() {
            Some((held, row)) if held == key => row,
            _ => self.load_row(key)?,
        };
        // The writer may have committed the fold without our having heard.
        let folding = self.folding.as_deref().filter(|_| row.fold < self.folds);
        let in_memory = [folding, Some(&self.changes)].map(|changes| changes?.part(key, number));
        let newest_slot = in_memory.iter().flatten().rfind(|part| part.is_slot);
        let mut window = Window { skip: from, limit, bytes: Vec::new() };
        if let Some(slot) = newest_slot {
            window.take(&slot.bytes);
        } else {
            for &piece in row.pieces.iter().filter(|piece| piece.part == number) {
                if !window.passes_over(piece.length.into()) {
                    window.take(self.blocks.piece(&self.connection, piece)?);
                }
            }
            in_memory.iter().flatten().for_each(|part| window.take(&part.bytes));
        }
        self.row = Some((key, row));
        Ok(window.bytes)
    }

    fn visit_sites(&self, each: &mut dyn FnMut(Key, u32)) -> Result<()> {
        let mut changed = HashSet::new();
        for changes in [Some(&self.changes), self.folding.as_deref()].into_iter().flatten() {
            let marked = changes.keys.iter().filter_map(|(&key, changes)| Some((key, changes.work?)));
            marked.filter(|(key, _)| changed.insert(*key)).for_each(|(key, work)| each(key, work));
        }
        directory::visit_sites(&self.connection, |key, work| {
            if !changed.contains(&Key(key as u64)) {
                each(Key(key as u64), work);
            }
        })
    }
}

impl Shelf for Store {
    fn append(&mut self, key: Key, stream: u8, bytes: &[u8]) {
        self.change(key, Kind::Append(stream), bytes);
    }

    fn put(&mut self, key: Key, slot: u8, bytes: &[u8]) {
        self.change(key, Kind::Put(slot), bytes);
    }

    fn read(
        &mut self,
        key: Key,
        stream: u8,
        from: u64,
        limit: usize,
    ) -> std::result::Result<Vec<u8>, ShelfError> {
        Ok(self.read_part(key, stream, from, limit)?)
    }

    fn mark(&mut self, key: Key, work: u32) {
        self.change(key, Kind::Mark(work), &[]);
    }

    fn sites(&mut self, each: &mut dyn FnMut(Key, u32)) -> std::result::Result<(), ShelfError> {
        Ok(self.visit_sites(each)?)
    }
}

/// The blocks read last. A site has pieces in a block of each fold, and the next site in the same ones.
struct BlockCache {
    decompressor: Decompressor<'static>,
    recent: HashMap<u64, Vec<u8>>,
    /// Those not read again by the time `recent` is full are dropped.
    older: HashMap<u64, Vec<u8>>,
    most_recent: usize,
}

impl BlockCache {
    fn size_after(folds: u32) -> usize {
        (128 + 4 * folds as usize).min(1024)
    }

    fn unpack(&mut self, packed: &[u8]) -> Result<Vec<u8>> {
        let size = zstd::zstd_safe::get_frame_content_size(packed).ok().flatten();
        let size = size.filter(|&size| size < 1 << 32).ok_or_else(|| damaged("a block has no size"))?;
        self.decompressor.decompress(packed, size as usize).map_err(damaged)
    }

    fn piece(&mut self, connection: &Connection, piece: Piece) -> Result<&[u8]> {
        if !self.recent.contains_key(&piece.block) {
            let bytes = match self.older.remove(&piece.block) {
                Some(bytes) => bytes,
                None => {
                    let mut query = connection.prepare_cached("SELECT data FROM block WHERE id = ?")?;
                    query.query_row([piece.block as i64], |row| {
                        Ok(self.unpack(row.get_ref(0)?.as_blob()?))
                    })??
                }
            };
            if self.recent.len() >= self.most_recent {
                self.older = std::mem::take(&mut self.recent);
            }
            self.recent.insert(piece.block, bytes);
        }
        let start = piece.offset as usize;
        self.recent[&piece.block]
            .get(start..start + piece.length as usize)
            .ok_or_else(|| damaged("a block is too short"))
    }
}
