//! Collections that a released messor wrote open whole.
//!
//! They lie in `tests/released/`. With `MESSOR_RELEASE` set to a release's binary and `MESSOR_RELEASE_NAME` to its
//! commit, these tests add that release's. Requests go through the web as a proxy, so no stored URL has a port.

use std::path::{Path, PathBuf};
use std::process::Command;

use messor_testweb::{Postgres, Reply, Script};

use crate::lab::*;

const PAGES: usize = 12;
const SEEDS: &str = "http://a.test:80/ http://old.test:80/ http://down.test:80/";

/// Something for each part of the state: cookies, robots.txt, a move, a failure, a trap, a soft 404, a guess,
/// a link out of scope, a copy and a script. If it `stalls`, `b.test/7` never answers.
fn lab_with_sites(stalls: bool) -> Lab {
    let lab = Lab::new();
    lab.route_with("*/*", move |request| {
        let place = request.path.trim_start_matches("http://");
        let (host, path) = place.split_once('/').unwrap();
        let page = |markup: &str| Reply::html(format!("{markup}<p>{}", prose(place)));
        match (host, path, path.parse::<usize>()) {
            (_, "robots.txt", _) => Reply::text("User-agent: *\nDisallow: /secret"),
            ("old.test", "", _) => Reply::redirect("http://b.test:80/"),
            ("down.test", ..) => Reply::status(500),
            ("b.test", "7", _) if stalls => Script::new().into(),
            (_, "", _) => page(&links([
                "/0",
                "/secret",
                "//far.test:80/",
                "/month?n=0",
                "/gone/a",
                "/gone/b",
                "/gone/c",
            ]))
            .header("Set-Cookie", "visitor=1")
            .header("ETag", "\"1\""),
            (.., Ok(PAGES)) => {
                page("<script>var path = '/no/such.json'; fetch(['/by', 'script'].join('-'))</script>")
            }
            (.., Ok(number)) => page(&format!("<a href=/{}>next</a><img src=/{number}.gif>", number + 1)),
            _ if path.ends_with(".gif") => Reply::bytes("image/gif", "GIF89a"),
            _ if path.starts_with("gone/") => Reply::html("Sorry, there is no such page on this site."),
            _ => match path.strip_prefix("month?n=").map(|month| month.parse::<u32>().unwrap()) {
                Some(month) => {
                    Reply::html(format!("Nothing is planned. <a href='?n={}'>later</a>", month + 1))
                }
                None => Reply::status(404),
            },
        }
    });
    lab
}

fn options(lab: &Lab, more: &str) -> String {
    format!("{more} --browser always --proxy http://{}", lab.web.address())
}

fn run(lab: &Lab, program: &str, arguments: &str) -> String {
    lab.start(Command::new(program), arguments).wait().exits(0).out
}

/// Gives a lab for each release, with what `write` left in `out` and `database.sql` when that release ran it.
fn labs(case: &str, write: impl Fn(&Lab, &Path)) -> Vec<Lab> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released");
    if let Some(binary) = std::env::var_os("MESSOR_RELEASE") {
        let (lab, name) = (lab_with_sites(case != "finished"), std::env::var("MESSOR_RELEASE_NAME").unwrap());
        lab.write("database.sql", "");
        write(&lab, Path::new(&binary));
        run(
            &lab,
            "tar",
            &format!("czf {}/{name}-{case}.tar.gz --owner=0 --group=0 out database.sql", folder.display()),
        );
    }
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<PathBuf> =
        files.filter(|file| file.to_string_lossy().ends_with(&format!("-{case}.tar.gz"))).collect();
    assert!(!files.is_empty());
    let unpack = |file: PathBuf| {
        let lab = lab_with_sites(false);
        run(&lab, "tar", &format!("xzf {} --no-same-owner", file.display()));
        lab
    };
    files.into_iter().map(unpack).collect()
}

fn crawl_with<'a>(lab: &'a Lab, binary: &Path, arguments: &str) -> Running<'a> {
    lab.start(Command::new(binary), &lab.crawl_arguments(&options(lab, arguments)))
}

fn kill_halfway(lab: &Lab, binary: &Path, arguments: &str) {
    let crawl = crawl_with(lab, binary, &format!("{SEEDS} --delay 40ms {arguments}"));
    crawl.until("the stall", || asked(lab).contains(&"b.test/7".to_owned()));
    crawl.until("a commit", || lab.read(&lab.harvest_file("crawl.log")).contains("b.test/6.gif"));
    crawl.kill();
}

fn asked(lab: &Lab) -> Vec<String> {
    lab.web.log().iter().map(|request| request.path.replace("http://", "")).collect()
}

fn assert_complete(lab: &Lab) {
    lab.messor("verify out").exits(0).says("all sound");
    let stored = lab.stored();
    for host in ["a.test", "b.test"] {
        for path in (0..=PAGES).map(|number| number.to_string()).chain(["by-script".into()]) {
            assert_eq!(
                stored.iter().filter(|place| **place == format!("{host}/{path}")).count(),
                1,
                "{host}/{path}"
            );
        }
    }
    assert!(!asked(lab).contains(&"b.test/1".to_owned()));
    let pages = lab.web.log().into_iter().filter(|request| request.path.ends_with("b.test/9"));
    assert_eq!(
        pages.map(|request| request.header("cookie").unwrap().to_owned()).collect::<Vec<_>>(),
        ["visitor=1"]
    );
    lab.assert_outcome("a.test:80/secret", "robots");
    lab.assert_outcome("far.test:80/", "out-of-scope");
    assert_eq!(lab.why("b.test:80/1")["via"].as_array().unwrap().len(), 3);
}

#[test]
fn a_killed_harvest_resumes() {
    for lab in labs("killed", |lab, binary| kill_halfway(lab, binary, "")) {
        lab.assert_outcome("b.test:80/7", "queued");
        lab.crawl(&options(&lab, "")).says("old.test/ moved to http://b.test/").says("down.test");
        assert_complete(&lab);
    }
}

#[test]
fn a_killed_cluster_resumes() {
    let write = |lab: &Lab, binary: &Path| {
        let database = Postgres::start("fsync = off");
        kill_halfway(lab, binary, &format!("--cluster {} --lease 1s", database.url()));
        let dump = run(lab, "pg_dump", &format!("--no-owner --inserts --schema=messor {}", database.url()));
        // Lines for psql itself differ from one version to the next.
        let dump: Vec<&str> = dump.lines().filter(|line| !line.starts_with('\\')).collect();
        std::fs::write(lab.path("database.sql"), dump.join("\n")).unwrap();
    };
    for lab in labs("cluster", write) {
        let database = Postgres::start("fsync = off");
        run(&lab, "psql", &format!("-q -v ON_ERROR_STOP=1 -f database.sql {}", database.url()));
        lab.crawl(&options(&lab, &format!("--cluster {} --delay 40ms", database.url())));
        // With its password, for the commands that follow.
        lab.write(&lab.harvest_file("cluster"), &database.url());
        assert_complete(&lab);
    }
}

#[test]
fn a_finished_collection_explains_continues_and_deduplicates() {
    let write = |lab: &Lab, binary: &Path| {
        crawl_with(lab, binary, &format!("{SEEDS} --max-hops 100")).wait().exits(0);
        let steer = "steer out slow a.test 1ms --owner";
        lab.start(Command::new(binary), steer).wait().exits(0);
        crawl_with(lab, binary, &format!("{SEEDS} --max-hops 5")).wait().exits(0);
    };
    for lab in labs("finished", write) {
        lab.messor("verify out").exits(0);
        lab.assert_outcome("a.test:80/5", "max-hops");
        assert_eq!(lab.why("a.test:80/gone/a")["soft_404"], true);
        lab.messor("seeds out --candidates").exits(0).says("http://far.test/");
        lab.messor("requests out down.test").exits(0).says(",500,");
        lab.crawl(&options(&lab, "--continue --max-hops 100")).says("in traps");
        assert!(
            asked(&lab).contains(&"a.test/12".to_owned()) && !asked(&lab).contains(&"a.test/1".to_owned())
        );
        lab.crawl(&options(&lab, SEEDS));
        lab.record("response", "b.test/12");
        lab.messor("verify out").exits(0);
    }
}
