//! Sloppy files are read, and damaged ones are told from them.

mod common;

use std::io::{Read, Write};

use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use messor_warc::{Digest, IndexEntry, Reader, Verified, index_file, verify_file};
use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use sha2::{Digest as _, Sha256};
use tempfile::NamedTempFile;

use common::{header, member};

fn on_disk(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file
}

/// Also checks that verifying and indexing agree, and that the whole file was hashed.
fn check(bytes: &[u8]) -> (Verified, Vec<IndexEntry>) {
    let (file, mut entries, mut indexed) = (on_disk(bytes), Vec::new(), Vec::new());
    let verified = verify_file(file.path(), |entry| entries.push(entry)).unwrap();
    let outcome = index_file(file.path(), |entry| indexed.push(entry));
    assert_eq!(entries, indexed);
    assert!(outcome.is_ok() || !verified.damage.is_empty());
    assert_eq!(verified.sha256, data_encoding::HEXLOWER.encode(&Sha256::digest(bytes)));
    (verified, entries)
}

fn response(block: &str, payload: &str) -> Vec<u8> {
    let header = header("response", "http://a.test/");
    member(header.field("WARC-Payload-Digest", Digest::of(payload.as_bytes())), block.as_bytes())
}

fn page() -> Vec<u8> {
    response("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n5\r\nhello\r\n0\r\n\r\n", "hello")
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn gunzip(bytes: &[u8]) -> String {
    std::io::read_to_string(MultiGzDecoder::new(bytes)).unwrap()
}

#[test]
fn sloppy_heads_verify_and_give_the_final_status() {
    let cases = [
        ("HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=x\r\n\r\n", Some(200), Some("text/html")),
        ("HTTP/1.0 404\ncontent-type:\n  a/b\nno field\n\n", Some(404), Some("a/b")),
        ("\r\n\r\nHTTP/1.1 200 OK\r\n\r\n", Some(200), None),
        ("Warning: x\n\n\u{feff}http 301 Moved\r\n \r\nA: b\r\n\r\n", Some(301), None),
        (
            "HTTP/1.1 100 Go\r\n\r\n\r\nHTTP/1.1 103\r\nContent-Type: a/b\r\n\r\nHTTP/1.1 410\r\n\r\n",
            Some(410),
            None,
        ),
        ("HTTP/1.1 0 OK\r\n\r\n", Some(0), None),
        ("HTTP/1.1 200\nno name: x\n Content-Type: a/b\n\n", Some(200), Some("a/b")),
        ("", None, None),
    ];
    for (head, status, mime) in cases {
        let (verified, entries) = check(&response(&format!("{head}\nbody\n"), "\nbody\n"));
        assert_eq!(verified.damage, [], "{head:?}");
        assert_eq!((entries[0].status, entries[0].mime.as_deref()), (status, mime), "{head:?}");
    }
}

#[test]
fn a_chunked_payload_passes_with_or_without_its_framing() {
    let cases = [
        ("2\r\nab\r\n1;x=y\r\nc\r\n0\r\nTrailer: 1\r\n\r\n", "abc"),
        ("\r\n 2 \nab\n\n0\n\n", "ab"),
        ("5\r\nab", "ab"),
        ("2\r\nab\r", "ab\r"),
        ("2\r\nab\r\n1", "ab"),
        ("2\r\nab\r\nzz\r\ncd", "ab\r\nzz\r\ncd"),
        ("2\r\nabcd\r\n0\r\n\r\n", "abcd\r\n0\r\n\r\n"),
        ("1\r\na\r\nfffffffffffffffff\r\nb", "a\r\nfffffffffffffffff\r\nb"),
        ("<p>never chunked", "<p>never chunked"),
    ];
    for (body, payload) in cases {
        let block = format!("HTTP/1.1 200 OK\r\nTransfer-Encoding: Chunked\r\n\r\n{body}");
        for (hashed, damage) in [(payload, 0), (body, 0), ("other", 1)] {
            assert_eq!(check(&response(&block, hashed)).0.damage.len(), damage, "{body:?} as {hashed:?}");
        }
    }
}

#[test]
fn digests_are_checked_in_any_spelling() {
    let of_abc = [
        "sha1:VGMT4NSHA2AWVOR6EVYXQUGCNSONBWE5",
        "SHA-1:a9993e364706816aba3e25717850c26c9cd0d89d",
        "sha1:qZk+NkcGgWq6PiVxeFDCbJzQ2J0=",
        "md5:900150983CD24FB0D6963F7D28E17F72",
        "sha256:ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0",
    ];
    for digest in of_abc {
        for (kind, block, damage) in [("resource", "abc", 0), ("resource", "abd", 1), ("revisit", "", 0)] {
            let header =
                header(kind, "urn:x").field("WARC-Payload-Digest", digest).field("WARC-Profile", "p");
            assert_eq!(check(&member(header, block.as_bytes())).0.damage.len(), damage, "{digest} {block}");
        }
    }
}

#[test]
fn damage_is_placed_and_the_records_around_it_are_kept() {
    let (sound, text) = (page(), gunzip(&page()));
    let mut bad_crc = sound.clone();
    bad_crc[sound.len() - 6] ^= 1;
    let too_short = text.replace("Content-Length: 62", "Content-Length: 50");
    let cases = [
        (bad_crc, "CRC"),
        (b"junk between members".to_vec(), "no readable gzip member"),
        (gzip(b"no record"), "a record should start here"),
        (gzip(too_short.as_bytes()), "does not end where"),
        (gzip(text.repeat(3).as_bytes()), "share one gzip member"),
        (gzip(text.replace("WARC-Date: 2026", "WARC-Date: soon").as_bytes()), "not a date"),
        (
            gzip(text.replace("WARC-Target-URI: ", "Content-Type: application/http;").as_bytes()),
            "no WARC-Target",
        ),
        (gzip(text.replace("Content-Length", "X").as_bytes()), "Content-Length is missing"),
        (gzip(format!("WARC/1.0\r\n{}", "a: b\r\n".repeat(200_000)).as_bytes()), "over 1 MiB"),
    ];
    for (middle, problem) in cases {
        let (verified, entries) = check(&[&sound[..], &middle, &sound].concat());
        let [damage] = &verified.damage[..] else { panic!("{problem}: {verified:?}") };
        assert!(damage.problem.contains(problem), "{problem}: {damage}");
        assert_eq!(damage.offset, sound.len() as u64);
        let offsets: Vec<_> = entries.iter().map(|entry| entry.offset as usize).collect();
        assert_eq!(offsets, [0, sound.len() + middle.len()], "{problem}");
    }
    let (verified, entries) = check([&text, &too_short, &text].map(String::as_str).concat().as_bytes());
    assert_eq!((verified.damage.len(), entries.len()), (1, 2));
}

#[test]
fn a_file_cut_anywhere_is_damaged() {
    for record in [page(), gunzip(&page()).into_bytes()] {
        for cut in 1..record.len() {
            let (verified, entries) = check(&[&record, &record[..cut]].concat());
            let [damage] = &verified.damage[..] else { panic!("cut at {cut}: {verified:?}") };
            assert!(damage.problem.contains("cut off"), "cut at {cut}: {damage}");
            assert_eq!((damage.offset, entries.len()), (record.len() as u64, 1));
        }
    }
}

#[test]
fn other_files_are_damage_and_the_list_is_capped() {
    for bytes in [&b""[..], b"\n\n", b"<html>\n<p>", &gzip(b"")] {
        assert_eq!(check(bytes).0.damage.len(), 1);
        assert!(index_file(on_disk(bytes).path(), drop).is_err());
    }
    let folder = tempfile::tempdir().unwrap();
    assert!(verify_file(folder.path(), drop).is_err());
    assert!(index_file(&folder.path().join("missing"), drop).is_err());

    let (verified, _) = check(&response("x", "y").repeat(150));
    assert_eq!((verified.records, verified.damage.len()), (150, 101));
    assert!(verified.damage[100].problem.starts_with("50 more"));
}

const ARC: [&str; 3] = [
    "filedesc://a.arc 0.0.0.0 19961104142103 text/plain 9\n1 0 Test\n\n",
    "http://a.test/a b 192.0.2.1 19961104142104 text/html 19\nHTTP/1.0 200 OK\n\nhi",
    "http://b.test/ 192.0.2.1 199611041421 text/html 404 fac069 - 209 a.arc 16\nHTTP/1.0 404\n\nno\n",
];

#[test]
fn arc_files_are_indexed_and_read_from_an_offset() {
    for bytes in [ARC.concat().into_bytes(), ARC.map(|record| gzip(record.as_bytes())).concat()] {
        let (verified, entries) = check(&bytes);
        assert_eq!((verified.records, verified.damage), (3, vec![]));
        let found: Vec<_> = entries.iter().map(|e| format!("{} {} {:?}", e.url, e.date, e.status)).collect();
        assert_eq!(
            found,
            [
                "http://a.test/a%20b 1996-11-04T14:21:04Z Some(200)",
                "http://b.test/ 1996-11-04T14:21:00Z Some(404)"
            ]
        );
        assert_eq!(entries[0].digest, Some(Digest::of(b"hi").to_string()));

        let mut reader = Reader::starting_at(&bytes[entries[1].offset as usize..], entries[1].offset);
        let record = reader.next_record().unwrap().unwrap();
        assert_eq!(record.offset(), entries[1].offset);
        assert_eq!(std::io::read_to_string(record).unwrap(), "HTTP/1.0 404\n\nno");
    }
}

#[test]
fn the_index_lists_captures_but_not_bookkeeping() {
    let cases = [
        ("request", "application/http", None),
        ("metadata", "application/warc-fields", None),
        ("metadata", "text/plain; x", Some("text/plain")),
        ("resource", "image/png", Some("image/png")),
        ("revisit", "application/http", Some("warc/revisit")),
    ];
    for (kind, content_type, mime) in cases {
        let (_, entries) =
            check(&member(header(kind, "<http://a.test/>").field("Content-Type", content_type), b""));
        let listed = entries.first().map(|entry| (entry.url.as_str(), entry.mime.as_deref().unwrap()));
        assert_eq!(listed, mime.map(|mime| ("http://a.test/", mime)));
    }
}

struct Trickle<'a>(&'a [u8], u64);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        (&mut self.0).take(self.1).read(buffer)
    }
}

#[test]
fn records_are_found_however_the_file_is_split() {
    for record in [page(), gunzip(&page()).into_bytes()] {
        let file = record.repeat(3);
        for size in 1..20 {
            let (mut reader, mut offsets) = (Reader::new(Trickle(&file, size)), Vec::new());
            while let Some(record) = reader.next_record().unwrap() {
                offsets.push(record.offset() as usize);
            }
            assert_eq!(offsets, [0, record.len(), 2 * record.len()]);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..Default::default() })]

    #[test]
    fn entries_of_a_mangled_file_lie_inside_it(
        form in 0..3usize,
        edits in prop::collection::vec((any::<Index>(), 0..3usize, prop::collection::vec(any::<u8>(), 0..3)), 1..5),
    ) {
        let mut bytes = [page(), gunzip(&page()).into(), ARC.concat().into()][form].repeat(3);
        for (at, removed, added) in edits {
            let at = at.index(bytes.len() - removed);
            bytes.splice(at..at + removed, added);
        }
        for entry in check(&bytes).1 {
            prop_assert!(entry.offset + entry.length <= bytes.len() as u64);
        }
    }
}
