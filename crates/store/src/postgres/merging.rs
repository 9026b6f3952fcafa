//! Merges the rows that a running harvest's commits have added, into few that PostgreSQL compresses.
//!
//! Offsets do not change and each merge is one statement, so a query finds the same bytes before and after.

use super::Database;
use super::writer::LONGEST_PIECE;
use crate::Result;

/// Rows are merged that end within the same stretch of this length, and are no longer.
const STRETCH: usize = LONGEST_PIECE / 2;
/// The most bytes that are written anew for each row saved. A row's header and index entry take about 100.
const WORTH_OF_A_ROW: usize = 400;

struct Table {
    name: &'static str,
    /// The column that orders a part's rows, and which of its values a merged row takes.
    order: &'static str,
    heir: &'static str,
    /// The offset of a row's end.
    finish: &'static str,
}

const STREAM: Table = Table { name: "stream", order: "finish", heir: "max", finish: "finish" };
/// A commit that is under way may hold a serial among the merged ones, and must come after its worker's earlier rows.
const LOG: Table = Table {
    name: "log",
    order: "serial",
    heir: "min",
    finish: "sum(length(bytes)) OVER (PARTITION BY key, part ORDER BY serial)",
};

impl Table {
    fn merge(&self, harvest: i32, first: i64, last: i64) -> String {
        let Self { name, order, heir, finish } = self;
        format!(
            "WITH piece AS (SELECT key, part, {order} AS place, length(bytes) AS size, {finish} AS finish
               FROM messor.{name} WHERE harvest = {harvest} AND key BETWEEN {first} AND {last}),
             run AS (SELECT key, part, min(place) AS low, max(place) AS high FROM piece WHERE size <= {STRETCH}
               GROUP BY key, part, (finish - 1) / {STRETCH} HAVING sum(size) < (count(*) - 1) * {WORTH_OF_A_ROW}),
             gone AS (DELETE FROM messor.{name} old USING run WHERE harvest = {harvest}
               AND (old.key, old.part) = (run.key, run.part) AND {order} BETWEEN low AND high RETURNING old.*, low)
             INSERT INTO messor.{name} (harvest, key, part, {order}, bytes)
               SELECT {harvest}, key, part, {heir}({order}), string_agg(bytes, '' ORDER BY {order})
               FROM gone GROUP BY key, part, low;"
        )
    }
}

impl Database {
    /// Merges the rows of some keys from `first` on, unless another worker is merging. Gives the next key, if any.
    pub fn merge_some(&mut self, harvest: i32, first: i64) -> Result<Option<i64>> {
        let last = self.end_of_step(harvest, first)?;
        self.in_transaction(|database| {
            let text = "SELECT pg_try_advisory_xact_lock(hashtext('messor.merged'), $1)
                          AND pg_try_advisory_xact_lock_shared(hashtext('messor.packed'), $1)";
            if !database.row(text, &[&harvest])?.get::<_, bool>(0) {
                return Ok(Some(first));
            }
            // Any other join would read all of a table.
            database.script("SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off")?;
            database.script(&[STREAM, LOG].map(|table| table.merge(harvest, first, last)).concat())?;
            Ok(last.checked_add(1))
        })
    }
}
