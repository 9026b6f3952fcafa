//! `messor export`.

use std::fs::{self, File};
use std::io::Read;

use messor_testweb::Reply;
use serde_json::Value;
use sha2::{Digest, Sha256};
use zip::{CompressionMethod, ZipArchive};

use crate::lab::{Lab, links, prose};
use crate::replay::{Foreign, Replay};
use crate::replay_access::write_rules;

/// Unpacks `a.wacz` as a collection that has the package's own index, checks its hashes, and gives its pages.
fn unpack(lab: &Lab) -> Vec<Value> {
    let mut zip = ZipArchive::new(File::open(lab.path("a.wacz")).unwrap()).unwrap();
    zip.extract(lab.path("unpacked")).unwrap();
    let read = |name: &str| fs::read(lab.path("unpacked").join(name)).unwrap();
    let json = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).unwrap();
    let mut listed = json(&read("datapackage.json"))["resources"].as_array().unwrap().clone();
    listed.push(json(&read("datapackage-digest.json")));
    assert_eq!(listed.len() + 1, zip.len());
    for resource in listed {
        let path = resource["path"].as_str().unwrap();
        let hash: String = Sha256::digest(read(path)).iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(resource["hash"], format!("sha256:{hash}"));
        assert!(
            !path.ends_with(".gz") || zip.by_name(path).unwrap().compression() == CompressionMethod::Stored
        );
    }
    let mut index = String::new();
    flate2::read::MultiGzDecoder::new(&read("indexes/index.cdx.gz")[..]).read_to_string(&mut index).unwrap();
    let places = |index: &str| -> Vec<_> {
        let fields = index.lines().map(|line| json(line.splitn(3, ' ').last().unwrap().as_bytes()));
        let mut places: Vec<_> = fields
            .map(|f| format!("{} {} {} {}", f["url"], f["filename"], f["offset"], f["length"]))
            .collect();
        places.sort();
        places
    };
    let rebuilt = lab.messor(&format!("index {}", lab.list("unpacked/archive").join(" "))).exits(0).out;
    fs::write(lab.path("unpacked/indexes/index.cdxj"), &index).unwrap();
    assert_eq!(places(&lab.read("unpacked/indexes/index.cdxj")), places(&rebuilt));
    lab.read("unpacked/pages/pages.jsonl").lines().skip(1).map(|line| json(line.as_bytes())).collect()
}

#[test]
fn one_harvest_comes_with_the_originals_that_it_needs() {
    let lab = Lab::new();
    lab.page("a.test/", "<title>Água &amp; sal</title><a href=/news>x</a><a href=/tagged>x</a>");
    lab.page("a.test/news", "<title>Old news</title>");
    lab.route_with("a.test/tagged", |request| match request.header("if-none-match") {
        Some(_) => Reply::status(304),
        None => Reply::html(format!("<title>Tagged</title>{}", prose("tagged"))).header("ETag", "\"1\""),
    });
    lab.crawl("http://a.test/");
    lab.page("a.test/news", "<title>New news</title>");
    lab.crawl("http://a.test/");
    lab.messor("export out --wacz a.wacz").exits(0).says("6 pages.");

    let second = lab.list("out/harvests")[1].replace("out/harvests/", "");
    lab.messor(&format!("export out --wacz a.wacz --harvest {second}")).exits(0).says("from other harvests");
    let titles: Vec<_> = unpack(&lab).iter().map(|page| page["title"].as_str().unwrap().to_owned()).collect();
    assert_eq!(titles, ["Água & sal", "New news", "Tagged"]);
    let (replay, site) = (Replay::start(&lab, "unpacked"), lab.with_port("http://a.test/"));
    for (path, text) in [("", "Água"), ("tagged", "Tagged"), ("news", "New news")] {
        assert!(replay.get(&format!("/web/1999id_/{site}{path}")).text().contains(text), "{path}");
    }
    lab.messor("export out --wacz a.wacz --harvest 1999").exits(2).complains(&second);
}

#[test]
fn other_tools_files_are_packaged_and_a_failure_leaves_nothing() {
    let lab = Lab::new();
    for (folder, label) in [("x", "text/html; charset=iso-8859-1"), ("y", "text/plain")] {
        let url = format!("http://{folder}.test/");
        Foreign::default()
            .file(2020, &url, label, b"<title>Caf\xe9</title>")
            .save(&lab, &format!("warcs/{folder}/a.warc"));
    }
    lab.messor("export warcs --wacz a.wacz").exits(0).says("2 captures, 1 page.");
    let page = unpack(&lab).remove(0);
    assert_eq!((&page["title"], &page["ts"]), (&"Café".into(), &"2020-01-02T00:00:00Z".into()));

    lab.messor("export warcs --wacz warcs/x/a.warc").exits(2).complains("must end in .wacz");
    lab.messor("export warcs --wacz nowhere/b.wacz").exits(1).complains("nowhere/b.wacz");
    Foreign::default().save(&lab, "warcs/b.warc.gz.open");
    lab.messor("export warcs --wacz b.wacz").exits(1).complains("b.warc.gz is still being written");
    assert!(!lab.path("b.wacz").exists());
}

/// All that the unpacked package holds, as text.
fn contents(lab: &Lab) -> String {
    let files =
        ["archive", "indexes", "pages"].map(|folder| lab.list(&format!("unpacked/{folder}"))).concat();
    let mut bytes = Vec::new();
    for name in files {
        let mut file = File::open(lab.path(&name)).unwrap();
        match name.ends_with(".gz") {
            true => flate2::read::MultiGzDecoder::new(file).read_to_end(&mut bytes).unwrap(),
            false => file.read_to_end(&mut bytes).unwrap(),
        };
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[test]
fn a_package_holds_and_names_nothing_that_is_blocked() {
    let lab = Lab::new();
    lab.route(
        "a.test/closed/",
        Reply::html(format!("<title>WITHHELD</title>{}", links(["/closed/twin", "/open"]))),
    );
    lab.links("a.test/open", "/copy");
    for place in ["a.test/closed/twin", "a.test/copy"] {
        lab.route(place, Reply::html(format!("<title>Twin</title>{}", prose("twin"))));
    }
    lab.crawl("http://a.test/closed/twin --scope page");
    lab.crawl("http://a.test/closed/ http://a.test/");
    lab.record("revisit", "a.test/copy");
    write_rules(&lab, "out/access.toml", "block = ['a.test/closed/']");
    lab.messor("export out --wacz a.wacz").exits(0).says("3 blocked captures").says("--complete");
    assert_eq!(unpack(&lab).iter().filter(|page| page["title"] == "Twin").count(), 1);
    let held = contents(&lab);
    assert!(!held.contains("WITHHELD") && !held.contains("closed"), "{held}");
    assert!(held.contains("GET /open") && held.contains("hopsFromSeed"), "{held}");
    lab.messor(&format!("verify {}", lab.list("unpacked/archive").join(" "))).exits(0);
    Replay::start(&lab, "unpacked").get(&lab.with_port("/web/2099id_/http://a.test/copy")).has("Twin");

    lab.messor("export out --wacz a.wacz --complete").exits(0);
    unpack(&lab);
    for name in lab.list("out/archive") {
        let copy = name.replace("out/", "unpacked/");
        assert!(fs::read(lab.path(&name)).unwrap() == fs::read(lab.path(&copy)).unwrap());
    }
}

#[test]
fn other_tools_records_are_withheld_too() {
    let lab = Lab::new();
    let fields = "Content-Type: application/warc-fields\n";
    Foreign::default()
        .file(2020, "http://a.test/", "text/plain", "old")
        .record("metadata", 2020, "http://a.test/", fields, b"via: http://a.test/SECRET\r\nhops: L\r\n")
        .record("response", 2020, "http://a.test/secret", "WARC-Record-ID: <urn:x:1>\n", b"SECRET")
        .record("metadata", 2020, "", "WARC-Refers-To: <urn:x:1>\n", b"SECRET")
        .record("resource", 2020, "urn:text:http://a.test/secret", "", b"SECRET")
        .record("resource", 2020, "metadata://tool/log", "", b"got http://a.test/SECRET.")
        .revisit(2020, "http://a.test/lost", "http://a.test/SECRET", "lost")
        .revisit(2020, "http://a.test/early", "http://b.test/", "shared")
        .save(&lab, "warcs/a.warc");
    Foreign::default()
        .file(2999, "http://b.test/", "text/plain", "shared")
        .record("request", 2999, "http://a.test/", "", b"GET / HTTP/1.1\r\nX: SECRET\r\n\r\n")
        .save(&lab, "warcs/young.warc");
    write_rules(&lab, "rules.toml", "embargo = '1 day'\nblock = ['a.test/secret']");
    lab.messor("export warcs --wacz a.wacz --access rules.toml")
        .exits(0)
        .says("2 blocked captures, 1 embargoed capture.");
    unpack(&lab);
    let held = contents(&lab).to_lowercase();
    assert!(!held.contains("secret") && !held.contains("b.test") && held.contains("hops: l"), "{held}");
    assert_eq!(lab.list("unpacked/archive"), ["unpacked/archive/a.warc"]);
    assert_eq!(Replay::start(&lab, "unpacked").get("/web/2020id_/a.test/early").text(), "shared");

    write_rules(&lab, "rules.toml", "block = ['*.test']\nembargo = '1000 years'");
    lab.messor("export warcs --wacz b.wacz --access rules.toml").exits(1).complains("no capture is left");
}
