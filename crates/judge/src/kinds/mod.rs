//! A site's kinds of link, with the URLs that wait in each.

mod draw;
mod proof;

use crate::kind::{BRED, Class, Kind};
pub use draw::{Draw, Turn};
pub(crate) use proof::PATIENCE;

/// Beyond so many kinds, those of one class are no longer told apart.
pub(crate) const MOST_KINDS: usize = 512;

#[derive(Debug, Default)]
pub(crate) struct Kinds {
    /// Sorted by id.
    pub(crate) all: Vec<Kind>,
    pub(crate) waiting: usize,
    /// Makes each harvest draw other samples.
    pub(crate) draws: u64,
}

impl Kinds {
    fn position(&self, id: u32) -> Result<usize, usize> {
        self.all.binary_search_by_key(&id, |kind| kind.id)
    }

    pub(crate) fn get(&self, id: u32) -> Option<&Kind> {
        self.position(id).ok().map(|at| &self.all[at])
    }

    pub(crate) fn get_mut(&mut self, id: u32) -> Option<&mut Kind> {
        self.position(id).ok().map(|at| &mut self.all[at])
    }

    /// Whether its next page is a control's first, unless its twin has had a marked one and so shown their template.
    pub(crate) fn is_first(&self, kind: &Kind) -> bool {
        kind.fetched == 0
            && kind.class == Class::Control
            && self.get(kind.id ^ BRED).is_none_or(|twin| twin.doubt == 0)
    }

    /// The kind with `new`'s id, which is added if the site has none.
    pub(crate) fn enter(&mut self, mut new: Kind) -> &mut Kind {
        if self.all.len() >= MOST_KINDS && self.position(new.id).is_err() {
            new.id = (new.class as u32 + 1) << 1 | new.id & BRED;
        }
        let at = self.position(new.id).unwrap_or_else(|at| {
            // Most sites have few.
            self.all.reserve_exact(1);
            self.all.insert(at, new);
            at
        });
        &mut self.all[at]
    }

    pub(crate) fn filters_of(&mut self, group: u32) -> impl Iterator<Item = &mut Kind> {
        self.all.iter_mut().filter(move |kind| kind.is_filter && kind.group == group)
    }

    pub(crate) fn merge_groups(&mut self, kept: u32, ended: u32) {
        self.all.iter_mut().filter(|kind| kind.group == ended).for_each(|kind| kind.group = kept);
    }

    pub(crate) fn set_aside(&mut self, id: u32, ticket: u64) {
        self.enter(Kind { id, group: id, ..Kind::default() }).waiting.push_back(ticket);
        self.waiting += 1;
    }
}
