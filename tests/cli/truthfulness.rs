//! The reports, the records and the confirmations say what happened.

use messor_testweb::{Reply, Script};

use crate::lab::*;

/// A site's stop reason and its detail.
fn row(lab: &Lab, site: &str) -> String {
    let table = lab.read(&lab.harvest_file("reports/sites.csv"));
    table.lines().find_map(|line| line.strip_prefix(&format!("{site},yes,"))).unwrap().to_owned()
}

#[test]
fn a_site_that_gave_errors_is_not_complete() {
    let lab = Lab::new();
    let failures = [403, 404, 500, 503].map(Reply::status).into_iter().chain([Script::new().reset().into()]);
    let mut seeds = String::new();
    for (n, failure) in failures.enumerate() {
        lab.route(&format!("all{n}.test/"), failure.clone());
        lab.site(&format!("most{n}.test"), 4);
        (0..3).for_each(|page| lab.route(&format!("most{n}.test/p{page}"), failure.clone()));
        seeds += &format!("http://all{n}.test/ http://most{n}.test/ ");
    }
    lab.site("one.test", 12);
    lab.route("one.test/p0", Reply::status(500));
    lab.crawl(&format!("{seeds} http://one.test/ --retries 1"))
        .says("cut short by errors")
        .says("most0.test: 3 of 5 URLs failed");
    for site in ["all0", "all1", "all2", "all3", "most0", "most2", "most3", "most4"] {
        assert!(
            row(&lab, &format!("{site}.test")).starts_with("errors,"),
            "{}",
            row(&lab, &format!("{site}.test"))
        );
    }
    assert!(row(&lab, "all4.test").starts_with("unreachable,"));
    assert!(row(&lab, "most1.test").starts_with("complete,,"));
    assert!(row(&lab, "one.test").starts_with("complete,\"1 of 13 URLs failed"));

    (0..3).for_each(|page| lab.page(&format!("most2.test/p{page}"), ""));
    lab.crawl("--retry-failed");
    assert!(row(&lab, "most2.test").starts_with("complete,,"));
}

#[test]
fn the_reports_tell_what_was_steered() {
    let lab = Lab::new();
    lab.site("a.test", 6);
    lab.site("b.test", 1);
    let release = lab.hold("b.test/");
    let crawl = lab.start_crawl("http://a.test/ http://b.test/ --max-per-site 4");
    crawl.until("the quota", || lab.status()["left_out"]["quota"].as_u64() > Some(0));
    lab.messor("steer out quota a.test --captures 50").exits(0);
    lab.messor("steer out block b.test").exits(0);
    crawl.until("both changes", || crawl.has_said("Blocked b.test"));
    drop(release);
    let summary =
        crawl.wait().exits(0).says("Raised the quota of a.test to 50 captures").says("Blocked b.test").out;
    assert!(!summary.contains("reached --max-per-site"), "{summary}");
    assert!(row(&lab, "a.test").starts_with("complete,quota raised to 50 captures,"));
    assert!(row(&lab, "b.test").starts_with("excluded,"));
    assert!(lab.read(&lab.harvest_file("reports/report.html")).contains("Raised the quota of a.test"));
}

#[test]
fn a_warcs_first_record_names_the_robots_policy_of_each_site_in_it() {
    let lab = Lab::new();
    lab.site("a.test", 4);
    lab.crawl_up_to("a.test/p2", "http://a.test/").kill();
    lab.write("job.toml", "[sites.'a.test']\nrobots = 'ignore'\n[sites.'b.test']\ndelay = '1s'");
    lab.crawl("--config job.toml");
    let infos: Vec<String> =
        lab.records().iter().filter(|record| record.kind == "warcinfo").map(Record::text).collect();
    assert!(infos[0].contains("robots: obey\r\nhttp"), "{infos:?}");
    assert!(
        infos[1].contains("robots: by site\r\nrobots-by-site: a.test ignore\r\nrobots-by-site: * obey\r\n")
    );
}

#[test]
fn an_added_seed_is_harvested_although_it_was_met_as_a_frame_or_a_redirects_target() {
    let lab = Lab::new();
    lab.page("a.test/", "<iframe src=//framed.test/></iframe><a href=/away>away</a><a href=/last>last</a>");
    lab.redirect("a.test/away", "http://target.test/");
    lab.links("framed.test/", "/inside");
    lab.redirect("target.test/", "/en/");
    lab.links("target.test/en/", "/inside");
    let (_release, crawl) = (lab.hold("a.test/last"), lab.start_crawl("http://a.test/"));
    crawl.until("both", || lab.count("captures") > 0 && lab.why("target.test/en/")["outcome"] == "archived");
    lab.messor("steer out add http://framed.test/ http://target.test/").exits(0);
    crawl.until("their pages", || {
        ["framed", "target"].iter().all(|site| lab.why(&format!("{site}.test/inside"))["status"] == 404)
    });
    crawl.kill();
    lab.page("a.test/last", "");
    lab.crawl("");
    assert_eq!(lab.requests("framed.test/").len(), 2);
}

#[test]
fn a_home_page_that_no_reader_can_use_is_an_error() {
    let lab = Lab::new();
    lab.route("a.test/", Reply::status(302));
    lab.route("b.test/", Reply::status(304));
    let noise = [&b"\x1f\x8b"[..], &[0; 50]].concat();
    lab.route("c.test/", Reply::bytes("text/html", noise).header("Content-Encoding", "gzip"));
    lab.try_crawl("http://a.test/ http://b.test/ http://c.test/");
    for site in ["a.test", "b.test", "c.test"] {
        assert!(row(&lab, site).starts_with("errors,"), "{site}: {}", row(&lab, site));
    }
}

#[test]
fn a_block_binds_its_own_site_alone_and_is_not_lifted_by_a_wider_name() {
    let lab = Lab::new();
    lab.site("a.test", 1);
    lab.redirect("a.test/robots.txt", "http://b.test/robots.txt");
    lab.crawl("http://a.test/");
    lab.messor("steer out block b.test --owner").exits(0);
    lab.messor("steer out unblock *.test").complains("b.test is still blocked");
    lab.crawl("http://a.test/");
    assert!(row(&lab, "a.test").starts_with("complete,"));
    assert_eq!(lab.requests("b.test/robots.txt").len(), 1);
}

#[test]
fn the_next_seeds_keep_their_scope_and_depth() {
    let lab = Lab::new();
    ["a.test/x/", "b.test/", "c.test/"].iter().for_each(|place| lab.page(place, ""));
    lab.write("list", &lab.with_port("http://a.test/x/ scope=site\nhttp://b.test/ depth=1\nhttp://c.test/"));
    lab.crawl("--seeds list");
    lab.messor("seeds out").says("/x/ scope=site\n").says("/ depth=1\n").says("c.test");
}

#[test]
fn the_next_seeds_keep_their_routes() {
    let lab = Lab::new();
    lab.page("a.test/app", "");
    lab.write("list", &lab.with_port("http://a.test/app#/maps\nhttp://a.test/app#!films\nhttp://a.test/app"));
    lab.crawl("--seeds list");
    lab.messor("seeds out").says("/app#/maps\n").says("/app#!films\n").says("/app\n");
}
