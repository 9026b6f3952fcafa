//! Finds a table's URL column, header and title rows from its first rows, then reads that column.
//! A plain list is a table of one column.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashSet;

use crate::columns::Columns;
use crate::error::{BadLine, Error};
use crate::problem::Problem;
use crate::reach::Setting;
use crate::{Line, Seed, Sink, address, cell};

/// How many rows decide a table's layout.
pub(crate) const SAMPLE_ROWS: usize = 1000;
/// Cells to the right of these are not read.
pub(crate) const MAX_COLUMNS: usize = 256;
const MAX_TITLE_ROWS: usize = 30;

pub(crate) struct Row<'a> {
    pub(crate) number: u64,
    pub(crate) cells: Vec<Cow<'a, str>>,
}

impl Row<'_> {
    pub(crate) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell)
    }

    /// Neither blank, nor decoration, nor a comment. `#` and `#12` head and fill a column of row numbers.
    pub(crate) fn has_content(&self) -> bool {
        let mut cells = self.cells.iter().map(|cell| address::visible(cell)).filter(|cell| !is_filler(cell));
        cells.next().is_some_and(|first| match first.strip_prefix('#') {
            Some(rest) => {
                rest.bytes().all(|byte| byte.is_ascii_digit()) && cells.next().is_some()
                    || self.may_be_hashtag()
            }
            None => true,
        })
    }

    /// Such as `#MeToo` beside a URL, which is a title or a row that was commented out.
    fn may_be_hashtag(&self) -> bool {
        let word = self.cell(0).trim().strip_prefix('#').filter(|rest| rest.starts_with(char::is_alphabetic));
        word.is_some_and(|word| !cell::is_attempt(word))
            && self.cells[1..].iter().any(|cell| cell::is_attempt(cell))
    }

    /// A row such as `Source:, https://…` above the header.
    fn is_caption(&self) -> bool {
        self.cells.len() > 1 && self.cell(0).trim_end().ends_with(':') || self.may_be_hashtag()
    }

    /// The number of cells up to the last that is not blank.
    fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1)
    }
}

/// How firmly a header says that its column holds the seeds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Heading {
    /// What a registry knows of a name, which is never a seed.
    Registry,
    /// URLs of another kind, such as `Archived URL`.
    Other,
    Silent,
    Site,
    Url,
    Seed,
}

impl Heading {
    fn of(header: &str) -> Self {
        let header = header.to_lowercase();
        let words: Vec<&str> = header.split(|c: char| !c.is_alphabetic()).collect();
        let has = |list: &str| {
            list.split(' ').any(|known| {
                words.iter().any(|word| word.strip_suffix('s').unwrap_or(word) == known || *word == known)
            })
        };
        if has("registrar registrator registar reseller forhandler whois rdap abuse nameserver")
            || has("name") && has("server")
        {
            Self::Registry
        } else if has(
            "mail email contact archived archive wayback referrer referer via source old previous former \
                       redirect logo image note comment facebook twitter instagram registrant ns dns mx",
        ) {
            Self::Other
        } else if has("seed seedurl semente semilla") {
            Self::Seed
        } else if has("url uri") {
            Self::Url
        } else if has("website site web www homepage link domain host hostname address sítio sitio endereço \
                       domínio dominio enlace lien domaine adresse webseite webadresse sito fqdn")
            || words.iter().any(|word| {
                ["domain", "domæn", "domän", "domen", "domein", "domén"]
                    .iter()
                    .any(|start| word.starts_with(start))
            })
        {
            Self::Site
        } else {
            Self::Silent
        }
    }
}

pub(crate) fn names_url_column(cell: &str) -> bool {
    Heading::of(cell) >= Heading::Site && !cell::is_attempt(cell)
}

/// What the sample says about one column.
struct Column {
    index: usize,
    heading: Heading,
    /// Two points for a sure URL, and one for a name that could be a host.
    score: usize,
    /// Positions in the sample.
    header: Option<usize>,
    first_data: usize,
}

impl Column {
    fn survey(sample: &[Row<'_>], index: usize) -> Option<Self> {
        let points = |row: &Row<'_>| match cell::entry(row.cell(index)) {
            Ok(Line::Seed(Seed { url, bare: true, .. })) if !url.as_str().starts_with("http://www.") => 1,
            Ok(_) => 2,
            Err(_) => 0,
        };
        let first_entry = sample.iter().position(|row| !row.is_caption() && points(row) > 0);
        let first_entry = first_entry.or_else(|| sample.iter().position(|row| points(row) > 0))?;
        let above = &sample[..first_entry.min(MAX_TITLE_ROWS)];
        let first_attempt = above.iter().position(|row| {
            !row.is_caption()
                && (cell::is_attempt(row.cell(index)) || row.cells.iter().any(|cell| is_full_url(cell)))
        });
        let above = &above[..first_attempt.unwrap_or(above.len())];
        // A title may mention sites too, but the header is at least as wide, and comes later.
        let headings = above.iter().enumerate().map(|(at, row)| (at, row, Heading::of(row.cell(index))));
        let header = headings
            .filter(|(_, row, heading)| *heading != Heading::Silent && !row.is_caption())
            .max_by_key(|(_, row, _)| row.width().min(sample[first_entry].width()))
            .map(|(at, _, heading)| (at, heading));
        // A header in unknown words is the first row that is as wide as the data.
        let is_full = |row: &Row<'_>| row.width() >= sample[first_entry].width().max(2) && !row.is_caption();
        let header =
            match (header, above.iter().position(|row| is_full(row) && !row.cell(index).trim().is_empty())) {
                (Some((at, _)), Some(full)) if full > at && !is_full(&above[at]) => {
                    Some((full, Heading::Silent))
                }
                (None, Some(full)) => Some((full, Heading::Silent)),
                (header, _) => header,
            };
        let first_data = header.map_or(above.len(), |(at, _)| at + 1);
        // A registry names the same few registrars in row after row, under any header.
        let cells: Vec<&str> =
            sample[first_data..].iter().filter(|row| points(row) > 0).map(|row| row.cell(index)).collect();
        let repeats = cells.iter().collect::<HashSet<_>>().len() * 4 <= cells.len();
        let heading = header.map_or(Heading::Silent, |(_, heading)| heading);
        Some(Self {
            index,
            heading: if repeats && heading < Heading::Seed { Heading::Other.min(heading) } else { heading },
            score: sample[first_data..].iter().map(points).sum(),
            header: header.map(|(at, _)| at),
            first_data,
        })
    }
}

/// Empty, or decoration such as `-----`.
pub(crate) fn is_filler(cell: &str) -> bool {
    cell.is_empty() || (cell.len() >= 3 && cell.bytes().all(|byte| b"-=:`".contains(&byte)))
}

fn is_full_url(cell: &str) -> bool {
    address::after_scheme(cell.trim()).is_some()
}

/// Where a table keeps its URLs.
#[derive(Default)]
pub(crate) struct Layout {
    column: usize,
    /// Rows up to this number are titles and the header.
    last_heading_row: u64,
    header: Vec<String>,
    header_row: u64,
    others: Columns,
}

impl Layout {
    /// `None` if no column of `sample`, whose rows have content, holds a URL.
    pub(crate) fn find(sample: &[Row<'_>]) -> Result<Option<Self>, Error> {
        let width = sample.iter().map(Row::width).max().unwrap_or(0);
        let mut columns: Vec<_> = (0..width).filter_map(|index| Column::survey(sample, index)).collect();
        columns.retain(|column| column.heading != Heading::Registry);
        // "Site" may head a column of names, of which a few look like hosts.
        let top_score = columns.iter().map(|column| column.score).max().unwrap_or(0);
        columns.retain(|column| column.heading >= Heading::Url || column.score * 4 >= top_score);
        columns.sort_by_key(|column| Reverse((column.heading, column.score)));
        let Some(best) = columns.first() else { return Ok(None) };
        let is_rival = |other: &&Column| {
            let differs = |row: &Row<'_>| {
                cell::entry(row.cell(other.index)).ok() != cell::entry(row.cell(best.index)).ok()
            };
            let is_close = other.heading == best.heading && other.score * 3 > best.score * 2;
            // A registry's first column, under a header in unknown words, beside its registrars' sites.
            let leads = other.index == 0 && other.heading > Heading::Other && best.heading < Heading::Seed;
            let host = |row: &Row<'_>, column: usize| match cell::entry(row.cell(column)) {
                Ok(Line::Seed(seed)) => {
                    Some(messor_model::domain_name(messor_model::site_name(&seed.url)).to_owned())
                }
                _ => None,
            };
            let is_apart = |row: &Row<'_>| host(row, 0).is_some_and(|own| Some(own) != host(row, best.index));
            is_close && sample.iter().any(differs) || leads && sample[best.first_data..].iter().all(is_apart)
        };
        if let Some(rival) = columns[1..].iter().find(is_rival) {
            let columns = [best.index.min(rival.index) + 1, best.index.max(rival.index) + 1];
            return Err(Error::AmbiguousColumns { sheet: None, columns });
        }
        let header = best.header.map(|at| &sample[at].cells[..sample[at].width()]).unwrap_or_default();
        let header: Vec<_> = header.iter().map(|cell| cell.trim().to_owned()).collect();
        Ok(Some(Self {
            column: best.index,
            last_heading_row: sample[..best.first_data].last().map_or(0, |row| row.number),
            header_row: best.header.map_or(0, |at| sample[at].number),
            others: Columns::of(&header, best.index),
            header,
        }))
    }

    /// For rows without a single URL, which are all bad but for a header.
    pub(crate) fn without_urls(sample: &[Row<'_>]) -> Self {
        let is_label = |cell: &str| names_url_column(cell) && cell.split_whitespace().count() <= 2;
        let header = sample.first().filter(|row| row.cells.iter().any(|cell| is_label(cell)));
        Self { last_heading_row: header.map_or(0, |row| row.number), ..Self::default() }
    }

    /// Delivers what a plain line holds, or the URL cell of a row that has these `settings`.
    pub(crate) fn read_cell(&self, number: u64, cell: &str, settings: &[(Setting, &str)], each: Sink<'_>) {
        if number == self.header_row && !self.others.unheeded.is_empty() {
            each(number, Err(BadLine::unheeded_columns(&self.others.unheeded)));
        }
        let repeats_header = self.header.get(self.column).is_some_and(|header| header == cell.trim());
        if number > self.last_heading_row && !repeats_header {
            cell::entries(cell, settings, |entry| each(number, entry));
        }
    }

    /// Delivers what a row with content holds. `separator` is what split it, in a text file.
    pub(crate) fn read_row(&self, row: &Row<'_>, separator: Option<char>, each: Sink<'_>) {
        let cell = row.cell(self.column);
        if row.number <= self.last_heading_row {
            return self.read_cell(row.number, cell, &[], each);
        }
        let joined = |cells: &[Cow<'_, str>]| cells.join(separator.unwrap_or('|').encode_utf8(&mut [0; 4]));
        let bad_row = |problem| {
            let shown = row.width().min(self.others.first_secret.unwrap_or(MAX_COLUMNS));
            Err(BadLine::new(&joined(&row.cells[..shown]), problem))
        };
        let settings: Vec<_> =
            self.others.settings.iter().map(|&(setting, column)| (setting, row.cell(column))).collect();
        let each = &mut |number, mut entry: Result<Line, BadLine>| {
            if let Ok(Line::Seed(seed)) = &mut entry {
                seed.details = self.details_of(row);
            }
            each(number, entry);
        };
        if row.may_be_hashtag() {
            each(row.number, bad_row(Problem::Hashtag));
        } else if address::visible(cell).is_empty() {
            each(row.number, bad_row(Problem::EmptyCell));
        } else if cell.trim_start().starts_with('#') {
            // The entry is commented out.
        } else if separator.is_none_or(|separator| separator == '\t') || !self.has_split_url(row) {
            self.read_cell(row.number, cell, &settings, each);
        } else if self.column + 1 == self.header.len() {
            self.read_cell(row.number, &joined(&row.cells[self.column..row.width()]), &settings, each);
        } else {
            each(row.number, bad_row(Problem::SplitUrl));
        }
    }

    fn details_of(&self, row: &Row<'_>) -> Vec<(String, String)> {
        // In a row that is too wide, a part of a password may have moved to the right.
        let end = self.others.first_secret.filter(|_| row.width() > self.header.len()).unwrap_or(MAX_COLUMNS);
        let filled = self.others.details.iter().filter(|&&column| column < end);
        let name = |column: usize| match &*self.header[column] {
            "" => format!("column {}", column + 1),
            name => name.to_owned(),
        };
        filled.map(|&column| (name(column), crate::without_secrets(row.cell(column).trim()))).collect()
    }

    /// Whether the row is too wide in a way that a separator in an unquoted URL would explain.
    fn has_split_url(&self, row: &Row<'_>) -> bool {
        let (cell, next) = (row.cell(self.column).trim_start(), row.cell(self.column + 1));
        let is_next_cell_understood = |&(setting, column): &(Setting, usize)| {
            column == self.column + 1
                && cell::entry(cell).is_ok_and(|mut line| line.set(setting, next).is_ok())
        };
        !self.header.is_empty()
            && row.width() > self.header.len()
            && address::after_scheme(cell).unwrap_or(cell).contains('/')
            && !cell.ends_with('/')
            && !next.is_empty()
            && !next.contains(char::is_whitespace)
            && !self.others.settings.iter().any(is_next_cell_understood)
    }
}
