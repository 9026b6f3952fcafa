//! `messor steer` and `messor requests`.

use messor_testweb::Reply;

use crate::lab::{Lab, Running, links, ms, shortest_gap};

pub(crate) fn requests_to(lab: &Lab, host: &str) -> usize {
    lab.web.paths(host).len()
}

/// Waits until the harvest has asked `host` ten more times, which shows that it had time to ask others.
pub(crate) fn let_run(lab: &Lab, crawl: &Running, host: &str) {
    let before = requests_to(lab, host);
    crawl.until("ten more requests", || requests_to(lab, host) >= before + 10);
}

fn steer(lab: &Lab, crawl: &Running, action: &str) {
    let said = lab.messor(&format!("steer out {action}")).exits(0).out;
    crawl.until(&said, || crawl.has_said(said.trim_end_matches(['.', '\n'])));
}

#[test]
fn a_paused_site_waits_through_a_kill_while_the_others_go_on() {
    let lab = Lab::new();
    ["a.test", "b.test"].iter().for_each(|host| lab.site(host, 2000));
    let job = "http://a.test/ http://b.test/ --delay 20ms";
    let crawl = lab.start_crawl(job);
    let_run(&lab, &crawl, "a.test");
    steer(&lab, &crawl, "pause http://www.a.test/x");
    let_run(&lab, &crawl, "b.test");
    let before = requests_to(&lab, "a.test");
    crawl.kill();
    let crawl = lab.start_crawl(job);
    let_run(&lab, &crawl, "b.test");
    assert_eq!(requests_to(&lab, "a.test"), before);
    steer(&lab, &crawl, "resume a.test");
    let_run(&lab, &crawl, "a.test");
    lab.messor("steer out finish").exits(0);
    crawl.wait().exits(0).says("finished by the operator");
    lab.crawl("--continue --delay 0 --max-per-site 200").says("2 sites reached");
    assert_eq!(lab.read(&lab.harvest_file("actions.jsonl")).matches("{\"time\":\"20").count(), 4);
}

#[test]
fn only_an_owners_requests_bind_later_harvests() {
    let lab = Lab::new();
    ["shy.test", "slow.test", "dull.test"].iter().for_each(|host| lab.site(host, 2));
    let job = "http://shy.test/ http://slow.test/ http://dull.test/";
    let crawl = lab.crawl_up_to("dull.test/p0", job);
    steer(&lab, &crawl, "block dull.test");
    steer(&lab, &crawl, "block shy.test --owner");
    crawl.kill();
    lab.crawl(job);
    lab.assert_outcome("dull.test/p1", "excluded");
    lab.messor("steer out slow *.slow.test 150ms --owner").exits(0);
    lab.messor("steer out block dull.test").exits(2).complains("is finished");
    lab.web.take_log();
    lab.crawl(job);
    assert_eq!((requests_to(&lab, "shy.test"), requests_to(&lab, "dull.test")), (0, 5));
    assert!(shortest_gap(lab.web.log().into_iter().filter(|request| request.host == "slow.test")) >= ms(150));
    lab.messor("steer out unblock shy.test").exits(0);
    lab.crawl(job);
    lab.assert_outcome("shy.test/p1", "archived");
}

#[test]
fn what_a_quota_a_trap_or_a_block_left_out_is_taken_up_while_the_harvest_runs() {
    let lab = Lab::new();
    lab.site("big.test", 30);
    lab.site("held.test", 30);
    lab.route_with("trap.test/*", |request| {
        let month: u32 = request.path.trim_start_matches("/?m=").parse().unwrap_or(0);
        Reply::html(links([format!("/?m={}", (month + 1).min(120))]))
    });
    lab.write("job.toml", "[sites.\"big.test\"]\nmax-per-site = 10");
    let hold = lab.hold("held.test/p0");
    let crawl = lab.start_crawl("http://big.test/ http://held.test/ http://trap.test/ --config job.toml");
    crawl.until("the limits", || lab.status()["left_out"]["trap"] == 1 && lab.status()["queued"] == 30);
    lab.messor("steer out block --pattern held.*/p1 --preview").exits(0).says("would drop: 11. Sites: 1");
    for action in ["block --pattern held.*/p1", "quota big.test --captures 100", "not-a-trap trap.test"] {
        steer(&lab, &crawl, action);
    }
    let last = lab.hold("held.test/p29");
    drop(hold);
    crawl.until("the last page", || !lab.requests("held.test/p29").is_empty());
    assert!(lab.requests("held.test/p10").is_empty());
    steer(&lab, &crawl, "unblock --pattern held.*/p1");
    drop(last);
    crawl.wait().exits(0);
    lab.assert_whole(31 + 31 + 121);
}

#[test]
fn a_wrong_action_changes_nothing() {
    let lab = Lab::new();
    lab.site("a.test", 1);
    lab.crawl_up_to("a.test/p0", "http://a.test/").kill();
    for (action, complaint) in [
        ("slow a.test fast", "not a duration"),
        ("block --pattern (", "unclosed group"),
        ("block --pattern .*", "matches every URL"),
        ("add http://b.test/ ftp://c.test/", "seed 2"),
        ("pause a,b", "not a site"),
        ("quota a.test --captures 2", "can only be raised"),
    ] {
        lab.messor(&format!("steer out {action}")).exits(2).complains(complaint);
    }
    assert!(!lab.path(&lab.harvest_file("actions.jsonl")).exists());
    lab.messor("steer out block a.tset")
        .exits(0)
        .complains("has not met a.tset")
        .complains("No crawl is running");
}

#[test]
fn a_webmaster_is_told_of_every_request_in_every_harvest() {
    let lab = Lab::new();
    lab.links("a.test/", "/flaky");
    lab.in_turn("a.test/flaky", [Reply::status(500), Reply::text("now")]);
    lab.crawl("http://a.test/ --delay 60ms --user-agent =one");
    lab.crawl("http://a.test/ --delay 60ms --user-agent two");
    let csv =
        lab.messor("requests out www.a.test").exits(0).complains("Requests to a.test: 9. Shortest pause").out;
    let rows: Vec<Vec<&str>> = csv.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let paths: Vec<&str> = rows.iter().map(|row| &row[2]["http://a.test".len()..]).collect();
    assert_eq!(paths, lab.web.paths("a.test"));
    assert_eq!((rows[0][7], rows[8][7]), ("'=one", "two"));
    assert!(rows[1..5].iter().all(|row| row[6].parse::<u32>().unwrap() >= 59), "{csv}");
}
