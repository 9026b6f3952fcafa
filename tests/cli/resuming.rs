//! Stopping, resuming and continuing a harvest.

use messor_testweb::Reply;

use crate::lab::{Lab, links, ms, shortest_gap};

fn killed_halfway(options: &str) -> Lab {
    let lab = Lab::new();
    lab.site("a.test", 10);
    lab.crawl_up_to("a.test/p4", &format!("http://a.test/ {options}")).kill();
    lab
}

#[test]
fn after_a_kill_only_the_request_in_flight_is_made_again() {
    let lab = killed_halfway("");
    let before = lab.web.take_log().len();
    lab.crawl("http://a.test/").complains("Resuming");
    assert_eq!(lab.web.paths("a.test"), (4..10).map(|n| format!("/p{n}")).collect::<Vec<_>>());
    lab.assert_whole(11);
    assert_eq!((lab.log().len(), lab.list("out/harvests").len()), (before + 5, 1));
}

#[test]
fn the_folder_alone_resumes_with_the_same_settings_and_the_quota_spent() {
    let lab = killed_halfway("--max-per-site 9 --user-agent Library");
    lab.messor("crawl --out out").exits(0);
    assert_eq!(lab.stored().len(), 9);
    assert!(lab.web.log().iter().all(|request| request.header("user-agent") == Some("Library")));
}

#[test]
fn a_signal_stops_cleanly_with_its_code() {
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let lab = Lab::new();
        lab.site("a.test", 6);
        lab.crawl_up_to("a.test/p3", "http://a.test/")
            .signal(signal)
            .exits(code)
            .says("The same command resumes it");
        assert!(lab.list("out/archive").iter().all(|name| name.ends_with(".warc.gz")));
        assert!(!lab.messor("verify out").exits(0).out.contains("not checked"));
        assert_eq!(lab.status()["state"], "interrupted");
        lab.crawl("http://a.test/");
        lab.assert_whole(7);
    }
}

#[test]
fn a_second_crawl_on_the_folder_is_refused() {
    let lab = Lab::new();
    lab.site("a.test", 3);
    let first = lab.crawl_up_to("a.test/p1", "http://a.test/");
    for second in ["http://a.test/", "http://b.test/", "--continue", "http://a.test/ --state-dir elsewhere"] {
        lab.try_crawl(second).exits(1).complains("already running");
    }
    first.kill();
    lab.crawl("http://a.test/");
    lab.assert_whole(4);
}

#[test]
fn other_seeds_or_scope_need_continue() {
    let lab = killed_halfway("");
    lab.site("b.test", 1);
    let job = lab.read(&lab.harvest_file("job.toml"));
    for other in
        ["http://b.test/", "http://a.test/ http://b.test/", "http://a.test/ --scope site", "--exclude p9"]
    {
        lab.try_crawl(other).exits(2).complains("--continue");
    }
    assert_eq!(lab.read(&lab.harvest_file("job.toml")), job);
    lab.crawl("http://a.test/ http://b.test/ --exclude p9 --continue");
    lab.assert_whole(10 + 2);
}

#[test]
fn cookies_survive_a_kill() {
    let lab = Lab::new();
    lab.route("a.test/", Reply::html(links(["/one", "/two"])).header("Set-Cookie", "session=abc"));
    lab.crawl_up_to("a.test/one", "http://a.test/").kill();
    lab.crawl("http://a.test/");
    assert_eq!(lab.requests("a.test/two")[0].header("cookie"), Some("session=abc"));
}

#[test]
fn the_pause_survives_a_kill() {
    let lab = killed_halfway("");
    lab.crawl("http://a.test/ --delay 1500ms --max-per-site 8");
    assert!(shortest_gap(lab.requests("a.test/p4")) >= ms(1500));
}

#[test]
fn retry_after_survives_a_kill() {
    let lab = Lab::new();
    lab.route("a.test/", Reply::status(429).header("Retry-After", "3"));
    let crawl = lab.start_crawl("http://a.test/ --retries 20");
    crawl.until("commit of the refusal", || {
        lab.messor("why out http://a.test/").out.contains("is made again")
    });
    crawl.kill();
    lab.page("a.test/", "");
    lab.crawl("http://a.test/");
    assert!(
        shortest_gap(lab.web.log().into_iter().skip_while(|request| request.path != "/").take(2)) >= ms(3000)
    );
}

#[test]
fn continuing_under_wider_limits_fetches_nothing_again() {
    for (narrow, wide) in [
        ("--max-per-site 4", "--max-per-site none"),
        ("--max-hops 0", "--max-hops 9"),
        ("--max-bytes-per-domain 1kB", "--max-bytes-per-domain 1GB"),
        ("--scope page", "--scope site"),
        ("--max-embed-hops 0", "--max-embed-hops 1"),
        ("--exclude p[2-9]", "http://a.test/"),
    ] {
        let lab = Lab::new();
        lab.site("a.test", 6);
        lab.page("a.test/p5", "<img src=//cdn.test/a.png>");
        lab.crawl(&format!("http://a.test/ {narrow}"));
        assert!(lab.asked().len() < 8, "{narrow}");
        let summary = lab.crawl(&format!("{wide} --continue"));
        assert!(!summary.out.contains("left out"), "{narrow}: {}", summary.out);
        assert_eq!((lab.asked().len(), lab.list("out/harvests").len()), (8, 1), "{narrow}");
        lab.assert_whole(8);
    }
}

#[test]
fn max_time_finishes_the_harvest_and_continue_reopens_it() {
    let lab = Lab::new();
    lab.site("a.test", 3);
    lab.crawl("http://a.test/ --delay 1s --max-time 1200ms").says("cut short by --max-time");
    assert_eq!(lab.status()["state"], "finished");
    assert!(lab.count("queued") > 0);
    lab.crawl("--continue").says("Harvest finished");
    lab.assert_whole(4);
}

#[test]
fn the_state_can_live_elsewhere() {
    let lab = killed_halfway("--state-dir local");
    let has_database = |folder| lab.list(folder).iter().any(|name| name.ends_with(".sqlite"));
    assert!(has_database("local") && !has_database("out/state"));
    lab.assert_outcome("a.test/p9", "queued");
    lab.try_crawl("http://a.test/ --state-dir wrong").exits(2).complains("local");
    lab.crawl("http://a.test/");
    lab.assert_whole(11);
    std::fs::rename(lab.path("local"), lab.path("faster")).unwrap();
    lab.crawl("--continue --state-dir faster");
    std::fs::remove_dir_all(lab.path("out")).unwrap();
    lab.try_crawl("http://a.test/ --state-dir faster").exits(2).complains("state of another collection");
}

#[test]
fn few_sites_in_memory_lose_nothing() {
    let lab = Lab::new();
    let ring = |n: usize| format!("//s{}.test/", n % 12);
    for n in 0..12 {
        lab.links(&format!("s{n}.test/"), &format!("{} {}from{n}", ring(n + 1), ring(n + 7)));
    }
    lab.crawl("http://s0.test/ --suffix test --active-sites 2 --delay 5ms");
    lab.assert_whole(24);
}

#[test]
fn a_continued_harvest_resumes_after_a_kill() {
    let lab = Lab::new();
    lab.site("a.test", 8);
    lab.crawl("http://a.test/ --max-per-site 5");
    lab.crawl_up_to("a.test/p5", "--continue --max-per-site none").kill();
    lab.crawl("");
    lab.assert_whole(9);
}

#[test]
fn continuing_with_one_more_seed_keeps_the_earlier_ones_scope() {
    let lab = killed_halfway("");
    lab.links("b.test/", "//a.test/new");
    lab.crawl("http://b.test/ --continue");
    lab.assert_whole(11 + 2);
}
