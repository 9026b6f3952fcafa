//! The judgement of domains, on generated countries whose real pages are known.
//!
//! `COUNTRY_SEEDS=100..200` takes other countries. With one seed, each group's figures are printed, and
//! `COUNTRY_TRACE=farm` prints the requests to the groups with that word.

mod country;
mod harvest;
mod junk;
#[allow(dead_code)]
#[path = "../corpus/language.rs"]
mod language;
mod real;

use std::collections::BTreeMap;
use std::ops::Range;

use country::Country;
use harvest::{Harvest, Rules};
use messor_model::{DomainKind, domain_name};

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("COUNTRY_SEEDS") else { return usual };
    let (start, end) = range.split_once("..").expect("COUNTRY_SEEDS is a range");
    start.parse().unwrap()..end.parse().unwrap()
}

fn kinds(harvest: &Harvest) -> BTreeMap<String, DomainKind> {
    let mut kinds = BTreeMap::new();
    for account in harvest.accounts.iter().filter(|account| account.in_scope) {
        let kind = kinds.entry(domain_name(&account.site).to_owned()).or_insert(account.kind);
        *kind = account.kind.min(*kind);
    }
    kinds
}

/// Gives the captures of junk, all captures, the junk domains, and those that were told for what they are.
fn check(seed: u64, rules: Rules, prints: bool) -> [usize; 4] {
    let country = Country::generate(seed);
    let harvest = Harvest::of(&country, rules);
    let (kinds, mut faults, mut sums) =
        (kinds(&harvest), Vec::new(), [0, harvest.captures.values().sum(), 0, 0]);
    for group in &country.groups {
        let lost = group.real.iter().filter(|page| !harvest.got.contains(*page)).count();
        let captures: usize = harvest
            .captures
            .iter()
            .filter(|(domain, _)| group.has(domain))
            .map(|(_, captures)| captures)
            .sum();
        let verdicts: Vec<DomainKind> =
            group.domains.iter().filter_map(|domain| kinds.get(domain).copied()).collect();
        let told = verdicts.iter().filter(|kind| **kind == group.kind).count();
        faults.extend((lost > 0).then(|| format!("lost {lost} in {}", group.about)));
        match group.kind {
            DomainKind::Ordinary => {
                let wrong = verdicts.iter().find(|kind| kind.is_sampled());
                faults.extend(wrong.map(|kind| format!("took {} for {kind:?}", group.about)));
            }
            DomainKind::Unknown => {}
            // One of them is the real site.
            DomainKind::Alias => {
                let main =
                    group.domains.iter().filter_map(|domain| harvest.captures.get(domain)).max().unwrap();
                sums = [sums[0] + captures - main, sums[1], sums[2] + verdicts.len() - 1, sums[3] + told];
            }
            _ => sums = [sums[0] + captures, sums[1], sums[2] + verdicts.len(), sums[3] + told],
        }
        if prints || group.kind.is_sampled() && told + 1 < verdicts.len() {
            println!(
                "seed {seed}: {}: {captures} captures, {told} of {} {:?}",
                group.about,
                verdicts.len(),
                group.kind
            );
        }
    }
    assert!(
        !harvest.is_endless && faults.is_empty(),
        "seed {seed}: {faults:?}; endless: {}",
        harvest.is_endless
    );
    assert!(sums[0] * 10 < sums[1], "seed {seed}: junk got {} of {} captures", sums[0], sums[1]);
    sums
}

fn check_all(seeds: Range<u64>, rules: Rules) {
    let prints = seeds.end - seeds.start == 1;
    let results: Vec<_> = seeds.map(|seed| std::panic::catch_unwind(|| check(seed, rules, prints))).collect();
    let [junk, all, domains, told] =
        [0, 1, 2, 3].map(|at| results.iter().flatten().map(|sums| sums[at]).sum::<usize>());
    let worst = results.iter().flatten().map(|sums| sums[0] * 1000 / sums[1]).max();
    println!(
        "junk got {junk} of {all} captures, at worst {worst:?} per mille; {told} of {domains} junk domains were told"
    );
    assert_eq!(results.iter().filter(|result| result.is_err()).count(), 0, "countries with faults");
    assert!(told * 100 >= domains * 95);
}

#[test]
fn no_real_page_is_lost_and_junk_gets_little() {
    check_all(seeds(0..8), Rules { workers: 1, active_sites: usize::MAX, restart_every: None });
}

#[test]
fn the_evidence_survives_restarts_and_a_small_memory() {
    check_all(seeds(8..10), Rules { workers: 1, active_sites: 70, restart_every: Some(701) });
}

#[test]
fn a_cluster_comes_to_the_same_verdicts() {
    for seed in seeds(10..13) {
        let country = Country::generate(seed);
        let [alone, together] = [1, 3].map(|workers| {
            let harvest =
                Harvest::of(&country, Rules { workers, active_sites: usize::MAX, restart_every: None });
            assert!(
                country.groups.iter().flat_map(|group| &group.real).all(|page| harvest.got.contains(page)),
                "seed {seed}"
            );
            kinds(&harvest)
        });
        for domain in country.groups.iter().flat_map(|group| &group.domains) {
            assert_eq!(alone.get(domain), together.get(domain), "seed {seed}: {domain}");
        }
    }
}
