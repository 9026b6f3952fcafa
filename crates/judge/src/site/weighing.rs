//! Weighs one page or file: what is new in it, and whether that is content or only the trimmings of a view.

use messor_model::{Discovery, Want};
use url::Url;

use super::Judge;
use super::lessons::{Fetched, Lesson, Response, hash_of};
use crate::families::Difference;
use crate::family::{self, last_name};
use crate::features::{Dated, Features, Form, counter_of};
use crate::kind::{BRED, Class, Kind, Yield};
use crate::novelty::{CLEAR, News, RICH};
use crate::session_ids::seen_key;
use crate::signs::{Habits, Sign};
use crate::steady::Steady;

pub(super) struct Reading {
    pub(super) news: News,
    /// Whether most of it is new to its family, where that is in question.
    is_own_page: bool,
    /// Whether it shows much that its family's last thin page did not. Dead pages read alike.
    is_other_selection: bool,
    /// Whether little is new, but more than the names of days and months could be.
    has_a_little: bool,
    difference: Difference,
}

/// Whether one number in its query picks a page, a year or a version of something.
fn is_counted(url: &Url) -> bool {
    family::name(url, false).ends_with("=#")
}

/// Whether a page offers other values for one parameter at most. A list has several: its page, its order and its filters.
fn is_tab(url: &Url, found: &[Discovery]) -> bool {
    let own = Vec::from_iter(url.query_pairs());
    let variants = found
        .iter()
        .map(|found| &found.url)
        .filter(|other| other.path() == url.path() && other.query_pairs().count() >= own.len());
    let mut varied =
        variants.flat_map(Url::query_pairs).filter(|pair| !own.contains(pair)).map(|(name, _)| name);
    varied.next().is_none_or(|first| varied.all(|name| name == first))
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
        let is_selection = named.lineage.narrowings > 1;
        let mut news = self.known.weigh(&steady, is_view || is_selection, is_in_question);
        // Lists name this item by its id, which is no news there.
        if page.form == Form::Data && last_name(url).parse::<u64>().is_ok() {
            self.known.add(hash_of(last_name(url)));
        }
        let values = (page.form == Form::Data).then(|| self.known.weigh_values(&steady));
        news.figures = values.filter(|_| is_selection && !named.is_step(url)).unwrap_or(news.figures);
        // Another address explains other figures of the same text, and the rest then stand in other cells.
        news.figures *= u32::from(self.known.add(page.text.whole));
        let is_own_page =
            is_in_question && family.is_own_page(self.known.weigh_within(family.id, &steady), news.all());
        let is_other_selection =
            is_in_question && news.all() < RICH && steady.replace(&mut family.last_thin) > RICH;
        let difference = match is_in_question.then(|| steady.print()) {
            Some(print) if family.add_print(print) && !family.is_generated => {
                if self.known.add(print) {
                    Difference::FromAll
                } else {
                    Difference::FromTheLast
                }
            }
            Some(_) if !family.is_generated && self.known.add(steady.dated_print()) => {
                Difference::BesideDates
            }
            // Where pages have had something to read, one without is empty, whatever its ids.
            Some(_)
                if !family.is_generated
                    && family.most_shown < RICH
                    && steady.opaque_print().is_some_and(|print| self.known.add(print)) =>
            {
                Difference::Opaque
            }
            _ => Difference::None,
        };
        let has_a_little = (1..RICH).contains(&news.all())
            && (self.known.add(!steady.print()) || news.things + news.figures >= CLEAR);
        family.noise = noise;
        family.is_sound |= news.all() >= RICH;
        Reading { news, is_own_page, is_other_selection, has_a_little, difference }
    }

    /// Whether a control is named after another page, as the history, the diff or the old revision of a file is.
    fn is_named_after_another(&mut self, url: &Url, kind: &Kind) -> bool {
        let name = last_name(url);
        let is_known = name.contains(char::is_alphabetic) && !self.known.add(hash_of(name));
        let differs = is_known && ![0, hash_of(name)].contains(&kind.last.name);
        let names_vary = self.kinds.get_mut(kind.id).is_some_and(|kind| {
            kind.names_vary |= differs;
            kind.names_vary
        });
        is_known && names_vary && kind.class == Class::Control && !is_counted(url)
    }

    fn sign_of(&mut self, fetched: Fetched, kind: &Kind, page: &Features, response: Response) -> Sign {
        let Fetched { named, url, family, .. } = fetched;
        let is_copy = self.families.get(family).is_some_and(|family| family.borrows);
        let marks = page.marks;
        if kind.class == Class::Content && page.form == Form::Page && named.want != Want::Embed {
            // One page that is indexed shows that the others are marked on purpose.
            let is_unindexed =
                (marks.noindex || marks.is_alias) && (self.habits.is_unindexed || self.witness.is_empty());
            self.habits = Habits { sets_cookies: response.may_record_act, is_unindexed };
        }
        match kind.class {
            Class::Control => self.clues(named, url, response).of_response(page, response.found, is_copy),
            Class::Guess if page.form == Form::Data && (named.lineage.from_view || marks.noindex) => {
                Sign::View
            }
            _ if marks.noindex && marks.nofollow && !self.habits.is_unindexed => Sign::View,
            _ => Sign::None,
        }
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
        let Fetched { named, url, family: family_id, date } = fetched;
        let lineage = named.lineage;
        // Sites mark their pagers as they do their views, and the next page may differ by no more than a figure.
        let is_same_button = lineage.sources[0] | BRED == kind.id | BRED && !kind.multiplies();
        let leads_on =
            named.is_step(url) || is_same_button && named.is_variant(url) && named.has_same_names(url);
        let sign = match self.sign_of(fetched, kind, page, response) {
            Sign::View if leads_on && page.form != Form::Data => Sign::Hint,
            sign => sign,
        };
        let is_apart =
            self.is_named_after_another(url, kind) || lineage.from_view && kind.class != Class::Content;
        let is_view = is_apart && !leads_on || sign > Sign::Hint && kind.class != Class::Content;
        let Reading { news, is_own_page, is_other_selection, has_a_little, difference } =
            self.read(fetched, kind, page, is_view);
        let is_selection = lineage.narrowings > 1;
        let has_two_filters = lineage.narrowings == 1 && kind.parameters > 1 && !named.is_step(url);
        let family = self.families.enter(family_id);
        family.note_date(date, kind, response.today);
        // A table's other cell, which a reader picks from the same page.
        let is_other_cell = || {
            news.figures == news.all()
                && !is_other_selection
                && named.is_variant(url)
                && named.has_same_names(url)
        };
        let is_like_none = difference == Difference::FromAll
            && (news.figures >= CLEAR
                || kind.offspring == 0 && !is_selection && !lineage.from_view
                || is_other_cell());
        let weight = match page.form {
            // Its markup and its ids would pass for phrases and figures.
            Form::Data if sign > Sign::Hint => News { things: news.things / 4, ..News::default() }.strictly(),
            // A tab of measures or prices. Each page has one such at most, so they end.
            _ if sign == Sign::View && !kind.is_bred() && news.figures >= CLEAR => {
                news.strictly().max(news.figures)
            }
            // A version with an amended sentence, whose words the site has elsewhere.
            _ if sign == Sign::View && !kind.is_bred() && news.phrases >= CLEAR && is_counted(url) => {
                news.things + news.phrases
            }
            // Its like were empty, so it is no copy.
            _ if sign == Sign::View
                && kind.may_fill
                && news.all() >= CLEAR
                && !self.known.is_empty_page(page) =>
            {
                news.all()
            }
            // A short entry, or a report's further table. That keeps its kind going only while most have as much.
            _ if sign == Sign::View && is_like_none && !family.is_generated => {
                news.strictly().max((news.things + news.figures).min(CLEAR - 1))
            }
            _ if is_view || family.is_generated => news.strictly(),
            // A numbered filter that follows its sibling passes for a further page, so two filters may count as one.
            _ if has_two_filters && is_other_selection && news.all() < CLEAR => news.things,
            // A figure beside other pages' items is their count.
            _ if is_selection && is_other_selection && news.figures < CLEAR => {
                news.strictly().max(news.things)
            }
            _ if is_selection => news.strictly().max(news.things + news.figures),
            _ => news.all(),
        };
        lesson.has_a_little = has_a_little && weight > 0;
        let noisy = page.embeds.iter().filter(|embed| family.noise.embeds.contains(&embed.place));
        lesson.noisy_embeds = noisy.map(|embed| embed.key).collect();
        if page.form == Form::Page {
            self.sessions.learn(url, weight < CLEAR, response.found, &mut self.known, family.noise.places());
        }
        let source = self.kinds.get(lineage.sources[0]);
        let continues = source.is_some_and(|source| source.has_family(family_id)) && !lineage.is_sidelined;
        let is_filter = is_selection && named.keeps_query(url) && counter_of(url) != Some(2);
        let is_further_page =
            is_own_page && (!is_view || continues) && !is_filter && kind.class != Class::SessionCopy;
        // Noise matters where it could keep a trap going, or pass dead pages off as real.
        let may_be_noise = kind.is_bred()
            || weight * 2 < kind.heaviest
            || kind.offspring > 0
            || kind.class == Class::Control && (is_view || is_other_selection || named.is_variant(url))
            || source.is_some_and(|source| source.offspring > 0);
        // A filter's or a sort order's pages differ too, but by what their addresses say.
        let is_own_address = named.is_step(url) && lineage.narrowings == 0
            || kind.parameters <= 1 && !is_selection && (kind.offspring == 0 || !named.descends(url))
            // A real page's tabs are as few as such pages.
            || kind.offspring == 0
                && !lineage.from_barren
                && difference == Difference::FromAll
                && is_tab(url, response.found);
        let is_varied = weight == 0
            && !is_view
            && sign == Sign::None
            && is_own_address
            && matches!(kind.class, Class::Content | Class::Control)
            && self.families.enter(family_id).excuses(difference);
        let what = match weight {
            0 if is_varied && !is_further_page => Yield::Unknown,
            0 if page.form == Form::Shell && !kind.is_bred() => Yield::Unknown,
            0 if is_further_page => Yield::Rearranged,
            0 => Yield::Barren { repeats: is_other_selection | self.names_own_views(url, response.found) },
            // Among dead links, an item that answers with anything of its own is what its list is for.
            _ if kind.last.is_dead && kind.offspring == 0 && !is_view => Yield::Real(weight.max(CLEAR)),
            _ => Yield::Real(weight),
        };
        // Items that each differ a little are what their list is for, however bare its own pages are.
        let differs = is_varied && matches!(difference, Difference::FromAll | Difference::BesideDates);
        lesson.differs = is_varied && difference >= Difference::Opaque;
        let has_phrase = (2..CLEAR).contains(&weight) && news.phrases > 0 && !is_view;
        if (differs || has_phrase)
            && let Some(list) =
                self.kinds.get_mut(lineage.sources[0]).filter(|list| !list.has_family(family_id))
        {
            list.recover();
        }
        // A figure of its own keeps the filters going that lead to it.
        if is_selection && (1..CLEAR).contains(&weight) && !is_other_selection && !is_view {
            for id in lineage.sources {
                self.kinds.get_mut(id).filter(|source| source.is_filter).into_iter().for_each(Kind::recover);
            }
        }
        let is_trusted = (is_varied || matches!(what, Yield::Real(_) | Yield::Rearranged))
            && (!kind.is_first() || kind.is_bred());
        if may_be_noise && is_trusted && response.may_probe && page.form != Form::File {
            let again = self.families.trust(family_id, url, page, weight, sign);
            lesson.probes.extend(again.map(|url| (url, Want::SecondLook)));
        }
        (what, sign)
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
