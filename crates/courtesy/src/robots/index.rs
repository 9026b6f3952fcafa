//! Finds the few rules of a long robots.txt that could match a path, so that a URL costs the same however
//! many there are. Each spelling of a rule is filed under the rarest run of bytes that a matching path must have.

use std::sync::OnceLock;

use super::Rule;

const RUN: usize = 4;
/// Fewer rules are simply tried in turn.
const FEWEST_RULES: usize = 64;

/// Built when first needed. It says nothing that the rules do not, so all are equal.
#[derive(Clone, Debug, Default)]
pub(crate) struct Index(OnceLock<Box<Filed>>);

impl PartialEq for Index {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Debug, Default)]
struct Filed {
    /// A run and a rule's number, sorted.
    by_run: Vec<(u32, u32)>,
    without_run: Vec<u32>,
}

fn runs_of(text: &[u8]) -> impl Iterator<Item = u32> {
    text.array_windows::<RUN>().map(|run| u32::from_le_bytes(*run))
}

fn runs_in(pattern: &str) -> impl Iterator<Item = u32> {
    pattern.split(['*', '$']).flat_map(|stretch| runs_of(stretch.as_bytes()))
}

impl Filed {
    fn of(rules: &[Rule]) -> Box<Self> {
        let bucket = |run: u32| (run.wrapping_mul(0x9e37_79b1) >> 16) as usize;
        let (mut counts, mut filed) = (vec![0_u32; 1 << 16], Box::<Self>::default());
        rules.iter().flat_map(|rule| runs_in(&rule.pattern)).for_each(|run| counts[bucket(run)] += 1);
        for (rule, number) in rules.iter().zip(0..) {
            let respelled = Some(rule.respelled()).filter(|pattern| **pattern != *rule.pattern);
            for pattern in std::iter::once(&*rule.pattern).chain(respelled.as_deref()) {
                match runs_in(pattern).min_by_key(|&run| counts[bucket(run)]) {
                    Some(run) => filed.by_run.push((run, number)),
                    None => filed.without_run.push(number),
                }
            }
        }
        filed.by_run.sort_unstable();
        filed
    }
}

impl Index {
    /// The numbers of the rules to try, in order; `None` for all of them.
    pub(super) fn candidates<'a>(
        &self,
        rules: &[Rule],
        spellings: impl Iterator<Item = &'a [u8]>,
    ) -> Option<Vec<u32>> {
        let filed = (rules.len() >= FEWEST_RULES).then(|| self.0.get_or_init(|| Filed::of(rules)))?;
        let mut runs: Vec<u32> = spellings.flat_map(runs_of).collect();
        runs.sort_unstable();
        runs.dedup();
        let mut numbers = filed.without_run.clone();
        for run in runs {
            let from = &filed.by_run[filed.by_run.partition_point(|(other, _)| *other < run)..];
            numbers.extend(from.iter().take_while(|(other, _)| *other == run).map(|(_, number)| number));
        }
        numbers.sort_unstable();
        numbers.dedup();
        Some(numbers)
    }
}
