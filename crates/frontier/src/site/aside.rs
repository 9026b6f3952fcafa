//! The URLs that a site has set aside. They lie in a lane of their own, and its judge holds their offsets there.
//!
//! Invariant: the lane counts as read only when none of them waits. So after a restart they are found again, as
//! those of its entries that the seen set still has queued.

use hashbrown::HashSet;
use messor_judge::{Draw, Revival, Turn};
use messor_model::Stage;

use super::Site;
use crate::entry::Entry;
use crate::lane::Lane;
use crate::shelf::{Result, Shelf, ShelfError, record_at, records, scan};

const STREAM: u8 = Lane::Aside as u8;

#[derive(Debug, Default)]
pub(crate) struct Aside {
    /// How far the judge has been told of the lane.
    told: u64,
    /// While it is being told: the entries that it must not hear of again, by key and backing.
    placed: Option<Box<HashSet<(u64, u8)>>>,
    /// The entry whose turn it is. It stays here until it is dealt with.
    pub(crate) drawn: Option<Box<(Draw, Entry)>>,
    /// Whether the judge may put one in before the next ordinary link.
    pub(crate) may_interrupt: bool,
}

impl Site {
    pub(crate) fn set_aside(&mut self, shelf: &mut impl Shelf, entry: &Entry) {
        let (read, offset) = self.record.lanes.extent(Lane::Aside);
        self.record.lanes.push(shelf, self.key, Lane::Aside, entry);
        if self.aside.told.max(read) == offset {
            self.record.judge.set_aside(entry.lineage, offset);
            self.aside.told = self.record.lanes.extent(Lane::Aside).1;
        }
    }

    /// Tells the judge of a batch of what was set aside before the site came into memory, and whether there was any.
    pub(crate) fn recall_aside(&mut self, shelf: &mut impl Shelf) -> Result<bool> {
        let (read, written) = self.record.lanes.extent(Lane::Aside);
        self.aside.told = self.aside.told.max(read);
        if self.aside.told >= written {
            self.aside.placed = None;
            return Ok(false);
        }
        let mut placed =
            self.aside.placed.take().map_or_else(|| self.waiting_for_retry(shelf).map(Box::new), Ok)?;
        let batch = records::<Entry>(shelf, (self.key, STREAM), &mut self.aside.told)?;
        if batch.is_empty() {
            return Err(ShelfError("a site's queue ends early".into()));
        }
        for (offset, entry) in batch {
            let key = entry.key(&entry.parsed()?);
            if self.seen.get(key).is_some_and(|standing| standing.awaits(&entry))
                && placed.insert((key, entry.lineage.backing() as u8))
            {
                self.record.judge.set_aside(entry.lineage, offset);
            }
        }
        self.aside.placed = Some(placed);
        Ok(true)
    }

    /// They are still queued, although they were drawn.
    fn waiting_for_retry(&self, shelf: &mut impl Shelf) -> Result<HashSet<(u64, u8)>> {
        let mut waiting = HashSet::new();
        for lane in [Lane::Retries, Lane::Stalled] {
            scan(shelf, (self.key, lane as u8), self.record.lanes.extent(lane).0, |_, entry: Entry| {
                waiting.extend(entry.parsed().map(|url| (entry.key(&url), entry.lineage.backing() as u8)));
            })?;
        }
        Ok(waiting)
    }

    pub(crate) fn draw(&mut self, shelf: &mut impl Shelf, turn: Turn) -> Result<Option<(Draw, Entry)>> {
        // They would all pass unjudged into the lane that waits for the origin.
        let is_away =
            self.record.origins.iter().any(|origin| origin.has_stalled && origin.robots_read.is_some());
        if self.aside.drawn.is_none() && !is_away {
            if let Some(draw) = self.record.judge.draw(turn) {
                let found = record_at(shelf, (self.key, STREAM), draw.ticket)?;
                let (entry, _) = found.ok_or_else(|| ShelfError("a site's queue ends early".into()))?;
                self.aside.drawn = Some(Box::new((draw, entry)));
            } else if !self.record.judge.has_waiting() {
                self.record.lanes.clear(Lane::Aside);
            }
        }
        Ok(self.aside.drawn.as_deref().cloned())
    }

    /// The entries that were left out as traps, and that a revival wants back.
    pub(crate) fn revived(&self, shelf: &mut impl Shelf, revival: &Revival) -> Result<Vec<(Entry, u64)>> {
        let (mut from, mut revived) = (revival.first_ticket, Vec::new());
        while let batch @ [_, ..] = &*records::<Entry>(shelf, (self.key, STREAM), &mut from)? {
            for (_, entry) in batch.iter().filter(|(_, entry)| revival.covers(entry.lineage)) {
                let key = entry.key(&entry.parsed()?);
                if self.seen.get(key).is_some_and(|standing| standing.stage == Stage::Trap) {
                    revived.push((entry.clone(), key));
                }
            }
        }
        Ok(revived)
    }
}
