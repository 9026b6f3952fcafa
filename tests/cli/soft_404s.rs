//! Soft 404s, app shells and block pages.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use messor_testweb::Reply;

use crate::lab::{Lab, links, noise};

const CHALLENGE: &str = "<title>Just a moment...</title><script>window._cf_chl_opt = {}</script>\
                         <script src=/cdn-cgi/solve.js></script><a href=/cdn-cgi/pass>Continue</a>";

fn probes(lab: &Lab) -> usize {
    lab.log().iter().filter(|line| line[11].contains("probe")).count()
}

fn sorry(lab: &Lab, host: &str) {
    lab.route_with(&format!("{host}/*"), |request| {
        let ways_on = links(["help/", "search/", "/contact"]);
        Reply::html(format!("<h1>Sorry</h1><p>We could not find {} on this server. {ways_on}", request.path))
    });
}

#[test]
fn soft_404s_are_marked_and_their_relative_links_left() {
    let lab = Lab::new();
    sorry(&lab, "a.test");
    lab.links("a.test/", "/old/one/ /old/two/ /old/three/ /old/four/ /real");
    lab.page("a.test/real", "");
    lab.page("a.test/contact", "");
    lab.crawl("http://a.test/").says("soft 404");
    assert!(lab.asked().len() < 20 && (1..=3).contains(&probes(&lab)), "{:?}", lab.asked());
    for (place, is_soft) in
        [("old/one/", true), ("old/four/", true), ("real", false), ("contact", false), ("", false)]
    {
        let why = lab.why(&format!("a.test/{place}"));
        assert_eq!((&why["outcome"], &why["soft_404"]), (&"archived".into(), &is_soft.into()), "{why}");
    }
    lab.assert_outcome("a.test/old/four/help/", "trap");
    assert!(!lab.stored().iter().any(|place| place.contains("missing-page")));
}

#[test]
fn a_soft_404_may_have_the_words_of_an_address_by_chance() {
    for quotes in [false, true] {
        let lab = Lab::new();
        lab.route_with("a.test/*", move |request| {
            let quoted = if quotes { &request.path } else { "" };
            Reply::html(format!("<h1>Page not found</h1><p>This page is missing: {quoted}<a href=/>News</a>"))
        });
        lab.links("a.test/", "/old/one /old/two /old/three /old/news");
        lab.crawl("http://a.test/");
        assert_eq!(lab.why("a.test/old/three")["soft_404"], true);
        assert!(quotes || lab.why("a.test/old/news")["soft_404"] == true);
    }
}

#[test]
fn a_home_page_that_stands_in_for_missing_ones_is_no_soft_404() {
    let lab = Lab::new();
    lab.page("a.test/*", &links(["about/", "news/", "/index.html"]));
    lab.crawl("http://a.test/");
    assert!(lab.asked().len() < 20, "{:?}", lab.asked());
    for (place, is_soft) in [("", false), ("index.html", false), ("news/", true)] {
        assert_eq!(lab.why(&format!("a.test/{place}"))["soft_404"], is_soft, "{place}");
    }
}

#[test]
fn a_site_that_redirects_missing_pages_to_an_error_page_ends() {
    let lab = Lab::new();
    lab.links("a.test/", "/old/one/ /old/two/");
    lab.route_with("a.test/*", |request| Reply::redirect(format!("/error?from={}", request.path)));
    lab.route_with("a.test/error", |request| {
        Reply::html(format!(
            "No such page. {}",
            links([format!("{}again/", &request.path["/error?from=".len()..])])
        ))
    });
    lab.crawl("http://a.test/ --max-per-site 500");
    assert!(lab.asked().len() < 110, "{}", lab.asked().len());
}

#[test]
fn an_apps_shell_is_no_soft_404() {
    let lab = Lab::new();
    let shell = "<title>Shop</title><div id=app></div><noscript>Please enable JavaScript</noscript><script src=/app.js></script>";
    lab.serve("a.test/*", "text/html", shell);
    lab.serve("a.test/app.js", "text/javascript", "start()");
    lab.sitemap("a.test/sitemap.xml", (0..60).map(|n| format!("http://a.test/product/{n}")));
    assert!(!lab.crawl("http://a.test/").out.contains("soft 404"));
    lab.assert_whole(62);
    assert_eq!(lab.why("a.test/product/59")["soft_404"], false);
}

#[test]
fn only_in_scope_sites_whose_pages_answer_alike_are_probed() {
    let lab = Lab::new();
    lab.site("a.test", 5);
    sorry(&lab, "widgets.test");
    lab.page(
        "a.test/p0",
        &(0..4).map(|n| format!("<iframe src=//widgets.test/{n}></iframe>")).collect::<String>(),
    );
    lab.crawl("http://a.test/");
    assert_eq!(probes(&lab), 0);
}

#[test]
fn pages_that_are_alike_on_a_site_with_true_404s_are_pages() {
    let lab = Lab::new();
    lab.links("a.test/", "/a/ /b/ /c/");
    ["a", "b", "c"]
        .iter()
        .for_each(|name| lab.serve(&format!("a.test/{name}/"), "text/html", &links(["report.pdf"])));
    lab.crawl("http://a.test/");
    assert_eq!(lab.why("a.test/c/")["soft_404"], false);
    lab.assert_outcome("a.test/c/report.pdf", "archived");
}

#[test]
fn a_challenge_is_reported_as_a_block_and_never_followed() {
    for status in [200, 403, 503] {
        let lab = Lab::new();
        lab.route("walled.test/*", Reply::html(CHALLENGE).with_status(status));
        lab.page("open.test/", "");
        lab.crawl("http://walled.test/ http://open.test/").says("not harvested:\n  walled.test (cloudflare)");
        assert!(!lab.asked().iter().any(|place| place.contains("cdn-cgi")));
        lab.assert_outcome("walled.test/", "failed");
        lab.try_crawl("http://walled.test/").exits(1);
    }
}

#[test]
fn a_site_that_starts_to_block_is_left_alone() {
    let (lab, visits) = (Lab::new(), AtomicUsize::new(0));
    lab.route_with("a.test/*", move |_| match visits.fetch_add(1, Relaxed) {
        0 => Reply::status(404),
        1 => Reply::html(links((0..100).map(|n| format!("/p{n}")))),
        _ => Reply::html(CHALLENGE).with_status(403),
    });
    lab.crawl("http://a.test/").says("cut short by block pages");
    assert!(lab.asked().len() < 12);
    assert!(lab.why("a.test/p99")["reason"].as_str().unwrap().contains("blocks crawlers"));
}

#[test]
fn a_folder_that_blocks_is_sampled_after_the_rest_of_its_site() {
    let lab = Lab::new();
    lab.site("a.test", 0);
    let members = (0..200).map(|n| format!("/members/{n}"));
    lab.page("a.test/", &links(members.clone().chain((0..30).map(|n| format!("/news/{n}")))));
    members.for_each(|path| lab.route(&format!("a.test{path}"), Reply::html(CHALLENGE).with_status(403)));
    lab.crawl("http://a.test/");
    let asked = lab.asked();
    assert_eq!(asked[..40].iter().filter(|place| place.contains("/news/")).count(), 30);
    assert!(asked.len() < 75 && lab.gap("blocked")["urls"] == "200", "{asked:?}");
}

#[test]
fn a_viewer_that_shows_its_first_scan_for_any_url_keeps_its_book() {
    let lab = Lab::new();
    lab.links("a.test/", "/book?page=1 /book /book?start");
    lab.route_with("a.test/*", |request| {
        if request.path.starts_with("/scan") {
            return Reply::bytes("image/png", noise(&request.path, 300));
        }
        let page: u32 = request.path.split_once("page=").map_or(1, |(_, page)| page.parse().unwrap());
        let next = links((page < 120).then(|| format!("?page={}", page + 1)));
        Reply::html(format!("<p>Page {page} of 120</p><img src=scan?p={page}>{next}"))
    });
    lab.crawl("http://a.test/");
    assert_eq!(lab.asked().iter().filter(|place| place.contains("/scan?p=")).count(), 120);
}
