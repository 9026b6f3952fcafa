//! The exchange with the caller, and what a rendering gives back.

use std::time::{Duration, UNIX_EPOCH};

use messor_browser::{Answer, Ended, Options, RequestKind};

use crate::site::{Site, assert_found, launch, page, response, script};

#[test]
fn waiting_for_the_caller_costs_no_budget_and_fires_no_timeout() {
    let code = "for (let i = 0; i < 10; i++) fetch('/same'), fetch('/n/' + i);
        fetch('/last', {signal: AbortSignal.timeout(1000)}).then(() => show(1))";
    let mut site = Site::new("", code);
    site.pause = Duration::from_millis(400);
    let options = Options { time_budget: Duration::from_secs(4), ..Options::default() };
    let rendering = site.render_with(&mut launch(), &options);
    assert_found(&rendering, "/item/7");
    assert_eq!((rendering.ended, site.log.len()), (Ended::Explored, 14));
    assert!(site.most_open > 6);
}

#[test]
fn later_refused_and_abort() {
    let mut browser = launch();
    for (answer, incomplete, ended) in [
        (Answer::Later, true, Ended::Explored),
        (Answer::Abort, false, Ended::Aborted),
        (Answer::Refused, false, Ended::Explored),
    ] {
        let mut site =
            Site::new("<script src=/app.js></script><b onclick=show(1)>x</b>", "").with("/app.js", answer);
        let rendering = site.render(&mut browser);
        assert_eq!((rendering.incomplete, rendering.ended), (incomplete, ended));
        assert_eq!(site.request("/api/1").is_some(), ended == Ended::Explored);
    }
    let rendering = Site::default().with("/", Answer::Later).render(&mut browser);
    assert!(rendering.incomplete && rendering.errors[0].starts_with("the page did not load"));
}

#[test]
fn untidy_answers_and_redirects_are_served() {
    let headers =
        [("Content-Encoding", "gzip"), ("Content-Length", "1"), ("Bad Name", "x"), ("A", "é\r\n b")];
    let body =
        "<script src=/a.js></script><link rel=stylesheet href=/a.css><img src=/a.png><video src=/a.mp4>";
    let mut site = Site::new("", "")
        .with("/", response(301, &[("Location", "/home")], ""))
        .with("/home", page(body, "fetch('/odd').then(r => fetch('/status/' + r.status))"))
        .with("/odd", response(599, &[], ""))
        .with("/a.js", response(200, &headers, "fetch('/ran')"));
    assert_found(&site.render(&mut launch()), "/ran /status/599");
    for (path, kind) in [
        ("/home", RequestKind::Document),
        ("/a.js", RequestKind::Script),
        ("/a.css", RequestKind::Style),
        ("/a.png", RequestKind::Image),
        ("/a.mp4", RequestKind::Media),
        ("/ran", RequestKind::Data),
    ] {
        assert_eq!(site.request(path).map(|request| request.kind), Some(kind), "{path}");
    }
}

#[test]
fn a_second_render_asks_for_the_same_urls_and_remembers_nothing() {
    let code = "fetch(`/state?${localStorage.a}${document.cookie}`); localStorage.a = document.cookie = 'a=1';
        const bust = () => fetch(`/x?${[+new Date, Math.random(), crypto.randomUUID(), crypto.getRandomValues(new Uint8Array(4))]}`);
        bust(); setTimeout(bust, 700); b.onclick = () => { b.onclick = null; bust() }";
    let options = Options { clock: UNIX_EPOCH + Duration::from_secs(1_500_000_000), ..Options::default() };
    let (mut browser, mut site) = (launch(), Site::new("<b id=b>x</b>", code));
    let first = site.render_with(&mut browser, &options).found;
    let stamped = |second| first.iter().filter(|found| found.url.as_str().contains(second)).count();
    assert_eq!(["x?1500000000", "x?1500000001"].map(stamped), [2, 1]);
    assert_eq!(site.render_with(&mut browser, &options).found, first);
}

#[test]
fn screenshot_text_and_errors() {
    let options = Options { screenshot: true, text: true, ..Options::default() };
    let mut browser = launch();
    let mut site = Site::new("<p hidden>no</p><script src=/a.js></script>", "list.textContent = 'Olá'").with(
        "/a.js",
        script("for (let i = 0; i < 99; i++) setTimeout(() => { throw new Error('no ' + i) })"),
    );
    let rendering = site.render_with(&mut browser, &options);
    assert_eq!(rendering.text.as_deref(), Some("Olá"));
    assert_eq!((rendering.errors.len(), rendering.errors[0].as_str()), (20, "Error: no 0"));
    let picture = rendering.screenshot.unwrap();
    assert!(picture.starts_with(b"\x89PNG"));
    assert_eq!(picture[16..24], [1280_u32, 1024].map(u32::to_be_bytes).concat());
    let mut picture_of = |body| Site::new(body, "").render_with(&mut browser, &options).screenshot.unwrap();
    assert_ne!(picture_of("<p style='position:absolute;left:1200px;top:960px'>corner"), picture_of(""));
}
