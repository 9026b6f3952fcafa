//! Filters that are the only way to what a site has.

use std::rc::Rc;

use fastrand::Rng;

use crate::MOST_FOR_A_TRAP;
use crate::language::{Language, rng_for};
use crate::shapes::assert_whole_and_bounded;
use crate::site::{Reply, Section, junk, link, real};

const FILTERS: [&str; 3] = ["tree", "soil", "side"];
const VALUES: [&str; 5] = ["ash", "elm", "fir", "oak", "yew"];
const CELLS: usize = VALUES.len().pow(FILTERS.len() as u32);
/// The pages that set any of the filters, in one order.
const SELECTIONS: usize = (VALUES.len() + 1).pow(FILTERS.len() as u32);

fn pair(filter: usize, cell: usize) -> String {
    format!("{}={}", FILTERS[filter], VALUES[cell / VALUES.len().pow(filter as u32) % VALUES.len()])
}

fn pairs_of(path: &str) -> Vec<&str> {
    path.split(['?', '&']).skip(1).collect()
}

fn is_in(cell: usize, path: &str) -> bool {
    pairs_of(path).iter().all(|own| (0..FILTERS.len()).any(|filter| pair(filter, cell) == *own))
}

/// Each adds a filter that is not set.
fn narrowing_links(language: &Language, path: &str, sorts: bool) -> String {
    let mut links = String::new();
    for (filter, value) in FILTERS
        .iter()
        .filter(|name| !path.contains(**name))
        .flat_map(|name| VALUES.map(|value| (name, value)))
    {
        let (added, mut pairs) = (format!("{filter}={value}"), pairs_of(path));
        pairs.push(&added);
        if sorts {
            pairs.sort_unstable();
        }
        links += &link(&format!("/find?{}", pairs.join("&")), &language.term(&added));
    }
    links
}

/// `cells` has each item's. A list shows `most` items, and none before `needed` filters are set.
fn finder(language: Rc<Language>, rng: &mut Rng, cells: Vec<usize>, most: usize, needed: usize) -> Section {
    let (sorts, has_titles) = (rng.bool(), rng.bool());
    Section {
        about: format!(
            "{} items, {most} a list, under {needed} filters, sorted {sorts}, titles {has_titles}",
            cells.len()
        ),
        entrance: "/find".into(),
        real: (0..cells.len()).map(|n| format!("/case/{n}")).collect(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            if path.starts_with("/case/") {
                return real(path, format!("<p>{}</p>", language.words(&mut rng_for(path), 40)));
            }
            path.strip_prefix("/find")?;
            let shown = (0..cells.len()).filter(|&n| pairs_of(path).len() >= needed && is_in(cells[n], path));
            let item =
                |n: usize| link(&format!("/case/{n}"), &language.phrase(n * usize::from(has_titles), 3));
            junk(narrowing_links(&language, path, sorts) + &String::from_iter(shown.take(most).map(item)))
        }),
    }
}

#[test]
fn lists_that_are_cut_short_are_narrowed_until_all_is_in() {
    let make = |language, rng: &mut Rng| {
        let mut cells = Vec::from_iter((0..CELLS).flat_map(|cell| vec![cell; rng.usize(2..7)]));
        rng.shuffle(&mut cells);
        finder(language, rng, cells, 10, 0)
    };
    assert_whole_and_bounded(make, 0..8, |_| SELECTIONS + MOST_FOR_A_TRAP);
}

#[test]
fn results_that_show_only_under_all_filters_are_found() {
    let make = |language, rng: &mut Rng| {
        let cells = (0..CELLS).filter(|_| rng.u8(..4) == 0).collect();
        finder(language, rng, cells, 10, FILTERS.len())
    };
    assert_whole_and_bounded(make, 0..8, |_| SELECTIONS + MOST_FOR_A_TRAP);
}

#[test]
fn a_figure_for_each_combination_is_kept() {
    fn url(cell: usize) -> String {
        format!("/find?{}", [2, 1, 0].map(|filter| pair(filter, cell)).join("&"))
    }
    let make = |language: Rc<Language>, rng: &mut Rng| {
        let shape = rng.choice(["one figure", "quarters", "bare table"]).unwrap();
        Section {
            about: format!("{shape} under three filters"),
            entrance: "/find".into(),
            real: (0..CELLS).map(url).collect(),
            is_trap: true,
            serve: Box::new(move |path, _| {
                path.strip_prefix("/find")?;
                let row = |n: usize| {
                    let figure = language.figure(rng_for((path, n)).u32(10_000..900_000));
                    match shape {
                        "one figure" => format!("<p>{} {figure}</p>", language.term("value")),
                        "quarters" => format!(
                            "<p>{} {}</p><p>{figure}</p>",
                            language.term("quarter"),
                            language.figure(n)
                        ),
                        _ => format!("<p>{figure}</p>"),
                    }
                };
                let rows = String::from_iter((1..=if shape == "one figure" { 1 } else { 6 }).map(row));
                match pairs_of(path).len() == FILTERS.len() {
                    true => real(path, link("/find", &language.term("start anew")) + &rows),
                    false => junk(narrowing_links(&language, path, true)),
                }
            }),
        }
    };
    assert_whole_and_bounded(make, 0..12, |_| MOST_FOR_A_TRAP);
}

#[test]
fn a_table_for_one_combination_in_four_is_kept() {
    let make = |language: Rc<Language>, rng: &mut Rng| {
        let url = |cell: usize| format!("/find?{}", [2, 1, 0].map(|filter| pair(filter, cell)).join("&"));
        let tables = Vec::from_iter((0..CELLS).filter(|_| rng.usize(..4) == 0).map(url));
        Section {
            about: "few tables under three filters".into(),
            entrance: "/find".into(),
            real: tables.clone(),
            is_trap: true,
            serve: Box::new(move |path, _| {
                path.strip_prefix("/find")?;
                let figure = |n: usize| language.figure(rng_for((path, n)).u32(1000..10_000));
                let row = |n: usize| format!("<tr><td>{}<td>{}", language.phrase(n, 2), figure(n));
                let links =
                    link("/find", &language.term("start anew")) + &narrowing_links(&language, path, true);
                match tables.iter().any(|table| table == path) {
                    true => {
                        real(path, format!("{links}<table>{}</table>", String::from_iter((0..4).map(row))))
                    }
                    false => junk(links),
                }
            }),
        }
    };
    assert_whole_and_bounded(make, 0..8, |_| SELECTIONS + MOST_FOR_A_TRAP);
}

#[test]
fn the_same_figures_are_no_news_under_each_further_summary() {
    let make = |language: Rc<Language>, _: &mut Rng| Section {
        about: "a record with any of twelve summaries".into(),
        entrance: "/find".into(),
        real: Vec::new(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            path.strip_prefix("/find")?;
            let shown = pairs_of(path);
            let names = Vec::from_iter(('a'..='l').map(|letter| format!("by{letter}=on")));
            let part = |name: &String| match shown.contains(&name.as_str()) {
                true => {
                    let figure = [1200, 3400, 5600][rng_for((path, name)).usize(..3)];
                    format!("<p>{}</p><p>{}</p>", language.phrase(name, 2), language.figure(figure))
                }
                false => {
                    let pairs =
                        names.iter().filter(|other| *other == name || shown.contains(&other.as_str()));
                    link(&format!("/find?{}", Vec::from_iter(pairs.cloned()).join("&")), &language.term(name))
                }
            };
            junk(names.iter().map(part).collect())
        }),
    };
    assert_whole_and_bounded(make, 0..8, |_| 2 * MOST_FOR_A_TRAP);
}

#[test]
fn a_link_that_lifts_a_filter_is_no_button() {
    fn url(mut pairs: Vec<&str>) -> String {
        pairs.sort_unstable();
        format!("/find?{}", pairs.join("&"))
    }
    let make = |language: Rc<Language>, _: &mut Rng| Section {
        about: "a total for any of three filters".into(),
        entrance: "/find?".into(),
        real: (0..CELLS)
            .flat_map(|cell| {
                [[0, 1], [0, 2], [1, 2]]
                    .map(|two| url(two.map(|filter| pair(filter, cell)).iter().map(String::as_str).collect()))
            })
            .collect(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            path.strip_prefix("/find")?;
            let without = |name: &str| {
                pairs_of(path).into_iter().filter(|own| !own.is_empty() && !own.starts_with(name)).collect()
            };
            let lifting =
                String::from_iter(FILTERS.map(|name| link(&url(without(name)), &language.term("all"))));
            let total = language.figure(rng_for(path).u32(10_000..900_000));
            let narrowing = narrowing_links(&language, path.trim_end_matches('?'), true);
            real(path, format!("<p>{} {total}</p>{lifting}{narrowing}", language.term("total")))
        }),
    };
    assert_whole_and_bounded(make, 0..8, |_| MOST_FOR_A_TRAP);
}

#[test]
fn the_last_of_several_lists_has_items_of_its_own() {
    const LISTS: usize = 5;
    const EACH: usize = 120;
    let make = |language: Rc<Language>, _: &mut Rng| Section {
        about: "records that are named by list and position".into(),
        entrance: "/lists".into(),
        real: (0..EACH * 3 / 2).map(|n| format!("record {n}")).collect(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            let to = |url: String, label: &str| link(&url, &language.term(label));
            match crate::traps::numbers(path)[..] {
                [] if path == "/lists" => {
                    junk((0..LISTS).map(|set| to(format!("/list?set={set}&page=1"), VALUES[set])).collect())
                }
                [set, page] if path.starts_with("/list?") => {
                    let rows = (page * 20 - 20..page * 20)
                        .map(|at| to(format!("/full?set={set}&at={at}"), "details"));
                    let next = (page * 20 < EACH as i64)
                        .then(|| to(format!("/list?set={set}&page={}", page + 1), "next"));
                    junk(rows.chain(next).collect())
                }
                [set, at] if path.starts_with("/full?") => {
                    let (set, at) = (set as usize, at as usize);
                    let n = if set == LISTS - 1 { at + EACH / 2 } else { (at + 7 * set) % EACH };
                    real(&format!("record {n}"), format!("<p>{}</p>", language.words(&mut rng_for(n), 40)))
                }
                _ => None,
            }
        }),
    };
    assert_whole_and_bounded(make, 0..20, |_| LISTS * EACH);
}

#[test]
fn a_tables_figures_are_no_news_in_another_order() {
    let make = |language: Rc<Language>, _: &mut Rng| Section {
        about: "a table under filters and sort orders".into(),
        entrance: "/find".into(),
        real: Vec::new(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            path.strip_prefix("/find")?;
            let (filtered, order) = path.split_once("&sort=").unwrap_or((path, ""));
            let mut rows = Vec::from_iter((0..CELLS).filter(|cell| is_in(*cell, filtered)));
            rng_for(order).shuffle(&mut rows);
            let row = |n: usize| {
                let figure = language.figure(rng_for(n).u32(10_000..900_000));
                format!("<tr><td>{figure}<td>{}", language.phrase(n, 3))
            };
            let orders = VALUES.iter().filter(|_| path.contains('?'));
            let orders = orders.map(|order| link(&format!("{filtered}&sort={order}"), &language.term(order)));
            let table = String::from_iter(rows.into_iter().map(row));
            junk(format!(
                "{}{}<table>{table}</table>",
                narrowing_links(&language, filtered, true),
                String::from_iter(orders)
            ))
        }),
    };
    assert_whole_and_bounded(make, 0..8, |_| MOST_FOR_A_TRAP);
}

#[test]
fn printouts_keep_no_sort_orders_going() {
    let make = |language: Rc<Language>, rng: &mut Rng| {
        let (printout, shown) =
            (["/cases.pdf?", "/cases/export?", "/cases?as=pdf&"][rng.usize(..3)], rng.usize(20..60));
        Section {
            about: format!("a list of {shown} that is sorted by its last five clicks, with {printout}"),
            entrance: "/cases?sort=".into(),
            real: (0..shown).map(|n| format!("/case/{n}")).collect(),
            is_trap: true,
            serve: Box::new(move |path, _| {
                if path.starts_with("/case/") {
                    return real(path, format!("<p>{}</p>", language.words(&mut rng_for(path), 40)));
                } else if path.starts_with(printout) {
                    return Some((Reply::File("application/octet-stream", path.into()), None));
                }
                let order = path.strip_prefix("/cases?sort=")?;
                let mut rows =
                    Vec::from_iter((0..shown).map(|n| link(&format!("/case/{n}"), &language.phrase(n, 3))));
                rng_for(order).shuffle(&mut rows);
                let heads = VALUES.map(|column| {
                    let earlier = order.split('.').filter(|earlier| *earlier != column).take(4);
                    let columns = Vec::from_iter([column].into_iter().chain(earlier));
                    link(&format!("/cases?sort={}", columns.join(".")), &language.term(column))
                });
                junk(heads.concat() + &rows.concat() + &link(&format!("{printout}sort={order}"), "PDF"))
            }),
        }
    };
    assert_whole_and_bounded(make, 0..12, |_| MOST_FOR_A_TRAP);
}

#[test]
fn a_viewer_that_is_steered_by_words_has_its_content_in_its_files() {
    fn query(cell: usize) -> String {
        Vec::from_iter((0..FILTERS.len()).map(|filter| pair(filter, cell))).join("&")
    }
    let make = |language: Rc<Language>, _: &mut Rng| Section {
        about: "a sheet for each choice".into(),
        entrance: format!("/sheet?{}", query(0)),
        real: (0..CELLS).map(|cell| format!("/sheet.pdf?{}", query(cell))).collect(),
        is_trap: false,
        serve: Box::new(move |path, _| {
            if path.starts_with("/sheet.pdf?") {
                return Some((Reply::File("application/octet-stream", path.into()), Some(path.into())));
            }
            let cell = (0..CELLS).find(|cell| path == format!("/sheet?{}", query(*cell)))?;
            let next = link(&format!("/sheet?{}", query((cell + 1) % CELLS)), &language.term("next"));
            let about = language.words(&mut rng_for("about the sheets"), 60);
            junk(format!("<p>{about}</p>{next}{}", link(&format!("/sheet.pdf?{}", query(cell)), "PDF")))
        }),
    };
    assert_whole_and_bounded(make, 0..8, |_| 2 * CELLS);
}

#[test]
fn items_that_carry_their_lists_query_are_each_fetched_once() {
    const ITEMS: usize = 400;
    let make = |language: Rc<Language>, _: &mut Rng| Section {
        about: "names under filters, whose links keep those".into(),
        entrance: "/find".into(),
        real: (0..ITEMS).map(|n| format!("name {n}")).collect(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            if path.starts_with("/name/") {
                let n = crate::traps::numbers(path)[0];
                return real(&format!("name {n}"), format!("<p>{}</p>", language.words(&mut rng_for(n), 30)));
            }
            let query = path.strip_prefix("/find")?.trim_start_matches('?').replace(['&', '='], "_");
            let names =
                (0..ITEMS).filter(|n| is_in(n % CELLS, path)).take(if query.is_empty() { 20 } else { ITEMS });
            let rows = names.map(|n| link(&format!("/name/{n}/?from={query}"), &language.phrase(n, 1)));
            junk(narrowing_links(&language, path, true) + &String::from_iter(rows))
        }),
    };
    assert_whole_and_bounded(make, 0..8, |items| 4 * items);
}
