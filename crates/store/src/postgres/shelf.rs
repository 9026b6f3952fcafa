//! Reads a cluster's state, and gathers a worker's changes and mail.
//!
//! A stream is its rows, then the batch that is being committed unless the rows have it, then newer changes.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use messor_frontier::{Shelf, ShelfError};
use messor_model::{Key, SHARDS};

use super::logs::Reading;
use super::writer::{Batch, LONGEST_PIECE};
use super::{Database, Worker, WorkerRow};
use crate::Result;
use crate::changes::{Change, Changes, Kind};
use crate::window::Window;

const ROWS_AT_ONCE: i64 = 256;

/// Whom letters are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Recipient {
    Shard(i32),
    /// The harvest does not wait for it to read them, since it may be gone.
    Worker(i32),
    /// Every worker, also those that come later, each time that they open the state.
    All,
}

impl Recipient {
    pub(super) fn number(self) -> Option<i32> {
        match self {
            Self::Shard(shard) => Some(shard),
            Self::Worker(id) => Some(-id),
            Self::All => None,
        }
    }
}

/// What has come for a worker.
#[derive(Debug)]
pub enum Delivery {
    Messages(Vec<u8>),
    Action(String),
}

pub struct SharedStore {
    database: Database,
    harvest: i32,
    may_be_packed: bool,
    /// 0 if this only reads.
    worker: i32,
    shards: Vec<i32>,
    workers: Vec<WorkerRow>,
    /// How many batches the worker's row will count once the last one is committed.
    batches: i64,
    changes: Changes,
    committing: Option<Arc<Changes>>,
    reading: Option<Reading>,
    /// Short parts that were fetched ahead, if this only reads.
    expected: HashMap<(Key, u8), Vec<u8>>,
    letters: BTreeMap<Recipient, Vec<u8>>,
    letter_bytes: usize,
    /// Mail that was read, and whose deletion is in the last batch or still to come.
    mail_taken: [Vec<i64>; 2],
    bulletins_read: i32,
    /// Whether the worker has nothing to do. The harvest is over when all have committed that.
    pub is_idle: bool,
}

impl SharedStore {
    pub(crate) fn open(
        mut database: Database,
        harvest: i32,
        part: Option<(&Worker, &[i32])>,
    ) -> Result<Self> {
        let worker = part.map_or(0, |(worker, _)| worker.id);
        let batches = database.query("SELECT batches FROM messor.worker WHERE id = $1", &[&worker])?;
        Ok(Self {
            workers: database.workers(harvest)?,
            may_be_packed: database.may_be_packed(harvest)?,
            database,
            harvest,
            worker,
            shards: part.map_or_else(|| (0..SHARDS as i32).collect(), |(_, shards)| shards.to_vec()),
            batches: batches.first().map_or(0, |row| row.get(0)),
            changes: Changes::default(),
            committing: None,
            reading: None,
            expected: HashMap::new(),
            letters: BTreeMap::new(),
            letter_bytes: 0,
            mail_taken: Default::default(),
            bulletins_read: 0,
            is_idle: false,
        })
    }

    /// All workers, as of opening.
    pub fn worker_rows(&self) -> &[WorkerRow] {
        &self.workers
    }

    /// Reads the workers again, so that the harvest's totals include newcomers.
    pub fn refresh_workers(&mut self) -> Result<()> {
        self.database.workers(self.harvest).map(|workers| self.workers = workers)
    }

    pub fn database(&mut self) -> &mut Database {
        &mut self.database
    }

    pub(crate) fn checkpoint(&self) -> &[u8] {
        self.workers.iter().find(|row| row.id == self.worker).map_or(&[], |row| &row.checkpoint)
    }

    pub(crate) fn uncommitted(&self) -> usize {
        self.changes.weight + self.letter_bytes
    }

    pub(crate) fn take_batch(&mut self) -> Batch {
        assert!(self.committing.is_none(), "one commit at a time");
        let changes = Arc::new(std::mem::take(&mut self.changes));
        (self.committing, self.batches, self.letter_bytes) = (Some(changes.clone()), self.batches + 1, 0);
        self.mail_taken.swap(0, 1);
        Batch {
            changes,
            letters: std::mem::take(&mut self.letters),
            mail_taken: self.mail_taken[0].clone(),
            bulletins_read: self.bulletins_read,
            is_idle: self.is_idle,
        }
    }

    pub(crate) fn committed(&mut self) {
        self.committing = None;
        self.mail_taken[0].clear();
    }

    /// Sends a letter with the next commit.
    pub fn post(&mut self, to: Recipient, letter: &[u8]) {
        self.letters.entry(to).or_default().extend_from_slice(letter);
        self.letter_bytes += letter.len();
    }

    /// All new bulletins, then some of the mail. The next commit deletes that.
    pub fn fetch_mail(&mut self) -> Result<Vec<Delivery>> {
        let text = "(SELECT false, number::bigint, letters, action FROM messor.bulletin WHERE harvest = $1 AND number > $2)
                    UNION ALL (SELECT true, id, letters, NULL FROM messor.mail WHERE harvest = $1
                      AND (recipient = ANY ($3) OR recipient = -$4::int) AND id <> ALL ($5) ORDER BY id LIMIT $6)
                    ORDER BY 1, 2";
        let taken = self.mail_taken.concat();
        let rows = self.database.query(
            text,
            &[&self.harvest, &self.bulletins_read, &self.shards, &self.worker, &taken, &ROWS_AT_ONCE],
        )?;
        for row in &rows {
            match row.get(0) {
                true => self.mail_taken[1].push(row.get(1)),
                false => self.bulletins_read += 1,
            }
        }
        let mail = |row: &tokio_postgres::Row| {
            row.get::<_, Option<_>>(3).map_or_else(|| Delivery::Messages(row.get(2)), Delivery::Action)
        };
        Ok(rows.iter().map(mail).collect())
    }

    /// The changes that a query did not see, if it found that the worker had committed so many batches.
    fn unseen(&self, batches: Option<i64>) -> impl Iterator<Item = &Changes> {
        let committing = self.committing.as_deref().filter(|_| batches < Some(self.batches));
        committing.into_iter().chain([&self.changes])
    }

    fn read_part(&mut self, key: Key, part: u8, from: u64, limit: usize) -> Result<Vec<u8>> {
        let mut window = Window { skip: from, limit, bytes: Vec::new() };
        if let Some(bytes) = self.expected.get(&(key, part)) {
            window.take(bytes);
            return Ok(window.bytes);
        }
        let slots =
            self.unseen(None).filter_map(|changes| changes.part(key, part)).filter(|part| part.is_slot);
        if let Some(slot) = slots.last() {
            window.take(&slot.bytes);
            return Ok(window.bytes);
        }
        let text = "SELECT (SELECT batches FROM messor.worker WHERE id = $4),
                      (SELECT bytes FROM messor.slot WHERE (harvest, key, part) = ($1, $2, $3)),
                      (SELECT max(finish) FROM messor.stream WHERE (harvest, key, part) = ($1, $2, $3)),
                      min(finish - length(bytes)), string_agg(bytes, '' ORDER BY finish)
                    FROM messor.stream WHERE (harvest, key, part) = ($1, $2, $3) AND finish > $5 AND finish < $6";
        let until = (from.saturating_add(limit as u64).min(1 << 62) + LONGEST_PIECE as u64).cast_signed();
        let row = self.database.row(
            text,
            &[
                &self.harvest,
                &key.0.cast_signed(),
                &i16::from(part),
                &self.worker,
                &from.cast_signed(),
                &until,
            ],
        )?;
        let (length, stored) =
            (row.get::<_, Option<i64>>(2).unwrap_or(0), row.get::<_, Option<&[u8]>>(4).unwrap_or_default());
        window.passes_over(row.get::<_, Option<i64>>(3).unwrap_or(length).cast_unsigned());
        window.take(row.get::<_, Option<&[u8]>>(1).unwrap_or(stored));
        self.unseen(row.get(0))
            .filter_map(|changes| changes.part(key, part))
            .for_each(|part| window.take(&part.bytes));
        Ok(window.bytes)
    }

    fn read_log(&mut self, key: Key, part: u8, from: u64, limit: usize) -> Result<Vec<u8>> {
        let goes_on = |reading: &Reading| reading.of == (key, part) && from >= reading.start && from > 0;
        let reading =
            self.reading.take().filter(goes_on).map_or_else(|| self.begin_reading(key, part), Ok)?;
        self.reading.insert(reading).read(&mut self.database, from, limit)
    }

    fn begin_reading(&mut self, key: Key, part: u8) -> Result<Reading> {
        let mut reading = Reading::begin(&mut self.database, self.harvest, self.worker, (key, part))?;
        let newer = self.unseen(reading.batches).filter_map(|changes| changes.part(key, part));
        newer.for_each(|part| reading.tail.extend(&part.bytes));
        Ok(reading)
    }
}

impl Shelf for SharedStore {
    fn append(&mut self, key: Key, stream: u8, bytes: &[u8]) {
        self.reading.take_if(|reading| reading.of == (key, stream));
        self.changes.apply(Change { key, kind: Kind::Append(stream), bytes });
    }

    fn put(&mut self, key: Key, slot: u8, bytes: &[u8]) {
        self.changes.apply(Change { key, kind: Kind::Put(slot), bytes });
    }

    fn read(
        &mut self,
        key: Key,
        part: u8,
        from: u64,
        limit: usize,
    ) -> std::result::Result<Vec<u8>, ShelfError> {
        let rows = if key.is_log() {
            self.read_log(key, part, from, limit)
        } else {
            self.read_part(key, part, from, limit)
        }?;
        if !self.may_be_packed || rows.len() == limit {
            return Ok(rows);
        }
        // A log may have moved while it was read.
        let packed = self.database.read_packed(self.harvest, key, part, from, limit)?;
        Ok(if packed.is_empty() { rows } else { packed })
    }

    fn mark(&mut self, key: Key, work: u32) {
        self.changes.apply(Change { key, kind: Kind::Mark(work), bytes: &[] });
    }

    fn sites(&mut self, each: &mut dyn FnMut(Key, u32)) -> std::result::Result<(), ShelfError> {
        let mut changed = HashSet::new();
        for changes in [Some(&self.changes), self.committing.as_deref()].into_iter().flatten() {
            let marked = changes.keys.iter().filter_map(|(&key, changes)| Some((key, changes.work?)));
            marked.filter(|(key, _)| changed.insert(*key)).for_each(|(key, work)| each(key, work));
        }
        for shards in self.shards.chunks(64) {
            let text = "SELECT key, work FROM messor.site WHERE harvest = $1 AND shard = ANY ($2)";
            for row in self.database.query(text, &[&self.harvest, &shards])? {
                let key = Key(row.get::<_, i64>(0).cast_unsigned());
                if !changed.contains(&key) {
                    each(key, row.get::<_, i64>(1) as u32);
                }
            }
        }
        Ok(())
    }

    fn expect(&mut self, keys: &[Key], parts: &[u8]) -> std::result::Result<(), ShelfError> {
        if self.worker != 0 {
            return Ok(());
        }
        let text = "SELECT key, part, bytes FROM messor.slot WHERE harvest = $1 AND key = ANY ($2) AND part = ANY ($3)
                    UNION ALL SELECT key, part, CASE WHEN max(finish) <= $4 THEN string_agg(bytes, '' ORDER BY finish) END
                    FROM messor.stream WHERE harvest = $1 AND key = ANY ($2) AND part = ANY ($3) AND finish <= 2 * $4
                    GROUP BY key, part";
        let bits: Vec<i64> = keys.iter().map(|key| key.0.cast_signed()).collect();
        let numbers: Vec<i16> = parts.iter().map(|&part| part.into()).collect();
        self.expected =
            keys.iter().flat_map(|&key| parts.iter().map(move |&part| ((key, part), Vec::new()))).collect();
        for row in self.database.query(text, &[&self.harvest, &bits, &numbers, &(LONGEST_PIECE as i64)])? {
            let of = (Key(row.get::<_, i64>(0).cast_unsigned()), row.get::<_, i16>(1) as u8);
            match row.get(2) {
                Some(bytes) => self.expected.insert(of, bytes),
                None => self.expected.remove(&of),
            };
        }
        Ok(())
    }

    fn workers(&self) -> Vec<u32> {
        self.workers.iter().map(|row| row.id.cast_unsigned()).collect()
    }
}
