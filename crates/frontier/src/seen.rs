//! The URLs that a site has met, by key. Stored as a log of 10-byte records in which the last one counts.

use hashbrown::HashMap;
use messor_judge::Backing;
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
    /// The best that any link to it has had.
    pub(crate) backing: Backing,
}

impl Standing {
    pub(crate) fn queued(entry: &Entry) -> Self {
        Self {
            stage: Stage::Queued,
            rank: entry.rank,
            links: u8::try_from(entry.links).unwrap_or(u8::MAX),
            backing: entry.lineage.backing(),
        }
    }

    /// Whether this entry is the one that the URL waits with.
    pub(crate) fn awaits(self, entry: &Entry) -> bool {
        self == Self { backing: self.backing, ..Self::queued(entry) }
    }

    fn pack(self) -> [u8; 2] {
        [self.stage as u8 | (self.rank as u8) << 4 | (self.backing as u8) << 6, self.links]
    }

    fn unpack([flags, links]: [u8; 2]) -> Self {
        let stage = *Stage::ALL.get(usize::from(flags & 15)).unwrap_or(&Stage::Unknown);
        let rank = [Rank::Urgent, Rank::Sure, Rank::Guessed][usize::from(flags >> 4 & 3).min(2)];
        let backing = [Backing::Doubtful, Backing::Linked, Backing::Listed][usize::from(flags >> 6).min(2)];
        Self { stage, rank, links, backing }
    }
}

/// Byte arrays need no alignment, so a slot takes 10 bytes and not 16.
#[derive(Debug, Default)]
pub(crate) struct Seen(HashMap<[u8; 8], [u8; 2]>);

/// What a site that is not in memory has met, as far as that was read.
#[derive(Debug, Default)]
pub(crate) struct SeenElsewhere(Seen, u64);

impl SeenElsewhere {
    pub(crate) fn of(&mut self, shelf: &mut impl Shelf, site: Key) -> Result<&Seen> {
        self.1 = self.0.read_on(shelf, site, self.1)?;
        Ok(&self.0)
    }
}

impl Seen {
    pub(crate) fn load(shelf: &mut impl Shelf, site: Key) -> Result<Self> {
        let mut seen = Self::default();
        seen.read_on(shelf, site, 0).map(|_| seen)
    }

    /// Gives the end of the log.
    fn read_on(&mut self, shelf: &mut impl Shelf, site: Key, mut from: u64) -> Result<u64> {
        const STEP: usize = RECORD * 400_000;
        loop {
            let bytes = shelf.read(site, part::SEEN, from, STEP)?;
            for &[key @ .., flags, links] in bytes.as_chunks::<RECORD>().0 {
                self.0.insert(key, [flags, links]);
            }
            from += bytes.len() as u64;
            if bytes.len() < STEP {
                return Ok(from);
            }
        }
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

    /// Notes something about a URL that is no stage of it, and tells whether that is news.
    pub(crate) fn mark(&mut self, shelf: &mut impl Shelf, site: Key, key: u64, what: &str) -> bool {
        let key = key_of_mark(key, what);
        let standing = Standing { stage: Stage::Unknown, ..Standing::queued(&Entry::default()) };
        self.get(key).is_none() && self.set(shelf, site, key, standing).is_none()
    }

    pub(crate) fn has_mark(&self, key: u64, what: &str) -> bool {
        self.get(key_of_mark(key, what)).is_some()
    }

    pub(crate) fn weight(&self) -> usize {
        self.0.allocation_size()
    }
}

fn key_of_mark(key: u64, what: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(what.as_bytes(), key)
}
