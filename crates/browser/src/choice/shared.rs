//! Controls that several openers share, as albums do their viewer's. Under each opener they are other controls.

use std::collections::HashMap;

use super::Control;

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

    pub(super) fn note_shown(&mut self, opener: &Control, shown: &Control) {
        let Control { group, key, .. } = *opener;
        let known = self.openers.entry(shown.name).or_insert(Opener { group, first: key, last: key });
        if known.group == group {
            known.last = key;
        }
    }
}
