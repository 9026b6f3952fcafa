use messor_fetch::CookieJar;

fn store(jar: &mut CookieJar, url: &str, set_cookie: impl AsRef<[u8]>) -> bool {
    jar.store(&url.parse().unwrap(), [set_cookie.as_ref()].into_iter())
}

fn header(jar: &CookieJar, url: &str) -> String {
    jar.header(&url.parse().unwrap()).unwrap_or_default().escape_ascii().to_string()
}

#[test]
fn cookies_go_back_where_they_belong_also_after_a_restart() {
    let cases: &[(&[u8], &str, &str)] = &[
        (b"a=1", "http://www.a.test:81/dir/other", "a=1"),
        (b"a=1", "http://www.a.test/", ""),
        (b"seen; Path=/", "http://www.a.test/", "seen"),
        (b"; Path=/", "http://www.a.test/", ""),
        (b"a=1", "http://sub.www.a.test/dir/", ""),
        (b"a=1; Domain=.A.test; Path=/", "http://b.a.test/", "a=1"),
        (b"a=1; Domain=test; Path=/", "http://www.a.test/", ""),
        (b"a=1; Domain=b.test; Path=/", "http://b.test/", ""),
        (b"a=1; Secure", "http://www.a.test/dir/", ""),
        (b"a=1; Secure; HttpOnly", "https://www.a.test/dir/", "a=1"),
        (b"a=1; Max-Age=99999999999999999999", "http://www.a.test/dir/", "a=1"),
        (b"a=1; Max-Age=-1", "http://www.a.test/dir/", ""),
        (b"a=1; Expires=Thu, 01-Jan-1970 00:00:01 GMT", "http://www.a.test/dir/", ""),
        (b"a=\"b=%20\"", "http://www.a.test/dir/", "a=\\\"b=%20\\\""),
        (b"a=\xe9voil\xc3\xa0", "http://www.a.test/dir/", "a=\\xe9voil\\xc3\\xa0"),
        (b"a=1\r\nX: 1", "http://www.a.test/dir/", ""),
    ];
    for &(set_cookie, url, expected) in cases {
        let mut jar = CookieJar::default();
        store(&mut jar, "https://www.a.test/dir/page", set_cookie);
        assert_eq!(header(&jar, url), expected, "{}", set_cookie.escape_ascii());
        assert_eq!(CookieJar::from_bytes(&jar.to_bytes()), jar);
    }
    assert_eq!(CookieJar::from_bytes(b"\xff\tjunk"), CookieJar::default());
}

#[test]
fn changes_are_reported_and_longer_paths_come_first() {
    let mut jar = CookieJar::default();
    let steps = [
        ("a=1", true, "a=1"),
        ("a=1; Path=/", false, "a=1"),
        ("b=1", true, "a=1; b=1"),
        ("a=2", true, "a=2; b=1"),
        ("c=1; Path=/dir", true, "c=1; a=2; b=1"),
        ("a=; Max-Age=0", true, "c=1; b=1"),
        ("a=; Max-Age=0", false, "c=1; b=1"),
    ];
    for (set_cookie, changed, expected) in steps {
        assert_eq!(store(&mut jar, "http://a.test/", set_cookie), changed, "{set_cookie}");
        assert_eq!(header(&jar, "http://a.test/dir/"), expected);
    }
}

#[test]
fn a_flood_keeps_the_newest_within_bounds() {
    let mut jar = CookieJar::default();
    store(&mut jar, "http://quiet.a.test/", "kept=1");
    for number in 0..200 {
        store(&mut jar, "http://a.test/", format!("c{number}={}", "x".repeat(1000)));
    }
    let sent = header(&jar, "http://a.test/");
    assert!(sent.len() <= 8000 && sent.contains("c199="));
    assert_eq!(header(&jar, "http://quiet.a.test/"), "kept=1");
    for number in 0..200 {
        store(&mut jar, &format!("http://h{number}.a.test/"), format!("c={}", "x".repeat(1000)));
    }
    assert!(jar.to_bytes().len() < 140_000);
}
