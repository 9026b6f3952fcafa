//! Loads a page on other screens, where its scripts may pick other pictures, or other sizes.

use super::Explorer;
use crate::Ended;
use crate::tab::Screen;
use crate::traces::Traces;

const MONITOR: Screen = Screen { width: 1920, height: 1080, density: 1, is_dark: false };
const PHONE: Screen = Screen { width: 390, height: 844, density: 3, is_dark: false };
const TABLET: Screen = Screen { width: 768, height: 1024, density: 2, is_dark: false };
const LAPTOP: Screen = Screen { width: 1440, height: 900, density: 2, is_dark: false };
const PHONE_AT_NIGHT: Screen = Screen { is_dark: true, ..PHONE };
const DESK_AT_NIGHT: Screen = Screen { is_dark: true, ..Screen::USUAL };
/// Pages of a site in a row that may show no difference.
const PATIENCE: u32 = 2;

impl Explorer<'_, '_> {
    pub(super) fn try_other_screens(&mut self) -> Result<(), Ended> {
        let Traces { has_sized_picture, asks_about_screen, .. } = self.tab.traffic.traces;
        if !has_sized_picture && !asks_about_screen
            || self.options.inspect
            || self.memory.habits(self.url).idle_screens >= PATIENCE
        {
            return Ok(());
        }
        let known = self.tab.traffic.findings.found.len();
        let has_gained = |explorer: &Self| explorer.tab.traffic.findings.news_since(known).next().is_some();
        self.tab.traffic.findings.prompted = true;
        for screen in [PHONE_AT_NIGHT, MONITOR, PHONE, LAPTOP, TABLET, DESK_AT_NIGHT] {
            let is_due = match screen {
                PHONE_AT_NIGHT => asks_about_screen,
                MONITOR | PHONE => has_sized_picture || has_gained(self),
                LAPTOP | TABLET => has_gained(self),
                _ => asks_about_screen && has_gained(self),
            };
            if is_due {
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
