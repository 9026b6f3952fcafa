//! Replay in Chromium and Firefox.

use std::process::Command;

use crate::lab::Lab;
use crate::replay::{Foreign, Replay};

const RUNTIME: &str = include_str!("../../crates/replay/fixtures/runtime.js");
const PAGE: &str = r#"<!doctype html><meta http-equiv=content-security-policy content="default-src 'none'">
    <script type=importmap>{"imports": {"mapped": "https://cdn.test/module.js"}}</script>
    <style>a[href^="/about"] { color: rgb(4, 5, 6) }</style>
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
        (
            "app.test/shop/",
            "text/html\nSet-Cookie: own=1\nSet-Cookie: hidden=1; HttpOnly",
            &*PAGE.replace("LIVE", &live),
        ),
        ("app.test/shop/runtime.js", script, RUNTIME),
        ("app.test/data", "text/plain", "near"),
        ("app.test/feed?id=0a1b2c3d4e", "text/plain", "feed"),
        ("app.test/tiles/4321/a", "text/plain", "tile"),
        (
            "cdn.test/meta.js",
            script,
            "export const urls = [import.meta.url, new URL('/data', import.meta.url)]",
        ),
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

const CASES: usize = 33;

#[derive(Clone, Copy, Debug)]
enum Browser {
    Chromium,
    Firefox,
}
use Browser::{Chromium, Firefox};

/// Opens an address, and gives the console once it shows `end`.
fn console_of(lab: &Lab, browser: Browser, address: &str, end: &str) -> String {
    let profile = tempfile::tempdir_in(lab.path("")).unwrap();
    // Firefox prints its console to the standard output, and Chromium to the standard error.
    let mut command = Command::new("sh");
    command.args(["-c", "exec \"$0\" \"$@\" >&2"]).env("HOME", profile.path());
    match browser {
        Chromium => command
            .args("chromium --headless --no-sandbox --no-proxy-server --disable-gpu --enable-logging=stderr".split(' '))
            .arg("--host-resolver-rules=MAP *archive.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.*, EXCLUDE *.localhost")
            .arg(format!("--user-data-dir={}", profile.path().display())),
        Firefox => {
            // With no name server, it reaches nothing but loopback.
            let settings = ["devtools.console.stdout.content", "network.dns.disabled"];
            let lines = settings.map(|name| format!("user_pref({name:?}, true);\n"));
            std::fs::write(profile.path().join("user.js"), lines.concat()).unwrap();
            command.args(["firefox-esr", "--headless", "--no-remote", "--profile"]).arg(profile.path())
        }
    };
    command.arg(address);
    let running = lab.start(command, "");
    running.until(end, || running.has_said(end));
    let console = running.signal("TERM").err;
    assert!(lab.web.log().is_empty(), "the live web was reached");
    console
}

/// `host` takes the place of 127.0.0.1 in the address.
fn run_app(browser: Browser, arguments: &str, host: &str) {
    let lab = Lab::new();
    app(&lab);
    let replay = Replay::start(&lab, &format!("warcs {arguments}"));
    let address = format!("{}/web/2020/https://app.test/shop/", replay.origin.replace("127.0.0.1", host));
    let console = console_of(&lab, browser, &address, "arrived at https://cdn.test/last");
    assert_eq!(console.lines().filter(|line| line.contains("FAILED")).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(console.matches("\"passed ").count(), CASES, "{console}");
}

#[test]
fn scripts_run_as_they_did_and_stay_in_the_archive() {
    run_app(Chromium, "", "127.0.0.1");
}

#[test]
fn scripts_run_in_firefox() {
    run_app(Firefox, "", "127.0.0.1");
}

#[test]
fn scripts_run_under_a_public_name_over_plain_http() {
    run_app(Chromium, "--host archive.test", "archive.test");
    run_app(Chromium, "--host archive.test --wildcard", "archive.test");
}

#[test]
fn scripts_run_on_a_second_port_where_the_host_has_no_twin() {
    run_app(Chromium, "--listen 127.0.0.2:0", "");
    run_app(Chromium, "--host archive.test --pages-port 0", "archive.test");
}

/// Opens the first of these pages in each browser, and gives the console when one has logged `ended`.
fn visit(pages: &[(&str, &str)], check: impl Fn(&str) -> bool) {
    let (lab, mut warc) = (Lab::new(), Foreign::default());
    for (url, html) in pages {
        warc.file(2020, &format!("http://{url}"), "text/html", html);
    }
    let replay = warc.serve(&lab);
    for browser in [Chromium, Firefox] {
        let console =
            console_of(&lab, browser, &format!("{}/web/2020/{}", replay.origin, pages[0].0), "ended");
        assert!(check(&console), "{browser:?}: {console}");
    }
}

#[test]
fn a_link_in_a_frame_opens_in_its_target() {
    let link = |to, target| {
        format!(
            "<a href=http://a.test/{to} target={target}></a><script>onload = () => document.links[0].click()</script>"
        )
    };
    let second = format!("<script>console.log('second in ' + name)</script>{}", link("third", "_top"));
    visit(
        &[
            (
                "a.test/",
                "<frameset cols=*,*><frame name=main src=/first><frame name=menu src=//menu.test/></frameset>",
            ),
            ("a.test/first", "Welcome"),
            ("menu.test/", &link("second", "main")),
            ("a.test/second", &second),
            ("a.test/third", "<script>console.log(`ended at the top: ${top === self}`)</script>"),
        ],
        |console| console.contains("second in main") && console.contains("ended at the top: true"),
    );
}

#[test]
fn a_site_cannot_reach_anothers_storage_even_around_our_script() {
    // A frame that is reached by its number has the browser's own storage.
    let all =
        "JSON.stringify((document.body.append(document.createElement('iframe')), window[0].localStorage))";
    let page = |code: &str| {
        format!(
            "<body><script>localStorage.own = location.host; console.log(location.host + ' sees ' + {all}); {code}</script>"
        )
    };
    visit(
        &[("a.test/", &page("location = '//b.test/'")), ("b.test/", &page("console.log('ended')"))],
        |console| {
            let seen = |site| {
                console
                    .lines()
                    .find(|line| line.contains(&format!("{site} sees")))
                    .unwrap()
                    .split(", source")
                    .next()
                    .unwrap()
            };
            seen("a.test").matches("a.test").count() == 3 && !seen("b.test").contains("a.test")
        },
    );
}

#[test]
fn a_second_page_has_the_first_ones_settings_but_not_its_caches() {
    let first = "<script>localStorage.theme = 'dark'; localStorage.modules = 'x'.repeat(50000);
        console.log('first has ' + localStorage.modules.length); location = '/next'</script>";
    let second = "<script>console.log(`ended with ${Object.entries(localStorage)}.`)</script>";
    visit(&[("a.test/", first), ("a.test/next", second)], |console| {
        console.contains("first has 50000") && console.contains("ended with theme,dark.")
    });
}

#[test]
fn a_flash_movie_plays() {
    // One frame, whose action is `getURL("/played")`.
    let tags =
        [&b"\x78\0\x05\x5f\0\0\x0f\xa0\0\0\x0c\x01\0\x0d\x03\x83\x09\0/played\0\0\0"[..], b"\x40\0\0\0"]
            .concat();
    let movie = [&b"FWS\x06"[..], &(tags.len() as u32 + 8).to_le_bytes(), &tags].concat();
    let lab = Lab::new();
    let replay = Foreign::default()
        .file(2005, "http://a.test/", "text/html", "<object classid=clsid:D27CDB6E-AE6D-11cf-96B8-444553540000 width=300 height=200><param name=movie value=http://a.test/intro.swf></object>")
        .file(2005, "http://a.test/intro.swf", "application/x-shockwave-flash", movie)
        .file(
            2005,
            "http://a.test/played",
            "text/html",
            "<script>console.log('played at ' + location)</script>",
        )
        .serve(&lab);
    for page in ["", "intro.swf"] {
        let console =
            console_of(&lab, Chromium, &format!("{}/web/2005/a.test/{page}", replay.origin), "played at");
        assert!(console.contains("played at http://a.test/played"), "{console}");
    }
}

#[test]
fn a_page_that_sets_a_cookie_and_reloads_gets_its_second_capture() {
    let gate = "<script>document.cookie = 'k=1; path=/'; document.cookie = 'k=2; path=/pt'; location.reload()</script>";
    let lab = Lab::new();
    Foreign::default().file(2020, "http://a.test/", "text/html", gate).save(&lab, "warcs/1.warc");
    let page = "<script>console.log(`ended with ${document.cookie}.`)</script>";
    Foreign::default().file(2020, "http://a.test/", "text/html", page).save(&lab, "warcs/2.warc");
    let second = lab.path("warcs/2.warc");
    std::fs::write(&second, std::fs::read_to_string(&second).unwrap().replace("T00:00:00Z", "T00:00:10Z"))
        .unwrap();
    let replay = Replay::start(&lab, "warcs");
    let console =
        console_of(&lab, Chromium, &format!("{}/web/20200102000000/a.test", replay.origin), "ended");
    assert!(console.contains("ended with k=1."), "{console}");
    assert_eq!(replay.get("/_messor/later/20200102000010mp_/http://a.test/").status(), 204);
}

#[test]
fn a_page_starts_with_the_fragment_that_the_reader_came_by() {
    let lab = Lab::new();
    let page = "<script>console.log(`ended at ${location.hash}.`)</script>";
    let replay = Foreign::default().file(2020, "http://a.test/", "text/html", page).serve(&lab);
    for browser in [Chromium, Firefox] {
        let console = console_of(&lab, browser, &format!("{}/web/2020/a.test/#/6", replay.origin), "ended");
        assert!(console.contains("ended at #/6.") && !console.contains("ended at ."), "{console}");
    }
}
