//! What is learnt of the pages of each family: their noise, when to look for it, and how much one of them shows.

use std::collections::VecDeque;

use url::Url;

use crate::features::Features;
use crate::kinds::MOST_KINDS;
use crate::noise::{Noise, Specimen};
use crate::novelty::{CLEAR, Known, RICH, Series};
use crate::signs::Sign;

/// The trust that a family is given before one of its pages is fetched again, and by how much that then grows.
const FIRST_LOOK: u32 = 256;
const GROWTH: u32 = 4;
/// More than twice the months of a year, which a calendar walks through both ways.
const LAST_PRINTS: usize = 32;
const VARIED: u8 = 96;
const ALL_VARIED: u8 = 208;
/// The names of the weekdays with those of the months.
const CALENDAR_WORDINGS: u8 = 7 * 12;
/// The family of the made-up URLs that show a site's soft 404.
pub(crate) const MISSING: u32 = 0;

#[derive(Debug, Default)]
pub(crate) struct Family {
    pub(crate) id: u32,
    pub(crate) noise: Noise,
    /// How much of its news was taken on trust, and how often that was checked.
    pub(crate) trust: u32,
    pub(crate) looks: u8,
    /// Its pages that were weighed against one another, and the most that one after the first has shown.
    pub(crate) compared: u32,
    pub(crate) most_shown: u32,
    /// Whether one has shown much that the site had elsewhere.
    pub(crate) borrows: bool,
    /// Whether a page has brought a sentence or more since its noise was found.
    pub(crate) is_sound: bool,
    /// The atoms of its last page that brought little.
    pub(crate) last_thin: Vec<u32>,
    /// The prints of its last pages.
    pub(crate) prints: VecDeque<u32>,
    /// How many of its barren pages lately differed all the same, from 0 to 255.
    pub(crate) variety: u8,
    /// The same, with those that did so only beside their dates.
    pub(crate) dated_variety: u8,
    /// How many did so.
    pub(crate) dated_wordings: u8,
    /// Its barren pages in a row that were the first under their paths, and had a query.
    pub(crate) barren_items: u8,
    /// Whether it has pages for days, or files for months, in the far future, which no archive has.
    pub(crate) is_generated: bool,
    /// Above 0 while most of its addresses have dates. Otherwise they are ids, some of which look so by chance.
    pub(crate) dated_lead: i16,
    /// Its pages for months in the far future that differed from the others, and the most figures that one had.
    pub(crate) far_months: u8,
    pub(crate) far_figures: u8,
    pub(crate) series: Series,
    pub(crate) specimen: Option<Box<Specimen>>,
}

/// How a page with nothing new in it still differs from others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Difference {
    None,
    /// From all, but only in the words beside its dates.
    BesideDates,
    FromTheLast,
    /// From all, but only in ids.
    Opaque,
    FromAll,
}

impl Family {
    /// Whether a barren page is no evidence, since such pages keep differing in ways that nothing explains. Some
    /// still are, so that a trap which does so ends too: after about 1,000 pages, or 10,000 if none is like another.
    pub(crate) fn excuses(&mut self, difference: Difference) -> bool {
        let note = |variety: &mut u8, differs: bool| {
            *variety = *variety - variety.div_ceil(8) + 31 * u8::from(differs)
        };
        let is_beside_dates = difference == Difference::BesideDates;
        self.dated_wordings = self.dated_wordings.saturating_add(is_beside_dates.into());
        // A week's page has more, but its address has a date too.
        let is_more_than_names =
            is_beside_dates && self.dated_wordings > CALENDAR_WORDINGS && self.dated_lead <= 0;
        note(&mut self.variety, difference > Difference::BesideDates || is_more_than_names);
        note(&mut self.dated_variety, difference > Difference::None);
        let one_in =
            if matches!(difference, Difference::FromAll | Difference::BesideDates) { 128 } else { 12 };
        (self.variety >= VARIED || self.dated_variety >= ALL_VARIED) && !self.compared.is_multiple_of(one_in)
    }

    /// Tells whether none of its last pages had this print.
    pub(crate) fn add_print(&mut self, print: u32) -> bool {
        let is_new = !self.prints.contains(&print);
        self.prints.truncate(LAST_PRINTS - 1);
        self.prints.push_front(print);
        is_new
    }

    /// Whether a page is mostly new to the family, given the weight of what is. The first brings the template.
    pub(crate) fn is_own_page(&mut self, shown: u32, news: u32) -> bool {
        self.borrows |= self.compared > 0 && shown >= news + RICH;
        self.most_shown = if self.compared == 0 { 0 } else { self.most_shown.max(shown) };
        self.compared = self.compared.saturating_add(1);
        self.compared > 1 && shown >= CLEAR.max(self.most_shown / 4)
    }
}

/// Sorted by id.
#[derive(Debug, Default)]
pub(crate) struct Families(pub(crate) Vec<Family>);

impl Families {
    pub(crate) fn get(&self, id: u32) -> Option<&Family> {
        self.0.binary_search_by_key(&id, |family| family.id).ok().map(|at| &self.0[at])
    }

    pub(crate) fn enter(&mut self, id: u32) -> &mut Family {
        let find = |families: &[Family], id| families.binary_search_by_key(&id, |family| family.id);
        let id = if self.0.len() < MOST_KINDS || find(&self.0, id).is_ok() { id } else { MISSING + 1 };
        let at = find(&self.0, id).unwrap_or_else(|at| {
            // Most sites have few.
            self.0.reserve_exact(1);
            self.0.insert(at, Family { id, ..Family::default() });
            at
        });
        &mut self.0[at]
    }

    pub(crate) fn has_noise(&self, id: u32) -> bool {
        self.get(id).is_some_and(|family| !family.noise.is_empty())
    }

    pub(crate) fn is_generated(&self, id: u32) -> bool {
        self.get(id).is_some_and(|family| family.is_generated)
    }

    pub(crate) fn is_sound(&self, id: u32) -> bool {
        self.get(id).is_some_and(|family| family.is_sound)
    }

    /// Takes a page's news on trust, and gives a URL to fetch again once too much has been.
    pub(crate) fn trust(
        &mut self,
        id: u32,
        url: &Url,
        page: &Features,
        weight: u32,
        sign: Sign,
    ) -> Option<Url> {
        // The kinds of one trap must not each run up their own first share.
        let unchecked: u32 =
            self.0.iter().filter(|family| family.looks == 0).map(|family| family.trust).sum();
        let is_likely = unchecked >= FIRST_LOOK || self.0.iter().any(|family| !family.noise.is_empty());
        let family = self.enter(id);
        family.trust = family.trust.saturating_add(match weight {
            _ if page.marks.is_static => 1,
            _ if sign > Sign::Hint => FIRST_LOOK / 2,
            RICH.. => FIRST_LOOK / 16,
            _ => FIRST_LOOK / 8,
        });
        let due = match family.looks {
            0 if is_likely => FIRST_LOOK / 8,
            looks => FIRST_LOOK.saturating_mul(GROWTH.saturating_pow(looks.into())),
        };
        // An earlier page also shows a clock that only has minutes.
        if family.trust >= due / 2 && family.specimen.is_none() {
            family.specimen = Some(Box::new(Specimen::of(url.as_str(), page)));
        }
        if family.trust < due {
            return None;
        }
        family.looks = family.looks.saturating_add(1);
        family.specimen.as_ref()?.url.parse().ok()
    }

    /// Takes in a page that was fetched again. Gives its family, if that has noise which was not known, and whether
    /// that could pass for content.
    pub(crate) fn look_again(
        &mut self,
        url: &Url,
        page: Option<&Features>,
        known: &Known,
    ) -> Option<(u32, bool)> {
        let is_its =
            |family: &&mut Family| family.specimen.as_ref().is_some_and(|first| first.url == url.as_str());
        let family = self.0.iter_mut().find(is_its)?;
        let first = family.specimen.take()?;
        let weighty = family.noise.weighty_places();
        let is_noisy = family.noise.learn(&first, page?, |wording| known.is_template(wording));
        let is_weighty = family.noise.weighty_places() != weighty;
        if is_noisy {
            (family.trust, family.looks) = (0, 0);
            family.most_shown *= u32::from(!is_weighty);
            (family.is_sound, family.borrows) = (false, false);
        }
        is_noisy.then_some((family.id, is_weighty))
    }

    pub(crate) fn weight(&self) -> usize {
        let specimens = self.0.iter().flat_map(|family| &family.specimen);
        let atoms: usize = self.0.iter().map(|family| 4 * family.last_thin.capacity()).sum();
        self.0.capacity() * size_of::<Family>()
            + atoms
            + specimens.map(|specimen| specimen.weight()).sum::<usize>()
    }
}
