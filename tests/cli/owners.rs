//! What a site is owed: its pause across harvests and repeated requests, and what its owner has asked for.

use messor_testweb::{Reply, Script};

use crate::lab::*;

#[test]
fn a_pause_binds_the_next_harvest() {
    let lab = Lab::new();
    lab.page("a.test/", "");
    for _ in 0..2 {
        lab.crawl("http://a.test/ --scope page --delay 700ms");
    }
    assert!(shortest_gap(lab.web.log()) >= ms(700));
}

#[test]
fn retry_after_binds_later_harvests_also_those_that_do_not_meet_the_site() {
    let lab = Lab::new();
    lab.route("a.test/", Reply::status(429).header("Retry-After", "86400"));
    lab.page("b.test/", "");
    lab.crawl("http://a.test/ http://b.test/");
    lab.crawl("http://b.test/");
    std::fs::remove_dir_all(lab.path("out/state")).unwrap();
    lab.web.take_log();
    lab.crawl("http://a.test/ http://b.test/").says("asked to wait");
    assert!(lab.web.paths("a.test").is_empty());
}

#[test]
fn a_request_that_is_repeated_keeps_the_pause_and_is_listed() {
    for (farewell, status) in [(Script::new().close().into(), ",-3,"), (Reply::status(408), ",408,")] {
        let lab = Lab::new();
        lab.links("a.test/", "/a");
        lab.in_turn("a.test/a", [farewell, Reply::html("a page")]);
        lab.crawl("http://a.test/ --delay 150ms --retries 0");
        assert_eq!(lab.why("a.test/a")["status"], 200);
        assert!(shortest_gap(lab.web.log()) >= ms(150));
        assert_eq!(lab.messor("requests out a.test").says(status).out.matches("a.test/a").count(), 2);
    }
}

#[test]
fn a_host_in_scope_keeps_its_pause_however_many_domains_embed_it() {
    let lab = Lab::new();
    let pictures: String = (0..3).map(|n| format!("<img src=//museum.test/logos/{n}.gif>")).collect();
    lab.page("*/", &pictures);
    let blogs: String = (0..24).map(|n| format!("http://blog{n}.test/\n")).collect();
    lab.write("seeds.txt", &format!("{blogs}+http://museum.test/rooms/"));
    lab.crawl("--seeds seeds.txt --delay 300ms --shared-host-delay 1ms");
    assert_eq!(lab.requests("museum.test/logos/2.gif").len(), 1);
    assert!(
        shortest_gap(lab.web.log().into_iter().filter(|request| request.host == "museum.test")) >= ms(300)
    );
}

#[test]
fn a_robots_txt_whose_length_counts_other_line_ends_holds_in_the_end() {
    let lab = Lab::new();
    let reply = "HTTP/1.1 200 OK\r\nContent-Length: 33\r\n\r\nUser-agent: *\nDisallow: /staff\n";
    lab.route("a.test/robots.txt", Script::new().send(reply).close());
    lab.links("a.test/", "/staff");
    lab.crawl("http://a.test/ --retries 1");
    lab.assert_outcome("a.test/", "archived");
    lab.assert_outcome("a.test/staff", "robots");
}

#[test]
fn part_of_a_robots_txt_allows_nothing() {
    let start = "HTTP/1.1 200 OK\r\nContent-Length: 26\r\n\r\nUser-agent: *\n";
    let broken_gzip = b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x0b\x2d\x4e\x2d";
    for robots in [
        Script::new().send(start).into(),
        Script::new().send(start).close().into(),
        Reply::text(broken_gzip).header("Content-Encoding", "gzip"),
        Reply::status(408),
    ] {
        let lab = Lab::new();
        lab.route("a.test/robots.txt", robots);
        lab.try_crawl("http://a.test/ --silence 200ms --retries 1").exits(1);
        lab.assert_asked("");
        lab.assert_outcome("a.test/", "robots");
    }
}

#[test]
fn the_operators_slow_down_and_the_owners_do_not_shorten_each_other() {
    let lab = Lab::new();
    lab.site("a.test", 4);
    lab.crawl_up_to("a.test/p0", "http://a.test/").kill();
    lab.messor("steer out slow a.test 250ms --owner").exits(0);
    lab.messor("steer out slow a.test 0").exits(0).complains("still keeps its pause at 250ms");
    lab.web.take_log();
    lab.crawl("");
    assert!(shortest_gap(lab.web.log()) >= ms(250));
}

#[test]
fn an_owners_block_needs_no_state_and_its_lifting_is_recorded_as_such() {
    let lab = Lab::new();
    lab.site("a.test", 1);
    lab.crawl("http://a.test/");
    std::fs::remove_dir_all(lab.path("out/state")).unwrap();
    lab.messor("steer out block a.test --owner").exits(0);
    lab.web.take_log();
    lab.try_crawl("http://a.test/").says("Blocked a.test, at the owner's request");
    assert!(lab.web.log().is_empty());
    lab.messor("steer out unblock a.test").exits(0).says("which its owner had asked to be left out");
    lab.crawl("http://a.test/");
}

#[test]
fn lifting_a_block_or_a_quota_reaches_the_sites_on_disk() {
    let lab = Lab::new();
    (0..5).for_each(|n| lab.links(&format!("s{n}.town.test/"), "/minutes /more"));
    let seeds = (0..5).map(|n| format!("http://s{n}.town.test/ ")).collect::<String>();
    lab.crawl("http://s0.town.test/ --scope page");
    lab.messor("steer out block --pattern minutes --owner").exits(0);
    let release = lab.hold("slow.test/");
    let crawl = lab.start_crawl(&format!("{seeds} http://slow.test/ --active-sites 2 --max-per-site 3"));
    crawl.until("the five sites", || lab.status()["left_out"]["excluded"] == 5 && lab.count("queued") <= 2);
    lab.messor("steer out unblock --pattern minutes").exits(0);
    lab.messor("steer out quota *.town.test --captures 100").exits(0);
    crawl.until("their pages", || lab.asked().iter().filter(|place| place.contains("test/m")).count() == 10);
    drop(release);
    crawl.wait().exits(0);
}

#[test]
fn a_patch_leaves_out_what_any_binding_harvest_was_told_to() {
    let lab = Lab::new();
    let names = ["excluded", "listed", "blocked", "wanted"];
    let script =
        format!("for (const name of {names:?}) new Image().src = [location.origin, name, 6 * 7].join('/')");
    lab.page("a.test/", &format!("<script>{script}</script><a href=/last>last</a>"));
    lab.page("b.test/", "");
    lab.write("seeds.txt", "http://a.test/\n-http://a.test/listed/");
    lab.crawl_up_to("a.test/last", "--seeds seeds.txt --exclude excluded --traps off").kill();
    lab.messor("steer out block --pattern blocked").exits(0);
    lab.crawl("");
    lab.crawl("http://b.test/");
    lab.web.take_log();

    let release = lab.hold("a.test/wanted/42");
    let patch = lab.start(std::process::Command::new(MESSOR), "check out --patch --all");
    patch.until("its request", || !lab.asked().is_empty());
    patch.kill();
    drop(release);
    lab.messor("check out --patch --all").exits(0);
    lab.assert_asked("a.test/wanted/42 a.test/wanted/42");
    lab.record("response", "a.test/wanted/42");
}
