//! Which page the browser explores next: every template in turn, and more of those that hide something.

use std::collections::{HashMap, HashSet};

use messor_judge::family_name;

use crate::site::{Id, Sham, Site};

const PAGES_OF_A_TRAP: usize = 3;
/// A render that found nothing counts as much against its template as this many that found something.
const IDLE_COST: u32 = 4;

#[derive(Default)]
pub(super) struct Choice {
    taken: HashSet<Id>,
    families: HashMap<Id, String>,
    by_template: HashMap<u64, u32>,
    by_family: HashMap<String, u32>,
}

impl Choice {
    pub(super) fn next(&mut self, site: &Site) -> Option<Id> {
        let mut spent = HashSet::<Id>::new();
        for trap in &site.traps {
            if trap.members.iter().filter(|id| self.taken.contains(id)).count() >= PAGES_OF_A_TRAP {
                spent.extend(&trap.members);
            }
        }
        let home = site.home();
        let open = site.pages().filter(|(id, _)| !self.taken.contains(id) && !spent.contains(id));
        let ranked = open.filter(|(id, _)| site[*id].sham != Some(Sham::Soft404)).map(|(id, page)| {
            let family = self.families.entry(id).or_insert_with(|| family_name(&site[id].url, false));
            let [template, family] = [self.by_template.get(&page.template), self.by_family.get(family)]
                .map(|cost| cost.copied().unwrap_or(0));
            // Without scripts, a page can only turn out to hide a link.
            let is_minor = !page.has_script || site.is_sidelined(id) || site[id].sham.is_some();
            ((id != home, (2 * template + family + 1) * if is_minor { 4 } else { 1 }), id)
        });
        let (_, id) = ranked.min()?;
        self.taken.insert(id);
        Some(id)
    }

    pub(super) fn learn(&mut self, site: &Site, id: Id, has_gained: bool) {
        let cost = if has_gained { 1 } else { IDLE_COST };
        *self.by_template.entry(site[id].page.as_ref().map_or(0, |page| page.template)).or_default() += cost;
        *self.by_family.entry(family_name(&site[id].url, false)).or_default() += cost;
    }
}
