//! Calendars that are empty where they are entered.

use std::rc::Rc;

use fastrand::Rng;
use jiff::ToSpan;
use jiff::civil::{Date, date};

use crate::MOST_FOR_A_TRAP;
use crate::harvest::{Harvest, Rules};
use crate::language::{Language, rng_for};
use crate::shapes::assert_whole_and_bounded;
use crate::site::{Section, Site, junk, link, real};
use crate::traps::numbers;

const TODAY: Date = date(2026, 3, 16);

/// A daily bulletin that has stopped, or that comes in one season of each year.
fn stopped(language: Rc<Language>, rng: &mut Rng) -> Section {
    let (form, silence) = (["/day?date=%Y-%m-%d", "/day/%Y/%m/%d/"][rng.usize(..2)], rng.i64(50..250));
    let url = move |back: i64| (TODAY - back.days()).strftime(form).to_string();
    let filled = Vec::from_iter(
        (0..rng.i64(1..3)).flat_map(|years| (0..150).map(move |day| silence + 365 * years + day)),
    );
    Section {
        about: format!("a bulletin at {form} that stopped {silence} days ago"),
        entrance: url(0),
        real: filled.iter().copied().map(url).collect(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            let [year, month, day] = numbers(path.strip_prefix("/day")?)[..] else { return None };
            let back = i64::from((TODAY - date(year as i16, month as i8, day as i8)).get_days());
            let arrows = [(back + 1, "before"), (back - 1, "next")]
                .map(|(to, label)| link(&url(to), &language.term(label)));
            match filled.contains(&back) {
                true => real(
                    path,
                    format!("{}<p>{}</p>", arrows.concat(), language.words(&mut rng_for(path), 60)),
                ),
                false => junk(format!("{}<p>{}</p>", arrows.concat(), language.phrase("nothing", 3))),
            }
        }),
    }
}

/// Empty months, each with the figures that a cache has kept of its making.
fn cached(language: Rc<Language>, rng: &mut Rng) -> Section {
    let (url, figures) = (|at: i64| format!("/month?m={}-{:02}", at / 12, at % 12 + 1), rng.usize(1..4));
    Section {
        about: format!("cached months with {figures} figures"),
        entrance: url(i64::from(TODAY.year()) * 12),
        real: Vec::new(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            let [year, month] = numbers(path.strip_prefix("/month")?)[..] else { return None };
            let at = year * 12 + month - 1;
            let arrows = [(at - 1, "before"), (at + 1, "next")]
                .map(|(to, label)| link(&url(to), &language.term(label)));
            let figure = |n| {
                format!("{} {} ", language.term("took"), language.figure(rng_for((at, n)).u32(1000..99_999)))
            };
            junk(format!("{}<p>{}</p>", arrows.concat(), String::from_iter((0..figures).map(figure))))
        }),
    }
}

/// A year of empty days is fetched beyond each season, and the way forward is tried as well.
#[test]
fn a_bulletin_that_has_stopped_is_found_by_leaps() {
    assert_whole_and_bounded(stopped, 0..8, |_| 2 * 366 + 2 * MOST_FOR_A_TRAP);
}

#[test]
fn months_that_a_cache_makes_differ_come_to_an_end() {
    assert_whole_and_bounded(cached, 0..8, |_| 2 * MOST_FOR_A_TRAP);
}

#[test]
fn a_calendar_that_was_empty_is_walked_as_far_again() {
    let site = |filled: std::ops::Range<i64>| {
        let rng = &mut rng_for("filled later");
        let language = Rc::new(Language::new(rng));
        let (url, own) = (|ahead: i64| format!("/day/{}", TODAY + ahead.days()), language.clone());
        let section = Section {
            about: String::new(),
            entrance: url(0),
            real: filled.clone().map(url).collect(),
            is_trap: true,
            serve: Box::new(move |path, _| {
                let ahead = i64::from((path.strip_prefix("/day/")?.parse::<Date>().ok()? - TODAY).get_days());
                let arrows =
                    link(&url(ahead - 1), &own.term("before")) + &link(&url(ahead + 1), &own.term("next"));
                match filled.contains(&ahead) {
                    true => real(path, format!("{arrows}<p>{}</p>", own.words(&mut rng_for(path), 60))),
                    false => junk(arrows),
                }
            }),
        };
        Site::around(language, vec![section], rng)
    };
    let legacy = Harvest::of(&site(0..0), Rules::default()).legacy;
    let filled = site(28..32);
    let second = Harvest::of(&filled, Rules { legacy, ..Rules::default() });
    assert!(filled.sections[0].real.iter().all(|page| second.got.contains(page)));
}
