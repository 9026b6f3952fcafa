//! Writes the history. Replacing the file `head` is what makes a batch count; the rest is only added to.

use std::fs::{self, File};
use std::io::{self, Write};
use std::sync::Arc;

use messor_collection::{Appender, Collection, Context, Disk, names_in};

use crate::capture::{Listing, PastCapture};
use crate::error::{Error, Result};
use crate::head::{FEEDS, HEAD, Head, LOG, VERSION, run_path};
use crate::reader::History;
use crate::runs::{self, Pair, Run};

/// The writing half of the history.
pub struct HistoryWriter {
    pub history: Arc<History>,
    pub(crate) head: Head,
    /// The WARCs that this run has found to be lost.
    pub newly_lost: Vec<String>,
    disk: Disk,
    log: Appender,
    feeds: Appender,
    fresh: Vec<Pair>,
    /// The past captures of those pairs that are in the history's `recent`.
    held: Vec<(u64, Arc<PastCapture>)>,
    is_changed: bool,
    batch: usize,
}

impl HistoryWriter {
    /// Opens or creates a history, without whatever was written after its last batch. A batch has this
    /// many keys.
    pub fn open(collection: &Collection, disk: &Disk, batch: usize) -> Result<Self> {
        let folder = collection.history();
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        disk.sync_folder_of(&folder)?;
        let head = Head::read(collection)?.unwrap_or_default();
        for name in names_in(&folder)? {
            let number = name.strip_suffix(".run").and_then(|number| number.parse::<u64>().ok());
            if number.is_some_and(|number| head.runs.iter().all(|run| run.0 != number)) {
                disk.remove(&folder.join(name))?;
            }
        }
        let reopen = |name: &str, length: u64| {
            let path = folder.join(name);
            match fs::metadata(&path).map_or(0, |file| file.len()).cmp(&length) {
                std::cmp::Ordering::Less => return Err(Error::Unusable { path, problem: "is too short" }),
                std::cmp::Ordering::Greater => disk.truncate(&path, length)?,
                std::cmp::Ordering::Equal => {}
            }
            Ok(disk.append_to(&path)?)
        };
        let (log, feeds) = (reopen(LOG, head.log_length)?, reopen(FEEDS, head.feeds_length)?);
        disk.sync_folder_of(&log.path)?;
        let history = Arc::new(History::at(collection, &head)?);
        let (fresh, held, is_changed) = Default::default();
        Ok(Self {
            history,
            head,
            newly_lost: Vec::new(),
            disk: disk.clone(),
            log,
            feeds,
            fresh,
            held,
            is_changed,
            batch,
        })
    }

    /// Adds a capture. It is on disk for good only after the next `save`.
    pub fn note(&mut self, past: PastCapture) -> Result<()> {
        if past.listing == Listing::News
            && let Ok(url) = past.url.parse()
            && self.history.last_capture(&url)?.is_none_or(|last| last.listing != Listing::News)
        {
            self.feeds.append(format!("{url}\n").as_bytes())?;
        }
        let first = self.fresh.len();
        self.note_unseen(&past)?;
        let (past, mut known) = (Arc::new(past), self.history.known.write());
        for &(key, _) in &self.fresh[first..] {
            known.recent.insert(key, past.clone());
            self.held.push((key, past.clone()));
        }
        Ok(())
    }

    /// Like `note`, but the capture cannot be looked up before the next `save`.
    pub(crate) fn note_unseen(&mut self, past: &PastCapture) -> Result<()> {
        let offset = self.log.length;
        let record = past.to_bytes();
        self.log.append(&(record.len() as u32).to_le_bytes())?;
        self.log.append(&record)?;
        self.fresh.extend(past.keys().map(|key| (key, offset)));
        self.is_changed = true;
        Ok(())
    }

    /// Notes that all of a WARC's captures before `length` have been added.
    pub fn absorbed(&mut self, warc: &str, length: u64) {
        if self.head.absorbed.get(warc) < Some(&length) {
            self.head.absorbed.insert(warc.to_owned(), length);
            self.history.sizes.write().insert(warc.to_owned(), length);
            self.is_changed = true;
        }
    }

    pub fn has_batch(&self) -> bool {
        self.fresh.len() >= self.batch
    }

    /// Makes all that was noted durable. The archive must have committed it.
    pub fn save(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.is_changed) {
            return Ok(());
        }
        let folder = self.history.folder.clone();
        let mut runs = self.history.known.read().runs.to_vec();
        let number = runs.last().map_or(0, |run| run.number + 1);
        let (mut merged, mut size) = (Vec::new(), self.fresh.len() as u64);
        while let Some(run) = runs.pop_if(|run| run.pairs < 2 * size) {
            size += run.pairs;
            merged.push(run);
        }
        if size > 0 {
            let (path, mut pairs) = (run_path(&folder, number), 0);
            self.disk.replace(&path, |file| {
                let open = |run: &Arc<Run>| Ok((File::open(run_path(&folder, run.number))?, run.pairs));
                let older = merged.iter().map(open).collect::<io::Result<_>>()?;
                runs::merge(std::mem::take(&mut self.fresh), older, file).map(|count| pairs = count)
            })?;
            runs.push(Arc::new(Run::open(&path, number, pairs).cannot("read", &path)?));
        }
        self.log.sync()?;
        self.feeds.sync()?;
        (self.head.log_length, self.head.feeds_length) = (self.log.length, self.feeds.length);
        self.head.runs = runs.iter().map(|run| (run.number, run.pairs)).collect();
        let head = postcard::to_extend(&self.head, vec![VERSION]).expect("plain data packs into memory");
        self.disk.replace(&folder.join(HEAD), |file| file.write_all(&head))?;

        let mut known = self.history.known.write();
        known.runs = runs.into();
        for (key, past) in self.held.drain(..) {
            if known.recent.get(&key).is_some_and(|recent| Arc::ptr_eq(recent, &past)) {
                known.recent.remove(&key);
            }
        }
        drop(known);
        Ok(merged.iter().try_for_each(|run| self.disk.remove(&run_path(&folder, run.number)))?)
    }
}
