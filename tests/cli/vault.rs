//! Preservation copies: a mounted vault, a store that is hard to please, bags, and fixity.

use std::fs;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use messor_testweb::Reply;

use crate::bucket::messor_with;
use crate::lab::Lab;

pub(crate) fn vault(lab: &Lab, name: &str) -> String {
    format!("file://{}", lab.path(name).display())
}

#[test]
fn warcs_that_are_only_in_a_vault_are_verified_deduplicated_against_and_bagged() {
    let lab = Lab::new();
    lab.site("a.test", 3);
    let job = format!(
        "http://a.test/ --upload {} --delete-uploaded --warcinfo operator=Deposit --warcinfo rights=Legal",
        vault(&lab, "the%20vault")
    );
    lab.crawl(&job);
    lab.crawl(&job);
    assert_eq!((lab.list("out/archive").len(), lab.list("the vault/archive").len()), (0, 2));
    assert!(lab.count("revisits") >= 4);
    lab.messor("verify out").exits(0);
    let first = lab.path(&lab.list("the vault/archive")[0]);
    assert!(lab.records_of(&first)[0].text().ends_with("operator: Deposit\r\nrights: Legal\r\n"));

    lab.write("out/access.toml", "block = ['a.test/p1']");
    lab.messor("export out --bagit bag").exits(2).complains("--complete");
    lab.messor("export out --bagit bag --complete").exits(0);
    lab.messor("export out --bagit bag --complete").exits(2).complains("exists");
    let mut check = Command::new("sha256sum");
    assert!(
        check
            .args(["--quiet", "-c", "manifest-sha256.txt", "tagmanifest-sha256.txt"])
            .current_dir(lab.path("bag"))
            .status()
            .unwrap()
            .success()
    );
    assert!(
        lab.read("bag/manifest-sha256.txt").contains("/crawl.log\n") && !lab.path("bag/data/state").exists()
    );
    lab.messor("verify bag/data").exits(0);

    let mut bytes = fs::read(&first).unwrap();
    bytes[900] ^= 1;
    fs::write(&first, bytes).unwrap();
    lab.messor("verify out").exits(1);
    lab.messor("export out --bagit other --complete").exits(1).complains("differs from the manifest");
    assert!(!lab.path("other").exists());
}

#[test]
fn nothing_is_deleted_for_a_vault_that_is_not_mounted_or_is_the_collection_itself() {
    let lab = Lab::new();
    lab.site("a.test", 1);
    lab.crawl(&format!("http://a.test/ --upload {}", vault(&lab, "vault")));
    fs::rename(lab.path("vault"), lab.path("unmounted")).unwrap();
    let tries = [("vault", "is the vault mounted"), ("out", "no copy")];
    for (name, complaint) in tries {
        lab.messor(&format!("upload out --delete-uploaded --to {}", vault(&lab, name)))
            .exits(1)
            .complains(complaint);
    }
    assert!(lab.list("out/archive").len() == 1 && !lab.path("vault").exists());
    lab.try_crawl("http://a.test/ --upload file://vault").exits(2).complains("file:///");
    lab.try_crawl("http://a.test/ --warcinfo robots=none").exits(2).complains("messor's own");
}

#[test]
fn a_store_that_is_slow_and_cannot_be_read_gets_each_file_once() {
    let lab = Lab::new();
    lab.site("a.test", 1);
    let refusals = AtomicUsize::new(0);
    lab.web.route_with("127.0.0.1", "*", move |request| match &*request.method {
        "GET" => Reply::status(403),
        _ if refusals.fetch_add(1, Ordering::Relaxed) < 3 => Reply::status(503),
        _ => Reply::status(200),
    });
    lab.crawl("http://a.test/");
    let upload = || {
        let mut messor = messor_with(&format!("http://127.0.0.1:{}", lab.web.port()));
        messor.env("HTTPS_PROXY", "http://proxy.test:1");
        lab.start(messor, "upload out --to s3://web --delete-uploaded").wait().exits(1)
    };
    upload();
    upload().says("may not read");
    assert_eq!(lab.web.log().iter().filter(|request| request.method == "PUT").count(), 3 + 3);
    assert_eq!(lab.list("out/archive").len(), 1);

    lab.web.route("127.0.0.1", "*", Reply::status(301).header("x-amz-bucket-region", "eu-north-1"));
    upload().says("AWS_REGION=eu-north-1");
}

#[test]
fn the_warcs_alone_say_how_they_were_made() {
    let lab = Lab::new();
    lab.site("a.test", 3);
    lab.crawl("http://a.test/ --warc-prefix LIB-broad --warc-size 3kB --max-hops 7");
    let warcs = lab.list("out/archive");
    assert!(warcs.iter().all(|name| name.starts_with("out/archive/LIB-broad-20")));
    for text in ["max-hops = 7", "/seeds.txt", "/crawl.log", "/reports/gaps.csv"] {
        assert_eq!(lab.holders("out/archive", text), warcs[warcs.len() - 1..], "{text}");
    }
    assert!(lab.holders("out/indexes", "metadata:").is_empty());
    lab.crawl("http://a.test/");
    assert!(lab.count("revisits") >= 4);
    lab.messor("verify out").exits(0);
    fs::remove_file(lab.path(&warcs[warcs.len() - 1])).unwrap();
    lab.messor("verify out").exits(1).says("missing");
    lab.try_crawl("http://a.test/ --warc-prefix ../x").exits(2).complains("LIB-broad");
}

#[test]
fn shares_come_round_to_every_file_and_damage_is_mended_from_either_side() {
    let lab = Lab::new();
    lab.site("a.test", 6);
    lab.crawl(&format!("http://a.test/ --warc-size 1kB --upload {}", vault(&lab, "vault")));
    let warcs = lab.list("out/archive");
    for _ in &warcs {
        lab.messor("verify out --share 1%").exits(0).says("in 1 file: all sound");
    }
    assert!(warcs.iter().all(|name| lab.read("out/fixity.jsonl").matches(&name[4..]).count() == 1));

    let spoil = |name: &str| fs::write(lab.path(name), b"spoilt").unwrap();
    let in_vault = |name: &str| name.replace("out/", "vault/");
    fs::create_dir(lab.path("third")).unwrap();
    fs::copy(lab.path(&warcs[3]), lab.path(&warcs[3].replace("out/archive", "third"))).unwrap();
    [&warcs[0], &in_vault(&warcs[1]), &warcs[3], &in_vault(&warcs[3])].iter().for_each(|name| spoil(name));
    fs::remove_file(lab.path(&warcs[2])).unwrap();
    assert_eq!(lab.messor("verify out --mend").exits(1).out.matches("mended").count(), 2);
    lab.messor("verify out --mend-from third").exits(0).says("mended");
    assert!(lab.holders("vault", "spoilt").is_empty() && !lab.path("out/damaged-warcs.txt").exists());
}
