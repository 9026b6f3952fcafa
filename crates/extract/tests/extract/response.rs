use messor_extract::{Role, decode, wants_body};

use crate::{Response, gzip, of_type, read_all, url, zlib};

#[test]
fn headers_name_urls() {
    let cases: [(u16, &str, &[u8], &str); 8] = [
        (302, "Location", b"/bl\xc3\xa5 \xe5#x", "R:/bl%C3%A5%20%E5"),
        (301, "location", b"mailto:a@b.test", "L:/body"),
        (201, "Location", b"/new", "L:/new L:/body"),
        (200, "Content-Location", b"doc.da", "L:/d/doc.da L:/body"),
        (200, "Refresh", b"1;url=/new", "L:/new L:/body"),
        (200, "Link", b"</a,b>; title=\"x, <y>\"; rel=preload, </p2>; REL=\"next\"", "E:/a,b L:/p2 L:/body"),
        (200, "Link", b"<http://b.test>; rel=preconnect", "L:/body"),
        (200, "SourceMap", b"/a.map", "L:/body"),
    ];
    for (status, name, value, wanted) in cases {
        let response = Response { status, headers: &[(name, value)], ..of_type("text/html") };
        assert_eq!(response.urls("<a href=/body>"), wanted, "{name}");
    }
}

#[test]
fn robots_tags_for_other_crawlers_are_ignored() {
    for (value, nofollow) in
        [("noindex, nofollow", true), ("otherbot: nofollow", false), ("messor: nofollow", true)]
    {
        let response = Response { headers: &[("X-Robots-Tag", value.as_bytes())], ..of_type("image/png") };
        assert_eq!(response.extract("").nofollow, nofollow, "{value}");
    }
}

#[test]
fn wrong_and_missing_types_are_sniffed() {
    let cases = [
        ("", "/x", Role::Any, "<p><a href=/a>", "L:/a"),
        ("text/plain", "/x", Role::Any, "<!DOCTYPE html><a href=/a>", "L:/a"),
        ("text/html", "/x", Role::Any, "Warning\0: <a href=/a>", "L:/a"),
        ("text/html", "/x", Role::Any, "{ \"image\": \"/a.png\"}", "G:/a.png"),
        ("text/html", "/x", Role::Style, "a{b:url(/a)}", "E:/a"),
        ("text/plain", "/x", Role::Script, "fetch('/a')", "E:/a"),
        ("text/html", "/x", Role::Script, "<html><a href=/a>", "L:/a"),
        ("application/octet-stream", "/x.css", Role::Any, "a{b:url(/a)}", "E:/a"),
        ("text/plain", "/x", Role::Any, "<a href=/a>", ""),
    ];
    for (media_type, path, role, body, wanted) in cases {
        assert_eq!(Response { path, role, ..of_type(media_type) }.urls(body), wanted, "{media_type} {body}");
    }
}

#[test]
fn bodies_without_urls_are_not_wanted() {
    let cases: [(&str, &str, Role, &[u8], bool); 9] = [
        ("image/png", "/a", Role::Any, b"\x89PNG\r\n\x1a\n\0", false),
        ("text/html", "/a", Role::Any, b"\x89PNG\r\n\x1a\n\0", false),
        ("video/mp4", "/a", Role::Any, b"", false),
        ("application/octet-stream", "/a.iso", Role::Any, b"\0\0\0", false),
        ("application/gzip", "/a.tar.gz", Role::Any, b"\x1f\x8b\x08", false),
        ("application/gzip", "/a.gz", Role::Sitemap, b"\x1f\x8b\x08", true),
        ("application/octet-stream", "/a", Role::Any, b"%PDF-1.7", true),
        ("image/svg+xml", "/a", Role::Any, b"<svg", true),
        ("text/html", "/a", Role::Any, b"", true),
    ];
    for (media_type, path, role, start, wanted) in cases {
        let headers = [("content-type", media_type.as_bytes())];
        assert_eq!(wants_body(&headers, &url(path), role, start), wanted, "{media_type} {path}");
    }
}

fn decoded(coding: &str, body: &[u8], limit: usize) -> (Vec<u8>, Option<&'static str>) {
    let (plain, note) = decode(&[("Content-Encoding", coding.as_bytes())], body, limit);
    (plain.into_owned(), note)
}

#[test]
fn content_encodings() {
    let text = b"<p>hello";
    let raw = read_all(flate2::read::DeflateEncoder::new(&text[..], flate2::Compression::fast()));
    // One uncompressed meta-block of eight bytes, then the last, empty one.
    let brotli = [b"\x70\x00\x10", &text[..], b"\x03"].concat();
    let cases = [
        ("GZIP", [gzip("<p>"), gzip("hello")].concat()),
        ("deflate", zlib(text)),
        ("deflate", raw),
        ("br", brotli.clone()),
        ("zstd", zstd::encode_all(&text[..], 1).unwrap()),
        ("br, identity, gzip", gzip(brotli)),
        ("gzip, gzip", gzip(gzip(text))),
        ("gzip,deflate, zstd", zstd::encode_all(&zlib(gzip(text))[..], 1).unwrap()),
        ("br", gzip(text)),
        ("gzip", zstd::encode_all(&text[..], 1).unwrap()),
    ];
    for (coding, body) in cases {
        assert_eq!(decoded(coding, &body, 99), (text.to_vec(), None), "{coding}");
        assert_eq!(decoded(coding, text, 8), (text.to_vec(), Some("not-compressed")), "{coding}");
    }
}

#[test]
fn codings_stack_across_header_lines_and_under_any_limit() {
    let text: String = (0..9000).map(|number| format!("{number} ")).collect();
    let inner = zstd::encode_all(text.as_bytes(), 1).unwrap();
    let headers: [(&str, &[u8]); 3] = [
        ("Transfer-Encoding", b"gzip, chunked"),
        ("Content-Encoding", b"zstd"),
        ("content-encoding", b"deflate"),
    ];
    let body = gzip(zlib(&inner));
    assert_eq!(decode(&headers, &body, 1 << 20), (text.as_bytes().into(), None));
    assert_eq!(decode(&headers, &body, 7).0, &b"0 1 2 3"[..]);

    let unreadable_yet = [("content-type", &b"application/zip"[..]), ("content-encoding", b"zstd")];
    assert!(wants_body(&unreadable_yet, &url("/a"), Role::Any, &inner[..1024]));
}

#[test]
fn robots_directives_count_if_they_are_for_all_or_for_our_name() {
    let ours = Response { robots_agent: "LibraryBot", ..of_type("text/html") };
    let cases = [
        ("librarybot: nofollow", true),
        ("librarybot: max-snippet: 0, nofollow", true),
        ("other: noindex, LIBRARYBOT:none", true),
        ("unavailable_after: Friday, 25-Jun-10 15:00:00 GMT, nofollow", true),
        ("messor: nofollow", false),
        ("noarchive, other: noindex, nofollow", false),
        ("librarybot: noarchive, other: nofollow", false),
        ("max-image-preview: none", false),
    ];
    for (directives, nofollow) in cases {
        let headers = [("X-Robots-Tag", directives.as_bytes())];
        assert_eq!(Response { headers: &headers, ..ours }.extract("").nofollow, nofollow, "{directives}");
    }
    for (name, nofollow) in [("robots", true), ("librarybot", true), ("messor", false), ("''", false)] {
        assert_eq!(ours.extract(format!("<meta name={name} content=nofollow>")).nofollow, nofollow, "{name}");
    }
}

#[test]
fn bombs_stop_and_damage_keeps_what_came_before() {
    let bomb = gzip(vec![b'a'; 1 << 20]);
    assert_eq!(decoded("gzip", &bomb, 5), (b"aaaaa".to_vec(), Some("body-too-large")));
    assert_eq!(decoded("", b"abcdef", 5), (b"abcde".to_vec(), Some("body-too-large")));

    let text: String = (0..2000).map(|number| format!("{number} ")).collect();
    let whole = gzip(&text);
    let mut wrong_checksum = whole.clone();
    wrong_checksum[whole.len() - 6] ^= 1;
    let mut garbled = whole.clone();
    garbled.truncate(whole.len() * 3 / 4);
    garbled.extend([0xff; 64]);
    for body in [&whole[..whole.len() * 3 / 4], &wrong_checksum, &garbled] {
        let (plain, note) = decoded("gzip", body, 1 << 20);
        assert!(plain.starts_with(&text.as_bytes()[..text.len() / 2]), "{} bytes", plain.len());
        assert_eq!(note, Some("corrupt-compression"));
    }
}
