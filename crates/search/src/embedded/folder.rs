//! The index's folder as its writer sees it.
//!
//! A merge reads its segments once, from end to end. If they were mapped, all of that would count as its memory.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tantivy::directory::error::{DeleteError, LockError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    Directory, DirectoryLock, FileHandle, FileSlice, Lock, MmapDirectory, WatchCallback, WatchHandle,
    WritePtr,
};

use crate::error::{Result, in_index};

/// Postings, positions and stored texts, which are asked for piece by piece.
const LARGE_FILES: [&str; 3] = ["idx", "pos", "store"];

#[derive(Clone, Debug)]
pub(super) struct Folder {
    path: PathBuf,
    mapped: MmapDirectory,
}

impl Folder {
    pub(super) fn open(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), mapped: MmapDirectory::open(path).map_err(in_index)? })
    }
}

impl Directory for Folder {
    fn get_file_handle(&self, name: &Path) -> std::result::Result<Arc<dyn FileHandle>, OpenReadError> {
        if !LARGE_FILES.iter().any(|ending| name.extension() == Some(ending.as_ref())) {
            return self.mapped.get_file_handle(name);
        }
        match FileSlice::open(&self.path.join(name)) {
            Ok(file) => Ok(Arc::new(file)),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Err(OpenReadError::FileDoesNotExist(name.into()))
            }
            Err(error) => Err(OpenReadError::wrap_io_error(error, name.into())),
        }
    }

    fn delete(&self, name: &Path) -> std::result::Result<(), DeleteError> {
        self.mapped.delete(name)
    }

    fn exists(&self, name: &Path) -> std::result::Result<bool, OpenReadError> {
        self.mapped.exists(name)
    }

    fn open_write(&self, name: &Path) -> std::result::Result<WritePtr, OpenWriteError> {
        self.mapped.open_write(name)
    }

    fn atomic_read(&self, name: &Path) -> std::result::Result<Vec<u8>, OpenReadError> {
        self.mapped.atomic_read(name)
    }

    fn atomic_write(&self, name: &Path, bytes: &[u8]) -> io::Result<()> {
        self.mapped.atomic_write(name, bytes)
    }

    fn sync_directory(&self) -> io::Result<()> {
        self.mapped.sync_directory()
    }

    fn acquire_lock(&self, lock: &Lock) -> std::result::Result<DirectoryLock, LockError> {
        self.mapped.acquire_lock(lock)
    }

    fn watch(&self, callback: WatchCallback) -> tantivy::Result<WatchHandle> {
        self.mapped.watch(callback)
    }
}
