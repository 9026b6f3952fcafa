use messor_collection::Stamp;
use proptest::{prelude::*, test_runner::RngSeed};
use url::Url;

use super::*;

const SCRIPT: &str = r#"<script src="/_messor/replay.js" data-clock="0"></script>"#;

fn rewritten_bytes(language: Language, media_type: &str, body: &[u8]) -> Vec<u8> {
    let links = Links::new("/w/", Url::parse("https://a.test/b/c").unwrap());
    let headers = [("content-type", media_type.as_bytes())];
    let start = Start { clock: Stamp::start_of("1970").unwrap(), cookies: Vec::new() };
    rewrite(language, &headers, body, &links, &start).unwrap_or_else(|| body.to_vec())
}

fn rewritten(language: Language, text: &str) -> String {
    String::from_utf8(rewritten_bytes(language, "", text.as_bytes())).unwrap()
}

#[test]
fn markup_names_only_the_archive() {
    for (before, after) in [
        ("<a href=d><a href='../e#f'><a href=mailto:x><a href=#top>", None),
        ("<p>http://a.test/<!-- <img src=/x> --><img data-src=/x>", None),
        ("<img src=/x>", Some(r#"<img messor-src="/x" src="/w/https://a.test/x">"#)),
        ("<a href='../../x'>", Some(r#"<a messor-href="../../x" href='/w/https://a.test/x'>"#)),
        (
            "<a href=\" //u:p@o.test?a&amp;b='\">",
            Some(r#"<a messor-href=" //u:p@o.test?a&#38;b=&#39;" href="/w/https://o.test/?a&#38;b=&#39;">"#),
        ),
        ("<iframe src=x title='no sandbox here'>", None),
        ("<iframe src=x sandbox>", Some(r#"<iframe sandbox=" allow-same-origin" src=x sandbox>"#)),
        (
            "<IFRAME sandbox='allow-forms' src=x>",
            Some(r#"<IFRAME sandbox="allow-forms allow-same-origin" sandbox='allow-forms' src=x>"#),
        ),
        ("<img srcset='/x 1x, y 2x'>", Some("<img srcset='/w/https://a.test/x 1x, y 2x'>")),
        ("<p style='top:url(/x)'>", Some("<p style='top:url(/w/https://a.test/x)'>")),
        (
            "<meta http-equiv=refresh content='0;url=/x'>",
            Some("<meta http-equiv=refresh content='0;url=/w/https://a.test/x'>"),
        ),
        ("<script src=x integrity=sha1-a></script>", Some("<script src=x integrity=\"\"></script>")),
        (
            "<base href=//o.test/><img srcset=/x>",
            Some(
                r#"<base messor-href="//o.test/" href="/w/https://o.test/"><img srcset="/w/https://o.test/x">"#,
            ),
        ),
        (
            r#"<script type=importmap>{"imports":{"x":"/x.js"}}</script>"#,
            Some(r#"<script type=importmap>{"imports":{"x":"/w/https://a.test/x.js"}}</script>"#),
        ),
    ] {
        assert_eq!(rewritten(Language::Html, before), [SCRIPT, after.unwrap_or(before)].concat());
    }
}

#[test]
fn our_script_comes_first_but_after_the_doctype() {
    let start = "\u{feff}<!-- c --><!doctype html>\n<html lang=pt><head>";
    assert_eq!(rewritten(Language::Html, &format!("{start}<title>")), format!("{start}{SCRIPT}<title>"));
}

#[test]
fn style_sheets_keep_their_quoting() {
    assert_eq!(
        rewritten(Language::Css, r#"@import "/i"; a{b:url(c) url( '/d(e' ) url(data:,x)}"#),
        r#"@import "/w/https://a.test/i"; a{b:url(c) url( '/w/https://a.test/d\000028 e' ) url(data:,x)}"#
    );
}

#[test]
fn scripts_keep_their_scope() {
    for (before, after) in [
        ("const a = 'location'; // location", None),
        ("typeof location; a?.b.location; box.style.top", None),
        ("let p = location.pathname", Some("let p = __replay.value(location).pathname")),
        ("top.location = x", Some("__replay.holder(__replay.value(top)).location = x")),
        ("()=>{return(a||b).location}", Some("()=>{return __replay.holder((a||b)).location}")),
        ("location = location", Some("location = __replay.destination(__replay.value(location),location)")),
        ("w.top; eval(a)", Some("__replay.holder(w).top; eval(__replay.code(a))")),
        ("(0,eval)(a)", Some("(0,__replay.value(eval))(a)")),
        ("f(import.meta.url)", Some("f(__replay.meta(import.meta).url)")),
        ("new top.A(); new b.C", Some("new (__replay.value(top).A)(); new b.C")),
        ("window[k]; window[k](); top", Some("__replay.holder(window)[k]; window[k](); __replay.value(top)")),
        ("f({location})", Some("f({location:__replay.value(location)})")),
        ("import a from '/a'; import 'b'", Some("import a from '/w/https://a.test/a'; import 'b'")),
        ("import(x)", Some("import(__replay.module(x,'https://a.test/b/c'))")),
    ] {
        assert_eq!(rewritten(Language::Script, before), after.unwrap_or(before));
    }
}

#[test]
fn text_stays_in_its_character_set() {
    // The second byte of this Shift_JIS character is a backslash.
    for (label, text) in [("shift_jis", &b"\x95\x5c"[..]), ("iso-8859-1", b"\xe9"), ("utf-8", b"\xff\x81")] {
        let sheet = |url: &str| [b"a{content:'", text, b"';b:url(", url.as_bytes(), b")}"].concat();
        let changed = rewritten_bytes(Language::Css, &format!("text/css;charset={label}"), &sheet("/x"));
        assert_eq!(changed, sheet("/w/https://a.test/x"), "{label}");
    }
}

/// Each has a character whose last byte is a backslash or a quote, or one that an encoder would change.
const AWKWARD: [(&str, &[u8]); 8] = [
    ("big5", b"\xa6\xa8\xa5\x5c"),
    ("big5", b"\xca\x5c\x92\x5d\x9d\xf6\x88\x62"),
    ("shift_jis", b"\xed\x40\x95\x5c"),
    ("euc-jp", b"\x8f\xb0\xa1"),
    ("gbk", b"\x81\x30\x81\x30\x81\x5c"),
    ("iso-2022-jp", b"\x1b$B$\"$\\\x1b(B"),
    ("euc-kr", b"\xb0"),
    ("utf-8", b"\xff\xe4\xb8"),
];

fn with(template: &str, text: &[u8]) -> Vec<u8> {
    template.split('@').map(str::as_bytes).collect::<Vec<_>>().join(text)
}

#[test]
fn bytes_between_changes_are_copied() {
    let code = "f('@','location',location,'@',top)";
    let changed = "f('@','location',__replay.value(location),'@',__replay.value(top))";
    let page = |code| format!("<p>@<script>{code}</script><p onclick=\"{code}\">@");
    let cases = [
        (Language::Script, code.to_owned(), changed.to_owned()),
        (Language::Html, page(code), SCRIPT.to_owned() + &page(changed)),
        (Language::Css, "/*@*/a{b:url('/x?@')}".into(), "/*@*/a{b:url('/w/https://a.test/x?@')}".into()),
    ];
    for (label, text) in AWKWARD {
        for (language, before, after) in &cases {
            let found = rewritten_bytes(*language, &format!("text/x;charset={label}"), &with(before, text));
            assert_eq!(
                found.escape_ascii().to_string(),
                with(after, text).escape_ascii().to_string(),
                "{label}"
            );
        }
    }
}

#[test]
fn an_undeclared_big5_script_is_read_as_big5() {
    let text = AWKWARD[0].1;
    assert_eq!(
        rewritten_bytes(Language::Script, "text/javascript", &with("f('@','location',location)", text)),
        with("f('@','location',__replay.value(location))", text)
    );
}

#[test]
fn utf_16_stays_utf_16() {
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes = |text: &str| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
        assert_eq!(
            rewritten_bytes(Language::Html, "text/html", &bytes("\u{feff}<p>😀<img srcset='/x?é'>")),
            bytes(&format!("\u{feff}{SCRIPT}<p>😀<img srcset='/w/https://a.test/x?é'>"))
        );
    }
}

#[test]
fn escapes_for_what_the_character_set_lacks_stay_escapes() {
    let latin = |language, text: &str| rewritten_bytes(language, "text/x;charset=latin1", text.as_bytes());
    assert_eq!(latin(Language::Css, r"a{b:url(/x?\4e00)}"), br"a{b:url(/w/https://a.test/x?\004e00 )}");
    let map = |url| format!(r#"<script type=importmap>{{"imports":{{"\u4e00":"{url}"}}}}</script>"#);
    assert_eq!(
        latin(Language::Html, &map("/x")),
        (SCRIPT.to_owned() + &map("/w/https://a.test/x")).as_bytes()
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, ..Default::default() })]

    #[test]
    fn every_reference_leads_to_the_same_url_in_the_archive(reference in r"(https?:|/|\\|\.\./|\./|%2e|a|é|\?|#|:| ){0,7}") {
        let base = Url::parse("https://a.test/b/c").unwrap();
        let is_on_the_web = |url: &Url| url.scheme().starts_with("http") && !matches!(url.host_str(), Some("." | ".."));
        let Some(meant) = base.join(&reference).ok().filter(is_on_the_web) else { return Ok(()) };
        let changed = Links::new("/w/", base.clone()).rewrite(&reference).unwrap_or(reference);
        let reached = Url::parse(&format!("http://replay.test/w/{base}")).unwrap().join(&changed).unwrap();
        prop_assert_eq!(reached.as_str(), format!("http://replay.test/w/{meant}"));
    }

    #[test]
    fn any_markup_gets_our_script(text in r#"(<a |<script>|</script>|<style>|<svg>|<iframe srcdoc=|href=|style=|onclick=|url\(|location|\.|/é|["'>)]|&amp;| ){0,20}"#) {
        prop_assert!(rewritten(Language::Html, &text).contains(SCRIPT));
    }
}

#[test]
fn selectors_see_attributes_as_they_were_written() {
    let sheet =
        r#"a[href$=".pdf" i]{b:url(/c)} .x\[href=y\]{content:"[href=z]"} /* [src=a] */ [data-src=a]{}"#;
    let widened = r#":is([messor-href$=".pdf" i],[href$=".pdf" i]:where(:not([messor-href])))"#;
    let expected = sheet.replace(r#"[href$=".pdf" i]"#, widened).replace("(/c)", "(/w/https://a.test/c)");
    assert_eq!(rewritten(Language::Css, sheet), expected);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 200, ..Default::default() })]

    #[test]
    fn a_manifest_of_which_all_is_held_stays_as_it_is(
        pieces in prop::collection::vec(prop::sample::select(&[
            "#EXT-X-STREAM-INF:BANDWIDTH=1\n", "#EXT-X-MEDIA:URI=\"é\"\n", "a.m3u8\r\n", "\n", "#", "<AdaptationSet>",
            "</AdaptationSet>", "<Representation id='a'>", "<Representation/>", "</Representation>", "<BaseURL>a</BaseURL>",
        ][..]), 0..30),
        is_hls: bool,
    ) {
        let (stream, start) = if is_hls { (Stream::Hls, "#EXTM3U\n") } else { (Stream::Dash, "<MPD ><Period>") };
        let (text, url) = (start.to_owned() + &pieces.concat(), Url::parse("https://a.test/").unwrap());
        prop_assert_eq!(&stream.offer(&text, &url, |_| Ok(true))?, &text);
        prop_assert!(stream.offer(&text, &url, |_| Ok(false))?.starts_with(start));
    }
}
