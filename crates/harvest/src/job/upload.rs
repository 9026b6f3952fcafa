//! The job's settings for object storage.

use std::fmt::{self, Display};
use std::str::FromStr;

use messor_bucket::Location;

use super::{Job, Settings};
use crate::error::{Error, Result};
use crate::upload::Plan;

/// `none` takes back what a job file or the resumed harvest says.
#[derive(Clone, Debug)]
pub(crate) struct Destination(Option<Location>);

impl FromStr for Destination {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        (text != "none").then(|| text.parse()).transpose().map(Self)
    }
}

impl Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Some(location) => location.fmt(f),
            None => write!(f, "none"),
        }
    }
}

impl Settings {
    pub(crate) fn upload_location(&self) -> Option<Location> {
        self.upload.clone()?.0.0
    }
}

impl Job {
    /// `None` if nothing is uploaded.
    pub(crate) fn upload_plan(&self) -> Result<Option<Plan>> {
        let deletes = self.settings.delete_uploaded == Some(true);
        if deletes && self.settings.upload.is_none() {
            return Err(Error::Usage("--delete-uploaded needs --upload s3://bucket/prefix".into()));
        }
        let keeps_history = self.dedups() || self.only_new();
        self.settings
            .upload_location()
            .map(|location| Plan::new(&location, deletes, keeps_history))
            .transpose()
    }
}
