//! Works one set of controls again under each of another, as a product's views are under each of its colours.

use std::collections::{BTreeMap, HashSet};

use super::{Chooser, Control, Effect, GROUP_SAMPLE, TWIN_SAMPLE};

/// Rounds in a row that bring no URL, after which a pair is left; and such pairs, after which all are.
const IDLE_ROUNDS: u32 = 2;
const IDLE_PAIRS: u32 = 3;

#[derive(Default)]
pub(super) struct Pairs {
    /// Each is the outer and the inner set.
    begun: HashSet<(u32, u32)>,
    idle: u32,
    current: Option<Pair>,
}

struct Pair {
    /// The names of the outer controls that have not had their round, the next one last.
    outer: Vec<u32>,
    inner_set: u32,
    /// The names of the inner controls that this round has clicked.
    clicked: HashSet<u32>,
    misses: u32,
    idle_rounds: u32,
}

impl Pairs {
    pub(super) fn learn(&mut self, effect: &Effect) {
        if let Some(pair) = self.current.as_mut().filter(|_| effect.new_urls) {
            (pair.misses, pair.idle_rounds, self.idle) = (0, 0, 0);
        }
    }

    pub(super) fn follow(&mut self, controls: &[Control]) -> Option<usize> {
        let step = self.current.as_mut()?.step(controls);
        self.current.take_if(|_| step.is_none());
        step
    }
}

impl Pair {
    fn step(&mut self, controls: &[Control]) -> Option<usize> {
        let is_due = |control: &Control| {
            control.set == self.inner_set && control.visible && !self.clicked.contains(&control.name)
        };
        if let Some(index) = controls.iter().position(is_due).filter(|_| self.misses < TWIN_SAMPLE) {
            self.clicked.insert(controls[index].name);
            self.misses += 1;
            return Some(index);
        }
        let name = self.outer.pop().filter(|_| self.idle_rounds < IDLE_ROUNDS)?;
        (self.clicked, self.misses, self.idle_rounds) = (HashSet::new(), 0, self.idle_rounds + 1);
        controls.iter().position(|control| control.name == name)
    }
}

impl Chooser {
    pub(super) fn begin_pair(&mut self, controls: &[Control]) -> Option<usize> {
        // A pager's buttons have their walks, and a dialog's are worked under each opener.
        let chooses = |control: &&Control| {
            control.visible
                && !control.link
                && !control.looks_like_a_pagers()
                && self.records.get(&control.name).is_none_or(|it| !it.undoes && !it.opens_dialog)
        };
        let mut sets = BTreeMap::<u32, Vec<&Control>>::new();
        controls
            .iter()
            .filter(chooses)
            .for_each(|control| sets.entry(control.set).or_default().push(control));
        let has_won = |control: &&Control| self.records.get(&control.name).is_some_and(|it| it.wins > 0);
        sets.retain(|_, members| members.len() > 1 && members.iter().any(has_won));
        let is_inner = |set: &&u32| {
            sets[*set].len() <= GROUP_SAMPLE as usize
                && sets[*set].iter().any(|control| self.gains_of(control) > 0)
        };
        // The rows of a list are alike, and have nothing to do with one another.
        let are_alike =
            |a: u32, b: u32| sets[&a].iter().map(|it| it.label).eq(sets[&b].iter().map(|it| it.label));
        let mut pairs =
            sets.keys().filter(is_inner).flat_map(|&inner| sets.keys().map(move |&outer| (outer, inner)));
        let is_due = |&(outer, inner): &(u32, u32)| {
            !are_alike(outer, inner) && !self.pairs.begun.contains(&(outer, inner))
        };
        let (outer, inner_set) = pairs.find(is_due).filter(|_| self.pairs.idle < IDLE_PAIRS)?;
        let names = sets[&outer].iter().map(|control| control.name).rev().collect();
        self.pairs.begun.insert((outer, inner_set));
        self.pairs.idle += 1;
        self.pairs.current = Some(Pair {
            outer: names,
            inner_set,
            clicked: HashSet::new(),
            misses: TWIN_SAMPLE,
            idle_rounds: 0,
        });
        self.pairs.follow(controls)
    }
}
