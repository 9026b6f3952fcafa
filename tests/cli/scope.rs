//! Scopes, hop limits and what is taken from other sites.

use crate::lab::Lab;

#[test]
fn what_each_scope_takes() {
    let (page, prefix) = ("a.test/docs/start", "a.test/docs/next www.a.test/docs/www");
    let site = "a.test/docsx a.test/top";
    for (options, more) in [
        ("--scope page", String::new()),
        ("", prefix.to_owned()),
        ("--scope site", format!("{prefix} {site}")),
        ("--scope domain", format!("{prefix} {site} sub.a.test/")),
        ("--suffix gov.test", format!("{prefix} city.gov.test/")),
        ("--scope page --include /top$ --include //notgov", "a.test/top notgov.test/".to_owned()),
        (
            "--scope site --include gov --exclude docs[/x][^s] --exclude notgov",
            format!("{site} city.gov.test/"),
        ),
        ("--preset national --contact http://library.test", prefix.to_owned()),
    ] {
        let lab = Lab::new();
        let others = "//sub.a.test/ //city.gov.test/ //notgov.test/ mailto:a@a.test ftp://a.test/docs/f";
        lab.links(page, &format!("next //www.a.test/docs/www /docsx /top {others}"));
        lab.crawl(&format!("http://{page} {options}"));
        lab.assert_asked(&format!("{page} {more}"));
        assert_eq!(
            lab.requests("a.test/sitemap.xml").len(),
            usize::from(!options.contains("page")),
            "{options}"
        );
    }
}

#[test]
fn off_site_a_pages_embeds_are_taken_and_nothing_more() {
    for (hops, more) in [
        (0, ""),
        (1, "cdn.test/a.css cdn.test/b.css cdn.test/moved.woff cdn.test/font.woff maps.test/frame"),
        (
            3,
            "cdn.test/a.css maps.test/frame cdn.test/b.css maps.test/tile.png cdn.test/moved.woff cdn.test/font.woff",
        ),
    ] {
        let lab = Lab::new();
        lab.page(
            "a.test/",
            "<link rel=stylesheet href=//cdn.test/a.css><iframe src=//maps.test/frame></iframe>",
        );
        lab.serve("cdn.test/a.css", "text/css", "@import 'b.css';");
        lab.serve("cdn.test/b.css", "text/css", "@font-face { src: url(moved.woff) }");
        lab.redirect("cdn.test/moved.woff", "/font.woff");
        lab.page("maps.test/frame", "<img src=tile.png><a href=/about>about</a>");
        lab.serve("cdn.test/robots.txt", "text/plain", "Sitemap: http://cdn.test/map.xml");
        lab.crawl(&format!("http://a.test/ --max-embed-hops {hops}"));
        lab.assert_asked(&format!("a.test/ {more}"));
        assert!(
            lab.requests("cdn.test/sitemap.xml").is_empty()
                && lab.requests("maps.test/sitemap.xml").is_empty()
        );
    }
}

#[test]
fn embeds_come_before_links_and_even_at_the_hop_limit() {
    let lab = Lab::new();
    lab.page("a.test/", "<a href=/one>a</a><img src=/home.png>");
    lab.redirect("a.test/one", "/uno");
    lab.page("a.test/uno", "<a href=/two>a</a><link rel=stylesheet href=/s.css>");
    lab.serve("a.test/s.css", "text/css", "p { background: url(/bg.png) }");
    lab.crawl("http://a.test/ --max-hops 1").says("the hop limit");
    assert_eq!(
        lab.asked(),
        ["", "home.png", "one", "uno", "s.css", "bg.png"].map(|path| format!("a.test/{path}"))
    );
    assert_eq!(lab.logged("a.test/two")[1], "-4001");
}

#[test]
fn a_sitemaps_urls_are_one_hop_away() {
    for (hops, more) in [(0, ""), (1, "a.test/listed"), (2, "a.test/listed a.test/beyond")] {
        let lab = Lab::new();
        lab.page("a.test/", "");
        lab.sitemap("a.test/sitemap.xml", ["http://a.test/listed", "http://b.test/foreign"]);
        lab.links("a.test/listed", "/beyond");
        lab.crawl(&format!("http://a.test/ --max-hops {hops}"));
        lab.assert_asked(&format!("a.test/ {more}"));
    }
}

#[test]
fn a_shorter_way_that_is_found_later_still_counts() {
    let lab = Lab::new();
    lab.links("a.test/", "/one");
    lab.links("a.test/one", "/two");
    lab.links("a.test/two", "/three");
    let late = messor_testweb::Reply::html(lab.with_port("<a href=//a.test/three>a</a>"));
    lab.route("b.test/", late.delay(crate::lab::ms(300)));
    lab.crawl("http://a.test/ http://b.test/ --max-hops 2");
    lab.assert_outcome("a.test/three", "archived");
}

#[test]
fn exclusion_holds_for_embeds_redirects_and_sitemaps() {
    let lab = Lab::new();
    lab.page("a.test/", "<img src=//ads.test/secret.gif><a href=/go>a</a>");
    lab.redirect("a.test/go", "/secret/page");
    lab.sitemap("a.test/sitemap.xml", ["http://a.test/secret/listed"]);
    lab.crawl("http://a.test/ --exclude secret");
    lab.assert_asked("a.test/ a.test/go");
    assert!(lab.web.paths("ads.test").is_empty());
}

#[test]
fn an_in_scope_page_that_an_off_site_frame_links_to_is_taken() {
    let lab = Lab::new();
    lab.page("a.test/", "<iframe src=//menu.test/></iframe>");
    lab.links("menu.test/", "//a.test/inner /own");
    lab.crawl("http://a.test/");
    lab.assert_asked("a.test/ menu.test/ a.test/inner");
}

#[test]
fn a_url_that_was_out_of_scope_as_a_link_is_taken_as_an_embed() {
    let lab = Lab::new();
    lab.links("a.test/", "//photos.test/1.jpg /album");
    lab.page("a.test/album", "<img src=//photos.test/1.jpg>");
    lab.crawl("http://a.test/");
    lab.assert_outcome("photos.test/1.jpg", "archived");
}

#[test]
fn an_embed_is_taken_although_a_link_to_it_is_beyond_the_hop_limit() {
    for markup in ["<a href=/1.jpg><img src=/1.jpg></a>", "<img src=/1.jpg><a href=/1.jpg>large</a>"] {
        let lab = Lab::new();
        lab.page("a.test/", markup);
        lab.crawl("http://a.test/ --max-hops 0");
        lab.assert_asked("a.test/ a.test/1.jpg");
    }
}

#[test]
fn a_url_that_was_out_of_scope_before_a_seed_moved_there_is_taken() {
    let lab = Lab::new();
    lab.links("a.test/", "//new.test/deep");
    lab.redirect("old.test/", "http://new.test/");
    let rules = lab.hold("old.test/robots.txt");
    let crawl = lab.start_crawl("http://a.test/ http://old.test/");
    crawl.until("link", || lab.messor("why out http://new.test/deep").out.contains("out-of-scope"));
    lab.links("new.test/", "/deep");
    drop(rules);
    crawl.wait().exits(0);
    lab.assert_outcome("new.test/deep", "archived");
}
