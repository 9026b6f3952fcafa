//! What is written reads back, and is spelled as other tools expect.

mod common;

use std::io::Read;

use common::{header, member};
use messor_warc::{Digest, Encoder, Hasher, IndexEntry, Reader, RecordId, merge_sorted, surt, write_field};

fn noise(length: usize) -> Vec<u8> {
    (0u32..).flat_map(|n| Digest::of(&n.to_le_bytes()).as_bytes()).take(length).collect()
}

#[test]
fn digests_and_ids_have_their_usual_spelling() {
    assert_eq!(Digest::of(b"").to_string(), "sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ");
    let mut hasher = Hasher::new();
    std::io::copy(&mut b"ab".chain(&b"c"[..]), &mut hasher).unwrap();
    assert_eq!(hasher.finish(), Digest::of(b"abc"));

    let id = RecordId::new();
    assert!(id.to_string().starts_with("<urn:uuid:"));
    assert_eq!(id.to_string().parse(), Ok(id));
    assert_ne!(id, RecordId::new());
    assert!("<urn:uuid:1>".parse::<RecordId>().is_err());
}

#[test]
fn text_cannot_leave_its_field() {
    let mut out = Vec::new();
    write_field(&mut out, "a:\n", "é\r\nWARC-Type: x\0\u{85}");
    assert_eq!(String::from_utf8(out).unwrap(), "a%3A%0A: é%0D%0AWARC-Type: x%00%C2%85\r\n");
}

#[test]
fn blocks_read_back_and_shrink_if_they_can() {
    let cases = [
        (vec![], 400),
        (b"text ".repeat(300_000), 30_000),
        ((0..=255).cycle().take(100_000).collect(), 3000),
        ([noise(20_000), vec![0; 80_000]].concat(), 22_000),
        (noise(100_000), 100_500),
    ];
    for (block, most) in cases {
        let header = header("resource", "http://a.test/");
        let (digest, mut streamed) = (Digest::of(&block), Vec::new());
        Encoder::new()
            .encode_stream(header.clone(), digest, block.len() as u64, &block[..], &mut streamed)
            .unwrap();
        for file in [member(header, &block), streamed] {
            assert!(file.len() < most, "{} bytes took {}", block.len(), file.len());
            let mut reader = Reader::new(&file[..]);
            let mut record = reader.next_record().unwrap().unwrap();
            assert_eq!(record.field("warc-date"), Some("2026-03-04T05:06:07Z"));
            assert_eq!(record.field("WARC-Block-Digest"), Some(digest.to_string().as_str()));
            let mut read = Vec::new();
            record.read_to_end(&mut read).unwrap();
            assert!(read == block);
            assert_eq!(record.finish(), Ok(Some(file.len() as u64)));
        }
    }
}

#[test]
fn a_short_stream_is_an_error() {
    let header = header("resource", "http://a.test/");
    let error =
        Encoder::new().encode_stream(header, Digest::of(b"abc"), 3, &b"ab"[..], Vec::new()).unwrap_err();
    assert!(error.to_string().contains("2 of 3"));
}

#[test]
fn keys_are_those_of_replay_tools() {
    let id = "0123456789abcdef0123456789ABCDEF";
    let cases = [
        ("https://u:p@WWW2.Example.test:443/A/b/../C/?z=1&A=2#f", "test,example)/a/c?a=2&z=1"),
        ("http://127.0.0.1:8080/x", "1,0,0,127:8080)/x"),
        ("http://[::1]:8080/", "::1:8080)/"),
        ("http://0177.1/", "1,0,0,127)/"),
        ("http://a.test", "test,a)/"),
        ("http://a.test/?", "test,a)/"),
        ("http://a.test/x?a-b=1&a=2&a", "test,a)/x?a&a=2&a-b=1"),
        ("http://a.test/../a//b/./%2541 é%23", "test,a)/../a/b/a%20%c3%a9%23"),
        ("http://Bücher.straße.test./", "test,strasse,xn--bcher-kva)/"),
        (&format!("http://a.test/x?a=1&PHPSESSID={id}"), "test,a)/x?&a=1"),
        (&format!("http://a.test/x?jsessionid={id}&b"), "test,a)/x?b"),
        ("http://a.test/x?CFID=1&CFTOKEN=2", "test,a)/x"),
        (&format!("http://a.test/(S({}))/p.aspx", &id[..24]), "test,a)/p.aspx"),
        ("dns:www.a.test", "dns:www.a.test"),
        ("http://a.test:x/a b", "http://a.test:x/a%20b"),
        ("", "-"),
    ];
    for (url, key) in cases {
        assert_eq!(surt(url), key, "{url}");
    }
}

#[test]
fn an_index_line_is_ascii_json() {
    let entry = IndexEntry {
        url: "http://a.test/é\"".to_owned(),
        date: "2024-01-02T03:04:05.9Z".parse().unwrap(),
        mime: Some("text/plain".to_owned()),
        status: Some(200),
        digest: None,
        post_query: None,
        is_granted: false,
        offset: 7,
        length: 420,
    };
    let mut line = Vec::new();
    entry.write_line("a.warc.gz", &mut line);
    let expected = concat!(
        r#"test,a)/%c3%a9" 20240102030405 {"url": "http://a.test/\u00e9\"", "mime": "text/plain", "#,
        r#""status": "200", "length": "420", "offset": "7", "filename": "a.warc.gz"}"#,
        "\n"
    );
    assert_eq!(String::from_utf8(line).unwrap(), expected);
}

#[test]
fn many_files_merge_and_an_unsorted_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let files: Vec<_> = (0..1000).map(|n| folder.path().join(format!("{n}.cdxj"))).collect();
    for (n, file) in files.iter().enumerate() {
        std::fs::write(file, format!("{:03}\nshared", 999 - n)).unwrap();
    }
    let mut out = Vec::new();
    merge_sorted(&files, folder.path(), &mut out).unwrap();
    let expected: String = (0..1000).map(|n| format!("{n:03}\n")).collect();
    assert_eq!(String::from_utf8(out).unwrap(), expected + "shared\n");

    std::fs::write(&files[7], "b\na\n").unwrap();
    let error = merge_sorted(&files, folder.path(), Vec::new()).unwrap_err();
    assert!(error.to_string().ends_with("7.cdxj: not sorted"), "{error}");
}
