//! A cookie's date as browsers read it (RFC 6265, 5.1.1): by its pieces, in any order, and always in UTC.

use std::ops::RangeInclusive;

use jiff::civil::{DateTime, date};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// In seconds.
const SMALL_SKEW: u64 = 60;

/// The last `Expires` that can be read, in Unix seconds.
pub(crate) fn expiry(set_cookie: &str) -> Option<i64> {
    let attributes = set_cookie.split(';').skip(1).filter_map(|attribute| attribute.split_once('='));
    attributes
        .filter(|(name, _)| name.trim().eq_ignore_ascii_case("expires"))
        .filter_map(|(_, text)| seconds(text))
        .last()
}

/// A `Set-Cookie` that lasts as long as its server meant it to, although that server's `Date` is far from `now`.
pub fn by_servers_clock(set_cookie: &[u8], date: Option<&[u8]>, now: i64) -> Vec<u8> {
    let text = String::from_utf8_lossy(set_cookie);
    let has_age =
        text.split(';').skip(1).any(|attribute| attribute.trim().to_ascii_lowercase().starts_with("max-age"));
    let date = date.and_then(|date| seconds(&String::from_utf8_lossy(date)));
    match date.filter(|date| !has_age && date.abs_diff(now) > SMALL_SKEW).zip(expiry(&text)) {
        Some((date, end)) => [set_cookie, format!("; Max-Age={}", (end - date).max(0)).as_bytes()].concat(),
        None => set_cookie.to_vec(),
    }
}

/// The number that a piece begins with.
fn number(piece: &str, digits: RangeInclusive<usize>) -> Option<i16> {
    let length = piece.bytes().take_while(u8::is_ascii_digit).count();
    piece[..length].parse().ok().filter(|_| digits.contains(&length))
}

fn clock(piece: &str) -> Option<[i8; 3]> {
    let mut fields = piece.split(':').map(|field| number(field, 1..=2).map(|value| value as i8));
    Some([fields.next()??, fields.next()??, fields.next()??])
}

fn seconds(text: &str) -> Option<i64> {
    let (mut time, mut day, mut month, mut year) = (None, None, None, None);
    for piece in text.split(|sign: char| sign.is_ascii() && !sign.is_ascii_alphanumeric() && sign != ':') {
        let is_named = |name: &&str| piece.get(..3).is_some_and(|start| start.eq_ignore_ascii_case(name));
        if let (None, found @ Some(_)) = (time, clock(piece)) {
            time = found;
        } else if let (None, found @ Some(_)) = (day, number(piece, 1..=2)) {
            day = found;
        } else if let (None, found @ Some(_)) = (month, MONTHS.iter().position(is_named)) {
            month = found;
        } else {
            year = year.or(number(piece, 2..=4));
        }
    }
    let year = match year? {
        short @ 0..70 => short + 2000,
        short @ 70..100 => short + 1900,
        100..=1600 => return None,
        year => year,
    };
    let [hour, minute, second] = time?;
    let moment = DateTime::new(year, month? as i8 + 1, day? as i8, hour, minute, second, 0).ok()?;
    Some(moment.duration_since(date(1970, 1, 1).into()).as_secs())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn every_spelling_gives_the_same_moment() {
        for text in [
            "Sun, 06 Nov 1994 08:49:37 GMT",
            "Sunday, 06-Nov-94 08:49:37 UTC",
            "Sun Nov  6 08:49:37 1994",
            "6th NOVEMBER 1994, 8:49:37 +0100 (CET)",
            "\"Sun Nov 06 1994 08:49:37 GMT-0000\"",
        ] {
            assert_eq!(expiry(&format!("a=b; EXPIRES = {text}; expires=never")), Some(784_111_777), "{text}");
        }
        for text in ["0", "31 Feb 2020 00:00:00", "1 Jan 2020", "1 Jan 1600 00:00:00", "1 Jan 2020 24:00:00"]
        {
            assert_eq!(seconds(text), None, "{text}");
        }
    }

    #[test]
    fn a_server_with_a_wrong_clock_keeps_and_deletes_its_cookies() {
        let (date, now) = (Some(&b"Sat, 01 Jan 2000 00:00:00 GMT"[..]), 1_800_000_000);
        for (cookie, added) in [
            ("a=1; expires=Sat, 01 Jan 2000 01:00:00 GMT", "; Max-Age=3600"),
            ("a=1; expires=Thu, 01 Jan 1970 00:00:01 GMT", "; Max-Age=0"),
            ("a=1; max-age=5; expires=Sat, 01 Jan 2000 01:00:00 GMT", ""),
            ("a=1", ""),
        ] {
            assert_eq!(by_servers_clock(cookie.as_bytes(), date, now), [cookie, added].concat().as_bytes());
            assert_eq!(by_servers_clock(cookie.as_bytes(), date, 946_684_810), cookie.as_bytes());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn what_follows_a_date_changes_nothing(rest in "\\PC{0,30}") {
            prop_assert_eq!(seconds(&format!("2 Jan 1970 00:00:01 {rest}")), Some(86_401));
        }
    }
}
