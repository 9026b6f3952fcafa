//! The rules of several files as one: what any of them withholds is withheld. In a home, a collection's own files
//! hold only for its captures.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Aim;
use super::rule_set::RuleSet;
use crate::stamp::Stamp;

/// The access rules at one moment. The default withholds nothing.
#[derive(Debug, Default)]
pub struct Rules(Vec<RuleFile>);

#[derive(Debug)]
struct RuleFile {
    path: PathBuf,
    set: Arc<RuleSet>,
    /// The one that it is confined to.
    collection: Option<PathBuf>,
}

impl Rules {
    pub(super) fn of<'a>(
        files: impl IntoIterator<Item = (&'a Path, &'a Arc<RuleSet>, Option<&'a PathBuf>)>,
    ) -> Self {
        let in_force = files.into_iter().filter(|(_, set, _)| !set.is_empty());
        Self(
            in_force
                .map(|(path, set, only)| RuleFile {
                    path: path.to_owned(),
                    set: set.clone(),
                    collection: only.cloned(),
                })
                .collect(),
        )
    }

    fn sets(&self) -> impl Iterator<Item = &RuleSet> {
        self.0.iter().map(|file| &*file.set)
    }

    fn common_sets(&self) -> impl Iterator<Item = &RuleSet> {
        self.0.iter().filter(|file| file.collection.is_none()).map(|file| &*file.set)
    }

    /// Whether a collection's own rules withhold a capture. One whose `places` are unknown is under all of them.
    pub(crate) fn withholds_locally(
        &self,
        key: &str,
        url: &str,
        stamp: Stamp,
        places: impl Fn() -> Option<[PathBuf; 2]>,
    ) -> bool {
        self.0.iter().any(|RuleFile { set, collection, .. }| {
            collection.as_ref().is_some_and(|collection| {
                (stamp > set.newest_shown() || set.blocks_capture(key, url))
                    && places().is_none_or(|places| places.iter().any(|place| place.starts_with(collection)))
            })
        })
    }

    /// Whether they withhold nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The files that withhold anything.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|file| &*file.path)
    }

    /// Each file, with its blocks' lines and the keys that they are aimed at.
    pub(crate) fn aims(&self) -> impl Iterator<Item = (&Path, &[(usize, Aim)])> {
        self.files().zip(self.sets().map(RuleSet::aims))
    }

    /// The longest period, as the operator wrote it.
    pub fn embargo(&self) -> Option<&str> {
        self.sets().min_by_key(|set| set.newest_shown())?.embargo()
    }

    /// No later capture is shown of any collection.
    pub fn newest_shown(&self) -> Stamp {
        self.common_sets().map(RuleSet::newest_shown).min().unwrap_or(Stamp::LATEST)
    }

    /// Up to here no embargo holds.
    pub fn newest_shown_everywhere(&self) -> Stamp {
        self.sets().map(RuleSet::newest_shown).min().unwrap_or(Stamp::LATEST)
    }

    /// In any collection.
    pub fn blocks(&self, url: &str) -> bool {
        self.sets().any(|set| set.blocks(url))
    }

    /// A capture's key says more than its URL if it is a POST's, and less if a session id was cut out of it.
    pub fn blocks_capture(&self, key: &str, url: &str) -> bool {
        self.common_sets().any(|set| set.blocks_capture(key, url))
    }

    /// A start of `key` such that all index lines with it are blocked. `None` does not mean that it is shown.
    pub(crate) fn blocked_start(&self, key: &str) -> Option<String> {
        self.common_sets().find_map(|set| set.blocked_start(key))
    }
}
