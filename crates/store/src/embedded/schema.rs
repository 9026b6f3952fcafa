//! The tables, and how a connection to them is set up.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use crate::{Error, Result};

const TABLES: &str = "
    CREATE TABLE head (id INTEGER PRIMARY KEY CHECK (id = 0), folds INTEGER NOT NULL, checkpoint BLOB NOT NULL);
    CREATE TABLE journal (id INTEGER PRIMARY KEY, changes BLOB NOT NULL);
    CREATE TABLE block (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE directory (key INTEGER PRIMARY KEY, work INTEGER, fold INTEGER NOT NULL, pieces BLOB NOT NULL);
    CREATE TABLE addition (key INTEGER PRIMARY KEY, work INTEGER, fold INTEGER NOT NULL, pieces BLOB NOT NULL);
    INSERT INTO head VALUES (0, 0, x'');";
/// Version 2 has the same tables, and fewer kinds of value in them.
const VERSION: u32 = 3;

fn connect(path: &Path, flags: OpenFlags) -> Result<(Connection, u32)> {
    let connection = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(Duration::from_secs(30))?;
    match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
        version @ (0 | 2..=VERSION) => Ok((connection, version)),
        other => Err(Error::Version(other)),
    }
}

pub(crate) fn open_for_writing(path: &Path) -> Result<Connection> {
    let (connection, version) =
        connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
    connection.execute_batch(
        "PRAGMA page_size = 4096; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
         PRAGMA cache_size = -8000; PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864;",
    )?;
    if version < VERSION {
        let tables = if version == 0 { TABLES } else { "" };
        connection.execute_batch(&format!("BEGIN; {tables} PRAGMA user_version = {VERSION}; COMMIT;"))?;
    }
    Ok(connection)
}

/// `None` if the file has no tables yet.
pub(crate) fn open_for_reading(path: &Path) -> Result<Option<Connection>> {
    let (connection, version) = connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    Ok((version != 0).then_some(connection))
}
