//! Compares the tokenizer with html5gum, which passes the HTML Standard's own tests.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Syntax, Token, Tokenizer};

#[derive(Debug, PartialEq)]
enum Seen {
    Start(String, BTreeMap<String, String>),
    End(String),
    Text(String),
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Names are compared as far as the tokenizer keeps them.
fn name(bytes: &[u8]) -> String {
    text(&super::Name::new(bytes))
}

fn joined(tokens: impl Iterator<Item = Seen>) -> Vec<Seen> {
    let mut all = Vec::new();
    for token in tokens {
        match (all.last_mut(), token) {
            (_, Seen::Text(more)) if more.is_empty() => {}
            (Some(Seen::Text(run)), Seen::Text(more)) => run.push_str(&more),
            (_, token) => all.push(token),
        }
    }
    all
}

fn ours(html: &str) -> Vec<Seen> {
    let mut tokens = Tokenizer::new(html.as_bytes(), Syntax::Html);
    let mut all = Vec::new();
    while let Some(token) = tokens.next() {
        all.push(match token {
            Token::Start(tag) => {
                let attributes = tokens.attributes().iter().rev().map(|found| {
                    (html[found.name.clone()].to_ascii_lowercase(), html[found.value.clone()].to_owned())
                });
                Seen::Start(text(&tag.name), attributes.collect())
            }
            Token::End(name) => Seen::End(text(&name)),
            Token::Text(span) | Token::Raw(span) => Seen::Text(html[span].to_owned()),
            Token::Comment(_) | Token::Declaration(_) => continue,
        });
    }
    joined(all.into_iter())
}

fn reference(html: &str, has_raw_text: bool) -> Vec<Seen> {
    let mut emitter = html5gum::DefaultEmitter::default();
    emitter.naively_switch_states(has_raw_text);
    joined(html5gum::Tokenizer::new_with_emitter(html, emitter).flatten().filter_map(|token| match token {
        html5gum::Token::StartTag(tag) => {
            let attributes = tag.attributes.iter().map(|(name, value)| (text(name), text(value)));
            Some(Seen::Start(name(&tag.name), attributes.collect()))
        }
        html5gum::Token::EndTag(tag) => Some(Seen::End(name(&tag.name))),
        html5gum::Token::String(run) => Some(Seen::Text(text(&run))),
        _ => None,
    }))
}

fn soup(pieces: &'static str) -> impl Strategy<Value = String> {
    let piece = prop::sample::select(pieces.split('|').collect::<Vec<_>>());
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn tags_and_attributes_agree(html in soup("<a|<A |</a|<|>|>|/|/>|=|=|\"|'| |\n|\t|href|X|é|`")) {
        prop_assert_eq!(ours(&html), reference(&html, true));
    }

    #[test]
    fn comments_and_declarations_agree(
        html in soup("<!--|-->|--!>|-|--|!|<|>|<!|<?|</|<!DOCTYPE|<![CDATA[|]]>|\"|<a>|x| ")
    ) {
        prop_assert_eq!(ours(&html), reference(&html, true));
    }

    #[test]
    fn raw_text_agrees(html in soup(
        "<style>|</style>|</STYLE|<title>|</title|<textarea/>|</textarea >|<xmp>|</xmp/|<iframe>|</iframe>|\
         <noembed>|</noembed>|<plaintext>|<!--|-->|<a>|<|>|x| "
    )) {
        prop_assert_eq!(ours(&html), reference(&html, true));
    }

    #[test]
    fn script_escapes_agree(rest in soup("<script>|<SCRIPT|</script>|</script|<!--|<!-|-->|-|<|>|/|<a>|x| ")) {
        let html = format!("<script>{rest}");
        prop_assert_eq!(ours(&html), reference(&html, true));
    }

    #[test]
    fn foreign_content_has_no_raw_text(rest in soup("<style>|</style>|<script>|</script>|<xmp>|<title/>|<g>|<!--|-->|x")) {
        let html = format!("<svg>{rest}");
        prop_assert_eq!(ours(&html), reference(&html, false));
    }
}

#[test]
fn raw_text_returns_where_foreign_content_ends() {
    let cases = [
        ("<svg></svg>", true),
        ("<svg/>", true),
        ("<svg><p>", true),
        ("<svg><foreignObject>", true),
        ("<math><mtext>", true),
        ("<svg><svg></svg>", false),
        ("<svg><foreignObject><p></p></foreignObject>", false),
    ];
    for (start, is_raw) in cases {
        let tokens = ours(&format!("{start}<style><g>"));
        assert_eq!(tokens.last() == Some(&Seen::Text("<g>".into())), is_raw, "{start}");
    }
}
