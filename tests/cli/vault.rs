//! Preservation copies: a mounted vault, a store that is hard to please, and bags.

use std::fs;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use messor_testweb::Reply;

use crate::bucket::messor_with;
use crate::lab::Lab;

fn vault(lab: &Lab, name: &str) -> String {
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
