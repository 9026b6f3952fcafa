//! The file of access rules. Only a file that has never been there means that there are none.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::rule_set::RuleSet;
use crate::error::Error;
use crate::version::Version;

const MAX_SIZE: u64 = 64 << 20;

/// A file of access rules, as it was last read.
#[derive(Default)]
pub(super) struct AccessFile {
    path: PathBuf,
    version: Option<Version>,
    rules: Arc<RuleSet>,
    /// The operator has changed them, and it is not known to what.
    is_broken: bool,
}

impl AccessFile {
    /// It has no rules until it is refreshed.
    pub(super) fn at(path: PathBuf) -> Self {
        Self { path, ..Self::default() }
    }

    /// A file that the operator named has to be there.
    pub(super) fn named(path: &Path) -> Result<Self, Error> {
        let file = Self::at(path.to_owned());
        if file.is_absent() { Err(file.wrong("there is no such file")) } else { Ok(file) }
    }

    /// Where the rules come from.
    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// `None` while the file cannot be read or has a mistake: nothing may be shown then.
    pub(super) fn rules(&self) -> Option<&Arc<RuleSet>> {
        (!self.is_broken).then_some(&self.rules)
    }

    /// Says whether there are new rules. A file that changed within `settling` may be half saved, and waits.
    pub(super) fn refresh(&mut self, settling: Duration) -> Result<bool, Error> {
        let version = Version::at(&self.path);
        if version.is_none() && self.is_absent() {
            return match self.version.is_some() || self.is_broken {
                true => Err(self.wrong("it has gone; an empty file lifts all rules")),
                false => Ok(false),
            };
        }
        let can_wait =
            |now: Version| Some(now) == self.version && !self.is_broken || now.is_younger_than(settling);
        if version.is_some_and(can_wait) {
            return Ok(false);
        }
        (self.version, self.is_broken) = (version, true);
        (self.rules, self.is_broken) = (Arc::new(self.read()?), false);
        Ok(true)
    }

    /// A link that leads nowhere is not absent.
    fn is_absent(&self) -> bool {
        let error = fs::symlink_metadata(&self.path).err().map(|error| error.kind());
        matches!(error, Some(ErrorKind::NotFound | ErrorKind::NotADirectory))
    }

    fn read(&self) -> Result<RuleSet, Error> {
        let unreadable = |error| self.wrong(&format!("the access rules cannot be read: {error}"));
        let file = fs::metadata(&self.path).map_err(unreadable)?;
        if file.len() > MAX_SIZE {
            return Err(self.wrong("access rules may have 64 MiB at most"));
        }
        let bytes = fs::read(&self.path).map_err(unreadable)?;
        let (text, _, has_errors) = encoding_rs::UTF_8.decode(&bytes);
        let rules = RuleSet::parse(&text).map_err(|problem| self.wrong(&problem))?;
        // A URL with a letter that was misread would block nothing.
        let is_misread = |line: &str| line.split('#').next().is_some_and(|rule| rule.contains('\u{fffd}'));
        match text.lines().position(is_misread).filter(|_| has_errors) {
            Some(at) => {
                Err(self.wrong(&format!("line {}: this is not UTF-8; save the file as UTF-8", at + 1)))
            }
            None => Ok(rules),
        }
    }

    fn wrong(&self, problem: &str) -> Error {
        Error::BadRules { path: self.path.clone(), problem: problem.to_owned() }
    }
}
