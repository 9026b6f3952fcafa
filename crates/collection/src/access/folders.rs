//! The folders whose rules hold for a file.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The folders that some paths lie in, at any depth and on both sides of every link on the way.
#[derive(Default)]
pub(crate) struct Folders {
    visited: HashSet<PathBuf>,
    /// Each under its canonical name.
    pub(super) found: BTreeSet<PathBuf>,
    /// Those of a home that is served, whose rules are their own.
    pub(crate) collections: BTreeSet<PathBuf>,
}

impl Folders {
    /// A folder counts as lying in itself.
    pub(crate) fn add_around(&mut self, path: &Path) {
        let Some(path) = std::path::absolute(path).ok().filter(|path| self.visited.insert(path.clone()))
        else {
            return;
        };
        // This also ends the search at a circle of links.
        let Ok(real) = path.canonicalize() else { return };
        match path.file_name().and(path.parent()) {
            Some(parent) => {
                // A final slash would make the system follow the link.
                if let Ok(target) = fs::read_link(path.components().as_path()) {
                    self.add_around(&parent.join(target));
                }
                self.add_around(parent);
            }
            // `a/..` does not lie in `a`.
            None => self.add_around(&real),
        }
        self.found.extend(real.is_dir().then_some(real));
    }
}
