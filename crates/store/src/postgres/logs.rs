//! Reads the streams that all workers add to.
//!
//! Others add and merge rows meanwhile, so a reading sees the log as of its start, and offsets hold only within it.

use messor_model::Key;

use super::Database;
use crate::Result;

const ROWS_AT_ONCE: i64 = 256;

pub(super) struct Reading {
    pub(super) of: (Key, u8),
    /// How many batches the reading worker had committed at its start.
    pub(super) batches: Option<i64>,
    /// What follows the rows: that worker's own changes.
    pub(super) tail: Vec<u8>,
    pub(super) start: u64,
    bytes: Vec<u8>,
    has_cursor: bool,
}

impl Reading {
    /// A connection has one at a time.
    pub(super) fn begin(database: &mut Database, harvest: i32, worker: i32, of: (Key, u8)) -> Result<Self> {
        let (key, part) = (of.0.0.cast_signed(), i16::from(of.1));
        let text = "SELECT (SELECT batches FROM messor.worker WHERE id = $4), count(*), string_agg(bytes, '' ORDER BY serial)
                    FROM (SELECT * FROM messor.log WHERE (harvest, key, part) = ($1, $2, $3) ORDER BY serial LIMIT $5) first";
        let row = database.row(text, &[&harvest, &key, &part, &worker, &ROWS_AT_ONCE])?;
        let has_cursor = row.get::<_, i64>(1) == ROWS_AT_ONCE;
        let (batches, bytes) = if has_cursor {
            database.script(&format!(
                "CLOSE ALL; DECLARE log_rows NO SCROLL CURSOR WITH HOLD FOR
                 SELECT (SELECT batches FROM messor.worker WHERE id = {worker}), bytes FROM messor.log
                 WHERE (harvest, key, part) = ({harvest}, {key}, {part}) ORDER BY serial"
            ))?;
            database
                .query("FETCH 1 FROM log_rows", &[])?
                .pop()
                .map_or((None, None), |row| (row.get(0), row.get(1)))
        } else {
            (row.get(0), row.get::<_, Option<Vec<u8>>>(2))
        };
        Ok(Self { of, batches, tail: Vec::new(), start: 0, bytes: bytes.unwrap_or_default(), has_cursor })
    }

    /// `from` is not before `start`, and becomes it.
    pub(super) fn read(&mut self, database: &mut Database, from: u64, limit: usize) -> Result<Vec<u8>> {
        while self.has_cursor && self.start + (self.bytes.len() as u64) < from.saturating_add(limit as u64) {
            let rows = database.query("FETCH 256 FROM log_rows", &[])?;
            rows.iter().for_each(|row| self.bytes.extend(row.get::<_, &[u8]>(1)));
            if rows.is_empty() {
                database.script("CLOSE log_rows")?;
                self.has_cursor = false;
            }
        }
        if !self.has_cursor {
            self.bytes.append(&mut self.tail);
        }
        let passed = ((from - self.start) as usize).min(self.bytes.len());
        self.bytes.drain(..passed);
        self.start += passed as u64;
        Ok(self.bytes[..limit.min(self.bytes.len())].to_vec())
    }
}
