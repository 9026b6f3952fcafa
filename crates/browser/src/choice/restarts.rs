//! A pager that starts in the middle, as a calendar's does, leads two ways. The control that is tried second only takes
//! the other's step back, so each has a run of its own from the page as it was loaded.

use std::collections::{HashMap, HashSet};

use super::{Chooser, Control, Effect};

/// Clicks in a row that show nothing new, after which a direction has ended: four years of months.
const LONGEST_LULL: u32 = 48;
const MOST_RUNS: usize = 4;

#[derive(Default)]
pub(super) struct Restarts {
    /// The names of the controls that the page came with and that are still to be clicked.
    unclicked: Option<HashSet<u32>>,
    /// By row: the last control whose first click brought URLs.
    leaders: HashMap<u32, Control>,
    /// Names. The first `begun` have had their run.
    planned: Vec<u32>,
    begun: usize,
    run: Option<Run>,
}

struct Run {
    name: u32,
    lull: u32,
    /// How many more steps it may take through what is known.
    patience: u32,
}

impl Restarts {
    pub(super) fn notice(&mut self, controls: &[Control]) {
        let own = controls.iter().filter(|control| control.visible && !control.link);
        self.unclicked.get_or_insert_with(|| own.map(|control| control.name).collect());
    }

    pub(super) fn learn(&mut self, control: &Control, effect: &Effect) {
        if let Some(run) = self.run.as_mut().filter(|run| run.name == control.name) {
            run.lull = if effect.shows_more { 0 } else { run.lull + 1 };
            run.patience -= u32::from(!effect.new_urls && !effect.new_text);
        }
        self.run.take_if(|run| run.lull == LONGEST_LULL || run.patience == 0);
        let is_first = self.unclicked.as_mut().is_some_and(|names| names.remove(&control.name));
        let Some(row) = control.row.filter(|_| is_first && effect.lasting && !effect.left) else { return };
        // Tabs stand in a row too, but are built alike and each bring something.
        let is_opposed = |leader: &&Control| !effect.new_urls || leader.group != control.group;
        match self.leaders.get(&row).filter(is_opposed) {
            Some(leader) if self.planned.len() < MOST_RUNS && !self.is_planned(leader) => {
                self.planned.extend([leader.name, control.name]);
            }
            _ if effect.new_urls => self.leaders.extend([(row, *control)]),
            _ => {}
        }
    }

    /// It is clicked in its run only.
    pub(super) fn is_planned(&self, control: &Control) -> bool {
        self.planned.contains(&control.name)
    }
}

impl Chooser {
    /// Tells whether there is one, for which the page is to be reloaded.
    pub(super) fn begin_run(&mut self) -> bool {
        let Some(&name) = self.restarts.planned.get(self.restarts.begun) else { return false };
        let patience = 2 + self.records.get(&name).map_or(0, |record| record.wins);
        self.restarts.run = Some(Run { name, lull: 0, patience });
        self.restarts.begun += 1;
        true
    }

    /// What a step has brought, such as a month's events, is worked before the next step.
    pub(super) fn follow_run(&self, controls: &[Control]) -> Option<usize> {
        let name = self.restarts.run.as_ref()?.name;
        let index = controls.iter().position(|control| control.name == name)?;
        let is_fresh =
            |other: &usize| self.is_untried(&controls[*other]) && !self.is_pager(&controls[*other]);
        self.best_of(controls).filter(is_fresh).or(Some(index))
    }
}
