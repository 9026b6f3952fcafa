//! Which control to click next, judged only by what clicks have brought. Decisions only: no I/O.
//!
//! Everything on show is tried before anything is clicked again, so that a list's rows are worked
//! before its pager takes them away. Controls that are built alike are sampled until they bring
//! nothing. The memory is of hashes, so it outlasts a reload.

mod numbers;
mod returns;
mod shared;
mod trails;
mod walks;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use serde::Deserialize;

use numbers::Numbers;
use returns::Returns;
use shared::Shared;
use trails::Trails;
use walks::Walks;

/// Fruitless clicks in a row after which a group is left alone: for links, for controls with the same
/// words, and for any.
const LINK_SAMPLE: u32 = 2;
const TWIN_SAMPLE: u32 = 3;
const GROUP_SAMPLE: u32 = 12;
/// Clicks on one control that only bring other parts of the page into view, as in a carousel.
const MAX_TURNS: u32 = 40;
/// Clicks that bring nothing but more controls, since the last new URL or text.
const MAX_BARE_REVEALS: u32 = 12;
/// Clicks in a row that ask the server and show nothing new, after which a pager has ended: four years of months.
const LONGEST_LULL: u32 = 48;
/// Reloads since the last new URL or text.
const MAX_IDLE_RELOADS: u32 = 4;

/// See `page/controls.js`.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Control {
    pub(crate) group: u32,
    label: u32,
    pub(crate) name: u32,
    pub(crate) key: u32,
    own: u32,
    row: Option<u32>,
    number: Option<u32>,
    #[serde(rename = "arrow")]
    has_arrow: bool,
    pub(crate) link: bool,
    pub(crate) visible: bool,
    pub(crate) navigation: bool,
    #[serde(rename = "modal")]
    is_in_modal: bool,
    #[serde(rename = "closer")]
    is_closer: bool,
    #[serde(default, rename = "door")]
    pub(crate) is_door: bool,
    #[serde(default, rename = "alone")]
    pub(crate) stands_alone: bool,
    #[serde(default, rename = "locale")]
    pub(crate) offers_locale: bool,
}

impl Control {
    pub(crate) fn looks_like_a_pagers(&self) -> bool {
        self.number.is_some() || self.has_arrow
    }
}

/// What a click did.
pub(crate) struct Effect {
    pub(crate) new_urls: bool,
    pub(crate) new_text: bool,
    /// It brought text, a link, or an answer unlike the earlier ones.
    pub(crate) shows_more: bool,
    /// It changed the look of an element that had not changed before.
    pub(crate) turned: bool,
    /// It changed the page, and the change is still there.
    pub(crate) lasting: bool,
    /// It led to another route, from which we came back.
    pub(crate) left: bool,
    /// Hashes of what the page showed before and after.
    pub(crate) states: (u32, u32),
}

#[derive(Default)]
struct Record {
    group: u32,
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
}

impl Record {
    /// Whether it is worth a click wherever it turns up in new surroundings.
    fn pays(&self) -> bool {
        self.gains > 0 && self.since_gain < TWIN_SAMPLE
    }

    /// Whether what it brings may depend on what was chosen before it.
    fn may_follow(&self) -> bool {
        self.gains > 1 || self.gains == 1 && self.is_inner
    }

    /// A pager that was set back has to pass again through the pages that it already brought.
    fn deserves_another(&self) -> bool {
        self.goes_on && self.misses < 2 + self.wins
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
}

#[derive(Default)]
pub(crate) struct Chooser {
    records: HashMap<u32, Record>,
    groups: HashMap<u32, Sample>,
    twins: HashMap<(u32, u32), Sample>,
    switches: HashSet<(u32, u32)>,
    worked: HashSet<u32>,
    /// What those have shown of their own.
    worked_own: HashSet<u32>,
    numbers: Numbers,
    /// Every control ever listed, by key.
    seen: HashMap<u32, Control>,
    names: HashSet<u32>,
    worked_at_last_reload: usize,
    idle_reloads: u32,
    bare_reveals: u32,
    /// A hash of the controls on show, and the clicks that have led from one such view to another.
    view: u32,
    steps: HashMap<(u32, u32), u32>,
    returns: Returns,
    shared: Shared,
    trails: Trails,
    walks: Walks,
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
    /// Takes note of the controls on show, and says whether any is news.
    fn notice(&mut self, controls: &[Control]) -> bool {
        let mut news = false;
        self.walks.notice(controls);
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
        self.worked.insert(self.shared.place(control).key);
    }

    /// The index of the control to click.
    pub(crate) fn choose(&mut self, controls: &[Control]) -> Option<usize> {
        let controls = &self.shared.place_all(controls);
        self.notice(controls);
        let again = self
            .postponed
            .or(self.again)
            .or(self.trails.goal.take())
            .and_then(|key| controls.iter().position(|control| control.key == key));
        let index = again
            .or_else(|| self.follow_walk(controls))
            .or_else(|| self.return_to_fork(controls))
            .or_else(|| self.follow_return(controls))
            .or_else(|| self.best_of(controls).map(|best| self.numbers.lead_on(best, controls)))
            .or_else(|| self.go_back(controls))
            .or_else(|| self.follow_trail(controls, Self::is_lost))?;
        // What lies behind a dialog is not made to be clicked while that is open.
        let closes = |control: &Control| control.is_closer && !self.stuck.contains(&control.name);
        let closer = controls.iter().rposition(closes).filter(|_| !controls[index].is_in_modal);
        self.postponed = closer.map(|_| controls[index].key);
        closer.or(Some(index))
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
                (false, Some(record)) if record.deserves_another() => (1, record.wins),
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
        self.numbers.is_due(control)
            || !self.worked.contains(&control.key)
                && (self.records.get(&control.name).is_none_or(Record::pays) || self.is_other_item(control))
                && within(
                    self.groups.get(&control.group),
                    if control.link { LINK_SAMPLE } else { GROUP_SAMPLE },
                )
                && within(self.twins.get(&(control.group, control.label)), TWIN_SAMPLE)
    }

    /// Learns from a click, given the controls on show after it.
    pub(crate) fn learn(&mut self, control: Control, effect: &Effect, controls: &[Control]) {
        let control = self.shared.place(&control);
        let is_brought_up = |other: &&Control| {
            other.visible
                && !other.link
                && !self.on_show.contains(&other.name)
                && !self.walks.was_there_at_first(other)
        };
        controls.iter().filter(is_brought_up).for_each(|other| self.shared.note_shown(&control, other));
        let controls = &self.shared.place_all(controls);
        for other in controls.iter().filter(|other| !other.link && !self.seen.contains_key(&other.key)) {
            self.trails.note(&control, other);
        }
        self.worked_own.insert(control.own);
        if control.is_closer && controls.iter().any(|own| own.name == control.name && own.visible) {
            self.stuck.insert(control.name);
        }
        self.walks.learn(&control, effect);
        self.numbers.learn(&control, effect);
        let from = self.view;
        let is_shown_now = |other: &&Control| {
            other.visible && self.seen.get(&other.key).is_none_or(|before| !before.visible)
        };
        let shown = Vec::from_iter(
            controls.iter().filter(is_shown_now).filter(|other| other.name != control.name).copied(),
        );
        self.inner.extend(shown.iter().map(|other| other.name).filter(|name| !self.on_show.contains(name)));
        self.returns.note_shown(&control, shown.into_iter().filter(|_| !effect.left));
        if effect.new_urls {
            self.returns.note_gain();
        }
        let before = std::mem::take(&mut self.keys_on_show);
        let revealed = self.notice(controls) && self.bare_reveals < MAX_BARE_REVEALS;
        let clears = effect.lasting && self.has_cleared(&control, &before, controls);
        if !effect.left && from != self.view {
            self.note_step(control, from);
        }
        let brought = effect.new_urls || effect.new_text;
        self.bare_reveals = if brought { 0 } else { self.bare_reveals + u32::from(revealed) };
        self.idle_reloads *= u32::from(!brought);
        // Where a link leads is rendered in its own turn.
        let counts = !(control.link && effect.left);
        let won = counts && (brought || revealed);
        let is_again = self.again.take() == Some(control.key);
        let is_first = self.worked.insert(control.key);
        let group = self.groups.entry(control.group).or_default();
        if is_first && group.has_just_gained && effect.lasting && !brought && !control.link {
            self.again = Some(control.key);
        }
        group.clears |= won && clears;
        group.has_just_gained = counts && effect.new_urls;
        group.has_gained |= group.has_just_gained;
        if is_first || is_again {
            for sample in [group, self.twins.entry((control.group, control.label)).or_default()] {
                sample.wins += u32::from(won);
                sample.misses = if won { 0 } else { sample.misses + u32::from(is_first) };
            }
        }
        if won && effect.left && !effect.lasting {
            self.revive_pagers();
        }
        let record = self.records.entry(control.name).or_default();
        (record.group, record.is_inner) = (control.group, self.inner.contains(&control.name));
        let gained = counts && effect.new_urls;
        let turned = effect.turned && record.turns < MAX_TURNS;
        if effect.lasting && !won && !turned && record.wins == 0 && record.turns == 1 {
            self.switches.insert((control.group, control.label));
        }
        record.wins += u32::from(won);
        record.gains += u32::from(gained);
        record.turns += u32::from(turned);
        record.misses = if won || turned { 0 } else { record.misses + 1 };
        record.since_gain = if gained { 0 } else { record.since_gain + u32::from(is_first) };
        record.pages |= won && effect.lasting;
        record.clears |= won && clears;
        record.lull = if effect.shows_more { 0 } else { record.lull + u32::from(effect.new_urls) };
        record.goes_on = counts && (gained && !effect.left || effect.lasting && (record.pages || turned));
        record.has_ended = (control.visible || record.has_ended)
            && record.gains > 1
            && controls.iter().any(|own| own.name == control.name && !own.visible);
    }

    /// Whether other controls have gone whose like have brought URLs.
    fn has_cleared(&self, clicked: &Control, before: &HashSet<u32>, now: &[Control]) -> bool {
        let now = HashSet::<u32>::from_iter(now.iter().map(|control| control.key));
        let mut gone = before.difference(&now).filter(|key| **key != clicked.key).map(|key| &self.seen[key]);
        gone.any(|control| self.groups.get(&control.group).is_some_and(|group| group.has_gained))
    }

    fn gains_of(&self, control: &Control) -> u32 {
        self.records.get(&control.name).map_or(0, |record| record.gains)
    }

    fn note_step(&mut self, control: Control, from: u32) {
        let is_forward =
            |name: &u32| *name != control.name && self.records.get(name).is_some_and(|other| !other.undoes);
        if self.steps.get(&(self.view, from)).is_some_and(is_forward) {
            self.records.entry(control.name).or_default().undoes = true;
        }
        self.steps.insert((from, self.view), control.name);
    }

    /// Whether controls went out of reach untried, and a reload has a chance of bringing them back.
    pub(crate) fn wants_reload(&mut self) -> bool {
        if self.begin_walk() {
            return true;
        }
        let is_stuck =
            self.worked.len() == self.worked_at_last_reload || self.idle_reloads == MAX_IDLE_RELOADS;
        if is_stuck || !self.seen.values().any(|control| self.is_lost(control)) {
            return false;
        }
        self.idle_reloads += 1;
        self.worked_at_last_reload = self.worked.len();
        self.revive_pagers();
        true
    }

    fn is_pager(&self, control: &Control) -> bool {
        self.records.get(&control.name).is_some_and(|record| record.clears)
    }

    /// The page may be back at its start, and the pagers are the way to where it was.
    fn revive_pagers(&mut self) {
        for record in self.records.values_mut().filter(|record| record.pages) {
            record.misses = 0;
            record.goes_on = true;
        }
    }
}
