//! Bar charts, as `templates/charts.html` draws them.

use std::cmp::Reverse;

use itertools::Itertools;

const BARS: usize = 10;

pub(crate) struct Bar {
    pub(crate) label: String,
    pub(crate) value: String,
    pub(crate) percent: f64,
}

/// The largest first, and the smallest as one. `shown` words a value.
pub(crate) fn bars(
    rows: impl IntoIterator<Item = (impl ToString, u64)>,
    shown: fn(u64) -> String,
) -> Vec<Bar> {
    let rows = rows.into_iter().filter(|(_, value)| *value > 0).sorted_by_key(|(_, value)| Reverse(*value));
    let mut rows: Vec<(String, u64)> = rows.map(|(label, value)| (label.to_string(), value)).collect();
    if rows.len() > BARS + 2 {
        let rest = rows.drain(BARS..).map(|(_, value)| value).sum();
        rows.push(("all others".into(), rest));
    }
    in_order(rows, shown)
}

pub(crate) fn in_order(rows: Vec<(String, u64)>, shown: fn(u64) -> String) -> Vec<Bar> {
    let most = rows.iter().map(|(_, value)| *value).max().unwrap_or(0).max(1) as f64;
    let bar = |(label, value)| Bar { label, value: shown(value), percent: value as f64 / most * 100.0 };
    rows.into_iter().map(bar).collect()
}
