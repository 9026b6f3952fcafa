//! Which control to click next, judged only by what clicks have brought. Decisions only: no I/O.
//!
//! Everything on show is tried before anything is clicked again, so that a list's rows are worked
//! before its pager takes them away. Controls that are built alike are sampled until they bring
//! nothing. The memory is of hashes, so it outlasts a reload.

mod causes;
mod control;
mod learning;
mod map;
mod numbers;
mod search;
mod settings;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

pub(crate) use control::{Control, Effect};
use map::Map;
use numbers::Numbers;
use search::Search;

/// Fruitless clicks in a row after which a group is left alone: for links, for controls with the same
/// words, and for any.
const LINK_SAMPLE: u32 = 2;
const TWIN_SAMPLE: u32 = 3;
const GROUP_SAMPLE: u32 = 12;
/// Clicks in a row that ask the server and show nothing new, after which a pager has ended: four years of months.
const LONGEST_LULL: u32 = 48;

#[derive(Default)]
struct Record {
    /// It was hidden or absent until another was clicked.
    is_inner: bool,
    /// Clicks that brought anything new, and those that brought URLs.
    wins: u32,
    gains: u32,
    /// Clicks since the last of each; for URLs, only those in new surroundings.
    misses: u32,
    since_gain: u32,
    turns: u32,
    lull: u32,
    /// It is a pager, and its last click hid it.
    has_ended: bool,
    /// Another click might bring more.
    goes_on: bool,
    /// It has brought something new by changing the page in place.
    pages: bool,
    /// Other controls went away with that, as a list's rows do with its page.
    clears: bool,
    /// It has taken back another control's step, as "previous" does with "next".
    undoes: bool,
    opens_dialog: bool,
    /// It has brought URLs when it was clicked again at once.
    pays_again: bool,
    /// It has led to another route.
    leaves: bool,
}

impl Record {
    /// Whether it is worth a click wherever it turns up in new surroundings.
    fn pays(&self) -> bool {
        self.gains > 0 && self.since_gain < TWIN_SAMPLE
    }
}

#[derive(Default)]
struct Sample {
    wins: u32,
    /// Whether the last that was tried brought URLs, and whether any has.
    has_just_gained: bool,
    has_gained: bool,
    clears: bool,
    misses: u32,
    /// How many of its shapes have brought no URL.
    idle_shapes: u32,
    /// Clicks that led away from what had been clicked before in other surroundings, and those that brought URLs.
    exits_again: u32,
    gains_again: u32,
}

impl Sample {
    /// Whether each leads to the same place wherever it stands, as the rows of a growing list do.
    fn ignores_surroundings(&self) -> bool {
        self.exits_again >= TWIN_SAMPLE && self.gains_again == 0
    }
}

#[derive(Default)]
pub(crate) struct Chooser {
    records: HashMap<u32, Record>,
    groups: HashMap<u32, Sample>,
    twins: HashMap<(u32, u32), Sample>,
    shapes: HashMap<(u32, u32), Sample>,
    switches: HashSet<(u32, u32)>,
    worked: HashSet<u32>,
    /// What those have shown of their own.
    worked_own: HashSet<u32>,
    numbers: Numbers,
    /// Every control ever listed, by key.
    seen: HashMap<u32, Control>,
    names: HashSet<u32>,
    passed_over: HashSet<u32>,
    /// The name of the last that was clicked.
    last: u32,
    bare_reveals: u32,
    /// A hash of the controls on show, and the clicks that have led from one such view to another.
    view: u32,
    steps: HashMap<(u32, u32), u32>,
    map: Map,
    search: Search,
    /// The keys of those that could be seen at the last look, without links.
    keys_on_show: HashSet<u32>,
    /// The names of all those, and of those that a click has shown.
    on_show: HashSet<u32>,
    inner: HashSet<u32>,
    /// The key of one whose click may only have closed what the last of its like had opened.
    again: Option<u32>,
    /// The key of one that waits for a dialog to be closed, and the names of the closers that have failed.
    postponed: Option<u32>,
    stuck: HashSet<u32>,
}

impl Chooser {
    pub(crate) fn new(action_budget: u32) -> Self {
        Self { search: Search::new(action_budget), ..Self::default() }
    }

    /// Takes note of the controls on show, and says whether any is news.
    fn notice(&mut self, controls: &[Control]) -> bool {
        let mut news = false;
        self.on_show =
            controls.iter().filter(|control| control.visible).map(|control| control.name).collect();
        self.keys_on_show = controls
            .iter()
            .filter(|control| control.visible && !control.link)
            .map(|control| control.key)
            .collect();
        self.view = controls.iter().fold(0, |view, control| view.wrapping_add(control.key));
        for control in controls {
            let new_key = self.seen.insert(control.key, *control).is_none();
            // A link is news by its address alone, and one more twin only while its like are being tried.
            news |= self.names.insert(control.name) && !control.link && self.is_untried(control);
            news |= new_key
                && self.records.get(&control.name).is_some_and(|record| record.pays() && !record.pages);
        }
        news
    }

    pub(crate) fn pass_over(&mut self, control: &Control) {
        self.worked.insert(control.key);
        self.passed_over.insert(control.key);
    }

    /// Comes before each choice. A frame keeps its number through a reload.
    pub(crate) fn enter(&mut self, frame: usize, controls: &[Control]) {
        self.notice(controls);
        self.map.notice(frame, controls);
    }

    pub(crate) fn expect_reload(&mut self) {
        self.map.expect_reload();
    }

    /// The index of the control to click.
    pub(crate) fn choose(&mut self, controls: &[Control]) -> Option<usize> {
        let again = self
            .postponed
            .or(self.again)
            .and_then(|key| controls.iter().position(|control| control.key == key));
        let index = again
            .or_else(|| self.search.is_under_way.then(|| self.search(controls))?)
            .or_else(|| self.go_on(controls))
            .or_else(|| self.search(controls))?;
        // What lies behind a dialog is not made to be clicked while that is open.
        let closes = |control: &Control| control.is_closer && !self.stuck.contains(&control.name);
        let closer = controls.iter().rposition(closes).filter(|_| !controls[index].is_in_modal);
        self.postponed = closer.map(|_| controls[index].key);
        closer.or(Some(index))
    }

    /// The same among the untried ones on show whose like have brought URLs.
    pub(crate) fn choose_untried(&mut self, controls: &[Control]) -> Option<usize> {
        let is_covered = controls.iter().any(|control| control.is_in_modal);
        controls.iter().position(|control| self.is_new_item(control) && !is_covered)
    }

    pub(crate) fn has_new_items(&self) -> bool {
        self.seen.values().any(|control| self.is_new_item(control))
    }

    fn is_new_item(&self, control: &Control) -> bool {
        control.is_mapped()
            && control.visible
            && self.groups.get(&control.group).is_some_and(|group| group.has_gained)
            && !self.worked_own.contains(&control.own)
            && self.is_untried(control)
    }

    fn go_on(&mut self, controls: &[Control]) -> Option<usize> {
        let best = self.numbers.lead_on(self.best_of(controls)?, controls);
        let leaves_dialog = controls[best].is_closer || !controls[best].is_in_modal;
        let in_dialog = leaves_dialog.then(|| self.search_dialog(controls)).flatten();
        in_dialog.or_else(|| self.search_before(&controls[best], controls)).or(Some(best))
    }

    fn best_of(&self, controls: &[Control]) -> Option<usize> {
        let mut sizes = HashMap::<u32, usize>::new();
        for control in controls {
            *sizes.entry(control.group).or_default() += 1;
        }
        let rank = |control: &Control| {
            // Its name stands for its place in the pager, where other numbers have been.
            let record = self.records.get(&control.name).filter(|_| !self.numbers.is_due(control));
            let clears = self.groups.get(&control.group).is_some_and(|group| group.clears);
            let (stage, wins) = match (self.is_untried(control), record) {
                _ if self.has_ended(control) => return None,
                (_, Some(record)) if record.lull >= LONGEST_LULL => return None,
                (false, _) if control.is_closer => return None,
                (true, _) if control.link => (4, 0),
                (true, _) if !control.visible => (3, 0),
                (true, Some(record)) if record.clears && record.goes_on => (1, record.wins),
                (true, _) => (u8::from(clears), 0),
                (false, Some(record)) if record.wins == 0 && record.turns == 1 && self.is_switch(control) => {
                    return None;
                }
                (false, Some(record)) if self.deserves_another(control, record) => (1, record.wins),
                _ => return None,
            };
            // Or else a pager would spend its patience on going back and forth.
            let stage = if record.is_some_and(|record| record.undoes) { stage.max(2) } else { stage };
            // What has paid in one menu or dialog is taken in the next, before a further one closes that.
            let is_fleeting = stage == 0 && record.is_some_and(|record| record.is_inner);
            let depth = (!control.is_in_modal || control.link, control.is_closer);
            Some((
                depth,
                stage,
                !control.is_door,
                !is_fleeting,
                self.numbers.has_tried(control),
                wins,
                control.row.is_some(),
                Reverse(sizes[&control.group]),
            ))
        };
        let ranked = controls.iter().enumerate().filter_map(|(index, control)| Some((rank(control)?, index)));
        ranked.min().map(|(_, index)| index)
    }

    /// Whether another click may bring more. One that seems to lead nowhere may only change the page's looks.
    fn deserves_another(&self, control: &Control, record: &Record) -> bool {
        let patience = match self.map.states[self.map.here].exit(control) {
            Some(to) if to != self.map.here => 0,
            Some(_) if control.number.is_some() => 0,
            _ if self.search.never_leads_on(control) => 0,
            None if record.gains > 1 && (record.clears || record.pays_again) => 2 + record.wins,
            _ => 2,
        };
        record.goes_on && !record.opens_dialog && record.misses < patience
    }

    fn has_ended(&self, control: &Control) -> bool {
        !control.visible && self.records.get(&control.name).is_some_and(|record| record.has_ended)
    }

    /// One of its twins only went back and forth.
    fn is_switch(&self, control: &Control) -> bool {
        self.switches.contains(&(control.group, control.label))
    }

    /// Whether its name was another's, as when a tree's rows move down, in a group that has brought URLs.
    fn is_other_item(&self, control: &Control) -> bool {
        control.number.is_none()
            && !self.worked_own.contains(&control.own)
            && self.groups.get(&control.group).is_some_and(|group| group.has_gained)
    }

    fn is_untried(&self, control: &Control) -> bool {
        let within = |sample: Option<&Sample>, limit: u32| {
            sample.is_none_or(|sample| sample.misses < limit + sample.wins.min(GROUP_SAMPLE))
        };
        let group = self.groups.get(&control.group);
        let is_same =
            self.worked_own.contains(&control.own) && group.is_some_and(Sample::ignores_surroundings);
        let is_sampled = || {
            within(group, if control.link { LINK_SAMPLE } else { GROUP_SAMPLE })
                && within(self.twins.get(&(control.group, control.label)), TWIN_SAMPLE)
        };
        let is_odd = || {
            within(self.shapes.get(&(control.group, control.shape)), 1)
                && group.is_none_or(|group| group.idle_shapes < GROUP_SAMPLE)
        };
        self.numbers.is_due(control)
            || !self.worked.contains(&control.key)
                && !is_same
                && (self.records.get(&control.name).is_none_or(Record::pays) || self.is_other_item(control))
                && (is_sampled() || is_odd())
    }
}
