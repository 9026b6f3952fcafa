//! Every step that changes a collection passes through here, so a test can cut the power before any of them.

use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Context, Error, Result};

/// What is about to happen.
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    Write,
    Sync(&'a Path),
    SyncFolder(&'a Path),
    Rename(&'a Path, &'a Path),
    Remove(&'a Path),
    /// The state's transaction, which SQLite makes all or nothing.
    Commit,
}

type Hook = dyn Fn(Step) -> io::Result<()> + Send + Sync;

#[derive(Clone, Default)]
pub struct Disk(pub Option<Arc<Hook>>);

impl Disk {
    pub fn before(&self, step: Step) -> io::Result<()> {
        self.0.as_ref().map_or(Ok(()), |hook| hook(step))
    }

    /// Opens a file for adding to its end, creating it if need be.
    pub fn append_to(&self, path: &Path) -> Result<Appender> {
        self.unshare(path)?;
        let open = || File::options().read(true).append(true).create(true).open(path);
        let file = self.before(Step::Write).and_then(|()| open()).cannot("open", path)?;
        let length = file.metadata().cannot("open", path)?.len();
        let out = BufWriter::with_capacity(256 << 10, HookedFile { file, disk: self.clone() });
        Ok(Appender { out, path: path.to_owned(), length, synced: None })
    }

    /// Gives `path` the content that `fill` writes, or leaves it as it was.
    pub fn replace(&self, path: &Path, fill: impl FnOnce(&mut Appender) -> io::Result<()>) -> Result<()> {
        let draft = path.with_added_extension("draft");
        self.remove(&draft)?;
        let mut file = self.append_to(&draft)?;
        fill(&mut file).cannot("write", path)?;
        file.sync()?;
        self.rename(&draft, path)
    }

    /// Makes a file our own before it is changed. A snapshot made of hard links shares it with another
    /// collection, where it may be a finished WARC by now.
    pub fn unshare(&self, path: &Path) -> Result<()> {
        if path.metadata().is_ok_and(|file| file.nlink() > 1) {
            self.replace(path, |copy| io::copy(&mut File::open(path)?, copy).map(drop))?;
        }
        Ok(())
    }

    /// Renames durably.
    pub fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        self.before(Step::Rename(from, to)).and_then(|()| fs::rename(from, to)).cannot("rename", from)?;
        self.sync_folder_of(to)
    }

    /// Removes a file if it is there.
    pub fn remove(&self, path: &Path) -> Result<()> {
        if !path.exists() {
            return Ok(());
        }
        self.before(Step::Remove(path)).and_then(|()| fs::remove_file(path)).cannot("remove", path)
    }

    pub fn sync_folder_of(&self, path: &Path) -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        self.before(Step::SyncFolder(folder))
            .and_then(|()| File::open(folder)?.sync_all())
            .cannot("sync", folder)
    }

    pub fn truncate(&self, path: &Path, length: u64) -> Result<()> {
        self.unshare(path)?;
        let cut = || {
            self.before(Step::Write)?;
            let file = File::options().write(true).open(path)?;
            file.set_len(length)?;
            self.before(Step::Sync(path))?;
            file.sync_all()
        };
        cut().cannot("cut", path)
    }
}

struct HookedFile {
    file: File,
    disk: Disk,
}

impl Write for HookedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.disk.before(Step::Write)?;
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A file that only grows.
pub struct Appender {
    out: BufWriter<HookedFile>,
    pub path: PathBuf,
    pub length: u64,
    synced: Option<u64>,
}

impl Appender {
    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).cannot("write", &self.path)
    }

    /// Like `sync`, and makes sure that the path still leads to all that was written. A file that was removed
    /// or replaced is still held open, and is written back.
    pub fn sync_in_place(&mut self) -> Result<()> {
        self.sync()?;
        let HookedFile { file, disk } = self.out.get_ref();
        let held = file.metadata().cannot("read", &self.path)?;
        if held.len() != self.length {
            return Err(Error::Changed { path: self.path.clone(), length: held.len(), written: self.length });
        }
        if !self.path.metadata().is_ok_and(|named| (named.dev(), named.ino()) == (held.dev(), held.ino())) {
            let mut content = file;
            disk.replace(&self.path, |copy| {
                content.rewind().and_then(|()| io::copy(&mut content, copy)).map(drop)
            })?;
            *self = disk.append_to(&self.path)?;
        }
        Ok(())
    }

    pub fn sync(&mut self) -> Result<()> {
        if self.synced != Some(self.length) {
            self.out.flush().cannot("write", &self.path)?;
            let HookedFile { file, disk } = self.out.get_ref();
            disk.before(Step::Sync(&self.path)).and_then(|()| file.sync_data()).cannot("sync", &self.path)?;
            self.synced = Some(self.length);
        }
        Ok(())
    }
}

impl Write for Appender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).inspect(|&written| self.length += written as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// The free and total bytes of the file system that holds `path`.
pub fn space(path: &Path) -> Option<(u64, u64)> {
    let space = rustix::fs::statvfs(path).ok().filter(|space| space.f_blocks > 0)?;
    Some((space.f_bavail.saturating_mul(space.f_frsize), space.f_blocks.saturating_mul(space.f_frsize)))
}
