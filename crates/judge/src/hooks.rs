//! Finds the pages that are worth the browser although their template is not, such as the few articles with a gallery.
//!
//! Each of a site's [hooks](messor_model::Hook) is tried once, and again while it pays.

use std::collections::BTreeMap;

use crate::templates::LONGEST_PATIENCE;

/// Each page may have one of its own. So trials without gain are limited to these, and one for so many pages.
const FREE_TRIALS: u32 = 24;
const PAGES_FOR_A_TRIAL: u32 = 64;
const MOST: usize = 4096;

#[derive(Debug, Default)]
pub struct Hooks {
    /// For each that a rendered page has had: the renders without gain that it is still owed.
    pub(crate) patience: BTreeMap<u32, u32>,
    pub(crate) pages: u32,
    /// Those since the last gain.
    pub(crate) trials: u32,
}

impl Hooks {
    /// Whether to render a page for these, since one has paid lately or is untried.
    pub fn wants(&mut self, hooks: &[u32]) -> bool {
        self.pages = self.pages.saturating_add(1);
        if hooks.iter().any(|hook| self.patience.get(hook).is_some_and(|renders| *renders > 0)) {
            return true;
        }
        let is_trial = self.trials < FREE_TRIALS + self.pages / PAGES_FOR_A_TRIAL
            && self.patience.len() < MOST
            && hooks.iter().any(|hook| !self.patience.contains_key(hook));
        self.trials += u32::from(is_trial);
        is_trial
    }

    /// For a render with no gain, whatever it was made for.
    pub fn note_idle(&mut self, hooks: &[u32]) {
        self.note(hooks, 0, |renders| renders.saturating_sub(1));
    }

    /// For a gain on a page that was rendered for its hooks alone. It is not due to those that were idle before.
    pub fn note_gain(&mut self, hooks: &[u32]) {
        self.trials = 0;
        self.note(hooks, 1, |renders| if renders == 0 { 0 } else { LONGEST_PATIENCE.min(renders + 2) });
    }

    fn note(&mut self, hooks: &[u32], at_first: u32, change: fn(u32) -> u32) {
        for &hook in hooks {
            let known = self.patience.get(&hook).copied();
            if known.is_some() || self.patience.len() < MOST {
                self.patience.insert(hook, change(known.unwrap_or(at_first)));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gain_goes_to_the_hooks_that_were_never_idle() {
        let (menu, note, gallery) = (1, 2, 3);
        let mut hooks = Hooks::default();
        hooks.note_idle(&[menu]);
        assert!(!hooks.wants(&[menu]) && hooks.wants(&[menu, note]));
        hooks.note_idle(&[menu, note]);
        hooks.note_gain(&[menu, note, gallery]);
        hooks.note_idle(&[menu, gallery]);
        hooks.note_idle(&[menu, gallery]);
        assert!(!hooks.wants(&[menu, note]) && hooks.wants(&[menu, gallery]));
        hooks.note_idle(&[gallery]);
        assert!(!hooks.wants(&[gallery]));
    }

    #[test]
    fn pages_that_each_have_their_own_are_only_sampled() {
        let mut hooks = Hooks::default();
        assert_eq!((0..6400).filter(|own| hooks.wants(&[*own])).count(), 124);
    }
}
