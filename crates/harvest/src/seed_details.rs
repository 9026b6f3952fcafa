//! `seeds.csv`: the cells of a seed list that are for people, such as a title or a curator.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use hashbrown::HashSet;
use messor_collection::{Context, Disk};
use messor_model::as_text;
use messor_seeds::{Seed, names_setting};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Result;

const FILE: &str = "seeds.csv";

#[derive(Debug, Default)]
pub(crate) struct SeedDetails {
    /// After the seed's own.
    columns: Vec<String>,
    /// As CSV. A row ends with the last column that was known when it came.
    rows: Vec<u8>,
    hashes: HashSet<u64>,
}

fn reader(bytes: &[u8]) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(bytes)
}

impl SeedDetails {
    pub(crate) fn add(&mut self, seed: &Seed) {
        let cells =
            seed.details.iter().filter(|(name, cell)| !cell.is_empty() && names_setting(name).is_none());
        let mut cells = cells.map(|(name, cell)| (&**name, &**cell)).peekable();
        if cells.peek().is_some() {
            self.add_row(seed.url.as_str(), cells);
        }
    }

    fn add_row<'a>(&mut self, url: &str, cells: impl Iterator<Item = (&'a str, &'a str)>) {
        let mut row = vec![url.to_owned()];
        for (name, cell) in cells.filter(|(_, cell)| !cell.is_empty()) {
            let name = as_text(name);
            let is_free =
                |at: &usize| self.columns[*at] == name && row.get(at + 1).is_none_or(String::is_empty);
            let at = (0..self.columns.len()).find(is_free).unwrap_or(self.columns.len());
            self.columns.extend((at == self.columns.len()).then_some(name));
            row.resize(row.len().max(at + 2), String::new());
            row[at + 1] = as_text(cell);
        }
        if self.hashes.insert(xxh3_64(row.join("\0").as_bytes())) {
            // Writing to memory cannot fail.
            let _ =
                csv::WriterBuilder::new().buffer_capacity(256).from_writer(&mut self.rows).write_record(&row);
        }
    }

    /// Writes them after those that the harvest's folder has already.
    pub(crate) fn write(&self, disk: &Disk, folder: &Path) -> Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let path = folder.join(FILE);
        let merged = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            earlier => Some(self.after(&earlier.cannot("read", &path)?).cannot("read", &path)?),
        };
        Ok(disk.replace(&path, |file| merged.as_ref().unwrap_or(self).write_to(file))?)
    }

    fn after(&self, earlier: &[u8]) -> io::Result<Self> {
        let (mut all, mut own) = (Self::default(), Vec::new());
        self.write_to(&mut own)?;
        for table in [earlier, &own] {
            let mut rows = reader(table).into_records();
            let header = rows.next().transpose()?.unwrap_or_default();
            for row in rows {
                let row = row?;
                all.add_row(row.get(0).unwrap_or_default(), header.iter().zip(&row).skip(1));
            }
        }
        Ok(all)
    }

    fn write_to(&self, out: impl Write) -> io::Result<()> {
        let mut table = csv::Writer::from_writer(out);
        table.write_record(["seed"].into_iter().chain(self.columns.iter().map(String::as_str)))?;
        for row in reader(&self.rows).into_records() {
            table.write_record(row?.iter().chain(std::iter::repeat("")).take(self.columns.len() + 1))?;
        }
        table.flush()
    }
}
