//! A key's row: where the pieces of its streams and slots lie in the blocks.

use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};

use crate::{Result, damaged};

/// The part number of a piece that holds older pieces' places, which keeps a long-lived key's row short.
pub(crate) const OLDER_PIECES: u8 = 255;

/// The layout is part of the stored format.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Piece {
    pub(crate) part: u8,
    pub(crate) is_slot: bool,
    pub(crate) block: u64,
    pub(crate) offset: u32,
    pub(crate) length: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Directory {
    pub(crate) work: Option<u32>,
    /// The fold that last wrote the row.
    pub(crate) fold: u32,
    /// Oldest first.
    pub(crate) pieces: Vec<Piece>,
}

impl Directory {
    pub(crate) fn read(connection: &Connection, key: i64) -> Result<Self> {
        let mut query =
            connection.prepare_cached("SELECT work, fold, pieces FROM directory WHERE key = ?")?;
        let row =
            query.query_row([key], |row| Ok((row.get(0)?, row.get(1)?, unpack(row.get_ref(2)?.as_blob()?))));
        let Some((work, fold, pieces)) = row.optional()? else { return Ok(Self::default()) };
        Ok(Self { work, fold, pieces: pieces? })
    }

    pub(crate) fn write(&self, connection: &Connection, key: i64) -> Result<()> {
        let mut insert = connection.prepare_cached("REPLACE INTO directory VALUES (?, ?, ?, ?)")?;
        insert.execute((key, self.work, self.fold, pack(&self.pieces)))?;
        Ok(())
    }
}

pub(crate) fn pack(pieces: &[Piece]) -> Vec<u8> {
    postcard::to_stdvec(pieces).expect("plain data packs into memory")
}

pub(crate) fn unpack(bytes: &[u8]) -> Result<Vec<Piece>> {
    postcard::from_bytes(bytes).map_err(damaged)
}
