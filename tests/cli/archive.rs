//! What a harvest leaves on disk: WARC files, index, manifest and crawl.log.

use std::process::Command;

use messor_testweb::Reply;
use messor_warc::{Digest, Reader};
use serde_json::Value;

use crate::lab::{Lab, links, noise, sorted};

#[test]
fn an_exchange_is_three_linked_records_with_the_exact_bytes() {
    let lab = Lab::new();
    lab.links("a.test/", "/report");
    lab.route("a.test/report", Reply::text("annual report").chunked(6));
    lab.crawl("http://a.test/ --contact https://library.test");
    let [response, request, metadata] =
        ["response", "request", "metadata"].map(|kind| lab.record(kind, "a.test/report"));
    assert_eq!(request.block, lab.requests("a.test/report")[0].raw);
    assert!(response.text().ends_with("\r\n\r\n6\r\nannual\r\n6\r\n repor\r\n1\r\nt\r\n0\r\n\r\n"));
    assert_eq!(response.fields.get("WARC-Payload-Digest").unwrap(), Digest::of(b"annual report").to_string());
    assert_eq!(response.fields.get("WARC-Block-Digest").unwrap(), Digest::of(&response.block).to_string());
    assert_eq!(response.fields.get("WARC-IP-Address"), Some("127.0.0.1"));
    for companion in [&request, &metadata] {
        assert_eq!(companion.fields.get("WARC-Concurrent-To"), response.fields.get("WARC-Record-ID"));
        assert_eq!(companion.fields.get("WARC-Date"), response.fields.get("WARC-Date"));
    }
    assert!(metadata.text().starts_with(&lab.with_port("via: http://a.test/\r\nhopsFromSeed: L\r\n")));
    assert!(lab.record("warcinfo", "").text().contains("operator: https://library.test"));
    lab.assert_whole(2);
}

#[test]
fn files_rotate_and_index_and_manifest_cover_them_all() {
    let lab = Lab::new();
    lab.page("a.test/", &links((0..30).map(|n| format!("/files/{n}.bin"))));
    lab.route_with("a.test/*", |request| {
        Reply::bytes("application/octet-stream", noise(&request.path, 9000))
    });
    lab.crawl("http://a.test/ --warc-size 50kB");
    lab.assert_whole(31);
    let warcs = lab.list("out/archive");
    assert!(warcs.len() >= 5, "{warcs:?}");
    for warc in &warcs {
        let records = lab.records_of(&lab.path(warc));
        assert_eq!(records[0].fields.get("WARC-Filename"), warc.strip_prefix("out/archive/"));
        assert!(records[1..].chunks(3).all(|three| three.len() == 3 && three[0].place == three[2].place));
    }

    let [index] = &lab.list("out/indexes")[..] else { panic!("a harvest leaves one index") };
    let index = lab.read(index);
    assert!(index.lines().is_sorted());
    assert_eq!(index.lines().count(), lab.stored().len());
    for line in index.lines() {
        let entry: Value = serde_json::from_str(line.splitn(3, ' ').nth(2).unwrap()).unwrap();
        let field = |name: &str| entry[name].as_str().unwrap();
        let warc = std::fs::read(lab.path("out/archive").join(field("filename"))).unwrap();
        let offset: usize = field("offset").parse().unwrap();
        let mut reader = Reader::starting_at(&warc[offset..], offset as u64);
        let record = reader.next_record().unwrap().unwrap();
        assert_eq!((record.kind(), record.target().unwrap()), ("response", &*lab.with_port(field("url"))));
        assert_eq!(record.field("WARC-Payload-Digest"), Some(field("digest")));
        assert_eq!(record.finish().unwrap(), field("length").parse().ok());
    }
    assert_eq!(lab.messor(&format!("index {}", warcs.join(" "))).exits(0).out, index);

    let mut check = Command::new("sha256sum");
    let check = check.args(["-c", "manifest-sha256.txt"]).current_dir(lab.path("out")).output().unwrap();
    assert!(check.status.success());
    assert_eq!(String::from_utf8_lossy(&check.stdout).matches(": OK").count(), warcs.len());
}

#[test]
fn the_log_has_heritrixs_columns_and_codes() {
    let lab = Lab::new();
    lab.page("a.test/", "<a href=/old>a</a><a href=/private>b</a><a href=/gone>c</a>");
    lab.serve("a.test/robots.txt", "text/plain", "User-agent: *\nDisallow: /private");
    lab.redirect("a.test/old", "/new");
    lab.page("a.test/new", "<img src='/a b.png'>");
    lab.serve("a.test/a%20b.png", "image/png; odd=1", "12345");
    lab.crawl("http://a.test/");
    let image = lab.logged("a.test/a%20b.png");
    assert_eq!(image[1..7], ["200", "5", "http://a.test/a%20b.png", "LRE", "http://a.test/new", "image/png"]);
    assert_eq!(image[9], Digest::of(b"12345").to_string());
    let shape = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "0");
    assert_eq!(shape(&image[0]), "0000-00-00T00:00:00.000Z");
    assert!(shape(&image[8]).starts_with("00000000000000000+0"), "{image:?}");
    for (place, status, hops) in [
        ("", "200", "-"),
        ("robots.txt", "200", "P"),
        ("old", "302", "L"),
        ("private", "-9998", "L"),
        ("gone", "404", "L"),
    ] {
        let line = lab.logged(&format!("a.test/{place}"));
        assert_eq!((&*line[1], &*line[4]), (status, hops), "{line:?}");
    }
    assert!(lab.log().iter().all(|line| line.len() == 12));
    assert_eq!(lab.log().iter().filter(|line| line[4] == "-").count(), 1);
}

#[test]
fn text_from_the_web_stays_text_in_log_and_index() {
    let lab = Lab::new();
    lab.page("a.test/", "<a href='/x?q=&quot;}\\&#10;forged 200'>x</a>");
    lab.route("a.test/x", Reply::bytes("text/\"ht\\ml\u{1b}[2Jé", "x"));
    lab.crawl("http://a.test/");
    lab.assert_whole(2);
    assert!(lab.log().iter().all(|line| line.len() == 12 && !line.concat().contains(char::is_control)));
    for line in lab.read(&lab.list("out/indexes")[0]).lines() {
        serde_json::from_str::<Value>(line.splitn(3, ' ').nth(2).unwrap()).unwrap();
    }
}

#[test]
fn a_second_harvest_joins_the_first_in_the_collection() {
    let lab = Lab::new();
    lab.site("a.test", 2);
    lab.crawl("http://a.test/ --dedup off --browser never");
    let first = lab.stored();
    lab.crawl("http://a.test/");
    assert_eq!(sorted(lab.stored()), sorted([first.clone(), first.clone()].concat()));
    assert_eq!((lab.list("out/harvests").len(), lab.count("captures")), (2, first.len() as u64));
    assert_eq!(lab.read("out/manifest-sha256.txt").lines().count(), 2);
    lab.messor("verify out").exits(0);
}
