//! A stretch of time as people write it: from a year, a month, a day or a second, to another.

use crate::stamp::Stamp;

/// Both ends belong to it. The default is all time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Period {
    pub from: Option<Stamp>,
    pub to: Option<Stamp>,
}

/// The first and the last second of what is written as `2024`, `2024-03`, `2024-03-31T12:00:00Z` or in digits alone.
fn ends(text: &str) -> Result<[Stamp; 2], String> {
    let groups = Vec::from_iter(text.trim().trim_end_matches('Z').split(['-', '/', 'T', ' ', ':']));
    let digits = match groups[..] {
        [digits] => digits.to_owned(),
        [year, ref rest @ ..] if year.len() == 4 && rest.iter().all(|part| matches!(part.len(), 1 | 2)) => {
            rest.iter().fold(year.to_owned(), |digits, part| format!("{digits}{part:0>2}"))
        }
        _ => String::new(),
    };
    // `Stamp` takes the nearest real date, and here a slip must not pass.
    let is_real =
        |start: &Stamp| digits.len() >= 4 && digits.len() % 2 == 0 && start.to_string().starts_with(&digits);
    let both = Stamp::start_of(&digits).filter(is_real).zip(Stamp::end_of(&digits));
    both.map(Into::into)
        .ok_or_else(|| format!("{text:?} is no date; write one like 2024, 2024-03 or 2024-03-31, in UTC"))
}

impl Period {
    pub fn parse(from: Option<&str>, to: Option<&str>) -> Result<Self, String> {
        let from = from.map(ends).transpose()?.map(|[start, _]| start);
        let to = to.map(ends).transpose()?.map(|[_, end]| end);
        match from.zip(to) {
            Some((from, to)) if from > to => Err("the period ends before it begins".into()),
            _ => Ok(Self { from, to }),
        }
    }

    pub fn is_all_time(self) -> bool {
        self == Self::default()
    }

    pub fn contains(self, stamp: Stamp) -> bool {
        self.from.is_none_or(|from| from <= stamp) && self.to.is_none_or(|to| stamp <= to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_as_typed_and_slips_are_refused() {
        for typed in ["2024-02", " 2024-2 ", "202402", "2024/02/29", "2024-02-29T23:59:59Z"] {
            assert_eq!(Period::parse(None, Some(typed)).unwrap().to.unwrap().to_string(), "20240229235959");
        }
        for typed in ["", "24", "2023-02-29", "2024-13", "31/12/2024", "2024-", "20241", "é"] {
            assert!(Period::parse(Some(typed), None).is_err(), "{typed}");
        }
        assert!(Period::parse(Some("2024"), Some("2023")).is_err());
    }
}
