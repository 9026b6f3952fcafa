//! One URL, or one reader of the output, costs no more than itself.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::lab::*;

#[test]
fn a_sitemap_url_of_any_length_is_accounted_for() {
    let lab = Lab::new();
    lab.site("a.test", 2);
    let [long, too_long] = [12_000, 1_200_000].map(|length| format!("maps.test/{}", "a".repeat(length)));
    lab.serve(
        "a.test/robots.txt",
        "text/plain",
        &format!("Sitemap: http://{too_long}\nSitemap: http://{long}"),
    );
    lab.crawl("http://a.test/");
    lab.assert_asked(&format!("a.test/ a.test/p0 a.test/p1 {long}"));
    assert_eq!(lab.status()["left_out"]["excluded"], 1);
    lab.crawl("--continue");
}

#[test]
fn a_long_url_is_not_copied_for_each_of_many_links() {
    let lab = Lab::new();
    let long = format!("a.test/{}", "a".repeat(8000));
    lab.links("a.test/", &long["a.test".len()..]);
    lab.page(&long, &links((0..1000).map(|n| format!("/p{n}"))));
    lab.crawl("http://a.test/ --max-per-site 4");
    let via = |place| lab.why(place)["via"].as_array().unwrap().last().unwrap().as_str().unwrap().to_owned();
    assert_eq!(via("a.test/p10"), format!("http://{long}"));
    assert!(via("a.test/p999").len() < 600 && via("a.test/p999").ends_with("aaa#cut"));
}

#[test]
fn output_that_nobody_reads_holds_nothing_up() {
    let lab = Lab::new();
    lab.site("a.test", 2);
    lab.write("seeds.txt", "http://a.test/\nnot a seed\n");
    let (unread, full) = std::os::unix::net::UnixStream::pair().unwrap();
    full.set_nonblocking(true).unwrap();
    while (&full).write(&[b'x'; 100]).is_ok() {}
    full.set_nonblocking(false).unwrap();
    let output = || Stdio::from(std::os::fd::OwnedFd::from(full.try_clone().unwrap()));
    let mut crawl = Command::new("timeout");
    crawl
        .args(["60", MESSOR])
        .args(lab.crawl_arguments("--seeds seeds.txt").split(' '))
        .current_dir(lab.path(""));
    assert_eq!(crawl.stdout(output()).stderr(output()).status().unwrap().code(), Some(0));
    drop(unread);
    lab.assert_whole(3);
}
