//! Takes a collection for writing: its lock, and a state that no other collection uses.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Collection;
use crate::disk::Disk;
use crate::error::{Context, Error, Result};

const LOCK: &str = "state/lock";
/// In a collection: its `--state-dir`.
const MOVED_TO: &str = "state/moved-to";
/// In a `--state-dir`: the collection that it serves.
const BELONGS_TO: &str = "belongs-to";

fn path_in(file: &Path) -> Option<PathBuf> {
    fs::read(file).ok().map(|bytes| OsString::from_vec(bytes).into())
}

/// Also under two names, as across a bind mount.
fn is_same_folder(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|folder| (folder.dev(), folder.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

/// The collection other than `root` that keeps its state in this folder.
fn other_user(state: &Path, root: &Path) -> Option<PathBuf> {
    let owner = path_in(&state.join(BELONGS_TO))?;
    let uses_it = path_in(&owner.join(MOVED_TO)).is_some_and(|its_state| is_same_folder(&its_state, state));
    (uses_it && !is_same_folder(&owner, root)).then_some(owner)
}

/// A copy of a collection names the original's `--state-dir`, which says nothing true of the copy.
pub(super) fn state_of(root: &Path) -> PathBuf {
    let moved = path_in(&root.join(MOVED_TO)).filter(|state| other_user(state, root).is_none());
    moved.unwrap_or_else(|| root.join("state"))
}

fn lock(root: &Path, held: Option<File>) -> Result<File> {
    let path = root.join(LOCK);
    let open = || File::options().append(true).create(true).open(&path).cannot("open", &path);
    let lock = held.map_or_else(open, Ok)?;
    // `status` holds the lock for an instant.
    let mut tries =
        (0..10).map(|wait| (std::thread::sleep(Duration::from_millis(wait * 5)), lock.try_lock()).1);
    match tries.find(|result| !matches!(result, Err(TryLockError::WouldBlock))) {
        Some(result) => result.map_err(io::Error::from).cannot("lock", &path).map(|()| lock),
        None => Err(Error::Locked(root.to_owned())),
    }
}

impl Collection {
    /// Makes the folders and takes the lock, which holds until the file is dropped or the process dies.
    /// `held` is that lock, if the caller has it already.
    pub fn claim(
        root: &Path,
        state_dir: Option<&Path>,
        disk: &Disk,
        held: Option<File>,
    ) -> Result<(Self, File)> {
        if super::Home::at(root).is_some() {
            return Err(Error::IsHome(root.to_owned()));
        }
        for folder in ["archive", "indexes", "harvests", "state"].map(|name| root.join(name)) {
            fs::create_dir_all(&folder).cannot("create", &folder)?;
        }
        let lock = lock(root, held)?;
        disk.sync_folder_of(&root.join("archive"))?;
        let found = Self::at(root);
        let state = state_dir.unwrap_or(&found.state);
        fs::create_dir_all(state).cannot("create", state)?;
        let is_inside = is_same_folder(state, &root.join("state"));
        let state =
            if is_inside { root.join("state") } else { state.canonicalize().cannot("open", state)? };
        let claimed = Self { state, ..found.clone() };
        claimed.check_nothing_is_left_behind(&found)?;
        if is_inside {
            disk.remove(&root.join(MOVED_TO))?;
        } else {
            claimed.adopt_state(disk, is_same_folder(&claimed.state, &found.state))?;
        }
        Ok((claimed, lock))
    }

    /// `found` is the same collection with the state that it had so far.
    fn check_nothing_is_left_behind(&self, found: &Self) -> Result<()> {
        let Some(harvest) = found.current()?.filter(|last| !self.harvest(&last.name).has_state()) else {
            return Ok(());
        };
        if harvest.has_state() {
            return Err(Error::StateLeftBehind { from: found.state.clone(), to: self.state.clone() });
        }
        let shared = path_in(&self.root.join(MOVED_TO))
            .and_then(|state| Some((other_user(&state, &self.root)?, state)));
        match shared.filter(|_| !harvest.has_summary()) {
            Some((original, state)) => Err(Error::SharedState { copy: self.root.clone(), original, state }),
            None => Ok(()),
        }
    }

    /// Another collection's history would make revisits here of captures that only it holds.
    fn adopt_state(&self, disk: &Disk, is_known: bool) -> Result<()> {
        let (mark, own) = (self.state.join(BELONGS_TO), self.root.canonicalize().cannot("open", &self.root)?);
        let owner = path_in(&mark);
        if let Some(owner) = owner.as_ref() {
            // It may have been moved here, or copied together with its state.
            let is_ours = || -> Result<bool> {
                let harvests = self.harvests()?;
                Ok(*owner == own && !harvests.is_empty()
                    || harvests.iter().any(|known| known.database.exists()))
            };
            if other_user(&self.state, &self.root).is_some() || !is_known && !is_ours()? {
                return Err(Error::ForeignState { state: self.state.clone(), owner: owner.clone() });
            }
        }
        if owner.as_ref() != Some(&own) {
            disk.replace(&mark, |file| file.write_all(own.as_os_str().as_bytes()))?;
        }
        match is_known {
            true => Ok(()),
            false => disk
                .replace(&self.root.join(MOVED_TO), |file| file.write_all(self.state.as_os_str().as_bytes())),
        }
    }

    pub fn is_being_crawled(&self) -> bool {
        let lock = File::open(self.root.join(LOCK));
        lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}
