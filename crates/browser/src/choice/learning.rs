//! What a click tells of its control, of those like it, and of those that it has shown.

use std::collections::HashSet;

use super::map::StateId;
use super::{Chooser, Control, Effect, TWIN_SAMPLE};

/// Clicks on one control that only bring other parts of the page into view, as in a carousel.
const MAX_TURNS: u32 = 40;
/// Clicks that bring nothing but more controls, since the last new URL or text.
const MAX_BARE_REVEALS: u32 = 12;

impl Chooser {
    /// Learns from a click, given the controls on show after it.
    pub(crate) fn learn(&mut self, control: Control, effect: &Effect, controls: &[Control]) {
        let is_known = !self.worked_own.insert(control.own);
        if control.is_closer && controls.iter().any(|own| own.name == control.name && own.visible) {
            self.stuck.insert(control.name);
        }
        let state = self.map.here;
        self.follow_on_map(&control, effect, controls);
        self.carry_over(state, &control, controls);
        self.numbers.learn(&control, effect);
        let from = self.view;
        let is_shown_now = |other: &&Control| {
            other.visible && self.seen.get(&other.key).is_none_or(|before| !before.visible)
        };
        let shown = controls.iter().filter(is_shown_now).map(|other| other.name);
        self.inner.extend(shown.filter(|name| *name != control.name && !self.on_show.contains(name)));
        let before = std::mem::take(&mut self.keys_on_show);
        let revealed = self.notice(controls) && self.bare_reveals < MAX_BARE_REVEALS;
        let clears = effect.lasting && self.has_cleared(&control, &before, controls);
        if !effect.left && from != self.view {
            self.note_step(control, from);
        }
        let brought = effect.new_urls || effect.new_text;
        self.bare_reveals = if brought { 0 } else { self.bare_reveals + u32::from(revealed) };
        // Where a link leads is rendered in its own turn.
        let counts = !(control.link && effect.left);
        let won = counts && (brought || revealed);
        let is_again = self.again.take() == Some(control.key);
        let is_first = self.worked.insert(control.key);
        // A row that has unfolded is no other row.
        let alike = controls.iter().filter(|other| other.group == control.group);
        if alike.clone().filter(|other| other.label == control.label).count() > TWIN_SAMPLE as usize
            && !effect.left
        {
            self.worked.extend(
                alike.filter(|own| (own.name, own.own) == (control.name, control.own)).map(|own| own.key),
            );
        }
        let group = self.groups.entry(control.group).or_default();
        if is_first && group.has_just_gained && effect.lasting && !brought && !control.link {
            self.again = Some(control.key);
        }
        if is_known && is_first {
            group.exits_again += u32::from(effect.left);
            group.gains_again += u32::from(effect.new_urls);
        }
        group.clears |= won && clears;
        group.has_just_gained = counts && effect.new_urls;
        group.has_gained |= group.has_just_gained;
        if is_first || is_again {
            let (shape, gained) =
                (self.shapes.entry((control.group, control.shape)).or_default(), group.has_just_gained);
            group.idle_shapes += u32::from(!gained && shape.wins + shape.misses == 0);
            let twins = self.twins.entry((control.group, control.label)).or_default();
            for (sample, won) in [(group, won), (twins, won), (shape, gained)] {
                sample.wins += u32::from(won);
                sample.misses = if won { 0 } else { sample.misses + u32::from(is_first) };
            }
        }
        let record = self.records.entry(control.name).or_default();
        record.is_inner = self.inner.contains(&control.name);
        let gained = counts && effect.new_urls;
        let turned = effect.turned && record.turns < MAX_TURNS;
        if effect.lasting && !won && !turned && record.wins == 0 && record.turns == 1 {
            self.switches.insert((control.group, control.label));
        }
        record.wins += u32::from(won);
        record.pays_again |= std::mem::replace(&mut self.last, control.name) == control.name && gained;
        record.gains += u32::from(gained);
        record.turns += u32::from(turned);
        record.misses = if won || turned { 0 } else { record.misses + 1 };
        record.since_gain = if gained { 0 } else { record.since_gain + u32::from(is_first) };
        record.opens_dialog |= !control.is_in_modal && controls.iter().any(|other| other.is_closer);
        record.leaves |= effect.left;
        record.pages |= won && effect.lasting && !record.opens_dialog && !control.is_closer;
        record.clears |= won && clears;
        record.lull = if effect.shows_more { 0 } else { record.lull + u32::from(effect.new_urls) };
        record.goes_on = counts && (gained && !effect.left || effect.lasting && (record.pages || turned));
        record.has_ended = (control.visible || record.has_ended)
            && record.gains > 1
            && controls.iter().any(|own| own.name == control.name && !own.visible);
        for switch in self.map.switched_back(state, &control).into_iter().flat_map(|other| [other, control]) {
            self.records.entry(switch.name).and_modify(|record| record.goes_on &= record.gains > 1);
        }
    }

    /// A row that unfolds changes the surroundings of the other rows, which are no other rows for that.
    fn carry_over(&mut self, from: StateId, clicked: &Control, after: &[Control]) {
        let before = self.map.states[from].controls.iter().filter(|own| own.set == clicked.set);
        let is_worked =
            |own: &&Control| own.row.is_none() && (self.worked.contains(&own.key) || own.key == clicked.key);
        let worked =
            HashSet::<(u32, u32)>::from_iter(before.filter(is_worked).map(|own| (own.name, own.own)));
        if after.iter().any(|own| own.set == clicked.set && own.name != clicked.name) {
            let same = after.iter().filter(|own| !own.is_new && worked.contains(&(own.name, own.own)));
            self.worked.extend(same.filter(|own| own.key != clicked.key).map(|own| own.key));
        }
    }

    /// Whether other controls have gone whose like have brought URLs.
    fn has_cleared(&self, clicked: &Control, before: &HashSet<u32>, now: &[Control]) -> bool {
        let now = HashSet::<u32>::from_iter(now.iter().map(|control| control.key));
        let mut gone = before.difference(&now).filter(|key| **key != clicked.key).map(|key| &self.seen[key]);
        gone.any(|control| self.groups.get(&control.group).is_some_and(|group| group.has_gained))
    }

    fn note_step(&mut self, control: Control, from: u32) {
        let is_forward =
            |name: &u32| *name != control.name && self.records.get(name).is_some_and(|other| !other.undoes);
        if self.steps.get(&(self.view, from)).is_some_and(is_forward) {
            self.records.entry(control.name).or_default().undoes = true;
        }
        self.steps.insert((from, self.view), control.name);
    }
}
