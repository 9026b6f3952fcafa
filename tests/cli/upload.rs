//! `--upload` and `messor upload` against a real S3 server, and reading what is only there.

use std::fs;

use messor_testweb::{Certificate, Protocol, Reply, Web, ca_pem};

use crate::bucket::{Bucket, Fault, KEY, SECRET, messor_with};
use crate::lab::{Lab, Ran, Running, noise, prose};
use crate::replay::Replay;

/// A WARC for each capture, and a last one for the harvest's own files.
const SMALL: &str = "http://a.test/ --warc-size 1";

struct Rig {
    lab: Lab,
    bucket: Bucket,
}

impl Rig {
    fn new() -> Self {
        let lab = Lab::new();
        lab.site("a.test", 3);
        Self { lab, bucket: Bucket::new() }
    }

    fn start_crawl(&self, arguments: &str) -> Running<'_> {
        self.lab.start(self.bucket.messor(), &self.lab.crawl_arguments(arguments))
    }

    fn crawl(&self, arguments: &str) -> Ran {
        self.start_crawl(arguments).wait()
    }

    fn messor(&self, arguments: &str) -> Ran {
        self.lab.start(self.bucket.messor(), arguments).wait()
    }

    /// The manifest's paths, such as `archive/NAME`.
    fn finished(&self, out: &str) -> Vec<String> {
        let manifest = fs::read_to_string(self.lab.path(out).join("manifest-sha256.txt")).unwrap_or_default();
        manifest.lines().map(|line| line[66..].to_owned()).collect()
    }

    fn local(&self) -> Vec<String> {
        self.lab.list("out/archive")
    }

    /// The store alone gives a sound collection with all of `out`'s WARCs and index lines.
    #[track_caller]
    fn assert_stored(&self, out: &str, prefix: &str) {
        let copy = tempfile::tempdir().unwrap();
        let mut manifest = Vec::new();
        for path in self.finished(out) {
            let stem = path.trim_start_matches("archive/").trim_end_matches(".warc.gz");
            manifest.extend(self.bucket.get(&format!("{prefix}/manifests/{stem}.sha256")).expect(stem));
            for path in [&path, &format!("indexes/{stem}.cdxj")] {
                fs::create_dir_all(copy.path().join(path).parent().unwrap()).unwrap();
                // A WARC without captures has no index. verify notices any other file that is missing.
                if let Some(bytes) = self.bucket.get(&format!("{prefix}/{path}")) {
                    fs::write(copy.path().join(path), bytes).unwrap();
                }
            }
        }
        assert_eq!(manifest, fs::read(self.lab.path(out).join("manifest-sha256.txt")).unwrap());
        fs::write(copy.path().join("manifest-sha256.txt"), manifest).unwrap();
        std::os::unix::fs::symlink(self.lab.path(out).join("harvests"), copy.path().join("harvests"))
            .unwrap();
        self.lab.messor(&format!("verify {}", copy.path().display())).exits(0).says("all sound");
    }
}

#[test]
fn warcs_go_up_while_the_harvest_runs_and_collections_share_a_prefix() {
    let rig = Rig::new();
    let held = rig.lab.hold("a.test/p2");
    let crawl = rig.start_crawl(&format!("{SMALL} --upload s3://web/shared/a+é"));
    crawl.until("receipt", || rig.lab.path("out/uploaded.txt").exists());
    drop(held);
    let ran = crawl.wait().exits(0).says("Uploaded and checked: 7 of 7 finished WARC files.");
    rig.crawl("http://a.test/ --out other --upload s3://web/shared/a+é/").exits(0);
    ["out", "other"].iter().for_each(|out| rig.assert_stored(out, "shared/a%2B%C3%A9"));
    rig.lab.assert_whole(4);

    let mut texts = vec![ran.out, ran.err, rig.lab.read("out/uploaded.txt")];
    texts.extend(["job.toml", "crawl.log"].map(|name| rig.lab.read(&rig.lab.harvest_file(name))));
    texts.extend(rig.lab.records().iter().map(|record| record.text()));
    assert!(texts.iter().all(|text| !text.contains(SECRET) && !text.contains(KEY)));
}

#[test]
fn deleted_warcs_are_verified_served_exported_and_deduplicated_against() {
    let rig = Rig::new();
    let command = format!("{SMALL} --upload s3://web/deleted --delete-uploaded");
    rig.crawl(&command).exits(0).says("7 no longer on this disk");
    assert_eq!(rig.local(), [""; 0]);
    rig.crawl(&command).exits(0).says("4 already in the collection");
    fs::remove_dir_all(rig.lab.path("out/state/history")).unwrap();
    rig.crawl(&command).exits(0).says("4 already in the collection");
    rig.assert_stored("out", "deleted");
    rig.messor("verify out").exits(0).says("in 21 files: all sound");
    rig.messor("export out --wacz all.wacz").exits(0);
    let package = zip::ZipArchive::new(fs::File::open(rig.lab.path("all.wacz")).unwrap()).unwrap();
    assert!(rig.finished("out").iter().all(|path| package.index_for_name(path).is_some()));

    let page = rig.lab.with_port("/web/2100id_/http://a.test/p1");
    for has_index in [true, false] {
        if !has_index {
            fs::remove_dir_all(rig.lab.path("out/indexes")).unwrap();
        }
        let replay = Replay::start_as(rig.bucket.messor(), &rig.lab, "out");
        let listed = replay.get(&rig.lab.with_port("/cdx?url=http://a.test/p1")).text();
        let newest = listed.lines().last().unwrap().split(' ').nth(1).unwrap();
        assert_eq!(replay.get(&page.replace("2100id_", &format!("{newest}id_"))).text(), prose("/p1"));
    }
}

#[test]
fn verify_finds_what_the_store_has_lost_or_changed() {
    let rig = Rig::new();
    rig.crawl(&format!("{SMALL} --upload s3://web/harmed --delete-uploaded --dedup off")).exits(0);
    let keys: Vec<String> = rig.finished("out").iter().map(|path| format!("harmed/{path}")).collect();
    let mut bytes = rig.bucket.get(&keys[0]).unwrap();
    bytes[500] ^= 1;
    rig.bucket.put(&keys[0], &bytes);
    rig.bucket.put(&keys[1], b"short");
    rig.bucket.delete(&keys[2]);
    rig.messor("verify out")
        .exits(1)
        .says("00000.warc.gz: its SHA-256 differs")
        .says("00001.warc.gz: the store's copy does not have the")
        .says("00002.warc.gz: the store answers 404 NoSuchKey");
    rig.bucket.set(Fault::Away);
    rig.messor("verify out").exits(1).says("no answer from http://127.0.0.1").says("7 problems");
    let mut keyless = rig.bucket.messor();
    keyless.env_remove("AWS_ACCESS_KEY_ID");
    rig.lab.start(keyless, "verify out").wait().exits(1).says("AWS_ACCESS_KEY_ID is not set");
}

#[test]
fn a_harvest_outlives_the_store_and_says_what_is_left_for_upload() {
    let rig = Rig::new();
    rig.bucket.set(Fault::Away);
    let ran = rig.crawl(&format!("{SMALL} --upload s3://web/later --delete-uploaded")).exits(1);
    ran.says("Harvest finished")
        .says("0 of 7")
        .says("00005.warc.gz")
        .says("messor upload out --to s3://web/later/ --delete-uploaded")
        .complains("leaves 7 WARC files not uploaded");
    rig.lab.assert_whole(4);

    rig.bucket.set(Fault::None);
    rig.messor("upload out").exits(0).says("7 of 7 finished WARC files.");
    assert_eq!(rig.local().len(), 7);
    // An earlier check is no ground for deleting.
    rig.bucket.delete(&format!("later/{}", rig.finished("out")[3]));
    rig.messor("upload out --delete-uploaded").exits(0);
    assert_eq!(rig.local(), [""; 0]);
    rig.assert_stored("out", "later");
}

#[test]
fn uploads_go_on_after_an_outage_and_after_a_kill() {
    let rig = Rig::new();
    let held = rig.lab.hold("a.test/p2");
    rig.bucket.set(Fault::Away);
    let crawl = rig.start_crawl(&format!("{SMALL} --upload s3://web/killed --delete-uploaded"));
    crawl.until("warning", || crawl.has_said("it will be tried again"));
    rig.bucket.set(Fault::None);
    crawl.until("deletion", || rig.finished("out").len() == 5 && rig.local().is_empty());
    assert!(crawl.has_said("Uploading works again"));
    crawl.kill();
    drop(held);

    // Starting over would give new files the names of the deleted ones.
    fs::rename(rig.lab.path("out/state"), rig.lab.path("state")).unwrap();
    rig.crawl("").exits(1).complains("is missing");
    fs::remove_dir_all(rig.lab.path("out/state")).unwrap();
    fs::rename(rig.lab.path("state"), rig.lab.path("out/state")).unwrap();
    rig.crawl("").exits(0).says("7 no longer on this disk");
    rig.assert_stored("out", "killed");
    assert_eq!(rig.lab.requests("a.test/p1").len(), 1);
}

#[test]
fn a_warc_that_a_crash_left_open_waits_for_the_resumed_harvest() {
    let rig = Rig::new();
    let crawl = rig.lab.crawl_up_to("a.test/p2", "http://a.test/");
    rig.messor("upload out --to s3://web/open").exits(1).complains("already running");
    crawl.kill();
    rig.messor("upload out --to s3://web/open --delete-uploaded").exits(1).says("Not uploaded: 1 open WARC");
    rig.crawl("--upload s3://web/open").exits(0).says("1 of 1");
    rig.assert_stored("out", "open");
}

#[test]
fn nothing_is_deleted_that_does_not_read_back_as_the_manifest_says() {
    let rig = Rig::new();
    rig.lab.route("a.test/p0", Reply::bytes("image/png", noise("p0", 50_000)));
    rig.lab.crawl("http://a.test/");
    rig.bucket.set(Fault::Garbles);
    let upload = rig.lab.start(rig.bucket.messor(), "upload out --to s3://web/garbled --delete-uploaded");
    upload.until("warning", || upload.has_said("reads back with another SHA-256"));
    upload.signal("TERM").exits(143).says("0 of 1");
    rig.lab.assert_whole(4);

    rig.bucket.set(Fault::None);
    rig.lab.crawl("http://a.test/");
    let damaged = rig.local().remove(0);
    fs::write(rig.lab.path(&damaged), "rotten").unwrap();
    let ran = rig.messor("upload out --to s3://web/garbled --delete-uploaded").exits(1);
    ran.says("1 of 2").complains("its SHA-256 differs from the manifest's");
    assert_eq!(rig.local(), [damaged]);
    assert!(rig.bucket.get(&format!("garbled/{}", rig.finished("out")[0])).unwrap().len() > 50_000);
}

#[test]
fn a_large_warc_goes_in_parts_and_over_connections_that_break() {
    let rig = Rig::new();
    rig.lab.route("a.test/p0", Reply::bytes("video/mp4", noise("film", 17 << 20)));
    rig.bucket.set(Fault::BreaksAfter(3 << 20));
    let ran = rig.crawl("http://a.test/ --upload s3://web/large").exits(0);
    assert!(rig.bucket.is_clear() && !ran.err.contains("warning"), "{}", ran.err);
    let path = rig.finished("out").remove(0);
    assert!(rig.bucket.get(&format!("large/{path}")) == fs::read(rig.lab.path("out").join(path)).ok());
}

#[test]
fn the_browser_reads_captures_whose_warc_is_gone() {
    let rig = Rig::new();
    rig.lab.page("a.test/", "<script src=/app.js></script><a href=/p0>more</a>");
    rig.lab.serve("a.test/app.js", "text/javascript", "fetch(location.pathname + (6 * 7))");
    rig.lab.page("a.test/late", "<script src=/app.js></script>");
    let (release, held) = std::sync::mpsc::channel::<()>();
    let held = std::sync::Mutex::new(held);
    rig.lab.route_with("a.test/p0", move |_| (held.lock().unwrap().recv(), Reply::html("<a href=/late>")).1);
    let crawl =
        rig.start_crawl(&format!("{SMALL} --browser always --upload s3://web/browser --delete-uploaded"));
    crawl.until("request", || !rig.lab.requests("a.test/p0").is_empty());
    let asked = rig.lab.web.log().len();
    crawl.until("deletion", || rig.finished("out").len() + 1 >= asked && rig.local().is_empty());
    drop(release);
    crawl.wait().exits(0);
    rig.lab.assert_outcome("a.test/late42", "archived");
    assert_eq!(rig.lab.requests("a.test/app.js").len(), 1);
}

#[test]
fn refusals_are_named_without_the_secrets() {
    let rig = Rig::new();
    rig.lab.crawl("http://a.test/");
    let first_warning = |command, text: &str| {
        let upload = rig.lab.start(command, "upload out --to s3://web/refused");
        upload.until("warning", || upload.has_said("tried again"));
        let ran = upload.signal("INT").exits(130).complains(text);
        let said = ran.out + &ran.err;
        assert!([KEY, SECRET, "hush", "X-Amz"].iter().all(|secret| !said.contains(secret)), "{said}");
    };
    let mut wrong = rig.bucket.messor();
    wrong.env("AWS_SECRET_ACCESS_KEY", "hush");
    first_warning(wrong, "403 SignatureDoesNotMatch");

    // Like Amazon's, this error page quotes the request.
    let tls = Web::start_tls(Certificate::Trusted, Protocol::Tls13);
    tls.route_with("*", "*", |request| {
        Reply::text(format!("<Code>ExpiredToken</Code><Message>{}</Message>", request.path)).with_status(400)
    });
    let endpoint = format!("https://me:hush@localhost:{}", tls.port());
    first_warning(messor_with(&endpoint), "certificate");
    rig.lab.write("ca.pem", &ca_pem());
    let mut trusting = messor_with(&endpoint);
    trusting.envs([("AWS_CA_BUNDLE", "ca.pem"), ("AWS_SESSION_TOKEN", "hush")]);
    first_warning(trusting, "400 ExpiredToken");
    assert!(tls.log()[0].path.contains("X-Amz-Security-Token=hush"));
}

#[test]
fn wrong_settings_are_refused_before_anything_is_made() {
    let lab = Lab::new();
    lab.site("a.test", 1);
    let endpoint = format!("http://{}", lab.web.address());
    let cases = [
        ("--upload web/prefix", ("AWS_REGION", "eu-west-1"), "expected s3://bucket/prefix"),
        ("--delete-uploaded", ("AWS_REGION", "eu-west-1"), "needs --upload"),
        ("--upload s3://web", ("AWS_SECRET_ACCESS_KEY", " "), "AWS_SECRET_ACCESS_KEY is not set"),
        ("--upload s3://web", ("AWS_ENDPOINT_URL", "127.0.0.1"), "AWS_ENDPOINT_URL is not a URL"),
        ("--upload s3://web", ("AWS_CA_BUNDLE", "absent.pem"), "AWS_CA_BUNDLE absent.pem"),
    ];
    for (options, (name, value), complaint) in cases {
        let mut messor = messor_with(&endpoint);
        messor.env(name, value);
        let crawl = lab.start(messor, &lab.crawl_arguments(&format!("http://a.test/ {options}")));
        crawl.wait().exits(2).complains(complaint);
        assert!(!lab.path("out").exists());
    }
    lab.write("job.toml", "upload = 's3://web'\ndelete-uploaded = true");
    let crawl = lab.crawl_arguments("http://a.test/ --config job.toml --upload none");
    lab.start(messor_with(&endpoint), &crawl).wait().exits(0);
    lab.assert_whole(2);
    lab.start(messor_with(&endpoint), "upload out").wait().exits(2).complains("give --to");
}
