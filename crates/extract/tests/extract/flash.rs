use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Response, of_type, zlib};

fn tag(code: u16, body: &[u8]) -> Vec<u8> {
    [&(code << 6 | 63).to_le_bytes()[..], &(body.len() as u32).to_le_bytes(), body].concat()
}

fn action(code: u8, body: &[u8]) -> Vec<u8> {
    [&[code][..], &(body.len() as u16).to_le_bytes(), body].concat()
}

fn movie(tags: &[u8]) -> Vec<u8> {
    let body = [b"\0\0\x0c\x01\0", tags].concat();
    [b"CWS\x09", &(body.len() as u32 + 8).to_le_bytes()[..], &zlib(&body)].concat()
}

fn sprite(tags: &[u8]) -> Vec<u8> {
    tag(39, &[b"\x01\0\x01\0", tags].concat())
}

#[test]
fn actions_strings_and_sprites() {
    let pooled = |flags: u8| {
        [
            action(0x88, b"\x02\0/send.php?a=1\0_self\0"),
            action(0x96, b"\x08\0\x08\x01"),
            action(0x9a, &[flags]),
        ]
        .concat()
    };
    let program = b"\0\0\0\0\0\x10\0\x2e\0\x02\x07\0\0\x03\x0dflash.display\x0cdata/set.xml";
    for (tags, wanted) in [
        (sprite(&tag(12, &action(0x83, b"/room.html\0_top\0"))), "L:/room.html"),
        (tag(12, &action(0x83, b"/intro2.swf\0_level1\0")), "E:/intro2.swf"),
        (tag(12, &pooled(0)), "L:/send.php?a=1"),
        (tag(12, &pooled(2)), ""),
        (tag(82, program), "G:/d/data/set.xml"),
    ] {
        assert_eq!(of_type("").urls(movie(&tags)), wanted);
    }
    let embedded = Response { page: Some("/p/page"), ..of_type("") };
    assert_eq!(embedded.urls(movie(&tag(12, &action(0x83, b"a.html\0\0")))), "L:/p/a.html L:/d/a.html");
}

#[test]
fn a_movie_packed_with_lzma() {
    let (body, mut packed) =
        ([b"\0\0\x0c\x01\0", &tag(12, &action(0x83, b"/a.html\0\0"))[..]].concat(), Vec::new());
    lzma_rs::lzma_compress(&mut &body[..], &mut packed).unwrap();
    let file = [b"ZWS\x0d", &(body.len() as u32 + 8).to_le_bytes()[..], &[0; 4], &packed[..5], &packed[13..]]
        .concat();
    assert_eq!(of_type("").urls(file), "L:/a.html");
}

#[test]
fn sprites_nest_to_any_depth() {
    let inner = tag(12, &action(0x83, b"/deep.html\0\0"));
    let heads = (0..50_000).rev().flat_map(|level| {
        let length = (4 + 10 * level + inner.len()) as u32;
        [&(39_u16 << 6 | 63).to_le_bytes()[..], &length.to_le_bytes(), b"\x01\0\x01\0"].concat()
    });
    assert_eq!(of_type("").urls(movie(&heads.chain(inner.clone()).collect::<Vec<_>>())), "L:/deep.html");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_movie_gives_only_web_urls(
        tags in prop::collection::vec((prop::sample::select(&[7_u16, 12, 26, 34, 37, 39, 57, 59, 70, 72, 82][..]), prop::collection::vec(any::<u8>(), 0..40)), 1..5)
    ) {
        let extracted = of_type("").extract(movie(&tags.iter().flat_map(|(code, body)| tag(*code, body)).collect::<Vec<_>>()));
        prop_assert!(!extracted.notes.contains(&"parser-failed"));
        prop_assert!(extracted.links.iter().all(|found| found.url.scheme().starts_with("http")));
    }
}

#[test]
fn a_gallerys_files_are_tried_in_the_folders_that_it_names() {
    let settings = Response { page: Some("/p/page"), ..of_type("text/xml") };
    let urls =
        settings.urls("<g imagePath='big/' thumbPath='small/'><image><filename>3.jpg</filename></image></g>");
    assert!(urls.contains("G:/p/big/3.jpg") && urls.contains("G:/p/small/3.jpg"), "{urls}");
}
