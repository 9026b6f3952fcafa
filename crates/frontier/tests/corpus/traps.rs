//! Parts of a site that make URLs without end, or far more than they have pages.

use std::rc::Rc;

use fastrand::Rng;

use crate::language::{Language, parts_of, rng_for};
use crate::site::{Reply, Section, Served, junk, link, real};

type Maker = fn(Rc<Language>, &mut Rng, &'static str) -> Section;

pub(crate) const TRAPS: [Maker; 7] =
    [calendar, facets, sessions, growing_paths, endless_pager, sort_orders, actions];
const TODAY: i64 = 2026 * 360 + 75;

pub(crate) fn any(language: &Rc<Language>, rng: &mut Rng, name: &'static str) -> Section {
    TRAPS[rng.usize(..TRAPS.len())](language.clone(), rng, name)
}

fn trap(
    about: String,
    entrance: String,
    real: Vec<String>,
    serve: impl Fn(&str, &mut Rng) -> Served + 'static,
) -> Section {
    Section { about, entrance, real, is_trap: true, serve: Box::new(serve) }
}

fn parameter<'a>(path: &'a str, name: &str) -> Option<&'a str> {
    path.split_once('?')?.1.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

pub(crate) fn numbers(text: &str) -> Vec<i64> {
    text.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect()
}

/// Real pages at `/NAME-item/N`, which a trap lists.
#[derive(Clone)]
struct Items(Rc<Language>, &'static str, usize);

impl Items {
    fn url(&self, n: usize) -> String {
        format!("/{}-item/{n}", self.1)
    }

    fn all(&self) -> Vec<String> {
        (0..self.2).map(|n| self.url(n)).collect()
    }

    fn teaser(&self, n: usize) -> String {
        let (title, price) = (self.0.phrase((self.1, n), 3), self.0.price(&mut rng_for((self.1, n))));
        format!("<li>{}<b>{price}</b>", link(&self.url(n), &title))
    }

    fn text(&self, n: usize) -> String {
        format!(
            "<h1>{}</h1><p>{}</p>",
            self.0.phrase((self.1, n), 3),
            self.0.words(&mut rng_for((self.1, n)), 40)
        )
    }

    fn serve(&self, path: &str) -> Served {
        let n = path.strip_prefix(&format!("/{}-item/", self.1))?.parse().ok()?;
        real(path, self.text(n))
    }
}

fn calendar(language: Rc<Language>, rng: &mut Rng, name: &'static str) -> Section {
    let (style, has_week_numbers) = (rng.u8(..4), rng.bool());
    let views = [&["month"][..], &["day"], &["month", "day"], &["month", "week", "day"]][rng.usize(..4)];
    let step = |view: &str| {
        [("month", 30), ("week", 7), ("day", 1)].into_iter().find(|(own, _)| *own == view).unwrap().1
    };
    let url = move |view: &str, day: i64| {
        let day = day - day % step(view);
        let [year, month, number] = parts_of(day);
        match style {
            0 => format!("/{name}/{view}/{year}-{month:02}-{number:02}"),
            1 => format!("/{name}.php?view={view}&y={year}&m={month}&d={number}"),
            2 => format!("/{name}-{view}.php?date={year}{month:02}{number:02}"),
            _ => format!("/{name}/{view}?t={}", day * 86_400 - 61_000_000_000),
        }
    };
    let events: Vec<i64> = (0..rng.usize(..5)).map(|_| TODAY + rng.i64(-12..12) * step(views[0])).collect();
    let items = Items(language.clone(), name, events.len());
    let about = format!("{name}: calendar {views:?} in style {style} with {} events", events.len());
    trap(about, url(views[0], TODAY), items.all(), move |path, _| {
        if path.starts_with(&format!("/{name}-item")) || !path.starts_with(&format!("/{name}")) {
            return items.serve(path);
        }
        let view = *views.iter().find(|view| path.contains(*view))?;
        let day = match (style, &numbers(path)[..]) {
            (2, &[date]) => date / 10_000 * 360 + (date / 100 % 100 - 1) * 30 + date % 100 - 1,
            (3, &[time]) => (time + 61_000_000_000) / 86_400,
            (_, &[year, month, number]) => year * 360 + (month - 1) * 30 + number - 1,
            _ => return None,
        };
        let cell = |day: i64| {
            let (number, is_monday) = (language.figure(day % 30 + 1), day % 7 == 0);
            let week = (is_monday && has_week_numbers)
                .then(|| format!("<tr><th>{}", language.figure(day % 360 / 7 + 1)));
            format!(
                "{}<td>{}",
                week.unwrap_or_default(),
                if views.len() > 1 { link(&url("day", day), &number) } else { number }
            )
        };
        let mut main = match view {
            "month" => format!(
                "<h1>{}</h1>{}",
                language.month(day / 30),
                (day..day + 30).map(cell).collect::<String>()
            ),
            "week" => (day..day + 7).map(|day| format!("<h2>{}</h2>", language.date(day))).collect(),
            _ => {
                format!("<h1>{}</h1>", language.date(day))
                    + &(8..18).map(|hour| format!("<p>{hour}:00")).collect::<String>()
            }
        };
        let shown = (0..events.len()).filter(|&n| (day..day + step(view)).contains(&events[n]));
        main.extend(shown.map(|n| items.teaser(n)));
        for (to, label) in [(day - step(view), "before"), (day + step(view), "next")] {
            let is_named = view == "month" && style % 2 == 0;
            main +=
                &link(&url(view, to), &if is_named { language.month(to / 30) } else { language.term(label) });
        }
        main.extend(views.iter().map(|view| link(&url(view, day), &language.term(view))));
        junk(main)
    })
}

fn facets(language: Rc<Language>, rng: &mut Rng, name: &'static str) -> Section {
    const FACETS: [&str; 5] = ["colour", "size", "brand", "stuff", "use"];
    let (is_numeric, has_counts, items) =
        (rng.bool(), rng.bool(), Items(language.clone(), name, rng.usize(20..200)));
    let page_size = [12, 1000][rng.usize(..2)];
    let about = format!(
        "{name}: facets over {}, {page_size} a page, numeric {is_numeric}, counts {has_counts}",
        items.2
    );
    trap(about, format!("/{name}"), items.all(), move |path, _| {
        if path.split('?').next() != Some(&format!("/{name}")) {
            return items.serve(path);
        }
        let values = if is_numeric { ["11", "12", "13", "14"] } else { ["one", "two", "few", "many"] };
        let chosen =
            FACETS.map(|facet| values.iter().position(|value| parameter(path, facet) == Some(value)));
        let matching = |chosen: [Option<usize>; 5]| {
            let has = move |n: &usize| {
                (0..5).all(|facet| {
                    chosen[facet].is_none_or(|value| (n * 2_654_435_761) >> (2 * facet + 9) & 3 == value)
                })
            };
            (0..items.2).filter(has)
        };
        let url = |chosen: [Option<usize>; 5], page: usize| {
            let pairs =
                FACETS.iter().zip(chosen).filter_map(|(facet, at)| Some(format!("{facet}={}", values[at?])));
            format!(
                "/{name}?{}",
                pairs.chain((page > 1).then(|| format!("page={page}"))).collect::<Vec<_>>().join("&")
            )
        };
        let (page, count) =
            (parameter(path, "page").map_or(1, |page| page.parse().unwrap()), matching(chosen).count());
        let names =
            (0..5).filter_map(|facet| Some(language.term((facet, chosen[facet]?)))).collect::<Vec<_>>();
        let mut main =
            format!("<h1>{}</h1><p>{} {}", names.join(" "), language.figure(count), language.term("found"));
        main.extend(matching(chosen).skip((page - 1) * page_size).take(page_size).map(|n| items.teaser(n)));
        main.extend((page * page_size < count).then(|| link(&url(chosen, page + 1), &language.term("next"))));
        for (facet, value) in (0..5).flat_map(|facet| (0..4_usize).map(move |value| (facet, value))) {
            let mut next = chosen;
            next[facet] = Some(value);
            main += &link(&url(next, 1), &language.term((facet, value)));
            main.extend(has_counts.then(|| format!("({})", language.figure(matching(next).count()))));
        }
        // The plain list's pages are a reader's.
        if names.is_empty() { real(path, main) } else { junk(main) }
    })
}

fn sessions(language: Rc<Language>, rng: &mut Rng, name: &'static str) -> Section {
    let form =
        ["/X/N?visit=ID", "/X/N;v=ID", "/X/ID/N", "/X.php?sid=ID&p=N"][rng.usize(..4)].replace('X', name);
    let (count, is_one_for_each_link) = (rng.usize(10..90), rng.bool());
    let items = Items(language.clone(), name, count);
    let about = format!("{name}: sessions {form} on {count}, one for each link {is_one_for_each_link}");
    let url =
        move |n: usize, id: u64| form.replace('N', &format!("n{n}n")).replace("ID", &format!("{id:016x}"));
    trap(about, url(0, 0xabc_def1_2345), items.all(), move |path, rng| {
        let n: usize = path.strip_prefix(&format!("/{name}"))?.rsplit('n').nth(1)?.parse().ok()?;
        let (id, named) = (rng.u64(..), (0..6).chain([n * 2, n * 2 + 1]).filter(|&other| other < count));
        let menu = named.map(|other| {
            link(
                &url(other, if is_one_for_each_link { rng.u64(..) } else { id }),
                &language.phrase((name, other), 3),
            )
        });
        real(&items.url(n), items.text(n) + &menu.collect::<String>())
    })
}

fn growing_paths(language: Rc<Language>, rng: &mut Rng, name: &'static str) -> Section {
    let folders = &["guide", "faq", "news", "staff", "press", "jobs", "map", "terms"][..rng.usize(1..=8)];
    let (has_logo, has_trail) = (rng.bool(), rng.bool());
    let about = format!("{name}: growing paths of {}, logo {has_logo}, trail {has_trail}", folders.len());
    let pages = folders.iter().map(|folder| format!("/{name}/{folder}/")).collect();
    trap(about, format!("/{name}/"), pages, move |path, _| {
        let last = path.strip_prefix(&format!("/{name}/"))?.trim_end_matches('/').rsplit('/').next()?;
        if last == "logo.png" {
            return Some((Reply::File("image/png", "logo".into()), None));
        }
        let mut main = format!("<p>{}</p>", language.words(&mut rng_for((name, last)), 40));
        main.extend(
            has_trail.then(|| format!("<p>{} {}</p>", language.term("here"), path.replace('/', " › "))),
        );
        main.extend(has_logo.then_some("<img src=img/logo.png>"));
        main.extend(folders.iter().map(|folder| link(&format!("{folder}/"), &language.term(folder))));
        if path.matches('/').count() == 3 { real(path, main) } else { junk(main) }
    })
}

fn endless_pager(language: Rc<Language>, rng: &mut Rng, name: &'static str) -> Section {
    let (items, style) =
        (Items(language.clone(), name, rng.usize(5..150)), ["?page=", "/p/", "?start="][rng.usize(..3)]);
    let (step, past_end) =
        (if style == "?start=" { 10 } else { 1 }, ["nothing", "the last", "the first"][rng.usize(..3)]);
    let (url, window) = (move |page: usize| format!("/{name}{style}{}", page * step), rng.usize(1..5));
    let about = format!("{name}: endless pager {style} over {}, then {past_end}, window {window}", items.2);
    trap(about, url(1), items.all(), move |path, _| {
        let Some(number) = path.strip_prefix(&format!("/{name}{style}")) else { return items.serve(path) };
        let (page, pages) = (number.parse::<usize>().ok()? / step, items.2.div_ceil(10));
        let shown = match past_end {
            _ if page <= pages => page,
            "the last" => pages,
            "the first" => 1,
            _ => page,
        };
        let range = language.figure(format!("{} – {}", page * 10 - 9, page * 10));
        let mut main = format!(
            "<h1>{} {}</h1><p>{} {range}",
            language.term("page"),
            language.figure(page),
            language.term("found")
        );
        main.extend((shown * 10 - 10..items.2.min(shown * 10)).map(|n| items.teaser(n)));
        main.extend((page + 1..=page + window).map(|to| link(&url(to), &language.figure(to))));
        if page <= pages { real(path, main) } else { junk(main) }
    })
}

fn sort_orders(language: Rc<Language>, rng: &mut Rng, name: &'static str) -> Section {
    let items = Items(language.clone(), name, rng.usize(40..300));
    trap(format!("{name}: sort orders of {}", items.2), format!("/{name}"), items.all(), move |path, _| {
        if path.split('?').next() != Some(&format!("/{name}")) {
            return items.serve(path);
        }
        let page: usize = parameter(path, "page").map_or(1, |page| page.parse().unwrap());
        let [by, way] = ["by", "way"].map(|name| parameter(path, name));
        let mut order: Vec<usize> = (0..items.2).collect();
        by.inspect(|by| rng_for((by, way)).shuffle(&mut order));
        let mut main: String =
            order.into_iter().skip(page * 10 - 10).take(10).map(|n| items.teaser(n)).collect();
        let own = by.zip(way).map(|(by, way)| format!("&by={by}&way={way}")).unwrap_or_default();
        main.extend(
            (page * 10 < items.2)
                .then(|| link(&format!("/{name}?page={}{own}", page + 1), &language.term("next"))),
        );
        for (by, way) in
            ["name", "price", "date", "rank", "size"].into_iter().flat_map(|by| [(by, "up"), (by, "down")])
        {
            main += &link(&format!("/{name}?page={page}&by={by}&way={way}"), &language.phrase((by, way), 2));
        }
        if by.is_none() { real(path, main) } else { junk(main) }
    })
}

fn actions(language: Rc<Language>, rng: &mut Rng, name: &'static str) -> Section {
    let (items, how) =
        (Items(language.clone(), name, rng.usize(40..200)), ["cookie", "return", "reply"][rng.usize(..3)]);
    let rel = if rng.bool() || how == "reply" { " rel=nofollow" } else { "" };
    let list: String = (0..items.2).map(|n| items.teaser(n)).collect();
    trap(
        format!("{name}: actions by {how}{rel} on {}", items.2),
        format!("/{name}"),
        items.all(),
        move |path, _| {
            if path == format!("/{name}") {
                return real(path, list.clone());
            }
            let (own, action) = path.split_once('?').unwrap_or((path, ""));
            let n: usize = own.strip_prefix(&format!("/{name}-item/"))?.parse().ok()?;
            let button =
                |k| format!("<a{rel} href='{own}?act={}'>{}</a>", n * 10 + k, language.phrase("act", 2));
            let main =
                items.text(n) + &(0..if how == "reply" { 5 } else { 1 }).map(button).collect::<String>();
            match how {
                _ if action.is_empty() => real(path, main),
                "cookie" => {
                    Some((Reply::Changed(format!("<p>{} {n}</p>{main}", language.phrase("done", 4))), None))
                }
                "return" => Some((Reply::Redirect(own.to_owned()), None)),
                _ => Some((Reply::Page(main, "<meta name=robots content=noindex>"), None)),
            }
        },
    )
}
