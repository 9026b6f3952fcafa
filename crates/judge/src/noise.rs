//! What changes in a family's pages by itself: clocks, tokens, counters, random teasers and banners.
//!
//! Only a second fetch of the same URL shows that, and it speaks for that URL's family alone.

use hashbrown::HashMap;

use crate::features::{Features, Run, Unseen, mix};

/// Of each sort, for one family.
const MOST_PLACES: usize = 32;

/// A page as it was, to be held against a second fetch.
#[derive(Debug)]
pub(crate) struct Specimen {
    pub(crate) url: String,
    /// Each run's wording, and a hash of that with its figures.
    runs: Vec<(u32, u32)>,
    embeds: Vec<u64>,
    unseen: Unseen,
}

fn exact_runs(page: &Features) -> Vec<(u32, u32)> {
    let mut runs: Vec<(u32, u32)> = page.text.runs.iter().map(|run| (run.wording, run.wording)).collect();
    for figure in &page.text.figures {
        let (_, exact) = &mut runs[figure.run as usize];
        *exact = mix((*exact).into(), figure.text.into()) as u32;
    }
    runs
}

fn counts(hashes: impl Iterator<Item = u32>) -> HashMap<u32, u32> {
    let mut counts = HashMap::new();
    hashes.for_each(|hash| *counts.entry(hash).or_default() += 1);
    counts
}

impl Specimen {
    pub(crate) fn of(url: &str, page: &Features) -> Self {
        let embeds = page.embeds.iter().map(|embed| embed.key).collect();
        Self { url: url.to_owned(), runs: exact_runs(page), embeds, unseen: page.unseen.clone() }
    }

    pub(crate) fn weight(&self) -> usize {
        8 * (self.runs.len() + self.embeds.len())
    }
}

/// Runs in a row that change, known by the wording of their neighbours; 0 is a neighbour that tells nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stretch {
    pub(crate) before: u32,
    pub(crate) after: u32,
    pub(crate) runs: u32,
    pub(crate) has_words: bool,
}

/// Stands for the neighbour beyond a page's first or last run.
const EDGE: u32 = 1;

impl Stretch {
    fn find(self, runs: &[Run]) -> Option<std::ops::Range<usize>> {
        let position = |wording: u32| runs.iter().position(|run| run.wording == wording && wording != 0);
        let start = if self.before == EDGE { Some(0) } else { position(self.before).map(|at| at + 1) };
        let end = if self.after == EDGE { Some(runs.len()) } else { position(self.after) };
        let length = self.runs as usize;
        let span = match (start, end) {
            // If more lies between the two, some of it is content, and nothing says which.
            (Some(start), Some(end)) => return (start <= end && end - start <= length).then_some(start..end),
            (Some(start), None) => start..start + length,
            (None, end) => end?.checked_sub(length)?..end?,
        };
        let has_words = runs.get(span.clone())?.iter().any(|run| run.wording != 0);
        (has_words == self.has_words).then_some(span)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Noise {
    /// The wordings of runs whose figures change.
    pub(crate) captions: Vec<u32>,
    pub(crate) stretches: Vec<Stretch>,
    /// The places of embeds whose address changes.
    pub(crate) embeds: Vec<u32>,
    /// A bit for each of a page's unseen parts, plain and opaque.
    pub(crate) unseen: u32,
    pub(crate) opaque: u32,
}

fn add<T: PartialEq>(places: &mut Vec<T>, place: T) -> bool {
    let is_new = places.len() < MOST_PLACES && !places.contains(&place);
    places.extend(is_new.then_some(place));
    is_new
}

impl Noise {
    pub(crate) fn is_empty(&self) -> bool {
        self.places() == 0
    }

    pub(crate) fn places(&self) -> u32 {
        (self.captions.len() + self.stretches.len() + self.embeds.len()) as u32
    }

    /// Those that can pass a page off as real by themselves.
    pub(crate) fn weighty_places(&self) -> u32 {
        (self.stretches.iter().filter(|stretch| stretch.has_words).count() + self.embeds.len()) as u32
    }

    /// Tells whether anything was new. Runs that only changed places are no noise.
    pub(crate) fn learn(
        &mut self,
        first: &Specimen,
        second: &Features,
        is_template: impl Fn(u32) -> bool,
    ) -> bool {
        let (runs, known) = (exact_runs(second), self.mask(&second.text.runs));
        let (exact, wordings) =
            (counts(first.runs.iter().map(|run| run.1)), counts(first.runs.iter().map(|run| run.0)));
        let is_unique = |wording: u32| wording != 0 && wordings.get(&wording) == Some(&1);
        let landmark = |at: Option<usize>| match at.and_then(|at| runs.get(at)) {
            Some(&(wording, _)) => wording * u32::from(is_unique(wording)),
            None => EDGE,
        };
        let has_changed = |run: &(u32, u32)| !exact.contains_key(&run.1);
        let is_adrift = |run: &(u32, u32)| has_changed(run) && !is_unique(run.0);
        let (mut is_new, mut start) = (false, 0);
        for alike in runs.chunk_by(|a, b| is_adrift(a) == is_adrift(b)) {
            if known
                .get(start..start + alike.len())
                .is_some_and(|known| known.iter().all(|is_noise| *is_noise))
            {
                // Its neighbours may be this page's own, and would make it seem new.
            } else if is_adrift(&alike[0]) {
                let neighbours =
                    [landmark(usize::checked_sub(start, 1)), landmark(Some(start + alike.len()))];
                // One that is this page's own may turn up anywhere in the next.
                let steady =
                    neighbours.map(|wording| wording * u32::from(wording == EDGE || is_template(wording)));
                let [before, after] = if steady == [0; 2] { neighbours } else { steady };
                let stretch = Stretch {
                    before,
                    after,
                    runs: alike.len() as u32,
                    has_words: alike.iter().any(|run| run.0 != 0),
                };
                is_new |= stretch.before | stretch.after != 0 && add(&mut self.stretches, stretch);
            } else {
                alike
                    .iter()
                    .filter(|run| has_changed(run))
                    .for_each(|run| is_new |= add(&mut self.captions, run.0));
            }
            start += alike.len();
        }
        let changes = |parts: &[u32], again: &[u32]| {
            parts.iter().zip(again).rev().fold(0, |bits, (part, again)| bits << 1 | u32::from(part != again))
        };
        self.unseen |= changes(&first.unseen.plain, &second.unseen.plain);
        self.opaque |= changes(&first.unseen.opaque, &second.unseen.opaque);
        for embed in second.embeds.iter().filter(|embed| !first.embeds.contains(&embed.key)).take(MOST_PLACES)
        {
            is_new |= add(&mut self.embeds, embed.place);
        }
        is_new
    }

    /// For each of a page's runs, whether it is noise; empty if the family has none.
    pub(crate) fn mask(&self, runs: &[Run]) -> Vec<bool> {
        if self.captions.is_empty() && self.stretches.is_empty() {
            return Vec::new();
        }
        let mut mask: Vec<bool> = runs.iter().map(|run| self.captions.contains(&run.wording)).collect();
        self.stretches.iter().filter_map(|stretch| stretch.find(runs)).for_each(|span| mask[span].fill(true));
        mask
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features::Marks;
    use crate::steady::Steady;

    #[test]
    fn a_clock_in_data_hides_no_other_figure() {
        let url = "http://a.test/api".parse().unwrap();
        let data = |level: u32, time: u32| {
            let json = format!(r#"{{"level":{level},"took":{time}}}"#);
            Features::of_data(&url, json.as_bytes(), Marks::default())
        };
        let mut noise = Noise::default();
        assert!(noise.learn(&Specimen::of(url.as_str(), &data(700, 101)), &data(700, 102), |_| false));
        let other = data(800, 103);
        assert_eq!(
            Vec::from_iter(Steady::of(&other, &noise).figures.iter().map(|figure| figure.value)),
            [800]
        );
    }
}
