//! Sorts links into kinds, and says whether one is fetched in its turn or set aside.

use messor_extract::OWN_LABEL;
use messor_extract::tiles::MapTile;
use messor_model::{Cause, Outcome, Role, Trap, Want};
use url::Url;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::Judge;
use crate::family;
use crate::features::{Dated, mix};
use crate::kind::{BRED, Class, DISTINCT, Kind};
use crate::kinds::Draw;
use crate::provenance::{Lineage, Provenance};
use crate::way_back::rest_of;

/// So many thin pages in a row are a loop, whatever their families.
const THIN_LOOP: u8 = 4;
pub(super) const MOST_DETOURS: u8 = 5;
/// Barren pages after which two kinds that name one another are taken for one trap.
const JOINED_AFTER: u32 = 2;
/// Those after which a kind that waits is worth a line in the reports.
const REPORTED_AFTER: u32 = 8;

#[derive(Debug, PartialEq, Eq)]
pub enum Hearing {
    Fetch,
    SetAside,
    /// The same, and the first time that a kind of this family is on evidence.
    PutBack {
        family: String,
        swelling: bool,
    },
}

/// What was fetched of the links that are like one which is left out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    /// Equal for URLs that share it.
    pub id: u32,
    pub sampled: u32,
    pub real: u32,
}

pub(super) fn id_of(family: &str) -> u32 {
    xxh3_64(family.as_bytes()) as u32 | 2
}

pub(super) fn family_of(url: &Url, want: Want) -> u32 {
    id_of(&family::name(url, want == Want::Embed))
}

fn hash_of<'a>(seed: u64, parts: impl IntoIterator<Item = &'a str>) -> u64 {
    parts.into_iter().fold(seed, |hash, part| xxh3_64_with_seed(part.as_bytes(), hash))
}

fn is_barren(kind: &Kind) -> bool {
    kind.is_in_doubt() && kind.run >= JOINED_AFTER && kind.doubt == 0
}

impl Judge {
    fn is_control(&self, named: Provenance, url: &Url) -> bool {
        let Lineage { label, is_sidelined, is_listed, .. } = named.lineage;
        named.is_counter()
            || named.want == Want::Link
                && !is_listed
                && (is_sidelined || url.query().is_some() || self.labels.is_repeated(label))
    }

    pub(super) fn session_place<'a>(&self, url: &'a Url) -> Option<&'a str> {
        let noise =
            || self.families.get(family_of(url, Want::Link)).map_or(0, |family| family.noise.places());
        self.sessions.place_of_copy(url, &self.known, noise)
    }

    /// Whether a link's page was fetched with another way back.
    pub(super) fn is_copy_by_way_back(&self, named: Provenance, url: &Url) -> bool {
        rest_of(url, named.via).is_some_and(|rest| self.known.has(rest))
    }

    /// Whether a link's page was fetched with the same pairs in another order. Values of one name may be a sequence.
    pub(super) fn is_reordered(&self, named: Provenance, url: &Url) -> bool {
        let has_each_name_once =
            || url.query().map(|query| query.split('&').count()) == Some(family::parameters(url).len());
        family::orders(url).is_some_and(|[any, own]| self.known.has(any) && !self.known.has(own))
            && matches!(named.want, Want::Link | Want::Guess)
            && !(named.lineage.is_listed || named.is_urgent || named.is_redirected())
            && has_each_name_once()
    }

    /// Completes the lineage of a link that is about to be queued. `is_new` is whether its URL is.
    pub fn note_link(&mut self, named: Provenance, url: &Url, is_new: bool) -> Lineage {
        let mut lineage = named.lineage;
        if named.is_redirected() || lineage.kind != 0 {
            return lineage;
        }
        if is_new && named.want == Want::Link {
            self.labels.note(lineage.label);
        }
        let adds = named.is_variant(url) && named.keeps_query(url);
        lineage.narrowings = named.narrowings_kept(url).saturating_add(adds.into());
        let is_combination = named.combines(url);
        lineage.narrowings = lineage.narrowings.max(2 * u8::from(is_combination));
        lineage.detours = (lineage.detours + u8::from(!named.is_step(url))).min(MOST_DETOURS);
        let [source, earlier] = lineage.sources.map(|id| self.kinds.get(id));
        if source.or(earlier).is_none() {
            return lineage;
        }
        let (family, is_control) = (family_of(url, named.want), self.is_control(named, url));
        let returns = [source, earlier].iter().flatten().any(|kind| kind.has_family(family));
        let is_loop = returns || lineage.thin_pages >= THIN_LOOP;
        let is_from_bred = source.is_some_and(Kind::is_bred);
        let is_from_control = source.is_some_and(|kind| kind.class == Class::Control);
        let may_be_control = is_control || named.want == Want::Guess;
        lineage.is_bred = match named.want {
            Want::Embed if !is_loop => lineage.from_barren && source.is_some_and(Kind::is_in_doubt),
            // A list's items are no more for each of its sort orders.
            _ if !is_loop && !lineage.from_view && rest_of(url, named.via).is_some() => false,
            _ if (adds || is_combination) && lineage.is_selection() && may_be_control => true,
            _ if lineage.from_view && may_be_control => true,
            _ => lineage.thin_pages > 0 && (is_loop || is_from_bred || is_control && is_from_control),
        };
        // A day that is made on request has its file made so too.
        let is_generated = |source: &Kind| self.families.is_generated(source.family);
        lineage.from_barren &=
            !(source.is_some_and(is_generated) && Dated::of(url).is_some_and(|date| !date.is_month));
        // A folder's sort orders are no further folders.
        let is_own_view = named.is_variant(url) && !is_from_control && !named.via.contains('?');
        lineage.is_listed &= !lineage.from_view && !is_from_bred;
        lineage.is_neighbour = lineage.is_neighbour && !self.is_tab(Provenance { lineage, ..named }, url);
        // In a longer loop, each kind's pages lead to pages that name more.
        let parent = self.kinds.get_mut(lineage.sources[usize::from(!returns)]);
        if let Some(parent) =
            parent.filter(|_| is_new && !is_own_view && (returns || is_loop && named.want != Want::Embed))
        {
            parent.offspring = parent.offspring.saturating_add(1);
        }
        lineage
    }

    /// The kind that a link would found, if the site had none like it.
    pub(super) fn kind_for(&self, named: Provenance, url: &Url) -> Kind {
        let (lineage, family, names) = (named.lineage, family_of(url, named.want), family::parameters(url));
        let source = self.kinds.get(lineage.sources[0]);
        let source_family = source.map_or(0, |source| source.family);
        let own_group = if url.query().is_some() { xxh3_64(url.path().as_bytes()) as u32 } else { family };
        if self.is_reordered(named, url) {
            let id = mix(own_group.into(), Class::Reordered as u64) as u32 | DISTINCT | BRED;
            return Kind { id, class: Class::Reordered, family, group: id, parameters: 2, ..Kind::default() };
        }
        let (class, shape) = if let Some(place) = self.session_place(url) {
            (Class::SessionCopy, hash_of(family.into(), [place]))
        } else if lineage.out_of_soft_404 {
            (Class::OutOfSoft404, 0)
        } else if named.want == Want::Guess {
            // Guesses fail in batches: a script's icon names against the wrong folder, an API's private routes.
            let file = url.path().rsplit('/').next().unwrap_or_default();
            let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
            match named.role {
                // A map has a level of zoom, or lacks it.
                Role::MapTile(_) => {
                    (Class::Guess, hash_of(0, MapTile::of(url).map(MapTile::level).as_deref()))
                }
                _ => {
                    let filters = if lineage.is_selection() { names.len() as u64 } else { 0 };
                    (
                        Class::Guess,
                        hash_of(u64::from(source_family) + filters, [family::top_folder(url), extension]),
                    )
                }
            }
        } else if !self.is_control(named, url) {
            // A calendar's days and its events may have addresses of one shape, but only the events have names.
            let sort = u64::from(lineage.from_view && named.want == Want::Link)
                + 2 * u64::from(lineage.label == OWN_LABEL);
            (Class::Content, mix(family.into(), sort))
        } else if self.labels.is_repeated(lineage.label) {
            let target = names.first().copied().unwrap_or(family::top_folder(url));
            // A button is the same on any page, but each list has a pager of its own.
            let list = u64::from(family) * u64::from(named.is_step(url));
            (Class::Control, hash_of(mix(lineage.label.into(), names.len() as u64 ^ list), [target]))
        } else {
            let sort = u64::from(lineage.is_sidelined) + u64::from(lineage.is_unseen());
            (Class::Control, hash_of(mix(family.into(), sort), names.iter().copied()))
        };
        let is_bred = matches!(class, Class::SessionCopy | Class::OutOfSoft404)
            || (lineage.is_bred || self.was_misled(named)) && !lineage.is_listed;
        // The chain by which a trap was entered is kept apart from the many that branch off it.
        let has_twin = lineage.detours == 0 && self.labels.is_repeated(lineage.label);
        let is_chain = is_bred && !has_twin && named.is_step(url);
        let shape = if is_chain { mix(shape, lineage.detours.into()) } else { shape };
        let shape = shape ^ u64::from(self.is_copy_by_way_back(named, url));
        let leader = source.filter(|source| is_bred && source.is_in_doubt());
        Kind {
            id: mix(shape, class as u64) as u32 & !BRED | DISTINCT | u32::from(is_bred),
            class,
            family,
            label: lineage.label
                * u32::from(class == Class::Control && self.labels.is_repeated(lineage.label)),
            group: leader.map_or(own_group, |leader| leader.group),
            parameters: u8::try_from(names.len()).unwrap_or(u8::MAX),
            is_filter: is_bred && !is_chain && lineage.is_selection(),
            is_chain: named.is_step(url) && !lineage.is_selection(),
            detours: lineage.detours,
            is_from_view: lineage.from_view && named.want != Want::Embed,
            promise: match class {
                Class::Content | Class::Guess if !lineage.from_view || named.want == Want::Embed => u8::MAX,
                Class::Control if !lineage.is_sidelined && !lineage.from_view => 66,
                _ => 0,
            },
            ..Kind::default()
        }
    }

    /// Whether the page that has a link may have passed for new by its noise.
    pub fn was_misled(&self, named: Provenance) -> bool {
        let is_noisy =
            |source: &Kind| self.families.has_noise(source.family) && !self.families.is_sound(source.family);
        named.lineage.from_unchecked
            && named.want != Want::Embed
            && self.kinds.get(named.lineage.sources[0]).is_some_and(is_noisy)
    }

    /// Gives the lineage with the link's kind in it.
    pub fn hear(&mut self, named: Provenance, url: &Url) -> (Lineage, Hearing) {
        if named.is_redirected() && self.kinds.get(named.lineage.kind).is_some() {
            return (named.lineage, Hearing::Fetch);
        }
        let source = self.kinds.get(named.lineage.sources[0]).filter(|source| is_barren(source));
        let is_neighbour = named.lineage.is_neighbour && !self.was_misled(named);
        let (source_group, new) = (source.map(|source| source.group), self.kind_for(named, url));
        let leader = self.kinds.get(named.lineage.sources[0]).filter(|source| source.is_in_doubt());
        let (leader_group, promise) = (leader.map(|leader| leader.group), self.kinds.get(new.id ^ BRED));
        let kind =
            self.kinds.enter(Kind { promise: promise.map_or(new.promise, |twin| twin.promise), ..new });
        let (lineage, group) = (Lineage { kind: kind.id, ..named.lineage }, kind.group);
        let swelling = kind.is_promising() && kind.is_swelling() && named.want == Want::Link;
        let is_needed = matches!(named.want, Want::Seed | Want::Sitemap)
            || named.want == Want::Embed && !kind.is_bred() && !named.is_counter();
        let is_likely =
            kind.is_promising() && kind.class != Class::Control && !kind.is_from_view && !swelling;
        let cannot_wait = named.is_urgent && named.want == Want::Link && kind.run < JOINED_AFTER;
        let is_neighbour = is_neighbour
            && (kind.is_bred() || kind.is_promising())
            && matches!(kind.class, Class::Content | Class::Control);
        let hearing = if is_needed || is_neighbour || is_likely || cannot_wait || named.is_redirected() {
            Hearing::Fetch
        } else if (swelling || kind.run >= REPORTED_AFTER)
            && !std::mem::replace(&mut kind.was_announced, true)
        {
            Hearing::PutBack { family: family::name(url, named.want == Want::Embed), swelling }
        } else {
            Hearing::SetAside
        };
        if kind.is_bred() && kind.offspring == 0 && !kind.multiplies() {
            // One that only hangs from two traps does not make them one.
            kind.group = leader_group.unwrap_or(group);
        } else if let Some(kept) = source_group
            .filter(|&kept| kept != group && kind.is_in_doubt() && !kind.is_promising() && kind.doubt == 0)
        {
            self.kinds.merge_groups(kept, group);
        }
        self.join_chains(lineage.kind);
        (lineage, hearing)
    }

    /// The way back and the way forward are one trap, although neither names the other's pages first.
    fn join_chains(&mut self, id: u32) {
        let is_barren_chain = |kind: &&Kind| kind.is_chain && kind.offspring > 0 && is_barren(kind);
        let Some(own) = self.kinds.get(id).filter(is_barren_chain) else { return };
        let mut chains = self.kinds.all.iter().filter(is_barren_chain);
        if let Some(other) = chains.find(|other| other.family == own.family && other.group != own.group) {
            self.kinds.merge_groups(other.group, own.group);
        }
    }

    /// Whether a URL that was drawn must be heard again, since it has turned out to be of another kind.
    pub fn is_misfiled(&self, draw: Draw, named: Provenance, url: &Url) -> bool {
        self.kinds.get(draw.kind).is_none_or(|kind| match kind.class {
            // It was put back in state version 2.
            _ if kind.id == 0 => true,
            Class::Failing => kind.run == 0,
            Class::SessionCopy => self.session_place(url).is_none(),
            _ if !kind.is_bred() && !named.lineage.is_listed && self.was_misled(named) => true,
            class if class != Class::Reordered && self.is_reordered(named, url) => true,
            _ if self.is_early_button(draw, named, url) => true,
            _ if !kind.is_overflow() && self.is_copy_by_way_back(named, url) => {
                self.kind_for(named, url).id | BRED != kind.id | BRED
            }
            _ => self.session_place(url).is_some(),
        })
    }

    /// Whether a draw leaves out a link that was heard before its label proved a button's. Its like may have been real.
    pub fn is_early_button(&self, draw: Draw, named: Provenance, url: &Url) -> bool {
        let is_mixed = |kind: &Kind| kind.class == Class::Control && !kind.is_overflow();
        draw.is_left_out
            && self.labels.is_repeated(named.lineage.label)
            && self.kinds.get(draw.kind).is_some_and(is_mixed)
            && self.kind_for(named, url).id | BRED != draw.kind | BRED
    }

    /// For a URL that a draw leaves out.
    pub fn verdict(&self, draw: Draw, named: Provenance, url: &Url) -> (Outcome, Sample) {
        let unknown = Kind::default();
        let kind = self.kinds.get(draw.kind).unwrap_or(&unknown);
        let as_trap = matches!(kind.class, Class::Content | Class::Control) && !self.kinds.is_exposed(kind);
        let (sampled, real) = self.kinds.sample_of(kind, as_trap);
        let family = family::name(url, named.want == Want::Embed);
        let sample = Sample { id: if as_trap { kind.group } else { kind.id | BRED }, sampled, real };
        let trap = match kind.class {
            Class::Failing if kind.is_blocked => return (Outcome::Unreached(Cause::FolderBlocked), sample),
            Class::Failing => return (Outcome::Unreached(Cause::FolderFails), sample),
            Class::Guess => Trap::FailedGuesses(kind.run.max(self.kinds.run_of_group(kind.group))),
            Class::OutOfSoft404 => Trap::Soft404,
            Class::SessionCopy => {
                let place = self.session_place(url).unwrap_or_default();
                Trap::Session { after: place.chars().take(100).collect() }
            }
            _ if as_trap => Trap::Barren { family, run: self.kinds.run_of_group(kind.group) },
            _ => Trap::View { family, sampled },
        };
        (Outcome::Trap(trap), sample)
    }

    /// The family of the verdict that a URL was left out by.
    pub fn family_left_out(&self, named: Provenance, url: &Url) -> String {
        match self.verdict(Draw { ticket: 0, is_left_out: true, kind: named.lineage.kind }, named, url).0 {
            Outcome::Trap(trap) => trap.family().to_owned(),
            _ => String::new(),
        }
    }

    /// For a URL that a limit leaves out: how the links like it have gone.
    pub fn prospects(&self, named: Provenance, url: &Url) -> Sample {
        let id =
            self.kinds.get(named.lineage.kind).map_or_else(|| self.kind_for(named, url).id, |kind| kind.id);
        let kinds = [id, id ^ BRED].map(|id| self.kinds.get(id));
        let sum = |count: fn(&Kind) -> u32| kinds.iter().flatten().copied().map(count).sum();
        Sample { id: id | BRED, sampled: sum(|kind| kind.sample.0), real: sum(|kind| kind.sample.1) }
    }
}
