//! Targets, and the history of their changes.

use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::{Outcome, Register, from_json, json, time_in};
use crate::error::{Result, wrong};
use crate::frequency::Frequency;
use crate::target::place_of;
use crate::timetable::{FIRST_INTERVAL, Timetable};
use crate::{Target, Time};

const MOST_ROWS: i64 = 500;
const LISTED: &str = "SELECT id, fields, folder, due, last_begun, period, \
    (SELECT outcome FROM visit JOIN run ON run.id = visit.run \
     WHERE visit.target = target.id AND outcome IS NOT NULL AND run.folder != '' ORDER BY visit.run DESC LIMIT 1) FROM target";

/// A target, and how it stands.
#[derive(Debug, Serialize)]
pub struct Listed {
    pub id: i64,
    #[serde(flatten)]
    pub target: Target,
    /// Its URL as people read it.
    pub shown: String,
    /// The collection that it goes into.
    pub folder: String,
    pub due: Option<String>,
    pub last_begun: Option<String>,
    /// In seconds.
    pub period: Option<i64>,
    pub last: Option<Outcome>,
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub time: Option<String>,
    pub by: String,
    pub what: String,
    /// Each with what it was and what it became.
    pub fields: Vec<[String; 3]>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    pub q: String,
    pub collection: String,
    pub offset: i64,
    pub limit: Option<i64>,
}

fn listed(row: &Row) -> rusqlite::Result<Listed> {
    let target: Target = from_json(row, 1)?;
    Ok(Listed {
        id: row.get(0)?,
        shown: messor_model::spelled(&target.url),
        target,
        folder: row.get(2)?,
        due: time_in(row, 3)?,
        last_begun: time_in(row, 4)?,
        period: row.get(5)?,
        last: from_json(row, 6)?,
    })
}

impl Register {
    pub fn find(&self, id: i64) -> Result<Option<Listed>> {
        Ok(self.rows(&format!("{LISTED} WHERE id = ?"), [id], listed)?.pop())
    }

    pub fn target(&self, id: i64) -> Result<Listed> {
        self.find(id)?.ok_or_else(|| wrong(format_args!("there is no target {id}")))
    }

    pub fn all_targets(&self) -> Result<Vec<Listed>> {
        self.rows(&format!("{LISTED} ORDER BY id"), [], listed)
    }

    /// Those with the same address, under any scheme; oldest first.
    pub fn targets_like(&self, target: &Target) -> Result<Vec<Listed>> {
        self.rows(
            &format!("{LISTED} WHERE place = ? ORDER BY id"),
            [place_of(&target.seed().map_err(wrong)?.url)],
            listed,
        )
    }

    pub fn next_due(&self, most: i64) -> Result<Vec<Listed>> {
        self.rows(&format!("{LISTED} WHERE due IS NOT NULL ORDER BY due LIMIT ?"), [most], listed)
    }

    /// Gives how many there are, and a page of them, newest first.
    pub fn search(&self, search: &Search) -> Result<(i64, Vec<Listed>)> {
        let limit = search.limit.unwrap_or(50);
        if !(0..=MOST_ROWS).contains(&limit) {
            return Err(wrong(format_args!("limit may be {MOST_ROWS} at most")));
        }
        // People paste URLs.
        let typed = search.q.trim().to_lowercase();
        let part = typed
            .split_once("://")
            .map_or(&*typed, |(_, rest)| rest)
            .trim_start_matches("www.")
            .trim_end_matches('/');
        let sql = "SELECT id FROM target WHERE (?1 = '' OR instr(words, ?1)) AND (?2 = '' OR folder = ?2) ORDER BY id DESC";
        let ids: Vec<i64> = self.rows(sql, params![part, search.collection], |row| row.get(0))?;
        let page = ids.iter().skip(search.offset.max(0) as usize).take(limit as usize);
        Ok((ids.len() as i64, page.filter_map(|id| self.find(*id).transpose()).collect::<Result<_>>()?))
    }

    /// The collections that targets go into.
    pub fn folders(&self) -> Result<Vec<String>> {
        let sql = "WITH RECURSIVE next (name) AS (SELECT min(folder) FROM target UNION ALL \
            SELECT (SELECT min(folder) FROM target WHERE folder > name) FROM next WHERE name IS NOT NULL) \
            SELECT name FROM next WHERE name IS NOT NULL";
        self.rows(sql, [], |row| row.get(0))
    }

    /// Adds a target, or replaces the one with this `id`. Gives its id, and whether anything has changed.
    pub fn save(&self, id: Option<i64>, target: Target, by: &str, now: Time) -> Result<(i64, bool)> {
        let target = target.checked().map_err(wrong)?;
        let url = target.seed().map_err(wrong)?.url;
        self.at_once(|| {
            let old = id.map(|id| self.target(id)).transpose()?.map(|old| old.target);
            let fields = target.changes_from(old.as_ref().unwrap_or(&Target::default()));
            if let Some(id) = id.filter(|_| fields.is_empty()) {
                return Ok((id, false));
            }
            let sql = "INSERT INTO target (id, place, folder, words, fields) VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (id) \
                DO UPDATE SET last_begun = iif(place = ?2, last_begun, NULL), place = ?2, folder = ?3, words = ?4, fields = ?5 RETURNING id";
            let id = self.number(sql, params![id, place_of(&url), target.folder(), target.words(), json(&target)])?;
            if old.as_ref().is_none_or(|old| old.frequency != target.frequency) {
                let period = target.frequency().period().or((target.frequency() == Frequency::Auto).then_some(FIRST_INTERVAL));
                self.execute("UPDATE target SET period = ? WHERE id = ?", params![period, id])?;
            }
            if old.is_none() || fields.iter().any(|[name, ..]| ["url", "frequency", "time", "start", "end", "active"].contains(&&**name)) {
                self.plan(id, &target, now)?;
            }
            if !target.active {
                self.execute("UPDATE target SET extra = NULL WHERE id = ?", [id])?;
                self.end_alerts_of(id, "", now)?;
            }
            self.note_change(id, by, if old.is_some() { "changed" } else { "added" }, &fields, now)?;
            Ok((id, true))
        })
    }

    /// Gives its id, and whether it is new to its collection.
    pub fn add(&self, target: Target, by: &str, now: Time) -> Result<(i64, bool)> {
        let target = target.checked().map_err(wrong)?;
        self.at_once(|| {
            match self.targets_like(&target)?.iter().find(|known| known.folder == target.folder()) {
                Some(known) => Ok((known.id, false)),
                None => self.save(None, target, by, now),
            }
        })
    }

    /// Sets its next slot.
    pub(super) fn plan(&self, id: i64, target: &Target, now: Time) -> Result<()> {
        let known = self.rows("SELECT last_begun, period FROM target WHERE id = ?", [id], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })?;
        let (last, period): (Option<Time>, Option<i64>) = known.first().copied().unwrap_or_default();
        let slot = Timetable::of(target, &self.zone).next(last, period.unwrap_or(FIRST_INTERVAL), now);
        self.execute("UPDATE target SET slot = ? WHERE id = ?", params![slot, id]).map(drop)
    }

    /// Tells whether it was not due already.
    pub fn harvest_now(&self, id: i64, by: &str, now: Time) -> Result<bool> {
        self.at_once(|| {
            self.target(id)?;
            let is_news = self.execute(
                "UPDATE target SET extra = ?2 WHERE id = ?1 AND coalesce(due > ?2, true)",
                [id, now],
            )? > 0;
            if is_news {
                self.note_change(id, by, "asked for a harvest", &[], now)?;
            }
            Ok(is_news)
        })
    }

    /// Its captures stay in their collections, and its history in the register.
    pub fn remove(&self, id: i64, by: &str, now: Time) -> Result<()> {
        self.at_once(|| {
            self.note_change(
                id,
                by,
                "removed",
                &Target::default().changes_from(&self.target(id)?.target),
                now,
            )?;
            self.end_alerts_of(id, "", now)?;
            self.execute("DELETE FROM gists WHERE target = ?", [id])?;
            self.execute("DELETE FROM target WHERE id = ?", [id]).map(drop)
        })
    }

    /// A target's, or with the id 0 those of the users.
    pub(super) fn note_change(
        &self,
        id: i64,
        by: &str,
        what: &str,
        fields: &[[String; 3]],
        now: Time,
    ) -> Result<()> {
        self.execute("INSERT INTO change VALUES (?, ?, ?, ?, ?)", params![id, now, by, what, json(&fields)])
            .map(drop)
    }

    /// Newest first.
    pub fn changes(&self, id: i64) -> Result<Vec<Change>> {
        let sql = "SELECT time, who, what, fields FROM change WHERE target = ? ORDER BY rowid DESC LIMIT ?";
        self.rows(sql, [id, MOST_ROWS], |row| {
            Ok(Change {
                time: time_in(row, 0)?,
                by: row.get(1)?,
                what: row.get(2)?,
                fields: from_json(row, 3)?,
            })
        })
    }
}
