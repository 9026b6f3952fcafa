//! The rules of several files as one: what any of them withholds is withheld.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Aim;
use super::rule_set::RuleSet;
use crate::stamp::Stamp;

/// The access rules at one moment. The default withholds nothing.
#[derive(Debug, Default)]
pub struct Rules(Vec<(PathBuf, Arc<RuleSet>)>);

impl Rules {
    pub(super) fn of<'a>(files: impl IntoIterator<Item = (&'a Path, &'a Arc<RuleSet>)>) -> Self {
        let in_force = files.into_iter().filter(|(_, set)| !set.is_empty());
        Self(in_force.map(|(path, set)| (path.to_owned(), set.clone())).collect())
    }

    fn sets(&self) -> impl Iterator<Item = &RuleSet> {
        self.0.iter().map(|(_, set)| &**set)
    }

    /// Whether they withhold nothing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The files that withhold anything.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|(path, _)| &**path)
    }

    /// Each file, with its blocks' lines and the keys that they are aimed at.
    pub(crate) fn aims(&self) -> impl Iterator<Item = (&Path, &[(usize, Aim)])> {
        self.files().zip(self.sets().map(RuleSet::aims))
    }

    /// The longest period, as the operator wrote it.
    pub fn embargo(&self) -> Option<&str> {
        self.sets().min_by_key(|set| set.newest_shown())?.embargo()
    }

    pub fn newest_shown(&self) -> Stamp {
        self.sets().map(RuleSet::newest_shown).min().unwrap_or(Stamp::LATEST)
    }

    pub fn blocks(&self, url: &str) -> bool {
        self.sets().any(|set| set.blocks(url))
    }

    /// A capture's key says more than its URL if it is a POST's, and less if a session id was cut out of it.
    pub fn blocks_capture(&self, key: &str, url: &str) -> bool {
        self.sets().any(|set| set.blocks_capture(key, url))
    }

    /// A start of `key` such that all index lines with it are blocked. `None` does not mean that it is shown.
    pub(crate) fn blocked_start(&self, key: &str) -> Option<String> {
        self.sets().find_map(|set| set.blocked_start(key))
    }
}
