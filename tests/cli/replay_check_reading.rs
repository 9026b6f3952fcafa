//! What `messor check` does as a reader would, and its comparison with the harvest.

use messor_testweb::Reply;
use serde_json::{Value, json};

use crate::lab::{Lab, prose, sorted};
use crate::replay_check::report;

pub(crate) const GIF: &[u8] = b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x01D\0;";

/// `at('a b')` gives the path `/a/b`, which a harvest without a browser cannot find.
pub(crate) fn script(code: &str) -> String {
    format!(
        "<script>const at = words => ['', ...words.split(' ')].join(String.fromCharCode(47)); {code}</script>"
    )
}

pub(crate) fn page(report: &Value, place: &str) -> Value {
    let mut pages = report["pages"].as_array().unwrap().iter();
    pages.find(|page| page["url"] == format!("http://{place}")).unwrap_or_else(|| panic!("{report}")).clone()
}

pub(crate) fn places(list: &Value) -> String {
    let place = |it: &Value| it.get("url").unwrap_or(it).as_str().unwrap().replace("http://", "");
    sorted(list.as_array().unwrap().iter().map(place).collect()).join(" ")
}

#[test]
fn zooming_finds_the_tiles_that_a_viewer_lacks() {
    let lab = Lab::new();
    let code = "let level = 0;
        viewer.addEventListener('wheel', event => {
          event.preventDefault();
          if (event.deltaY < 0 && level < 5) tile.src = at('tiles ' + ++level);
        })";
    let viewer = "<div id=viewer style='height:400px'><img id=tile src=/tiles/0></div>";
    lab.page("a.test/", &format!("{viewer}{}", script(code)));
    (0..=5).for_each(|level| lab.route(&format!("a.test/tiles/{level}"), Reply::bytes("image/gif", GIF)));
    lab.crawl("http://a.test/");
    let deeper = (1..=5).map(|level| format!("a.test/tiles/{level}")).collect::<Vec<_>>().join(" ");

    let home = page(&report(&lab, ""), "a.test/");
    assert_eq!(places(&home["missing"]), deeper, "{home}");
    assert_eq!(home["missing"][0]["when"], "on zooming in");
    let home = page(&report(&lab, "--patch"), "a.test/");
    assert_eq!([places(&home["mended"]), places(&home["missing"])], [deeper, String::new()], "{home}");
}

#[test]
fn a_search_finds_its_index_and_its_results_missing_and_a_patch_sends_no_word() {
    let lab = Lab::new();
    let code = "box.addEventListener('input', async () => {
          const index = await (await fetch(at('index'))).json();
          for (const name of index[box.value]) {
            results.append(Object.assign(document.createElement('a'), { href: at(name) + '?h=' + box.value, text: name }));
          }
        })";
    let markup = "<h1>The Vineyard</h1><input id=box type=search><div id=results></div>";
    lab.page("a.test/", &format!("{markup}{}", script(code)));
    lab.serve("a.test/index", "application/json", r#"{"vineyard": ["cellar", "press"]}"#);
    ["a.test/cellar", "a.test/press"].iter().for_each(|place| lab.page(place, ""));
    lab.crawl("http://a.test/");
    lab.web.take_log();

    let home = page(&report(&lab, ""), "a.test/");
    assert_eq!(places(&home["missing"]), "a.test/index", "{home}");
    assert_eq!(home["missing"][0]["when"], "on searching for “vineyard”");
    let home = page(&report(&lab, "--patch"), "a.test/");
    assert_eq!(home["steps"][0], "Searched for “vineyard”, which showed 2 results", "{home}");
    lab.assert_asked("a.test/index a.test/cellar a.test/press");
}

#[test]
fn a_search_page_is_opened_and_its_result_is_followed() {
    let lab = Lab::new();
    let form = "<h1>Vineyard</h1><form action=/search.html><input name=q></form><a href=/search.html>all</a>";
    lab.page("a.test/", &format!("{form}<a href=/cellar>cellar</a>"));
    let code = "setTimeout(() => location.search.includes('vineyard') && document.body.append(
        Object.assign(document.createElement('a'), { href: at('cellar'), text: 'found' })), 50)";
    lab.page("a.test/search.html", &script(code));
    lab.page("a.test/cellar", "");
    lab.crawl("http://a.test/");
    let home = page(&report(&lab, "--all"), "a.test/");
    let steps = [
        "Searched for “vineyard”, which showed 1 result",
        "Opened the result http://a.test/cellar",
        "Went on to http://a.test/search.html",
    ];
    assert_eq!((&home["steps"], &home["missing"], &home["remarks"]), (&json!(steps), &json!([]), &json!([])));
}

#[test]
fn a_search_that_needs_the_server_is_a_remark_and_is_never_sent() {
    let lab = Lab::new();
    let suggest = script("box.oninput = () => fetch(at('suggest') + '?for=' + box.value).catch(() => {})");
    lab.links("a.test/", "/get /post /suggesting");
    lab.page("a.test/get", "<h1>Vineyard</h1><form action=/find><input name=q></form>");
    lab.page("a.test/post", "<h1>Vineyard</h1><form action=/find method=post><input name=q></form>");
    lab.page("a.test/suggesting", &format!("<h1>Vineyard</h1><input id=box type=search>{suggest}"));
    lab.crawl("http://a.test/");
    lab.web.take_log();
    let report = report(&lab, "--all --patch");
    for (name, asked) in
        [("get", "find?q=vineyard"), ("post", "find"), ("suggesting", "suggest?for=vineyard")]
    {
        let page = page(&report, &format!("a.test/{name}"));
        assert_eq!(
            [places(&page["remarks"]), places(&page["missing"])],
            [format!("a.test/{asked}"), "".into()]
        );
        assert!(page["remarks"][0]["reason"].to_string().contains("server answers this search"), "{page}");
    }
    assert!(lab.web.log().is_empty());
}

#[test]
fn a_second_page_has_what_the_first_has_stored() {
    let lab = Lab::new();
    let first = script("localStorage.first = sessionStorage.first = 1");
    lab.page(
        "a.test/",
        &format!("{first}<a href=http://b.test/>far</a> <a href=/left>out</a> <a href=/next>next</a>"),
    );
    let code = "new Image().src = at('always');
        if (localStorage.first && sessionStorage.first) {
          document.head.append(Object.assign(document.createElement('script'), { src: at('update') }));
          undeclared();
        }";
    lab.page("a.test/next", &script(code));
    lab.crawl("http://a.test/ --exclude left");
    let report = report(&lab, "--all");
    let (home, next) = (page(&report, "a.test/"), page(&report, "a.test/next"));
    assert_eq!([places(&home["missing"]), places(&next["missing"])], ["a.test/update", "a.test/always"]);
    assert_eq!(home["missing"][0]["when"], "on the second page http://a.test/next");
    assert!(home["errors"][0].to_string().contains("not defined (on the second page"), "{home}");
    assert_eq!(next["errors"], json!([]));
}

#[test]
fn every_method_reaches_replay_and_its_own_paths_are_not_counted() {
    let lab = Lab::new();
    let code = "like.onclick = async () => {
          const answer = await fetch(at('like'), { method: 'PUT' });
          await fetch(at('status ' + answer.status));
        }";
    lab.page("a.test/", &format!("<button id=like>Like</button>{}", script(code)));
    lab.crawl("http://a.test/");
    let home = page(&report(&lab, ""), "a.test/");
    assert_eq!(
        (&home["remarks"][0]["method"], places(&home["missing"])),
        (&json!("PUT"), "a.test/status/404".into())
    );
    assert_eq!((&home["served"], &home["requests"]), (&json!(1), &json!(2)), "{home}");
}

#[test]
fn pages_are_ranked_by_how_far_they_are_from_the_harvests_picture_and_text() {
    let lab = Lab::new();
    // These pages lose something in replay alone, and no request shows it.
    let hide = |id: &str| script(&format!("if (typeof __replay != 'undefined') {id}.remove()"));
    let texts = format!("<main id=all><p>{}<p id=part>{}</main>", prose("one"), prose("two"));
    lab.links("a.test/", "/part /all");
    for id in ["part", "all"] {
        lab.serve(&format!("a.test/{id}"), "text/html", &format!("{texts}{}", hide(id)));
    }
    lab.crawl("http://a.test/ --browser auto --screenshots --page-text");
    lab.messor("check out --all --report report")
        .exits(0)
        .says("1 sound")
        .says("3 pages with the harvest: 2 changed");
    let report: Value = serde_json::from_str(&lab.read("report/report.json")).unwrap();
    let pages = report["pages"].as_array().unwrap();
    let ranked: Vec<Value> =
        pages.iter().map(|page| json!([page["url"], page["difference"]["text"]])).collect();
    assert_eq!(
        json!(ranked),
        json!([["http://a.test/all", 100], ["http://a.test/part", 34], ["http://a.test/", 0]])
    );
    let pictures: Vec<u64> =
        pages.iter().map(|page| page["difference"]["picture"].as_u64().unwrap()).collect();
    assert!(matches!(pictures[..], [100, 30..=70, 0]), "{pictures:?}");
    assert!(lab.path("report").join(pages[0]["screenshot_at_harvest"].as_str().unwrap()).exists());
}

#[test]
fn screenshots_cover_pages_without_scripts_and_those_that_auto_passes_over() {
    let lab = Lab::new();
    let scripted: Vec<String> = (0..8).map(|number| format!("/s{number}")).collect();
    lab.links("a.test/", &format!("/plain /gone /notes.txt {}", scripted.join(" ")));
    lab.page("a.test/plain", "<img src=/picture>");
    lab.route("a.test/picture", Reply::bytes("image/gif", GIF));
    lab.serve("a.test/notes.txt", "text/plain", "notes");
    scripted.iter().for_each(|path| lab.page(&format!("a.test{path}"), "<script>let idle</script>"));
    lab.crawl("http://a.test/ --browser auto --screenshots");
    let pictured =
        lab.records().into_iter().filter(|record| record.kind == "resource").map(|record| record.place);
    let pages = ["/", "/plain"].into_iter().chain(scripted.iter().map(String::as_str));
    assert_eq!(sorted(pictured.collect()), Vec::from_iter(pages.map(|path| format!("a.test{path}"))));
    assert_eq!(lab.requests("a.test/picture").len(), 1);
}
