//! Tells a plain list from delimited text, and splits either into rows.
//!
//! Commas and semicolons are legal in URLs, so text is a table only on evidence. A quote that is never
//! closed is an ordinary character, and cannot swallow the rows after it.

use std::borrow::Cow;
use std::cmp::Reverse;

use crate::address::{self, after_scheme};
use crate::columns::setting_named;
use crate::prefix::{is_signed_surt, is_surt};
use crate::reach::split_settings;
use crate::table::{Layout, MAX_COLUMNS, Row, SAMPLE_ROWS, is_filler, names_url_column};
use crate::{Error, Sink, cell};

const SEPARATORS: [char; 4] = ['\t', ';', '|', ','];

pub(crate) fn read(text: &str, each: Sink<'_>) -> Result<(), Error> {
    let mut lines = Lines { rest: text, number: 1 };
    let declared = lines.clone().next().and_then(|(_, first)| declared_separator(first));
    if declared.is_some() {
        lines.next();
    }
    let Some(separator) = declared.or_else(|| find_separator(&lines)) else { return read_plain(lines, each) };
    let sample: Vec<_> = lines.rows(separator).take(SAMPLE_ROWS).collect();
    let layout = Layout::find(&sample)?.unwrap_or_else(|| Layout::without_urls(&sample));
    lines.rows(separator).for_each(|row| layout.read_row(&row, Some(separator), each));
    Ok(())
}

fn read_plain(lines: Lines<'_>, each: Sink<'_>) -> Result<(), Error> {
    let lines = lines.filter(|(_, line)| {
        let line = address::visible(line);
        !is_filler(&line) && !line.starts_with('#')
    });
    let sample: Vec<_> = lines.clone().take(SAMPLE_ROWS).collect();
    let labelled = |line| cell::after_label(str::trim(line)).filter(|_| cell::entry(line).is_err());
    let are_labelled = sample.iter().filter(|(_, line)| labelled(line).is_some()).count()
        > sample.iter().filter(|(_, line)| cell::entry(line).is_ok()).count();
    let entry = |line| are_labelled.then(|| labelled(line)).flatten().unwrap_or(line);
    let sample: Vec<_> =
        sample.iter().map(|&(number, line)| Row { number, cells: vec![entry(line).into()] }).collect();
    let layout = Layout::find(&sample)?.unwrap_or_else(|| Layout::without_urls(&sample));
    lines.for_each(|(number, line)| layout.read_cell(number, entry(line), &[], each));
    Ok(())
}

/// Excel's `sep=;` line.
fn declared_separator(line: &str) -> Option<char> {
    let (key, value) = line.trim_start_matches('"').split_at_checked(4)?;
    value.chars().next().filter(|&separator| key.eq_ignore_ascii_case("sep=") && separator != '"')
}

/// The separator that makes a table of the most URLs; of equals, the one that leaves least stuck to them.
fn find_separator(lines: &Lines<'_>) -> Option<char> {
    let tallies = SEPARATORS.map(|separator| (separator, Tally::of(lines, separator)));
    let most = tallies.iter().map(|(_, tally)| tally.with_url).max()?;
    let tables = tallies.into_iter().filter(|(_, tally)| tally.is_table() && tally.with_url * 2 >= most);
    let best = tables.min_by_key(|(_, tally)| (Reverse((tally.split, tally.has_header)), tally.url_bytes));
    best.map(|(separator, _)| separator)
}

/// What the first rows look like under one separator.
#[derive(Default)]
struct Tally {
    /// A row of several cells, above all URLs, names a URL column.
    has_header: bool,
    /// Such a row names a Scope or Depth column too, which most rows may leave off.
    has_settings: bool,
    with_url: usize,
    /// Rows with a URL and more than one cell.
    split: usize,
    /// Rows whose URL comes after another cell.
    url_later: usize,
    /// Rows whose first separator can hardly be a part of the URL before it.
    clearly_split: usize,
    url_bytes: usize,
}

impl Tally {
    fn of(lines: &Lines<'_>, separator: char) -> Self {
        let mut tally = Self::default();
        let mut header_widths = Vec::new();
        for row in lines.rows(separator).take(SAMPLE_ROWS) {
            let is_split = row.cells.len() > 1;
            let Some(column) = row.cells.iter().position(|cell| cell::entry(cell).is_ok()) else {
                if tally.with_url == 0 && is_split && row.cells.iter().any(|cell| names_url_column(cell)) {
                    header_widths.push(row.cells.len());
                    tally.has_settings |= row.cells.iter().any(|cell| setting_named(cell).is_some());
                }
                continue;
            };
            // Tabs that only indent a list make no table of it.
            let is_indented =
                separator == '\t' && column > 0 && row.cells[..column].concat().trim().is_empty();
            tally.has_header |= header_widths.contains(&row.cells.len());
            tally.with_url += 1;
            tally.url_bytes += row.cell(column).len();
            if is_split && (!is_indented || tally.has_header) {
                tally.split += 1;
                tally.url_later += usize::from(column > 0);
                tally.clearly_split +=
                    usize::from(separator == '\t' || is_clear_break(row.cell(0), row.cell(1)));
            }
        }
        tally
    }

    fn is_table(&self) -> bool {
        self.has_settings
            || (self.has_header && self.split * 2 >= self.with_url)
            || self.url_later * 2 > self.with_url
            || (self.clearly_split > 0 && self.url_later == 0 && self.split * 10 >= self.with_url * 9)
    }
}

fn is_clear_break(url: &str, next: &str) -> bool {
    let is_words = next.starts_with(char::is_uppercase) && split_settings(next.trim_end()).0.contains(' ');
    !url.trim().contains(char::is_whitespace)
        && (!after_scheme(url).unwrap_or(url).contains('/')
            || (url.ends_with('/') && !next.contains(['=', '/']))
            || url.ends_with(' ')
            || next.starts_with(' ')
            || is_words
            || (after_scheme(next).is_some() && !url.contains('?')))
}

/// Numbered lines, ended by LF, CRLF or CR.
#[derive(Clone)]
struct Lines<'a> {
    rest: &'a str,
    number: u64,
}

impl<'a> Iterator for Lines<'a> {
    type Item = (u64, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        if self.rest.is_empty() {
            return None;
        }
        let end = self.rest.bytes().position(|byte| matches!(byte, b'\r' | b'\n'));
        let (line, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest.strip_prefix("\r\n").or_else(|| rest.get(1..)).unwrap_or_default();
        self.number += 1;
        Some((self.number - 1, line))
    }
}

impl<'a> Lines<'a> {
    /// The rows from here on that have content.
    fn rows(&self, separator: char) -> impl Iterator<Item = Row<'a>> + use<'a> {
        let mut lines = self.clone();
        std::iter::from_fn(move || (!lines.rest.is_empty()).then(|| lines.next_row(separator)))
            .filter(Row::has_content)
    }

    fn next_row(&mut self, separator: char) -> Row<'a> {
        let mut row = Row { number: self.number, cells: Vec::new() };
        loop {
            let cell = self.quoted_cell(separator).unwrap_or_else(|| self.unquoted_cell(separator).into());
            if row.cells.len() < MAX_COLUMNS {
                row.cells.push(cell);
            }
            let is_comment = row.cells.len() == 1 && row.cell(0).starts_with("# ");
            match self.rest.strip_prefix(separator) {
                Some(rest) if !is_comment => self.rest = rest,
                _ => break,
            }
        }
        self.next();
        row
    }

    fn unquoted_cell(&mut self, separator: char) -> &'a str {
        let start = self.rest.trim_start_matches(' ');
        let keeps_commas =
            separator == ',' && (is_signed_surt(start) || (after_scheme(start).is_some() && is_surt(start)));
        let end = self.rest.find(|c| matches!(c, '\r' | '\n') || (c == separator && !keeps_commas));
        let cell;
        (cell, self.rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        cell
    }

    fn quoted_cell(&mut self, separator: char) -> Option<Cow<'a, str>> {
        let is_padding = |c: char| c == ' ' && c != separator;
        let inside = self.rest.trim_start_matches(is_padding).strip_prefix('"')?;
        let mut end = inside.find('"')?;
        while inside[end + 1..].starts_with('"') {
            end += 2 + inside[end + 2..].find('"')?;
        }
        let (cell, after) = (&inside[..end], inside[end + 1..].trim_start_matches(is_padding));
        if !after.is_empty() && !after.starts_with([separator, '\r', '\n']) {
            return None;
        }
        self.rest = after;
        self.number += (cell.matches(['\r', '\n']).count() - cell.matches("\r\n").count()) as u64;
        Some(if cell.contains('"') { cell.replace("\"\"", "\"").into() } else { cell.into() })
    }
}
