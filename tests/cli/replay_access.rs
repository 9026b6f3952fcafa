//! Access rules in `messor serve`.

use std::fs;
use std::os::unix::fs::symlink;

use crate::lab::Lab;
use crate::replay::{Foreign, Replay, three_years};

/// As they are, with no port added to their sites.
pub(crate) fn write_rules(lab: &Lab, name: &str, rules: &str) {
    fs::write(lab.path(name), rules).unwrap();
}

#[test]
fn access_rules_hold_on_every_route_and_change_at_once() {
    let lab = Lab::new();
    three_years().file(2999, "http://a.test/", "text/html", "young").save(&lab, "warcs/a.warc");
    let rules = "\u{feff}embargo = \"1 year\"\r\nblock = [\"a.test/private/\"]\r\n";
    fs::write(lab.path("warcs/access.toml"), rules).unwrap();
    let replay = Replay::start(&lab, "warcs");
    for route in ["2015/", "2015id_/", "2015mp_/", "", "timemap/link/", "*/"] {
        assert_eq!(
            replay.get(&format!("/web/{route}https://www.a.test/%50rivate/x")).status(),
            451,
            "{route}"
        );
    }
    let lists =
        "/cdx?url=*.test /?q=a.test /web/*/a.test /web/timemap/link/a.test /_messor/banner/2020/a.test";
    for target in lists.split(' ').chain(["/web/3000id_/a.test"]) {
        let text = replay.get(target).has("20").text();
        assert!(!text.contains("private") && !text.contains("2999") && !text.contains("young"), "{text}");
    }
    write_rules(&lab, "warcs/access.toml", "block = [\"*.a.test\"]");
    replay.until("/web/2015/http://news.a.test/", 451);

    write_rules(&lab, "wrong.toml", "\nembargo = \"soon\"");
    lab.messor("serve warcs --access wrong.toml --listen 0").exits(2).complains("wrong.toml: line 2");
    lab.messor("serve warcs --access none.toml --listen 0").exits(2).complains("none.toml");
    lab.messor("serve nowhere --listen 0").exits(2).complains("nowhere is not a folder");
}

#[test]
fn a_longer_url_or_a_near_match_does_not_get_past_a_block() {
    let lab = Lab::new();
    let blocked = ["story?fbclid=x&id=7&a=1", "(S(lit3py55t21z5v55vlm25s55))/private/a", "logo.png?v=1"];
    let mut warc = Foreign::default();
    for path in blocked.iter().chain(&["story?id=8"]) {
        warc.file(2020, &format!("http://a.test/{path}"), "text/plain", "content");
    }
    warc.save(&lab, "warcs/a.warc");
    write_rules(
        &lab,
        "warcs/access.toml",
        "block = ['a.test/story?id=7', 'a.test/private/', 'a.test/logo.png?v=2']",
    );
    let replay = Replay::start(&lab, "warcs");
    for path in blocked.iter().chain(&["story?id=7&a=1", "logo.png?v=3"]) {
        for route in ["2020id_/", ""] {
            assert_eq!(replay.get(&format!("/web/{route}http://a.test/{path}")).status(), 451, "{path}");
        }
    }
    assert_eq!(replay.get("/cdx?url=a.test/*&output=text&fl=url").text(), "http://a.test/story?id=8\n");
}

#[test]
fn rules_that_cannot_be_read_never_open_the_archive() {
    let (lab, secret, home) = (Lab::new(), "/web/2015id_/a.test/private/x", "/web/2015id_/a.test/");
    let replay = three_years().serve(&lab);
    symlink("../rules.toml", lab.path("warcs/access.toml")).unwrap();
    replay.until(secret, 503);
    for command in ["serve warcs --listen 0", "export warcs --wacz a.wacz"] {
        lab.messor(command).exits(2).complains("access.toml: the access rules cannot be read");
    }
    write_rules(&lab, "rules.toml", "block = ['a.test/private/']");
    replay.until(secret, 451);
    write_rules(&lab, "rules.toml", "block = ['a.test/private/', '/new/']");
    replay.until(home, 503);
    write_rules(&lab, "rules.toml", "block = ['a.test/private/']");
    replay.until(home, 200);
    fs::remove_file(lab.path("rules.toml")).unwrap();
    replay.until(home, 503);
    write_rules(&lab, "rules.toml", "block = ['a.test/private/']");
    replay.until(home, 200);

    // Two rounds of refreshing pass after the file has gone.
    fs::remove_file(lab.path("warcs/access.toml")).unwrap();
    for site in ["b.test", "c.test"] {
        Foreign::default()
            .file(2020, &format!("http://{site}/"), "text/plain", "")
            .save(&lab, &format!("warcs/{site}.warc"));
        replay.until(&format!("/web/2020/{site}"), 200);
    }
    assert_eq!(replay.get(secret).status(), 451);
    write_rules(&lab, "warcs/access.toml", "");
    replay.until(secret, 200);
}

#[test]
fn a_rule_that_does_nothing_is_named() {
    let lab = Lab::new();
    three_years().file(2020, "http://c.test:81/x", "text/plain", "").save(&lab, "warcs/a.warc");
    write_rules(
        &lab,
        "warcs/access.toml",
        "block = ['c.test/x', '*.ab.test',\n'a.test/privat/x', 'report.pdf']",
    );
    let advice = "line 2: no capture's URL starts like this block, nor like 1 more";
    lab.messor("export warcs --wacz a.wacz").exits(0).complains(advice);
    fs::write(lab.path("warcs/access.toml"), b"# \xe1gua\nblock = ['a.test/\xe1gua/']").unwrap();
    lab.messor("serve warcs --listen 0").exits(2).complains("line 2: this is not UTF-8");
}

#[test]
fn the_page_for_a_missing_url_names_nothing_withheld() {
    let lab = Lab::new();
    lab.serve("a.test/robots.txt", "text/plain", "User-agent: *\nDisallow: /*-merger");
    lab.links("a.test/", "/plan");
    lab.links("a.test/plan", "/a-merger");
    lab.crawl("http://a.test/");
    let site = lab.with_port("http://a.test/");
    let missing = |rules: &str, path: &str| {
        write_rules(&lab, "out/access.toml", rules);
        Replay::start(&lab, "out").get(&format!("/web/2099/{site}{path}")).text()
    };
    assert!(missing("", "a-merger").contains("/plan<"));
    let under_block = missing("block = ['a.test/plan']", "a-merger");

    // The harvest began before the embargo's limit, and took this page after it.
    let index = &lab.list("out/indexes")[0];
    let age = |line: &str| {
        let (key, rest) = line.split_once(' ').unwrap();
        format!("{key} {}{}\n", if key.ends_with("/plan") { "2999" } else { &rest[..4] }, &rest[4..])
    };
    fs::write(
        lab.path(index),
        fs::read_to_string(lab.path(index)).unwrap().lines().map(age).collect::<String>(),
    )
    .unwrap();
    let embargo = "embargo = '0.001 seconds'";
    let under_embargo = missing(embargo, "a-merger");
    for page in [under_block, under_embargo] {
        assert!(page.contains("robots.txt forbids") && page.contains(&format!(">{site}<")), "{page}");
        assert!(!page.contains("plan") && !page.contains("*-merger"), "{page}");
    }
    assert!(!missing(embargo, "plan").contains("class=\"reason\""));
}

#[test]
fn a_collections_rules_hold_whichever_folder_is_named() {
    let (lab, secret, home) = (Lab::new(), "/web/2015id_/a.test/private/x", "/web/2015id_/a.test/");
    three_years().save(&lab, "all/c/archive/a.warc");
    Foreign::default()
        .file(2020, "http://d.test/private/", "text/plain", "")
        .save(&lab, "all/d/archive/d.warc");
    write_rules(&lab, "all/c/access.toml", "block = ['a.test/private/']");
    fs::create_dir(lab.path("links")).unwrap();
    symlink("../all/c/archive/a.warc", lab.path("links/a.warc")).unwrap();
    symlink("all/c/archive", lab.path("alias")).unwrap();
    for folder in ["all/c", "all", "all/c/archive", "all/d/../c/archive/", "links", "alias/"] {
        let replay = Replay::start(&lab, folder);
        assert_eq!([secret, home].map(|target| replay.get(target).status()), [451, 200], "{folder}");
        lab.messor(&format!("export {folder} --wacz a.wacz"))
            .exits(0)
            .says("c/access.toml: 1 blocked capture");
    }

    // A neighbour's rules do not count, until its WARCs come into the folder.
    assert_eq!(Replay::start(&lab, "all/c/../d").get(secret).status(), 404);
    let replay = Replay::start(&lab, "all/d");
    fs::rename(lab.path("all/c"), lab.path("all/d/c")).unwrap();
    replay.until(home, 200);
    assert_eq!(replay.get(secret).status(), 451);
    write_rules(&lab, "all/d/access.toml", "block = ['d.test/private/']");
    replay.until("/web/2020id_/d.test/private/", 451);
    assert_eq!(replay.get(secret).status(), 451);
    write_rules(&lab, "all/d/c/access.toml", "block = ['/private/']");
    replay.until(home, 503);
    lab.messor("export all --wacz a.wacz").exits(2).complains("c/access.toml: line 1");
}

#[test]
fn rules_take_periods_an_end_a_reason_and_reading_rooms() {
    let lab = Lab::new();
    let mut warc = Foreign::default();
    for (year, site) in [(2010, "old"), (2020, "old"), (2020, "lapsed"), (2020, "here"), (2020, "there")] {
        warc.file(year, &format!("http://{site}.test/"), "text/html", format!("in {year}"));
    }
    warc.save(&lab, "warcs/a.warc");
    let rules = "[[close]]\nurls = ['old.test']\nfrom = 2019-01-01\nto = 2021\n\
        [[close]]\nurls = ['lapsed.test']\nuntil = '2021-06'\n\
        [[close]]\nurls = ['here.test']\nreading-rooms = ['127.0.0.0/8']\n\
        [[close]]\nurls = ['there.test']\nreading-rooms = ['192.0.2.0/24']\nreason = 'Act <7>'";
    write_rules(&lab, "warcs/access.toml", rules);
    let status = |replay: &Replay, site: &str, hops: &str| {
        let headers = [("x-forwarded-for", hops)];
        replay
            .ask(&format!("/web/20200102000000id_/http://{site}.test/"), &headers[..hops.len().min(1)])
            .status()
            == 451
    };
    let direct = Replay::start(&lab, "warcs");
    assert!(!direct.get("/cdx?url=old.test").has("2010").text().contains(" 2020"));
    assert_eq!(["lapsed", "here", "there"].map(|site| status(&direct, site, "")), [false, false, true]);
    assert_eq!(["here", "there"].map(|site| status(&direct, site, "192.0.2.1")), [true, true]);
    direct.get("/web/2020mp_/http://there.test/").has("reading room").has("Act &#60;7&#62;");
    let proxied = Replay::start(&lab, "warcs --trusted-proxy 127.0.0.1");
    assert_eq!(
        ["192.0.2.1", "192.0.2.1, 198.51.100.1", ""].map(|hops| status(&proxied, "there", hops)),
        [false, true, true]
    );
    lab.messor("export warcs --wacz a.wacz").exits(0).says("2 captures").says("3 blocked");
    write_rules(&lab, "warcs/access.toml", "[[close]]\n\nuntil = '31/12/2030'");
    lab.messor("export warcs --wacz b.wacz").exits(2).complains("line 3");
}
