//! When nothing on show is worth a click, goes to the state of the page where something is.
//!
//! That is a control which went out of reach untried, or one whose like has led to URLs and which has not been clicked
//! there: a pager under another tab, a viewer under another album, a product's views under another colour.

use std::collections::{HashMap, HashSet};

use super::map::{StateId, Way};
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
    /// It has not been clicked in these surroundings, and its like have led to URLs.
    Unworked,
    /// It or its like have led to URLs from other states.
    Combination,
    /// The same, where its outcome seems known. A click in another set may have taken it back, as a tab does a pager.
    Reset,
    Untried,
}

#[derive(Default)]
pub(super) struct Search {
    /// The groups whose controls have brought URLs, or have brought up those that did.
    fruitful: HashSet<u32>,
    gaining_clicks: u32,
    /// The rows in which one control has brought URLs again and again.
    pagers: HashSet<u32>,
    /// By name: where it has last led with new URLs.
    last_gains: HashMap<u32, StateId>,
    /// Trials since each name and each group was last fruitful. Those of a name where it has just led count apart.
    idle_names: HashMap<(u32, bool), u32>,
    idle_groups: HashMap<u32, u32>,
    spent: HashMap<Hope, u32>,
    settings: Settings,
    /// By name: whether it leads on from where it has led, as "next" does and a tab does not.
    pub(super) leads_on: HashMap<u32, bool>,
    /// The names of those that have led back to a known state.
    ways_back: HashSet<u32>,
    /// The name of the one that was chosen as a trial or as a step towards one, and what for.
    chosen: Option<(u32, Hope)>,
    /// Nothing else is clicked meanwhile, which would lead off the way.
    pub(super) is_under_way: bool,
}

/// A control to try, and the way to it.
#[derive(Clone, Copy)]
struct Goal {
    hope: Hope,
    /// Whether its own set has led there, and the idle trials of its name and its group.
    doubt: (bool, u32),
    way: Way,
    name: u32,
}

impl Chooser {
    pub(super) fn follow_on_map(&mut self, control: &Control, effect: &Effect, controls: &[Control]) {
        let (from, count) = (self.map.here, self.map.states.len());
        let expected = self.map.states[from].exit(control);
        self.map.follow(control, effect, controls);
        let (map, search) = (&self.map, &mut self.search);
        search.settings.note(&map.states[from].setting, control, &map.states[map.here].setting);
        // One of a pair may be a "next" that has come to its end.
        let is_one_of_many = controls.iter().filter(|other| other.set == control.set).count() > 2;
        if is_one_of_many && map.states[from].is_result_of(control) {
            *search.leads_on.entry(control.name).or_default() |= map.here != from;
        }
        if map.here != from && map.here < count && !effect.left {
            search.ways_back.insert(control.name);
        }
        let hope = search.chosen.take_if(|(name, _)| *name == control.name).map(|(_, hope)| hope);
        if effect.new_urls && !control.link {
            self.note_gain(from, control, effect.left, hope.is_some());
        } else if let Some(hope) = hope {
            let is_trial = expected != Some(map.here);
            *search.spent.entry(hope).or_default() += if is_trial { TRIAL } else { STEP };
            *search.idle_names.entry((control.name, map.states[from].is_result_of(control))).or_default() +=
                u32::from(is_trial);
            *search.idle_groups.entry(control.group).or_default() += u32::from(is_trial);
        }
    }

    fn note_gain(&mut self, from: StateId, control: &Control, has_left: bool, was_sought: bool) {
        let search = &mut self.search;
        search.spent.clear();
        search.gaining_clicks += 1;
        let is_again = search.last_gains.insert(control.name, self.map.here).is_some();
        search.pagers.extend(control.row.filter(|_| is_again && !has_left));
        for Control { group, name, label, .. } in self.map.openers(from, *control).chain([*control]) {
            search.fruitful.insert(group);
            search.idle_names.retain(|(other, _), _| *other != name);
            search.idle_groups.remove(&group);
            // An opener that seemed idle was not, and neither may its twins be.
            self.twins.entry((group, label)).or_default().misses = 0;
        }
        // A pager that had run empty starts anew where it was gone back to.
        if let Some(record) = self.records.get_mut(&control.name).filter(|_| was_sought) {
            record.lull *= u32::from(record.lull < LONGEST_LULL);
        }
    }

    fn hope_for(&self, id: StateId, control: &Control) -> Option<Hope> {
        let (state, search, record) = (&self.map.states[id], &self.search, self.records.get(&control.name));
        let is_fruitful = search.fruitful.contains(&control.group);
        let may_lead_on = state.is_result_of(control) && search.leads_on.get(&control.name) != Some(&false);
        let is_done = self.passed_over.contains(&control.key)
            || self.worked_own.contains(&control.own) && record.is_some_and(|record| record.leaves);
        let is_other_way = control.row.is_some_and(|row| search.pagers.contains(&row))
            && record.is_some_and(|record| record.pages || record.undoes);
        // A calendar that has run empty one way may be full from where the page opens, or under another tab.
        let is_at_start = state.origin.is_none_or(|(from, _)| from == self.map.start);
        let has_run_empty = record.is_some_and(|record| record.lull >= LONGEST_LULL) && !is_at_start;
        if state.exit(control).is_some() || control.is_closer || has_run_empty {
            None
        } else if self.is_untried(control) {
            Some(if is_fruitful { Hope::Item } else { Hope::Untried })
        } else if id == self.map.start && is_other_way && !is_fruitful && !is_done {
            Some(Hope::NextStep)
        } else if !is_fruitful || !control.visible || is_done || search.gaining_clicks < 2 {
            None
        } else if may_lead_on && search.last_gains.get(&control.name) == Some(&id) {
            Some(Hope::NextStep)
        } else if !self.worked.contains(&control.key) {
            Some(Hope::Unworked)
        } else {
            match search.settings.tried_by(&state.setting, control) {
                sets if may_lead_on || sets.is_empty() => Some(Hope::Combination),
                sets => (!sets.contains(&control.set)).then_some(Hope::Reset),
            }
        }
    }

    fn goal_for(&self, way: Way, control: &Control) -> Option<Goal> {
        let (search, hope) = (&self.search, self.hope_for(way.to, control)?);
        let is_again = self.map.states[way.to].is_result_of(control);
        let own = search.idle_names.get(&(control.name, is_again)).copied().unwrap_or(0);
        let alike = search.idle_groups.get(&control.group).copied().unwrap_or(0);
        let is_own_result =
            self.map.states[way.to].origin.is_some_and(|(_, origin)| origin.set == control.set);
        let is_open = hope == Hope::NextStep || own < TWIN_SAMPLE && alike < GROUP_SAMPLE;
        (is_open && search.spent.get(&hope).is_none_or(|spent| *spent < MOST_IDLE)).then_some(Goal {
            hope,
            doubt: (is_own_result, own + alike),
            way,
            name: control.name,
        })
    }

    fn goal_from(&self, from: StateId) -> Option<Goal> {
        let goals_at = |way: Way| {
            self.map.states[way.to].free_controls().filter_map(move |control| self.goal_for(way, control))
        };
        self.map.ways_from(from).into_iter().flat_map(goals_at).min_by_key(|goal| (goal.hope, goal.doubt))
    }

    /// What is worth a click in the open dialog, although it has been clicked under another opener.
    pub(super) fn search_dialog(&mut self, controls: &[Control]) -> Option<usize> {
        let way = Way { to: self.map.here, first: None };
        let inside = controls.iter().enumerate().filter(|(_, control)| control.is_in_modal && !control.link);
        let goals = inside.filter_map(|(index, control)| Some((self.goal_for(way, control)?, index)));
        let (goal, index) = goals.min_by_key(|(goal, _)| (goal.hope, goal.doubt))?;
        self.search.chosen = Some((goal.name, goal.hope));
        Some(index)
    }

    /// `None` also where the best way begins with a reload.
    pub(super) fn search(&mut self, controls: &[Control]) -> Option<usize> {
        let near = self.goal_from(self.map.here);
        let far = if self.map.here == self.map.start { near } else { self.goal_from(self.map.start) };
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
            Some(goal) => Some((goal.way.first.unwrap_or(goal.name), goal.hope)),
            None => far.and_then(|goal| Some((here.free_controls().find(is_way_back)?.name, goal.hope))),
        };
        self.search.is_under_way = near.is_some_and(|goal| goal.way.first.is_some());
        let (name, _) = self.search.chosen?;
        controls.iter().position(|control| control.name == name)
    }

    pub(crate) fn wants_reload(&mut self) -> bool {
        let goal = self.map.states.first().and_then(|_| self.goal_from(self.map.start));
        if let Some(goal) = goal {
            *self.search.spent.entry(goal.hope).or_default() += RELOAD;
            self.search.is_under_way = true;
            self.map.expect_reload();
        }
        goal.is_some()
    }
}
