//! Finds the pages that are worth the browser although their template is not, such as the few articles with a gallery.
//!
//! A hook is a class, an id or an element that a site's scripts look for. Each is tried once, and again while it pays.

use std::collections::BTreeMap;

use crate::templates::LONGEST_PATIENCE;

/// For each hook that a rendered page has had: the renders without gain that it is still owed.
#[derive(Debug, Default)]
pub struct Hooks(pub(crate) BTreeMap<u32, u32>);

impl Hooks {
    /// Whether any of a page's is untried, or has paid lately.
    pub fn may_pay(&self, hooks: &[u32]) -> bool {
        hooks.iter().any(|hook| self.0.get(hook) != Some(&0))
    }

    /// For a render with no gain, whatever it was made for.
    pub fn note_idle(&mut self, hooks: &[u32]) {
        for &hook in hooks {
            let patience = self.0.entry(hook).or_default();
            *patience = patience.saturating_sub(1);
        }
    }

    /// For a gain on a page that was rendered for its hooks alone.
    pub fn note_gain(&mut self, hooks: &[u32]) {
        for &hook in hooks {
            let patience = self.0.entry(hook).or_insert(1);
            *patience = if *patience == 0 { 0 } else { LONGEST_PATIENCE.min(*patience + 2) };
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
        assert!(!hooks.may_pay(&[menu]) && hooks.may_pay(&[menu, note]));
        hooks.note_idle(&[menu, note]);
        hooks.note_gain(&[menu, note, gallery]);
        hooks.note_idle(&[menu, gallery]);
        hooks.note_idle(&[menu, gallery]);
        assert!(!hooks.may_pay(&[menu, note]) && hooks.may_pay(&[menu, gallery]));
        hooks.note_idle(&[gallery]);
        assert!(!hooks.may_pay(&[gallery]));
    }
}
