//! Counts of a harvest's captures for its reports.

use std::collections::BTreeMap;

use messor_frontier::Amount;

/// Servers can make up any number of media types.
const MEDIA_TYPES: usize = 200;
const LONGEST_NAME: usize = 80;
const POINTS: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Figures {
    pub media_types: BTreeMap<String, Amount>,
    pub statuses: BTreeMap<u16, u64>,
    /// Captures in each stretch of `2^doublings` tenths of a second of the harvest's clock.
    pub(crate) timeline: Vec<Amount>,
    pub(crate) doublings: u32,
}

impl Figures {
    pub(crate) fn count(&mut self, status: u16, media_type: Option<&str>, bytes: u64, milliseconds: u64) {
        let amount = Amount { urls: 1, bytes };
        *self.statuses.entry(status).or_default() += 1;
        let mut name = media_type.unwrap_or("unknown").to_ascii_lowercase();
        let is_plain = name.len() <= LONGEST_NAME && name.bytes().all(|byte| byte.is_ascii_graphic());
        if !is_plain || self.media_types.len() >= MEDIA_TYPES && !self.media_types.contains_key(&name) {
            name = "other".into();
        }
        self.media_types.entry(name).or_default().add(amount);
        self.add_at(milliseconds, amount);
    }

    fn add_at(&mut self, milliseconds: u64, amount: Amount) {
        while milliseconds / self.step() >= POINTS as u64 {
            let sum =
                |pair: &[Amount]| pair.iter().fold(Amount::default(), |mut sum, one| (sum.add(*one), sum).1);
            (self.timeline, self.doublings) =
                (self.timeline.chunks(2).map(sum).collect(), self.doublings + 1);
        }
        let at = (milliseconds / self.step()) as usize;
        self.timeline.resize(self.timeline.len().max(at + 1), Amount::default());
        self.timeline[at].add(amount);
    }

    /// Adds another worker's.
    pub(crate) fn merge(&mut self, other: &Self) {
        other
            .media_types
            .iter()
            .for_each(|(name, amount)| self.media_types.entry(name.clone()).or_default().add(*amount));
        other.statuses.iter().for_each(|(status, urls)| *self.statuses.entry(*status).or_default() += urls);
        other.timeline.iter().zip(0..).for_each(|(amount, at)| self.add_at(at * other.step(), *amount));
    }

    fn step(&self) -> u64 {
        100 << self.doublings
    }

    /// All that was in by each point in time, given in milliseconds.
    pub fn progress(&self) -> Vec<(u64, Amount)> {
        let mut sum = Amount::default();
        self.timeline
            .iter()
            .zip(1..)
            .map(|(amount, at)| (sum.add(*amount), (at * self.step(), sum)).1)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weeks_of_captures_take_little_room_and_none_is_lost() {
        let mut figures = Figures::default();
        (0..5000).for_each(|n| figures.count(200, Some(&format!("x/{n}")), 2, n * 600_000));
        let progress = figures.progress();
        assert!(progress.len() <= POINTS && figures.media_types.len() <= MEDIA_TYPES + 1);
        assert_eq!(progress.last().unwrap().1, Amount { urls: 5000, bytes: 10_000 });
        assert!(progress.iter().all(|(at, sum)| sum.urls == at.div_ceil(600_000).min(5000)));
    }
}
