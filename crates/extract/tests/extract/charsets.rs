//! Character sets that are not declared, and changes that are spliced into the bytes.

use encoding_rs::{BIG5, EUC_KR, GBK, KOI8_U, SHIFT_JIS, UTF_8, WINDOWS_1251, WINDOWS_1252, WINDOWS_1253};
use messor_extract::page_source;
use messor_extract::spans::{Edit, Language};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::{Response, of_type, url};

const RUSSIAN: &str = "Национальная библиотека хранит книги и газеты";

#[test]
fn an_undeclared_character_set_is_detected() {
    for (encoding, prose, word) in [
        (WINDOWS_1251, RUSSIAN, "новости"),
        (KOI8_U, RUSSIAN, "новости"),
        (WINDOWS_1252, "A biblioteca guarda coleções de jornais e é pública", "notícias"),
        (WINDOWS_1253, "Η εθνική βιβλιοθήκη φυλάσσει βιβλία και εφημερίδες", "ειδήσεις"),
        (SHIFT_JIS, "国立図書館は本と新聞を保存しています", "表紙"),
        (BIG5, "國家圖書館保存書籍和報紙", "成功"),
        (GBK, "国家图书馆保存书籍和报纸", "新闻"),
        (EUC_KR, "국립 도서관은 책과 신문을 보관합니다", "소식"),
        (UTF_8, RUSSIAN, "новости"),
    ] {
        let padding = "<i class=x></i>".repeat(1000);
        let page = format!("<title>{word}</title>{padding}<p>{prose}<a href='/{word}'>");
        for (media_type, text) in [
            ("text/html", &page),
            ("text/css", &format!("/* {prose} */a{{b:url('/{word}')}}")),
            ("text/javascript", &format!("/* {prose} */fetch('/{word}')")),
        ] {
            let found = of_type(media_type).extract(encoding.encode(text).0).links;
            let urls: Vec<_> = found.into_iter().map(|found| found.url).collect();
            assert_eq!(urls, [url(word)], "{media_type} in {}", encoding.name());
        }
        assert_eq!(page_source(&url("/"), &[], &encoding.encode(&page).0), page);
    }
}

#[test]
fn the_top_level_domain_decides_a_doubtful_case() {
    let found = |path| Response { path, ..of_type("text/html") }.urls(b"<a href=/p\xf8ed>");
    assert_eq!(found("http://a.dk/"), "L:http://a.dk/p%C3%B8ed");
    assert_eq!(found("http://a.cz./"), "L:http://a.cz./p%C5%99ed");
}

#[test]
fn utf_8_that_is_cut_inside_a_character_is_still_utf_8() {
    assert_eq!(of_type("text/html").urls(b"<a href=/\xc3\xb8>\xe4\xb8"), "L:/%C3%B8");
}

#[test]
fn json_and_xml_are_utf_8_despite_a_stray_byte() {
    assert_eq!(of_type("application/json").urls(b"[\"\xe9\",\"/\xc3\xb8.png\"]"), "G:/%C3%B8.png");
    assert_eq!(of_type("text/xml").urls(b"<r>\xe9<i src='/\xc3\xb8'/></r>"), "E:/%C3%B8");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..Default::default() })]

    /// A quote is part of no other character in these, so the text's quotes are those of the bytes.
    #[test]
    fn a_splice_changes_only_its_own_bytes(
        label in prop::sample::select(vec!["utf-8", "big5", "shift_jis", "euc-jp", "euc-kr", "gb18030", "koi8-r"]),
        pieces in prop::collection::vec(prop::collection::vec(b'#'.., 0..40), 1..8),
    ) {
        let body = [b" ", &pieces.join(&b'"')[..]].concat();
        let media_type = format!("text/css; charset={label}");
        let decoded = Language::Css.decode(&url("/"), &[("content-type", media_type.as_bytes())], &body);
        let edit = |(at, _)| Edit { span: at..at + 1, text: "<>".into() };
        let edits: Vec<_> = decoded.as_str().match_indices('"').map(edit).collect();
        prop_assert_eq!(decoded.splice(&edits), [b" ", &pieces.join(&b"<>"[..])[..]].concat());
    }
}
