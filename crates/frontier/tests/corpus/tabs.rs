//! Tabs and versions of items that pass for views, and yet have something of their own.

use std::rc::Rc;

use fastrand::Rng;

use crate::MOST_FOR_A_TRAP;
use crate::language::{Language, rng_for};
use crate::shapes::assert_whole_and_bounded;
use crate::site::{Reply, Section, junk, link, real};
use crate::traps::numbers;

/// Each item has the same link, with something behind it for one in eight.
fn rare_tabs(language: Rc<Language>, rng: &mut Rng) -> Section {
    let (count, how) = (rng.i64(160..260), ["returns", "marked", "way back"][rng.usize(..3)]);
    let tab = move |n: i64| {
        format!(
            "/case/{n}/more{}",
            if how == "way back" { format!("?from=/case/{n}") } else { String::new() }
        )
    };
    let is_full = |n: &i64| rng_for(("full", n)).u8(..8) == 0;
    Section {
        about: format!("{count} items with a tab that is {how}"),
        entrance: "/case/all".into(),
        real: (0..count).filter(is_full).map(tab).collect(),
        is_trap: false,
        serve: Box::new(move |path, _| {
            let (head, rel) =
                if how == "marked" { ("<meta name=robots content=noindex>", "nofollow") } else { ("", "") };
            let text = format!("<p>{}</p>", language.words(&mut rng_for(path), 60));
            match numbers(path.strip_prefix("/case/")?)[..] {
                [] => junk((0..count).map(|n| link(&format!("/case/{n}"), &language.phrase(n, 3))).collect()),
                [n, ..] if !path.contains("more") => real(
                    path,
                    format!("{text}<a rel='{rel}' href='{}'>{}</a>", tab(n), language.term("more")),
                ),
                [n, ..] if is_full(&n) => Some((Reply::Page(text, head), Some(path.into()))),
                [n, ..] if how == "returns" => Some((Reply::Redirect(format!("/case/{n}")), None)),
                _ => Some((Reply::Page(language.phrase("nothing", 3), head), None)),
            }
        }),
    }
}

#[test]
fn a_tab_that_is_empty_for_most_items_is_taken_for_all() {
    assert_whole_and_bounded(rare_tabs, 0..12, |_| 2 * MOST_FOR_A_TRAP);
}

#[test]
fn a_tab_that_is_real_in_one_folder_is_taken_in_all() {
    const FOLDERS: [&str; 4] = ["places", "people", "things", "events"];
    fn is_full(folder: &str, n: i64) -> bool {
        if folder == FOLDERS[0] { n % 3 == 2 } else { n == 17 }
    }
    let make = |language: Rc<Language>, _: &mut Rng| {
        let pages = || FOLDERS.into_iter().flat_map(|folder| (0..30).map(move |n| (folder, n)));
        let url = |(folder, n): (&str, i64)| format!("/{folder}/page{n}");
        Section {
            about: "marked tabs of attachments, which most folders have one of".into(),
            entrance: "/index".into(),
            real: pages().filter(|(folder, n)| is_full(folder, *n)).map(|at| url(at) + "/files").collect(),
            is_trap: false,
            serve: Box::new(move |path, _| {
                if path == "/index" {
                    return junk(pages().map(|at| link(&url(at), &language.phrase(at, 3))).collect());
                }
                let (folder, _) = path[1..].split_once("/page")?;
                let text = format!("<p>{}</p>", language.words(&mut rng_for(path), 60));
                let marked = |main: String| Reply::Page(main, "<meta name=robots content=noindex,nofollow>");
                match path.ends_with("/files") {
                    false => real(path, text + &link(&format!("{path}/files"), &language.term("files"))),
                    true if is_full(folder, numbers(path)[0]) => Some((marked(text), Some(path.into()))),
                    true => Some((marked(language.phrase("nothing", 3)), None)),
                }
            }),
        }
    };
    assert_whole_and_bounded(make, 0..6, |_| MOST_FOR_A_TRAP);
}

#[test]
fn tabs_that_are_made_of_known_names_are_all_taken() {
    const RECORDS: usize = 150;
    let make = |language: Rc<Language>, rng: &mut Rng| {
        let form = rng.choice(["/record/N/TAB", "/record?id=N&tab=TAB"]).unwrap();
        let url = move |n: usize, tab: &str| form.replace('N', &n.to_string()).replace("TAB", tab);
        Section {
            about: format!("line-ups at {form}"),
            entrance: "/records".into(),
            real: (0..RECORDS).flat_map(|n| [url(n, "home"), url(n, "away")]).collect(),
            is_trap: false,
            serve: Box::new(move |path, _| {
                let own = |n: usize| url(n, "").replace("&tab=", "");
                if path == "/records" {
                    return junk((0..RECORDS).map(|n| link(&own(n), &language.phrase(n, 3))).collect());
                }
                let (n, rng) =
                    (*numbers(path.strip_prefix("/record")?).first()? as usize, &mut rng_for(path));
                let tabs =
                    String::from_iter(["home", "away"].map(|tab| link(&url(n, tab), &language.term(tab))));
                let players = rng
                    .choose_multiple(0..25, 11)
                    .into_iter()
                    .map(|at| format!("<li>{}", language.phrase(("player", at), 2)));
                real(
                    path,
                    if path == own(n) {
                        format!("{tabs}<p>{}", language.words(rng, 60))
                    } else {
                        tabs + &String::from_iter(players)
                    },
                )
            }),
        }
    };
    assert_whole_and_bounded(make, 0..8, |_| MOST_FOR_A_TRAP);
}

#[test]
fn marked_versions_with_a_sentence_of_known_words_are_all_taken() {
    const DAYS: [&str; 4] = ["2010-03-01", "2014-07-01", "2018-01-01", "2022-09-01"];
    fn versions(n: usize) -> [String; 4] {
        DAYS.map(|day| format!("/law/{n}?version={day}"))
    }
    let make = |language: Rc<Language>, _: &mut Rng| Section {
        about: "amended laws".into(),
        entrance: "/laws".into(),
        real: (0..40).flat_map(versions).collect(),
        is_trap: false,
        serve: Box::new(move |path, _| {
            if path == "/laws" {
                return junk((0..40).map(|n| link(&format!("/law/{n}"), &language.phrase(n, 3))).collect());
            }
            let (n, rng) = (*numbers(path.strip_prefix("/law/")?).first()? as usize, &mut rng_for(path));
            let links = versions(n)
                .into_iter()
                .zip(DAYS)
                .map(|(url, day)| format!("<a rel=nofollow href=\"{url}\">{day}</a> "));
            let amended = String::from_iter((0..30).map(|_| language.term(rng.u8(..60)) + " "));
            let main = format!(
                "<p>{}</p><p>{amended}</p>{}",
                language.words(&mut rng_for(n), 60),
                String::from_iter(links)
            );
            let head = if path.contains('?') { "<meta name=robots content=noindex>" } else { "" };
            Some((Reply::Page(main, head), Some(path.to_owned())))
        }),
    };
    assert_whole_and_bounded(make, 0..8, |_| MOST_FOR_A_TRAP);
}

#[test]
fn links_that_are_named_by_long_numbers_are_content() {
    const FIRMS: usize = 40;
    let make = |language: Rc<Language>, _: &mut Rng| Section {
        about: "marked tabs of patents that lie elsewhere".into(),
        entrance: "/firms".into(),
        real: (0..FIRMS).map(|n| format!("/firm/{n}?tab=patents")).collect(),
        is_trap: false,
        serve: Box::new(move |path, _| {
            let rng = &mut rng_for(path);
            match path.strip_prefix("/firm")? {
                "s" => {
                    junk((0..FIRMS).map(|n| link(&format!("/firm/{n}"), &language.phrase(n, 3))).collect())
                }
                tab if tab.ends_with("patents") => {
                    let numbers = (0..4).map(|_| rng.u32(1_000_000..10_000_000));
                    let rows = numbers.map(|number| link("http://office.test/", &language.figure(number)));
                    Some((
                        Reply::Page(rows.collect(), "<meta name=robots content=noindex>"),
                        Some(path.into()),
                    ))
                }
                _ => {
                    let tab = format!("<a rel=nofollow href=?tab=patents>{}</a>", language.term("patents"));
                    real(path, format!("<p>{}</p>{tab}", language.words(rng, 50)))
                }
            }
        }),
    };
    assert_whole_and_bounded(make, 0..8, |_| MOST_FOR_A_TRAP);
}

#[test]
fn the_first_items_tabs_share_the_fate_of_the_others() {
    const TABS: [&str; 12] =
        ["ash", "elm", "fir", "oak", "yew", "box", "bay", "fig", "gum", "may", "tea", "log"];
    let make = |language: Rc<Language>, _: &mut Rng| Section {
        about: "twelve marked tabs, of which the last has text".into(),
        entrance: "/report/0".into(),
        real: (0..12).map(|n| format!("/report/{n}?tab=log")).collect(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            let n = *numbers(path.strip_prefix("/report/")?).first().filter(|n| **n < 12)?;
            let tabs = TABS.map(|tab| format!("<a rel=nofollow href=?tab={tab}>{}</a>", language.term(tab)));
            let text =
                |of: &str| format!("<p>{}</p>{}", language.words(&mut rng_for((n, of)), 50), tabs.concat());
            let marked = |main: String| Reply::Page(main, "<meta name=robots content=noindex>");
            match path.split_once("?tab=") {
                None => real(path, text("") + &link(&format!("/report/{}", n + 1), &language.phrase(n, 3))),
                Some((_, "log")) => Some((marked(text("log")), Some(path.into()))),
                Some(_) => Some((marked(text("")), None)),
            }
        }),
    };
    assert_whole_and_bounded(make, 0..8, |_| MOST_FOR_A_TRAP);
}
