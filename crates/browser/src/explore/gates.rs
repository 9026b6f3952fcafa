//! Passes what any visitor passes with a click: consent dialogs and age gates.
//!
//! A gate is a control in a dialog, or on a page with few links, that stores something and then goes away or reloads. Each of
//! its other answers is tried as a new visitor, and the one that brings most is kept. A choice of language or region
//! would change the site's other pages, so it is kept only where the page has nothing else.

use url::Url;

use super::Explorer;
use crate::choice::Control;
use crate::traces::Stored;
use crate::{Ended, Reason};

const MOST_GATES: usize = 3;
const MOST_OTHER_ANSWERS: usize = 5;

/// What came of one answer.
struct Trial {
    /// The names of its clicks.
    names: Vec<u32>,
    brought_more: bool,
    stored: Vec<Stored>,
    destination: Option<Url>,
}

impl Trial {
    /// A later answer that brings more has brought what the earlier ones did not.
    fn beats(&self, earlier: &Self) -> bool {
        let assent = |trial: &Self| trial.stored.iter().map(Stored::assent).sum::<i32>();
        let size = |trial: &Self| trial.stored.iter().map(|stored| stored.text.len()).sum::<usize>();
        match assent(self).cmp(&assent(earlier)) {
            _ if self.stored.is_empty() => false,
            order if self.brought_more => order.is_ge() || !earlier.brought_more || assent(self) >= 0,
            _ if earlier.brought_more && assent(earlier) >= 0 => false,
            // A list of what is allowed is longer.
            order => {
                order.is_gt() || order.is_eq() && !earlier.brought_more && size(self) > size(earlier) + 4
            }
        }
    }
}

impl Explorer<'_, '_> {
    /// For a page that has just loaded. One with nothing in it may set a cookie and ask for itself again.
    pub(super) fn pass_unasked_gate(&mut self) -> Result<(), Ended> {
        let traces = &self.tab.traffic.traces;
        if traces.stored.iter().any(|stored| stored.is_cookie)
            && let Some(own) = traces.destination.clone().filter(|url| self.is_own(url))
            && let Some(frame) = self.tab.main_frame()
            && self.tab.run(&frame, "isBare()")? == Some(true)
        {
            let stored = std::mem::take(&mut self.tab.traffic.traces.stored);
            stored.iter().for_each(|stored| self.tab.traffic.keep(stored));
            self.rendering.past_gate = Some(own);
        }
        Ok(())
    }

    fn is_own(&self, url: &Url) -> bool {
        url.as_str() == &self.url[..url::Position::AfterQuery]
    }

    /// Gives the answers that served on the site's other pages.
    pub(super) fn pass_known_gates(&mut self) -> Result<(), Ended> {
        for name in self.memory.habits(self.url).answers.clone() {
            if let Some(trial) = self.answer(name)? {
                self.keep(trial);
            }
        }
        Ok(())
    }

    /// For a control that was just clicked, when so many URLs were `known`.
    pub(super) fn pass_if_gate(
        &mut self,
        clicked: Control,
        known: usize,
        before: &[Control],
        after: &[Control],
    ) -> Result<(), Ended> {
        let traces = &self.tab.traffic.traces;
        let is_gone =
            |control: &Control| !after.iter().any(|other| other.visible && other.group == control.group);
        let leaves = traces.destination.is_some();
        if !(clicked.is_door || clicked.offers_locale)
            || traces.stored.is_empty()
            || !(leaves || is_gone(&clicked))
            || self.answers.len() >= MOST_GATES
        {
            return Ok(());
        }
        if clicked.offers_locale || !traces.stored.iter().any(|stored| stored.answers(&clicked)) {
            // It may have locked the page, as a gate does.
            return self.see_through(&clicked, known).map(drop);
        }
        let others = before
            .iter()
            .filter(|other| other.is_door && other.name != clicked.name && (leaves || is_gone(other)));
        let mut others: Vec<Control> = others.copied().collect();
        others.iter().for_each(|other| self.chooser.pass_over(other));
        others.sort_by_key(|other| other.link);
        let (mut best, mut is_in_force) = (self.see_through(&clicked, known)?, true);
        for other in others.iter().take(MOST_OTHER_ANSWERS) {
            self.come_anew()?;
            let mut trial = self.answer(other.name)?;
            // "Accept all" may only tick the boxes, and leave it to the first answer to save them.
            if trial.as_ref().is_some_and(|trial| trial.stored.is_empty() && trial.destination.is_none()) {
                let names = vec![other.name, clicked.name];
                trial = self.answer(clicked.name)?.map(|saved| Trial { names, ..saved });
            }
            let better = trial.filter(|trial| trial.beats(&best));
            is_in_force = better.is_some();
            best = better.unwrap_or(best);
        }
        if !is_in_force {
            self.come_anew()?;
            best.names.iter().try_for_each(|name| self.answer(*name).map(drop))?;
        }
        let known = &mut self.memory.habits(self.url).answers;
        if known.len() < 2 * MOST_GATES {
            known.extend(&best.names);
        }
        self.keep(best);
        Ok(())
    }

    pub(super) fn note_if_barred(&mut self) -> Result<(), Ended> {
        let has_posted =
            self.tab.traffic.findings.refused.iter().any(|refused| refused.reason == Reason::Method);
        if let Some(frame) = self.tab.main_frame().filter(|_| self.answers.is_empty()) {
            self.rendering.is_barred =
                self.tab.run(&frame, &format!("isBarred({has_posted})"))? == Some(true);
        }
        Ok(())
    }

    fn keep(&mut self, trial: Trial) {
        trial.stored.iter().for_each(|stored| self.tab.traffic.keep(stored));
        if trial.stored.iter().any(|stored| stored.is_cookie) && trial.destination.is_some() {
            self.rendering.past_gate = trial.destination;
        }
        self.answers.extend(trial.names);
    }

    /// Loads the page as a visitor who has passed only its earlier gates.
    fn come_anew(&mut self) -> Result<(), Ended> {
        self.spend_action()?;
        self.tab.forget_visit()?;
        self.load()?;
        self.answers.clone().into_iter().try_for_each(|name| self.answer(name).map(drop))
    }

    /// `None` if the page shows no such control.
    fn answer(&mut self, name: u32) -> Result<Option<Trial>, Ended> {
        for (frame, _) in self.frames()? {
            let controls = self.controls(&frame)?;
            if let Some(index) = controls.iter().position(|control| control.name == name && control.is_door) {
                let known = self.tab.traffic.findings.found.len();
                self.click(&frame, index, &controls[index])?;
                let after = self.controls(&frame)?;
                let is_done = |control: &&Control| {
                    control.name == name
                        || control.is_door
                            && !after.iter().any(|other| other.visible && other.name == control.name)
                };
                controls.iter().filter(is_done).for_each(|control| self.chooser.pass_over(control));
                return self.see_through(&controls[index], known).map(Some);
            }
        }
        Ok(None)
    }

    /// Does what the page asked for after an answer, and scrolls through what it then shows.
    fn see_through(&mut self, answer: &Control, known: usize) -> Result<Trial, Ended> {
        let traces = &mut self.tab.traffic.traces;
        let (mut stored, destination) = (std::mem::take(&mut traces.stored), traces.destination.take());
        stored.retain(|stored| stored.answers(answer));
        (traces.door, traces.is_at_locale) = (None, false);
        if destination.as_ref().is_some_and(|url| self.is_own(url)) {
            self.load()?;
        } else if let Some(frame) = self.tab.main_frame() {
            self.tab.run::<()>(&frame, "rewind()")?;
        }
        self.scroll()?;
        let brought_more =
            self.tab.traffic.findings.found[known..].iter().any(|found| found.how != "navigation");
        Ok(Trial { names: vec![answer.name], brought_more, stored, destination })
    }
}
