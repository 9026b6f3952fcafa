//! Which of the URLs that are set aside is next. They are left out only when nothing else waits.

use hashbrown::HashMap;

use super::Kinds;
use super::proof::Groups;
use crate::features::mix;
use crate::kind::{BRED, Class, Kind};
use crate::signs::Sign;

/// A kind that has proved barren gets one more sample for each doubling of this many URLs.
const THINNING: usize = 64;
/// Of a view that shows its page again, as a tab does, one in so many is sampled, up to so many.
const TABS_SAMPLED: (usize, usize) = (8, 24);
/// The same of a link that gives an empty page or leads back, since few items may have anything behind it.
const EMPTY_SAMPLED: (usize, usize) = (2, 80);
/// The same of items that name no more, if as many were real. Their barren run may have been one list's copies.
const REAL_SAMPLED: (usize, usize) = (4, 32);
/// Barren pages after which a pager no longer holds up its other forms.
const LIVELY: u32 = 8;
/// One turn in so many goes to a kind that is untried.
const EXPLORING: u64 = 16;
const LONG_CHAIN: u32 = 256;

/// How freely URLs that are set aside may be taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Turn {
    /// The site has ordinary links waiting, so only what is likely to be as good.
    Between,
    /// It has guesses waiting, so only what is sure.
    Ahead,
    /// Nothing else is due now.
    Spare,
    /// Nothing else is to come, so what has proved barren is left out.
    Last,
}

/// A URL that was set aside, by the ticket that the caller gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Draw {
    pub ticket: u64,
    pub is_left_out: bool,
    pub(crate) kind: u32,
}

/// Earlier tiers go first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    /// Content that has been real, and controls that lead on as pagers do.
    Content,
    /// The same, when there is ever more of it.
    Swelling,
    /// Items of a list, which will all be fetched however they turn out.
    Listed,
    RealControl,
    Untried,
    Doubtful,
    Failing,
}

impl Tier {
    fn of(kind: &Kind) -> Self {
        match kind.class {
            Class::Failing if kind.run > 0 => Self::Failing,
            Class::Content if !kind.is_promising() && !kind.is_bred() && !kind.is_from_view => Self::Listed,
            // An index that its site marks as a view may be the only way to its pages.
            Class::Content if !kind.is_promising() && !kind.is_bred() => Self::RealControl,
            _ if !kind.is_promising() && (kind.fetched > 1 || kind.doubt > 0 || kind.is_bred()) => {
                Self::Doubtful
            }
            _ if !kind.is_promising() => Self::Untried,
            _ if kind.is_from_view || kind.class != Class::Content && kind.offspring == 0 => {
                Self::RealControl
            }
            _ if kind.is_swelling() => Self::Swelling,
            _ => Self::Content,
        }
    }
}

/// For a kind that has proved barren.
fn is_owed_a_sample(kind: &Kind) -> bool {
    let open = kind.waiting.len() + kind.left_out as usize;
    // Only some items may have anything under it.
    let shows_item = kind.multiplies() || kind.last.is_unique && kind.offspring == 0;
    let is_tab = kind.last.sign == Sign::View && shows_item && !kind.is_from_view;
    let may_fill = kind.may_fill && kind.class == Class::Control && !kind.is_bred() && !kind.is_from_view;
    let real_items = if kind.offspring == 0 { kind.clear as usize } else { 0 };
    open.unbounded_shr(kind.late_samples.into()) >= THINNING
        || usize::from(kind.late_samples) < (open / REAL_SAMPLED.0).min(REAL_SAMPLED.1).min(real_items)
        || kind.last.sign == Sign::Hint && kind.last.is_unique && kind.is_tab() && kind.offspring == 0
        || is_tab && (kind.run as usize) < (open / TABS_SAMPLED.0).min(TABS_SAMPLED.1)
        || may_fill && (kind.run as usize) < (open / EMPTY_SAMPLED.0).min(EMPTY_SAMPLED.1)
}

/// Orders the kinds of one tier.
fn dearness(kind: &Kind) -> u64 {
    if kind.is_promising() {
        return u64::from(kind.parameters) << 56 | kind.waiting[0];
    }
    // A chain can only be sampled by walking it, so it gets more turns than a heap.
    let cost = u64::from(kind.run + 1) * u64::from(1 + kind.waiting.len().ilog2());
    // The link by which a trap is entered is a detour itself.
    cost << (2 * (kind.parameters.min(8) + kind.detours.max(1)) + 8) | u64::from(!kind.promise)
}

impl Kinds {
    /// By group, the fewest parameters that a pager has which is still going. It goes before its sorted and
    /// filtered forms, which then bring nothing.
    fn plainest(&self, is_hurried: bool) -> HashMap<u32, u8> {
        let mut plainest = HashMap::new();
        // While other links wait, its next page may be among them.
        for kind in self.all.iter().filter(|kind| is_hurried || !kind.waiting.is_empty()) {
            if kind.offspring > 0 && kind.run < LIVELY && kind.doubt == 0 && !kind.is_given_up {
                let least = plainest.entry(kind.group).or_insert(u8::MAX);
                *least = kind.parameters.min(*least);
            }
        }
        plainest
    }

    /// Whether it is the other way of a chain that goes on and on. The proof that both are a trap may lie there.
    fn is_outrun(&self, kind: &Kind) -> bool {
        let is_long =
            |other: &Kind| other.family == kind.family && other.is_chain && other.fetched >= LONG_CHAIN;
        kind.is_chain && kind.fetched < LONG_CHAIN && self.all.iter().any(is_long)
    }

    pub(crate) fn draw(&mut self, turn: Turn) -> Option<Draw> {
        if self.waiting == 0 {
            return None;
        }
        self.draws += 1;
        let explores = self.draws.is_multiple_of(EXPLORING);
        let last_tier = match turn {
            Turn::Between | Turn::Ahead if explores => Tier::Untried,
            Turn::Between if self.draws.is_multiple_of(2) => Tier::Content,
            Turn::Between => return None,
            Turn::Ahead => Tier::Listed,
            Turn::Spare | Turn::Last => Tier::Failing,
        };
        let is_hurried = last_tier < Tier::Failing;
        let is_outrun = |kind: &Kind| explores && self.is_outrun(kind);
        let waiting = self
            .all
            .iter()
            .filter(|kind| !kind.waiting.is_empty() && (Tier::of(kind) <= last_tier || is_outrun(kind)));
        let groups = if waiting.clone().all(Kind::is_promising) { Groups::default() } else { self.groups() };
        let plainest = self.plainest(is_hurried);
        let place = |kind: &Kind| {
            let (tier, is_spent) = (Tier::of(kind), self.is_spent(kind, &groups));
            let is_plainest = plainest.get(&kind.group).is_none_or(|least| kind.parameters <= *least);
            let is_hopeful = is_plainest && !kind.is_from_view && kind.promise > 0
                || tier == Tier::Listed
                || is_outrun(kind);
            let is_explored = explores && tier == Tier::Untried && is_hopeful || is_outrun(kind);
            // Leaves are sampled when their stems have grown, and so from all that those name.
            let is_leaf = !kind.is_promising() && kind.is_bred() && kind.fetched > 1 && !groups.is_stem(kind);
            let is_open = if is_hurried {
                is_hopeful && !is_spent
            } else {
                !is_spent || is_owed_a_sample(kind) || self.is_at_untried_depth(kind)
            };
            is_open.then(|| (is_spent, !is_plainest, !is_explored, tier, is_leaf, dearness(kind), kind.id))
        };
        match waiting.filter_map(place).min() {
            Some((is_spent, .., id)) => self.sample(id, is_spent),
            None if turn == Turn::Last => self.give_up(),
            None => None,
        }
    }

    fn sample(&mut self, id: u32, is_late: bool) -> Option<Draw> {
        let chance = mix(self.draws, id.into()) as usize;
        let has_been_real =
            [id, id ^ BRED].iter().flat_map(|id| self.get(*id)).map(|kind| kind.clear).sum::<u32>() > 1;
        let kind = self.get_mut(id)?;
        kind.late_samples = kind.late_samples.saturating_add(is_late.into());
        // The first that was met is the likeliest to be the original of the others.
        // Real pages also tend to lie near the entrance.
        let at = if kind.is_promising()
            || has_been_real && kind.run % 4 != 3 && !(is_late && kind.offspring == 0)
            || kind.fetched == 0
            || kind.multiplies() && kind.run % 2 == 1 && !is_late
        {
            0
        } else {
            chance % kind.waiting.len()
        };
        let ticket = if at == 0 { kind.waiting.pop_front() } else { kind.waiting.swap_remove_back(at) }?;
        self.waiting -= 1;
        Some(Draw { ticket, is_left_out: false, kind: id })
    }

    fn give_up(&mut self) -> Option<Draw> {
        self.all.iter_mut().for_each(|kind| kind.is_given_up |= !kind.waiting.is_empty());
        let kind = self.all.iter_mut().find(|kind| !kind.waiting.is_empty())?;
        let ticket = kind.waiting.pop_front()?;
        kind.first_left_out = if kind.left_out == 0 { ticket } else { ticket.min(kind.first_left_out) };
        kind.left_out += 1;
        self.waiting -= 1;
        Some(Draw { ticket, is_left_out: true, kind: kind.id })
    }
}
