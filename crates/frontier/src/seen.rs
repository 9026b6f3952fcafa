//! The URLs that a site has met, by key. Stored as a log of 10-byte records in which the last one counts.

use hashbrown::HashMap;
use messor_model::{Key, Stage};

use crate::entry::{Entry, Rank};
use crate::shelf::{Result, Shelf, part};

const RECORD: usize = 10;

/// Where a URL stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Standing {
    pub(crate) stage: Stage,
    /// With `links`, tells the current entry from those that a better find replaced.
    pub(crate) rank: Rank,
    pub(crate) links: u8,
    /// Whether a seed list, a fruitful page, a sitemap or a feed names it.
    pub(crate) vouched: bool,
}

impl Standing {
    pub(crate) fn queued(entry: &Entry, vouched: bool) -> Self {
        Self {
            stage: Stage::Queued,
            rank: entry.rank,
            links: u8::try_from(entry.links).unwrap_or(u8::MAX),
            vouched,
        }
    }

    /// Whether this entry is the one that the URL waits with.
    pub(crate) fn awaits(self, entry: &Entry) -> bool {
        self == Self::queued(entry, self.vouched)
    }

    fn pack(self) -> [u8; 2] {
        [self.stage as u8 | (self.rank as u8) << 4 | u8::from(self.vouched) << 6, self.links]
    }

    fn unpack([flags, links]: [u8; 2]) -> Self {
        let stage = *Stage::ALL.get(usize::from(flags & 15)).unwrap_or(&Stage::Unknown);
        let rank = [Rank::Urgent, Rank::Sure, Rank::Guessed][usize::from(flags >> 4 & 3).min(2)];
        Self { stage, rank, links, vouched: flags & 64 != 0 }
    }
}

/// Byte arrays need no alignment, so a slot takes 10 bytes and not 16.
#[derive(Debug, Default)]
pub(crate) struct Seen(HashMap<[u8; 8], [u8; 2]>);

impl Seen {
    pub(crate) fn load(shelf: &mut impl Shelf, site: Key) -> Result<Self> {
        const STEP: usize = RECORD * 400_000;
        let mut seen = Self::default();
        for from in (0..).step_by(STEP) {
            let bytes = shelf.read(site, part::SEEN, from, STEP)?;
            for &[key @ .., flags, links] in bytes.as_chunks::<RECORD>().0 {
                seen.0.insert(key, [flags, links]);
            }
            if bytes.len() < STEP {
                break;
            }
        }
        Ok(seen)
    }

    pub(crate) fn get(&self, key: u64) -> Option<Standing> {
        self.0.get(&key.to_le_bytes()).copied().map(Standing::unpack)
    }

    /// Gives the stage that the URL had before.
    pub(crate) fn set(
        &mut self,
        shelf: &mut impl Shelf,
        site: Key,
        key: u64,
        standing: Standing,
    ) -> Option<Stage> {
        let mut record = [0; RECORD];
        record[..8].copy_from_slice(&key.to_le_bytes());
        record[8..].copy_from_slice(&standing.pack());
        shelf.append(site, part::SEEN, &record);
        self.0.insert(key.to_le_bytes(), standing.pack()).map(|old| Standing::unpack(old).stage)
    }

    pub(crate) fn weight(&self) -> usize {
        self.0.allocation_size()
    }
}
