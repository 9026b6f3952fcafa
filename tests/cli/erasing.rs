//! `messor erase`.

use std::fs;

use messor_testweb::Reply;

use crate::lab::{Lab, links, noise, prose};
use crate::replay::Replay;
use crate::vault::vault;

const MARK: &str = "personal-data";

/// Two harvests. The second has the erased picture at another URL too.
fn members(options: &str) -> Lab {
    let lab = Lab::new();
    let logo = || Reply::bytes("image/gif", noise("logo", 900));
    lab.links("a.test/", "/m/17 /m/170 /M/17");
    lab.page("a.test/m/17", &format!("{MARK}<img src=17.gif>"));
    ["a.test/m/170", "a.test/M/17"].iter().for_each(|place| lab.page(place, ""));
    ["a.test/m/17.gif", "a.test/logo.gif"].iter().for_each(|place| lab.route(place, logo()));
    lab.crawl(&format!("http://a.test/ {}", options.replace("VAULT", &vault(&lab, "vault"))));
    lab.page("a.test/", &format!("{}<img src=logo.gif>", links(["/m/17"])));
    lab.crawl(&format!("http://a.test/ {}", options.replace("VAULT", &vault(&lab, "vault"))));
    lab
}

#[test]
fn a_page_goes_and_all_else_stays_where_it_was() {
    let lab = members("");
    lab.messor("export out --wacz handed-out.wacz").exits(0);
    let index = |lab: &Lab| lab.list("out/indexes").iter().map(|name| lab.read(name)).collect::<String>();
    let (before, first) = (index(&lab), lab.list("out/archive").remove(0));
    let tails = lab.harvest_file("cut-tails");
    fs::create_dir(lab.path(&tails)).unwrap();
    fs::copy(lab.path(&first), lab.path(&format!("{tails}/0000-x.warc.gz.open-from-0.tail"))).unwrap();
    for (check, page) in [("1", "m/17"), ("2", "m/170")] {
        fs::create_dir_all(lab.path(&format!("out/checks/{check}"))).unwrap();
        lab.write(
            &format!("out/checks/{check}/report.json"),
            &format!(r#"{{"pages": [{{"url": "http://a.test/{page}"}}]}}"#),
        );
    }
    let old = fs::read(lab.path(&first)).unwrap();

    lab.messor("erase out a.test/m/17")
        .exits(0)
        .says("2 captures would go")
        .says("Similar URLs that stay:\n  http://a.test/M/17");
    assert!(fs::read(lab.path(&first)).unwrap() == old && !lab.path("out/erasures.jsonl").exists());
    let replay = Replay::start(&lab, "out");
    lab.messor("erase out a.test/m/17 --reason case-114 --yes").exits(0).says("handed-out.wacz");
    assert_eq!(lab.holders("out", MARK), [""; 0]);
    assert_eq!(
        (lab.list("out/checks"), lab.holders(&tails, &prose("a.test/m/170")).len()),
        (vec!["out/checks/2".into()], 1)
    );
    let others = before.lines().filter(|line| !line.contains("test/m/17\""));
    assert_eq!(Vec::from_iter(index(&lab).lines()), Vec::from_iter(others));
    assert_eq!(fs::read(lab.path(&first)).unwrap().len(), old.len());
    lab.messor("verify out").exits(0);
    let erased = lab.with_port("/web/2099id_/http://a.test/m/17");
    assert!(!replay.get(&erased).text().contains(MARK));
    // The same key's other page stands in for it.
    replay.until(&erased, 200);
    assert!(
        lab.read("out/erasures.jsonl").contains("case-114")
            && lab.read("out/erasures.jsonl").contains("sha256_before")
    );
    lab.assert_outcome("a.test/m/17", "erased");

    lab.web.take_log();
    lab.messor("erase out a.test/m/17 --to 2001 --yes").exits(0);
    lab.crawl("http://a.test/");
    lab.assert_asked("a.test/ a.test/logo.gif");
    assert_eq!(lab.logged("a.test/m/17")[11], "erased");
    lab.messor("erase out a.test/m/17 --to 2001 --replace --yes").exits(0);
    lab.crawl("http://a.test/");
    assert_eq!(lab.logged("a.test/m/17")[1], "200");

    lab.messor("export out --bagit bag").exits(0);
    lab.messor("erase bag/data a.test --yes").exits(2).complains("export it anew");
    lab.messor("verify bag").exits(0).says("all sound");
    fs::write(lab.path("bag/data/erasures.jsonl"), "").unwrap();
    lab.messor("verify bag").exits(1).says("erasures.jsonl");
}

#[test]
fn a_revisit_gets_its_payload_also_where_only_a_vault_has_the_files() {
    let lab = members("--upload VAULT --delete-uploaded");
    lab.messor("erase out a.test/m/").exits(0).says("The same payload stays at:\n  http://a.test/logo.gif");
    fs::rename(lab.path("vault"), lab.path("away")).unwrap();
    lab.messor("erase out a.test/m/ --yes").exits(1).complains("not complete");
    fs::rename(lab.path("away"), lab.path("vault")).unwrap();
    lab.messor("erase out a.test/m/ --yes").exits(0).says("1 revisit elsewhere got");
    assert_eq!((lab.holders("vault", MARK), lab.list("out/archive")), (Vec::new(), Vec::new()));
    assert_eq!(lab.holders("vault/indexes", "/m/17.gif"), [""; 0]);
    lab.messor("verify out").exits(0);
    let logo = Replay::start(&lab, "vault").get(&lab.with_port("/web/2099id_/http://a.test/logo.gif"));
    assert_eq!(logo.text(), String::from_utf8_lossy(&noise("logo", 900)));
    lab.crawl("http://a.test/");
    lab.messor("verify out").exits(0);
}

#[test]
fn a_period_spares_other_captures_and_later_harvests() {
    let lab = members("");
    lab.messor("erase out a.test --to 2001 --yes").exits(0).says("Erased 0 captures");
    lab.messor("erase out a.test --from 2024-13").exits(2).complains("no date");
    lab.messor("erase out /m/17").exits(2).complains("name a page");
    lab.assert_outcome("a.test/m/17", "archived");
    lab.crawl("http://a.test/");
    assert_eq!(lab.requests("a.test/m/17").len(), 3);
}

#[test]
fn it_refuses_beside_a_harvest_after_a_crash_and_on_a_damaged_file() {
    let lab = members("");
    lab.links("a.test/", "/stuck");
    lab.web.take_log();
    let crawl = lab.crawl_up_to("a.test/stuck", "http://a.test/");
    lab.messor("erase out a.test/m/17 --yes").exits(1).says("being harvested");
    crawl.kill();
    lab.messor("erase out a.test/m/17 --yes").exits(1).says("resume it");
    lab.crawl("");
    let warc = lab.path(&lab.list("out/archive")[0]);
    fs::write(&warc, fs::read(&warc).unwrap().repeat(2)).unwrap();
    lab.messor("erase out a.test/m/17 --yes").exits(1).says("SHA-256 differs");
}

#[test]
fn a_homes_erasure_binds_collections_that_begin_later() {
    let lab = Lab::new();
    lab.site("a.test", 2);
    lab.messor("init home").exits(0);
    lab.crawl("http://a.test/ --out home/collections/one");
    lab.messor("erase home a.test/p1 --yes").exits(0).says("Erased 1 capture");
    lab.crawl("http://a.test/ --out home/collections/two");
    assert_eq!((lab.requests("a.test/p0").len(), lab.requests("a.test/p1").len()), (2, 1));
    lab.messor("why home http://a.test/p1").exits(0).says("erased");
}
