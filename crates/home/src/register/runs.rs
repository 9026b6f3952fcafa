//! Runs: each is one harvest of a collection's due targets, or the trial of one target.
//!
//! Invariant: a target's slot moves on in the transaction that puts it into a run, and a run stays open until its harvest
//! is finished. So a slot is served once, wherever the service is killed.

use std::collections::BTreeSet;

use messor_seeds::Line;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::{Register, from_json, json, time_in};
use crate::error::{Result, wrong};
use crate::frequency::{DAY, Frequency, HOUR};
use crate::timetable::{FIRST_INTERVAL, adapted};
use crate::{Target, Time};

const RUN: &str = "SELECT id, folder, is_urgent, follows, targets, begun, ended, harvest, failures, retry_at, problem FROM run";
/// For a target that fails. Its next slot comes all the same.
const RETRIES: i64 = 3;
const LONGEST_WAIT: i64 = 6 * HOUR;
/// Fewer captures say nothing by halving.
const FEWEST_TO_SHRINK: u64 = 10;
const MOST_GISTS: usize = 4096;

#[derive(Clone, Debug, Serialize)]
pub struct Run {
    pub id: i64,
    /// Empty for a trial.
    #[serde(rename = "collection")]
    pub folder: String,
    /// Whether it may have the place that is kept free for frequent targets.
    #[serde(skip)]
    pub is_urgent: bool,
    #[serde(skip)]
    pub follows: String,
    pub targets: i64,
    pub begun: Option<String>,
    pub ended: Option<String>,
    pub harvest: String,
    pub failures: i64,
    #[serde(rename = "retry_at")]
    pub retry: Option<String>,
    #[serde(skip)]
    pub retry_at: Time,
    pub problem: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    #[default]
    Harvested,
    Fails,
    Blocks,
    /// By its owner's wish, or by the job.
    Excluded,
}

/// What a harvest got of one target.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub verdict: Verdict,
    pub detail: String,
    pub captures: u64,
    pub bytes: u64,
    /// All captures of its site. A page counts for only one of the targets that lead to it.
    pub of_site: u64,
    /// Whether the harvest was meant to take only a part.
    pub is_partial: bool,
    #[serde(skip)]
    pub gists: BTreeSet<u32>,
}

/// A target's part in a run.
#[derive(Debug, Serialize)]
pub struct Visit {
    #[serde(flatten)]
    pub run: Run,
    pub seed: String,
    pub outcome: Option<Outcome>,
}

fn run(row: &Row) -> rusqlite::Result<Run> {
    Ok(Run {
        id: row.get(0)?,
        folder: row.get(1)?,
        is_urgent: row.get(2)?,
        follows: row.get(3)?,
        targets: row.get(4)?,
        begun: time_in(row, 5)?,
        ended: time_in(row, 6)?,
        harvest: row.get(7)?,
        failures: row.get(8)?,
        retry: time_in(row, 9)?,
        retry_at: row.get::<_, Option<Time>>(9)?.unwrap_or(0),
        problem: row.get(10)?,
    })
}

impl Register {
    pub fn open_runs(&self) -> Result<Vec<Run>> {
        self.rows(&format!("{RUN} WHERE ended IS NULL ORDER BY id"), [], run)
    }

    pub fn run(&self, id: i64) -> Result<Run> {
        self.rows(&format!("{RUN} WHERE id = ?"), [id], run)?
            .pop()
            .ok_or_else(|| wrong(format_args!("there is no run {id}")))
    }

    /// A target's, newest first.
    pub fn visits(&self, target: i64, before: i64, most: i64) -> Result<Vec<Visit>> {
        let sql =
            "SELECT run, seed, outcome FROM visit WHERE target = ? AND run < ? ORDER BY run DESC LIMIT ?";
        let rows =
            self.rows(sql, [target, before, most], |row| Ok((row.get(0)?, row.get(1)?, from_json(row, 2)?)))?;
        rows.into_iter().map(|(id, seed, outcome)| Ok(Visit { run: self.run(id)?, seed, outcome })).collect()
    }

    /// Each of its targets, with its line for a seed list.
    pub fn seeds_of(&self, run: i64) -> Result<Vec<(i64, String)>> {
        self.rows("SELECT target, seed FROM visit WHERE run = ? ORDER BY target", [run], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })
    }

    /// The collections that have due targets, the longest waiting first, and whether a frequent one or a curator waits.
    pub fn due_folders(&self, now: Time, is_free: impl Fn(&str) -> bool) -> Result<Vec<(String, bool)>> {
        let mut due = Vec::new();
        for folder in self.folders()?.into_iter().filter(|folder| is_free(folder)) {
            let since = self
                .number("SELECT min(due) FROM target WHERE folder = ? AND due <= ?", params![folder, now])?;
            if since != 0 {
                let slow = "SELECT 1 FROM target WHERE folder = ?1 AND due <= ?2 AND NOT coalesce(period < ?3 OR extra <= ?2, false) LIMIT 1";
                due.push((since, self.number(slow, params![folder, now, DAY])? == 0, folder));
            }
        }
        due.sort();
        Ok(due.into_iter().map(|(_, is_urgent, folder)| (folder, is_urgent)).collect())
    }

    fn add_visit(&self, run: i64, id: i64, target: &Target) -> Result<()> {
        let seed = Line::Seed(target.seed().map_err(wrong)?).to_string();
        self.execute("INSERT INTO visit (run, target, seed) VALUES (?, ?, ?)", params![run, id, seed])
            .map(drop)
    }

    /// Takes all that is due in a collection. `follows` is its newest harvest so far.
    pub fn begin_run(&self, folder: &str, is_urgent: bool, follows: &str, now: Time) -> Result<Option<Run>> {
        self.at_once(|| {
            let sql = "SELECT id, fields, coalesce(slot <= ?2, false) FROM target WHERE folder = ?1 AND due <= ?2";
            let due: Vec<(i64, Target, bool)> = self.rows(sql, params![folder, now], |row| Ok((row.get(0)?, from_json(row, 1)?, row.get(2)?)))?;
            if due.is_empty() {
                return Ok(None);
            }
            let sql = "INSERT INTO run (folder, is_urgent, follows, targets, begun) VALUES (?, ?, ?, ?, ?) RETURNING id";
            let run = self.number(sql, params![folder, is_urgent, follows, due.len() as i64, now])?;
            for (id, target, is_its_slot) in due {
                self.add_visit(run, id, &target)?;
                let sql = "UPDATE target SET extra = NULL, last_begun = iif(?2, ?3, last_begun), failures = iif(?2, 0, failures) WHERE id = ?1";
                self.execute(sql, params![id, is_its_slot, now])?;
                if is_its_slot {
                    self.plan(id, &target, now)?;
                }
            }
            self.run(run).map(Some)
        })
    }

    /// Tells whether it was not being tried already.
    pub fn begin_trial(&self, id: i64, by: &str, now: Time) -> Result<bool> {
        self.at_once(|| {
            let open = "SELECT count(*) FROM run CROSS JOIN visit ON visit.run = run.id WHERE ended IS NULL AND folder = '' AND target = ?";
            if self.number(open, [id])? > 0 {
                return Ok(false);
            }
            let run = self.number("INSERT INTO run (folder, is_urgent, follows, begun) VALUES ('', true, '', ?) RETURNING id", [now])?;
            self.add_visit(run, id, &self.target(id)?.target)?;
            self.note_change(id, by, "tried it", &[], now).map(|()| true)
        })
    }

    fn wait_after(&self, failures: i64) -> i64 {
        (self.retry_after << failures.min(16)).min(LONGEST_WAIT.max(self.retry_after))
    }

    /// A harvest is tried again for as long as it takes, since its collection can have no other meanwhile.
    pub fn fail_run(&self, run: &Run, problem: &str, now: Time) -> Result<()> {
        self.at_once(|| {
            let sql = "UPDATE run SET failures = failures + 1, retry_at = ?2, problem = ?3, ended = iif(folder = '', ?4, NULL) WHERE id = ?1";
            self.execute(sql, params![run.id, now + self.wait_after(run.failures), problem, now])?;
            if run.folder.is_empty() { Ok(()) } else { self.raise("harvest-failed", 0, &run.folder, "", problem, now) }
        })
    }

    /// Tells how many were waiting.
    pub fn retry_runs_now(&self) -> Result<usize> {
        self.execute("UPDATE run SET retry_at = NULL WHERE ended IS NULL AND retry_at IS NOT NULL", [])
    }

    /// `problem` is what went wrong although the harvest is finished, such as an upload.
    pub fn end_run(
        &self,
        run: &Run,
        harvest: &str,
        outcomes: Vec<(i64, Outcome)>,
        problem: &str,
        now: Time,
    ) -> Result<()> {
        self.at_once(|| {
            let sql = "UPDATE run SET ended = ?2, harvest = ?3, retry_at = NULL, problem = ?4 WHERE id = ?1";
            self.execute(sql, params![run.id, now, harvest, problem])?;
            for (id, outcome) in outcomes {
                if !run.folder.is_empty() {
                    self.judge(run, id, &outcome, now)?;
                }
                self.execute(
                    "UPDATE visit SET outcome = ? WHERE target = ? AND run = ?",
                    params![json(&outcome), id, run.id],
                )?;
            }
            match problem.is_empty() || run.folder.is_empty() {
                true => self.end_alert("harvest-failed", &run.folder, now),
                false => self.raise("harvest-failed", 0, &run.folder, "", problem, now),
            }
        })
    }

    fn judge(&self, run: &Run, id: i64, outcome: &Outcome, now: Time) -> Result<()> {
        let Some(known) = self.find(id)? else { return Ok(()) };
        let raise = |kind: &str, detail: &str| {
            self.end_alerts_of(id, kind, now)?;
            self.raise(kind, id, &run.folder, &known.target.url, detail, now)
        };
        match outcome.verdict {
            Verdict::Excluded => self.end_alerts_of(id, "", now),
            // It is not asked again before its time.
            Verdict::Blocks => raise("blocks", &outcome.detail),
            Verdict::Fails => {
                let failures = self.number(
                    "UPDATE target SET failures = failures + 1 WHERE id = ? RETURNING failures - 1",
                    [id],
                )?;
                if failures < RETRIES && known.target.active {
                    self.execute(
                        "UPDATE target SET extra = coalesce(extra, ?) WHERE id = ?",
                        [now + self.wait_after(failures), id],
                    )?;
                }
                raise("fails", &outcome.detail)
            }
            Verdict::Harvested => {
                self.execute("UPDATE target SET failures = 0 WHERE id = ? AND failures > 0", [id])?;
                if known.target.frequency() == Frequency::Auto
                    && let Some(has_changed) = self.note_gists(id, &outcome.gists)?
                {
                    self.execute(
                        "UPDATE target SET period = ? WHERE id = ?",
                        [adapted(known.period.unwrap_or(FIRST_INTERVAL), has_changed), id],
                    )?;
                    self.plan(id, &known.target, now)?;
                }
                let (before, of_site) = self.captures_before(run.id, id)?;
                let has_halved = before >= FEWEST_TO_SHRINK && outcome.captures * 2 < before;
                match has_halved && outcome.of_site + (before - outcome.captures) / 2 <= of_site {
                    _ if outcome.is_partial => self.end_alerts_of(id, "shrunk", now),
                    true => raise(
                        "shrunk",
                        &format!("{}, after {before}", messor_model::count(outcome.captures, "capture")),
                    ),
                    false => self.end_alerts_of(id, "", now),
                }
            }
        }
    }

    /// Its own and its site's, in its last whole harvest with the same settings, or the last before it shrank.
    fn captures_before(&self, run: i64, id: i64) -> Result<(u64, u64)> {
        let sql = "SELECT outcome FROM visit JOIN run ON run.id = visit.run WHERE target = ?1 AND folder != '' \
            AND seed = (SELECT seed FROM visit WHERE target = ?1 AND run = ?2) \
            AND coalesce(ended < (SELECT time FROM alert WHERE target = ?1 AND kind = 'shrunk' AND alert.ended IS NULL), true) \
            AND outcome ->> 'verdict' = 'harvested' AND NOT outcome ->> 'is_partial' ORDER BY visit.run DESC LIMIT 1";
        let last: Outcome = self.rows(sql, [id, run], |row| from_json(row, 0))?.pop().unwrap_or_default();
        Ok((last.captures, last.of_site))
    }

    /// Tells whether a page says something that none has said before; `None` the first time. Of a large site the pages with
    /// the least hashes are the sample.
    fn note_gists(&self, id: i64, gists: &BTreeSet<u32>) -> Result<Option<bool>> {
        let known: Option<BTreeSet<u32>> =
            self.rows("SELECT gists FROM gists WHERE target = ?", [id], |row| from_json(row, 0))?.pop();
        let all: BTreeSet<u32> =
            known.as_ref().unwrap_or(gists).union(gists).copied().take(MOST_GISTS).collect();
        self.execute("REPLACE INTO gists VALUES (?, ?)", params![id, json(&all)])?;
        Ok(known.map(|known| known != all))
    }
}
