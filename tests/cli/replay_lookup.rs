//! Which capture answers for a URL.

use crate::lab::Lab;
use crate::replay::{Foreign, Replay};

#[test]
fn redirects_within_a_key_do_not_loop() {
    let lab = Lab::new();
    let replay = Foreign::default()
        .response(2020, "http://a.test/d", "301 Moved\nLocation: https://a.test/d/\n", "")
        .file(2021, "https://a.test/d/", "text/plain", "folder")
        .file(2020, "https://a.test/D/", "text/plain", "capital")
        .response(2020, "http://a.test/self", "302 Found\nLocation: /self\n", "")
        .response(2020, "http://a.test/away", "302 Found\nLocation: //b.test/\nSet-Cookie: a=b\n", "")
        .serve(&lab);
    assert_eq!(replay.get("/web/20200102000000/http://a.test/d/").text(), "folder");
    assert_eq!(replay.get("/web/2021/http://a.test/D/").text(), "capital");
    assert_eq!(
        replay.get("/web/20210102000000/http://a.test/d").header("location"),
        "/web/20210102000000/https://a.test/d/"
    );
    assert_eq!(
        replay.get("/web/20200102000000/http://a.test/d").header("location"),
        "/web/20200102000000/https://a.test/d/"
    );
    assert_eq!(replay.get("/web/20200102000000id_/http://a.test/d").status(), 301);
    assert_eq!(replay.get("/web/2020/http://a.test/self").status(), 404);
    let away = replay.get("/web/20200102000000/http://a.test/away");
    assert_eq!(
        (away.header("location"), away.header("set-cookie")),
        ("/web/20200102000000/http://b.test/", "")
    );
}

#[test]
fn other_tools_revisits_find_their_originals() {
    let lab = Lab::new();
    let profile = |name| format!("WARC-Profile: http://netpreserve.org/warc/1.0/revisit/{name}\n");
    let same = format!(
        "{}WARC-Payload-Digest: {}\n",
        profile("identical-payload-digest"),
        messor_warc::Digest::of(b"old")
    );
    let elsewhere = format!("{same}WARC-Refers-To-Target-URI: http://a.test/\n");
    let replay = Foreign::default()
        .file(2010, "http://a.test/", "text/plain", "old")
        .file(2011, "http://a.test/", "text/plain", "new")
        .record(
            "revisit",
            2012,
            "http://a.test/",
            &profile("server-not-modified"),
            b"HTTP/1.1 304 Same\r\n\r\n",
        )
        .record("revisit", 2013, "http://a.test/", &same, b"")
        .record(
            "revisit",
            2013,
            "http://b.test/",
            &elsewhere,
            b"HTTP/1.1 404 No\r\nContent-Type: text/x\r\n\r\n",
        )
        .record("revisit", 2013, "http://c.test/", &same, b"")
        .serve(&lab);
    for (address, expected) in [
        ("20120102id_/a.test", (200, "text/plain", "new")),
        ("20130102id_/a.test", (200, "text/plain", "old")),
        ("2013id_/b.test", (404, "text/x", "old")),
    ] {
        let answer = replay.get(&format!("/web/{address}"));
        assert_eq!((answer.status(), answer.header("content-type"), &*answer.text()), expected, "{address}");
        assert!(answer.header("memento-datetime").contains(&address[..4]));
    }
    replay.get("/web/2013/c.test").has("not in the archive");
}

#[test]
fn a_cache_busting_query_finds_a_near_match_and_no_other_does() {
    let lab = Lab::new();
    let replay = Foreign::default()
        .file(2020, "http://a.test/list?page=1&_=1577923200000", "text/plain", "one")
        .file(2020, "http://a.test/list?page=2&_=1577923200001", "text/plain", "two")
        .file(2020, "http://a.test/s.css?ver=1", "text/css", "sheet")
        .file(2020, "http://a.test/watch?v=1", "text/plain", "film")
        .file(2020, "http://a.test/search.html", "text/plain", "form")
        .file(2020, "http://a.test/map/512,0,89,301/89,/0/default.jpg", "image/jpeg", "tile")
        .serve(&lab);
    for (url, body) in [
        ("map/512,0,89,301/89,301/0/default.jpg", "tile"),
        ("list?_=9&page=2", "two"),
        ("list?page=1", "one"),
        ("s.css?ver=2", "sheet"),
        ("search.html?q=x", "form"),
    ] {
        assert_ne!(
            replay.get(&format!("/web/2020/http://a.test/{url}")).has(body).header("messor-near-match"),
            ""
        );
    }
    for url in
        ["list?page=3", "list", "watch?v=2", "search.html?page=2", "map/0,0,89,301/89,301/0/default.jpg"]
    {
        assert_eq!(replay.get(&format!("/web/2020/http://a.test/{url}")).status(), 404, "{url}");
    }
}

#[test]
fn a_url_is_answered_by_its_own_capture_however_many_its_key_has() {
    let lab = Lab::new();
    let rare = ["a.test/wiki/RED", "a.test/wiki/Red/", "www.a.test/wiki/Red"];
    let mut warc = Foreign::default();
    for url in rare {
        warc.file(1990, &format!("http://{url}"), "text/plain", url);
    }
    for year in 1991..2100 {
        warc.file(year, "http://a.test/wiki/Red", "text/plain", "colour");
    }
    warc.file(2099, "http://a.test/wiki/Red?_=1", "text/plain", "colour");
    let not_modified = "WARC-Profile: http://netpreserve.org/warc/1.0/revisit/server-not-modified\n";
    warc.record("revisit", 2001, "http://a.test/wiki/RED", not_modified, b"");
    warc.revisit(2020, "http://a.test/wiki/red", "http://lost.test/", "lost");
    warc.file(2020, "http://b.test/", "text/plain", "plain").file(
        2020,
        "https://b.test/",
        "text/plain",
        "safe",
    );
    let replay = warc.file(2030, "https://b.test/", "text/plain", "moved").serve(&lab);
    for url in rare {
        assert_eq!(replay.get(&format!("/web/2099id_/http://{url}")).text(), url);
    }
    assert_eq!(replay.get("/web/2099id_/http://a.test/wiki/RED?_=2").text(), "a.test/wiki/RED");
    assert_eq!(replay.get("/web/2020id_/http://a.test/wiki/red").status(), 404);
    let banner = replay.get("/_messor/banner/2099/http://a.test/wiki/RED").has("/web/19900102000000/").text();
    assert!(!banner.contains("rel=\"next\""), "{banner}");
    for (address, body) in [("2020id_/http", "plain"), ("2020id_/https", "safe"), ("2030id_/http", "moved")] {
        assert_eq!(replay.get(&format!("/web/{address}://b.test/")).text(), body);
    }
}

#[test]
fn of_a_repeated_header_the_one_counts_that_the_harvest_went_by() {
    let lab = Lab::new();
    let label = "text/plain\nContent-Type: text/html\nContent-Disposition: inline\nContent-Disposition: attachment\n\
                 Refresh: 1; /first\nRefresh: 1; /second";
    let replay = Foreign::default()
        .response(2020, "http://a.test/old", "302 Found\nLocation: /first\nlocation: /second\n", "")
        .file(2020, "http://a.test/", label, "page")
        .file(2020, "http://a.test/packed", "text/plain\nContent-Encoding: br\nContent-Encoding: zstd", "")
        .revisit(2021, "http://a.test/copy", "http://a.test/packed", "")
        .serve(&lab);
    assert!(replay.get("/web/2020/http://a.test/old").header("location").ends_with("/first"));
    let page = replay.get("/web/2020/http://a.test/");
    assert_eq!((page.header("content-type"), page.header("content-disposition")), ("text/html", "inline"));
    assert_eq!(page.header("x-archive-orig-content-disposition"), "attachment");
    assert!(page.header("refresh").ends_with("/first"));
    for path in ["packed", "copy"] {
        assert_eq!(replay.get(&format!("/web/2021id_/a.test/{path}")).header("content-encoding"), "br, zstd");
    }
}

#[test]
fn segments_are_joined_or_refused() {
    let (lab, url) = (Lab::new(), "http://a.test/book");
    let parts =
        ["HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nd\r\none ", "two ", "three\r\n0\r\n\r\n"];
    let later = |number| format!("WARC-Segment-Origin-ID: <urn:x:1>\nWARC-Segment-Number: {number}\n");
    Foreign::default()
        .record(
            "response",
            2020,
            url,
            "WARC-Record-ID: <urn:x:1>\nWARC-Segment-Number: 1\n",
            parts[0].as_bytes(),
        )
        .record("continuation", 2020, url, &later(2), parts[1].as_bytes())
        .save(&lab, "warcs/1.warc");
    let refused = Replay::start(&lab, "warcs").get("/web/2020id_/a.test/book");
    assert_eq!(refused.has("a later segment of this record is missing").status(), 500);

    let last = format!("{}WARC-Segment-Total-Length: {}\n", later(3), parts.concat().len());
    Foreign::default()
        .record("warcinfo", 2020, "", "", b"")
        .record("continuation", 2020, url, &last, parts[2].as_bytes())
        .save(&lab, "warcs/2.warc");
    assert_eq!(Replay::start(&lab, "warcs").get("/web/2020id_/a.test/book").text(), "one two three");
}

#[test]
fn a_capture_that_is_cut_short_gives_way_to_a_whole_one_or_is_marked() {
    let (lab, url) = (Lab::new(), "http://a.test/");
    let mut warc = Foreign::default();
    warc.file(1950, url, "text/plain", "whole").response(1960, url, "404 Gone\n", "gone");
    for year in 1970..2020 {
        warc.record("response", year, url, "WARC-Truncated: time\n", b"HTTP/1.1 200 OK\r\n\r\nwh");
    }
    warc.file(2020, url, "text/plain\nContent-Length: 5", "who");
    let replay = warc.file(2020, "http://b.test/", "text/plain\nContent-Length: 5", "on").serve(&lab);
    for (address, expected) in [
        ("2099id_/a.test", ("whole", "")),
        ("20190102000000id_/a.test", ("wh", "time")),
        ("2099id_/b.test", ("on", "unspecified")),
    ] {
        let answer = replay.get(&format!("/web/{address}"));
        assert_eq!((&*answer.text(), answer.header("messor-truncated")), expected, "{address}");
    }
    replay.get("/_messor/banner/2099/b.test").has("cut short");
}

#[test]
fn a_picture_passes_over_a_refusal_but_takes_no_other_urls() {
    let lab = Lab::new();
    let replay = Foreign::default()
        .response(2020, "http://a.test/p", "403 Forbidden\n", "no")
        .file(2021, "http://a.test/p", "text/html", "log in")
        .file(2022, "http://a.test/p", "image/gif", "picture")
        .response(2020, "http://a.test/P", "503 Busy\n", "busy")
        .serve(&lab);
    let picture =
        |path| replay.ask(&format!("/web/2020mp_/http://a.test/{path}"), &[("sec-fetch-dest", "image")]);
    assert_eq!([picture("p").text(), picture("P").text()], ["picture", "busy"]);
}

#[test]
fn a_static_search_page_answers_for_any_search() {
    let (lab, as_file) = (Lab::new(), "text/html\nLast-Modified: Wed, 01 Jan 2020 00:00:00 GMT");
    let pages = [
        ("search.html", "text/html", 200),
        ("docs/search/", as_file, 200),
        ("find/", "text/html", 404),
        ("", as_file, 404),
    ];
    let mut warc = Foreign::default();
    for (path, label, _) in pages {
        warc.file(2020, &format!("http://a.test/{path}"), label, "<form></form>");
    }
    let replay = warc.serve(&lab);
    for (path, _, status) in pages {
        let search =
            format!("/web/20200102000000mp_/http://a.test/{path}?q=owl&check_keywords=yes&area=default");
        assert_eq!(replay.get(&search).status(), status, "{path}");
    }
}

#[test]
fn a_bounce_for_a_cookie_ends_at_its_page() {
    let lab = Lab::new();
    let replay = Foreign::default()
        .response(2020, "http://a.test/paper", "302 Found\nLocation: /check\n", "")
        .response(2020, "http://a.test/check", "302 Found\nLocation: /paper\n", "")
        .file(2021, "http://a.test/paper", "text/plain", "paper")
        .file(2010, "http://a.test/moved", "text/plain", "old")
        .response(2020, "http://a.test/moved", "301 Moved\nLocation: /paper\n", "")
        .serve(&lab);
    assert_eq!(replay.get("/web/20200102000000mp_/http://a.test/paper").text(), "paper");
    assert_eq!(replay.get("/web/20200102000000mp_/http://a.test/moved").status(), 301);
}

#[test]
fn a_picture_answers_for_its_other_sizes_and_for_no_other_picture() {
    let (lab, mut warc) = (Lab::new(), Foreign::default());
    for path in [
        "t/Owl.jpg/120px-Owl.jpg",
        "t/Owl.jpg/1920px-Owl.jpg",
        "t/Owl.jpg/1280px-Owl.jpg",
        "owl-300x200.jpg",
        "i?id=7&w=640",
        "photo-120.jpg",
        "9/3x4.png",
    ] {
        warc.file(2020, &format!("http://a.test/{path}"), "image/jpeg", path);
    }
    warc.file(2020, "http://a.test/api?iiurlwidth=800&title=Owl", "application/json", "api");
    warc.file(2020, "http://a.test/week?w=12", "text/html", "week");
    let replay = warc.file(2020, "http://a.test/block?height=1200", "application/json", "block").serve(&lab);
    for (path, purpose, answer) in [
        ("t/Owl.jpg/800px-Owl.jpg", "image", "t/Owl.jpg/1280px-Owl.jpg"),
        ("t/Owl.jpg/2560px-Owl.jpg", "image", "t/Owl.jpg/1920px-Owl.jpg"),
        ("owl-1024x683.jpg", "image", "owl-300x200.jpg"),
        ("i?w=320&id=7&_=1", "image", "i?id=7&w=640"),
        ("api?title=Owl&iiurlwidth=1024", "empty", "api"),
        ("t/Elk.jpg/120px-Elk.jpg", "image", ""),
        ("i?id=8&w=640", "image", ""),
        ("photo-121.jpg", "image", ""),
        ("9/3x5.png", "image", ""),
        ("api?title=Elk&iiurlwidth=800", "empty", ""),
        ("block?height=1201", "empty", ""),
        ("week?w=13", "iframe", ""),
        ("week?w=1234&messor-chosen=1234", "iframe", ""),
    ] {
        let got = replay.ask(&format!("/web/2020mp_/http://a.test/{path}"), &[("sec-fetch-dest", purpose)]);
        assert_eq!(if got.status() == 404 { String::new() } else { got.text() }, answer, "{path}");
    }
}

#[test]
fn a_page_answers_for_arguments_that_only_its_scripts_read() {
    let (lab, reading) = (Lab::new(), "<script src=/app.js></script>");
    let replay = Foreign::default()
        .file(
            2020,
            "http://a.test/app.js",
            "text/javascript",
            "let q = url.searchParams; q.has('h'); q.get('page')",
        )
        .file(2020, "http://a.test/", "text/html", reading)
        .file(2020, "http://a.test/guide/?lang=da", "text/html", reading)
        .file(2020, "http://a.test/tree", "text/html", reading)
        .file(2020, "http://a.test/tree?h=stable", "text/html", "another branch")
        .file(2020, "http://a.test/plain", "text/html", "<script>model.get('h')</script>")
        .serve(&lab);
    for (path, status) in [
        ("?h=owl+elk", 200),
        ("guide/?lang=da&h=owl", 200),
        ("guide/?lang=pt&h=owl", 404),
        ("?page=2", 404),
        ("?id=owl", 404),
        ("tree?h=next", 404),
        ("plain?h=owl", 404),
    ] {
        assert_eq!(replay.get(&format!("/web/2020mp_/http://a.test/{path}")).status(), status, "{path}");
    }
}

#[test]
fn what_only_looks_like_noise_still_chooses_the_content() {
    let (lab, mut warc) = (Lab::new(), Foreign::default());
    let cases = [
        ("watch?v=aBcD", "watch?v=AbCd", 404),
        ("myPage.asp", "MyPage.ASP", 200),
        ("scan.png?book=7&v=1", "scan.png?book=7&v=2", 404),
        ("logo.png?v=1", "logo.png?v=2", 200),
        ("thread?t=1234567890", "thread?t=1234567891", 404),
        ("poll?t=1577923201", "poll?t=1577923260000", 200),
        ("geo?lat=0.5123456789012", "geo?lat=0.7123456789012", 404),
        ("count?r=0.5123456789012", "count?r=0.7123456789012", 200),
        ("list.html", "list.html?id=9&q=x", 404),
        ("catalog", "catalog?q=x", 404),
    ];
    for (held, ..) in cases {
        warc.file(2020, &format!("http://a.test/{held}"), "text/html\nETag: W/\"1\"", held);
    }
    let replay = warc.serve(&lab);
    for (_, asked, status) in cases {
        assert_eq!(
            replay.get(&format!("/web/20200102000000id_/http://a.test/{asked}")).status(),
            status,
            "{asked}"
        );
    }
}
