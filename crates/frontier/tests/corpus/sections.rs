//! Parts of a site that have real pages: what those hold, how they are named and reached, and which are dead.

use std::collections::HashMap;
use std::rc::Rc;

use fastrand::Rng;

use crate::language::{Language, parts_of, rng_for};
use crate::site::{CDN, Reply, Section, junk, link};

const CONTENTS: [&str; 12] = [
    "prose",
    "prose",
    "few words",
    "prices",
    "scores",
    "lottery",
    "one figure",
    "picture",
    "picture by query",
    "picture elsewhere",
    "file",
    "slug",
];
const SHAPES: [&str; 7] = ["number", "slug", "script", "hex", "date", "front controller", "deep"];
const LAYOUTS: [&str; 6] = ["index", "pager", "chain", "months", "tree", "json"];
const DEATHS: [&str; 5] = ["none", "none", "404", "empty", "redirect"];
/// The longest run of empty pages that a chain must get over.
const LONGEST_RUN: usize = 40;
const FIRST_DAY: i64 = 2021 * 360;

pub(crate) struct Plan {
    pub(crate) content: &'static str,
    pub(crate) shape: &'static str,
    pub(crate) layout: &'static str,
    pub(crate) death: &'static str,
    /// Whether each item is dead.
    pub(crate) dead: Vec<bool>,
}

fn pick(rng: &mut Rng, among: &[&'static str]) -> &'static str {
    among[rng.usize(..among.len())]
}

pub(crate) fn any(language: &Rc<Language>, rng: &mut Rng, name: &str) -> Section {
    let (layout, count) = (pick(rng, &LAYOUTS), [rng.usize(5..40), rng.usize(100..260)][rng.usize(..2)]);
    // A dead page that names no other would cut the rest off, for a reader too.
    let death = pick(rng, if matches!(layout, "chain" | "tree") { &["none", "empty"] } else { &DEATHS });
    let longest = match layout {
        "chain" | "tree" => LONGEST_RUN.min(count / 2),
        "json" => count / 4,
        _ => count * 3 / 4,
    };
    let length = if death == "none" { 0 } else { rng.usize(1..=longest) };
    let start = if rng.bool() { 0 } else { rng.usize(..count - length) };
    let dead = (0..count).map(|n| (start..start + length).contains(&n)).collect();
    let plan = Plan { content: pick(rng, &CONTENTS), shape: pick(rng, &SHAPES), layout, death, dead };
    build(language, rng, name, &plan)
}

fn address(name: &str, shape: &str, n: usize) -> String {
    let mut rng = rng_for((name, n));
    let slug: String = (0..12).map(|at| if at == 5 { '-' } else { rng.lowercase() }).collect();
    let [year, month, day] = parts_of(FIRST_DAY + n as i64);
    match shape {
        "number" => format!("/{name}/{n}"),
        "slug" => format!("/{name}/{slug}/"),
        "script" => format!("/{name}.php?id={n}"),
        "hex" => format!("/{name}/story?sid={:032x}", rng.u128(..)),
        "date" => format!("/{name}/{year}/{month:02}/{day:02}/"),
        "front controller" => format!("/index.php?option={name}&view=item&id={n}"),
        _ => format!("/{name}/a/b/{}/c/{slug}.html", n / 20),
    }
}

/// An item's markup, and the file that it needs.
pub(crate) fn content(
    language: &Language,
    name: &str,
    content: &str,
    n: usize,
    url: &str,
) -> (String, Option<String>) {
    let rng = &mut rng_for((name, "content", n));
    let rows = |cell: &mut dyn FnMut() -> String| -> String {
        (0..8).map(|row| format!("<tr><td>{}<td>{}", language.term((name, row)), cell())).collect()
    };
    let file = match content {
        "picture" => format!("/{name}-files/{n}.jpg"),
        "picture by query" => format!("/{name}-scan.php?p={n}"),
        "picture elsewhere" => format!("{CDN}/{name}-image?id={n}"),
        "file" => format!("/{name}-files/{n}.pdf"),
        _ => String::new(),
    };
    let markup = match content {
        "prose" => format!("<p>{}</p>", language.words(rng, 70)),
        "few words" => format!("<p>{}</p>", language.phrase((name, "few", n), 3)),
        "slug" => {
            format!("<p>{}</p>", url.replace(['/', '-', '.', '=', '?'], " ") + &language.phrase((name, n), 2))
        }
        "prices" => format!("<table>{}</table>", rows(&mut || language.price(rng))),
        "scores" => format!(
            "<table>{}</table>",
            rows(&mut || language.figure(format!("{}-{}", rng.u8(..5), rng.u8(..5))))
        ),
        "lottery" => (0..6).map(|ball| format!("<li>{}", language.figure(ball * 8 + rng.u8(1..9)))).collect(),
        "one figure" => format!("<p>{} {}</p>", language.phrase((name, "level"), 2), language.price(rng)),
        "file" => link(&file, &language.term("download")),
        _ => format!("<img src=\"{file}\">"),
    };
    (markup, Some(file).filter(|file| !file.is_empty()))
}

pub(crate) fn build(language: &Rc<Language>, rng: &mut Rng, name: &str, plan: &Plan) -> Section {
    let Plan { shape, layout, death, ref dead, .. } = *plan;
    let (count, labels, has_heading) = (dead.len(), pick(rng, &["titles", "more", "numbers"]), rng.bool());
    let urls: Vec<String> = (0..count).map(|n| address(name, shape, n)).collect();
    let item = |n: usize| {
        let label = match labels {
            "titles" => language.phrase((name, "title", n), 3),
            "more" => language.term("more"),
            _ => language.figure(n + 1),
        };
        format!("<li>{}", link(&urls[n], &label))
    };
    let items =
        |range: std::ops::Range<usize>| (range.start..range.end.min(count)).map(item).collect::<String>();
    let (entrance, mut pages) = (format!("/{name}-list"), HashMap::<String, (Reply, bool)>::new());
    let mut add = |url: String, main: String| pages.insert(url, (Reply::Page(main, ""), true));
    match layout {
        "index" => drop(add(entrance.clone(), items(0..count))),
        "chain" | "tree" => drop(add(entrance.clone(), item(0))),
        "json" => {
            let wrong = (0..7).map(|n| format!("/{}/list", address("w", "slug", n).replace('/', "")));
            let all = format!("{:?}", wrong.chain(urls.iter().cloned()).collect::<Vec<_>>());
            add(entrance.clone(), format!("<script type=application/json>{all}</script>"));
        }
        "months" => {
            let month = |n: usize| format!("{entrance}/{}/{}/", 2021 + n / 12, n % 12 + 1);
            let months = 0..count.div_ceil(30);
            let label = |n: usize| language.month(FIRST_DAY / 30 + n as i64);
            add(entrance.clone(), months.clone().map(|n| link(&month(n), &label(n))).collect());
            for n in months {
                let days = (n * 30..count.min(n * 30 + 30))
                    .map(|day| link(&urls[day], &language.figure(day % 30 + 1)));
                add(month(n), format!("<h1>{}</h1>{}", label(n), days.collect::<String>()));
            }
        }
        _ => {
            let (size, style) = (rng.usize(3..20), pick(rng, &["?page=", "/page/", "?view=all&start="]));
            let step = if style.ends_with("start=") { size } else { 1 };
            let page = |n: usize| {
                if n == 0 { entrance.clone() } else { format!("{entrance}{style}{}", n * step + 1) }
            };
            for n in 0..count.div_ceil(size) {
                let next = (n * size + size < count).then(|| link(&page(n + 1), &language.term("next")));
                add(page(n), items(n * size..n * size + size) + &next.unwrap_or_default());
            }
        }
    }
    let gone = format!("<p>{}</p>", language.phrase((name, "gone"), 5));
    for (n, url) in urls.iter().enumerate() {
        let onward = match layout {
            "chain" if n + 1 < count => link(&urls[n + 1], &language.term("next")),
            "tree" => items(n * 3 + 1..n * 3 + 4),
            _ => String::new(),
        };
        let heading = if has_heading {
            format!("<h1>{}</h1>", language.date(FIRST_DAY + n as i64))
        } else {
            String::new()
        };
        let (markup, file) = content(language, name, plan.content, n, url);
        let reply = match if dead[n] { death } else { "none" } {
            "404" => Reply::Status(404),
            "redirect" => Reply::Redirect("/".into()),
            "empty" => Reply::Page(format!("{heading}{gone}{onward}"), ""),
            _ => Reply::Page(format!("{heading}{markup}{onward}"), ""),
        };
        pages.insert(url.clone(), (reply, !dead[n]));
        if let Some(file) = file.filter(|_| !dead[n]) {
            pages.insert(file.replace(CDN, ""), (Reply::File("application/octet-stream", file), true));
        }
    }
    let deaths = dead.iter().filter(|dead| **dead).count();
    Section {
        about: format!(
            "{name}: {count} of {} at {shape} by {layout} with {labels}, {deaths} {death}",
            plan.content
        ),
        real: pages.iter().filter(|(_, (_, is_real))| *is_real).map(|(url, _)| url.clone()).collect(),
        is_trap: false,
        serve: Box::new(move |path, _| {
            pages.get(path).map(|(reply, is_real)| (reply.clone(), is_real.then(|| path.to_owned())))
        }),
        entrance,
    }
}

/// A folder in which every request fails.
pub(crate) fn failing(language: &Rc<Language>, rng: &mut Rng, name: &'static str) -> Section {
    let (how, count) = (pick(rng, &["503", "500", "challenge", "silence"]), rng.usize(8..120));
    let list: String =
        (0..count).map(|n| link(&format!("/{name}/{n}"), &language.phrase((name, n), 2))).collect();
    let entrance = format!("/{name}-list");
    Section {
        about: format!("{name}: {count} of {how}"),
        entrance: entrance.clone(),
        real: Vec::new(),
        is_trap: false,
        serve: Box::new(move |path, _| match how {
            _ if path == entrance => junk(list.clone()),
            _ if !path.starts_with(&format!("/{name}/")) => None,
            "challenge" => Some((Reply::Challenge, None)),
            "silence" => Some((Reply::Silence, None)),
            status => Some((Reply::Status(status.parse().unwrap()), None)),
        }),
    }
}
