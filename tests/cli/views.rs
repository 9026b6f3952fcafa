//! Other views of what a site has shown are no news, and its pages go before them.

use std::collections::HashSet;

use messor_testweb::Reply;

use crate::lab::{Lab, links, noise, prose, words};

/// Ends a crawl that a trap has caught.
const CRAWL: &str = "http://a.test/ --max-per-site 900";

#[test]
fn a_number_that_links_carry_along_makes_no_page_new() {
    let lab = Lab::new();
    lab.route_with("a.test/*", |asked| {
        let (path, rows) = asked.path.split_once("?rows=").unwrap_or((&asked.path, "40"));
        let Ok(rows) = rows.parse::<u64>() else { return Reply::status(404) };
        match path.strip_prefix("/sheet/").and_then(|sheet| sheet.parse::<u64>().ok()) {
            // The address explains another of its figures each time.
            Some(sheet) => {
                let cell = |at: u64| format!("<td>{}", 40 + 3 * ((at * 7 + sheet) % 300));
                Reply::html(format!("<table><th>{}{}", words(path, 3), String::from_iter((0..300).map(cell))))
            }
            None if path == "/" => {
                let sheets = (0..4).map(|sheet| format!("/sheet/{sheet}?rows={rows}"));
                Reply::html(prose("log") + &links(sheets.chain([format!("/?rows={}", rows + 3)])))
            }
            None => Reply::status(404),
        }
    });
    lab.crawl(CRAWL);
    assert!(lab.asked().len() < 300, "{}", lab.asked().len());
}

#[test]
fn the_facets_of_an_api_end_and_its_pages_are_whole() {
    let lab = Lab::new();
    lab.page("a.test/", "<a href=/api/trees>Data</a>");
    lab.route_with("a.test/*", |asked| {
        let Some(query) = asked.path.strip_prefix("/api/trees") else { return Reply::status(404) };
        let pairs = Vec::from_iter(query.split(['?', '&']).filter_map(|pair| pair.split_once('=')));
        let value_of = |tree: u32, name: &str| (tree / [1, 5, 25, 125][name.len() % 4] % 5).to_string();
        let page =
            pairs.iter().find(|(name, _)| *name == "page").map_or(0, |(_, page)| page.parse().unwrap());
        let fits =
            |tree: &u32| pairs.iter().all(|(name, value)| *name == "page" || value_of(*tree, name) == *value);
        let rows = (0..625).filter(fits).skip(25 * page).take(25).map(|tree| [tree, 100 + tree * 37 % 811]);
        let rows = Vec::from_iter(rows);
        let free =
            ["age", "kind", "state", "street"].into_iter().filter(|name| !query.contains(name) && page == 0);
        let start = format!("{}{}", asked.path, if pairs.is_empty() { '?' } else { '&' });
        let mut urls = Vec::from_iter(
            free.flat_map(|name| (0..5).map(move |value| (name, value)))
                .map(|(name, value)| format!("{start}{name}={value}")),
        );
        urls.extend(
            (pairs.len() == usize::from(page > 0) && page < 24)
                .then(|| format!("/api/trees?page={}", page + 1)),
        );
        Reply::bytes("application/json", serde_json::json!({ "rows": rows, "urls": urls }).to_string())
    });
    lab.crawl(CRAWL);
    lab.assert_outcome("a.test/api/trees?page=24", "archived");
    assert!(lab.asked().len() < 300, "{}", lab.asked().len());
}

#[test]
fn the_pages_of_an_index_that_is_marked_as_a_view_go_before_exports() {
    let lab = Lab::new();
    let notes = Vec::from_iter((0..20).map(|note| format!("/notes/{}", words(&note.to_string(), 1))));
    let tickets = Vec::from_iter((0..80).map(|ticket| format!("/ticket/{ticket}")));
    lab.page("a.test/", &links(tickets.iter().map(String::as_str).chain(["/index"])));
    let titles = String::from_iter(notes.iter().map(|note| format!("<a href={note}>{}</a>", words(note, 2))));
    lab.page("a.test/index", &format!("<meta name=robots content=noindex,nofollow>{titles}"));
    notes.iter().take(15).for_each(|note| lab.serve(&format!("a.test{note}"), "text/html", &words(note, 2)));
    for ticket in &tickets {
        let exports = ["text", "print", "long"].map(|form| format!("<a href={ticket}?as={form}>{form}</a>"));
        lab.page(&format!("a.test{ticket}"), &exports.concat());
    }
    lab.route_with("a.test/*", |asked| Reply::html(words(&asked.path, 60).replace("a ", "a")));
    lab.crawl("http://a.test/ --max-per-site 125");
    notes.iter().for_each(|note| lab.assert_outcome(&format!("a.test{note}"), "archived"));
}

#[test]
fn items_whose_links_carry_the_way_back_are_each_fetched_and_their_copies_sampled() {
    let lab = Lab::new();
    lab.links("a.test/", "/list");
    lab.route_with("a.test/*", |asked| {
        if let Some((id, _)) = asked.path.strip_prefix("/details?id=").and_then(|rest| rest.split_once('&')) {
            return Reply::html(format!("<p>Reading <b>{}</b>", 1000 + 37 * id.parse::<u32>().unwrap()));
        }
        let back = asked.path.replace('?', "%3F").replace('=', "%3D");
        let items = (100..200).map(|id| format!("/details?id={id}&url={back}"));
        Reply::html(prose("list") + &links(items.chain((0..5).map(|order| format!("/list?sort={order}")))))
    });
    lab.crawl(CRAWL);
    let asked = lab.asked();
    let lacks = |id: &u32| !asked.iter().any(|place| place.contains(&format!("id={id}&")));
    assert_eq!((100..200).find(lacks), None);
    assert!(asked.len() < 150, "{}", asked.len());
}

#[test]
fn a_reports_tables_are_whole_although_its_pages_are_marked_as_views() {
    let lab = Lab::new();
    lab.links("a.test/", "/report");
    lab.route_with("a.test/*", |asked| {
        let body = match asked.path.strip_prefix("/report?table=hosts&week=").map(str::parse::<u32>) {
            Some(Ok(week)) => {
                String::from_iter((1..5).map(|row| format!("<td>{}", 977 * row * (week + 9) % 9973)))
            }
            _ => prose("report") + &links((100..130).map(|week| format!("/report?table=hosts&week={week}"))),
        };
        Reply::html(format!("<meta name=robots content=noindex,nofollow><table><th>Visits{body}"))
    });
    lab.crawl(CRAWL);
    assert_eq!(lab.asked().iter().filter(|place| place.contains("week=")).collect::<HashSet<_>>().len(), 30);
}

#[test]
fn a_link_out_of_the_scope_keeps_no_trap_going() {
    let lab = Lab::new();
    lab.links("a.test/in/", "/in/list/0");
    lab.route_with("a.test/*", |asked| match asked.path.strip_prefix("/in/list/").map(str::parse::<u32>) {
        Some(Ok(page)) => {
            Reply::html(format!("<a href=/>Home</a>{}", links([format!("/in/list/{}", page + 1)])))
        }
        _ => Reply::status(404),
    });
    lab.crawl("http://a.test/in/ --max-per-site 900");
    assert!(lab.asked().len() < 150, "{}", lab.asked().len());
}

#[test]
fn entries_of_one_word_are_whole_although_they_are_marked_as_views() {
    let lab = Lab::new();
    let link = |id| format!("<a rel=nofollow href=/index.php?entry={id}>View</a>");
    lab.page("a.test/", &String::from_iter((0..200).map(link)));
    lab.route_with("a.test/*", |asked| match asked.path.starts_with("/index.php") {
        true => Reply::html(format!(
            "<meta name=robots content=noindex><p>{}",
            words(&asked.path, 3).replace(' ', "")
        )),
        false => Reply::status(404),
    });
    lab.crawl(CRAWL);
    assert_eq!(
        lab.asked().iter().filter(|place| place.contains("entry=")).collect::<HashSet<_>>().len(),
        200
    );
}

#[test]
fn filters_go_on_while_they_lead_to_items_that_no_short_list_has_shown() {
    const FILTERS: [(&str, &[&str]); 3] = [
        ("court", &["civil", "criminal", "labour", "family", "tax", "appeal"]),
        ("state", &["open", "closed", "stayed", "settled"]),
        ("region", &["north", "south", "east", "west", "centre"]),
    ];
    let lab = Lab::new();
    lab.route_with("a.test/*", |asked| {
        let path = &asked.path;
        if path.starts_with("/case/") {
            return Reply::html(words(path, 60).replace("a ", "a"));
        }
        let fits = |case: &u64| {
            let mut rng = fastrand::Rng::with_seed(*case);
            let own = FILTERS.map(|(name, values)| (name, values[rng.usize(..values.len())]));
            own.iter().all(|(name, value)| !path.contains(name) || path.contains(value))
        };
        let cases =
            (0..500).filter(fits).take(10).map(|case| format!("<p><a href=/case/{case}>Case {case}</a>"));
        let join = if path.contains('?') { '&' } else { '?' };
        let filters = FILTERS.iter().filter(|(name, _)| !path.contains(name)).flat_map(|(name, values)| {
            values
                .iter()
                .map(move |value| format!("<a rel=nofollow href={path}{join}{name}={value}>{value}</a>"))
        });
        let mark = if join == '&' { "<meta name=robots content=noindex,nofollow>" } else { "" };
        Reply::html(mark.to_owned() + &String::from_iter(filters.chain(cases)))
    });
    lab.crawl("http://a.test/");
    let cases = lab.asked().into_iter().filter(|place| place.contains("/case/"));
    let held = cases.collect::<HashSet<_>>().len();
    assert!(held > 450, "{held}");
}

#[test]
fn a_tab_with_one_mark_is_fetched_whole_and_a_link_that_votes_is_sampled() {
    let lab = Lab::new();
    lab.page("a.test/", &links((0..60).map(|n| format!("/motion/{n}"))));
    lab.route_with("a.test/*", |request| {
        let path = request.path.as_str();
        Reply::html(match path.split_once('?') {
            Some(("/vote.php", id)) => format!("<p>Thanks. It now has {} votes.", noise(id, 1)[0]),
            Some((page, _)) => {
                let rows = noise(page, 25)
                    .into_iter()
                    .map(|byte| ["<tr><td>Yes", "<tr><td>No"][usize::from(byte % 2)]);
                format!("<link rel=canonical href={page}><table>{}</table>", String::from_iter(rows))
            }
            None => {
                let id = path.trim_start_matches("/motion/");
                prose(path)
                    + &format!(
                        "<a href=?view=names>By name</a> <a rel=nofollow href=/vote.php?id={id}>Support</a>"
                    )
            }
        })
    });
    lab.crawl("http://a.test/");
    let count = |part: &str| lab.asked().iter().filter(|place| place.contains(part)).count();
    assert_eq!(count("view=names"), 60);
    assert!(count("vote.php") < 10, "{}", count("vote.php"));
}
