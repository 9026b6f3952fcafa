//! Dates, times of day and ticks, as people type them and as spreadsheets save them.

use jiff::Span;
use jiff::civil::{Date, Time};

/// A workbook holds a date as the days since this one.
const SHEETS_EPOCH: Date = Date::constant(1899, 12, 30);
const YEARS: std::ops::Range<i16> = 1970..2200;

pub(crate) fn says_nothing(text: &str) -> bool {
    ["", "-", "--", "–", "—", "n/a", "#n/a", "null", "default"].contains(&&*text.to_lowercase())
}

pub(crate) fn date(text: &str) -> Result<Date, String> {
    let named = ["%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y", "%d-%b-%Y", "%Y%m%d"];
    let day = text.split(['T', ' ']).next().unwrap_or_default().trim_end_matches('.');
    // A workbook's date may have a time after its point.
    let day = day.split_once('.').map(|(days, _)| days).filter(|days| days.len() == 5).unwrap_or(day);
    let numbers: Option<Vec<i32>> = day.split(['-', '/', '.']).map(|part| part.parse().ok()).collect();
    let of = |year: i32, month: i32, day: i32| {
        Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()
    };
    let date = match numbers.as_deref() {
        Some(&[days @ 25_569..=99_999]) => SHEETS_EPOCH.checked_add(Span::new().days(days)).ok(),
        Some(&[year @ 1000..=9999, month, day]) => of(year, month, day),
        Some(&[first, second, year @ 1000..=9999]) => {
            match (of(year, second, first), of(year, first, second)) {
                (Some(one), Some(other)) if one != other && !day.contains('.') => {
                    return Err(format!("write {one} or {other}"));
                }
                (day_first, month_first) => day_first.or(month_first),
            }
        }
        _ => named.iter().find_map(|format| Date::strptime(format, text).ok()),
    };
    date.filter(|date| YEARS.contains(&date.year())).ok_or_else(|| "a date reads like 2027-03-31".into())
}

/// A date such as `3/4/2027`, with the day first and with the month first, where those are dates.
pub(crate) fn readings(text: &str) -> [Option<Date>; 2] {
    let day = text.split(' ').next().unwrap_or_default().replace('-', "/");
    ["%d/%m/%Y", "%m/%d/%Y"]
        .map(|format| Date::strptime(format, &day).ok().filter(|date| YEARS.contains(&date.year())))
}

pub(crate) fn time(text: &str) -> Result<Time, String> {
    let text = text.to_lowercase().replace(char::is_whitespace, "").replace(".m.", "m");
    let (clock, half) = match (text.strip_suffix("am"), text.strip_suffix("pm")) {
        (Some(clock), _) => (clock, Some(0)),
        (_, Some(clock)) => (clock, Some(12)),
        _ => (text.trim_end_matches('h'), None),
    };
    let read = || {
        // A workbook holds a time as a part of a day.
        if clock.starts_with("0.") {
            let minutes = (clock.parse::<f64>().ok()? * 1440.0).round() as i32;
            return Time::new((minutes / 60).try_into().ok()?, (minutes % 60) as i8, 0, 0).ok();
        }
        let parts: Vec<&str> = clock.split([':', '.', 'h']).collect();
        (parts.len() <= 3 && parts[1..].iter().all(|part| part.len() == 2)).then_some(())?;
        let numbers: Vec<i8> = parts.iter().map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let hour = half.map_or(Some(numbers[0]), |half| {
            (1..=12).contains(&numbers[0]).then(|| numbers[0] % 12 + half)
        })?;
        Time::new(hour, numbers.get(1).copied().unwrap_or(0), 0, 0).ok()
    };
    read().ok_or_else(|| "a time of day reads like 06:30".into())
}

/// An empty cell is a yes: in doubt, a site is harvested.
pub(crate) fn tick(text: &str) -> Result<bool, String> {
    let is_among = |list: &str| list.split(' ').any(|word| word == text.to_lowercase());
    match () {
        () if text.is_empty()
            || is_among(
                "yes y true 1 x ✓ ✔ on active enabled ja sim sí si oui wahr vrai verdadeiro sand",
            ) =>
        {
            Ok(true)
        }
        () if is_among(
            "no n false 0 off inactive disabled paused nej nei nee nein não nao non falsch faux falso falsk",
        ) =>
        {
            Ok(false)
        }
        () => Err("write yes or no".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_or_a_time_reads_the_same_in_every_usual_form() {
        for typed in [
            "2027-03-31",
            "2027/3/31",
            "31.3.2027",
            "31/03/2027",
            "3/31/2027",
            "46477",
            "46477.5",
            "31 March 2027",
            "2027-03-31 00:00:00",
        ] {
            assert_eq!(date(typed), Ok(Date::constant(2027, 3, 31)), "{typed}");
        }
        assert_eq!(date("3/4/2027").unwrap_err(), "write 2027-04-03 or 2027-03-04");
        for typed in ["18:00", "18", "6 pm", "6:00 P.M.", "18.00", "18h", "18h00", "0.75", "18:00:00"] {
            assert_eq!(time(typed), Ok(Time::constant(18, 0, 0, 0)), "{typed}");
        }
        assert!(["25", "6.5", "13pm", "noonish"].iter().all(|typed| time(typed).is_err()));
    }

    #[test]
    fn what_is_read_reads_the_same_once_written() {
        let parts: Vec<&str> = "0|1|12|31|2027|99999999999|-|/|.|:|pm|h| |é|T|e9".split('|').collect();
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..50_000 {
            let typed: String = (0..rng.usize(..7)).map(|_| parts[rng.usize(..parts.len())]).collect();
            date(&typed).into_iter().for_each(|read| assert_eq!(date(&read.to_string()), Ok(read)));
            time(&typed).into_iter().for_each(|read| assert_eq!(time(&read.to_string()), Ok(read)));
        }
    }
}
