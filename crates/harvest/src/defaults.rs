//! What a command asks for: its flags, over its job file, over its collection's and its home's `defaults.toml`.

use std::path::Path;

use messor_collection::{DEFAULTS, Home};
use messor_job::Settings;

use crate::error::Result;

/// Those of a collection in a home, if it is in one.
pub fn defaults_of(collection: &Path) -> Result<Settings> {
    let Some(home) = Home::of(collection) else { return Ok(Settings::default()) };
    let [own, shared] =
        [collection, &home.root].map(|folder| Settings::read_defaults(&folder.join(DEFAULTS)));
    Ok(own?.over_defaults(&shared?))
}

/// A harvest that is resumed without its seeds keeps the settings that it has recorded.
pub(crate) fn asked_by(flags: &Settings) -> Result<Settings> {
    let asked = flags.with_job_file()?;
    match asked.out.as_deref().filter(|_| !asked.urls.is_empty() || !asked.seeds.is_empty()) {
        Some(out) => Ok(asked.over_defaults(&defaults_of(out)?)),
        None => Ok(asked),
    }
}
