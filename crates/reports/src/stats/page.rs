//! The figures as one page, with no scripts and nothing to load.

use askama::Template;
use messor_model::{grouped, size};

use super::{Stats, Volume};
use crate::bars::{Bar, bars, in_order};

/// Beyond so many, months are shown by year.
const MONTHS: usize = 24;

#[derive(Template)]
#[template(path = "stats.html")]
struct StatsPage {
    period: String,
    totals: [(&'static str, String); 9],
    charts: [(&'static str, Vec<Bar>); 8],
}

impl Stats {
    pub fn page(&self) -> String {
        let [suffixes, formats, languages, statuses, months] = &self.parts;
        let by = |groups: &std::collections::BTreeMap<String, Volume>, figure: fn(&Volume) -> u64, shown| {
            bars(groups.iter().map(|(name, volume)| (name, figure(volume))), shown)
        };
        let over_time = |figure: fn(&Volume) -> u64, shown| {
            let mut rows: Vec<(String, u64)> = Vec::new();
            for (month, volume) in months {
                let label = if months.len() > MONTHS { month.get(..4).unwrap_or(month) } else { month };
                match rows.last_mut().filter(|(last, _)| last == label) {
                    Some((_, sum)) => *sum += figure(volume),
                    None => rows.push((label.to_owned(), figure(volume))),
                }
            }
            in_order(rows, shown)
        };
        let page = StatsPage {
            period: match self.period.map(|day| day.map(|day| day.strftime("%-d %B %Y"))) {
                [Some(first), Some(last)] => format!("{first} to {last}"),
                [Some(first), None] => format!("Since {first}"),
                [None, Some(last)] => format!("Until {last}"),
                [None, None] => "All harvests".into(),
            },
            totals: [
                ("harvests", grouped(self.harvests)),
                ("targets", grouped(self.targets)),
                ("target captures", grouped(self.target_captures)),
                ("URLs", grouped(self.total.urls)),
                ("domains", grouped(self.total.domains)),
                ("sites", grouped(self.sites)),
                ("before deduplication", size(self.total.bytes)),
                ("after deduplication", size(self.total.new_bytes)),
                ("in WARC files", size(self.warc_bytes)),
            ],
            charts: [
                ("URLs over time", over_time(|volume| volume.urls, grouped)),
                ("New bytes over time", over_time(|volume| volume.new_bytes, size)),
                ("Domains by suffix", by(suffixes, |volume| volume.domains, grouped)),
                ("URLs by suffix", by(suffixes, |volume| volume.urls, grouped)),
                ("URLs by format", by(formats, |volume| volume.urls, grouped)),
                ("Bytes by format", by(formats, |volume| volume.bytes, size)),
                ("Pages by language", by(languages, |volume| volume.urls, grouped)),
                ("URLs by status", by(statuses, |volume| volume.urls, grouped)),
            ],
        };
        page.to_string()
    }
}
