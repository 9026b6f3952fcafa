//! Weighs a response against all that its site has shown so far.
//!
//! A difference is content unless it is explained: by the address, by the site's other pages, or as noise.

use std::collections::VecDeque;

use crate::features::{Features, Figure, mix};
use crate::id_set::IdSet;
use crate::steady::Steady;

/// The weight of two new words, three figures or an embed. Less is often a month's name or a count.
pub(crate) const CLEAR: u32 = 6;
/// That of a sentence, a table or a file.
pub(crate) const RICH: u32 = 24;
const FIGURE: u32 = 2;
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
    /// behind that, a jumble is an id, and a row may be known from another list.
    pub(crate) fn weigh(&mut self, page: &Steady, is_view: bool, may_be_list: bool) -> News {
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
        let rows = if is_view || may_be_list { page.places_in_rows() } else { Vec::new() };
        for (at, (cell, figure, is_behind_link)) in page.cells().enumerate() {
            let has_moved = rows
                .get(at)
                .is_some_and(|places| places.map(|place| self.always_holds(place, figure)).contains(&true));
            if is_view && (is_behind_link || figure.value == 0 || has_moved) {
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
        // Rows that have no words of their own are known all together.
        let each = rows.iter().zip(&page.figures).map(|([_, next], figure)| {
            mix(next ^ u64::from(page.page.text.runs[figure.run as usize].wording), figure.text.into())
        });
        let is_resorted = !rows.is_empty() && !self.add(each.fold(1, u64::wrapping_add) as u32);
        news.figures *= u32::from(!(is_view && is_resorted));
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

    /// Data has no cells, and its figures stand elsewhere in each selection from it.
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
