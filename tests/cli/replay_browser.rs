//! Replay in Chromium.

use std::process::Command;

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
        ("cdn.test/boxed", html, "<script src=boxed.js></script>"),
        ("cdn.test/boxed.js", script, "parent.postMessage('boxed', '*')"),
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
    assert_eq!(console.matches("\"passed ").count(), 24, "{console}");
}

#[test]
fn scripts_run_under_a_public_name_over_plain_http() {
    let console = run_app("--host archive.test", "archive.test", "arrived at https://cdn.test/last");
    assert_eq!(console.matches("\"passed ").count(), 24, "{console}");
}

#[test]
fn scripts_run_on_a_second_port_where_the_host_has_no_twin() {
    for (arguments, host) in
        [("--listen 127.0.0.2:0", ""), ("--host archive.test --pages-port 0", "archive.test")]
    {
        let console = run_app(arguments, host, "arrived at https://cdn.test/last");
        assert_eq!(console.matches("\"passed ").count(), 24, "{console}");
    }
}
