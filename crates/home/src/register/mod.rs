//! `register.sqlite`. The service, its console and any command may use it at once.

mod alerts;
mod runs;
mod targets;
mod users;

use std::os::unix::fs::OpenOptionsExt;
use std::time::Duration;

use jiff::tz::TimeZone;
use messor_collection::{Context, Home};
use rusqlite::types::Type;
use rusqlite::{Connection, Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Result, failed};
use crate::{Settings, Time, iso};
pub use alerts::Alert;
pub use runs::{Outcome, Run, Verdict, Visit};
pub use targets::{Change, Listed, Search};
pub use users::{Role, User};

const VERSION: u32 = 1;
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Register {
    database: Connection,
    zone: TimeZone,
    retry_after: i64,
}

/// How the home stands.
#[derive(Debug, Serialize)]
pub struct Figures {
    pub targets: i64,
    pub due: i64,
    /// By how many seconds the longest wait has passed its time.
    pub lateness: i64,
    pub alerts: i64,
    pub unsent_alerts: i64,
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the register holds plain data")
}

fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str_or_null()?.unwrap_or("null"))
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()))
}

fn time_in(row: &Row, column: usize) -> rusqlite::Result<Option<String>> {
    Ok(row.get::<_, Option<Time>>(column)?.map(iso))
}

impl Register {
    pub fn open(home: &Home, settings: &Settings) -> Result<Self> {
        let path = home.root.join("register.sqlite");
        if !path.exists() {
            // It holds the hashes of passwords. Closing a file that SQLite has open would drop its locks.
            std::fs::File::options()
                .append(true)
                .create(true)
                .mode(0o660)
                .open(&path)
                .cannot("create", &path)?;
        }
        let open = || -> Result<Self> {
            let database = Connection::open(&path)?;
            database.busy_timeout(PATIENCE)?;
            database.set_prepared_statement_cache_capacity(64);
            database.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")?;
            let retry_after = settings.retry_after().as_secs().clamp(1, 1 << 24) as i64;
            let register = Self { database, zone: settings.time_zone(), retry_after };
            let version = || register.number("PRAGMA user_version", []);
            if version()? == 0 {
                let schema = format!("{} PRAGMA user_version = {VERSION}", include_str!("schema.sql"));
                // Another process may be first.
                register.at_once(|| {
                    Ok(register.database.execute_batch(if version()? == 0 { &schema } else { "" })?)
                })?;
            }
            if version()? > VERSION.into() {
                Err(failed("a later messor has written it"))
            } else {
                Ok(register)
            }
        };
        open().map_err(|error| failed(format_args!("cannot open {}: {error}", path.display())))
    }

    /// All of the work is kept, or none.
    pub(crate) fn at_once<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.database.is_autocommit() {
            return work();
        }
        let change =
            rusqlite::Transaction::new_unchecked(&self.database, rusqlite::TransactionBehavior::Immediate)?;
        let done = work()?;
        change.commit()?;
        Ok(done)
    }

    fn execute(&self, sql: &str, values: impl Params) -> Result<usize> {
        Ok(self.database.prepare_cached(sql)?.execute(values)?)
    }

    fn rows<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.database.prepare_cached(sql)?.query_map(values, read)?.collect::<rusqlite::Result<_>>()?)
    }

    fn number(&self, sql: &str, values: impl Params) -> Result<i64> {
        Ok(self.rows(sql, values, |row| row.get::<_, Option<i64>>(0))?.pop().flatten().unwrap_or(0))
    }

    pub fn time_zone(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    pub fn figures(&self, now: Time) -> Result<Figures> {
        Ok(Figures {
            targets: self.number("SELECT count(*) FROM target", [])?,
            due: self.number("SELECT count(*) FROM target WHERE due <= ?", [now])?,
            lateness: self.number("SELECT ?1 - min(due) FROM target WHERE due <= ?1", [now])?,
            alerts: self
                .number("SELECT count(*) FROM alert WHERE ended IS NULL AND dismissed_by IS NULL", [])?,
            unsent_alerts: self.number("SELECT count(*) FROM alert WHERE NOT is_sent", [])?,
        })
    }
}
