//! Reads the date or the number by which an address has its place in a series.

use jiff::civil::Date;
use messor_model::path_and_query;
use url::Url;

use super::figures::{MOST_ECHOES, is_year, parts};
use super::tokens::{Token, tokens};

/// In days, at most.
pub(crate) const YEAR: i64 = 366;
pub(crate) const MONTH: i64 = 31;
/// Thai dates are Gregorian ones under another count of years.
const BUDDHIST_YEARS: std::ops::Range<u32> = 2400..2700;
const BUDDHIST_LEAD: u32 = 543;
/// In seconds: a day, and the years from 1990 to 2100.
const DAY: i64 = 86_400;
const UNIX_TIMES: std::ops::Range<i64> = 631_152_000..4_102_444_800;

/// The date in an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dated {
    /// Since 1970. A month's first.
    pub(crate) day: i64,
    pub(crate) is_month: bool,
    /// The sum of its other numbers.
    pub(crate) others: u32,
}

impl Dated {
    pub(crate) fn of(url: &Url) -> Option<Self> {
        let numbers = numbers_in(url);
        let dated = |is_month| {
            let all = sum(&numbers);
            move |(date, own): ([u32; 3], u32)| {
                Some(Self { day: days_since_1970(date)?, is_month, others: all.wrapping_sub(own) })
            }
        };
        let spelt_days = numbers.array_windows().map(|date| (*date, sum(date)));
        let packed_days = numbers.iter().map(|&date| (unpacked(date), date));
        let spelt_months =
            numbers.array_windows().map(|&[a, b]| ([a.max(b), a.min(b), 1], a.wrapping_add(b)));
        let packed_months = numbers.iter().filter(|month| is_year(*month / 100));
        let packed_months = packed_months.map(|&month| ([month / 100, month % 100, 1], month));
        let day = spelt_days.chain(packed_days).find_map(dated(false));
        day.or_else(|| spelt_months.chain(packed_months).find_map(dated(true)))
    }

    /// In seconds or milliseconds. An id looks the same, so it may be a reason to fetch, and never one to leave out.
    pub(crate) fn of_unix_time(url: &Url) -> Option<Self> {
        path_and_query(url).split(|c: char| !c.is_ascii_alphanumeric()).find_map(|digits| {
            let written: i64 = digits.parse().ok()?;
            let seconds = [written, written / 1000].into_iter().find(|time| UNIX_TIMES.contains(time))?;
            // A zone's midnight lies on either side of UTC's.
            let day = (seconds + DAY / 2) / DAY;
            Some(Self { day, is_month: false, others: sum(&numbers_in(url)).wrapping_sub(written as u32) })
        })
    }

    /// Unless it names a whole month.
    pub(crate) fn single_day(self) -> Option<i64> {
        (!self.is_month).then_some(self.day)
    }
}

/// Those in a jumble of letters and digits would make dates by chance.
fn numbers_in(url: &Url) -> Vec<u32> {
    let figures = tokens(path_and_query(url).as_bytes()).flatten().filter_map(|token| match token {
        Token::Figure(text) => (!text.iter().any(u8::is_ascii_alphabetic)).then_some(text),
        Token::Word(..) => None,
    });
    figures.flat_map(parts).take(MOST_ECHOES).collect()
}

fn sum(numbers: &[u32]) -> u32 {
    numbers.iter().copied().fold(0, u32::wrapping_add)
}

pub(super) fn days_since_1970([year, month, day]: [u32; 3]) -> Option<i64> {
    let year = if BUDDHIST_YEARS.contains(&year) { year - BUDDHIST_LEAD } else { year };
    let year = i16::try_from(year).ok().filter(|year| (1000..2200).contains(year))?;
    // The second month of a Persian or Islamic year has more days than February.
    let day = Some(i64::from(day)).filter(|day| (1..=MONTH).contains(day))?;
    let first = Date::new(year, month.try_into().ok()?, 1).ok()?;
    Some(first.duration_since(Date::constant(1970, 1, 1)).as_hours() / 24 + day - 1)
}

pub(super) fn unpacked(date: u32) -> [u32; 3] {
    [date / 10_000, date / 100 % 100, date % 100]
}

/// The day that a date with a year of four digits names.
pub(super) fn day_in(date: &[u8]) -> Option<i64> {
    let mut parts = parts(date);
    let [a, b, c] = [parts.next()?, parts.next()?, parts.next()?];
    [[a, b, c], [c, b, a], [c, a, b]].into_iter().find_map(days_since_1970)
}

/// The number in an address that its family counts by.
pub(crate) fn counter_of(url: &Url) -> Option<i64> {
    let address = path_and_query(url).trim_end_matches(|c: char| !c.is_ascii_digit());
    let before = address.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = i64::from(address[before.len()..].parse::<u32>().ok()?);
    Some(if before.ends_with("=-") || before.ends_with("/-") { -number } else { number })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_that_february_lacks_is_no_month() {
        let date = |path: &str| Dated::of(&format!("http://a.test/{path}").parse().unwrap()).unwrap();
        assert_eq!(date("1404/02/31").single_day(), Some(date("1404/02").day + 30));
    }

    #[test]
    fn any_zones_midnight_in_unix_time_is_its_day() {
        let url = |query: &str| format!("http://a.test/calendar?room=7000&{query}").parse().unwrap();
        let spelt = Dated::of(&url("day=2024-03-01")).unwrap();
        for time in ["1709251200", "1709247600", "1709269200", "1709231400000"] {
            assert_eq!(Dated::of_unix_time(&url(&format!("time={time}"))), Some(spelt), "{time}");
        }
        for id in ["90000", "a1709251200", "17092512000"] {
            assert_eq!(Dated::of_unix_time(&url(&format!("id={id}"))), None, "{id}");
        }
    }
}
