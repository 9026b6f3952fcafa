//! When nothing on show is worth a click, goes to the state of the page where something is.
//!
//! That is a control which went out of reach untried, or one whose like has led to URLs and which has not been clicked
//! there: a pager under another tab, a viewer under another album, a product's views under another colour.

mod goals;
mod lessons;

use std::collections::{HashMap, HashSet};

use super::causes::{Cause, Causes};
use super::control::Identity;
use super::map::{StateId, Step, Tie, Way};
use super::settings::Settings;
use super::{Chooser, Control};
use goals::{Goal, Hope};

/// Each sort of goal gets so many trials since the last new URL, or one for so many of a page's actions if that is more.
const LEAST_TRIALS: u32 = 24;
const ACTIONS_FOR_A_TRIAL: u32 = 25;
/// What is spent on a click whose outcome is known, on any other, and on a reload.
const STEP: u32 = 1;
const TRIAL: u32 = 8;
const RELOAD: u32 = 4 * TRIAL;

#[derive(Default)]
pub(super) struct Search {
    /// The groups whose controls have brought URLs, or have led to those that did.
    fruitful: HashSet<u32>,
    /// Each of those controls, and how often each has been clicked.
    paid: HashSet<Identity>,
    clicked: HashMap<Identity, u32>,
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
    action_budget: u32,
    /// Whether it has led to a URL.
    has_succeeded: bool,
    /// The names of those that have led back to a known state.
    ways_back: HashSet<u32>,
    /// The name of the one that was chosen as a trial or as a step towards one, and what for.
    chosen: Option<(u32, Goal)>,
    /// Nothing else is clicked meanwhile, which would lead off the way.
    pub(super) is_under_way: bool,
}

impl Search {
    pub(super) fn new(action_budget: u32) -> Self {
        Self { action_budget, ..Self::default() }
    }

    fn patience(&self, hope: Hope) -> u32 {
        let trials = LEAST_TRIALS.max(self.action_budget / ACTIONS_FOR_A_TRIAL);
        TRIAL * if hope == Hope::Unchecked { trials / 2 } else { trials }
    }

    fn has_paid(&self, control: &Control) -> bool {
        self.paid.contains(&control.identity())
    }

    /// Whether its like bring nothing at a second click, as a tab does not.
    pub(super) fn never_leads_on(&self, control: &Control) -> bool {
        self.causes.has_never_held(Cause::of(control, control, Tie::Again))
    }
}

impl Chooser {
    /// Those that have brought URLs.
    pub(crate) fn gaining_clicks(&self) -> u32 {
        self.search.gaining_clicks
    }

    /// What is worth a click in the open dialog, although it has been clicked under another opener.
    pub(super) fn search_dialog(&mut self, controls: &[Control]) -> Option<usize> {
        self.search_here(controls, |control| control.is_in_modal, |goal| goal.hope < Hope::Unchecked)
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

    fn goal_after_reload(&self) -> Option<Goal> {
        let mut contexts = self.contexts();
        let goals = self.map.starts.values().filter_map(|start| self.goal_from(*start, &mut contexts));
        goals.min_by_key(|goal| goal.hope)
    }

    pub(crate) fn wants_reload(&mut self) -> bool {
        let goal = self.goal_after_reload();
        if let Some(goal) = goal {
            *self.search.spent.entry(goal.hope).or_default() += RELOAD;
            self.search.is_under_way = true;
        }
        goal.is_some()
    }

    /// Ends the search, and tells whether it leaves what may well bring URLs: an item that no known way leads back to,
    /// or further trials on a page where they have paid.
    pub(crate) fn give_up(&mut self) -> bool {
        self.search.spent.clear();
        self.has_new_items()
            || self.search.has_succeeded
                && self.goal_after_reload().is_some_and(|goal| goal.hope < Hope::Unchecked)
    }
}
