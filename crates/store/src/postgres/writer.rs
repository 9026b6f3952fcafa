//! Commits a worker's batch in one statement.

use std::collections::BTreeMap;
use std::sync::Arc;

use messor_frontier::{MemoryShelf, Place, Ticket};

use super::{Database, Recipient, Worker};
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
    /// In the order of their keys, so that two workers cannot deadlock over them.
    past_captures: BTreeMap<i64, (String, Vec<u8>)>,
    unsecured: BTreeMap<String, Vec<u8>>,
    places: MemoryShelf,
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
            past_captures: BTreeMap::new(),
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

    /// Adds to the shared history with the next commit. `warc` holds the capture.
    pub fn remember(&mut self, key: u64, warc: &str, past: Vec<u8>) {
        self.past_captures.insert(key.cast_signed(), (warc.to_owned(), past));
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
        let (past_keys, (past_warcs, past_captures)): (Vec<_>, (Vec<_>, Vec<_>)) =
            std::mem::take(&mut self.past_captures).into_iter().unzip();
        let (warcs, entries): (Vec<_>, Vec<_>) = std::mem::take(&mut self.unsecured).into_iter().unzip();
        let text =
            "SELECT messor.commit($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17,
                      $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29)";
        let Worker { id, harvest, token } = self.worker;
        #[rustfmt::skip]
        let row = self.database.row(text, &[
            &harvest, &id, &token, &checkpoint, &has_batch, &batch.is_idle, &batch.bulletins_read,
            &shards, &sites, &work,
            &slots.keys, &slots.numbers, &slots.bytes,
            &streams.keys, &streams.numbers, &stream_ends, &streams.bytes,
            &logs.keys, &logs.numbers, &logs.bytes,
            &batch.mail_taken, &recipients, &letters, &bulletin,
            &past_keys, &past_warcs, &past_captures,
            &warcs, &entries,
        ])?;
        if row.get(0) {
            Ok(())
        } else {
            Err(self.database.address.lose("this worker's sites have passed to others"))
        }
    }
}
