//! Index lines, sorted by where their records lie, so that they can be read in step with the WARCs.

use std::io;
use std::path::Path;

use itertools::Itertools;
use messor_collection::Capture;
use messor_warc::LineSorter;

use super::index::sorted_lines;

/// What the access rules make of a record.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Kept,
    Withheld,
    /// A revisit whose original is withheld, and which has to hold the payload itself.
    MadeWhole,
}

const FATES: [Fate; 3] = [Fate::Kept, Fate::Withheld, Fate::MadeWhole];

/// A record that is added twice comes out once.
pub(super) struct Places(LineSorter);

impl Places {
    pub(super) fn new(scratch: &Path) -> Self {
        Self(LineSorter::new(scratch))
    }

    /// `warc` is the place of the record's file in the order wanted.
    pub(super) fn add(&mut self, warc: usize, capture: &Capture, fate: Fate) -> io::Result<()> {
        self.0.push(format!("{warc:010} {:020} {} {}", capture.offset, fate as u8, capture.line()).as_bytes())
    }

    pub(super) fn sorted(
        self,
        scratch: &Path,
    ) -> io::Result<impl Iterator<Item = io::Result<(Fate, Capture)>> + use<>> {
        Ok(sorted_lines(self.0, scratch)?.filter_map_ok(|line| {
            let (_, _, fate, line) = line.splitn(4, ' ').collect_tuple()?;
            Some((*FATES.get(fate.parse::<usize>().ok()?)?, Capture::parse(line.as_bytes())?))
        }))
    }
}
