//! A page without its noise, and the hashes by which it is held against others.

use crate::features::unseen::{ICONS, SHOWN};
use crate::features::{Atom, Embed, Features, Figure, Form, LAST_WEEK, Run, mix};
use crate::noise::Noise;

/// The figures behind a link that may count its topics, posts and views. More are a table.
const MOST_COUNTS: u64 = 3;
const FEW_FIGURES: usize = 10;

/// Hashes by which pages are alike; 0 for a page that is like no other.
#[derive(Clone, Copy, Default)]
pub(crate) struct Likenesses {
    /// Of its words and embeds, whatever address it echoes.
    pub(crate) wording: u32,
    /// The same with its figures, icons and number of links; then with the words of its address too, which a page may
    /// have by chance.
    pub(crate) wholes: [u32; 2],
}

pub(crate) struct Steady<'a> {
    pub(crate) page: &'a Features,
    noise: &'a Noise,
    mask: Vec<bool>,
    pub(crate) figures: Vec<Figure>,
}

impl<'a> Steady<'a> {
    pub(crate) fn of(page: &'a Features, noise: &'a Noise) -> Self {
        let mask = noise.mask(&page.text.runs);
        let figures = page.text.figures.iter().filter(|figure| mask.get(figure.run as usize) != Some(&true));
        Self { figures: figures.copied().collect(), page, noise, mask }
    }

    pub(crate) fn each_atom(&self, mut each: impl FnMut(Atom)) {
        self.each_stretch(|atoms| atoms.iter().copied().for_each(&mut each));
    }

    pub(crate) fn each_stretch(&self, mut each: impl FnMut(&[Atom])) {
        let (text, mut start) = (&self.page.text, 0);
        for (run, _) in text.runs.iter().zip(&self.mask).enumerate().filter(|(_, (_, is_noise))| **is_noise) {
            let noisy_from = run.checked_sub(1).map_or(0, |before| text.runs[before].end as usize);
            each(&text.atoms[start..noisy_from]);
            start = text.runs[run].end as usize;
        }
        each(&text.atoms[start..]);
    }

    /// Puts its atoms in the place of another page's, and gives the weight of those which that lacked.
    pub(crate) fn replace(&self, other: &mut Vec<u32>) -> u32 {
        let (mut own, mut weight) = (Vec::with_capacity(self.page.text.atoms.len()), 0);
        self.each_atom(|atom| {
            own.push(atom.id());
            weight +=
                atom.weight() * u32::from(!other.is_empty() && other.binary_search(&atom.id()).is_err());
        });
        own.sort_unstable();
        *other = own;
        weight
    }

    pub(crate) fn embeds(&self) -> impl Iterator<Item = &Embed> {
        self.page.embeds.iter().filter(|embed| !self.noise.embeds.contains(&embed.place))
    }

    fn runs(&self) -> impl Iterator<Item = &Run> + Clone {
        let runs = self.page.text.runs.iter().enumerate();
        runs.filter(|(at, _)| self.mask.get(*at) != Some(&true)).map(|(_, run)| run)
    }

    /// Each with its place.
    fn unseen(&self) -> impl Iterator<Item = (usize, u32)> {
        // A month's icons are its moons and its weekends.
        let ignored = self.noise.unseen | u32::from(self.page.text.counts_days) << ICONS;
        self.page.unseen.plain.iter().copied().enumerate().filter(move |(at, _)| ignored >> at & 1 == 0)
    }

    /// A hash of its ids, unless it is a month's page.
    pub(crate) fn opaque_print(&self) -> Option<u32> {
        let parts =
            self.page.unseen.opaque.iter().enumerate().filter(|(at, _)| self.noise.opaque >> at & 1 == 0);
        (!self.page.text.counts_days)
            .then(|| parts.fold(2, |hash, (_, part)| mix(hash, (*part).into())) as u32)
    }

    pub(crate) fn likenesses(&self) -> Likenesses {
        // A folder's or a year's links may be numbers, which have no wording.
        let links = self.runs().filter(|run| run.is_link).count() as u32;
        let fold = |hash: u64, part: u32| mix(hash, part.into());
        let hash_of = |words_of: fn(&Run) -> u32| {
            let words = self.runs().map(words_of).filter(|words| *words != 0);
            words.chain(self.embeds().map(|embed| embed.name ^ embed.query)).fold(0, fold)
        };
        let shown = self.unseen().filter(|(at, _)| *at < SHOWN).map(|(_, part)| part);
        let rest = self.figures.iter().map(|figure| figure.text).chain(shown).fold(links.into(), fold);
        let wording = hash_of(|run| run.wording);
        let echoes = self.runs().any(|run| run.literal != run.wording);
        let literal = if echoes { hash_of(|run| run.literal) } else { wording };
        Likenesses {
            wording: wording as u32 | 1,
            wholes: [wording, literal].map(|words| mix(words, rest) as u32 | 1),
        }
    }

    /// A hash of all that nothing explains, in its order. It tells apart pages that are made of the same parts, as
    /// roll calls are. What could be a calendar's is left out.
    pub(crate) fn print(&self) -> u32 {
        let words = self.runs().filter(|run| run.caption != 0).map(|run| run.wording);
        let figures = self.figures.iter().filter(|figure| figure.value > LAST_WEEK).map(|figure| figure.text);
        words
            .chain(figures)
            .chain(self.unseen().map(|(_, part)| part))
            .fold(0, |hash, part| mix(hash, part.into())) as u32
    }

    /// A hash of its figures, wherever and however often each stands. None for a few small ones, which recur by chance.
    pub(crate) fn set_of_figures(&self) -> Option<u32> {
        let mut texts = Vec::from_iter(self.figures.iter().map(|figure| figure.text));
        texts.sort_unstable();
        texts.dedup();
        let is_telling =
            texts.len() > FEW_FIGURES || self.figures.iter().any(|figure| figure.value > LAST_WEEK);
        is_telling.then(|| texts.into_iter().fold(3, |hash, text| mix(hash, text.into())) as u32)
    }

    /// The same as [`Self::print`], of the words beside dates. A calendar has few such: the names of its days and months.
    pub(crate) fn dated_print(&self) -> u32 {
        self.runs()
            .filter(|run| run.caption == 0 && run.wording != 0)
            .fold(1, |hash, run| mix(hash, run.wording.into())) as u32
    }

    /// Each figure with a hash of the last words before it and of its place behind them, and whether it may count what lies behind a link.
    pub(crate) fn cells(&self) -> impl Iterator<Item = (u64, &Figure, bool)> {
        let (mut read, mut caption, mut place, mut is_link) = (0, 0, 0, false);
        let runs = &self.page.text.runs;
        self.figures.iter().map(move |figure| {
            let is_caption = |at: &usize| runs[*at].caption != 0 && self.mask.get(*at) != Some(&true);
            if let Some(at) = (read..=figure.run as usize).rfind(is_caption) {
                // The records of data all have the same names.
                place *= u64::from(self.page.form == Form::Data || at == read && caption == runs[at].caption);
                (caption, is_link) = (runs[at].caption, runs[at].is_link);
            }
            // Words that may be a date's, such as "Quarter 1", are no caption, and yet begin something else.
            let mut between = runs[read..figure.run as usize].iter().rev().take_while(|run| !run.is_link);
            is_link &= !between.any(|run| run.wording != 0);
            (read, place) = (figure.run as usize, place + 1);
            (mix(caption.into(), place), figure, is_link && place <= MOST_COUNTS)
        })
    }

    /// For each figure, hashes of where it stands behind the last link and before the next words. In a list, one of
    /// them is its own row's, whatever the order.
    pub(crate) fn places_in_rows(&self) -> Vec<[u64; 2]> {
        let runs = &self.page.text.runs;
        let (mut link, mut next, mut read) = (0, 0, 0);
        let same_runs = self.figures.chunk_by(|a, b| a.run == b.run);
        let places = same_runs.flat_map(|figures| {
            let own = figures[0].run as usize;
            link = (read..own).rfind(|at| runs[*at].is_link && runs[*at].literal != 0).unwrap_or(link);
            if next <= own {
                next = (own + 1..runs.len()).find(|at| runs[*at].literal != 0).unwrap_or(runs.len());
            }
            read = own;
            let from = |at: usize| {
                mix(runs.get(at).map_or(0, |run| run.literal.into()), own.wrapping_sub(at) as u64)
            };
            let sides = [link, next].map(from);
            (0..figures.len() as u64).map(move |place| sides.map(|side| !mix(side, place)))
        });
        places.collect()
    }
}
