//! No other origin can read what `messor serve` shows.

use std::process::Command;

use messor_testweb::Reply;

use crate::lab::Lab;
use crate::replay::{Foreign, Replay, three_years};

const PAGE: &str = "/web/2015id_/http://a.test/";

#[test]
fn only_the_servers_own_names_and_addresses_are_answered() {
    let lab = Lab::new();
    three_years().save(&lab, "warcs/a.warc");
    for (arguments, answered, refused) in [
        ("", "localhost 127.0.0.1 messor-pages.localhost", "0.0.0.0 [::ffff:7f00:1] 192.0.2.1 other.test"),
        ("--listen 127.0.0.2:0", "127.0.0.2", "127.0.0.3 messor-pages.127.0.0.2 other.test"),
        ("--host a.test", "a.test messor-pages.a.test", "x.a.test messor-pages.other.test"),
        ("--host 192.0.2.1", "192.0.2.1", "192.0.2.2"),
    ] {
        let replay = Replay::start(&lab, &format!("warcs {arguments}"));
        let ask = |host| replay.ask(PAGE, &[("host", host), ("origin", "http://other.test")]);
        for answer in answered.split(' ').map(ask) {
            assert_eq!((answer.status(), answer.header("access-control-allow-origin")), (200, ""));
            assert_eq!(answer.header("cross-origin-resource-policy"), "same-origin");
        }
        refused.split(' ').for_each(|host| assert_eq!(ask(host).status(), 421, "{host}"));
    }
}

#[test]
fn a_page_of_another_origin_can_neither_fetch_nor_include_nor_frame_a_capture() {
    let lab = Lab::new();
    let picture = r#"<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>"#;
    Foreign::default()
        .file(2020, "http://a.test/", "text/html", "<title>LEAK</title><script>console.log('LEAK')</script>")
        .file(2020, "http://a.test/js", "text/javascript", "console.log('LEAK')")
        .file(2020, "http://a.test/css", "text/css", "a {}")
        .file(2020, "http://a.test/svg", "image/svg+xml", picture)
        .save(&lab, "warcs/a.warc");
    let replay = Replay::start(&lab, "warcs --listen 127.0.0.2:0 --host archive.test");
    let frame = replay.ask("/web/2020/a.test", &[("sec-fetch-dest", "document")]).text();
    let pages = frame.split("<iframe src=\"").nth(1).unwrap().split("/web/").next().unwrap();
    assert_ne!(pages, replay.origin);
    let named = |name| replay.origin.replace("127.0.0.2", name);
    let origins =
        [replay.origin.clone(), pages.to_owned(), named("archive.test"), named("messor-pages.archive.test")];
    let script = format!(
        "const load = (tag, properties) => new Promise(done => document.body.append(Object.assign(
           document.createElement(tag), properties, {{ onload: () => done(tag != 'iframe'), onerror: () => done(false) }})));
         const tries = {origins:?}.flatMap(origin => ['mp_', 'id_'].flatMap(manner => {{
           const site = `${{origin}}/web/20200102000000${{manner}}/http://a.test/`;
           return [load('script', {{ src: site + 'js' }}), load('img', {{ src: site + 'svg' }}),
             load('link', {{ rel: 'stylesheet', href: site + 'css' }}), load('iframe', {{ src: site }}),
             fetch(site).then(() => true, () => false)];
         }}));
         Promise.all(tries).then(got => console.log(`ended: ${{got.filter(Boolean).length}} of ${{got.length}}`))"
    );
    lab.route("other.test/", Reply::html(format!("<body><script>{script}</script>")));
    let mut chromium = Command::new("chromium");
    chromium.arg("--host-resolver-rules=MAP *archive.test 127.0.0.2, MAP other.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.*");
    chromium.arg(lab.with_port("http://other.test/"));
    let flags = "--headless --no-sandbox --no-proxy-server --disable-gpu --enable-logging=stderr --user-data-dir=profile";
    let browser = lab.start(chromium, flags);
    browser.until("end of the tries", || browser.has_said("ended: "));
    let console = browser.signal("TERM").err;
    assert!(console.contains("ended: 0 of 40") && !console.contains("LEAK"), "{console}");
}

#[test]
fn a_document_runs_only_on_its_own_sites_origin_also_behind_a_proxy() {
    let (lab, long) = (Lab::new(), format!("{}.test", "x".repeat(60)));
    let mut warc = Foreign::default();
    let sites = [
        "http://a-b.test",
        "http://a.b.test",
        "https://a.b.test",
        "http://a.b.test:81",
        &format!("http://{long}"),
    ];
    for site in sites {
        warc.file(2020, &format!("{site}/"), "text/html", "page");
    }
    warc.save(&lab, "warcs/a.warc");
    let replay = Replay::start(&lab, "warcs --host archive.test --wildcard");
    let ask = |site: &str, host: &str| {
        let headers = [("host", host), ("x-forwarded-proto", "https"), ("sec-fetch-dest", "iframe")];
        replay.ask(&format!("/web/20200102000000mp_/{site}/"), &headers)
    };
    let homes = sites.map(|site| {
        let moved = ask(site, "messor-pages.archive.test");
        moved.header("location").strip_prefix("https://").unwrap().split('/').next().unwrap().to_owned()
    });
    for (site, own) in sites.iter().zip(&homes) {
        assert!(
            own.strip_suffix(".messor-pages.archive.test")
                .is_some_and(|label| label.len() < 64 && !label.contains('.'))
        );
        assert_eq!(homes.iter().filter(|host| ask(site, host).status() == 200).collect::<Vec<_>>(), [own]);
    }
}
