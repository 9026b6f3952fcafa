//! Answers `why` from the shelf alone, so it works beside a running harvest.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};
use messor_courtesy::Prospect;
use messor_judge::seen_key;
use messor_model::{Key, Method, Moment, Outcome, Stage, origin_name, site_key, site_name};
use url::{Position, Url};

use crate::entry::Entry;
use crate::gaps::{Gap, Reason};
use crate::lane::Lane;
use crate::outcomes::TurnedAway;
use crate::shelf::{Result, Shelf, part, record_at, records, scan};
use crate::site::{Record, Site};

/// What became of a URL, and how the harvest came to it.
#[derive(Debug, Default)]
pub struct Explanation {
    pub outcome: Outcome,
    /// From the seed to the page that named it.
    pub via: Vec<String>,
    pub hop_path: String,
    /// The URL that the harvest has for this one, if that differs by a session id.
    pub stand_in: Option<String>,
    /// How the browser found it; empty if it did not.
    pub how: String,
    /// GET, unless the URL was only the target of a script's HEAD or POST.
    pub method: Method,
    /// Whether the capture is what the site answers for a missing page.
    pub soft_404: bool,
    /// The kind of wall that it gave or led to, with no error.
    pub wall: Option<Reason>,
    /// Why a queued URL is held up.
    pub delay: Option<String>,
    /// For an unknown URL: the kinds of its site's gaps, in which a page that names it may lie.
    pub gaps: BTreeSet<&'static str>,
}

/// Where the entries of the sites met so far lie, so that a long chain within a site costs one scan.
#[derive(Default)]
struct Places(HashMap<Key, HashMap<u64, (u8, u64)>>);

impl Places {
    /// The URL's entry with the fewest hops. A script's call counts only if there is no plain one.
    fn find(&mut self, shelf: &mut impl Shelf, url: &Url) -> Result<Option<Entry>> {
        let site = site_key(site_name(url));
        if !self.0.contains_key(&site) {
            let mut places = HashMap::new();
            let lanes = [Lane::Links, Lane::Urgent, Lane::Guesses, Lane::Held].map(|lane| lane as u8);
            for stream in [part::ROBOTS_FETCHES].into_iter().chain(lanes).chain([part::INBOX]) {
                scan(shelf, (site, stream), 0, |offset, entry: Entry| {
                    if let Ok(url) = entry.parsed() {
                        let rank = (entry.method() != Method::Get, entry.call.is_some(), entry.hop_count());
                        let place = places.entry(seen_key(&url)).or_insert((rank, stream, offset));
                        if rank < place.0 {
                            *place = (rank, stream, offset);
                        }
                    }
                })?;
            }
            self.0
                .insert(site, places.into_iter().map(|(key, (_, stream, at))| (key, (stream, at))).collect());
        }
        let Some(&(stream, offset)) = self.0[&site].get(&seen_key(url)) else { return Ok(None) };
        Ok(record_at(shelf, (site, stream), offset)?.map(|(entry, _)| entry))
    }

    /// Each step takes the entry with the fewest hops, so the chain cannot go round in a circle.
    fn chain(&mut self, shelf: &mut impl Shelf, entry: &Entry) -> Result<Vec<String>> {
        let mut chain = Vec::new();
        let (mut via, mut hops) = (entry.via.clone(), entry.hop_count());
        while let Ok(url) = Url::parse(&via) {
            chain.push(via);
            match self.find(shelf, &url)? {
                Some(parent) if parent.hop_count() < hops => (hops, via) = (parent.hop_count(), parent.via),
                _ => break,
            }
        }
        chain.reverse();
        Ok(chain)
    }
}

/// Looks a URL up in a harvest's state.
pub fn explain(shelf: &mut impl Shelf, url: &Url) -> Result<Explanation> {
    let (site, mut places) = (site_key(site_name(url)), Places::default());
    let mut entry = places.find(shelf, url)?;
    let key = entry.as_ref().map_or_else(|| seen_key(url), |entry| entry.key(url));
    let mut outcome = if entry.is_some() { Outcome::Queued } else { Outcome::Unknown };
    let (mut soft_404, mut wall, mut delay, mut gaps) = Default::default();
    if let Some(mut state) = Site::load(shelf, site)? {
        if state.seen.get(key).is_some_and(|standing| standing.stage != Stage::Queued) {
            scan(shelf, (site, part::OUTCOMES), 0, |_, (of, recorded): ([u8; 8], Outcome)| {
                if of == key.to_le_bytes() {
                    outcome = recorded;
                }
            })?;
        }
        match outcome {
            Outcome::Archived { likeness, .. } => {
                (soft_404, wall) = (state.record.soft_404s.has(likeness), state.wall_at(key))
            }
            Outcome::Queued => delay = delay_of(shelf, &mut state, url)?,
            Outcome::Unknown => gaps = gaps_of(shelf, &state)?,
            _ => {}
        }
    }
    if entry.is_none() {
        scan(shelf, (Key::of_partition(key), part::TURNED_AWAY), 0, |_, record: TurnedAway| {
            if record.key == key.to_le_bytes() {
                outcome = record.outcome;
                entry.get_or_insert(record.entry);
            }
        })?;
    }
    let entry = entry.unwrap_or_default();
    Ok(Explanation {
        outcome,
        via: places.chain(shelf, &entry)?,
        hop_path: entry.hop_path(),
        stand_in: Some(entry.url.clone())
            .filter(|own| !own.is_empty() && own.split('#').next() != Some(&url[..Position::AfterQuery])),
        method: entry.method(),
        how: entry.how,
        soft_404,
        wall,
        delay,
        gaps,
    })
}

fn gaps_of(shelf: &mut impl Shelf, site: &Site) -> Result<BTreeSet<&'static str>> {
    let Record { gaps, census, queued, .. } = &site.record;
    let unrendered = Gap::of_browser(shelf, site.key)?;
    let all = gaps.all(census, *queued).into_iter().chain(unrendered);
    Ok(all
        .filter(|gap| !matches!(gap.reason, Reason::Protocol | Reason::Tiles))
        .map(|gap| gap.kind())
        .collect())
}

fn delay_of(shelf: &mut impl Shelf, site: &mut Site, url: &Url) -> Result<Option<String>> {
    if let Some(trouble) = &site.origin(origin_name(url)).trouble {
        let next = match trouble.prospect {
            Prospect::Parked(Moment::NEVER) => "it is tried once more before the harvest ends",
            Prospect::Parked(_) => "it is parked for some hours, or until all else is done",
            Prospect::Retry(_) | Prospect::GivenUp => "it is tried again shortly",
        };
        return Ok(Some(format!("{}; {next}", trouble.cause)));
    }
    let reasons = [
        (Lane::Retries, "a request for it failed, and is made again"),
        (
            Lane::Aside,
            "set aside behind the site's other pages, to be fetched or sampled with the links of its kind",
        ),
    ];
    let mut delay = None;
    for (lane, reason) in reasons {
        scan(shelf, (site.key, lane as u8), site.record.lanes.extent(lane).0, |_, entry: Entry| {
            if entry.url == url.as_str() {
                delay = Some(reason.to_owned());
            }
        })?;
    }
    Ok(delay)
}

/// Visits a site's queued URLs in about the order of their turns, for as long as `each` says to go on.
pub fn read_queue(shelf: &mut impl Shelf, key: Key, mut each: impl FnMut(&Entry) -> bool) -> Result<()> {
    let site = Site::load(shelf, key)?.unwrap_or_else(|| Site::new(key, Record::default()));
    let lanes = [Lane::Urgent, Lane::Retries, Lane::Links, Lane::Guesses, Lane::Aside, Lane::Stalled];
    let streams = lanes.map(|lane| (lane as u8, site.record.lanes.extent(lane)));
    let inbox = (part::INBOX, (site.record.inbox_read, u64::MAX));
    let mut given = HashSet::new();
    for (stream, (mut from, length)) in streams.into_iter().chain([inbox]) {
        while from < length
            && let batch @ [_, ..] = &*records::<Entry>(shelf, (key, stream), &mut from)?
        {
            for (_, entry) in batch {
                let key = entry.key(&entry.parsed()?);
                let waits = site.seen.get(key).is_none_or(|standing| standing.stage == Stage::Queued);
                if waits && given.insert(key) && !each(entry) {
                    return Ok(());
                }
            }
        }
    }
    Ok(())
}
