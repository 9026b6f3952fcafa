//! Visits a page again that keeps a cache in the browser. It then asks only for what that lacks, by other URLs.

use super::Explorer;
use crate::Ended;
use crate::choice::Chooser;

/// In characters. Settings take less.
const SMALLEST_CACHE: u64 = 20_000;
/// Of each site. Its pages share the cache, and mostly lack the same.
const MOST_PAGES: u32 = 4;

impl Explorer<'_, '_> {
    pub(super) fn come_again(&mut self) -> Result<(), Ended> {
        let is_due = !self.options.inspect && self.memory.habits(self.url).second_visits < MOST_PAGES;
        let Some(frame) = self.tab.main_frame().filter(|_| is_due) else { return Ok(()) };
        if self.tab.run::<u64>(&frame, "storedSize()")? < Some(SMALLEST_CACHE) {
            return Ok(());
        }
        let known = self.tab.traffic.findings.found.len();
        self.tab.traffic.findings.prompted = true;
        self.spend_action()?;
        if self.load()? && self.tab.traffic.findings.found.len() > known {
            self.chooser = Chooser::new(self.options.action_budget);
            while self.click_next()? {}
        }
        self.memory.habits(self.url).second_visits += 1;
        Ok(())
    }
}
