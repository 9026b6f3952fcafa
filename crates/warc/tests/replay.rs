//! What replay needs: POSTs under the keys that pywb looks up, and responses read back.

mod common;

use std::io::Write;

use common::{header, member};
use messor_warc::{POST_QUERY_FIELD, Reader, StoredResponse, index_file, post_query, verify_file};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use tempfile::NamedTempFile;

const FORM: &str = "application/x-www-form-urlencoded; charset=UTF-8";
const JSON: &str = "application/json";
const PARTS: &str = "multipart/form-data; boundary=B";

fn on_disk(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file
}

#[test]
fn a_body_is_spelled_as_pywb_spells_it() {
    let parts = b"--B\r\nContent-Disposition: form-data; name=\"a\"\r\n\r\n1 2\r\n\
        --B\r\nContent-Disposition: form-data; name=\"f\"; filename=\"x\"\r\n\r\n\xff\r\n--B--\r\n";
    let cases: [(&str, &[u8], &str); _] = [
        (FORM, b"", ""),
        (FORM, b"q=a+b%26%C3%A9%ff&p=2", "&q=a b&é\u{fffd}&p=2"),
        (FORM, b"a=%0D%0A%01b+", "&a=%01b"),
        (FORM, b"a=\xff", "&__wb_post_data=YT3/"),
        (JSON, br#"{"z":"a b/~","a":{"z":[true,null]},"":1}"#, "&z=a+b%2F~&z.2_=true&z.3_=null"),
        (JSON, br#"{"a":1,"b":2,"a":3}"#, "&a=3&b=2"),
        (JSON, br#"{"a":2.0,"b":1e-7,"c":-0,"d":0.25}"#, "&a=2&b=1e-07&c=0&d=0.25"),
        (JSON, br#"{"a":123456789012345678901}"#, "&a=123456789012345678901"),
        (JSON, b"[1]", ""),
        (JSON, b"{", ""),
        ("text/plain;charset=UTF-8", br#" {"page": 2} "#, "&page=2"),
        ("text/plain", b"hello", "&__wb_post_data=aGVsbG8="),
        ("", b"{}", "&__wb_post_data=e30="),
        (PARTS, parts, "&a=1+2&f=%FF"),
        ("multipart/form-data", b"a", "&__wb_post_data=YQ=="),
    ];
    for (media_type, body, rest) in cases {
        assert_eq!(post_query(media_type, body), format!("__wb_method=POST{rest}"));
    }
}

#[test]
fn long_and_deep_bodies_give_short_queries() {
    let repeated_name = format!("{{\"{}\":[{}0]}}", "n".repeat(50_000), "0,".repeat(50_000));
    for (media_type, body) in [(FORM, "é".repeat(5000)), ("", "a".repeat(5000)), (JSON, repeated_name)] {
        let query = post_query(media_type, body.as_bytes());
        assert_eq!(query.chars().count(), "__wb_method=POST&".len() + 4096, "{media_type}");
    }
    let deep = format!("{}1{}", "{\"a\":".repeat(5000), "}".repeat(5000));
    assert_eq!(post_query(JSON, deep.as_bytes()), "__wb_method=POST");
}

#[test]
fn a_post_is_indexed_under_its_body() {
    let cases = [
        ("http://a.test/api", "Q=a+b", "test,a)/api?__wb_method=post&q=a%20b ", "Q=a b"),
        ("http://a.test/api?z=1", "", "test,a)/api?__wb_method=post&z=1 ", ""),
    ];
    for (url, form, key, spelled) in cases {
        let header = header("response", url).field(POST_QUERY_FIELD, post_query(FORM, form.as_bytes()));
        let file = on_disk(&member(header, b"HTTP/1.1 200 OK\r\n\r\n"));
        let (mut indexed, mut verified) = (Vec::new(), Vec::new());
        index_file(file.path(), |entry| entry.write_line("f", &mut indexed)).unwrap();
        verify_file(file.path(), |entry| entry.write_line("f", &mut verified)).unwrap();
        assert_eq!(indexed, verified);
        let line = String::from_utf8(indexed).unwrap();
        let end = format!("\"f\", \"requestBody\": \"{spelled}\", \"method\": \"POST\"}}\n");
        assert!(
            line.starts_with(key) && line.contains(&format!("\"{url}\"")) && line.ends_with(&end),
            "{line}"
        );
    }
}

#[test]
fn a_response_is_read_back_from_a_growing_file() {
    let chunked = "Transfer-Encoding: chunked";
    let cases = [
        ("A: b", "5\r\nhello", "5\r\nhello"),
        (chunked, "2;x\r\nhe\r\n3\r\nllo\r\n0\r\nA: b\r\n\r\n", "hello"),
        (chunked, "2\r\nhe\r\n9\r\nllo", "hello"),
        (chunked, "2\r\nhe\r\nllo", "he\r\nllo"),
        (chunked, "hello", "hello"),
    ];
    let other = member(header("request", "http://a.test/"), b"GET / HTTP/1.1\r\n\r\n");
    for (field, body, payload) in cases {
        let block = [
            b"HTTP/1.1 404 No\r\nX: \xe9\r\nY: \xc3\xa9\r\n",
            field.as_bytes(),
            b"\r\n\r\n",
            body.as_bytes(),
        ];
        let record = member(header("response", "http://a.test/"), &block.concat());
        let file = [&other, &record, &record[..record.len() - 4]].concat();
        let read = |offset: u64, limit| {
            StoredResponse::read(file.get(offset as usize..).unwrap_or_default(), offset, limit)
        };
        for limit in (0..10).chain([usize::MAX]) {
            let response = read(other.len() as u64, limit).unwrap();
            assert_eq!(response.status, 404);
            assert_eq!(response.headers[..2], [("X".into(), vec![0xe9]), ("Y".into(), "é".into())]);
            assert_eq!(response.payload, payload.as_bytes()[..limit.min(payload.len())], "{body}");
        }
        for offset in [0, 1, other.len() + record.len(), 1 << 20].map(|offset| offset as u64) {
            assert_eq!(read(offset, 100).unwrap_err().offset, offset);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_query_survives_a_header(
        media_type in select(&[FORM, JSON, PARTS, "text/plain"]),
        body in "(.|[ +\t\r\n\u{b}\u{c}\u{85}\u{2028}{}\\[\\]:,\"]|%[0-28c][0-9a-f]|--B|\r\n){0,12}",
    ) {
        let query = post_query(media_type, body.as_bytes());
        let record = member(header("response", "http://a.test/").field(POST_QUERY_FIELD, &query), b"");
        let mut reader = Reader::new(&record[..]);
        let record = reader.next_record().unwrap().unwrap();
        prop_assert_eq!(record.field(POST_QUERY_FIELD), Some(query.as_str()));
    }
}
