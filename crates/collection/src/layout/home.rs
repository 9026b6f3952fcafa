//! A home: a folder of collections, and what they share.

use std::path::{Path, PathBuf};

use super::{OWNER_REQUESTS, names_in};
use crate::error::Result;
use crate::journal::Journal;

/// Its presence makes a folder a home.
pub const HOME_SETTINGS: &str = "home.toml";
pub const DEFAULTS: &str = "defaults.toml";
const COLLECTIONS: &str = "collections";
const TRIALS: &str = "trials";

#[derive(Clone, Debug)]
pub struct Home {
    pub root: PathBuf,
}

impl Home {
    pub fn at(root: &Path) -> Option<Self> {
        root.join(HOME_SETTINGS).is_file().then(|| Self { root: root.to_owned() })
    }

    /// The one that a collection lies in, by the path given or by its real one. The collection need not exist yet.
    pub fn of(collection: &Path) -> Option<Self> {
        let around = |path: PathBuf| {
            let is_shelf = |folder: &&Path| folder.ends_with(COLLECTIONS) || folder.ends_with(TRIALS);
            path.ancestors().skip(1).filter(is_shelf).find_map(|folder| Self::at(folder.parent()?))
        };
        let given = std::path::absolute(collection).ok()?;
        let real = given
            .ancestors()
            .find_map(|known| Some(known.canonicalize().ok()?.join(given.strip_prefix(known).ok()?)));
        // `a/..` does not lie in `a`.
        let is_plain = !given.components().any(|part| part == std::path::Component::ParentDir);
        is_plain.then_some(given).and_then(around).or_else(|| around(real?))
    }

    pub fn shelf(&self) -> PathBuf {
        self.root.join(COLLECTIONS)
    }

    /// Where a target is tried on a few pages. Nothing there is part of the archive.
    pub fn trials(&self) -> PathBuf {
        self.root.join(TRIALS)
    }

    pub fn state(&self) -> PathBuf {
        self.root.join("state")
    }

    /// Those that have been harvested into, by name.
    pub fn collections(&self) -> Result<Vec<PathBuf>> {
        begun_in(&self.shelf())
    }

    /// The same with the trials, which sites have had requests from too.
    pub fn with_trials(&self) -> Result<Vec<PathBuf>> {
        Ok([self.collections()?, begun_in(&self.trials())?].concat())
    }

    /// Where new ones go.
    pub fn owner_requests(&self) -> Journal {
        Journal::at(self.root.join(OWNER_REQUESTS))
    }

    /// With those that collections have brought along.
    pub fn all_owner_requests(&self) -> Result<Vec<Journal>> {
        let brought =
            names_in(&self.shelf())?.into_iter().map(|name| self.shelf().join(name).join(OWNER_REQUESTS));
        Ok(brought.filter(|path| path.is_file()).map(Journal::at).chain([self.owner_requests()]).collect())
    }
}

fn begun_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let has_harvest = |root: &PathBuf| {
        std::fs::read_dir(root.join("harvests")).is_ok_and(|mut names| names.next().is_some())
    };
    Ok(names_in(folder)?.into_iter().map(|name| folder.join(name)).filter(has_harvest).collect())
}

/// A home's collections, or else the folder itself.
pub fn collections_in(root: &Path) -> Result<Vec<PathBuf>> {
    Home::at(root).map_or_else(|| Ok(vec![root.to_owned()]), |home| home.collections())
}
