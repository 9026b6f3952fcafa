//! Looks captures up, from any thread.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use messor_collection::{Collection, Context, damaged_warcs, writer_of};
use messor_judge::without_session_ids;
use messor_store::Database;
use messor_warc::{Digest, HttpHead, Reader, StoredResponse};
use parking_lot::{Mutex, RwLock};
use url::Url;

use crate::capture::{Listing, PastCapture, parse_digest, payload_key, url_keys};
use crate::error::{Error, Result};
use crate::head::{self, Head};
use crate::runs::Run;

/// Most past captures take one read of this size.
const USUAL_RECORD: usize = 512;

#[derive(Default)]
pub(crate) struct Known {
    /// What the runs do not have yet.
    pub(crate) recent: HashMap<u64, Arc<PastCapture>>,
    /// Oldest first.
    pub(crate) runs: Arc<[Arc<Run>]>,
}

/// The reading half, shared by all threads.
pub struct History {
    collection: Collection,
    pub(crate) folder: PathBuf,
    log: File,
    pub(crate) known: RwLock<Known>,
    /// Payloads whose original turned out to be damaged.
    lost: RwLock<Vec<Digest>>,
    /// The WARCs that `verify` found damaged.
    damaged: BTreeSet<String>,
    /// How much of each WARC it speaks of.
    pub(crate) sizes: RwLock<HashMap<String, u64>>,
    /// In a cluster: what all workers have committed.
    shared: OnceLock<Mutex<Database>>,
}

/// A URL's last capture, with the original of its payload.
#[derive(Clone)]
pub struct Precedent {
    pub last: Arc<PastCapture>,
    pub original: Arc<PastCapture>,
}

/// Whether the history on disk has all of a WARC of this size.
pub fn has_saved(collection: &Collection, warc: &str, size: u64) -> Result<bool> {
    Ok(Head::read(collection)?.is_some_and(|head| head.absorbed.get(warc) >= Some(&size)))
}

fn place_of(past: &PastCapture) -> Option<&(String, u64)> {
    past.original.as_ref()?.place.as_ref()
}

impl History {
    /// For reading alone. `None` if the collection has no history.
    pub fn read(collection: &Collection) -> Result<Option<Self>> {
        Head::read(collection)?.map(|head| Self::at(collection, &head)).transpose()
    }

    pub(crate) fn at(collection: &Collection, head: &Head) -> Result<Self> {
        let folder = collection.history();
        let open = |&(number, pairs): &(u64, u64)| {
            let path = head::run_path(&folder, number);
            Run::open(&path, number, pairs).map(Arc::new).cannot("read", &path)
        };
        let runs = head.runs.iter().map(open).collect::<std::result::Result<_, _>>()?;
        let log = folder.join(head::LOG);
        Ok(Self {
            collection: collection.clone(),
            log: File::open(&log).cannot("read", &log)?,
            known: RwLock::new(Known { runs, ..Known::default() }),
            lost: RwLock::default(),
            damaged: damaged_warcs(collection)?,
            sizes: RwLock::new(head.absorbed.clone().into_iter().collect()),
            shared: OnceLock::new(),
            folder,
        })
    }

    pub(crate) fn find(&self, key: u64) -> Result<Option<Arc<PastCapture>>> {
        let runs = {
            let known = self.known.read();
            if let Some(past) = known.recent.get(&key) {
                return Ok(Some(past.clone()));
            }
            known.runs.clone()
        };
        let offset = runs.iter().rev().find_map(|run| run.find(key).transpose());
        let found = offset.map(|offset| self.past_capture_at(offset?).map(Arc::new)).transpose();
        Ok(found.cannot("read", &self.folder)?)
    }

    pub fn share(&self, database: Database) {
        self.shared.get_or_init(|| Mutex::new(database));
    }

    pub fn is_shared(&self) -> bool {
        self.shared.get().is_some()
    }

    fn find_shared(&self, key: u64) -> Result<Option<Arc<PastCapture>>> {
        let rows = self.shared.get().map(|database| database.lock().past_captures(key)).transpose()?;
        let all = rows.into_iter().flatten().filter_map(PastCapture::from_shared);
        Ok(all.max_by_key(|past| past.milliseconds).map(Arc::new))
    }

    fn past_capture_at(&self, offset: u64) -> io::Result<PastCapture> {
        let mut bytes = vec![0; USUAL_RECORD];
        self.log.read_at(&mut bytes, offset)?;
        let size = 4 + u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]) as usize;
        if size > bytes.len() {
            bytes.resize(size.min(1 << 20), 0);
            self.log.read_exact_at(&mut bytes, offset)?;
        }
        postcard::from_bytes(&bytes[4..]).map_err(io::Error::other)
    }

    /// Whether it lay in a WARC that is gone for good, damaged, or shorter than it was.
    fn is_lost(&self, past: &PastCapture) -> bool {
        let Some((warc, size)) = past.warc().and_then(|warc| Some((warc, *self.sizes.read().get(warc)?)))
        else {
            return false;
        };
        size == head::LOST
            || self.damaged.contains(warc)
            || self.collection.size_on_disk(warc).is_some_and(|now| now < size)
    }

    /// `None` also if the payload of that capture is lost.
    pub fn last_capture(&self, url: &Url) -> Result<Option<Arc<PastCapture>>> {
        let mut found = Vec::new();
        for key in url_keys(url) {
            found.extend([self.find_shared(key)?, self.find(key)?].into_iter().flatten());
        }
        // What was filed under a shorter spelling counts only while the rules still take the two for one.
        let is_same = |past: &Arc<PastCapture>| {
            past.url == url.as_str()
                || past.url.parse().is_ok_and(|other| without_session_ids(&other) == without_session_ids(url))
        };
        let Some(last) = found.into_iter().filter(is_same).max_by_key(|past| past.milliseconds) else {
            return Ok(None);
        };
        let holder = match last.payload.filter(|_| last.original.is_none()) {
            Some(payload) => self.find(payload_key(payload.into()))?,
            None => Some(last.clone()),
        };
        Ok(Some(last).filter(|_| holder.is_none_or(|holder| !self.is_lost(&holder))))
    }

    pub fn original(&self, payload: Digest) -> Result<Option<Arc<PastCapture>>> {
        let key = payload_key(payload);
        let found = self.find(key)?.map_or_else(|| self.find_shared(key), |own| Ok(Some(own)))?;
        let found = found.filter(|past| !self.lost.read().contains(&payload) && !self.is_lost(past));
        Ok(found.filter(|past| past.payload == Some(payload.as_bytes()) && past.original.is_some()))
    }

    /// A URL's last capture, if its payload can be read here and replayed as that URL's.
    pub fn precedent(&self, url: &Url) -> Result<Option<Precedent>> {
        let Some(last) = self.last_capture(url)? else { return Ok(None) };
        let original = last.payload.map(|payload| self.original(payload.into())).transpose()?.flatten();
        let serves = |original: &Arc<PastCapture>| {
            (&original.media_type, original.status) == (&last.media_type, last.status)
                && self.is_readable(original)
        };
        Ok(original.filter(serves).map(|original| Precedent { last, original }))
    }

    /// Whether anything was stored before this run.
    pub fn has_past(&self) -> bool {
        !self.known.read().runs.is_empty()
    }

    /// Whether a payload's original lies in an archive that the collection was primed with, or with another
    /// worker than the one of this tag.
    pub fn is_elsewhere(&self, payload: Digest, worker: Option<&str>) -> Result<bool> {
        let is_foreign =
            |warc: &str| worker.is_some_and(|own| writer_of(warc).is_some_and(|(_, tag)| tag != own));
        Ok(self.original(payload)?.is_some_and(|known| known.warc().is_none_or(is_foreign)))
    }

    /// Lets later captures refer to this one, which must go to the archive next. Refuses if its payload has
    /// meanwhile got an original that serves as well.
    pub fn publish(&self, past: &Arc<PastCapture>) -> bool {
        let Some((payload, held)) = past.payload.map(Digest::from).zip(past.original.as_ref()) else {
            return true;
        };
        let was_lost = self.lost.write().extract_if(.., |lost| *lost == payload).count() > 0;
        let mut known = self.known.write();
        let rival = known.recent.get(&payload_key(payload)).filter(|rival| rival.payload == past.payload);
        let serves = |rival: &Arc<PastCapture>| {
            rival.original.as_ref().is_some_and(|other| held.chunked || !other.chunked)
                && self.is_at_hand(rival)
                && !self.is_lost(rival)
        };
        if !was_lost && rival.is_some_and(serves) {
            return false;
        }
        known.recent.insert(payload_key(payload), past.clone());
        true
    }

    /// Whether an original can be read without asking object storage.
    pub fn is_on_disk(&self, past: &PastCapture) -> bool {
        let closed = place_of(past).map(|(name, _)| self.collection.archive().join(name));
        closed.is_some_and(|closed| closed.with_added_extension("open").exists() || closed.exists())
    }

    fn is_readable(&self, past: &PastCapture) -> bool {
        self.is_on_disk(past) || place_of(past).is_some_and(|(name, _)| self.collection.uploads.offers(name))
    }

    /// Whether an original lies in this collection, or is on its way there.
    pub fn is_at_hand(&self, past: &PastCapture) -> bool {
        past.original.as_ref().is_some_and(|original| original.id.is_some() && original.place.is_none())
            || self.is_readable(past)
    }

    /// Reads an original, up to `limit` bytes of its payload. One that cannot be read is not used again.
    pub fn body(&self, original: &PastCapture, limit: usize) -> Option<StoredResponse> {
        let read = place_of(original).and_then(|(name, offset)| {
            StoredResponse::read(self.collection.read_warc(name, *offset).ok()?, *offset, limit).ok()
        });
        if read.is_none() {
            self.lost.write().extend(original.payload.map(Digest::from));
        }
        read
    }

    /// The response that the revisit record at `offset` stands for.
    pub fn revisited(&self, warc: &str, offset: u64, limit: usize) -> Option<StoredResponse> {
        let mut reader = Reader::starting_at(self.collection.read_warc(warc, offset).ok()?, offset);
        let mut record = reader.next_record().ok()??;
        let payload = parse_digest(record.field("WARC-Payload-Digest")?)?;
        let mut response = self.body(&*self.original(payload.into()).ok()??, limit)?;
        if let Ok(Some(head)) = HttpHead::read_response(&mut record, &mut Vec::new()) {
            response.headers =
                head.fields.iter().map(|(name, value)| (name.to_owned(), value.into())).collect();
        }
        Some(response)
    }

    /// Visits the feeds that announced pages when they were last captured.
    pub fn news_feeds<E: From<Error> + From<messor_collection::Error>>(
        &self,
        mut each: impl FnMut(&Url) -> Result<(), E>,
    ) -> Result<(), E> {
        let path = self.folder.join(head::FEEDS);
        for line in io::BufRead::lines(io::BufReader::new(File::open(&path).cannot("read", &path)?)) {
            if let Ok(url) = line.cannot("read", &path)?.parse()
                && self.last_capture(&url)?.is_some_and(|last| last.listing == Listing::News)
            {
                each(&url)?;
            }
        }
        Ok(())
    }
}
