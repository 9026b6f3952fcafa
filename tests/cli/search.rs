//! `messor search`, `/search` and `/textsearch`: the same checks on both engines.

use std::io::{Cursor, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use messor_testweb::Reply;
use serde_json::{Value, json};

use crate::lab::{Lab, sorted};
use crate::replay::{Foreign, Replay};
use crate::replay_access::write_rules;
use crate::solr::Solr;

const OWLS: &str = "<html lang=en><title>Owls &lt;b&gt;</title><p>Barn owls hunted voles. <script>zanzibar</script>\
    <figure><img src=/owl.gif alt='Tawny chick'><figcaption>Asleep</figcaption></figure><a href=/scan.pdf>Yearbook</a>";

fn pdf(content: &str) -> String {
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".into(),
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R/Resources<</XObject<</X 5 0 R>>/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/J<</Type/Font/Subtype/Type0/BaseFont/J/Encoding/UniJIS-UCS2-H>>>>>>>>".into(),
        format!("<</Length {}>>stream\n{content}\nendstream", content.len()),
        "<</Subtype/Form/Length 5>>stream\n/X Do\nendstream".into(),
    ];
    let (mut file, mut table) = ("%PDF-1.4\n".to_owned(), "xref\n0 6\n0000000000 65535 f \n".to_owned());
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{}\n%%EOF", file.len())
}

pub(crate) fn library(lab: &Lab) {
    let mut docx = zip::ZipWriter::new(Cursor::new(Vec::new()));
    docx.start_file("word/document.xml", zip::write::SimpleFileOptions::default()).unwrap();
    docx.write_all(b"<w:p><w:r><w:t>Min</w:t></w:r><w:r><w:t>utes</w:t></w:r></w:p>").unwrap();
    let mut warc = Foreign::default();
    for (year, url, page) in [
        (2010, "a.test/owls", OWLS),
        (
            2010,
            "a.test/menu",
            "<html lang=en><nav>Owls, Recordings</nav><p>A page about the weather, and nothing else. Send e&#x2011;mails online to rain_gauge, in C#. The moles.",
        ),
        (2010, "a.test/closed/note", "<p>quarantine owls <a href=/menu>classified</a>"),
        (2011, "news.b.test/pt", "<html lang=pt><p>As eleições autárquicas mudaram o distrito."),
        (2015, "news.b.test/pt", "<html lang=pt><p>A eleição de domingo."),
        (2015, "c.test/zh", "<p>国家图书馆保存互联网的历史。"),
        (2015, "c.test/app", "<div id=app></div>"),
    ] {
        warc.file(year, &format!("http://{url}"), "text/html; charset=utf-8", page);
    }
    warc.record("resource", 2015, "urn:text:http://c.test/app", "Content-Type: text/plain\n", b"hydrated");
    warc.file(2010, "http://a.test/owl.svg", "image/svg+xml", "<svg/>");
    warc.file(2010, "http://a.test/owl.gif", "image/gif", "GIF89a");
    warc.file(
        2010,
        "http://a.test/scan.pdf",
        "application/pdf",
        pdf("BT /F 9 Tf (Falcon census) Tj /J 9 Tf <66f85eab> Tj ET"),
    );
    warc.file(2010, "http://a.test/endless.pdf", "application/pdf", pdf("/X Do"));
    warc.file(2010, "http://a.test/broken.pdf", "application/pdf", "%PDF-1.4 and no more");
    warc.file(2010, "http://a.test/minutes", "application/octet-stream", docx.finish().unwrap().into_inner());
    warc.save(lab, "warcs/a.warc");
}

fn ask(replay: &Replay, query: &str) -> Value {
    serde_json::from_str(
        &replay.get(&format!("/textsearch?q={}", query.replace(' ', "+").replace('"', "%22"))).text(),
    )
    .unwrap()
}

/// The paths, in order.
#[track_caller]
fn found(replay: &Replay, query: &str) -> String {
    let answer = ask(replay, query);
    let items = answer["response_items"].as_array().unwrap_or_else(|| panic!("{answer}"));
    assert_eq!(answer["estimated_nr_results"], items.len(), "{query}");
    Vec::from_iter(items.iter().map(|item| item["originalURL"].as_str().unwrap().rsplit('/').next().unwrap()))
        .join(" ")
}

fn figures(lab: &Lab, arguments: &str) -> Value {
    serde_json::from_str(&lab.messor(&format!("search {arguments} --json")).exits(0).out).unwrap()
}

fn check_finding(engine: &str) {
    let lab = Lab::new();
    library(&lab);
    lab.messor("search warcs owls").exits(2).complains("--update");
    lab.messor(&format!("search warcs --update {engine}"))
        .exits(0)
        .says("9 pages")
        .says("1 picture")
        .says("2 files could not");
    let mut again = Foreign::default();
    for year in [2012, 2013] {
        again.revisit(year, "http://a.test/owls", "http://a.test/owls", OWLS);
    }
    again.save(&lab, "warcs/b.warc");
    lab.messor("search warcs --update").exits(0).says("Indexed 1 page");
    lab.messor("search warcs --update").exits(0).says("Indexed 0 pages");

    let replay = Replay::start(&lab, "warcs");
    for (query, paths) in [
        ("owls", "owls note menu"),
        ("OWL hunting", "owls"),
        ("owls -voles -\"the weather\"", "note"),
        ("\"owls hunted\"", "owls"),
        ("\"hunted owls\"", ""),
        ("zanzibar", ""),
        ("recording", "menu"),
        ("c%23 -c%2B%2B", "menu"),
        ("c%2B%2B", ""),
        ("email on-line", "menu"),
        ("voles.barn", "owls"),
        ("barn_owls", "owls"),
        ("elei%C3%A7%C3%A3o autarquica", "pt"),
        ("ELEICOES site:b.test lang:pt", "pt"),
        ("eleicoes&siteSearch=a.test,c.test", ""),
        ("owls site:a.test/closed/", "note"),
        ("%E5%9B%BE%E4%B9%A6%E9%A6%86", "zh"),
        ("hydrated", "app"),
        ("falcon yearbook&type=pdf", "scan.pdf"),
        ("minutes", "minutes"),
        ("%E6%9B%B8%E5%BA%AB", "scan.pdf"),
        ("type:word", "minutes"),
        ("owls -site:a.test/closed/ -lang:pt -type:pdf", "owls menu"),
        ("tawny asleep type:image", "owl.gif"),
        ("owls&from=2013&to=2014", "owls"),
        ("voles&from=2011&to=2011", ""),
        ("voles&from=20130103", ""),
        ("\"( a:b * AND %5C %7B!x%7D", ""),
    ] {
        assert_eq!(found(&replay, query), paths, "{query}");
    }
    let all = figures(&lab, "warcs owls");
    assert_eq!(
        (&all["years"], &all["facets"]["site"]),
        (&json!({"2010": 3, "2012": 1, "2013": 1}), &json!([["a.test", 3]]))
    );
    assert_eq!(figures(&lab, "warcs eleicao")["results"][0]["versions"].as_array().unwrap().len(), 2);
    let item = &ask(&replay, "vole&to=2012")["response_items"][0];
    assert!(
        item["tstamp"] == "20120102000000" && item["snippet"].to_string().contains("<em>voles</em>"),
        "{item}"
    );
    replay
        .get(item["linkToExtractedText"].as_str().unwrap().trim_start_matches(&replay.origin))
        .has("Barn owls");
    assert!(ask(&replay, "owls&maxItems=2")["next_page"].to_string().contains("offset=2"));
    replay.get("/search?q=voles").has("Owls &#60;b&#62;").has("<mark>voles</mark>").has("from=2012");
    replay.get("/search?q=barn+vloes").has("results are for “voles”").has("<mark>voles</mark>");
    lab.messor("search warcs quarantime").exits(0).says("These have \"quarantine\"").says("/closed/note");
    lab.messor("search warcs rian_gauge()").exits(0).says("These have \"rain_gauge\"");
    for exact in
        ["search warcs \"vloes\"", "search warcs vloes hydrated", "search warcs moles site:a.test/owls"]
    {
        lab.messor(exact).exits(0).says("Found 0 pages");
    }
    assert_eq!((found(&replay, "vloes"), &figures(&lab, "warcs vloes")["total"]), ("".into(), &json!(0)));
    assert_eq!(replay.get("/_messor/picture/2010/http://a.test/owl.gif").header("content-type"), "image/gif");
    let drawing = replay.get("/_messor/picture/2010/http://a.test/owl.svg");
    assert!(drawing.status() == 200 && drawing.header("content-security-policy").starts_with("sandbox;"));
    assert_eq!(replay.get("/_messor/picture/2010/http://a.test/owls").status(), 404);

    assert_eq!(found(&replay, "classified").len(), "note menu".len());
    write_rules(
        &lab,
        "warcs/access.toml",
        "block = ['a.test/closed/', 'c.test']\n[[close]]\nurls = ['a.test/owls']\nto = 2012",
    );
    replay.until("/web/2010id_/http://a.test/closed/note", 451);
    for query in ["quarantine", "classified", "hydrated", "tawny type:image&to=2012"] {
        assert_eq!(found(&replay, query), "", "{query}");
    }
    assert!(!replay.get("/search?q=quarantime").text().contains("quarantine"));
    let shown = figures(&lab, "warcs owls --limit 0");
    assert_eq!(
        (&shown["total"], &shown["years"], &shown["facets"]["site"]),
        (&json!(2), &json!({"2010": 1, "2013": 1}), &json!([["a.test", 2]]))
    );
    write_rules(
        &lab,
        "warcs/access.toml",
        &format!("embargo = '{} years'", messor_collection::Stamp::now().year() - 2013),
    );
    assert_eq!(
        ["domingo", "distrito"]
            .map(|word| figures(&lab, &format!("warcs {word} --limit 0"))["total"].clone()),
        [0, 1]
    );
}

/// Each page that should win has the words less often, or in a longer heading.
fn check_ranking(engine: &str) {
    let (lab, mut warc) = (Lab::new(), Foreign::default());
    let filler = "<p>Nothing here bears on any of it at all.".repeat(30);
    for (name, page) in [
        ("row", format!("<table><tr><td>kestrel(a, b)<td>Hovers</table>{filler}")),
        ("item", format!("<ul><li><code>merlin</code> is the smallest</ul>{filler}")),
        ("term", format!("<p>This is called a <dfn>hobby</dfn>.{filler}")),
        ("heading", format!("<h2>4.1. Red kite</h2>{filler}")),
        ("mention", format!("<h2>A red kite</h2><p>A kestrel, a merlin and a hobby, and that hobby and merlin and kestrel.{filler}")),
        ("labels", "<p>ｺﾝﾋﾟｭｰﾀｰ <svg><style>.osprey{}</style><text><tspan>Buz</tspan><tspan>zard</tspan></text></svg><select><option>Harrier</select>".into()),
    ] {
        warc.file(2010, &format!("http://a.test/{name}"), "text/html", page);
    }
    warc.save(&lab, "warcs/a.warc");
    lab.messor(&format!("search warcs --update {engine}")).exits(0);
    let replay = Replay::start(&lab, "warcs");
    for (query, paths) in [
        ("kestrel", "row mention"),
        ("merlin", "item mention"),
        ("hobby", "term mention"),
        ("red kite", "heading mention"),
        ("buzzard harrier", "labels"),
        ("osprey", ""),
        ("コンピューター", "labels"),
    ] {
        assert_eq!(found(&replay, query), paths, "{query}");
    }
}

fn check_closing(engine: &str) {
    let lab = Lab::new();
    lab.page("a.test/", "common <a href=/gone>x</a><a href=http://b.test/>y</a>");
    lab.page("a.test/gone", "common unspeakable <a href=/>slander</a>");
    ["b.test/", "b.test/two"]
        .iter()
        .for_each(|place| lab.page(place, "common subscribers <a href=/two>z</a>"));
    lab.write("cookies.txt", "b.test\tFALSE\t/\tFALSE\t0\tk\tv");
    lab.crawl("http://a.test/ http://b.test/ --cookies cookies.txt");
    lab.messor(&format!("search out --update {engine}")).exits(0);
    let total = |word: &str| figures(&lab, &format!("out {word} --limit 0"))["total"].clone();
    assert_eq!(["common", "subscribers", "slander"].map(total), [2, 0, 2]);
    write_rules(&lab, "out/access.toml", "[[open]]\nurls = ['b.test/two']");
    assert_eq!(["common", "subscribers"].map(total), [3, 1]);
    lab.messor("erase out a.test/gone --yes").exits(0);
    assert_eq!(["common", "unspeakable", "slander"].map(total), [2, 0, 0]);
    assert_eq!(sorted([lab.holders("out", "speakable"), lab.holders("out", "lander")].concat()), [""; 0]);
}

#[test]
fn the_embedded_engine_finds_and_hides() {
    check_finding("");
    check_ranking("");
    check_closing("");
}

#[test]
fn solr_finds_and_hides_the_same_and_may_be_away() {
    let solr = Solr::start();
    let engine = format!("--solr http://127.0.0.1:{}/solr/web", solr.port);
    check_finding(&engine);
    check_ranking(&engine);
    check_closing(&engine);

    // It takes each batch and says that it has not, until it is mended.
    let (lab, port, refusals) = (Lab::new(), solr.port, Arc::new(AtomicUsize::new(usize::MAX)));
    let left = refusals.clone();
    lab.web.route_with("127.0.0.1", "*", move |request| {
        let passed = ureq::http::Request::builder()
            .method(&*request.method)
            .uri(format!("http://127.0.0.1:{port}{}", request.path));
        let passed = passed
            .header("content-type", request.header("content-type").unwrap())
            .body(&request.body[..])
            .unwrap();
        let answer = ureq::config::Config::builder()
            .proxy(None)
            .build()
            .new_agent()
            .run(passed)
            .unwrap()
            .body_mut()
            .read_to_vec()
            .unwrap();
        match request.path.contains("/update")
            && left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |n| n.checked_sub(1)).is_ok()
        {
            true => Reply::status(503),
            false => Reply::bytes("application/json", answer),
        }
    });
    library(&lab);
    lab.messor(&format!("search warcs --update --solr http://127.0.0.1:{}/solr/web", lab.web.port()))
        .exits(1)
        .complains("503");
    refusals.store(1, Ordering::Relaxed);
    lab.messor("search warcs --update").exits(0).says("9 pages");
    assert_eq!(figures(&lab, "warcs --site a.test --site b.test --site c.test")["total"], 8);
    lab.web.stop();
    assert_eq!(Replay::start(&lab, "warcs").get("/search?q=owls").status(), 503);
    lab.messor("search warcs --update --solr none").exits(2).complains("--rebuild");
    lab.messor("search warcs voles --update --rebuild --solr none").exits(0).says("Found 1 page");
}

#[test]
fn indexing_that_is_killed_goes_on_and_doubles_nothing() {
    let (lab, mut warc) = (Lab::new(), Foreign::default());
    for n in 0..1500 {
        warc.file(
            2020,
            &format!("http://a.test/{n}"),
            "text/html",
            format!("<p>every {}", crate::lab::prose(&n.to_string())),
        );
    }
    warc.save(&lab, "warcs/a.warc");
    for wait in [0, 60, 200, 500] {
        let indexing = lab.start(std::process::Command::new(crate::lab::MESSOR), "search warcs --update");
        std::thread::sleep(crate::lab::ms(wait));
        drop(indexing);
    }
    assert_eq!(figures(&lab, "warcs every --update")["total"], 1500);
}

#[test]
fn a_home_indexes_each_harvest_and_keeps_each_collections_rules() {
    let lab = Lab::new();
    ["a.test/", "b.test/"].iter().for_each(|place| lab.page(place, "common"));
    lab.messor("init home").exits(0);
    let service = lab.start(std::process::Command::new(crate::lab::MESSOR), "run home --console 0");
    lab.crawl("http://a.test/ --out home/collections/one");
    lab.crawl("http://a.test/ http://b.test/ --out home/collections/two");
    service.until("both", || lab.messor("search home common --collection two").out.contains("Found 2 pages"));
    write_rules(&lab, "home/collections/two/access.toml", "embargo = '1 year'");
    assert_eq!(figures(&lab, "home common")["facets"]["collection"], json!([["one", 1]]));
    lab.messor("erase home/collections/one a.test --yes").exits(0);
    assert_eq!(figures(&lab, "home common")["total"], 0);
}
