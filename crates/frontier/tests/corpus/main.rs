//! The judgement of traps, on generated sites whose real pages are known.
//!
//! `CORPUS_SEEDS=5000..6000` takes other sites. With one seed, each request is printed.

mod calendars;
mod data;
mod estimates;
mod filters;
mod harvest;
mod language;
mod outages;
mod sections;
mod shapes;
mod site;
mod sparse;
mod tabs;
mod traps;

use std::ops::Range;

use harvest::{Harvest, Rules};
use messor_frontier::Legacy;
use site::Site;

/// Each event that a calendar shows renews its patience, so a few with several views cost more than others.
const USUAL_MOST_FOR_A_TRAP: usize = 150;
const MOST_FOR_A_TRAP: usize = 200;

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(range) = std::env::var("CORPUS_SEEDS") else { return usual };
    let (start, end) = range.split_once("..").expect("CORPUS_SEEDS is a range");
    start.parse().unwrap()..end.parse().unwrap()
}

fn faults_of(site: &Site, harvest: &Harvest) -> Vec<String> {
    let mut faults = Vec::from_iter(harvest.is_endless().then(|| "no end".to_owned()));
    for (number, section) in site.sections.iter().enumerate() {
        let lost = section.real.iter().filter(|page| !harvest.got.contains(*page)).count();
        faults.extend((lost > 0).then(|| format!("lost {lost} in {}", section.about)));
        let cost = harvest.cost(number);
        faults.extend(
            (section.is_trap && cost > MOST_FOR_A_TRAP).then(|| format!("spent {cost} in {}", section.about)),
        );
    }
    faults
}

/// Runs a check on each seed, on all cores.
fn on_each<T: Send>(seeds: Range<u64>, check: impl Fn(u64) -> T + Sync) -> Vec<T> {
    let (threads, check) = (std::thread::available_parallelism().map_or(1, usize::from), &check);
    std::thread::scope(|scope| {
        let share = |first| seeds.clone().skip(first).step_by(threads);
        let running: Vec<_> =
            (0..threads).map(share).map(|own| scope.spawn(|| own.map(check).collect::<Vec<_>>())).collect();
        running.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

fn assert_faultless(seeds: Range<u64>, rules: fn() -> Rules) {
    let results = on_each(seeds.clone(), |seed| {
        let site = Site::generate(seed);
        let harvest = Harvest::of(&site, rules());
        if seeds.end - seeds.start == 1 {
            harvest.print(&site);
        }
        let faults = faults_of(&site, &harvest);
        faults.iter().for_each(|fault| println!("seed {seed} ({}): {fault}", site.about));
        let traps = (0..site.sections.len()).filter(|&at| site.sections[at].is_trap);
        for at in traps.clone().filter(|&at| harvest.cost(at) > USUAL_MOST_FOR_A_TRAP) {
            println!("seed {seed}: {} requests in {}", harvest.cost(at), site.sections[at].about);
        }
        (
            !faults.is_empty(),
            [harvest.got.len(), harvest.requests.len(), harvest.probes],
            traps.map(|at| harvest.cost(at)).collect::<Vec<_>>(),
        )
    });
    let mut costs: Vec<usize> = results.iter().flat_map(|(.., costs)| costs).copied().collect();
    costs.sort_unstable();
    let [real, requests, probes] =
        [0, 1, 2].map(|at| results.iter().map(|(_, sums, _)| sums[at]).sum::<usize>());
    print!("{requests} requests, {probes} of them probes; ");
    let dear = costs.iter().filter(|cost| **cost > USUAL_MOST_FOR_A_TRAP).count();
    println!(
        "{real} real pages; {} traps, median {:?}, {dear} over {USUAL_MOST_FOR_A_TRAP}, most {:?}",
        costs.len(),
        costs.get(costs.len() / 2),
        costs.last()
    );
    assert_eq!(results.iter().filter(|(is_faulty, ..)| *is_faulty).count(), 0, "sites with faults");
    assert!(dear <= costs.len().div_ceil(100));
}

fn assert_cheap(seed: u64) {
    let site = Site::generate(seed);
    let harvest = Harvest::of(&site, Rules::default());
    assert_eq!(faults_of(&site, &harvest), [""; 0]);
    let traps = (0..site.sections.len()).filter(|&at| site.sections[at].is_trap);
    assert!(traps.map(|at| harvest.cost(at)).max().unwrap() <= USUAL_MOST_FOR_A_TRAP);
}

#[test]
fn no_real_page_is_lost_and_every_trap_ends() {
    assert_faultless(seeds(0..200), Rules::default);
}

/// The second has a long pager of bare links, to items that differ by two words which its teasers have shown.
#[test]
fn a_list_lives_on_items_that_differ_a_little() {
    assert_faultless(8492..8494, Rules::default);
}

#[test]
fn empty_pages_do_not_end_a_tree_whose_others_differ_beside_their_numbers() {
    assert_faultless(29885..29886, Rules::default);
}

#[test]
fn a_pager_outlasts_a_long_run_of_dead_items() {
    assert_faultless(10867..10868, Rules::default);
    assert_faultless(10914..10915, Rules::default);
}

#[test]
fn each_of_a_calendars_views_has_its_turn() {
    assert_faultless(10729..10730, Rules::default);
    assert_faultless(14288..14289, Rules::default);
}

#[test]
fn a_heading_of_two_filters_is_no_content() {
    assert_cheap(20530);
}

#[test]
fn days_that_seemed_real_by_their_teasers_earn_no_patience() {
    assert_cheap(21224);
}

#[test]
fn a_story_that_differs_only_by_its_scan_is_no_copy_under_a_session_id() {
    assert_faultless(13826..13827, Rules::default);
}

#[test]
fn a_storys_id_is_no_session_id_for_having_the_name_of_one() {
    assert_faultless(22925..22926, Rules::default);
}

/// The site has 94 empty items in a pager, and then items of one word.
#[test]
fn faint_items_keep_their_list_going_after_a_long_empty_run() {
    assert_faultless(36_498..36_499, Rules::default);
}

#[test]
fn what_was_learnt_survives_restarts() {
    assert_faultless(seeds(200..240), || Rules { restart_every: Some(37), ..Rules::default() });
}

#[test]
fn the_next_harvest_spends_less_on_a_trap_and_still_loses_nothing() {
    let costs = on_each(seeds(240..280), |seed| {
        let site = Site::generate(seed);
        let mut first = Harvest::of(&site, Rules::default());
        let legacy = Legacy::from_bytes(&std::mem::take(&mut first.legacy).to_bytes());
        let second = Harvest::of(&site, Rules { legacy, ..Rules::default() });
        assert_eq!(first.got.difference(&second.got).next(), None, "seed {seed}");
        let traps = (0..site.sections.len()).filter(|&at| site.sections[at].is_trap);
        [&first, &second].map(|harvest| traps.clone().map(|at| harvest.cost(at)).sum::<usize>())
    });
    let [first, second] = [0, 1].map(|at| costs.iter().map(|costs| costs[at]).sum::<usize>());
    println!("{first} requests in traps, then {second}");
    assert!(second * 10 < first * 9);
}
