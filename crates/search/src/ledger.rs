//! How far indexing has come, and the text of the links to each page. It is committed after the engine is, so a kill
//! only has some documents put twice.

use std::path::Path;

use hashbrown::HashMap;
use rusqlite::{Connection, OptionalExtension};

use crate::error::Result;

/// Of the links to one page.
const MOST_TEXTS: i64 = 2000;

const TABLES: &str = "
    PRAGMA secure_delete = ON; PRAGMA cache_size = -32000;
    CREATE TABLE IF NOT EXISTS warc (name TEXT PRIMARY KEY, size INTEGER NOT NULL, is_done INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS note (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS stale (key TEXT PRIMARY KEY, is_all INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS link (target TEXT, text TEXT, source INTEGER NOT NULL, PRIMARY KEY (target, text)) WITHOUT ROWID;
    BEGIN";

pub(crate) struct Ledger(Connection);

/// What it remembers between runs.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Note {
    /// The last key of the WARCs that are under way whose documents are in.
    Cursor,
    /// It is there while the engine may keep remains of what was erased.
    Purge,
}

impl Ledger {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.execute_batch(TABLES)?;
        Ok(Self(connection))
    }

    pub(crate) fn commit(&self) -> Result<()> {
        Ok(self.0.execute_batch("COMMIT; BEGIN")?)
    }

    /// Each one's size, and whether it is done and not just under way.
    pub(crate) fn warcs(&self) -> Result<HashMap<String, (u64, bool)>> {
        let mut query = self.0.prepare("SELECT name, size, is_done FROM warc")?;
        let rows =
            query.query_map([], |row| Ok((row.get(0)?, (row.get::<_, i64>(1)? as u64, row.get(2)?))))?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    pub(crate) fn begin_warc(&self, name: &str, size: u64) -> Result<()> {
        Ok(self
            .0
            .prepare_cached("REPLACE INTO warc VALUES (?, ?, 0)")?
            .execute((name, size as i64))
            .map(drop)?)
    }

    pub(crate) fn end_warcs(&self) -> Result<()> {
        self.0.execute("UPDATE warc SET is_done = 1 WHERE NOT is_done", [])?;
        self.set(Note::Cursor, None)
    }

    pub(crate) fn get(&self, note: Note) -> Result<Option<String>> {
        Ok(self
            .0
            .query_row("SELECT value FROM note WHERE name = ?", [format!("{note:?}")], |row| row.get(0))
            .optional()?)
    }

    pub(crate) fn set(&self, note: Note, value: Option<&str>) -> Result<()> {
        match value {
            Some(value) => self.0.execute("REPLACE INTO note VALUES (?, ?)", (format!("{note:?}"), value))?,
            None => self.0.execute("DELETE FROM note WHERE name = ?", [format!("{note:?}")])?,
        };
        Ok(())
    }

    /// Has a key's newest version indexed again, or all of them.
    pub(crate) fn mark_stale(&self, key: &str, is_all: bool) -> Result<()> {
        let statement =
            "INSERT INTO stale VALUES (?, ?) ON CONFLICT DO UPDATE SET is_all = is_all OR excluded.is_all";
        Ok(self.0.prepare_cached(statement)?.execute((key, is_all)).map(drop)?)
    }

    pub(crate) fn mark_fresh(&self, key: &str, is_all: bool) -> Result<()> {
        Ok(self
            .0
            .prepare_cached("DELETE FROM stale WHERE key = ? AND is_all <= ?")?
            .execute((key, is_all))
            .map(drop)?)
    }

    pub(crate) fn stale_after(&self, key: &str) -> Result<Option<(String, bool)>> {
        let mut query =
            self.0.prepare_cached("SELECT key, is_all FROM stale WHERE key > ? ORDER BY key LIMIT 1")?;
        Ok(query.query_row([key], |row| row.try_into()).optional()?)
    }

    /// Tells whether any text is new. Each comes with a hash of its page's key.
    pub(crate) fn add_links(&self, target: &str, texts: &HashMap<String, u64>) -> Result<bool> {
        let known: i64 = self
            .0
            .prepare_cached("SELECT count(*) FROM link WHERE target = ?")?
            .query_row([target], |row| row.get(0))?;
        let (mut insert, mut added) =
            (self.0.prepare_cached("INSERT OR IGNORE INTO link VALUES (?, ?, ?)")?, 0);
        for (text, source) in texts {
            if known + added < MOST_TEXTS {
                added += insert.execute((target, text, source.cast_signed()))? as i64;
            }
        }
        Ok(added > 0)
    }

    pub(crate) fn links_to(&self, target: &str) -> Result<String> {
        let mut query = self
            .0
            .prepare_cached("SELECT coalesce(group_concat(text, char(10)), '') FROM link WHERE target = ?")?;
        Ok(query.query_row([target], |row| row.get(0))?)
    }

    /// The pages that they led to become stale.
    pub(crate) fn remove_links_from(&self, sources: impl Iterator<Item = u64>) -> Result<()> {
        let sources = serde_json::Value::from_iter(sources.map(u64::cast_signed)).to_string();
        let theirs = "FROM link WHERE source IN (SELECT value FROM json_each(?))";
        self.0.execute(&format!("REPLACE INTO stale SELECT DISTINCT target, 1 {theirs}"), [&sources])?;
        Ok(self.0.execute(&format!("DELETE {theirs}"), [&sources]).map(drop)?)
    }
}
