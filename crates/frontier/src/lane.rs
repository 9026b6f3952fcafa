//! A site's queue: first-in, first-out lanes on the shelf, with a little of each read ahead.
//!
//! An entry leaves its lane only when it is dealt with, so a request under way is still queued after a crash.

use messor_model::Key;

use crate::entry::{Entry, Rank};
use crate::shelf::{Result, Shelf, ShelfError, append_record, first_record, unpack};

/// Each read looks up all of a lane's pieces, so one that has given so many bytes is read at least as far ahead.
const LONG_READ: u64 = 1 << 10;

/// A lane's number is its stream's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    Probes,
    /// Embeds and redirects.
    Urgent,
    Links,
    Guesses,
    /// Set aside by the site's judge, which draws from it in its own order.
    Aside,
    Retries,
    /// Waiting for an origin that does not answer.
    Stalled,
    /// Left out, until the harvest is continued under other rules.
    Held,
}

impl Lane {
    pub(crate) const COUNT: usize = 8;

    pub(crate) fn of(entry: &Entry) -> Self {
        match entry.rank {
            _ if entry.is_probe() => Self::Probes,
            Rank::Urgent => Self::Urgent,
            Rank::Sure => Self::Links,
            Rank::Guessed => Self::Guesses,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cursor {
    pub(crate) read: u64,
    pub(crate) written: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Lanes {
    pub(crate) cursors: [Cursor; Lane::COUNT],
    /// For lanes in use: the offset at which the bytes start, and the bytes.
    pub(crate) ahead: Vec<(Lane, u64, Vec<u8>)>,
}

impl Lanes {
    pub(crate) fn push(&mut self, shelf: &mut impl Shelf, site: Key, lane: Lane, entry: &Entry) {
        self.cursors[lane as usize].written += append_record(shelf, site, lane as u8, entry);
    }

    /// How far the lane has been read, and its length.
    pub(crate) fn extent(&self, lane: Lane) -> (u64, u64) {
        let Cursor { read, written } = self.cursors[lane as usize];
        (read, written)
    }

    /// The first entry and its size. Reads about `read_ahead` bytes when it has to read.
    pub(crate) fn peek(
        &mut self,
        shelf: &mut impl Shelf,
        site: Key,
        lane: Lane,
        mut read_ahead: usize,
    ) -> Result<Option<(Entry, usize)>> {
        let (read, written) = self.extent(lane);
        if read == written {
            return Ok(None);
        }
        read_ahead = read_ahead.max(read.min(LONG_READ) as usize);
        let at = self.ahead.iter().position(|(held, ..)| *held == lane).unwrap_or_else(|| {
            self.ahead.reserve_exact(1);
            self.ahead.push((lane, read, Vec::new()));
            self.ahead.len() - 1
        });
        let (_, start, bytes) = &mut self.ahead[at];
        let mut read_to_end = false;
        loop {
            if let Some((value, size)) = first_record(&bytes[(read - *start) as usize..]) {
                return Ok(Some((unpack(value)?, size)));
            }
            if read_to_end {
                return Err(ShelfError("a site's queue ends early".into()));
            }
            (*start, *bytes) = (read, shelf.read(site, lane as u8, read, read_ahead)?);
            bytes.shrink_to_fit();
            read_to_end = bytes.len() < read_ahead;
            read_ahead *= 4;
        }
    }

    /// Removes the entry that `peek` gave.
    pub(crate) fn advance(&mut self, lane: Lane, size: usize) {
        let cursor = &mut self.cursors[lane as usize];
        cursor.read += size as u64;
        self.ahead.retain(|(held, start, bytes)| *held != lane || cursor.read < start + bytes.len() as u64);
    }

    /// Notes that all of a lane's entries are dealt with.
    pub(crate) fn clear(&mut self, lane: Lane) {
        let cursor = &mut self.cursors[lane as usize];
        cursor.read = cursor.written;
    }

    pub(crate) fn weight(&self) -> usize {
        self.ahead.iter().map(|(_, _, bytes)| bytes.capacity()).sum()
    }
}
