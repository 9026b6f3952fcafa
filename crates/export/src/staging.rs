//! A folder that gets its name only once it is whole.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use messor_collection::IoContext;
use tempfile::TempDir;

use crate::Error;

pub(crate) struct Staging {
    pub(crate) folder: PathBuf,
    target: PathBuf,
    scratch: TempDir,
}

impl Staging {
    /// `target` must be new or empty, and lie outside `root`.
    pub(crate) fn new(root: &Path, target: &Path) -> Result<Self, Error> {
        let target = std::path::absolute(target)?;
        let beside = target.parent().unwrap_or(&target);
        let place = beside.canonicalize().cannot("write into", beside.display())?;
        if target.exists() && !target.read_dir().is_ok_and(|mut names| names.next().is_none()) {
            return Err(Error::Usage(format!("{} exists already", target.display())));
        } else if place.starts_with(root.canonicalize()?) {
            return Err(Error::Usage(format!("{} would lie inside the archive", target.display())));
        }
        let scratch = tempfile::Builder::new()
            .prefix(".export-")
            .tempdir_in(beside)
            .cannot("write into", beside.display())?;
        let folder = scratch.path().join("whole");
        fs::create_dir(&folder).cannot("create", folder.display())?;
        Ok(Self { folder, target, scratch })
    }

    pub(crate) fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub(crate) fn finish(self) -> Result<(), Error> {
        let beside = self.target.parent().unwrap_or(&self.target);
        Ok(fs::rename(&self.folder, &self.target)
            .and_then(|()| File::open(beside)?.sync_all())
            .cannot("write", self.target.display())?)
    }
}
