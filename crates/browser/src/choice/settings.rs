//! What has been chosen in each set of controls on the way to a state: a tab, a colour, an album.
//!
//! It foretells where a click leads, so new combinations go first, and none is tried from each of its neighbours.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::Control;

#[derive(Clone, Default)]
pub(super) struct Setting {
    /// By set: the name of its last click.
    chosen: BTreeMap<u32, u32>,
    /// Stands for the clicks that add up: a pager's further ones, and the answers of a questionnaire.
    steps: u32,
}

impl Setting {
    pub(super) fn has_another_than(&self, control: &Control) -> bool {
        self.chosen.get(&control.set).is_some_and(|name| *name != control.name)
    }

    /// Of what is chosen in these sets.
    pub(super) fn hash_of(&self, sets: &HashSet<u32>) -> u32 {
        self.chosen
            .iter()
            .filter(|(set, _)| sets.contains(set))
            .fold(0, |hash, (set, name)| hash ^ set ^ name)
    }

    /// For a click that leads to a new state.
    pub(super) fn with(&self, control: &Control, has_stayed: bool) -> Self {
        let mut next = self.clone();
        match has_stayed && self.chosen.get(&control.set) != Some(&control.name) {
            true => drop(next.chosen.insert(control.set, control.name)),
            false => next.steps = next.steps.wrapping_mul(31).wrapping_add(control.name),
        }
        next
    }
}

#[derive(Default)]
pub(super) struct Settings {
    /// By set: the one that is chosen from the start.
    defaults: HashMap<u32, u32>,
    /// By a hash of the setting that they were to give: the sets that were clicked in.
    tried: HashMap<u64, Vec<u32>>,
}

impl Settings {
    fn hash_with(&self, setting: &Setting, control: &Control) -> u64 {
        let others = setting.chosen.iter().filter(|(set, _)| **set != control.set);
        let all = others.chain([(&control.set, &control.name)]);
        let hash_of = |choice: (&u32, &u32)| {
            let mut hasher = DefaultHasher::new();
            choice.hash(&mut hasher);
            hasher.finish()
        };
        let changed = all.filter(|(set, name)| self.defaults.get(set) != Some(name));
        changed.map(hash_of).fold(setting.steps.into(), u64::wrapping_add)
    }

    /// The sets whose clicks were to give the same setting as this one.
    pub(super) fn tried_by(&self, setting: &Setting, control: &Control) -> &[u32] {
        self.tried.get(&self.hash_with(setting, control)).map_or(&[], Vec::as_slice)
    }

    /// `to` is the setting of the state that the click has led to.
    pub(super) fn note(&mut self, from: &Setting, control: &Control, to: &Setting) {
        if !to.chosen.contains_key(&control.set) && to.steps == from.steps {
            self.defaults.entry(control.set).or_insert(control.name);
        }
        self.tried.entry(self.hash_with(from, control)).or_default().push(control.set);
    }
}
