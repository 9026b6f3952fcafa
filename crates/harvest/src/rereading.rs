//! What `--only-new` takes over from earlier harvests: the URLs that failed, and the *fronts*, which are the
//! pages that have led to new pages.
//!
//! Each is asked for in the next few harvests, and then ever more rarely while nothing comes of it. The list
//! only sums up the harvests' logs, and is made again from them if it is deleted.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;

use hashbrown::{HashMap, HashSet};
use jiff::Timestamp;
use messor_collection::{Collection, Disk, Harvest, Logged};
use messor_frontier::{Frontier, read_queue};
use messor_judge::seen_key;
use messor_model::{Want, url_key};
use messor_store::Store;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::error::Result;
use crate::state::snapshot;

const LIST: &str = "rereading.json";
/// Harvests in a row that ask, however soon they follow one another.
const EAGER_TRIES: u32 = 3;
/// After those, the wait is this part of the time for which nothing has come of it.
const WAIT_DIVISOR: i64 = 4;
/// How long a URL may fail before it is left to the next full harvest.
const LONGEST_FAILURE: i64 = 30 * 24 * 3600;
const OVER_QUOTA: i32 = -5003;

/// Times are in seconds since 1970.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Schedule {
    since: i64,
    last: i64,
    tries: u32,
}

impl Schedule {
    fn new(now: i64) -> Self {
        Self { since: now, last: now, tries: 0 }
    }

    fn is_due(&self, now: i64) -> bool {
        self.tries < EAGER_TRIES || now - self.last >= (self.last - self.since) / WAIT_DIVISOR
    }
}

/// A URL, and how an earlier harvest came to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Earlier {
    url: String,
    via: String,
    links: u16,
    /// The embeds and their redirects since the last link; 0 for a page.
    embed_hops: u8,
    schedule: Schedule,
}

impl Earlier {
    pub(crate) fn queue_in(&self, frontier: &mut Frontier<Store>) -> Result<()> {
        let Ok(url) = self.url.parse() else { return Ok(()) };
        let via = self.via.parse().unwrap_or_else(|_| Url::clone(&url));
        Ok(frontier.add_earlier(&url, &via, self.links, self.embed_hops)?)
    }

    /// `hops` is the way from the seed in Heritrix's letters.
    fn new(url: &str, via: &str, hops: &str, now: i64) -> Self {
        let dropped: usize = hops.split_once('+').map_or(0, |(dropped, _)| dropped.parse().unwrap_or(0));
        let since_sitemap = hops.rfind('M').map_or(hops, |at| &hops[at..]);
        let links = u16::try_from(dropped + since_sitemap.matches(['L', 'M']).count()).unwrap_or(u16::MAX);
        let embed_hops = (hops.len() - hops.trim_end_matches(['E', 'R']).len()) as u8;
        let embed_hops = if hops.trim_end_matches('R').ends_with('E') { embed_hops } else { 0 };
        Self { url: url.to_owned(), via: via.to_owned(), links, embed_hops, schedule: Schedule::new(now) }
    }
}

#[derive(Default, Serialize, Deserialize)]
struct List {
    /// The last harvest whose log it has.
    through: String,
    fronts: BTreeMap<String, Earlier>,
    failures: BTreeMap<String, Earlier>,
}

/// Robots.txt, guesses, probes and scripts' POSTs are not.
fn is_named_by_a_page_or_seed(line: &Logged) -> bool {
    !line.hops.trim_end_matches('R').ends_with(['P', 'I', 'X'])
        && !["isSitemap", "POST", "HEAD", "refused:", "respelled"].iter().any(|note| line.has_note(note))
}

/// What the job's rules, robots.txt or the trap rules left out has not failed.
fn has_failed(line: &Logged) -> bool {
    matches!(line.status, -5..=-1 | -8 | -61 | 400..) && line.status != 410
        || ["blocked:", "err=Blocked", "refusal", "soft404", "timeTrunc", "truncated:"]
            .iter()
            .any(|note| line.has_note(note))
}

/// Nearly every page of some sites names a feed or a data file of its own.
fn is_new_page(line: &Logged) -> bool {
    let is_data = ["xml", "json"].iter().any(|end| line.media_type.ends_with(end));
    (200..300).contains(&line.status)
        && (!is_data || line.media_type.contains("html"))
        && !line.has_note("duplicate:")
}

impl List {
    fn read_log(&mut self, harvest: &Harvest) -> Result<()> {
        let now = harvest.started().unwrap_or_default().as_second();
        let is_partial = harvest.is_partial();
        // An operator may have moved it away.
        if !harvest.log().exists() {
            return Ok(());
        }
        let (mut asked, mut fruitful) = (HashSet::new(), BTreeMap::new());
        // The page that links to each redirect.
        let mut redirects = HashMap::new();
        // A gate's answer redirects to a page that is then logged as if it linked there.
        let mut moved = HashSet::new();
        harvest.read_log(|line| {
            if !is_named_by_a_page_or_seed(&line) {
                return;
            }
            if self.fronts.contains_key(line.url) {
                asked.insert(line.url.to_owned());
            }
            // What a quota cut off a full harvest is old, and can be a whole site.
            if has_failed(&line) || line.status == OVER_QUOTA && is_partial {
                let new = || Earlier::new(line.url, line.via, line.hops, now);
                let known = self.failures.entry(line.url.to_owned()).or_insert_with(new);
                (known.schedule.last, known.schedule.tries) = (now, known.schedule.tries + 1);
            } else {
                self.failures.remove(line.url);
            }
            match line.status {
                300..400 if !line.has_note("duplicate:") => moved.insert(url_key(line.url)),
                _ => moved.remove(&url_key(line.url)),
            };
            let Some(hops) = line.hops.trim_end_matches('R').strip_suffix('L') else { return };
            let page =
                if line.hops.ends_with('R') { redirects.remove(line.via) } else { Some(line.via.to_owned()) };
            // A front that is read again is no news on the page that names it.
            let Some(page) = page.filter(|_| !asked.contains(line.url)) else { return };
            if (300..400).contains(&line.status) && !line.has_note("duplicate:") {
                redirects.insert(line.url.to_owned(), page);
            } else if is_new_page(&line) {
                fruitful.entry(page).or_insert_with_key(|page| Earlier::new(page, "", hops, now));
            }
        })?;
        for url in asked {
            self.fronts.entry(url).and_modify(|Earlier { schedule, .. }| {
                (schedule.last, schedule.tries) = (now, schedule.tries + 1)
            });
        }
        self.fronts.extend(fruitful.into_iter().filter(|(url, _)| !moved.contains(&url_key(url))));
        self.failures.retain(|_, failure| now - failure.schedule.since < LONGEST_FAILURE);
        Ok(())
    }

    /// Takes over what was still queued when `--max-time` or the operator ended a harvest.
    fn read_queues(&mut self, harvest: &Harvest) -> Result<()> {
        let Some(mut store) = harvest.has_state().then(|| snapshot(harvest)).transpose()?.flatten() else {
            return Ok(());
        };
        let (mut sites, now) = (Vec::new(), harvest.started().unwrap_or_default().as_second());
        messor_frontier::Shelf::sites(&mut store, &mut |site, work| {
            sites.extend((work > 0).then_some(site))
        })?;
        for site in sites {
            read_queue(&mut store, site, |entry| {
                let (url, hops) = (entry.url.clone(), entry.hop_path());
                if matches!(entry.want, Want::Link | Want::Embed) && entry.call.is_none() {
                    self.failures
                        .entry(url)
                        .or_insert_with(|| Earlier::new(&entry.url, entry.page(), &hops, now));
                }
                true
            })?;
        }
        Ok(())
    }
}

/// What one harvest reads again.
#[derive(Default)]
pub(crate) struct Rereading {
    pub(crate) due: Vec<Earlier>,
    /// The keys of all fronts. One that a seed links to is read whether it is due or not.
    pub(crate) fronts: HashSet<u64>,
}

impl Rereading {
    pub(crate) fn for_harvest(collection: &Collection, harvest: &Harvest, disk: &Disk) -> Result<Self> {
        let path = collection.state.join(LIST);
        let mut list: List =
            fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default();
        let mut unread = collection.harvests()?;
        unread.retain(|earlier| list.through < earlier.name && earlier.name < harvest.name);
        if let Some(last) = unread.last() {
            unread.iter().try_for_each(|earlier| list.read_log(earlier))?;
            unread
                .iter()
                .rfind(|earlier| !earlier.is_patch())
                .map(|last| list.read_queues(last))
                .transpose()?;
            list.through.clone_from(&last.name);
            disk.replace(&path, |file| (serde_json::to_writer(&mut *file, &list)?, writeln!(file)).1)?;
        }
        let now = harvest.started().unwrap_or_else(Timestamp::now).as_second();
        let fronts = list.fronts.keys().filter_map(|url| Some(seen_key(&url.parse().ok()?))).collect();
        // A seed is read in any case, if it still is one.
        let is_due =
            |earlier: &Earlier| earlier.schedule.is_due(now) && (earlier.links > 0 || earlier.embed_hops > 0);
        Ok(Self {
            due: list.failures.into_values().chain(list.fronts.into_values()).filter(is_due).collect(),
            fronts,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_month_of_hourly_harvests_asks_at_first_each_time_and_then_rarely() {
        let (mut schedule, mut hours) = (Schedule::new(0), Vec::new());
        for now in (1..=720).map(|hour| hour * 3600) {
            if schedule.is_due(now) {
                (schedule.last, schedule.tries) = (now, schedule.tries + 1);
                hours.push(now / 3600);
            }
        }
        assert_eq!(hours[..7], [1, 2, 3, 4, 5, 7, 9]);
        assert!(hours.len() < 30 && hours.last() > Some(&570), "{hours:?}");
    }

    #[test]
    fn a_hop_path_gives_the_links_and_the_embeds() {
        for (hops, links, embeds) in
            [("-", 0, 0), ("RLLR", 2, 0), ("LE", 1, 1), ("PMMLEER", 2, 3), ("12+LL", 14, 0)]
        {
            let earlier = Earlier::new("", "", hops, 0);
            assert_eq!((earlier.links, earlier.embed_hops), (links, embeds), "{hops}");
        }
    }
}
