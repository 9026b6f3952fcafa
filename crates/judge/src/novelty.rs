//! Weighs a response against all that its site has shown so far.
//!
//! A difference is content unless it is explained: by the address, by the site's other pages, or as noise.

use std::collections::VecDeque;

use crate::features::unseen::{ICONS, SHOWN};
use crate::features::{Atom, Embed, Features, Figure, LAST_WEEK, Run, mix};
use crate::id_set::IdSet;
use crate::noise::Noise;

/// The weight of two new words, three figures or an embed. Less is often a month's name or a count.
pub(crate) const CLEAR: u32 = 6;
/// That of a sentence, a table or a file.
pub(crate) const RICH: u32 = 24;
const FIGURE: u32 = 2;
/// The figures behind a link that may count its topics, posts and views. More are a table.
const MOST_COUNTS: u64 = 3;
const LOOKED_UP_AT_ONCE: usize = 128;
/// The pages of a family whose figures are held against their addresses, and how many figures they may have.
const SERIES: (usize, usize) = (4, 256);

/// The weight of what no page of the site had before.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct News {
    /// Words, embeds and files.
    pub(crate) things: u32,
    /// Known words in a new order.
    pub(crate) phrases: u32,
    pub(crate) figures: u32,
}

impl News {
    pub(crate) fn all(self) -> u32 {
        self.things + self.phrases + self.figures
    }

    /// For a page that is likely to be another's rearranged: any such page has a new heading or count.
    pub(crate) fn strictly(self) -> u32 {
        let at_least = |weight: u32, least: u32| if weight >= least { weight } else { 0 };
        at_least(self.things, CLEAR) + at_least(self.phrases, RICH) + at_least(self.figures, RICH)
    }
}

/// The last pages of a family, each with the number in its address and its figures.
#[derive(Debug, Default)]
pub(crate) struct Series(VecDeque<(i64, Vec<u32>)>);

impl Series {
    /// Takes out the figures that grow with the address, as "results 41 to 60" does.
    pub(crate) fn explain(&mut self, counter: i64, figures: &mut Vec<Figure>) {
        if figures.is_empty() || figures.len() > SERIES.1 {
            return;
        }
        let values: Vec<u32> = figures.iter().map(|figure| figure.value).collect();
        let alike: Vec<_> =
            self.0.iter().filter(|(at, own)| own.len() == values.len() && *at != counter).collect();
        let is_in_line = |place: usize| {
            let slope = |(at, own): &(i64, Vec<u32>)| {
                (i128::from(values[place]) - i128::from(own[place]), i128::from(counter - at))
            };
            (1..alike.len()).flat_map(|b| (0..b).map(move |a| (a, b))).any(|(a, b)| {
                let ((rise, run), (other_rise, other_run)) = (slope(alike[a]), slope(alike[b]));
                rise != 0 && run != other_run && rise * other_run == other_rise * run
            })
        };
        let mut places = 0..;
        figures.retain(|_| !places.next().is_some_and(is_in_line));
        self.0.truncate(SERIES.0 - 1);
        self.0.push_front((counter, values));
    }
}

/// Hashes by which pages are alike; 0 for a page that is like no other.
#[derive(Clone, Copy, Default)]
pub(crate) struct Likenesses {
    /// Of its words and embeds, whatever address it echoes.
    pub(crate) wording: u32,
    /// The same with its figures, icons and number of links; then with the words of its address too, which a page may
    /// have by chance.
    pub(crate) wholes: [u32; 2],
}

/// A page without its noise.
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

    fn each_atom(&self, mut each: impl FnMut(Atom)) {
        self.each_stretch(|atoms| atoms.iter().copied().for_each(&mut each));
    }

    fn each_stretch(&self, mut each: impl FnMut(&[Atom])) {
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

    fn embeds(&self) -> impl Iterator<Item = &Embed> {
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

    /// The same of the words beside dates. A calendar has few such: the names of its days and months.
    pub(crate) fn dated_print(&self) -> u32 {
        self.runs()
            .filter(|run| run.caption == 0 && run.wording != 0)
            .fold(1, |hash, run| mix(hash, run.wording.into())) as u32
    }

    /// Each figure with a hash of the last words before it and of its place behind them, and whether it may count what lies behind a link.
    fn cells(&self) -> impl Iterator<Item = (u64, &Figure, bool)> {
        let (mut read, mut caption, mut place, mut is_link) = (0, 0, 0, false);
        let runs = &self.page.text.runs;
        self.figures.iter().map(move |figure| {
            let is_caption = |at: &usize| runs[*at].caption != 0 && self.mask.get(*at) != Some(&true);
            if let Some(at) = (read..=figure.run as usize).rfind(is_caption) {
                place *= u64::from(at == read && caption == runs[at].caption);
                (caption, is_link) = (runs[at].caption, runs[at].is_link);
            }
            // Words that may be a date's, such as "Quarter 1", are no caption, and yet begin something else.
            let mut between = runs[read..figure.run as usize].iter().rev().take_while(|run| !run.is_link);
            is_link &= !between.any(|run| run.wording != 0);
            (read, place) = (figure.run as usize, place + 1);
            (mix(caption.into(), place), figure, is_link && place <= MOST_COUNTS)
        })
    }

    /// For each figure, a hash of the next words and of its place before them.
    fn cells_from_behind(&self) -> Vec<u64> {
        let runs = &self.page.text.runs;
        let (mut read, mut caption, mut place) = (runs.len(), 0, 0);
        let mut cells = Vec::from_iter(self.figures.iter().rev().map(|figure| {
            let is_caption = |at: &usize| runs[*at].caption != 0 && self.mask.get(*at) != Some(&true);
            if let Some(at) = (figure.run as usize + 1..read).find(is_caption) {
                (caption, place) = (runs[at].caption, 0);
            }
            (read, place) = (figure.run as usize + 1, place + 1);
            !mix(caption.into(), place)
        }));
        cells.reverse();
        cells
    }
}

/// Hashes of what a site has shown. When `recent` is full it becomes `fading`, and what is not met again before
/// the next turn is forgotten.
#[derive(Debug, Default)]
pub(crate) struct Known {
    recent: IdSet,
    fading: IdSet,
}

impl Known {
    pub(crate) fn has(&self, id: u32) -> bool {
        self.recent.contains(id) || self.fading.contains(id)
    }

    /// Tells whether it is new.
    #[inline]
    pub(crate) fn add(&mut self, id: u32) -> bool {
        self.recent.insert(id) && !self.fading.contains(id)
    }

    /// For a site's first page. What its other pages share with that is their template.
    pub(crate) fn add_template(&mut self, page: &Features) {
        for run in &page.text.runs {
            self.recent.insert(!run.wording);
        }
    }

    pub(crate) fn is_template(&self, wording: u32) -> bool {
        self.has(!wording)
    }

    /// Whether a page has no more than a heading and a sentence beside its site's template.
    pub(crate) fn is_empty_page(&self, page: &Features) -> bool {
        let (mut start, mut own) = (0, 0);
        page.text.runs.iter().all(|run| {
            let atoms = &page.text.atoms[std::mem::replace(&mut start, run.end as usize)..run.end as usize];
            if !run.is_link && !self.is_template(run.wording) {
                own += atoms.iter().map(|atom| atom.weight()).sum::<u32>();
            }
            own < 2 * RICH
        })
    }

    /// `room` is how much the site may remember.
    pub(crate) fn make_room(&mut self, room: usize, page: &Features) {
        if self.recent.len() > room.max(page.text.atoms.len()) {
            self.fading = std::mem::take(&mut self.recent);
        }
    }

    /// `is_view` is whether the page is likely another's rearranged. There, a figure behind a link counts what lies
    /// behind that, and a jumble is an id.
    pub(crate) fn weigh(&mut self, page: &Steady, is_view: bool) -> News {
        let mut news = News::default();
        page.each_stretch(|atoms| {
            for some in atoms.chunks(LOOKED_UP_AT_ONCE) {
                self.recent.expect(some.iter().map(|atom| atom.id()));
                for atom in some {
                    let weight = atom.weight() * u32::from(self.add(atom.id()));
                    news.phrases += weight * u32::from(atom.is_phrase());
                    news.things += weight * u32::from(!atom.is_phrase());
                }
            }
        });
        news.things += CLEAR * page.embeds().filter(|embed| self.add(embed.name)).count() as u32;
        let (mut changing, mut fresh) = (Vec::new(), 0);
        let from_behind = if is_view { page.cells_from_behind() } else { Vec::new() };
        for (at, (cell, figure, is_behind_link)) in page.cells().enumerate() {
            // A row's first figure stands behind another row in each order.
            if is_view && (is_behind_link || figure.value == 0 || self.always_holds(from_behind[at], figure))
            {
                continue;
            }
            let (filled, has_changed) = (mix(cell, figure.text.into()), (cell >> 32) as u32);
            if self.add(filled as u32) {
                if self.add(cell as u32) {
                    fresh += 1;
                } else {
                    news.figures += FIGURE;
                    self.add(has_changed);
                }
            }
            changing.extend(self.has(has_changed).then_some((cell, filled)));
        }
        // Under a new heading, even the template's figures are in new cells.
        news.figures += if FIGURE * fresh >= CLEAR { FIGURE * fresh } else { 0 };
        if news.figures < RICH {
            news.figures = news.figures.max(self.weigh_together(changing));
        }
        news
    }

    /// Whether a cell has held this figure before, and no other.
    fn always_holds(&mut self, cell: u64, figure: &Figure) -> bool {
        let has_changed = (cell >> 32) as u32;
        let is_new = self.add(mix(cell, figure.text.into()) as u32);
        if is_new && !self.add(cell as u32) {
            self.add(has_changed);
        }
        !is_new && !self.has(has_changed)
    }

    /// For data that is a selection from other data. It has no cells, and its figures stand elsewhere in each.
    pub(crate) fn weigh_values(&mut self, page: &Steady) -> u32 {
        FIGURE * page.figures.iter().filter(|figure| self.add(figure.text)).count() as u32
    }

    /// Small figures have soon all been seen, so they also count together. Cells that always hold the same
    /// figure do not, since any selection from a price list would be new.
    fn weigh_together(&mut self, mut changing: Vec<(u64, u64)>) -> u32 {
        changing.sort_unstable();
        let alone = changing.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() == 1);
        let (cells, together) = alone.fold((0, 0), |(cells, hash), same| (cells + 1, mix(hash, same[0].1)));
        if cells > 1 && self.add(together as u32) { FIGURE * cells } else { 0 }
    }

    /// The weight of what a page shows that no page of its family did, wherever else the site has it.
    pub(crate) fn weigh_within(&mut self, family: u32, page: &Steady) -> u32 {
        let mut weight = 0;
        page.each_atom(|atom| weight += atom.weight() * u32::from(self.add(atom.id() ^ family)));
        weight + CLEAR * page.embeds().filter(|embed| self.add(embed.name ^ family)).count() as u32
    }

    pub(crate) fn len(&self) -> usize {
        self.recent.len() + self.fading.len()
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let ids = self.recent.ids().into_iter().chain(self.fading.ids());
        Vec::from_iter(ids.map(u32::to_le_bytes)).into_flattened()
    }

    pub(crate) fn recall(&mut self, bytes: &[u8]) {
        let ids = bytes.as_chunks().0;
        // They come in the order of their homes, and would crowd one end of a smaller set.
        self.recent.reserve(ids.len());
        for id in ids {
            self.recent.insert(u32::from_le_bytes(*id));
        }
    }

    pub(crate) fn weight(&self) -> usize {
        self.recent.weight() + self.fading.weight()
    }
}
