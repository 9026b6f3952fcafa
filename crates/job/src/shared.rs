//! The settings that all workers of a cluster must agree on, and those that each has for itself.

use std::time::Duration;

use itertools::Itertools;
use toml::{Table, Value};

use crate::error::{Error, Result};
use crate::job::{Job, value};
use crate::options::Kept;
use crate::settings::{OPTIONS, Settings};

fn shown(value: Option<&Value>) -> String {
    match value {
        None => "not set".into(),
        Some(Value::Array(items)) => format!("[{}]", items.iter().map(Value::to_string).sorted().join(", ")),
        Some(value) => value.to_string(),
    }
}

impl Settings {
    /// Those that describe a machine, and not the harvest.
    pub fn local_part(self) -> Self {
        self.keep(|kept| kept == Kept::Worker)
    }

    /// Reads what [`Job::shared_settings`] wrote.
    pub fn of_cluster(shared: &str) -> Result<Self> {
        Self::parse(shared).map_err(Error::Shared)
    }
}

impl Job {
    pub fn lease(&self) -> Duration {
        value(&self.settings.lease).0
    }

    pub fn shared_settings(&self) -> Result<Table> {
        let mut shared = Table::try_from(&self.settings)?;
        shared.retain(|key, _| {
            OPTIONS.iter().all(|option| option.kept == Kept::Harvest || option.key() != key)
        });
        Ok(shared)
    }

    pub fn differences_from(&self, shared: &str) -> Result<Vec<String>> {
        // An option that is newer than the harvest has its default there.
        let (ours, theirs) =
            (self.shared_settings()?, Self::recorded(&Settings::of_cluster(shared)?).shared_settings()?);
        let compare = |key: &String| {
            let (here, there) = (shown(ours.get(key)), shown(theirs.get(key)));
            (here != there).then(|| format!("{key} is {here} here, but {there} there"))
        };
        Ok(ours.keys().chain(theirs.keys()).unique().filter_map(compare).collect())
    }
}
