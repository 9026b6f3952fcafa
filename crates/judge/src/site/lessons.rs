//! Learns from each answer what its kind of link is worth.

use messor_model::{Discovery, Relation, Want};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::Judge;
use super::generated::is_far_ahead;
use super::hearing::{MOST_DETOURS, family_of};
use super::neighbours::are_neighbours;
use super::past::Leaf;
use crate::families::MISSING;
use crate::family::{last_name, orders};
use crate::features::{Dated, Features, Form};
use crate::kind::{CLEAR_ENOUGH, Class, Kind, Last, SEVERAL, Yield};
use crate::noise::{Noise, Specimen};
use crate::novelty::{CLEAR, RICH};
use crate::provenance::{Lineage, Provenance};
use crate::session_ids::seen_key;
use crate::sessions::Sessions;
use crate::signs::{Clues, Sign};
use crate::soft_404::Soft404s;
use crate::steady::Likenesses;
use crate::way_back::rest_of;

/// Barren pages in a row after which a calendar has nothing planned: a year of months.
const LONG_EMPTY: u32 = 12;

/// An answer that is no redirect to a new URL of the site.
#[derive(Clone, Copy, Debug)]
pub struct Response<'a> {
    pub status: u16,
    /// `None` for an error or a redirect.
    pub features: Option<&'a Features>,
    pub found: &'a [Discovery],
    /// Whether it set a cookie that may record an act, or a redirect on the way set any.
    pub may_record_act: bool,
    pub is_listing: bool,
    /// Whether its site may be asked more to settle a doubt.
    pub may_probe: bool,
    /// How many features the site may remember.
    pub room: usize,
    /// In days since 1970.
    pub today: i64,
}

#[derive(Debug, Default)]
pub struct Lesson {
    /// 0 if it can never be a soft 404.
    pub likeness: u32,
    pub is_soft_404: bool,
    pub is_barren: bool,
    /// Whether it is real, and the page that named it seemed not to be.
    pub earns_credit: bool,
    /// Requests that would settle a doubt.
    pub probes: Vec<(Url, Want)>,
    lineage: Lineage,
    pub(super) noisy_embeds: Vec<u64>,
    pub(super) has_a_little: bool,
    /// Whether it has nothing new, and yet is like no other page.
    pub(super) differs: bool,
    /// The page, if it has less than a sentence and yet is real, or names what is likely to be.
    fruitful: Option<Url>,
    /// The family of those. They keep pace with its neighbours, so that it soon shows if they are not.
    items: Option<u32>,
}

impl Lesson {
    /// Whether the response was an action's, or a view that its site marks as such.
    pub fn is_view(&self) -> bool {
        self.lineage.from_view
    }

    /// The lineage of a URL that the response names.
    pub fn lineage_of(&self, found: &Discovery) -> Lineage {
        let mut lineage = Lineage {
            label: found.label,
            is_sidelined: found.sidelined,
            out_of_soft_404: self.is_soft_404 && found.relative,
            ..self.lineage
        };
        if found.relation == Relation::Embed && !self.noisy_embeds.is_empty() {
            // A banner that changes by itself says nothing for its page.
            lineage.from_barren &= !self.noisy_embeds.contains(&seen_key(&found.url));
        }
        lineage.is_neighbour = self.fruitful.as_ref().is_some_and(|page| are_neighbours(page, &found.url))
            || self.items.is_some_and(|items| family_of(&found.url, Want::Link) == items);
        lineage.is_listed &= found.relation != Relation::Guess;
        lineage
    }
}

/// A URL that was fetched, with what its address tells.
#[derive(Clone, Copy)]
pub(super) struct Fetched<'a> {
    pub(super) named: Provenance<'a>,
    pub(super) url: &'a Url,
    pub(super) family: u32,
    pub(super) date: Option<Dated>,
}

impl<'a> Fetched<'a> {
    fn of(named: Provenance<'a>, url: &'a Url) -> Self {
        Self { named, url, family: family_of(url, named.want), date: Dated::of(url) }
    }
}

pub(super) fn hash_of(text: &str) -> u32 {
    xxh3_64(text.as_bytes()) as u32
}

impl Judge {
    /// `is_new` tells whether a URL is one of the site's that the harvest has not met.
    pub fn learn(
        &mut self,
        named: Provenance,
        url: &Url,
        response: Response,
        missing: &mut Soft404s,
        is_new: impl Fn(&Url) -> bool,
    ) -> Lesson {
        let mut lesson = Lesson::default();
        if let Some(page) = response.features.filter(|_| response.status == 200) {
            let no_noise = Noise::default();
            let noise = self.families.get(MISSING).map_or(&no_noise, |family| &family.noise);
            let Likenesses { wording, wholes } = missing.likenesses_of(named.want, url, page, noise);
            let likeness = wholes[usize::from(missing.has(wholes[1]))];
            (lesson.likeness, lesson.is_soft_404) = (likeness, missing.has(likeness));
            lesson.is_soft_404 |= page.form == Form::Page && named.role.is_never_a_page();
            let probe = (likeness != 0 && !lesson.is_soft_404 && response.may_probe)
                .then(|| missing.probe_if_alike(url, wording));
            lesson.probes.extend(probe.flatten().map(|probe| (probe, Want::MissingPage)));
        }
        let (kind, fetched @ Fetched { family, date, .. }) =
            (self.kind_of(named, url), Fetched::of(named, url));
        let page = response.features.filter(|_| !lesson.is_soft_404);
        let (what, sign) = match page {
            Some(page) => self.weigh(fetched, &kind, page, response, &mut lesson),
            None if (300..400).contains(&response.status) => {
                (Yield::Barren { repeats: false }, self.sign_of_redirect(named, url, &kind, response))
            }
            None => {
                // A login page may stand at every address of its folder.
                let page = response.features.filter(|_| kind.class == Class::Control);
                let sign = page.and_then(|page| self.clues(named, url, response).of_login(page));
                (Yield::Barren { repeats: false }, sign.unwrap_or_default())
            }
        };
        let sign = match kind.class {
            Class::SessionCopy | Class::OutOfSoft404 | Class::Reordered => Sign::View,
            _ => sign,
        };
        let is_template = kind.is_first() && sign > Sign::Hint;
        let weight = match what {
            Yield::Real(weight) if !is_template => weight,
            _ => 0,
        };
        let is_empty_tab = |page| {
            let clues = self.clues(named, url, response);
            clues.is_sent_to_login(page) || clues.may_fill(page) && self.known.is_empty_page(page)
        };
        let may_fill = match sign {
            Sign::Action => false,
            _ if kind.class == Class::Reordered => false,
            Sign::Hint | Sign::View if page.map_or(sign == Sign::Hint, is_empty_tab) => true,
            _ => kind.may_fill,
        };
        if let Some(kind) = self.kinds.get_mut(kind.id) {
            kind.note(what, sign);
            kind.may_fill = may_fill;
            kind.last = Last { name: hash_of(last_name(url)), family, sign, is_dead: page.is_none() };
        }
        lesson.is_barren = matches!(what, Yield::Barren { .. } | Yield::Unknown)
            && response.status < 300
            && !lesson.is_soft_404;
        // What only programs see, such as a feed or an API, cannot be what a page is for.
        let is_file = response.features.is_some_and(|it| it.form == Form::File);
        let is_readers = named.lineage.label != 0
            || is_file && named.want == Want::Link
            || !named.lineage.is_sidelined && !named.lineage.from_view;
        let is_made_on_request = page.is_some_and(|it| matches!(it.form, Form::File | Form::Data))
            && self.families.is_generated(family);
        // A selection in another format writes out ids that its page has in links.
        let is_export = named.lineage.narrowings > 1
            && named.lineage.is_sidelined
            && page.is_some_and(|it| it.form == Form::Data);
        lesson.earns_credit = weight >= if is_export { RICH } else { CLEAR }
            && named.lineage.from_barren
            && is_readers
            && !is_made_on_request;
        if lesson.earns_credit
            && named.want == Want::Embed
            && let Ok(page) = Url::parse(named.via)
        {
            let noise =
                self.families.get(family_of(&page, Want::Link)).map_or(0, |family| family.noise.places());
            Sessions::note_difference(&page, &mut self.known, noise);
        }
        if weight >= CLEAR && named.lineage.label != 0 && !is_made_on_request && sign <= Sign::Hint {
            self.credit_filters(&kind, named.lineage);
        }
        let [source, earlier] = named.lineage.sources;
        let is_rich = weight >= RICH || response.is_listing && named.want == Want::Sitemap;
        let has_plans = kind.clear >= SEVERAL && kind.run < LONG_EMPTY;
        lesson.lineage = Lineage {
            sources: [kind.id, if source | 1 == kind.id | 1 { earlier } else { source }],
            thin_pages: if is_rich { 0 } else { named.lineage.thin_pages.saturating_add(1) },
            narrowings: named.lineage.narrowings,
            detours: match is_rich {
                true => 0,
                // The rest of a trap's sample is better spent on the past.
                false if weight < CLEAR && !has_plans && is_far_ahead(date, response.today) => MOST_DETOURS,
                false => named.lineage.detours,
            },
            // What the first page of a view names is that view's template.
            from_barren: weight < CLEAR && !is_template,
            from_view: sign > Sign::Hint && !lesson.is_soft_404 || response.status >= 400,
            from_unchecked: !self.families.has_noise(family),
            is_listed: response.is_listing,
            ..Lineage::default()
        };
        self.note_naming(named, family);
        for address in page.and(orders(url)).into_iter().flatten().chain(rest_of(url, named.via)) {
            self.known.add(address);
        }
        if let Some(leaf) = Leaf::of(named, url, date) {
            if named.want == Want::Link {
                self.note_progress(leaf, weight < CLEAR);
            }
            // A first page brings its template.
            if kind.fetched > 0 && page.is_some_and(|page| page.form == Form::Page) {
                self.note_real_day(leaf, weight, lesson.differs, response.today);
            }
        }
        if let Some(page) = page.filter(|_| kind.is_bred() && weight < CLEAR) {
            self.note_far_day(url, date, page, response);
        }
        let has_neighbours = || response.found.iter().any(|found| are_neighbours(url, &found.url));
        let is_plain = !is_rich && !lesson.is_view() && named.lineage.narrowings < 2 && has_neighbours();
        if is_plain && lesson.lineage.from_barren {
            lesson.items = self.likely_items(family, response.found, is_new);
        }
        if lesson.items.is_some() {
            lesson.lineage.from_barren = false;
            self.kinds.get_mut(kind.id).into_iter().for_each(Kind::credit_in_advance);
        }
        lesson.fruitful = (is_plain && lesson.has_a_little || lesson.items.is_some()).then(|| url.clone());
        lesson
    }

    /// A copy of the kind that a URL was heard as, without what waits in it.
    fn kind_of(&mut self, named: Provenance, url: &Url) -> Kind {
        let id = match self
            .kinds
            .get(named.lineage.kind)
            .filter(|kind| kind.class != Class::Failing && kind.id != 0)
        {
            Some(kind) => kind.id,
            None => self.kinds.enter(self.kind_for(named, url)).id,
        };
        let copy = |kind: &Kind| Kind { waiting: Default::default(), ..*kind };
        self.kinds.get(id).map(copy).unwrap_or_default()
    }

    pub(super) fn clues<'a>(&self, named: Provenance<'a>, url: &'a Url, response: Response) -> Clues<'a> {
        let has_repeated_label = self.labels.is_repeated(named.lineage.label);
        Clues {
            named,
            url,
            habits: self.habits,
            has_repeated_label,
            may_record_act: response.may_record_act,
            is_copy_by_way_back: self.is_copy_by_way_back(named, url),
        }
    }

    fn sign_of_redirect(&self, named: Provenance, url: &Url, kind: &Kind, response: Response) -> Sign {
        match kind.class {
            Class::Control => self.clues(named, url, response).of_redirect(response.found),
            _ => Sign::None,
        }
    }

    /// Revives the kinds whose pages led to something real.
    pub fn credit(&mut self, lineage: Lineage) {
        for id in lineage.sources.into_iter().filter(|id| *id != 0 && id | 1 != lineage.kind | 1) {
            let is_original = |kind: &&mut Kind| kind.class != Class::Reordered || id == lineage.sources[0];
            self.kinds.get_mut(id).filter(is_original).into_iter().for_each(|kind| kind.credit(CLEAR));
        }
    }

    /// For a real page. Where lists are cut short, any combination of filters may be the only way to an item.
    fn credit_filters(&mut self, kind: &Kind, lineage: Lineage) {
        let is_item = kind.class == Class::Content
            || kind.offspring == 0 && !kind.is_filter && kind.clear * 2 > kind.fetched;
        let filter = self.kinds.get(lineage.sources[0]).filter(|kind| kind.is_filter && is_item);
        if let Some(group) = filter.map(|kind| kind.group) {
            self.kinds.filters_of(group).for_each(Kind::recover);
        }
    }

    /// Takes in the answer to a made-up URL. Tells whether it is a new soft 404, and gives a URL to fetch again.
    pub fn learn_missing(
        &mut self,
        url: &Url,
        page: &Features,
        missing: &mut Soft404s,
    ) -> (bool, Option<Url>) {
        let family = self.families.enter(MISSING);
        let likenesses = missing.likenesses_of(Want::MissingPage, url, page, &family.noise);
        let is_new = missing.add(likenesses);
        let may_have_clock = is_new && !page.text.figures.is_empty() && family.specimen.is_none();
        if may_have_clock {
            family.specimen = Some(Box::new(Specimen::of(url.as_str(), page)));
        }
        (is_new, may_have_clock.then(|| url.clone()))
    }

    /// Takes in a page that was fetched again.
    pub fn learn_noise(&mut self, url: &Url, page: Option<&Features>, missing: &mut Soft404s) {
        match self.families.look_again(url, page, &self.known).zip(page) {
            Some(((MISSING, _), page)) => {
                let noise = &self.families.enter(MISSING).noise;
                let likenesses = missing.likenesses_of(Want::MissingPage, url, page, noise);
                missing.add(likenesses);
            }
            // They must show again that they are real, which costs real ones nothing.
            Some(((family, is_weighty), _)) => {
                for kind in self.kinds.all.iter_mut().filter(|kind| kind.has_family(family)) {
                    kind.sample = (0, 0);
                    if kind.class == Class::Control || kind.is_bred() {
                        (kind.real, kind.clear) = (0, 0);
                    } else if is_weighty && !kind.has_sparse_pages && kind.clear <= CLEAR_ENOUGH {
                        // Noise makes each of the first pages seem real, so they earn no long patience.
                        kind.clear = kind.clear.min(SEVERAL);
                    }
                }
            }
            None => {}
        }
    }

    /// Like `learn`, for a page as the browser shows it. An app's routes all have the same markup, so this can
    /// revive their kind.
    pub fn learn_rendered(&mut self, named: Provenance, url: &Url, page: &Features, room: usize) -> Lesson {
        self.known.make_room(room, page);
        let kind = self.kind_of(named, url);
        let weight = self.read(Fetched::of(named, url), &Kind::default(), page, false).news.all();
        // The text of its markup is known already, so only an empty page can be held against it.
        let is_thin = weight < RICH && (kind.run > 0 || !kind.is_promising());
        if weight >= CLEAR {
            self.kinds.get_mut(kind.id).into_iter().for_each(|kind| kind.credit(weight));
        }
        let lineage = Lineage {
            sources: [kind.id, 0],
            thin_pages: if is_thin { named.lineage.thin_pages.saturating_add(1) } else { 0 },
            from_barren: is_thin && weight < CLEAR,
            ..Lineage::default()
        };
        Lesson { is_barren: lineage.from_barren, lineage, ..Lesson::default() }
    }
}
