//! Packs a harvest that can never be continued into compressed blocks, and frees its rows.
//!
//! Keys move whole, so what has no rows is in the blocks or nowhere. A store that was opened while its harvest was the
//! newest does not look there, and holds a shared lock that keeps the packer away.

use messor_model::Key;
use serde::{Deserialize, Serialize};

use super::Database;
use crate::window::Window;
use crate::{Result, damaged};

const BLOCK_SIZE: usize = 128 << 10;
/// Of zstd. A block is written once, in the background, and kept for good.
const LEVEL: i32 = 12;
/// Of each table, in one transaction; and the rest of the last key.
const ROWS_A_STEP: i64 = 5000;

/// Stored. It has the bytes of a slot, a stream or a log from `start` on.
#[derive(Serialize, Deserialize)]
struct PieceV1 {
    key: i64,
    part: i16,
    start: u64,
    bytes: Vec<u8>,
}

impl Database {
    /// Tells whether the harvest may have blocks. If not, it gets none while this connection lasts.
    pub(super) fn may_be_packed(&mut self, harvest: i32) -> Result<bool> {
        self.query("SELECT pg_advisory_lock_shared(hashtext('messor.packed'), $1)", &[&harvest])?;
        let text = "SELECT EXISTS (SELECT FROM messor.harvest, messor.version WHERE id > $1 AND number >= 2)";
        let is_closed = self.row(text, &[&harvest])?.get(0);
        if is_closed {
            self.query("SELECT pg_advisory_unlock_shared(hashtext('messor.packed'), $1)", &[&harvest])?;
        }
        Ok(is_closed)
    }

    /// Tells whether there was anything to pack.
    pub fn pack_some(&mut self) -> Result<bool> {
        let text = "SELECT id FROM messor.harvest WHERE ending IS NOT NULL AND id < (SELECT max(id) FROM messor.harvest) AND (
                      (SELECT min(key) FROM messor.slot WHERE harvest = id) IS NOT NULL OR
                      (SELECT min(key) FROM messor.stream WHERE harvest = id) IS NOT NULL OR
                      (SELECT min(key) FROM messor.log WHERE harvest = id) IS NOT NULL) ORDER BY id";
        for harvest in self.query(text, &[])?.iter().map(|row| row.get::<_, i32>(0)) {
            let pack = |database: &mut Self| {
                let text = "SELECT pg_try_advisory_xact_lock(hashtext('messor.packed'), $1)";
                let is_free = database.row(text, &[&harvest])?.get(0);
                if is_free { database.pack_first_keys(harvest).map(|()| true) } else { Ok(false) }
            };
            if self.in_transaction(pack)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The last key of a step that begins at `first`.
    pub(super) fn end_of_step(&mut self, harvest: i32, first: i64) -> Result<i64> {
        let text = "SELECT least(
            (SELECT key FROM messor.slot WHERE harvest = $1 AND key >= $2 ORDER BY key OFFSET $3 LIMIT 1),
            (SELECT key FROM messor.stream WHERE harvest = $1 AND key >= $2 ORDER BY key OFFSET $3 LIMIT 1),
            (SELECT key FROM messor.log WHERE harvest = $1 AND key >= $2 ORDER BY key OFFSET $3 LIMIT 1))";
        Ok(self.row(text, &[&harvest, &first, &ROWS_A_STEP])?.get::<_, Option<i64>>(0).unwrap_or(i64::MAX))
    }

    fn pack_first_keys(&mut self, harvest: i32) -> Result<()> {
        let last = self.end_of_step(harvest, i64::MIN)?;
        let these = format!("WHERE harvest = {harvest} AND key <= {last}");
        self.script(&format!(
            "DECLARE loose NO SCROLL CURSOR FOR SELECT key, part, 0::bigint, bytes FROM messor.slot {these}
             UNION ALL SELECT key, part, finish, bytes FROM messor.stream {these}
             UNION ALL SELECT key, part, serial, bytes FROM messor.log {these} ORDER BY 1, 2, 3"
        ))?;
        let (mut block, mut size, mut end) = (Vec::<PieceV1>::new(), 0, None);
        while let rows @ [_, ..] = &*self.query("FETCH 256 FROM loose", &[])? {
            for row in rows {
                let (key, part, bytes): (i64, i16, &[u8]) = (row.get(0), row.get(1), row.get(3));
                let start = end.filter(|(of, _)| *of == (key, part)).map_or(0, |(_, end)| end);
                (end, size) = (Some(((key, part), start + bytes.len() as u64)), size + bytes.len());
                match block.last_mut().filter(|piece| (piece.key, piece.part) == (key, part)) {
                    Some(piece) => piece.bytes.extend(bytes),
                    None if bytes.is_empty() => {}
                    None => block.push(PieceV1 { key, part, start, bytes: bytes.to_vec() }),
                }
                if size >= BLOCK_SIZE {
                    self.add_block(harvest, &std::mem::take(&mut block))?;
                    size = 0;
                }
            }
        }
        self.add_block(harvest, &block)?;
        self.script(
            &["slot", "stream", "log"].map(|table| format!("DELETE FROM messor.{table} {these};")).concat(),
        )
    }

    fn add_block(&mut self, harvest: i32, block: &[PieceV1]) -> Result<()> {
        let Some(PieceV1 { key, part, start, bytes }) = block.last() else { return Ok(()) };
        let packed =
            zstd::encode_all(&postcard::to_stdvec(block).map_err(damaged)?[..], LEVEL).map_err(damaged)?;
        let finish = (start + bytes.len() as u64).cast_signed();
        self.query(
            "INSERT INTO messor.packed VALUES ($1, $2, $3, $4, $5)",
            &[key, &finish, &harvest, part, &packed],
        )
        .map(drop)
    }

    pub(super) fn read_packed(
        &mut self,
        harvest: i32,
        key: Key,
        part: u8,
        from: u64,
        limit: usize,
    ) -> Result<Vec<u8>> {
        let text = "SELECT bytes FROM messor.packed WHERE harvest = $1 AND (key, part, finish) > ($2, $3, $4)
                    ORDER BY key, part, finish LIMIT 1";
        let (wanted, mut bytes, mut goes_on) = ((key.0.cast_signed(), i16::from(part)), Vec::new(), true);
        while goes_on && bytes.len() < limit {
            let at = from + bytes.len() as u64;
            let Some(row) = self.query(text, &[&harvest, &wanted.0, &wanted.1, &at.cast_signed()])?.pop()
            else {
                break;
            };
            let block: Vec<PieceV1> =
                postcard::from_bytes(&zstd::decode_all(row.get::<_, &[u8]>(0)).map_err(damaged)?)
                    .map_err(damaged)?;
            let own = block.iter().position(|piece| (piece.key, piece.part) == wanted);
            goes_on = own == block.len().checked_sub(1) && own.is_some();
            if let Some(piece) = own.map(|own| &block[own]) {
                let mut window = Window { skip: at.saturating_sub(piece.start), limit, bytes };
                window.take(&piece.bytes);
                bytes = window.bytes;
            }
        }
        Ok(bytes)
    }
}
