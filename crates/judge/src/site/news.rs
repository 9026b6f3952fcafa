//! Finds what a page shows that its site or its family has not.

use super::Judge;
use super::lessons::{Fetched, hash_of};
use crate::families::{Difference, Family};
use crate::family::last_name;
use crate::features::{Dated, Features, Form, counter_of};
use crate::kind::{Class, Kind};
use crate::novelty::{CLEAR, Known, News, RICH};
use crate::steady::Steady;

#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) news: News,
    /// Whether most of it is new to its family, where that is in question.
    pub(super) is_own_page: bool,
    /// Whether it shows much that its family's last thin page did not. Dead pages read alike.
    pub(super) is_other_selection: bool,
    /// Whether little is new, but more than the names of days and months could be.
    pub(super) has_a_little: bool,
    /// Whether it is a selection with several figures that no other has had anywhere.
    pub(super) has_new_values: bool,
    pub(super) difference: Difference,
}

fn difference_of(page: &Steady, family: &mut Family, known: &mut Known) -> Difference {
    let print = page.print();
    let is_unlike_the_last = family.add_print(print);
    if family.is_generated || family.cached_figures().is_some() {
        Difference::None
    } else if is_unlike_the_last {
        if known.add(print) { Difference::FromAll } else { Difference::FromTheLast }
    } else if known.add(page.dated_print()) {
        Difference::BesideDates
    // Where pages have had something to read, one without is empty, whatever its ids.
    } else if family.most_shown < RICH && page.opaque_print().is_some_and(|print| known.add(print)) {
        Difference::Opaque
    } else {
        Difference::None
    }
}

impl Judge {
    pub(super) fn read(&mut self, fetched: Fetched, kind: &Kind, page: &Features, is_view: bool) -> Reading {
        let Fetched { named, url, date, .. } = fetched;
        let is_in_question = (kind.class == Class::Control || kind.is_bred()) && page.form != Form::File;
        let family = self.families.enter(fetched.family);
        let noise = std::mem::take(&mut family.noise);
        let mut steady = Steady::of(page, &noise);
        if (is_in_question || kind.offspring > 0)
            && let Some(counter) = date.and_then(Dated::single_day).or_else(|| counter_of(url))
        {
            family.series.explain(counter, &mut steady.figures);
        }
        let is_selection = named.lineage.is_selection();
        let mut news = self.known.weigh(&steady, is_view || is_selection, is_in_question);
        // Lists name this item by its id, which is no news there.
        if page.form == Form::Data && last_name(url).parse::<u64>().is_ok() {
            self.known.add(hash_of(last_name(url)));
        }
        let values = (page.form == Form::Data).then(|| self.known.weigh_values(&steady));
        news.figures = values.filter(|_| is_selection && !named.is_step(url)).unwrap_or(news.figures);
        let is_table = is_selection && page.form == Form::Page;
        let has_new_values = is_table && self.known.weigh_values(&steady) >= CLEAR && news.figures >= CLEAR;
        // Each further filter or sort order puts the same rows' figures in other cells.
        news.figures *= u32::from(!is_table || steady.set_of_figures().is_none_or(|set| self.known.add(set)));
        // Another address explains other figures of the same text, and the rest then stand in other cells.
        news.figures *= u32::from(self.known.add(page.text.whole));
        news.figures = news.figures.saturating_sub(family.cached_figures().unwrap_or_default());
        let is_own_page =
            is_in_question && family.is_own_page(self.known.weigh_within(family.id, &steady), news.all());
        let is_other_selection =
            is_in_question && news.all() < RICH && steady.replace(&mut family.last_thin) > RICH;
        let difference =
            if is_in_question { difference_of(&steady, family, &mut self.known) } else { Difference::None };
        let has_a_little = (1..RICH).contains(&news.all())
            && (self.known.add(!steady.print()) || news.things + news.figures >= CLEAR);
        family.noise = noise;
        family.is_sound |= news.all() >= RICH;
        Reading { news, is_own_page, is_other_selection, has_a_little, has_new_values, difference }
    }
}
