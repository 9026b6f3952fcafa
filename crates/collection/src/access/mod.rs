//! Access rules: which files hold them, and what they withhold.
//!
//! An `access.toml` holds for every WARC below its folder, whichever folder was named to reach that WARC.
//! A WARC's rules are in force before any of its captures can be found.

mod blocks;
mod file;
mod folders;
mod rule_set;
mod rules;
mod sessions;
mod terms;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Mutex, RwLock};

use crate::error::{Error, Result};
pub(crate) use blocks::Aim;
pub use blocks::page_behind;
use file::AccessFile;
pub(crate) use folders::Folders;
use rules::RuleFile;
pub use rules::{Closure, Rules, Subject};

const NAME: &str = "access.toml";

/// Where an archive's rules come from.
pub struct Access {
    /// By their folders. None is ever dropped, since a file that has gone leaves its rules in force.
    files: Mutex<BTreeMap<PathBuf, AccessFile>>,
    /// `None` while a file cannot be read or has a mistake. Apart, so that no reader waits while one is parsed.
    rules: RwLock<Option<Arc<Rules>>>,
    /// Whether the rules are those of the folders that the WARCs lie in.
    follows_warcs: bool,
    collections: Mutex<BTreeSet<PathBuf>>,
}

impl Access {
    /// The rules of the `named` file alone, or else those that the WARCs in `root` lie under.
    pub fn open(root: &Path, named: Option<&Path>) -> Result<Self> {
        let first = named.map_or_else(|| Ok(AccessFile::at(root.join(NAME))), AccessFile::named)?;
        let files = Mutex::new([(root.canonicalize().unwrap_or_default(), first)].into());
        let access = Self {
            files,
            rules: RwLock::default(),
            follows_warcs: named.is_none(),
            collections: Mutex::default(),
        };
        access.refresh(Duration::ZERO)?;
        let mut folders = Folders::default();
        folders.add_around(root);
        access.cover(folders)?;
        Ok(access)
    }

    /// No rules, for the operator's own checks and preservation copies.
    pub fn unrestricted() -> Self {
        Self {
            files: Mutex::default(),
            rules: RwLock::new(Some(Arc::default())),
            follows_warcs: false,
            collections: Mutex::default(),
        }
    }

    /// `None` while they are unknown: nothing may be shown then.
    pub fn rules(&self) -> Option<Arc<Rules>> {
        self.rules.read().clone()
    }

    /// Says whether there are new rules. A file that changed within `settling` may be half saved, and waits.
    pub fn refresh(&self, settling: Duration) -> Result<bool> {
        let mut files = self.files.lock();
        let (mut has_changed, mut problem) = (false, None::<Error>);
        for file in files.values_mut() {
            match file.refresh(settling) {
                Ok(is_new) => has_changed |= is_new,
                // A file that closes the archive is the one to tell of.
                Err(error) if problem.is_none() || file.rules().is_none() => problem = Some(error),
                Err(_) => {}
            }
        }
        self.publish(&files);
        problem.map_or(Ok(has_changed), Err)
    }

    /// Adds the rules of the folders that are new.
    pub(crate) fn cover(&self, folders: Folders) -> Result<()> {
        let (mut files, mut outcome) = (self.files.lock(), Ok(()));
        self.collections.lock().extend(folders.collections);
        for folder in folders.found.into_iter().filter(|_| self.follows_warcs) {
            files.entry(folder).or_insert_with_key(|folder| {
                let mut file = AccessFile::at(folder.join(NAME));
                if let Err(error) = file.refresh(Duration::ZERO) {
                    outcome = Err(error);
                }
                file
            });
        }
        self.publish(&files);
        outcome
    }

    fn publish(&self, files: &BTreeMap<PathBuf, AccessFile>) {
        // Only unrestricted access has no file, and it does not close what was captured with a secret either.
        if files.is_empty() {
            return;
        }
        let collections = self.collections.lock();
        let collection_of = |folder: &Path| folder.ancestors().find_map(|folder| collections.get(folder));
        let sets: Option<Vec<_>> = files
            .iter()
            .map(|(folder, file)| {
                Some(RuleFile {
                    path: file.path().to_owned(),
                    set: file.rules()?.clone(),
                    folder: if self.follows_warcs { folder.clone() } else { "/".into() },
                    collection: collection_of(folder).cloned(),
                })
            })
            .collect();
        *self.rules.write() = sets.map(|sets| Arc::new(Rules::of(sets)));
    }
}
