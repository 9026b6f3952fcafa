//! Passes what any visitor passes with a click: consent dialogs and age gates.
//!
//! A gate is a control in a dialog, or on a page with few links, that stores something and then goes away or reloads. Each of
//! its other answers is tried as a new visitor, and the one that brings most is kept. A choice of language or region
//! would change the site's other pages, so it is kept only where the page has nothing else.

use serde_json::Value;
use url::Url;

use super::Explorer;
use crate::choice::Control;
use crate::traces::Stored;
use crate::{Ended, Passage, Reason};

const MOST_GATES: usize = 3;
const MOST_OTHER_ANSWERS: usize = 5;
const MOST_PASSES: usize = 50;

/// What came of one answer.
struct Trial {
    /// The names of its clicks.
    names: Vec<u32>,
    brought_more: bool,
    stored: Vec<Stored>,
    destination: Option<Url>,
}

impl Trial {
    fn assent(&self) -> i32 {
        self.stored.iter().map(Stored::assent).sum()
    }

    fn is_idle(&self) -> bool {
        self.stored.is_empty() && self.destination.is_none()
    }

    /// A later answer that brings more has brought what the earlier ones did not.
    fn beats(&self, earlier: &Self) -> bool {
        let size = |trial: &Self| trial.stored.iter().map(|stored| stored.text.len()).sum::<usize>();
        match self.assent().cmp(&earlier.assent()) {
            _ if self.stored.is_empty() => false,
            order if self.brought_more => order.is_ge() || !earlier.brought_more || self.assent() >= 0,
            _ if earlier.brought_more && earlier.assent() >= 0 => false,
            // A list of what is allowed is longer.
            order => {
                order.is_gt() || order.is_eq() && !earlier.brought_more && size(self) > size(earlier) + 4
            }
        }
    }
}

fn names_of(stored: &[Stored]) -> String {
    Vec::from_iter(stored.iter().map(Stored::name)).join(" ")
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
            self.rendering.passage = Some(Passage { destination: Some(own), names: names_of(&stored) });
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
        self.show_passes()
    }

    /// A page that was fetched with an answer may ask for none, while its scripts still look for that.
    fn show_passes(&mut self) -> Result<(), Ended> {
        let sent = self.options.cookies.split(';');
        let sent = sent.map(|pair| Stored {
            page: self.url.clone(),
            text: format!("{pair}; Path=/"),
            is_cookie: true,
        });
        let passes = sent.filter(Stored::is_a_consent).chain(self.memory.habits(self.url).passes.clone());
        let (cookies, items): (Vec<_>, Vec<_>) = passes.partition(|stored| stored.is_cookie);
        let Some(frame) = self.tab.main_frame().filter(|_| cookies.len() + items.len() > 0) else {
            return Ok(());
        };
        let [cookies, items] =
            [cookies, items].map(|all| Value::from_iter(all.into_iter().map(|stored| stored.text)));
        if self.tab.run(&frame, &format!("restore({cookies}, {items})"))? == Some(true) {
            self.tab.traffic.findings.prompted = true;
            self.spend_action()?;
            self.load()?;
            self.scroll()?;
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
        let reloads = traces.destination.as_ref().is_some_and(|url| self.is_own(url));
        // The placeholder of a film, or a section's warning, stands within the text.
        let is_door = clicked.is_door || reloads && traces.stored.iter().any(Stored::is_a_consent);
        // It may have stored its answer out of sight.
        let has_answer = !traces.stored.is_empty() || reloads && clicked.is_in_dialog;
        if !(is_door || clicked.offers_locale)
            || !has_answer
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
            .filter(|other| clicked.is_door && other.is_door && other.name != clicked.name)
            .filter(|other| leaves || is_gone(other));
        let mut others: Vec<Control> = others.copied().collect();
        others.iter().for_each(|other| self.chooser.pass_over(other));
        others.sort_by_key(|other| other.link);
        let (mut best, mut is_in_force) = (self.see_through(&clicked, known)?, true);
        for other in others.iter().take(MOST_OTHER_ANSWERS) {
            let trial = self.try_instead(other.name, clicked.name, best.assent() > 0)?;
            let better = trial.filter(|trial| trial.beats(&best));
            is_in_force = better.is_some();
            best = better.unwrap_or(best);
        }
        if !is_in_force {
            self.come_anew()?;
            best.names.iter().try_for_each(|name| self.answer(*name).map(drop))?;
        }
        let habits = self.memory.habits(self.url);
        if habits.answers.len() < 2 * MOST_GATES {
            habits.answers.extend(&best.names);
        }
        habits.passes.retain(|old| best.stored.iter().all(|new| new.name() != old.name()));
        let own = best.stored.iter().filter(|stored| stored.page.origin() == self.url.origin());
        habits.passes.extend(own.take(MOST_PASSES.saturating_sub(habits.passes.len())).cloned());
        self.keep(best);
        self.show_passes()
    }

    /// Gives another answer than the `first`, as a new visitor.
    fn try_instead(&mut self, other: u32, first: u32, has_consent: bool) -> Result<Option<Trial>, Ended> {
        self.come_anew()?;
        let before = self.doors()?;
        let trial = self.answer(other)?;
        if !trial.as_ref().is_some_and(Trial::is_idle) {
            return Ok(trial);
        }
        // "Accept all" may only tick the boxes, and leave it to the first answer to save them. "Settings" shows a button for that.
        let further = self.doors()?.into_iter().filter(|name| !has_consent && !before.contains(name));
        let mut best: Option<Trial> = None;
        for name in further.rev().take(MOST_OTHER_ANSWERS).chain([first]).collect::<Vec<_>>() {
            let Some(saved) = self.answer(name)?.filter(|saved| !saved.is_idle()) else { continue };
            let saved = Trial { names: vec![other, name], ..saved };
            if name == first && best.is_none() || saved.assent() > 0 {
                return Ok(Some(saved));
            }
            best = best.filter(|best| !saved.beats(best)).or(Some(saved));
            self.come_anew()?;
            self.answer(other)?;
        }
        best.iter().flat_map(|best| best.names.last()).try_for_each(|name| self.answer(*name).map(drop))?;
        Ok(best)
    }

    /// The names of those on show.
    fn doors(&mut self) -> Result<Vec<u32>, Ended> {
        let mut names = Vec::new();
        for (frame, _) in self.frames()? {
            let controls = self.controls(&frame)?;
            names.extend(
                controls.iter().filter(|control| control.is_door && !control.link).map(|door| door.name),
            );
        }
        Ok(names)
    }

    pub(super) fn note_if_barred(&mut self) -> Result<(), Ended> {
        let has_posted =
            self.tab.traffic.findings.refused.iter().any(|refused| refused.reason == Reason::Method);
        let Some(frame) = self.tab.main_frame() else { return Ok(()) };
        self.rendering.is_barred = self.answers.is_empty()
            && self.tab.run(&frame, &format!("isBarred({has_posted})"))? == Some(true);
        self.rendering.is_covered = self.tab.run(&frame, &format!("isCovered({has_posted})"))? == Some(true);
        Ok(())
    }

    fn keep(&mut self, trial: Trial) {
        trial.stored.iter().for_each(|stored| self.tab.traffic.keep(stored));
        // A page that has sent its reader to the gate is rendered anew, wherever the answer is stored.
        let leads_back = trial.destination.as_ref().is_some_and(|url| !self.is_own(url));
        let has_led_on = self.rendering.passage.as_ref().is_some_and(|passage| passage.destination.is_some());
        if trial.stored.iter().any(|stored| stored.is_cookie || leads_back)
            && (trial.destination.is_some() || !has_led_on)
        {
            self.rendering.passage =
                Some(Passage { destination: trial.destination, names: names_of(&trial.stored) });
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
            if let Some(index) = controls.iter().position(|control| control.name == name && control.visible) {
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
