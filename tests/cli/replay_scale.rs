//! What `serve` and `export` cost as a collection grows. Cost is counted in reads and memory, never in time.

use std::fmt::Write as _;
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use crate::lab::{Lab, MESSOR};
use crate::replay::{Foreign, Replay};
use crate::replay_access::write_rules;

/// One capture of `a.test`, in a WARC and an index of its own.
fn add_harvest(lab: &Lab, year: u16) {
    Foreign::default()
        .file(year, "http://a.test/", "text/plain", year.to_string())
        .save(lab, &format!("out/archive/{year}.warc"));
    let length = fs::metadata(lab.path(&format!("out/archive/{year}.warc"))).unwrap().len();
    let fields =
        format!(r#""url": "http://a.test/", "offset": "0", "length": "{length}", "filename": "{year}.warc""#);
    fs::create_dir_all(lab.path("out/indexes")).unwrap();
    fs::write(
        lab.path(&format!("out/indexes/{year}.cdxj")),
        format!("test,a)/ {year}0102000000 {{{fields}}}\n"),
    )
    .unwrap();
}

/// How much a figure of `/proc/PID/io` grows.
fn cost(replay: &Replay, label: &str, work: impl FnOnce()) -> u64 {
    let before = replay.figure("io", label);
    work();
    replay.figure("io", label) - before
}

#[test]
fn many_harvests_take_few_files_and_few_reads() {
    let lab = Lab::new();
    (2000..3100).for_each(|year| add_harvest(&lab, year));
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -n 64 && exec \"$0\" \"$@\"", MESSOR]);
    let replay = Replay::start_as(limited, &lab, "out");
    let body = |year: u16| replay.get(&format!("/web/{year}0102id_/http://a.test/")).text();
    assert_eq!(body(2000), "2000");
    let reads = cost(&replay, "syscr:", || assert_eq!(body(2500), "2500"));
    assert!(reads < 200, "{reads} reads");

    add_harvest(&lab, 3100);
    (2000..2020).for_each(|year| fs::remove_file(lab.path(&format!("out/indexes/{year}.cdxj"))).unwrap());
    Foreign::default().file(2020, "http://b.test/", "text/plain", "").save(&lab, "out/archive/last.warc");
    replay.until("/web/2020/b.test", 200);
    assert_eq!((body(3100), replay.get("/cdx?url=a.test").text().lines().count()), ("3100".into(), 1081));
}

#[test]
fn lists_do_not_read_what_the_rules_hide() {
    let (lab, mut index) = (Lab::new(), String::new());
    let mut add = |site: &str, page: usize, year: u16| {
        let fields =
            format!(r#""url": "http://{site}.test/{page}", "length": "9", "filename": "{site}{year}""#);
        writeln!(index, r#"test,{site})/{page:06} {year}0102000000 {{"offset": "{page}", {fields}}}"#)
            .unwrap();
    };
    (0..100_000).for_each(|page| add("blocked", page, 2020));
    add("old", 0, 2020);
    (2900..9900).for_each(|year| add("old", 0, year));
    (0..100_000).for_each(|page| add("young", page, if page == 70_000 { 2020 } else { 2999 }));
    fs::create_dir_all(lab.path("out/indexes")).unwrap();
    fs::write(lab.path("out/indexes/all.cdxj"), &index).unwrap();
    write_rules(&lab, "out/access.toml", "embargo = '1 day'\nblock = ['blocked.test']");
    let replay = Replay::start(&lab, "out");
    replay.get("/robots.txt");
    for (target, rows) in [("/", 2), ("/?q=young.test", 1), ("/?q=blocked.test", 0), ("/?q=old.test", 1)] {
        let bytes = cost(&replay, "rchar:", || {
            assert_eq!(replay.get(target).text().matches("<td class=\"url\"").count(), rows)
        });
        assert!(bytes < index.len() as u64 / 20, "{target}: {bytes} of {} bytes", index.len());
    }
    replay.get("/").has("young.test/70000");
}

#[test]
fn a_reader_who_stops_reading_holds_no_page_in_memory() {
    const READERS: u64 = 60;
    const MEGABYTES: u64 = 8;
    let (lab, page) = (Lab::new(), format!("<p>{}", "x".repeat((MEGABYTES as usize) << 20)));
    let replay = Foreign::default().file(2020, "http://a.test/", "text/html", &page).serve(&lab);
    let stall = |_| {
        let mut reader = TcpStream::connect(replay.origin.trim_start_matches("http://")).unwrap();
        reader.write_all(b"GET /web/2020mp_/http://a.test/ HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
        reader.read_exact(&mut [0; 12]).map(|()| reader).unwrap()
    };
    let _readers: Vec<_> = (0..READERS).map(stall).collect();
    let megabytes = replay.figure("status", "RssAnon:") >> 10;
    assert!(megabytes < READERS * MEGABYTES / 2, "{megabytes} MB");
    assert!(replay.get("/web/2020mp_/http://a.test/").text().ends_with(&page));
}

#[test]
fn an_export_reads_in_proportion_to_the_revisits() {
    let read_for = |years: u16| {
        let (lab, mut warc) = (Lab::new(), Foreign::default());
        let not_modified = "WARC-Profile: http://netpreserve.org/warc/1.0/revisit/server-not-modified\n";
        warc.file(2000, "http://a.test/", "text/plain", "same").file(
            2000,
            "http://b.test/",
            "text/plain",
            "b",
        );
        for year in 2001..2000 + years {
            warc.revisit(year, "http://a.test/", "http://a.test/", "same");
            warc.record("revisit", year, "http://b.test/", not_modified, b"");
        }
        warc.save(&lab, "warcs/a.warc");
        // A shell's figures take in those of the commands that it has waited for.
        let script = "\"$0\" export warcs --wacz a.wacz >/dev/null && grep rchar /proc/$$/io";
        let output =
            Command::new("sh").args(["-c", script, MESSOR]).current_dir(lab.path("")).output().unwrap();
        String::from_utf8(output.stdout).unwrap()["rchar:".len()..].trim().parse::<u64>().unwrap()
    };
    let (few, many) = (read_for(250), read_for(2000));
    assert!(many < 12 * few, "{few} bytes, then {many}");
}
