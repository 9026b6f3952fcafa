//! The last line is a path, and what comes before it a robots.txt.
#![no_main]

use messor_courtesy::Robots;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (body, path) = input.split_at(input.iter().rposition(|&byte| byte == b'\n').unwrap_or(0));
    let path = format!("/{}", String::from_utf8_lossy(path).trim());
    let robots = Robots::parse(body, "messor");
    assert!(robots.allows("/robots.txt"));
    // Another crawler's group, which must start with a rule to end the last one, changes nothing.
    let longer = Robots::parse(&[body, b"\nAllow:\nUser-agent: other\nDisallow: /"].concat(), "messor");
    assert_eq!(robots.allows(&path), longer.allows(&path));
});
