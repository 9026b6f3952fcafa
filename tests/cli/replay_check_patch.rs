//! `messor check --patch` while a harvest is unfinished.

use messor_testweb::{Reply, Web};

use crate::lab::{Lab, Running, links, ms, shortest_gap};
use crate::replay_check::report;
use crate::replay_check_reading::{GIF, page, places, script};
use crate::steering::let_run;

const JOB: &str = "http://a.test/start http://a.test/ --delay 50ms --exclude skipped";
const CHECK: &str = "--patch --prefix http://a.test/start";

/// A harvest with minutes of work left, which has stored `a.test/start`.
fn start<'a>(lab: &'a Lab, markup: &str) -> Running<'a> {
    lab.site("a.test", 5000);
    lab.page("a.test/start", markup);
    lab.route("a.test/late", Reply::bytes("image/gif", GIF));
    let crawl = lab.start_crawl(JOB);
    crawl.until("some captures", || lab.count("captures") > 10);
    crawl
}

#[test]
fn a_running_harvest_fetches_a_patch_in_its_own_queues_and_scope() {
    let (lab, private) = (Lab::new(), Web::start_on([127, 0, 0, 2].into()));
    let elsewhere =
        |host: String| format!("'http:' + at(' ' + {:?}.replaceAll('_', '.'))", host.replace('.', "_"));
    let code = format!(
        "for (const url of [at('late'), at('skipped'), {}]) new Image().src = url;
         document.body.append(Object.assign(document.createElement('iframe'), {{ src: {} }}))",
        elsewhere(private.address().to_string()),
        elsewhere(format!("b.test:{} frame", lab.web.port())),
    );
    lab.page("b.test/frame", &links(["/beyond"]));
    lab.in_turn("a.test/spoilt", [Reply::html("Log in"), Reply::bytes("image/gif", GIF)]);
    let crawl = start(&lab, &format!("<img src=/spoilt>{}", script(&code)));

    lab.write("job.toml", "delay = \"0\"");
    lab.messor("check out --patch --config job.toml").exits(2).complains("leave out --config");
    let start = page(&report(&lab, CHECK), "a.test/start");
    assert_eq!(places(&start["mended"]), "a.test/late a.test/spoilt b.test/frame", "{start}");
    for outcome in ["excluded: ", "address: "] {
        assert!(start["missing"].to_string().contains(outcome), "{start}");
    }
    assert!(shortest_gap(lab.web.log().into_iter().filter(|request| request.host == "a.test")) >= ms(50));
    assert_eq!(lab.why("a.test/late")["via"][0], "http://a.test/start");

    // The actions are read again in each run, and must fetch nothing again.
    crawl.kill();
    let crawl = lab.start_crawl(JOB);
    let_run(&lab, &crawl, "a.test");
    lab.messor("steer out finish").exits(0);
    crawl.wait().exits(0);
    assert_eq!(["a.test/late", "a.test/spoilt"].map(|place| lab.requests(place).len()), [1, 2]);
    lab.assert_outcome("b.test/beyond", "out-of-scope");
    assert!(private.log().is_empty());
    assert_eq!(lab.list("out/harvests").len(), 1);
    assert!(!lab.messor("seeds out").out.contains("late"));
    lab.messor("verify out").exits(0);
}

#[test]
fn a_paused_or_interrupted_harvest_keeps_a_patch_until_it_goes_on() {
    let lab = Lab::new();
    let crawl = start(&lab, &script("new Image().src = at('late')"));
    let patch =
        |reason| lab.messor(&format!("check out {CHECK}")).exits(0).complains(reason).says("1 missing");
    lab.messor("steer out pause a.test").exits(0);
    patch("has paused their sites");
    lab.messor("steer out pause").exits(0);
    crawl.until("the pause", || lab.status()["state"] == "paused");
    patch("is paused (by the operator)");
    crawl.kill();
    patch("keeps 1 URL of the patch queued, and is not running");
    assert!(lab.requests("a.test/late").is_empty());

    ["resume", "resume a.test"]
        .iter()
        .for_each(|action| drop(lab.messor(&format!("steer out {action}")).exits(0)));
    let crawl = lab.start_crawl(JOB);
    let_run(&lab, &crawl, "a.test");
    assert_eq!(lab.requests("a.test/late").len(), 1);
}

#[test]
fn what_a_harvest_ends_without_becomes_a_patch_of_its_own() {
    let lab = Lab::new();
    let crawl = start(&lab, &script("for (const name of ['slow', 'late']) new Image().src = at(name)"));
    let release = lab.hold("a.test/slow");
    let patch = lab.start(std::process::Command::new(crate::lab::MESSOR), &format!("check out {CHECK}"));
    patch.until("its request", || !lab.requests("a.test/slow").is_empty());
    lab.messor("steer out finish").exits(0);
    crawl.wait().exits(0);
    drop(release);
    patch.wait().exits(0).says("0 missing");
    assert_eq!(lab.list("out/harvests").len(), 2);
}
