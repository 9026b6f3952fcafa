//! Shapes that get a site of their own, most of them archives without end that are real for a stretch.

use std::ops::Range;
use std::rc::Rc;

use fastrand::Rng;

use crate::harvest::{Harvest, Rules};
use crate::language::{Language, rng_for};
use crate::sections::content;
use crate::site::{Reply, Section, Site, junk, link, real};
use crate::traps::numbers;
use crate::{MOST_FOR_A_TRAP, on_each, seeds};

const LAST_YEAR: i64 = 2026;
const CONTENTS: [&str; 7] = ["prose", "few words", "prices", "scores", "lottery", "picture", "file"];

fn grid(language: Rc<Language>, rng: &mut Rng) -> Section {
    let (parts, years) = ([4, 12, 18, 30][rng.usize(..4)], rng.i64(3..12));
    let (what, lists_parts, has_items, has_break) =
        (CONTENTS[rng.usize(..CONTENTS.len())], rng.bool(), rng.bool(), rng.bool());
    let form = ["/grid?y=Y&n=N", "/grid/Y/N/"][rng.usize(..2)];
    let url = move |at: i64| {
        form.replace('Y', &(at / parts).to_string()).replace('N', &(at % parts + 1).to_string())
    };
    let stretch = (LAST_YEAR + 1 - years) * parts..(LAST_YEAR + 1) * parts;
    let filled = Vec::from_iter(stretch.filter(|at| !has_break || at % parts != 2));
    let place = move |at: i64| if has_items { format!("/item/{at}") } else { url(at) };
    let files = filled.iter().filter_map(|&at| content(&language, "stuff", what, at as usize, "").1);
    Section {
        about: format!(
            "{years} years of {parts} {what} at {form}, listed {lists_parts}, items {has_items}, break {has_break}"
        ),
        entrance: url(LAST_YEAR * parts),
        real: filled.iter().map(|&at| place(at)).chain(files).collect(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            let own = |at: i64| content(&language, "stuff", what, at as usize, "").0;
            let at = match numbers(path)[..] {
                [at] if path.starts_with("/item/") => return real(path, own(at)),
                [_] if path.starts_with("/stuff-") => {
                    return Some((Reply::File("application/octet-stream", path.into()), Some(path.into())));
                }
                [year, part] if path.starts_with("/grid") => year * parts + part - 1,
                _ => return None,
            };
            let first = at - at % parts;
            let arrows = match lists_parts {
                true => vec![(first - parts, "last year"), (first + parts, "next year")],
                false => vec![
                    (at - 1, "before"),
                    (at + 1, "next"),
                    (at - parts, "last year"),
                    (at + parts, "next year"),
                ],
            };
            let year = at / parts;
            let season = [
                format!("{year}"),
                format!("{year}/{}", year + 1),
                format!("{year}–{:02}", (year + 1) % 100),
            ];
            let season = language.figure(&season[years as usize % season.len()]);
            let mut main = format!("<h1>{} / {season}</h1>", language.figure(at - first + 1));
            main.extend(arrows.into_iter().map(|(to, label)| link(&url(to), &language.term(label))));
            main.extend(
                (0..parts).filter(|_| lists_parts).map(|n| link(&url(first + n), &language.figure(n + 1))),
            );
            match filled.contains(&at) {
                false => junk(format!("{main}<p>{}</p>", language.phrase("nothing", 3))),
                true if has_items => real(path, main + &link(&place(at), &language.term("meeting"))),
                true => real(path, main + &own(at)),
            }
        }),
    }
}

/// Empty months, each with a file that is made on request.
fn printable_calendar(language: Rc<Language>, rng: &mut Rng) -> Section {
    let form = ["?y=Y&m=N", "?month=N&year=Y", "?date=Y-N"][rng.usize(..3)];
    let query =
        move |at: i64| form.replace('Y', &(at / 12).to_string()).replace('N', &(at % 12 + 1).to_string());
    Section {
        about: format!("a printable calendar at {form}"),
        entrance: format!("/calendar{}", query(LAST_YEAR * 12)),
        real: Vec::new(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            let [a, b] = numbers(path.strip_prefix("/calendar")?)[..] else { return None };
            if path.contains(".pdf") {
                return Some((Reply::File("application/octet-stream", path.into()), None));
            }
            let at = a.max(b) * 12 + a.min(b) - 1;
            let links = [("", at - 1, "before"), ("", at + 1, "next"), (".pdf", at, "print")].map(
                |(ending, to, label)| link(&format!("/calendar{ending}{}", query(to)), &language.term(label)),
            );
            junk(format!("<h1>{}</h1>{}", language.month(at), links.concat()))
        }),
    }
}

/// Questions under any combination of their tags, as in `/tagged/a+b`.
fn tags(language: Rc<Language>, rng: &mut Rng) -> Section {
    const TAGS: [&str; 10] = ["ash", "elm", "fir", "oak", "yew", "box", "bay", "fig", "ivy", "asp"];
    let (count, sign) = (rng.usize(40..150), ["+", ","][rng.usize(..2)]);
    let has = |n: usize, tag: &str| rng_for((n, tag)).u8(..3) == 0;
    Section {
        about: format!("{count} questions under tags with {sign}"),
        entrance: "/tagged/".into(),
        real: (0..count).map(|n| format!("/question/{n}")).collect(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            if path.starts_with("/question/") {
                return real(path, format!("<p>{}</p>", language.words(&mut rng_for(path), 60)));
            }
            let chosen =
                Vec::from_iter(path.strip_prefix("/tagged/")?.split(sign).filter(|tag| !tag.is_empty()));
            let shown = Vec::from_iter((0..count).filter(|&n| chosen.iter().all(|tag| has(n, tag))));
            let mut main = format!(
                "<h1>{}</h1><p>{} {}</p>",
                chosen.join(" "),
                language.figure(shown.len()),
                language.term("found")
            );
            main.extend(
                shown
                    .iter()
                    .map(|n| format!("<li>{}", link(&format!("/question/{n}"), &language.phrase(n, 5)))),
            );
            for tag in TAGS.into_iter().filter(|tag| !chosen.contains(tag)) {
                let to = format!("/tagged/{}", [&chosen[..], &[tag]].concat().join(sign));
                main += &format!(
                    "<li>{} × {}",
                    link(&to, tag),
                    language.figure(shown.iter().filter(|&&n| has(n, tag)).count())
                );
            }
            junk(main)
        }),
    }
}

/// Calendars of one shape, whose meetings have ended ever longer ago.
fn committees(language: Rc<Language>, rng: &mut Rng) -> Section {
    const BODIES: [&str; 3] = ["council", "harbour", "parks"];
    let (now, length, apart) = (LAST_YEAR * 12, rng.i64(6..30), rng.i64(5..22));
    let url = |body: &str, at: i64| format!("/meetings?body={body}&y={}&m={}", at / 12, at % 12 + 1);
    let held = BODIES
        .into_iter()
        .zip(0..)
        .flat_map(|(body, n)| (0..length).map(move |back| url(body, now - n * apart - back)));
    let held = Vec::from_iter(held);
    Section {
        about: format!("{length} meetings of each body, {apart} months apart"),
        entrance: "/bodies".into(),
        real: held.clone(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            if path == "/bodies" {
                return junk(BODIES.map(|body| link(&url(body, now), &language.phrase(body, 3))).concat());
            }
            let (body, [year, month]) =
                (BODIES.into_iter().find(|body| path.contains(body))?, *numbers(path).first_chunk()?);
            let arrows = [(2, "before"), (0, "next")]
                .map(|(less, label)| link(&url(body, year * 12 + month - less), &language.term(label)))
                .concat();
            match held.iter().any(|own| own == path) {
                true => real(path, format!("{arrows}<p>{}</p>", language.words(&mut rng_for(path), 50))),
                false => junk(format!("{arrows}<p>{}</p>", language.phrase("nothing", 3))),
            }
        }),
    }
}

/// Measures under a tab, and a file behind a page that says that it is coming. The site marks both as views.
fn marked_tabs(language: Rc<Language>, rng: &mut Rng) -> Section {
    let count = rng.usize(30..90);
    Section {
        about: format!("{count} items with marked tabs"),
        entrance: "/things".into(),
        real: (0..count)
            .flat_map(|n| [format!("/thing/{n}?tab=size"), format!("/thing-files/{n}.pdf")])
            .collect(),
        is_trap: false,
        serve: Box::new(move |path, _| {
            let marked = |main: String| {
                Some((Reply::Page(main, "<meta name=robots content=noindex>"), Some(path.to_owned())))
            };
            let rng = &mut rng_for(path);
            match numbers(path.strip_prefix("/thing")?)[..] {
                [] => real(
                    path,
                    (0..count).map(|n| link(&format!("/thing/{n}"), &language.phrase(n, 3))).collect(),
                ),
                _ if path.ends_with(".pdf") => {
                    Some((Reply::File("application/octet-stream", path.into()), Some(path.into())))
                }
                _ if path.ends_with("size") => marked(
                    (0..4)
                        .map(|row| format!("<p>{} {}</p>", language.term(row), language.price(rng)))
                        .collect(),
                ),
                [n] if path.ends_with("file") => marked(format!(
                    "<meta http-equiv=refresh content='3;url=/thing-files/{n}.pdf'><p>{}</p>",
                    language.phrase("soon", 4)
                )),
                _ => {
                    let tabs = ["size", "file"]
                        .map(|tab| format!("<a rel=nofollow href=?tab={tab}>{}</a>", language.term(tab)));
                    real(path, format!("<p>{}</p>{}", language.words(rng, 50), tabs.concat()))
                }
            }
        }),
    }
}

/// Months that link to their empty days and to their events, all under long addresses of one shape.
fn agenda(language: Rc<Language>, rng: &mut Rng) -> Section {
    let (now, months) = (LAST_YEAR * 12, rng.i64(10..40));
    let [month, day, event] = [
        ["/agenda/month/DATE", "/agenda/day/DATE/DAY", "/agenda/event/DATE/DAY/fair"],
        ["/en/agenda/DATE/1/month", "/en/agenda/DATE/DAY/day", "/en/agenda/DATE/DAY/fair"],
    ][rng.usize(..2)];
    let url = |form: &str, at: i64, day: i64| {
        form.replace("DATE", &format!("{}/{}", at / 12, at % 12 + 1)).replace("DAY", &day.to_string())
    };
    let events = Vec::from_iter((now - months..=now).map(|at| url(event, at, 9)));
    Section {
        about: format!("{months} events at {event}"),
        entrance: url(month, now, 1),
        real: events.clone(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            let [year, number] = *numbers(path).first_chunk().filter(|_| path.contains("agenda"))?;
            let at = year * 12 + number - 1;
            if path.ends_with("fair") {
                return real(path, format!("<p>{}</p>", language.words(&mut rng_for(path), 30)));
            } else if path.contains("day") {
                return junk(format!("<p>{}</p>", language.phrase("nothing", 3)));
            }
            let arrows = [(at - 1, "before"), (at + 1, "next")]
                .map(|(to, label)| link(&url(month, to, 1), &language.term(label)));
            let days = (1..29).map(|number| link(&url(day, at, number), &language.figure(number)));
            let own = events
                .contains(&url(event, at, 9))
                .then(|| link(&url(event, at, 9), &language.phrase(at, 3)));
            junk(arrows.into_iter().chain(days).chain(own).collect())
        }),
    }
}

/// A chain of pages with the same names, whose votes are only icons.
fn roll_calls(language: Rc<Language>, rng: &mut Rng) -> Section {
    let count = rng.i64(120..250);
    let icon = ["<i class=v-VOTE></i>", "<span class=\"icon VOTE\"></span>", "<svg><use href=#VOTE /></svg>"]
        [rng.usize(..3)];
    Section {
        about: format!("{count} roll calls with {icon}"),
        entrance: "/vote/0".into(),
        real: (0..count).map(|n| format!("/vote/{n}")).collect(),
        is_trap: false,
        serve: Box::new(move |path, _| {
            let ([n], rng) = (*numbers(path.strip_prefix("/vote/")?).first_chunk()?, &mut rng_for(path));
            let row = |member| {
                let vote = icon.replace("VOTE", ["yes", "no"][rng.usize(..2)]);
                format!("<tr><td>{}<td>{vote}", language.phrase(member, 2))
            };
            let next = link(&format!("/vote/{}", (n + 1) % count), &language.term("next"));
            real(path, format!("<table>{}</table>{next}", (0..30).map(row).collect::<String>()))
        }),
    }
}

/// Buttons that answer with a notice: one quotes its item, and one sends the reader back after a moment.
fn buttons(language: Rc<Language>, rng: &mut Rng) -> Section {
    let count = rng.i64(60..120);
    Section {
        about: format!("{count} goods with buttons"),
        entrance: "/shop/all".into(),
        real: (0..count).map(|n| format!("/shop/good/{n}")).collect(),
        is_trap: true,
        serve: Box::new(move |path, _| match numbers(path.strip_prefix("/shop/")?)[..] {
            [] => {
                junk((0..count).map(|n| link(&format!("/shop/good/{n}"), &language.phrase(n, 3))).collect())
            }
            [n] if path.contains("buy") => Some((
                Reply::Changed(format!("<p>„{}” {}</p>", language.phrase(n, 3), language.term("added"))),
                None,
            )),
            [n] if path.contains("like") => junk(format!(
                "<meta http-equiv=refresh content='1;url=/shop/good/{n}'>{}",
                language.term("thanks")
            )),
            [n, ..] => {
                let buttons =
                    ["buy", "like"].map(|act| link(&format!("/shop/{act}.php?id={n}"), &language.term(act)));
                real(path, format!("<p>{}</p>{}", language.words(&mut rng_for(path), 40), buttons.concat()))
            }
        }),
    }
}

/// `most` is what the trap may cost, by its real pages.
pub(crate) fn assert_whole_and_bounded(
    make: fn(Rc<Language>, &mut Rng) -> Section,
    usual: Range<u64>,
    most: fn(usize) -> usize,
) {
    let results = on_each(seeds(usual.clone()), |seed| {
        let rng = &mut rng_for(("grid", seed));
        let language = Rc::new(Language::new(rng));
        let site = Site::around(language.clone(), vec![make(language, rng)], rng);
        let (harvest, section) = (Harvest::of(&site, Rules::default()), &site.sections[0]);
        if seeds(usual.clone()).count() == 1 {
            harvest.print(&site);
        }
        let (lost, cost) =
            (section.real.iter().filter(|page| !harvest.got.contains(*page)).count(), harvest.cost(0));
        println!(
            "seed {seed}: lost {lost} of {}, spent {cost} in {} ({})",
            section.real.len(),
            section.about,
            site.about
        );
        lost == 0 && cost <= most(section.real.len())
    });
    assert!(results.iter().all(|is_right| *is_right));
}

#[test]
fn a_real_stretch_of_an_endless_grid_is_taken_whole() {
    // A kind that has been real gets more patience.
    assert_whole_and_bounded(grid, 0..40, |real| 2 * (MOST_FOR_A_TRAP + real));
}

#[test]
fn a_file_behind_an_empty_item_behind_an_empty_month_is_reached() {
    for seed in [1015, 1146] {
        assert_whole_and_bounded(grid, seed..seed + 1, |real| 2 * (MOST_FOR_A_TRAP + real));
    }
}

#[test]
fn a_file_for_each_month_keeps_no_calendar_going() {
    // Each month costs two requests, and its file passes for real until one is far enough ahead.
    assert_whole_and_bounded(printable_calendar, 0..8, |_| 2 * MOST_FOR_A_TRAP);
}

#[test]
fn combinations_of_tags_end() {
    assert_whole_and_bounded(tags, 0..8, |_| MOST_FOR_A_TRAP);
}

#[test]
fn a_dormant_calendar_is_followed_back_beside_a_real_one() {
    assert_whole_and_bounded(committees, 0..12, |_| 2 * MOST_FOR_A_TRAP);
}

#[test]
fn marked_tabs_with_figures_or_files_are_all_taken() {
    assert_whole_and_bounded(marked_tabs, 0..12, |_| MOST_FOR_A_TRAP);
}

#[test]
fn events_are_not_lost_among_empty_days() {
    assert_whole_and_bounded(agenda, 0..12, |_| 2 * MOST_FOR_A_TRAP);
}

#[test]
fn pages_that_differ_only_by_icons_are_all_taken() {
    assert_whole_and_bounded(roll_calls, 0..9, |_| MOST_FOR_A_TRAP);
}

#[test]
fn buttons_that_answer_with_a_notice_are_only_sampled() {
    assert_whole_and_bounded(buttons, 0..12, |_| 20);
}
