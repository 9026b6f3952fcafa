//! The job of a patch: single URLs, fetched under the rules of a collection's last harvest.

use std::path::Path;

use super::settings::{Browser, ScopeChoice, Settings};
use crate::collection::{Collection, JOB};
use crate::error::{Error, Result};
use crate::inspect::{State, status};

impl Settings {
    /// The last harvest's courtesy, identity, exclusions and network, under those of the job file `config`.
    pub fn for_patch(root: &Path, config: Option<&Path>) -> Result<Self> {
        let collection = Collection::at(root);
        let mut settings = config.map(Self::read).transpose()?.unwrap_or_default();
        if let Some(last) = collection.current()? {
            let is_finished = match last.has_state() {
                true => status(root)?.state == State::Finished,
                false => last.has_summary(),
            };
            if !is_finished {
                let root = root.display();
                return Err(Error::Usage(format!(
                    "{root} has an unfinished harvest; finish it before a patch"
                )));
            }
            settings = settings.over(&Self::read(&last.folder.join(JOB))?)?;
        }
        Ok(Self {
            urls: Vec::new(),
            out: Some(root.to_owned()),
            scope: Some(ScopeChoice::Page),
            suffix: Vec::new(),
            include: Vec::new(),
            browser: Some(Browser::Never),
            only_new: None,
            every: None,
            retry_failed: None,
            patch: Some(true),
            ..settings
        })
    }

    /// With only the seeds in `list`. If `continues`, they are added to the last harvest.
    pub fn with_seed_list(&self, list: &Path, continues: bool) -> Self {
        Self { seeds: vec![list.to_owned()], reopen: continues.then_some(true), ..self.clone() }
    }
}
