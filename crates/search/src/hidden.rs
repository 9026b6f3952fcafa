//! What the access rules hide, as ranges of places that an engine can leave out of its counts too.

use std::collections::BTreeMap;
use std::io;
use std::ops::RangeInclusive;
use std::sync::Arc;

use hashbrown::HashMap;
use itertools::Itertools;
use messor_collection::{Catalog, END, Period, Stamp, Subject};
use messor_text::Shelves;
use parking_lot::Mutex;

use crate::document::place;
use crate::engine::{Hidden, Window};

const MOST_KEPT: usize = 256;
/// No rule names this.
const ANY: (&str, &str) = ("invalid,any)/", "http://any.invalid/");

/// The rules' mark, and the number of finished WARCs.
type Circumstances = (Vec<u64>, usize);

#[derive(Default)]
pub(crate) struct Windows(Mutex<HashMap<Circumstances, Arc<Hidden>>>);

impl Windows {
    pub(crate) fn of(&self, catalog: &Catalog, shelves: &Shelves, period: Period) -> io::Result<Vec<Window>> {
        let finished = catalog.warcs.iter().filter(|(_, warc)| !warc.is_open).count();
        let mut known = self.0.lock();
        if known.len() > MOST_KEPT {
            known.clear();
        }
        let mut windows = Vec::new();
        for (time, mark) in catalog.index.rules().stretches(period) {
            let mark = (mark, finished);
            if !known.contains_key(&mark) {
                // An embargo's end moves on, so the middle is safer than either end.
                let middle = time.start().plus((time.end().seconds_from(*time.start()) / 2) as i64);
                known.insert(
                    mark.clone(),
                    Arc::new(Hidden { id: fastrand::u64(..), ranges: ranges(catalog, shelves, middle)? }),
                );
            }
            windows.push(Window { time, hidden: known[&mark].clone() });
        }
        Ok(windows)
    }
}

/// The keys of one shelf that fare otherwise than those that no rule names.
struct Exceptions<'a> {
    warc: &'a str,
    is_usually_hidden: bool,
    runs: Vec<(String, String)>,
    /// Whether the last key was one of them.
    is_in_run: bool,
}

fn ranges(catalog: &Catalog, shelves: &Shelves, stamp: Stamp) -> io::Result<Vec<RangeInclusive<String>>> {
    let index = &catalog.index;
    let mut all = BTreeMap::new();
    for (warc, is_granted) in catalog.warcs.iter().map(|(name, _)| name).cartesian_product([false, true]) {
        all.entry((shelves.holding(catalog, warc), is_granted)).or_insert_with(|| {
            let is_usually_hidden =
                index.withholds(Subject { key: ANY.0, url: ANY.1, stamp, is_granted }, warc);
            Exceptions { warc, is_usually_hidden, runs: Vec::new(), is_in_run: false }
        });
    }
    for range in index.rules().named_ranges() {
        all.values_mut().for_each(|shelf| shelf.is_in_run = false);
        index.unrestricted().forward(range)?.process_results(|captures| {
            for (key, captures) in &captures.chunk_by(|capture| capture.key.clone()) {
                let spellings = captures.map(|it| {
                    ((shelves.holding(catalog, it.filename()), it.is_granted()), it.url().to_owned())
                });
                for (shelf, urls) in spellings.unique().into_group_map() {
                    let Some(own) = all.get_mut(&shelf) else { continue };
                    let is_hidden = urls.iter().any(|url| {
                        index.withholds(Subject { key: &key, url, stamp, is_granted: shelf.1 }, own.warc)
                    });
                    let is_exception = is_hidden != own.is_usually_hidden;
                    match own.runs.last_mut().filter(|_| own.is_in_run) {
                        _ if !is_exception => {}
                        Some((_, last)) => last.clone_from(&key),
                        None => own.runs.push((key.clone(), key.clone())),
                    }
                    own.is_in_run = is_exception;
                }
            }
        })?;
    }
    let mut ranges = Vec::new();
    for ((shelf, is_granted), Exceptions { is_usually_hidden, runs, .. }) in all {
        let (place, mut start) = (|key: &str| place(&shelf, is_granted, key), None);
        if !is_usually_hidden {
            ranges.extend(runs.iter().map(|(first, last)| place(first)..=place(last)));
            continue;
        }
        for (first, last) in runs {
            ranges.push(start.replace(place(&last) + " ").unwrap_or(place(""))..=just_before(place(&first)));
        }
        ranges.push(start.unwrap_or(place(""))..=place(END));
    }
    Ok(ranges)
}

/// Keys are printable ASCII.
fn just_before(mut place: String) -> String {
    let before = place.pop().and_then(|last| char::from_u32(u32::from(last).saturating_sub(1)));
    place.extend(before);
    place + END
}
