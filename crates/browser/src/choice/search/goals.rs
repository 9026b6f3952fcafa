//! Which controls are worth going to, and in what order.

use std::collections::HashMap;

use crate::choice::causes::{Cause, Contexts, Standing};
use crate::choice::map::{StateId, Tie, Way};
use crate::choice::{Chooser, Control, GROUP_SAMPLE, LONGEST_LULL, TWIN_SAMPLE};

/// Why a control is worth going to. The first goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Hope {
    /// It is untried, and its like have led to URLs.
    Item,
    /// It has last brought URLs with the click that led there; or it is a pager's other button, where the page opens.
    NextStep,
    /// A click that has made its like bring other URLs has led there.
    Proven,
    /// Its set combines with others, as a colour does with a view, and there it makes a new combination.
    Combination,
    /// The click that led there has made or changed it, or may have taken its last click back, as a tab does a pager's.
    Likely,
    /// It has not been clicked in these surroundings, and its like have led to URLs.
    Unworked,
    /// A click that may do so has led there.
    Possible,
    Untried,
    /// Only that it has not been clicked in this state, on a page whose widgets are nested. This checks what was learnt.
    Unchecked,
}

/// A control to try, and the way to it.
#[derive(Clone, Copy)]
pub(super) struct Goal {
    pub(super) hope: Hope,
    pub(super) cause: Option<Cause>,
    /// Among those of one hope, the least goes first.
    pub(super) doubt: (bool, Option<Tie>, u32),
    pub(super) way: Way,
    pub(super) name: u32,
}

impl Chooser {
    pub(super) fn contexts(&self) -> Contexts<'_> {
        let goes_back =
            |control: &Control| self.records.get(&control.name).is_some_and(|record| record.undoes);
        Contexts::new(&self.map, &self.search.causes, goes_back)
    }

    fn hope_for(
        &self,
        id: StateId,
        control: &Control,
        contexts: &mut Contexts,
    ) -> Option<(Hope, Option<Cause>)> {
        let (state, search, record) = (&self.map.states[id], &self.search, self.records.get(&control.name));
        let is_fruitful = search.fruitful.contains(&control.group);
        let is_done = self.passed_over.contains(&control.key)
            || self.worked_own.contains(&control.own) && record.is_some_and(|record| record.leaves);
        let is_other_way = control.row.is_some_and(|row| search.pagers.contains(&row))
            && record.is_some_and(|record| record.pages || record.undoes);
        // A calendar that has run empty one way may be full from where the page opens, or under another tab.
        let is_at_start = state.origin.is_none_or(|(from, _)| self.map.is_start(from));
        let has_run_empty = record.is_some_and(|record| record.lull >= LONGEST_LULL) && !is_at_start;
        let is_open = search.idle_names.get(&control.name).is_none_or(|idle| *idle < TWIN_SAMPLE)
            && search.idle_groups.get(&control.group).is_none_or(|idle| *idle < GROUP_SAMPLE);
        let has_just_paid = state.is_result_of(control) && search.last_gains.get(&control.name) == Some(&id);
        let hope = if state.exit(control).is_some() || control.is_closer || has_run_empty {
            return None;
        } else if self.is_untried(control) && is_open {
            if is_fruitful { Hope::Item } else { Hope::Untried }
        } else if self.map.is_start(id) && is_other_way && !is_done {
            Hope::NextStep
        } else if !is_fruitful || !control.visible || is_done {
            return None;
        } else if has_just_paid && !search.never_leads_on(control) {
            Hope::NextStep
        } else if search.gaining_clicks < 2 {
            return None;
        } else {
            let tried_by = search.settings.tried_by(&state.setting, control);
            let is_foreseen = |cause: &Cause| cause.tie > Tie::Again && tried_by.contains(&control.set);
            let cause = contexts
                .novelty(id, control)
                .filter(|cause| (is_open || search.has_paid(control)) && !is_foreseen(cause));
            let is_proven = |cause: Cause| search.causes.standing(cause) == Standing::Proven;
            match cause {
                Some(cause) if is_proven(cause) && cause.tie != Tie::Apart => {
                    return Some((Hope::Proven, Some(cause)));
                }
                _ if is_open && tried_by.is_empty() && search.causes.combines(control) => Hope::Combination,
                Some(cause) if cause.tie == Tie::Renewal || is_proven(cause) => {
                    return Some((Hope::Likely, Some(cause)));
                }
                _ if is_open && !self.worked.contains(&control.key) => Hope::Unworked,
                Some(cause) => return Some((Hope::Possible, Some(cause))),
                None if search.fruitful.len() > 1 => Hope::Unchecked,
                None => return None,
            }
        };
        Some((hope, None))
    }

    pub(super) fn goal_for(&self, way: Way, control: &Control, contexts: &mut Contexts) -> Option<Goal> {
        let (search, (hope, cause)) = (&self.search, self.hope_for(way.to, control, contexts)?);
        let idle = |counts: &HashMap<u32, u32>, id: u32| counts.get(&id).copied().unwrap_or(0);
        let is_own_result =
            self.map.steps_to(way.to).next().is_some_and(|step| step.control.set == control.set);
        let (tie, misses) = match cause {
            Some(cause) if hope == Hope::Proven => (None, search.causes.misses(cause) / TWIN_SAMPLE),
            Some(cause) => (Some(cause.tie), search.causes.misses(cause)),
            None if hope == Hope::Unchecked => {
                let depth = self.map.steps_to(way.to).count() as u32;
                (
                    None,
                    depth
                        + idle(&search.idle_groups, control.group)
                        + search.clicked.get(&control.identity()).unwrap_or(&0),
                )
            }
            None => (
                is_own_result.then_some(Tie::Sibling),
                idle(&search.idle_names, control.name) + idle(&search.idle_groups, control.group),
            ),
        };
        let doubt = (cause.is_some() && !search.has_paid(control), tie, misses);
        let goal = Goal { hope, cause, doubt, way, name: control.name };
        search.spent.get(&hope).is_none_or(|spent| *spent < search.patience(hope)).then_some(goal)
    }

    pub(super) fn goal_from(&self, from: StateId, contexts: &mut Contexts) -> Option<Goal> {
        let ways = self.map.ways_from(from).into_iter();
        let controls =
            ways.flat_map(|way| self.map.states[way.to].free_controls().map(move |control| (way, control)));
        let goals = controls.filter_map(|(way, control)| self.goal_for(way, control, contexts));
        goals.min_by_key(|goal| (goal.hope, goal.doubt))
    }
}
