//! What needs attention. A trouble raises one alert, however long it lasts.

use rusqlite::{Row, params};
use serde::Serialize;

use super::{Register, time_in};
use crate::Time;
use crate::error::Result;
use crate::frequency::{DAY, HOUR};

const ALERT: &str = "SELECT id, time, kind, nullif(target, 0), folder, url, detail FROM alert";

#[derive(Debug, Serialize)]
pub struct Alert {
    pub id: i64,
    pub time: Option<String>,
    pub kind: String,
    pub target: Option<i64>,
    pub collection: String,
    pub url: String,
    /// The same as people read it.
    pub shown: String,
    pub detail: String,
}

fn alert(row: &Row) -> rusqlite::Result<Alert> {
    Ok(Alert {
        id: row.get(0)?,
        time: time_in(row, 1)?,
        kind: row.get(2)?,
        target: row.get(3)?,
        collection: row.get(4)?,
        url: row.get(5)?,
        shown: messor_model::spelled(&row.get::<_, String>(5)?),
        detail: row.get(6)?,
    })
}

impl Register {
    pub(super) fn raise(
        &self,
        kind: &str,
        target: i64,
        folder: &str,
        url: &str,
        detail: &str,
        now: Time,
    ) -> Result<()> {
        let sql = "INSERT INTO alert (time, kind, target, folder, url, detail) VALUES (?1, ?2, ?3, ?4, ?5, ?6) \
            ON CONFLICT (target, kind, folder) WHERE ended IS NULL DO UPDATE SET detail = ?6 WHERE detail != ?6";
        self.execute(sql, params![now, kind, target, folder, url, detail]).map(drop)
    }

    pub(super) fn end_alerts_of(&self, target: i64, but: &str, now: Time) -> Result<()> {
        self.execute(
            "UPDATE alert SET ended = ? WHERE target = ? AND kind != ? AND ended IS NULL",
            params![now, target, but],
        )
        .map(drop)
    }

    pub(super) fn end_alert(&self, kind: &str, folder: &str, now: Time) -> Result<()> {
        self.execute(
            "UPDATE alert SET ended = ? WHERE target = 0 AND kind = ? AND folder = ? AND ended IS NULL",
            params![now, kind, folder],
        )
        .map(drop)
    }

    /// For collections in which a target has waited so long since `since` that it has lost a slot.
    pub fn note_lateness(&self, since: Time, now: Time) -> Result<()> {
        let sql = "SELECT DISTINCT folder FROM target INDEXED BY target_by_due WHERE due <= ?2 AND max(due, ?1) + max(coalesce(period, ?3), ?4) < ?2";
        let late: Vec<String> = self.rows(sql, [since, now, DAY, HOUR / 4], |row| row.get(0))?;
        let known: Vec<String> = self.rows(
            "SELECT folder FROM alert WHERE target = 0 AND kind = 'late' AND ended IS NULL",
            [],
            |row| row.get(0),
        )?;
        let advice = "a target has waited for longer than its frequency; give slow targets a collection of their own, or raise harvests-at-once";
        late.iter()
            .filter(|folder| !known.contains(folder))
            .try_for_each(|folder| self.raise("late", 0, folder, "", advice, now))?;
        known
            .iter()
            .filter(|folder| !late.contains(folder))
            .try_for_each(|folder| self.end_alert("late", folder, now))
    }

    /// Those that last, and that nobody has dismissed; newest first.
    pub fn alerts(&self, before: i64, most: i64) -> Result<Vec<Alert>> {
        self.rows(
            &format!(
                "{ALERT} WHERE ended IS NULL AND dismissed_by IS NULL AND id < ? ORDER BY id DESC LIMIT ?"
            ),
            [before, most],
            alert,
        )
    }

    /// Tells whether it was still shown.
    pub fn dismiss(&self, id: i64, by: &str, now: Time) -> Result<bool> {
        self.at_once(|| {
            // A site that has shrunk once may shrink again.
            let sql = "UPDATE alert SET dismissed_by = ?, ended = iif(kind = 'shrunk', ?, NULL) \
                WHERE id = ? AND dismissed_by IS NULL AND ended IS NULL RETURNING target, kind";
            let found: Option<(i64, String)> =
                self.rows(sql, params![by, now, id], |row| Ok((row.get(0)?, row.get(1)?)))?.pop();
            if let Some((target, kind)) = found.as_ref().filter(|(target, _)| *target != 0) {
                self.note_change(
                    *target,
                    by,
                    &format!("dismissed the alert that it {}", kind.replace("shrunk", "has shrunk")),
                    &[],
                    now,
                )?;
            }
            Ok(found.is_some())
        })
    }

    pub(crate) fn unsent_alerts(&self, most: i64) -> Result<Vec<Alert>> {
        self.rows(&format!("{ALERT} WHERE NOT is_sent ORDER BY id LIMIT ?"), [most], alert)
    }

    pub(crate) fn note_sent(&self, up_to: i64) -> Result<()> {
        self.execute("UPDATE alert SET is_sent = true WHERE NOT is_sent AND id <= ?", [up_to]).map(drop)
    }
}
