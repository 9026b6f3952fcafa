//! Each kind of found URL is really requested, and nothing is invented.

use messor_testweb::Reply;

use crate::lab::{Lab, links};

#[test]
fn urls_of_every_format_are_requested() {
    let lab = Lab::new();
    let pdf = "%PDF-1.4\n1 0 obj\n<< /Type /Annot /Subtype /Link /A << /S /URI /URI (http://a.test/from-pdf) >> >>\nendobj\n\
               trailer\n<< /Root 1 0 R >>\n%%EOF";
    let feed = "<rss><channel><item><link>http://a.test/story</link><enclosure url='http://cdn.test/show.mp3'/></item></channel></rss>";
    let master =
        "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\nlow.m3u8\n#EXT-X-STREAM-INF:BANDWIDTH=9\nhigh.m3u8\n";
    let dash = "<MPD><Period><AdaptationSet><Representation bandwidth='1'><BaseURL>dash.mp4</BaseURL></Representation>\
                </AdaptationSet></Period></MPD>";
    // Each document, its type and text, and what it leads to.
    let documents = [
        ("a.test/s.css", "text/plain", "p { background: url(bg.png) }", "a.test/bg.png"),
        (
            "cdn.test/js/app.js",
            "text/javascript",
            "import './lib.js'; fetch('data.json')",
            "cdn.test/js/lib.js",
        ),
        (
            "a.test/data.json",
            "application/json",
            r#"{"photo": "/img/guessed.jpg"}"#,
            "a.test/img/guessed.jpg",
        ),
        (
            "a.test/app.webmanifest",
            "application/manifest+json",
            r#"{"icons": [{"src": "i.png"}]}"#,
            "a.test/i.png",
        ),
        ("a.test/feed", "application/rss+xml", feed, "a.test/story cdn.test/show.mp3"),
        ("a.test/pic.svg", "image/svg+xml", "<svg><image href='inner.png'/></svg>", "a.test/inner.png"),
        ("cdn.test/v.m3u8", "application/vnd.apple.mpegurl", master, ""),
        (
            "cdn.test/high.m3u8",
            "application/vnd.apple.mpegurl",
            "#EXTM3U\n#EXTINF:4,\n1.ts\n",
            "cdn.test/1.ts",
        ),
        ("a.test/v.mpd", "application/dash+xml", dash, "a.test/dash.mp4"),
        ("a.test/paper.pdf", "application/pdf", pdf, "a.test/from-pdf"),
        ("a.test/notes.txt", "text/plain", "See http://a.test/from-text for more.", "a.test/from-text"),
    ];
    documents.iter().for_each(|(place, media_type, text, _)| lab.serve(place, media_type, text));
    let home = "<link rel=stylesheet href=s.css><link rel=manifest href=app.webmanifest><link rel=unheard-of href=/odd>\
                <link rel=alternate type=application/rss+xml href=feed><script type=module src=//cdn.test/js/app.js></script>\
                <img src=pic.svg srcset='big.png 2x' data-src=lazy.png><video src=//cdn.test/v.m3u8></video>\
                <video src=v.mpd></video><a href=paper.pdf>a</a><a href=notes.txt>b</a>";
    lab.route("a.test/", Reply::html(lab.with_port(home)).header("Link", "</from-header>; rel=next"));
    lab.crawl("http://a.test/");
    let named: String = documents.iter().map(|(place, .., found)| format!(" {place} {found}")).collect();
    lab.assert_asked(&format!(
        "a.test/ a.test/odd a.test/big.png a.test/lazy.png a.test/from-header {named}"
    ));
    lab.crawl("http://a.test/ --all-renditions");
    assert_eq!(lab.requests("cdn.test/low.m3u8").len(), 1);
}

#[test]
fn sitemaps_are_read_from_robots_and_the_usual_place() {
    let lab = Lab::new();
    lab.page("a.test/", "");
    lab.serve("a.test/robots.txt", "text/plain", "Sitemap: http://maps.test/index");
    let index = "<sitemapindex><sitemap><loc>http://maps.test/index</loc></sitemap>\
                 <sitemap><loc>http://maps.test/list</loc></sitemap></sitemapindex>";
    lab.serve("maps.test/index", "application/octet-stream", index);
    lab.serve("maps.test/list", "text/plain", "http://a.test/one\r\nhttp://a.test/two.pdf\r\n");
    lab.serve(
        "a.test/sitemap.xml",
        "text/html",
        "\n<?xml version='1.0'?><urlset><url><loc> http://a.test/x?a=1&b=2 </loc>",
    );
    lab.crawl("http://a.test/");
    lab.assert_asked("a.test/ maps.test/index maps.test/list a.test/one a.test/two.pdf a.test/x?a=1&b=2");
    assert_eq!(lab.why("a.test/one")["via"][0], "http://a.test/");
}

#[test]
fn nothing_is_invented() {
    let lab = Lab::new();
    let script = "el.type = 'text/javascript'; $(el).on('click.bs.modal', f); format('dd/MM/yyyy'); brand = 'example.com';\
                  fetch('/api/vote.json', { method: 'POST' }); navigator.sendBeacon('/api/log.php'); tz = 'Europe/Lisbon';";
    lab.page(
        "a.test/",
        &format!("<link rel=preconnect href=//cdn.test/><!-- <a href=/old> --><script>{script}</script>"),
    );
    lab.crawl("http://a.test/");
    lab.assert_asked("a.test/");
}

#[test]
fn a_guess_is_logged_as_one_comes_last_and_breeds_none_when_it_fails() {
    let lab = Lab::new();
    lab.page("a.test/", "<script>var maybe = '/files/maybe.html'</script><a href=/one>a</a>");
    lab.links("a.test/one", "/two");
    lab.route(
        "a.test/files/maybe.html",
        Reply::html("<script>var x = 'more/bred.html'</script>").with_status(404),
    );
    lab.crawl("http://a.test/");
    assert_eq!(lab.asked(), ["a.test/", "a.test/one", "a.test/two", "a.test/files/maybe.html"]);
    let line = lab.logged("a.test/files/maybe.html");
    assert_eq!((&*line[4], &*line[11]), ("X", "guess"));
}

#[test]
fn guessing_stops_where_it_keeps_failing_and_goes_on_where_it_works() {
    let lab = Lab::new();
    let names: Vec<String> = (0..100).map(|n| format!("/img/{n}.jpg")).collect();
    lab.page("*/", &format!("<script>var all = {names:?}</script>"));
    lab.route_with("right.test/*", |request| Reply::bytes("image/jpeg", &request.path));
    lab.crawl("http://wrong.test/ http://right.test/");
    assert!(lab.web.paths("wrong.test").len() < 30);
    assert_eq!(lab.web.paths("right.test").len(), 103);
    lab.assert_outcome("wrong.test/img/99.jpg", "trap");
}

#[test]
fn a_dropped_guess_is_fetched_once_a_page_links_to_it() {
    let lab = Lab::new();
    let names: Vec<String> = (0..40).map(|n| format!("/doc/{n}.html")).collect();
    lab.page("a.test/", &format!("<script>var all = {names:?}</script>"));
    let late = Reply::html(lab.with_port(&links(["//a.test/doc/39.html"]))).delay(crate::lab::ms(500));
    lab.route("b.test/", late);
    lab.crawl("http://a.test/ http://b.test/");
    lab.assert_outcome("a.test/doc/39.html", "archived");
}

#[test]
fn a_robots_tag_for_the_harvests_own_name_is_obeyed() {
    let lab = Lab::new();
    lab.page("a.test/", "<meta name=librarybot content=nofollow><a href=/next>next</a>");
    lab.crawl("http://a.test/ --robots-agent librarybot --obey-nofollow");
    lab.assert_asked("a.test/");
}
