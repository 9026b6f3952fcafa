//! Real pages that bring no new word, and are linked only to the next.

use messor_testweb::Reply;
use xxhash_rust::xxh3::xxh3_64;

use crate::lab::{Lab, links, noise, words};

fn chance(page: usize, place: usize) -> usize {
    xxh3_64(format!("{page} {place}").as_bytes()) as usize
}

#[test]
fn a_difference_that_nothing_explains_is_content() {
    let contents: [fn(usize) -> String; 5] = [
        |n| {
            (0..25)
                .map(|seat| {
                    format!(
                        "<tr><td>{}<td>{}",
                        words(&seat.to_string(), 2),
                        ["Sim", "Não"][chance(n, seat) % 2]
                    )
                })
                .collect()
        },
        |n| format!("<p>Level: {} cm", 180 + chance(n, 0) % 60),
        |n| format!("<script type=application/json>{{\"text\": \"{}\"}}</script>", words(&n.to_string(), 30)),
        |n| format!("<svg><polyline points='0,{} 9,{}'/></svg>", chance(n, 0) % 999, chance(n, 1) % 999),
        |n| format!("<input readonly value='{}'>", words(&n.to_string(), 3)),
    ];
    for content in contents {
        let lab = Lab::new();
        lab.links("a.test/", "/n/1");
        for n in 1..=200 {
            lab.serve(
                &format!("a.test/n/{n}"),
                "text/html",
                &format!("{}<a href={}>Next</a>", content(n), n + 1),
            );
        }
        lab.crawl("http://a.test/");
        assert_eq!(lab.why("a.test/n/200")["outcome"], "archived", "{}", content(1));
    }
}

#[test]
fn a_token_in_a_script_keeps_no_trap_going() {
    let (lab, visits) = (Lab::new(), std::sync::atomic::AtomicUsize::new(0));
    lab.links("a.test/", "/n/1");
    lab.route_with("a.test/*", move |request| {
        match request.path.strip_prefix("/n/").map(str::parse::<u32>) {
            Some(Ok(n)) => {
                let token = words(&visits.fetch_add(1, std::sync::atomic::Ordering::Relaxed).to_string(), 2);
                Reply::html(format!(
                    "<script>t = '{token}'; n = {n}</script>Nothing <a href={}>Next</a>",
                    n + 1
                ))
            }
            _ => Reply::status(404),
        }
    });
    lab.crawl("http://a.test/");
    assert!(lab.web.log().len() <= 150, "{}", lab.web.log().len());
}

#[test]
fn a_sparse_tree_of_folders_with_sort_links_is_whole() {
    let lab = Lab::new();
    lab.route_with("a.test/*", |request| {
        let path = request.path.split('?').next().unwrap();
        let names: Vec<String> = match path.matches('/').count() {
            _ if path.ends_with(".pdf") => return Reply::bytes("application/pdf", noise(path, 99)),
            // Its soft 404 is an empty folder.
            _ if !path.ends_with('/') => Vec::new(),
            1 => (2001..=2012).map(|year| format!("{year}/")).collect(),
            2 => (1..=12).map(|month| format!("{month:02}/")).collect(),
            _ => Vec::from_iter((path == "/2011/07/").then(|| "data.pdf".to_owned())),
        };
        let rows: String = names.iter().map(|name| format!("<a href={name}>{name}</a>\n")).collect();
        Reply::html(format!(
            "<h1>Index of {path}</h1><a href=?C=N>Name</a> <a href=?C=S>Size</a>{}{rows}",
            links(["../"])
        ))
    });
    lab.crawl("http://a.test/");
    lab.assert_outcome("a.test/2011/07/data.pdf", "archived");
}

#[test]
fn a_calendar_whose_days_have_files_ends_once_it_is_far_in_the_future() {
    let lab = Lab::new();
    lab.links("a.test/", "/day?d=2150-01-01");
    lab.route_with("a.test/*", |request| {
        match request.path.strip_prefix("/day?d=").map(str::parse::<jiff::civil::Date>) {
            Some(Ok(day)) => {
                Reply::html(format!("<img src=/code?d={day}><a href=?d={}>Next</a>", day.tomorrow().unwrap()))
            }
            _ => Reply::bytes("image/png", noise(&request.path, 99)),
        }
    });
    lab.crawl("http://a.test/ --max-per-site 1000");
    assert!(lab.web.log().len() < 250, "{}", lab.web.log().len());
}
