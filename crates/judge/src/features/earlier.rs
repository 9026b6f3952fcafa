//! Writes an earlier date into an address, in the way that it has its own.

use jiff::Span;
use jiff::civil::Date;
use url::{Position, Url};

use super::Dated;

/// With the month and the day in two digits, and in as few as they take.
const DAYS: [&str; 7] =
    ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%d-%m-%Y", "%Y-%-m-%-d", "%Y/%-m/%-d"];
const MONTHS: [&str; 5] = ["%Y-%m", "%Y/%m", "%Y%m", "%Y-%-m", "%Y/%-m"];
const NAMED_DAYS: [&str; 2] = ["year=%Y&month=%m&day=%d", "year=%Y&month=%-m&day=%-d"];
const NAMED_MONTHS: [&str; 4] =
    ["year=%Y&month=%m", "year=%Y&month=%-m", "month=%m&year=%Y", "month=%-m&year=%Y"];

/// The address for so many of its days or months before `date`, which is the one that it has.
pub(crate) fn earlier(url: &Url, date: Dated, steps: i64) -> Option<Url> {
    let own = Date::constant(1970, 1, 1).checked_add(Span::new().try_days(date.day).ok()?).ok()?;
    let (span, forms) = match date.is_month {
        true => (Span::new().try_months(steps), [&MONTHS[..], &NAMED_MONTHS]),
        false => (Span::new().try_days(steps), [&DAYS[..], &NAMED_DAYS]),
    };
    let (other, address) =
        (own.checked_sub(span.ok()?).ok()?, &url[Position::BeforePath..Position::AfterQuery]);
    let written = |date: Date, form: &str| date.strftime(form).to_string();
    let form = forms.concat().into_iter().find(|form| address.contains(&written(own, form)))?;
    url.join(&address.replacen(&written(own, form), &written(other, form), 1)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_earlier_date_is_written_as_the_addresss_own_is() {
        for (own, expected) in [
            ("day?room=7&d=2024-03-01", Some("day?room=7&d=2024-02-27")),
            ("2024/3/1/", Some("2024/2/27/")),
            ("list_202402.html", Some("list_202311.html")),
            ("?month=2&year=2024", Some("?month=11&year=2023")),
            ("?y=2024&m=2", None),
        ] {
            let url = |path| Url::parse(&format!("http://a.test/{path}")).unwrap();
            assert_eq!(earlier(&url(own), Dated::of(&url(own)).unwrap(), 3), expected.map(url), "{own}");
        }
    }
}
