//! How often a target is harvested, in the words that curators use.

use std::fmt::{self, Display};
use std::str::FromStr;

use Frequency::{Auto, Days, Months, Once, Seconds};

pub(crate) const HOUR: i64 = 3600;
pub(crate) const DAY: i64 = 24 * HOUR;
const LONGEST: i64 = 3660 * DAY;

/// Days and months follow the calendar, so that a time of day holds through a change of the clocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Frequency {
    Once,
    Auto,
    Seconds(i64),
    Days(i64),
    Months(i64),
}

/// The first word of each is its name.
const NAMED: [(Frequency, &str); 9] = [
    (Once, "once onetime oneoff single onceonly única unica einmalig"),
    (Auto, "auto automatic adaptive"),
    (Seconds(HOUR), "hourly horária horaria horaire stündlich"),
    (
        Days(1),
        "daily nightly diária diaria diário diario quotidien quotidienne täglich daglig dagligt dagelijks",
    ),
    (Days(7), "weekly semanal hebdomadaire wöchentlich ugentlig ugentligt wekelijks settimanale"),
    (Months(1), "monthly mensal mensual mensuel mensuelle monatlich månedlig månedligt maandelijks mensile"),
    (Months(3), "quarterly trimestral trimestriel trimestrielle vierteljährlich kvartalsvis trimestrale"),
    (
        Months(6),
        "half-yearly halfyearly semiannual semiannually sixmonthly semestral semestriel halbjährlich halvårlig",
    ),
    (Months(12), "yearly annual annually anual annuel annuelle jährlich årlig årligt jaarlijks annuale"),
];
const UNITS: [(Frequency, &str); 9] = [
    (Seconds(1), "s sec secs second seconds"),
    (Seconds(60), "min mins minute minutes"),
    (Seconds(HOUR), "h hr hrs hour hours hourly"),
    (Days(1), "d day days daily"),
    (Days(7), "w wk week weeks weekly"),
    (Days(14), "fortnight fortnightly"),
    (Months(1), "mo month months monthly"),
    (Months(3), "quarter quarters"),
    (Months(12), "y yr year years yearly annually"),
];

fn among(list: &[(Frequency, &str)], word: &str) -> Option<Frequency> {
    list.iter()
        .find(|(_, words)| words.split(' ').any(|known| known == word))
        .map(|(frequency, _)| *frequency)
}

impl Frequency {
    /// About so many seconds; `None` if it is not fixed.
    pub(crate) fn period(self) -> Option<i64> {
        match self {
            Once | Auto => None,
            Seconds(seconds) => Some(seconds),
            Days(days) => Some(days * DAY),
            Months(months) => Some(months * 30 * DAY),
        }
    }

    fn times(self, count: i64) -> Self {
        match self {
            Seconds(unit) if unit * count % DAY == 0 => Days(unit * count / DAY),
            Seconds(unit) => Seconds(unit * count),
            Days(unit) => Days(unit * count),
            Months(unit) => Months(unit * count),
            other => other,
        }
    }

    fn divided(self, count: i64) -> Option<Self> {
        match self {
            Months(months) if months % count == 0 => Some(Months(months / count)),
            _ => Some(Seconds(self.period()? / count).times(1)),
        }
    }

    fn read(text: &str) -> Option<Self> {
        let run_together: String = text.chars().filter(|c| !c.is_whitespace() && *c != '-').collect();
        (!text.starts_with('-')).then_some(())?;
        if let Some(named) = among(&NAMED, &run_together) {
            return Some(named);
        }
        let text = text.trim_start_matches("every").trim_start_matches("each").trim_start();
        let words =
            [("once", 1), ("twice", 2), ("other", 2), ("two", 2), ("three", 3), ("four", 4), ("six", 6)];
        let digits = text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len());
        let (count, rest) = match words.iter().find(|(word, _)| text.starts_with(word)) {
            Some((word, count)) => (*count, &text[word.len()..]),
            None if digits == 0 => (1, text),
            None => {
                (i64::from(text[..digits].parse::<u32>().ok().filter(|count| *count > 0)?), &text[digits..])
            }
        };
        let words: Vec<&str> = rest
            .split(|c: char| c.is_whitespace() || c == '/' || c == '-')
            .filter(|word| !word.is_empty())
            .collect();
        let (unit, before) = words.split_last()?;
        let is_rate = text.starts_with("twice") || !before.is_empty() || rest.contains('/');
        before.iter().all(|word| ["x", "×", "times", "a", "an", "per"].contains(word)).then_some(())?;
        match among(&UNITS, unit)? {
            each if is_rate => each.divided(count),
            // `2 weekly` could be either.
            _ if count > 1 && unit.ends_with("ly") => None,
            each => Some(each.times(count)),
        }
    }
}

impl FromStr for Frequency {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().trim_end_matches('.').to_lowercase();
        match Self::read(&text).filter(|read| read.period().is_none_or(|period| (1..=LONGEST).contains(&period))) {
            Some(frequency) => Ok(frequency),
            None if text.is_empty() => Ok(Once),
            None if text.starts_with("bi") => Err("it has two meanings; write it like `2 weeks` or `twice a week`".into()),
            None if text.strip_suffix('m').is_some_and(|count| count.trim().parse::<u32>().is_ok()) => Err("write `min` or `months`".into()),
            None => Err("write once, hourly, daily, weekly, monthly, quarterly, yearly, auto, or a span such as `6h` or `2 weeks`".into()),
        }
    }
}

impl Display for Frequency {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (NAMED.iter().find(|(named, _)| named == self), *self) {
            (Some((_, words)), _) => f.write_str(words.split(' ').next().unwrap_or_default()),
            (_, Seconds(seconds)) if seconds % HOUR == 0 => write!(f, "{}h", seconds / HOUR),
            (_, Seconds(seconds)) if seconds % 60 == 0 => write!(f, "{}min", seconds / 60),
            (_, Days(days)) if days % 7 == 0 => write!(f, "{} weeks", days / 7),
            (_, Days(days)) => write!(f, "{days} days"),
            (_, Months(months)) => write!(f, "{months} months"),
            _ => write!(f, "{}s", self.period().unwrap_or_default()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn curators_words_are_understood_or_refused() {
        let understood = "Weekly=weekly|Every day=daily|24h=daily|twice daily=12h|2x/day=12h|4 times a year=quarterly|\
            every other week=2 weeks|Fortnightly=2 weeks|Semi-annual=half-yearly|One-time=once|once a month=monthly|90 MIN=90min|Täglich=daily";
        for (typed, name) in understood.split('|').filter_map(|pair| pair.split_once('=')) {
            assert_eq!(typed.parse::<Frequency>().unwrap().to_string(), name, "{typed}");
        }
        for typed in ["biweekly", "3m", "7", "0h", "often", "2 weekly", "4000000000 years", "-1d", "1.5h"] {
            assert!(typed.parse::<Frequency>().is_err(), "{typed}");
        }
    }

    #[test]
    fn whatever_is_read_is_written_so_that_it_reads_the_same() {
        let parts: Vec<&str> =
            "every| |0|1|7|48|90|4294967295|twice|x|/|a|s|min|h|days|week|month|year|ly|é|-"
                .split('|')
                .collect();
        let (mut rng, mut read) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..50_000 {
            let typed: String = (0..rng.usize(..6)).map(|_| parts[rng.usize(..parts.len())]).collect();
            if let Ok(frequency) = typed.parse::<Frequency>() {
                assert_eq!(frequency.to_string().parse(), Ok(frequency), "{typed}");
                read += 1;
            }
        }
        assert!(read > 1000);
    }
}
