//! A home: what its harvests share, and its service.

use std::process::Command;

use messor_testweb::Reply;
use serde_json::Value;

use crate::console::{announced, ask};
use crate::lab::{Lab, MESSOR, Running, ms, shortest_gap};

const DEFAULTS: &str =
    "resolve = '*.test=127.0.0.1'\nbrowser = 'never'\nmin-free-space = 0\nretry-delay = '20ms'\n";

pub(crate) fn make_home(lab: &Lab, settings: &str) {
    lab.messor("init home").exits(0);
    lab.write("home/defaults.toml", &format!("{DEFAULTS}delay = '20ms'"));
    lab.write("home/home.toml", &lab.with_port(&format!("console = 0\nsuggestions = 0\n{settings}")));
}

pub(crate) fn import(lab: &Lab, sheet: &str) {
    std::fs::write(lab.path("sheet.csv"), lab.with_port(sheet)).unwrap();
    lab.messor("register home import sheet.csv").exits(0);
}

pub(crate) struct Service<'a> {
    pub(crate) process: Running<'a>,
    /// As it was printed.
    pub(crate) url: String,
}

impl<'a> Service<'a> {
    pub(crate) fn start(lab: &'a Lab) -> Self {
        Self::with(lab, Command::new(MESSOR))
    }

    pub(crate) fn with(lab: &'a Lab, command: Command) -> Self {
        let process = lab.start(command, "run home");
        Self { url: announced(&process, "Console: "), process }
    }

    pub(crate) fn ask_as(&self, token: &str, request: &str, body: &str) -> (u16, String) {
        let (status, answer) = ask(
            &self.url,
            &format!("{request}\nAuthorization: Bearer {token}\nContent-Type: application/json"),
            body,
        );
        (status, answer.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    #[track_caller]
    pub(crate) fn send(&self, request: &str, body: &str) -> Value {
        let (status, answer) = self.ask_as(self.url.split_once("token=").unwrap().1, request, body);
        assert_eq!(status, 200, "{answer}");
        serde_json::from_str(&answer).unwrap_or(answer.into())
    }

    #[track_caller]
    pub(crate) fn get(&self, path: &str) -> Value {
        self.send(&format!("GET {path}"), "")
    }

    #[track_caller]
    pub(crate) fn await_outcome(&self, target: usize) -> Value {
        let last = || self.get(&format!("/api/targets/{target}"))["target"]["last"].take();
        self.process.until("harvest", || !last().is_null());
        last()
    }
}

#[test]
fn harvests_in_a_home_share_each_pause_and_each_owners_wish() {
    let lab = Lab::new();
    make_home(&lab, "");
    ["a.test", "shy.test"].iter().for_each(|host| lab.site(host, 4));
    lab.messor("steer home block shy.test --owner --who webmaster --why complaint").exits(0);
    lab.messor("steer home block shy.test --owner").says("Nothing has changed");
    let start = |name| {
        lab.start_crawl(&format!(
            "http://a.test/ http://shy.test/ --delay 150ms --out home/collections/{name}"
        ))
    };
    for crawl in ["x", "y", "z"].map(start) {
        crawl.wait().exits(0);
    }
    assert!(shortest_gap(lab.web.log()) >= ms(150) && lab.web.paths("shy.test").is_empty());
    assert_eq!(lab.messor("requests home a.test").out.matches("/p3,").count(), 3);
    lab.messor("why home http://a.test/p3").says("archived");
    lab.messor("export home --wacz all.wacz").exits(2).complains("name one of its collections");
    lab.messor("verify home").exits(0);
    assert!(lab.read("home/owner-requests.jsonl").contains(r#""asked_by":"webmaster","reason":"complaint""#));
    assert!(lab.try_crawl("http://a.test/ --out home").err.contains("collections"));
}

#[test]
fn a_killed_service_leaves_its_harvest_to_the_next_and_a_killed_harvest_is_resumed() {
    let lab = Lab::new();
    make_home(&lab, "");
    lab.site("a.test", 30);
    let (first, second) = (lab.hold("a.test/p5"), lab.hold("a.test/p20"));
    import(&lab, "URL,Frequency\nhttp://a.test/,yearly\n");
    let service = Service::start(&lab);
    service.process.until("a request", || !lab.requests("a.test/p5").is_empty());
    lab.messor("run home").exits(1).complains("another");
    service.process.kill();
    let service = Service::start(&lab);
    drop(first);
    service.process.until("a request", || !lab.requests("a.test/p20").is_empty());
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -KILL {}", lab.read("home/state/runs/1.pid"))])
            .status()
            .unwrap()
            .success()
    );
    drop(second);
    let outcome = service.await_outcome(1);
    assert_eq!((&outcome["verdict"], &outcome["captures"]), (&"harvested".into(), &29.into()));
    service.process.signal("TERM").exits(0).complains("resuming");
    assert_eq!(lab.list("home/collections/yearly/harvests").len(), 1);
    lab.messor("verify home").exits(0);
}

#[test]
fn troubles_reach_the_console_the_metrics_and_a_webhook_that_was_down() {
    let lab = Lab::new();
    make_home(&lab, &format!("webhook = 'http://127.0.0.1:{}/hook'", lab.web.port()));
    lab.web.route_in_turn("127.0.0.1", "/hook", [Reply::status(500), Reply::status(200)]);
    ["fine.test", "shy.test", "late.test"].iter().for_each(|host| lab.site(host, 30));
    lab.route("rude.test/*", Reply::status(403));
    lab.redirect("old.test/", "http://fine.test/");
    lab.messor("steer home block shy.test --owner").exits(0);
    std::fs::create_dir(lab.path("home/collections/broken")).unwrap();
    lab.write("home/collections/broken/defaults.toml", "delay = 'soon'");
    import(
        &lab,
        "URL,Collection\nhttp://fine.test/,\nhttp://gone.test/,\nhttp://rude.test/,\nhttp://shy.test/,\nhttp://old.test/,\nhttp://late.test/,broken\n",
    );
    let service = Service::start(&lab);
    let verdicts = [1, 2, 3, 4, 5].map(|target| service.await_outcome(target)["verdict"].take());
    assert_eq!(verdicts, ["harvested", "fails", "blocks", "excluded", "harvested"]);

    lab.page("fine.test/", "Only this is left.");
    lab.route("fine.test/*", Reply::status(404));
    service.send("POST /api/targets/1/harvest", "");
    let delivered = || {
        lab.web
            .log()
            .iter()
            .filter(|request| request.path == "/hook")
            .skip(1)
            .map(|request| String::from_utf8_lossy(&request.raw).into_owned())
            .collect::<String>()
    };
    service
        .process
        .until("alerts", || service.get("/metrics").as_str().unwrap().contains("messor_alerts 4\n"));
    service.process.until("the webhook", || service.get("/api/status")["figures"]["unsent_alerts"] == 0);
    assert!(delivered().contains("POST /hook"));
    let alerts = service.get("/api/alerts").to_string();
    for part in ["shrunk", "status 404", "blocks", "harvest-failed", "defaults.toml"] {
        assert!(alerts.contains(part), "{alerts}");
    }

    lab.write("home/collections/broken/defaults.toml", "");
    service.send("POST /api/retry", "");
    assert_eq!(service.await_outcome(6)["verdict"], "harvested");
    assert!(!service.get("/api/alerts").to_string().contains("harvest-failed"));
    assert_eq!(ask(&service.url, "GET /health", "").0, 200);
}

#[test]
fn targets_on_one_site_neither_cut_nor_alarm_each_other_and_a_moved_in_block_binds() {
    let lab = Lab::new();
    make_home(&lab, "");
    ["a.test", "shy.test"].iter().for_each(|host| lab.site(host, 20));
    lab.crawl("http://shy.test/");
    lab.messor("steer out block shy.test --owner").exits(0);
    std::fs::rename(lab.path("out"), lab.path("home/collections/old")).unwrap();
    lab.messor("steer home pause a.test").exits(2).complains("name one of its collections");
    lab.links("a.test/", "/news/");
    lab.links("a.test/news/", &(0..20).map(|n| format!("/p{n} ")).collect::<String>());
    lab.redirect("loop.test/", "/a");
    lab.redirect("loop.test/a", "/");
    import(&lab, "URL\nhttp://a.test/\nhttp://shy.test/\nhttp://loop.test/\n");
    let service = Service::start(&lab);
    assert_eq!(
        [1, 2, 3].map(|target| service.await_outcome(target)["verdict"].take()),
        ["harvested", "excluded", "fails"]
    );
    service.process.signal("TERM");

    import(&lab, "URL,Quota\nhttp://a.test/news/,3\n");
    let register = messor_home::home_at(&lab.path("home"))
        .and_then(|home| messor_home::Register::open(&home, &Default::default()));
    register.unwrap().harvest_now(1, "tests", messor_home::now()).unwrap();
    let service = Service::start(&lab);
    assert_eq!(service.await_outcome(4)["captures"], 21);
    assert!(!service.get("/api/alerts").to_string().contains("shrunk"));
}

#[test]
fn wrong_settings_and_sheets_are_named() {
    let lab = Lab::new();
    lab.messor("run home").exits(2).complains("messor init");
    make_home(&lab, "time-zone = 'Mars/Olympus'");
    lab.messor("run home").exits(2).complains("home.toml, line 3");
    make_home(&lab, "");
    lab.write("sheet.csv", "URL,Frequency\na.test,daily\nb.test,3m\n");
    lab.messor("register home import sheet.csv").exits(0).complains("row 3").says("1 row left out");
    lab.messor("register home list").says("a.test");
    lab.write("home/defaults.toml", "out = 'elsewhere'");
    lab.messor("run home").exits(2).complains("`out`");
}

#[test]
fn the_demo_runs_a_home() {
    let lab = Lab::new();
    let demo = lab.start(Command::new(MESSOR), "demo --home home");
    demo.until("a harvest", || demo.has_said("weekly: harvest 2"));
    demo.signal("INT").exits(0).complains("Console: ").complains("Replay: ");
    lab.messor("verify home").exits(0);
    lab.messor("demo --home home/collections").exits(2);
}

#[test]
fn a_home_replays_each_collection_under_its_own_rules() {
    let lab = Lab::new();
    make_home(&lab, "");
    for (name, rules) in [("open", "block = ['open.test/p0']"), ("closed", "embargo = '1 year'")] {
        lab.site(&format!("{name}.test"), 2);
        lab.crawl(&format!("http://{name}.test/ --out home/collections/{name}"));
        lab.write(&format!("home/collections/{name}/access.toml"), rules);
    }
    let service = Service::start(&lab);
    let replay = announced(&service.process, "Replay: ");
    let status =
        |place: &str| ask(&replay, &lab.with_port(&format!("GET /web/2099id_/http://{place}")), "").0;
    assert_eq!(["open.test/p0", "closed.test/p1"].map(status), [451, 404]);
    assert!(status("open.test/p1") < 400);
    let listed = |site: &str| ask(&replay, &format!("GET /cdx?url={site}&matchType=domain"), "").1;
    assert!(
        listed("open.test").contains("/p1")
            && !listed("open.test").contains("/p0")
            && !listed("closed.test").contains("/p1")
    );
}
