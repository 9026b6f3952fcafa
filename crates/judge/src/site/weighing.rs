//! Weighs one page or file: whether what is new in it is content, or only the trimmings of a view.

use messor_model::{Discovery, Want};
use url::Url;

use super::Judge;
use super::lessons::{Fetched, Lesson, Response, hash_of};
use super::news::Reading;
use crate::families::Difference;
use crate::family::last_name;
use crate::features::{Features, Form, counter_of};
use crate::kind::{BRED, Class, Kind, Yield};
use crate::novelty::{CLEAR, News};
use crate::session_ids::seen_key;
use crate::signs::{Habits, Sign};

/// A page that has been read, with what is known of it.
#[derive(Clone, Copy)]
struct Case<'a> {
    fetched: Fetched<'a>,
    kind: &'a Kind,
    page: &'a Features,
    found: &'a [Discovery],
    sign: Sign,
    /// Whether it is likely to be another page rearranged.
    is_view: bool,
    reading: Reading,
}

impl Case<'_> {
    fn is_selection(&self) -> bool {
        self.fetched.named.lineage.is_selection()
    }

    /// Whether it is a short entry or a report's further table, and no page of the site reads the same.
    fn is_like_none(&self) -> bool {
        let (Fetched { named, url, .. }, Reading { news, .. }) = (self.fetched, self.reading);
        // A table's other cell, which a reader picks from the same page.
        let is_other_cell = || {
            news.figures == news.all()
                && !self.reading.is_other_selection
                && named.is_variant(url)
                && named.has_same_names(url)
        };
        self.reading.difference == Difference::FromAll
            && (news.figures >= CLEAR
                || self.kind.offspring == 0 && !self.is_selection() && !named.lineage.from_view
                || is_other_cell())
    }

    /// A filter's or a sort order's pages differ too, but by what their addresses say.
    fn has_own_address(&self) -> bool {
        let (Fetched { named, url, .. }, kind) = (self.fetched, self.kind);
        named.is_step(url) && named.lineage.narrowings == 0
            || kind.parameters <= 1 && !self.is_selection() && (kind.offspring == 0 || !named.descends(url))
            // A real page's tabs are as few as such pages.
            || kind.offspring == 0
                && !named.lineage.from_barren
                && self.reading.difference == Difference::FromAll
                && varies_one_parameter(url, self.found)
    }
}

/// Whether a page offers other values for one parameter at most. A list has several: its page, its order and its filters.
fn varies_one_parameter(url: &Url, found: &[Discovery]) -> bool {
    let own = Vec::from_iter(url.query_pairs());
    let variants = found
        .iter()
        .map(|found| &found.url)
        .filter(|other| other.path() == url.path() && other.query_pairs().count() >= own.len());
    let mut varied =
        variants.flat_map(Url::query_pairs).filter(|pair| !own.contains(pair)).map(|(name, _)| name);
    varied.next().is_none_or(|first| varied.all(|name| name == first))
}

/// Stands for the fact that a page only shows what others have, in another order or selection.
fn as_rearranged(page: &str) -> u32 {
    !hash_of(page)
}

impl Judge {
    /// Whether a control is named after another page, as the history, the diff or the old revision of a file is.
    fn is_named_after_another(&mut self, fetched: Fetched, kind: &Kind) -> bool {
        let name = last_name(fetched.url);
        let is_known = name.contains(char::is_alphabetic) && !self.known.add(hash_of(name));
        let differs = is_known && ![0, hash_of(name)].contains(&kind.last.name);
        let names_vary = self.kinds.get_mut(kind.id).is_some_and(|kind| {
            kind.names_vary |= differs;
            kind.names_vary
        });
        is_known && names_vary && kind.class == Class::Control && !fetched.is_counted
    }

    fn sign_of(&mut self, fetched: Fetched, kind: &Kind, page: &Features, response: Response) -> Sign {
        let Fetched { named, family, .. } = fetched;
        let is_copy = self.families.get(family).is_some_and(|family| family.borrows);
        let marks = page.marks;
        if kind.class == Class::Content && page.form == Form::Page && named.want != Want::Embed {
            // One page that is indexed shows that the others are marked on purpose.
            let is_unindexed =
                (marks.noindex || marks.is_alias) && (self.habits.is_unindexed || self.witness.is_empty());
            self.habits = Habits { sets_cookies: response.may_record_act, is_unindexed };
        }
        match kind.class {
            Class::Control => self.clues(fetched, response).of_response(page, response.found, is_copy),
            Class::Guess if page.form == Form::Data && (named.lineage.from_view || marks.noindex) => {
                Sign::View
            }
            _ if marks.noindex && marks.nofollow && !self.habits.is_unindexed => Sign::View,
            _ => Sign::None,
        }
    }

    fn case_of<'a>(
        &mut self,
        fetched: Fetched<'a>,
        kind: &'a Kind,
        page: &'a Features,
        response: Response<'a>,
    ) -> Case<'a> {
        let Fetched { named, url, .. } = fetched;
        // Sites mark their pagers as they do their views, and the next page may differ by no more than a figure.
        let is_same_button = named.lineage.sources[0] | BRED == kind.id | BRED && !kind.multiplies();
        let is_further = match named.is_variant(url) {
            true => named.has_same_names(url),
            false => kind.last.family == fetched.family && !kind.names_vary && !named.keeps_name(url),
        };
        let is_step = named.is_step(url);
        let leads_on = is_step || is_same_button && is_further;
        let sign = match self.sign_of(fetched, kind, page, response) {
            Sign::Hint | Sign::View if is_step && !named.lineage.from_view && page.form == Form::Page => {
                Sign::None
            }
            Sign::View if leads_on && page.form != Form::Data => Sign::Hint,
            sign => sign,
        };
        let is_apart = self.is_named_after_another(fetched, kind)
            || named.lineage.from_view && kind.class != Class::Content;
        let is_view = is_apart && !leads_on || sign > Sign::Hint && kind.class != Class::Content;
        let reading = self.read(fetched, kind, page, is_view);
        Case { fetched, kind, page, found: response.found, sign, is_view, reading }
    }

    /// What counts of the news in a page that its site marks as a view, if it may be more than that.
    fn weight_of_view(&self, case: &Case) -> Option<u32> {
        let Case { fetched, kind, page, reading: Reading { news, .. }, .. } = *case;
        if !kind.is_bred() && news.figures >= CLEAR {
            // A tab of measures or prices. Each page has one such at most, so they end.
            Some(news.strictly().max(news.figures))
        } else if !kind.is_bred() && news.phrases >= CLEAR && fetched.is_counted {
            // A version with an amended sentence, whose words the site has elsewhere.
            Some(news.things + news.phrases)
        } else if kind.may_fill && news.all() >= CLEAR && !self.known.is_empty_page(page) {
            // Its like were empty, so it is no copy.
            Some(news.all())
        } else if case.is_like_none() && !self.families.is_generated(fetched.family) {
            // That keeps its kind going only while most have as much.
            Some(news.strictly().max((news.things + news.figures).min(CLEAR - 1)))
        } else {
            None
        }
    }

    fn weight_of(&self, case: &Case) -> u32 {
        let Case { fetched: Fetched { named, url, family, .. }, kind, page, sign, .. } = *case;
        let Reading { news, is_other_selection, .. } = case.reading;
        let has_two_filters = named.lineage.narrowings == 1 && kind.parameters > 1 && !named.is_step(url);
        if page.form == Form::File && named.is_printout(url) && self.known.has(as_rearranged(named.via)) {
            // No two are the same file, whatever they show.
            0
        } else if page.form == Form::Data && sign > Sign::Hint {
            // Its markup and its ids would pass for phrases and figures.
            News { things: news.things / 4, ..News::default() }.strictly()
        } else if sign == Sign::View
            && let Some(weight) = self.weight_of_view(case)
        {
            weight
        } else if case.is_view || self.families.is_generated(family) {
            news.strictly()
        } else if has_two_filters && is_other_selection && news.all() < CLEAR {
            // A numbered filter that follows its sibling passes for a further page, so two filters may count as one.
            news.things
        } else if case.is_selection() && is_other_selection && news.figures < CLEAR {
            // A figure beside other pages' items is their count.
            news.strictly().max(news.things)
        } else if case.is_selection() {
            news.strictly().max(news.things + news.figures)
        } else {
            news.all()
        }
    }

    /// For a page with nothing new. A viewer's pages read alike, or only count on, and their files are their content.
    fn is_rearranged(&self, case: &Case) -> bool {
        let (Fetched { named, url, family, .. }, reading) = (case.fetched, case.reading);
        let differs = reading.is_other_selection
            || matches!(reading.difference, Difference::FromTheLast | Difference::FromAll)
            || self.families.get(family).is_some_and(|family| family.borrows);
        differs && named.is_variant(url) && !named.is_step(url)
    }

    /// Whether a page with nothing new is still no evidence against its kind.
    fn is_varied(&mut self, case: &Case) -> bool {
        !case.is_view
            && case.sign == Sign::None
            && case.has_own_address()
            && matches!(case.kind.class, Class::Content | Class::Control)
            && self.families.enter(case.fetched.family).excuses(case.reading.difference)
    }

    fn is_further_page(&self, case: &Case) -> bool {
        let Fetched { named, url, family, .. } = case.fetched;
        let source = self.kinds.get(named.lineage.sources[0]);
        let continues = source.is_some_and(|source| source.has_family(family)) && !named.lineage.is_sidelined;
        let is_filter = case.is_selection() && named.keeps_query(url) && counter_of(url) != Some(2);
        case.reading.is_own_page
            && (!case.is_view || continues)
            && !is_filter
            && case.kind.class != Class::SessionCopy
    }

    fn yield_of(&mut self, case: &Case, weight: u32, is_varied: bool) -> Yield {
        let kind = case.kind;
        match weight {
            0 if case.page.form == Form::Shell && !kind.is_bred() => Yield::Unknown,
            0 if self.is_further_page(case) => Yield::Rearranged,
            0 if is_varied => Yield::Unknown,
            0 => Yield::Barren {
                repeats: case.reading.is_other_selection | self.names_own_views(case.fetched.url, case.found),
            },
            // Among dead links, an item that answers with anything of its own is what its list is for.
            _ if kind.last.is_dead && kind.offspring == 0 && !case.is_view => Yield::Real(weight.max(CLEAR)),
            _ => Yield::Real(weight),
        }
    }

    /// For a page with too little to earn them credit.
    fn keep_sources_going(&mut self, case: &Case, weight: u32, is_varied: bool) {
        let Case { fetched: Fetched { named, family, .. }, is_view, reading, .. } = *case;
        // Items that each differ a little are what their list is for, however bare its own pages are.
        let differs =
            is_varied && matches!(reading.difference, Difference::FromAll | Difference::BesideDates);
        let has_phrase = (2..CLEAR).contains(&weight) && reading.news.phrases > 0 && !is_view;
        let has_word = (1..CLEAR).contains(&weight) && case.kind.has_faint_items() && !is_view;
        if differs || has_phrase || has_word {
            let list = self.kinds.get_mut(named.lineage.sources[0]).filter(|list| !list.has_family(family));
            list.into_iter().for_each(Kind::recover);
        }
        // Few combinations may have a table, and each choice's link is a kind of its own.
        if reading.has_new_values && !reading.is_other_selection && !is_view && weight >= CLEAR {
            self.kinds.filters_of(case.kind.group).for_each(Kind::end_run);
        }
        // A figure of its own keeps the filters going that lead to it.
        if case.is_selection() && (1..CLEAR).contains(&weight) && !reading.is_other_selection && !is_view {
            for id in named.lineage.sources {
                self.kinds.get_mut(id).filter(|source| source.is_filter).into_iter().for_each(Kind::recover);
            }
        }
    }

    /// Noise matters where it could keep a trap going, or pass dead pages off as real.
    fn may_noise_matter(&self, case: &Case, weight: u32) -> bool {
        let (Fetched { named, url, .. }, kind) = (case.fetched, case.kind);
        kind.is_bred()
            || weight * 2 < kind.heaviest
            || kind.offspring > 0
            || kind.class == Class::Control
                && (case.is_view || case.reading.is_other_selection || named.is_variant(url))
            || self.kinds.get(named.lineage.sources[0]).is_some_and(|source| source.offspring > 0)
    }

    pub(super) fn weigh(
        &mut self,
        fetched: Fetched,
        kind: &Kind,
        page: &Features,
        response: Response,
        lesson: &mut Lesson,
    ) -> (Yield, Sign) {
        self.known.make_room(response.room, page);
        if self.witness.is_empty() && page.form == Form::Page {
            self.known.add_template(page);
        }
        let (case, url) = (self.case_of(fetched, kind, page, response), fetched.url);
        self.families.enter(fetched.family).note_date(fetched.date, kind, response.today);
        if case.reading.difference > Difference::BesideDates {
            self.families.enter(fetched.family).note_month(
                fetched.date,
                kind,
                case.reading.news,
                response.today,
            );
        }
        let weight = self.weight_of(&case);
        let noise = &self.families.enter(fetched.family).noise;
        let noisy = page.embeds.iter().filter(|embed| noise.embeds.contains(&embed.place));
        lesson.noisy_embeds = noisy.map(|embed| embed.key).collect();
        if page.form == Form::Page {
            self.sessions.learn(url, weight < CLEAR, response.found, &mut self.known, noise.places());
        }
        let is_varied = weight == 0 && self.is_varied(&case);
        let what = self.yield_of(&case, weight, is_varied);
        self.keep_sources_going(&case, weight, is_varied);
        if weight == 0 && self.is_rearranged(&case) {
            self.known.add(as_rearranged(url.as_str()));
        }
        lesson.has_a_little = case.reading.has_a_little && weight > 0;
        lesson.is_unique = case.reading.difference == Difference::FromAll;
        lesson.differs = is_varied && case.reading.difference >= Difference::Opaque;
        let is_trusted = (is_varied || matches!(what, Yield::Real(_) | Yield::Rearranged))
            && (!self.kinds.is_first(kind) || kind.is_bred());
        if is_trusted && response.may_probe && page.form != Form::File && self.may_noise_matter(&case, weight)
        {
            let again = self.families.trust(fetched.family, url, page, weight, case.sign);
            lesson.probes.extend(again.map(|url| (url, Want::SecondLook)));
        }
        (what, case.sign)
    }

    /// Whether a page has several controls that are named after it or lie below it, and that no such page had before.
    fn names_own_views(&mut self, url: &Url, found: &[Discovery]) -> bool {
        let is_own = |found: &&Discovery| {
            self.labels.is_repeated(found.label)
                && (last_name(&found.url) == last_name(url) || found.url.path().starts_with(url.path()))
        };
        let views = found.iter().filter(is_own).filter(|found| found.url != *url);
        views.filter(|found| self.known.add(seen_key(&found.url) as u32)).count() > 1
    }
}
