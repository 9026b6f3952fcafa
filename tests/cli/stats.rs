//! `messor stats`, and asking about an earlier harvest.

use crate::lab::Lab;

fn two_harvests() -> Lab {
    let lab = Lab::new();
    lab.serve("a.test/", "text/html", "<html lang=da><img src=//img.a.test/x.png><a href=/old>x</a>");
    lab.serve("a.test/old", "text/html", "<html lang=pt>12345");
    lab.serve("img.a.test/x.png", "=image/png", &"x".repeat(1000));
    lab.serve("b.test/", "text/plain", "b");
    lab.crawl("http://a.test/ http://b.test/");
    lab.serve("a.test/", "text/html", "<html lang=da><img src=//img.a.test/x.png>");
    lab.crawl("http://a.test/");
    lab
}

#[test]
fn the_figures_agree_with_the_records() {
    let lab = two_harvests();
    let table = lab.messor("stats out out --html figures.html").exits(0).out;
    let captures =
        lab.records().iter().filter(|record| matches!(&*record.kind, "response" | "revisit")).count();
    let rows = [
        "total,,harvests,2",
        "total,,targets,2",
        "total,,target captures,3",
        &format!("total,,urls,{captures}"),
        "total,,sites,3",
        "total,,warc files,2",
        "suffix,test,domains,2",
        "format,'=image/png,bytes before deduplication,2000",
        "format,'=image/png,bytes after deduplication,1000",
        "language,da,urls,2",
        "language,pt,urls,1",
    ];
    rows.iter().for_each(|row| assert!(table.lines().any(|line| line == *row), "{row} in\n{table}"));
    assert!(lab.read("figures.html").contains("Pages by language"));
    assert!(lab.record("metadata", "a.test/old").text().contains("language: pt"));

    let year = &lab.status()["harvest"].as_str().unwrap()[..4].to_owned();
    assert_eq!(
        lab.messor(&format!("stats out --from 2000-02 --to {}", year.parse::<u16>().unwrap() + 1)).out,
        table
    );
    lab.messor("stats out --to 2001-02-03").says("total,,urls,0").says("total,,harvests,0");
    lab.messor("stats out --from 2002 --to 2001").exits(2).complains("before it begins");
    lab.messor("stats out --from 01/02/2026").exits(2).complains("2026-03-31");
}

#[test]
fn status_and_why_answer_for_any_harvest() {
    let lab = two_harvests();
    let first = lab.list("out/harvests")[0].rsplit('/').next().unwrap().to_owned();
    lab.assert_outcome("a.test/old", "unknown");
    lab.messor(&format!("why out http://a.test/old --harvest {first}")).says("archived");
    lab.messor(&format!("status out --json --harvest {first}")).says(&first).says("\"seeds\":2");
    lab.messor("status out --harvest 2").exits(2).complains("2 harvests start with");
    lab.messor("status out --harvest 1999").exits(2).complains(&first);
}
