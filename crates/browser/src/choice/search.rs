//! When nothing on show is worth a click, goes to the state of the page where something is.
//!
//! That is a control which went out of reach untried, or one whose like has led to URLs and which has not been clicked
//! there: a pager under another tab, a viewer under another album, a product's views under another colour.

use std::collections::{HashMap, HashSet};

use super::causes::{Cause, Causes, Contexts, Standing};
use super::control::Identity;
use super::map::{StateId, Step, Tie, Way};
use super::settings::Settings;
use super::{Chooser, Control, Effect, GROUP_SAMPLE, LONGEST_LULL, TWIN_SAMPLE};

/// What may be spent on each sort of goal since the last new URL: on a click whose outcome is known, on any other,
/// and on a reload.
const MOST_IDLE: u32 = 24 * TRIAL;
const STEP: u32 = 1;
const TRIAL: u32 = 8;
const RELOAD: u32 = 4 * TRIAL;

/// Why a control is worth going to. The first goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Hope {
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
}

#[derive(Default)]
pub(super) struct Search {
    /// The groups whose controls have brought URLs, or have led to those that did.
    fruitful: HashSet<u32>,
    /// Each of those controls, and each that has been clicked.
    paid: HashSet<Identity>,
    clicked: HashSet<Identity>,
    gaining_clicks: u32,
    /// The rows in which one control has brought URLs again and again.
    pagers: HashSet<u32>,
    /// By name: where it has last led with new URLs.
    last_gains: HashMap<u32, StateId>,
    causes: Causes,
    settings: Settings,
    /// The new states that a known control has led to with no gain so far, and why it did.
    unpaid: HashMap<StateId, (Step, Cause)>,
    /// Trials of untried and unworked controls, since each name and each group was last fruitful.
    idle_names: HashMap<u32, u32>,
    idle_groups: HashMap<u32, u32>,
    spent: HashMap<Hope, u32>,
    /// The names of those that have led back to a known state.
    ways_back: HashSet<u32>,
    /// The name of the one that was chosen as a trial or as a step towards one, and what for.
    chosen: Option<(u32, Goal)>,
    /// Nothing else is clicked meanwhile, which would lead off the way.
    pub(super) is_under_way: bool,
}

impl Search {
    fn has_paid(&self, control: &Control) -> bool {
        self.paid.contains(&control.identity())
    }

    /// Whether its like bring nothing at a second click, as a tab does not.
    pub(super) fn never_leads_on(&self, control: &Control) -> bool {
        self.causes.standing(Cause::of(control, control, Tie::Again)) == Standing::Refuted
    }
}

/// A control to try, and the way to it.
#[derive(Clone, Copy)]
struct Goal {
    hope: Hope,
    cause: Option<Cause>,
    /// Among those of one hope, the least goes first.
    doubt: (bool, Option<Tie>, u32),
    way: Way,
    name: u32,
}

impl Chooser {
    pub(super) fn follow_on_map(&mut self, control: &Control, effect: &Effect, controls: &[Control]) {
        let (from, count) = (self.map.here, self.map.states.len());
        let (expected, is_first) = (self.map.states[from].exit(control), !self.worked.contains(&control.key));
        self.map.follow(control, effect, controls);
        let (map, search) = (&self.map, &mut self.search);
        search.settings.note(&map.states[from].setting, control, &map.states[map.here].setting);
        if map.here != from && map.here < count && !effect.left {
            search.ways_back.insert(control.name);
        }
        let goal = search.chosen.take_if(|(name, _)| *name == control.name).map(|(_, goal)| goal);
        let tried = goal.filter(|goal| goal.way.first.is_none() && goal.name == control.name);
        let is_surprise = tried.is_some_and(|goal| {
            goal.cause.is_some_and(|cause| search.causes.standing(cause) != Standing::Proven)
        });
        let is_known = !search.clicked.insert(control.identity());
        let explained = is_known.then(|| search.causes.explain(map, from, control, is_surprise)).flatten();
        // Where only its surroundings are new, or nothing was asked for, it takes a trial to prove a loose tie.
        let is_plain = tried.is_some_and(|goal| goal.cause.is_some() || goal.hope == Hope::Combination)
            || effect.new_urls && !is_first;
        let explained = explained.filter(|(_, cause)| is_plain || cause.tie <= Tie::Again);
        if effect.new_urls && !control.link {
            if let Some(cause) = tried.and_then(|goal| goal.cause).filter(|cause| cause.tie == Tie::Earlier) {
                search.causes.credit(cause);
            }
            return self.note_gain(from, control, effect.left, explained, goal.is_some());
        }
        search.unpaid.extend(explained.filter(|_| map.here >= count).map(|explained| (map.here, explained)));
        if let Some(goal) = goal {
            *search.spent.entry(goal.hope).or_default() +=
                if expected == Some(map.here) { STEP } else { TRIAL };
        }
        let again = map.states[from].is_result_of(control).then(|| Cause::of(control, control, Tie::Again));
        // The tab that is chosen already, or "previous" on a first page, says nothing of a cause.
        let tells = again.is_some() || search.has_paid(control);
        if tried.is_some_and(|goal| goal.cause.is_none() || !tells) {
            *search.idle_names.entry(control.name).or_default() += 1;
            *search.idle_groups.entry(control.group).or_default() += 1;
        }
        let is_miss = tells && expected.is_none() && !effect.new_text && !effect.turned;
        if let Some(cause) = tried.and_then(|goal| goal.cause).or(again).filter(|_| is_miss) {
            search.causes.debit(Cause::of_needless_step(map, from, control).unwrap_or(cause));
        }
    }

    fn note_gain(
        &mut self,
        from: StateId,
        control: &Control,
        has_left: bool,
        explained: Option<(Step, Cause)>,
        was_sought: bool,
    ) {
        let search = &mut self.search;
        search.spent.clear();
        search.gaining_clicks += 1;
        let is_again = search.last_gains.insert(control.name, self.map.here).is_some();
        search.pagers.extend(control.row.filter(|_| is_again && !has_left));
        let mut steps = Vec::from_iter(self.map.openers(from, *control));
        let mut due =
            Vec::from_iter(steps.iter().filter_map(|step| search.unpaid.remove(&step.to)).chain(explained));
        while let Some((step, cause)) = due.pop() {
            search.causes.credit(cause);
            due.extend(search.unpaid.remove(&step.to));
            steps.push(step);
        }
        for each @ Control { group, name, label, .. } in
            steps.iter().map(|Step { control, .. }| control).chain([control])
        {
            search.fruitful.insert(*group);
            search.paid.insert(each.identity());
            search.idle_names.remove(name);
            search.idle_groups.remove(group);
            // An opener that seemed idle was not, and neither may its twins be.
            self.twins.entry((*group, *label)).or_default().misses = 0;
        }
        // A pager that had run empty starts anew where it was gone back to.
        if let Some(record) = self.records.get_mut(&control.name).filter(|_| was_sought) {
            record.lull *= u32::from(record.lull < LONGEST_LULL);
        }
    }

    fn contexts(&self) -> Contexts<'_> {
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
                cause => return Some((Hope::Possible, Some(cause?))),
            }
        };
        Some((hope, None))
    }

    fn goal_for(&self, way: Way, control: &Control, contexts: &mut Contexts) -> Option<Goal> {
        let (search, (hope, cause)) = (&self.search, self.hope_for(way.to, control, contexts)?);
        let idle = |counts: &HashMap<u32, u32>, id: u32| counts.get(&id).copied().unwrap_or(0);
        let is_own_result =
            self.map.steps_to(way.to).next().is_some_and(|step| step.control.set == control.set);
        let (tie, misses) = match cause {
            Some(cause) if hope == Hope::Proven => (None, search.causes.misses(cause) / TWIN_SAMPLE),
            Some(cause) => (Some(cause.tie), search.causes.misses(cause)),
            None => (
                is_own_result.then_some(Tie::Sibling),
                idle(&search.idle_names, control.name) + idle(&search.idle_groups, control.group),
            ),
        };
        let doubt = (cause.is_some() && !search.has_paid(control), tie, misses);
        let goal = Goal { hope, cause, doubt, way, name: control.name };
        search.spent.get(&hope).is_none_or(|spent| *spent < MOST_IDLE).then_some(goal)
    }

    fn goal_from(&self, from: StateId, contexts: &mut Contexts) -> Option<Goal> {
        let ways = self.map.ways_from(from).into_iter();
        let controls =
            ways.flat_map(|way| self.map.states[way.to].free_controls().map(move |control| (way, control)));
        let goals = controls.filter_map(|(way, control)| self.goal_for(way, control, contexts));
        goals.min_by_key(|goal| (goal.hope, goal.doubt))
    }

    /// What is worth a click in the open dialog, although it has been clicked under another opener.
    pub(super) fn search_dialog(&mut self, controls: &[Control]) -> Option<usize> {
        self.search_here(controls, |control| control.is_in_modal, |_| true)
    }

    /// What a click on `next` would take away, although its like have paid each time that they were made anew.
    pub(super) fn search_before(&mut self, next: &Control, controls: &[Control]) -> Option<usize> {
        let renewed = HashSet::<u32>::from_iter(self.search.causes.renewed_by(next));
        let is_at_stake = |control: &Control| {
            renewed.contains(&control.group)
                && control.set != next.set
                && control.is_in_modal == next.is_in_modal
        };
        self.search_here(controls, is_at_stake, |goal| goal.hope == Hope::Proven && !goal.doubt.0)
    }

    fn search_here(
        &mut self,
        controls: &[Control],
        is_among: impl Fn(&Control) -> bool,
        will_do: fn(&Goal) -> bool,
    ) -> Option<usize> {
        let way = Way { to: self.map.here, first: None };
        let mut among = controls
            .iter()
            .enumerate()
            .filter(|(_, control)| control.is_mapped() && is_among(control))
            .peekable();
        among.peek()?;
        let mut contexts = self.contexts();
        let goals = among.filter_map(|(index, control)| {
            Some((self.goal_for(way, control, &mut contexts).filter(will_do)?, index))
        });
        let (goal, index) = goals.min_by_key(|(goal, _)| (goal.hope, goal.doubt))?;
        self.search.chosen = Some((goal.name, goal));
        Some(index)
    }

    /// `None` also where the best way begins with a reload.
    pub(super) fn search(&mut self, controls: &[Control]) -> Option<usize> {
        let (start, mut contexts) = (self.map.start(), self.contexts());
        let near = self.goal_from(self.map.here, &mut contexts);
        let far = if self.map.here == start { near } else { self.goal_from(start, &mut contexts) };
        let near = near.filter(|near| far.is_none_or(|far| near.hope <= far.hope));
        let here = &self.map.states[self.map.here];
        // It is cheaper than a reload.
        let is_way_back = |control: &&Control| {
            control.visible
                && !self.search.last_gains.contains_key(&control.name)
                && self.search.ways_back.contains(&control.name)
                && here.exit(control).is_none()
                && !here.is_result_of(control)
        };
        self.search.chosen = match near {
            Some(goal) => Some((goal.way.first.unwrap_or(goal.name), goal)),
            None => far.and_then(|goal| Some((here.free_controls().find(is_way_back)?.name, goal))),
        };
        self.search.is_under_way = near.is_some_and(|goal| goal.way.first.is_some());
        let (name, _) = self.search.chosen?;
        controls.iter().position(|control| control.name == name)
    }

    pub(crate) fn wants_reload(&mut self) -> bool {
        let mut contexts = self.contexts();
        let goals = self.map.starts.values().filter_map(|start| self.goal_from(*start, &mut contexts));
        let goal = goals.min_by_key(|goal| goal.hope);
        if let Some(goal) = goal {
            *self.search.spent.entry(goal.hope).or_default() += RELOAD;
            self.search.is_under_way = true;
            self.map.expect_reload();
        }
        goal.is_some()
    }
}
