//! Commits a worker's batch in one statement.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;
use messor_frontier::{MemoryShelf, Place, Ticket};

use super::{Database, Recipient, Remembered, Worker};
use crate::Result;
use crate::changes::{Change, Changes, Kind};

/// A stream's rows are no longer than this, which bounds a read.
pub(super) const LONGEST_PIECE: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct Batch {
    pub(super) changes: Arc<Changes>,
    pub(super) letters: BTreeMap<Recipient, Vec<u8>>,
    pub(super) mail_taken: Vec<i64>,
    pub(super) bulletins_read: i32,
    pub(super) is_idle: bool,
}

pub struct SharedWriter {
    database: Database,
    worker: Worker,
    past_captures: Vec<PastRow>,
    /// Where among them each URL's last capture is.
    last_captures: HashMap<u64, usize>,
    unsecured: BTreeMap<String, Vec<u8>>,
    places: MemoryShelf,
}

/// The keys of its URL and of its payload, where it is their last.
struct PastRow {
    key: Option<i64>,
    payload: Option<i64>,
    capture: Remembered,
}

/// The columns of rows that hold a part's bytes.
#[derive(Default)]
struct Parts<'a> {
    keys: Vec<i64>,
    numbers: Vec<i16>,
    bytes: Vec<&'a [u8]>,
}

impl<'a> Parts<'a> {
    fn add(&mut self, key: i64, number: u8, bytes: &'a [u8]) {
        self.keys.push(key);
        self.numbers.push(number.into());
        self.bytes.push(bytes);
    }
}

impl SharedWriter {
    pub(crate) fn new(database: Database, worker: Worker) -> Self {
        Self {
            database,
            worker,
            past_captures: Vec::new(),
            last_captures: HashMap::new(),
            unsecured: BTreeMap::new(),
            places: MemoryShelf::default(),
        }
    }

    pub fn worker(&self) -> u32 {
        self.worker.id.cast_unsigned()
    }

    /// Notes where a capture lies in the very commit that has it, since its site may then pass to another.
    pub fn place(&mut self, ticket: Ticket, place: Place) {
        ticket.place(&mut self.places, place);
    }

    /// Adds to the shared history with the next commit. `payload` is the key of the one that it is the original of.
    pub fn remember(&mut self, url_key: u64, payload: Option<u64>, capture: Remembered) {
        if let Some(earlier) = self.last_captures.insert(url_key, self.past_captures.len()) {
            self.past_captures[earlier].key = None;
        }
        let (key, payload) = (Some(url_key.cast_signed()), payload.map(u64::cast_signed));
        self.past_captures.push(PastRow { key, payload, capture });
    }

    /// Notes with the next commit what must be done again if `warc` is lost before it is secured.
    pub fn depend_on(&mut self, warc: &str, entry: &[u8]) {
        self.unsecured.entry(warc.to_owned()).or_default().extend(entry);
    }

    pub(crate) fn commit(&mut self, batch: Option<Batch>, checkpoint: &[u8]) -> Result<()> {
        let (has_batch, mut batch) = (batch.is_some(), batch.unwrap_or_default());
        let (mut shards, mut sites, mut work, mut stream_ends) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (mut slots, mut streams, mut logs) = <(Parts, Parts, Parts)>::default();
        let (places, mut placed) = (std::mem::take(&mut self.places), Changes::default());
        places
            .parts()
            .for_each(|(key, part, bytes)| placed.apply(Change { key, kind: Kind::Append(part), bytes }));
        for (key, changes) in batch.changes.keys.iter().chain(&placed.keys) {
            let bits = key.0.cast_signed();
            if let Some(amount) = changes.work {
                shards.push(key.shard());
                sites.push(bits);
                work.push(i64::from(amount));
            }
            for part in &changes.parts {
                if part.is_slot {
                    slots.add(bits, part.number, &part.bytes);
                } else if key.is_log() {
                    logs.add(bits, part.number, &part.bytes);
                } else {
                    for (piece, before) in part.bytes.chunks(LONGEST_PIECE).zip((0..).step_by(LONGEST_PIECE))
                    {
                        streams.add(bits, part.number, piece);
                        stream_ends.push(before + piece.len() as i64);
                    }
                }
            }
        }
        let bulletin = batch.letters.remove(&Recipient::All).unwrap_or_default();
        let (recipients, letters): (Vec<_>, Vec<_>) =
            batch.letters.iter().map(|(to, letters)| (to.number(), letters)).unzip();
        self.last_captures.clear();
        let wanted = self.past_captures.drain(..).filter(|row| row.key.or(row.payload).is_some());
        let (past_keys, past_payloads, past_warcs, past_captures): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) =
            wanted.map(|row| (row.key, row.payload, row.capture.warc, row.capture.bytes)).collect();
        let (warcs, entries): (Vec<_>, Vec<_>) = std::mem::take(&mut self.unsecured).into_iter().unzip();
        let text =
            "SELECT messor.commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17,
                      $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30)";
        let Worker { id, harvest, token } = self.worker;
        #[rustfmt::skip]
        let row = self.database.row(text, &[
            &harvest, &id, &token, &checkpoint, &has_batch, &batch.is_idle, &batch.bulletins_read,
            &shards, &sites, &work,
            &slots.keys, &slots.numbers, &slots.bytes,
            &streams.keys, &streams.numbers, &stream_ends, &streams.bytes,
            &logs.keys, &logs.numbers, &logs.bytes,
            &batch.mail_taken, &recipients, &letters, &bulletin,
            &past_keys, &past_payloads, &past_warcs, &past_captures,
            &warcs, &entries,
        ])?;
        if row.get(0) {
            Ok(())
        } else {
            Err(self.database.address.lose("this worker's sites have passed to others"))
        }
    }
}
