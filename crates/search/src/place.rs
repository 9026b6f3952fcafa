//! Where an archive's search index lies, and what a search must know of it.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use messor_collection::{Context, Disk};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, in_index};

/// Changes whenever tokens or fields do. The index is derived, so one of another version is made anew.
const VERSION: u32 = 2;

#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub(crate) root: PathBuf,
    pub(crate) folder: PathBuf,
}

/// `index.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct About {
    version: u32,
    /// Keeps archives apart that share a Solr collection.
    pub(crate) archive: String,
    pub(crate) solr: Option<String>,
    /// About how many documents there are in each.
    pub(crate) languages: BTreeMap<String, u64>,
}

impl About {
    pub(crate) fn new(solr: Option<String>) -> Self {
        Self {
            version: VERSION,
            archive: format!("{:016x}", fastrand::u64(..)),
            solr,
            languages: BTreeMap::new(),
        }
    }
}

impl Place {
    pub(crate) fn of(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            folder: if root.is_file() { root.with_extension("search") } else { root.join("search") },
        }
    }

    pub(crate) fn about_path(&self) -> PathBuf {
        self.folder.join("index.json")
    }

    pub(crate) fn embedded(&self) -> PathBuf {
        self.folder.join("tantivy")
    }

    pub(crate) fn read(&self) -> Result<About> {
        let bytes = match fs::read(self.about_path()) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Err(Error::NoIndex(self.root.clone()));
            }
            read => read.cannot("read", &self.about_path())?,
        };
        let about: About = serde_json::from_slice(&bytes).map_err(in_index)?;
        if about.version == VERSION { Ok(about) } else { Err(in_index("another version of messor made it")) }
    }

    pub(crate) fn write(&self, about: &About) -> Result<()> {
        Ok(Disk::default().replace(&self.about_path(), |file| Ok(serde_json::to_writer(file, about)?))?)
    }
}

/// Those that hold this one, or are it, and have a search index.
pub fn indexed_folders_around(folder: &Path) -> Vec<PathBuf> {
    let real = folder.canonicalize().unwrap_or_default();
    let mut found = Vec::from_iter(
        [real.join("archive"), std::path::absolute(folder).unwrap_or_default()]
            .iter()
            .flat_map(|path| path.ancestors())
            .filter(|path| Place::of(path).about_path().exists())
            .filter_map(|path| path.canonicalize().ok()),
    );
    found.sort();
    found.dedup();
    found
}
