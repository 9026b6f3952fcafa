//! `export --parquet`, and exports of a part.

use std::fs::File;

use parquet::file::reader::SerializedFileReader;

use crate::lab::Lab;
use crate::replay::{Foreign, Replay};
use crate::replay_access::write_rules;
use crate::search::library;

/// Each row as text, after its partition's name.
fn rows(lab: &Lab, table: &str) -> Vec<String> {
    let files = lab.list(table).into_iter().flat_map(|year| lab.list(&year));
    let rows = |name: String| {
        let reader = SerializedFileReader::new(File::open(lab.path(&name)).unwrap()).unwrap();
        reader.into_iter().map(move |row| format!("{name} {}", row.unwrap()))
    };
    files.flat_map(rows).collect()
}

fn count(rows: &[String], parts: &[&str]) -> usize {
    rows.iter().filter(|row| parts.iter().all(|part| row.contains(part))).count()
}

#[test]
fn tables_hold_each_capture_each_version_and_its_links_under_the_rules() {
    let lab = Lab::new();
    library(&lab);
    Foreign::default()
        .revisit(2020, "http://c.test/zh", "http://c.test/zh", "<p>国家图书馆保存互联网的历史。")
        .save(&lab, "warcs/b.warc");
    write_rules(&lab, "warcs/access.toml", "block = ['a.test/closed/']");
    lab.messor("export warcs --parquet all").exits(0).says("13 captures, 8 texts, 1 link").says("2 files");
    assert_eq!(count(&rows(&lab, "all/captures"), &["year=2020", "status: 200", "text/html", "revisit"]), 1);
    let texts = rows(&lab, "all/texts");
    assert_eq!(
        [&["year=2015", "图书馆", "captures: 2"][..], &["Falcon census"], &["quarantine"]]
            .map(|parts| count(&texts, parts)),
        [1, 1, 0]
    );
    assert_eq!(count(&rows(&lab, "all/links"), &["a.test/owls", "scan.pdf", "Yearbook"]), 1);
    lab.messor("export warcs --parquet all").exits(2).complains("exists");
    lab.messor("export warcs --parquet part --site *.b.test --from 2012 --type html")
        .exits(0)
        .says("1 capture, 1 text, 0 links");
    assert_eq!(rows(&lab, "part/links").len(), 0);
}

#[test]
fn packages_and_bags_are_limited_by_site_period_and_type() {
    let lab = Lab::new();
    library(&lab);
    Foreign::default()
        .revisit(2020, "http://c.test/zh", "http://c.test/zh", "<p>国家图书馆保存互联网的历史。")
        .save(&lab, "warcs/b.warc");
    lab.messor("export warcs --wacz late.wacz --from 2016").exits(0).says("1 capture");
    Replay::start(&lab, "late.wacz").get("/web/20200102000000id_/http://c.test/zh").has("图书馆");
    lab.messor("export warcs --bagit bag --site a.test --type pdf").exits(0).says("3 captures");
    assert!(lab.holders("bag", "Falcon").len() == 1 && lab.holders("bag", "voles").is_empty());
    assert!(lab.read("bag/manifest-sha256.txt").contains("data/archive/a.warc"));
    lab.messor("export warcs --wacz none.wacz --to 1999").exits(1).complains("no capture");
}
