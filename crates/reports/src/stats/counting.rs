//! One pass over the logs. Its memory grows with the sites and the seeds, and not with the captures.

use std::path::PathBuf;

use hashbrown::HashSet;
use itertools::Itertools;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use messor_collection::{Collection, Harvest, Logged, SEEDS, collections_in, harvests_of};
use messor_harvest::{Action, Taken, actions_so_far, stored_seed_lines};
use messor_model::{domain_name, path_and_query, site_key, site_name, site_of_host, url_key};
use messor_seeds::Line;

use super::{Stats, Volume};
use crate::error::Result;

/// Servers can make up any number of media types.
const MOST_GROUPS: usize = 2000;

#[derive(Default)]
struct Counter {
    stats: Stats,
    /// The period as the log writes its days.
    days: [Option<String>; 2],
    sites: HashSet<u64>,
    domains: HashSet<u64>,
    targets: HashSet<u64>,
    harvests: HashSet<String>,
}

pub(super) fn count(roots: &[PathBuf], period: [Option<Date>; 2]) -> Result<Stats> {
    let days = period.map(|day| day.map(|day| day.to_string()));
    let mut counter = Counter { stats: Stats { period, ..Stats::default() }, days, ..Counter::default() };
    let roots =
        roots.iter().map(|root| collections_in(root)).collect::<std::result::Result<Vec<_>, _>>()?.concat();
    for root in roots.iter().unique_by(|root| root.canonicalize().unwrap_or_else(|_| root.to_path_buf())) {
        let (collection, harvests) = harvests_of(root)?;
        harvests.iter().try_for_each(|harvest| counter.add_harvest(&collection, harvest))?;
    }
    let Counter { mut stats, sites, domains, targets, harvests, .. } = counter;
    (stats.sites, stats.total.domains) = (sites.len() as u64, domains.len() as u64);
    (stats.targets, stats.harvests) = (targets.len() as u64, harvests.len() as u64);
    Ok(stats)
}

fn host_of(url: &str) -> &str {
    let authority = url.split('/').nth(2).unwrap_or_default();
    authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(authority, |(host, _)| host)
}

impl Counter {
    fn has_day(&self, day: &str) -> bool {
        let [first, last] = &self.days;
        first.as_deref().is_none_or(|first| first <= day) && last.as_deref().is_none_or(|last| day <= last)
    }

    /// A harvest's seeds and files count for the day on which it began, and each capture for its own.
    fn add_harvest(&mut self, collection: &Collection, harvest: &Harvest) -> Result<()> {
        let began = harvest.started().map(|start| TimeZone::UTC.to_datetime(start).date());
        if began.zip(self.stats.period[1]).is_some_and(|(began, last)| began > last) {
            return Ok(());
        }
        if began.is_some_and(|day| self.has_day(&day.to_string())) {
            for warc in collection.warcs_of(harvest)? {
                let uploaded = || collection.receipts().ok()?.get(&warc).map(|receipt| receipt.size);
                self.stats.warcs += 1;
                self.stats.warc_bytes += collection.size_on_disk(&warc).or_else(uploaded).unwrap_or_default();
            }
            // Each of a cluster's workers has the same list.
            if !harvest.is_patch()
                && self.harvests.insert(format!(
                    "{} {}",
                    harvest.name,
                    harvest.cluster.as_ref().unwrap_or(&harvest.tag)
                ))
            {
                self.add_seeds(harvest)?;
            }
        }
        if harvest.has_summary() || harvest.log().exists() {
            harvest.read_log(|line| self.add_line(&line))?;
        }
        Ok(())
    }

    fn add_seeds(&mut self, harvest: &Harvest) -> Result<()> {
        let added = actions_so_far(harvest)?.into_iter().flat_map(|Taken { action, .. }| match action {
            Action::Add { seeds, .. } => seeds,
            _ => Vec::new(),
        });
        let (path, mut own) = (harvest.folder.join(SEEDS), HashSet::new());
        for line in
            stored_seed_lines(&path, |_| true)?.chain(added.filter_map(|seed| seed.parse().ok()).map(Ok))
        {
            if let Line::Seed(seed) = line? {
                own.insert(site_key(site_name(&seed.url)).0 ^ url_key(path_and_query(&seed.url)));
            }
        }
        self.stats.target_captures += own.len() as u64;
        self.targets.extend(own);
        Ok(())
    }

    fn add_line(&mut self, line: &Logged) {
        let (Some(day), 100.., Some(size)) = (line.time.get(..10), line.status, line.size) else { return };
        if !self.has_day(day) || line.has_note("notStored") {
            return;
        }
        let site = site_of_host(host_of(line.url));
        let domain = domain_name(site);
        let is_new_domain = self.sites.insert(site_key(site).0) && self.domains.insert(site_key(domain).0);
        let bytes = line.note("content-size:").and_then(|size| size.parse().ok()).unwrap_or(size);
        let add = |volume: &mut Volume| {
            (volume.urls, volume.bytes) = (volume.urls + 1, volume.bytes + bytes);
            volume.new_bytes += if line.has_note("duplicate:") { 0 } else { size };
            volume.domains += u64::from(is_new_domain);
        };
        add(&mut self.stats.total);
        let is_address = domain.starts_with('[') || domain.parse::<std::net::Ipv4Addr>().is_ok();
        let suffix = if is_address {
            "IP address"
        } else {
            domain.split_once('.').map_or(domain, |(_, suffix)| suffix)
        };
        let (format, status) = (line.media_type.to_ascii_lowercase(), line.status.to_string());
        let is_page = line.status == 200 && format.contains("html");
        let language = line.note("lang:").or(is_page.then_some("unknown"));
        let groups = [Some(suffix), Some(&*format), language, Some(&*status), day.get(..7)];
        for (group, part) in
            groups.into_iter().zip(&mut self.stats.parts).filter_map(|(group, part)| Some((group?, part)))
        {
            match part.get_mut(group) {
                Some(volume) => add(volume),
                None => {
                    let group = if part.len() < MOST_GROUPS { group } else { "other" };
                    add(part.entry(group.to_owned()).or_default());
                }
            }
        }
    }
}
