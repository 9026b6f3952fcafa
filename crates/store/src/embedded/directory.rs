//! A key's rows: where the pieces of its streams and slots lie in the blocks.
//!
//! A fold touches keys all over a large directory, and would rewrite a page for each. So new pieces are
//! listed in a small table of *additions*, and each fold moves one range of keys from there to the directory.

use rusqlite::{Connection, OptionalExtension, Row};

use crate::{Result, damaged};

/// The part number of a piece that holds older pieces' places, which keeps a long-lived key's row short.
pub(crate) const OLDER_PIECES: u8 = 255;
/// Each fold settles one of sixteen ranges.
const RANGE_BITS: u32 = 4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub(crate) part: u8,
    pub(crate) is_slot: bool,
    pub(crate) block: u64,
    pub(crate) offset: u32,
    pub(crate) length: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Listing {
    pub(crate) work: Option<u32>,
    /// The last fold whose pieces it lists.
    pub(crate) fold: u32,
    /// Oldest first.
    pub(crate) pieces: Vec<Piece>,
}

impl Listing {
    /// All of a key's pieces. One statement reads both tables, so no fold can come between.
    pub(crate) fn read(connection: &Connection, key: i64) -> Result<Self> {
        let mut query = connection.prepare_cached(
            "SELECT work, fold, pieces FROM directory WHERE key = ?1
             UNION ALL SELECT work, fold, pieces FROM addition WHERE key = ?1",
        )?;
        let mut rows = query.query_and_then([key], Self::of_row)?.collect::<Result<Vec<_>>>()?;
        rows.sort_by_key(|row| row.fold);
        Ok(rows.into_iter().reduce(Self::followed_by).unwrap_or_default())
    }

    /// Lists what one fold has written for a key.
    pub(crate) fn add(self, connection: &Connection, key: i64) -> Result<()> {
        Self::read_from(connection, "SELECT work, fold, pieces FROM addition WHERE key = ?", key)?
            .followed_by(self)
            .write(connection, "REPLACE INTO addition VALUES (?, ?, ?, ?)", key)
    }

    fn followed_by(mut self, later: Self) -> Self {
        let is_replaced = |old: &Piece| later.pieces.iter().any(|new| new.part == old.part);
        self.pieces.retain(|old| !old.is_slot || !is_replaced(old));
        self.pieces.extend(later.pieces);
        Self { work: later.work.or(self.work), fold: later.fold, pieces: self.pieces }
    }

    fn of_row(row: &Row) -> Result<Self> {
        let pieces = unpack(row.get_ref(2)?.as_blob().map_err(damaged)?)?;
        Ok(Self { work: row.get(0)?, fold: row.get(1)?, pieces })
    }

    fn read_from(connection: &Connection, query: &str, key: i64) -> Result<Self> {
        let row = connection.prepare_cached(query)?.query_row([key], |row| Ok(Self::of_row(row)));
        Ok(row.optional()?.transpose()?.unwrap_or_default())
    }

    fn write(&self, connection: &Connection, statement: &str, key: i64) -> Result<()> {
        connection.prepare_cached(statement)?.execute((key, self.work, self.fold, pack(&self.pieces)))?;
        Ok(())
    }
}

/// Moves the additions whose turn it is at this fold to the directory, once `shorten` has seen each row.
pub(crate) fn settle_additions(
    connection: &Connection,
    fold: u32,
    mut shorten: impl FnMut(&mut Vec<Piece>) -> Result<()>,
) -> Result<()> {
    let first = i64::from(fold) << (64 - RANGE_BITS);
    let range = [first, first | (u64::MAX >> RANGE_BITS) as i64];
    let mut query =
        connection.prepare("SELECT work, fold, pieces, key FROM addition WHERE key BETWEEN ? AND ?")?;
    let mut additions = query.query(range)?;
    while let Some(addition) = additions.next()? {
        let key = addition.get(3)?;
        let mut row =
            Listing::read_from(connection, "SELECT work, fold, pieces FROM directory WHERE key = ?", key)?
                .followed_by(Listing::of_row(addition)?);
        shorten(&mut row.pieces)?;
        row.write(connection, "REPLACE INTO directory VALUES (?, ?, ?, ?)", key)?;
    }
    connection.execute("DELETE FROM addition WHERE key BETWEEN ? AND ?", range)?;
    Ok(())
}

/// Visits each key that is marked as a site, with its work.
pub(crate) fn visit_sites(connection: &Connection, mut each: impl FnMut(i64, u32)) -> Result<()> {
    let mut query = connection.prepare(
        "SELECT key, work FROM addition WHERE work IS NOT NULL
         UNION ALL SELECT key, work FROM directory WHERE work IS NOT NULL
           AND NOT EXISTS (SELECT 1 FROM addition WHERE key = directory.key AND work IS NOT NULL)",
    )?;
    for row in query.query_map([], |row| row.try_into())? {
        let (key, work) = row?;
        each(key, work);
    }
    Ok(())
}

pub(crate) fn pack(pieces: &[Piece]) -> Vec<u8> {
    postcard::to_stdvec(pieces).expect("plain data packs into memory")
}

pub(crate) fn unpack(bytes: &[u8]) -> Result<Vec<Piece>> {
    postcard::from_bytes(bytes).map_err(damaged)
}
