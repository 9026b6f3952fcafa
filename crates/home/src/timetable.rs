//! When a target is due.
//!
//! A fixed frequency has slots on a grid, so that lateness does not add up and targets of one frequency share a harvest.

use jiff::civil::{self, Date};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use crate::frequency::{DAY, Frequency, HOUR};
use crate::{Target, Time};

/// The grid's origin for a target without a start: a Monday, and the first of a year.
const ORIGIN: Date = Date::constant(2001, 1, 1);
/// A harvest also serves a slot that comes within this part of a period.
const NEAR: i64 = 10;
pub(crate) const FIRST_INTERVAL: i64 = DAY;
const LONGEST_INTERVAL: i64 = 91 * DAY;

pub(crate) struct Timetable<'a> {
    frequency: Frequency,
    time: Option<civil::Time>,
    start: Option<Date>,
    end: Option<Date>,
    is_active: bool,
    zone: &'a TimeZone,
}

/// For `auto`. It settles where every other harvest finds a change.
pub(crate) fn adapted(interval: i64, has_changed: bool) -> i64 {
    if has_changed { interval * 2 / 3 } else { interval * 3 / 2 }.clamp(HOUR, LONGEST_INTERVAL)
}

impl<'a> Timetable<'a> {
    pub(crate) fn of(target: &Target, zone: &'a TimeZone) -> Self {
        let (time, start, end) =
            (target.time.parse().ok(), target.start.parse().ok(), target.end.parse().ok());
        Self { frequency: target.frequency(), time, start, end, is_active: target.active, zone }
    }

    fn day_of(&self, time: Time) -> Option<Date> {
        Some(self.zone.to_datetime(Timestamp::from_second(time).ok()?).date())
    }

    fn on(&self, day: Date) -> Option<Time> {
        Some(self.zone.to_timestamp(day.to_datetime(self.time.unwrap_or_default())).ok()?.as_second())
    }

    /// The first moment from then on that is at its time of day, if it has one.
    fn at_its_time(&self, from: Time) -> Option<Time> {
        let day = self.day_of(from)?;
        self.time.map_or(Some(from), |_| {
            self.on(day).filter(|today| *today >= from).or_else(|| self.on(day.tomorrow().ok()?))
        })
    }

    fn slot_after(&self, time: Time) -> Option<Time> {
        let origin = self.start.unwrap_or(ORIGIN);
        let first = self.on(origin)?;
        let (step, longest): (fn(i64) -> Option<Span>, _) = match self.frequency {
            _ if time < first => return Some(first),
            Frequency::Seconds(period) => return Some(time + period - (time - first) % period),
            Frequency::Days(days) => (|days| Span::new().try_days(days).ok(), (days, days * DAY)),
            Frequency::Months(months) => {
                (|months| Span::new().try_months(months).ok(), (months, months * 31 * DAY))
            }
            Frequency::Once | Frequency::Auto => return None,
        };
        let slots = ((time - first) / longest.1..)
            .map_while(|count| self.on(origin.checked_add(step(count * longest.0)?).ok()?));
        slots.into_iter().find(|slot| *slot > time)
    }

    /// `last` is when its last harvest began, and `interval` what `auto` has come to. A slot in the past means now, so
    /// any number of missed ones make one harvest.
    pub(crate) fn next(&self, last: Option<Time>, interval: i64, now: Time) -> Option<Time> {
        let start = self.start.and_then(|day| self.on(day)).unwrap_or(Time::MIN);
        let slot = match (last.filter(|last| *last >= start), self.frequency) {
            (None, _) if start > now => start,
            (None, Frequency::Seconds(_)) => now,
            (None, _) => self.at_its_time(now)?,
            (Some(_), Frequency::Once) => return None,
            (Some(last), Frequency::Auto) if interval >= DAY && self.time.is_some() => {
                self.at_its_time(last + interval - DAY / 2)?
            }
            // On the hour, so that several share a harvest.
            (Some(last), Frequency::Auto) => (last + interval + HOUR / 2) / HOUR * HOUR,
            (Some(last), fixed) => self.slot_after(last + fixed.period()? / NEAR)?,
        };
        let is_over = self.end.is_some_and(|end| self.day_of(slot.max(now)).is_none_or(|day| day > end));
        (self.is_active && !is_over).then_some(slot)
    }
}
