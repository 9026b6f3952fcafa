//! How old the oldest capture is in each stretch of an index file. An index is sorted by URL, so without
//! this, a list would have to read all that an embargo hides to find the next thing that it shows.

use std::io::{self, BufRead};
use std::sync::atomic::{AtomicU64, Ordering};

use super::SortedFile;
use super::capture::key_and_time;
use crate::stamp::Stamp;

/// A line belongs to the stretch in which it starts.
const STRETCH: u64 = 64 << 10;
const UNKNOWN: u64 = 0;

pub(super) struct Ages {
    /// A time that no capture in the file precedes.
    pub(super) start: Option<Stamp>,
    /// As [`number`] gives them. Each is learnt when it is first needed.
    oldest: Box<[AtomicU64]>,
}

impl Ages {
    pub(super) fn new(length: u64, start: Option<Stamp>) -> Self {
        Self { start, oldest: (0..length.div_ceil(STRETCH)).map(|_| UNKNOWN.into()).collect() }
    }
}

/// The digits of a time as [`Stamp::number`] would give them, or less.
pub(super) fn number(digits: &[u8]) -> u64 {
    let mut number = 0;
    for at in 0..14 {
        number = number * 10 + if at < digits.len() { u64::from(digits[at] & 15) } else { 0 };
    }
    number
}

impl SortedFile {
    /// A file with a known start is one harvest's, which an embargo nearly always hides whole or not at all.
    pub(super) fn learn_ages(&self) -> io::Result<()> {
        let count = if self.ages.start.is_some() { 0 } else { self.ages.oldest.len() as u64 };
        (0..count).try_for_each(|stretch| self.oldest_in(stretch).map(drop))
    }

    /// The start of a line from `offset` on, such that all lines between are younger than `newest`.
    /// Nothing from `end` on is looked at.
    pub(super) fn past_younger(&self, offset: u64, end: u64, newest: u64) -> io::Result<u64> {
        let mut start = offset;
        while start < end && self.oldest_in(start / STRETCH)? > newest {
            start = (start / STRETCH + 1) * STRETCH;
        }
        if start == offset || start >= end {
            return Ok(start);
        }
        Ok(start - 1 + self.reader_at(start - 1, 1 << 10).skip_until(b'\n')? as u64)
    }

    fn oldest_in(&self, stretch: u64) -> io::Result<u64> {
        let known = &self.ages.oldest[stretch as usize];
        if known.load(Ordering::Relaxed) == UNKNOWN {
            let mut offset = (stretch * STRETCH).saturating_sub(1);
            let mut reader = self.reader_at(offset, STRETCH as usize + (4 << 10));
            if stretch > 0 {
                offset += reader.skip_until(b'\n')? as u64;
            }
            let (mut oldest, mut line) = (u64::MAX, Vec::new());
            while offset < (stretch + 1) * STRETCH && reader.read_until(b'\n', &mut line)? > 0 {
                oldest = oldest.min(number(key_and_time(&line).1));
                offset += line.len() as u64;
                line.clear();
            }
            known.store(oldest.max(UNKNOWN + 1), Ordering::Relaxed);
        }
        Ok(known.load(Ordering::Relaxed))
    }
}
