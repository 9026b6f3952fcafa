//! The states that a page has been in, and the clicks that lead from one to another.
//!
//! A state is known by what it shows. A click that was made there before is taken to lead where it did, unless the
//! page shows another known state or asks for something new, so a clock does not make each visit a new one.

use std::collections::{HashMap, HashSet, VecDeque};
use std::iter::successors;

use super::control::Identity;
use super::settings::Setting;
use super::{Control, Effect};

/// Of each state, which bounds the memory and the time of a search.
const MOST_CONTROLS: usize = 1000;

pub(super) type StateId = usize;
/// What a state shows: a hash of its controls, and one of its text and its pictures.
type Look = (u32, u32);

#[derive(Default)]
pub(super) struct State {
    /// Without links.
    pub(super) controls: Vec<Control>,
    /// Their keys and whether they can be seen, sorted.
    keys: Vec<(u32, bool)>,
    /// All of them, and the sets that the click which led here has made, shown or changed.
    present: HashSet<Identity>,
    renewed: HashSet<u32>,
    view: u32,
    /// `None` until a click has been made there or has led there.
    look: Option<Look>,
    /// The click that first led here.
    pub(super) origin: Option<(StateId, Control)>,
    /// Stands for earlier choices that do not show, as a questionnaire's answers do not.
    choices: u32,
    pub(super) setting: Setting,
    /// By the control's name.
    exits: HashMap<u32, (Control, StateId)>,
}

/// The click that first led to a state.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) from: StateId,
    pub(super) control: Control,
    pub(super) to: StateId,
}

/// What a click has to do with a control that is on show after it. The first is the likeliest to change what that brings.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Tie {
    /// It has made, shown or changed the control.
    Renewal,
    /// It was on the control itself.
    Again,
    /// None: the control has only been clicked further on.
    Earlier,
    Apart,
    /// It was on another of its set.
    Sibling,
}

/// The shortest known way to a state.
#[derive(Clone, Copy)]
pub(super) struct Way {
    pub(super) to: StateId,
    /// The name of the first control, unless it is there already.
    pub(super) first: Option<u32>,
}

#[derive(Default)]
pub(super) struct Map {
    pub(super) states: Vec<State>,
    pub(super) here: StateId,
    /// By the frame's number: where a reload leads.
    pub(super) starts: HashMap<usize, StateId>,
    /// The frame that was last looked at, and all of those since the page was loaded.
    frame: usize,
    loaded: HashSet<usize>,
    by_look: HashMap<(Look, u32), StateId>,
    /// The sets whose choice does not show, and so tells states apart.
    unseen: HashSet<u32>,
    /// The last state with these controls. A frame's are apart from its page's.
    by_view: HashMap<u32, StateId>,
    /// By key: where a control has led from wherever it was clicked, or `None` if that has varied.
    targets: HashMap<u32, Option<StateId>>,
    /// The groups in which one has not led to its target, but to a new state. Their clicks add up, as a fold's do.
    adding: HashSet<u32>,
}

fn view_of(controls: &[Control]) -> u32 {
    let buttons = controls.iter().filter(|control| control.is_mapped());
    buttons.fold(0, |view, control| view.wrapping_add(control.key.rotate_left(control.visible.into())))
}

impl State {
    pub(super) fn exit(&self, control: &Control) -> Option<StateId> {
        self.exits.get(&control.name).map(|(_, to)| *to)
    }

    pub(super) fn clicked(&self) -> impl Iterator<Item = &Control> {
        self.exits.values().map(|(control, _)| control)
    }

    pub(super) fn is_result_of(&self, control: &Control) -> bool {
        self.origin.is_some_and(|(_, origin)| origin.name == control.name)
    }

    /// Those that no dialog covers.
    pub(super) fn free_controls(&self) -> impl Iterator<Item = &Control> {
        let is_covered = self.controls.iter().any(|control| control.is_in_modal);
        self.controls.iter().filter(move |control| control.is_in_modal || !is_covered)
    }

    fn shows(&self, control: &Control) -> bool {
        [true, control.visible]
            .iter()
            .any(|visible| self.keys.binary_search(&(control.key, *visible)).is_ok())
    }
}

impl Map {
    fn add(&mut self, origin: Option<(StateId, Control)>, choices: u32, setting: Setting) -> StateId {
        self.states.push(State { origin, choices, setting, ..State::default() });
        self.states.len() - 1
    }

    fn enter(&mut self, id: StateId, controls: &[Control]) {
        let state = &mut self.states[id];
        state.controls =
            controls.iter().filter(|control| control.is_mapped()).take(MOST_CONTROLS).copied().collect();
        state.keys = state.controls.iter().map(|control| (control.key, control.visible)).collect();
        state.keys.sort_unstable();
        state.present = state.controls.iter().map(Control::identity).collect();
        state.view = view_of(controls);
        self.by_view.insert(state.view, id);
        self.here = id;
    }

    fn name_by_look(&mut self, id: StateId, state: u32) {
        let State { look, view, choices, setting, .. } = &mut self.states[id];
        let name = (*look.get_or_insert((*view, state)), *choices ^ setting.hash_of(&self.unseen));
        self.by_look.entry(name).or_insert(id);
    }

    pub(super) fn expect_reload(&mut self) {
        self.loaded.clear();
    }

    pub(super) fn is_start(&self, id: StateId) -> bool {
        self.starts.values().any(|start| *start == id)
    }

    /// Where a reload leads in the frame that was last looked at.
    pub(super) fn start(&self) -> StateId {
        self.starts[&self.frame]
    }

    /// For controls that may have come by scrolling, by a reload or with another frame.
    pub(super) fn notice(&mut self, frame: usize, controls: &[Control]) {
        let view = view_of(controls);
        let known = self.by_view.get(&view).copied();
        self.frame = frame;
        if self.loaded.insert(frame) {
            let start = self.starts.get(&frame).copied();
            let id = start.filter(|start| self.states[*start].view == view).or(known).or(start);
            let id = id.unwrap_or_else(|| self.add(None, 0, Setting::default()));
            self.starts.insert(frame, id);
            self.enter(id, controls);
        } else if self.states[self.here].view != view {
            let id = known.unwrap_or_else(|| self.add(None, 0, Setting::default()));
            self.enter(id, controls);
        }
    }

    /// Follows a click, given the controls after it.
    pub(super) fn follow(&mut self, control: &Control, effect: &Effect, controls: &[Control]) {
        let (from, look) = (self.here, (view_of(controls), effect.states.1));
        self.name_by_look(from, effect.states.0);
        let setting = self.states[from].setting.with(control, self.has_stayed(control, controls.iter()));
        let mut choices = self.states[from].choices;
        let is_alike = |id: &StateId| self.states[*id].look == Some(look);
        let earlier = self.ancestry(from).find(is_alike).filter(|_| !self.unseen.contains(&control.set));
        let expected = self.states[from].exit(control).filter(|_| !effect.new_urls);
        let (is_as_expected, mut known) =
            (expected.filter(is_alike), earlier.or(self.find(look, choices, &setting)));
        if known.is_some_and(|known| self.is_of_another_choice(known, control)) {
            choices = choices.rotate_left(1) ^ control.name;
            known = self.find(look, choices, &setting);
        } else if known == Some(from)
            && self.chooses_unseen(control, effect)
            && self.unseen.insert(control.set)
        {
            known = None;
        }
        let to = is_as_expected.or(known).or(expected);
        let to = to.unwrap_or_else(|| {
            let to = self.add(Some((from, *control)), choices, setting);
            self.adding.extend(self.targets.contains_key(&control.key).then_some(control.group));
            let face = |own: &Control| (own.name, own.own, own.visible);
            let before = HashSet::<_>::from_iter(self.states[from].controls.iter().map(face));
            let renewed =
                controls.iter().filter(|own| own.is_new || own.visible && !before.contains(&face(own)));
            self.states[to].renewed = renewed.map(|own| own.set).take(MOST_CONTROLS).collect();
            to
        });
        self.states[from].exits.insert(control.name, (*control, to));
        if to != from || self.states[from].is_result_of(control) {
            let target = self.targets.entry(control.key).or_insert(Some(to));
            target.take_if(|other| *other != to);
        }
        self.enter(to, controls);
        self.name_by_look(to, effect.states.1);
    }

    fn find(&self, look: Look, choices: u32, setting: &Setting) -> Option<StateId> {
        self.by_look.get(&(look, choices ^ setting.hash_of(&self.unseen))).copied()
    }

    /// For a click after which the page looks the same. A tab may choose something else, and show nothing of it.
    fn chooses_unseen(&self, control: &Control, effect: &Effect) -> bool {
        let State { controls, setting, .. } = &self.states[self.here];
        (effect.new_urls || effect.lasting && setting.has_another_than(control))
            && !effect.left
            && !control.looks_like_a_pagers()
            && controls.iter().any(|other| other.set == control.set && other.name != control.name)
    }

    /// Whether any of its set is among those after a click on it.
    fn has_stayed<'a>(&self, control: &Control, mut after: impl Iterator<Item = &'a Control>) -> bool {
        let before = &self.states[self.here].controls;
        after.any(|own| own.set == control.set && before.iter().any(|old| old.name == own.name))
    }

    /// Whether another control of this one's set has brought up what a state shows in their place.
    fn is_of_another_choice(&self, id: StateId, control: &Control) -> bool {
        let state = &self.states[id];
        let is_sibling = |Step { control: opener, .. }| {
            opener.set == control.set && opener.name != control.name && !opener.looks_like_a_pagers()
        };
        !self.has_stayed(control, state.free_controls())
            && state.free_controls().any(|own| self.openers(id, *own).next().is_some_and(is_sibling))
    }

    /// A state, the one that it was first reached from, and so on.
    fn ancestry(&self, id: StateId) -> impl Iterator<Item = StateId> {
        successors(Some(id), |id| Some(self.states[*id].origin?.0))
    }

    /// The clicks that first led to a state, from the last back.
    pub(super) fn steps_to(&self, id: StateId) -> impl Iterator<Item = Step> {
        let step_to = |to: StateId| self.states[to].origin.map(|(from, control)| Step { from, control, to });
        self.ancestry(id).map_while(step_to)
    }

    pub(super) fn tie(&self, step: Step, control: &Control) -> Tie {
        if step.control.identity() == control.identity() {
            Tie::Again
        } else if step.control.set == control.set {
            Tie::Sibling
        } else if self.states[step.to].renewed.contains(&control.set) {
            Tie::Renewal
        } else {
            Tie::Apart
        }
    }

    /// The control that a click in this state has just switched back, where each of the two takes the other's place.
    pub(super) fn switched_back(&self, from: StateId, control: &Control) -> Option<Control> {
        let step = self.steps_to(from).next().filter(|step| step.from == self.here)?;
        let has_gone =
            |id: StateId, control: &Control| !self.states[id].present.contains(&control.identity());
        (has_gone(from, &step.control) && has_gone(self.here, control)).then_some(step.control)
    }

    /// Whether there was no such control before a step.
    pub(super) fn brings_up(&self, step: Step, control: &Control) -> bool {
        let State { present, controls, .. } = &self.states[step.from];
        // A number may only have been out of its pager's window.
        !present.contains(&control.identity()) && controls.iter().all(|other| other.set != control.set)
    }

    /// The click that showed this control, the one that showed that, and so on.
    pub(super) fn openers(&self, id: StateId, control: Control) -> impl Iterator<Item = Step> {
        let opener_of = |id: StateId, control: &Control| {
            self.steps_to(id).find(|step| !self.states[step.from].shows(control))
        };
        successors(opener_of(id, &control), move |step| opener_of(step.from, &step.control))
    }

    /// To each state that can be reached, the nearest first.
    pub(super) fn ways_from(&self, from: StateId) -> Vec<Way> {
        let (mut ways, mut is_reached) = (Vec::new(), vec![false; self.states.len()]);
        let mut open = VecDeque::from([Way { to: from, first: None }]);
        is_reached[from] = true;
        while let Some(way) = open.pop_front() {
            let state = &self.states[way.to];
            for control in state.free_controls() {
                let target =
                    || *self.targets.get(&control.key).filter(|_| !self.adding.contains(&control.group))?;
                let exit = state.exit(control).or_else(target);
                if let Some(to) = exit.filter(|to| !std::mem::replace(&mut is_reached[*to], true)) {
                    open.push_back(Way { to, first: way.first.or(Some(control.name)) });
                }
            }
            ways.push(way);
        }
        ways
    }
}
