//! Job files, presets and overrides.

use crate::lab::{Lab, ms, shortest_gap, sorted};

#[test]
fn flags_beat_the_file_and_the_file_beats_the_preset() {
    let lab = Lab::new();
    lab.links("a.test/", "//sub.a.test/");
    let job = "preset = 'national'\ncontact = 'https://library.test'\nmax-hops = 5\nmax-per-site = 50\nurls = 'http://a.test/'";
    lab.write("job.toml", job);
    lab.crawl("--config job.toml --max-per-site 70");
    lab.assert_asked("a.test/ sub.a.test/");
    let in_force = lab.read(&lab.harvest_file("job.toml"));
    for line in ["max-per-site = 70", "max-hops = 5", "max-size = \"100MB\"", "max-sites-per-domain = 1000"] {
        assert!(in_force.lines().any(|recorded| recorded == line), "{line} in {in_force}");
    }
}

#[test]
fn the_national_preset_pauses_ten_seconds_and_needs_a_contact() {
    let lab = Lab::new();
    let crawl = "crawl http://a.test/ --out out --preset national --resolve *.test=127.0.0.1 --max-time 1ms";
    lab.messor(crawl).exits(2).complains("--contact");
    lab.messor(&format!("{crawl} --contact https://library.test")).exits(0);
    assert!(lab.read(&lab.harvest_file("job.toml")).contains("\ndelay = \"10s\""));
}

#[test]
fn a_harvests_job_file_repeats_it() {
    let lab = Lab::new();
    lab.site("a.test", 6);
    lab.site("b.test", 6);
    lab.write("job.toml", "user-agent = 'Quoted \"bot\" \\ 1.0'\n[sites.\"b.test\"]\nmax-hops = 0");
    lab.crawl(r"http://a.test/ b.test/ --config job.toml --exclude p[12]$ --max-size 1KiB --timeout 90s");
    let (first, job) = (sorted(lab.asked()), lab.harvest_file("job.toml"));
    lab.web.take_log();
    lab.messor(&format!("crawl --config {job} --out again")).exits(0);
    assert_eq!((sorted(lab.asked()), first.len()), (first, 6));
    assert_eq!(lab.web.log()[0].header("user-agent"), Some(r#"Quoted "bot" \ 1.0"#));
    assert_eq!(lab.read(&format!("{}/job.toml", lab.list("again/harvests")[0])), lab.read(&job));
}

#[test]
fn paths_in_a_job_file_are_relative_to_it() {
    let lab = Lab::new();
    lab.page("a.test/", "");
    std::fs::create_dir(lab.path("jobs")).unwrap();
    lab.write("jobs/list.txt", "http://a.test/");
    lab.write(
        "jobs/job.toml",
        "seeds = 'list.txt'\nout = '../out'\ndelay = 0\nresolve = ['*.test=127.0.0.1']",
    );
    lab.messor("crawl --config jobs/job.toml --min-free-space 0").exits(0);
    lab.assert_whole(1);
}

#[test]
fn a_site_can_have_rules_of_its_own() {
    let lab = Lab::new();
    let job = "[sites.\"www.slow.test\"]\ndelay = '80ms'\n[sites.\"*.ours.test\"]\nrobots = 'ignore'\n\
               [sites.\"big.test\"]\nmax-per-site = 'none'";
    lab.write("job.toml", job);
    lab.serve("*.ours.test/robots.txt", "text/plain", "User-agent: *\nDisallow: /");
    ["slow.test", "wiki.ours.test", "big.test"].iter().for_each(|host| lab.site(host, 8));
    lab.crawl("http://slow.test/ http://wiki.ours.test/ http://big.test/ --config job.toml --max-per-site 5");
    assert_eq!(["slow.test", "wiki.ours.test", "big.test"].map(|host| lab.web.paths(host).len()), [5, 5, 11]);
    assert!(shortest_gap(lab.web.log().into_iter().filter(|request| request.host == "slow.test")) >= ms(80));
}

#[test]
fn a_mistake_is_wrong_usage_and_leaves_no_folder() {
    let lab = Lab::new();
    for (job, place, advice) in [
        ("retries = 1\nmax-per-sight = 5", "job.toml: line 2", "max-per-site"),
        ("scope = 'domian'", "job.toml: line 1", "domain"),
        ("\n\ntimeout = 'soon'", "job.toml: line 3", "10s"),
        ("[sites.\"a.test\"]\nmax-hop = 1", "job.toml: line 2", "max-hops"),
        ("retries = ", "job.toml: line 1", "retries"),
    ] {
        lab.write("job.toml", job);
        lab.try_crawl("http://a.test/ --config job.toml").exits(2).complains(place).complains(advice);
    }
    for option in [
        "--delay 5",
        "--max-size big",
        "--exclude (",
        "--resolve a.test",
        "--connections 0",
        "--timeout 0",
        "--allow-network lan",
        "--config absent.toml",
        "--ca-file absent.pem",
    ] {
        lab.try_crawl(&format!("http://a.test/ {option}")).exits(2);
        assert!(!lab.path("out").exists(), "{option}");
    }
    assert!(lab.web.log().is_empty());
}

#[test]
fn a_mistake_is_named_without_its_password() {
    let lab = Lab::new();
    for line in [
        "clutser = 'postgres://me:sesame@db.test/x'",
        "proxy = 'http://me:sesame@proxy.test'",
        "cluster = postgres://me:sesame@db",
    ] {
        lab.write("job.toml", line);
        let said = lab.try_crawl("--config job.toml").exits(2).complains("line 1").err;
        assert!(!said.contains("sesame"), "{said}");
    }
    for option in ["--upload s3://key:sesame@bucket", "--proxy http://me:sesame@proxy.test"] {
        let said = lab.try_crawl(&format!("http://a.test/ {option}")).exits(2).err;
        assert!(!said.contains("sesame"), "{said}");
    }
}
