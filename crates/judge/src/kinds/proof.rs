//! When a kind has shown that the rest of it is not worth a request.
//!
//! Invariants: a list that ends is fetched whole. A kind is spent only if it has no end in sight, or is made of
//! guesses, actions, views or failures. One real page takes that back.

use hashbrown::HashMap;

use super::Kinds;
use crate::kind::{BRED, CLEAR_ENOUGH, Class, Kind};
use crate::novelty::RICH;
use crate::signs::PROOF;

/// Barren pages that end a trap. With the names of its months, its noise and its first list, it costs under 150.
pub(crate) const PATIENCE: u32 = 80;
/// The same where so many URLs wait that the sample is spread over them, and need not walk on to find anything.
const HEAP_PATIENCE: u32 = 56;
const HEAP: u32 = 64;
/// The part of either which is kept for what a trap's pages name outside their own family.
const LEAF_PATIENCE: u32 = 24;
/// The rest of a heap's `PATIENCE` goes to further filters: so many barren pages to each number, and all others to the greatest.
const FOR_EACH_DEPTH: u32 = 4;
/// The number from which filters are further ones.
const DEEP: u8 = 3;
/// Barren pages for each real one, up to which a list that has ended is fetched whole.
const COPIES: usize = 4;
/// Of pages that are real at random, one in 3,000 lies further from the last than so many times the mean.
const SPACINGS: u32 = 8;
/// Block pages in a row that end a folder in which nothing has worked. Other refusals may pass, and get `PATIENCE`.
const BLOCKS: u32 = 32;

/// Kinds that may be one trap.
#[derive(Clone, Copy, Default)]
struct Group {
    /// The barren runs of those that name more of their family, and of those that only hang from them.
    stem_run: u32,
    leaf_run: u32,
    stems_waiting: u32,
    leaves_waiting: u32,
    /// Whether stems have URLs that were not fetched.
    is_open: bool,
    /// Whether those are more than variants of pages, which name what the pages themselves do.
    leads_on: bool,
}

#[derive(Default)]
pub(super) struct Groups {
    by_id: HashMap<u32, Group>,
    /// The families that name their own.
    stems: Vec<(u32, bool)>,
    /// Those that do not, and have been real. Their links change kind when their label proves to be a button's.
    real_leaves: Vec<(u32, bool)>,
    /// The labels of the tabs that are real for some pages of any folder, each with how far those have lain apart.
    real_tabs: Vec<(u32, u32)>,
}

/// A folder and its sort orders are one family, but the one does not grow because the others do.
fn stem_of(kind: &Kind) -> (u32, bool) {
    (kind.family, kind.parameters > 0)
}

impl Groups {
    pub(super) fn is_stem(&self, kind: &Kind) -> bool {
        kind.multiplies() || self.stems.contains(&stem_of(kind))
    }

    /// Whether it is a tab whose barren run may only lie between real pages.
    fn may_be_real_again(&self, kind: &Kind) -> bool {
        let is_within = |&(label, spacing): &(u32, u32)| {
            label == kind.label && kind.run < PATIENCE.max(spacing.saturating_mul(SPACINGS))
        };
        kind.is_tab() && self.real_tabs.iter().any(is_within)
    }
}

impl Kinds {
    /// Those that may be part of a trap.
    fn in_doubt(&self) -> impl Iterator<Item = &Kind> {
        self.all.iter().filter(|kind| kind.is_in_doubt())
    }

    pub(super) fn groups(&self) -> Groups {
        let mut groups = Groups::default();
        groups.stems.extend(self.all.iter().filter(|kind| kind.offspring > 0).map(stem_of));
        groups.stems.sort_unstable();
        groups.stems.dedup();
        let is_real_leaf =
            |kind: &&Kind| kind.clear > 0 && kind.class == Class::Content && !groups.is_stem(kind);
        groups.real_leaves = self.all.iter().filter(is_real_leaf).map(stem_of).collect();
        let is_real_tab = |kind: &&Kind| kind.is_tab() && kind.has_sparse_pages && kind.clear > 0;
        let spacing = |kind: &Kind| (kind.label, kind.fetched.saturating_sub(kind.run) / kind.clear);
        groups.real_tabs = self.all.iter().filter(is_real_tab).map(spacing).collect();
        for kind in self.in_doubt() {
            let (is_stem, run) = (groups.is_stem(kind), kind.run * if kind.is_suspect { 2 } else { 1 });
            let (group, open) =
                (groups.by_id.entry(kind.group).or_default(), kind.waiting.len() as u32 + kind.left_out);
            if is_stem {
                group.stems_waiting += open;
                group.leads_on |=
                    open > 0 && (kind.is_chain || kind.class != Class::Control || kind.offspring > 0);
                (group.stem_run, group.is_open) =
                    (group.stem_run + run, group.is_open || open > 0 && kind.doubt == 0);
            } else {
                (group.leaf_run, group.leaves_waiting) = (group.leaf_run + run, group.leaves_waiting + open);
            }
        }
        groups
    }

    /// Whether its signs show that it is made of guesses, actions or views.
    pub(crate) fn is_exposed(&self, kind: &Kind) -> bool {
        let twin = self.get(kind.id ^ BRED);
        let real = kind.real + twin.map_or(0, |twin| twin.real);
        let doubt = (kind.doubt + twin.map_or(0, |twin| twin.doubt)) * if kind.is_suspect { 2 } else { 1 };
        match kind.class {
            // Those that answer and name more are a trap, if anything.
            Class::Guess if real == 0 && (kind.last.is_dead || kind.offspring == 0) => {
                kind.run >= 2 * (kind.waiting.len() + 1).ilog2().max(1)
            }
            _ if real == 0 => doubt >= PROOF,
            _ if kind.may_fill && kind.offspring == 0 && !kind.is_from_view => false,
            _ if kind.is_bred() => kind.doubt >= PROOF * (1 + real).min(PATIENCE / 4),
            _ => kind.offspring > 0 && kind.doubt >= PROOF * PATIENCE / 4,
        }
    }

    pub(super) fn is_spent(&self, kind: &Kind, groups: &Groups) -> bool {
        if kind.class == Class::Failing {
            return kind.repeats >= if kind.is_blocked && kind.real == 0 { BLOCKS } else { PATIENCE };
        } else if groups.may_be_real_again(kind) {
            return false;
        }
        let group = groups.by_id.get(&kind.group).copied().unwrap_or_default();
        let is_heap = group.stems_waiting >= HEAP && !(kind.is_chain && kind.detours <= 1);
        let patience = if is_heap { HEAP_PATIENCE } else { PATIENCE };
        let is_group_spent = match groups.is_stem(kind) {
            true => group.stem_run + (group.leaf_run + group.leaves_waiting).min(LEAF_PATIENCE) >= patience,
            false => {
                group.is_open
                    && (group.leads_on || kind.class != Class::Content)
                    && group.leaf_run >= LEAF_PATIENCE
            }
        };
        // A kind that has been real does not pay for the rest of its group.
        let clear = kind.clear + self.get(kind.id ^ BRED).map_or(0, |twin| twin.clear);
        let clear = clear.max(groups.real_leaves.contains(&stem_of(kind)).into());
        let clear_patience = (4 * clear.min(CLEAR_ENOUGH)).max(clear.min(4 * PATIENCE));
        let faint_patience = kind.real.min(match kind.sample {
            _ if kind.has_faint_items() => PATIENCE,
            (all, real) if real * 2 > all => CLEAR_ENOUGH,
            _ => 1,
        });
        let own_patience = clear_patience.max(faint_patience);
        // Its barren run may be one list's copies, and the rest another's items.
        let ends_soon =
            !group.leads_on && kind.run as usize + kind.waiting.len() <= COPIES * kind.clear as usize;
        let is_real_list = (kind.has_sparse_pages && !kind.is_bred() || ends_soon)
            && kind.clear > 1
            && (kind.heaviest >= RICH || kind.clear >= CLEAR_ENOUGH)
            && kind.offspring == 0;
        kind.is_given_up
            || self.is_exposed(kind)
            || kind.is_in_doubt() && !is_real_list && is_group_spent && kind.run >= own_patience
    }

    /// For a kind that is spent. Filters are tried from the fewest up, and a site may show nothing until all are set.
    pub(super) fn is_at_untried_depth(&self, kind: &Kind) -> bool {
        if !kind.is_filter || kind.parameters < DEEP {
            return false;
        }
        let is_deep =
            |other: &&Kind| other.group == kind.group && other.is_filter && other.parameters >= DEEP;
        let (mut is_deepest, mut at_depth, mut in_all) = (true, 0, 0);
        for other in self.all.iter().filter(is_deep) {
            is_deepest &= other.parameters <= kind.parameters;
            at_depth += other.run * u32::from(other.parameters == kind.parameters);
            in_all += other.run;
        }
        (is_deepest || at_depth < FOR_EACH_DEPTH) && in_all < PATIENCE - HEAP_PATIENCE
    }

    pub(crate) fn run_of_group(&self, group: u32) -> u32 {
        self.in_doubt().filter(|kind| kind.group == group).map(|kind| kind.run).sum()
    }

    /// What was fetched of a kind and of its twin, or of its whole trap; and how much of that was real.
    pub(crate) fn sample_of(&self, kind: &Kind, as_trap: bool) -> (u32, u32) {
        let is_counted = |other: &&Kind| match as_trap {
            true => other.group == kind.group && other.is_in_doubt(),
            false => other.id | BRED == kind.id | BRED,
        };
        let counted = self.all.iter().filter(is_counted);
        counted.fold((0, 0), |(fetched, real), kind| (fetched + kind.fetched, real + kind.real))
    }
}
