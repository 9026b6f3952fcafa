//! Loads a page on other screens, where its scripts may pick their pictures' sizes by that.

use super::Explorer;
use crate::Ended;
use crate::tab::Screen;

/// A large monitor, a phone and a laptop.
const SCREENS: [Screen; 3] = [Screen(1920, 1080, 1), Screen(390, 844, 3), Screen(1440, 900, 2)];
/// Pages of a site in a row that may show no difference.
const PATIENCE: u32 = 2;

impl Explorer<'_, '_> {
    pub(super) fn try_other_screens(&mut self) -> Result<(), Ended> {
        if !self.tab.traffic.traces.has_sized_picture
            || self.options.inspect
            || self.memory.habits(self.url).idle_screens >= PATIENCE
        {
            return Ok(());
        }
        let known = self.tab.traffic.findings.found.len();
        let has_gained = |explorer: &Self| explorer.tab.traffic.findings.found.len() > known;
        self.tab.traffic.findings.prompted = true;
        for (number, screen) in SCREENS.into_iter().enumerate() {
            if number < 2 || has_gained(self) {
                self.spend_action()?;
                self.tab.use_screen(screen)?;
                self.load()?;
                self.scroll()?;
            }
        }
        let has_gained = has_gained(self);
        let idle = &mut self.memory.habits(self.url).idle_screens;
        *idle = if has_gained { 0 } else { *idle + 1 };
        Ok(())
    }
}
