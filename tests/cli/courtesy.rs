//! Pauses, caps and back-off, as servers see them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use messor_testweb::{Reply, Web};

use crate::lab::{Lab, links, ms, prose, shortest_gap};

/// Makes every answer slow, and gives the most requests that were under way at once.
fn watch_overlap(lab: &Lab) -> Arc<AtomicUsize> {
    let (now, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    lab.route_with("*/*", move |request| {
        seen.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(ms(15));
        now.fetch_sub(1, SeqCst);
        Reply::html(links(["/a", "/b"]) + &prose(&request.path))
    });
    most
}

#[test]
fn the_pause_runs_from_the_end_of_a_response_and_spans_a_sites_origins() {
    let (lab, other_port) = (Lab::new(), Web::start());
    let markup = lab.with_port(&links(["http://www.a.test/x", &other_port.url("a.test", "/y")]));
    lab.route("a.test/", Reply::html(markup).delay(ms(150)));
    lab.crawl("http://a.test/ --delay 60ms");
    let mut requests = [lab.web.log(), other_port.log()].concat();
    requests.sort_by_key(|request| request.at);
    assert!(["/x", "/y"].iter().all(|path| requests.iter().any(|request| request.path == *path)));
    assert!(shortest_gap(requests.drain(1..3)) >= ms(210));
    assert!(shortest_gap(requests) >= ms(60));
}

#[test]
fn the_default_pause_is_five_response_times_and_at_least_a_second() {
    let lab = Lab::new();
    lab.route("slow.test/robots.txt", Reply::status(404).delay(ms(300)));
    lab.page("*/", "");
    lab.crawl("http://slow.test/ http://quick.test/ --scope page --delay auto");
    for (host, least) in [("quick.test", 1000), ("slow.test", 1800)] {
        assert!(shortest_gap(lab.web.log().into_iter().filter(|request| request.host == host)) >= ms(least));
    }
}

#[test]
fn requests_under_way_are_capped_per_site_per_address_and_in_all() {
    let many: String = (0..8).map(|n| format!(" http://s{n}.test/")).collect();
    let one_site = " http://a.test/ http://www.a.test/";
    for (seeds, option, cap) in
        [(one_site, "", 1), (&many, "--per-address 2", 2), (&many, "--per-address 0 --connections 3", 3)]
    {
        let lab = Lab::new();
        let most = watch_overlap(&lab);
        lab.crawl(&format!("{seeds} {option}"));
        assert_eq!(lab.asked().len(), seeds.split_whitespace().count() * 3);
        assert!(most.load(SeqCst) <= cap, "{most:?} at once with {option}");
    }
}

#[test]
fn sites_are_crawled_side_by_side() {
    let lab = Lab::new();
    lab.route("*/robots.txt", messor_testweb::Script::new());
    let seeds: String = (0..20).map(|n| format!("http://s{n}.test/ ")).collect();
    let crawl = lab.start_crawl(&format!("{seeds} --per-address 0 --silence 1h"));
    crawl.until("20 requests at once", || lab.web.log().len() == 20);
}

#[test]
fn crawl_delay_lengthens_the_pause_up_to_its_cap_and_never_shortens_it() {
    for (asked, options, least) in
        [("0.15", "", 150), ("0.01", "--delay 120ms", 120), ("86400", "--max-crawl-delay 100ms", 100)]
    {
        let lab = Lab::new();
        lab.site("a.test", 1);
        lab.serve("a.test/robots.txt", "text/plain", &format!("User-agent: *\nCrawl-delay: {asked}"));
        lab.crawl(&format!("http://a.test/ {options}"));
        lab.assert_whole(2);
        assert!(shortest_gap(lab.web.log()) >= ms(least), "{asked}");
    }
}

#[test]
fn a_busy_answer_holds_back_the_whole_site() {
    let dated = Reply::status(503)
        .header("Date", "Sun, 06 Nov 1994 08:49:37 GMT")
        .header("Retry-After", "Sun, 06 Nov 1994 08:49:38 GMT");
    for (busy, options, least) in [
        (Reply::status(429).header("Retry-After", "1"), "", 1000),
        (dated, "", 1000),
        (Reply::status(429).header("Retry-After", "soon"), "--retry-delay 200ms", 200),
    ] {
        let lab = Lab::new();
        lab.site("a.test", 3);
        lab.in_turn("a.test/p0", [busy, Reply::html("at last")]);
        lab.crawl(&format!("http://a.test/ {options}"));
        assert!(shortest_gap(lab.web.log().into_iter().skip_while(|r| r.path != "/p0").take(2)) >= ms(least));
        assert!(lab.record("response", "a.test/p0").text().ends_with("at last"));
    }
}

#[test]
fn a_site_that_asks_for_a_day_is_left_alone_and_reported() {
    let lab = Lab::new();
    lab.site("a.test", 3);
    lab.route("a.test/p0", Reply::status(429).header("Retry-After", "86400"));
    lab.crawl("http://a.test/").says("failed");
    lab.assert_asked("a.test/ a.test/p0");
    assert!(lab.why("a.test/p2")["reason"].as_str().unwrap().contains("asked to wait"));
}

#[test]
fn a_host_that_twenty_domains_embed_gets_the_shared_pause() {
    let lab = Lab::new();
    let home = lab.with_port("<img src='http://cdn.test/NAME.png'>");
    lab.route_with("*/", move |request| Reply::html(home.replace("NAME", &request.host)));
    let seeds: String = (0..24).map(|n| format!("http://shop{n}.test/ ")).collect();
    let sites: String = (0..24).map(|n| format!("[sites.\"shop{n}.test\"]\ndelay = 0\n")).collect();
    lab.write("job.toml", &sites);
    // At the ordinary pause, the images would outlast the lab's patience.
    let rules = lab.hold("cdn.test/robots.txt");
    let crawl = lab
        .start_crawl(&format!("{seeds} --config job.toml --scope page --delay 10m --shared-host-delay 30ms"));
    crawl.until("home pages", || lab.count("captures") == 48);
    drop(rules);
    crawl.wait().exits(0);
    assert_eq!(lab.web.paths("cdn.test").len(), 25);
    assert!(shortest_gap(lab.web.log().into_iter().filter(|request| request.host == "cdn.test")) >= ms(30));
}

#[test]
fn a_host_that_few_domains_embed_keeps_the_ordinary_pause() {
    let lab = Lab::new();
    let home = lab.with_port("<img src='http://cdn.test/NAME.png'>");
    lab.route_with("*/", move |request| Reply::html(home.replace("NAME", &request.host)));
    let seeds: String = (0..22).map(|n| format!("http://shop{n}.mall.test/ ")).collect();
    lab.crawl(&format!("{seeds} --scope page --delay 40ms --shared-host-delay 0"));
    assert_eq!(lab.web.paths("cdn.test").len(), 23);
    assert!(shortest_gap(lab.web.log().into_iter().filter(|request| request.host == "cdn.test")) >= ms(40));
}
