//! The tables, and how a connection to them is set up.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use crate::{Error, Result};

/// What turns each version into the next, from an empty file on.
const STEPS: [&str; 2] = [
    "
    CREATE TABLE head (id INTEGER PRIMARY KEY CHECK (id = 0), folds INTEGER NOT NULL, checkpoint BLOB NOT NULL);
    CREATE TABLE journal (id INTEGER PRIMARY KEY, changes BLOB NOT NULL);
    CREATE TABLE block (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE directory (key INTEGER PRIMARY KEY, work INTEGER, fold INTEGER NOT NULL, pieces BLOB NOT NULL);
    INSERT INTO head VALUES (0, 0, x'');",
    "CREATE TABLE addition (key INTEGER PRIMARY KEY, work INTEGER, fold INTEGER NOT NULL, pieces BLOB NOT NULL);",
];
const VERSION: u32 = STEPS.len() as u32;

fn connect(path: &Path, flags: OpenFlags) -> Result<(Connection, u32)> {
    let connection = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(Duration::from_secs(30))?;
    match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
        version @ ..=VERSION => Ok((connection, version)),
        other => Err(Error::Version(other)),
    }
}

pub(crate) fn open_for_writing(path: &Path) -> Result<Connection> {
    let (connection, version) =
        connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
    connection.execute_batch(
        "PRAGMA page_size = 4096; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
         PRAGMA cache_size = -16000; PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864;",
    )?;
    if version < VERSION {
        let steps = STEPS[version as usize..].concat();
        connection.execute_batch(&format!("BEGIN; {steps} PRAGMA user_version = {VERSION}; COMMIT;"))?;
    }
    Ok(connection)
}

/// `None` if the file has no tables yet.
pub(crate) fn open_for_reading(path: &Path) -> Result<Option<Connection>> {
    let (connection, version) = connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    if version == 1 {
        // The file may lie on read-only media, so an empty view stands in for its missing table.
        connection.execute_batch(
            "PRAGMA temp_store = MEMORY; CREATE TEMP VIEW addition AS SELECT * FROM directory WHERE false",
        )?;
    }
    Ok((version != 0).then_some(connection))
}
