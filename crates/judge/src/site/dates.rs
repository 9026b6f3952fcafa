//! What the dates of a calendar tell: how far into the past it is worth following, and whether its files are made on request.

use messor_model::{Discovery, Relation, Want};
use url::Url;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Judge;
use super::hearing::family_of;
use super::lessons::Response;
use crate::family::last_name;
use crate::features::{Features, counter_of, day_of, mix, month_of};
use crate::kind::{CLEAR_ENOUGH, SEVERAL};
use crate::novelty::{CLEAR, RICH};
use crate::provenance::Provenance;

/// In days. No archive has anything that far ahead.
pub(super) const FAR_FUTURE: i64 = 400;
/// The empty pages through which a calendar is followed into the past.
const STEPS_BACK: u64 = 48;
/// One that has so many real pages within a year is followed for a year beyond them, since it may pause for a season.
const REGULAR: usize = 12;
/// In place of a weight, for a page that only differs from all others.
const DIFFERS: u32 = 0;
/// In place of a day, for any in the future. If those differ too, that means nothing.
const AHEAD: i64 = i64::MAX;
const YEAR: i64 = 366;
const MONTH: i64 = 31;

/// Stands for the fact that a calendar has taken so many steps. Its addresses differ only in their numbers.
fn progress(url: &Url, steps: u64) -> u32 {
    let words = Vec::from_iter(url.as_str().bytes().filter(|byte| !byte.is_ascii_digit()));
    xxh3_64_with_seed(&words, steps) as u32
}

/// Stands for the fact that a calendar goes by months.
fn monthly(url: &Url) -> u32 {
    progress(url, STEPS_BACK + 1)
}

/// Stands for the fact that it has shown a month, which any of its days may name.
fn shown_month(url: &Url, day: i64) -> u32 {
    let date = jiff::Timestamp::from_second(day * 86_400).unwrap_or_default();
    let date = jiff::tz::Offset::UTC.to_datetime(date);
    mix(monthly(url).into(), (i64::from(date.year()) * 12 + i64::from(date.month())).cast_unsigned()) as u32
}

/// Stands for the fact that so many calendars of a family have been entered.
fn entrances(family: u32, count: u64) -> u32 {
    mix(!u64::from(family), count) as u32
}

fn date_of(url: &Url) -> Option<i64> {
    day_of(url).or_else(|| month_of(url)).map(|(day, _)| day)
}

/// One from about 1900 on.
pub(super) fn has_modern_date(url: &Url) -> bool {
    date_of(url).is_some_and(|day| day > -70 * YEAR)
}

/// So far that the pages before it have shown what is made on request.
pub(super) fn is_far_ahead(url: &Url, today: i64) -> bool {
    date_of(url).is_some_and(|day| day > today + FAR_FUTURE + 3 * MONTH)
}

impl Judge {
    fn steps_back(&self, named: Provenance, url: &Url) -> bool {
        let is_earlier =
            || named.via.parse().is_ok_and(|via| date_of(url).is_some() && date_of(url) < date_of(&via));
        named.is_step(url) && self.known.has(progress(url, 0)) && is_earlier()
    }

    /// Stands for the fact that a calendar's page for a day has weighed at least so much. Noise that is found later voids it.
    fn real_days(&self, url: &Url) -> impl Fn(i64, u32) -> u32 + use<> {
        let noise =
            self.families.get(family_of(url, Want::Link)).map_or(0, |family| family.noise.weighty_places());
        let other_numbers = day_of(url).or_else(|| month_of(url)).map_or(0, |(_, others)| others);
        let calendar = progress(url, !mix(noise.into(), other_numbers.into()));
        move |day, weight| mix(u64::from(calendar) << 32 | u64::from(weight), day.cast_unsigned()) as u32
    }

    pub(super) fn note_real_day(&mut self, url: &Url, weight: u32, differs: bool, today: i64) {
        let Some(day) = date_of(url) else { return };
        let real_day = self.real_days(url);
        if differs && day > today + MONTH {
            self.known.add(real_day(AHEAD, DIFFERS));
        }
        let grades = [(DIFFERS, differs), (CLEAR, weight >= CLEAR), (RICH, weight >= RICH)];
        for (least, _) in grades.into_iter().filter(|(_, is_met)| *is_met) {
            self.known.add(real_day(day, least));
        }
    }

    pub(super) fn note_date(&mut self, named: Provenance, url: &Url, family: u32, is_empty: bool) {
        let Some(day) = date_of(url).filter(|_| named.want == Want::Link) else { return };
        let from = named.via.parse().ok().and_then(|via| date_of(&via)).filter(|_| named.is_step(url));
        if from.is_some_and(|from| (28..=MONTH).contains(&(from - day).abs())) {
            self.known.add(monthly(url));
        }
        if self.known.has(monthly(url)) {
            self.known.add(shown_month(url, day));
        }
        let source = self.kinds.get(named.lineage.sources[0]);
        let is_entrance = !named.lineage.is_bred && source.is_none_or(|source| !source.has_family(family));
        if is_entrance {
            if self.known.add(progress(url, 0)) && !self.known.add(entrances(family, 1)) {
                self.known.add(entrances(family, 2));
            }
        } else if is_empty && self.steps_back(named, url) {
            (1..=STEPS_BACK).find(|&steps| self.known.add(progress(url, steps)));
        }
    }

    /// Whether a day comes shortly before real pages of the same calendar.
    pub(super) fn may_be_in_a_pause(&self, named: Provenance, url: &Url) -> bool {
        let Some(day) = date_of(url) else { return false };
        let from = named.via.parse().ok().and_then(|via| date_of(&via)).filter(|_| named.is_step(url));
        let (real_day, step) = (self.real_days(url), from.map_or(1, |from| (from - day).clamp(1, MONTH)));
        let count = |days: i64, weight| {
            (day..=day + days).filter(|day| self.known.has(real_day(*day, weight))).count()
        };
        // The timetables of a thousand stops must not each be followed so far.
        let has_paid =
            self.kinds.get(named.lineage.kind).is_some_and(|kind| u64::from(kind.run) < 4 * STEPS_BACK);
        let is_regular = |weight| count(YEAR, weight) > 0 && count(2 * YEAR, weight) >= REGULAR;
        has_paid && count(step * STEPS_BACK as i64, RICH) > 0
            || is_regular(CLEAR)
            || !self.known.has(real_day(AHEAD, DIFFERS)) && is_regular(DIFFERS)
    }

    /// Whether it is the page of one of the last twelve months, which hold most of a calendar's events.
    pub(super) fn is_recent_month(&self, named: Provenance, url: &Url, today: i64) -> bool {
        let Some(day) = date_of(url).filter(|_| self.known.has(monthly(url))) else { return false };
        let is_early =
            self.kinds.get(named.lineage.kind).is_some_and(|kind| u64::from(kind.run) < STEPS_BACK / 2);
        is_early && !self.known.has(shown_month(url, day)) && (today - YEAR - MONTH..today).contains(&day)
    }

    /// For a barren page. If it is one more for a day far ahead, the files that bear its date or number are made on request.
    pub(super) fn note_far_day(&mut self, url: &Url, page: &Features, response: Response) {
        let own = family_of(url, Want::Link);
        let date =
            date_of(url).filter(|_| self.families.get(own).is_some_and(|family| family.dated_lead > 0));
        let Some(day) = date.or(page.text.last_day).filter(|day| *day > response.today + FAR_FUTURE) else {
            return;
        };
        let counter = counter_of(url).filter(|counter| counter.abs() > MONTH);
        let extension =
            |url: &Url| last_name(url).rsplit_once('.').map(|(_, extension)| extension.to_owned());
        let is_its_file = |found: &&Discovery| match date {
            Some(_) => date_of(&found.url) == date && extension(&found.url) != extension(url),
            None => counter.is_some() && counter_of(&found.url) == counter,
        };
        for found in response.found.iter().filter(is_its_file) {
            let files = family_of(
                &found.url,
                if found.relation == Relation::Embed { Want::Embed } else { Want::Link },
            );
            let far_day = |day: i64| mix(files.into(), !day.cast_unsigned()) as u32;
            if files != own
                && self.known.add(far_day(day))
                && (day - MONTH..day).any(|day| self.known.has(far_day(day)))
                && !std::mem::replace(&mut self.families.enter(files).is_generated, true)
            {
                // The patience that such files have earned was not due.
                for kind in self.kinds.all.iter_mut().filter(|kind| kind.has_family(own)) {
                    kind.clear = kind.clear.min(CLEAR_ENOUGH);
                }
            }
        }
    }

    /// A calendar may be empty where it is entered, beside one of its family that is real, as a dissolved committee's is.
    pub(super) fn may_be_dormant(&self, named: Provenance, url: &Url) -> bool {
        let family = family_of(url, Want::Link);
        let alike = self.kinds.all.iter().filter(|kind| kind.has_family(family));
        self.known.has(entrances(family, 2))
            && self.steps_back(named, url)
            && !self.known.has(progress(url, STEPS_BACK))
            && alike.map(|kind| kind.clear).sum::<u32>() >= SEVERAL
    }
}
