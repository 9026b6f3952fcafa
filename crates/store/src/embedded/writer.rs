//! Commits batches, on a thread of the caller's choice.

use std::sync::Arc;

use messor_frontier::is_read_on_arrival;
use rusqlite::Connection;
use zstd::bulk::Compressor;

use super::directory::{self, Listing, OLDER_PIECES, Piece};
use crate::changes::{Changes, KeyChanges};
use crate::{Result, damaged};

/// Reading any piece costs unpacking its whole block.
const BLOCK_SIZE: usize = 16 << 10;
const LONGEST_PIECE: usize = 64 << 10;
const PIECES_IN_A_ROW: usize = 16;

/// The changes of one commit.
#[derive(Debug)]
pub(crate) struct Batch(pub(crate) Content);

#[derive(Debug)]
pub(crate) enum Content {
    Journal(Vec<u8>),
    /// All changes since the last fold, and this fold's number.
    Fold(Arc<Changes>, u32),
}

/// The writing half of a store.
pub(crate) struct Writer {
    connection: Connection,
    compressor: Compressor<'static>,
}

impl Writer {
    pub(crate) fn new(connection: Connection) -> Result<Self> {
        Ok(Self { connection, compressor: Compressor::new(1).map_err(damaged)? })
    }

    /// Makes a batch durable together with the caller's `checkpoint`, or neither.
    pub(crate) fn commit(&mut self, batch: Option<Batch>, checkpoint: &[u8]) -> Result<()> {
        let transaction = self.connection.transaction()?;
        match batch.map(|batch| batch.0) {
            Some(Content::Journal(changes)) if !changes.is_empty() => {
                let packed = self.compressor.compress(&changes).map_err(damaged)?;
                transaction.prepare_cached("INSERT INTO journal VALUES (NULL, ?)")?.execute([packed])?;
            }
            Some(Content::Fold(changes, number)) => {
                fold(&transaction, &mut self.compressor, &changes, number)?
            }
            _ => {}
        }
        transaction.prepare_cached("UPDATE head SET checkpoint = ?")?.execute([checkpoint])?;
        Ok(transaction.commit()?)
    }

    /// Leaves a single file that opens on read-only media too. Drop the [`crate::Store`] first.
    pub(crate) fn close(self) {
        // While another process reads, the file stays in WAL mode, which is as safe.
        let _ = self.connection.busy_timeout(std::time::Duration::ZERO);
        let _ = self.connection.execute_batch("PRAGMA journal_mode = DELETE");
    }
}

fn fold(
    connection: &Connection,
    compressor: &mut Compressor<'static>,
    changes: &Changes,
    number: u32,
) -> Result<()> {
    let mut keys: Vec<(i64, &KeyChanges)> =
        changes.keys.iter().map(|(key, changes)| (key.0 as i64, changes)).collect();
    keys.sort_unstable_by_key(|(key, _)| *key);
    let last: i64 = connection.query_row("SELECT coalesce(max(id), 0) FROM block", [], |row| row.get(0))?;
    let mut blocks = Blocks { connection, compressor, last_id: last, open: [None, None] };
    for (key, changes) in keys {
        let mut pieces = Vec::new();
        for part in &changes.parts {
            // An emptied slot needs a piece too, to replace the old ones.
            let nothing = part.bytes.is_empty().then_some([].as_slice());
            for bytes in part.bytes.chunks(LONGEST_PIECE).chain(nothing) {
                pieces.push(blocks.add(part.number, part.is_slot, bytes)?);
            }
        }
        Listing { work: changes.work, fold: number, pieces }.add(connection, key)?;
    }
    directory::settle_additions(connection, number, |pieces| blocks.take_older(pieces))?;
    (0..blocks.open.len()).try_for_each(|which| blocks.seal(which))?;
    connection.execute("DELETE FROM journal", [])?;
    connection.execute("UPDATE head SET folds = ?", [number])?;
    Ok(())
}

struct Blocks<'a> {
    connection: &'a Connection,
    compressor: &'a mut Compressor<'static>,
    last_id: i64,
    /// The id and bytes of the blocks being filled. What a site needs on arrival has a block of its own, so that
    /// a sweep over finished sites does not unpack their spent queues.
    open: [Option<(i64, Vec<u8>)>; 2],
}

impl Blocks<'_> {
    fn add(&mut self, part: u8, is_slot: bool, bytes: &[u8]) -> Result<Piece> {
        let which = usize::from(part == OLDER_PIECES || is_read_on_arrival(part));
        if self.open[which].as_ref().is_some_and(|(_, held)| held.len() + bytes.len() > BLOCK_SIZE) {
            self.seal(which)?;
        }
        let (id, held) = self.open[which].get_or_insert_with(|| {
            self.last_id += 1;
            (self.last_id, Vec::with_capacity(BLOCK_SIZE))
        });
        let offset = held.len() as u32;
        held.extend_from_slice(bytes);
        Ok(Piece { part, is_slot, block: *id as u64, offset, length: bytes.len() as u32 })
    }

    /// Shortens a long row, by moving its streams' places into a block.
    fn take_older(&mut self, pieces: &mut Vec<Piece>) -> Result<()> {
        let is_recent = |piece: &Piece| !piece.is_slot && piece.part != OLDER_PIECES;
        if pieces.iter().filter(|piece| is_recent(piece)).count() > PIECES_IN_A_ROW {
            let older: Vec<Piece> = pieces.extract_if(.., |piece| is_recent(piece)).collect();
            pieces.push(self.add(OLDER_PIECES, false, &directory::pack(&older))?);
        }
        Ok(())
    }

    fn seal(&mut self, which: usize) -> Result<()> {
        if let Some((id, bytes)) = self.open[which].take() {
            let packed = self.compressor.compress(&bytes).map_err(damaged)?;
            self.connection.prepare_cached("INSERT INTO block VALUES (?, ?)")?.execute((id, packed))?;
        }
        Ok(())
    }
}
