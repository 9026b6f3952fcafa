//! Several workers on one PostgreSQL, and all that can befall them.

use std::fs;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use messor_testweb::{Postgres, Relay, Reply};

use crate::bucket::Bucket;
use crate::lab::{Lab, MESSOR, Running, links, ms, noise, prose, shortest_gap, sorted};

const SITES: usize = 12;
const PAGES: usize = 40;
const JOB: &str = "http://s0.pt.test/ --suffix pt.test --delay 60ms --lease 3s";

struct Cluster {
    lab: Lab,
    database: Postgres,
    /// Pages from this number on are kept back, so that no harvest ends before its test is ready.
    gate: Arc<AtomicUsize>,
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.open_gate(usize::MAX);
    }
}

impl Cluster {
    fn new() -> Self {
        Self { lab: Lab::new(), database: Postgres::start("fsync = off"), gate: Arc::default() }
    }

    /// The first site leads to all the others.
    fn with_sites() -> Self {
        let cluster = Self::new();
        for host in (0..SITES).map(|n| format!("s{n}.pt.test")) {
            let gate = cluster.gate.clone();
            cluster.lab.site(&host, PAGES);
            cluster.lab.route_with(&format!("{host}/*"), move |request| {
                let Some(Ok(page)) = request.path.strip_prefix("/p").map(str::parse::<usize>) else {
                    return Reply::status(404);
                };
                while page >= gate.load(Ordering::Relaxed) {
                    std::thread::sleep(ms(10));
                }
                Reply::html(prose(&format!("{}{page}", request.host)))
            });
        }
        let urls =
            (0..PAGES).map(|n| format!("/p{n}")).chain((1..SITES).map(|n| format!("http://s{n}.pt.test/")));
        cluster.lab.page("s0.pt.test/", &(links(urls) + "<img src=//img.pt.test/logo.jpg>"));
        cluster.lab.route("*.pt.test/logo.jpg", Reply::bytes("image/jpeg", noise("logo", 5000)));
        cluster
    }

    fn open_gate(&self, pages: usize) {
        self.gate.store(pages, Ordering::Relaxed);
    }

    fn start(&self, out: &str, job: &str) -> Running<'_> {
        self.lab.start_crawl(&format!("{job} --out {out} --cluster {}", self.database.url()))
    }

    fn messor(&self, arguments: &str) -> crate::lab::Ran {
        let mut command = Command::new(MESSOR);
        command.env("PGPASSWORD", Postgres::PASSWORD);
        self.lab.start(command, arguments).wait()
    }

    fn status(&self, out: &str) -> serde_json::Value {
        serde_json::from_str(&self.messor(&format!("status {out} --json")).out).unwrap_or_default()
    }

    /// Lets the harvest go on, a page at a time, until so many workers have captures.
    fn await_workers(&self, workers: usize, first: &Running) {
        first.until("all at work", || {
            let status = self.status("a");
            if status["workers"][workers - 1]["live"] == true {
                self.open_gate((self.gate.load(Ordering::Relaxed) + 1).min(7 * workers));
            }
            (0..workers).all(|at| status["workers"][at]["captures"].as_u64() > Some(0))
        });
    }

    fn records(&self, out: &str, kinds: &[&str]) -> Vec<String> {
        let warcs = self.lab.list(&format!("{out}/archive"));
        let records = warcs.iter().flat_map(|warc| self.lab.records_of(&self.lab.path(warc)));
        records.filter(|record| kinds.contains(&&*record.kind)).map(|record| record.place).collect()
    }

    #[track_caller]
    fn assert_each_page_once(&self, outs: &[&str]) {
        let stored =
            sorted(outs.iter().flat_map(|out| self.records(out, &["response", "revisit"])).collect());
        assert_eq!(stored.windows(2).find(|pair| pair[0] == pair[1]), None, "stored twice");
        assert_eq!(stored.iter().filter(|place| place.contains("/p")).count(), SITES * PAGES);
        outs.iter().for_each(|out| drop(self.messor(&format!("verify {out}")).exits(0)));
        for host in (0..SITES).map(|n| format!("s{n}.pt.test")) {
            assert!(
                shortest_gap(self.lab.web.log().into_iter().filter(|request| request.host == host)) >= ms(60)
            );
        }
    }
}

#[test]
fn workers_share_a_harvest_and_any_of_them_can_speak_for_it() {
    let cluster = Cluster::with_sites();
    let (a, b) = (cluster.start("a", JOB), cluster.start("b", JOB));
    cluster.await_workers(2, &a);
    cluster
        .start("odd", &JOB.replace("60ms", "1s"))
        .wait()
        .exits(2)
        .complains(r#"delay is "1s" here, but "60ms""#);
    let late = cluster.start("c", "--delay 60ms");
    cluster.await_workers(3, &a);
    cluster.open_gate(PAGES);
    let ran = [a, b, late].map(|worker| worker.wait().exits(0).says("Stored 518 captures"));
    cluster.assert_each_page_once(&["a", "b", "c"]);
    assert!(!cluster.records("c", &["response"]).is_empty());
    let status = cluster.status("b");
    assert_eq!(
        (&status["state"], &status["queued"], &status["sites"]),
        (&"finished".into(), &0.into(), &(SITES + 1).into())
    );
    assert_eq!(cluster.messor("seeds c").exits(0).out.lines().count(), SITES + 1);
    for site in 1..SITES {
        cluster
            .messor(&format!("why a http://s{site}.pt.test/p7"))
            .says("archived")
            .says("from http://s0.pt.test/");
    }
    let found = Command::new("grep")
        .args(["-r", Postgres::PASSWORD, "a", "b"])
        .current_dir(cluster.lab.path(""))
        .status();
    assert!(found.unwrap().code() == Some(1) && ran.iter().all(|ran| !ran.err.contains(Postgres::PASSWORD)));
    cluster.lab.messor("status a").exits(1).complains("PGPASSWORD");
}

#[test]
fn a_killed_workers_sites_move_on_and_it_mends_its_files_on_return() {
    let cluster = Cluster::with_sites();
    let (a, b) = (cluster.start("a", JOB), cluster.start("b", JOB));
    cluster.await_workers(2, &a);
    b.kill();
    cluster.open_gate(PAGES);
    a.wait().exits(0);
    let requests = cluster.lab.web.log().len();
    cluster.start("b", JOB).wait().exits(0);
    assert_eq!(cluster.lab.web.log().len(), requests);
    cluster.assert_each_page_once(&["a", "b"]);
}

#[test]
fn workers_wait_out_a_crash_of_the_database() {
    let cluster = Cluster::with_sites();
    let (a, b) = (cluster.start("a", JOB), cluster.start("b", JOB));
    cluster.await_workers(2, &a);
    cluster.database.crash();
    cluster.open_gate(PAGES);
    a.until("the warnings", || a.has_said("sending nothing") && b.has_said("sending nothing"));
    cluster.database.resume();
    [a, b].into_iter().for_each(|worker| drop(worker.wait().exits(0).complains("Back in the cluster")));
    cluster.assert_each_page_once(&["a", "b"]);
}

#[test]
fn a_worker_that_is_cut_off_falls_silent_and_its_late_commit_counts_for_nothing() {
    let cluster = Cluster::with_sites();
    let relay = Relay::to(cluster.database.address());
    let a = cluster.start("a", JOB);
    let b =
        cluster.lab.start_crawl(&format!("{JOB} --out b --cluster {}", Postgres::url_at(relay.address())));
    cluster.await_workers(2, &a);
    relay.cut(true);
    cluster.open_gate(PAGES);
    a.wait().exits(0);
    let requests = cluster.lab.web.log().len();
    relay.cut(false);
    b.wait().exits(0).complains("sending nothing");
    assert_eq!(cluster.lab.web.log().len(), requests);
    cluster.assert_each_page_once(&["a", "b"]);
}

#[test]
fn what_a_lost_disk_held_is_fetched_again_with_the_revisits_that_pointed_there() {
    let cluster = Cluster::with_sites();
    let a = cluster.start("a", JOB);
    a.until("the original", || cluster.messor("why a http://img.pt.test/logo.jpg").out.contains("archived"));
    let (b, logos) = (cluster.start("b", JOB), (0..8).map(|n| format!("http://img{n}.pt.test/logo.jpg ")));
    cluster.await_workers(2, &a);
    cluster.messor(&format!("steer a add {}", logos.collect::<String>())).exits(0);
    cluster.open_gate(PAGES);
    [a, b].into_iter().for_each(|worker| drop(worker.wait().exits(0)));
    let logos = |kind| cluster.records("b", &[kind]).iter().filter(|place| place.ends_with(".jpg")).count();
    assert!(logos("response") == 0 && logos("revisit") > 0);
    cluster.messor("verify b").exits(0).says("with other workers");

    let (lost, before) =
        (cluster.status("b")["workers"][0]["name"].as_str().unwrap().to_owned(), logos("revisit"));
    fs::remove_dir_all(cluster.lab.path("a")).unwrap();
    cluster.messor("requeue b nobody").exits(2);
    cluster.messor(&format!("requeue b {lost}")).exits(0);
    cluster.messor("verify b").exits(1).says("has no original");
    cluster.start("b", JOB).wait().exits(0);
    assert_eq!((logos("response"), logos("revisit")), (1, before + 8));
    assert_eq!(
        cluster.records("b", &["response"]).iter().filter(|place| place.contains("/p")).count(),
        SITES * PAGES
    );
    cluster.messor("verify b").exits(0);
}

#[test]
fn an_erasure_binds_a_worker_with_a_new_folder_whose_robots_txt_is_its_own() {
    let (cluster, job) = (Cluster::new(), "http://a.test/ --delay 0");
    cluster.lab.links("a.test/", "/case");
    cluster.lab.page("a.test/case", &prose("case"));
    cluster.lab.serve("a.test/robots.txt", "text/plain", "User-agent: *\nDisallow: /staff");
    cluster.start("a", job).wait().exits(0);
    cluster.messor("erase a a.test/case --reason court --yes").exits(0);
    for _ in 0..2 {
        cluster.start("new", job).wait().exits(0);
    }
    assert_eq!(cluster.lab.asked().iter().filter(|place| place.ends_with("/case")).count(), 1);
    cluster.messor("why new http://a.test/case").exits(0).says("erased");
    assert_eq!(cluster.lab.read("new/erasures.jsonl").lines().count(), 1);
    assert_eq!(
        cluster.records("new", &["response"]).iter().filter(|place| place.contains("robots")).count(),
        1
    );
}

#[test]
fn an_erasure_is_refused_in_a_folder_that_holds_nothing_of_it_while_another_worker_may() {
    let (cluster, order) = (Cluster::new(), "erase b a.test/p0 --reason court");
    cluster.lab.site("a.test", 1);
    cluster.lab.site("b.test", 1);
    cluster.start("a", "http://a.test/").wait().exits(0);
    cluster.start("b", "http://b.test/").wait().exits(0);
    cluster.messor(order).exits(0).says("may hold it too");
    cluster.messor(&format!("{order} --yes")).exits(1).says("may hold it too");
    cluster.messor("erase . a.test/p0 --yes").exits(0).says("Erased 1 capture");
}

#[test]
fn what_was_uploaded_outlives_its_disk() {
    let (cluster, bucket) = (Cluster::with_sites(), Bucket::new());
    let job = format!("{JOB} --out a --cluster {} --upload s3://web/cluster", cluster.database.url());
    let (a, b) =
        (cluster.lab.start(bucket.messor(), &cluster.lab.crawl_arguments(&job)), cluster.start("b", JOB));
    cluster.await_workers(2, &a);
    cluster.open_gate(PAGES);
    [a, b].into_iter().for_each(|worker| drop(worker.wait().exits(0)));
    let name = cluster.lab.read(&format!("{}/tag", cluster.lab.list("a/harvests")[0]));
    cluster.messor(&format!("requeue b {name}")).exits(0).says("queued again: 0.");
}

#[test]
fn steering_quotas_and_continuing_hold_for_all_workers() {
    let cluster = Cluster::with_sites();
    let job = format!("{JOB} --max-per-site 25");
    let (a, b) = (cluster.start("a", &job), cluster.start("b", &job));
    cluster.await_workers(2, &a);
    cluster.messor("steer b finish").exits(0);
    [a, b].into_iter().for_each(|worker| drop(worker.wait().exits(0).says("finished by the operator")));
    cluster.open_gate(PAGES);
    cluster.start("a", "--continue --delay 60ms").wait().exits(0).says("12 sites reached --max-per-site 25");
    let workers = ["a", "b"].map(|out| cluster.start(out, "--continue --max-per-site 100 --delay 60ms"));
    workers.into_iter().for_each(|worker| drop(worker.wait().exits(0).says("Harvest finished in")));
    cluster.assert_each_page_once(&["a", "b"]);

    cluster.messor("steer a block *.pt.test --owner").exits(0);
    cluster.lab.web.take_log();
    cluster.start("new", JOB).wait().exits(1).says("excluded");
    assert!(cluster.lab.web.log().is_empty());
}

#[test]
fn moved_seeds_robots_redirects_and_the_browser_reach_across_workers() {
    let cluster = Cluster::new();
    let lab = &cluster.lab;
    lab.site("wait.test", 1);
    for n in 0..4 {
        lab.redirect(&format!("old{n}.test/"), &format!("http://new{n}.test/"));
        lab.redirect(&format!("old{n}.test/robots.txt"), &format!("http://new{n}.test/robots.txt"));
        let script = format!("<script src=//cdn{n}.test/app.js></script><a href=/next>{}</a>", prose("next"));
        lab.page(&format!("new{n}.test/"), &script);
        lab.serve(
            &format!("cdn{n}.test/app.js"),
            "text/javascript",
            &format!("fetch('/data/' + 6 * 7 + {n})"),
        );
    }
    let hold = lab.hold("wait.test/p0");
    let workers = ["a", "b"].map(|out| cluster.start(out, "http://wait.test/ --browser always"));
    workers[0].until("both", || (0..2).all(|at| cluster.status("a")["workers"][at]["live"] == true));
    cluster
        .messor("steer a add http://old0.test/ http://old1.test/ http://old2.test/ http://old3.test/")
        .exits(0);
    drop(hold);
    workers.into_iter().for_each(|worker| drop(worker.wait().exits(0)));
    for n in 0..4 {
        for place in
            [format!("new{n}.test/next"), format!("new{n}.test/data/42{n}"), format!("cdn{n}.test/app.js")]
        {
            assert_eq!(lab.requests(&place).len(), 1, "{place}");
        }
    }
    let has = |place: String| cluster.records("a", &["response"]).contains(&place);
    assert!((0..4).any(|n| has(format!("new{n}.test/")) != has(format!("cdn{n}.test/app.js"))));
}

#[test]
fn a_root_is_found_from_any_folder_and_a_role_without_tls_is_let_in() {
    let cluster = Cluster::new();
    let (lab, database) = (&cluster.lab, &cluster.database);
    lab.site("a.test", 1);
    lab.write("root.pem", &messor_testweb::ca_pem());
    lab.crawl(&format!("http://a.test/ --cluster {}?sslrootcert=root.pem", database.url()));
    let mut elsewhere = Command::new("env");
    elsewhere.args(["--chdir", "out", MESSOR]).env("PGPASSWORD", Postgres::PASSWORD);
    lab.start(elsewhere, "status .").wait().exits(0);

    database.crash();
    fs::write(database.data().join("pg_hba.conf"), "hostnossl all all 127.0.0.1/32 md5").unwrap();
    database.resume();
    lab.try_crawl(&format!("http://a.test/ --cluster {}?sslmode=require", database.url())).exits(1);
    cluster.start("plain", "http://a.test/").wait().exits(0);
}

#[test]
fn the_usual_variables_and_tls_options_are_heeded() {
    let cluster = Cluster::new();
    let (lab, port) = (&cluster.lab, cluster.database.address().port());
    lab.site("a.test", 1);
    lab.write("root.pem", &messor_testweb::ca_pem());
    lab.write("passwords", &format!("other:*:*:*:wrong\n*:{port}:postgres:messor:{}\n", Postgres::PASSWORD));
    let variables = format!(
        "export PGPORT={port} PGUSER=messor PGDATABASE=postgres PGPASSFILE=passwords PGSSLMODE=verify-full"
    );
    let crawl =
        |more: &str| lab.crawl_after(&format!("{variables} {more}"), "http://a.test/ --cluster postgres://");
    crawl("PGHOST=localhost").exits(1).complains("certificate");
    let misnamed = format!("http://a.test/ --cluster postgres://other.test:{port}?hostaddr=127.0.0.1");
    lab.crawl_after(&format!("{variables} PGSSLROOTCERT=root.pem"), &misnamed).exits(1).complains("mismatch");
    crawl("PGHOST=localhost PGSSLROOTCERT=root.pem PGPASSWORD=wrong")
        .exits(1)
        .complains("authentication failed");
    crawl("PGHOST=localhost PGSSLROOTCERT=root.pem").exits(0).says("Stored 4 captures");
}

#[test]
fn each_worker_fetches_its_own_sites_part_of_a_patch() {
    let cluster = Cluster::with_sites();
    let (lab, job) = (&cluster.lab, format!("http://page.pt.test/ {JOB} --per-address 0"));
    let code = "for (let n = 0; n < 8; n++) new Image().src = at(' ' + location.host.replace('page', 'i' + n) + ' late')";
    lab.page("page.pt.test/", &crate::replay_check_reading::script(code));
    let first = cluster.start("a", &job);
    first.until("the page", || cluster.messor("why a http://page.pt.test/").out.contains("archived"));
    let _second = cluster.start("b", &job);
    cluster.await_workers(2, &first);
    let patch = cluster.messor("check a --patch --prefix http://page.pt.test/").exits(0);
    assert!(patch.err.contains("Fetching 8 missing") && !patch.err.contains("queued"), "{}", patch.err);
    assert_eq!(Vec::from_iter((0..8).map(|n| lab.requests(&format!("i{n}.pt.test/late")).len())), [1; 8]);
}

#[test]
fn a_homes_console_shows_and_restrains_a_worker_in_it() {
    let cluster = Cluster::with_sites();
    let lab = &cluster.lab;
    crate::home::make_home(lab, "");
    let (inside, outside) = (cluster.start("home/collections/broad", JOB), cluster.start("a", JOB));
    cluster.await_workers(2, &inside);
    let mut command = Command::new(MESSOR);
    command.env("PGPASSWORD", Postgres::PASSWORD);
    let service = crate::home::Service::with(lab, command);
    let workers =
        || service.get("/api/overview")["collections"][0]["status"]["workers"].as_array().map(Vec::len);
    inside.until("both workers", || workers() == Some(2));
    for site in 1..SITES {
        service.send(
            "POST /api/actions",
            &format!(r#"{{"action": "block", "site": "s{site}.pt.test", "owner": true}}"#),
        );
    }
    inside.until("the blocks", || {
        service.get("/c/broad/api/sites?state=excluded")["total"].as_u64() > Some(0) || {
            cluster.open_gate((cluster.gate.load(Ordering::Relaxed) + 1).min(PAGES / 2));
            false
        }
    });
    cluster.open_gate(usize::MAX);
    inside.wait().exits(0);
    outside.wait().exits(0);
    for site in 1..SITES {
        assert!(lab.web.paths(&format!("s{site}.pt.test")).len() < PAGES);
    }
    assert!(lab.web.paths("s0.pt.test").len() > PAGES);
}

#[test]
fn a_database_that_hangs_gives_way_to_the_next_in_the_list() {
    let (cluster, hanging) = (Cluster::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    cluster.lab.site("a.test", 2);
    let url = cluster.database.url().replacen('@', &format!("@{},", hanging.local_addr().unwrap()), 1);
    cluster.lab.crawl(&format!("http://a.test/ --cluster {url}?connect_timeout=2"));
    assert!(cluster.lab.stored().contains(&"a.test/p1".into()));
}

#[test]
fn a_closed_harvests_rows_are_freed_and_it_can_still_say_why() {
    let cluster = Cluster::new();
    cluster.lab.links("a.test/", "/gone http://b.test/");
    cluster.start("a", "http://a.test/").wait().exits(0);
    let first = cluster.status("a")["harvest"].as_str().unwrap().to_owned();
    let ask = |url| cluster.messor(&format!("why a {url} --harvest {first}")).exits(0).out;
    let (before, held) = (["a.test/gone", "b.test/"].map(ask), cluster.lab.hold("a.test/gone"));
    let second = cluster.start("a", "http://a.test/");
    let count = [&cluster.database.url(), "-Atc", "SELECT count(*) FROM messor.stream WHERE harvest = 1"];
    second.until("packing", || Command::new("psql").args(count).output().unwrap().stdout == b"0\n");
    drop(held);
    second.wait().exits(0);
    assert_eq!(["a.test/gone", "b.test/"].map(ask), before);
}
