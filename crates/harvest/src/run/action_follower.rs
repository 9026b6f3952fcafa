//! The loop's side of steering: follows the recorded actions, and applies them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use messor_collection::{Collection, Harvest, Journal};
use messor_frontier::Frontier;
use messor_model::{site_key, site_name};
use messor_seeds::{Line, Seed};
use messor_store::Store;
use tracing::info;

use crate::erased::ErasedUrls;
use crate::error::Result;
use crate::seed_list;
use crate::steer::{Action, Missing, Taken};

const LOOK_EVERY: Duration = Duration::from_millis(50);

pub(super) struct ActionFollower {
    owners: Vec<Journal>,
    erased: Arc<ErasedUrls>,
    /// A cluster's come by mail instead.
    own: Option<Journal>,
    /// The harvest's own actions so far.
    pub(super) applied: u32,
    pub(super) added_seeds: u64,
    pub(super) is_paused: bool,
    pub(super) finishes: bool,
    next_look: Option<Instant>,
}

impl ActionFollower {
    pub(super) fn new(
        collection: &Collection,
        harvest: &Harvest,
        frontier: &mut Frontier<Store>,
    ) -> Result<Self> {
        let erased = Arc::new(ErasedUrls::of(collection)?);
        frontier.heed(erased.clone());
        Ok(Self {
            erased,
            owners: collection.owner_requests()?,
            own: harvest.cluster.is_none().then(|| harvest.actions()),
            applied: 0,
            added_seeds: 0,
            is_paused: false,
            finishes: false,
            next_look: None,
        })
    }

    /// Applies what is new, and tells whether there was anything.
    pub(super) fn turn(
        &mut self,
        frontier: &mut Frontier<Store>,
        mut own: Vec<Taken>,
        now: Instant,
    ) -> Result<bool> {
        if own.is_empty() && self.next_look.is_some_and(|next| now < next) {
            return Ok(false);
        }
        let is_replay = self.next_look.replace(now + LOOK_EVERY).is_none();
        self.erased.read_on()?;
        let owners = self
            .owners
            .iter_mut()
            .map(Journal::read_on::<Taken>)
            .collect::<std::result::Result<Vec<_>, _>>()?
            .concat();
        own.extend(self.own.as_mut().map(Journal::read_on).transpose()?.unwrap_or_default());
        if is_replay && !owners.is_empty() {
            info!("Heeding the site owners' requests in owner-requests.jsonl");
        }
        let mut all = Vec::from_iter(owners.into_iter().map(|taken| (taken, 0)));
        all.extend(own.into_iter().map(|taken| (self.applied += 1, (taken, self.applied)).1));
        // An owner's request may have been made or lifted while the harvest was finished.
        all.sort_by(|a, b| a.0.time.cmp(&b.0.time));
        for (Taken { action, .. }, number) in &all {
            self.apply(action, *number, frontier)?;
            if !is_replay && *number > 0 {
                info!("{action}");
            }
        }
        Ok(!all.is_empty())
    }

    fn apply(&mut self, action: &Action, number: u32, frontier: &mut Frontier<Store>) -> Result<()> {
        match action {
            Action::Pause { site: None } => self.is_paused = true,
            Action::Resume { site: None } => self.is_paused = false,
            Action::Finish {} => self.finishes = true,
            Action::Continued {} => (self.is_paused, self.finishes) = (false, false),
            Action::Add { seeds, .. } => {
                for line in seeds.iter().flat_map(|seed| seed.parse()) {
                    if let Line::Seed(seed) = line {
                        // Its depth must not cut short what the site's earlier seeds bring.
                        let is_known = frontier.scope().has_part_of(site_name(&seed.url));
                        seed_list::cover(&seed, frontier);
                        if is_known && seed.depth.is_some() {
                            seed_list::cover(&Seed { depth: None, ..seed.clone() }, frontier);
                        }
                        if frontier.policy().territory.has(site_key(site_name(&seed.url))) {
                            frontier.add_seed(&seed.url, seed.bare)?;
                        }
                        self.added_seeds += 1;
                    }
                }
            }
            Action::Patch { missing } => {
                frontier.patch(&Vec::from_iter(missing.iter().filter_map(Missing::lack)), number)?
            }
            _ => action.steering()?.iter().try_for_each(|steering| frontier.steer(steering, number))?,
        }
        Ok(())
    }
}
