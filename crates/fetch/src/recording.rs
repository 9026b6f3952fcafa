//! The bytes of a response: in memory while that is cheap, otherwise in a nameless file.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::Failure;
use crate::http::{Dechunked, Layout};

const LARGEST_IN_MEMORY: usize = 4 << 20;
const TOTAL_IN_MEMORY: usize = 128 << 20;
/// The buffer between a socket and a spool file. A response that fits in it is never spooled.
const SPOOL_BUFFER: usize = 128 << 10;
const SMALLEST_READ: usize = 4 << 10;

/// What all of a client's recordings share.
pub(crate) struct Storage {
    folder: Arc<Path>,
    in_memory: Arc<AtomicUsize>,
}

impl Storage {
    pub(crate) fn new(folder: &Path) -> Storage {
        Storage { folder: folder.into(), in_memory: Arc::default() }
    }
}

/// One buffer's part of the client's memory, given back on drop.
struct Share {
    total: Arc<AtomicUsize>,
    bytes: usize,
}

impl Share {
    fn set(&mut self, bytes: usize) {
        self.total.fetch_add(bytes.wrapping_sub(self.bytes), Relaxed);
        self.bytes = bytes;
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.set(0);
    }
}

/// A recording under way: `file`, then `buffer`.
pub(crate) struct Recorder<'a> {
    folder: &'a Arc<Path>,
    file: Option<File>,
    buffer: Vec<u8>,
    share: Share,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(buffer: Vec<u8>, storage: &'a Storage) -> Self {
        let share = Share { total: Arc::clone(&storage.in_memory), bytes: 0 };
        Recorder { folder: &storage.folder, file: None, buffer, share }
    }

    /// The buffer to append to, with spare capacity. `expected` is what is still to come, if known.
    pub(crate) async fn make_room(&mut self, expected: Option<u64>) -> Result<&mut Vec<u8>, Failure> {
        let (len, capacity) = (self.buffer.len(), self.buffer.capacity());
        // One byte beyond the declared end, so that the same read reveals a surplus.
        let expected = expected.map(|bytes| bytes.min(LARGEST_IN_MEMORY as u64) as usize + 1);
        if capacity - len >= expected.map_or(SMALLEST_READ, |bytes| bytes.min(SMALLEST_READ)) {
            return Ok(&mut self.buffer);
        }
        let wanted = match expected {
            Some(bytes) => len + bytes,
            None => (2 * len).min(LARGEST_IN_MEMORY).max(len + SMALLEST_READ),
        };
        let affordable = wanted <= SPOOL_BUFFER || self.share.total.load(Relaxed) + wanted <= TOTAL_IN_MEMORY;
        if self.file.is_none() && wanted <= LARGEST_IN_MEMORY + SMALLEST_READ && affordable {
            self.buffer.reserve_exact(wanted - len);
        } else {
            self.spill().await?;
            self.buffer.shrink_to(SPOOL_BUFFER);
            self.buffer.reserve_exact(SPOOL_BUFFER);
        }
        self.share.set(self.buffer.capacity());
        Ok(&mut self.buffer)
    }

    /// Moves the buffer's bytes to the file, off the I/O threads.
    async fn spill(&mut self) -> Result<(), Failure> {
        let (file, buffer, folder) =
            (self.file.take(), std::mem::take(&mut self.buffer), Arc::clone(self.folder));
        let writing = tokio::task::spawn_blocking(move || {
            let mut file = file.map_or_else(|| tempfile::tempfile_in(folder), Ok)?;
            file.write_all(&buffer)?;
            Ok((Some(file), buffer))
        });
        (self.file, self.buffer) =
            writing.await.unwrap_or_else(|error| Err(io::Error::other(error))).map_err(|error| {
                Failure::shortage(&error)
                    .unwrap_or_else(|| Failure::Disk(format!("{}: {error}", self.folder.display())))
            })?;
        self.buffer.clear();
        Ok(())
    }

    pub(crate) async fn finish(mut self, layout: Layout) -> Result<Recording, Failure> {
        if self.file.is_some() {
            self.spill().await?;
        }
        self.buffer.truncate(usize::try_from(layout.len).unwrap_or(usize::MAX));
        if self.buffer.capacity() - self.buffer.len() > SMALLEST_READ {
            self.buffer.shrink_to_fit();
        }
        self.share.set(self.buffer.capacity());
        Ok(Recording { file: self.file, memory: self.buffer, layout, _share: self.share })
    }
}

/// The exact bytes of a response, from its final head on.
pub struct Recording {
    /// Holds everything if present; it may run past `layout.len`.
    file: Option<File>,
    memory: Vec<u8>,
    layout: Layout,
    _share: Share,
}

impl Recording {
    /// The length of the whole block: head and body.
    #[expect(clippy::len_without_is_empty, reason = "there is always a head")]
    pub fn len(&self) -> u64 {
        self.layout.len
    }

    /// The length of the head, with its closing empty line.
    pub fn head_len(&self) -> u64 {
        self.layout.head_len
    }

    /// The whole block, unless it was spooled.
    pub fn in_memory(&self) -> Option<&[u8]> {
        self.file.is_none().then_some(&self.memory)
    }

    /// Reads the whole block. Readers are independent of each other.
    pub fn reader(&self) -> impl Read + '_ {
        self.part(0..self.layout.len)
    }

    /// Reads the entity body: chunk framing removed, content coding kept.
    pub fn payload(&self) -> impl BufRead + '_ {
        let Layout { head_len, chunks_end, len, .. } = self.layout;
        Dechunked::new(self.part(head_len..chunks_end)).chain(self.part(chunks_end..len))
    }

    /// The entity body, if it is in memory and has no chunk framing.
    pub fn payload_in_memory(&self) -> Option<&[u8]> {
        let Layout { head_len, chunks_end, .. } = self.layout;
        self.in_memory().filter(|_| chunks_end == head_len).map(|block| &block[head_len as usize..])
    }

    /// How many bytes [`payload`](Self::payload) gives.
    pub fn payload_len(&self) -> u64 {
        self.layout.payload_len
    }

    /// Without a new payload, the head must be as long as the old one.
    pub(crate) fn replace(&mut self, head: &[u8], payload: Option<&[u8]>) -> io::Result<()> {
        match (payload, &self.file) {
            (Some(payload), _) => {
                let (head_len, payload_len) = (head.len() as u64, payload.len() as u64);
                self.layout =
                    Layout { head_len, chunks_end: head_len, len: head_len + payload_len, payload_len };
                (self.file, self.memory) = (None, [head, payload].concat());
            }
            (None, Some(file)) => file.write_all_at(head, 0)?,
            (None, None) => self.memory[..head.len()].copy_from_slice(head),
        }
        Ok(())
    }

    fn part(&self, range: Range<u64>) -> Box<dyn BufRead + Send + '_> {
        match &self.file {
            None => Box::new(&self.memory[range.start as usize..range.end as usize]),
            Some(file) => {
                let part = FileFrom { file, offset: range.start }.take(range.end - range.start);
                Box::new(BufReader::with_capacity(SPOOL_BUFFER, part))
            }
        }
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording")
            .field("layout", &self.layout)
            .field("spooled", &self.file.is_some())
            .finish()
    }
}

/// Reads a file without moving its shared cursor.
struct FileFrom<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for FileFrom<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn record(storage: &Storage, len: usize) -> Recording {
        let mut recorder = Recorder::new(vec![0], storage);
        recorder.make_room(Some(len as u64)).await.unwrap().resize(len, 0);
        let len = len as u64;
        recorder.finish(Layout { head_len: 0, chunks_end: 0, len, payload_len: len }).await.unwrap()
    }

    #[tokio::test]
    async fn only_small_responses_stay_in_memory_while_the_total_is_spent() {
        let storage = Storage::new(&std::env::temp_dir());
        let mut others = Share { total: Arc::clone(&storage.in_memory), bytes: 0 };
        others.set(TOTAL_IN_MEMORY);
        assert!(record(&storage, 2 * SPOOL_BUFFER).await.in_memory().is_none());
        assert!(record(&storage, SPOOL_BUFFER / 2).await.in_memory().is_some());
        drop(others);
        assert!(record(&storage, 2 * SPOOL_BUFFER).await.in_memory().is_some());
        assert_eq!(storage.in_memory.load(Relaxed), 0);
    }
}
