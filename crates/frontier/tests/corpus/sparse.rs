//! Shapes in which most pages are empty, or show their content only to a script.

use std::rc::Rc;

use fastrand::Rng;
use jiff::ToSpan;
use jiff::civil::Date;

use crate::MOST_FOR_A_TRAP;
use crate::language::{Language, rng_for};
use crate::shapes::assert_whole_and_bounded;
use crate::site::{Reply, Section, junk, link, real};
use crate::traps::numbers;

const TODAY: Date = Date::constant(2026, 3, 16);

/// Each item has a link to log in and return. The login page stands at every address of its folder.
fn logins(language: Rc<Language>, _: &mut Rng) -> Section {
    let item = |n: i64| format!("/account/ware/{n}/");
    Section {
        about: "a login link on each item".into(),
        entrance: "/account/all".into(),
        real: (0..150).map(item).collect(),
        is_trap: true,
        serve: Box::new(move |path, _| match path.strip_prefix("/account/") {
            Some("all") => junk((0..150).map(|n| link(&item(n), &language.phrase(n, 3))).collect()),
            Some(_) => {
                let login = link(&format!("/auth/?back={path}"), &language.term("login"));
                real(path, format!("<p>{}</p>{login}", language.words(&mut rng_for(path), 60)))
            }
            None => junk(format!("{}<input type=password>", language.term("login")))
                .filter(|_| path.starts_with("/auth/")),
        }),
    }
}

/// A chain of pages whose content is an id, a number or a place in their markup.
fn unseen_chain(language: Rc<Language>, rng: &mut Rng) -> Section {
    let count = rng.i64(150..250);
    let form = [
        "<script>show('fBIGa1')</script>",
        "<script>grid = 1000000BIG</script>",
        "<div data-video=xBIGy2>film</div>",
        "<div style='left:SMALLpx'>pin</div>",
    ][rng.usize(..4)];
    Section {
        about: format!("{count} pages with {form}"),
        entrance: "/leaf/0".into(),
        real: (0..count).map(|n| format!("/leaf/{n}")).collect(),
        is_trap: false,
        serve: Box::new(move |path, _| {
            let (n, rng): (i64, _) = (path.strip_prefix("/leaf/")?.parse().ok()?, &mut rng_for(path));
            let own = form
                .replace("BIG", &rng.u64(1 << 40..).to_string())
                .replace("SMALL", &rng.u32(3000..90_000).to_string());
            real(path, own + &link(&format!("/leaf/{}", (n + 1) % count), &language.term("next")))
        }),
    }
}

/// A chain of roll calls with numbered rows, which differ only in their icons.
fn roll_calls(language: Rc<Language>, rng: &mut Rng) -> Section {
    let (count, rows, has_names) = (rng.i64(150..250), [30, 45, 120][rng.usize(..3)], rng.bool());
    Section {
        about: format!("{count} roll calls of {rows} rows"),
        entrance: "/roll/0".into(),
        real: (0..count).map(|n| format!("/roll/{n}")).collect(),
        is_trap: false,
        serve: Box::new(move |path, _| {
            let (n, rng): (i64, _) = (path.strip_prefix("/roll/")?.parse().ok()?, &mut rng_for(path));
            // Without names, thirty would be a month.
            let name = |row| if has_names || rows == 30 { language.phrase(row, 2) } else { String::new() };
            let row = |row| {
                format!("<tr><td>{row}<td>{}<td><i class={}></i>", name(row), ["aye", "no"][rng.usize(..2)])
            };
            let next = link(&format!("/roll/{}", (n + 1) % count), &language.term("next"));
            real(path, format!("<table>{}</table>{next}", String::from_iter((1..=rows).map(row))))
        }),
    }
}

/// A pager that goes on past its end, behind a cache that keeps each page's token.
fn cached_pager(language: Rc<Language>, rng: &mut Rng) -> Section {
    let form = ["<script>view = 'aID'</script>", "<form data-build=aIDb></form>"][rng.usize(..2)];
    Section {
        about: format!("a pager with {form}"),
        entrance: "/news?page=0".into(),
        real: (0..5).map(|page| format!("/news?page={page}")).collect(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            let (page, rng): (u32, _) = (path.strip_prefix("/news?page=")?.parse().ok()?, &mut rng_for(path));
            let token = form.replace("ID", &format!("{:x}", rng.u64(..)));
            let main = token + &link(&format!("/news?page={}", page + 1), &language.term("next"));
            if page < 5 { real(path, main + &language.words(rng, 60)) } else { junk(main) }
        }),
    }
}

/// A day pager with a show every third day, which closes for months each year.
fn seasons(language: Rc<Language>, rng: &mut Rng) -> Section {
    let closed = rng.i64(90..200);
    let url = |ago: i64| format!("/shows/{}", TODAY - ago.days());
    let has_show = move |ago: &i64| (0..730).contains(ago) && ago % 365 < 365 - closed && ago % 3 == 0;
    Section {
        about: format!("a theatre that closes for {closed} days"),
        entrance: url(0),
        real: (0..730).filter(has_show).map(url).collect(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            let ago = i64::from((TODAY - path.strip_prefix("/shows/")?.parse::<Date>().ok()?).get_days());
            let arrows = [(ago + 1, "before"), (ago - 1, "next")]
                .map(|(to, label)| link(&url(to), &language.term(label)));
            match has_show(&ago) {
                true => real(
                    path,
                    format!("{}<p>{}</p>", arrows.concat(), language.words(&mut rng_for(path), 30)),
                ),
                false => junk(arrows.concat() + &language.phrase("nothing", 3)),
            }
        }),
    }
}

/// A day pager for each of three courses, with links across. Each races every third week.
fn race_days(language: Rc<Language>, _: &mut Rng) -> Section {
    const COURSES: [&str; 3] = ["ascot", "bath", "chester"];
    let url = |course: usize, ago: i64| format!("/results/{}/{}", COURSES[course], TODAY - ago.days());
    let has_races = |course: usize, ago: i64| (0..200).contains(&ago) && ago % 21 == 6 * course as i64;
    let days = (0..3).flat_map(|course| (0..200).map(move |ago| (course, ago)));
    Section {
        about: "race days by course".into(),
        entrance: "/results/".into(),
        real: days
            .filter(|&(course, ago)| has_races(course, ago))
            .map(|(course, ago)| url(course, ago))
            .collect(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            let across =
                |ago| String::from_iter((0..3).map(|course| link(&url(course, ago), COURSES[course])));
            let Some((name, day)) = path.strip_prefix("/results/")?.split_once('/') else {
                return junk(across(0));
            };
            let course = COURSES.iter().position(|course| *course == name)?;
            let ago = i64::from((TODAY - day.parse::<Date>().ok()?).get_days());
            let arrows = [(ago + 1, "before"), (ago - 1, "next")]
                .map(|(to, label)| link(&url(course, to), &language.term(label)));
            let links = arrows.concat() + &across(ago);
            match has_races(course, ago) {
                true => real(path, format!("{links}<p>{}</p>", language.words(&mut rng_for(path), 30))),
                false => junk(links + &language.phrase("nothing", 3)),
            }
        }),
    }
}

/// A month pager with a file each quarter, for twelve years to come.
fn long_plans(language: Rc<Language>, _: &mut Rng) -> Section {
    let url = |ahead: i32| format!("/plan/{}", (TODAY + ahead.months()).strftime("%Y-%m"));
    let file = |ahead: i32| format!("/plan-file/{}.pdf", rng_for(ahead).u32(..1000) as i32 * 1000 + ahead);
    let has_file = |ahead: &i32| (0..144).contains(ahead) && ahead % 3 == 0;
    Section {
        about: "plans for years ahead".into(),
        entrance: url(0),
        real: (0..144).filter(has_file).map(file).collect(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            if path.starts_with("/plan-file/") {
                return Some((Reply::File("application/pdf", path.into()), Some(path.into())));
            }
            let &[year, month] = &numbers(&path.strip_prefix("/plan/")?.replace('-', "/"))[..] else {
                return None;
            };
            let ahead =
                (year - i64::from(TODAY.year())) as i32 * 12 + month as i32 - i32::from(TODAY.month());
            let arrows = [(-1, "before"), (1, "next")]
                .map(|(step, label)| link(&url(ahead + step), &language.term(label)));
            junk(arrows.concat() + &if has_file(&ahead) { link(&file(ahead), "PDF") } else { String::new() })
        }),
    }
}

/// A chain of scans, twelve of whose numbers read as months far ahead.
fn numbered_scans(language: Rc<Language>, _: &mut Rng) -> Section {
    const NUMBERS: std::ops::Range<i64> = 202_870..203_400;
    Section {
        about: "scans with numbers of six digits".into(),
        entrance: format!("/scan/{}", NUMBERS.start),
        real: NUMBERS.map(|n| format!("/scan.jpg?n={n}")).collect(),
        is_trap: false,
        serve: Box::new(move |path, _| {
            let n = *numbers(path.strip_prefix("/scan")?).first().filter(|n| NUMBERS.contains(n))?;
            if path.contains("jpg") {
                return Some((Reply::File("image/jpeg", path.into()), Some(path.into())));
            }
            real(
                path,
                format!(
                    "<img src=/scan.jpg?n={n}>{}",
                    link(&format!("/scan/{}", n + 1), &language.term("next"))
                ),
            )
        }),
    }
}

/// A graph for any day, which only the page's heading dates.
fn graphs(language: Rc<Language>, _: &mut Rng) -> Section {
    Section {
        about: "a graph for each day".into(),
        entrance: "/gauge?t=0".into(),
        real: Vec::new(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            let offset: i64 = path.strip_prefix("/gauge")?.rsplit_once('=')?.1.parse().ok()?;
            if path.contains("png") {
                return Some((Reply::File("image/png", path.into()), None));
            }
            let arrows = [(-1, "before"), (1, "next")]
                .map(|(step, label)| link(&format!("/gauge?t={}", offset + step), &language.term(label)));
            junk(format!(
                "<h1>{}</h1><img src=/gauge.png?t={offset}>{}",
                TODAY + offset.days(),
                arrows.concat()
            ))
        }),
    }
}

#[test]
fn a_login_page_that_passes_for_a_soft_404_is_only_sampled() {
    assert_whole_and_bounded(logins, 0..6, |_| 30);
}

#[test]
fn content_in_scripts_and_attributes_keeps_a_chain_going() {
    assert_whole_and_bounded(unseen_chain, 0..12, |_| MOST_FOR_A_TRAP);
}

#[test]
fn numbered_rows_are_no_days_of_a_month() {
    assert_whole_and_bounded(roll_calls, 0..12, |_| MOST_FOR_A_TRAP);
}

#[test]
fn a_calendar_is_followed_through_its_yearly_pause() {
    // The empty days of its two years, a further year, and the days ahead.
    assert_whole_and_bounded(seasons, 0..4, |real| 3 * 366 - real + MOST_FOR_A_TRAP);
}

#[test]
fn a_calendar_that_is_entered_on_an_empty_day_is_followed_beside_a_real_one() {
    assert_whole_and_bounded(race_days, 0..4, |_| 3 * (200 + 366 + MOST_FOR_A_TRAP));
}

#[test]
fn a_calendar_is_followed_ahead_for_as_long_as_it_has_plans() {
    assert_whole_and_bounded(long_plans, 0..4, |_| 144 + 2 * MOST_FOR_A_TRAP);
}

#[test]
fn graphs_end_once_one_is_dated_far_ahead() {
    // A page and its graph for some 400 days ahead, and up to twice as many back.
    assert_whole_and_bounded(graphs, 0..3, |_| 2 * 3 * 400 + MOST_FOR_A_TRAP);
}

#[test]
fn tokens_that_a_cache_keeps_do_not_keep_a_pager_going() {
    assert_whole_and_bounded(cached_pager, 1..8, |_| MOST_FOR_A_TRAP);
    // This site has a changing saying, for which its few real pages may have passed too.
    assert_whole_and_bounded(cached_pager, 0..1, |_| 1000);
}

#[test]
fn ids_that_look_like_dates_by_chance_are_none() {
    assert_whole_and_bounded(numbered_scans, 0..3, |_| MOST_FOR_A_TRAP);
}

#[test]
fn a_menu_that_repeats_its_labels_has_no_buttons() {
    let make = |language: Rc<Language>, rng: &mut Rng| {
        let form = rng.choice(["/log/Y/M/", "/log?year=Y&month=M", "/log/volume-V/part-M"]).unwrap();
        let url = move |n: i64| {
            let [year, month] = [2010 + n / 12, n % 12 + 1].map(|number| number.to_string());
            form.replace('Y', &year).replace('M', &month).replace('V', &(n / 12).to_string())
        };
        let has_post = |n: &i64| rng_for(("post", n)).u8(..3) == 0;
        let menu = String::from_iter((0..120).map(|n| link(&url(n), &language.term(("month", n % 12)))));
        Section {
            about: format!("ten years of twelve parts at {form}, a third with a post"),
            entrance: "/log".into(),
            real: (0..120).filter(has_post).map(|n| format!("/log/post/{n}")).collect(),
            is_trap: false,
            serve: Box::new(move |path, _| {
                if path.starts_with("/log/post/") {
                    return real(path, format!("<p>{}</p>", language.words(&mut rng_for(path), 60)));
                }
                let own = (0..120).find(|n| url(*n) == path).filter(has_post);
                let post = own.map(|n| link(&format!("/log/post/{n}"), &language.phrase(n, 3)));
                junk(post.unwrap_or_default() + &menu).filter(|_| path.starts_with("/log"))
            }),
        }
    };
    assert_whole_and_bounded(make, 0..12, |_| MOST_FOR_A_TRAP);
}

#[test]
fn a_marked_pager_outlasts_its_blank_pages() {
    let make = |language: Rc<Language>, rng: &mut Rng| {
        let (blank, is_named) = rng.choice([(40, false), (8, true)]).unwrap();
        let url = move |n: usize| match is_named {
            true => format!("/book/{}", String::from_iter((0..9).map(|at| rng_for((n, at)).lowercase()))),
            false => format!("/book/page?n={n}"),
        };
        let has_text = move |n: &usize| n % 60 >= blank;
        Section {
            about: format!("a book with runs of {blank} blank pages at {}", url(0)),
            entrance: url(0),
            real: (0..180).filter(has_text).map(url).collect(),
            is_trap: false,
            serve: Box::new(move |path, _| {
                let n = (0..180).find(|n| url(*n) == path)?;
                let text = has_text(&n).then(|| language.words(&mut rng_for(n), 40));
                let next = format!("<a rel=nofollow href='{}'>{}</a>", url(n + 1), language.term("next"));
                let main = format!("<p>{}</p>{next}", text.unwrap_or_default());
                Some((
                    Reply::Page(main, "<meta name=robots content=noindex>"),
                    has_text(&n).then(|| path.into()),
                ))
            }),
        }
    };
    assert_whole_and_bounded(make, 0..12, |_| MOST_FOR_A_TRAP);
}

#[test]
fn a_pager_lives_on_the_files_behind_its_bare_items() {
    const FILES: usize = 150;
    let make = |language: Rc<Language>, _: &mut Rng| Section {
        about: "numbered decisions, each with a file and two links to a login".into(),
        entrance: "/docs?start=0".into(),
        real: (0..FILES).map(|n| format!("/docs/act-{n}.pdf/get/file")).collect(),
        is_trap: false,
        serve: Box::new(move |path, _| {
            let n = *numbers(path.strip_prefix("/docs")?).first()? as usize;
            let to = |ending: &str| link(&format!("/docs/act-{n}.pdf/{ending}"), &language.term(ending));
            let item =
                |n: usize| link(&format!("/docs/act-{n}.pdf/view"), &format!("{} {n}", language.term("act")));
            match path.rsplit('/').next()? {
                "file" => Some((Reply::File("application/octet-stream", path.into()), Some(path.into()))),
                "view" => junk(["get/file", "send", "enter"].map(to).concat()),
                "send" | "enter" => junk(format!("<p>{}</p>", language.phrase("members only", 4))),
                _ if n >= FILES => None,
                _ => junk(
                    String::from_iter((n..n + 10).map(item))
                        + &link(&format!("?start={}", n + 10), &language.term("next")),
                ),
            }
        }),
    };
    assert_whole_and_bounded(make, 0..8, |_| 4 * FILES);
}

#[test]
fn events_with_one_more_parameter_than_their_calendar_are_heard() {
    const NOW: i64 = 2026 * 12;
    fn url(month: i64, day: usize, view: &str) -> String {
        format!("/cal?y={}&m={}&d={day}&view={view}", month / 12, month % 12 + 1)
    }
    let make = |language: Rc<Language>, _: &mut Rng| Section {
        about: "months of empty days, with an event in each of the last 40".into(),
        entrance: url(NOW, 1, "month"),
        real: (NOW - 40..NOW).map(|month| url(month, 7, &format!("event&uid={month}"))).collect(),
        is_trap: true,
        serve: Box::new(move |path, _| {
            let [year, month, ..] = numbers(path.strip_prefix("/cal?")?)[..] else { return None };
            let month = year * 12 + month - 1;
            if path.contains("uid=") {
                return real(path, format!("<p>{}</p>", language.words(&mut rng_for(month), 40)));
            }
            let ways = [(-1, "before"), (1, "next")]
                .map(|(step, label)| link(&url(month + step, 1, "month"), &language.term(label)));
            let days = (1..29).map(|day| link(&url(month, day, "day"), &language.figure(day)));
            let event = (NOW - 40..NOW).contains(&month) && path.ends_with("month");
            let event = event
                .then(|| link(&url(month, 7, &format!("event&uid={month}")), &language.phrase(month, 3)));
            junk(format!(
                "<h1>{}</h1>{}",
                language.month(month),
                String::from_iter(ways.into_iter().chain(days).chain(event))
            ))
        }),
    };
    // Events wait behind the months, and each one then earns those more patience.
    assert_whole_and_bounded(make, 0..8, |_| 4 * MOST_FOR_A_TRAP);
}
