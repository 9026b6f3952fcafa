//! A cluster's harvests and workers, and what they share beyond the sites.

use std::time::Duration;

use messor_frontier::Reopening;
use messor_model::SHARDS;
use tokio_postgres::Row;

use super::database::LONG_PATIENCE;
use super::{Database, Recipient};
use crate::{Result, damaged};

#[derive(Clone, Debug)]
pub struct SharedHarvest {
    pub id: i32,
    pub name: String,
    pub job: String,
    /// `None` while it runs, 0 if nothing was left to do, or else what [`Database::end`] was given.
    pub ending: Option<i16>,
    pub reopenings: Vec<Reopening>,
    /// Its clock by the database's, and what that read when it was last opened.
    pub now: Duration,
    pub opened: Duration,
}

/// A worker's right to write. The token fences off all that the worker did before.
#[derive(Clone, Debug)]
pub struct Worker {
    pub id: i32,
    pub harvest: i32,
    pub(super) token: i64,
}

#[derive(Clone, Debug)]
pub struct WorkerRow {
    pub id: i32,
    pub tag: String,
    /// Its host and folder.
    pub place: String,
    pub is_live: bool,
    pub checkpoint: Vec<u8>,
}

fn harvest_of(row: Row) -> Result<SharedHarvest> {
    let seconds = |column| Duration::try_from_secs_f64(row.get(column)).unwrap_or_default();
    let reopenings = row.get::<_, &[u8]>(4).chunks(2).map(postcard::from_bytes);
    Ok(SharedHarvest {
        id: row.get(0),
        name: row.get(1),
        job: row.get(2),
        ending: row.get(3),
        reopenings: reopenings.collect::<std::result::Result<_, _>>().map_err(damaged)?,
        now: seconds(5),
        opened: seconds(6),
    })
}

impl Database {
    /// The harvest of this name, or the newest.
    pub fn harvest(&mut self, name: Option<&str>) -> Result<Option<SharedHarvest>> {
        self.version()?;
        let text = "SELECT id, name, job, ending, reopenings, extract(epoch FROM clock_timestamp() - started)::float8,
                      extract(epoch FROM opened - started)::float8
                    FROM messor.harvest WHERE name = coalesce($1, name) ORDER BY id DESC LIMIT 1";
        self.query(text, &[&name])?.pop().map(harvest_of).transpose()
    }

    pub fn seeds(&mut self, harvest: i32) -> Result<Vec<u8>> {
        Ok(self.row("SELECT seeds FROM messor.harvest WHERE id = $1", &[&harvest])?.get(0))
    }

    /// Begins a harvest, named for the time but after `after`. It inherits the last one's lasting actions.
    pub fn begin(&mut self, after: &str, job: &str, seeds: &[u8]) -> Result<i32> {
        let text = "INSERT INTO messor.harvest (name, job, seeds)
                    SELECT to_char(greatest(now() AT TIME ZONE 'UTC', interval '1s' +
                      (overlay(nullif(greatest($1, max(name)), '') PLACING ' ' FROM 9 FOR 0))::timestamp),
                      'YYYYMMDDHH24MISS'), $2, $3 FROM messor.harvest RETURNING id";
        let id: i32 = self.row(text, &[&after, &job, &seeds])?.get(0);
        self.query(
            "INSERT INTO messor.shard SELECT $1, generate_series(0, $2 - 1)",
            &[&id, &(SHARDS as i32)],
        )?;
        let text = "SELECT messor.announce($1, NULL, action, true) FROM (SELECT action FROM messor.bulletin
                      WHERE is_lasting AND harvest = (SELECT max(id) FROM messor.harvest WHERE id < $1)
                      ORDER BY number) lasting";
        self.query(text, &[&id]).map(|_| id)
    }

    /// Continues a harvest that no worker is working on.
    pub fn reopen(&mut self, harvest: i32, job: &str, seeds: &[u8], what: Reopening) -> Result<()> {
        let text =
            "UPDATE messor.harvest SET job = $2, seeds = $3, reopenings = reopenings || $4, ending = NULL,
                      opened = now() WHERE id = $1";
        self.query(text, &[&harvest, &job, &seeds, &postcard::to_stdvec(&what).map_err(damaged)?])?;
        self.query("UPDATE messor.site SET work = 1 WHERE harvest = $1 AND work = 0", &[&harvest]).map(drop)
    }

    /// Ends a harvest, unless it is over already.
    pub fn end(&mut self, harvest: i32, ending: i16) -> Result<()> {
        self.query(
            "UPDATE messor.harvest SET ending = $2 WHERE id = $1 AND ending IS NULL",
            &[&harvest, &ending],
        )
        .map(drop)
    }

    /// Enters a worker, and ends whatever lease and right to write it had before.
    pub fn enlist(&mut self, harvest: i32, tag: &str, place: &str) -> Result<Worker> {
        let text = "INSERT INTO messor.worker (harvest, tag, place, token) VALUES ($1, $2, $3, nextval('messor.token'))
                    ON CONFLICT (harvest, tag) DO UPDATE SET place = $3, token = excluded.token, is_idle = false
                    RETURNING id, token";
        let row = self.row(text, &[&harvest, &tag, &place])?;
        let worker = Worker { id: row.get(0), harvest, token: row.get(1) };
        self.query("DELETE FROM messor.lease WHERE worker = $1", &[&worker.id]).map(|_| worker)
    }

    pub fn workers(&mut self, harvest: i32) -> Result<Vec<WorkerRow>> {
        self.workers_of(Some(harvest))
    }

    /// Of every harvest, the first first.
    pub fn all_workers(&mut self) -> Result<Vec<WorkerRow>> {
        self.workers_of(None)
    }

    fn workers_of(&mut self, harvest: Option<i32>) -> Result<Vec<WorkerRow>> {
        let text =
            "SELECT id, tag, place, EXISTS (SELECT FROM messor.lease WHERE worker = id AND expires > now()),
                      checkpoint FROM messor.worker WHERE harvest = coalesce($1, harvest) ORDER BY harvest, id";
        let worker = |row: &Row| WorkerRow {
            id: row.get(0),
            tag: row.get(1),
            place: row.get(2),
            is_live: row.get(3),
            checkpoint: row.get(4),
        };
        Ok(self.query(text, &[&harvest])?.iter().map(worker).collect())
    }

    /// Tells all workers of an operator's action. A lasting one passes on to later harvests.
    pub fn announce(&mut self, harvest: i32, action: &str, is_lasting: bool) -> Result<()> {
        self.query("SELECT messor.announce($1, NULL, $2, $3)", &[&harvest, &action, &is_lasting]).map(drop)
    }

    pub fn actions(&mut self, harvest: i32) -> Result<Vec<String>> {
        let text =
            "SELECT action FROM messor.bulletin WHERE harvest = $1 AND action IS NOT NULL ORDER BY number";
        Ok(self.query(text, &[&harvest])?.iter().map(|row| row.get(0)).collect())
    }

    /// Notes that a WARC would outlive its worker's disk.
    pub fn secure(&mut self, warc: &str) -> Result<()> {
        let text = "WITH noted AS (INSERT INTO messor.uploaded VALUES ($1) ON CONFLICT DO NOTHING)
                    DELETE FROM messor.unsecured WHERE warc = $1";
        self.query(text, &[&warc]).map(drop)
    }

    /// Fences off a worker for good, and forgets the payloads that only its disk had.
    pub fn write_off(&mut self, tag: &str) -> Result<()> {
        self.patience = LONG_PATIENCE;
        self.query("UPDATE messor.worker SET token = 0 WHERE tag = $1", &[&tag])?;
        let text = "DELETE FROM messor.memory WHERE reverse(split_part(reverse(warc), '-', 2)) = $1
                      AND NOT EXISTS (SELECT FROM messor.uploaded WHERE uploaded.warc = memory.warc)";
        self.query(text, &[&tag]).map(drop)
    }

    /// Takes out some more of the entries that a worker's unsecured WARCs held, or stood in for.
    pub fn take_unsecured(&mut self, tag: &str) -> Result<Vec<Vec<u8>>> {
        let text = "DELETE FROM messor.unsecured WHERE id IN (SELECT id FROM messor.unsecured
                      WHERE reverse(split_part(reverse(warc), '-', 2)) = $1 LIMIT 1000) RETURNING entries";
        Ok(self.query(text, &[&tag])?.iter().map(|row| row.get(0)).collect())
    }

    /// Sends mail from outside, and so takes up a harvest that was over.
    pub fn send(&mut self, harvest: i32, to: Recipient, letters: &[u8]) -> Result<()> {
        let text = "WITH woken AS (UPDATE messor.harvest SET ending = NULL, opened = now() WHERE id = $1 AND ending IS NOT NULL)
                    INSERT INTO messor.mail (harvest, recipient, letters) VALUES ($1, $2, $3)";
        self.query(text, &[&harvest, &to.number(), &letters]).map(drop)
    }
}
