//! Which controls to go back to when nothing is left to click. Tabs may share a pager, albums a viewer, and one menu may
//! close another before its entries have had their turn.

use std::collections::{HashMap, HashSet};

use super::{Chooser, Control};

/// Returns in a row that bring no URL, after which a group is left alone.
const SAMPLE: u32 = 2;
/// More controls than these that bring URLs again and again are a list's, and no viewer's or pager's.
const MOST_FOLLOWERS: usize = 3;

#[derive(Default)]
pub(super) struct Returns {
    /// The controls that each click was the first to show, by its name.
    shown_by: HashMap<u32, Vec<Control>>,
    made: HashSet<u32>,
    idle: HashMap<u32, u32>,
    under_way: Option<Control>,
}

impl Returns {
    pub(super) fn note_shown(&mut self, opener: &Control, controls: impl Iterator<Item = Control>) {
        self.shown_by.entry(opener.name).or_default().extend(controls.filter(|control| !control.link));
    }

    fn shown_by(&self, opener: &Control) -> &[Control] {
        self.shown_by.get(&opener.name).map_or(&[], Vec::as_slice)
    }

    fn is_open(&self, control: &Control) -> bool {
        !control.link
            && !self.made.contains(&control.name)
            && self.idle.get(&control.group).is_none_or(|idle| *idle < SAMPLE)
    }

    fn begin(&mut self, control: &Control) {
        self.made.insert(control.name);
        *self.idle.entry(control.group).or_default() += 1;
        self.under_way = Some(*control);
    }

    pub(super) fn note_gain(&mut self) {
        if let Some(Control { group, .. }) = self.under_way {
            self.idle.remove(&group);
        }
    }
}

impl Chooser {
    /// What a return was made for goes before all else, which could undo it.
    pub(super) fn follow_return(&mut self, controls: &[Control]) -> Option<usize> {
        let opener = self.returns.under_way?;
        let is_wanted = |control: &Control| {
            let follows = self.records.get(&control.name).is_some_and(|record| {
                record.may_follow() && record.goes_on && record.misses <= record.wins && !record.undoes
            });
            let was_shown = || self.returns.shown_by(&opener).iter().any(|shown| shown.name == control.name);
            control.group != opener.group
                && !self.has_ended(control)
                && (follows || self.is_untried(control) && was_shown())
        };
        let index = controls.iter().position(is_wanted);
        if index.is_none() {
            self.returns.under_way = None;
        }
        index
    }

    pub(super) fn go_back(&mut self, controls: &[Control]) -> Option<usize> {
        let followers = Vec::from_iter(
            self.records.values().filter(|record| record.may_follow()).map(|record| record.group),
        );
        let is_opener = |control: &Control| {
            let has_lost = self.returns.shown_by(control).iter().any(|shown| self.is_untried(shown));
            let chooses = || {
                self.groups.get(&control.group).is_some_and(|group| group.has_gained)
                    && controls.iter().any(|other| other.group == control.group && other.key != control.key)
            };
            has_lost
                || (1..=MOST_FOLLOWERS).contains(&followers.len())
                    && !followers.contains(&control.group)
                    && chooses()
        };
        let is_open = |control: &Control| {
            self.returns.is_open(control)
                && self.records.get(&control.name).is_some_and(|record| record.gains < 2)
        };
        let index = controls.iter().position(|control| is_open(control) && is_opener(control))?;
        self.returns.begin(&controls[index]);
        for record in self
            .records
            .values_mut()
            .filter(|record| record.may_follow() && followers.len() <= MOST_FOLLOWERS)
        {
            // It starts anew there, and has no old pages to pass through.
            (record.misses, record.goes_on) = (record.wins, true);
        }
        Some(index)
    }
}
