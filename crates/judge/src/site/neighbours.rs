//! The neighbours of real pages: the links that only count on from one. They are no part of a trap, however many empty
//! pages their kind has elsewhere, as the rounds of a season that was played are not.

use messor_model::{Discovery, Relation, Want};
use url::Url;

use super::Judge;
use super::hearing::family_of;
use super::lessons::hash_of;
use crate::features::mix;
use crate::kind::Kind;
use crate::provenance::{Lineage, Provenance};

const TRIED_NEIGHBOURS: u32 = 3;

/// Stands for the fact that a page has named an item of a family.
fn naming(page: &str, family: u32) -> u32 {
    mix(hash_of(page).into(), family.into()) as u32
}

impl Judge {
    /// Whether its pages name none of their own kind, and have mostly been real or led to something real.
    fn has_real_items(&self, family: u32) -> bool {
        let mut items = self.kinds.all.iter().filter(|kind| kind.family == family);
        let (real, fetched) =
            items.clone().fold((0, 0), |(real, all), kind| (real + kind.real, all + kind.fetched));
        real * 2 > fetched && items.all(|kind| kind.offspring == 0) && !self.families.is_generated(family)
    }

    /// Whether a page of this family names a new item that is likely to be real.
    pub(super) fn leads_to_items(
        &self,
        family: u32,
        found: &[Discovery],
        is_new: impl Fn(&Url) -> bool,
    ) -> bool {
        let new = found.iter().filter(|found| found.relation == Relation::Link && is_new(&found.url));
        new.map(|found| family_of(&found.url, Want::Link))
            .any(|other| other != family && self.has_real_items(other))
    }

    /// For an answer whose family may only later turn out to be one of real items.
    pub(super) fn note_naming(&mut self, named: Provenance, family: u32) {
        if named.want == Want::Link && !named.lineage.from_view {
            self.known.add(naming(named.via, family));
        }
    }

    /// For a URL that is about to be left out as part of a trap.
    pub fn may_lie_beside_real_page(&mut self, named: Provenance, url: &Url) -> bool {
        let Lineage { narrowings, from_view, is_bred, is_neighbour, .. } = named.lineage;
        if narrowings > 1 || from_view || !named.is_step(url) {
            return false;
        }
        // Its page may have led to what has since proved a real item.
        let own = family_of(url, named.want);
        let was_named = |kind: &&Kind| {
            kind.real > 0 && kind.family != own && self.known.has(naming(named.via, kind.family))
        };
        if self.kinds.all.iter().filter(was_named).any(|kind| self.has_real_items(kind.family)) {
            return true;
        }
        // If its page may have passed for new by its noise, a few neighbours show whether there are real ones about.
        (!is_bred || is_neighbour)
            && (!self.was_misled(named)
                || (0..TRIED_NEIGHBOURS).any(|number| self.known.add(naming(named.via, !number))))
    }
}
