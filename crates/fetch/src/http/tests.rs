use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Ending::{self, *};
use super::Truncation::*;
use super::check::{Parsed, parse};
use super::{HeadFinder, check_framing};
use crate::Failure;

const CHUNKED: &str = "Transfer-Encoding: chunked";

/// Parses `input` whole, and checks that no single cut changes the result.
fn parse_at_every_cut(input: &[u8], max_size: Option<u64>, ending: Ending) -> Parsed {
    let whole = parse(input, std::iter::empty(), max_size, ending);
    for cut in 0..input.len() {
        assert_eq!(parse(input, [cut].into_iter(), max_size, ending), whole, "cut at {cut}");
    }
    check_framing(input);
    whole.unwrap_or_else(|| panic!("no head in {}", input.escape_ascii()))
}

fn ok(fields: &str, body: &str) -> Vec<u8> {
    format!("HTTP/1.1 200 OK\r\n{fields}\r\n\r\n{body}").into_bytes()
}

#[test]
fn bodies_end_where_they_should() {
    // Fields, body, how it ends; then payload, truncation, and whether the connection is reusable.
    let cases = &[
        ("Content-Length: 5", "hello", Silence, "hello", None, true),
        ("content-length:  005 ", "hello", Silence, "hello", None, true),
        ("Content-Length: 5, 5\r\nContent-Length: 5", "hello", Silence, "hello", None, true),
        ("Content-Length: 5\r\nConnection: x, Close", "hello", Reset, "hello", None, false),
        ("Content-Length: 0", "", Silence, "", None, true),
        ("Content-Length: 9", "hello", Close, "hello", Some(Disconnect), false),
        ("Content-Length: 9", "hello", Silence, "hello", Some(Time), false),
        ("Content-Length: 18446744073709551615", "hello", Close, "hello", Some(Disconnect), false),
        ("Content-Length: 2", "hello", Silence, "hello", None, false),
        ("Content-Length: 2", "hello", Deadline, "hello", Some(Time), false),
        ("Content-Length: 0", "hello", Close, "hello", None, false),
        ("Content-Length: 2", "he\r\nllo", Close, "he\r\nllo", None, false),
        ("Content-Length: 2", "heHT", Close, "heHT", None, false),
        ("Content-Length: 5", "hello\r\n", Close, "hello", None, false),
        ("Content-Length: 5", "helloHTTP/1.1 400 Bad\r\n\r\n", Close, "hello", None, false),
        ("Content-Length: five", "hello", Close, "hello", None, false),
        ("Content-Length: -1", "hello", Close, "hello", None, false),
        ("Content-Length: 99999999999999999999999", "hello", Close, "hello", None, false),
        ("Content-Length: 2\r\nContent-Length: 5", "hello", Silence, "hello", None, false),
        ("Content-Length: 9\r\nContent-Length: 5", "hello", Silence, "hello", None, false),
        ("Content-Length: 9\r\nContent-Length: 2", "hello", Close, "hello", Some(Disconnect), false),
        ("Content-Length: 5\r\nTransfer-Encoding: identity", "hello", Close, "hello", None, false),
        ("Server: old", "hello", Close, "hello", None, false),
        ("Server: old", "hello", Reset, "hello", Some(Disconnect), false),
        ("Server: old", "hello", Silence, "hello", Some(Time), false),
        (CHUNKED, "2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n", Silence, "hello", None, true),
        (CHUNKED, "2\nhe\n\n 003 \nllo\n0\n\n", Silence, "hello", None, true),
        (CHUNKED, "5;a=\"b\"\r\nhello\r\n0;c\r\nSum: 1\r\nB: 2\r\n\r\n", Silence, "hello", None, true),
        (CHUNKED, "5\r\nhello\r\n0\r\n", Close, "hello", None, false),
        (CHUNKED, "5\r\nhello\r\n0\r\n\r\nmore", Close, "hello", None, false),
        (CHUNKED, "5\r\nhello\r\n", Close, "hello", Some(Disconnect), false),
        (CHUNKED, "A\r\nhello", Silence, "hello", Some(Time), false),
        (CHUNKED, "2\r\nhello", Close, "hello", Some(Unspecified), false),
        (CHUNKED, "2\r\nhe\r\nzz\r\nllo", Silence, "he\r\nzz\r\nllo", Some(Unspecified), false),
        (CHUNKED, "1\r\na\r\nfffffffffffffffff", Close, "a\r\nfffffffffffffffff", Some(Unspecified), false),
        (CHUNKED, "a page, never chunked", Close, "a page, never chunked", None, false),
        ("Content-Length: 1\r\nTransfer-Encoding: Chunked", "2\r\nhe\r\n0\r\n\r\n", Close, "he", None, false),
    ];
    for &(fields, body, ending, payload, truncated, reusable) in cases {
        let Parsed { payload: found, outcome, .. } = parse_at_every_cut(&ok(fields, body), None, ending);
        let found = (str::from_utf8(&found).unwrap(), outcome.truncated, outcome.reusable);
        assert_eq!(found, (payload, truncated, reusable), "{fields:?} {body:?} {ending:?}");
    }
}

#[test]
fn the_size_limit_counts_payload_and_spares_an_exact_fit() {
    let framings = [
        ("Content-Length: 5", "hello"),
        ("Content-Length: 1", "hello"),
        ("Server: old", "hello"),
        (CHUNKED, "4\r\nhell\r\n1\r\no\r\n0\r\n\r\n"),
        (CHUNKED, "hello"),
    ];
    for (fields, body) in framings {
        for limit in 0..=5 {
            let parsed = parse_at_every_cut(&ok(fields, body), Some(limit as u64), Close);
            assert_eq!(parsed.payload, b"hello"[..limit], "{fields} {limit}");
            assert_eq!(parsed.outcome.truncated, (limit < 5).then_some(Length), "{fields} {limit}");
        }
    }
}

#[test]
fn endless_chunk_framing_is_cut_but_tiny_chunks_are_not() {
    for (start, filler) in [("1;", "x"), ("", "0"), ("", "\r\n"), ("0\r\n", "A: b\r\n")] {
        let input = ok(CHUNKED, &(start.to_owned() + &filler.repeat(300_000 / filler.len())));
        let parsed = parse(&input, std::iter::empty(), None, Close).unwrap();
        assert_eq!(parsed.outcome.truncated, Some(Length), "{filler:?}");
        assert!(parsed.block.len() < 270_000);
    }
    let input = ok(CHUNKED, &("1\r\nx\r\n".repeat(100_000) + "0\r\n\r\n"));
    assert_eq!(parse(&input, std::iter::empty(), None, Close).unwrap().outcome.truncated, None);
}

#[test]
fn sloppy_heads_are_read_and_kept_from_the_final_status_line_on() {
    let cases = [
        ("", "HTTP/1.1 200\nA: b\n\n", 200, "http/1.1"),
        ("", "http/1.0  404Gone\r\n\n", 404, "http/1.0"),
        ("", "HTTP 200 OK\r\n\r\n", 200, "http/1.0"),
        ("", "ICY 200 OK\r\nicy-br:128\r\n\r\n", 200, "http/1.0"),
        ("POLICY 404\n", "HTTP/1.1 200 OK\r\n\r\n", 200, "http/1.1"),
        ("", "HTTP/2 999 \r\n\r\n", 999, "http/1.1"),
        ("", "HTTP/1.1 101 Switching\r\n\r\n", 101, "http/1.1"),
        ("\r\n\u{feff}", "HTTP/1.1 200 OK\r\n\r\n", 200, "http/1.1"),
        ("Warning: in HTTP code\n", "HTTP/1.1 500 Oops\r\n\r\n", 500, "http/1.1"),
        (
            "HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 103\r\nLink: <a>\r\n\r\n",
            "HTTP/1.1 200 OK\r\n\r\n",
            200,
            "http/1.1",
        ),
    ];
    for (before, block, status, version) in cases {
        let parsed = parse_at_every_cut(format!("{before}{block}").as_bytes(), None, Close);
        assert_eq!((parsed.head.status, parsed.head.version), (status, version), "{block:?}");
        assert_eq!(parsed.block, block.as_bytes());
    }
}

#[test]
fn fields_are_unfolded_and_trimmed() {
    let input =
        b"HTTP/1.1 200 \xe9\r\nA : 1 \r\n\t2\r\nno colon\r\nb\xff: x\r\nB:\r\n  caf\xe9\r\na:\0x\ry\n\r\n";
    let head = parse_at_every_cut(input, None, Close).head;
    assert_eq!(head.iter().collect::<Vec<_>>(), [("A", &b"1 2"[..]), ("B", b"caf\xe9"), ("a", b"x y")]);
    assert_eq!(head.all("a").count(), 2);
}

#[test]
fn some_statuses_have_no_body() {
    for (status, reusable) in [(304, true), (204, false)] {
        let input = format!("HTTP/1.1 {status} X\r\nContent-Length: 5\r\n\r\n");
        let outcome = parse_at_every_cut(input.as_bytes(), None, Silence).outcome;
        assert_eq!((outcome.truncated, outcome.reusable), (None, reusable));
    }
}

#[test]
fn a_redirect_that_is_closed_without_the_empty_line_is_kept_as_it_came() {
    let input = b"HTTP/1.0 302 Found\r\nLocation: /new\r\n";
    let Parsed { head, block, outcome, .. } = parse_at_every_cut(input, None, Close);
    assert_eq!((head.get("location"), &*block, outcome.truncated), (Some(&b"/new"[..]), &input[..], None));
    assert_eq!(parse(input, std::iter::empty(), None, Reset), None);
}

#[test]
fn answers_without_a_head_are_told_apart() {
    let failure = |input: &str| {
        let mut finder = HeadFinder::default();
        finder
            .advance(input.as_bytes())
            .err()
            .unwrap_or_else(|| finder.finish(input.as_bytes(), Close).unwrap_err())
    };
    let cut_redirects = ["HTTP/1.1 302 Found\r\nA: b\r\n", "HTTP/1.1 302 Found\r\nLocation: /ne"];
    for input in
        ["", "HT", "HTTP/1.1 200 OK\r\nA: b\r\n", "HTTP/1.1 100 Go\r\n\r\n"].iter().chain(&cut_redirects)
    {
        assert!(matches!(failure(input), Failure::Lost(_)), "{input:?}");
    }
    let (huge, interim) =
        (format!("HTTP/1.1 200\nA: {}\n\n", "x".repeat(1 << 18)), "HTTP/1.1 100\n\n".repeat(20_000));
    let late = "x\n".repeat(600) + "HTTP/1.1 200 OK\n\n";
    for input in
        ["<html>", "SSH-2.0\r\n", "HTTP/1.1 OK\r\n\r\n", "HTTP/1.1 2000\r\n\r\n", &huge, &interim, &late]
    {
        assert!(matches!(failure(input), Failure::Protocol(_)), "{:?}", &input[..6]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_mix_of_fragments_parses_alike_at_every_cut(
        fields in prop::sample::subsequence(
            vec![CHUNKED, "Content-Length: 3", "Content-Length: 5", "Content-Length: x", " fold"], 0..3),
        body in prop::collection::vec(
            prop::sample::select(vec!["\r\n", "\n", "0", "1", "3\r\nabc", ";", " ", "HTTP/1.", "H", "z"]), 0..12),
        max_size in prop::option::of(0..8u64),
    ) {
        let input = ok(&fields.join("\r\n"), &body.concat());
        prop_assert!(input.starts_with(&parse_at_every_cut(&input, max_size, Close).block));
    }

    #[test]
    fn damage_anywhere_breaks_no_invariant(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..5)) {
        let mut input = [&b"HTTP/1.1 100\n\n"[..], &ok(CHUNKED, "2;x\r\nhe\r\n3\r\nllo\r\n0\r\nA: b\r\n\r\n")].concat();
        for (place, byte) in edits {
            *place.get_mut(&mut input) = byte;
        }
        check_framing(&input);
    }

    #[test]
    fn chunks_give_back_their_payload(chunks in prop::collection::vec(prop::collection::vec(any::<u8>(), 1..20), 0..4)) {
        let mut input = ok(CHUNKED, "");
        for chunk in chunks.iter().chain([&Vec::new()]) {
            input.extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
        }
        let parsed = parse_at_every_cut(&input, None, Silence);
        prop_assert_eq!((parsed.payload, parsed.block, parsed.outcome.reusable), (chunks.concat(), input, true));
    }
}
