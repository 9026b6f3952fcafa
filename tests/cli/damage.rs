//! A collection or its state that was restored, copied, emptied or cut by someone else.

use std::fs;
use std::process::Command;

use crate::lab::*;

fn copy(lab: &Lab, from: &str, to: &str) {
    let _ = fs::remove_dir_all(lab.path(to));
    lab.start(Command::new("cp"), &format!("-a {from} {to}")).wait().exits(0);
}

fn finished_warcs(lab: &Lab) -> Vec<(String, Vec<u8>)> {
    let names = lab.list("out/archive").into_iter().filter(|name| name.ends_with(".warc.gz"));
    names.map(|name| (name.clone(), fs::read(lab.path(&name)).unwrap())).collect()
}

fn file_ending(lab: &Lab, folder: &str, end: &str) -> std::path::PathBuf {
    lab.path(&lab.list(folder).into_iter().find(|name| name.ends_with(end)).unwrap())
}

fn cut_in_half(path: &std::path::Path) {
    let bytes = fs::read(path).unwrap();
    fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
}

fn assert_has_all_pages(lab: &Lab, pages: usize) {
    let stored = lab.stored();
    assert!((0..pages).all(|n| stored.contains(&format!("a.test/p{n}"))), "{stored:?}");
    lab.messor("verify out").exits(0).says("all sound");
}

#[test]
fn an_older_or_empty_state_is_refused_and_never_costs_a_finished_warc() {
    for (stop, is_emptied) in [("TERM", false), ("KILL", false), ("TERM", true)] {
        let lab = Lab::new();
        lab.site("a.test", 12);
        lab.crawl_up_to("a.test/p3", "http://a.test/").signal(stop);
        copy(&lab, "out/state", "backup");
        lab.crawl_up_to("a.test/p6", "http://a.test/").signal("TERM");
        lab.crawl_up_to("a.test/p9", "http://a.test/").kill();
        let finished = finished_warcs(&lab);
        match is_emptied {
            true => fs::write(file_ending(&lab, "out/state", ".sqlite"), "").unwrap(),
            false => copy(&lab, "backup", "out/state"),
        }
        lab.try_crawl("http://a.test/").exits(1).complains("--continue");
        assert!(finished == finished_warcs(&lab));
        lab.crawl("--continue");
        assert!(finished_warcs(&lab).starts_with(&finished));
        assert_has_all_pages(&lab, 12);
    }
}

#[test]
fn a_copy_of_a_collection_leaves_the_originals_state_alone() {
    let lab = Lab::new();
    lab.site("a.test", 6);
    lab.crawl_up_to("a.test/p2", "http://a.test/ --state-dir local").kill();
    copy(&lab, "out", "copy");
    copy(&lab, "local", "local-copy");
    lab.try_crawl("--out copy").exits(2).complains("is a copy of");
    lab.try_crawl("--out copy --state-dir local").exits(2).complains("another collection");
    lab.crawl("--out copy --state-dir local-copy");
    lab.crawl("");
    lab.assert_whole(7);

    copy(&lab, "out", "later");
    lab.site("a.test", 7);
    lab.crawl("http://a.test/ --out later");
    lab.crawl("http://a.test/");
    lab.record("response", "a.test/p6");

    fs::rename(lab.path("out"), lab.path("moved")).unwrap();
    lab.crawl("--out moved --continue");
}

#[test]
fn a_harvest_without_its_tag_file_is_resumed() {
    let lab = Lab::new();
    lab.site("a.test", 6);
    lab.crawl_up_to("a.test/p3", "http://a.test/").kill();
    fs::remove_file(lab.path(&lab.harvest_file("tag"))).unwrap();
    lab.crawl("http://a.test/");
    lab.assert_whole(7);
}

#[test]
fn an_open_warc_that_is_removed_is_written_back() {
    let lab = Lab::new();
    lab.site("a.test", 6);
    let (release, crawl) = (lab.hold("a.test/p3"), lab.start_crawl("http://a.test/"));
    crawl.until("some captures", || lab.count("captures") > 4);
    fs::remove_file(file_ending(&lab, "out/archive", ".open")).unwrap();
    drop(release);
    crawl.wait().exits(0);
    lab.assert_whole(7);
}

#[test]
fn an_open_warc_that_is_cut_stops_the_harvest_and_is_not_relied_on() {
    let lab = Lab::new();
    lab.site("a.test", 6);
    let (release, crawl) = (lab.hold("a.test/p5"), lab.start_crawl("http://a.test/"));
    crawl.until("some captures", || lab.count("captures") > 6);
    cut_in_half(&file_ending(&lab, "out/archive", ".open"));
    drop(release);
    crawl.wait().exits(1).complains("another program changed");
    lab.try_crawl("http://a.test/").exits(1).complains("shorter than");
    fs::remove_file(file_ending(&lab, "out/state", ".sqlite")).unwrap();
    lab.crawl("--continue");
    assert_has_all_pages(&lab, 6);
}

#[test]
fn a_finished_warc_that_is_cut_fails_its_harvest_and_is_no_original_any_more() {
    let lab = Lab::new();
    lab.site("a.test", 4);
    let (release, crawl) = (lab.hold("a.test/p3"), lab.start_crawl("http://a.test/ --warc-size 1"));
    crawl.until("some captures", || lab.count("captures") > 4);
    let holds_p0 =
        |warc: &String| lab.records_of(&lab.path(warc)).iter().any(|record| record.place == "a.test/p0");
    crawl.until("finished files", || lab.list("out/archive").iter().all(|name| name.ends_with(".gz")));
    let warc = lab.list("out/archive").into_iter().find(holds_p0).unwrap();
    cut_in_half(&lab.path(&warc));
    drop(release);
    crawl.wait().exits(1).complains("1 WARC file cut short").says(&warc["out/".len()..]);

    lab.crawl("http://a.test/ --only-new").complains("stored again");
    fs::remove_file(lab.path(&warc)).unwrap();
    lab.record("response", "a.test/p0");
}

#[test]
fn revisits_do_not_refer_to_a_harvest_that_was_removed_and_verify_names_those_that_do() {
    let lab = Lab::new();
    lab.site("a.test", 2);
    lab.crawl("http://a.test/");
    lab.crawl("http://a.test/");
    for first in ["out/archive", "out/indexes"].map(|folder| lab.list(folder).remove(0)) {
        fs::remove_file(lab.path(&first)).unwrap();
    }
    fs::remove_dir_all(lab.path(&lab.list("out/harvests")[0])).unwrap();
    lab.write("out/manifest-sha256.txt", lab.read("out/manifest-sha256.txt").split_once('\n').unwrap().1);
    lab.messor("verify out").exits(1).says("/p1 has no original");
    lab.crawl("http://a.test/");
    lab.record("response", "a.test/p1");
}

#[test]
fn verify_finds_nothing_wrong_beside_a_running_harvest() {
    let lab = Lab::new();
    lab.site("a.test", 120);
    let crawl = lab.start_crawl("http://a.test/ --warc-size 1 --delay 10ms");
    crawl.until("a capture", || lab.count("captures") > 0);
    while lab.status()["state"] == "running" {
        lab.messor("verify out").exits(0);
    }
    crawl.wait().exits(0);
}

#[test]
fn resuming_a_snapshot_of_hard_links_leaves_the_original_alone() {
    let lab = Lab::new();
    lab.site("a.test", 12);
    lab.crawl_up_to("a.test/p6", "http://a.test/").kill();
    lab.start(Command::new("cp"), "-al out snapshot").wait().exits(0);
    lab.crawl("http://a.test/");
    let finished = finished_warcs(&lab);
    lab.messor(&lab.crawl_arguments("http://a.test/").replace("--out out", "--out snapshot")).exits(0);
    assert_eq!(finished_warcs(&lab), finished);
    assert_has_all_pages(&lab, 12);
    lab.messor("verify snapshot").exits(0);
}

#[test]
fn what_verify_found_damaged_is_stored_anew() {
    let lab = Lab::new();
    lab.site("a.test", 8);
    lab.crawl("http://a.test/");
    let warc = file_ending(&lab, "out/archive", ".warc.gz");
    let sound = fs::read(&warc).unwrap();
    let mut rotten = sound.clone();
    rotten[sound.len() / 2..][..2000].fill(0);
    fs::write(&warc, rotten).unwrap();
    lab.messor("verify out").exits(1);
    lab.crawl("http://a.test/");
    assert!(lab.log().iter().all(|line| !line[11].contains("duplicate:")));
    fs::write(&warc, sound).unwrap();
    lab.messor("verify out").exits(0);
    assert!(!lab.path("out/damaged-warcs.txt").exists());
}
