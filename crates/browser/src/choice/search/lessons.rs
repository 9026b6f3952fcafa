//! What a click teaches the search: which of its causes hold, and what it has cost.

use super::goals::Hope;
use super::{STEP, TRIAL};
use crate::choice::causes::{Cause, Standing};
use crate::choice::map::{StateId, Step, Tie};
use crate::choice::{Chooser, Control, Effect, LONGEST_LULL};

impl Chooser {
    pub(in crate::choice) fn follow_on_map(
        &mut self,
        control: &Control,
        effect: &Effect,
        controls: &[Control],
    ) {
        let (from, count) = (self.map.here, self.map.states.len());
        let (expected, is_first) = (self.map.states[from].exit(control), !self.worked.contains(&control.key));
        self.map.follow(control, effect, controls);
        let (map, search) = (&self.map, &mut self.search);
        search.settings.note(&map.states[from].setting, control, &map.states[map.here].setting);
        if map.here != from && map.here < count && !effect.left {
            search.ways_back.insert(control.name);
        }
        let goal = search.chosen.take_if(|(name, _)| *name == control.name).map(|(_, goal)| goal);
        let tried = goal.filter(|goal| goal.way.first.is_none() && goal.name == control.name);
        let is_surprise = tried.is_some_and(|goal| {
            goal.cause.is_some_and(|cause| search.causes.standing(cause) != Standing::Proven)
        });
        let is_known =
            *search.clicked.entry(control.identity()).and_modify(|clicks| *clicks += 1).or_insert(1) > 1;
        let explained = is_known.then(|| search.causes.explain(map, from, control, is_surprise)).flatten();
        // Where only its surroundings are new, or nothing was asked for, it takes a trial to prove a loose tie.
        let is_plain = tried.is_some_and(|goal| {
            goal.cause.is_some() || matches!(goal.hope, Hope::Combination | Hope::Unchecked)
        }) || effect.new_urls && !is_first;
        let explained = explained.filter(|(_, cause)| is_plain || cause.tie <= Tie::Again);
        if effect.new_urls && !control.link {
            if let Some(cause) = tried.and_then(|goal| goal.cause).filter(|cause| cause.tie == Tie::Earlier) {
                search.causes.credit(cause);
            }
            return self.note_gain(from, control, effect.left, explained, goal.is_some());
        }
        search.unpaid.extend(explained.filter(|_| map.here >= count).map(|explained| (map.here, explained)));
        if let Some(goal) = goal {
            *search.spent.entry(goal.hope).or_default() +=
                if expected == Some(map.here) { STEP } else { TRIAL };
        }
        let again = map.states[from].is_result_of(control).then(|| Cause::of(control, control, Tie::Again));
        // The tab that is chosen already, or "previous" on a first page, says nothing of a cause.
        let tells = again.is_some() || search.has_paid(control);
        if tried.is_some_and(|goal| goal.cause.is_none() || !tells) {
            *search.idle_names.entry(control.name).or_default() += 1;
            *search.idle_groups.entry(control.group).or_default() += 1;
        }
        let is_miss = tells && expected.is_none() && !effect.new_text && !effect.turned;
        if let Some(cause) = tried.and_then(|goal| goal.cause).or(again).filter(|_| is_miss) {
            search.causes.debit(Cause::of_needless_step(map, from, control).unwrap_or(cause));
        }
    }

    fn note_gain(
        &mut self,
        from: StateId,
        control: &Control,
        has_left: bool,
        explained: Option<(Step, Cause)>,
        was_sought: bool,
    ) {
        let search = &mut self.search;
        search.spent.clear();
        search.gaining_clicks += 1;
        search.has_succeeded |= was_sought;
        let is_again = search.last_gains.insert(control.name, self.map.here).is_some();
        search.pagers.extend(control.row.filter(|_| is_again && !has_left));
        let mut steps = Vec::from_iter(self.map.openers(from, *control));
        let mut due =
            Vec::from_iter(steps.iter().filter_map(|step| search.unpaid.remove(&step.to)).chain(explained));
        while let Some((step, cause)) = due.pop() {
            search.causes.credit(cause);
            due.extend(search.unpaid.remove(&step.to));
            steps.push(step);
        }
        for each @ Control { group, name, label, .. } in
            steps.iter().map(|Step { control, .. }| control).chain([control])
        {
            search.fruitful.insert(*group);
            search.paid.insert(each.identity());
            search.idle_names.remove(name);
            search.idle_groups.remove(group);
            // An opener that seemed idle was not, and neither may its twins be.
            self.twins.entry((*group, *label)).or_default().misses = 0;
        }
        // A pager that had run empty starts anew where it was gone back to.
        if let Some(record) = self.records.get_mut(&control.name).filter(|_| was_sought) {
            record.lull *= u32::from(record.lull < LONGEST_LULL);
        }
    }
}
