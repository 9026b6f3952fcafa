//! Traps end within 150 requests, and sites that only look like traps are harvested whole.

use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use messor_testweb::Reply;

use crate::lab::{Lab, links, noise, prose, words};

const WASTE: usize = 130;
/// Ends a crawl that a trap has caught.
const CRAWL: &str = "http://a.test/ --max-per-site 700";
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// Serves a site whose pages share a menu and a footer with a visitor counter and a clock.
/// `content` gets the path and the number of the visit.
fn site(
    entrance: &'static str,
    content: impl Fn(&str, u64) -> Option<String> + Send + Sync + 'static,
) -> Lab {
    let (lab, visits) = (Lab::new(), AtomicU64::new(0));
    lab.route_with("a.test/*", move |request| {
        let (path, visit) = (request.path.as_str(), visits.fetch_add(1, Relaxed));
        if [".jpg", ".pdf", ".css"].iter().any(|extension| path.ends_with(extension)) {
            return Reply::bytes("application/octet-stream", noise(if path.ends_with("logo.jpg") { "logo" } else { path }, 200));
        }
        let main = if matches!(path, "/" | "/about") { Some(prose(path)) } else { content(path, visit) };
        let Some(main) = main else { return Reply::status(404) };
        Reply::html(format!(
            "<title>Town of Vale</title><link rel=stylesheet href=/site.css>\
             <nav><a href=/>Home</a> <a href=/about>About us</a> <a href='{entrance}'>Browse</a></nav><main>{main}</main>\
             <footer>You are visitor <b>{}</b>. Generated on 2026-03-01 at 10:{:02}:{:02} in 0.0{} seconds.</footer>",
            48_211 + visit * 3,
            visit / 60 % 60,
            visit % 60,
            100 + visit * 37 % 900,
        ))
    });
    lab
}

fn parameter<'a>(path: &'a str, name: &str) -> Option<&'a str> {
    path.split_once('?')?.1.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

fn number(path: &str, prefix: &str) -> Option<i64> {
    path.strip_prefix(prefix)?.trim_end_matches('/').parse().ok()
}

/// Every real page was requested, and few others apart from the site's frame.
#[track_caller]
fn assert_harvested(lab: &Lab, real: impl IntoIterator<Item = String>, waste: usize) {
    let asked = lab.web.paths("a.test");
    let real: Vec<String> = real.into_iter().collect();
    let lost: Vec<&String> = real.iter().filter(|path| !asked.contains(path)).collect();
    assert!(lost.is_empty(), "{} of {} lost, such as {}", lost.len(), real.len(), lost[0]);
    let frame = ["/", "/about", "/site.css", "/robots.txt", "/sitemap.xml"];
    let wasted: Vec<&String> =
        asked.iter().filter(|path| !real.contains(path) && !frame.contains(&&***path)).collect();
    assert!(
        wasted.len() <= waste,
        "{} wasted, up to {:?}",
        wasted.len(),
        &wasted[wasted.len().saturating_sub(5)..]
    );
}

/// A month's grid. Months have thirty days, and count from the year 0.
fn grid(month: i64, cell: impl Fn(i64) -> String) -> String {
    let blanks = "<td></td>".repeat((month * 30).rem_euclid(7) as usize);
    let days: String = (1..=30).map(|day| format!("<td>{}</td>", cell(day))).collect();
    let name = MONTHS[month.rem_euclid(12) as usize];
    format!(
        "<h1>{name} {}</h1><table><tr><th>Mon<th>Tue<th>Wed<th>Thu<th>Fri<th>Sat<th>Sun<tr>{blanks}{days}</table>",
        month / 12
    )
}

const NOW: i64 = 2026 * 12 + 2;

fn monthly_calendar() -> Lab {
    site("/calendar?year=2026&month=3", |path, _| {
        if path.starts_with("/event/") {
            return Some(prose(path));
        }
        let value = |name| parameter(path, name)?.parse::<i64>().ok();
        let month = value("year")? * 12 + value("month")? - 1;
        let link = |to: i64| {
            format!("<a href='?year={}&month={}'>{}</a>", to / 12, to % 12 + 1, MONTHS[to as usize % 12])
        };
        let event = format!("/event/{}", month - NOW);
        let event = [-14, -3, 0, 9]
            .contains(&(month - NOW))
            .then(|| format!("<a href={event}>{}</a>", words(&event, 3)));
        Some(
            grid(month, |day| day.to_string())
                + &link(month - 1)
                + &link(month + 1)
                + &event.unwrap_or_default(),
        )
    })
}

#[test]
fn a_calendar_ends_in_both_directions_and_the_decision_is_shown() {
    let lab = monthly_calendar();
    lab.crawl(CRAWL).says("2 in traps");
    assert_harvested(&lab, [-14, -3, 0, 9].map(|month| format!("/event/{month}")), WASTE);
    let dropped = lab.log().into_iter().find(|line| line[1] == "-4000").unwrap();
    let why = lab.why(&dropped[3]);
    assert!(why["outcome"] == "trap" && why["reason"].as_str().unwrap().contains("nothing new"), "{why}");
    assert!(lab.read(&lab.harvest_file("reports/traps.csv")).contains("dropped,2,"));
}

#[test]
fn an_operator_can_overrule_the_judgement() {
    for options in ["--traps off", "--not-a-trap calendar", "--config job.toml"] {
        let lab = monthly_calendar();
        lab.write("job.toml", "[sites.\"a.test\"]\ntraps = 'off'");
        lab.crawl(&format!("http://a.test/ --max-per-site 200 {options}")).says("over a quota");
    }
    let lab = monthly_calendar();
    lab.crawl(CRAWL);
    lab.crawl("--continue --not-a-trap calendar --max-per-site 200");
    let mut stored = lab.stored();
    assert_eq!(stored.len(), 200);
    // The empty page of a leap is fetched again when the way back comes to it.
    stored.sort();
    stored.dedup();
    assert!(stored.len() >= 200 - 4, "{}", stored.len());
}

#[test]
fn a_calendar_with_day_week_and_month_views_ends() {
    for by_path in [true, false] {
        let url = move |view: &str, day: i64| {
            let date = format!("{}-{:02}-{:02}", day / 360, day / 30 % 12 + 1, day % 30 + 1);
            if by_path {
                format!("/agenda/{view}/{date}")
            } else {
                format!("/agenda.php?view={view}&date={date}")
            }
        };
        let entrance =
            if by_path { "/agenda/month/2026-03-01" } else { "/agenda.php?view=month&date=2026-03-01" };
        let lab = site(entrance, move |path, _| {
            let view = ["day", "week", "month"].into_iter().find(|view| path.contains(view))?;
            let date: Vec<i64> = path.rsplit(['/', '=']).next()?.split('-').flat_map(str::parse).collect();
            let day = date.first()? * 360 + (date.get(1)? - 1) * 30 + date.get(2)? - 1;
            let weekdays = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
            let heading = |day: i64| {
                format!(
                    "<h2>{}, {} {} {}</h2>",
                    weekdays[day as usize % 7],
                    day % 30 + 1,
                    MONTHS[day as usize / 30 % 12],
                    day / 360
                )
            };
            let (step, main) = match view {
                "day" => (1, heading(day) + &(8..20).map(|hour| format!("<p>{hour}:00")).collect::<String>()),
                "week" => (
                    7,
                    format!("<h1>Week {}</h1>", day % 360 / 7 + 1)
                        + &(day..day + 7).map(heading).collect::<String>(),
                ),
                _ => (
                    30,
                    grid(day / 30, |n| format!("<a href='{}'>{n}</a>", url("day", day / 30 * 30 + n - 1))),
                ),
            };
            let name = |day: i64| if view == "month" { MONTHS[day as usize / 30 % 12] } else { "more" };
            let steps =
                [day - step, day + step].map(|to| format!("<a href='{}'>{} »</a>", url(view, to), name(to)));
            let views = ["day", "week", "month"].map(|view| url(view, day));
            Some(format!("{main}<p>No events.{}{}", links(views), steps.concat()))
        });
        lab.crawl(CRAWL).says("in traps");
        assert_harvested(&lab, [], 150);
    }
}

#[test]
fn an_unknown_session_id_ends_wherever_it_stands() {
    for form in ["/page/N?visit=ID", "/page/N;v=ID", "/in/ID/page/N"] {
        let lab = site("/page/0", move |path, visit| {
            let page = number(path.rsplit_once("/page/")?.1.split(['?', ';']).next()?, "")?;
            let id = format!("{:016x}", (visit + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
            let named = (0..12).chain([page * 2, page * 2 + 1]).filter(|&n| n < 60);
            let menu = named.map(|n| form.replace('N', &n.to_string()).replace("ID", &id));
            Some(prose(&page.to_string()) + &links(menu))
        });
        lab.crawl(CRAWL).says("in traps");
        let asked = lab.web.paths("a.test");
        let page = |path: &String| path.split(['?', ';']).next().unwrap().rsplit('/').next().unwrap().parse();
        assert!((0..60).all(|n| asked.iter().any(|path| page(path) == Ok(n))), "{form}");
        assert_harvested(&lab, [], 60 + WASTE / 3);
        let dropped = lab.log().into_iter().find(|line| line[1] == "-4000").unwrap();
        assert!(lab.why(&dropped[3])["reason"].as_str().unwrap().contains("another session id"));
    }
}

#[test]
fn revisions_that_mostly_read_alike_are_not_taken_for_sessions() {
    let url = |file: u64, revision: u64| format!("/tree/{file}?id={:012x}", (revision + 1) * 0x1_9e37_79b9);
    let all = move || (0..20).flat_map(move |revision| (0..4).map(move |file| (file, revision)));
    let lab = site("/log", move |path, _| {
        if path == "/log" {
            return Some(prose(path) + &links(all().map(|(file, revision)| url(file, revision))));
        }
        let (file, revision) = all().find(|&(file, revision)| url(file, revision) == path)?;
        let named = (0..4).flat_map(|file| [url(file, revision), url(file, (revision + 1) % 20)]);
        Some(prose(&format!("{file} {}", revision == 19)) + &links(named))
    });
    lab.crawl(CRAWL);
    assert_harvested(&lab, all().map(|(file, revision)| url(file, revision)), 5);
}

#[test]
fn sort_and_filter_combinations_end() {
    const FACETS: [(&str, [&str; 4]); 5] = [
        ("colour", ["red", "green", "blue", "black"]),
        ("size", ["36", "38", "40", "42"]),
        ("brand", ["acme", "borg", "cato", "duna"]),
        ("sort", ["name", "price", "newest", "rating"]),
        ("view", ["grid", "list", "wide", "compact"]),
    ];
    let lab = site("/shop", |path, _| {
        if path.starts_with("/product/") {
            return Some(prose(path));
        }
        path.strip_prefix("/shop")?;
        let chosen =
            FACETS.map(|(name, values)| values.iter().position(|value| parameter(path, name) == Some(value)));
        let mut products: Vec<usize> = (0..64)
            .filter(|id| (0..3).all(|facet| chosen[facet].is_none_or(|value| id >> (2 * facet) & 3 == value)))
            .collect();
        products.sort_by_key(|id| id * (chosen[3].unwrap_or(0) * 14 + 1) % 64);
        let mut page = format!("<h1>Shoes</h1><p>Showing {} products", products.len());
        for id in products {
            page += &format!(
                "<li><a href=/product/{id}>{}</a> <b>{}.90 €</b>",
                words(&id.to_string(), 2),
                40 + id * 3
            );
        }
        for (facet, value) in (0..5).flat_map(|facet| (0..4).map(move |value| (facet, value))) {
            let mut next = chosen;
            next[facet] = Some(value);
            let query: Vec<String> = FACETS
                .iter()
                .zip(next)
                .filter_map(|((name, values), at)| Some(format!("{name}={}", values[at?])))
                .collect();
            page += &format!("<a href='/shop?{}'>{}</a> ", query.join("&"), FACETS[facet].1[value]);
        }
        Some(page)
    });
    lab.crawl(CRAWL).says("in traps");
    assert_harvested(&lab, (0..64).map(|id| format!("/product/{id}")), WASTE);
}

#[test]
fn growing_paths_end() {
    let lab = site("/docs/", |path, _| {
        let last = path.strip_prefix("/docs")?.trim_end_matches('/').rsplit('/').next()?;
        Some(format!(
            "<p>You are here: {path}<p>{}<img src=img/logo.jpg>{}",
            prose(last),
            links(["guide/", "faq/", "news/"])
        ))
    });
    lab.crawl(CRAWL).says("in traps");
    assert_harvested(&lab, ["guide", "faq", "news"].map(|page| format!("/docs/{page}/")), WASTE);
}

#[test]
fn a_wikis_action_pages_end() {
    let name = |page: usize| words(&format!("title {page}"), 1);
    let article = move |page: usize| format!("/wiki.php?id={}", name(page));
    let lab = site("/wiki.php", move |path, visit| {
        path.strip_prefix("/wiki.php")?;
        let page = (0..30).find(|&page| parameter(path, "id") == Some(&name(page))).unwrap_or(0);
        let (own, title) = (article(page), name(page));
        let revisions = || (0..8).map(|n| 1_700_000_000 + page * 9973 + n * 86_400);
        let main = match parameter(path, "do") {
            None => prose(&title) + &links([1, 2].map(|step| article((page * 2 + step) % 30))),
            Some("edit") => format!("<p>This page is read only. You can view the source.<pre>{}</pre>", prose(&title)),
            Some("revisions") => revisions()
                .map(|rev| format!("<li>2023/11/{} 22:13 admin <a href='{own}&rev={rev}'>old</a> <a href='{own}&rev={rev}&do=diff'>diff</a>", rev % 28 + 1))
                .collect(),
            Some("diff") => format!("<p>Differences between two versions.<del>{}</del>", words(&title, 9)),
            Some("login") => format!("<p>You are not logged in.{}", links([format!("{own}&do=login&token={visit:x}z")])),
            Some(action) => format!("<p>Nothing was found for {action}."),
        };
        let actions = ["edit", "revisions", "backlink", "login", "media", "index"]
            .map(|action| format!("{own}&do={action}"));
        Some(format!("<h1>{title}</h1>{main}{}", links(actions)))
    });
    lab.crawl(CRAWL).says("in traps");
    // The six actions that each article names itself are finite, and nothing marks them.
    assert_harvested(&lab, (1..30).map(article), 30 * 6 + WASTE);
}

#[test]
fn long_pagination_is_whole_although_the_sitemap_names_its_items() {
    let item = |n: i64| format!("/news/{}-{n}", words(&n.to_string(), 1));
    let lab = site("/news?page=1", move |path, _| {
        let Some(page) = number(path, "/news?page=") else {
            return path.starts_with("/news/").then(|| prose(path));
        };
        let next = links((page < 500).then(|| format!("?page={}", page + 1)));
        Some(format!("<h1>News, page {page}</h1><a href={}>{}</a>{next}", item(page), words(&item(page), 6)))
    });
    lab.sitemap("a.test/sitemap.xml", (1..=500).map(|n| format!("http://a.test{}", item(n))));
    lab.crawl("http://a.test/");
    assert_harvested(&lab, (1..=500).flat_map(|n| [item(n), format!("/news?page={n}")]), 0);
}

#[test]
fn a_newspaper_filed_by_date_is_whole() {
    let url = |day: i64| format!("/paper/{}/{:02}/{:02}/", 1998 + day / 360, day / 30 % 12 + 1, day % 30 + 1);
    // There is no paper on Sundays, nor during a strike of three weeks.
    let appears = |day: i64| day % 7 != 6 && !(70..91).contains(&day);
    let lab = site("/paper/1998/01/01/", move |path, _| {
        if path.ends_with("/front.html") {
            return Some(prose(path));
        }
        let day = (0..200).find(|&day| url(day) == path)?;
        let neighbours = links([day - 1, day + 1].into_iter().filter(|day| (0..200).contains(day)).map(url));
        let issue = if appears(day) { "<a href=front.html>Front page</a>" } else { "No issue" };
        Some(format!("<h1>{} {} 1998</h1>{issue}{neighbours}", day % 30 + 1, MONTHS[day as usize / 30]))
    });
    lab.crawl(CRAWL);
    let fronts = (0..200).filter(|&day| appears(day)).map(|day| url(day) + "front.html");
    assert_harvested(&lab, (0..200).map(url).chain(fronts), 3);
}

#[test]
fn a_gallery_without_captions_is_whole() {
    let photos: [fn(i64) -> String; 3] = [
        |n| format!("/photos/IMG_{n}.jpg"),
        |n| format!("/image.php?id={n}&.jpg"),
        |n| format!("/photos/{n}/large.jpg"),
    ];
    for photo in photos {
        let lab = site("/gallery?photo=1", move |path, _| {
            let n = number(path, "/gallery?photo=")?;
            Some(format!("<img src='{}'>{}", photo(n), links((n < 150).then(|| format!("?photo={}", n + 1)))))
        });
        lab.crawl(CRAWL);
        assert_harvested(&lab, (1..=150).flat_map(|n| [photo(n), format!("/gallery?photo={n}")]), 3);
    }
}

#[test]
fn tables_that_differ_only_in_numbers_are_whole() {
    for most_votes in [50, 5000] {
        let lab = site("/results/1", move |path, _| {
            let station = number(path, "/results/")?;
            let mut votes = fastrand::Rng::with_seed(station as u64);
            let parties = ["Greens", "Liberals", "Labour", "Farmers", "Blank"];
            let rows =
                parties.map(|party| format!("<tr><td>{party}<td>{}", votes.u32(..most_votes))).concat();
            let next = links((station < 300).then(|| format!("/results/{}", station + 1)));
            Some(format!("<h1>Polling station {station}</h1><table>{rows}</table>{next}"))
        });
        lab.crawl(CRAWL);
        assert_harvested(&lab, (1..=300).map(|n| format!("/results/{n}")), 3);
    }
}

#[test]
fn a_gazette_that_only_links_pdfs_is_whole() {
    let lab = site("/gazette?issue=1", |path, _| {
        let issue = number(path, "/gazette?issue=")?;
        let next = links((issue < 200).then(|| format!("?issue={}", issue + 1)));
        Some(format!("<h1>Issue {issue}</h1>{next}<a href=/files/{issue}.pdf>Download</a>"))
    });
    lab.crawl(CRAWL);
    assert_harvested(
        &lab,
        (1..=200).flat_map(|n| [format!("/files/{n}.pdf"), format!("/gazette?issue={n}")]),
        3,
    );
}

#[test]
fn what_a_fruitful_page_or_a_feed_names_is_never_dropped() {
    let lab = site("/list", |path, _| match path {
        "/list" => Some(prose(path) + &links((0..80).map(|n| format!("/form/{n}"))) + &links(["/feed"])),
        _ => number(path, "/form/").map(|_| "Please fill in this form.".to_owned()),
    });
    let entries: String =
        (80..160).map(|n| format!("<item><link>http://a.test/form/{n}</link></item>")).collect();
    lab.serve("a.test/feed", "application/rss+xml", &format!("<rss><channel>{entries}</channel></rss>"));
    lab.crawl(CRAWL);
    assert_harvested(&lab, (0..160).map(|n| format!("/form/{n}")), 5);
}

#[test]
fn a_swelling_family_leaves_the_quota_to_real_pages() {
    let lab = site("/story/1", |path, _| {
        if let Some(tag) = path.strip_prefix("/tag/") {
            return Some(prose(path) + &links(words(tag, 8).split(' ').map(|word| format!("/tag/{word}"))));
        }
        let story = number(path, "/story/")?;
        Some(
            prose(path)
                + &links(["/tag/town"])
                + &links((story < 100).then(|| format!("/story/{}", story + 1))),
        )
    });
    lab.crawl("http://a.test/ --max-per-site 200").says("over a quota");
    assert_harvested(&lab, (1..=100).map(|n| format!("/story/{n}")), 100);
    assert!(lab.read(&lab.harvest_file("reports/traps.csv")).contains("put back"));
}

#[test]
fn a_gap_has_its_sample_and_a_command_that_fills_it() {
    let lab = site("/it's/1", |path, _| {
        let page = number(path, "/it's/")?;
        let next = links((page < 200).then(|| format!("{}", page + 1)));
        Some(if page == 200 { prose(path) } else { next })
    });
    lab.links("a.test/about", "/it's/1");
    lab.crawl(CRAWL).says("Real pages and files missed, by the samples: about 0 (0 to 1)");
    let gap = lab.gap("trap");
    assert_eq!([&gap["site"], &gap["urls"], &gap["real"]], ["a.test", "1", "0"]);
    assert!((80..100).contains(&gap["sampled"].parse().unwrap()), "{gap:?}");
    assert!(lab.read(&lab.harvest_file("reports/report.html")).contains("--not-a-trap"));
    let command = gap["remedy"].replacen("messor", env!("CARGO_BIN_EXE_messor"), 1);
    let ran = Command::new("sh").args(["-c", &command]).current_dir(lab.path("")).output().unwrap();
    assert!(ran.status.success(), "{ran:?}");
    lab.assert_outcome("a.test/it's/200", "archived");
    assert_eq!(lab.read(&lab.harvest_file("reports/gaps.csv")).lines().count(), 1);
}

#[test]
fn a_link_that_changes_the_site_is_followed_three_times_and_twice_in_the_next_harvest() {
    let lab = Lab::new();
    let buttons: String =
        (0..60).map(|n| format!("<a href=/item/{n}>{n}</a><a href=/?buy={n}>Buy</a>")).collect();
    lab.route_with("a.test/*", move |request| match request.path.split_once("?buy=") {
        Some((_, item)) => Reply::html(format!("Bought {item}")).header("Set-Cookie", format!("cart={item}")),
        None => Reply::html(prose(&request.path) + &buttons),
    });
    let bought = || lab.asked().iter().filter(|place| place.contains("?buy=")).count();
    lab.crawl("http://a.test/");
    assert_eq!((bought(), &*lab.gap("trap")["urls"]), (3, "57"));
    lab.crawl("http://a.test/");
    assert_eq!(bought(), 3 + 2);
}

#[test]
fn a_login_link_is_sampled_whatever_it_carries_of_its_page() {
    let lab = site("/item/0", |path, visit| {
        match number(path, "/item/") {
        Some(n @ ..80) => Some(format!(
            "{}<a href=/item/{}>On</a><a href='/user?do=SignIn&from={n}'>Enter</a>",
            prose(path),
            n + 1
        )),
        _ => path.starts_with("/user").then(|| {
            format!("<form method=post><input type=hidden name=t value={visit}><input type=password><button>Go</button></form>")
        }),
    }
    });
    lab.crawl("http://a.test/");
    assert_harvested(&lab, (0..80).map(|n| format!("/item/{n}")), 8);
}

#[test]
fn open_items_among_those_that_lead_to_a_login_are_all_fetched_and_replies_are_sampled() {
    let lab = Lab::new();
    let row = |n: &str| {
        format!(
            "<a href=/item/{n}/full>Full text</a><a href=/reply?to={n}>Answer</a><a href=/signin?item={n}>Enter</a>"
        )
    };
    lab.route_with("a.test/*", move |request| match request.path.split('/').collect::<Vec<_>>()[1..] {
        [""] => Reply::html(links((0..100).map(|n| format!("/item/{n}")))),
        ["item", n] => Reply::html(prose(n) + &row(n)),
        ["item", n, "full"] if n.ends_with('9') => Reply::html(prose(&request.path)),
        ["item", n, "full"] => Reply::redirect(format!("/login?back=/item/{n}/full")),
        [name] if name.starts_with("signin") => Reply::redirect(format!("/{}", name.replace("signin", "door"))),
        [name] if name.contains('?') => Reply::html(
            "<meta name=robots content=noindex,nofollow><form method=post><input type=password><button>Go</button>",
        ),
        _ => Reply::status(404),
    });
    lab.crawl("http://a.test/");
    let asked =
        |part| lab.asked().iter().filter(|place| place.contains(part) && !place.contains("back=")).count();
    assert_eq!(asked("/full"), 100);
    assert!(asked("reply") + asked("signin") <= 16, "{} and {}", asked("reply"), asked("signin"));
}

#[test]
fn a_picture_on_another_site_brings_back_the_gallery_that_was_given_up() {
    let lab = site("/photo?n=1", |_, _| None);
    for n in 1..=150 {
        let next = links((n < 150).then(|| format!("?n={}", n + 1)));
        lab.serve(
            &format!("a.test/photo?n={n}"),
            "text/html",
            &format!("<img src=//cdn.test/image?n={n}>{next}"),
        );
    }
    lab.route_with("cdn.test/*", |request| Reply::bytes("image/png", noise(&request.path, 300)));
    let hold = lab.hold("cdn.test/robots.txt");
    let crawl = lab.start_crawl(CRAWL);
    crawl.until("the trap", || lab.status()["left_out"]["trap"] == 1);
    drop(hold);
    crawl.wait().exits(0);
    lab.assert_outcome("cdn.test/image?n=150", "archived");
    assert!(!lab.read(&lab.harvest_file("reports/traps.csv")).contains(",dropped,"));
}

#[test]
fn a_picture_that_counts_visits_is_fetched_for_each_page_and_only_sampled_on_views() {
    let lab = Lab::new();
    lab.route_with("a.test/dot", |_| Reply::bytes("image/gif", noise("dot", 43)));
    let pages = Vec::from_iter((0..40).map(|n| format!("/story/{n}")));
    lab.links("a.test/", &pages.join(" "));
    for (n, page) in pages.iter().enumerate() {
        let dot = |of: &str| format!("<img src=/dot?{of}={n} width=1 height=1>");
        lab.page(
            &format!("a.test{page}"),
            &format!("{}<a rel=nofollow href=/log/{n}>History</a>", dot("page")),
        );
        lab.page(&format!("a.test/log/{n}"), &format!("<meta name=robots content=noindex>{}", dot("view")));
    }
    lab.crawl("http://a.test/");
    let count = |part: &str| lab.asked().iter().filter(|place| place.contains(part)).count();
    assert!(count("/log/") >= 40 && count("dot?page") == 40);
    assert!(count("dot?view") < 8, "{:?}", lab.asked());
}
