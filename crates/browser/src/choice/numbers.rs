//! The numbers of a pager. Its window slides, so a place in it says nothing of whether a page has been seen.

use std::collections::{HashMap, HashSet};

use super::{Control, Effect, TWIN_SAMPLE};

#[derive(Default)]
pub(super) struct Numbers {
    /// Each with its group.
    tried: HashSet<(u32, u32)>,
    /// For a group that has brought something: how many of its new numbers in a row have not.
    misses: HashMap<u32, u32>,
    /// For each group, the highest number that its pager has been moved on from.
    passed: HashMap<u32, u32>,
}

impl Numbers {
    pub(super) fn has_tried(&self, control: &Control) -> bool {
        control.number.is_some_and(|number| self.tried.contains(&(control.group, number)))
    }

    pub(super) fn is_due(&self, control: &Control) -> bool {
        control.number.is_some()
            && !self.has_tried(control)
            && self.misses.get(&control.group).is_some_and(|misses| *misses < TWIN_SAMPLE)
    }

    /// The control to click in place of a pager's `chosen` one. Once all its numbers are seen, that is the one behind them.
    pub(super) fn lead_on(&mut self, chosen: usize, controls: &[Control]) -> usize {
        let group = controls[chosen].group;
        let last = controls.iter().rposition(|control| control.group == group && control.number.is_some());
        let Some(last) = last.filter(|_| self.misses.contains_key(&group) && !self.is_due(&controls[chosen]))
        else {
            return chosen;
        };
        let (highest, next) = (controls[last].number, controls.get(last + 1));
        if highest <= self.passed.get(&group).copied() || next.is_none_or(|next| next.group != group) {
            return chosen;
        }
        self.passed.extend(highest.map(|highest| (group, highest)));
        last + 1
    }

    pub(super) fn learn(&mut self, control: &Control, effect: &Effect) {
        if !control.number.is_some_and(|number| self.tried.insert((control.group, number))) || control.link {
            return;
        }
        if effect.new_urls && effect.shows_more {
            self.misses.insert(control.group, 0);
        } else {
            self.misses.entry(control.group).and_modify(|misses| *misses += 1);
        }
    }
}
