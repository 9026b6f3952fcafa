//! Brings a harvest's files back to its last commit. It may itself be interrupted at any point.
//!
//! What was written after that commit is fetched again, so it must leave the archive. It is moved to
//! the harvest's `cut-tails` folder, never deleted.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::path::Path;

use messor_collection::{Collection, Context, Disk, Harvest, finish, names_in, open_path};

use super::misfit::{misfit, take_as_found};
use crate::error::{Misfit, Result};
use crate::state::{Checkpoint, Files};

/// Gives the files as they then are. A state that does not fit the archive is refused, unless `goes_on_anyway`.
pub(super) fn recover(
    disk: &Disk,
    collection: &Collection,
    harvest: &Harvest,
    checkpoint: &Checkpoint,
    goes_on_anyway: bool,
) -> Result<Files> {
    let files = match misfit(collection, harvest, checkpoint)? {
        None => checkpoint.files.clone(),
        Some(Misfit::StateIsOlder { .. }) if goes_on_anyway => {
            take_as_found(disk, collection, harvest, &checkpoint.files)?
        }
        Some(misfit) => return Err(misfit.into()),
    };
    for warc in &files.warcs {
        let open = open_path(collection, &warc.name);
        if open.exists() {
            cut(disk, &open, warc.length, Some(harvest))?;
        }
        if warc.full {
            finish(disk, collection, &warc.name, None)?;
        } else {
            cut(disk, &collection.unsorted_index(&warc.name), warc.index_length, None)?;
        }
    }
    for (folder, suffix, keep_in) in
        [(collection.archive(), ".open", Some(harvest)), (collection.state.clone(), ".unsorted", None)]
    {
        for name in names_in(&folder)? {
            let warc = name.strip_suffix(suffix).filter(|warc| warc.starts_with(&harvest.warc_prefix()));
            if warc.is_some_and(|warc| files.warcs.iter().all(|committed| committed.name != warc)) {
                cut(disk, &folder.join(&name), 0, keep_in)?;
                disk.remove(&folder.join(&name))?;
            }
        }
    }
    // An operator may have moved the log away, which costs the harvest nothing.
    let log_length = fs::metadata(harvest.log()).map_or(0, |log| log.len());
    if log_length > files.log_length {
        cut(disk, &harvest.log(), files.log_length, Some(harvest))?;
    }
    Ok(files)
}

fn cut(disk: &Disk, path: &Path, committed: u64, keep_in: Option<&Harvest>) -> Result<()> {
    let length = fs::metadata(path).cannot("resume with", path)?.len();
    if length < committed {
        return Err(
            messor_collection::Error::Changed { path: path.to_owned(), length, written: committed }.into()
        );
    }
    if length == committed {
        return Ok(());
    }
    if let Some(harvest) = keep_in {
        let folder = harvest.folder.join("cut-tails");
        fs::create_dir_all(&folder).cannot("create", &folder)?;
        disk.sync_folder_of(&folder)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let number = names_in(&folder)?.iter().filter(|name| name.ends_with(".tail")).count();
        disk.replace(&folder.join(format!("{number:04}-{name}-from-{committed}.tail")), |tail| {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(committed))?;
            io::copy(&mut file, tail).map(drop)
        })?;
    }
    Ok(disk.truncate(path, committed)?)
}
