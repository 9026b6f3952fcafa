//! Replay in Chromium, and `messor check`.

use std::process::Command;

use messor_testweb::{Reply, Web};
use serde_json::{Value, json};

use crate::lab::Lab;
use crate::replay::{Foreign, Replay};

const RUNTIME: &str = include_str!("../../crates/replay/fixtures/runtime.js");
const PAGE: &str = r#"<!doctype html><meta http-equiv=content-security-policy content="default-src 'none'">
    <script type=importmap>{"imports": {"mapped": "https://cdn.test/module.js"}}</script>
    <body data-live="LIVE"><a href="/about?a=1&amp;b=2">About</a>
    <script src=runtime.js integrity="sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU="></script>
    <script>const seenByNextScript = declared</script>"#;
const WORKER: &str = "fetch('data').then(r => r.text())
    .then(text => postMessage(`${location.pathname} ${new Date().getUTCFullYear()} ${text}`))";

fn app(lab: &Lab) {
    let (html, script) = ("text/html", "text/javascript");
    let live = format!("http://{}/live", lab.web.address());
    let mut warc = Foreign::default();
    for (url, label, body) in [
        ("app.test/shop/", html, &*PAGE.replace("LIVE", &live)),
        ("app.test/shop/runtime.js", script, RUNTIME),
        ("app.test/data", "text/plain", "near"),
        ("app.test/worker.js", script, WORKER),
        ("cdn.test/data", "text/plain\nLink: <next>", "far"),
        (
            "cdn.test/dot.svg",
            "image/svg+xml",
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>"#,
        ),
        ("cdn.test/sheet.css", "text/css", "div { color: rgb(1, 2, 3) }"),
        ("cdn.test/jsonp?callback=earlier", script, "earlier(5)"),
        ("cdn.test/module.js", script, "export { host } from '/inner.js'"),
        ("cdn.test/inner.js", script, "export const { host } = location"),
        ("cdn.test/frame", html, "<script>parent.postMessage(location.host, 'https://app.test')</script>"),
        ("cdn.test/next", html, "<script>Reflect.set(window, 'location', 'https://cdn.test/last')</script>"),
        ("cdn.test/last", html, "<script>console.log('arrived at ' + location)</script>"),
    ] {
        warc.file(2020, &format!("https://{url}"), label, body);
    }
    for (number, body) in [(1, "first"), (2, "second")] {
        let post = format!("Messor-Post-Query: __wb_method=POST&q={number}\n");
        warc.record(
            "response",
            2020,
            "https://app.test/api",
            &post,
            format!("HTTP/1.1 200 OK\r\n\r\n{body}").as_bytes(),
        );
    }
    warc.save(lab, "warcs/app.warc");
}

/// `host` takes the place of 127.0.0.1 in the address. `end` is what the console shows last.
fn run_app(arguments: &str, host: &str, end: &str) -> String {
    let lab = Lab::new();
    app(&lab);
    let replay = Replay::start(&lab, &format!("warcs {arguments}"));
    let mut chromium = Command::new("chromium");
    chromium.arg("--host-resolver-rules=MAP *archive.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.*, EXCLUDE *.localhost");
    chromium.arg(format!("{}/web/2020/https://app.test/shop/", replay.origin.replace("127.0.0.1", host)));
    let flags = "--headless --no-sandbox --no-proxy-server --disable-gpu --enable-logging=stderr --user-data-dir=profile";
    let browser = lab.start(chromium, flags);
    browser.until("end of the cases", || browser.has_said(end));
    let console = browser.signal("TERM").err;
    assert_eq!(console.lines().find(|line| line.contains("FAILED")), None);
    assert!(lab.web.log().is_empty(), "the live web was reached");
    console
}

#[test]
fn scripts_run_as_they_did_and_stay_in_the_archive() {
    let console = run_app("", "127.0.0.1", "arrived at https://cdn.test/last");
    assert_eq!(console.matches("\"passed ").count(), 22, "{console}");
}

#[test]
fn scripts_run_under_a_public_name_over_plain_http() {
    let console = run_app("--host archive.test", "archive.test", "arrived at https://cdn.test/last");
    assert_eq!(console.matches("\"passed ").count(), 22, "{console}");
}

#[test]
fn scripts_run_where_the_host_has_no_twin() {
    let console = run_app("--listen 127.0.0.2:0", "", "Framing 'https://cdn.test/'");
    assert_eq!(console.matches("\"passed ").count(), 20, "{console}");
    assert!(console.contains("mp_/https://cdn.test/next"), "{console}");
}

fn report(lab: &Lab, arguments: &str) -> Value {
    lab.messor(&format!("check out --report report {arguments}")).exits(0).says("report.html");
    serde_json::from_str(&lab.read("report/report.json")).unwrap()
}

#[test]
fn a_check_finds_gaps_and_a_patch_mends_them_under_the_harvests_rules() {
    let lab = Lab::new();
    let hidden = |url: &str| {
        format!("[...'{}'].reverse().join('')", lab.with_port(url).chars().rev().collect::<String>())
    };
    let private = Web::start_on([127, 0, 0, 2].into());
    let others = ["/no", "/skipped", &format!("http://{}/", private.address())].map(hidden).join(",");
    let script =
        format!("import({}); [{others}].forEach(url => fetch(url)); undeclared()", hidden("/late.js"));
    lab.page(
        "a.test/",
        &format!(
            "<title>A <b></title><img src=/gone><a href=http://far.test/>x</a><script>{script}</script>"
        ),
    );
    lab.serve("a.test/robots.txt", "text/plain", "User-agent: *\nDisallow: /no");
    lab.route(
        "a.test/late.js",
        Reply::bytes("text/javascript", format!("fetch({})", hidden("http://b.test/a,b;c"))),
    );
    lab.redirect("b.test/a,b;c", "http://c.test/");
    lab.links("c.test/", "/unwanted");
    lab.crawl("http://a.test/ --exclude skipped --user-agent Library");
    let (seeds, _) = (lab.messor("seeds out").exits(0).out, lab.web.take_log());

    let page = report(&lab, "")["pages"][0].take();
    assert!(lab.web.log().is_empty(), "a check asked the site");
    assert_eq!(page["missing"].as_array().unwrap().len(), 4, "{page}");
    assert!(page["errors"].to_string().contains("undeclared is not defined"), "{page}");
    assert_eq!(page["remarks"][0]["url"], "http://a.test/gone");
    assert!(std::fs::read(lab.path("report/screenshots/00001.png")).unwrap().starts_with(b"\x89PNG"));
    assert!(lab.read("report/report.html").contains("A &#60;b&#62;"));

    let page = report(&lab, "--patch")["pages"][0].take();
    assert_eq!(page["mended"], json!(["http://a.test/late.js", "http://b.test/a,b;c"]));
    for outcome in ["robots: ", "excluded: ", "address: "] {
        assert!(page["missing"].to_string().contains(outcome), "{page}");
    }
    lab.assert_asked("a.test/late.js b.test/a,b;c c.test/");
    assert!(private.log().is_empty());
    assert_eq!(lab.requests("c.test/")[0].header("user-agent"), Some("Library"));
    assert_eq!(lab.list("out/harvests").len(), 2);
    lab.messor("verify out").exits(0);
    lab.assert_outcome("far.test/", "out-of-scope");
    assert_eq!(lab.messor("seeds out").out, seeds);

    lab.web.take_log();
    lab.crawl("--continue --suffix far.test").says(&lab.list("out/harvests")[0]);
    lab.assert_asked("far.test/");
    lab.assert_outcome("c.test/", "archived");
}

#[test]
fn a_check_samples_each_template() {
    let lab = Lab::new();
    lab.links("a.test/", "/1 /2 /3 /app");
    ["1", "2", "3"].iter().for_each(|name| lab.page(&format!("a.test/{name}"), ""));
    lab.page("a.test/app", "<script>document.title = 1</script>");
    lab.crawl("http://a.test/");
    let count = |arguments| report(&lab, arguments)["pages"].as_array().unwrap().len();
    assert_eq!([count("--sample 1"), count("--all"), count("--prefix http://a.test/2")], [2, 5, 1]);
    lab.messor("check out --prefix b.test").exits(1).complains("no HTML page under b.test");
}
