//! `serve`, `index` and `verify` on WACZ files.

use std::fs;
use std::io::{Cursor, Write};

use sha2::{Digest, Sha256};
use zip::CompressionMethod::{self, Deflated, Stored};
use zip::write::SimpleFileOptions;

use crate::lab::Lab;
use crate::replay::{Foreign, Replay};

/// As another tool might write it, with no index.
fn package(method: CompressionMethod, name: &str, bytes: &[u8]) -> Vec<u8> {
    let hash: String = Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    let list = serde_json::json!({ "resources": [{ "path": name, "hash": format!("sha256:{hash}"), "bytes": bytes.len() }] });
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in [(name, bytes), ("datapackage.json", list.to_string().as_bytes())] {
        zip.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn warc_of(lab: &Lab, site: &str) -> Vec<u8> {
    let block = format!("HTTP/1.1 200 OK\r\n\r\npage of {site}");
    let fields = "WARC-Record-ID: <urn:x:1>\nContent-Type: application/http\n";
    Foreign::default()
        .record("response", 2020, &format!("http://{site}/"), fields, block.as_bytes())
        .save(lab, "loose/data.warc");
    fs::read(lab.path("loose/data.warc")).unwrap()
}

#[test]
fn an_export_is_served_indexed_and_verified_where_it_lies() {
    let lab = Lab::new();
    lab.links("a.test/", "/open /private");
    lab.links("a.test/open", "");
    lab.links("a.test/private", "/");
    lab.crawl("http://a.test/");
    fs::create_dir(lab.path("shelf")).unwrap();
    lab.messor("export out --wacz shelf/site.wacz").exits(0);
    lab.messor("verify shelf/site.wacz").exits(0);
    let warc = &lab.list("out/archive")[0];
    assert_eq!(lab.messor("index shelf/site.wacz").exits(0).out, lab.messor(&format!("index {warc}")).out);

    fs::write(lab.path("shelf/access.toml"), "block = ['a.test/private']").unwrap();
    let site = lab.with_port("http://a.test/");
    for served in ["shelf/site.wacz", "shelf", "."] {
        let replay = Replay::start(&lab, served);
        replay.get(&format!("/web/2099id_/{site}")).has("/open");
        assert_eq!(replay.get(&format!("/cdx?url={site}")).text().lines().count(), 1, "{served}");
        assert_eq!(replay.get(&format!("/web/2099/{site}private")).status(), 451);
    }
}

#[test]
fn packages_may_be_compressed_or_nested_and_name_their_warcs_alike() {
    let lab = Lab::new();
    fs::create_dir(lab.path("shelf")).unwrap();
    let of = |method, site| package(method, "archive/data.warc", &warc_of(&lab, site));
    fs::write(lab.path("shelf/a.wacz"), of(Stored, "a.test")).unwrap();
    fs::write(lab.path("shelf/b.WACZ"), of(Deflated, "b.test")).unwrap();
    fs::write(lab.path("shelf/c.wacz"), package(Stored, "crawl.wacz", &of(Stored, "c.test"))).unwrap();
    assert!(lab.messor("verify shelf").exits(0).out.contains("3 records in 3 files"));
    let replay = Replay::start(&lab, "shelf");
    fs::write(lab.path("shelf/d.wacz"), of(Stored, "d.test")).unwrap();
    replay.until("/web/2020/d.test", 200);
    for site in ["a.test", "b.test", "c.test", "d.test"] {
        assert_eq!(replay.get(&format!("/web/2020id_/{site}")).text(), format!("page of {site}"));
    }
}

#[test]
fn a_damaged_package_is_named_with_its_fault() {
    let lab = Lab::new();
    let whole = package(Stored, "archive/data.warc", &warc_of(&lab, "a.test"));
    let mut changed = whole.clone();
    changed[whole.windows(7).position(|bytes| bytes == b"page of").unwrap()] = b'P';
    fs::write(lab.path("changed.wacz"), changed).unwrap();
    assert!(lab.messor("verify changed.wacz").exits(1).out.contains("changed.wacz/archive/data.warc: "));
    fs::write(lab.path("cut.wacz"), &whole[..whole.len() / 2]).unwrap();
    for command in ["verify", "index", "serve --listen 0"] {
        let done = lab.messor(&format!("{command} cut.wacz")).exits(1);
        assert!(
            format!("{}{}", done.out, done.err).contains("cut.wacz: it is no whole ZIP file"),
            "{command}"
        );
    }
}
