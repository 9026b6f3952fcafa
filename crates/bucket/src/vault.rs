//! A folder on mounted storage.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::fs::{Advice, fadvise};

const STEP: u64 = 16 << 20;

#[derive(Clone)]
pub(crate) struct Vault(pub(crate) PathBuf);

fn make(folder: &Path) -> io::Result<()> {
    match fs::create_dir(folder) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(io::Error::other("the folder above it is missing; is the vault mounted?"))
        }
        made => made.and_then(|()| File::open(folder.parent().unwrap_or(folder))?.sync_all()),
    }
}

impl Vault {
    /// A copy here is worth nothing if this is the empty mount point, or the collection's own folder.
    pub(crate) fn check(&self, path: &str, file: &File, was_used: bool) -> io::Result<()> {
        let (copy, own) = (self.0.join(path), file.metadata()?);
        if was_used && !copy.parent().is_some_and(Path::is_dir) {
            return Err(io::Error::other("what was sent there before is missing; is the vault mounted?"));
        }
        match copy.metadata().is_ok_and(|copy| (copy.dev(), copy.ino()) == (own.dev(), own.ino())) {
            true => Err(io::Error::other("that is the collection's own file, and no copy")),
            false => Ok(()),
        }
    }

    /// The file gets its name only once it is whole and on the disk.
    pub(crate) fn send(&self, path: &str, mut file: &File, stop: &AtomicBool) -> io::Result<()> {
        let target = self.0.join(path);
        let (folder, part) = (target.parent().unwrap_or(&self.0), target.with_added_extension("part"));
        make(&self.0).and_then(|()| make(folder))?;
        let mut write = || {
            let mut copy = File::create(&part)?;
            file.rewind()?;
            while io::copy(&mut file.take(STEP), &mut copy)? > 0 {
                if stop.load(Ordering::Relaxed) {
                    return Err(io::Error::other("it was stopped"));
                }
            }
            copy.sync_all()?;
            // So that reading it back reads the vault, and not this machine's memory.
            let _ = fadvise(&copy, 0, None, Advice::DontNeed);
            fs::rename(&part, &target)
        };
        write().inspect_err(|_| drop(fs::remove_file(&part)))?;
        File::open(folder)?.sync_all()
    }

    pub(crate) fn read(&self, path: &str, size: u64, range: Range<u64>) -> io::Result<io::Take<File>> {
        let mut file = File::open(self.0.join(path))?;
        if file.metadata()?.len() != size {
            return Err(io::Error::new(
                ErrorKind::InvalidData,
                format!("the vault's copy does not have the {size} bytes that were sent"),
            ));
        }
        file.seek(SeekFrom::Start(range.start))?;
        Ok(file.take(range.end.min(size).saturating_sub(range.start)))
    }
}
