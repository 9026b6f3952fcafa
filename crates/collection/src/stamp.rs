//! Times to the second in UTC, as indexes and replay URLs spell them: `20240102030405`.

use std::fmt::{self, Display};
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::fmt::rfc2822::DateTimeParser;
use jiff::tz::Offset;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(DateTime);

impl Stamp {
    pub const EARLIEST: Self = Self(DateTime::constant(1000, 1, 1, 0, 0, 0, 0));
    pub const LATEST: Self = Self(DateTime::constant(9999, 12, 31, 23, 59, 59, 0));

    /// The first second of the period that some digits name.
    pub fn start_of(digits: &str) -> Option<Self> {
        Self::padded(digits, b"00000000000000")
    }

    /// The last second of that period.
    pub fn end_of(digits: &str) -> Option<Self> {
        Self::padded(digits, b"99991231235959")
    }

    fn padded(digits: &str, padding: &[u8; 14]) -> Option<Self> {
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let digit = |at: usize| (digits.as_bytes().get(at).unwrap_or(&padding[at]) - b'0') as i8;
        let pair = |at: usize| digit(at) * 10 + digit(at + 1);
        let month = Date::new(i16::from(pair(0)) * 100 + i16::from(pair(2)), pair(4).clamp(1, 12), 1).ok()?;
        let day = Date::new(month.year(), month.month(), pair(6).clamp(1, month.days_in_month())).ok()?;
        Some(Self(day.at(pair(8).min(23), pair(10).min(59), pair(12).min(59), 0)))
    }

    /// From an HTTP date or a WARC date.
    pub fn from_date(text: &str) -> Option<Self> {
        let http = || DateTimeParser::new().relaxed_weekday(true).parse_timestamp(text);
        text.parse().or_else(|_| http()).ok().map(Self::at)
    }

    pub fn now() -> Self {
        Self::at(Timestamp::now())
    }

    pub fn at(time: Timestamp) -> Self {
        let time = Offset::UTC.to_datetime(time);
        Self(time.date().at(time.hour(), time.minute(), time.second(), 0))
    }

    /// Its digits as a number.
    pub fn number(self) -> u64 {
        let time = self.0;
        let parts = [time.month(), time.day(), time.hour(), time.minute(), time.second()];
        parts.into_iter().fold(time.year().max(0) as u64, |number, part| number * 100 + part as u64)
    }

    /// So many seconds later, or earlier.
    pub fn plus(self, seconds: i64) -> Self {
        Self(self.0.saturating_add(jiff::SignedDuration::from_secs(seconds)))
    }

    pub fn seconds_from(self, other: Self) -> u64 {
        self.0.duration_since(other.0).as_secs().unsigned_abs()
    }

    pub fn timestamp(self) -> Timestamp {
        Offset::UTC.to_timestamp(self.0).unwrap_or(Timestamp::MAX)
    }

    pub fn system_time(self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(self.timestamp().as_second().max(0).unsigned_abs())
    }

    pub fn year(self) -> i16 {
        self.0.year()
    }

    pub fn month(self) -> i8 {
        self.0.month()
    }

    pub fn day(self) -> i8 {
        self.0.day()
    }

    pub fn http_date(self) -> impl Display {
        self.0.strftime("%a, %d %b %Y %H:%M:%S GMT")
    }
}

impl Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.strftime("%Y%m%d%H%M%S").fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_digits_name_a_period() {
        for (digits, start, end) in [
            ("2", "20000101000000", "29991231235959"),
            ("202402", "20240201000000", "20240229235959"),
            ("20241", "20241001000000", "20241231235959"),
            ("20240102030405678", "20240102030405", "20240102030405"),
            ("20239999999999", "20231231235959", "20231231235959"),
        ] {
            assert_eq!(Stamp::start_of(digits).unwrap().to_string(), start);
            assert_eq!(Stamp::end_of(digits).unwrap().to_string(), end);
        }
        assert_eq!([Stamp::end_of(""), Stamp::end_of("2024-01"), Stamp::end_of("é")], [None; 3]);
    }
}
