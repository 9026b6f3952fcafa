//! The sites that have one home page.
//!
//! That alone proves nothing: real sites share splash pages and directory listings. So the first of a crowd are
//! fetched as any other site, and it is parked only if they had nothing that the others lack.

use super::Evidence;

/// Unrelated domains that make a crowd, and that are sampled in full.
pub(super) const CROWD: u32 = 5;
/// Nobody has so many names for one small site.
const TOO_MANY_NAMES: u32 = 24;
const MOST_PAGES: usize = 64;
/// A crowd may have one real site for so many that are not.
const TOLERANCE: u32 = 8;

/// A site that the others could be aliases of. The least is the main one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Member {
    /// 0 if its `rel=canonical` names it, 1 if its text does, and otherwise 2.
    pub(super) claim: u8,
    pub(super) length: u8,
    pub(super) site: String,
}

#[derive(Clone, Debug, Default)]
pub struct Crowd {
    pub(super) homes: u32,
    /// Those that show their own name.
    pub(super) named_homes: u32,
    pub(super) main: Option<Member>,
    /// Those of the first that was sampled.
    pub(super) link_shapes: u32,
    /// The sites that were sampled in full, and their other pages, each with how many had it.
    pub(super) sampled: u32,
    pub(super) pages: Vec<(u32, u32)>,
    /// Sites that have turned out to be real.
    pub(super) real: u32,
}

impl Evidence for Crowd {
    fn add(&mut self, news: &Self) {
        self.link_shapes = if self.sampled == 0 { news.link_shapes } else { self.link_shapes };
        (self.homes, self.named_homes) = (self.homes + news.homes, self.named_homes + news.named_homes);
        (self.sampled, self.real) = (self.sampled + news.sampled, self.real + news.real);
        self.main = self.main.take().into_iter().chain(news.main.clone()).min();
        for &(page, sites) in &news.pages {
            match self.pages.iter().position(|(known, _)| *known == page) {
                Some(at) => self.pages[at].1 += sites,
                None if self.pages.len() < MOST_PAGES => self.pages.push((page, sites)),
                None => self.real += 1,
            }
        }
    }
}

impl Crowd {
    /// The site that the others are aliases of, if their pages turn out to be the same.
    pub fn main(&self) -> Option<&str> {
        self.main.as_ref().map(|main| &*main.site)
    }

    /// Whether the page says whose it is, and so is that site's under other names.
    pub fn has_owner(&self) -> bool {
        (2..TOO_MANY_NAMES).contains(&self.homes)
            && self.named_homes <= 1
            && self.main.as_ref().is_some_and(|main| main.claim < 2)
    }

    pub(super) fn shares(&self, page: u32) -> bool {
        self.pages.iter().any(|&(known, sites)| known == page && sites * 2 > self.sampled)
    }

    /// Whether its first sites have yet to show what they have.
    pub(super) fn is_being_sampled(&self) -> bool {
        self.sampled < CROWD && self.real == 0
    }

    pub(super) fn is_parked(&self) -> bool {
        let own_pages = self.pages.iter().filter(|(page, _)| !self.shares(*page)).count() as u32;
        let may_be_one_site = self.homes < TOO_MANY_NAMES && self.named_homes == 0 && !self.pages.is_empty();
        self.sampled >= CROWD && (own_pages + self.real) * TOLERANCE <= self.homes && !may_be_one_site
    }

    /// Why it is parked.
    pub fn evidence(&self) -> String {
        format!(
            "{} domains have this home page but for their names, and the {} that were sampled have no page of their own",
            self.homes, self.sampled
        )
    }
}
