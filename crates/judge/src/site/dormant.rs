//! Calendars that are empty where they are entered, beside one of their family that is real. A dissolved committee's
//! meetings lie further back than its share of the family's sample would reach.

use messor_model::Want;
use url::Url;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Judge;
use super::hearing::family_of;
use crate::features::{day_of, mix, month_of};
use crate::kind::SEVERAL;
use crate::provenance::Provenance;

/// The empty pages through which each is followed into the past.
const STEPS_BACK: u64 = 48;

/// Stands for the fact that a calendar has taken so many steps. Its addresses differ only in their numbers.
fn progress(url: &Url, steps: u64) -> u32 {
    let words = Vec::from_iter(url.as_str().bytes().filter(|byte| !byte.is_ascii_digit()));
    xxh3_64_with_seed(&words, steps) as u32
}

/// Stands for the fact that so many calendars of a family have been entered.
fn entrances(family: u32, count: u64) -> u32 {
    mix(!u64::from(family), count) as u32
}

fn date_of(url: &Url) -> Option<i64> {
    day_of(url).or_else(|| month_of(url))
}

impl Judge {
    fn steps_back(&self, named: Provenance, url: &Url) -> bool {
        let is_earlier =
            || named.via.parse().is_ok_and(|via| date_of(url).is_some() && date_of(url) < date_of(&via));
        named.is_step(url) && self.known.has(progress(url, 0)) && is_earlier()
    }

    pub(super) fn note_date(&mut self, named: Provenance, url: &Url, family: u32, is_empty: bool) {
        let source = self.kinds.get(named.lineage.sources[0]);
        let is_entrance = named.want == Want::Link
            && !named.lineage.is_bred
            && source.is_none_or(|source| !source.has_family(family));
        if is_entrance && date_of(url).is_some() {
            if self.known.add(progress(url, 0)) && !self.known.add(entrances(family, 1)) {
                self.known.add(entrances(family, 2));
            }
        } else if is_empty && self.steps_back(named, url) {
            (1..=STEPS_BACK).find(|&steps| self.known.add(progress(url, steps)));
        }
    }

    pub(super) fn may_be_dormant(&self, named: Provenance, url: &Url) -> bool {
        let family = family_of(url, Want::Link);
        let alike = self.kinds.all.iter().filter(|kind| kind.has_family(family));
        self.known.has(entrances(family, 2))
            && self.steps_back(named, url)
            && !self.known.has(progress(url, STEPS_BACK))
            && alike.map(|kind| kind.clear).sum::<u32>() >= SEVERAL
    }
}
