//! Keeps score of a site's guesses, and stops those that keep failing.
//!
//! Guesses fail in batches: a script's icon names against the wrong folder, an API's private routes.
//! So each kind keeps a score of its own, and right guesses of one kind do not pay for another.

use messor_model::Trap;
use url::Url;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::provenance::Provenance;

/// Failures that a site bears before any kind is stopped.
const FREE_FOR_ANY_KIND: u32 = 6;
/// Failures that a site bears before any guess has been right.
const FREE_IN_ALL: u32 = 12;
/// Right guesses that earn their kind another failure.
const RIGHT_PER_FAILURE: u32 = 8;
const MAX_KINDS: usize = 32;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Score {
    pub(crate) right: u32,
    pub(crate) failed: u32,
}

impl Score {
    fn note(&mut self, right: bool) {
        *if right { &mut self.right } else { &mut self.failed } += 1;
    }
}

#[derive(Debug, Default)]
pub struct Guesses {
    pub(crate) all: Score,
    pub(crate) kinds: Vec<(u32, Score)>,
}

/// Guesses are of a kind if one family named them, and they share their top folder and file type.
fn kind_of(named: Provenance, url: &Url) -> u32 {
    let (folder, file) = url.path().rsplit_once('/').unwrap_or_default();
    let top = folder.split('/').nth(1).unwrap_or_default();
    let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
    let family = u64::from(named.lineage.families[0]);
    [top, extension].iter().fold(family, |kind, part| xxh3_64_with_seed(part.as_bytes(), kind)) as u32
}

impl Guesses {
    pub fn note(&mut self, named: Provenance, url: &Url, right: bool) {
        self.all.note(right);
        let kind = kind_of(named, url);
        if let Some((_, score)) = self.kinds.iter_mut().find(|(known, _)| *known == kind) {
            score.note(right);
        } else if self.kinds.len() < MAX_KINDS {
            self.kinds.push((kind, Score { right: right.into(), failed: (!right).into() }));
        }
    }

    /// Why this guess is not made, given how many captures the site has.
    pub fn against(&self, named: Provenance, url: &Url, captures: u64) -> Option<Trap> {
        let (failed, kind) = (u64::from(self.all.failed), kind_of(named, url));
        let site_is_spent = failed >= u64::from(FREE_IN_ALL) + 2 * u64::from(self.all.right) + captures / 100;
        let kind_is_spent = failed >= u64::from(FREE_FOR_ANY_KIND)
            && self.kinds.iter().any(|&(known, score)| {
                known == kind && score.failed > score.right.div_ceil(RIGHT_PER_FAILURE)
            });
        (site_is_spent || kind_is_spent).then_some(Trap::FailedGuesses(self.all.failed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failing_kind_stops_and_the_others_go_on() {
        let (mut guesses, named) = (Guesses::default(), Provenance::default());
        let mut made = |path: &str, is_right: fn(u32) -> bool| {
            let mut count = 0;
            for n in 0..100 {
                let url = Url::parse(&format!("http://a.test{}", path.replace('#', &n.to_string()))).unwrap();
                if guesses.against(named, &url, 0).is_none() {
                    guesses.note(named, &url, is_right(n));
                    count += 1;
                }
            }
            count
        };
        assert_eq!(made("/photos/#.jpg", |_| true), 100);
        assert_eq!(made("/icon#.png", |_| false), 6);
        assert_eq!(made("/api/#", |n| n % 2 == 0), 4);
        assert_eq!(made("/files/#.pdf", |n| n % 10 != 3), 100);
    }
}
