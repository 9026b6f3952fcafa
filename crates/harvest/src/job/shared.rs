//! The settings that all workers of a cluster must agree on, and those that each has for itself.

use std::time::Duration;

use itertools::Itertools;
use toml::{Table, Value};

use super::{Job, Settings, value};
use crate::error::{Error, Result};

/// Keys, or their first words, that describe a machine and not the harvest.
const LOCAL: &str = "seeds connections active-sites chromium browser-share warc-size min-free-space dns-server \
                     proxy ca-file lease upload delete-uploaded";

fn is_local(key: &str) -> bool {
    LOCAL
        .split_whitespace()
        .any(|local| key.strip_prefix(local).is_some_and(|rest| rest.is_empty() || rest.starts_with('-')))
}

fn table_of(text: &str, is_kept: impl Fn(&str) -> bool) -> Result<Table> {
    let mut table: Table =
        text.parse().map_err(|error| Error::Failed(format!("a job is damaged: {error}")))?;
    table.retain(|key, _| is_kept(key));
    Ok(table)
}

fn shown(value: Option<&Value>) -> String {
    match value {
        None => "not set".into(),
        Some(Value::Array(items)) => format!("[{}]", items.iter().map(Value::to_string).sorted().join(", ")),
        Some(value) => value.to_string(),
    }
}

impl Settings {
    pub(crate) fn local_part(&self) -> Result<Self> {
        let text = toml::to_string(self).map_err(|error| Error::Failed(error.to_string()))?;
        Self::parse(&table_of(&text, is_local)?.to_string()).map_err(Error::Failed)
    }
}

impl Job {
    pub(crate) fn lease(&self) -> Duration {
        value(&self.settings.lease).0
    }

    pub(crate) fn shared_settings(&self) -> Result<Table> {
        table_of(&self.to_toml()?, |key| !is_local(key))
    }

    pub(crate) fn differences_from(&self, shared: &str) -> Result<Vec<String>> {
        let (ours, theirs) = (self.shared_settings()?, table_of(shared, |_| true)?);
        let compare = |key: &String| {
            let (here, there) = (shown(ours.get(key)), shown(theirs.get(key)));
            (here != there).then(|| format!("{key} is {here} here, but {there} there"))
        };
        Ok(ours.keys().chain(theirs.keys()).unique().filter_map(compare).collect())
    }
}
