//! `why`, `status`, the closing summary, `demo`, completions and the reference.

use messor_testweb::{Reply, Script, Web};
use serde_json::json;

use crate::lab::Lab;

#[test]
fn why_has_an_outcome_and_a_chain_for_every_url() {
    let (lab, private) = (Lab::new(), Web::start_on([127, 0, 0, 2].into()));
    let inside = private.url("127.0.0.2", "/logo.png");
    lab.write("job.toml", "[sites.\"small.test\"]\nmax-per-site = 2");
    lab.links("a.test/", "/hall");
    let hall = "<a href=/room>1</a><a href=/staff>2</a><a href=/cut>3</a><a href=/x.iso>4</a><a href=//b.test/>5</a>";
    lab.page("a.test/hall", &format!("{hall}<img src={inside}>"));
    lab.links("a.test/room", "/cellar");
    lab.serve("a.test/robots.txt", "text/plain", "User-agent: *\n\nDisallow: /staff");
    lab.route("a.test/cut", Script::new().reset());
    lab.site("small.test", 1);
    let summary =
        lab.crawl(r"http://a.test/ http://small.test/ --config job.toml --max-hops 2 --exclude \.iso$");
    let to_hall = json!(["http://a.test/", "http://a.test/hall"]);
    for (place, outcome, evidence) in [
        ("a.test/room#door", "archived", "200"),
        ("a.test/staff", "robots", "line 3"),
        ("a.test/cut", "failed", "4 tries"),
        ("a.test/x.iso", "excluded", r"\.iso$"),
        ("b.test/", "out-of-scope", "--include"),
        (&inside, "address", "--allow-network"),
    ] {
        let why = lab.why(place);
        assert_eq!((&why["outcome"], &why["via"]), (&outcome.into(), &to_hall), "{why}");
        assert!(why["reason"].as_str().unwrap().contains(evidence), "{why}");
    }
    for (place, outcome, via) in [
        ("a.test/", "archived", 0),
        ("a.test/cellar", "max-hops", 3),
        ("small.test/p0", "quota", 1),
        ("a.test/attic", "unknown", 0),
        ("never.test/", "unknown", 0),
    ] {
        let why = lab.why(place);
        assert_eq!((&why["outcome"], why["via"].as_array().unwrap().len()), (&outcome.into(), via), "{why}");
        assert_eq!(why["url"], format!("http://{place}"));
    }
    lab.messor("why out small.test/attic").exits(0).says("gaps.csv lists: quota\n");
    assert!(!lab.why("never.test/")["reason"].as_str().unwrap().contains("gaps"));
    lab.messor("why out a.test/room").exits(0).says("archived").says("from http://a.test/\n");
    lab.messor("why out https://a.test/room").exits(0).says("http://a.test/room is archived");

    assert_eq!(summary.out, lab.read(&lab.harvest_file("reports/summary.txt")));
    let reasons =
        ["1 failed", "1 forbidden by robots.txt", "1 beyond the hop limit", "1 excluded", "1 out of scope"];
    reasons
        .iter()
        .fold(summary, |summary, reason| summary.says(reason))
        .says("cut short by robots.txt, a quota and the hop limit");
    assert_eq!(lab.count("failed"), 1);
}

#[test]
fn status_and_why_follow_a_harvest_through_its_states() {
    let lab = Lab::new();
    lab.site("a.test", 5);
    let crawl = lab.crawl_up_to("a.test/p2", "http://a.test/");
    let status = lab.status();
    assert_eq!((&status["state"], &status["queued"]), (&"running".into(), &3.into()), "{status}");
    lab.assert_outcome("a.test/p1", "archived");
    lab.assert_outcome("a.test/p4", "queued");
    lab.messor("verify out").exits(0).says("not checked");
    crawl.kill();
    assert_eq!(lab.status()["state"], "interrupted");
    lab.messor("status out").exits(0).says("interrupted");
    lab.assert_outcome("a.test/p2", "queued");
    lab.crawl("http://a.test/");
    lab.assert_whole(6);
    let received: usize = lab.records().iter().filter(|r| r.kind == "response").map(|r| r.block.len()).sum();
    let totals = ["queued", "failed", "sites", "rendered", "bytes"].map(|field| lab.status()[field].as_u64());
    assert_eq!(totals, [0, 0, 1, 0, received as u64].map(Some));
}

#[test]
fn progress_goes_to_standard_error_in_plain_lines() {
    let lab = Lab::new();
    lab.route("a.test/", Reply::html("slow").delay(std::time::Duration::from_secs(3)));
    let ran =
        lab.crawl("http://a.test/").complains(" stored, ").complains(" queued").says("Harvest finished");
    assert!(!ran.err.contains(['\r', '\u{1b}']) && !ran.out.contains(" queued"), "{}", ran.err);
}

#[test]
fn asking_about_no_collection_is_an_error_that_leaves_nothing_behind() {
    let lab = Lab::new();
    for command in ["status nowhere", "status nowhere --json", "why nowhere http://a.test/"] {
        assert_eq!(lab.messor(command).exits(1).complains("nowhere").out, "");
    }
    assert!(!lab.path("nowhere").exists());
    lab.messor("harvest").exits(2);
    lab.messor("").exits(2).complains("Usage");
}

#[test]
fn the_demo_makes_a_collection_and_its_advice_works() {
    let lab = Lab::new();
    let demo = lab.messor("demo --out out").exits(0).says("in traps");
    let advice = demo.out.lines().filter_map(|line| line.strip_prefix("  messor "));
    let answers: String = advice.map(|command| lab.messor(command).exits(0).out).collect();
    for word in ["finished", "archived", "robots", "all sound"] {
        assert!(answers.contains(word), "{answers}");
    }
    lab.messor("demo --out out").exits(0);
}

#[test]
fn completions_know_commands_and_options() {
    let lab = Lab::new();
    for shell in ["bash", "zsh", "fish"] {
        lab.messor(&format!("completions {shell}")).exits(0).says("verify").says("max-per-site");
    }
    lab.messor("completions dos").exits(2);
}

#[test]
fn the_reference_is_the_help_text() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md")).unwrap();
    let current = Lab::new().messor("reference").exits(0).says("--max-per-site").out;
    assert!(page == current, "run: cargo run -- reference > docs/reference.md");
}

#[test]
fn a_json_log_has_nothing_but_json() {
    let lab = Lab::new();
    lab.site("a.test", 3);
    lab.crawl_up_to("a.test/p1", "http://a.test/").kill();
    let mut messor = std::process::Command::new(env!("CARGO_BIN_EXE_messor"));
    let arguments = lab.with_port(&lab.crawl_arguments("http://a.test/ --log-format json"));
    let ran = messor.args(arguments.split_whitespace()).current_dir(lab.path("")).output().unwrap();
    let log = String::from_utf8(ran.stderr).unwrap();
    let lines: Vec<serde_json::Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let says = |line: &serde_json::Value| line["message"].as_str().unwrap().starts_with("Resuming");
    assert!(ran.status.success() && lines.iter().any(|line| says(line) && line["level"] == "INFO"), "{log}");
}
