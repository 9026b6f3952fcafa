//! `verify` and `index`, on sound and damaged files.

use std::fs;

use crate::lab::Lab;
use crate::replay::{Foreign, Replay};

const FOREIGN_WARC: &str = "WARC/1.0\r\nWARC-Type: response\r\nWARC-Record-ID: <urn:uuid:1b4e28ba-2fa1-11d2-883f-0016d3cca427>\r\n\
    WARC-Date: 2009-03-04T05:06:07Z\r\nWARC-Target-URI: <http://WWW.Old.example/B?z=1&a=2>\r\n\
    Content-Type: application/http; msgtype=response\r\nContent-Length: 47\r\n\r\n\
    HTTP/1.0 200 OK\r\nContent-Type: text/plain\r\n\r\nhi\r\n\r\n";

fn foreign_arc() -> String {
    let legend = "1 0 Library\nURL IP-address Archive-date Content-type Archive-length\n";
    let response = "HTTP/1.0 404 Not Found\r\nContent-Type: text/html\r\n\r\ngone";
    format!(
        "filedesc://old.arc 0.0.0.0 19990101000000 text/plain {}\n{legend}\n\
         http://old.example/a 192.0.2.1 19990102030405 text/html {}\n{response}\n",
        legend.len(),
        response.len()
    )
}

/// A finished collection, and the path of its WARC.
fn harvested() -> (Lab, String) {
    let lab = Lab::new();
    lab.site("a.test", 4);
    lab.crawl("http://a.test/");
    lab.messor("verify out").exits(0);
    let warc = lab.list("out/archive").remove(0);
    (lab, warc)
}

fn edit(lab: &Lab, name: &str, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(lab.path(name)).unwrap();
    change(&mut bytes);
    fs::write(lab.path(name), bytes).unwrap();
}

fn offset_of(lab: &Lab, page: &str) -> usize {
    let index = lab.read(&lab.list("out/indexes")[0]);
    let line = index.lines().find(|line| line.contains(page)).unwrap();
    line.split_once("\"offset\": \"").unwrap().1.split('"').next().unwrap().parse().unwrap()
}

#[test]
fn a_flipped_bit_is_named_with_file_and_offset() {
    let (lab, warc) = harvested();
    let offset = offset_of(&lab, "/p2");
    edit(&lab, &warc, |bytes| bytes[offset + 200] ^= 4);
    for target in ["out", &warc] {
        lab.messor(&format!("verify {target}")).exits(1).says(&warc).says(&format!("offset {offset}"));
    }
}

#[test]
fn a_cut_file_is_damage_but_still_gives_the_index_of_its_start() {
    let (lab, warc) = harvested();
    let offset = offset_of(&lab, "/p3");
    edit(&lab, &warc, |bytes| bytes.truncate(offset + 50));
    lab.messor(&format!("verify {warc}")).exits(1).says(&format!("offset {offset}"));
    lab.messor(&format!("index {warc}")).exits(1).says("/p2").complains(&warc);
}

#[test]
fn a_file_cut_between_records_is_caught_by_the_manifest() {
    let (lab, warc) = harvested();
    edit(&lab, &warc, |bytes| bytes.truncate(offset_of(&lab, "/p3")));
    lab.messor(&format!("verify {warc}")).exits(0);
    lab.messor("verify out").exits(1).says("manifest");
}

#[test]
fn a_wrong_index_is_damage() {
    let (lab, _) = harvested();
    let (name, offset) = (lab.list("out/indexes").remove(0), offset_of(&lab, "/p2"));
    let index = fs::read_to_string(lab.path(&name)).unwrap();
    let lines = || index.split_inclusive('\n');
    let cases = [
        (index.replace(&format!("\"offset\": \"{offset}\""), "\"offset\": \"1\""), "/p2"),
        (lines().filter(|line| !line.contains("/p1")).collect(), "/p1"),
        (lines().rev().collect(), "out of order"),
        (String::new(), "the index lacks"),
    ];
    for (wrong, finding) in cases {
        fs::write(lab.path(&name), wrong).unwrap();
        lab.messor("verify out").exits(1).says(finding);
    }
}

#[test]
fn a_missing_file_or_manifest_is_damage() {
    let (lab, warc) = harvested();
    for (lost, finding) in [(&*warc, "missing"), ("out/manifest-sha256.txt", "not in the manifest")] {
        fs::rename(lab.path(lost), lab.path("aside")).unwrap();
        lab.messor("verify out").exits(1).says(&warc).says(finding);
        fs::rename(lab.path("aside"), lab.path(lost)).unwrap();
    }
}

#[test]
fn a_foreign_file_is_sound_alone_and_flagged_in_a_collection() {
    let (lab, _) = harvested();
    lab.write("out/archive/gift.warc", FOREIGN_WARC);
    lab.messor("verify out/archive/gift.warc").exits(0).says("1 record in 1 file");
    lab.messor("verify out").exits(1).says("gift.warc: no harvest of this collection wrote it");
}

#[test]
fn a_collection_can_be_moved_and_lose_its_state() {
    let (lab, _) = harvested();
    fs::remove_dir_all(lab.path("out/state")).unwrap();
    fs::rename(lab.path("out"), lab.path("moved")).unwrap();
    lab.messor("verify moved").exits(0).says("all sound");
    lab.crawl("http://a.test/ --out moved");
    assert_eq!(lab.list("moved/harvests").len(), 2);
}

#[test]
fn files_of_other_tools_are_indexed_together() {
    let lab = Lab::new();
    lab.write("old.warc", FOREIGN_WARC);
    lab.write("old.arc", &foreign_arc());
    let index = lab.messor("index old.warc old.arc").exits(0).out;
    let [arc, warc] = index.lines().collect::<Vec<_>>()[..] else { panic!("{index}") };
    assert!(
        arc.starts_with("example,old)/a 19990102030405 {") && arc.contains(r#""status": "404""#),
        "{arc}"
    );
    assert!(
        warc.starts_with("example,old)/b?a=2&z=1 20090304050607 {") && warc.contains("old.warc"),
        "{warc}"
    );
}

#[test]
fn what_is_no_archive_is_an_error_that_names_it() {
    let lab = Lab::new();
    lab.write("notes.warc", "Dear colleague,\nthe disks are in the cellar.\n");
    fs::create_dir(lab.path("empty")).unwrap();
    for command in ["verify notes.warc", "verify absent", "verify empty", "index notes.warc", "index absent"]
    {
        let ran = lab.messor(command).exits(1);
        assert!((ran.out + &ran.err).contains(command.split_once(' ').unwrap().1), "{command}");
    }
}

#[test]
fn a_revisit_passes_exactly_when_it_can_be_replayed() {
    let lab = Lab::new();
    let mut warc = Foreign::default();
    warc.file(2020, "http://a.test/original", "text/plain", "payload")
        .revisit(2021, "http://a.test/sound", "http://a.test/original", "payload")
        .revisit(2021, "http://a.test/astray", "http://a.test/nowhere", "payload")
        .revisit(2019, "http://a.test/mended", "http://a.test/sound", "payload");
    warc.save(&lab, "warcs/a.warc");
    let replay = Replay::start(&lab, "warcs");
    let found = lab.messor("verify warcs").exits(1).out;
    for (page, is_sound) in [("sound", true), ("astray", false), ("mended", true)] {
        assert_eq!(
            replay.get(&format!("/web/2021id_/a.test/{page}")).text() == "payload",
            is_sound,
            "{page}"
        );
        assert_eq!(found.contains(&format!("/{page} has no original")), !is_sound, "{found}");
    }
}
