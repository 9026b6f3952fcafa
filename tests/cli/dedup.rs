//! Revisit records, conditional requests and the history of captures.

use std::fs;

use messor_testweb::Reply;

use crate::lab::{Lab, Record, links, noise};

fn photo(lab: &Lab, place: &str) {
    lab.route(place, Reply::bytes("image/jpeg", noise("photo", 30_000)));
}

fn of_kind(lab: &Lab, kind: &str) -> Vec<Record> {
    lab.records().into_iter().filter(|record| record.kind == kind).collect()
}

/// Answers 304 to whoever names the tag.
fn tagged(lab: &Lab, place: &str, tag: &'static str, reply: Reply) {
    lab.route_with(place, move |request| match request.header("if-none-match") == Some(tag) {
        true => Reply::status(304).header("ETag", tag),
        false => reply.clone().header("ETag", tag),
    });
}

#[test]
fn a_payload_is_stored_once_however_many_sites_serve_it_at_the_same_moment() {
    let lab = Lab::new();
    photo(&lab, "*/logo.jpg");
    let seeds: String = (0..30).map(|n| format!("http://s{n}.test/logo.jpg ")).collect();
    lab.crawl(&format!("{seeds} --per-address 0")).says("29 already in the collection");
    let original =
        of_kind(&lab, "response").into_iter().find(|record| record.place.ends_with(".jpg")).unwrap();
    let revisits = of_kind(&lab, "revisit");
    assert_eq!(revisits.len(), 29);
    for revisit in &revisits {
        for (theirs, ours) in [
            ("WARC-Refers-To", "WARC-Record-ID"),
            ("WARC-Refers-To-Date", "WARC-Date"),
            ("WARC-Refers-To-Target-URI", "WARC-Target-URI"),
            ("WARC-Payload-Digest", "WARC-Payload-Digest"),
        ] {
            assert_eq!(revisit.fields.get(theirs), original.fields.get(ours));
        }
        assert!(revisit.text().starts_with("HTTP/1.1 200") && revisit.text().ends_with("\r\n\r\n"));
    }
    assert_eq!(lab.logged(&revisits[0].place)[11], "duplicate:digest");
    let report = lab.read(&lab.harvest_file("reports/crawl-report.txt"));
    assert!(report.contains("\nduplicate-by-hash URIs: ") && !report.contains("not-modified"), "{report}");
    lab.assert_whole(30);
}

#[test]
fn errors_cut_bodies_and_chunked_originals_stand_in_for_nothing_else() {
    let lab = Lab::new();
    lab.links("a.test/", "/chunked /plain /plain2 /gone1 /gone2 /long1 /long2");
    lab.route("a.test/*", Reply::text("no such page").with_status(404));
    ["a.test/long1", "a.test/long2"].iter().for_each(|place| photo(&lab, place));
    lab.route("a.test/chunked", Reply::text("the same").chunked(3));
    ["a.test/plain", "a.test/plain2"].iter().for_each(|place| lab.route(place, Reply::text("the same")));
    lab.crawl("http://a.test/ --max-size 5kB");
    let revisits = of_kind(&lab, "revisit");
    assert_eq!(revisits.iter().map(|record| &record.place).collect::<Vec<_>>(), ["a.test/plain2"]);
    assert!(revisits[0].fields.get("WARC-Refers-To-Target-URI").unwrap().ends_with("/plain"));
}

#[test]
fn an_unmodified_page_is_read_from_the_archive_in_every_later_harvest() {
    let lab = Lab::new();
    tagged(&lab, "a.test/", "\"1\"", Reply::html(links(["/news"])));
    for day in ["monday", "tuesday", "wednesday"] {
        lab.page("a.test/news", day);
        lab.crawl("http://a.test/");
        assert!(of_kind(&lab, "response").iter().any(|record| record.text().contains(day)));
    }
    let (original, revisits) = (lab.record("response", "a.test/"), of_kind(&lab, "revisit"));
    assert_eq!(revisits.len(), 2);
    for revisit in revisits {
        assert!(revisit.fields.get("WARC-Profile").unwrap().ends_with("server-not-modified"));
        assert_eq!(revisit.fields.get("WARC-Refers-To"), original.fields.get("WARC-Record-ID"));
    }
    assert_eq!(lab.logged("a.test/")[1], "304");
    lab.messor("verify out").exits(0);
}

#[test]
fn a_copy_that_cannot_be_read_is_fetched_whole_again() {
    for is_moved_away in [true, false] {
        let lab = Lab::new();
        tagged(&lab, "a.test/", "\"1\"", Reply::html(links(["/news"])));
        lab.crawl("http://a.test/");
        let warc = lab.path(&lab.list("out/archive")[0]);
        match is_moved_away {
            true => fs::remove_file(warc).unwrap(),
            false => fs::write(&warc, vec![0; warc.metadata().unwrap().len() as usize]).unwrap(),
        }
        lab.crawl("http://a.test/");
        assert_eq!(lab.requests("a.test/news").len(), 2);
        let asked: Vec<bool> =
            lab.requests("a.test/").iter().map(|request| request.header("if-none-match").is_some()).collect();
        assert_eq!(asked, if is_moved_away { &[false, false][..] } else { &[false, true, false] });
    }
}

#[test]
fn the_history_is_built_again_from_the_warcs() {
    let lab = Lab::new();
    photo(&lab, "a.test/1.jpg");
    lab.crawl("http://a.test/1.jpg --dedup off");
    lab.crawl("http://a.test/1.jpg --dedup off");
    assert_eq!(of_kind(&lab, "revisit").len(), 0);
    lab.crawl("http://a.test/1.jpg");
    fs::remove_dir_all(lab.path("out/state/history")).unwrap();
    lab.crawl("http://a.test/1.jpg");
    assert_eq!(of_kind(&lab, "revisit").len(), 2);
}

#[test]
fn verify_names_a_revisit_whose_original_is_lost() {
    let lab = Lab::new();
    photo(&lab, "a.test/1.jpg");
    lab.crawl("http://a.test/1.jpg");
    lab.crawl("http://a.test/1.jpg");
    fs::remove_file(lab.path(&lab.list("out/archive")[0])).unwrap();
    lab.messor("verify out").exits(1).says("the revisit of http://a.test/1.jpg has no original");
}

#[test]
fn a_primed_collection_refers_to_another_archive() {
    let lab = Lab::new();
    photo(&lab, "a.test/1.jpg");
    lab.crawl("http://a.test/1.jpg --out old");
    let index = fs::read_to_string(lab.path(&lab.list("old/indexes")[0])).unwrap();
    fs::write(lab.path("old.cdxj"), format!("\u{feff}{}nonsense\r\n", index.replace('\n', "\r\n"))).unwrap();
    lab.messor("prime out old.cdxj").exits(0).says("originals: 1").complains("old.cdxj, line 4");
    lab.crawl("http://a.test/1.jpg");
    assert!(lab.record("revisit", "a.test/1.jpg").fields.get("WARC-Refers-To-Date").is_some());
    lab.messor("verify out").exits(0).says("The originals of 1 revisit are in");
    lab.write("notes.txt", "not an index");
    lab.messor("prime out notes.txt").exits(2).complains("is no CDX or CDXJ index");
}

#[test]
fn the_browser_is_served_from_revisits() {
    let lab = Lab::new();
    tagged(&lab, "a.test/", "\"1\"", Reply::html("<script src=/app.js></script>"));
    lab.serve("a.test/app.js", "text/javascript", "fetch('/data/' + 6 * 7)");
    lab.crawl("http://a.test/ --browser always");
    lab.crawl("http://a.test/ --browser always");
    assert_eq!((of_kind(&lab, "revisit").len(), lab.requests("a.test/data/42").len()), (2, 2));
}

#[test]
fn records_have_what_other_replay_tools_need() {
    let lab = Lab::new();
    lab.links("a.test/", "/film.m3u8");
    lab.serve("a.test/film.m3u8", "application/x-mpegURL", "#EXTM3U\n");
    lab.crawl("http://a.test/");
    let manifest = lab.record("response", "a.test/film.m3u8").fields;
    let limits: serde_json::Value =
        serde_json::from_str(manifest.get("WARC-JSON-Metadata").unwrap()).unwrap();
    assert!(limits["maxRes"].as_u64() > Some(7680 * 4320) && limits["maxBand"].as_u64() > Some(100_000_000));
    assert_eq!(manifest.get("WARC-Date").unwrap().len(), "2020-01-02T03:04:05Z".len());
    assert_eq!(lab.record("response", "a.test/").fields.get("WARC-JSON-Metadata"), None);
}
