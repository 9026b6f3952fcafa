//! Puts one WARC, its index and its line of the manifest into the store, and reads each back.
//!
//! All three are named after the WARC, so any number of collections can share a prefix.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Read, Seek, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use messor_bucket::{Depot, Receipt};
use messor_collection::{Collection, sha256_of};
use messor_warc::{LineSorter, Reader, index_records};

#[derive(PartialEq, Eq)]
pub(super) enum Sent {
    Checked,
    /// The store has taken it, and refuses to show it.
    Unread,
    /// The local file is not what the manifest says.
    Damaged,
}

/// What an earlier try has left in the store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Earlier {
    Nothing,
    /// It ended as [`Sent::Unread`].
    Unread,
    /// A copy of this very WARC, which is damaged or has records that were erased since.
    Outdated,
}

pub(super) fn send(
    depot: &Depot,
    collection: &Collection,
    warc: &Receipt,
    sha256: &str,
    earlier: Earlier,
    stop: &AtomicBool,
) -> io::Result<Sent> {
    let sender = Sender { depot, stop, is_unread: Cell::new(false) };
    let file = File::open(collection.archive().join(&warc.name))?;
    let was_used = collection.uploads.receipts()?.values().any(|other| other.location == warc.location);
    depot.check(&warc.path(), &file, was_used)?;
    if earlier == Earlier::Unread
        && depot
            .read(&warc.path(), warc.size, 0..1)
            .is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
    {
        return Ok(Sent::Unread);
    }
    // Asking first also spares reading the file while the store is away.
    let is_stored = sender.is_stored(&warc.path(), &file, sha256)?;
    if sender.hash(&file)? != sha256 {
        return Ok(Sent::Damaged);
    }
    let stem = warc.name.trim_end_matches(".warc.gz");
    let (proof, line) = (format!("manifests/{stem}.sha256"), format!("{sha256}  {}\n", warc.path()));
    if !is_stored {
        // That line is sent last, so the store has another finished WARC of this name, as from a copy of the collection.
        let mut stored = Vec::new();
        depot.find(&proof, line.len() as u64)?.map(|mut bytes| bytes.read_to_end(&mut stored)).transpose()?;
        if earlier != Earlier::Outdated && !stored.is_empty() && stored != line.as_bytes() {
            return Err(io::Error::other(
                "the store has another finished WARC of that name; choose another prefix",
            ));
        }
        sender.store(&warc.path(), &file, sha256)?;
    }
    let index = match File::open(collection.indexes().join(format!("{stem}.cdxj"))) {
        // The harvest has merged it with the others.
        Err(error) if error.kind() == ErrorKind::NotFound => index_of(&file, &warc.name, collection)?,
        index => index?,
    };
    sender.keep(&format!("indexes/{stem}.cdxj"), &index)?;
    let mut file = tempfile::tempfile_in(&collection.state)?;
    file.write_all(line.as_bytes())?;
    sender.keep(&proof, &file)?;
    Ok(if sender.is_unread.get() { Sent::Unread } else { Sent::Checked })
}

fn index_of(mut warc: &File, name: &str, collection: &Collection) -> io::Result<File> {
    let (mut sorter, mut line) = (LineSorter::new(&collection.state), Vec::new());
    warc.rewind()?;
    for entry in index_records(Reader::new(warc)).filter_map(Result::transpose) {
        line.clear();
        entry.map_err(io::Error::other)?.write_line(name, &mut line);
        sorter.push(&line)?;
    }
    let mut index = BufWriter::new(tempfile::tempfile_in(&collection.state)?);
    sorter.finish(&mut index)?;
    Ok(index.into_inner()?)
}

struct Sender<'a> {
    depot: &'a Depot,
    stop: &'a AtomicBool,
    is_unread: Cell<bool>,
}

impl Sender<'_> {
    fn keep(&self, path: &str, mut file: &File) -> io::Result<()> {
        file.rewind()?;
        let sha256 = self.hash(file)?;
        if self.is_stored(path, file, &sha256)? { Ok(()) } else { self.store(path, file, &sha256) }
    }

    fn is_stored(&self, path: &str, file: &File, sha256: &str) -> io::Result<bool> {
        let stored = self.depot.find(path, file.metadata()?.len())?;
        stored.map_or(Ok(false), |bytes| Ok(self.hash(bytes)? == sha256))
    }

    fn store(&self, path: &str, file: &File, sha256: &str) -> io::Result<()> {
        self.depot.send(path, file, self.stop)?;
        let size = file.metadata()?.len();
        match self.depot.read(path, size, 0..size).and_then(|bytes| self.hash(bytes)) {
            Ok(stored) if stored == sha256 => Ok(()),
            Ok(_) => Err(io::Error::other(format!("{path} reads back with another SHA-256"))),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                self.is_unread.set(true);
                Ok(())
            }
            Err(error) => Err(io::Error::other(format!("{path} cannot be read back: {error}"))),
        }
    }

    fn hash(&self, bytes: impl Read) -> io::Result<String> {
        sha256_of(Stoppable(bytes, self.stop))
    }
}

struct Stoppable<'a, R>(R, &'a AtomicBool);

impl<R: Read> Read for Stoppable<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.load(Ordering::Relaxed) {
            Err(io::Error::other("it was stopped"))
        } else {
            self.0.read(buffer)
        }
    }
}
