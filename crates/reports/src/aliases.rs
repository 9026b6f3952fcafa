//! Where an alias's pages are, for replay.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use itertools::Itertools;
use jiff::Timestamp;
use messor_collection::{Collection, Harvest, JOB, collections_in};
use messor_job::{Settings, Switch};
use messor_model::site_name;
use url::{Position, Url};

use crate::files::find_account;

const LIST_LIFE: Duration = Duration::from_secs(30);
/// The harvests that are asked about a URL.
const NEAREST: usize = 3;

pub struct Aliases {
    root: PathBuf,
    /// The finished harvests that judged the kinds of their domains.
    listed: Mutex<Option<(Instant, Vec<Harvest>)>>,
}

fn has_kinds(harvest: &Harvest) -> bool {
    let settings = || Settings::read(&harvest.folder.join(JOB)).ok();
    harvest.has_summary() && settings().is_some_and(|job| job.domain_kinds == Some(Switch::On))
}

impl Aliases {
    pub fn of(root: &Path) -> Self {
        Self { root: root.to_owned(), listed: Mutex::default() }
    }

    /// The URL on the main site, if its own was an alias in the harvest nearest to `time` that met it.
    pub fn main_url(&self, url: &Url, time: Timestamp) -> Option<Url> {
        let nearest: Vec<Harvest> = {
            let mut listed = self.listed.lock().ok()?;
            listed.take_if(|(at, _)| at.elapsed() > LIST_LIFE);
            let (_, harvests) = listed.get_or_insert_with(|| {
                let roots = collections_in(&self.root).unwrap_or_default();
                let all = roots.iter().flat_map(|root| Collection::at(root).harvests().unwrap_or_default());
                (Instant::now(), all.filter(has_kinds).collect())
            });
            let distance =
                |harvest: &&Harvest| harvest.started().map(|start| start.duration_since(time).abs());
            harvests.iter().k_smallest_by_key(NEAREST, distance).cloned().collect()
        };
        let account = nearest.iter().find_map(|harvest| find_account(harvest, site_name(url)).ok()?)?;
        format!("{}{}", account.alias_of?, &url[Position::BeforePath..]).parse().ok()
    }
}
