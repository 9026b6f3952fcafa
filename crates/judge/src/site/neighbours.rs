//! The neighbours of real pages: the links that only count on from one, or change one word of its address. They are no
//! part of a trap, however many empty pages their kind has elsewhere.

use messor_model::{Discovery, Relation, Want};
use url::Url;

use super::Judge;
use super::hearing::family_of;
use super::lessons::{Fetched, hash_of};
use super::past::Leaf;
use crate::family::parameters;
use crate::features::{Dated, mix};
use crate::kind::{Kind, SEVERAL};
use crate::kinds::PATIENCE;
use crate::provenance::{Lineage, Provenance, is_step};

const TRIED_NEIGHBOURS: u32 = 3;

/// Stands for the fact that a page has named an item of a family.
fn naming(page: &str, family: u32) -> u32 {
    mix(hash_of(page).into(), family.into()) as u32
}

pub(super) fn are_neighbours(page: &Url, url: &Url) -> bool {
    let parts = |url| Url::as_str(url).split(['/', '?', '&', '=']);
    let has_one_other_word = || {
        parts(page).count() == parts(url).count()
            && parts(page).zip(parts(url)).filter(|(a, b)| a != b).count() == 1
            && family_of(page, Want::Link) == family_of(url, Want::Link)
            && parameters(page) == parameters(url)
    };
    is_step(page.as_str(), url) || has_one_other_word()
}

impl Judge {
    /// Whether its pages name none of their own kind, and have mostly been real or led to something real.
    fn has_real_items(&self, family: u32) -> bool {
        let mut items = self.kinds.all.iter().filter(|kind| kind.family == family);
        let (real, fetched) =
            items.clone().fold((0, 0), |(real, all), kind| (real + kind.real, all + kind.fetched));
        real * 2 > fetched && items.all(|kind| kind.offspring == 0) && !self.families.is_generated(family)
    }

    /// Whether a link is one of those that many pages have to another view of themselves, such as a file's history.
    pub(super) fn is_tab(&self, named: Provenance, url: &Url) -> bool {
        !named.is_step(url)
            && named.keeps_name(url)
            && self.kinds.get(self.kind_for(named, url).id).is_some_and(|kind| kind.names_vary)
    }

    /// The family of a new link on a page of `family`, if that is likely to be a real item.
    pub(super) fn likely_items(
        &self,
        family: u32,
        found: &[Discovery],
        is_new: impl Fn(&Url) -> bool,
    ) -> Option<u32> {
        let new = found.iter().filter(|found| found.relation == Relation::Link && is_new(&found.url));
        new.map(|found| family_of(&found.url, Want::Link))
            .find(|&other| other != family && self.has_real_items(other))
    }

    /// For an answer whose family may only later turn out to be one of real items.
    pub(super) fn note_naming(&mut self, named: Provenance, family: u32) {
        if named.want == Want::Link && !named.lineage.from_view {
            self.known.add(naming(named.via, family));
        }
    }

    /// Whether a link has a name of its own, and its kind has had no say. A first page's news is taken for its template.
    fn is_unheard_title(&self, named: Provenance) -> bool {
        let Lineage { label, kind, .. } = named.lineage;
        label != 0
            && !self.labels.is_repeated(label)
            && self.kinds.get(kind).is_some_and(|kind| kind.fetched < 2 && kind.run == 0 && !kind.is_filter)
    }

    pub(super) fn note_path(&mut self, fetched: Fetched, is_barren: bool) {
        if self.known.add(hash_of(fetched.url.path())) && fetched.url.query().is_some() {
            let run = &mut self.families.enter(fetched.family).barren_items;
            *run = if is_barren { run.saturating_add(1) } else { 0 };
        }
    }

    /// Whether it is the first under its path, among such as have been real. Each of a list's filters and sort orders may
    /// hand its query on to the items, whose copies then bury it.
    fn is_unmet_item(&self, named: Provenance, url: &Url) -> bool {
        // A file's diff or log has a path of its own too.
        let is_item = self.kinds.get(named.lineage.kind).is_some_and(|kind| !kind.names_vary);
        if !is_item
            || url.query().is_none()
            || named.lineage.label == 0
            || self.known.has(hash_of(url.path()))
        {
            return false;
        }
        let family = family_of(url, named.want);
        let is_real = |kind: &Kind| {
            kind.family == family && kind.real > 0 && kind.sample.1 >= SEVERAL.max(kind.sample.0 / 2 + 1)
        };
        self.kinds.get(named.lineage.sources[0]).is_some_and(|list| !list.has_family(family))
            && self.families.get(family).is_none_or(|family| u32::from(family.barren_items) < PATIENCE)
            && self.kinds.all.iter().any(is_real)
    }

    /// For a URL that is about to be left out as part of a trap.
    pub fn may_lie_beside_real_page(&mut self, named: Provenance, url: &Url, today: i64) -> bool {
        let Lineage { from_view, is_bred, is_neighbour, .. } = named.lineage;
        if !from_view && (self.is_unheard_title(named) || self.is_unmet_item(named, url)) {
            return true;
        } else if named.lineage.is_selection() || from_view {
            return false;
        } else if Leaf::of(named, url, Dated::of(url))
            .is_some_and(|leaf| self.may_have_real_past(leaf, today))
        {
            return true;
        } else if !named.is_step(url) {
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
