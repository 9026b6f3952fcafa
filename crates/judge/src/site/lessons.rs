//! Learns from each answer what its kind of link is worth.

use messor_model::{Discovery, Relation, Want};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use super::Judge;
use super::generated::is_far_ahead;
use super::hearing::{MOST_DETOURS, family_of, id_of};
use super::neighbours::are_neighbours;
use super::past::Leaf;
use crate::families::MISSING;
use crate::family::{self, last_name, orders};
use crate::features::{Dated, Features, Form};
use crate::kind::{CLEAR_ENOUGH, Class, Kind, Last, SEVERAL, Yield};
use crate::noise::{Noise, Specimen};
use crate::novelty::{CLEAR, RICH};
use crate::provenance::{Lineage, Provenance};
use crate::session_ids::seen_key;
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
    /// Whether no other page reads the same, be it only by a heading.
    pub(super) is_unique: bool,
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
    /// Whether one number in its query picks a page, a year or a version of something.
    pub(super) is_counted: bool,
}

impl<'a> Fetched<'a> {
    fn of(named: Provenance<'a>, url: &'a Url) -> Self {
        let name = family::name(url, named.want == Want::Embed);
        Self { named, url, family: id_of(&name), date: Dated::of(url), is_counted: name.ends_with("=#") }
    }
}

pub(super) fn hash_of(text: &str) -> u32 {
    xxh3_64(text.as_bytes()) as u32
}

/// Stands for the fact that an ordinary page asks for a password.
fn with_login_box(page: &str) -> u32 {
    hash_of(page).rotate_left(16)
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
        let (kind, fetched) = (self.kind_of(named, url), Fetched::of(named, url));
        let mut lesson = self.check_for_soft_404(fetched, response, missing);
        let page = response.features.filter(|_| !lesson.is_soft_404);
        let (what, sign) = match page {
            Some(page) => self.weigh(fetched, &kind, page, response, &mut lesson),
            None => (Yield::Barren { repeats: false }, self.sign_without_page(fetched, &kind, response)),
        };
        let is_copy = matches!(kind.class, Class::SessionCopy | Class::OutOfSoft404 | Class::Reordered);
        let sign = if is_copy { Sign::View } else { sign };
        let is_first = self.kinds.is_first(&kind);
        let is_template = is_first && sign > Sign::Hint;
        let weight = match what {
            Yield::Real(weight) if !is_template => weight,
            _ => 0,
        };
        let may_fill = self.may_fill(fetched, &kind, page, response, sign);
        if let Some(kind) = self.kinds.get_mut(kind.id) {
            kind.note(what, sign, is_first);
            kind.may_fill = may_fill;
            let (name, is_redirected) = (hash_of(last_name(url)), named.is_redirected());
            kind.last = Last {
                name,
                family: fetched.family,
                sign,
                is_dead: page.is_none(),
                is_redirected,
                is_unique: lesson.is_unique,
            };
        }
        lesson.is_barren = matches!(what, Yield::Barren { .. } | Yield::Unknown)
            && response.status < 300
            && !lesson.is_soft_404;
        lesson.earns_credit =
            page.is_some_and(|page| self.note_merit(fetched, &kind, page.form, weight, sign));
        lesson.lineage = Lineage {
            // What the first page of a view names is that view's template.
            from_barren: weight < CLEAR && !is_template,
            from_view: sign > Sign::Hint && !lesson.is_soft_404 || response.status >= 400,
            ..self.lineage_behind(fetched, &kind, weight, response)
        };
        self.note_naming(named, fetched.family);
        if page.is_some_and(Features::asks_password) && !lesson.is_view() {
            self.known.add(with_login_box(url.as_str()));
        }
        self.note_path(fetched, matches!(what, Yield::Barren { .. }));
        for address in page.and(orders(url)).into_iter().flatten().chain(rest_of(url, named.via)) {
            self.known.add(address);
        }
        if let Some(leaf) = Leaf::of(named, url, fetched.date) {
            if named.want == Want::Link {
                self.note_progress(leaf, weight < CLEAR);
            }
            // A first page brings its template.
            if kind.fetched > 0 && page.is_some_and(|page| page.form == Form::Page) {
                self.note_real_day(leaf, weight, lesson.differs, response.today);
            }
        }
        if let Some(page) = page.filter(|_| kind.is_bred() && weight < CLEAR) {
            self.note_far_day(url, fetched.date, page, response);
        }
        self.favour_neighbours(fetched, response.found, is_new, &mut lesson);
        lesson
    }

    fn check_for_soft_404(&self, fetched: Fetched, response: Response, missing: &mut Soft404s) -> Lesson {
        let (Fetched { named, url, .. }, mut lesson) = (fetched, Lesson::default());
        let Some(page) = response.features.filter(|_| response.status == 200) else { return lesson };
        let no_noise = Noise::default();
        let noise = self.families.get(MISSING).map_or(&no_noise, |family| &family.noise);
        let Likenesses { wording, wholes } = missing.likenesses_of(named.want, url, page, noise);
        let likeness = wholes[usize::from(missing.has(wholes[1]))];
        (lesson.likeness, lesson.is_soft_404) = (likeness, missing.has(likeness));
        lesson.is_soft_404 |= page.form == Form::Page && named.role.is_never_a_page();
        if likeness != 0 && !lesson.is_soft_404 && response.may_probe {
            lesson
                .probes
                .extend(missing.probe_if_alike(url, wording).map(|probe| (probe, Want::MissingPage)));
        }
        lesson
    }

    /// For a redirect, an error or a soft 404.
    fn sign_without_page(&self, fetched: Fetched, kind: &Kind, response: Response) -> Sign {
        let clues = || self.clues(fetched, response);
        match response.status {
            _ if kind.class != Class::Control => Sign::None,
            300..400 => clues().of_redirect(response.found),
            // A login page may stand at every address of its folder.
            _ => response.features.and_then(|page| clues().of_login(page)).unwrap_or_default(),
        }
    }

    /// What [`Kind::may_fill`] is after this answer.
    fn may_fill(
        &self,
        fetched: Fetched,
        kind: &Kind,
        page: Option<&Features>,
        response: Response,
        sign: Sign,
    ) -> bool {
        let is_empty_tab = |page| {
            let clues = self.clues(fetched, response);
            clues.is_sent_to_login(page) || clues.may_fill(page) && self.known.is_empty_page(page)
        };
        match sign {
            Sign::Action => false,
            _ if kind.class == Class::Reordered => false,
            Sign::Hint | Sign::View if page.map_or(sign == Sign::Hint, is_empty_tab) => true,
            _ => kind.may_fill,
        }
    }

    /// What the links of an answer inherit from the way to it.
    fn lineage_behind(&self, fetched: Fetched, kind: &Kind, weight: u32, response: Response) -> Lineage {
        let Lineage { sources: [source, earlier], thin_pages, narrowings, detours, .. } =
            fetched.named.lineage;
        let is_rich = weight >= RICH || response.is_listing && fetched.named.want == Want::Sitemap;
        let has_plans = kind.clear >= SEVERAL && kind.run < LONG_EMPTY;
        Lineage {
            sources: [kind.id, if source | 1 == kind.id | 1 { earlier } else { source }],
            thin_pages: if is_rich { 0 } else { thin_pages.saturating_add(1) },
            narrowings,
            detours: match is_rich {
                true => 0,
                // The rest of a trap's sample is better spent on the past.
                false if weight < CLEAR && !has_plans && is_far_ahead(fetched.date, response.today) => {
                    MOST_DETOURS
                }
                false => detours,
            },
            from_unchecked: !self.families.has_noise(fetched.family),
            is_listed: response.is_listing,
            ..Lineage::default()
        }
    }

    /// For a page with less than a sentence that is real, or names what is likely to be.
    fn favour_neighbours(
        &mut self,
        fetched: Fetched,
        found: &[Discovery],
        is_new: impl Fn(&Url) -> bool,
        lesson: &mut Lesson,
    ) {
        let Lineage { sources, thin_pages, from_view, from_barren, .. } = lesson.lineage;
        let has_neighbours = || found.iter().any(|found| are_neighbours(fetched.url, &found.url));
        if thin_pages == 0 || from_view || lesson.lineage.is_selection() || !has_neighbours() {
            return;
        }
        lesson.items = from_barren.then(|| self.likely_items(fetched.family, found, is_new)).flatten();
        if lesson.items.is_some() {
            lesson.lineage.from_barren = false;
            for id in sources {
                self.kinds.get_mut(id).into_iter().for_each(Kind::credit_in_advance);
            }
        }
        lesson.fruitful = (lesson.has_a_little || lesson.items.is_some()).then(|| fetched.url.clone());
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
        self.kinds.get(id).map_or_else(Kind::default, |kind| Kind { waiting: Default::default(), ..*kind })
    }

    pub(super) fn clues<'a>(&self, fetched: Fetched<'a>, response: Response) -> Clues<'a> {
        let Fetched { named, url, date, .. } = fetched;
        let has_repeated_label = self.labels.is_repeated(named.lineage.label);
        Clues {
            named,
            url,
            is_dated: date.is_some(),
            habits: self.habits,
            has_repeated_label,
            may_record_act: response.may_record_act,
            is_copy_by_way_back: self.is_copy_by_way_back(named, url),
            has_login_box: self.known.has(with_login_box(named.via)),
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
            narrowings: named.lineage.narrowings,
            ..Lineage::default()
        };
        Lesson { is_barren: lineage.from_barren, lineage, ..Lesson::default() }
    }
}
