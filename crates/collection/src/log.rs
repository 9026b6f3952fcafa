//! Reads a harvest's `crawl.log`.

use std::fs::File;
use std::io::{BufRead, BufReader};

use itertools::Itertools;

use crate::{Context, Error, Harvest};

/// A line of the log. A column with nothing to say has `-`.
#[derive(Debug)]
pub struct Logged<'a> {
    pub time: &'a str,
    pub status: i32,
    pub size: Option<u64>,
    pub url: &'a str,
    pub hops: &'a str,
    pub via: &'a str,
    pub media_type: &'a str,
    pub seed: &'a str,
    notes: &'a str,
}

impl<'a> Logged<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let [time, status, size, url, hops, via, media_type, _, _, _, seed, notes] =
            line.split_ascii_whitespace().next_array()?;
        Some(Self {
            time,
            status: status.parse().ok()?,
            size: size.parse().ok(),
            url,
            hops,
            via,
            media_type,
            seed,
            notes,
        })
    }

    /// The rest of the first note that starts so.
    pub fn note(&self, start: &str) -> Option<&'a str> {
        self.notes.split(',').find_map(|note| note.strip_prefix(start))
    }

    pub fn has_note(&self, start: &str) -> bool {
        self.note(start).is_some()
    }
}

impl Harvest {
    /// Passes over damaged lines, and over one that is still being written.
    pub fn read_log(&self, mut each: impl FnMut(Logged)) -> Result<(), Error> {
        let (path, mut line) = (self.log(), Vec::new());
        let mut log = BufReader::with_capacity(64 << 10, File::open(&path).cannot("read", &path)?);
        while log.read_until(b'\n', &mut line).cannot("read", &path)? > 0 && line.ends_with(b"\n") {
            if let Some(logged) = str::from_utf8(&line).ok().and_then(Logged::parse) {
                each(logged);
            }
            line.clear();
        }
        Ok(())
    }
}
