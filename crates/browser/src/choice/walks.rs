//! Walks with each of a pager's buttons to its end, from the page as it was loaded and from each tab.
//!
//! Clicked in turn, such buttons undo one another: "next" takes back the step of "previous" in a calendar, and "last"
//! jumps over all pages. Which is which is not known, so each has a walk unless its way is known to the end.

use std::collections::{HashMap, HashSet};

use super::{Chooser, Control, Effect, LONGEST_LULL};

/// Walks in a row that bring no URL, after which the rest are left out.
const MOST_IDLE: u32 = 12;

#[derive(Default)]
pub(super) struct Walks {
    /// The controls that the page came with, and what it showed at the first click.
    first_controls: Option<Vec<Control>>,
    start: Option<u32>,
    /// Where a control has led, by what the page showed and its name.
    steps: HashMap<(u32, u32), u32>,
    /// Where the server was asked, and had nothing new.
    empty: HashSet<u32>,
    made: HashSet<Route>,
    idle: u32,
    current: Option<Walk>,
}

/// The names of the tab to open, and of the button.
type Route = (Option<u32>, u32);

struct Walk {
    route: Route,
    passed: HashSet<u32>,
    lull: u32,
    /// How many more steps it may take through what is known. A clock would make each look new.
    patience: u32,
}

impl Walks {
    pub(super) fn notice(&mut self, controls: &[Control]) {
        let own = controls.iter().filter(|control| control.visible && !control.link);
        self.first_controls.get_or_insert_with(|| own.copied().collect());
    }

    pub(super) fn was_there_at_first(&self, control: &Control) -> bool {
        self.first_controls.iter().flatten().any(|first| first.name == control.name)
    }

    pub(super) fn learn(&mut self, control: &Control, effect: &Effect) {
        let (before, after) = effect.states;
        self.start.get_or_insert(before);
        self.steps.insert((before, control.name), after);
        self.empty.extend((effect.new_urls && !effect.shows_more).then_some(after));
        self.idle *= u32::from(!effect.new_urls);
        let Some(walk) = &mut self.current else { return };
        if walk.route.0.take_if(|tab| *tab == control.name).is_none() && walk.route.1 == control.name {
            walk.lull =
                if effect.shows_more { 0 } else { walk.lull + u32::from(self.empty.contains(&after)) };
            walk.patience -= u32::from(!effect.new_urls);
            walk.passed.insert(before);
            if walk.passed.contains(&after) && !effect.new_urls
                || walk.lull == LONGEST_LULL
                || walk.patience == 0
            {
                self.current = None;
            }
        }
    }

    fn is_known(&self, (tab, button): Route) -> bool {
        let step = |state: u32, name: u32| self.steps.get(&(state, name)).copied();
        let mut at = self.start.and_then(|start| tab.map_or(Some(start), |tab| step(start, tab)));
        let mut passed = HashSet::new();
        while let Some(state) = at.filter(|state| passed.insert(*state)) {
            at = step(state, button);
        }
        at.is_some()
    }
}

impl Chooser {
    /// The rows that are a pager's. Tabs are built alike, and each but the first brings something once.
    fn pager_rows(&self, first_controls: &[Control]) -> HashSet<u32> {
        let may_be_tabs = |row: u32| {
            let beside = Vec::from_iter(first_controls.iter().filter(|control| control.row == Some(row)));
            beside.iter().filter(|control| self.gains_of(control) == 0).count() < 2
                && beside.windows(2).all(|pair| pair[0].group == pair[1].group)
        };
        // A menu's entries lead away, and change nothing in place.
        let row_if_paging = |control: &Control| {
            let (row, record) = (control.row?, self.records.get(&control.name).filter(|it| it.pages)?);
            (record.gains > 1 || record.gains == 1 && !may_be_tabs(row)).then_some(row)
        };
        self.seen.values().filter_map(row_if_paging).collect()
    }

    /// Tells whether there is one, for which the page is to be reloaded.
    pub(super) fn begin_walk(&mut self) -> bool {
        let all = self.walks.first_controls.as_deref().unwrap_or_default();
        let rows = self.pager_rows(all);
        let is_in_pager = |button: &&Control| {
            button.row.is_some_and(|row| rows.contains(&row))
                && self.records.get(&button.name).is_some_and(|record| !record.leaves)
        };
        let has_paid =
            |control: &&Control| self.records.get(&control.name).is_some_and(|it| it.gains == 1 && it.pages);
        let has_like =
            |tab: &&Control| all.iter().any(|other| other.group == tab.group && other.name != tab.name);
        let tabs =
            Vec::from_iter(all.iter().filter(has_paid).filter(has_like).filter(|tab| !is_in_pager(tab)));
        let starts = || [None].into_iter().chain(tabs.iter().map(|tab| Some(tab.name)));
        let buttons = all.iter().filter(is_in_pager);
        let mut routes = buttons.flat_map(|button| starts().map(|tab| (tab, button.name)));
        let is_due = |route: &Route| !self.walks.made.contains(route) && !self.walks.is_known(*route);
        let Some(route) = routes.find(is_due).filter(|_| self.walks.idle < MOST_IDLE) else { return false };
        let patience = 2 + self.records.values().map(|record| record.gains).sum::<u32>();
        self.walks.made.insert(route);
        self.walks.idle += 1;
        self.walks.current = Some(Walk { route, passed: HashSet::new(), lull: 0, patience });
        true
    }

    /// What a step has brought, such as a month's events, is worked before the next step.
    pub(super) fn follow_walk(&self, controls: &[Control]) -> Option<usize> {
        let (tab, button) = self.walks.current.as_ref()?.route;
        let place = |name: u32| controls.iter().position(|control| control.name == name);
        let is_fresh = |index: &usize| {
            let control = &controls[*index];
            control.is_in_modal || self.is_untried(control) && !self.is_pager(control) && !control.link
        };
        tab.map_or_else(|| self.best_of(controls).filter(is_fresh).or(place(button)), place)
    }
}
