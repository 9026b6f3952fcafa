//! Servers as they really are. Each fault ends in an honest record or log line, and harms nothing else.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use messor_testweb::{Reply, Script, Web};

use crate::lab::{Lab, links, ms, noise, prose, shortest_gap};

fn raw(text: &str) -> Script {
    Script::new().send(text)
}

fn gzip(lab: &Lab, bytes: &[u8]) -> Vec<u8> {
    std::fs::write(lab.path("plain"), bytes).unwrap();
    Command::new("gzip").arg("-c").arg(lab.path("plain")).output().unwrap().stdout
}

#[test]
fn sloppy_http_is_stored_as_it_came_and_read() {
    let replies = [
        "HTTP/1.1 200 OK\nContent-Type: text/html\n\nBODY",
        "HTTP/1.0 200\r\nContent-Type:\r\n text/html\r\nX-Città: è\r\n\r\nBODY",
        "HTTP/1.1 200 OK\r\nContent-Length: many\r\n\r\nBODY",
        "HTTP/1.1 200 OK\r\nContent-Length: 26\r\nContent-Length: 26\r\n\r\nBODY",
        "HTTP/1.1 200 OK\r\nContent-Length: 3\r\nConnection: close\r\n\r\nBODY",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1a;x=y\r\nBODY\r\n0\r\nExpires: 0\r\n\r\n",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nBODY",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1a\r\nBODY\r\nzz\r\nrest",
        "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\nBODY",
    ];
    let lab = Lab::new();
    let reply = |n: usize| replies[n].replace("BODY", &format!("<html><a href=/found{n}></a>"));
    lab.page("a.test/", &links((0..replies.len()).map(|n| format!("/{n}"))));
    for n in 0..replies.len() {
        let interim = if n == 0 { "HTTP/1.1 103 Early Hints\r\n\r\n" } else { "" };
        lab.route(&format!("a.test/{n}"), raw(&(interim.to_owned() + &reply(n))).close());
    }
    lab.crawl("http://a.test/");
    (0..replies.len())
        .for_each(|n| assert_eq!(lab.record("response", &format!("a.test/{n}")).text(), reply(n)));
    lab.assert_whole(1 + 2 * replies.len());
}

#[test]
fn a_dropped_idle_connection_costs_no_try() {
    let lab = Lab::new();
    lab.page("a.test/", &links(["/1", "/2", "/3"]));
    lab.route("a.test/*", raw("HTTP/1.1 404 No\r\nContent-Length: 0\r\n\r\n").close());
    lab.crawl("http://a.test/ --retries 0");
    lab.assert_whole(4);
}

#[test]
fn what_arrived_is_kept_and_marked() {
    let head = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n";
    let start = || raw(&format!("{head}Content-Length: 90000\r\n\r\n<a href=/after>a</a>"));
    let cases = [
        ("closed", start().close(), "disconnect"),
        ("reset", start().wait(ms(100)).reset(), "disconnect"),
        ("silent", start(), "time"),
        ("drip", start().drip([b' '; 80_000], ms(50)), "time"),
        ("endless", raw(&format!("{head}\r\n<a href=/after>a</a>")).endless([b' '; 100], ms(20)), "time"),
    ];
    let lab = Lab::new();
    cases.iter().for_each(|(host, script, _)| lab.route(&format!("{host}.test/"), script.clone()));
    let seeds: String = cases.iter().map(|(host, ..)| format!("http://{host}.test/ ")).collect();
    lab.crawl(&format!("{seeds} --timeout 2s")).says("5 truncated");
    for (host, _, mark) in cases {
        let record = lab.record("response", &format!("{host}.test/"));
        assert_eq!(record.fields.get("WARC-Truncated"), Some(mark), "{host}");
    }
    lab.assert_whole(10);
}

#[test]
fn a_broken_off_body_is_tried_again_and_the_best_try_is_stored() {
    let part = |body: &str| {
        Reply::from(raw(&format!("HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\n{body}")).close())
    };
    let lab = Lab::new();
    lab.links("a.test/", "/mends /worsens /dies");
    lab.in_turn("a.test/mends", [part("012"), part("0123456789")]);
    lab.in_turn("a.test/worsens", [part("01234567"), part("0")]);
    lab.in_turn("a.test/dies", [part("01234"), Script::new().reset().into()]);
    lab.crawl("http://a.test/");
    for (path, body, mark) in [
        ("mends", "0123456789", None),
        ("worsens", "01234567", Some("disconnect")),
        ("dies", "01234", Some("disconnect")),
    ] {
        let record = lab.record("response", &format!("a.test/{path}"));
        assert!(record.text().ends_with(body) && record.fields.get("WARC-Truncated") == mark, "{path}");
    }
}

#[test]
fn no_answer_is_a_log_line() {
    let lab = Lab::new();
    lab.links("a.test/", "/silent /reset /half /alien /huge /fine");
    lab.route("a.test/silent", Script::new());
    lab.route("a.test/reset", Script::new().reset());
    lab.route("a.test/half", raw("HTTP/1.1 200 OK\r\nContent-Ty").close());
    lab.route("a.test/alien", raw("220 mail ready\r\n").close());
    lab.route("a.test/huge", raw("HTTP/1.1 200 OK\r\n").endless("X-More: yes\r\n".repeat(5000), ms(1)));
    lab.crawl("http://a.test/ --silence 1500ms --retries 0").says("5 failed");
    for (path, code) in [("silent", "-4"), ("reset", "-3"), ("half", "-3"), ("alien", "-3"), ("huge", "-3")] {
        assert_eq!(lab.logged(&format!("a.test/{path}"))[1], code, "{path}");
    }
    lab.assert_whole(2);
}

#[test]
fn retries_wait_ever_longer_and_block_no_other_url() {
    let lab = Lab::new();
    lab.site("a.test", 3);
    lab.route("a.test/p0", Reply::status(500));
    lab.route("a.test/p1", Reply::status(404));
    lab.crawl("http://a.test/ --retries 2 --retry-delay 150ms");
    let tries = lab.requests("a.test/p0");
    assert_eq!((tries.len(), lab.requests("a.test/p1").len()), (3, 1));
    assert!(shortest_gap(tries.clone()) >= ms(150) && shortest_gap(tries[1..].to_vec()) >= ms(300));
    assert!(lab.requests("a.test/p1")[0].at < tries[1].at);
    assert_eq!(lab.logged("a.test/p0")[11], "3t");
    lab.assert_whole(4);
}

#[test]
fn compressed_bodies_are_stored_compressed_and_read_as_far_as_they_go() {
    let lab = Lab::new();
    let encoded = |body: &[u8]| Reply::html(body).header("Content-Encoding", "gzip");
    let home = gzip(&lab, links(["/corrupt", "/bomb"]).as_bytes());
    let mut corrupt =
        gzip(&lab, &[links(["/saved"]).as_bytes(), crate::lab::words("x", 20_000).as_bytes()].concat());
    corrupt.truncate(corrupt.len() / 2);
    lab.route("a.test/", encoded(&home));
    lab.route("a.test/corrupt", encoded(&corrupt));
    // Two gigabytes in a few kilobytes.
    let bomb = gzip(&lab, &gzip(&lab, &vec![0; 4 << 20]).repeat(500));
    lab.route("a.test/bomb", Reply::text(bomb).header("Content-Encoding", "gzip, gzip"));
    lab.crawl("http://a.test/");
    assert!(lab.record("response", "a.test/").block.ends_with(&home));
    assert!(lab.logged("a.test/corrupt")[11].contains("corrupt-compression"));
    lab.assert_whole(4);
}

#[test]
fn hostile_documents_cost_only_their_own_links() {
    let lab = Lab::new();
    let long = format!("/long?{}", "q".repeat(12_000));
    lab.page(
        "a.test/",
        &links(["/laughs.xml", "/deep", "/deep.json", "/deep.js", &long, &"/x".repeat(50_000)]),
    );
    let entities: String = (1..30).map(|n| format!("<!ENTITY e{n} '&e{0};&e{0};&e{0};'>", n - 1)).collect();
    lab.serve(
        "a.test/laughs.xml",
        "text/xml",
        &format!("<!DOCTYPE x [<!ENTITY e0 'ha'>{entities}]><x>&e29;</x>"),
    );
    lab.page("a.test/deep", &("<div>".repeat(50_000) + &links(["/bottom"])));
    lab.serve("a.test/deep.json", "application/json", &"[".repeat(100_000));
    lab.serve("a.test/deep.js", "text/javascript", &"(".repeat(100_000));
    lab.crawl("http://a.test/");
    assert!(lab.logged("a.test/")[11].contains("url-too-long"));
    lab.assert_whole(7);
}

#[test]
fn a_download_too_large_for_memory_arrives_whole() {
    let (lab, film) = (Lab::new(), noise("film", 5_000_000));
    lab.route("a.test/film.mp4", Reply::bytes("video/mp4", &film));
    lab.crawl("http://a.test/film.mp4");
    assert!(lab.record("response", "a.test/film.mp4").block.ends_with(&film));
    lab.assert_whole(1);
}

/// Crawls two sites, up to the sixth of thirty pages of the one that has a server of its own.
fn crawl_halfway<'a>(lab: &'a Lab, frail: &Web) -> crate::lab::Running<'a> {
    frail.route("*", "/", Reply::html(links((0..30).map(|n| format!("/p{n}")))));
    for n in 0..5 {
        frail.route("*", &format!("/p{n}"), Reply::html(prose(&n.to_string())));
    }
    frail.route("*", "/p5", Script::new());
    lab.site("busy.test", 1);
    let crawl = lab.start_crawl(&format!("{} http://busy.test/ --silence 1h", frail.url("frail.test", "/")));
    crawl.until("request", || frail.paths("frail.test").contains(&"/p5".into()));
    crawl
}

#[test]
fn a_site_that_dies_is_parked_with_its_queue_and_tried_before_the_end() {
    let (lab, frail) = (Lab::new(), Web::start());
    let other_work = lab.hold("busy.test/sitemap.xml");
    let crawl = crawl_halfway(&lab, &frail);
    frail.stop();
    let last = frail.url("frail.test", "/p29");
    crawl.until("parking", || lab.messor(&format!("why out {last}")).out.contains("parked"));
    frail.route("*", "/p5", Reply::status(404)).restart();
    drop(other_work);
    crawl.wait().exits(0);
    lab.assert_whole(31 + 2);
    assert_eq!(lab.count("failed"), 0);
}

#[test]
fn a_site_that_stays_dead_is_reported_and_can_be_continued() {
    let (lab, frail) = (Lab::new(), Web::start());
    let crawl = crawl_halfway(&lab, &frail);
    frail.stop();
    crawl.wait().exits(0).says("25 failed").says("could not be harvested:\n  http://frail.test");
    frail.route("*", "/p5", Reply::status(404)).restart();
    lab.crawl("--continue");
    lab.assert_whole(31 + 2);
    assert_eq!(lab.count("failed"), 0);
}

#[test]
fn a_site_that_is_always_busy_is_not_asked_for_every_url() {
    let lab = Lab::new();
    lab.page("a.test/", &links((0..300).map(|n| format!("/p{n}"))));
    (0..300).for_each(|n| lab.route(&format!("a.test/p{n}"), Reply::status(503)));
    lab.crawl("http://a.test/ --retry-delay 1ms").says("cut short by errors");
    assert!(lab.asked().len() < 100, "{}", lab.asked().len());
    lab.assert_outcome("a.test/p299", "failed");
    lab.site("a.test", 0);
    (0..300).for_each(|n| lab.page(&format!("a.test/p{n}"), ""));
    assert!(!lab.crawl("--retry-failed").out.contains("missed"));
    lab.assert_outcome("a.test/p299", "archived");
}

#[test]
fn a_site_that_turns_busy_as_a_whole_is_parked() {
    let (lab, visits) = (Lab::new(), AtomicUsize::new(0));
    lab.route_with("a.test/*", move |_| match visits.fetch_add(1, Relaxed) {
        0 => Reply::status(404),
        1 => Reply::html(links((0..300).map(|n| format!("/{}/{n}", ["a", "b"][n % 2])))),
        _ => Reply::status(503),
    });
    lab.crawl("http://a.test/ --retry-delay 1ms").says("could not be harvested");
    assert!(lab.asked().len() < 70, "{}", lab.asked().len());
}

#[test]
fn many_broken_urls_do_not_cost_a_site_its_sound_ones() {
    let lab = Lab::new();
    lab.site("a.test", 80);
    (0..70).for_each(|n| lab.route(&format!("a.test/p{n}"), Script::new().reset()));
    lab.crawl("http://a.test/ --retries 1 --retry-delay 1ms").says("70 failed");
    lab.assert_whole(11);
}

#[test]
fn a_misdirected_request_is_made_again() {
    let lab = Lab::new();
    lab.in_turn("a.test/", [Reply::status(421), Reply::html("at last")]);
    lab.crawl("http://a.test/ --retry-delay 10ms");
    assert!(lab.record("response", "a.test/").text().ends_with("at last"));
}
