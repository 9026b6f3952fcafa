//! The states that a page has been in, and the clicks that lead from one to another.
//!
//! A state is known by what it shows. A click that was made there before is taken to lead where it did, unless the
//! page shows another known state or asks for something new, so a clock does not make each visit a new one.

use std::collections::{HashMap, HashSet, VecDeque};
use std::iter::successors;

use super::settings::Setting;
use super::{Control, Effect};

/// Of each state, which bounds the memory and the time of a search.
const MOST_CONTROLS: usize = 1000;

pub(super) type StateId = usize;
/// What a state shows: a hash of its controls, and one of its text and its pictures.
type Look = (u32, u32);

pub(super) struct State {
    /// Without links.
    pub(super) controls: Vec<Control>,
    /// Their keys and whether they can be seen, sorted.
    keys: Vec<(u32, bool)>,
    view: u32,
    /// `None` until a click has been made there or has led there.
    look: Option<Look>,
    /// The click that first led here.
    pub(super) origin: Option<(StateId, Control)>,
    /// Stands for earlier choices that do not show, as a questionnaire's answers do not.
    choices: u32,
    pub(super) setting: Setting,
    /// By the control's name.
    exits: HashMap<u32, StateId>,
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
    /// Where a reload leads.
    pub(super) start: StateId,
    is_reloading: bool,
    by_look: HashMap<(Look, u32), StateId>,
    /// The sets whose choice does not show, and so tells states apart.
    unseen: HashSet<u32>,
    /// The last state with these controls. A frame's are apart from its page's.
    by_view: HashMap<u32, StateId>,
    /// By key: where a control has led from wherever it was clicked, or `None` if that has varied.
    targets: HashMap<u32, Option<StateId>>,
}

fn view_of(controls: &[Control]) -> u32 {
    let buttons = controls.iter().filter(|control| !control.link);
    buttons.fold(0, |view, control| view.wrapping_add(control.key.rotate_left(control.visible.into())))
}

impl State {
    pub(super) fn exit(&self, control: &Control) -> Option<StateId> {
        self.exits.get(&control.name).copied()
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
        let (controls, keys, exits) = Default::default();
        self.states.push(State { controls, keys, view: 0, look: None, origin, choices, setting, exits });
        self.states.len() - 1
    }

    fn enter(&mut self, id: StateId, controls: &[Control]) {
        let state = &mut self.states[id];
        state.controls =
            controls.iter().filter(|control| !control.link).take(MOST_CONTROLS).copied().collect();
        state.keys = state.controls.iter().map(|control| (control.key, control.visible)).collect();
        state.keys.sort_unstable();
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
        self.is_reloading = true;
    }

    /// For controls that may have come by scrolling, by a reload or with another frame.
    pub(super) fn notice(&mut self, controls: &[Control]) {
        let view = view_of(controls);
        let known = self.by_view.get(&view).copied();
        if std::mem::take(&mut self.is_reloading) {
            self.start = known.filter(|_| self.states[self.start].view != view).unwrap_or(self.start);
            self.enter(self.start, controls);
        } else if self.states.get(self.here).is_none_or(|here| here.view != view) {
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
        let to = to.unwrap_or_else(|| self.add(Some((from, *control)), choices, setting));
        self.states[from].exits.insert(control.name, to);
        self.targets
            .entry(control.key)
            .and_modify(|target| _ = target.take_if(|other| *other != to))
            .or_insert(Some(to));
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
        let is_sibling = |opener: Control| {
            opener.set == control.set && opener.name != control.name && !opener.looks_like_a_pagers()
        };
        !self.has_stayed(control, state.free_controls())
            && state.free_controls().any(|own| self.openers(id, *own).next().is_some_and(is_sibling))
    }

    /// A state, the one that it was first reached from, and so on.
    fn ancestry(&self, id: StateId) -> impl Iterator<Item = StateId> {
        successors(Some(id), |id| Some(self.states[*id].origin?.0))
    }

    /// The control that brought this one up, the one that brought that up, and so on.
    pub(super) fn openers(&self, id: StateId, control: Control) -> impl Iterator<Item = Control> {
        let opener_of = |(id, control): &(StateId, Control)| {
            let mut origins = self.ancestry(*id).filter_map(|id| self.states[id].origin);
            origins.find(|(from, _)| !self.states[*from].shows(control))
        };
        successors(Some((id, control)), opener_of).skip(1).map(|(_, opener)| opener)
    }

    /// To each state that can be reached, the nearest first.
    pub(super) fn ways_from(&self, from: StateId) -> Vec<Way> {
        let (mut ways, mut is_reached) = (Vec::new(), vec![false; self.states.len()]);
        let mut open = VecDeque::from([Way { to: from, first: None }]);
        is_reached[from] = true;
        while let Some(way) = open.pop_front() {
            let state = &self.states[way.to];
            for control in state.free_controls() {
                let exit = state.exit(control).or_else(|| *self.targets.get(&control.key)?);
                if let Some(to) = exit.filter(|to| !std::mem::replace(&mut is_reached[*to], true)) {
                    open.push_back(Way { to, first: way.first.or(Some(control.name)) });
                }
            }
            ways.push(way);
        }
        ways
    }
}
