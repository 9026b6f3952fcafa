//! Works a list a screen at a time. It may only have the rows that are in view, or be back at its start after each item.

use super::{AFTER_SCROLL, Explorer};
use crate::choice::Chooser;
use crate::{Action, Ended};

impl Explorer<'_, '_> {
    /// Only where scrolling has brought anything, and for as long as clicks bring URLs.
    pub(super) fn step_through_lists(&mut self) -> Result<(), Ended> {
        while self.has_gained_since_stepping() {
            self.gains_at_stepping = self.chooser.gaining_clicks();
            if !self.act_in_any_frame("retrace()", &Action::Scroll, AFTER_SCROLL)? {
                break;
            }
            self.step_through()?;
            // An item may be open in the list's place.
            if !self.has_gained_since_stepping() && self.chooser.has_new_items() && self.reload()? {
                self.step_through()?;
            }
        }
        Ok(())
    }

    fn has_gained_since_stepping(&self) -> bool {
        self.chooser.gaining_clicks() > self.gains_at_stepping
    }

    fn step_through(&mut self) -> Result<(), Ended> {
        self.is_stepping = true;
        while self.click_by(Chooser::choose_untried)? || self.scroll_once()? || self.click_next()? {}
        self.is_stepping = false;
        Ok(())
    }
}
