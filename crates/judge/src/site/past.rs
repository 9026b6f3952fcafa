//! How far into the past a calendar is worth following, once its kind has proved barren.

use messor_model::Want;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::Judge;
use super::hearing::family_of;
use crate::family::{parameters, top_folder};
use crate::features::{Dated, MONTH, YEAR, earlier, mix};
use crate::kind::SEVERAL;
use crate::novelty::{CLEAR, RICH};
use crate::provenance::Provenance;

/// The empty pages through which a calendar is followed.
const STEPS_BACK: u32 = 48;
/// One that has so many real pages within two years is followed for a year beyond them, since it may pause for a season.
const REGULAR: usize = 12;
const WEEK: i64 = 7;
/// Before a calendar is given up, its past is sampled by leaps: it may have stopped long ago, or be out of season.
/// These are in days, which fall on several days of the week, and in months.
const DAY_LEAPS: [i64; 8] = [17, 53, 99, 156, 235, 377, 740, 1480];
const MONTH_LEAPS: [i64; 4] = [12, 31, 62, 121];

/// What a day's page has had.
#[derive(Clone, Copy)]
enum Grade {
    /// No more than a difference from all others.
    Differs,
    Clear,
    Rich,
}

/// What is remembered of a calendar, as hashes among those of its site's text.
#[derive(Clone, Copy)]
enum Fact {
    EnteredAt(i64),
    Entered,
    SteppedBack(u32),
    Monthly,
    /// It has shown the month that a day lies in.
    Shown(i64),
    Had(Grade, i64),
    /// Days to come differ from one another too, so that means nothing.
    DiffersAhead,
}

/// A hash of the addresses that differ only in their numbers.
#[derive(Clone, Copy)]
struct Calendar(u64);

impl Calendar {
    fn of(url: &Url) -> Self {
        Self(xxh3_64(&Vec::from_iter(url.as_str().bytes().filter(|byte| !byte.is_ascii_digit()))))
    }

    fn id(self, fact: Fact) -> u32 {
        let (sort, value) = match fact {
            Fact::Entered => (0, 0),
            Fact::SteppedBack(steps) => (1, steps.into()),
            Fact::Monthly => (2, 0),
            Fact::Shown(day) => (3, month_of(day)),
            Fact::DiffersAhead => (4, 0),
            Fact::EnteredAt(day) => (5, day),
            Fact::Had(grade, day) => (6 + grade as u64, day),
        };
        mix(self.0 ^ sort, value.cast_unsigned()) as u32
    }
}

fn month_of(day: i64) -> i64 {
    let start = jiff::Timestamp::from_second(day * 86_400).unwrap_or_default();
    let date = jiff::tz::Offset::UTC.to_datetime(start);
    i64::from(date.year()) * 12 + i64::from(date.month())
}

/// A hash of the calendars that lie side by side, as those of a council's committees do.
#[derive(Clone, Copy)]
struct Siblings(u64);

impl Siblings {
    fn of(url: &Url) -> Self {
        let depth = url.path().matches('/').count() as u64;
        let names = [top_folder(url)].into_iter().chain(parameters(url));
        Self(names.fold(depth, |hash, name| mix(hash, xxh3_64(name.as_bytes()))))
    }

    /// Stands for the fact that so many of them have been entered.
    fn entrances(self, count: u32) -> u32 {
        mix(self.0, count.into()) as u32
    }

    /// Stands for the fact that one of them has been sampled by leaps.
    fn leaps(self) -> u32 {
        mix(self.0, u64::MAX) as u32
    }

    /// Stands for the fact that so many of their pages have had a sentence or a table.
    fn real_pages(self, count: u32) -> u32 {
        mix(!self.0, count.into()) as u32
    }
}

/// A link to a page of a calendar.
#[derive(Clone, Copy)]
pub(super) struct Leaf<'a> {
    named: Provenance<'a>,
    family: u32,
    calendar: Calendar,
    siblings: Siblings,
    date: Dated,
    /// The days by which it lies before its page, if it only counts on from that.
    step_back: Option<i64>,
}

impl<'a> Leaf<'a> {
    /// `spelt` is the date that `url` spells out.
    pub(super) fn of(named: Provenance<'a>, url: &Url, spelt: Option<Dated>) -> Option<Self> {
        let date = spelt.or_else(|| Dated::of_unix_time(url))?;
        let from = named.is_step(url).then(|| date_in(&named.via.parse().ok()?)).flatten();
        let (family, step_back) = (family_of(url, Want::Link), from.map(|from| from.day - date.day));
        Some(Self {
            named,
            family,
            calendar: Calendar::of(url),
            siblings: Siblings::of(url),
            date,
            step_back,
        })
    }
}

fn date_in(url: &Url) -> Option<Dated> {
    Dated::of(url).or_else(|| Dated::of_unix_time(url))
}

impl Judge {
    fn recalls(&self, calendar: Calendar, fact: Fact) -> bool {
        self.known.has(calendar.id(fact))
    }

    fn was_entered_after(&self, leaf: Leaf, most_days: i64) -> bool {
        (1..=most_days).any(|days| self.recalls(leaf.calendar, Fact::EnteredAt(leaf.date.day + days)))
    }

    fn steps_back(&self, leaf: Leaf) -> bool {
        // The same day of another calendar may have been the first to name it.
        let lies_before_entrance = || !leaf.date.is_month && self.was_entered_after(leaf, STEPS_BACK.into());
        leaf.step_back.map_or_else(lies_before_entrance, |days| days > 0)
            && self.recalls(leaf.calendar, Fact::Entered)
    }

    /// The part of its calendar that has the same other numbers. Noise that is found later voids what is known of it.
    fn strand(&self, leaf: Leaf) -> Calendar {
        let noise = self.families.get(leaf.family).map_or(0, |family| family.noise.weighty_places());
        Calendar(mix(leaf.calendar.0, u64::from(noise) << 32 | u64::from(leaf.date.others)))
    }

    pub(super) fn note_real_day(&mut self, leaf: Leaf, weight: u32, differs: bool, today: i64) {
        let (strand, day) = (self.strand(leaf), leaf.date.day);
        let facts = [
            (Fact::DiffersAhead, differs && day > today + MONTH),
            (Fact::Had(Grade::Differs, day), differs),
            (Fact::Had(Grade::Clear, day), weight >= CLEAR),
            (Fact::Had(Grade::Rich, day), weight >= RICH),
        ];
        for (fact, _) in facts.into_iter().filter(|(_, holds)| *holds) {
            self.known.add(strand.id(fact));
        }
        if weight >= RICH {
            (1..=SEVERAL).find(|&count| self.known.add(leaf.siblings.real_pages(count)));
        }
    }

    pub(super) fn note_progress(&mut self, leaf: Leaf, is_empty: bool) {
        let Leaf { named, family, calendar, siblings, .. } = leaf;
        if leaf.step_back.is_some_and(|days| (28..=MONTH).contains(&days.abs())) {
            self.known.add(calendar.id(Fact::Monthly));
        }
        if self.recalls(calendar, Fact::Monthly) {
            self.known.add(calendar.id(Fact::Shown(leaf.date.day)));
        }
        let source = self.kinds.get(named.lineage.sources[0]);
        let is_entrance = !named.lineage.is_bred && source.is_none_or(|source| !source.has_family(family));
        if is_entrance {
            let is_first = self.known.add(calendar.id(Fact::Entered));
            // A month's link to its week leads to no other calendar.
            if named.via.parse().is_ok_and(|via| date_in(&via).is_none()) {
                self.known.add(calendar.id(Fact::EnteredAt(leaf.date.day)));
                (1..=2).find(|&count| is_first && self.known.add(siblings.entrances(count)));
            }
        } else if is_empty && self.steps_back(leaf) {
            (1..=STEPS_BACK).find(|&steps| self.known.add(calendar.id(Fact::SteppedBack(steps))));
        }
    }

    /// For a link that is left out. If it is the first to lead back in its calendar: pages that lie far before it.
    pub fn leaps_beyond(&mut self, named: Provenance, url: &Url) -> Vec<Url> {
        let Some(leaf) = Leaf::of(named, url, Dated::of(url)).filter(|_| named.want == Want::Link) else {
            return Vec::new();
        };
        let (leaps, unit): (&[i64], i64) = match leaf.step_back {
            Some(1..) if leaf.date.is_month => (&MONTH_LEAPS, 1),
            // A calendar of weeks may have no page for other days.
            Some(days @ (1 | WEEK)) => (&DAY_LEAPS, days),
            _ => return Vec::new(),
        };
        let is_first = self.known.add(leaf.siblings.leaps());
        leaps
            .iter()
            .filter(|_| is_first)
            .filter_map(|steps| earlier(url, leaf.date, steps / unit * unit))
            .collect()
    }

    pub(super) fn may_have_real_past(&self, leaf: Leaf, today: i64) -> bool {
        self.may_be_in_a_pause(leaf) || self.is_recent_month(leaf, today) || self.may_be_dormant(leaf)
    }

    /// Whether the link's kind has had fewer barren pages in a row.
    fn is_within(&self, leaf: Leaf, run: u32) -> bool {
        self.kinds.get(leaf.named.lineage.kind).is_some_and(|kind| kind.run < run)
    }

    /// Whether a day comes shortly before real pages of the same calendar.
    fn may_be_in_a_pause(&self, leaf: Leaf) -> bool {
        let (strand, step) = (self.strand(leaf), leaf.step_back.unwrap_or(1).clamp(1, MONTH));
        let count = |days: i64, grade| {
            let later = leaf.date.day..=leaf.date.day + days;
            later.filter(|day| self.recalls(strand, Fact::Had(grade, *day))).count()
        };
        let is_regular = |grade| count(YEAR, grade) > 0 && count(2 * YEAR, grade) >= REGULAR;
        // The timetables of a thousand stops must not each be followed so far. They bring nothing after a week.
        let has_paid = || {
            let days = leaf.date.day..=leaf.date.day + YEAR;
            let mut rich = days.filter(|day| self.recalls(strand, Fact::Had(Grade::Rich, *day)));
            self.is_within(leaf, 4 * STEPS_BACK)
                || rich.next().zip(rich.next_back()).is_some_and(|(first, last)| last - first > WEEK)
        };
        count(step * i64::from(STEPS_BACK), Grade::Rich) > 0 && has_paid()
            || is_regular(Grade::Clear)
            || !self.recalls(strand, Fact::DiffersAhead) && is_regular(Grade::Differs)
    }

    /// Whether it is the page of one of the last twelve months, which hold most of a calendar's events. Where years
    /// are counted otherwise, the entrance stands for today.
    fn is_recent_month(&self, leaf: Leaf, today: i64) -> bool {
        self.recalls(leaf.calendar, Fact::Monthly)
            && self.is_within(leaf, STEPS_BACK / 2)
            && !self.recalls(leaf.calendar, Fact::Shown(leaf.date.day))
            && ((today - YEAR - MONTH..today).contains(&leaf.date.day) || self.was_entered_after(leaf, YEAR))
    }

    /// A calendar may be empty where it is entered, beside one that is real, as a dissolved committee's is.
    fn may_be_dormant(&self, leaf: Leaf) -> bool {
        let alike = self.kinds.all.iter().filter(|kind| kind.has_family(leaf.family));
        self.known.has(leaf.siblings.entrances(2))
            && self.steps_back(leaf)
            && !self.recalls(leaf.calendar, Fact::SteppedBack(STEPS_BACK))
            && (alike.map(|kind| kind.clear).sum::<u32>() >= SEVERAL
                || self.known.has(leaf.siblings.real_pages(SEVERAL)))
    }
}
