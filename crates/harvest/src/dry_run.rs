//! `--dry-run`: what a command would harvest. Nothing is sent or written.

use std::fmt::{self, Display};

use messor_collection::{Collection, JOB, SEEDS};
use messor_frontier::{Breadth, Frontier, MemoryShelf, Policy, Scope};
use messor_job::{Job, Settings};
use messor_model::{count, domain_name, site_name};
use messor_seeds::{Line, Seed};
use tracing::warn;

use crate::defaults::asked_by;
use crate::error::{Result, StartError};
use crate::rules;
use crate::seed_list::{self, SeedList, typed_addresses};
use crate::steer::{Taken, owners_requests};

/// Its text is the settings as a job file, and then the seeds as a seed list.
pub struct DryRun {
    job: Job,
    settings: String,
    seeds: SeedList,
    policy: Policy,
    scope: Scope,
}

fn lines_of(seeds: &SeedList) -> impl Iterator<Item = Line> {
    seeds.as_bytes().split(|&byte| byte == b'\n').filter_map(|line| str::from_utf8(line).ok()?.parse().ok())
}

pub fn dry_run(flags: &Settings) -> Result<DryRun> {
    let (asked, typed) = (asked_by(flags)?, typed_addresses(&flags.urls));
    let (named, collection) = (SeedList::gather(&asked)?, asked.out.as_deref().map(Collection::at));
    let last = collection.as_ref().map(Collection::current).transpose()?.flatten();
    named.iter().flat_map(SeedList::bad_lines_not_shown).for_each(|line| warn!("{line}"));
    let (job, seeds) = match (named, last) {
        (Some(seeds), Some(last)) if asked.reopens() => {
            let mut all = SeedList::stored(&last.folder.join(SEEDS))?;
            all.extend(&seeds);
            (Job::new(&asked, None, &typed)?, all)
        }
        (Some(seeds), _) => (Job::new(&asked, None, &typed)?, seeds),
        (None, Some(last)) => {
            let earlier = Settings::read(&last.folder.join(JOB))?;
            (Job::new(&asked, Some(&earlier), &typed)?, SeedList::stored(&last.folder.join(SEEDS))?)
        }
        (None, None) => return Err(StartError::NoSeeds(asked.out.unwrap_or_else(|| ".".into())).into()),
    };
    // The frontier works out the limits, so that these are the very ones that a harvest would have.
    let mut frontier =
        Frontier::open(MemoryShelf::default(), rules::policy(&job), rules::scope(&job), Default::default())?;
    let mut scope = rules::scope(&job);
    for with_depth in [true, false] {
        for line in lines_of(&seeds) {
            match line {
                Line::Seed(seed) if seed.depth.is_some() == with_depth => {
                    seed_list::cover(&seed, &mut frontier)
                }
                Line::Exclude(prefix) => scope.exclude_prefix(&prefix.host, prefix.subdomains, &prefix.path),
                _ => {}
            }
        }
    }
    let mut policy = frontier.policy().clone();
    for Taken { action, .. } in
        collection.map(|collection| owners_requests(&collection)).transpose()?.unwrap_or_default()
    {
        action.steering()?.inspect(|steering| policy.steer(steering));
    }
    Ok(DryRun { settings: job.to_toml(SEEDS)?, job, seeds, policy, scope })
}

impl DryRun {
    fn reach_of(&self, seed: &Seed) -> String {
        let (site, path) = (site_name(&seed.url), seed.url.path());
        let limits = self.policy.limits_of(site);
        if let Some(rule) = self.scope.exclusion(&seed.url) {
            return format!("excluded by {}", rule.replace(char::is_control, " "));
        } else if limits.restraints.is_blocked {
            return "blocked at its owner's request".into();
        }
        let scope =
            match limits.breadth.or(seed.scope.map(seed_list::breadth)).unwrap_or(self.scope.breadth()) {
                Breadth::Page => return "this page alone".into(),
                Breadth::Domain => format!("{} and its subdomains", domain_name(site)),
                Breadth::DomainOrPrefix if path == "/" => format!("{} and its subdomains", domain_name(site)),
                Breadth::Below => format!("all under {site}{}/", path.trim_end_matches('/')),
                Breadth::Site => format!("all under {site}/"),
                Breadth::Prefix | Breadth::DomainOrPrefix => {
                    format!("all under {site}{}", &path[..=path.rfind('/').unwrap_or_default()])
                }
            };
        let limits = [(limits.max_hops.map(u64::from), "hop"), (limits.max_per_site, "capture")];
        limits
            .into_iter()
            .filter_map(|(limit, noun)| Some(count(limit?, noun)))
            .fold(scope, |all, limit| format!("{all}; {limit} at most"))
    }
}

impl Display for DryRun {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "# Settings")?;
        // The seeds follow, and are in no file yet.
        self.settings
            .lines()
            .filter(|line| !line.starts_with("seeds = "))
            .try_for_each(|line| writeln!(f, "{line}"))?;
        writeln!(f, "\n# Seeds, each with what it brings into scope")?;
        let mut seeds = 0;
        for line in lines_of(&self.seeds) {
            let reach = match &line {
                Line::Seed(seed) => self.reach_of(seed),
                Line::Include(_) => "widens the scope".into(),
                Line::Exclude(_) => "narrows the scope".into(),
            };
            seeds += u64::from(matches!(line, Line::Seed(_)));
            writeln!(f, "{line}  # {reach}")?;
        }
        for suffix in &self.job.settings().suffix {
            writeln!(f, "# Every host under .{} is in scope too.", suffix.0.0)?;
        }
        writeln!(f, "\n# {}. Nothing was sent or written.", count(seeds, "seed"))
    }
}
