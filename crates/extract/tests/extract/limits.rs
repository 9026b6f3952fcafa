use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Response, listed, of_type};

/// Ways to nest: what is repeated before a value, and what after it.
const NESTINGS: [(&str, &str); 42] = [
    ("(", ")"),
    ("[", "]"),
    ("{", "}"),
    ("({a:", "})"),
    ("`${", "}`"),
    ("f(", ")"),
    ("(a=", ")"),
    ("function f(){", "}"),
    ("!", ""),
    ("a=", ""),
    ("a?", ":a"),
    ("a?a:", ""),
    ("a+", ""),
    ("a**", ""),
    ("a.", ""),
    ("a=>", ""),
    ("new ", ""),
    ("new\u{a0}", ""),
    ("a:", ""),
    ("if(a)", ""),
    ("if(a)a,a;else ", ""),
    ("if(a){}else\n", ""),
    ("do ", ";while(a)"),
    ("if(a)do;while(a);else ", ""),
    ("class a extends ", "{}"),
    ("", "()"),
    ("", "``"),
    ("", "?.a"),
    ("", ".concat('')"),
    ("(/[)]/,", ")"),
    ("for(;;)", ""),
    ("for(a;a;)", ""),
    ("for(a of[a,])", ""),
    ("while(f(a,))", ""),
    ("with({a(){a;}})", ""),
    ("if(a){a;}else ", ""),
    ("f(a,)+", ""),
    ("[a,]?a:", ""),
    ("(a,)=>", ""),
    ("", ".a(a,)"),
    ("", ".location"),
    ("async a=>a?", ":a"),
];

fn nested((before, after): (&str, &str), count: usize) -> String {
    format!("g('/a.png');{}a{}", before.repeat(count), after.repeat(count))
}

#[test]
fn a_deep_script_is_refused_before_parsing_and_keeps_its_guesses() {
    for nesting in NESTINGS {
        let count = if nesting.0.len() + nesting.1.len() <= 2 { 1_000_000 } else { 50_000 };
        let extracted = of_type("text/javascript").extract(nested(nesting, count));
        assert_eq!(
            (listed(&extracted).as_str(), &extracted.notes[..]),
            ("G:/a.png", &["script-too-deep"][..]),
            "{nesting:?}"
        );
    }
}

#[test]
fn the_deepest_script_that_is_parsed_fits_the_stack() {
    for nesting in NESTINGS {
        let counts =
            std::iter::successors(Some(13_000), |count| Some(count * 7 / 8).filter(|&count| count > 10));
        let mut results = counts.map(|count| of_type("text/javascript").extract(nested(nesting, count)));
        let deepest = results.find(|extracted| extracted.notes != ["script-too-deep"]).expect(nesting.0);
        assert_eq!((listed(&deepest).as_str(), &deepest.notes[..]), ("G:/a.png", &[][..]), "{nesting:?}");
    }
}

#[test]
fn types_that_nest_across_commas_are_too_deep() {
    let extracted =
        of_type("text/javascript").extract(format!("(a:{}", "T<a,".repeat(99_000)) + ")=>g('/a.png')");
    assert_eq!((listed(&extracted).as_str(), &extracted.notes[..]), ("G:/a.png", &["script-too-deep"][..]));
}

#[test]
fn a_script_without_a_tree_still_gives_its_requests() {
    let code = r#"import a from "./a.js"; import "react/dom"; fetch("/x/y"); fetch("/opt/ions", o);
        fetch("/sent/a", {method: "POST"}); x.open("GET", "b.json"); i.src = "c.png"; fetch("/d/" + id);
        location.href = "\u002Fe"; var o = {"imageUrl": "f.jpg"}; f.action = "/g/h.php";"#;
    let script = Response { path: "/js/main.js", page: Some("/p/"), ..of_type("text/javascript") };
    let extracted = script.extract(code.to_owned() + &"for(;;)".repeat(20_000) + "{} new Worker('/w.js')");
    assert_eq!(
        listed(&extracted),
        "E:/js/a.js E:/x/y G:/opt/ions E:/p/b.json E:/p/c.png L:/e G:/p/f.jpg E:/w.js"
    );
    assert_eq!(extracted.notes, ["script-too-deep"]);
}

#[test]
fn long_flat_scripts_are_parsed() {
    for statement in ["a=1;", "a=1,", "function f(){}", "if(a){}", "var a=f()\n"] {
        let source = format!("{}fetch('/a')", statement.repeat(15_000));
        assert_eq!(of_type("text/javascript").urls(source), "E:/a", "{statement}");
    }
}

#[test]
fn constants_that_double_or_loop_are_given_up() {
    let doubling: String = (1..60).map(|n| format!("const c{n}=c{0}+c{0}+c{0}+c{0};", n - 1)).collect();
    let source = format!(
        "const c0='/a';{doubling}fetch(c59);var a=b.b,b={{b:a}},c=c?c:c;fetch(a);fetch(c);fetch('/ok')"
    );
    assert!(of_type("text/javascript").urls(source).ends_with("E:/ok"));
}

#[test]
fn deep_nesting_in_other_formats_costs_only_what_is_deep() {
    let deep = |opening: &str, closing: &str| [opening.repeat(100_000), closing.repeat(100_000)].concat();
    let cases = [
        ("text/css", deep("a{", "}") + "a{b:url(/a)}", "E:/a", Some("css-too-deep")),
        ("application/json", format!("[{}, \"/a.png\"]", deep("[", "]")), "G:/a.png", None),
        ("text/xml", format!("<urlset>{}<loc>/a</loc>", deep("<u>", "")), "P:/a", Some("xml-too-deep")),
        ("text/xml", format!("<MPD>{}", deep("<Period>", "")), "", Some("xml-too-deep")),
        ("text/html", format!("<a href=/a {}>", deep("b ", "")), "L:/a", Some("too-many-attributes")),
        ("text/html", deep("<svg>", "") + "<a href=/a>", "L:/a", None),
        ("text/html", format!("<a href=/a>{}", deep("<noframes>", "")), "L:/a", Some("nested-too-deep")),
        ("", format!("%PDF-1 0 obj{} 2 0 obj<</URI(/a.pdf)>>", deep("[<</A", "")), "L:/a.pdf", None),
    ];
    for (media_type, body, wanted, note) in cases {
        let extracted = of_type(media_type).extract(&body);
        assert_eq!(
            (listed(&extracted).as_str(), extracted.notes.first().copied()),
            (wanted, note),
            "{}",
            &body[..20]
        );
    }
}

#[test]
fn long_urls_are_dropped_and_long_text_is_cut() {
    let extracted = of_type("text/html").extract(format!("<a href=/{0}><a href=/b>{0}", "a".repeat(2 << 20)));
    assert_eq!((listed(&extracted).as_str(), &extracted.notes[..]), ("L:/b", &["url-too-long"][..]));
    assert_eq!(extracted.page.unwrap().text.len(), 1_000_000);
}

/// A media type, how a body starts, and the pieces that the rest is made of.
const GRAMMARS: [(&str, &str, &str); 14] = [
    (
        "text/html",
        "<form>",
        "<form>|</form>|<select name=a>|</select>|<option>|<option selected value=|<input type=radio name=a|<button name=b>|<iframe src='data:text/html,|>",
    ),
    (
        "text/xml",
        "<Image TileSize='",
        "9|4294967295|' Format='|' Url='|'>|<Size Width='3' Height='|' Width='|' Height='|' NumTiles='",
    ),
    (
        "",
        "%PDF-1 0 obj<<>>stream\n",
        "(|)|<|>|00|\\5|Tj|-300|begincmap|beginbfrange|endbf|\n|<3a><3a>|<2f><2f>|endstream",
    ),
    ("", "\0asm", "\0|://|.|_"),
    (
        "text/html",
        "",
        "<a href=|<img srcset=|<base href=|<p style=|<p onclick=|<p data-x=|<script>|</script>|<style>|<svg>|<iframe srcdoc=|<meta http-equiv=refresh content=|<!--[if|javascript:|url(|0;|&amp;|&#|>|>",
    ),
    ("text/css", "", "url(|@import|image-set(|AlphaImageLoader(|src=|{|}|)|/*|;"),
    (
        "text/javascript",
        "",
        "fetch(|import(|)|(|`|${|}|{|+|;|=|//|/*|*/|var a=|a|\n|-->|'/a.png'|x.src=|document.write('<a href=a>')|[|]|\u{2028}",
    ),
    ("application/json", "", "{|}|[|]|:|\"url\":|\"@context\"|\"/a.png\"|\\u|<a href=|,"),
    (
        "text/xml",
        "<rss>",
        "<link>|</link>|<link href=|<description>|<![CDATA[|]]>|&lt;a href=|&|;|<?xml-stylesheet href=|<a xml:base=|>",
    ),
    (
        "text/xml",
        "<MPD mediaPresentationDuration='PT9S'><Period><AdaptationSet><Representation>",
        "<SegmentTemplate media='$Number$' duration='1'>|<SegmentTemplate media='|$|Time|%0|9d|'>|<SegmentTimeline>|<S d='18446744073709551615' r='2'/>|<S d='1' r='-1'/>|<BaseURL>|</Period>",
    ),
    ("", "#EXTM3U\n", "#EXT-X-STREAM-INF:|#EXT-X-KEY:|#EXT-X-DEFINE:|URI=|NAME=a|VALUE=|{$|a}|,|\n"),
    ("", "%PDF-", " 1 0 obj|<<|>>|/URI|(|)|<|>|[|]|stream\n|endstream|/Type/ObjStm/First 4|1 0 R|#|%|\n|7"),
    ("", "{\\rtf", "HYPERLINK|(|h\0t\0t\0p\0|:\0/\0/\0|\0"),
    ("text/plain", "", "://|http|(|)|<|…|.|@|["),
];
const COMMON: &str = "\"|'|/|\\| |é|x.png|http://b.test/|#|?|%";

fn body() -> impl Strategy<Value = (&'static str, Vec<u8>)> {
    prop::sample::select(&GRAMMARS[..]).prop_flat_map(|(media_type, start, pieces)| {
        let mut pieces: Vec<_> = pieces.split('|').chain(COMMON.split('|')).map(str::as_bytes).collect();
        pieces.push(b"\xe6");
        let rest = prop::collection::vec(prop::sample::select(pieces), 0..30);
        rest.prop_map(move |rest| (media_type, [start.as_bytes(), &rest.concat()].concat()))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_body_gives_clean_urls_once_each((media_type, body) in body()) {
        let extracted = of_type(media_type).extract(&body);
        prop_assert!(!extracted.notes.contains(&"parser-failed"), "{}", body.escape_ascii());
        for (index, found) in extracted.links.iter().enumerate() {
            prop_assert!(found.url.scheme().starts_with("http") && found.url.fragment().is_none());
            prop_assert!(found.url.username().is_empty() && body.get(found.span.clone()).is_some());
            prop_assert!(extracted.links[..index].iter().all(|earlier| earlier.url != found.url));
        }
    }

    /// Only tags in lower case are passed over quickly.
    #[test]
    fn the_case_of_styling_tags_changes_nothing(
        pieces in prop::collection::vec(prop::sample::select(Vec::from_iter(STYLED.split('|'))), 0..30)
    ) {
        let read = |html: String| {
            let extracted = of_type("text/html").extract(format!("<html>{html}"));
            let urls = listed(&extracted).to_lowercase();
            (urls, extracted.page.map(|page| (page.text.to_ascii_lowercase(), page.has_script)))
        };
        let shouted = pieces.concat().replace("span", "SPAN").replace("<p", "<P").replace("/p", "/P");
        prop_assert_eq!(read(pieces.concat()), read(shouted));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// A test's own thread has a small stack, so this also checks the size of the one that is mapped.
    #[test]
    fn no_mix_of_nestings_overflows_the_stack(
        mix in prop::collection::vec(prop::sample::select(&NESTINGS[..]), 1..4),
        count in prop::sample::select(&[100, 1000, 3000, 10_000][..]),
    ) {
        let before: String = mix.iter().map(|(before, _)| *before).collect();
        let after: String = mix.iter().rev().map(|(_, after)| *after).collect();
        let source = nested((&before, &after), count) + ";top";
        prop_assert_eq!(of_type("text/javascript").urls(&source), "G:/a.png");
        messor_extract::spans::in_script(&source);
    }
}

const STYLED: &str = "<span>|</span>|<span class=\"|\">|<span|<p>|</p>|<p class=\"a b\">| style=background:url(s)|\
    <a href=x>|</a>|<svg>|</svg>|<title>|</title>|<script>|</script>|<select>|<!--|-->|<|>|\"|a long run\nof words |é";
