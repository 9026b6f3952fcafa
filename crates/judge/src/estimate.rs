//! How many real pages and files lie among URLs that were left out, by the sample that was fetched of them.

use std::fmt::{self, Display};

use messor_model::grouped;

/// The normal quantile of a 95% interval.
const Z: f64 = 1.96;

/// Estimates add up. Their intervals do so by the method of variance estimates recovery (Zou and Donner, 2008).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    likely: f64,
    /// The squares of the distances to the interval's ends.
    below: f64,
    above: f64,
    /// URLs of which nothing is known. They count as real, and any number of them may not be.
    unknown: f64,
}

/// Wilson's score interval for a share.
fn share_between(sampled: f64, real: f64) -> (f64, f64) {
    let spread = Z * (real * (sampled - real) / sampled + Z * Z / 4.0).sqrt();
    let [low, high] = [-spread, spread].map(|side| (real + Z * Z / 2.0 + side) / (sampled + Z * Z));
    (low.max(0.0), high.min(1.0))
}

impl Estimate {
    pub fn unknown(urls: u64) -> Self {
        Self { unknown: urls as f64, ..Self::default() }
    }

    /// For URLs that are only supposed to exist.
    pub fn at_most(urls: u64) -> Self {
        Self { above: (urls as f64).powi(2), ..Self::default() }
    }

    /// For URLs that are like the sample.
    pub fn like_sample(urls: u64, sampled: u32, real: u32) -> Self {
        let share = f64::from(real.min(sampled)) / f64::from(sampled.max(1));
        Self::with_share(urls, sampled, real, share)
    }

    /// For URLs that were left out because the end of their sample was all barren.
    pub fn after_barren_run(urls: u64, sampled: u32, real: u32) -> Self {
        Self::with_share(urls, sampled, real, 0.0)
    }

    fn with_share(urls: u64, sampled: u32, real: u32, share: f64) -> Self {
        if sampled == 0 {
            return Self::unknown(urls);
        }
        let (urls, (low, high)) = (urls as f64, share_between(sampled.into(), real.min(sampled).into()));
        // The URLs are themselves a draw from that share.
        let chance = Z * Z * urls * share * (1.0 - share);
        let square = |end: f64| (urls * (end - share)).powi(2) + chance;
        let above = square(high).min((urls * (1.0 - share)).powi(2));
        Self { likely: urls * share, below: square(low.min(share)), above, unknown: 0.0 }
    }

    pub fn likely(self) -> u64 {
        (self.likely + self.unknown).round() as u64
    }

    pub fn low(self) -> u64 {
        (self.likely - self.below.sqrt()).max(0.0) as u64
    }

    pub fn high(self) -> u64 {
        (self.likely + self.above.sqrt() + self.unknown - 1e-6).ceil() as u64
    }
}

impl std::ops::Add for Estimate {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            likely: self.likely + other.likely,
            below: self.below + other.below,
            above: self.above + other.above,
            unknown: self.unknown + other.unknown,
        }
    }
}

impl std::iter::Sum for Estimate {
    fn sum<I: Iterator<Item = Self>>(estimates: I) -> Self {
        estimates.fold(Self::default(), |sum, estimate| sum + estimate)
    }
}

impl Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "about {} ({} to {})", grouped(self.likely()), grouped(self.low()), grouped(self.high()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_holds_the_truth_nineteen_times_in_twenty() {
        let (mut rng, mut held) = (fastrand::Rng::with_seed(3), 0);
        for _ in 0..1000 {
            let (mut truth, mut sum) = (0, Estimate::default());
            for _ in 0..rng.usize(1..5) {
                let (share, urls, sampled) = (rng.f64().powi(2), rng.u64(1..500), rng.u32(3..100));
                let mut real = |of: u64| (0..of).filter(|_| rng.f64() < share).count();
                truth += real(urls) as u64;
                sum = sum + Estimate::like_sample(urls, sampled, real(sampled.into()) as u32);
            }
            held += u32::from((sum.low()..=sum.high()).contains(&truth));
        }
        assert!((930..995).contains(&held), "{held}");
    }

    #[test]
    fn what_has_no_sample_may_all_be_real() {
        assert_eq!(Estimate::like_sample(1200, 0, 0).to_string(), "about 1,200 (0 to 1,200)");
        assert_eq!(Estimate::after_barren_run(100, 80, 0).to_string(), "about 0 (0 to 5)");
    }
}
