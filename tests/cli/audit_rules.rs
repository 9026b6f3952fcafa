//! The audit's rules that need no browser.

use messor_testweb::{Reply, Request};

use crate::audit::{XMLNS, document};
use crate::lab::{Lab, links, prose};

const PLAIN: &str = "--browser never";

#[test]
fn sitemaps_and_feeds() {
    let lab = Lab::new();
    let days = (1..6).map(|days| {
        std::process::Command::new("date")
            .args(["-I", "-d", &format!("{days} days ago")])
            .output()
            .unwrap()
            .stdout
    });
    let dates: String =
        days.map(|date| format!("<time datetime={}>then</time>", String::from_utf8(date).unwrap())).collect();
    lab.article("/", &(links(["/a", "/a?page=2", "/a?utm_source=home", "/paper.pdf"]) + &dates));
    ["/a", "/a?page=2", "/a?utm_source=home"]
        .iter()
        .for_each(|path| lab.article(path, "<link rel=canonical href=/a>"));
    lab.serve("a.test/paper.pdf", "application/pdf", "%PDF-1.4");
    let report = lab.audit(PLAIN);
    report.assert_alarms("sitemap-missing feed-missing");

    lab.article(
        "/",
        &(links(["/a", "/a?page=2", "/a?utm_source=home", "/paper.pdf"])
            + "<link rel=alternate type=application/rss+xml href=/feed>"),
    );
    lab.serve(
        "a.test/feed",
        "application/rss+xml",
        "<rss><channel><item><link>http://a.test/a</link></item></channel></rss>",
    );
    let part = |name| format!("<sitemap><loc>http://a.test/{name}</loc></sitemap>");
    let parts = ["one.xml", "two.xml", "lost.xml"].map(part).concat();
    lab.serve("a.test/sitemap.xml", "text/xml", &format!("<sitemapindex {XMLNS}>{parts}</sitemapindex>"));
    lab.serve("a.test/one.xml", "text/plain", "http://a.test/\r\nhttp://a.test/a\r\nhttp://a.test/gone\r\n");
    lab.serve("a.test/two.xml", "text/xml", &format!("<urlset {XMLNS}>\n<url></urlset>"));
    let report = lab.audit(PLAIN);
    report.assert_alarms("sitemap-not-in-robots sitemap-broken sitemap-incomplete");
    report.tells("warning", "sitemap-not-in-robots", "/sitemap.xml", "Sitemap: http://a.test/sitemap.xml");
    report.tells("warning", "sitemap-broken", "/two.xml", "line 2");
    report.finding("warning", "sitemap-broken", "/gone");
    report.finding("warning", "sitemap-broken", "/lost.xml");
    report.finding("warning", "sitemap-incomplete", "/a?page=2");
    report.finding("info", "sitemap-incomplete", "/paper.pdf");
    report.spares("sitemap-incomplete", "/a /a?utm_source=home");
    report.finding("info", "feed-not-in-sitemap", "/feed");
}

#[test]
fn what_pages_embed_and_link_to() {
    let lab = Lab::new();
    let footer =
        "<footer><a href=/gone>Imprint</a></footer><link rel=stylesheet href=http://fonts.test/f.css>";
    let embeds = "<img src=/assets/i.png><img src=/lost.png><img src=http://static.a.test/i.png>\
        <iframe src=http://player.test/embed/1></iframe><embed src=/tour.swf>\
        <meta property=og:image content=http://social.test/card.png>";
    lab.article(
        "/",
        &format!(
            "{}{embeds}{footer}",
            links(["/a", "/loop", "/members", "http://b.test/gone", "http://b.test/"])
        ),
    );
    lab.article("/a", &format!("<a href=/draft style='display: none'>x</a><link rel=archives href=/old>{footer}\n<!-- <a href=/b>"));
    ["/draft", "/old"].iter().for_each(|path| lab.article(path, ""));
    lab.redirect("a.test/loop", "/loop");
    lab.route("a.test/members", Reply::status(401));
    lab.serve("fonts.test/f.css", "text/css", "@font-face { src: url(http://files.test/f.woff2) }");
    for place in ["static.a.test/i.png", "files.test/f.woff2", "a.test/tour.swf", "social.test/card.png"] {
        lab.serve(place, "application/octet-stream", "bytes");
    }
    ["player.test/embed/1", "b.test/"].iter().for_each(|place| lab.page(place, "<img src=/inner.png>"));
    lab.announce("/ /a", "Disallow: /assets/");
    let report = lab.audit(PLAIN);
    report.assert_alarms("broken-link blocked-resource off-site-resource third-party-embed compiled-content hidden-link invalid-html");
    assert_eq!(report.finding("warning", "broken-link", "/gone")["pages"].as_array().unwrap().len(), 2);
    report.tells("warning", "broken-link", "/loop", "circle");
    report.tells("warning", "broken-link", "/lost.png", "line 4");
    report.spares("broken-link", "/members b.test/gone");
    report.tells("error", "blocked-resource", "/assets/i.png", "Disallow: /assets/");
    report.tells("warning", "off-site-resource", "files.test/f.woff2", "fonts.test");
    report.spares("off-site-resource", "static.a.test/i.png social.test/card.png player.test/embed/1");
    report.finding("warning", "hidden-link", "/draft");
    report.tells("warning", "hidden-link", "/old", "archives");
    report.tells("warning", "invalid-html", "/a", "line 5");
    assert!(lab.asked().iter().all(|place| !place.starts_with("b.test") && !place.ends_with("inner.png")));

    let report = lab.audit("--browser never --check-external-links");
    report.finding("warning", "broken-link", "b.test/gone");
    report.spares("broken-link", "b.test/");
}

#[test]
fn traps_and_soft_404s_stay_out_of_the_sitemap() {
    let lab = Lab::new();
    lab.article("/", &links(["/cal?m=0", "/shop?PHPSESSID=0123456789abcdef", "/removed", "/deep/"]));
    lab.article("/shop?PHPSESSID=0123456789abcdef", "");
    lab.route_with("a.test/*", |request| {
        match request.path.strip_prefix("/cal?m=").map(|month| month.parse::<i32>().unwrap()) {
            Some(month) => Reply::html(document(
                "Events",
                &format!("No events. {}", links([month - 1, month + 1].map(|m| format!("?m={m}")))),
            )),
            None if request.path.starts_with("/deep/") && request.path.ends_with('/') => {
                Reply::html(document("Deep", &format!("Down {}", links(["more/"]))))
            }
            None => {
                Reply::html(document("Hoppla", &format!("Die Seite {} gibt es leider nicht.", request.path)))
            }
        }
    });
    let report = lab.audit(PLAIN);
    report.assert_alarms("crawler-trap soft-404 sitemap-missing");
    report.tells("warning", "crawler-trap", "/cal?m=5", "?m=0");
    report.finding("warning", "crawler-trap", "/deep/more/more/more/more/");
    report.tells("warning", "crawler-trap", "/shop", "PHPSESSID");
    report.tells("warning", "soft-404", "/removed", "made-up");
    let sitemap = lab.read("report/sitemap.xml");
    assert!(
        sitemap.contains("/shop<")
            && !["/cal", "/removed", "more/more"].iter().any(|part| sitemap.contains(part)),
        "{sitemap}"
    );
}

#[test]
fn servers_that_turn_crawlers_away() {
    let picky = |agent: &'static str, refusal: fn() -> Reply| {
        move |request: &Request| match request.header("user-agent").unwrap().contains(agent) {
            true => refusal(),
            false => Reply::html(document("Open", &prose(&request.path))),
        }
    };
    let cases: [(_, fn() -> Reply, _); 4] = [
        ("messor", || Reply::status(403), "messor gets status 403"),
        ("heritrix", || Reply::status(404), "Heritrix gets status 404"),
        ("compatible", || Reply::html("No robots"), "2 words instead of 40"),
        ("messor", || Reply::html("<title>Just a moment...</title><script></script>"), "block page"),
    ];
    for (agent, refusal, evidence) in cases {
        let lab = Lab::new();
        lab.route_with("a.test/", picky(agent, refusal));
        lab.audit(PLAIN).tells("error", "crawler-blocked", "/", evidence);
    }
    let lab = Lab::new();
    lab.article("/", "");
    lab.announce("/", "Allow: /\nUser-agent: archive.org_bot\nDisallow: /");
    lab.audit(PLAIN).tells("error", "crawler-blocked", "/", "archive.org_bot");
    lab.announce("/", "Disallow: /");
    let report = lab.audit(PLAIN);
    report.assert_alarms("blocked-resource");
    assert_eq!((&report.0["crawlable"], &report.0["reachable"]), (&0.into(), &1.into()));
}
