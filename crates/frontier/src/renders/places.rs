//! Where each capture lies in the archive, so that the browser can be answered from it.

use hashbrown::HashMap;
use messor_model::Key;

use crate::shelf::{Result, Shelf, append_record, part, scan};

/// Places held in memory, of the sites that pages have lately needed.
const CACHED: usize = 500_000;
/// What a site with no places counts for.
const SITE_WEIGHT: usize = 50;

const NOWHERE: Place = Place { worker: 0, serial: u32::MAX, offset: 0 };

/// Names a URL, or a POST to it, within a harvest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket {
    pub(crate) site: Key,
    pub(crate) key: u64,
}

impl Ticket {
    /// Notes where the capture lies.
    pub fn place(self, shelf: &mut impl Shelf, place: Place) {
        append_record(shelf, self.site, part::PLACES, &(self.key.to_le_bytes(), place));
    }

    /// For a URL that is fetched again.
    pub(crate) fn forget_place(self, shelf: &mut impl Shelf) {
        self.place(shelf, NOWHERE);
    }

    pub fn site(self) -> Key {
        self.site
    }
}

/// The serial number of a harvest's WARC file, and a response record's offset in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// In a cluster, the worker that has the file.
    pub worker: u32,
    pub serial: u32,
    pub offset: u64,
}

/// For each site, how far its stream has been read, and what was in it.
#[derive(Debug, Default)]
pub(crate) struct Places {
    sites: HashMap<Key, (u64, HashMap<u64, Place>)>,
    weight: usize,
}

impl Places {
    pub(crate) fn find(&mut self, shelf: &mut impl Shelf, ticket: Ticket) -> Result<Option<Place>> {
        if !self.sites.contains_key(&ticket.site) {
            if self.weight > CACHED {
                // The largest is likely the site being rendered, and the dearest to read again.
                let largest = self.sites.drain().max_by_key(|(_, (_, places))| places.len());
                self.sites.extend(largest);
                self.weight = 0;
            }
            self.weight += SITE_WEIGHT;
        }
        let (read, places) = self.sites.entry(ticket.site).or_default();
        // A URL that redirected to itself has several, and the last one counts.
        *read = scan(shelf, (ticket.site, part::PLACES), *read, |_, (key, place): ([u8; 8], Place)| {
            self.weight += 1;
            places.insert(u64::from_le_bytes(key), place);
        })?;
        Ok(places.get(&ticket.key).copied().filter(|place| *place != NOWHERE))
    }
}
