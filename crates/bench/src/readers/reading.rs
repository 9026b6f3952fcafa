//! One run of a reader's script, on a live site or in an archive.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::scripts;
use super::site::Site;
use crate::Result;
use crate::replay::Replayer;

#[derive(Deserialize)]
struct Step {
    name: String,
    faults: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct Reading {
    /// The URLs of the GET requests that succeeded.
    pub(super) received: BTreeSet<String>,
    steps: Vec<Step>,
    /// What the browser tried to reach outside the site or the archive.
    pub(super) leaked: Vec<String>,
}

impl Reading {
    pub(super) fn in_archive(site: &Site, server: &Replayer) -> Result<Self> {
        let start = server.address(&format!("/web/2099/{}", site.origin));
        Ok(serde_json::from_str(&scripts::node(&["read.js", &site.name, &start])?)?)
    }

    pub(super) fn check_all_was_done(&self) -> Result<()> {
        let mut faults =
            self.steps.iter().flat_map(|step| step.faults.iter().map(move |fault| (step, fault)));
        match faults.find(|(_, fault)| fault.starts_with("failed")) {
            Some((step, fault)) => Err(format!("on the live site, {} {fault}", step.name).into()),
            None => Ok(()),
        }
    }

    pub(super) fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// For each of this reading's steps that the other did not take, or took with a fault that this one
    /// never met: the step and that fault.
    pub(super) fn lost_in(&self, other: &Self) -> Vec<String> {
        let own: BTreeSet<&str> =
            self.steps.iter().flat_map(|step| &step.faults).map(|fault| &**fault).collect();
        let is_new = |fault: &&String| {
            !own.contains(fault.as_str()) && !self.leaked.iter().any(|url| fault.ends_with(url))
        };
        let mut rest = &other.steps[..];
        let mut lost = Vec::new();
        for step in &self.steps {
            let fault = match rest.iter().position(|other| other.name == step.name) {
                Some(at) => rest
                    .split_off(..=at)
                    .and_then(|taken| taken[at].faults.iter().find(is_new))
                    .map(|fault| &**fault),
                None => Some("not reached"),
            };
            lost.extend(fault.map(|fault| format!("{}: {fault}", step.name)));
        }
        lost
    }
}
