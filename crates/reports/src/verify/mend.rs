//! Restores a WARC, or its uploaded copy, from one that has the manifest's SHA-256. So nothing that was erased comes back.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use messor_bucket::{Depot, Receipt};
use messor_collection::{Collection, Disk, Hashing, finish_removal, sha256_of};
use messor_harvest::{replace_copy, uploaded_copies};

use super::{Verification, fixity};
use crate::error::{Error, Result};

/// A copy's size is not always known, and a store wants to be told.
fn read_copy(collection: &Collection, copy: &Receipt) -> io::Result<impl Read + use<>> {
    let known = collection.uploads.receipts()?.get(&copy.name).map(|receipt| receipt.size);
    let size = known.or(collection.size_on_disk(&copy.name)).unwrap_or_default();
    Depot::new(&copy.location)?.read(&copy.path(), size, 0..size)
}

/// Tells whether those bytes were the right ones, and are now the local file.
fn restore(path: &Path, sha256: &str, bytes: io::Result<impl Read>) -> Result<bool> {
    let (disk, mut is_good) = (Disk::default(), false);
    let written = disk.replace(path, |file| {
        is_good = Hashing::new(bytes?).pour_into(file)?.sha256() == sha256;
        if is_good { Ok(()) } else { Err(io::ErrorKind::InvalidData.into()) }
    });
    disk.remove(&path.with_added_extension("draft"))?;
    match written {
        Err(messor_collection::Error::File { source, .. })
            if !is_good && source.kind() != io::ErrorKind::StorageFull =>
        {
            Ok(false)
        }
        written => Ok(written.map(|()| true)?),
    }
}

impl Verification {
    /// Reads the local file and the uploaded copy of each of `names`. `folders` may hold further copies.
    pub(super) fn mend(
        &mut self,
        root: &Path,
        is_due: impl Fn(&str) -> bool,
        folders: &[PathBuf],
    ) -> Result<()> {
        let disk = Disk::default();
        let (collection, _lock) =
            Collection::claim(root, None, &disk, None).map_err(|error| match error {
                messor_collection::Error::Locked(_) => {
                    Error::Failed(format!("{} is being harvested; mend it afterwards", root.display()))
                }
                other => other.into(),
            })?;
        finish_removal(&disk, &collection)?;
        let (copies, receipts) = (uploaded_copies(&collection)?, collection.receipts()?);
        for (name, sha256) in collection.hashes()?.into_iter().filter(|(name, _)| is_due(name)) {
            let path = collection.archive().join(&name);
            let is_good = |found: &io::Result<String>| found.as_ref().is_ok_and(|found| *found == sha256);
            let uploaded =
                receipts.get(&name).map(|copy| (copy, read_copy(&collection, copy).and_then(sha256_of)));
            let is_away = !path.exists() && uploaded.is_some();
            let spoilt = uploaded.filter(|(_, found)| !is_good(found)).map(|(copy, _)| copy);
            let mut is_here = is_good(&File::open(&path).and_then(sha256_of));
            if !is_here && (!is_away || spoilt.is_some()) {
                // A link stays a link, to a file that is whole again.
                let real = path.canonicalize().unwrap_or_else(|_| path.clone());
                for copy in copies.iter().filter(|copy| copy.name == name) {
                    is_here = is_here || restore(&real, &sha256, read_copy(&collection, copy))?;
                }
                for other in
                    folders.iter().flat_map(|folder| [folder.join("archive").join(&name), folder.join(&name)])
                {
                    is_here = is_here || restore(&real, &sha256, File::open(other))?;
                }
                if is_here && !is_away {
                    self.note_mended(&collection, format!("archive/{name}"), &sha256)?;
                }
            }
            match spoilt
                .filter(|_| is_here)
                .map(|copy| (copy, replace_copy(&collection, &disk, copy, &sha256)))
            {
                Some((copy, Ok(()))) => {
                    self.note_mended(&collection, copy.url(), &sha256)?;
                    is_away.then(|| disk.remove(&path)).transpose()?;
                }
                Some((_, Err(error))) => {
                    self.find(&path, format!("its uploaded copy is damaged or missing: {error}"))
                }
                None => {}
            }
        }
        Ok(())
    }

    fn note_mended(&mut self, collection: &Collection, file: String, sha256: &str) -> Result<()> {
        self.mended.push(file.clone());
        fixity::note(collection, file, "mended", Some(sha256.into()))
    }
}
