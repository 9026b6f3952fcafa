//! Finds the way back to a control that went out of reach untried, as the other branch of a story does.

use std::collections::{HashMap, HashSet};
use std::iter::successors;

use super::{Chooser, Control};

/// In clicks from the page as it was loaded.
const LONGEST_TRAIL: usize = 8;
/// Such clicks since the last new URL, after which no more are made.
const MOST_IDLE: usize = 2 * LONGEST_TRAIL;

#[derive(Default)]
pub(super) struct Trails {
    /// By key: the click after which a control was first listed.
    origins: HashMap<u32, u32>,
    /// The clicks that were made to get to a control since the last new URL, each with that control.
    taken: HashSet<(u32, u32)>,
    /// The key of the one that is being gone back to.
    goal: Option<u32>,
}

impl Trails {
    pub(super) fn note(&mut self, clicked: &Control, listed: &Control) {
        self.origins.entry(listed.key).or_insert(clicked.key);
    }

    pub(super) fn origin_of(&self, control: &Control) -> Option<u32> {
        self.origins.get(&control.key).copied()
    }

    pub(super) fn note_gain(&mut self) {
        self.taken.clear();
    }

    /// From its end, unless it is too long.
    fn to(&self, goal: u32) -> Option<Vec<u32>> {
        let steps = successors(self.origins.get(&goal), |key| self.origins.get(key));
        Some(Vec::from_iter(steps.copied().take(LONGEST_TRAIL + 1)))
            .filter(|trail| trail.len() <= LONGEST_TRAIL)
    }

    /// How many clicks are left after the next one, and the key of that.
    fn step_to(&self, goal: u32, places: &Places) -> Option<(usize, u32)> {
        let step = self.to(goal)?.into_iter().enumerate().find(|(_, key)| places.contains_key(key))?;
        (self.taken.len() < MOST_IDLE && !self.taken.contains(&(step.1, goal))).then_some(step)
    }

    pub(super) fn follow(&mut self, controls: &[Control]) -> Option<usize> {
        let (goal, places) = (self.goal.take()?, places_of(controls));
        places.get(&goal).copied().or_else(|| {
            let (_, key) = self.step_to(goal, &places)?;
            self.taken.insert((key, goal));
            self.goal = Some(goal);
            Some(places[&key])
        })
    }
}

/// The index of each control by its key.
type Places = HashMap<u32, usize>;

fn places_of(controls: &[Control]) -> Places {
    controls.iter().enumerate().map(|(index, control)| (control.key, index)).collect()
}

impl Chooser {
    /// Whether it changes the page as a pager does, but with no way back.
    fn is_branch(&self, control: &Control) -> bool {
        let undoes = |other: &Control| {
            other.group == control.group && self.records.get(&other.name).is_some_and(|it| it.undoes)
        };
        !control.looks_like_a_pagers()
            && control.row.is_some()
            && self.trails.to(control.key).is_some()
            && !self.seen.values().any(undoes)
    }

    pub(super) fn is_lost(&self, control: &Control) -> bool {
        !control.link && self.is_untried(control) && (!self.is_pager(control) || self.is_branch(control))
    }

    /// Goes before a further click on any branch, which would only take the same way again.
    pub(super) fn return_to_fork(&mut self, controls: &[Control]) -> Option<usize> {
        let is_fork = |chooser: &Self, goal: &Control| chooser.is_pager(goal) && chooser.is_lost(goal);
        let mut untried =
            controls.iter().enumerate().filter(|(_, control)| !control.link && self.is_untried(control));
        match untried.clone().next() {
            Some((first, _)) => untried.all(|(_, control)| is_fork(self, control)).then_some(first),
            None => self.begin_trail(controls, is_fork),
        }
    }

    /// To the nearest control that is wanted and out of reach.
    pub(super) fn begin_trail(
        &mut self,
        controls: &[Control],
        is_wanted: fn(&Self, &Control) -> bool,
    ) -> Option<usize> {
        let places = places_of(controls);
        let is_goal = |goal: &&Control| !places.contains_key(&goal.key) && is_wanted(self, goal);
        let goals = self.seen.values().filter(is_goal);
        let nearest =
            goals.filter_map(|goal| Some((self.trails.step_to(goal.key, &places)?, goal.key))).min();
        self.trails.goal = nearest.map(|(_, goal)| goal);
        self.trails.follow(controls)
    }
}
