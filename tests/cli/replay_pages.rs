//! The reader's own pages: lists, the timeline, comparisons, missing pages and the banner.

use serde_json::json;

use crate::lab::Lab;
use crate::replay::{Foreign, Replay};
use crate::tab::Tab;

const AXE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/crates/browser/node_modules/axe-core/axe.min.js");

fn news(token: u16, price: &str) -> String {
    let filler: String = (1..9).map(|number| format!("<p>Paragraph {number}")).collect();
    format!("<input type=hidden value={token}>{filler}<p>A ticket costs <b>{price}</b> at the door.")
}

fn archive() -> Foreign {
    let mut warc = Foreign::default();
    for (year, token, price) in
        [(2010, 1, "ten"), (2011, 1, "ten"), (2012, 2, "ten"), (2013, 3, "&lt;i&gt;twelve")]
    {
        warc.response(year, "http://a.test/news", "301 Moved\nLocation: /news/\n", "moved");
        warc.file(year, "http://a.test/news/", "text/html", news(token, price));
    }
    warc.file(2013, "http://a.test/!logo.png", "image/png", "");
    warc.file(2013, "http://a.test/news/2013/bl%C3%A5b%C3%A6r-harvest", "text/html", "berries");
    warc.file(2013, "http://b.test/!style.css", "text/css", "").file(
        2013,
        "http://b.test/",
        "text/html",
        "home",
    );
    warc
}

#[test]
fn a_site_opens_on_its_home_and_a_search_finds_words_anywhere() {
    let lab = Lab::new();
    let replay = archive().serve(&lab);
    replay.get("/").has("\"/web/http://a.test/news/\">a.test<").has("\"/web/http://b.test/\">b.test<");
    for query in ["BL%C3%85B%C3%86R", "harvest+2013", "a.test/harvest", "https://www.a.test/2013/"] {
        let found = replay.get(&format!("/?q={query}")).has("r-harvest</a>").text();
        assert_eq!(found.matches("<td class=\"url\">").count(), 1, "{query}");
    }
    replay.get("/?q=b.test/harvest").has("No address contains that");
}

#[test]
fn the_timeline_tells_a_change_of_text_and_the_comparison_marks_it() {
    let lab = Lab::new();
    let replay = archive().serve(&lab);
    let timeline = replay.get("/web/*/a.test/news/").text();
    let marks = regex::Regex::new(r#"<td class="(first|unchanged|same-text|changed)""#).unwrap();
    let marks: Vec<_> = marks.captures_iter(&timeline).map(|found| found[1].to_owned()).collect();
    assert_eq!(marks, ["changed", "same-text", "unchanged", "first"]);

    let mut tab = Tab::open(&format!("{}/web/*/a.test/news/", replay.origin));
    tab.press("changed");
    tab.sees("6 unchanged paragraphs");
    let marked = "[...document.querySelectorAll('.passages :is(del, ins)')].map(each => each.localName + ' ' + each.childNodes[1].data)";
    assert_eq!(tab.value_of(marked), json!(["del ten", "ins <i>twelve"]));
    replay.get("/compare?url=a.test/news/&from=2010&to=2011").has("the same text");
    replay.get("/compare?url=a.test/!logo.png&from=2010&to=2013").has("is not text");
    assert_eq!(replay.get("/compare?url=a.test/news/&from=soon").status(), 400);
}

#[test]
fn a_missing_page_has_its_reason_from_any_harvest_in_the_readers_language() {
    let lab = Lab::new();
    lab.links("a.test/", "/docs/ /docs/secret");
    lab.links("a.test/docs/", "/docs/second");
    lab.links("a.test/docs/second", "");
    lab.links("b.test/", "");
    lab.crawl("http://a.test/ --exclude secret");
    lab.crawl("http://b.test/");
    let (replay, site) = (Replay::start(&lab, "out"), lab.with_port("http://a.test/"));
    let page =
        |language| replay.ask(&format!("/web/2099/{site}docs/secret"), &[("accept-language", language)]);
    let english =
        page("en").has("The archive chose to leave it out.").has(&format!(">{site}docs/second</a>"));
    assert!(!english.text().contains("--exclude"));
    page("pt-PT").has("<html lang=\"pt\">").has("O arquivo optou");
    page("da").has("Arkivet valgte");
}

#[test]
fn back_works_after_a_missing_page_is_reloaded() {
    let lab = Lab::new();
    // It leaves once, as a reader would.
    let page = "<title>Start</title><script>onload = () => sessionStorage.left ??= setTimeout(() => location = '/gone', 300)</script>";
    let replay = Foreign::default().file(2020, "http://a.test/", "text/html", page).serve(&lab);
    let mut tab = Tab::open(&format!("{}/web/2020/a.test", replay.origin));
    let is_missing = "document.title.includes('not in the archive') && location.href.endsWith('/gone')";
    tab.until(is_missing);
    tab.value_of("window.isOld = true; location.reload()");
    tab.until(&format!("!window.isOld && {is_missing}"));
    tab.value_of("history.back()");
    tab.until("document.title == 'Start' && location.href.endsWith('a.test/')");
}

#[test]
fn an_embedded_pdf_is_laid_over_its_place_outside_the_sandbox() {
    let lab = Lab::new();
    let inner =
        "<body style=margin:0><embed src=/sheet.pdf style='margin:5px; display:block' width=200 height=100>";
    let replay = Foreign::default()
        .file(
            2020,
            "http://a.test/",
            "text/html",
            "<body style=margin:10px><iframe src=//b.test/ style=border:0></iframe>",
        )
        .file(2020, "http://b.test/", "text/html", inner)
        .file(2020, "http://b.test/sheet.pdf", "application/pdf", "%PDF-1.1")
        .serve(&lab);
    let mut tab = Tab::open(&format!("{}/web/2020/a.test", replay.origin));
    let laid = "document.querySelector('iframe[src$=\"id_/http://b.test/sheet.pdf\"]')";
    tab.until(&format!(
        "{laid}.style.cssText == 'left: 15px; top: 15px; width: 200px; height: 100px; clip-path: inset(0px);'"
    ));
    tab.value_of("document.querySelector('iframe').src += 'gone'");
    tab.until(&format!("{laid} === null"));
}

#[test]
fn every_page_meets_wcag_and_fits_a_phone() {
    let lab = Lab::new();
    let replay = archive().serve(&lab);
    let axe = std::fs::read_to_string(AXE).expect("axe-core, which scripts/test installs");
    let run = "axe.run({ runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa', 'wcag22aa'], iframes: false })
        .then(({ violations }) => violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`))";
    let mut tab = Tab::open("about:blank");
    for (width, scheme, language) in [(1200, "light", "en"), (320, "dark", "pt"), (320, "light", "da")] {
        let screen = json!({ "width": width, "height": 700, "deviceScaleFactor": 1, "mobile": false });
        tab.call("Emulation.setDeviceMetricsOverride", screen);
        tab.call(
            "Emulation.setEmulatedMedia",
            json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
        );
        tab.call(
            "Emulation.setUserAgentOverride",
            json!({ "userAgent": "reader", "acceptLanguage": language }),
        );
        for page in [
            "/",
            "/?q=a.test",
            "/?q=no.thing",
            "/web/*/a.test/news/",
            "/compare?url=a.test/news/&from=2010&to=2013",
            "/web/2011/a.test/news/?utm_source=x",
            "/web/a.test/news/gone",
        ] {
            tab.value_of("window.isOld = true");
            tab.go(&format!("{}{page}", replay.origin));
            tab.until(&format!("!window.isOld && document.readyState == 'complete' && document.documentElement.lang == '{language}'"));
            tab.value_of(&axe);
            assert_eq!(tab.value_of(run), json!([]), "{page} at {width}");
            assert_eq!(
                tab.value_of("document.documentElement.scrollWidth <= innerWidth"),
                true,
                "{page} in {language}"
            );
        }
    }
}
