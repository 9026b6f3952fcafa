//! Controls that several openers share, as albums do their viewer's. Under each opener they are other controls.

use std::collections::HashMap;

use super::{Chooser, Control};

#[derive(Default)]
pub(super) struct Shared {
    /// By name: the control that last showed it, among those that are built like the first that did.
    openers: HashMap<u32, Opener>,
}

struct Opener {
    group: u32,
    first: u32,
    last: u32,
}

impl Shared {
    /// Gives it the key that it has under its opener.
    pub(super) fn place(&self, control: &Control) -> Control {
        let opener = self.openers.get(&control.name).map_or(0, |opener| opener.last ^ opener.first);
        Control { key: control.key ^ opener.rotate_left(1), ..*control }
    }

    pub(super) fn place_all(&self, controls: &[Control]) -> Vec<Control> {
        controls.iter().map(|control| self.place(control)).collect()
    }

    /// Tells whether another opener showed it last.
    fn note_shown(&mut self, opener: &Control, shown: &Control) -> bool {
        let Control { group, key, .. } = *opener;
        let known = self.openers.entry(shown.name).or_insert(Opener { group, first: key, last: key });
        known.group == group && std::mem::replace(&mut known.last, key) != key
    }
}

impl Chooser {
    pub(super) fn note_brought_up(&mut self, opener: &Control, controls: &[Control]) {
        for control in controls.iter().filter(|control| control.visible && !control.link) {
            // Those of one group take turns, as the choices of a drop-down do.
            let is_brought_up = control.group != opener.group
                && !self.on_show.contains(&control.name)
                && !self.walks.was_there_at_first(control);
            if is_brought_up
                && self.shared.note_shown(opener, control)
                && !self.seen.contains_key(&self.shared.place(control).key)
                && let Some(record) = self.records.get_mut(&control.name).filter(|record| record.gains > 1)
            {
                // It starts anew there, and has no old pages to pass through.
                (record.wins, record.misses) = (record.wins.min(1), 0);
            }
        }
    }
}
