//! `messor check`.

use messor_testweb::{Reply, Web};
use serde_json::{Value, json};

use crate::lab::Lab;

pub(crate) fn report(lab: &Lab, arguments: &str) -> Value {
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

#[test]
fn a_patch_mends_only_what_the_page_can_use() {
    const GIF: &[u8] = b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x01D\0;";
    let lab = Lab::new();
    let pictures = "good moved html login refused half loop gone";
    let script = format!(
        "const at = name => String.fromCharCode(47) + name;
         const add = (tag, properties) => document.body.append(Object.assign(document.createElement(tag), properties));
         '{pictures}'.split(' ').forEach(name => add('img', {{ src: at(name) }}));
         add('script', {{ src: at('script') }}); add('link', {{ rel: 'stylesheet', href: at('style') }});
         add('audio', {{ src: at('sound'), preload: 'auto' }}); new FontFace('a', `ur${{'l'}}(${{at('font')}})`).load().catch(() => {{}})"
    );
    let reversed: String = script.chars().rev().collect();
    lab.page("a.test/", &format!("<body><script>eval([...{}].reverse().join(''))</script>", json!(reversed)));
    lab.crawl("http://a.test/");
    lab.route("a.test/good", Reply::bytes("text/html", GIF));
    lab.route("a.test/half", Reply::bytes("image/gif", &GIF[..20]));
    lab.route("a.test/refused", Reply::status(403));
    for (from, to) in [("moved", "/good"), ("login", "/html"), ("loop", "/back"), ("back", "/loop")] {
        lab.redirect(&format!("a.test/{from}"), to);
    }
    for name in ["html", "script", "style", "sound", "font"] {
        lab.route(&format!("a.test/{name}"), Reply::html("<!doctype html><h1>Log in</h1>"));
    }
    let page = report(&lab, "--patch")["pages"][0].take();
    let names = |list: &str| {
        let url = |it: &Value| it.get("url").unwrap_or(it).as_str().unwrap().replace("http://a.test/", "");
        crate::lab::sorted(page[list].as_array().unwrap().iter().map(url).collect()).join(" ")
    };
    assert_eq!([names("mended"), names("remarks")], ["good moved", "gone"], "{page}");
    assert_eq!(names("missing"), "font half html login loop refused script sound style", "{page}");
}
