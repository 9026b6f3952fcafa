//! Writes captures and log lines, and commits the state that speaks of them.
//!
//! The archive comes first: records are appended and synced, and only then does one transaction commit
//! their outcomes together with the files' new lengths. A WARC loses `.open` only after such a commit.

mod captures;
mod misfit;
mod own_files;
mod recovery;
mod warcinfo;

use std::io::{self, BufReader, Seek, Write};
use std::sync::Arc;

use jiff::Timestamp;
use messor_collection::{Appender, Collection, Context, Disk, Harvest, Step, finish, hash_of, open_path};
use messor_frontier::{Place, Ticket};
use messor_history::{History, HistoryWriter, PastCapture};
use messor_job::Job;
use messor_store::{Batch, Writer};
use messor_warc::{Encoder, Header, RecordId};
use sha2::{Digest, Sha256};

use crate::capture::{Capture, Records};
use crate::error::{Result, StateContext};
use crate::state::{Checkpoint, Files, OpenWarc, RunState};
pub(crate) use captures::Captures;

/// What one commit makes durable.
pub(crate) struct Parcel {
    pub(crate) captures: Vec<Capture>,
    pub(crate) log: Vec<u8>,
    pub(crate) batch: Batch,
    pub(crate) run_state: RunState,
}

/// The WARC file that records go to.
struct Current {
    name: String,
    file: Appender,
    index: Appender,
    hash: Sha256,
}

impl Write for Current {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|&written| self.hash.update(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Current {
    fn sync(&mut self, full: bool) -> Result<OpenWarc> {
        self.file.sync_in_place()?;
        self.index.sync_in_place()?;
        Ok(OpenWarc {
            name: self.name.clone(),
            length: self.file.length,
            index_length: self.index.length,
            full,
        })
    }
}

/// A harvest's files.
pub(crate) struct Archive {
    disk: Disk,
    collection: Collection,
    harvest: Harvest,
    state: Writer,
    log: Appender,
    current: Option<Current>,
    /// Files that are synced and full, with their hashes.
    full: Vec<(OpenWarc, Sha256)>,
    /// The names and sizes of those that this run has finished.
    finished: Vec<(String, u64)>,
    next_serial: u32,
    placed: Vec<(Ticket, Place)>,
    warc_size: u64,
    warcinfo: Vec<u8>,
    history_writer: Option<HistoryWriter>,
}

impl Archive {
    /// Opens the files, after bringing them back to what the last commit recorded.
    pub(crate) fn open(
        disk: Disk,
        collection: Collection,
        harvest: Harvest,
        job: &Job,
        state: Writer,
        checkpoint: &Checkpoint,
        is_continued: bool,
    ) -> Result<Self> {
        let files = recovery::recover(&disk, &collection, &harvest, checkpoint, is_continued)?;
        let log = disk.append_to(&harvest.log())?;
        disk.sync_folder_of(&log.path)?;
        let mut archive = Self {
            finished: Vec::new(),
            warcinfo: warcinfo::fields(job, &harvest),
            warc_size: job.warc_size(),
            next_serial: files.next_serial,
            placed: files.placed.clone(),
            current: None,
            history_writer: None,
            full: Vec::new(),
            disk,
            collection,
            harvest,
            state,
            log,
        };
        if let Some(warc) = files.warcs.iter().find(|warc| !warc.full) {
            let current = archive.open_warc(warc.name.clone())?;
            let holds = warcinfo::holds(&current.file.path, &archive.warcinfo);
            archive.current = Some(Current { hash: hash_of(&current.file.path)?, ..current });
            if !holds {
                archive.retire()?;
            }
        }
        Ok(archive)
    }

    /// Brings the collection's history up to date, and from now on adds each capture to it.
    /// `None` if that was stopped.
    pub(crate) fn keep_history(
        &mut self,
        batch: usize,
        wants_stop: impl Fn() -> bool,
    ) -> Result<Option<Arc<History>>> {
        let mut history_writer = HistoryWriter::open(&self.collection, &self.disk, batch)?;
        history_writer.catch_up(&self.collection, &wants_stop)?;
        self.history_writer = (!wants_stop()).then_some(history_writer);
        Ok(self.history_writer.as_ref().map(|history_writer| history_writer.history.clone()))
    }

    /// Gives the places of the parcel's captures.
    pub(crate) fn commit(&mut self, parcel: Parcel) -> Result<Vec<(Ticket, Place)>> {
        self.placed.clear();
        for capture in parcel.captures {
            self.add(capture)?;
        }
        self.log.append(&parcel.log)?;
        self.record(Some(parcel.batch), parcel.run_state)?;
        Ok(self.placed.clone())
    }

    /// Finishes the open WARC, so that the collection can be read as it stands.
    pub(crate) fn close_warc(&mut self, run_state: RunState) -> Result<()> {
        self.retire()?;
        self.record(None, run_state)?;
        self.save_history()
    }

    pub(crate) fn has_warcs(&self) -> bool {
        self.next_serial > 0
    }

    /// Whether all that the harvest has stored is in the open WARC.
    pub(crate) fn is_one_warc(&self) -> bool {
        self.current.is_some() && self.next_serial == 1
    }

    /// Adds the harvest's own files to the open WARC, or to a new one.
    pub(crate) fn add_own_files(&mut self) -> Result<()> {
        let mut warc = self.current.take().map_or_else(|| self.start_warc(), Ok)?;
        own_files::write(&self.harvest, &mut warc)?;
        self.current = Some(warc);
        Ok(())
    }

    /// All that was added must be committed.
    pub(crate) fn save_history(&mut self) -> Result<()> {
        Ok(self.history_writer.as_mut().map_or(Ok(()), HistoryWriter::save)?)
    }

    /// Leaves the harvest one index. Its WARCs must be closed.
    pub(crate) fn merge_indexes(&self) -> Result<()> {
        Ok(messor_collection::merge_indexes(&self.disk, &self.collection, &self.harvest)?)
    }

    /// The harvest's WARCs that another program has cut short.
    pub(crate) fn cut_short(&self) -> Vec<String> {
        let is_short =
            |(name, size): &&(String, u64)| self.collection.size_on_disk(name).is_some_and(|now| now < *size);
        let earlier = self.history_writer.iter().flat_map(|history_writer| &history_writer.newly_lost);
        let earlier = earlier.filter(|name| name.starts_with(&self.harvest.warc_prefix()));
        earlier.chain(self.finished.iter().filter(is_short).map(|(name, _)| name)).cloned().collect()
    }

    pub(crate) fn close(self) {
        self.state.close();
    }

    fn open_warc(&self, name: String) -> Result<Current> {
        let index = self.disk.append_to(&self.collection.unsorted_index(&name))?;
        let file = self.disk.append_to(&open_path(&self.collection, &name))?;
        self.disk.sync_folder_of(&index.path)?;
        self.disk.sync_folder_of(&file.path)?;
        Ok(Current { name, file, index, hash: Sha256::new() })
    }

    fn start_warc(&mut self) -> Result<Current> {
        let name = self.harvest.warc_name(self.next_serial);
        if self.collection.size_on_disk(&name).is_some() {
            let path = self.collection.archive().join(name);
            return Err(messor_collection::Error::WarcExists(path).into());
        }
        let mut warc = self.open_warc(name)?;
        self.next_serial += 1;
        let header = Header::new("warcinfo", RecordId::new(), Timestamp::now())
            .field("WARC-Filename", &warc.name)
            .field("Content-Type", "application/warc-fields");
        let mut record = Vec::new();
        Encoder::new().encode(header, &self.warcinfo, &mut record);
        warc.write_all(&record).cannot("write", &warc.file.path)?;
        Ok(warc)
    }

    fn add(
        &mut self,
        Capture { records, mut index, ticket, past, if_lost, original_warc }: Capture,
    ) -> Result<()> {
        let mut warc = self.current.take().map_or_else(|| self.start_warc(), Ok)?;
        index.offset = warc.file.length;
        let place = Place { worker: 0, serial: self.next_serial - 1, offset: index.offset };
        if let (Some(shared), Some(ticket)) = (self.state.shared(), ticket) {
            shared.place(ticket, Place { worker: shared.worker(), ..place });
            let other = original_warc.as_ref().filter(|original| **original != warc.name);
            [&warc.name].into_iter().chain(other).for_each(|warc| shared.depend_on(warc, &if_lost));
        } else {
            self.placed.extend(ticket.map(|ticket| (ticket, place)));
        }
        let written = match records {
            Records::InMemory(bytes) => warc.write_all(&bytes),
            Records::Spooled(mut file) => file
                .rewind()
                .and_then(|()| io::copy(&mut BufReader::with_capacity(1 << 20, file), &mut warc).map(drop)),
        };
        written.cannot("write", &warc.file.path)?;
        let mut line = Vec::with_capacity(400);
        index.write_line(&warc.name, &mut line);
        warc.index.append(&line)?;
        if let (Some(history_writer), Some(past)) = (&mut self.history_writer, past) {
            let mut past = PastCapture::clone(&past);
            past.original.iter_mut().for_each(|held| held.place = Some((warc.name.clone(), index.offset)));
            if let Some(shared) = self.state.shared() {
                past.share(&warc.name, shared);
            }
            history_writer.note(past)?;
        }
        let is_full = warc.file.length >= self.warc_size;
        self.current = Some(warc);
        if is_full { self.retire() } else { Ok(()) }
    }

    fn retire(&mut self) -> Result<()> {
        if let Some(mut warc) = self.current.take() {
            self.full.push((warc.sync(true)?, warc.hash));
        }
        Ok(())
    }

    fn record(&mut self, batch: Option<Batch>, run_state: RunState) -> Result<()> {
        let mut warcs: Vec<OpenWarc> = self.full.iter().map(|(warc, _)| warc.clone()).collect();
        warcs.extend(self.current.as_mut().map(|warc| warc.sync(false)).transpose()?);
        self.log.sync()?;
        if let Some(history_writer) = &mut self.history_writer {
            warcs.iter().for_each(|warc| history_writer.absorbed(&warc.name, warc.length));
        }
        let files = Files {
            warcs,
            next_serial: self.next_serial,
            log_length: self.log.length,
            placed: self.placed.clone(),
        };
        self.disk.before(Step::Commit).cannot("write", &self.harvest.database)?;
        self.state
            .commit(batch, &Checkpoint { files, run_state }.to_bytes())
            .state_at("write", &self.harvest.database)?;
        // An uploaded WARC is deleted only once the history has saved it.
        let has_full_warc = !self.full.is_empty();
        for (warc, hash) in self.full.drain(..) {
            finish(&self.disk, &self.collection, &warc.name, Some(hash))?;
            self.finished.push((warc.name, warc.length));
        }
        let due =
            self.history_writer.as_mut().filter(|history_writer| has_full_warc || history_writer.has_batch());
        Ok(due.map_or(Ok(()), HistoryWriter::save)?)
    }
}
