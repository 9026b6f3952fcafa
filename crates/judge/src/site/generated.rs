//! Tells the pages and files that are made on request by their dates, which lie further ahead than any archive's.

use messor_model::{Discovery, Relation, Want};
use url::Url;

use super::Judge;
use super::hearing::family_of;
use super::lessons::Response;
use crate::families::Family;
use crate::family::last_name;
use crate::features::{Dated, Features, MONTH, YEAR, counter_of, mix};
use crate::kind::{CLEAR_ENOUGH, Kind};
use crate::novelty::{News, RICH};

/// In days.
const FAR_FUTURE: i64 = 400;
/// About the year 1900. An earlier date in an address is more likely an id.
const MODERN: i64 = -70 * YEAR;

/// So far that the pages before it have shown what is made on request.
pub(super) fn is_far_ahead(date: Option<Dated>, today: i64) -> bool {
    date.is_some_and(|date| date.day > today + FAR_FUTURE + 3 * MONTH)
}

impl Family {
    pub(super) fn note_date(&mut self, date: Option<Dated>, kind: &Kind, today: i64) {
        let is_modern = date.is_some_and(|date| date.day > MODERN);
        self.dated_lead = self.dated_lead.saturating_add(if is_modern { 1 } else { -3 });
        // Two numbers may be anything.
        let is_far_day = date.and_then(Dated::single_day).is_some_and(|day| day > today + FAR_FUTURE);
        self.is_generated |= kind.is_bred() && self.dated_lead > 0 && is_far_day;
    }

    /// For a page that differs in some way from those before it.
    pub(super) fn note_month(&mut self, date: Option<Dated>, kind: &Kind, news: News, today: i64) {
        let is_far = date.is_some_and(|date| date.is_month && date.day > today + FAR_FUTURE);
        if is_far && kind.is_bred() && self.dated_lead > 0 && news.all() < RICH {
            self.far_months = self.far_months.saturating_add(1);
            self.far_figures = self.far_figures.max(news.figures as u8);
        }
    }

    /// What any of its months shows, if a year of them does so far ahead. A cache keeps such noise from a second fetch.
    pub(super) fn cached_figures(&self) -> Option<u32> {
        (self.far_months >= 12).then_some(self.far_figures.into())
    }
}

impl Judge {
    /// For a barren page. If it is one more for a day far ahead, the files that bear its date or number are made on request.
    pub(super) fn note_far_day(
        &mut self,
        url: &Url,
        date: Option<Dated>,
        page: &Features,
        response: Response,
    ) {
        let own = family_of(url, Want::Link);
        let is_dated = self.families.get(own).is_some_and(|family| family.dated_lead > 0);
        let own_day = date.filter(|_| is_dated).map(|date| date.day);
        let Some(day) = own_day.or(page.text.last_day).filter(|day| *day > response.today + FAR_FUTURE)
        else {
            return;
        };
        let counter = counter_of(url).filter(|counter| counter.abs() > MONTH);
        let extension =
            |url: &Url| last_name(url).rsplit_once('.').map(|(_, extension)| extension.to_owned());
        let is_its_file = |found: &&Discovery| match own_day {
            Some(_) => {
                extension(&found.url) != extension(url)
                    && Dated::of(&found.url).map(|date| date.day) == own_day
            }
            None => counter.is_some() && counter_of(&found.url) == counter,
        };
        for found in response.found.iter().filter(is_its_file) {
            let files = family_of(
                &found.url,
                if found.relation == Relation::Embed { Want::Embed } else { Want::Link },
            );
            let far_day = |day: i64| mix(files.into(), !day.cast_unsigned()) as u32;
            if files != own
                && self.known.add(far_day(day))
                && (day - MONTH..day).any(|day| self.known.has(far_day(day)))
                && !std::mem::replace(&mut self.families.enter(files).is_generated, true)
            {
                // The patience that such files have earned was not due.
                for kind in self.kinds.all.iter_mut().filter(|kind| kind.has_family(own)) {
                    kind.clear = kind.clear.min(CLEAR_ENOUGH);
                }
            }
        }
    }
}
