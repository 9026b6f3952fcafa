//! The reader: load, scroll, then click until nothing is left or a budget is spent.

mod gates;
mod lists;
mod returning;
mod screens;
mod tour;

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde::Deserialize;
use url::Url;

use crate::choice::{Chooser, Control, Effect};
use crate::memory::Memory;
use crate::tab::{Realm, Tab};
use crate::{Action, Ended, Options, Rendering, Step, Survey};

/// How far ahead timers are waited for, by the page's clock.
const AFTER_LOAD: Duration = Duration::from_secs(61);
const AFTER_CLICK: Duration = Duration::from_secs(5);
const AFTER_SCROLL: Duration = Duration::from_secs(6);
/// In all of a page's frames from other domains, apart from clicks that bring URLs.
const MAX_FOREIGN_ACTIONS: u32 = 100;
const MAX_TEXT_CHARS: usize = 4 << 20;

/// A frame's running totals; see `page/watch.js`.
#[derive(Clone, Copy, Default, Deserialize)]
struct Look {
    changes: u64,
    texts: u64,
    wording: u64,
    restyled: u64,
    /// It is on another route than before the last click.
    away: bool,
    /// A hash of the route that it is on.
    route: u32,
    /// A hash of its text and its pictures.
    state: u32,
}

struct Explorer<'a, 'b> {
    tab: &'a mut Tab<'b>,
    url: &'a Url,
    options: &'a Options,
    memory: &'a mut Memory,
    rendering: &'a mut Rendering,
    chooser: Chooser,
    lists: HashMap<Realm, Vec<Control>>,
    /// The text that each click has brought. The page's own memory of it ends at a reload.
    wordings: HashSet<u64>,
    /// The names of the controls by which its gates were passed.
    answers: Vec<u32>,
    foreign_actions: u32,
    /// Whether the page is scrolled only when nothing in view is left to click.
    is_stepping: bool,
    /// The clicks that had brought URLs when that last began.
    gains_at_stepping: u32,
}

/// Fills in the actions, screenshot and text. An error says why exploring was cut short.
pub(crate) fn explore(
    tab: &mut Tab,
    url: &Url,
    options: &Options,
    memory: &mut Memory,
    rendering: &mut Rendering,
) -> Result<(), Ended> {
    let chooser = Chooser::new(options.action_budget);
    let (lists, wordings, answers, foreign_actions, is_stepping, gains_at_stepping) = Default::default();
    let mut explorer = Explorer {
        tab,
        url,
        options,
        memory,
        rendering,
        chooser,
        lists,
        wordings,
        answers,
        foreign_actions,
        is_stepping,
        gains_at_stepping,
    };
    if !explorer.load()? {
        return Ok(());
    }
    if options.screenshot {
        explorer.rendering.screenshot = explorer.tab.screenshot()?;
    }
    if !options.scripts {
        return Ok(());
    }
    explorer.pass_unasked_gate()?;
    let offers = options.tour.then(|| explorer.look_for_offers()).transpose()?;
    let explored = explorer.work();
    if let (Some(offers), Ok(()) | Err(Ended::TimeBudget | Ended::ActionBudget)) = (offers, explored) {
        explorer.tour(&offers)?;
    }
    explored
}

impl Explorer<'_, '_> {
    fn work(&mut self) -> Result<(), Ended> {
        let scrolled = self.scroll();
        self.rendering.has_more_text = !self.may_scroll();
        if self.options.text
            && matches!(scrolled, Ok(()) | Err(Ended::TimeBudget | Ended::ActionBudget))
            && let Some(frame) = self.tab.main_frame()
        {
            self.rendering.text = self.tab.run(&frame, &format!("text({MAX_TEXT_CHARS})"))?;
        }
        scrolled?;
        self.pass_known_gates()?;
        self.read_forms()?;
        if !self.options.clicks {
            return Ok(());
        }
        loop {
            while self.click_next()? || self.scroll_once()? || self.retreat()? {}
            self.step_through_lists()?;
            if !self.chooser.wants_reload() {
                self.rendering.has_more_to_try = self.chooser.give_up();
                self.note_if_barred()?;
                self.come_again()?;
                return self.try_other_screens();
            }
            if !self.reload()? {
                return Ok(());
            }
        }
    }

    /// A script may have built them, or filled their drop-downs.
    fn read_forms(&mut self) -> Result<(), Ended> {
        let Some(frame) = self.tab.main_frame() else { return Ok(()) };
        if let Some((base, markup)) = self.tab.run::<(String, String)>(&frame, "forms()")? {
            self.tab.traffic.findings.note_forms(&base, &markup);
        }
        Ok(())
    }

    fn reload(&mut self) -> Result<bool, Ended> {
        self.chooser.expect_reload();
        self.spend_action()?;
        self.load()
    }

    fn load(&mut self) -> Result<bool, Ended> {
        self.lists.clear();
        self.begin_step(Action::Load);
        let loaded = self.tab.navigate(self.url)?;
        if loaded {
            self.settle(AFTER_LOAD)?;
        }
        Ok(loaded)
    }

    fn begin_step(&mut self, action: Action) {
        if self.options.inspect {
            let first_found = self.tab.traffic.findings.found.len();
            self.rendering.steps.push(Step { action, first_found, survey: Survey::default() });
        }
    }

    /// Waits for the effects of a step, and takes note of them.
    fn settle(&mut self, span: Duration) -> Result<(), Ended> {
        let settled = self.tab.settle(span);
        if matches!(settled, Ok(()) | Err(Ended::TimeBudget))
            && let Some(step) = self.rendering.steps.last_mut()
            && let Some(frame) = self.tab.main_frame()
        {
            step.survey = self.tab.run(&frame, "survey()")?.unwrap_or_default();
        }
        settled
    }

    fn spend_action(&mut self) -> Result<(), Ended> {
        if self.rendering.actions >= self.options.action_budget {
            return Err(Ended::ActionBudget);
        }
        self.rendering.actions += 1;
        Ok(())
    }

    /// An endless feed gets half of each budget at first, and the rest once the controls are done.
    fn may_scroll(&self) -> bool {
        !self.is_stepping
            && self.rendering.actions < self.options.action_budget / 2
            && self.tab.spent() < self.options.time_budget / 2
    }

    fn scroll(&mut self) -> Result<(), Ended> {
        while self.may_scroll() && self.scroll_once()? {}
        Ok(())
    }

    fn scroll_once(&mut self) -> Result<bool, Ended> {
        self.act_in_any_frame("scroll()", &Action::Scroll, AFTER_SCROLL)
    }

    fn retreat(&mut self) -> Result<bool, Ended> {
        self.act_in_any_frame("retreat()", &Action::Load, AFTER_CLICK)
    }

    fn act_in_any_frame(&mut self, command: &str, action: &Action, span: Duration) -> Result<bool, Ended> {
        for (frame, is_foreign) in self.frames()? {
            self.begin_step(action.clone());
            if self.tab.run(&frame, command)? == Some(true) {
                self.foreign_actions += u32::from(is_foreign);
                self.spend_action()?;
                self.settle(span)?;
                return Ok(true);
            }
            self.rendering.steps.pop();
        }
        Ok(false)
    }

    /// The frames to work in, each with whether it is another domain's. Those come last.
    fn frames(&mut self) -> Result<Vec<(Realm, bool)>, Ended> {
        let Some(main) = self.tab.main_frame() else { return Ok(Vec::new()) };
        let party = party_of(&main.origin);
        let is_own = |frame: &Realm| *frame == main || party.is_some() && party_of(&frame.origin) == party;
        let (own, foreign): (Vec<_>, Vec<_>) = self.tab.frames().into_iter().partition(is_own);
        let mut frames: Vec<_> = own.into_iter().map(|frame| (frame, false)).collect();
        for frame in foreign.into_iter().filter(|_| self.foreign_actions < MAX_FOREIGN_ACTIONS) {
            if self.tab.run(&frame, "isForReaders()")? == Some(true) {
                frames.push((frame, true));
            }
        }
        Ok(frames)
    }

    fn controls(&mut self, frame: &Realm) -> Result<Vec<Control>, Ended> {
        if let Some(list) = self.tab.run::<Vec<Control>>(frame, "controls()")? {
            let in_menus = list.iter().filter(|control| control.navigation && self.options.skip_known_menus);
            for control in in_menus.filter(|control| self.memory.is_in_menu(self.url, control.key)) {
                self.chooser.pass_over(control);
            }
            for control in list.iter().filter(|control| self.options.shunned.contains(&control.key)) {
                self.chooser.pass_over(control);
            }
            self.lists.insert(frame.clone(), list);
        }
        Ok(self.lists.get(frame).cloned().unwrap_or_default())
    }

    fn click_next(&mut self) -> Result<bool, Ended> {
        self.click_by(Chooser::choose)
    }

    fn click_by(&mut self, choose: fn(&mut Chooser, &[Control]) -> Option<usize>) -> Result<bool, Ended> {
        for (number, (frame, is_foreign)) in self.frames()?.into_iter().enumerate() {
            let controls = self.controls(&frame)?;
            controls
                .iter()
                .filter(|control| is_foreign && control.link)
                .for_each(|link| self.chooser.pass_over(link));
            self.chooser.enter(number, &controls);
            if let Some(index) = choose(&mut self.chooser, &controls) {
                let known = self.tab.traffic.findings.found.len();
                let effect = self.click(&frame, index, &controls[index])?;
                self.foreign_actions += u32::from(is_foreign && !(effect.new_urls && effect.shows_more));
                let after = self.controls(&frame)?;
                self.chooser.learn(controls[index], &effect, &after);
                if !effect.left {
                    self.pass_if_gate(controls[index], known, &controls, &after)?;
                }
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn look(&mut self, frame: &Realm) -> Result<Look, Ended> {
        Ok(self.tab.run(frame, "look()")?.unwrap_or_default())
    }

    fn click(&mut self, frame: &Realm, index: usize, control: &Control) -> Result<Effect, Ended> {
        self.spend_action()?;
        let findings = &mut self.tab.traffic.findings;
        let (known, bodies) = (findings.found.len(), findings.bodies.len());
        findings.prompted = true;
        self.tab.traffic.traces.begin_click(Some(control));
        self.tab.traffic.admission.cursors.note_progress();
        self.rendering.unfinished_click = Some(control.key);
        if self.options.inspect {
            let portrait = self.tab.run(frame, &format!("portray({index})"))?;
            self.begin_step(Action::Click(portrait.unwrap_or_default()));
        }
        let before: Look = self.tab.run(frame, &format!("click({index})"))?.unwrap_or_default();
        self.settle(AFTER_CLICK)?;
        let after = self.look(frame)?;
        let mut lasting = after.changes > before.changes;
        if after.away && control.navigation {
            self.memory.note_exit(self.url, control.key, after.route);
        }
        let mut state = after.state;
        if after.away {
            self.tab.run::<bool>(frame, "comeBack()")?;
            self.tab.settle(AFTER_CLICK)?;
            let back = self.look(frame)?;
            (lasting, state) = (lasting && back.changes == after.changes, back.state);
        } else if after.texts > before.texts
            || self.tab.traffic.findings.found.len() > known
            || self.chooser.has_new_items()
        {
            // What a tab or a menu has brought may have a feed of its own, or be back at its start with items left below.
            self.scroll()?;
            state = self.look(frame)?.state;
        }
        self.rendering.unfinished_click = None;
        let found = Vec::from_iter(self.tab.traffic.findings.news_since(known));
        let new_text =
            after.texts > before.texts && self.wordings.insert(after.wording.wrapping_sub(before.wording));
        Ok(Effect {
            new_urls: !found.is_empty(),
            new_text,
            shows_more: new_text
                || self.tab.traffic.findings.bodies.len() > bodies
                || found.iter().any(|found| found.how != "request"),
            turned: after.restyled > before.restyled,
            lasting,
            left: after.away,
            states: (before.state, state),
        })
    }
}

fn party_of(origin: &str) -> Option<String> {
    let url = Url::parse(origin).ok()?;
    Some(url.domain().and_then(psl::domain_str).or(url.host_str())?.to_owned())
}
