//! Limits on captures, bytes, subdomains and size.

use messor_testweb::Reply;

use crate::lab::{Lab, links, noise};

fn stored_of(lab: &Lab, host: &str) -> usize {
    lab.stored().iter().filter(|place| place.starts_with(host)).count()
}

#[test]
fn each_site_gets_its_captures_of_any_status() {
    let lab = Lab::new();
    lab.site("a.test", 20);
    lab.page("b.test/", &links((0..20).map(|n| format!("/missing{n}"))));
    lab.crawl("http://a.test/ http://b.test/ --max-per-site 8").says("2 sites reached --max-per-site 8");
    assert_eq!((stored_of(&lab, "a.test"), stored_of(&lab, "b.test")), (8, 8));
    assert_eq!(lab.logged("a.test/p19")[1], "-5003");
}

#[test]
fn the_smallest_quota_still_gets_the_seed() {
    let lab = Lab::new();
    lab.site("a.test", 3);
    lab.crawl("http://a.test/ --max-per-site 1");
    lab.assert_asked("a.test/");
}

#[test]
fn off_site_embeds_count_against_the_site_that_embeds_them() {
    let lab = Lab::new();
    let images = |name: &str, count| {
        (0..count).map(|n| format!("<img src=//cdn.test/{name}{n}.png>")).collect::<String>()
    };
    lab.page("greedy.test/", &images("greedy", 40));
    for n in 0..4 {
        lab.page(&format!("s{n}.test/"), &images(&format!("modest{n}-"), 4));
    }
    let seeds = "http://greedy.test/ http://s0.test/ http://s1.test/ http://s2.test/ http://s3.test/";
    lab.crawl(&format!("{seeds} --max-per-site 10")).says("1 site reached --max-per-site 10:\n  greedy.test");
    assert_eq!(stored_of(&lab, "cdn.test/modest"), 16);
    assert!((8..=10).contains(&(stored_of(&lab, "greedy.test") + stored_of(&lab, "cdn.test/greedy"))));
    lab.assert_outcome("cdn.test/greedy39.png", "quota");
}

#[test]
fn an_embed_that_one_site_cannot_afford_is_taken_for_another() {
    let lab = Lab::new();
    lab.write("job.toml", "[sites.\"poor.test\"]\nmax-per-site = 5");
    lab.page(
        "poor.test/",
        &["1", "2", "3", "4", "shared"].map(|name| format!("<img src=//cdn.test/{name}.png>")).concat(),
    );
    lab.page("rich.test/", "<img src=//cdn.test/shared.png>");
    // Both name it before its turn comes, and the poor site first.
    lab.route("rich.test/robots.txt", Reply::status(404).delay(crate::lab::ms(150)));
    lab.route("cdn.test/robots.txt", Reply::status(404).delay(crate::lab::ms(500)));
    lab.crawl("http://poor.test/ http://rich.test/ --config job.toml");
    lab.assert_outcome("cdn.test/shared.png", "archived");
}

#[test]
fn bytes_are_counted_over_a_domains_sites() {
    let lab = Lab::new();
    lab.page("*/", &links((0..10).map(|n| format!("/{n}.bin"))));
    lab.route_with("*/*", |request| match request.path.ends_with(".bin") {
        true => Reply::bytes("application/octet-stream", noise(&request.path, 10_000)),
        false => Reply::status(404),
    });
    let seeds = "http://one.a.test/ http://two.a.test/ http://b.test/";
    lab.crawl(&format!("{seeds} --max-bytes-per-domain 55kB --connections 1")).says("--max-bytes-per-domain");
    let files = |domain: &str| {
        lab.asked().iter().filter(|place| place.contains(domain) && place.ends_with(".bin")).count()
    };
    assert_eq!((files("a.test"), files("b.test")), (6, 6));
}

#[test]
fn endless_subdomains_are_cut_off_but_seeds_are_exempt() {
    let lab = Lab::new();
    let port = lab.web.port();
    lab.route_with("*/", move |request| Reply::html(links([format!("//x.{}:{port}/", request.host)])));
    let seeds: String = (0..5).map(|n| format!("http://s{n}.a.test/ ")).collect();
    lab.crawl(&format!("{seeds} --scope domain --max-sites-per-domain 3")).says("over a quota");
    lab.assert_whole(5 + 3);
    lab.crawl("--continue --max-sites-per-domain 6");
    lab.assert_whole(5 + 6);
}

#[test]
fn a_long_body_is_cut_and_marked_and_its_start_is_read() {
    let lab = Lab::new();
    lab.serve("a.test/", "text/html", &(links(["/exact", "/chunked"]) + &"filler ".repeat(1000)));
    lab.route("a.test/exact", Reply::text([b'x'; 2000]));
    lab.route("a.test/chunked", Reply::text([b'x'; 5000]).chunked(700));
    lab.crawl("http://a.test/ --max-size 2kB").says("2 truncated");
    for (place, mark) in
        [("a.test/", Some("length")), ("a.test/exact", None), ("a.test/chunked", Some("length"))]
    {
        assert_eq!(lab.record("response", place).fields.get("WARC-Truncated"), mark, "{place}");
        let line = lab.logged(place);
        assert_eq!((&*line[2], line[11].contains("lenTrunc")), ("2000", mark.is_some()), "{line:?}");
    }
    lab.assert_whole(3);
}

/// Each page has eight on `cdn.test`.
fn with_pictures_elsewhere() -> Lab {
    let lab = Lab::new();
    lab.page("a.test/", &links((0..60).map(|n| format!("/p{n}"))));
    for page in 0..60 {
        let pictures = (0..8).map(|n| format!("<img src=//cdn.test/{page}-{n}.png>"));
        lab.page(&format!("a.test/p{page}"), &String::from_iter(pictures));
    }
    lab
}

#[test]
fn a_host_of_pictures_that_is_down_takes_no_pages_from_a_quota() {
    let lab = with_pictures_elsewhere();
    lab.route("cdn.test/*", Reply::status(503));
    lab.route("cdn.test/robots.txt", Reply::status(503));
    lab.crawl("http://a.test/ --max-per-site 40");
    assert!(stored_of(&lab, "a.test/p") > 30);
}

#[test]
fn pictures_on_another_host_go_before_new_pages() {
    let lab = with_pictures_elsewhere();
    lab.route_with("cdn.test/*", |request| Reply::bytes("image/png", noise(&request.path, 99)));
    lab.crawl("http://a.test/ --max-per-site 100 --delay 10ms");
    let (pages, pictures) = (stored_of(&lab, "a.test/p"), stored_of(&lab, "cdn.test/"));
    assert!(pages > 5 && pictures >= 8 * (pages - 2), "{pages} pages have {pictures} pictures");
}
