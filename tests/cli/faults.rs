//! Our own faults: kills at any time, failing writes, few files, a full disk and no network.

use std::fs;
use std::io::Write;

use messor_testweb::{Reply, Script};

use crate::lab::{Lab, links, noise};

#[test]
fn repeated_kills_store_each_url_once() {
    let lab = Lab::new();
    lab.site("*", 40);
    let arguments = "http://a.test/ http://b.test/ http://c.test/ --delay 25ms --warc-size 20kB";
    // The last pages never come, so no run can end before it is killed.
    lab.route("*/p39", Script::new());
    for requests in [0, 1, 20, 45, 5, 45] {
        lab.web.take_log();
        let crawl = lab.start_crawl(arguments);
        let is_stuck = || lab.asked().iter().filter(|place| place.ends_with("/p39")).count() == 3;
        crawl.until("progress", || lab.web.log().len() >= requests || is_stuck());
        crawl.kill();
    }
    lab.page("*/p39", "");
    lab.crawl(arguments);
    lab.assert_whole(3 * 41);
    assert_eq!(lab.log().len(), lab.stored().len());
}

#[test]
fn a_torn_tail_is_moved_aside() {
    let lab = Lab::new();
    lab.site("a.test", 5);
    lab.crawl_up_to("a.test/p2", "http://a.test/").kill();
    for torn in [lab.list("out/archive").remove(0), lab.harvest_file("crawl.log")] {
        fs::File::options().append(true).open(lab.path(&torn)).unwrap().write_all(b"half a rec").unwrap();
    }
    lab.crawl("http://a.test/");
    lab.assert_whole(6);
    let tails: Vec<String> =
        lab.list(&lab.harvest_file("cut-tails")).iter().map(|tail| lab.read(tail)).collect();
    assert_eq!(tails, ["half a rec"; 2]);
}

#[test]
fn a_file_that_lost_committed_records_is_refused() {
    let lab = Lab::new();
    lab.site("a.test", 5);
    lab.crawl_up_to("a.test/p2", "http://a.test/").kill();
    let warc = lab.list("out/archive").remove(0);
    fs::File::options().write(true).open(lab.path(&warc)).unwrap().set_len(100).unwrap();
    lab.try_crawl("http://a.test/").exits(1).complains(&warc);
}

#[test]
fn a_kill_while_seeds_load_loses_none() {
    const SEEDS: u64 = 20_000;
    let lab = Lab::new();
    lab.route("*/*", Script::new());
    lab.write("seeds.txt", &(0..SEEDS).map(|n| format!("http://s{n}.test/\n")).collect::<String>());
    let arguments = "--seeds seeds.txt --connections 1";
    let crawl = lab.start_crawl(arguments);
    let has_state = || {
        lab.path("out/state").exists() && lab.list("out/state").iter().any(|name| name.ends_with(".sqlite"))
    };
    crawl.until("state", has_state);
    crawl.kill();
    let crawl = lab.start_crawl(arguments);
    crawl.until("seeds", || lab.count("seeds") >= SEEDS);
    assert_eq!((lab.count("seeds"), lab.count("queued"), lab.list("out/harvests").len()), (SEEDS, SEEDS, 1));
}

#[test]
fn a_failing_write_stops_with_a_clear_error_and_loses_nothing() {
    // In blocks of 512 bytes: too little for the state, for the WARC, and for a download's spool file.
    for (blocks, files, size) in [(4, 2, 1000), (1000, 12, 100_000), (3000, 1, 4_500_000)] {
        let lab = Lab::new();
        lab.page("a.test/", &links((0..files).map(|n| format!("/{n}.bin"))));
        for n in 0..files {
            lab.route(&format!("a.test/{n}.bin"), Reply::bytes("video/mp4", noise(&n.to_string(), size)));
        }
        lab.crawl_after(&format!("ulimit -f {blocks}"), "http://a.test/")
            .exits(1)
            .complains("out/")
            .complains("resumes");
        lab.crawl("http://a.test/");
        lab.assert_whole(1 + files);
    }
}

#[test]
fn a_low_limit_on_open_files_costs_no_url() {
    let lab = Lab::new();
    lab.site("*", 1);
    lab.write("seeds.txt", &(0..150).map(|n| format!("http://s{n}.test/\n")).collect::<String>());
    lab.crawl_after("ulimit -n 96", "--seeds seeds.txt --per-address 0 --retries 0")
        .exits(0)
        .complains("ulimit -n");
    lab.assert_whole(300);
}

#[test]
fn a_disk_that_is_nearly_full_pauses_the_harvest() {
    let lab = Lab::new();
    lab.site("a.test", 2);
    let crawl = lab.start_crawl("http://a.test/ --min-free-space 900PB");
    crawl.until("pause", || lab.status()["state"] == "paused");
    lab.messor("status out").says("is free on the disk");
    crawl.signal("INT").exits(130).complains("paused");
    assert!(lab.web.log().is_empty());
    lab.crawl("http://a.test/");
    lab.assert_whole(3);
}

#[test]
fn an_outage_is_waited_out_and_costs_no_try() {
    let lab = Lab::new();
    lab.site("*", 10);
    lab.route("*/p3", Script::new());
    let crawl = lab.start_crawl(
        "http://a.test/ http://b.test/ http://c.test/ http://d.test/ --retries 0 --retry-delay 500ms",
    );
    crawl.until("requests", || lab.asked().iter().filter(|place| place.ends_with("/p3")).count() == 4);
    lab.web.stop();
    crawl.until("pause", || lab.status()["state"] == "paused");
    lab.page("*/p3", "");
    lab.web.restart();
    crawl.wait().exits(0).complains("network");
    lab.assert_whole(44);
    assert_eq!(lab.count("failed"), 0);
}

#[test]
fn a_harvest_resumed_without_a_network_waits_for_it() {
    let lab = Lab::new();
    lab.site("*", 4);
    lab.route("*/p2", Script::new());
    let arguments = "http://a.test/ http://b.test/ http://c.test/ --retries 0 --retry-delay 500ms";
    let crawl = lab.start_crawl(arguments);
    crawl.until("commit", || lab.count("captures") == 15);
    crawl.kill();
    lab.web.stop();
    let crawl = lab.start_crawl(arguments);
    crawl.until("pause", || lab.status()["state"] == "paused");
    lab.page("*/p2", "");
    lab.web.restart();
    crawl.wait().exits(0);
    lab.assert_whole(15);
}

#[test]
fn a_folder_that_cannot_be_made_is_named() {
    let lab = Lab::new();
    lab.write("taken", "a file");
    lab.try_crawl("http://a.test/ --out taken/out").exits(1).complains("taken/out");
}
