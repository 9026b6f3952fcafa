//! The numbers of a pager. Its window slides, so a place in it says nothing of whether a page has been seen.

use std::collections::{HashMap, HashSet};

use super::{Control, Effect, TWIN_SAMPLE};

#[derive(Default)]
pub(super) struct Numbers {
    /// Each with its group.
    tried: HashSet<(u32, u32)>,
    /// For a group that has brought something: how many of its new numbers in a row have not.
    misses: HashMap<u32, u32>,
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
