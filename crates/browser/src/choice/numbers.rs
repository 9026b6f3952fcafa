//! The numbers of a pager. Its window slides, so a place in it says nothing of whether a page has been seen.

use std::collections::{HashMap, HashSet};

use super::{Control, Effect, TWIN_SAMPLE};

#[derive(Default)]
pub(super) struct Numbers {
    /// Each with its set, since each of a page's lists may have a pager.
    tried: HashSet<(u32, u32)>,
    /// The groups that have brought something, and for each set how many of its new numbers in a row have not since.
    fruitful: HashSet<u32>,
    misses: HashMap<u32, u32>,
    /// For each set, the highest number that its pager has been moved on from.
    passed: HashMap<u32, u32>,
}

impl Numbers {
    pub(super) fn has_tried(&self, control: &Control) -> bool {
        control.number.is_some_and(|number| self.tried.contains(&(control.set, number)))
    }

    pub(super) fn is_due(&self, control: &Control) -> bool {
        control.number.is_some()
            && !self.has_tried(control)
            && self.fruitful.contains(&control.group)
            && self.misses.get(&control.set).is_none_or(|misses| *misses < TWIN_SAMPLE)
    }

    /// The control to click in place of a pager's `chosen` one. Once all its numbers are seen, that is the one behind them.
    pub(super) fn lead_on(&mut self, chosen: usize, controls: &[Control]) -> usize {
        let Control { group, set, .. } = controls[chosen];
        let last = controls.iter().rposition(|control| control.set == set && control.number.is_some());
        let Some(last) = last.filter(|_| self.fruitful.contains(&group) && !self.is_due(&controls[chosen]))
        else {
            return chosen;
        };
        let (highest, next) = (controls[last].number, controls.get(last + 1));
        if highest <= self.passed.get(&set).copied() || next.is_none_or(|next| next.group != group) {
            return chosen;
        }
        self.passed.extend(highest.map(|highest| (set, highest)));
        last + 1
    }

    pub(super) fn learn(&mut self, control: &Control, effect: &Effect) {
        if !control.number.is_some_and(|number| self.tried.insert((control.set, number))) || control.link {
            return;
        }
        if effect.new_urls && effect.shows_more {
            self.fruitful.insert(control.group);
            self.misses.remove(&control.set);
        } else if self.fruitful.contains(&control.group) {
            *self.misses.entry(control.set).or_default() += 1;
        }
    }
}
