//! Works a list a screen at a time. It may only have the rows that are in view, or be back at its start after each item.

use super::{AFTER_SCROLL, Explorer};
use crate::choice::Chooser;
use crate::{Action, Ended};

impl Explorer<'_, '_> {
    /// Only where scrolling has brought anything, and for as long as clicks bring URLs.
    pub(super) fn step_through_lists(&mut self) -> Result<(), Ended> {
        while self.chooser.take_gain() && self.act_in_any_frame("retrace()", &Action::Scroll, AFTER_SCROLL)? {
            self.step_through()?;
            // An item may be open in the list's place.
            if self.chooser.wants_reload_for_items() {
                self.spend_action()?;
                if self.load()? {
                    self.step_through()?;
                }
            }
        }
        Ok(())
    }

    fn step_through(&mut self) -> Result<(), Ended> {
        self.is_stepping = true;
        while self.click_by(Chooser::choose_untried)? || self.scroll_once()? || self.click_next()? {}
        self.is_stepping = false;
        Ok(())
    }
}
